"""The attention picture: every head small, then one head large beside each token's diversity."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from textattack_pad.reports.attention_record import AttentionRecord
from textattack_pad.reports.plots import color, literal, new_figure, tidy

_FAINTEST = 0.01  # weaker lines would be invisible


def attention_figure(record: AttentionRecord, head: int) -> Figure:
    voters, tokens = len(record.voters), [literal(token) for token in record.tokens]
    heights = [0.7 + 0.62 * voters, 1.1 + 0.19 * len(tokens)]
    figure = new_figure(max(9, 2.3 * (voters + 1)), sum(heights))
    overview, detail = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]

    overview.suptitle(f"Layer {record.layer}, by head. The answer is {literal(record.label)}.", size=11)
    for (row, column), axes in np.ndenumerate(overview.subplots(voters, record.heads, squeeze=False)):
        _draw(axes, record.attention[row, column], color(row), 0.8)
        axes.set_facecolor("#fff4e0" if column == head else "#f5f7fa")
        if row == 0:
            axes.set_title(str(column), size=9, pad=3)
        if column == 0:
            axes.set_ylabel(record.voters[row].name, rotation=0, ha="right", va="center", size=9)

    detail.suptitle(f"Head {head}: each token on the left attends to those on the right", size=11)
    panels = detail.subplots(1, voters + bool(record.diversity), squeeze=False)[0]
    for row, (axes, voter) in enumerate(zip(panels, record.voters, strict=False)):
        _draw(axes, record.attention[row, head], color(row), 2)
        axes.set_title(f"{voter.name}\n{literal(voter.label)}, {voter.probability:.1%}", size=9)
        axes.set_yticks(range(len(tokens)), tokens, size=8)
        axes.tick_params(length=0, labelright=True)
    if record.diversity:
        axes = panels[-1]
        axes.barh(range(len(tokens)), record.diversity, color="#5a6675")
        axes.set_ylim(len(tokens) - 0.5, -0.5)
        axes.set_yticks(range(len(tokens)), tokens, size=8)
        axes.set_title("diversity\nover all heads", size=9)
        axes.locator_params(axis="x", nbins=2)
        axes.tick_params(labelsize=8, left=False)
        tidy(axes)
    return figure


def _draw(axes: Axes, weights: np.ndarray, shade: str, width: float) -> None:
    sources, targets = np.nonzero(weights >= _FAINTEST)
    lines = [[(0, source), (1, target)] for source, target in zip(sources.tolist(), targets.tolist(), strict=True)]
    if lines:
        opacity = weights[sources, targets].clip(max=1)
        axes.add_collection(LineCollection(lines, colors=shade, alpha=opacity, linewidths=width), autolim=False)
    axes.set(xlim=(0, 1), ylim=(len(weights) - 0.5, -0.5), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
