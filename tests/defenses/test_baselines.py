"""What defines each of the paper's four baselines."""

import pickle

import pytest
import torch
from scipy import stats

from tests.tiny import FAMILIES, PAIRS, TEXTS, tiny_classifier
from textattack_pad import PADError, PADModelWrapper, evaluate, load, train
from textattack_pad.data import read_examples
from textattack_pad.defenses.dne import defense as dne
from textattack_pad.defenses.dne.model import ABSENT, HULL_SIZE, DNEModel, weighted_by_confidence
from textattack_pad.defenses.hulls import hull_weights
from textattack_pad.defenses.shield.model import ShieldModel
from textattack_pad.registry import DEFENSES
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.settings.common import PADConfig
from textattack_pad.settings.training import TrainSettings
from textattack_pad.training import augmentation

BASELINES = ["adv", "ascc", "dne", "shield"]
REVIEWS = ["the film was good", "a bad plot and a great cast", "a dull story"]


def prepared(name, base, reviews):
    torch.manual_seed(0)
    defense = DEFENSES[name](TrainSettings(defense=name))
    classifier, examples = defense.build(str(base), reviews)
    defense.before_training(classifier, examples, examples)
    return defense, classifier


@pytest.fixture(scope="module", params=BASELINES)
def baseline(request, trained_base, reviews, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    rate = 1e-2 if request.param == "shield" else 1e-4
    result = train(trained_base, reviews, folder, defense=request.param, epochs=3, learning_rate=rate)
    return request.param, folder, result


def test_it_trains_saves_and_answers_the_same_in_any_company(baseline):
    _, folder, result = baseline
    classifier = load(folder)
    assert result.accuracy >= 0.9 and result.base_accuracy == 1
    together = classifier.member_logits(TEXTS)
    singly = torch.cat([classifier.member_logits([text]) for text in TEXTS], dim=1)
    torch.testing.assert_close(together, singly, atol=1e-3, rtol=1e-3)
    wrapper = pickle.loads(pickle.dumps(PADModelWrapper(classifier)))
    assert wrapper(TEXTS).argmax(dim=1).tolist() == classifier.predict(TEXTS)
    assert wrapper.get_grad(TEXTS[0])["gradient"].any()


def test_evaluate_compares_it_with_the_base_that_it_came_from(baseline, trained_base, reviews, tmp_path):
    _, folder, _ = baseline
    base, defended = evaluate(
        folder, reviews, tmp_path, attacks="deepwordbug", num_examples=4, min_similarity=-1
    ).results
    assert (base.model, defended.base) == (trained_base.name, trained_base.name)
    assert defended.success_rate > 0 and defended.undecided == 0


def test_only_shield_leaves_the_encoder_as_it_was(baseline, trained_base):
    name, folder, _ = baseline
    weights = (load(model).model.base.parameters() for model in (folder, trained_base))
    is_same = all(map(torch.equal, *weights, strict=True))
    assert is_same == (name == "shield") == (not (folder / "model.safetensors").exists())


def test_adv_adds_each_attacks_successes_on_a_quarter_of_the_rows(trained_base, reviews, tmp_path):
    base, examples = load(trained_base), read_examples(reviews).sample(24, 0)
    grown = augmentation.with_adversarial_rows(examples, base, ["deepwordbug", "viper"], 0, tmp_path)
    added = grown.take(range(24, len(grown)))
    assert grown.texts[:24] == examples.texts and len(set(added.rows)) <= 6 < len(added)
    assert added.labels == [examples.labels[examples.rows.index(row)] for row in added.rows]
    assert base.predict(added.texts) == [1 - label for label in added.labels]


def test_only_adv_takes_an_attack(trained_base, reviews, tmp_path):
    with pytest.raises(PADError, match="use adv"):
        train(trained_base, reviews, tmp_path, defense="pad", attacks=["viper"])


def test_hulls_hold_a_token_and_its_synonyms(tiny_base, reviews):
    defense, classifier = prepared("ascc", tiny_base, reviews)
    for expected in (["dull", "slow"], ["the"]):
        hull = defense.hulls[classifier.tokenizer.convert_tokens_to_ids(expected[0])]
        assert classifier.tokenizer.convert_ids_to_tokens(hull[hull != ABSENT]) == expected


def test_dne_trains_on_a_two_hop_dirichlet():
    hulls = torch.full((4, HULL_SIZE), ABSENT)
    for token, hull in enumerate([[0, 1], [1, 0, 2, 3], [2], [3]]):
        hulls[token, : len(hull)] = torch.tensor(hull)
    wide = dne.two_hop_hulls(hulls)[0].expand(1, 4000, -1)
    assert wide[0, 0][wide[0, 0] != ABSENT].tolist() == [0, 1, 2, 3]
    torch.manual_seed(0)
    weights = hull_weights(dne.drawn_log_weights(wide), wide)[0]
    for slot, concentration in {0: 1, 1: 1, HULL_SIZE: 0.5, HULL_SIZE + 1: 0.5}.items():
        assert stats.kstest(weights[:, slot], stats.beta(concentration, 3 - concentration).cdf).pvalue > 0.001


@pytest.mark.parametrize("draw", [0, None])
def test_dne_predicts_from_flat_dirichlet_draws(draw):
    model = DNEModel(*tiny_classifier())
    model.hulls[:, 1:3] = torch.tensor([5, 6])
    ids = torch.arange(60)[None]
    weights = model.mixing_weights({"input_ids": ids, "attention_mask": torch.ones_like(ids)}, draw)
    assert weights.shape[0] == 16 and (weights[..., 3:] == 0).all()
    assert stats.kstest(weights[..., 1].flatten(), stats.beta(1, 2).cdf).pvalue > 0.001


def test_dne_weights_a_draw_by_its_cubed_lead():
    draws = torch.tensor([[[0.9, 0.1]], [[0.3, 0.7]]])
    expected = (0.8**3 * draws[0] + 0.4**3 * draws[1]) / (0.8**3 + 0.4**3)
    torch.testing.assert_close(weighted_by_confidence(draws), expected)


def test_dnes_ascent_raises_the_loss(tiny_base, reviews):
    defense, classifier = prepared("dne", tiny_base, reviews)
    defense.hulls[5:, 2:4] = torch.tensor([7, 16])
    step = defense.step(classifier, ["a slow film", "the slow plot was good"] * 4, torch.tensor([0, 1] * 4))
    assert step.loss.item() - step.cross_entropy > 1.1 * step.cross_entropy


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("model_class", [DNEModel, ShieldModel])
def test_draws_repeat_and_differ_and_the_fast_path_equals_the_plain_one(family, model_class):
    model = model_class(*tiny_classifier(family), PADConfig(members=1)).eval()
    if model_class is DNEModel:
        model.hulls[5:, 1] = 7
    classifier = TorchClassifier(model)
    first, again, other = (
        torch.from_numpy(classifier.decision_logits(PAIRS, "fp32", False, draw)).float() for draw in (0, 0, 1)
    )
    assert first.equal(again) and not first.equal(other)
    torch.testing.assert_close(
        first[0], model.answer(classifier.encode(PAIRS), model.backbone, 0), atol=1e-3, rtol=1e-3
    )
