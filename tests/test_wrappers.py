from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from tests.tiny import FAMILIES, PAIRS, TEXTS, WORDS, tiny_ensemble
from textattack_pad import PADError, PADModelWrapper, load
from textattack_pad.host import textattack


@pytest.mark.parametrize("scores", ["smooth", "votes", "labels"])
def test_the_argmax_is_the_vote(tiny_pad, scores):
    texts = WORDS + TEXTS + PAIRS
    assert PADModelWrapper.from_pretrained(tiny_pad, scores)(texts).argmax(dim=1).tolist() == load(tiny_pad).predict(
        texts
    )


def test_default_scores_keep_a_slope_and_votes_do_not(tiny_pad):
    assert len(set(PADModelWrapper.from_pretrained(tiny_pad)(WORDS)[:, 0].tolist())) == len(WORDS)
    assert set(PADModelWrapper.from_pretrained(tiny_pad, "votes")(WORDS)[:, 0].tolist()) <= {0, 1 / 3, 2 / 3, 1}
    with pytest.raises(PADError, match="Choose from"):
        PADModelWrapper.from_pretrained(tiny_pad, "logits")


@pytest.mark.parametrize("family", ["bert", "albert"])
def test_threads_get_the_same_answers(family):
    batches = [TEXTS[:count] + ["good " * 99] * (count % 2) for count in (1, 2, 3, 4)] * 10
    expected = list(map(PADModelWrapper(tiny_ensemble(family)), batches))
    with ThreadPoolExecutor(8) as pool:
        torch.testing.assert_close(list(pool.map(PADModelWrapper(tiny_ensemble(family)), batches)), expected)


def test_it_chunks_a_large_call(tiny_pad):
    wrapper, texts = PADModelWrapper.from_pretrained(tiny_pad), [f"the film {number}" for number in range(2500)]
    torch.testing.assert_close(wrapper(texts)[-3:], wrapper(texts[-3:]), atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", FAMILIES)
def test_gradients_are_the_slope_of_the_loss(family):
    wrapper, text = PADModelWrapper(tiny_ensemble(family)), "the film was good"
    result, label = wrapper.get_grad(text), wrapper([text]).argmax()
    assert len(result["gradient"]) == len(wrapper.tokenize([text])[0])

    def loss():
        return -wrapper.classifier.member_logits([text])[:, 0].log_softmax(-1)[:, label].mean().item()

    before, norm = loss(), np.linalg.norm(result["gradient"][4])
    wrapper.model.base.get_input_embeddings().weight[result["ids"][0, 4]] += 2e-3 * torch.tensor(
        result["gradient"][4] / norm
    )
    assert (loss() - before) / 2e-3 == pytest.approx(norm, rel=0.1, abs=2e-3)


def test_a_stock_gradient_ranked_search_runs(trained_pad):
    wrapper = PADModelWrapper.from_pretrained(trained_pad)
    attack = textattack.Attack(
        textattack.goal_functions.UntargetedClassification(wrapper),
        [],
        textattack.transformations.WordSwapNeighboringCharacterSwap(),
        textattack.search_methods.GreedyWordSwapWIR("gradient"),
    )
    assert attack.attack("the film and the plot was good but a slow story", 1).num_queries > 1
