import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.evaluation.toys import QUICK, ROWS, WEIGHTS, adder, examples, with_synonyms
from textattack_pad import PADError, evaluate
from textattack_pad.evaluation.judge import load_judge
from textattack_pad.evaluation.sentences import changed_sentences
from textattack_pad.reports.evaluation import headline_rows
from textattack_pad.settings.evaluation import DEFAULT_JUDGE

REVIEW = "We saw it on a Friday with the whole family and some friends. " * 8


def no_praise(original, changed):
    return "lovely" not in changed


@pytest.mark.parametrize("worst_case_only", [False, True])
def test_the_search_goes_on_past_a_rejected_success_and_both_figures_are_given(tmp_path, worst_case_only):
    """The first row falls only to praise, the second to a synonym as well, the third to a synonym alone."""
    swaps = with_synonyms(tmp_path, bad=["lovely"], dull=["lovely", "flat"], awful=["dire"], poor=["bad"])
    options, rows = swaps | {"worst_case_only": worst_case_only}, ROWS.take(range(4, 8))
    (raw,) = evaluate(adder(), rows, tmp_path / "out", **options).results
    evaluation = evaluate(adder(), rows, tmp_path / "out", **options | {"judge": no_praise})
    (judged,), (row,) = evaluation.results, headline_rows(evaluation)
    assert (raw.robust_accuracy, raw.judged_robust_accuracy) == (0.25, None)
    assert (judged.robust_accuracy, judged.judged_robust_accuracy, row["Judged"]) == (0.25, 0.5, "50.0")
    assert "25% of 4 rows, or 50%" in evaluation.verdicts["scores"]
    lines = sorted(
        (line for line in examples(tmp_path / "out") if line["view"] == "adaptive"), key=lambda line: line["row"]
    )
    assert [(line["outcome"], line["kept_meaning"]) for line in lines] == [
        ("success", False),
        ("success", True),
        ("success", True),
        ("survived", None),
    ]
    assert "flat" in lines[1]["adversarial"] and "lovely" in lines[1]["rejected"]


def test_a_rejected_example_transfers_only_to_the_raw_figure(tmp_path):
    options = with_synonyms(tmp_path, bad=["lovely", "subpar"]) | {"judge": no_praise}
    models = {"base": adder(), "mine": adder(WEIGHTS | {"subpar": -2})}
    base, mine = evaluate(models, ROWS.take([4]), tmp_path / "out", **options).results
    assert (base.judged_robust_accuracy, mine.views["transfer"].success_rate, mine.judged_robust_accuracy) == (0, 1, 1)


def test_character_attacks_need_no_judge(tmp_path):
    assert evaluate(adder(), ROWS, tmp_path, judge="absent", **QUICK).results[-1].judged_robust_accuracy is None


def test_an_unfit_judge_is_refused_before_the_first_row(tmp_path, tiny_base):
    with pytest.raises(PADError, match=r"no contradiction label.*--judge"):
        evaluate(adder(), ROWS, tmp_path / "out", **with_synonyms(tmp_path) | {"judge": tiny_base})
    assert not (tmp_path / "out").exists()


def test_a_long_text_is_judged_by_its_changed_sentences():
    before, after = (f"{REVIEW}The plot was {word}.<br />{REVIEW}" for word in ("dull", "fine"))
    assert list(changed_sentences(("same", before), ("same", after))) == [("The plot was dull.", "The plot was fine.")]


@given(st.lists(st.sampled_from(["a", "film", "ends.", "here\n", "so!"]), min_size=1, max_size=300), st.data())
def test_no_change_escapes_the_judge_or_lies_past_its_limit(words, data):
    changed = words.copy()
    changed[data.draw(st.integers(0, len(words) - 1))] = "other"
    pairs = list(changed_sentences(" ".join(words), " ".join(changed)))
    assert any("other" in after.split() for _, after in pairs)


@pytest.mark.real
def test_the_default_judge_tells_a_synonym_from_an_opposite():
    keeps_meaning = load_judge(DEFAULT_JUDGE).keeps_meaning
    original = "the film is an unpleasant experience"
    assert keeps_meaning(original, "the movie is a disagreeable experience")
    assert not keeps_meaning(original, "the film is an attractive experience")
