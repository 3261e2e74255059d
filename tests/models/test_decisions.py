"""Thresholds, probabilities and multi-label heads."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tiny import TEXTS, WORDS, tiny_classifier, tiny_ensemble
from textattack_pad import PADError, PADModelWrapper, load
from textattack_pad.models.decision import Argmax, MultiLabel, Threshold

SENTENCES = TEXTS + [f"{first} {second}" for first, second in zip(WORDS, WORDS[5:], strict=False)]
TOPICS = ("toxic", "threat", "insult")


def random_logits(members, classes, seed):
    return 2 * np.random.default_rng(seed).standard_normal((members, 60, classes))


def single_passes(model, tokenizer):
    with torch.no_grad():
        return torch.cat([model(**tokenizer(text, return_tensors="pt")).logits for text in SENTENCES]).double()


def multi_label_classifier():
    model, tokenizer = tiny_classifier(labels=TOPICS)
    model.config.problem_type = "multi_label_classification"
    model.classifier.bias.data -= single_passes(model, tokenizer).median(dim=0).values.float() + 1e-3
    return model, tokenizer


@settings(max_examples=100)
@given(st.integers(1, 5), st.integers(2, 4), st.sampled_from([0.02, 0.3, 0.5, 0.9]), st.integers(0, 99))
def test_a_threshold_decides_as_the_probabilities_say(members, classes, threshold, seed):
    logits, rule = random_logits(members, classes, seed), Threshold(seed % classes, threshold)
    probabilities, decision = rule.probabilities(logits), rule.decision_logits(logits)
    others = np.where(np.arange(classes) == rule.label, -1, probabilities).argmax(axis=1)
    expected = np.where(probabilities[:, rule.label] >= threshold, rule.label, others)
    assert rule.decide(decision) == expected.tolist()
    for label in range(classes):
        assert ((rule.margin(decision, [label] * 60) > 0) == (expected == label)).all()


@given(st.integers(1, 5), st.integers(2, 4), st.integers(0, 99))
def test_the_likeliest_class_is_the_vote(members, classes, seed):
    logits = random_logits(members, classes, seed)
    assert Argmax().probabilities(logits).argmax(axis=1).tolist() == Argmax().decide(logits)


@given(st.integers(1, 5), st.integers(0, 99))
def test_each_of_several_labels_has_its_own_threshold(members, seed):
    logits, rule = random_logits(members, 3, seed), MultiLabel((0.2, 0.5, 0.9))
    reached = rule.probabilities(logits) >= rule.thresholds
    assert rule.decide(rule.decision_logits(logits)) == [np.flatnonzero(row).tolist() for row in reached]


def test_a_plain_models_probabilities_are_its_softmax():
    model, tokenizer = tiny_classifier(labels=TOPICS)
    expected = single_passes(model, tokenizer).softmax(dim=1)
    np.testing.assert_allclose(load(model, tokenizer=tokenizer).probabilities(SENTENCES), expected, atol=1e-5)


@pytest.mark.parametrize("scores", ["smooth", "votes", "labels"])
def test_every_interface_honours_the_threshold(scores):
    plain = load(tiny_ensemble())
    positive = plain.probabilities(SENTENCES)[:, 1]
    threshold = float(np.quantile(positive, 0.8)) + 1e-4
    expected = (positive >= threshold).astype(int).tolist()
    assert expected != plain.predict(SENTENCES)
    for given_as in (threshold, f"Positive={threshold}", {"negative": 1 - threshold}, [f"1={threshold}"]):
        classifier = load(plain, threshold=given_as)
        assert classifier.predict(SENTENCES) == expected
        assert PADModelWrapper(classifier, scores)(SENTENCES).argmax(dim=1).tolist() == expected
    margins = classifier.member_logits(SENTENCES).diff(dim=-1)[..., 0].median(dim=0).values
    assert (margins > 0).int().tolist() == expected
    np.testing.assert_allclose(classifier.probabilities(SENTENCES)[:, 1], positive)


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ("toxic=30", "between 0 and 1"),
        ("toxic=high", "between 0 and 1"),
        ("toxic=nan", "between 0 and 1"),
        ("spam=0.3", "labels are toxic, threat, insult"),
        (0.3, "must name one"),
        (["toxic=0.3", "threat=0.3"], "takes one"),
    ],
)
def test_an_unclear_threshold_is_refused(threshold, message):
    with pytest.raises(PADError, match=message):
        load(tiny_classifier(labels=TOPICS), threshold=threshold)


def test_a_single_logit_is_a_sigmoid():
    model, tokenizer = tiny_classifier(labels=("spam",))
    model.classifier.bias.data -= single_passes(model, tokenizer).mean().float()
    spam, classifier = single_passes(model, tokenizer)[:, 0].sigmoid(), load((model, tokenizer))
    assert classifier.label_names == ("not spam", "spam")
    np.testing.assert_allclose(classifier.probabilities(SENTENCES), torch.stack([1 - spam, spam], 1), atol=1e-5)
    assert classifier.predict(SENTENCES) == (spam >= 0.5).int().tolist()


def test_a_multi_label_model_gives_all_its_labels():
    model, tokenizer = multi_label_classifier()
    sigmoids, classifier = single_passes(model, tokenizer).sigmoid(), load((model, tokenizer), threshold="threat=0.4")
    np.testing.assert_allclose(classifier.probabilities(SENTENCES), sigmoids, atol=1e-5)
    expected = [row.nonzero()[:, 0].tolist() for row in sigmoids >= torch.tensor([0.5, 0.4, 0.5])]
    assert classifier.predict(SENTENCES) == expected and len(set(map(len, expected))) > 1
    assert [p.label_name for p in classifier.predictions(SENTENCES)] == [[TOPICS[i] for i in row] for row in expected]


def test_a_multi_label_model_is_attacked_on_the_label_that_it_catches():
    model, tokenizer = multi_label_classifier()
    with pytest.raises(PADError, match="--catch: toxic, threat, insult"):
        PADModelWrapper((model, tokenizer))
    wrapper = PADModelWrapper(load((model, tokenizer), catch="insult"))
    assert wrapper.classifier.label_names == ("not insult", "insult")
    torch.testing.assert_close(
        wrapper(SENTENCES)[:, 1], single_passes(model, tokenizer)[:, 2].sigmoid(), atol=1e-5, rtol=0
    )


def test_the_threshold_and_the_caught_label_are_saved(tiny_base, tiny_pad, tmp_path):
    for name, folder in (("plain", tiny_base), ("pad", tiny_pad)):
        load(folder, catch="negative", threshold=0.2).save_pretrained(tmp_path / name)
        opened = load(tmp_path / name)
        assert (opened.catch, opened.rule) == (0, Threshold(0, 0.2))
        assert load(tmp_path / name, threshold="positive=0.6").rule == Threshold(1, 0.6)
        assert opened.identity() != load(folder).identity()
