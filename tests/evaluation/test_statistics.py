from types import SimpleNamespace

import pytest

from textattack_pad.evaluation.findings import findings
from textattack_pad.evaluation.statistics import interval, mcnemar, summarize
from textattack_pad.results import Attempt

OUTCOMES = {"x": "success", ".": "survived", "m": "misclassified", "b": "budget", "e": "error", "u": "untouched"}


def attempts(model, attack="viper", **views):
    """A letter for each row under each view."""
    return [
        Attempt(model, attack, view, row, 0, OUTCOMES[letter], "text", queries=9)
        for view, letters in views.items()
        for row, letter in enumerate(letters)
    ]


def model(name, base=None):
    clean = {"trivial": False, "accuracy": 1, "base_accuracy": None, "false_positive_rate": None}
    return SimpleNamespace(model=name, base=base, per_class={}, not_tried={}, **clean)


def test_textbook_values():
    assert interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert mcnemar(set(range(8)), {0, 1}) == pytest.approx(2 / 2**6)
    assert mcnemar({1}, {1}) == 1


def test_a_row_is_robust_only_if_it_survives_every_view_and_attack():
    first = attempts("m", deployed="mx....b.u.", adaptive="m.x..b..u.", transfer="m..xe.....")
    second = attempts("m", "scpn", deployed="m......x..", adaptive="m......x..")
    viper, scpn, together = summarize(first + second, [model("m")])
    assert (viper.clean_accuracy, viper.success_rate, viper.robust_accuracy) == (0.9, 3 / 9, 0.3)
    assert (viper.undecided, viper.untouched) == (2, 1)
    assert (scpn.robust_accuracy, together.attack, together.robust_accuracy) == (0.8, "all", 0.2)


@pytest.mark.parametrize(
    ("views", "masking"),
    [
        ({"adaptive": "xx" + "." * 18, "deployed": "." * 20}, False),
        ({"adaptive": "x" * 6 + "." * 14, "deployed": "." * 6 + "x" * 4 + "." * 10}, False),
        ({"adaptive": "." * 20, "deployed": "." * 20, "transfer": "x" * 8 + "." * 12}, False),
        ({"adaptive": "x" * 6 + "." * 194, "deployed": "." * 200}, False),
        ({"adaptive": "x" * 6 + "." * 14, "deployed": "." * 20}, True),
    ],
)
def test_only_a_real_gap_is_masking(views, masking):
    assert summarize(attempts("m", **views), [model("m")])[0].masking == masking


@pytest.mark.parametrize(
    ("adaptive", "phrases"),
    [("x" * 20, ["no significant difference", "only masking"]), ("." * 9 + "x" * 11, ["really more", "That part"])],
)
def test_findings_tell_a_real_gain_from_masking(adaptive, phrases):
    rows = attempts("base", deployed="x" * 20, adaptive="x" * 20) + attempts(
        "pad", deployed="." * 20, adaptive=adaptive
    )
    _, pad = summarize(rows, [model("base"), model("pad", "base")])
    lines = findings(model("pad", "base"), [pad], {"base": "base", "pad": "pad"})
    assert all(phrase in line for phrase, line in zip(phrases, lines, strict=True))
