"""From attempts to the paper's Acc, Suc and Rob: in the worst case, by view and by class."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

from scipy.stats import binomtest

from textattack_pad.results import (
    ALL_ATTACKS,
    AttackResult,
    Attempt,
    ClassResult,
    Interval,
    ModelResult,
    Outcome,
    View,
    ViewResult,
)

SIGNIFICANCE = 0.05
MASKING_GAP = 0.05
"""A deployed view that overstates robust accuracy by less than this is never flagged."""


def interval(hits: int, rows: int) -> Interval:
    """The 95% Wilson interval."""
    low, high = binomtest(hits, rows).proportion_ci(method="wilson") if rows else (0, 1)
    return float(low), float(high)


def mcnemar(first: set[int], second: set[int], alternative: str = "two-sided") -> float:
    """The exact p-value that two sets of paired rows are equally large."""
    if first == second:
        return 1.0
    return float(binomtest(len(first - second), len(first ^ second), alternative=alternative).pvalue)


def share(part: set[int] | None, rows: set[int]) -> float | None:
    return None if part is None or not rows else len(part & rows) / len(rows)


class Tally:
    """The rows of one model, sorted by what some attempts did to them."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self.attempts = attempts
        self.rows = self.where(lambda _: True)
        self.correct = self.rows - self.ended("misclassified")
        self.broken = self.correct & self.ended("success")
        self.untouched = (self.correct - self.broken) & self.ended("untouched")
        self.unbroken = self.correct - self.broken - self.untouched
        # A budget spent on flat scores leaves no doubt if the adaptive search, which sees more, ran to its end.
        keenest = "adaptive" if self.where(lambda a: a.view == "adaptive") else "deployed"
        doubts = [a for a in attempts if a.outcome == "error" or (a.outcome == "budget" and a.view == keenest)]
        self.undecided = self.unbroken & {attempt.row for attempt in doubts if not attempt.certified}
        self.robust = self.unbroken - self.undecided

    def where(self, wanted: Callable[[Attempt], object]) -> set[int]:
        return {attempt.row for attempt in self.attempts if wanted(attempt)}

    def ended(self, outcome: Outcome) -> set[int]:
        return self.where(lambda attempt: attempt.outcome == outcome)

    def under(self, *views: str) -> Tally:
        return Tally([attempt for attempt in self.attempts if attempt.view in views])

    def judged(self) -> set[int] | None:
        if not self.where(lambda attempt: attempt.judged_outcome):
            return None
        return Tally([replace(attempt, outcome=attempt.final_outcome) for attempt in self.attempts]).robust

    def certified(self) -> set[int] | None:
        if self.where(lambda attempt: attempt.certified is None):
            return None
        return self.robust & self.where(lambda attempt: attempt.certified)


def summarize(attempts: Sequence[Attempt], models: Sequence[ModelResult]) -> list[AttackResult]:
    """A result for each attack and model, then for all attacks together."""
    groups: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
    for attempt in attempts:
        groups[attempt.attack][attempt.model].append(attempt)
    if len(groups) > 1:
        for attempt in attempts:
            groups[ALL_ATTACKS][attempt.model].append(attempt)
    return [
        _result(model, attack, Tally(by_model[model.model]), Tally(by_model.get(model.base or "", [])))
        for attack, by_model in groups.items()
        for model in models
        if model.model in by_model
    ]


def _result(model: ModelResult, attack: str, tally: Tally, on_base: Tally) -> AttackResult:
    rows, correct, robust = len(tally.rows), len(tally.correct), tally.robust
    judged, certified = tally.judged(), tally.certified()
    searches = {(attempt.attack, attempt.row) for attempt in tally.attempts}
    comparable = searches == {(attempt.attack, attempt.row) for attempt in on_base.attempts}
    by_view = {view: tally.under(view) for view in get_args(View)}
    views = {view: _view_result(own, tally) for view, own in by_view.items() if len(own.attempts) == len(searches)}
    return AttackResult(
        model=model.model,
        attack=attack,
        rows=rows,
        clean_accuracy=correct / rows,
        clean_interval=interval(correct, rows),
        success_rate=len(tally.broken) / max(correct, 1),
        success_interval=interval(len(tally.broken), correct),
        robust_accuracy=len(robust) / rows,
        robust_interval=interval(len(robust), rows),
        judged_robust_accuracy=share(judged, tally.rows),
        judged_interval=None if judged is None else interval(len(judged), rows),
        certified_accuracy=share(certified, tally.rows),
        certified_interval=None if certified is None else interval(len(certified), rows),
        false_positive_rate=model.false_positive_rate,
        per_class=_per_class(model, tally, judged, certified),
        undecided=len(tally.undecided),
        untouched=len(tally.untouched),
        truncated=len(tally.where(lambda attempt: attempt.truncated)),
        views=views,
        masking="deployed" in views and _masks(tally),
        base=model.base,
        gain=(len(robust) - len(on_base.robust)) / rows if comparable else None,
        p_value=mcnemar(robust, on_base.robust) if comparable else None,
    )


def _view_result(view: Tally, whole: Tally) -> ViewResult:
    rows, correct, unbroken = len(view.rows), max(len(view.correct), 1), len(view.unbroken - whole.untouched)
    return ViewResult(
        robust_accuracy=unbroken / rows,
        interval=interval(unbroken, rows),
        success_rate=len(view.broken) / correct,
        mean_queries=sum(attempt.queries for attempt in view.attempts) / correct,
        budget_spent=len(view.ended("budget")),
        errors=len(view.ended("error")),
    )


def _masks(tally: Tally) -> bool:
    """Whether hidden scores help a search, and the served output leaves more rows standing than chance explains."""
    served, informed = tally.under("deployed").broken, tally.under("adaptive", "transfer").broken
    return (
        len(tally.under("adaptive").broken) > len(served)
        and len(informed - served) >= round(MASKING_GAP * len(tally.rows), 9)
        and mcnemar(informed, served, "greater") < SIGNIFICANCE
    )


def _per_class(
    model: ModelResult, tally: Tally, judged: set[int] | None, certified: set[int] | None
) -> dict[str, ClassResult]:
    labels, results = {attempt.row: attempt.label for attempt in tally.attempts}, {}
    for label, (name, clean) in enumerate(model.per_class.items()):
        rows = {row for row in labels if labels[row] == label}
        results[name] = (
            ClassResult(
                rows=len(rows),
                clean_accuracy=share(tally.correct, rows),
                robust_accuracy=share(tally.robust, rows),
                robust_interval=interval(len(tally.robust & rows), len(rows)),
                judged_robust_accuracy=share(judged, rows),
                certified_accuracy=share(certified, rows),
            )
            if rows
            else ClassResult(clean.rows, clean.recall)
        )
    return results
