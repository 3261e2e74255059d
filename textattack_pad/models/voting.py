"""The vote (PAD Eq. 3), and scores whose argmax is the vote.

Each function takes logits `[members, texts, classes]`. Scores are float64 `[texts, classes]` and sum to 1.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

_LEAD = 1e-9  # keeps a winner strictly ahead, since argmax gives a tie to the lowest class


def vote_counts(logits: Tensor) -> Tensor:
    """`[texts, classes]`. A member with NaN logits wasn't asked, and has no vote."""
    return (F.one_hot(logits.argmax(dim=-1), logits.shape[-1]) * ~logits.isnan()).sum(dim=0)


def vote(logits: Tensor) -> Tensor:
    """The class with the most votes, `[texts]`. Among tied classes, the highest mean probability wins."""
    return (vote_counts(logits) + logits.double().softmax(dim=-1).nanmean(dim=0) / 2).argmax(dim=-1)


def label_scores(logits: Tensor) -> Tensor:
    """1 for the vote and 0 elsewhere."""
    return F.one_hot(vote(logits), logits.shape[-1]).double()


def vote_shares(logits: Tensor) -> Tensor:
    """The paper's output, which is flat while the members agree."""
    counts = vote_counts(logits).double()
    tied = (counts == counts.amax(dim=-1, keepdim=True)).sum(dim=-1, keepdim=True) > 1
    return F.normalize(counts + _LEAD * tied * label_scores(logits), p=1, dim=-1)


def _shortfalls(logits: Tensor) -> Tensor:
    """How far each class trails in the median member's logits: 0 for the vote, below 0 for the others."""
    behind = (logits.double() - logits.amax(dim=-1, keepdim=True)).median(dim=0).values
    return behind.clamp_max(-_LEAD).scatter(1, vote(logits)[:, None], 0.0)


def smooth_scores(logits: Tensor) -> Tensor:
    """Scores that keep a slope. For one member they are its softmax."""
    return _shortfalls(logits).softmax(dim=-1)


def margin_scores(logits: Tensor) -> Tensor:
    """Scores that rank texts by the vote's lead over the runner-up, however the logits are scaled."""
    top = _shortfalls(logits).topk(2, dim=-1)
    runner_up = 1 / (2 - top.values[:, 1:])
    shares = torch.cat([1 - runner_up, runner_up], dim=-1)
    return shares.new_zeros(logits.shape[1:]).scatter(1, top.indices, shares)


SCORERS = {"smooth": smooth_scores, "votes": vote_shares, "labels": label_scores}
