"""The one training loop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor
from tqdm import tqdm

from textattack_pad.data import Examples
from textattack_pad.defenses.defense import Defense
from textattack_pad.errors import ModelError
from textattack_pad.networks.tokens import length_batches, row_length
from textattack_pad.processes import Processes
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text, fields
from textattack_pad.training.batches import shuffled_batches
from textattack_pad.training.memory import release_freed_memory
from textattack_pad.training.privacy import rare_tokens_frozen
from textattack_pad.training.progress import Progress, ProgressFile

Batch = tuple[Sequence[Text], Tensor]

_PASS_TOKENS = 2048  # a batch of long texts goes through in parts of this size, which bounds memory
_MIN_CHECKPOINTS = 4
_MOST_EPOCHS = 10
_RELEASE_INTERVAL = 8
_SMOOTHING = 0.9


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_size: int
    seed: int
    warm_up: float = 0.06
    """A number of steps, or below 1 a share of them. It takes a tenth of the run at most."""
    weight_decay: float = 0.01
    patience: float = math.inf
    """The epochs without a better checkpoint after which training stops."""

    @classmethod
    def of(cls, defense: Defense, rows: int) -> Schedule:
        """The user's settings, and the defence's where they give none."""
        settings = defense.settings
        wanted = math.ceil(defense.min_steps / math.ceil(rows / settings.batch_size))
        epochs = settings.epochs or max(defense.epochs, min(wanted, _MOST_EPOCHS))
        return cls(epochs, settings.learning_rate or defense.learning_rate, settings.batch_size, settings.seed)


class Loop:
    """Trains `classifier` on a defence's loss. `optimizer`, `batches` and `loss` may be overridden."""

    def __init__(
        self, classifier: TorchClassifier, defense: Defense, examples: Examples, held_out: Examples, schedule: Schedule
    ) -> None:
        self.classifier, self.defense, self.schedule = classifier, defense, schedule
        self.examples, self.held_out = examples, held_out
        self._processes = Processes.join()
        self._shown: dict[str, float] = {}

    def optimizer(self, steps: int) -> tuple[Any, Any]:
        """AdamW, and its scheduler of linear warm-up and decay."""
        model, schedule, rates = self.classifier.model, self.schedule, self.defense.own_learning_rates
        trainable = [weight for name, weight in model.named_parameters() if weight.requires_grad and name not in rates]
        groups = [
            {"params": [weight for weight in trainable if weight.ndim > 1], "weight_decay": schedule.weight_decay},
            {"params": [weight for weight in trainable if weight.ndim <= 1], "weight_decay": 0.0},
            *({"params": [model.get_parameter(name)], "lr": rate, "weight_decay": 0.0} for name, rate in rates.items()),
        ]
        optimizer = torch.optim.AdamW(groups, lr=schedule.learning_rate, fused=True)
        warm_up = min(schedule.warm_up * (steps if schedule.warm_up < 1 else 1), steps / 10)
        return optimizer, transformers.get_linear_schedule_with_warmup(optimizer, int(warm_up), steps)

    def batches(self, epoch: int) -> Sequence[Batch]:
        lengths = [sum(map(len, fields(text))) for text in self.examples.texts]
        chosen = shuffled_batches(lengths, self.schedule.batch_size, self.schedule.seed * 1000 + epoch)
        return [(rows.texts, torch.tensor(rows.labels)) for rows in map(self.examples.take, chosen)]

    def loss(self, texts: Sequence[Text], labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the logits or answers that it came from."""
        step = self.defense.step(self.classifier, texts, labels.to(self.classifier.device))
        for name, value in (("cross_entropy", step.cross_entropy), ("diversity", step.diversity)):
            if value is not None:
                self._shown[name] = _SMOOTHING * self._shown.get(name, value) + (1 - _SMOOTHING) * value
        return step.loss + self.defense.other_labels.drift(step.logits, texts), step.logits

    def fit(self, saved: ProgressFile | None = None) -> Progress:
        """Train, and leave the best checkpoint in the model."""
        model, schedule, rank = self.classifier.model, self.schedule, self._processes.rank
        self.defense.other_labels.remember(self.classifier, self.examples.texts)
        epoch_steps = math.ceil(len(self.examples) / schedule.batch_size)
        total = epoch_steps * schedule.epochs
        interval = min(epoch_steps, math.ceil(total / _MIN_CHECKPOINTS))
        weights = {name: weight.detach() for name, weight in model.named_parameters() if weight.requires_grad}
        optimizer, scheduler = self.optimizer(total)
        progress = saved.restore(weights, optimizer) if saved else Progress()
        scheduler.last_epoch = progress.step
        batches = self.batches(progress.step // epoch_steps)
        if progress.step == 0:
            self.defense.warm_up(self.classifier, (texts for texts, _ in batches))
        self._processes.copy_from_first(weights.values())

        bar = tqdm(total=total, initial=progress.step, desc="Training", unit="batch", mininterval=1, disable=rank > 0)
        with bar, rare_tokens_frozen(self.classifier, self.examples, self.defense.synonyms):
            while progress.step < total and progress.step - progress.best_step <= schedule.patience * epoch_steps:
                epoch, position = divmod(progress.step, epoch_steps)
                if epoch and not position:
                    batches = self.batches(epoch)
                # Seeded by step, so that a resumed run draws the same noise.
                torch.manual_seed(schedule.seed * 1_000_003 + progress.step + rank * total)
                self._accumulate_gradients(*batches[position])
                optimizer.step()
                torch.autograd.graph.increment_version(list(weights.values()))  # the fused optimizer doesn't
                scheduler.step()
                optimizer.zero_grad()
                progress.step += 1
                if progress.step % interval == 0 or progress.step == total:
                    self._keep_if_best(progress, weights)
                    if saved and rank == 0:
                        saved.save(progress, weights, optimizer)
                if progress.step % _RELEASE_INTERVAL == 0:
                    release_freed_memory()
                bar.set_postfix(self._shown, refresh=False)
                bar.update()

        for name, weight in progress.best_weights.items():
            weights[name].copy_(weight)
        model.eval()
        return progress

    def _accumulate_gradients(self, texts: Sequence[Text], labels: Tensor) -> None:
        model = self.classifier.model.train()
        own = range(len(texts))[self._processes.rank :: self._processes.count]
        lengths = [row_length(row) for row in self.classifier.encoder.rows([texts[i] for i in own])]
        for part in ([own[i] for i in group] for group in length_batches(lengths, _PASS_TOKENS)):
            loss, _ = self.loss([texts[i] for i in part], labels[part])
            (loss * len(part) / len(texts)).backward()
        self._processes.sum_gradients(model.parameters())
        if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise ModelError("Training diverged: a gradient is not finite. Lower the learning rate.")

    def _keep_if_best(self, progress: Progress, weights: dict[str, Tensor]) -> None:
        self.classifier.model.eval()
        merit = self.defense.merit(self.classifier, self.held_out)
        if merit >= progress.best_merit:
            progress.best_merit, progress.best_step = merit, progress.step
            progress.best_weights = {name: weight.to("cpu", copy=True) for name, weight in weights.items()}
