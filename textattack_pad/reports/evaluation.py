"""An evaluation as a table and as a page."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from textattack_pad.reports import breaks
from textattack_pad.reports.page import render
from textattack_pad.reports.plots import color, data_uri, literal, new_figure, tidy
from textattack_pad.results import AttackResult, Attempt, Evaluation, Interval

_BREAKS_SHOWN = 4  # for each model
_EXAMPLES_SHOWN = 8  # for each model and attack


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def with_interval(fraction: float | None, interval: Interval | None) -> str:
    return f"{percent(fraction)} ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})" if interval else ""


def headline_caption(evaluation: Evaluation) -> str:
    rows, catch = len(evaluation.run["rows"]), evaluation.models[0].catch
    if catch is None:
        return f"Percent of {rows} rows. Rob is the worst case over the attacker's views."
    return (
        f"Percent of {rows} {catch} rows. Rob is the recall under attack, in the worst case over the attacker's views. "
        "FPR is the false-positive rate on the other clean rows."
    )


def headline_rows(evaluation: Evaluation) -> list[dict[str, str]]:
    """The main table, in percent, without its empty columns."""
    names = {model.model: model.short_name for model in evaluation.models}

    def view(result: AttackResult, name: str) -> str:
        return percent(result.views[name].robust_accuracy) if name in result.views else ""

    def queries(result: AttackResult) -> str:
        keenest = result.views.get("adaptive") or result.views.get("deployed")
        return f"{keenest.mean_queries:.0f}" if keenest else ""

    rows = [
        {
            "Attack": result.attack,
            "Model": names[result.model],
            "Recall" if evaluation.models[0].catch else "Acc": percent(result.clean_accuracy),
            "Suc": percent(result.success_rate),
            "Rob (95% CI)": with_interval(result.robust_accuracy, result.robust_interval),
            "FPR": percent(result.false_positive_rate),
            "Judged": percent(result.judged_robust_accuracy),
            "Certified": percent(result.certified_accuracy),
            "Gain (p)": "" if result.gain is None else f"{100 * result.gain:+.1f} ({result.p_value:.2g})",
            "Deployed": view(result, "deployed") + " masking" * result.masking,
            "Label-only": view(result, "label-only"),
            "Queries": queries(result),
            "Undecided": str(result.undecided or ""),
            "Untouched": str(result.untouched or ""),
        }
        for result in evaluation.results
    ]
    return [{column: cell for column, cell in row.items() if any(other[column] for other in rows)} for row in rows]


def robustness_chart(evaluation: Evaluation) -> Figure:
    """Worst-case bars with intervals, and marks for the judged, the certified and any masked figure."""
    attacks = list(dict.fromkeys(result.attack for result in evaluation.results))
    figure = new_figure(max(7.5, 1.3 * len(attacks)), 3.4)
    axes, width = figure.subplots(), 0.8 / len(evaluation.models)
    marks: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for number, model in enumerate(evaluation.models):
        results = [result for result in evaluation.results if result.model == model.model]
        offset = (number - (len(evaluation.models) - 1) / 2) * width
        places = [attacks.index(result.attack) + offset for result in results]
        worst = np.array([100 * result.robust_accuracy for result in results])
        errors = np.abs(100 * np.array([result.robust_interval for result in results]).T - worst)
        axes.bar(
            places, worst, width * 0.9, yerr=errors, capsize=2, color=color(number), label=literal(model.short_name)
        )
        for place, result in zip(places, results, strict=True):
            figures = {
                ("judged", "o"): result.judged_robust_accuracy,
                ("certified", "^"): result.certified_accuracy,
                ("from served scores only", "X"): result.views["deployed"].robust_accuracy if result.masking else None,
            }
            for mark, value in figures.items():
                if value is not None:
                    marks.setdefault(mark, []).append((place + width / 4, 100 * value))
    for (label, marker), points in marks.items():
        xs, ys = np.array(points).T
        axes.scatter(xs, ys, marker=marker, c="white", edgecolors="black", zorder=3, clip_on=False, label=label)
    measure = "Recall" if evaluation.models[0].catch else "Accuracy"
    axes.set(
        xticks=range(len(attacks)),
        xticklabels=map(literal, attacks),
        ylim=(0, 100),
        ylabel=f"{measure} under attack (%)",
    )
    tidy(axes)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    return figure


def evaluation_page(evaluation: Evaluation, attempts: Sequence[Attempt]) -> str:
    successes = {model.model: breaks.by_attack(attempts, model.model) for model in evaluation.models}
    bases = {model.base for model in evaluation.models}
    return render(
        "evaluation.html",
        evaluation=evaluation,
        names={model.model: model.short_name for model in evaluation.models},
        caption=headline_caption(evaluation),
        headline=headline_rows(evaluation),
        chart=data_uri(robustness_chart(evaluation)),
        convincing={m: breaks.most_convincing(own, _BREAKS_SHOWN) for m, own in successes.items() if m not in bases},
        examples={(attack, m): _spread(own) for m, found in successes.items() for attack, own in found.items()},
        errors=Counter(attempt.error for attempt in attempts if attempt.error).most_common(10),
        marked_changes=breaks.marked_changes,
        with_interval=with_interval,
        percent=percent,
    )


def _spread(successes: Sequence[Attempt]) -> list[Attempt]:
    """From the most convincing to the least, so that the page shows the attack's range and the judge's rejections."""
    places = np.linspace(0, len(successes) - 1, min(len(successes), _EXAMPLES_SHOWN)).round().astype(int)
    return [successes[place] for place in places]
