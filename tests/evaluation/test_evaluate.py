"""Views, transfers and the worst case, on our own models."""

import json
from dataclasses import replace

import pytest

from tests.evaluation.toys import QUICK, ROWS, WEIGHTS, adder, examples, result, with_synonyms
from textattack_pad import PADModelWrapper, evaluate, load, train
from textattack_pad.data import Examples
from textattack_pad.evaluation.searches import Searcher
from textattack_pad.runtime.classifier import TorchClassifier


def test_an_ensemble_brings_its_base_and_the_figures_follow_from_real_successes(
    trained_pad, trained_base, reviews, tmp_path
):
    evaluation = evaluate([trained_pad], reviews, tmp_path, **QUICK)
    summary, lines = json.loads((tmp_path / "summary.json").read_text()), examples(tmp_path)
    folders = {folder.name: folder for folder in (trained_base, trained_pad)}
    assert [(r["attack"], r["model"]) for r in summary["results"]] == [
        (attack, model) for attack in ("deepwordbug", "viper", "all") for model in folders
    ]
    assert set(evaluation.results[0].views) == {"deployed", "adaptive", "label-only", "transfer"}
    assert set(evaluation.results[1].views) == {"deployed", "adaptive", "transfer"}
    assert {line["view"] for line in lines if line["outcome"] == "success"} >= {"adaptive", "transfer"}
    for found in evaluation.results:
        own = [line for line in lines if line["model"] == found.model and found.attack in ("all", line["attack"])]
        labels = load(folders[found.model]).predict([line["adversarial"] or line["original"] for line in own])
        wrong = {line["row"] for line, label in zip(own, labels, strict=True) if label != line["label"]}
        assert found.robust_accuracy == (6 - len(wrong)) / 6
    assert len(summary["run"]["rows"]) == 6 and "torch" in summary["run"]["versions"]
    assert {"seed", "data", "max_words", "max_length", "similarity_model"} <= summary["run"]["settings"].keys()


def test_views_share_the_networks_answers(trained_base, reviews, tmp_path, monkeypatch):
    asked, real = [], TorchClassifier.network_logits
    monkeypatch.setattr(
        TorchClassifier, "network_logits", lambda *a: (a[2] == "auto" and asked.extend(a[1])) or real(*a)
    )
    options = QUICK | {"attacks": "deepwordbug", "num_examples": 1, "clean_examples": 1}
    views = evaluate(trained_base, reviews, tmp_path, **options).results[0].views
    assert len(asked) - 1 == len(set(asked)) < sum(view.mean_queries for view in views.values()) - 5


def test_worst_case_only_gives_the_same_headline_with_fewer_searches(trained_pad, reviews, tmp_path, monkeypatch):
    calls, real = [], Searcher._run
    monkeypatch.setattr(Searcher, "_run", lambda *arguments: calls.append(None) or real(*arguments))
    short = evaluate(trained_pad, reviews, tmp_path / "short", worst_case_only=True, **QUICK)
    few = len(calls)
    full = evaluate(trained_pad, reviews, tmp_path / "full", **QUICK)
    assert [(r.robust_accuracy, r.p_value) for r in short.results] == [
        (r.robust_accuracy, r.p_value) for r in full.results
    ]
    assert few < len(calls) - few and "deployed" not in short.results[1].views
    assert (short.run["settings"]["worst_case_only"], full.run["settings"]["worst_case_only"]) == (True, False)
    assert evaluate(trained_pad, reviews, tmp_path / "short", **QUICK) == full


@pytest.mark.parametrize("worst_case_only", [False, True])
@pytest.mark.parametrize("order", [("steep", "flat"), ("flat", "steep")])
def test_examples_transfer_both_ways(tmp_path, order, worst_case_only):
    """Two swaps together fool both models, but only one model's scores lead a search there."""

    def flat(texts):
        return adder()(["awful" if "nice" in text and "super" in text else "good" for text in texts])

    models = {"steep": adder({"good": 1, "great": 1, "nice": -0.3, "super": -0.3}), "flat": flat}
    rows = Examples(["a good plot and a great cast in it"], [1], ("negative", "positive"))
    options = with_synonyms(tmp_path, good=["nice"], great=["super"]) | {"worst_case_only": worst_case_only}
    assert evaluate(flat, rows, tmp_path / "alone", **options).results[0].robust_accuracy == 1
    together = evaluate({name: models[name] for name in order}, rows, tmp_path / "out", **options)
    assert [found.robust_accuracy for found in together.results] == [0, 0]


@pytest.mark.parametrize("budget", [1, 2])
def test_a_spent_budget_is_no_win(tmp_path, budget):
    evaluation = evaluate(adder(), ROWS, tmp_path, **QUICK | {"attacks": ["deepwordbug"]}, query_budget=budget)
    (found,) = evaluation.results
    assert (found.robust_accuracy, found.undecided, found.views["adaptive"].budget_spent) == (0, 6, 6)
    assert "ran out of queries" in evaluation.findings[0]


def test_base_and_defence_share_the_length_limit_and_cut_rows_are_counted(trained_pad, reviews, tmp_path):
    evaluation = evaluate(load(trained_pad, max_length=10), reviews, tmp_path, **QUICK | {"num_examples": 2})
    assert evaluation.run["settings"]["max_length"] == 10
    assert {found.truncated for found in evaluation.results} == {2}


def test_padding_meets_each_model_at_its_own_length_limit(trained_base, reviews, tmp_path):
    options = {"attacks": "padding", "num_examples": 2}
    evaluate(trained_base, reviews, tmp_path / "cut", max_length=12, **options)
    evaluate(trained_base, reviews, tmp_path / "served", **options)
    assert examples(tmp_path / "cut") == examples(tmp_path / "served")


def test_a_model_that_reads_in_windows_neither_sets_nor_takes_the_limit(trained_base, reviews, tmp_path):
    base = load(trained_base)
    windowed = base.with_serving(replace(base.serving, windows=True)).with_options(max_length=10)
    evaluation = evaluate([base, windowed], reviews, tmp_path, **QUICK | {"num_examples": 1, "clean_examples": 1})
    assert evaluation.run["settings"]["max_length"] == 64 and {found.truncated for found in evaluation.results} == {0}


def test_rows_labelled_minus_one_are_dropped_up_front_and_pairs_run(tiny_base, tmp_path, caplog):
    labels = ["negative", "positive", None]
    rows = [{"sentence1": "a slow film", "sentence2": "the plot was very good", "label": label} for label in labels]
    (tmp_path / "pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    first, again = (evaluate(tiny_base, tmp_path / "pairs.jsonl", tmp_path / "out", **QUICK) for _ in range(2))
    assert (first.run["dropped_rows"], first.results[0].rows) == (1, 2) and "left out" in caplog.text and again == first
    assert examples(tmp_path / "out")[0]["original"] == ["a slow film", "the plot was very good"]


def test_one_of_textattacks_own_recipes_runs_by_name_and_by_class(tmp_path):
    from textattack.attack_recipes import DeepWordBugGao2018

    attacks = ["textattack:deepwordbug", DeepWordBugGao2018]
    by_name, by_class, _ = evaluate(adder(), ROWS, tmp_path, attacks=attacks, catch="negative", num_examples=2).results
    assert (by_name.attack, by_class.attack) == ("textattack:deepwordbug", "DeepWordBugGao2018")
    assert by_name.success_rate == by_class.success_rate == 1


def test_a_success_on_a_random_model_counts_if_it_breaks_the_model_as_served(trained_base, reviews, tmp_path):
    train(trained_base, reviews, tmp_path / "shield", defense="shield", epochs=3, learning_rate=1e-2)
    evaluation = evaluate({"shield": tmp_path / "shield"}, reviews, tmp_path / "out", **QUICK | {"num_examples": 3})
    own = [line for line in examples(tmp_path / "out") if line["model"] == "shield"]
    served = load(tmp_path / "shield").predict([line["adversarial"] or line["original"] for line in own])
    assert [line["outcome"] == "survived" for line in own] == [
        a == b["label"] for a, b in zip(served, own, strict=True)
    ]
    assert evaluation.results[-1].success_rate > 0 and evaluation.results[-1].undecided == 0


def test_a_break_of_the_served_draw_counts_though_no_other_draw_agrees(tmp_path):
    served, averaged = load(adder()), load(adder(WEIGHTS | {"subpar": -2}))

    class Noisy(type(served)):
        def network_capabilities(self):
            return {"scores", "noise"}

        def network_logits(self, texts, precision, until_decided, draw):
            return (served if draw == 0 else averaged).network_logits(texts, precision, until_decided, draw)

    rows = ROWS.take([4])
    evaluation = evaluate({"noisy": Noisy(adder())}, rows, tmp_path / "out", **with_synonyms(tmp_path, bad=["subpar"]))
    found = result(evaluation, "noisy", "textfooler")
    assert (found.views["adaptive"].success_rate, found.views["deployed"].success_rate, found.robust_accuracy) == (
        0,
        1,
        0,
    )


def test_hidden_scores_gain_nothing_and_are_flagged(tmp_path):
    """It takes two swaps to flip a row, and a search on flat scores never makes the first."""
    base = load(adder({"good": 1, "great": 1, "nice": -0.3, "super": -0.3}))

    def sharpened(texts):
        return 2**16 * base.decision_logits(texts, "fp32")[0]

    rows = Examples([f"a good plot and a great cast in {year}" for year in range(6)], [1] * 6, base.label_names)
    models = {
        "base": base,
        "labels": PADModelWrapper(base, scores="labels"),
        "sharpened": load(sharpened, label_names=base.label_names),
    }
    evaluation = evaluate(models, rows, tmp_path / "out", **with_synonyms(tmp_path, good=["nice"], great=["super"]))
    plain, *hidden = evaluation.results
    assert not plain.masking and (plain.views["label-only"].robust_accuracy, plain.robust_accuracy) == (1, 0)
    for found in hidden:
        assert (found.views["deployed"].robust_accuracy, found.robust_accuracy, found.masking) == (1, 0, True)
        assert any(line.startswith(found.model) and "only masking" in line for line in evaluation.findings)
