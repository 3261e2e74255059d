"""The figures of the likelihood report."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from textattack_pad.reports.likelihood_records import LikelihoodResult
from textattack_pad.reports.plots import color, literal, new_figure, tidy


def correlation_figure(result: LikelihoodResult) -> Figure:
    """Figure 1: ρ by model and layer, on the original sentences and on the changed ones."""
    series = result.series()
    depth = max(map(len, series.values()))
    panels = {
        "Original sentences": {_name(model): rows for (model, band), rows in series.items() if not band},
        "One word replaced": {f"{_name(model)}, {band}": rows for (model, band), rows in series.items() if band},
    }
    figure = new_figure(max(7, 3.4 + 0.36 * depth), 1.6 + 0.32 * len(series))
    heights = [len(panel) for panel in panels.values()]
    for axes, (title, panel) in zip(
        figure.subplots(2, sharex=True, height_ratios=heights), panels.items(), strict=True
    ):
        grid = np.full((len(panel), depth), np.nan)
        for line, rows in zip(grid, panel.values(), strict=True):
            line[: len(rows)] = [row.rho for row in rows]
        image = axes.imshow(grid, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
        for y, x in zip(*np.nonzero(~np.isnan(grid)), strict=True):
            shade = "white" if abs(grid[y, x]) > 0.6 else "black"
            axes.text(x, y, f"{grid[y, x]:z.2f}".replace("0.", "."), ha="center", va="center", size=8, color=shade)
        axes.set_yticks(range(len(panel)), panel)
        axes.set_title(title, loc="left", size=11)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    axes.set(xlabel="Layer", xticks=range(depth))
    figure.colorbar(image, ax=figure.axes, label="Spearman's ρ", pad=0.01)
    return figure


def lengths_figure(result: LikelihoodResult) -> Figure:
    """Figure 2: lengths of the target words and of the sentences, in each model's own tokens."""
    figure = new_figure(9, 3.2)
    words, sentences = figure.subplots(1, 2)
    # Models that share a tokenizer share a line.
    alike = {
        ", ".join(_name(model) for model, other in result.lengths.items() if other == lengths): lengths
        for lengths in result.lengths.values()
    }
    for index, (label, lengths) in enumerate(alike.items()):
        for axes, counts in ((words, lengths.words), (sentences, lengths.sentences)):
            sizes = np.arange(min(counts), max(counts) + 2)
            heights = [counts[size] for size in sizes[:-1].tolist()]
            axes.stairs(heights, sizes - 0.5, color=color(index), linewidth=1.5, label=label.replace(", ", ",\n"))
    words.set(xlabel="Pieces in the target word", ylabel="Sentences")
    sentences.set(xlabel="Tokens in the sentence, special ones included")
    sentences.legend(frameon=False, fontsize=8)
    for axes in (words, sentences):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        tidy(axes)
    return figure


def _name(model: str) -> str:
    """A long path loses its start, which would crowd out the plot."""
    return literal(model if len(model) <= 40 else "…" + model[-39:])
