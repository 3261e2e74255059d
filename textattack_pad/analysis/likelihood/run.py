"""What the `likelihood` command does, from its inputs to its output folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import xxhash

from textattack_pad.analysis.likelihood.attack_log import read_attack_logs
from textattack_pad.analysis.likelihood.classifier_signals import classifier_signals, locations
from textattack_pad.analysis.likelihood.detection import examine
from textattack_pad.analysis.likelihood.folder import report_folder, shown_names
from textattack_pad.analysis.likelihood.language_model import LanguageModel
from textattack_pad.analysis.likelihood.samples import MIN_SAMPLES, Sample, draw, text_samples, wordnet_samples
from textattack_pad.analysis.likelihood.statistics import result_of
from textattack_pad.analysis.likelihood.store import experiment_key, stored_scores
from textattack_pad.analysis.likelihood.words import choose_layer
from textattack_pad.data import DataSource, Examples, Source, iter_texts
from textattack_pad.errors import SettingError
from textattack_pad.networks.pretrained import best_device
from textattack_pad.processes import Processes
from textattack_pad.reports.likelihood import write_attack_report, write_layer_report
from textattack_pad.reports.likelihood_records import AttackAnalysis, LikelihoodResult
from textattack_pad.settings.common import require_range
from textattack_pad.settings.likelihood import DEFAULT_BAND, DEFAULT_MODEL, Settings
from textattack_pad.storage.outputs import shareable_name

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
    device: str | None = None,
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
    names = shown_names(_checked(models, device))
    parts = {f"{model} {band}": f"{name} {band}" for model, name in names.items() for band in settings.bands}
    with report_folder(output, [*names, dataset], experiment_key(samples, settings), parts, overwrite) as folder:
        kept = folder.output.path / "scores" if folder else None
        scores = {name: stored_scores(model, samples, settings, kept, device) for model, name in names.items()}
        result = result_of(scores, source, len(samples), settings)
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
    device: str | None = None,
) -> AttackAnalysis:
    """Compare the attacked texts in an `evaluate` run's `examples.jsonl` with its clean ones."""
    Settings(masked=masked, precision=precision, seed=seed)  # checks the values
    file = Path(examples, "examples.jsonl") if Path(examples).is_dir() else Path(examples)
    logs, processes = read_attack_logs(file), Processes.join()
    readers, places = _checked(models, device, layer), locations(logs, file.parent)
    names = shown_names([*readers, *places])
    key = xxhash.xxh3_64_hexdigest(ascii([logs, layer, masked, precision, seed]).encode())
    inputs = [file, *readers, *places.values()]
    with report_folder(output, inputs, key, {model: names[model] for model in readers}, overwrite) as folder:
        own = classifier_signals(logs, places, device)
        parts = [
            examine(LanguageModel(model).accelerate(precision, device), logs, own, names, layer, masked, seed)
            for model in readers
        ]
        analysis = AttackAnalysis(
            masked, [row for part in parts for row in part.edits], [row for part in parts for row in part.detection]
        )
        if folder and processes.rank == 0:
            with folder.new_report() as draft:
                write_attack_report(analysis, draft)
    return analysis


def _distinct(values: Models) -> list[str]:
    return list(dict.fromkeys(map(str, [values] if isinstance(values, str | Path) else values)))


def _checked(models: Models, device: str | None, layer: int | None = None) -> list[str]:
    """Open each model in turn, so that an unfit one is refused before the others have taken an hour."""
    best_device(device)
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
        return shareable_name(dataset), text_samples(iter_texts(dataset), seed)
    return "the given texts", text_samples(dataset.texts if isinstance(dataset, Examples) else dataset, seed)
