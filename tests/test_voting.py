import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_pad.voting import SCORERS, margin_scores, smooth_scores, vote, vote_shares


@pytest.mark.parametrize("scorer", [*SCORERS.values(), margin_scores])
@settings(max_examples=60)
@given(st.integers(1, 6), st.integers(2, 5), st.sampled_from([0, 1e-3, 1, 1e4]), st.integers(0, 99))
def test_scores_sum_to_one_and_their_argmax_is_the_vote(scorer, members, classes, scale, seed):
    logits = scale * torch.randn(members, 50, classes, generator=torch.Generator().manual_seed(seed))
    scores = scorer(logits)
    assert scores.dtype == np.float64 and (scores >= 0).all()
    assert (abs(scores.sum(axis=1) - 1) < 1e-12).all()
    assert scores.argmax(axis=1).tolist() == vote(logits).tolist()


def test_a_majority_beats_one_confident_member():
    logits = torch.tensor([[[0.1, 0.0]], [[0.1, 0.0]], [[0.0, 50.0]]])
    assert vote(logits).tolist() == [0]
    assert vote_shares(logits).tolist() == [[2 / 3, 1 / 3]]


def test_a_tie_goes_to_the_more_confident_side():
    assert vote(torch.tensor([[[1.0, 0.0]], [[0.0, 3.0]]])).tolist() == [1]


def test_one_members_smooth_scores_are_its_softmax():
    logits = torch.randn(1, 20, 4)
    np.testing.assert_allclose(smooth_scores(logits), logits[0].double().softmax(dim=-1))


def test_margin_scores_rank_texts_alike_at_any_scale():
    logits = torch.randn(3, 100, 3, generator=torch.Generator().manual_seed(0))
    logits[:, :, 0] += 6
    assert margin_scores(logits)[:, 0].argsort().tolist() == margin_scores(1024 * logits)[:, 0].argsort().tolist()
