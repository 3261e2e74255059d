"""From attempts to the paper's Acc, Suc and Rob, in the worst case and by view."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import get_args

from scipy.stats import binomtest

from textattack_pad.results import ALL_ATTACKS, AttackResult, Attempt, Interval, View, ViewResult

MASKING_GAP = 0.05
"""A deployed view that overstates robust accuracy by this much is flagged."""


def interval(hits: int, rows: int) -> Interval:
    """The 95% Wilson interval."""
    low, high = binomtest(hits, rows).proportion_ci(method="wilson") if rows else (0, 1)
    return float(low), float(high)


def mcnemar(first: set[int], second: set[int]) -> float:
    """The exact two-sided p-value that two models are robust on equally many rows."""
    return float(binomtest(len(first - second), len(first ^ second)).pvalue) if first != second else 1.0


def summarize(attempts: Sequence[Attempt], bases: Mapping[str, str | None]) -> list[AttackResult]:
    """A result for each attack and model, then for all attacks together. `bases` names each model's base."""
    groups: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
    for attempt in attempts:
        groups[attempt.attack][attempt.model].append(attempt)
    if len(groups) > 1:
        for attempt in attempts:
            groups[ALL_ATTACKS][attempt.model].append(attempt)
    return [
        _result(model, attack, by_model[model], base, by_model[base] if base else [])
        for attack, by_model in groups.items()
        for model, base in bases.items()
    ]


def _rows(attempts: Sequence[Attempt], wanted: Callable[[Attempt], object] = lambda _: True) -> set[int]:
    return {attempt.row for attempt in attempts if wanted(attempt)}


def _correct(attempts: Sequence[Attempt]) -> set[int]:
    return _rows(attempts) - _rows(attempts, lambda a: a.outcome == "misclassified")


def _unbroken(attempts: Sequence[Attempt]) -> set[int]:
    return _correct(attempts) - _rows(attempts, lambda a: a.outcome == "success")


def _robust(attempts: Sequence[Attempt]) -> set[int]:
    """A budget spent on flat scores leaves no doubt if the adaptive search, which sees more, ran to its end."""
    doubtful = _rows(attempts, lambda a: a.outcome == "error" or (a.outcome == "budget" and a.view == "adaptive"))
    return _unbroken(attempts) - doubtful


def _view_result(attempts: Sequence[Attempt]) -> ViewResult:
    rows, correct, unbroken = len(_rows(attempts)), len(_correct(attempts)), len(_unbroken(attempts))
    return ViewResult(
        robust_accuracy=unbroken / rows,
        interval=interval(unbroken, rows),
        success_rate=(correct - unbroken) / max(correct, 1),
        mean_queries=sum(attempt.queries for attempt in attempts) / max(correct, 1),
        budget_spent=len(_rows(attempts, lambda a: a.outcome == "budget")),
        errors=len(_rows(attempts, lambda a: a.outcome == "error")),
    )


def _result(
    model: str, attack: str, attempts: Sequence[Attempt], base: str | None, on_base: Sequence[Attempt]
) -> AttackResult:
    rows, correct, unbroken, robust = (
        len(_rows(attempts)),
        len(_correct(attempts)),
        _unbroken(attempts),
        _robust(attempts),
    )
    searches = len({(attempt.attack, attempt.row) for attempt in attempts})
    by_view = {view: [attempt for attempt in attempts if attempt.view == view] for view in get_args(View)}
    views = {view: _view_result(own) for view, own in by_view.items() if len(own) == searches}
    overstated = round(views["deployed"].robust_accuracy - len(unbroken) / rows, 9) if "deployed" in views else 0
    return AttackResult(
        model=model,
        attack=attack,
        rows=rows,
        clean_accuracy=correct / rows,
        clean_interval=interval(correct, rows),
        success_rate=(correct - len(robust)) / max(correct, 1),
        success_interval=interval(correct - len(robust), correct),
        robust_accuracy=len(robust) / rows,
        robust_interval=interval(len(robust), rows),
        undecided=len(unbroken - robust),
        untouched=len(robust - _rows(attempts, lambda a: a.queries > 1)),
        truncated=len(_rows(attempts, lambda a: a.truncated)),
        views=views,
        masking=overstated >= MASKING_GAP,
        base=base,
        gain=(len(robust) - len(_robust(on_base))) / rows if base else None,
        p_value=mcnemar(robust, _robust(on_base)) if base else None,
    )
