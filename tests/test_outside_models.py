"""`load` on models that aren't ours."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from tests.tiny import PAIRS, TEXTS, tiny_classifier
from textattack_pad import PADError, PADModelWrapper, load
from textattack_pad.host import textattack

ROWS = {"a good film": "praise", "a lovely cast": "praise", "a bad plot": "blame", "a dull story": "blame"}
SHORT_AND_LONG = ["bad", "a dull plot and a very poor cast , but not awful"]


def longness(texts):
    return np.array([1 / (1 + np.exp((20.3 - len(text)) / 9)) for text in texts])


def two_columns(texts):
    return np.stack([1 - longness(texts), longness(texts)], axis=1)


@pytest.mark.parametrize(
    "function",
    [
        two_columns,
        longness,
        lambda texts: longness(texts)[:, None],
        lambda texts: two_columns(texts).tolist(),
        lambda texts: np.log(two_columns(texts)) + 3,
        lambda texts: np.log(longness(texts) / (1 - longness(texts))),
        lambda texts: torch.tensor(two_columns(texts), requires_grad=True),
        lambda texts: list(torch.tensor(two_columns(texts))),
        lambda texts: pd.DataFrame(two_columns(texts)),
        lambda texts: [{"short": a, "long": b} for a, b in two_columns(texts)],
        lambda texts: [[{"label": "long", "score": b}, {"label": "short", "score": a}] for a, b in two_columns(texts)],
    ],
)
def test_every_form_of_scores_gives_the_same_probabilities(function):
    classifier = load(function, label_names=["short", "long"])
    np.testing.assert_allclose(classifier.probabilities(TEXTS), two_columns(TEXTS), atol=1e-9)
    assert classifier.predict(SHORT_AND_LONG) == [0, 1]
    assert classifier.label_names == ("short", "long") and classifier.capabilities == {"scores"}
    assert classifier.certify(TEXTS) == [False] * len(TEXTS)


@pytest.mark.parametrize(
    "function",
    [
        lambda texts: (longness(texts) > 0.5).astype(int),
        lambda texts: [len(text) > 20 for text in texts],
        lambda texts: ["long" if len(text) > 20 else "short" for text in texts],
        lambda texts: two_columns(texts).round(2),
        lambda texts: two_columns(texts).round(),
    ],
)
def test_labels_and_rounded_scores_offer_no_slope(function):
    classifier = load(function, label_names=["short", "long"])
    assert classifier.predict(SHORT_AND_LONG) == [0, 1] and "scores" not in classifier.capabilities


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (42, "Can't use a int"),
        (lambda texts: 1 / 0, "ZeroDivisionError"),
        (lambda texts: [[0.5, 0.5]], "For 6 texts"),
        (lambda texts: [[float("nan"), 1.0]] * len(texts), "NaN"),
        (lambda texts: ["spam"] * len(texts), "label_names"),
        (tiny_classifier()[0], "needs its tokenizer"),
        ("missing.py", "no file"),
    ],
)
def test_an_unfit_model_is_refused_at_once(model, message):
    with pytest.raises(PADError, match=message):
        load(model)


def test_label_names_must_match_the_scores():
    with pytest.raises(PADError, match="2 scores a text, but has 3"):
        load(two_columns, label_names=["a", "b", "c"])


def test_a_function_of_pairs_is_given_pairs():
    classifier = load(lambda pairs: two_columns([second for _, second in pairs]))
    assert classifier.predict(PAIRS) == [0, 1]


def test_models_that_answer_differently_have_different_identities():
    assert load(two_columns).identity() == load(lambda texts: two_columns(texts)).identity()
    assert load(two_columns).identity() != load(lambda texts: two_columns(texts)[:, ::-1]).identity()


@pytest.mark.parametrize("estimator", [LogisticRegression, LinearSVC])
def test_a_scikit_learn_pipeline_keeps_its_classes_and_answers(estimator):
    pipeline = make_pipeline(TfidfVectorizer(), estimator()).fit(list(ROWS), list(ROWS.values()))
    classifier, texts = load(pipeline), [*ROWS, "good cast", "bad story"]
    assert [classifier.label_names[label] for label in classifier.predict(texts)] == pipeline.predict(texts).tolist()
    if estimator is LogisticRegression:
        np.testing.assert_allclose(classifier.probabilities(texts), pipeline.predict_proba(texts))


def test_a_transformers_pipeline_gives_its_own_scores():
    class Shouting(transformers.TextClassificationPipeline):
        def preprocess(self, inputs, **options):
            return super().preprocess(f"{inputs} !", **options)

    model, tokenizer = tiny_classifier(labels=("c", "a", "b"))
    for kind in (transformers.TextClassificationPipeline, Shouting):
        pipeline = kind(model=model, tokenizer=tokenizer, device="cpu")
        rows = [{entry["label"]: entry["score"] for entry in row} for row in pipeline(TEXTS, top_k=None)]
        expected = [[row[name] for name in "cab"] for row in rows]
        np.testing.assert_allclose(load(pipeline).probabilities(TEXTS), expected, atol=1e-5)


def test_a_zero_shot_pipeline_takes_label_names_as_candidates():
    model, tokenizer = tiny_classifier(labels=("contradiction", "neutral", "entailment"))
    pipeline = transformers.pipeline("zero-shot-classification", model=model, tokenizer=tokenizer, device="cpu")
    with pytest.raises(PADError, match="label_names"):
        load(pipeline)
    answer = pipeline(TEXTS[0], candidate_labels=["film", "plot", "cast"])
    probabilities = load(pipeline, label_names=["plot", "cast", "film"]).probabilities(TEXTS)[0]
    assert dict(zip(["plot", "cast", "film"], probabilities, strict=True)) == pytest.approx(
        dict(zip(answer["labels"], answer["scores"], strict=True)), abs=1e-5
    )


def test_a_wrapper_is_asked_through_its_own_call(tiny_pad):
    class Reversed(PADModelWrapper):
        def __call__(self, texts):
            return super().__call__([text[::-1] for text in texts])

    own = Reversed.from_pretrained(tiny_pad)
    np.testing.assert_allclose(load(own).probabilities(TEXTS), own(TEXTS), atol=1e-9)
    assert load(own).label_names == ("negative", "positive")

    stock = textattack.models.wrappers.HuggingFaceModelWrapper(*tiny_classifier())
    np.testing.assert_allclose(load(stock).probabilities(TEXTS), stock(TEXTS).softmax(dim=1).cpu(), atol=1e-5)
    assert load(stock).label_names == ("negative", "positive")


def test_a_python_file_may_import_its_neighbour(tmp_path):
    (tmp_path / "my_lengths.py").write_text("def scores(texts):\n    return [[9.5, len(text)] for text in texts]")
    (tmp_path / "mine.py").write_text("from my_lengths import scores\nmodel = scores")
    assert load(tmp_path / "mine.py").predict(SHORT_AND_LONG) == [0, 1]
    assert load(f"{tmp_path}/mine.py^scores").predict(SHORT_AND_LONG) == [0, 1]
    with pytest.raises(PADError, match="doesn't define `model`"):
        load(tmp_path / "my_lengths.py")
