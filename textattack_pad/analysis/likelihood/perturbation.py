"""The likelihood-guided change: each piece of the target word gives way to a token chosen by its rank."""

import numpy as np
import torch
from torch import Tensor

from textattack_pad.analysis.likelihood.language_model import Batch


def rank_range(band: str, vocabulary: int) -> tuple[int, int]:
    """The ranks of a band, counted from the least likely token. The likeliest, mostly the word itself, is in none."""
    third = vocabulary // 3
    ranges = {"lowest": (0, 1), "bottom": (1, third), "middle": (third, 2 * third), "top": (2 * third, vocabulary - 1)}
    return ranges[band]


def replacements(logits: Tensor, candidates: np.ndarray, batch: Batch, band: str, seed: int) -> Tensor:
    """One of the `candidates` for each row of `logits` [pieces, vocabulary]. Draws don't depend on the batching."""
    low, high = rank_range(band, len(candidates))
    sizes = zip(batch.rows, batch.word.sum(1).tolist(), strict=True)
    ranks = np.concatenate([np.random.default_rng([seed, row]).integers(low, high, size) for row, size in sizes])
    places = [_place_of_rank(row.take(candidates), rank) for row, rank in zip(logits.numpy(), ranks, strict=True)]
    return torch.from_numpy(candidates[places])


def _place_of_rank(scores: np.ndarray, rank: int) -> int:
    """Selecting one value is several times faster than sorting, or than carrying the indices along."""
    return int((scores == np.partition(scores, rank)[rank]).argmax())
