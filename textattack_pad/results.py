"""The records that `evaluate` produces. docs/formats.md describes them as they are saved."""

from dataclasses import dataclass
from typing import Any, Literal

from textattack_pad.text import Text

FORMAT_VERSION = 1
ALL_ATTACKS = "all"

View = Literal["deployed", "adaptive", "transfer", "label-only"]
Outcome = Literal["success", "survived", "misclassified", "budget", "error"]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Attempt:
    """One attack on one row of one model, under one view: a line of `examples.jsonl`."""

    model: str
    attack: str
    view: View
    row: int
    label: int
    outcome: Outcome
    original: Text
    adversarial: Text | None = None
    prediction: int | None = None
    queries: int = 0
    truncated: bool = False
    template: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class ViewResult:
    """What an attacker with a single view would report."""

    robust_accuracy: float
    interval: Interval
    success_rate: float
    mean_queries: float
    budget_spent: int
    errors: int


@dataclass(frozen=True)
class AttackResult:
    """One model under one attack, or under all of them. Fractions, with 95% Wilson intervals."""

    model: str
    attack: str
    rows: int
    clean_accuracy: float
    clean_interval: Interval
    success_rate: float
    success_interval: Interval
    robust_accuracy: float
    """Rows that are classified correctly and survive every view."""
    robust_interval: Interval
    undecided: int
    """Unbroken rows on which an attack failed or ran out of queries. They don't count as robust."""
    untouched: int
    """Robust rows that the attack had no way to change within its limits."""
    truncated: int
    views: dict[str, ViewResult]
    """The views under which every row was attacked."""
    masking: bool
    """Whether the deployed view overstates robustness."""
    base: str | None
    gain: float | None
    p_value: float | None
    """Exact McNemar test of this model's robust rows against its base's."""


@dataclass(frozen=True)
class Evaluation:
    """The content of `summary.json`."""

    results: list[AttackResult]
    findings: list[str]
    run: dict[str, Any]
    format_version: int = FORMAT_VERSION
