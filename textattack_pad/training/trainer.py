"""Our training loop behind the hooks of TextAttack's trainer."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from textattack_pad.data import Examples
from textattack_pad.defenses.defense import Defense, accuracy
from textattack_pad.defenses.pad.defense import PAD
from textattack_pad.errors import DataError, SettingError
from textattack_pad.host import textattack
from textattack_pad.processes import Processes
from textattack_pad.settings.training import TrainSettings
from textattack_pad.storage import checkpoint
from textattack_pad.text import Text, from_fields
from textattack_pad.training.loop import Batch, Loop, Schedule
from textattack_pad.training.progress import Progress
from textattack_pad.training.rows import split_rows
from textattack_pad.wrappers import PADModelWrapper, textattack_dataset

MarkedBatch = tuple[Sequence[Text], Tensor, Tensor]
"""TextAttack's batch: texts, labels, and which rows are adversarial."""


class PADTrainer(textattack.Trainer):
    """Trains a `PADModelWrapper` on cross-entropy minus attention diversity (PAD Eq. 14).

    It takes `textattack.Trainer`'s arguments. `train` leaves the best checkpoint in the model, and saves it to
    `best_model` under `training_args.output_dir`. Pass `defense` for another loss.

    The stock loop isn't used. It drops incomplete accumulation groups, pickles the frozen base, and can't restore the
    best checkpoint. Ours calls `get_optimizer_and_scheduler`, `get_train_dataloader` and `training_step`.
    """

    def __init__(
        self,
        model_wrapper: PADModelWrapper,
        task_type: str = "classification",
        attack: Any = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        training_args: Any = None,
        *,
        diversity_weight: float = 0.1,
        diversity_measure: str = "det",
        defense: Defense | None = None,
    ) -> None:
        if not isinstance(model_wrapper, PADModelWrapper) or task_type != "classification" or not model_wrapper.model:
            raise SettingError("PADTrainer trains a PADModelWrapper for classification. Wrap your ensemble in one.")
        if attack is not None:
            raise SettingError("PADTrainer takes no attack. Use `train` with defense='adv' instead.")
        if not train_dataset:
            raise DataError("There are no training rows. Pass `train_dataset`.")
        self.classifier = model_wrapper.classifier
        settings = TrainSettings(diversity_weight=diversity_weight, diversity_measure=diversity_measure)
        self.defense = defense or PAD(settings)
        examples = self._examples(train_dataset)
        examples, held_out = (examples, self._examples(eval_dataset)) if eval_dataset else split_rows(examples, 0)
        arguments = training_args or _arguments(Schedule.of(self.defense, len(examples)))
        super().__init__(model_wrapper, task_type, None, *map(textattack_dataset, (examples, held_out)), arguments)
        self._loop = _HookedLoop(self, examples, held_out)

    def get_optimizer_and_scheduler(self, model: Any, num_training_steps: int) -> tuple[Any, Any]:
        return Loop.optimizer(self._loop, num_training_steps)

    def get_train_dataloader(
        self, dataset: Any, adv_dataset: Any, batch_size: int, epoch: int = 0
    ) -> list[MarkedBatch]:
        return [_marked(*batch) for batch in Loop.batches(self._loop, epoch)]

    def training_step(self, model: Any, tokenizer: Any, batch: MarkedBatch) -> tuple[Tensor, Tensor, Tensor]:
        """The loss, the predictions and the labels."""
        texts, labels, _ = batch
        loss, logits = Loop.loss(self._loop, texts, labels)
        rule, by_class = self.classifier.rule, self.classifier.head.classes(logits.detach().cpu().double().numpy())
        return loss, torch.tensor(rule.decide(rule.decision_logits(by_class))), labels

    def evaluate_step(self, model: Any, tokenizer: Any, batch: Batch) -> tuple[Tensor, Tensor]:
        return torch.tensor(self.classifier.predict(batch[0])), batch[1]

    def evaluate(self) -> float:
        """Accuracy on the validation rows."""
        self.classifier.model.eval()
        return accuracy(self.classifier, self._loop.held_out.texts, self._loop.held_out.labels)

    def fit(self) -> Progress:
        """`train` without saving."""
        self._loop.schedule = _schedule(self.training_args)  # the caller may have changed them
        return self._loop.fit()

    def train(self) -> Progress:
        destination, processes = Path(self.training_args.output_dir, "best_model"), Processes.join()
        with checkpoint.claim_model_folder(destination, True, [self.classifier.model.base.name_or_path], processes):
            progress = self.fit()
            if processes.rank == 0:
                self.classifier.save_pretrained(destination, overwrite=True)
        return progress

    def _examples(self, dataset: Any) -> Examples:
        rows = [dataset[index] for index in range(len(dataset))]
        texts = [from_fields(list(text.values())) for text, _ in rows]
        return Examples(texts, [label for _, label in rows], self.classifier.label_names)


class _HookedLoop(Loop):
    """Asks the trainer, whose hooks ask `Loop` unless a subclass has replaced them."""

    def __init__(self, trainer: PADTrainer, examples: Examples, held_out: Examples) -> None:
        super().__init__(trainer.classifier, trainer.defense, examples, held_out, _schedule(trainer.training_args))
        self._trainer = trainer

    def optimizer(self, steps: int) -> tuple[Any, Any]:
        return self._trainer.get_optimizer_and_scheduler(self.classifier.model, steps)

    def batches(self, epoch: int) -> list[Batch]:
        marked = self._trainer.get_train_dataloader(self._trainer.train_dataset, None, self.schedule.batch_size, epoch)
        return [(texts, labels) for texts, labels, _ in marked]

    def loss(self, texts: Sequence[Text], labels: Tensor) -> tuple[Tensor, Tensor]:
        return self._trainer.training_step(self.classifier.model, self.classifier.tokenizer, _marked(texts, labels))[:2]


def _marked(texts: Sequence[Text], labels: Tensor) -> MarkedBatch:
    return texts, labels, torch.zeros(len(texts), dtype=torch.bool)


def _schedule(arguments: Any) -> Schedule:
    return Schedule(
        arguments.num_epochs,
        arguments.learning_rate,
        arguments.per_device_train_batch_size * arguments.gradient_accumulation_steps,
        arguments.random_seed,
        arguments.num_warmup_steps,
        arguments.weight_decay,
        arguments.early_stopping_epochs or math.inf,
    )


def _arguments(schedule: Schedule) -> Any:
    return textattack.TrainingArgs(
        num_epochs=schedule.epochs,
        learning_rate=schedule.learning_rate,
        per_device_train_batch_size=schedule.batch_size,
        random_seed=schedule.seed,
        num_warmup_steps=schedule.warm_up,
        weight_decay=schedule.weight_decay,
    )
