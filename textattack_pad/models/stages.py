"""The stages between texts and calibrated logits: repair, windows, the network, the word scorer and calibration."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textattack_pad.models import windows
from textattack_pad.models.certainty import settled_labels
from textattack_pad.models.close_calls import Logits, rechecked
from textattack_pad.models.decision import Argmax
from textattack_pad.text import Text

if TYPE_CHECKING:
    from textattack_pad.models.classifier import Classifier

Memory = dict[Any, dict[Text, tuple[np.ndarray, float | None]]]
"""The network's answer to each prepared text, under each way of asking."""


class Parts(NamedTuple):
    """An answer, and the two parts that it was mixed from."""

    decision_logits: np.ndarray
    scores: np.ndarray | None
    """The word scorer's `[texts, classes]`, if there is one."""
    network_logits: np.ndarray
    """`[members, texts, classes]`, neither squashed nor calibrated."""


class Run:
    """One question put to a classifier. The arguments are as in `Classifier.network_logits`."""

    def __init__(self, classifier: Classifier, texts: Sequence[Text], draw: int | None) -> None:
        self._classifier, self._texts, self._draw = classifier, texts, draw
        self._memory: Memory = {} if classifier.memory is None else classifier.memory
        scorer = classifier.serving.scorer
        self.scores: np.ndarray | None = scorer.scores(texts) if scorer else None

    def calibrated(self, precision: str, until_decided: bool) -> np.ndarray:
        """Float64 `[members, texts, classes]`, whose labels are those of float32."""
        classifier, serving = self._classifier, self._classifier.serving
        argmax_decides = classifier.rule == Argmax() and not (serving.scorer or serving.calibration.bias)
        skip_members = until_decided and argmax_decides and classifier.members > 1
        asked = np.arange(len(self._texts))
        logits = np.zeros((classifier.members, len(asked), len(classifier.label_names)))
        if until_decided and self.scores is not None and not classifier.head.is_multi_label:
            logits = self.finish(asked, logits)  # as if the network had no opinion
            asked = np.flatnonzero(settled_labels(self.scores, self.scores, serving, classifier.rule) < 0)

        def mixed(rows: Any, precision: str) -> Logits:
            values, spread = self.network(asked[rows], precision, skip_members)
            squashing = serving.scorer.weight / (2 * serving.scorer.temperature) if serving.scorer else 1
            slope = serving.calibration.scale * squashing
            slope = max(slope, 1) if classifier.head.is_multi_label else slope
            return Logits(self.finish(asked[rows], values), None if spread is None else slope * spread)

        if len(asked):
            rough = mixed(slice(None), precision)
            logits[:, asked] = rechecked(rough, lambda rows: mixed(rows, "fp32").values, classifier.rule, precision)
        return logits

    def network(self, rows: Any, precision: str, skip_members: bool = False) -> Logits:
        """The network's logits by class for the texts at `rows`, with each text's windows combined."""
        prepared = self._classifier.prepare(self._texts[row] for row in rows)
        known = self._memory.setdefault((precision, skip_members, self._draw), {})
        if new := [text for text in dict.fromkeys(prepared) if text not in known]:
            values, spread = _read(self._classifier, new, precision, skip_members, self._draw)
            spreads = [None] * len(new) if spread is None else spread.tolist()
            known.update(zip(new, zip(values.swapaxes(0, 1), spreads, strict=True), strict=True))
        answers, spreads = zip(*(known[text] for text in prepared), strict=True)
        return Logits(np.array(answers).swapaxes(0, 1), None if None in spreads else np.array(spreads))

    def finish(self, rows: Any, network_logits: np.ndarray) -> np.ndarray:
        """Mix in the scorer, and calibrate. Of a multi-label model, both concern only the caught label."""
        classifier, serving = self._classifier, self._classifier.serving
        multi_label = classifier.head.is_multi_label
        if multi_label and classifier.catch is None:
            return network_logits
        logits = classifier.single_label().head.classes(network_logits) if multi_label else network_logits
        if serving.scorer and self.scores is not None:
            logits = serving.scorer.mix(self.scores[rows], logits)
        logits = serving.calibration(logits)
        if not multi_label:
            return logits
        whole = network_logits.copy()
        whole[..., classifier.catch] = logits[..., 1] - logits[..., 0]
        return whole


def window_spans(classifier: Classifier, texts: Sequence[Text]) -> list[list[windows.Span] | None]:
    """The characters of each prepared text's windows, or None for a text that goes to the network as it is."""
    if not classifier.serving.windows or classifier.max_length is None:
        return [None] * len(texts)
    size = classifier.max_length - classifier.special_tokens
    # An ASCII text has a token for each character at most, and one more for a leading space.
    long = [text for text in texts if isinstance(text, str) and (len(text) >= size or not text.isascii())]
    tokens = dict(zip(long, classifier.token_spans(long), strict=True)) if long else {}
    return [
        windows.split(text, tokens[text], size) if isinstance(text, str) and text in tokens else None for text in texts
    ]


def _read(
    classifier: Classifier, texts: Sequence[Text], precision: str, skip_members: bool, draw: int | None
) -> Logits:
    pieces: list[list[Any]] = [
        [text] if spans is None else [text[start:end] for start, end in spans]
        for text, spans in zip(texts, window_spans(classifier, texts), strict=True)
    ]
    flat, bounds = [piece for own in pieces for piece in own], [0, *accumulate(map(len, pieces))]
    outputs, spread = classifier.network_logits(flat, precision, skip_members and len(flat) == len(texts), draw)
    by_window = classifier.head.classes(outputs.astype(np.float64))
    if len(flat) == len(texts):
        return Logits(by_window, spread)
    logits = [_combined(classifier, by_window[:, first:last]) for first, last in pairwise(bounds)]
    return Logits(np.stack(logits, axis=1), None if spread is None else np.maximum.reduceat(spread, bounds[:-1]))


def _combined(classifier: Classifier, by_window: np.ndarray) -> np.ndarray:
    if by_window.shape[1] == 1 or classifier.head.is_multi_label:  # any window can raise any of its labels
        return by_window.max(axis=1)
    return windows.combine(by_window, classifier.catch)
