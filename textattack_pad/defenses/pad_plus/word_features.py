"""The scorer's vocabulary, and what is known of each word before any row is read.

The words come from public lists and from at least ten training rows each, so the list gives no row away.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from textattack_pad.networks.tokens import length_batches, row_length
from textattack_pad.repair import word_lists
from textattack_pad.runtime import fast
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import half_dtype
from textattack_pad.scorer.reading import DOUBT, LONGEST_NUMBER, TOKEN

COMMON_ENOUGH = 3.0  # on the Zipf scale: about 30,000 words
_FEATURES = 64
_BATCH_TOKENS = 2048
_SYMBOLS = ("!", "$", "£", "€", "n't", *("0" * digits for digits in range(1, LONGEST_NUMBER + 1)))


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    """The common words, their rarer synonyms, and last `DOUBT`."""
    features: Tensor
    """`[common words, features]`: the base's reading of each word alone."""
    frequencies: Tensor
    """`[words]`, on the Zipf scale."""
    swaps: Tensor
    """`[2, pairs]`: each word's index, and that of a word that it may be swapped for."""

    @classmethod
    def of(cls, base: TorchClassifier, own_words: Iterable[str], synonyms: Mapping[str, Collection[str]]) -> Self:
        english = (word for word in word_lists.commonest_words(COMMON_ENOUGH) if not word.isdecimal())
        common = list(dict.fromkeys(filter(TOKEN.fullmatch, [*_SYMBOLS, *own_words, *english])))
        rarer = (token for word in common for other in synonyms.get(word, ()) for token in TOKEN.findall(other))
        rows = {word: row for row, word in enumerate(dict.fromkeys([*common, *rarer, DOUBT]))}
        swaps = [(row, rows[other]) for word, row in rows.items() for other in synonyms.get(word, ()) if other in rows]
        frequencies = torch.tensor([word_lists.english()[word] for word in rows])
        pairs = torch.from_numpy(np.array(swaps, dtype=np.int64).reshape(-1, 2).T)
        return cls(list(rows), _main_directions(_first_token_states(base, common)), frequencies, pairs)


@torch.no_grad()
def _first_token_states(base: TorchClassifier, words: list[str]) -> Tensor:
    """`[words, width]`: what the base's head would be given."""
    model, encoder = base.model, base.encoder
    engine = fast.FastMembers.snapshot(model, half_dtype(base.device)) if fast.covers(model.base) else None
    rows, states = encoder.rows(words), torch.empty(len(words), model.base.config.hidden_size)
    batches = list(length_batches(list(map(row_length, rows)), _BATCH_TOKENS))
    for batch in tqdm(batches, desc="Reading words", unit="batch", mininterval=1, delay=5):
        inputs = encoder.pad([rows[index] for index in batch], base.device)
        first = engine.backbone(inputs)[0] if engine else model.base.base_model(**inputs).last_hidden_state[:, 0]
        states[batch] = first.float().cpu()
    return states


def _main_directions(states: Tensor) -> Tensor:
    """The principal components. The weaker ones are scaled up only part of the way, since they hold more noise."""
    centred = states - states.mean(dim=0)
    variances, directions = (part[..., -_FEATURES:] for part in torch.linalg.eigh(centred.T @ centred / len(states)))
    return centred @ directions / (variances.clamp_min(1e-12) * variances[-1].clamp_min(1e-12)) ** 0.25
