"""A model with a word scorer, seen as its two parts.

The model adds the network's *squashed* answer to the scorer's. While the network is sure, the squashing hides its
slope, so a search on the served scores would attack the scorer alone.
"""

from collections.abc import Sequence

import numpy as np

from textattack_pad.models.certainty import settled_labels
from textattack_pad.models.classifier import Classifier
from textattack_pad.models.decision import Argmax
from textattack_pad.scorer.word_scorer import WordScorer
from textattack_pad.text import Text
from textattack_pad.voting import smooth_scores


class Mixture:
    """Answers as served, and remembers the parts of each answer to the current row."""

    def __init__(self, classifier: Classifier, scorer: WordScorer) -> None:
        self._classifier, self._scorer = classifier, scorer
        self._parts: dict[Text, tuple[np.ndarray, np.ndarray]] = {}

    def begin(self, original: Text, label: int) -> None:
        self._original, self._label, self._parts = original, label, {}

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        """`[texts, classes]`, whose argmax is the served label."""
        decision, scores, network = self._classifier.decision_parts(texts, self._classifier.precision)
        assert scores is not None
        self._parts.update(zip(texts, zip(scores, network.swapaxes(0, 1), strict=True), strict=True))
        return smooth_scores(decision)

    def harm(self, texts: Sequence[Text], weighting: float) -> np.ndarray:
        """Minus the label's lead in the unsquashed sum, for texts that were answered.

        At a `weighting` of 1, turning the network right round counts for as much as it does in the served model.
        """
        scores, network = self._stacked(texts)
        swing = abs(self._lead(self._stacked([self._original])[1])[0]) + 2 * self._scorer.temperature
        return -self._lead(scores + weighting * 2 * self._scorer.weight / swing * network)

    def scorer_harms(self, texts: Sequence[Text]) -> np.ndarray:
        """`[aims, texts]`: minus the label's lead in the scorer alone, minus its evidence, and each rival's evidence.

        It asks nothing of the network, so it isn't a query.
        """
        scores = self._scorer.scores(texts)
        return np.vstack([-self._lead(scores[None]), -scores[:, self._label], np.delete(scores, self._label, 1).T])

    def network_matters(self) -> bool:
        """Whether the network, at its worst, could flip any text that was answered."""
        classifier, scores = self._classifier, self._stacked(list(self._parts))[0]
        return bool((settled_labels(scores, scores, classifier.serving, classifier.rule) != self._label).any())

    def _stacked(self, texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        """The scorer's `[texts, classes]` and the network's `[members, texts, classes]`."""
        scores, network = zip(*(self._parts[text] for text in texts), strict=True)
        return np.array(scores), np.stack(network, axis=1)

    def _lead(self, logits: np.ndarray) -> np.ndarray:
        return Argmax().margin(logits, [self._label] * logits.shape[1])
