"""`train`: from a model name and a data set to a saved folder."""

import json
import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from textattack_pad.data import Source, read_examples
from textattack_pad.defenses.defense import accuracy
from textattack_pad.networks.defended_model import DefendedModel
from textattack_pad.processes import Processes
from textattack_pad.registry import DEFENSES
from textattack_pad.settings.common import require_choice
from textattack_pad.settings.training import TrainSettings
from textattack_pad.storage import checkpoint
from textattack_pad.storage.fingerprints import fingerprint
from textattack_pad.training.augmentation import with_adversarial_rows
from textattack_pad.training.progress import PROGRESS_FILE, ProgressFile, remove_unfinished
from textattack_pad.training.trainer import PADTrainer, default_arguments, validation_size
from textattack_pad.validity import data_notes, require_better_than_chance
from textattack_pad.wrappers import PADModelWrapper, textattack_dataset

LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainResult:
    output: Path
    train_rows: int
    validation_rows: int
    accuracy: float
    """On the validation rows, for the checkpoint that was kept."""
    base_accuracy: float | None
    """None when a plain model was fine-tuned."""
    diversity: float | None
    """The mean determinant of PAD Eq. 13 on validation rows, from 0 to 1."""


def train(
    model: str | Path,
    dataset: Source,
    output: str | Path,
    *,
    validation: Source | None = None,
    overwrite: bool = False,
    **options: Any,
) -> TrainResult:
    """Train a defence and save it in `output`. `options` are the fields of `TrainSettings`.

    An interrupted run resumes when it is called again with the same arguments.
    """
    settings, output = TrainSettings(**options), Path(output)
    require_choice("defence", settings.defense, DEFENSES)
    processes = Processes.join()
    with checkpoint.claim_model_folder(output, overwrite, [model, dataset, validation], processes):
        return _train(model, dataset, output, validation, overwrite, settings, processes)


def _train(
    model: str | Path,
    dataset: Source,
    output: Path,
    validation: Source | None,
    overwrite: bool,
    settings: TrainSettings,
    processes: Processes,
) -> TrainResult:
    torch.manual_seed(settings.seed)
    defense = DEFENSES[settings.defense](settings)
    classifier, examples = defense.build(str(model), dataset)
    if validation is None:
        examples, held_out = examples.split(validation_size(len(examples)), settings.seed)
    else:
        held_out = read_examples(validation, classifier.label_names, default_split="validation")
    examples = examples.sample(settings.num_examples, settings.seed)
    for note in data_notes(examples, classifier):
        LOG.warning(note)

    defended = classifier.model if isinstance(classifier.model, DefendedModel) else None
    base_accuracy = None
    if defended:
        base_accuracy = accuracy(classifier.with_model(defended.base), held_out.texts, held_out.labels)
        require_better_than_chance(base_accuracy, held_out)

    unfinished = output.resolve().with_name(f"{output.resolve().name}.unfinished")
    attacks = list(dict.fromkeys(settings.attacks or defense.default_attacks))
    if attacks:
        examples = with_adversarial_rows(examples, classifier, attacks, settings.seed, unfinished)

    arguments = default_arguments(defense, len(examples))
    record = asdict(settings) | {
        "attacks": attacks,
        "epochs": arguments.num_epochs,
        "learning_rate": arguments.learning_rate,
        "train_fingerprint": examples.fingerprint(),
        "validation_fingerprint": held_out.fingerprint(),
    }
    run = json.dumps([record, fingerprint(classifier.model)])
    saved = ProgressFile(unfinished / PROGRESS_FILE, run)
    trainer = PADTrainer(
        PADModelWrapper(classifier),
        train_dataset=textattack_dataset(examples),
        eval_dataset=textattack_dataset(held_out),
        training_args=arguments,
        defense=defense,
    )
    if defended:
        defended.training_record = record
    defense.before_training(classifier, examples, held_out)
    trainer.fit(saved)
    defense.after_training(classifier, held_out)
    best = trainer.validate()

    result = TrainResult(output, len(examples), len(held_out), best.accuracy, base_accuracy, best.diversity)
    if defended:
        defended.training_record |= {name: v for name, v in asdict(result).items() if name != "output"}
    if processes.rank == 0:
        classifier.save_pretrained(output, overwrite)
        remove_unfinished(unfinished)
    processes.wait_for_all()
    return result
