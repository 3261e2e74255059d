"""An evaluation's folder loses nothing, leaks nothing, and never depends on what was run in it before."""

import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.evaluation.toys import QUICK, ROWS, WEIGHTS, adder, examples, outputs, result, with_synonyms
from textattack_pad import PADError, evaluate, load
from textattack_pad.evaluation import run
from textattack_pad.evaluation.names import without_folders
from textattack_pad.evaluation.searches import Searcher

MODELS = {
    "a": adder(),
    "b": adder(bias=-0.123456),
    "c": adder(WEIGHTS | {"nice": 1, "tedious": -1, "slow": -0.1}, read=lambda t: t.encode("ascii", "ignore").decode()),
}
RUNS = st.fixed_dictionaries(
    {
        "models": st.lists(st.sampled_from(list(MODELS)), min_size=1, unique=True),
        "attacks": st.lists(st.sampled_from(["deepwordbug", "textfooler"]), min_size=1, unique=True),
        "num_examples": st.integers(1, 4),
        "worst_case_only": st.booleans(),
        "catch": st.sampled_from([None, "negative"]),
        "judge": st.sampled_from(["none", lambda _, changed: "nice" not in changed]),
    }
)


@pytest.fixture
def searches(monkeypatch):
    """The searches that were really run."""
    calls, real = [], Searcher._run
    monkeypatch.setattr(Searcher, "_run", lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


@settings(max_examples=12)
@given(runs=st.lists(RUNS, min_size=2, max_size=4))
def test_any_order_of_runs_gives_what_a_fresh_folder_gives(tmp_path_factory, runs):
    folder = tmp_path_factory.mktemp("order")
    shared = with_synonyms(folder, good=["nice", "decent"], bad=["tedious"], dull=["tedious", "flat"], slow=["long"])
    for options, output in [*((options, "used") for options in runs), (runs[-1], "fresh")]:
        models = {name: MODELS[name] for name in options["models"]}
        evaluate(**shared | options | {"models": models, "dataset": ROWS, "output": folder / output})
    assert outputs(folder / "used") == outputs(folder / "fresh")


def test_a_model_that_left_the_run_lends_no_examples(tmp_path, searches):
    options = QUICK | {"attacks": "deepwordbug"}
    evaluate({"a": MODELS["a"], "b": MODELS["b"]}, ROWS, tmp_path / "used", **options)
    searches.clear()
    evaluate({"c": MODELS["c"], "b": MODELS["b"]}, ROWS, tmp_path / "used", **options)
    assert {searcher.trial.subject.name for searcher, _ in searches} == {"c"}
    evaluate({"c": MODELS["c"], "b": MODELS["b"]}, ROWS, tmp_path / "fresh", **options)
    assert outputs(tmp_path / "used") == outputs(tmp_path / "fresh")


def test_unnamed_models_may_move_along_a_longer_list(tmp_path):
    first, second = load(MODELS["a"]), load(MODELS["b"])
    evaluate([second], ROWS, tmp_path / "used", **QUICK)
    assert evaluate([first, second], ROWS, tmp_path / "used", **QUICK) == evaluate(
        [first, second], ROWS, tmp_path / "fresh", **QUICK
    )


def test_stop_and_resume_equals_a_straight_run(trained_pad, reviews, tmp_path, monkeypatch, searches):
    options = QUICK | {"num_examples": 3}
    evaluate(trained_pad, reviews, tmp_path / "straight", **options)
    total, counted = len(searches), Searcher._run

    def interrupted(*arguments):
        if len(searches) == total + total // 2:
            raise KeyboardInterrupt
        return counted(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Searcher, "_run", interrupted)
        evaluate(trained_pad, reviews, tmp_path / "resumed", **options)
    with next((tmp_path / "resumed").glob("*/*.jsonl")).open("a") as journal:
        journal.write('{"model": "torn')
    evaluate(trained_pad, reviews, tmp_path / "resumed", **options)
    assert 2 * total <= len(searches) <= 2 * total + 3  # at most the interrupted row's views are repeated
    assert outputs(tmp_path / "resumed") == outputs(tmp_path / "straight")


def test_a_second_run_in_the_folder_is_refused_from_the_start(tmp_path):
    refusals = []

    def model(texts):
        if not refusals:  # the first run is still loading its model
            with pytest.raises(PADError, match="Another command") as refusal:
                evaluate(adder(), ROWS.take(range(8)), tmp_path, **QUICK)
            refusals.append(refusal)
        return MODELS["a"](texts)

    assert evaluate(model, ROWS, tmp_path, **QUICK).results[0].rows == 6 and refusals


@pytest.mark.parametrize("output", ["model", "model/report", "."])
def test_the_output_never_holds_or_lies_in_an_input(tiny_base, reviews, tmp_path, output):
    model = shutil.copytree(tiny_base, tmp_path / "model")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(PADError, match="needs as an input"):
        evaluate(model, reviews, tmp_path / output, **QUICK)
    assert sorted(tmp_path.rglob("*")) == before


def test_the_earlier_result_stays_until_the_new_one_is_whole(tmp_path, monkeypatch):
    evaluate(adder(), ROWS, tmp_path, **QUICK | {"num_examples": 2})
    before = outputs(tmp_path)
    monkeypatch.setattr(run, "evaluation_page", lambda *_: None)  # the last file can't be written
    with pytest.raises(TypeError):
        evaluate(adder(), ROWS, tmp_path, **QUICK)
    assert outputs(tmp_path) == before


def test_a_run_that_fails_before_its_first_row_leaves_no_conditions_behind(tmp_path):
    with pytest.raises(PADError, match="below chance"):
        evaluate(adder(), replace(ROWS, labels=[1 - label for label in ROWS.labels]), tmp_path / "out", **QUICK)
    assert not (tmp_path / "out").exists()


def test_other_settings_data_or_models_and_a_foreign_folder_are_refused(tmp_path):
    out, options = tmp_path / "out", with_synonyms(tmp_path, good=["nice"])
    evaluate({"mine": MODELS["a"]}, ROWS, out, **options)
    before = outputs(out)
    for change, message in [
        ({"models": {"mine": MODELS["b"]}}, "different model mine"),
        ({"threshold": 0.4}, "different model mine"),
        ({"max_words": 0.5}, "different max_words"),
        ({"dataset": ROWS.take(range(8))}, "different data"),
        ({"output": tmp_path, "synonyms": ()}, "other work"),
    ]:
        with pytest.raises(PADError, match=message):
            evaluate(**options | {"models": {"mine": MODELS["a"]}, "dataset": ROWS, "output": out} | change)
    with pytest.raises(PADError, match="different word_lists"):
        evaluate({"mine": MODELS["a"]}, ROWS, out, **with_synonyms(tmp_path, good=["decent"]))
    assert outputs(out) == before


def test_a_defence_edited_between_runs_is_refused_though_it_reads_clean_text_as_before(tmp_path):
    options = with_synonyms(tmp_path, bad=["subpar"])
    evaluate({"mine": adder()}, ROWS, tmp_path / "out", **options)
    with pytest.raises(PADError, match="different model mine"):
        evaluate({"mine": adder(WEIGHTS | {"subpar": -2})}, ROWS, tmp_path / "out", **options)


def test_a_changed_tokenizer_is_refused(trained_base, reviews, tmp_path):
    model, options = shutil.copytree(trained_base, tmp_path / "model"), QUICK | {"num_examples": 1}
    evaluate(model, reviews, tmp_path / "out", **options)
    tokenizer = json.loads((model / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary["x"], vocabulary["y"] = vocabulary["y"], vocabulary["x"]
    (model / "tokenizer.json").write_text(json.dumps(tokenizer))
    with pytest.raises(PADError, match="different model model"):
        evaluate(model, reviews, tmp_path / "out", **options)


@pytest.mark.parametrize("pattern", ["run.json", "*.jsonl"])
@pytest.mark.parametrize("content", ['{"format_ver\n', "[]\n", '{"model": 1}\n'])
def test_a_damaged_journal_is_named_and_the_report_is_kept(tmp_path, pattern, content):
    options = QUICK | {"num_examples": 1}
    evaluate(adder(), ROWS, tmp_path, **options)
    before, damaged = outputs(tmp_path), next((tmp_path / "attack-journal").glob(pattern))
    damaged.write_text(content)
    with pytest.raises(PADError, match=f"{damaged.name} is missing or damaged"):
        evaluate(adder(), ROWS, tmp_path, **options)
    assert outputs(tmp_path) == before


def test_searches_without_their_conditions_are_not_taken_up(tmp_path):
    evaluate(adder(), ROWS, tmp_path, **QUICK)
    (tmp_path / "attack-journal" / "run.json").unlink()
    with pytest.raises(PADError, match="is missing or damaged"):
        evaluate(adder(), ROWS, tmp_path, max_words=0.5, **QUICK)


@pytest.mark.parametrize(("failing", "other"), [("base", "mine"), ("mine", "base")])
def test_an_error_leaves_the_row_and_its_transfer_undecided_and_is_redone(tmp_path, failing, other):
    options, is_broken = with_synonyms(tmp_path, good=["nice"], slow=["long"]) | {"num_examples": None}, True

    def flaky(texts):
        if is_broken and "the film was nice and the cast was slow" in texts:
            raise MemoryError(f"no room in {tmp_path / 'cache'}")
        return MODELS["a"](texts)

    models = {name: flaky if name == failing else MODELS["a"] for name in ("base", "mine")}
    evaluation = evaluate(models, ROWS, tmp_path / "out", **options)
    assert [found.undecided for found in evaluation.results] == [1, 1]
    assert result(evaluation, other, "textfooler").views["transfer"].errors == 1
    assert any("MemoryError: no room in cache" in (line["error"] or "") for line in examples(tmp_path / "out"))
    is_broken = False
    redone = evaluate(models, ROWS, tmp_path / "out", **options)
    assert redone == evaluate(models, ROWS, tmp_path / "fresh", **options) and redone.results[0].undecided == 0


def test_no_file_names_a_folder_of_this_machine(trained_pad, reviews, helpers, tmp_path, page):
    options = with_synonyms(tmp_path, good=["fine"]) | {"similarity_model": helpers["similarity_model"]}
    evaluation = evaluate(trained_pad, reviews, tmp_path / "out", num_examples=2, **options)
    for file in filter(lambda path: path.is_file(), (tmp_path / "out").rglob("*")):
        assert tmp_path.parent.name not in file.read_text(), file.name
    settings = evaluation.run["settings"]
    assert (settings["dataset"], settings["synonyms"]) == ("reviews.jsonl", ["synonyms.json"])
    ways = json.loads((tmp_path / "out" / "attack-journal" / "run.json").read_text())["locations"]
    assert (tmp_path / "out" / ways[trained_pad.name]).samefile(trained_pad)


def test_folders_of_one_name_stay_apart(trained_base, reviews, tmp_path):
    folders = [shutil.copytree(trained_base, tmp_path / owner / "model") for owner in ("ann", "bob")]
    evaluation = evaluate(folders, reviews, tmp_path / "out", **QUICK | {"num_examples": 1})
    assert list(evaluation.verdicts) == ["model", "model (2)"]


@pytest.mark.parametrize(
    ("message", "shared"),
    [
        ("No such file: '/home/ann/lists/words.txt'", "No such file: 'words.txt'"),
        (r"Can't open C:\Users\ann\words.txt", "Can't open words.txt"),
        ("1/2 of https://example.org/a/b and/or runs/a/b", "1/2 of https://example.org/a/b and/or runs/a/b"),
    ],
)
def test_an_errors_message_loses_its_folders(message, shared):
    assert without_folders(message) == shared
