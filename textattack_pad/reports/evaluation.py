"""An evaluation as a table and as a page."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from matplotlib.figure import Figure

from textattack_pad.reports.page import render
from textattack_pad.reports.plots import color, data_uri, literal, new_figure, tidy
from textattack_pad.results import AttackResult, Attempt, Evaluation, Interval
from textattack_pad.text import Text, fields

_EXAMPLES_SHOWN = 8  # for each model and attack

Marked = list[tuple[str, bool]]


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def with_interval(fraction: float, interval: Interval) -> str:
    return f"{percent(fraction)} ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})"


def short_names(evaluation: Evaluation) -> dict[str, str]:
    """Models by their last path part, and a lone base as "base", as long as that tells them apart."""
    models = list(evaluation.run["models"])
    bases = {result.base for result in evaluation.results if result.base}
    short = {model: "base" if bases == {model} else model.rstrip("/").rpartition("/")[2] for model in models}
    return short if len(set(short.values())) == len(models) else {model: model for model in models}


def headline_rows(evaluation: Evaluation) -> list[dict[str, str]]:
    """The main table, in percent."""
    names = short_names(evaluation)

    def view(result: AttackResult, name: str) -> str:
        return percent(result.views[name].robust_accuracy) if name in result.views else ""

    return [
        {
            "Attack": result.attack,
            "Model": names[result.model],
            "Acc": percent(result.clean_accuracy),
            "Suc": percent(result.success_rate),
            "Rob (95% CI)": with_interval(result.robust_accuracy, result.robust_interval),
            "Gain (p)": "" if result.gain is None else f"{100 * result.gain:+.1f} ({result.p_value:.2g})",
            "Deployed": view(result, "deployed") + " masking" * result.masking,
            "Label-only": view(result, "label-only"),
            "Queries": f"{result.views['adaptive'].mean_queries:.0f}" if "adaptive" in result.views else "",
            "Undecided": str(result.undecided),
        }
        for result in evaluation.results
    ]


def robustness_chart(evaluation: Evaluation) -> Figure:
    """Worst-case bars with intervals, inside outlines that show what the deployed view would claim."""
    names = short_names(evaluation)
    attacks = list(dict.fromkeys(result.attack for result in evaluation.results))
    figure = new_figure(max(6.5, 1.3 * len(attacks)), 3.6)
    axes, width = figure.subplots(), 0.8 / len(names)
    for number, (model, name) in enumerate(names.items()):
        results = [result for result in evaluation.results if result.model == model]
        places = np.arange(len(attacks)) + (number - (len(names) - 1) / 2) * width
        worst = np.array([100 * result.robust_accuracy for result in results])
        errors = np.abs(100 * np.array([result.robust_interval for result in results]).T - worst)
        claimed = [100 * result.views.get("deployed", result).robust_accuracy for result in results]
        outline = "seen from served scores only" if number == len(names) - 1 else None
        axes.bar(places, worst, width * 0.9, yerr=errors, capsize=2, color=color(number), label=literal(name))
        axes.bar(places, claimed, width * 0.9, fill=False, edgecolor="grey", linestyle=":", label=outline)
    axes.set(xticks=range(len(attacks)), xticklabels=attacks, ylim=(0, 100), ylabel="Robust accuracy, worst case (%)")
    tidy(axes)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure


def marked_changes(before: Text, after: Text) -> tuple[Marked, Marked]:
    """Both texts as pieces, each with whether it differs."""
    old, new = (re.findall(r"\w+\s*|\W", "\n".join(fields(text))) for text in (before, after))
    blocks = SequenceMatcher(None, old, new).get_opcodes()
    return (
        [("".join(old[start:end]), kind != "equal") for kind, start, end, _, _ in blocks if end > start],
        [("".join(new[start:end]), kind != "equal") for kind, _, _, start, end in blocks if end > start],
    )


def evaluation_page(evaluation: Evaluation, attempts: Sequence[Attempt]) -> str:
    successes: dict[tuple[str, str], dict[int, Attempt]] = {}
    for attempt in attempts:
        if attempt.outcome == "success":
            successes.setdefault((attempt.attack, attempt.model), {}).setdefault(attempt.row, attempt)
    return render(
        "evaluation.html",
        evaluation=evaluation,
        names=short_names(evaluation),
        headline=headline_rows(evaluation),
        chart=data_uri(robustness_chart(evaluation)),
        examples={key: list(successes[key].values())[:_EXAMPLES_SHOWN] for key in sorted(successes)},
        errors=Counter(attempt.error for attempt in attempts if attempt.error).most_common(10),
        marked_changes=marked_changes,
        with_interval=with_interval,
        percent=percent,
    )
