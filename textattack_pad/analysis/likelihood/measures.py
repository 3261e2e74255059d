"""What is read off attention matrices [sentences, layers, L, L]. Every result is [sentences, layers]."""

import numpy as np
import torch
from scipy.stats import mannwhitneyu
from torch import Tensor

from textattack_pad.analysis.likelihood.language_model import Batch


def attention_means(attention: Tensor, batch: Batch) -> dict[str, Tensor]:
    """The mean of the word's pieces x pieces block (the paper's A_ii), and of everything outside it (A_ij)."""
    pieces, tokens = batch.word.sum(1, keepdim=True), batch.real.sum(1, keepdim=True)
    inside = (_word_row(attention, batch) * batch.word[:, None]).sum(2) / pieces
    outside = (tokens - inside * pieces**2) / (tokens**2 - pieces**2)  # each of the rows sums to 1
    return {"token_attention": inside, "sentence_attention": outside}


def attention_shift(before: Tensor, after: Tensor, batch: Batch) -> dict[str, Tensor]:
    """How the word's attention to the n other tokens changed.

    With d the change for each of them, `evenness` is (Σd)² / (n Σd²), the share of the change that one equal shift
    explains: 1 if all gain alike, 1/n if one takes it all, 0 if attention only moves among them.
    """
    others = batch.real & ~batch.word
    old, new = _word_row(before, batch), _word_row(after, batch)
    gain = (new - old) * others[:, None]
    moved = gain.sum(2)
    return {
        "mann_whitney_p": _mann_whitney(old, new, others),
        "evenness": moved**2 / (others.sum(1, keepdim=True) * gain.square().sum(2)).clamp_min(1e-30),
        "moved": moved,
        "moved_to_special": (gain * batch.special[:, None]).sum(2),
    }


def _word_row(attention: Tensor, batch: Batch) -> Tensor:
    """The mean of the word's rows: [sentences, layers, L]."""
    return torch.einsum("slij,si->slj", attention, batch.word / batch.word.sum(1, keepdim=True))


def _mann_whitney(old: Tensor, new: Tensor, others: Tensor) -> Tensor:
    p_values = np.empty(old.shape[:2], dtype=np.float32)
    counts = others.sum(1)
    for count in counts.unique().tolist():  # SciPy vectorises over samples of one size
        group = counts == count
        x, y = (rows[group].masked_select(others[group, None]).view(-1, old.shape[1], count) for rows in (old, new))
        p_values[group.numpy()] = mannwhitneyu(x.numpy(), y.numpy(), axis=2, method="asymptotic").pvalue
    return torch.from_numpy(p_values)
