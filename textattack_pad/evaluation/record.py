"""What a run records about itself, so that it can be repeated and isn't mixed with another."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash

from textattack_pad import __version__
from textattack_pad.data import DataSource, Examples, Source
from textattack_pad.evaluation.names import shown, shown_name
from textattack_pad.evaluation.subjects import Trial
from textattack_pad.settings.attacks import AttackSettings


def conditions(settings: AttackSettings, precision: str) -> dict[str, Any]:
    """The settings that all of a folder's searches share. Lists of words count by their content."""
    files = [Path(name) for name in (*settings.synonyms, settings.vectors) if name and os.path.isfile(name)]
    word_lists = [xxhash.xxh3_64_hexdigest(file.read_bytes()) for file in files]
    return shown(asdict(settings)) | {"word_lists": word_lists, "precision": precision}


def data_fingerprints(trials: Sequence[Trial]) -> set[str]:
    """One for each model's order of labels, and one that is the same in any order."""
    examples = trials[0].examples
    by_appearance = {label: number for number, label in enumerate(dict.fromkeys(examples.labels))}
    neutral = replace(examples, labels=[by_appearance[label] for label in examples.labels])
    return {neutral.fingerprint(), *(trial.data for trial in trials)}


def data_settings(dataset: Source) -> dict[str, Any]:
    if isinstance(dataset, Examples):
        return {"dataset": None}
    source = dataset if isinstance(dataset, DataSource) else DataSource(os.fspath(dataset))
    defaults = asdict(DataSource(source.location))
    options = {name: value for name, value in asdict(source).items() if value != defaults[name]}
    return {"dataset": shown_name(source.location), "data_options": shown(options)}


def run_record(trials: Sequence[Trial], rows: Sequence[int], settings: dict[str, Any], device: str) -> dict[str, Any]:
    first = trials[0]
    return {
        "settings": settings | {"data": first.data, "max_length": first.classifier.max_length},
        "models": {trial.subject.name: trial.subject.identity for trial in trials},
        "label_names": {trial.subject.name: list(trial.classifier.label_names) for trial in trials},
        "thresholds": {trial.subject.name: dict(trial.classifier.serving.threshold) for trial in trials},
        "rows": list(rows),
        "dropped_rows": first.examples.dropped,
        "device": device,
        "versions": {"textattack-pad": __version__} | {n: version(n) for n in ("textattack", "torch", "transformers")},
    }
