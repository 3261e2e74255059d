"""The result of analysing a set of sentences."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from textattack_pad.likelihood.scoring import ORIGINAL, Scores
from textattack_pad.likelihood.settings import Settings
from textattack_pad.likelihood.statistics import LayerResult, summarize


@dataclass(frozen=True)
class Lengths:
    """How many sentences have each length in tokens, and how many target words each length in pieces."""

    sentences: Counter[int]
    words: Counter[int]


@dataclass(frozen=True)
class LikelihoodResult:
    source: str
    samples: int
    settings: Settings
    layers: list[LayerResult]
    lengths: dict[str, Lengths]

    @classmethod
    def of(
        cls, scores: Mapping[str, dict[str, Scores]], source: str, samples: int, settings: Settings
    ) -> "LikelihoodResult":
        """From each model's scores."""
        layers = [row for model, conditions in scores.items() for row in summarize(model, conditions)]
        lengths = {
            model: Lengths(*(Counter(conditions[ORIGINAL][name].astype(int).tolist()) for name in ("tokens", "pieces")))
            for model, conditions in scores.items()
        }
        return cls(source, samples, settings, layers, lengths)

    def series(self) -> dict[tuple[str, str | None], list[LayerResult]]:
        """The layers under each model and band. The original sentences have the band None."""
        series: dict[tuple[str, str | None], list[LayerResult]] = {}
        for row in self.layers:
            series.setdefault((row.model, row.band), []).append(row)
        return series

    def strongest(self) -> list[tuple[LayerResult, LayerResult]]:
        """Table 1: original and perturbed rows at the layer of the highest perturbed ρ, for each model and band."""
        series = self.series()
        best = [max(rows, key=lambda row: np.nan_to_num(row.rho, nan=-2)) for (_, band), rows in series.items() if band]
        return [(series[row.model, None][row.layer], row) for row in best]
