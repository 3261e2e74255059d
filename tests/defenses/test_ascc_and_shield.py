"""ASCC and SHIELD against their authors' definitions."""

import math
from pathlib import Path

import pytest
import torch
import transformers
from scipy import stats

from tests.defenses.test_baselines import REVIEWS, prepared
from tests.tiny import TEXTS, tiny_classifier
from textattack_pad import load
from textattack_pad.defenses import ascc
from textattack_pad.defenses.dne.model import ABSENT
from textattack_pad.defenses.hulls import logits_in_hulls
from textattack_pad.defenses.shield import defense as shield
from textattack_pad.defenses.shield.model import DEPTHS, EXPERTS, ShieldModel, gumbel
from textattack_pad.errors import ModelError


def test_ascc_sums_the_divergence_and_averages_the_entropy_over_all_tokens():
    """Each of three texts has four tokens and one of padding. Only the first token has a synonym."""
    clean, attacked = torch.tensor([[0.8, 0.2]] * 3).log(), torch.tensor([[0.5, 0.5]] * 3).log()
    weights = torch.tensor([[[0.5, 0.5], *[[1.0, 0.0]] * 4]] * 3)
    real = torch.tensor([[1, 1, 1, 1, 0]] * 3)
    divergence = 0.8 * math.log(0.8 / 0.5) + 0.2 * math.log(0.2 / 0.5)
    expected = 3 * divergence - 10 * math.log(2) / 4
    assert ascc.inner_objective(clean, attacked, weights, real).item() == pytest.approx(expected, rel=1e-5)


def test_asccs_inner_steps_raise_the_divergence_and_stay_in_the_hull(trained_base, reviews):
    defense, classifier = prepared("ascc", trained_base, reviews)
    inputs = classifier.encode(["a slow film", "the slow plot", "a dull story", "slow"] * 4)
    hulls, base = defense.hulls[inputs["input_ids"]], classifier.model.base
    start, end = (defense.worst_weights(classifier, inputs, hulls, steps) for steps in (0, ascc.INNER_STEPS))
    before, after = (
        ascc.divergence(base(**inputs).logits, logits_in_hulls(base, inputs, hulls, w)) for w in (start, end)
    )
    assert after > 1.5 * before
    assert (end >= 0).all() and (end[hulls == ABSENT] == 0).all()
    torch.testing.assert_close(end.sum(dim=-1), torch.ones(hulls.shape[:2]))
    assert end.amax(dim=-1).min() > 0.9  # the entropy term pulls toward a corner


def test_shield_mixes_as_its_paper_says():
    model = ShieldModel(*tiny_classifier())
    model.sharpness.fill_(3)
    pooled, noise = torch.randn(1, 32), gumbel(1, EXPERTS)
    experts = model.expert_logits(pooled, model.architecture)[0]
    first = sum(
        share * net(pooled)[0] for share, net in zip(model.architecture[0].softmax(0), model.networks[:3], strict=True)
    )
    torch.testing.assert_close(experts[0], first)
    w = model.gate(torch.cat([experts.flatten(), pooled[0]]))
    q = (3 * (w + noise[0])).softmax(0)
    expected = sum(q[k] * w[k] * experts[k] for k in range(EXPERTS)) / EXPERTS
    torch.testing.assert_close(model.mix(pooled, experts[None], noise)[0], expected)
    assert stats.kstest(gumbel(2000, generator=torch.Generator().manual_seed(0)), "gumbel_r").pvalue > 0.001


@torch.no_grad()
def test_shield_predicts_through_the_likeliest_of_networks_as_wide_as_the_encoder():
    model = ShieldModel(*tiny_classifier())
    assert [tuple(layer.weight.shape) for layer in model.networks[2][::2]] == [(32, 32), (32, 32), (2, 32)]
    model.architecture.copy_(torch.tensor([0.0, 0.1, 0.0]))
    before = load(model).member_logits(TEXTS)
    for index, network in enumerate(model.networks):
        network[-1].bias.add_(index % len(DEPTHS) != 1)
    assert load(model).member_logits(TEXTS).equal(before)
    model.networks[1][-1].bias.add_(1)
    assert not load(model).member_logits(TEXTS).equal(before)


def test_shield_trains_with_half_of_the_state_dropped(trained_base, reviews):
    defense, classifier = prepared("shield", trained_base, reviews)
    read = []
    classifier.model.networks[0].register_forward_pre_hook(lambda _, inputs: read.append(inputs[0]))
    defense.step(classifier, REVIEWS * 10, torch.zeros(30, dtype=torch.long))
    assert (read[0] == 0).float().mean() == pytest.approx(0.5, abs=0.06) and (read[1] == 0).any()


def test_shields_architecture_learns_from_validation_rows_alone(trained_base, reviews):
    defense, classifier = prepared("shield", trained_base, reviews)
    model, slopes = classifier.model, []
    for labels in ([0, 0, 0], [1, 1, 1]):
        torch.manual_seed(0)
        loss = defense.step(classifier, REVIEWS, torch.tensor(labels)).loss
        slopes.append(torch.autograd.grad(loss, [model.architecture, model.gate.weight]))
    assert slopes[0][0].any() and slopes[0][0].equal(slopes[1][0]) and not slopes[0][1].equal(slopes[1][1])
    assert shield.likeness(torch.ones(EXPERTS, 5)) == pytest.approx(1) and shield.likeness(torch.eye(EXPERTS)) == -2


@pytest.mark.parametrize(
    "config",
    [
        transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1, vocab_size=9),
        transformers.XLNetConfig(d_model=8, n_layer=1, n_head=1, d_inner=8, vocab_size=9),
        transformers.BertConfig(
            hidden_size=12, num_hidden_layers=1, intermediate_size=8, vocab_size=9, is_decoder=True
        ),
    ],
    ids=lambda config: config.model_type,
)
def test_shield_refuses_a_model_whose_first_token_doesnt_sum_up_the_text(config):
    with pytest.raises(ModelError, match="Give an encoder"):
        ShieldModel(transformers.AutoModelForSequenceClassification.from_config(config))


def test_a_stored_shield_keeps_its_answers_when_saved_again(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "fixtures" / "format-1")
    stored = load("shield")
    stored.save_pretrained(tmp_path / "again")
    assert load(tmp_path / "again").member_logits(TEXTS).equal(stored.member_logits(TEXTS))
