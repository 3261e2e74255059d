"""Per-sentence scores on disk, so that a stopped run resumes and a finished one can be extended."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import xxhash

from textattack_pad.analysis.likelihood.folder import FORMAT_VERSION
from textattack_pad.analysis.likelihood.language_model import LanguageModel
from textattack_pad.analysis.likelihood.samples import Sample
from textattack_pad.analysis.likelihood.scoring import ORIGINAL, Scores, score
from textattack_pad.processes import Processes
from textattack_pad.settings.likelihood import Settings
from textattack_pad.writing import staged


def experiment_key(samples: Sequence[Sample], settings: Settings) -> str:
    """A hash of everything but the model and the band that decides the scores."""
    digest = xxhash.xxh3_64(json.dumps([FORMAT_VERSION, settings.masked, settings.precision, settings.seed]).encode())
    for sample in samples:
        digest.update(json.dumps(sample).encode())
    return digest.hexdigest()


def stored_scores(
    name: str, samples: Sequence[Sample], settings: Settings, folder: Path | None, device: str | None = None
) -> dict[str, Scores]:
    """`score`, computing only the bands that `folder` lacks for these very weights, samples and settings."""
    model, processes = LanguageModel(name), Processes.join()
    if folder is None:
        return score(model.accelerate(settings.precision, device), samples, settings)
    stem = f"{model.fingerprint()[:16]}-{experiment_key(samples, settings)}"
    paths = {key: folder / f"{stem}-{key}.npz" for key in (ORIGINAL, *settings.bands)}
    scores = {key: _read(path) for key, path in paths.items()}
    missing = tuple(band for band in settings.bands if not (scores[band] and scores[ORIGINAL]))
    processes.wait_for_all()  # every process must find the same bands missing
    if missing:
        model.accelerate(settings.precision, device)
        for key, measures in score(model, samples, replace(settings, bands=missing)).items():
            scores[key] = measures
            if processes.rank == 0:
                with staged(paths[key]) as draft:
                    np.savez(draft, **measures)  # type: ignore[arg-type]
    return scores


def _read(path: Path) -> Scores:
    """Nothing if the file is absent or damaged."""
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except OSError, ValueError, EOFError, BadZipFile:
        return {}
