"""`train`: from a model name and a data set to a saved folder."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xxhash

from textattack_pad.data import Examples, Source
from textattack_pad.defenses.defense import Defense
from textattack_pad.defenses.figures import Figures, errors_by_chance
from textattack_pad.defenses.yardstick import Yardstick
from textattack_pad.errors import ModelError, PADError
from textattack_pad.lexicon.stopwords import ensure_nltk_stopwords
from textattack_pad.processes import Processes
from textattack_pad.registry import DEFENSES
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.settings.common import require_choice
from textattack_pad.settings.training import TrainSettings
from textattack_pad.storage import checkpoint
from textattack_pad.storage.outputs import require_apart, shareable_name
from textattack_pad.training.loop import Loop, Schedule
from textattack_pad.training.progress import PROGRESS_FILE, ProgressFile, remove_unfinished
from textattack_pad.training.result import Comparison, TrainResult
from textattack_pad.training.rows import split_rows
from textattack_pad.validity import data_notes, require_better_than_chance

LOG = logging.getLogger(__name__)

_AFTER_TRAINING = ("max_clean_loss", "scorer", "device")
"""Settings that may change when a run is resumed."""


def train(
    model: str | Path,
    dataset: Source,
    output: str | Path,
    *,
    validation: Source | None = None,
    overwrite: bool = False,
    tell: Callable[[str], None] = LOG.info,
    **options: Any,
) -> TrainResult:
    """Train a defence and save it in `output`. `options` are the fields of `TrainSettings`.

    `tell` gets remarks along the way, such as what the repair changes. An interrupted run resumes when it is called
    again with the same arguments.
    """
    settings, output, processes = TrainSettings(**options), Path(output), Processes.join()
    require_choice("defence", settings.defense, DEFENSES)
    defense = DEFENSES[settings.defense](settings, tell)
    inputs = [model, dataset, validation, *settings.synonyms]
    with checkpoint.claim_model_folder(output, overwrite, inputs, processes):
        unfinished = output.resolve().with_name(f"{output.resolve().name}.unfinished")
        require_apart(unfinished, inputs)
        torch.manual_seed(settings.seed)
        classifier, examples = defense.build(str(model), dataset)
        if validation is None:
            examples, held_out = split_rows(examples, settings.seed)
        else:
            held_out = classifier.read_examples(validation, default_split="validation")
        run = _Run(defense, classifier, examples.sample(settings.num_examples, settings.seed), held_out, unfinished)
        result = run.harden(output, validation is None) if classifier.model.origin else run.fine_tune(output)
        if processes.rank == 0:
            run.classifier.save_pretrained(output, overwrite)
            remove_unfinished(unfinished)
            with suppress(PADError):  # the stock command needs them before it reads our wrapper
                ensure_nltk_stopwords()
    return result


class _Run:
    def __init__(
        self, defense: Defense, classifier: TorchClassifier, examples: Examples, held_out: Examples, unfinished: Path
    ) -> None:
        self.defense, self.classifier, self.examples, self.held_out = defense, classifier, examples, held_out
        self._unfinished, self._trained_rows = unfinished, len(examples)
        for note in data_notes(examples, classifier):
            LOG.warning(note)

    def fine_tune(self, output: Path) -> TrainResult:
        record = self._fit()
        after = Figures.measure(self.classifier, self.held_out)
        if useless := after.against_commonest_label():
            remove_unfinished(self._unfinished)
            raise ModelError(
                f"{useless} It wasn't saved. Check the labels and the text column, or try more rows, more --epochs "
                f"than {record['epochs']}, or another --learning-rate than {record['learning_rate']:g}."
            )
        return self._result(output, Comparison(None, after), None)

    def harden(self, output: Path, base_may_know_rows: bool) -> TrainResult:
        base = self.classifier.with_model(self.classifier.model.base).remembering()
        before = Figures.measure(base, self.held_out)
        require_better_than_chance(before.accuracy, self.held_out)
        if useless := before.against_commonest_label():
            LOG.warning("%s Hardening won't mend that. Train a better base first.", useless)
        yardstick = (Yardstick.on_training_rows if base_may_know_rows else Yardstick)(base, self.held_out)

        record = self._fit()
        self.classifier = self.defense.finished(self.classifier, self.examples, yardstick)
        answers, rows = yardstick.answers(self.classifier), yardstick.examples
        self._warn_of_losses(yardstick, answers)
        judged = Comparison(Figures.of(yardstick.base_answers, rows), Figures.of(answers, rows))
        after = judged.after if rows is self.held_out else Figures.measure(self.classifier, self.held_out)
        result = self._result(output, Comparison(before, after), judged if base_may_know_rows else None)
        self.classifier.model.training_record = record | {k: v for k, v in asdict(result).items() if k != "output"}
        return result

    def _fit(self) -> dict[str, Any]:
        """Train the network, and return the record of how."""
        defense, settings, examples = self.defense, self.defense.settings, self.examples
        if attacks := list(dict.fromkeys(settings.attacks or defense.default_attacks)):
            from textattack_pad.training.augmentation import with_adversarial_rows  # TextAttack is slow to import

            examples = with_adversarial_rows(examples, self.classifier, attacks, settings.seed, self._unfinished)
        defense.before_training(self.classifier, examples, self.held_out)
        schedule, serving = Schedule.of(defense, len(examples)), self.classifier.serving
        record = vars(settings) | {
            "attacks": attacks,
            "catch": serving.catch,
            "threshold": dict(serving.threshold),
            "synonyms": [shareable_name(path) for path in settings.synonyms],
            "epochs": schedule.epochs,
            "learning_rate": schedule.learning_rate,
            "train_fingerprint": examples.fingerprint(),
            "validation_fingerprint": self.held_out.fingerprint(),
        }
        lists = [xxhash.xxh3_64_hexdigest(Path(path).expanduser().read_bytes()) for path in settings.synonyms]
        run = [record | dict.fromkeys(_AFTER_TRAINING), lists, self.classifier.network_identity()]
        saved = ProgressFile(self._unfinished / PROGRESS_FILE, json.dumps(run))
        Loop(self.classifier, defense, examples, self.held_out, schedule).fit(saved)
        defense.after_training(self.classifier, self.held_out)
        self._trained_rows = len(examples)
        return record

    def _warn_of_losses(self, yardstick: Yardstick, answers: list[int]) -> None:
        names, budget = self.classifier.label_names, self.defense.settings.max_clean_loss
        beyond_chance = yardstick.losses(answers, errors_by_chance(len(names))).round(9)
        figure, label = np.unravel_index(beyond_chance.argmax(), beyond_chance.shape)
        if beyond_chance.max() > budget:
            lost, what = yardstick.losses(answers, 0)[figure, label], ("recall", "precision")[figure]
            LOG.warning("The class %r loses %.1f points of %s, more than --max-clean-loss.", names[label], lost, what)

    def _result(self, output: Path, validation: Comparison, stand_ins: Comparison | None) -> TrainResult:
        accuracies = validation.after.accuracy, validation.before.accuracy if validation.before else None
        diversity = self.defense.diversity(self.classifier, self.held_out.texts)
        rows = self._trained_rows, len(self.held_out)
        return TrainResult(output, *rows, *accuracies, diversity, validation, stand_ins, self.defense.findings)
