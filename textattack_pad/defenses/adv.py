"""Adversarial training: fine-tuning on the training rows and on successful attacks on a quarter of them."""

from collections.abc import Sequence

from torch import Tensor

from textattack_pad.defenses.defense import Defense, Step, plain_step
from textattack_pad.networks.defended_model import RetrainedModel
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text


class AdversarialTraining(Defense):
    model_class = RetrainedModel
    learning_rate = 2e-5
    epochs = 2
    min_steps = 100
    default_attacks = ("textfooler",)

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        return plain_step(classifier, texts, labels)
