from math import isnan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from textattack_pad.analysis.likelihood.statistics import auroc, spearman

scores = st.lists(st.integers(0, 5), min_size=2, max_size=12)


def test_the_interval_covers_the_true_correlation_95_times_in_100():
    rng = np.random.default_rng(0)
    truth = 6 / np.pi * np.arcsin(0.7 / 2)  # Spearman's ρ of a bivariate normal
    intervals = [spearman(*rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 100).T) for _ in range(400)]
    assert 0.92 < np.mean([low < truth < high for _, low, high in intervals]) < 0.985


def test_degenerate_correlations():
    assert isnan(spearman(np.ones(9), np.arange(9))[0]) and isnan(spearman(np.arange(3), np.arange(3))[0])
    assert spearman(np.arange(9), np.arange(9) ** 2) == pytest.approx((1, 1, 1))


@given(scores, scores)
def test_auroc_matches_scikit_learn(positives, negatives):
    value, low, high = auroc(np.array(positives), np.array(negatives), 0)
    assert value == pytest.approx(roc_auc_score([1] * len(positives) + [0] * len(negatives), positives + negatives))
    assert 0 <= low <= value <= high <= 1
