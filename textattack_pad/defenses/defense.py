"""What the trainer needs from a defence."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional as F

from textattack_pad.config import TrainSettings
from textattack_pad.data import Examples, Source
from textattack_pad.ensemble.classifier import Classifier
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
    learning_rate: float
    epochs: int
    min_steps: int
    """A small data set gets more epochs, to come nearer to this many steps."""

    def __init__(self, settings: TrainSettings) -> None:
        self.settings = settings

    @abstractmethod
    def build(self, model: str, dataset: Source) -> tuple[Classifier, Examples]:
        """The classifier to train, and the data with labels in its order."""

    def before_training(self, classifier: Classifier, examples: Examples, held_out: Examples) -> None:  # noqa: B027
        """Fit the parts that have no weights."""

    def after_training(self, classifier: Classifier, held_out: Examples) -> None:  # noqa: B027
        """Take back what turned out to do harm."""

    def warm_up(self, classifier: Classifier, batches: Iterable[Sequence[Text]]) -> None:  # noqa: B027
        """Set the starting weights, once, before the first step."""

    @abstractmethod
    def step(self, classifier: Classifier, texts: Sequence[Text], labels: Tensor) -> Step:
        """The loss on one batch."""

    def validate(self, classifier: Classifier, texts: Sequence[Text], labels: Sequence[int]) -> Validation:
        return Validation(accuracy(classifier, texts, labels))

    def merit(self, validation: Validation) -> float:
        """The checkpoint with the highest merit is kept."""
        return validation.accuracy


def accuracy(classifier: Classifier, texts: Sequence[Text], labels: Sequence[int]) -> float:
    return sum(guess == label for guess, label in zip(classifier.predict(texts), labels, strict=True)) / len(labels)


def mean_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Eq. 9: the mean over members and texts."""
    return F.cross_entropy(logits.float().flatten(0, 1), labels.repeat(len(logits)))
