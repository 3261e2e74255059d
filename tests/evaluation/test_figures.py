"""Figures that mustn't mislead: evasion, rows that weren't attacked, clean losses, the gate and the page."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.browser import chromium, open_page, texts
from tests.evaluation.toys import NAMES, QUICK, ROWS, WEIGHTS, adder, examples, result, with_synonyms
from textattack_pad import PADError, evaluate, load
from textattack_pad.cli import main
from textattack_pad.data import Examples
from textattack_pad.reports.breaks import marked_changes, most_convincing
from textattack_pad.reports.evaluation import headline_rows
from textattack_pad.results import Attempt

BUGS = QUICK | {"attacks": "deepwordbug", "num_examples": None}


def test_with_catch_only_that_labels_rows_are_attacked_and_the_others_give_the_false_positives(tmp_path):
    evaluation = evaluate(adder(WEIGHTS | {"fine": -1}), ROWS, tmp_path, catch="NEGATIVE", **BUGS | {"num_examples": 3})
    (found,), (row,) = evaluation.results, headline_rows(evaluation)
    assert {line["label"] for line in examples(tmp_path)} == {0} and found.rows == 3
    assert (row["Recall"], row["Rob (95% CI)"][:3], row["FPR"]) == ("100.0", "0.0", "25.0")
    assert (found.per_class["positive"].clean_accuracy, found.per_class["positive"].robust_accuracy) == (0.75, None)
    assert "catches 100.0% of 8 clean negative rows, and flags 25.0% of the 8 others" in evaluation.verdicts["scores"]


def test_a_models_own_label_to_catch_is_the_default_and_an_absent_one_is_refused(tmp_path):
    assert evaluate(load(adder(), catch="negative"), ROWS, tmp_path / "own", **BUGS).results[0].rows == 8
    with pytest.raises(PADError, match="No row has the label 'negative'"):
        evaluate(adder(), ROWS.take(range(4)), tmp_path / "absent", catch="negative", **BUGS)


def test_padding_gets_the_harmless_rows_only_with_catch(tmp_path):
    options = {"attacks": "padding", "num_examples": None}
    assert evaluate(adder(), ROWS, tmp_path, **options).results[0].robust_accuracy == 1
    assert evaluate(adder(), ROWS, tmp_path, catch="negative", **options).results[0].robust_accuracy == 0
    assert all(line["original"] in line["adversarial"] for line in examples(tmp_path))


def test_each_class_has_its_figures(tmp_path):
    (found,) = evaluate(adder(), ROWS, tmp_path, **BUGS).results
    assert {name: (own.rows, own.robust_accuracy) for name, own in found.per_class.items()} == {
        "negative": (8, 0),
        "positive": (8, 1),
    }


@pytest.mark.parametrize(
    ("attack", "pair"),
    [
        ("textfooler", ["very bad", "a good film"]),
        ("textfooler", ["это был очень плохой и скучный фильм", "это был очень хороший и добрый фильм"]),
        ("hard-label", ["the blorf was a snorf and a плохой zorp", "the blorf was a snorf and a zorp"]),
    ],
)
def test_rows_that_could_not_be_attacked_never_pass_as_robust(tmp_path, attack, pair):
    model = adder(WEIGHTS | {"плохой": -2})
    options = QUICK | {"attacks": attack, "judge": "none", "fail_under": 1}
    evaluation = evaluate(model, Examples(pair, [0, 1], NAMES), tmp_path, **options)
    (found,), (row,) = evaluation.results, headline_rows(evaluation)
    assert (found.clean_accuracy, found.robust_accuracy, found.success_rate, row["Untouched"]) == (1, 0, 0, "2")
    assert found.views["deployed"].robust_accuracy == 0 and evaluation.failures
    assert "couldn't be attacked" in evaluation.findings[0] and "can't count as robust" in evaluation.verdicts["scores"]


@pytest.mark.parametrize("catch", [None, "positive"])
def test_a_model_that_ignores_its_input_is_called_out_and_fails_the_gate(tmp_path, catch):
    rows = ROWS.take([0, 1, 2, 3, 8, 9, 10, 11, 4])
    evaluation = evaluate(adder({}), rows, tmp_path, catch=catch, fail_under=50, **BUGS)
    assert evaluation.results[0].robust_accuracy > 0.85
    assert all(
        "commonest label" in line
        for line in (evaluation.verdicts["scores"], evaluation.findings[0], *evaluation.failures)
    )
    assert evaluation.failures


def test_a_loss_in_one_class_is_a_finding_though_accuracy_holds(tmp_path):
    models = {"base": adder(WEIGHTS | {"fine": -1}), "mine": adder(WEIGHTS | {"dull": 1})}
    evaluation = evaluate(models, ROWS, tmp_path, **BUGS | {"num_examples": 1})
    assert evaluation.models[1].accuracy == evaluation.models[1].base_accuracy and evaluation.models[1].rows == 16
    assert any("recall of negative falls from 100.0% to 75.0%" in line for line in evaluation.findings)


@pytest.mark.parametrize(
    ("floors", "code"),
    [([], 0), (["50"], 0), (["50.1"], 3), (["10", "viper=51"], 3), (["charmer=1"], 1), (["half"], 1), (["101"], 1)],
)
def test_the_gate_has_its_own_exit_code(tmp_path, monkeypatch, floors, code):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("from tests.evaluation.toys import adder\nmodel = adder()\n")
    (tmp_path / "rows.csv").write_text(f"text,label\n{ROWS.texts[0]},positive\n{ROWS.texts[4]},negative\n")
    arguments = "evaluate mine.py --dataset rows.csv --output out --attack viper --min-similarity -1"
    ran = CliRunner().invoke(main, arguments.split() + [f"--fail-under={floor}" for floor in floors])
    assert ran.exit_code == code, ran.output
    assert ("keeps 50.0%" in ran.stderr) == (code == 3) and (tmp_path / "out").exists() == (code != 1)


def test_the_gate_leaves_the_base_alone(tmp_path):
    options = with_synonyms(tmp_path, bad=["subpar"], slow=["long"]) | {"fail_under": {"textfooler": 100}}
    evaluation = evaluate({"base": adder(), "mine": adder(WEIGHTS | {"subpar": -2})}, ROWS, tmp_path / "out", **options)
    assert result(evaluation, "base", "textfooler").robust_accuracy < 1 and not evaluation.failures


def test_the_page_opens_with_verdicts_and_breaks_and_keeps_markup_as_text(tmp_path, page):
    markup = "<script>document.title='run'</script><img src=x>"
    rows = replace(ROWS, texts=[f"{text} {markup}" for text in ROWS.texts])
    options = with_synonyms(tmp_path, bad=["subpar"], dull=["lovely"]) | {"judge": lambda _, text: "lovely" not in text}
    evaluate(
        {"an-organisation/a-base-with-a-very-long-name": adder(), "<b>mine": adder()}, rows, tmp_path / "out", **options
    )
    with chromium() as browser:
        open_page(browser, tmp_path / "out" / "report.html")
        assert browser.title == "Robustness report" and "<b>mine" in texts(browser, ".headline td")
        assert texts(browser, "h1 + .verdict b, .verdict + .verdict b") == ["base", "<b>mine"]
        assert texts(browser, ".convincing ins") == ["subpar", "subpar"]
        assert set(texts(browser, ".example .note b")) == {"kept", "changed"}
        assert any(markup in text for text in texts(browser, ".example p"))


def test_changes_show_what_is_invisible_and_shorten_filler():
    assert marked_changes("a bad film", "a b\u200bad film")[1] == [
        ("a ", False),
        ("b<U+200B>ad", True),
        (" film", False),
    ]
    _, (opening, kept) = marked_changes("a bad film", "a fine film " * 5000 + "a bad film")
    assert len(opening[0]) < 200 and opening[1] and kept == ("a bad film", False)


def test_the_summary_records_every_setting(tmp_path, reviews):
    evaluate(adder(), reviews, tmp_path, worst_case_only=True, catch=0, fail_under=5, **QUICK)
    settings = json.loads((tmp_path / "summary.json").read_text())["run"]["settings"]
    expected = {"worst_case_only": True, "dataset": "reviews.jsonl", "catch": "negative", "fail_under": {"all": 5}}
    assert settings.items() >= (expected | QUICK | {"judge": "none", "clean_examples": 160}).items()


def test_the_most_convincing_breaks_are_of_different_rows():
    def broken(attack, row):
        return Attempt("model", attack, "adaptive", row, 0, "success", "a bad film", "a b4d film")

    shown = most_convincing({attack: [broken(attack, row) for row in range(3)] for attack in "ab"}, 4)
    assert [(attempt.attack, attempt.row) for attempt in shown] == [("a", 0), ("b", 1), ("a", 2)]
