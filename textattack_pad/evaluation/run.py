"""`evaluate`: attack models on the same rows, and write the results."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from textattack_pad import __version__
from textattack_pad.data import Source, read_examples
from textattack_pad.defenses.defense import accuracy
from textattack_pad.evaluation.attempts import Assault, attack_rows
from textattack_pad.evaluation.findings import findings
from textattack_pad.evaluation.journal import Journal, check_destination
from textattack_pad.evaluation.statistics import summarize
from textattack_pad.evaluation.subjects import Model, load_subjects
from textattack_pad.processes import Processes
from textattack_pad.registry import ATTACKS
from textattack_pad.reports.evaluation import evaluation_page
from textattack_pad.results import Evaluation
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.settings.common import require_choice, require_range
from textattack_pad.settings.evaluation import EVALUATION_ROWS
from textattack_pad.storage.files import write_json, write_text
from textattack_pad.validity import data_notes, require_better_than_chance

LOG = logging.getLogger(__name__)


def evaluate(
    models: Model | Sequence[Model] | Mapping[str, Model],
    dataset: Source,
    output: str | Path,
    *,
    attacks: Sequence[str] = (),
    num_examples: int | None = EVALUATION_ROWS,
    max_length: int | None = None,
    precision: str = "auto",
    worst_case_only: bool = False,
    **options: Any,
) -> Evaluation:
    """Write `summary.json`, `examples.jsonl` and `report.html` to `output`. `options` are `AttackSettings` fields.

    A mapping gives the models names. Called again on the same folder, it keeps what is finished, so a run can be
    resumed, or extended with more rows, attacks or models. `worst_case_only` gives the same headline figures sooner:
    it stops attacking a defended model's row once any view has broken it.
    """
    settings, output = AttackSettings(**options), Path(output)
    attacks = [attacks] if isinstance(attacks, str) else list(dict.fromkeys(attacks or ATTACKS))
    for attack in attacks:
        require_choice("attack", attack, ATTACKS)
    require_range("num_examples", num_examples, 1)
    require_choice("precision", precision, ("auto", "fp32"))
    check_destination(output)
    processes = Processes.join()
    if isinstance(models, str) or not isinstance(models, Sequence | Mapping):
        models = [models]
    subjects = load_subjects(models, max_length, precision)

    # Each model reads the labels in its own order.
    by_order = {names: read_examples(dataset, names, "test") for names in {s.classifier.label_names for s in subjects}}
    samples = {s: by_order[s.classifier.label_names].sample(num_examples, settings.seed) for s in subjects}
    first = subjects[0]
    for note in data_notes(samples[first], first.classifier):
        LOG.warning(note)
    for subject, sample in samples.items():
        require_better_than_chance(accuracy(subject.classifier, sample.texts, sample.labels), sample)

    data = by_order[first.classifier.label_names]
    conditions = asdict(settings) | {
        "data": data.fingerprint(),
        "max_length": first.classifier.encoder.max_length,
        "precision": precision,
    }
    identities = {subject.name: f"{subject.classifier.model.identity()} {subject.scores}" for subject in subjects}
    # A base is always attacked under every view, since all its examples are transferred.
    assaults = [
        Assault(subject, attack, asdict(settings), until_broken=worst_case_only and subject.base is not None)
        for attack in attacks
        for subject in subjects
    ]
    attempts = attack_rows(assaults, samples, Journal(output, conditions, identities), processes)
    results = summarize(attempts, {subject.name: subject.base.name if subject.base else None for subject in subjects})
    run = {
        "settings": conditions,
        "models": identities,
        "label_names": {subject.name: list(subject.classifier.label_names) for subject in subjects},
        "rows": list(samples[first].rows),
        "dropped_rows": data.dropped,
        "device": first.classifier.device.type,
        "versions": {"textattack-pad": __version__} | {n: version(n) for n in ("textattack", "torch", "transformers")},
    }
    evaluation = Evaluation(results, findings(results), run)
    if processes.rank == 0:
        write_text(output / "examples.jsonl", "".join(json.dumps(vars(attempt)) + "\n" for attempt in attempts))
        write_json(output / "summary.json", asdict(evaluation))
        write_text(output / "report.html", evaluation_page(evaluation, attempts))
    return evaluation
