"""The vote (PAD Eq. 3), and scores whose argmax is the vote.

Each function takes logits `[members, texts, classes]`. Scores are float64 `[texts, classes]` and sum to 1.
"""

import numpy as np
from numpy.typing import ArrayLike

LEAD = 1e-9
"""Keeps a winner strictly ahead, since argmax gives a tie to the lowest class."""


def softmax(logits: ArrayLike) -> np.ndarray:
    """Over the last axis, in float64."""
    values = np.asarray(logits, dtype=np.float64)
    weights = np.exp(values - values.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def vote_counts(logits: ArrayLike) -> np.ndarray:
    """`[texts, classes]`. A member with NaN logits wasn't asked, and has no vote."""
    logits = np.asarray(logits)
    return ((logits.argmax(axis=-1)[..., None] == np.arange(logits.shape[-1])) & ~np.isnan(logits)).sum(axis=0)


def vote(logits: ArrayLike) -> np.ndarray:
    """The class with the most votes, `[texts]`. Among tied classes, the highest mean probability wins."""
    logits = np.asarray(logits)
    if len(logits) == 1:
        return logits[0].argmax(axis=-1)
    return (vote_counts(logits) + np.nansum(softmax(logits), axis=0) / (2 * len(logits))).argmax(axis=-1)


def label_scores(logits: ArrayLike) -> np.ndarray:
    """1 for the vote and 0 elsewhere."""
    return (vote(logits)[:, None] == np.arange(np.shape(logits)[-1])).astype(np.float64)


def vote_shares(logits: ArrayLike) -> np.ndarray:
    """The paper's output, which is flat while the members agree."""
    counts = vote_counts(logits)
    tied = (counts == counts.max(axis=-1, keepdims=True)).sum(axis=-1, keepdims=True) > 1
    shares = counts + LEAD * tied * label_scores(logits)
    return shares / shares.sum(axis=-1, keepdims=True)


def lower_median(values: np.ndarray) -> np.ndarray:
    """Over the members. It is always one member's own value."""
    return np.sort(values, axis=0)[(len(values) - 1) // 2]


def shortfalls(logits: ArrayLike) -> np.ndarray:
    """How far each class trails in the median member's logits: 0 for the vote, below 0 for the others."""
    values = np.asarray(logits, dtype=np.float64)
    behind = lower_median(values - values.max(axis=-1, keepdims=True))
    return np.where(label_scores(values) == 1, 0.0, np.minimum(behind, -LEAD))


def smooth_scores(logits: ArrayLike) -> np.ndarray:
    """Scores that keep a slope. For one member they are its softmax."""
    return softmax(shortfalls(logits))


def margin_scores(logits: ArrayLike) -> np.ndarray:
    """Scores that rank texts by the vote's lead over the runner-up, however the logits are scaled."""
    behind = shortfalls(logits)
    top = np.argsort(-behind, axis=-1, kind="stable")[:, :2]
    runner_up = 1 / (2 - np.take_along_axis(behind, top[:, 1:], axis=-1))
    scores = np.zeros_like(behind)
    np.put_along_axis(scores, top, np.concatenate([1 - runner_up, runner_up], axis=-1), axis=-1)
    return scores


SCORERS = {"smooth": smooth_scores, "votes": vote_shares, "labels": label_scores}
