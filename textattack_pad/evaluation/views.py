"""The views that an attacker can take of a model."""

from collections.abc import Sequence
from typing import Any

import torch

from textattack_pad.models.classifier import Classifier
from textattack_pad.results import View
from textattack_pad.text import Text
from textattack_pad.voting import SCORERS, label_scores, margin_scores
from textattack_pad.wrappers import PADModelWrapper

SEARCH_VIEWS: tuple[View, ...] = ("adaptive", "deployed", "label-only")
"""The strongest first."""


def search_views(classifier: Classifier, with_control: bool) -> tuple[View, ...]:
    """A model without scores has nothing to hide and nothing more to show."""
    if "scores" not in classifier.capabilities:
        return ("deployed",)
    return SEARCH_VIEWS if with_control else SEARCH_VIEWS[:2]


class ViewWrapper(PADModelWrapper):
    """A classifier as one view shows it. Views of one `remembering` classifier share the network's answers."""

    reads_scores = True

    def __init__(self, classifier: Classifier, view: View) -> None:
        super().__init__(classifier)
        self.classifier = classifier
        self._scores = {"adaptive": margin_scores, "deployed": SCORERS[classifier.serves]}.get(view, label_scores)
        self.draw = None if view == "adaptive" and "noise" in classifier.capabilities else 0

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> torch.Tensor:
        classifier = self.classifier
        logits = classifier.decision_logits(text_input_list, classifier.precision, not self.reads_scores, self.draw)
        return torch.from_numpy(self._scores(logits) if self.reads_scores else label_scores(logits))

    def unwrapped(self) -> Classifier:
        return self.classifier
