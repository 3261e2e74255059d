"""What the trainer needs from a defence."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor
from torch.nn import functional as F

from textattack_pad.data import Examples, Source, read_examples
from textattack_pad.errors import SettingError
from textattack_pad.networks.defended_model import DefendedModel
from textattack_pad.networks.pretrained import best_device
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.settings.common import PADConfig
from textattack_pad.settings.training import TrainSettings
from textattack_pad.text import Text


@dataclass(frozen=True)
class Step:
    """One batch's result."""

    loss: Tensor
    logits: Tensor
    """`[members, texts, classes]`"""
    cross_entropy: float
    diversity: float | None = None
    """The mean determinant of Eq. 13, whichever measure the loss uses."""


@dataclass(frozen=True)
class Validation:
    accuracy: float
    diversity: float | None = None


class Defense(ABC):
    model_class: type[DefendedModel]
    learning_rate: float
    own_learning_rates: ClassVar[dict[str, float]] = {}
    """Rates for single weights, by name."""
    epochs: int
    min_steps: int
    """A small data set gets more epochs, to come nearer to this many steps."""
    default_attacks: tuple[str, ...] = ()
    """Attacks whose successes on training rows are added to those rows."""

    def __init__(self, settings: TrainSettings) -> None:
        if settings.attacks and not self.default_attacks:
            raise SettingError(f"The defence {settings.defense} doesn't train on attacks. Drop --attack, or use adv.")
        self.settings = settings

    def model_config(self) -> PADConfig:
        return PADConfig(members=1, max_length=self.settings.max_length)

    def build(self, model: str, dataset: Source) -> tuple[TorchClassifier, Examples]:
        """The classifier to train, and the data with labels in its order."""
        classifier = TorchClassifier(self.model_class.from_base(model, self.model_config()).to(best_device()))
        return classifier, read_examples(dataset, classifier.label_names)

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:  # noqa: B027
        """Fit the parts that have no weights."""

    def after_training(self, classifier: TorchClassifier, held_out: Examples) -> None:  # noqa: B027
        """Take back what turned out to do harm."""

    def warm_up(self, classifier: TorchClassifier, batches: Iterable[Sequence[Text]]) -> None:  # noqa: B027
        """Set the starting weights, once, before the first step."""

    @abstractmethod
    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        """The loss on one batch."""

    def validate(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Sequence[int]) -> Validation:
        return Validation(accuracy(classifier, texts, labels))

    def merit(self, validation: Validation) -> float:
        """The last checkpoint of the highest merit is kept.

        By default that is simply the last, since clean accuracy would favour the least hardened.
        """
        return 0.0


def plain_step(classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
    """Cross-entropy alone."""
    with mixed_precision(classifier.device):
        logits = classifier.model(**classifier.encode(texts)).logits
    loss = mean_cross_entropy(logits, labels)
    return Step(loss, logits, loss.item())


def accuracy(classifier: TorchClassifier, texts: Sequence[Text], labels: Sequence[int]) -> float:
    return sum(guess == label for guess, label in zip(classifier.predict(texts), labels, strict=True)) / len(labels)


def mean_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Eq. 9: the mean over members and texts."""
    return F.cross_entropy(logits.float().flatten(0, 1), labels.repeat(len(logits)))
