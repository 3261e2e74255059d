"""What a search may know about its victim besides the answers."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from textattack_pad.attacks.parts.mixture import Mixture
from textattack_pad.models.windows import Span
from textattack_pad.text import Text
from textattack_pad.wrappers import classifier_of


class Insight:
    """Facts that save queries. None of them costs an outside wrapper a query.

    An `adaptive` attacker sees inside the victim. By default that is so unless the wrapper hides its scores.
    """

    def __init__(self, model_wrapper: Any, adaptive: bool | None = None) -> None:
        self.classifier = classifier = classifier_of(model_wrapper)
        shows_scores = classifier.serves == "smooth"
        adaptive = shows_scores if adaptive is None else adaptive
        self.mixture = Mixture(classifier, scorer) if adaptive and (scorer := classifier.serving.scorer) else None
        # An outside model has no module, and would have to be queried to learn its capabilities.
        self._offered = frozenset() if classifier.model is None else classifier.capabilities
        self._uses_gradients = "gradients" in self._offered and (adaptive or shows_scores)

    def readings(self, texts: Sequence[Text]) -> Sequence[Hashable]:
        """Keys that are equal only for texts that the victim's repair, tokenizer and scorer can't tell apart."""
        if not texts or "noise" in self._offered:
            return texts
        classifier, scorer = self.classifier, self.classifier.serving.scorer
        read: Sequence[Hashable] = classifier.prepare(texts)
        if "tokens" in self._offered:
            limit = None if classifier.serving.windows else classifier.max_length
            rows = classifier.tokenizer(read, truncation=bool(limit), max_length=limit, verbose=False).input_ids
            read = list(map(tuple, rows))
        return list(zip(read, map(bytes, scorer.scores(texts)), strict=True)) if scorer else read

    def slopes(self, text: Text, label: int, field: int, spans: Sequence[Span]) -> list[float]:
        """How steeply the network's margin depends on each span of a field. Empty if it gives no gradients."""
        if not (self._uses_gradients and spans):
            return []
        by_character = np.zeros(max(end for _, end in spans))
        for start, end, slope in self.classifier.word_gradients(text, label)[field]:
            by_character[start:end] = by_character[start:end].clip(min=slope)
        return [float(by_character[start:end].max(initial=0)) for start, end in spans]
