"""Adversarial training: fine-tuning on the training rows and on successful attacks on a quarter of them."""

from collections.abc import Sequence

from torch import Tensor

from textattack_pad.defenses.defense import Defense, Step, plain_step
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text


class AdversarialTraining(Defense):
    epochs = 2
    default_attacks = ("textfooler",)
    takes = ("attacks",)

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        return plain_step(classifier, texts, labels)
