"""What the training loop needs from a defence."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from torch import Tensor

from textattack_pad.data import Examples, Source
from textattack_pad.defenses.calibration import fitted_scale
from textattack_pad.defenses.other_labels import OtherLabels
from textattack_pad.defenses.yardstick import Yardstick
from textattack_pad.errors import SettingError
from textattack_pad.lexicon.synonym_lists import Synonyms
from textattack_pad.lexicon.synonym_table import wordnet_synonyms
from textattack_pad.models.classifier import Classifier
from textattack_pad.models.serving import Calibration
from textattack_pad.networks.defended_model import DefendedModel, RetrainedModel
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.pretrained import best_device
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.settings.common import PADConfig
from textattack_pad.settings.training import TrainSettings
from textattack_pad.storage.checkpoint import plain_serving
from textattack_pad.text import Text

LOG = logging.getLogger(__name__)

_SPECIAL_OPTIONS = {
    "attacks": ("--attack", "adv"),
    "synonyms": ("--synonyms", "pad-plus"),
    "protect": ("--protect", "pad-plus"),
}
"""Settings that most defences would silently ignore, each with its option and a defence that takes it."""


@dataclass(frozen=True)
class Step:
    """One batch's result."""

    loss: Tensor
    logits: Tensor
    """The network's `[members, texts, outputs]`, with their gradient."""
    cross_entropy: float
    diversity: float | None = None
    """The mean determinant of Eq. 13, whichever measure the loss uses."""


class Defense(ABC):
    """A subclass gives `step`. `train` calls the other methods in the order in which they stand here."""

    model_class: type[DefendedModel] = RetrainedModel
    learning_rate: float = 2e-5
    own_learning_rates: ClassVar[dict[str, float]] = {}
    """Rates for single weights, by name."""
    epochs: int = 1
    min_steps: int = 100
    """A small data set gets more epochs, to come nearer to this many steps."""
    default_attacks: tuple[str, ...] = ()
    """Attacks whose successes on training rows are added to those rows."""
    takes: tuple[str, ...] = ()
    """Which of the settings `attacks`, `synonyms` and `protect` it uses."""
    trains_on_synonyms = False
    """Whether it needs to move the embeddings of synonyms that its rows lack."""

    def __init__(self, settings: TrainSettings, tell: Callable[[str], None] = LOG.info) -> None:
        for name, (option, taker) in _SPECIAL_OPTIONS.items():
            if getattr(settings, name) and name not in self.takes:
                raise SettingError(f"The defence {settings.defense} has no use for {option}. Drop it, or use {taker}.")
        self.settings, self.tell = settings, tell
        self.other_labels = OtherLabels()
        self.findings: dict[str, Any] = {}
        """JSON values for the model's record. They must hold no text from the rows."""

    def model_config(self) -> PADConfig:
        return PADConfig(members=1, max_length=self.settings.max_length)

    def build(self, model: str, dataset: Source) -> tuple[TorchClassifier, Examples]:
        """The classifier to train, and the data with labels in its order."""
        classifier = self.served(self.model_class.from_base(model, self.model_config())).single_label()
        return classifier, classifier.read_examples(dataset)

    def served(self, network: PlainModel) -> TorchClassifier:
        """`network` on its device, with the user's `catch` and `threshold`, or else those that its base has."""
        network.serving = plain_serving(network.base.config)
        classifier = TorchClassifier(network.to(best_device(self.settings.device)))
        return classifier.with_options(catch=self.settings.catch, threshold=self.settings.threshold)

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:  # noqa: B027
        """Fit the parts that have no weights."""

    def synonyms(self) -> Synonyms:
        """The word swaps that `step` trains on."""
        return wordnet_synonyms() if self.trains_on_synonyms else {}

    def warm_up(self, classifier: TorchClassifier, batches: Iterable[Sequence[Text]]) -> None:  # noqa: B027
        """Set the starting weights, once, before the first step."""

    @abstractmethod
    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        """The loss on one batch."""

    def merit(self, classifier: TorchClassifier, held_out: Examples) -> float:
        """The last checkpoint of the highest merit is kept.

        By default that is simply the last, since clean accuracy would favour the least hardened.
        """
        return 0.0

    def after_training(self, classifier: TorchClassifier, held_out: Examples) -> None:  # noqa: B027
        """Tune whatever the loss doesn't."""

    def finished(self, classifier: TorchClassifier, examples: Examples, yardstick: Yardstick) -> TorchClassifier:
        """The hardened classifier as it is to be served. By default it is only calibrated."""
        scale = fitted_scale(yardstick.logits(classifier), yardstick.labels)
        return classifier.with_serving(replace(classifier.serving, calibration=Calibration(scale)))

    def diversity(self, classifier: TorchClassifier, texts: Sequence[Text]) -> float | None:
        """The mean determinant of PAD Eq. 13, for an ensemble."""
        return None


def plain_step(classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
    """Cross-entropy alone."""
    with mixed_precision(classifier.device):
        logits = classifier.model(**classifier.encode(texts)).logits
    loss = classifier.loss(logits, labels)
    return Step(loss, logits, loss.item())


def accuracy(classifier: Classifier, texts: Sequence[Text], labels: Sequence[int]) -> float:
    return sum(guess == label for guess, label in zip(classifier.predict(texts), labels, strict=True)) / len(labels)
