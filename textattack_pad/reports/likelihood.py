"""The files that `likelihood` writes: its pages, tables and figures."""

import csv
from collections.abc import Sequence
from dataclasses import asdict
from math import isnan
from pathlib import Path
from typing import Any

from textattack_pad.reports.likelihood_plots import correlation_figure, lengths_figure
from textattack_pad.reports.likelihood_records import SIGNALS, AttackAnalysis, DetectionResult, LikelihoodResult
from textattack_pad.reports.page import render
from textattack_pad.reports.plots import png_bytes, png_uri

REPORT_FILES = ("report.html", "layers.csv", "correlation.png", "lengths.png", "edits.csv", "detection.csv")


def write_layer_report(result: LikelihoodResult, folder: Path) -> None:
    _write_csv(folder / "layers.csv", result.layers)
    images = {}
    for name, draw in (("correlation", correlation_figure), ("lengths", lengths_figure)):
        png = png_bytes(draw(result))
        (folder / f"{name}.png").write_bytes(png)
        images[name] = png_uri(png)
    page = render("likelihood.html", result=result, images=images, number=number)
    (folder / "report.html").write_text(page, encoding="utf-8")


def write_attack_report(analysis: AttackAnalysis, folder: Path) -> None:
    _write_csv(folder / "edits.csv", analysis.edits)
    _write_csv(folder / "detection.csv", analysis.detection)
    values = {"analysis": analysis, "detection": detection_table(analysis), "signals": SIGNALS, "number": number}
    (folder / "report.html").write_text(render("likelihood_attacks.html", **values), encoding="utf-8")


def detection_table(analysis: AttackAnalysis) -> dict[tuple[str, str, str], dict[str, DetectionResult]]:
    """The signals side by side, for each language model, classifier and attack."""
    table: dict[tuple[str, str, str], dict[str, DetectionResult]] = {}
    for row in analysis.detection:
        table.setdefault((row.model, row.classifier, row.attack), {})[row.signal] = row
    return table


def number(value: float | None, spec: str = ".3f") -> str:
    """A dash where the figure is undefined."""
    return "–" if value is None or isnan(value) else format(value, f"z{spec}")


def _write_csv(path: Path, records: Sequence[Any]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(asdict(records[0]))
        writer.writerows(map(_cell, asdict(record).values()) for record in records)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:.6g}"
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
