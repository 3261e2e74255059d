"""`evaluate` takes whatever `load` takes."""

import json
import unicodedata

import numpy as np
import pytest
import transformers
from click.testing import CliRunner
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.evaluation.toys import NAMES, QUICK, ROWS, adder, examples, result
from textattack_pad import PADError, PADModelWrapper, evaluate, load
from textattack_pad.cli import main
from textattack_pad.data import Examples

BUGS = QUICK | {"attacks": "deepwordbug", "num_examples": 4}


def _fitted():
    return make_pipeline(CountVectorizer(), LogisticRegression()).fit(ROWS.texts, [NAMES[i] for i in ROWS.labels])


KINDS = {
    "scikit-learn": lambda _: _fitted(),
    "pipeline": lambda folder: transformers.pipeline("text-classification", str(folder)),
    "model and tokenizer": lambda folder: (load(folder).model.base, load(folder).tokenizer),
    "wrapper": PADModelWrapper,
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_model_is_really_fooled(kind, trained_base, tmp_path):
    model = KINDS[kind](trained_base)
    assert evaluate(model, ROWS, tmp_path, **BUGS).results[0].success_rate > 0
    broken = [line for line in examples(tmp_path) if line["outcome"] == "success"]
    assert load(model).predict([line["adversarial"] for line in broken]) == [1 - line["label"] for line in broken]


def test_a_wrappers_own_answers_are_attacked(tmp_path):
    class Spellchecked(PADModelWrapper):
        def __call__(self, texts):
            known = ROWS.texts
            return super().__call__([max(known, key=lambda row: _overlap(row, text)) for text in texts])

    models = {"plain": adder(), "own": Spellchecked(adder())}
    plain, own = evaluate(models, ROWS, tmp_path, catch="negative", label_names=NAMES, **BUGS).results
    assert plain.robust_accuracy == 0 < own.robust_accuracy


def _overlap(first, second):
    return sum(min(first.count(c), unicodedata.normalize("NFKC", second).count(c)) for c in set(first))


@pytest.mark.parametrize("form", ["labels", "rounded"])
def test_a_model_without_scores_gets_the_label_only_attacks(tmp_path, form):
    def blunt(texts):
        shares = np.array([list(row.values()) for row in adder()(texts)])
        return shares.argmax(axis=1) if form == "labels" else shares.round(2)

    options = QUICK | {"attacks": ["deepwordbug", "textfooler"], "judge": "none", "num_examples": 2}
    evaluation = evaluate([adder(), blunt], ROWS, tmp_path, label_names=NAMES, catch="negative", **options)
    assert [found.attack for found in evaluation.results if found.model == "blunt"] == ["viper", "hard-label", "all"]
    assert list(evaluation.models[1].not_tried) == ["deepwordbug", "textfooler"]
    assert any("couldn't be tried: deepwordbug, textfooler" in line for line in evaluation.findings)
    assert result(evaluation, "blunt", "viper").success_rate == 1 and result(evaluation, "blunt", "all").gain is None


def test_a_threshold_decides_the_clean_and_the_attacked_labels(tmp_path):
    """A text with no known word is 53% positive."""
    options = BUGS | {"catch": "positive"}
    assert evaluate(adder(), ROWS, tmp_path / "argmax", **options).results[0].robust_accuracy == 1
    strict = evaluate(adder(), ROWS, tmp_path / "strict", threshold=0.6, **options)
    assert (strict.results[0].clean_accuracy, strict.results[0].robust_accuracy) == (1, 0)
    assert strict.run["thresholds"] == {"scores": {"positive": 0.6}}
    lax = evaluate(adder(), ROWS, tmp_path / "lax", threshold="positive=0.01", **options)
    assert lax.results[0].false_positive_rate == 1


def test_a_multi_label_model_is_attacked_on_the_caught_label(tmp_path):
    def moderator(texts):
        return [[0.912345 if word in text.split() else 0.123456 for word in ("fool", "prize")] for text in texts]

    model = load(moderator, label_names=["insult", "spam"], multi_label=True)
    rows = Examples(
        ["you fool , claim a prize now", "you are such a fool", "see you at home"],
        [0, 1, 2],
        ("spam", "insult", "fine"),
    )
    with pytest.raises(PADError, match="--catch"):
        evaluate(model, rows, tmp_path, **BUGS)
    (found,) = evaluate(model, rows, tmp_path, catch="spam", **BUGS).results
    assert (found.rows, found.clean_accuracy, found.robust_accuracy, found.false_positive_rate) == (1, 1, 0, 0)
    assert all("fool" in line["adversarial"] for line in examples(tmp_path) if line["view"] == "adaptive")


def test_models_with_their_labels_in_other_orders_are_compared_on_the_same_rows(tmp_path):
    backwards = load(adder(), label_names=NAMES[::-1])
    evaluate({"backwards": backwards}, ROWS, tmp_path, catch="negative", **BUGS)
    first, second = evaluate({"a": adder(), "backwards": backwards}, ROWS, tmp_path, catch="negative", **BUGS).results
    assert first.per_class == second.per_class and second.gain == 0


def test_the_command_takes_a_python_file(tmp_path, reviews):
    (tmp_path / "mine.py").write_text("from tests.evaluation.toys import adder\nmodel = adder()\n")
    options = [
        "--dataset",
        reviews,
        "--output",
        tmp_path / "out",
        "--attack=charmer",
        "--num-examples=2",
        "--device=cpu",
    ]
    ran = CliRunner().invoke(main, ["evaluate", *map(str, [tmp_path / "mine.py", *options])])
    assert ran.exit_code == 0 and "mine.py: It is right on 100.0% of 100 clean rows" in ran.output
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["results"][0]["model"] == "mine.py"
