"""Decision rules: how the members' logits become an answer. Voting, training, attacks and statistics ask the rule.

A rule first moves the logits so that its boundary lies where the argmax changes (for `MultiLabel`, at 0). Those
*decision logits* are what `decide`, `margin` and `leads` take. All logits are `[members, texts, classes]`.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from textattack_pad.voting import LEAD, lower_median, shortfalls, smooth_scores, vote


def log_odds(probability: float) -> float:
    return math.log(probability) - math.log1p(-probability)


@dataclass(frozen=True)
class Argmax:
    """Each member votes for its likeliest class."""

    def decision_logits(self, logits: np.ndarray) -> np.ndarray:
        return logits

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """`[texts, classes]`, from logits that haven't been moved. The rule applied to them gives the label."""
        return smooth_scores(logits)

    def decide(self, decision_logits: np.ndarray) -> list[Any]:
        """Each text's answer."""
        return vote(decision_logits).tolist()

    def margin(self, decision_logits: np.ndarray, labels: Any) -> np.ndarray:
        """`[texts]`: how far each label leads its nearest rival. It is above 0 just where the label is the answer."""
        behind = shortfalls(decision_logits)
        own = np.arange(behind.shape[-1]) == np.asarray(labels)[:, None]
        return behind[own] - np.where(own, -np.inf, behind).max(axis=-1)

    def leads(self, decision_logits: np.ndarray) -> np.ndarray:
        """`[members, texts]`: how far each member is from changing its mind."""
        ordered = np.sort(decision_logits, axis=-1)
        return ordered[..., -1] - ordered[..., -2]

    def loss(self, logits: Any, labels: Any) -> Any:
        """Cross-entropy of torch logits, averaged over members and texts (PAD Eq. 9)."""
        return -logits.float().log_softmax(dim=-1).gather(-1, labels.expand(len(logits), -1)[..., None]).mean()


@dataclass(frozen=True)
class Threshold(Argmax):
    """`label` is the answer where its probability reaches `probability`, and the likeliest other class elsewhere."""

    label: int
    probability: float

    def decision_logits(self, logits: np.ndarray) -> np.ndarray:
        members, _, classes = logits.shape
        if classes > 2 or members % 2 == 0:  # only otherwise does the vote always agree with the pooled probability
            logits = np.broadcast_to(shortfalls(logits), logits.shape)
        others = np.delete(logits, self.label, axis=-1)
        moved = logits.copy()
        moved[..., self.label] += others.max(axis=-1) - np.logaddexp.reduce(others, axis=-1)
        moved[..., self.label] += LEAD - log_odds(self.probability)
        return moved


@dataclass(frozen=True)
class MultiLabel(Argmax):
    """Each label applies where its own sigmoid reaches its own threshold. An answer is a list of labels."""

    thresholds: tuple[float, ...]

    def decision_logits(self, logits: np.ndarray) -> np.ndarray:
        return logits - np.array([log_odds(threshold) - LEAD for threshold in self.thresholds])

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -self._pooled(logits)))

    def decide(self, decision_logits: np.ndarray) -> list[Any]:
        return [np.flatnonzero(row > 0).tolist() for row in self._pooled(decision_logits)]

    def margin(self, decision_logits: np.ndarray, labels: Any) -> np.ndarray:
        return np.take_along_axis(self._pooled(decision_logits), np.asarray(labels)[:, None], axis=-1)[:, 0]

    def leads(self, decision_logits: np.ndarray) -> np.ndarray:
        return np.abs(decision_logits).min(axis=-1)

    def loss(self, logits: Any, labels: Any) -> Any:
        """Binary cross-entropy, where each text has its one label and no other."""
        signs = logits.new_ones(logits.shape[1:]).float().scatter(-1, labels[:, None], -1.0)
        wrong = logits.float() * signs
        return wrong.logaddexp(wrong.new_zeros(())).mean()

    @staticmethod
    def _pooled(logits: np.ndarray) -> np.ndarray:
        """The median member. Between the two middle ones of an even number, the mean decides, as in a tied vote."""
        return (lower_median(logits) - lower_median(-logits)) / 2


DecisionRule = Argmax
"""Every rule has the methods of the plainest."""
