"""Asking members in turn, so that those who can't change a vote needn't be asked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from textattack_pad.voting import vote_counts

Answer = tuple[np.ndarray, np.ndarray]
"""Logits and their spread."""


def ask_members(ask: Callable[[Any, range], Answer], members: int, until_decided: bool) -> Answer:
    """Logits `[members, texts, outputs]`, NaN where a member was skipped, and each text's widest spread.

    `ask` takes the texts, as a slice or a list of indices, and the members. Its spread is `[members, texts]`.
    """
    together = members // 2 + 1 if until_decided else members
    first, spreads = ask(slice(None), range(together))
    logits, spread = np.full((members, *first.shape[1:]), np.nan, first.dtype), spreads.max(axis=0)
    logits[:together] = first
    for member in range(together, members):
        undecided = np.flatnonzero(2 * vote_counts(logits).max(axis=-1) <= members).tolist()
        if not undecided:
            break
        (logits[member, undecided],), (own_spread,) = ask(undecided, range(member, member + 1))
        spread[undecided] = np.maximum(spread[undecided], own_spread)
    return logits, spread
