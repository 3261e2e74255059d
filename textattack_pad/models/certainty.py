"""The labels that a word scorer settles, whatever the network says."""

import numpy as np

from textattack_pad.models.decision import DecisionRule
from textattack_pad.models.serving import Serving

_FAR = 1e6  # stands for unbounded evidence
_SLACK = 1e-6  # far above float64's rounding


def settled_labels(low: np.ndarray, high: np.ndarray, serving: Serving, rule: DecisionRule) -> np.ndarray:
    """`[texts]`: the label that all evidence between `low` and `high` gives under any network, or else -1.

    The mixed logits lie in a box. A label is at its weakest where it is lowest and one rival is highest or, under a
    threshold, all are. So it is enough to ask the rule about those corners.
    """
    assert serving.scorer
    floor, ceiling = low.clip(0, _FAR) - _SLACK, high.clip(0, _FAR) + serving.scorer.weight + _SLACK

    def answers(raised: np.ndarray) -> np.ndarray:
        return np.array(rule.decide(rule.decision_logits(serving.calibration(np.where(raised, ceiling, floor))[None])))

    alone = np.eye(low.shape[1], dtype=bool)
    labels = answers(np.zeros_like(alone[0]))
    corners = (answers(raised) == labels for raised in (*alone, ~alone[labels]))
    return np.where(np.logical_and.reduce(list(corners)), labels, -1)
