"""Correlations and areas with their intervals, and the paper's per-layer figures."""

from collections import Counter
from collections.abc import Mapping
from math import isnan, nan

import numpy as np
from scipy.stats import bootstrap, mannwhitneyu, norm, spearmanr

from textattack_pad.analysis.likelihood.samples import MIN_SAMPLES
from textattack_pad.analysis.likelihood.scoring import ORIGINAL, Scores
from textattack_pad.reports.likelihood_records import LayerResult, Lengths, LikelihoodResult
from textattack_pad.settings.likelihood import Settings

_Z = float(norm.ppf(0.975))


def spearman(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """Spearman's ρ and its 95% interval, by Fisher's z with variance (1 + ρ²/2) / (n - 3). NaN if undefined."""
    rho = float(spearmanr(x, y).statistic) if len(x) >= MIN_SAMPLES and np.ptp(x) and np.ptp(y) else nan
    if isnan(rho) or abs(rho) >= 1:
        return rho, rho, rho
    reach = _Z * np.sqrt((1 + rho**2 / 2) / (len(x) - 3))
    return rho, float(np.tanh(np.arctanh(rho) - reach)), float(np.tanh(np.arctanh(rho) + reach))


def auroc(positives: np.ndarray, negatives: np.ndarray, seed: int) -> tuple[float, float, float]:
    """The chance that a positive outscores a negative, and its 95% bootstrap interval, which needs two of each."""

    def area(x: np.ndarray, y: np.ndarray, axis: int = -1) -> np.ndarray:
        return mannwhitneyu(x, y, axis=axis, method="asymptotic").statistic / (x.shape[axis] * y.shape[axis])

    value = float(area(positives, negatives))
    if min(len(positives), len(negatives)) < 2:
        return value, nan, nan
    resampled = bootstrap(
        (positives, negatives), area, n_resamples=1000, batch=100, method="percentile", random_state=seed
    )
    return value, float(resampled.confidence_interval.low), float(resampled.confidence_interval.high)


def summarize(model: str, scores: dict[str, Scores]) -> list[LayerResult]:
    """One row for each condition and layer."""
    whole_matrix = 1 / scores[ORIGINAL]["tokens"]  # rows sum to 1, so the paper's A depends on length alone
    results = []
    for key, measures in scores.items():
        for layer in range(measures["token_attention"].shape[1]):
            columns = {name: values[:, layer] for name, values in measures.items() if values.ndim == 2}
            columns |= {"attention": whole_matrix, "likelihood": measures["likelihood"]}
            rho, low, high = spearman(columns["likelihood"], columns["token_attention"])
            spread = ("attention", "token_attention", "sentence_attention", "likelihood")
            results.append(
                LayerResult(
                    model=model,
                    layer=layer,
                    condition=ORIGINAL if key == ORIGINAL else "perturbed",
                    band=None if key == ORIGINAL else key,
                    sentences=len(whole_matrix),
                    rho=rho,
                    rho_low=low,
                    rho_high=high,
                    **{name: float(values.mean(dtype=np.float64)) for name, values in columns.items()},
                    **{f"{name}_std": float(columns[name].std(dtype=np.float64)) for name in spread},
                )
            )
    return results


def result_of(
    scores: Mapping[str, dict[str, Scores]], source: str, samples: int, settings: Settings
) -> LikelihoodResult:
    """From each model's scores."""
    layers = [row for model, conditions in scores.items() for row in summarize(model, conditions)]
    lengths = {
        model: Lengths(*(Counter(conditions[ORIGINAL][name].astype(int).tolist()) for name in ("tokens", "pieces")))
        for model, conditions in scores.items()
    }
    return LikelihoodResult(source, samples, settings, layers, lengths)
