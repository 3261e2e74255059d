"""Table 1 of the attention-likelihood paper beside ours. Scores are kept under OUTPUT, so a stopped run resumes.

python benchmarks/likelihood_paper.py table OUTPUT       all of WordNet, one band per model; also writes the report
python benchmarks/likelihood_paper.py bands OUTPUT       every band, on a subsample
python benchmarks/likelihood_paper.py precision OUTPUT   bf16 against fp32, on the same subsample
python benchmarks/likelihood_paper.py marks OUTPUT       how often the out-of-context mark is right
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from textattack_pad.analysis.likelihood.samples import Sample, draw, wordnet_samples
from textattack_pad.analysis.likelihood.scoring import ORIGINAL, Scores
from textattack_pad.analysis.likelihood.statistics import auroc, result_of, summarize
from textattack_pad.analysis.likelihood.store import stored_scores
from textattack_pad.analysis.likelihood.words import OUT_OF_CONTEXT
from textattack_pad.reports.likelihood import write_layer_report
from textattack_pad.reports.likelihood_records import LayerResult
from textattack_pad.settings.likelihood import BANDS, DEFAULT_MODEL, Settings

SUBSAMPLE = 1000


class Published(NamedTuple):
    """A row of the paper's Table 1. The paper doesn't name its bands; `band` is the nearest in the `bands` table."""

    model: str
    layer: int
    band: str
    original: tuple[float, float, float]
    perturbed: tuple[float, float, float]
    p_value: float


PAPER = {
    "BERT": Published("google-bert/bert-base-uncased", 9, "lowest", (0.075, 0.664, 0.095), (0.063, 0.096, 0.643), 0.52),
    "DistilBERT": Published(
        "distilbert/distilbert-base-uncased", 4, "lowest", (0.065, 0.785, 0.033), (0.045, 0.017, 0.688), 0.55
    ),
    "RoBERTa": Published("FacebookAI/roberta-base", 11, "top", (0.124, 0.938, 0.247), (0.043, 0.072, 0.802), 0.54),
    "XLM-R": Published("FacebookAI/xlm-roberta-base", 11, "middle", (0.132, 0.943, 0.332), (0.051, 0.017, 0.767), 0.48),
    "RoBERTa-large": Published(
        "FacebookAI/roberta-large", 23, "top", (0.134, 0.947, 0.183), (0.046, 0.055, 0.823), 0.56
    ),
}


def show(headers: list[str], rows: list[list[object]]) -> None:
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True), end="\n\n")


def figures(row: LayerResult) -> list[str]:
    return [f"{value:.3f}" for value in (row.token_attention, row.likelihood, row.rho)]


def at_layer(scores: dict[str, Scores], layer: int) -> list[LayerResult]:
    return [row for row in summarize("", scores) if row.layer == layer]


def table(samples: list[Sample], output: Path) -> None:
    scores = {
        name: stored_scores(paper.model, samples, Settings((paper.band,), precision="bf16"), output / "scores")
        for name, paper in PAPER.items()
    }
    result = result_of(scores, "WordNet's examples", len(samples), Settings(precision="bf16"))
    write_layer_report(result, output)
    compared, spread = [], []
    for (name, paper), (_, strongest) in zip(PAPER.items(), result.strongest(), strict=True):
        before, after = at_layer(scores[name], paper.layer)
        for row, published in ((before, paper.original), (after, paper.perturbed)):
            cells = [f"{ours} ({theirs:.3f})" for ours, theirs in zip(figures(row), published, strict=True)]
            compared.append([name, row.layer, row.band or ORIGINAL, *cells, f"{row.rho_low:.3f} to {row.rho_high:.3f}"])
        shift = [f"{value:z.3f}" for value in (after.evenness, after.moved, after.moved_to_special)]
        spread.append([name, f"{after.mann_whitney_p:.2f} ({paper.p_value})", *shift])
        print(f"{name}: {after.sentences} sentences, strongest at layer {strongest.layer}")
    show(["Model", "Layer", "Band", "Token attention", "Likelihood", "ρ", "95% interval of ρ"], compared)
    show(["Model", "Mann-Whitney p", "Evenness", "Gained by other tokens", "Of which by special tokens"], spread)


def bands(samples: list[Sample], output: Path) -> None:
    rows = []
    for name, paper in PAPER.items():
        scores = stored_scores(paper.model, samples, Settings(BANDS, precision="bf16"), output / "scores")
        cells = [" / ".join(figures(row)[1:]) for row in at_layer(scores, paper.layer)[1:]]
        rows.append([name, *cells, "{:.3f} / {:.3f}".format(*paper.perturbed[1:])])
    show(["Likelihood / ρ", *BANDS, "Paper"], rows)


def precision(samples: list[Sample], output: Path) -> None:
    rows = []
    for name, paper in PAPER.items():
        runs = (
            stored_scores(paper.model, samples, Settings((paper.band,), precision=kind), output / "scores")
            for kind in ("bf16", "fp32")
        )
        pairs = zip(*(summarize(name, scores) for scores in runs), strict=True)
        gaps = {(half.band, half.layer): abs(half.rho - full.rho) for half, full in pairs}
        cells = [
            f"{gaps[band, paper.layer]:.3f} / {max(gap for key, gap in gaps.items() if key[0] == band):.3f}"
            for band in (None, paper.band)
        ]
        rows.append([name, *cells])
    show(["Change in ρ at Table 1's layer / at worst", "Original", "Perturbed"], rows)


def marks(samples: list[Sample], output: Path) -> None:
    """How well each likelihood tells a sentence's own word from another sentence's, put in its place."""
    swapped = [
        Sample(text[:start] + other.text[other.start : other.end] + text[end:], start, start + other.end - other.start)
        for (text, start, end), other in zip(samples, samples[1:] + samples[:1], strict=True)
    ]
    for masked in (False, True):
        own, foreign = (
            stored_scores(DEFAULT_MODEL, side, Settings(masked=masked), output / "scores")[ORIGINAL]["likelihood"]
            for side in (samples, swapped)
        )
        print(f"masked={masked}: AUROC {auroc(own, foreign, seed=0)[0]:.2f}")
    print(
        f"Marked: {(foreign < OUT_OF_CONTEXT).mean():.0%} of swapped words, {(own < OUT_OF_CONTEXT).mean():.0%} of own"
    )


def main() -> None:
    parts = {"table": table, "bands": bands, "precision": precision, "marks": marks}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    samples = draw(wordnet_samples(), None if arguments.part == "table" else SUBSAMPLE, seed=0)
    parts[arguments.part](samples, arguments.output)


if __name__ == "__main__":
    main()
