"""Holding a multi-label model's other labels still while one of them is trained."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.models.classifier import Classifier
from textattack_pad.text import Text


class OtherLabels:
    """The rows say nothing of the other labels, so those are distilled from the untrained network."""

    def __init__(self) -> None:
        self._others: list[int] = []
        self._logits: dict[Text, np.ndarray] = {}

    def remember(self, classifier: Classifier, texts: Iterable[Text]) -> None:
        """Note the base's answers, before any weight moves. A model without other labels isn't asked."""
        head = classifier.head
        self._others = [] if head.focus is None else [i for i in range(len(head.outputs)) if i != head.focus]
        if self._others:
            distinct = list(dict.fromkeys(texts))
            base = classifier.with_model(classifier.model.base)  # type: ignore[attr-defined]
            (logits,) = base.network_logits(distinct, "fp32", False, 0).values
            self._logits = dict(zip(distinct, logits[:, self._others], strict=True))

    def drift(self, logits: Tensor, texts: Sequence[Text]) -> Tensor | float:
        """A loss on the network's `[members, texts, outputs]` that is least where it answers as it did.

        It compares logits, since the probabilities of rare labels are too near 0 to show them move.
        """
        if not self._others:
            return 0.0
        before = torch.from_numpy(np.stack([self._logits[text] for text in texts])).to(logits.device)
        return F.huber_loss(logits[..., self._others].float(), before.expand(len(logits), -1, -1))
