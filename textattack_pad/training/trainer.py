"""TextAttack's trainer, with a defence's loss in its hooks."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from textattack_pad.defenses.defense import Defense, Validation
from textattack_pad.defenses.pad.defense import PAD
from textattack_pad.errors import DataError, ModelError, SettingError
from textattack_pad.host import textattack
from textattack_pad.models.voting import vote
from textattack_pad.networks.tokens import length_batches, row_length
from textattack_pad.processes import Processes
from textattack_pad.settings.training import TrainSettings
from textattack_pad.storage import checkpoint
from textattack_pad.text import Text, fields, from_fields
from textattack_pad.training.batches import shuffled_batches
from textattack_pad.training.memory import release_freed_memory
from textattack_pad.training.progress import Progress, ProgressFile
from textattack_pad.wrappers import PADModelWrapper

Batch = tuple[list[Text], Tensor, Tensor]
"""TextAttack's batch: texts, labels, and which rows are adversarial."""

_PASS_TOKENS = 2048  # a batch of long texts goes through in parts of this size, which bounds memory
_MIN_VALIDATIONS = 4
_RELEASE_INTERVAL = 8
_SMOOTHING = 0.9


class PADTrainer(textattack.Trainer):
    """Trains a `PADModelWrapper` on cross-entropy minus attention diversity (PAD Eq. 14).

    It takes `textattack.Trainer`'s arguments. `train` leaves the best checkpoint in the model, and saves it to
    `best_model` under `training_args.output_dir`. Pass `defense` for another loss.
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
        if not isinstance(model_wrapper, PADModelWrapper) or task_type != "classification":
            raise SettingError("PADTrainer trains a PADModelWrapper for classification. Wrap your ensemble in one.")
        if attack is not None:
            raise SettingError("PADTrainer takes no attack. Use `train` with defense='adv' instead.")
        if not train_dataset:
            raise DataError("There are no training rows. Pass `train_dataset`.")
        settings = TrainSettings(diversity_weight=diversity_weight, diversity_measure=diversity_measure)
        self.defense = defense or PAD(settings)
        if not eval_dataset:
            train_dataset, eval_dataset = _split(train_dataset)
        training_args = training_args or default_arguments(self.defense, len(train_dataset))
        super().__init__(model_wrapper, task_type, None, train_dataset, eval_dataset, training_args)
        self.classifier = model_wrapper.classifier
        self._processes = Processes.join()
        self._shown: dict[str, float] = {}

    def get_optimizer_and_scheduler(self, model: Any, num_training_steps: int) -> tuple[Any, Any]:
        """AdamW with linear warm-up and decay. Warm-up takes a tenth of the run at most."""
        args = self.training_args
        rates = self.defense.own_learning_rates
        trainable = [weight for name, weight in model.named_parameters() if weight.requires_grad and name not in rates]
        groups = [
            {"params": [weight for weight in trainable if weight.ndim > 1], "weight_decay": args.weight_decay},
            {"params": [weight for weight in trainable if weight.ndim <= 1], "weight_decay": 0.0},
            *({"params": [model.get_parameter(name)], "lr": rate, "weight_decay": 0.0} for name, rate in rates.items()),
        ]
        optimizer = torch.optim.AdamW(groups, lr=args.learning_rate, fused=True)
        warmup = args.num_warmup_steps * (num_training_steps if isinstance(args.num_warmup_steps, float) else 1)
        warmup = max(1, min(warmup, num_training_steps / 10))

        def rate(step: int) -> float:
            return min(1, (step + 1) / warmup, (num_training_steps - step) / max(1, num_training_steps - warmup))

        return optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, rate)

    def get_train_dataloader(self, dataset: Any, adv_dataset: Any, batch_size: int, epoch: int = 0) -> list[Batch]:
        texts, labels = _columns(dataset)
        lengths = [sum(map(len, fields(text))) for text in texts]
        return [
            (
                [texts[i] for i in batch],
                torch.tensor([labels[i] for i in batch]),
                torch.zeros(len(batch), dtype=torch.bool),
            )
            for batch in shuffled_batches(lengths, batch_size, self.training_args.random_seed * 1000 + epoch)
        ]

    def training_step(self, model: Any, tokenizer: Any, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The loss, the predictions and the labels."""
        texts, labels, _ = batch
        step = self.defense.step(self.classifier, texts, labels.to(self.classifier.device))
        for name, value in (("cross_entropy", step.cross_entropy), ("diversity", step.diversity)):
            if value is not None:
                self._shown[name] = _SMOOTHING * self._shown.get(name, value) + (1 - _SMOOTHING) * value
        return step.loss, torch.from_numpy(vote(step.logits.detach().float().cpu())), labels

    def evaluate_step(self, model: Any, tokenizer: Any, batch: tuple[Sequence[Text], Tensor]) -> tuple[Tensor, Tensor]:
        return torch.tensor(self.classifier.predict(batch[0])), batch[1]

    def evaluate(self) -> float:
        """Accuracy on the validation rows."""
        return self.validate().accuracy

    def validate(self) -> Validation:
        self.classifier.model.eval()
        return self.defense.validate(self.classifier, *_columns(self.eval_dataset))

    def train(self) -> Progress:
        destination = Path(self.training_args.output_dir, "best_model")
        with checkpoint.claim_model_folder(destination, True, processes=self._processes):
            progress = self.fit()
            if self._processes.rank == 0:
                self.classifier.save_pretrained(destination, overwrite=True)
        return progress

    def fit(self, saved: ProgressFile | None = None) -> Progress:
        """Train, and leave the best checkpoint in the model.

        This replaces the stock loop, which drops incomplete accumulation groups, pickles the frozen base, and can't
        resume or restore the best checkpoint.
        """
        args, model = self.training_args, self.classifier.model
        batch_size = args.per_device_train_batch_size * args.gradient_accumulation_steps
        epoch_steps = math.ceil(len(self.train_dataset) / batch_size)
        total = epoch_steps * args.num_epochs
        interval = min(epoch_steps, math.ceil(total / _MIN_VALIDATIONS))
        weights = {name: weight.detach() for name, weight in model.named_parameters() if weight.requires_grad}
        optimizer, scheduler = self.get_optimizer_and_scheduler(model, total)
        progress = saved.restore(weights, optimizer) if saved else Progress()
        scheduler.last_epoch = progress.step
        patience = (args.early_stopping_epochs or math.inf) * epoch_steps
        batches = self.get_train_dataloader(self.train_dataset, None, batch_size, progress.step // epoch_steps)
        if progress.step == 0:
            self.defense.warm_up(self.classifier, (texts for texts, _, _ in batches))
        self._processes.copy_from_first(weights.values())

        rank = self._processes.rank
        with tqdm(
            total=total, initial=progress.step, desc="Training", unit="batch", mininterval=1, disable=rank > 0
        ) as bar:
            while progress.step < total and progress.step - progress.best_step <= patience:
                epoch, position = divmod(progress.step, epoch_steps)
                if epoch and not position:
                    batches = self.get_train_dataloader(self.train_dataset, None, batch_size, epoch)
                # Seeded by step, so that a resumed run draws the same noise.
                torch.manual_seed(args.random_seed * 1_000_003 + progress.step + rank * total)
                self._accumulate_gradients(batches[position])
                optimizer.step()
                torch.autograd.graph.increment_version(list(weights.values()))  # the fused optimizer doesn't
                scheduler.step()
                optimizer.zero_grad()
                progress.step += 1
                if progress.step % interval == 0 or progress.step == total:
                    self._keep_if_best(progress, weights)
                    if saved and progress.step < total and rank == 0:
                        saved.save(progress, weights, optimizer)
                if progress.step % _RELEASE_INTERVAL == 0:
                    release_freed_memory()
                bar.set_postfix(self._shown, refresh=False)
                bar.update()

        for name, weight in progress.best_weights.items():
            weights[name].copy_(weight)
        model.eval()
        return progress

    def _accumulate_gradients(self, batch: Batch) -> None:
        texts, labels, adversarial = batch
        model = self.classifier.model.train()
        own = range(len(texts))[self._processes.rank :: self._processes.count]
        lengths = [row_length(row) for row in self.classifier.encoder.rows([texts[i] for i in own])]
        for part in ([own[i] for i in group] for group in length_batches(lengths, _PASS_TOKENS)):
            piece = ([texts[i] for i in part], labels[part], adversarial[part])
            loss, _, _ = self.training_step(model, self.classifier.tokenizer, piece)
            (loss * len(part) / len(texts)).backward()
        self._processes.sum_gradients(model.parameters())
        if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise ModelError("Training diverged: a gradient is not finite. Lower the learning rate.")

    def _keep_if_best(self, progress: Progress, weights: dict[str, Tensor]) -> None:
        validation = self.validate()
        self._shown["validation_accuracy"] = validation.accuracy
        if progress.best is None or self.defense.merit(validation) >= self.defense.merit(progress.best):
            progress.best, progress.best_step = validation, progress.step
            progress.best_weights = {name: weight.to("cpu", copy=True) for name, weight in weights.items()}


def default_arguments(defense: Defense, rows: int) -> Any:
    """The `textattack.TrainingArgs` for a defence's settings."""
    settings = defense.settings
    wanted = math.ceil(defense.min_steps / math.ceil(rows / settings.batch_size))
    return textattack.TrainingArgs(
        num_epochs=settings.epochs or max(defense.epochs, min(wanted, 10)),
        learning_rate=settings.learning_rate or defense.learning_rate,
        num_warmup_steps=0.06,
        per_device_train_batch_size=settings.batch_size,
        random_seed=settings.seed,
    )


def validation_size(rows: int) -> int:
    """How many rows to hold out when the user gives none."""
    if rows < 2:
        raise DataError("One row can't be split for training and validation. Add rows, or give validation data.")
    return min(math.ceil(rows / 10), 500)


def _columns(dataset: Any) -> tuple[list[Text], list[int]]:
    rows = [dataset[index] for index in range(len(dataset))]
    return [from_fields(list(text.values())) for text, _ in rows], [label for _, label in rows]


def _split(dataset: Any) -> tuple[Any, Any]:
    rows = list(zip(*_columns(dataset), strict=True))
    order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(0)).tolist()
    held_out = validation_size(len(rows))
    rest, validation = (
        textattack.datasets.Dataset([rows[i] for i in part], dataset.input_columns)
        for part in (order[held_out:], order[:held_out])
    )
    return rest, validation
