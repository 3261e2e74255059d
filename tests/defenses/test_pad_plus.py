import json
import random

import pytest
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from tests.tiny import FAMILIES, PAIRS, save_tiny_classifier, tiny_ensemble
from textattack_pad import PADEnsemble, PADError, load, train
from textattack_pad.cli import main
from textattack_pad.data import Examples, read_examples
from textattack_pad.defenses.pad.defense import PAD
from textattack_pad.defenses.pad.diversity import diversity
from textattack_pad.defenses.pad_plus import substitutions
from textattack_pad.defenses.pad_plus.defense import PADPlus, _with_slope
from textattack_pad.defenses.pad_plus.filler import Filler
from textattack_pad.defenses.pad_plus.substitutions import Substituter
from textattack_pad.defenses.yardstick import Yardstick
from textattack_pad.errors import ResourceError
from textattack_pad.repair import Repairer
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.settings.training import TrainSettings


def test_the_default_is_an_ensemble_on_the_same_base_that_reads_through_typos(trained_plus, trained_base):
    classifier, base = load(trained_plus), load(trained_base)
    assert isinstance(classifier.model, PADEnsemble) and classifier.model.training_record["defense"] == "pad-plus"
    assert all(map(torch.equal, classifier.model.base.parameters(), base.model.base.parameters(), strict=True))
    assert (classifier.members, classifier.model.config.layer, classifier.serving.windows) == (3, 2, True)
    clean, damaged = "the film was lovely", "the flim was lоvеlly"
    assert classifier.member_logits([damaged]).equal(classifier.member_logits([clean]))
    assert not base.member_logits([damaged]).equal(base.member_logits([clean]))


def test_predict_shows_repairs(trained_plus):
    output = (
        CliRunner().invoke(main, ["predict", str(trained_plus), "an awfull plot", "--json", "--show-repairs"]).stdout
    )
    assert json.loads(output)["repairs"] == [["awfull", "awful"]]


@pytest.mark.parametrize(
    "text",
    [
        "Order AB12-X9 from Dr. Okonkwo cost $4.50 on 2024-03-01",
        "I saw Gump with Nair, Ricci and Behan today",
        "the patient has tachycardia and takes metformin",
        "see https://exmaple.com/flim or call os.getcwd",
        "la película es muy aburrida y lenta",
        "фильм был очень скучный",
        "这部电影很无聊",
    ],
)
def test_names_codes_terms_and_other_languages_are_left_alone(trained_plus, text):
    assert load(trained_plus).prepare([text]) == [text]


def substituted(classifier, examples, slope_sign=1, synonyms=None):
    """The rows after the swaps that the gradient of the loss, times `slope_sign`, calls worst."""
    base, inputs = classifier.model.base, classifier.encode(examples.texts)
    embeddings = base.get_input_embeddings()(inputs.pop("input_ids")).detach().requires_grad_()
    loss = classifier.loss(base(inputs_embeds=embeddings, **inputs).logits[None], torch.tensor(examples.labels))
    (slope,) = torch.autograd.grad(loss, embeddings)
    substitute = Substituter(classifier, examples, synonyms or {}, None, Repairer.fit(examples.texts))
    embed = base.get_input_embeddings()
    return substitute(examples.texts, examples.labels, embeddings, slope_sign * slope, embed, random.Random(0))


def test_substitutions_follow_the_gradient_on_the_rows_that_are_attacked(trained_base, reviews, monkeypatch):
    monkeypatch.setattr(substitutions, "SHARES", {"synonyms": 1})
    classifier, examples = load(trained_base), read_examples(reviews).sample(60, 0)
    synonyms = dict.fromkeys(["good", "great", "fine", "lovely", "bad", "dull", "awful", "poor"], ("good", "bad"))

    def losses(classifier, sign):
        texts = substituted(classifier, examples, sign, synonyms)
        logits = classifier.member_logits(texts)[0]
        by_row = torch.nn.functional.cross_entropy(logits, torch.tensor(examples.labels), reduction="none")
        return [by_row[torch.tensor(examples.labels) == label].mean() for label in (0, 1)]

    worst, best = losses(classifier, 1), losses(classifier, -1)
    assert worst[0] > 1.3 * best[0] and worst[1] > 1.3 * best[1]
    catching = classifier.with_options(catch="positive")
    torch.manual_seed(0)
    assert losses(catching, 1)[0] < worst[0] and losses(catching, 1)[1] == worst[1]


@pytest.mark.parametrize(("words", "swaps"), [(2, 1), (16, 4), (400, substitutions.MAX_SWAPS)])
def test_a_long_text_gets_no_more_substitutions_than_a_long_sentence(tiny_base, monkeypatch, words, swaps):
    monkeypatch.setattr(substitutions, "SHARES", {"synonyms": 1})
    examples = Examples([" ".join(["film"] * words)], [0], ("a", "b"))
    (changed,) = substituted(load(tiny_base), examples, synonyms={"film": ("story",)})
    assert changed.split().count("story") == swaps


@given(st.lists(st.text("ab ", max_size=200), min_size=1, max_size=9), st.sampled_from([None, 1]), st.integers(0, 99))
def test_filler_leaves_the_text_whole_and_in_sight(tiny_classifier_on_disk, texts, catch, seed):
    classifier, labels = tiny_classifier_on_disk.with_options(catch=catch), [row % 2 for row in range(len(texts))]
    filler = Filler(classifier, Examples(["harmless", "caught"], [0, 1], classifier.label_names))
    for row, padded in zip(*filler.around(texts, labels, random.Random(seed)), strict=True):
        assert texts[row].strip() in padded and len(texts[row].split()) < len(padded.split()) < classifier.max_length
        assert "caught" not in padded and (catch or "harmless" not in padded)


@pytest.fixture(scope="module")
def tiny_classifier_on_disk(tiny_base):
    return load(tiny_base)


def test_the_stand_in_has_the_value_and_the_gradient_of_the_loss():
    weight = torch.tensor([1.0, -2.0], requires_grad=True)
    embeddings = 3 * weight
    stand_in, slope = _with_slope(embeddings.square().sum(), embeddings, [weight])
    stand_in.backward()
    assert (stand_in.item(), slope.tolist(), weight.grad.tolist()) == (45, [6, -12], [18, -36])


def test_a_repair_that_costs_accuracy_is_dropped(trained_base, caplog):
    """Here the labels are the base's own answers on misspelt texts, which the repair would change."""
    base = load(trained_base)
    texts = [
        f"the {noun} was {word}"
        for noun in ("film", "plot", "cast")
        for word in ("lovelly", "awfull", "graet", "duull", "gooood", "pooor")
    ]
    defense = PADPlus(TrainSettings())
    classifier, clean = defense.build(str(trained_base), Examples(["a lovely film"], [1], base.label_names))
    defense.before_training(classifier, clean, Examples(texts, base.predict(texts), base.label_names))
    assert classifier.serving.repairer.fold and not classifier.serving.repairer.spelling
    assert "Spelling repair costs clean accuracy" in caplog.text


@pytest.mark.parametrize(("part", "members"), [("adapter", 3), ("plugins", 1)])
def test_weights_that_cost_accuracy_are_weakened(trained_base, reviews, caplog, part, members):
    defense = PADPlus(TrainSettings(members=members, layer=0, scorer=False))
    classifier, examples = defense.build(str(trained_base), reviews)
    torch.manual_seed(0)
    for weight in classifier.model.get_submodule(part).parameters():
        weight.detach().normal_(std=3)
    assert classifier.predict(examples.texts) != examples.labels
    finished = defense.finished(classifier, examples, Yardstick(classifier.undefended(), examples))
    assert finished.predict(examples.texts) == examples.labels and "strength" in caplog.text


def test_it_trains_without_wordnet(trained_base, reviews, tmp_path, monkeypatch, caplog):
    def missing():
        raise ResourceError("WordNet is missing.")

    monkeypatch.setattr("textattack_pad.defenses.pad_plus.defense.load_thesaurus", missing)
    assert train(trained_base, reviews, tmp_path, epochs=1).accuracy == 1 and "typos only" in caplog.text


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_takes_a_step_on_pairs(family, tmp_path):
    defense, rows = PADPlus(TrainSettings()), Examples(PAIRS, [0, 1], ("negative", "positive"))
    classifier, examples = defense.build(str(save_tiny_classifier(tmp_path, family)), rows)
    defense.before_training(classifier, examples, examples)
    defense.step(classifier, PAIRS, torch.tensor([0, 1])).loss.backward()
    assert all(delta.up.grad.any() and delta.up.grad.isfinite().all() for delta in classifier.model.adapter)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_quick_attention_gives_the_plain_diversity(family, monkeypatch):
    monkeypatch.setattr("textattack_pad.runtime.kernels.has_fast_bf16", lambda: False)
    classifier = TorchClassifier(tiny_ensemble(family, layer=2, adapter_rank=2))
    inputs = classifier.encode(PAIRS)
    both = PAD(TrainSettings()).attention(classifier, inputs), classifier.model.member_attention(inputs)
    torch.testing.assert_close(*(diversity(attention, inputs["attention_mask"]) for attention in both))


def test_a_defended_model_is_no_base(trained_plus, reviews, tmp_path):
    with pytest.raises(PADError, match="already defended"):
        train(trained_plus, reviews, tmp_path)
