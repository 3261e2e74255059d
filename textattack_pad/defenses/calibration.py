"""Fitting what turns a classifier's logits `[members, texts, classes]` into probabilities that can be trusted."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from textattack_pad.models.decision import DecisionRule
from textattack_pad.voting import shortfalls

_WIDEST_LOG_SCALE = 5.0
_ROUNDS = 3


def fitted_scale(logits: np.ndarray, labels: np.ndarray) -> float:
    """Temperature scaling (Guo et al., ICML 2017), on the probabilities that are served.

    As in Platt scaling, the labels are doubted by about one row, so that rows without a mistake give no certainty.
    """
    pooled = shortfalls(logits)
    rows, classes = pooled.shape
    targets = (rows * np.eye(classes)[labels] + 1) / (rows + classes)

    def surprise(log_scale: float) -> float:
        return -float((targets * log_softmax(np.exp(log_scale) * pooled, axis=-1)).sum())

    return float(np.exp(minimize_scalar(surprise, bounds=(-_WIDEST_LOG_SCALE, _WIDEST_LOG_SCALE)).x))


def matching_bias(logits: np.ndarray, rule: DecisionRule, wanted: np.ndarray) -> np.ndarray:
    """A bias for each class, with which each is the answer to about as many texts as `wanted` says."""
    pooled = shortfalls(rule.decision_logits(logits))
    rows, classes = pooled.shape
    bias = np.zeros(classes)
    for label in np.tile(np.flatnonzero((wanted > 0) & (wanted < rows)), _ROUNDS):
        moved = pooled + bias
        leads = np.sort(moved[:, label] - np.delete(moved, label, axis=1).max(axis=1))
        first_in = rows - wanted[label]
        if not leads[first_in - 1] < 0 < leads[first_in]:
            bias[label] -= (leads[first_in - 1] + leads[first_in]) / 2
    return bias - bias.mean()
