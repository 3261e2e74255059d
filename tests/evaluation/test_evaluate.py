import json
from dataclasses import replace

import pytest

from tests.browser import chromium, open_page, texts
from textattack_pad import PADError, PADModelWrapper, evaluate, load
from textattack_pad.data import read_examples
from textattack_pad.evaluation.attempts import Assault
from textattack_pad.evaluation.subjects import Subject

QUICK = {"attacks": ["deepwordbug", "viper"], "num_examples": 6, "min_similarity": -1}


def examples(folder):
    return [json.loads(line) for line in (folder / "examples.jsonl").read_text().splitlines()]


def test_an_ensemble_brings_its_base_and_every_success_is_real(trained_pad, trained_base, reviews, tmp_path):
    evaluation = evaluate([trained_pad], reviews, tmp_path, **QUICK)
    summary = json.loads((tmp_path / "summary.json").read_text())
    models = (str(trained_base), str(trained_pad))
    assert [(r["attack"], r["model"]) for r in summary["results"]] == [
        (attack, model) for attack in ("deepwordbug", "viper", "all") for model in models
    ]
    assert set(evaluation.results[0].views) == {"deployed", "adaptive", "label-only"}
    assert set(evaluation.results[1].views) == {"deployed", "adaptive", "transfer"}
    for result in evaluation.results:
        assert result.robust_accuracy <= min(view.robust_accuracy for view in result.views.values())
        assert result.robust_accuracy == pytest.approx(result.clean_accuracy * (1 - result.success_rate))
    successes = [line for line in examples(tmp_path) if line["outcome"] == "success"]
    assert {line["view"] for line in successes} >= {"adaptive", "transfer"}
    for model in models:
        own = [line for line in successes if line["model"] == model]
        assert load(model).predict([line["adversarial"] for line in own]) == [1 - line["label"] for line in own]
    run = summary["run"]
    assert len(run["rows"]) == 6 and set(run["models"]) == set(models) and "torch" in run["versions"]
    assert {"seed", "data", "max_words", "max_length", "similarity_model"} <= run["settings"].keys()


@pytest.mark.real
def test_hidden_scores_gain_nothing_and_are_flagged(tmp_path):
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    base, sharpened = load(name), load(name)
    for weight in sharpened.model.base.classifier.parameters():
        weight.data = weight.data * 2**16
    models = {"base": base, "labels": PADModelWrapper(base, scores="labels"), "sharpened": sharpened}
    evaluation = evaluate(models, "sample:test", tmp_path, attacks=["deepwordbug"], num_examples=10)
    plain, *hidden = evaluation.results
    assert not plain.masking and plain.views["label-only"].robust_accuracy > plain.robust_accuracy
    for result in hidden:
        assert result.views["deployed"].robust_accuracy > plain.views["deployed"].robust_accuracy
        assert result.robust_accuracy <= plain.robust_accuracy and result.masking
        assert any(line.startswith(result.model) and "only masking" in line for line in evaluation.findings)
    assert "only masking" in (tmp_path / "report.html").read_text()


def test_stop_and_resume_equals_a_straight_run(trained_pad, reviews, tmp_path, monkeypatch):
    evaluate(trained_pad, reviews, tmp_path / "straight", **QUICK)
    real_attempts, calls = Assault.attempts, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 10:
            raise KeyboardInterrupt
        return real_attempts(*arguments)

    monkeypatch.setattr(Assault, "attempts", interrupted)
    with pytest.raises(KeyboardInterrupt):
        evaluate(trained_pad, reviews, tmp_path / "resumed", **QUICK)
    with next((tmp_path / "resumed").glob("*/*.jsonl")).open("a") as journal:
        journal.write('[{"model": "torn')
    evaluate(trained_pad, reviews, tmp_path / "resumed", **QUICK)
    assert len(calls) == 6 * 2 * 2 + 1
    for name in ("examples.jsonl", "summary.json"):
        assert (tmp_path / "resumed" / name).read_text() == (tmp_path / "straight" / name).read_text()


def test_worst_case_only_gives_the_same_headline_and_can_be_completed(trained_pad, reviews, tmp_path):
    full = evaluate(trained_pad, reviews, tmp_path / "full", **QUICK)
    short = evaluate(trained_pad, reviews, tmp_path / "short", worst_case_only=True, **QUICK)
    assert [(r.robust_accuracy, r.p_value) for r in short.results] == [
        (r.robust_accuracy, r.p_value) for r in full.results
    ]
    assert len(examples(tmp_path / "short")) < len(examples(tmp_path / "full"))
    assert "deployed" not in short.results[1].views
    assert evaluate(trained_pad, reviews, tmp_path / "short", **QUICK) == full


def test_the_report_shows_changes_and_keeps_markup_as_text(trained_base, reviews, tmp_path):
    markup = "<script>document.title='run'</script><img src=x>"
    rows = read_examples(reviews).sample(3, 0)
    rows = replace(rows, texts=[f"{text} {markup}" for text in rows.texts])
    classifier = load(trained_base, max_length=13)  # the markup lies past the cut, so it is never edited
    evaluate({"<b>mine": classifier}, rows, tmp_path, **QUICK)
    with chromium() as browser:
        open_page(browser, tmp_path / "report.html")
        assert browser.title == "Robustness report" and "<b>mine" in texts(browser, ".headline td")
        assert texts(browser, "ins") and any(markup in text for text in texts(browser, ".example p"))


def test_a_changed_model_or_setting_and_a_foreign_folder_are_refused(trained_pad, trained_base, reviews, tmp_path):
    evaluate({"mine": trained_base}, reviews, tmp_path / "out", **QUICK)
    with pytest.raises(PADError, match="different model mine"):
        evaluate({"mine": trained_pad}, reviews, tmp_path / "out", **QUICK)
    with pytest.raises(PADError, match="different max_words"):
        evaluate({"mine": trained_base}, reviews, tmp_path / "out", max_words=0.5, **QUICK)
    with pytest.raises(PADError, match="other work"):
        evaluate(trained_base, reviews, tmp_path, **QUICK)


@pytest.mark.parametrize("pattern", ["run.json", "*.jsonl"])
@pytest.mark.parametrize("content", ['{"format_ver\n', "[]\n", '[{"model": 1}]\n'])
def test_a_damaged_journal_is_named_and_the_report_is_kept(trained_base, reviews, tmp_path, pattern, content):
    options = QUICK | {"num_examples": 1}
    evaluate(trained_base, reviews, tmp_path, **options)
    before, damaged = examples(tmp_path), next((tmp_path / "attack-journal").glob(pattern))
    damaged.write_text(content)
    with pytest.raises(PADError, match=f"{damaged.name} is missing or damaged"):
        evaluate(trained_base, reviews, tmp_path, **options)
    assert examples(tmp_path) == before


def test_attempts_without_their_conditions_are_not_taken_up(trained_base, reviews, tmp_path):
    evaluate(trained_base, reviews, tmp_path, **QUICK)
    (tmp_path / "attack-journal" / "run.json").unlink()
    with pytest.raises(PADError, match="is missing or damaged"):
        evaluate(trained_base, reviews, tmp_path, max_words=0.5, **QUICK)


@pytest.mark.parametrize("budget", [1, 2])
def test_a_spent_budget_is_no_win(trained_base, reviews, tmp_path, budget):
    evaluation = evaluate(trained_base, reviews, tmp_path, **QUICK | {"attacks": ["deepwordbug"]}, query_budget=budget)
    (result,) = evaluation.results
    assert (result.robust_accuracy, result.undecided, result.views["adaptive"].budget_spent) == (0, 6, 6)
    assert "ran out of queries" in evaluation.findings[0]


def test_an_error_is_no_win_and_is_tried_again(trained_base, reviews, tmp_path, monkeypatch):
    clean = evaluate(trained_base, reviews, tmp_path / "clean", **QUICK)
    victim, real_logits = examples(tmp_path / "clean")[-1], Subject.logits

    def failing(subject, texts, *options):
        if victim["original"] in texts:
            raise MemoryError("out of memory")
        return real_logits(subject, texts, *options)

    with monkeypatch.context() as patch:
        patch.setattr(Subject, "logits", failing)
        assert evaluate(trained_base, reviews, tmp_path / "out", **QUICK).results[-1].undecided == 1
    assert examples(tmp_path / "out")[:6] == examples(tmp_path / "clean")[:6]
    assert "MemoryError: out of memory" in (tmp_path / "out" / "report.html").read_text()
    assert evaluate(trained_base, reviews, tmp_path / "out", **QUICK) == clean


def test_base_and_defence_share_the_length_limit_and_cut_rows_are_counted(trained_pad, reviews, tmp_path):
    evaluation = evaluate(load(trained_pad, max_length=10), reviews, tmp_path, **QUICK)
    assert evaluation.run["settings"]["max_length"] == 10
    assert {result.truncated for result in evaluation.results} == {6}


def test_rows_labelled_minus_one_are_dropped_up_front_and_pairs_run(tiny_base, tmp_path, caplog):
    rows = [{"sentence1": "a slow film", "sentence2": "the plot was very good", "label": n} for n in (0, 1, -1)]
    (tmp_path / "pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    evaluation = evaluate(tiny_base, tmp_path / "pairs.jsonl", tmp_path / "out", **QUICK)
    assert (evaluation.run["dropped_rows"], evaluation.results[0].rows) == (1, 2) and "or -1: 1" in caplog.text
    assert examples(tmp_path / "out")[0]["original"] == ["a slow film", "the plot was very good"]
