"""What the `likelihood` command does, from its inputs to its output folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import xxhash

from textattack_pad.data import DataSource, Examples, Source, iter_texts
from textattack_pad.errors import SettingError
from textattack_pad.likelihood.attack_log import read_attack_logs
from textattack_pad.likelihood.detection import AttackAnalysis, classifier_signals, examine
from textattack_pad.likelihood.language_model import LanguageModel
from textattack_pad.likelihood.result import LikelihoodResult
from textattack_pad.likelihood.samples import MIN_SAMPLES, Sample, draw, text_samples, wordnet_samples
from textattack_pad.likelihood.settings import DEFAULT_BAND, DEFAULT_MODEL, Settings
from textattack_pad.likelihood.store import experiment_key, stored_scores
from textattack_pad.likelihood.words import choose_layer
from textattack_pad.processes import Processes
from textattack_pad.reports.likelihood import write_attack_report, write_layer_report
from textattack_pad.reports.likelihood_folder import ReportFolder
from textattack_pad.settings.common import require_range

Models = str | Path | Sequence[str | Path]


def analyze_likelihood(
    models: Models = DEFAULT_MODEL,
    output: str | Path | None = None,
    *,
    dataset: Source | Sequence[str] | None = None,
    num_examples: int | None = None,
    bands: str | Sequence[str] = DEFAULT_BAND,
    masked: bool = False,
    precision: str = "fp32",
    seed: int = 0,
    overwrite: bool = False,
) -> LikelihoodResult:
    """Relate likelihood to self-attention at every layer, before and after a likelihood-guided change.

    Args:
        models: Masked language models, as Hub names or folders.
        output: A folder for the report and for the scores that let a run resume. With None, nothing is written.
        dataset: A data set or a list of texts. By default, WordNet's examples.
        bands: Which replacements to try: the `lowest` token, or one from the `bottom`, `middle` or `top` third.
        masked: Read likelihoods with the word hidden. The paper reads them with the word in view.
    """
    settings = Settings(tuple(_distinct(bands)), masked, precision, seed)
    require_range("num_examples", num_examples, MIN_SAMPLES)
    source, stream = _samples(dataset, seed)
    samples = draw(stream, num_examples, seed)
    processes = Processes.join()
    names = _checked(models)
    folder = None
    if output is not None:
        parts = [f"{name} {band}" for name in names for band in settings.bands]
        with processes.first_goes_first():
            folder = ReportFolder(Path(output), experiment_key(samples, settings), parts, overwrite)
    scores = {
        name: stored_scores(name, samples, settings, folder.path / "scores" if folder else None) for name in names
    }
    result = LikelihoodResult.of(scores, source, len(samples), settings)
    if folder and processes.rank == 0:
        with folder.new_report() as draft:
            write_layer_report(result, draft)
    return result


def analyze_attacks(
    examples: str | Path,
    models: Models = DEFAULT_MODEL,
    output: str | Path | None = None,
    *,
    layer: int | None = None,
    masked: bool = False,
    precision: str = "fp32",
    seed: int = 0,
    overwrite: bool = False,
) -> AttackAnalysis:
    """Compare the attacked texts in an `evaluate` run's `examples.jsonl` with its clean ones."""
    Settings(masked=masked, precision=precision, seed=seed)  # checks the values
    logs = read_attack_logs(Path(examples))
    names = _checked(models, layer)
    folder = None
    if output is not None:
        key = xxhash.xxh3_64_hexdigest(ascii([logs, layer, masked, precision, seed]).encode())
        folder = ReportFolder(Path(output), key, names, overwrite)
    own = classifier_signals(logs)
    parts = [examine(LanguageModel(name).accelerate(precision), logs, own, layer, masked, seed) for name in names]
    analysis = AttackAnalysis(
        masked, [row for part in parts for row in part.edits], [row for part in parts for row in part.detection]
    )
    if folder:
        with folder.new_report() as draft:
            write_attack_report(analysis, draft)
    return analysis


def _distinct(values: Models) -> list[str]:
    return list(dict.fromkeys(map(str, [values] if isinstance(values, str | Path) else values)))


def _checked(models: Models, layer: int | None = None) -> list[str]:
    """Open each model in turn, so that an unfit one is refused before the others have taken an hour."""
    names = _distinct(models)
    if not names:
        raise SettingError(f"No model was given. Name a masked language model, such as {DEFAULT_MODEL}.")
    for name in names:
        choose_layer(LanguageModel(name), layer)
    return names


def _samples(dataset: Source | Sequence[str] | None, seed: int) -> tuple[str, Iterable[Sample]]:
    """What to call the data, and its samples."""
    if dataset is None:
        return "WordNet's examples", wordnet_samples()
    if isinstance(dataset, str | Path | DataSource):
        return str(getattr(dataset, "location", dataset)), text_samples(iter_texts(dataset), seed)
    return "the given texts", text_samples(dataset.texts if isinstance(dataset, Examples) else dataset, seed)
