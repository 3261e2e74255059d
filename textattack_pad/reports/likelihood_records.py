"""What the likelihood reports are drawn from."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from textattack_pad.settings.likelihood import Settings

SIGNALS = ("likelihood", "self-attention", "disagreement", "confidence")


@dataclass(frozen=True)
class LayerResult:
    """A row of `layers.csv`: means over sentences, as in Tables 3 and 4. The last four need a changed sentence."""

    model: str
    layer: int
    condition: str
    band: str | None
    sentences: int
    attention: float
    attention_std: float
    token_attention: float
    token_attention_std: float
    sentence_attention: float
    sentence_attention_std: float
    likelihood: float
    likelihood_std: float
    rho: float
    rho_low: float
    rho_high: float
    mann_whitney_p: float | None = None
    evenness: float | None = None
    moved: float | None = None
    moved_to_special: float | None = None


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


@dataclass(frozen=True)
class EditResult:
    """A row of `edits.csv`: means over the stretches of words that an attack replaced."""

    model: str
    layer: int
    classifier: str
    attack: str
    edits: int
    pieces_before: float
    pieces_after: float
    likelihood_before: float
    likelihood_after: float
    likelihood_fell: float
    attention_before: float
    attention_after: float
    attention_fell: float
    rho: float
    rho_low: float
    rho_high: float


@dataclass(frozen=True)
class DetectionResult:
    """A row of `detection.csv`."""

    model: str
    classifier: str
    attack: str
    signal: str
    attacked: int
    clean: int
    auroc: float
    auroc_low: float
    auroc_high: float


@dataclass(frozen=True)
class AttackAnalysis:
    masked: bool
    edits: list[EditResult]
    detection: list[DetectionResult]
