"""The records that `evaluate` produces. docs/formats.md describes them as they are saved."""

from dataclasses import dataclass
from typing import Any, Literal

from textattack_pad.text import Text

FORMAT_VERSION = 2
ALL_ATTACKS = "all"

View = Literal["deployed", "adaptive", "transfer", "label-only"]
Outcome = Literal["success", "survived", "misclassified", "untouched", "budget", "error"]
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
    judged_outcome: Outcome | None = None
    """The outcome if only successes that keep the meaning count. None where no judge was asked."""
    kept_meaning: bool | None = None
    """The judge's verdict on `adversarial`."""
    rejected: Text | None = None
    """An earlier success of the same search, which the judge rejected."""
    certified: bool | None = None
    """Whether the row is certified. None unless the model's certificates cover this attack."""

    @property
    def final_outcome(self) -> Outcome:
        return self.judged_outcome or self.outcome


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
class ClassResult:
    """One class's rows under one attack. The figures under attack are None for a class that wasn't attacked."""

    rows: int
    clean_accuracy: float | None
    robust_accuracy: float | None = None
    robust_interval: Interval | None = None
    judged_robust_accuracy: float | None = None
    certified_accuracy: float | None = None


@dataclass(frozen=True)
class AttackResult:
    """One model under one attack, or under all of them. Fractions, with 95% Wilson intervals.

    With a label to catch, the rows are that label's, so each accuracy is a recall.
    """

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
    judged_robust_accuracy: float | None
    """The same, if only successes that keep the meaning count."""
    judged_interval: Interval | None
    certified_accuracy: float | None
    """Rows that provably survive: a lower bound, where `robust_accuracy` is an upper one."""
    certified_interval: Interval | None
    false_positive_rate: float | None
    per_class: dict[str, ClassResult]
    undecided: int
    """Unbroken rows on which an attack failed or ran out of queries. They don't count as robust."""
    untouched: int
    """Unbroken rows that an attack had no way to change within its limits. They don't count as robust."""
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
class CleanClass:
    rows: int
    recall: float | None
    precision: float | None
    base_recall: float | None


@dataclass(frozen=True)
class ModelResult:
    """One model on clean rows, which are more than are attacked."""

    model: str
    short_name: str
    base: str | None
    rows: int
    accuracy: float
    interval: Interval
    base_accuracy: float | None
    p_value: float | None
    """Exact McNemar test of this model's right rows against its base's."""
    trivial: bool
    """Whether it is no better than always answering the commonest label."""
    per_class: dict[str, CleanClass]
    catch: str | None
    false_positive_rate: float | None
    """The share of the other classes' rows that are given the label `catch`."""
    false_positive_interval: Interval | None
    certified_accuracy: float | None
    """Rows that are right and certified. With a label to catch, among that label's rows."""
    threat: str | None
    """What its certificates cover."""
    not_tried: dict[str, str]
    """Each attack that couldn't be run on it, and why."""


@dataclass(frozen=True)
class Evaluation:
    """The content of `summary.json`."""

    results: list[AttackResult]
    findings: list[str]
    run: dict[str, Any]
    verdicts: dict[str, str]
    """By model."""
    models: list[ModelResult]
    failures: list[str]
    """The floors of `fail_under` that were missed."""
    format_version: int = FORMAT_VERSION
