import pytest

from textattack_pad.evaluation.findings import findings
from textattack_pad.evaluation.statistics import interval, mcnemar, summarize
from textattack_pad.results import Attempt

OUTCOMES = {"x": "success", ".": "survived", "m": "misclassified", "b": "budget", "e": "error"}


def attempts(model, attack="viper", **views):
    """A letter for each row under each view."""
    return [
        Attempt(model, attack, view, row, 0, OUTCOMES[letter], "text", queries=9)
        for view, letters in views.items()
        for row, letter in enumerate(letters)
    ]


def test_textbook_values():
    assert interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert mcnemar(set(range(8)), {0, 1}) == pytest.approx(2 / 2**6)
    assert mcnemar({1}, {1}) == 1


def test_a_row_is_robust_only_if_it_survives_every_view_and_attack():
    first = attempts("m", deployed="mx....b.", adaptive="m.x..b..", transfer="m..xe...")
    second = attempts("m", "scpn", deployed="m......x", adaptive="m......x")
    viper, scpn, together = summarize(first + second, {"m": None})
    assert (viper.clean_accuracy, viper.robust_accuracy, viper.undecided) == (7 / 8, 2 / 8, 2)
    assert (scpn.robust_accuracy, together.attack, together.robust_accuracy) == (6 / 8, "all", 1 / 8)


@pytest.mark.parametrize(
    ("adaptive", "phrases"),
    [("x" * 20, ["no significant difference", "only masking"]), ("." * 9 + "x" * 11, ["really more", "That part"])],
)
def test_findings_tell_a_real_gain_from_masking(adaptive, phrases):
    rows = attempts("base", deployed="x" * 20, adaptive="x" * 20) + attempts(
        "pad", deployed="." * 20, adaptive=adaptive
    )
    lines = findings(summarize(rows, {"base": None, "pad": "base"}))
    assert all(phrase in line for phrase, line in zip(phrases, lines, strict=True))
