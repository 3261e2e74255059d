"""Giving low-precision answers the labels of float32, by computing only the close calls again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from more_itertools import chunked

from textattack_pad.models.decision import DecisionRule
from textattack_pad.voting import vote_counts

CLOSE_CALL = {"auto": 0.04, "int8": 0.1}
"""A low-precision answer with less certainty than this is computed again in float32. See docs/speed.md."""

ERROR_MARGIN = {"auto": 4, "int8": 1.5}
"""Unless its certainty is this many times the largest error among the closer calls."""

RECHECKED_AT_ONCE = 16


class Logits(NamedTuple):
    values: np.ndarray
    """`[members, texts, outputs]`. A member that wasn't asked gives NaN."""
    spread: np.ndarray | None = None
    """`[texts]`: the largest lead that the head's features could give, to which rounding errors are proportional.
    None where the values are as exact as they can be had."""


def rechecked(
    rough: Logits, exact: Callable[[list[int]], np.ndarray], rule: DecisionRule, precision: str
) -> np.ndarray:
    """`rough`'s values with the close calls replaced, closest first, until the rest are clear of the errors seen."""
    logits, spread = rough
    if spread is None:
        return logits
    certainty = _certainty(logits, spread, rule)
    close = np.argsort(certainty, kind="stable")[: (certainty < CLOSE_CALL[precision]).sum()]
    errors: list[float] = []
    for group in chunked(close.tolist(), RECHECKED_AT_ONCE):
        if len(errors) >= RECHECKED_AT_ONCE and certainty[group[0]] > ERROR_MARGIN[precision] * max(errors):
            break
        before, after = logits[:, group], exact(group)
        labels = (rule.decide(rule.decision_logits(values)) for values in (before, after))
        signs = np.array([1 if old == new else -1 for old, new in zip(*labels, strict=True)])
        shifts = np.abs(certainty[group] - signs * _certainty(after, spread[group], rule))
        errors += shifts[certainty[group] > 0].tolist()  # a tied vote says nothing of the error
        logits[:, group] = after
    return logits


def _certainty(logits: np.ndarray, spread: np.ndarray, rule: DecisionRule) -> np.ndarray:
    """The smallest lead among the members, as a share of the spread, so that it suits heads of any sharpness."""
    decision = rule.decision_logits(logits)
    with np.errstate(divide="ignore", invalid="ignore"):
        certainty = np.nan_to_num(np.fmin.reduce(rule.leads(decision), axis=0) / spread)
    # Without a majority the vote may turn on confidences, which rounding can reorder.
    return certainty * (2 * vote_counts(decision).max(axis=-1) > len(logits))
