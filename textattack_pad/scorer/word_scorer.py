"""The scorer: each class's evidence in a text, its mixture with a network, and the bounds on it under a threat."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from textattack_pad.repair import Repairer
from textattack_pad.repair.memory import remembered
from textattack_pad.scorer.reading import Reader, may_join, separate_stretches
from textattack_pad.scorer.threat import Threat
from textattack_pad.text import Text
from textattack_pad.voting import shortfalls, softmax

SILENT = -1.0
"""The evidence of a text that the scorer can't read. Anything up to 0 leaves the answer to the network."""
WINDOW, WINDOW_STEP = 64, 16
"""In tokens, for an `AlarmScorer`."""
SURE_PASSAGE = WINDOW - WINDOW_STEP - 4
_CACHED_STRETCHES = 2**17
_EXPLAINED_WORDS = 5

Bounds = tuple[np.ndarray, np.ndarray]
"""The lowest and the highest evidence for each class."""


@dataclass(frozen=True, eq=False)
class WordScorer(ABC):
    """The served logits are `max(evidence, 0) + weight * softmax(network's logits / temperature)`.

    The network adds between 0 and `weight` to each class, so evidence that leads by more decides the text alone.
    """

    kind: ClassVar[str]

    words: Sequence[str]
    table: np.ndarray
    """`[words, classes]`, in float16 as it is saved."""
    bias: tuple[float, ...]
    span: int
    """A number of words, whose meaning depends on the kind."""
    threat: Threat
    repairer: Repairer | None
    weight: float = 1.0
    temperature: float = 1.0

    def scores(self, texts: Sequence[Text]) -> np.ndarray:
        """The evidence, `[texts, classes]`."""
        evidence = np.full((len(texts), len(self.bias)), SILENT)
        for row, text in enumerate(texts):
            if isinstance(text, str):
                evidence[row] = self._pooled(*self._values(text))
        return evidence

    def bounds(self, texts: Sequence[Text]) -> Bounds:
        """`[texts, classes]` twice: no change within the threat takes the evidence outside these."""
        bounds = np.tile([[[-np.inf]], [[np.inf]]], (1, len(texts), len(self.bias)))
        for row, text in enumerate(texts):
            if isinstance(text, str) and self.threat.applies_to(text) and (found := self._bounds(text)):
                bounds[:, row] = found
        return bounds[0], bounds[1]

    def mix(self, scores: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """With the network's `[members, texts, classes]`.

        Among three or more classes the members vote first, since a threshold pools them in a way that has no bound.
        """
        logits = np.broadcast_to(shortfalls(logits), logits.shape) if logits.shape[-1] > 2 else logits
        return scores.clip(0) + self.weight * softmax(logits / self.temperature)

    def explain(self, text: Text) -> list[tuple[str, float]]:
        """The words that add most to the leading evidence, with their scores. Empty where the scorer is silent."""
        (evidence,) = self.scores([text])
        if not isinstance(text, str) or evidence.max() <= 0:
            return []
        known = (token for token in self._reader.read(text)[1] if token in self._rows)
        scores = {token: float(self.table[self._rows[token], evidence.argmax()]) for token in known}
        strongest = sorted(scores.items(), key=lambda item: -item[1])[:_EXPLAINED_WORDS]
        return [(word, score) for word, score in strongest if score > max(0, strongest[0][1] / 20)]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @abstractmethod
    def _pooled(self, pieces: int, values: np.ndarray) -> np.ndarray:
        """The evidence of a text with that many pieces, whose tokens have the scores `[tokens, classes]`."""

    @abstractmethod
    def _bounds(self, text: str) -> Bounds | None:
        """None if they can't be worked out."""

    @abstractmethod
    def _measure(self, forms: list[str]) -> np.ndarray:
        """What `_bounds` needs to know of a stretch that can take these forms."""

    def _values(self, text: str) -> tuple[int, np.ndarray]:
        (pieces, tokens), rows = self._reader.read(text), self._rows
        return pieces, self.table[[rows[token] for token in tokens if token in rows]].astype(np.float64)

    def _stretches(self, text: str) -> list[tuple[np.ndarray | None, bool]]:
        """Each stretch's measure, and whether words added beside it could change how it is read."""
        stretches = separate_stretches(text, lambda stretch: self._studied(stretch)[1])
        return [(self._studied(stretch)[0], joins) for stretch, joins in stretches]

    @cached_property
    def _studied(self) -> Callable[[str], tuple[np.ndarray | None, bool]]:
        def study(stretch: str) -> tuple[np.ndarray | None, bool]:
            forms = self.threat.forms(stretch)
            return (None, True) if forms is None else (self._measure(forms), any(map(may_join, forms)))

        return remembered(study, _CACHED_STRETCHES)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._rows, self.repairer)


def length_scale(pieces: Any, span: int) -> Any:
    """What a sum of scores is divided by: the root of the length, and more past `span`, so that filler fades out."""
    return pieces.clip(min=1) ** 0.5 * (pieces / span).clip(min=1)


class SumScorer(WordScorer):
    """Adds up all words. An attacker with k swaps does best with the k largest changes, so a sort finds the bounds.

    Each class has scores of its own. A word such as "not" can lower them all, and so hand the text to the network.
    """

    kind = "sum"

    def _pooled(self, pieces: int, values: np.ndarray) -> np.ndarray:
        return values.sum(axis=0) / length_scale(np.float64(pieces), self.span) + self.bias

    def _measure(self, forms: list[str]) -> np.ndarray:
        """`[3, 1 + classes]`: its pieces and its sums as written, and the furthest that swaps move them down and up."""
        sums = np.array([[pieces, *values.sum(axis=0)] for pieces, values in map(self._values, forms)])
        return np.stack([sums[0], sums.min(axis=0) - sums[0], sums.max(axis=0) - sums[0]])

    def _bounds(self, text: str) -> Bounds | None:
        stretches = self._stretches(text)
        measures = [measure for measure, _ in stretches if measure is not None]
        if len(measures) < len(stretches) or not measures:
            return None
        (written, down, up), swaps = np.stack(measures, axis=1), self.threat.allowance(text)
        low = written.sum(axis=0) + np.sort(down, axis=0)[:swaps].sum(axis=0)
        high = written.sum(axis=0) - np.sort(-up, axis=0)[:swaps].sum(axis=0)
        scales = length_scale(np.array([[low[0]], [high[0]]]), self.span)
        return (low[1:] / scales).min(axis=0) + self.bias, (high[1:] / scales).max(axis=0) + self.bias


class AlarmScorer(WordScorer):
    """Adds up the `span` strongest words for the caught label, in whichever window of the text has the most.

    The other classes have no scores, and none is below 0. So text around a message can't lower its evidence, and a long
    harmless text doesn't pile any up. The scorer can raise the alarm, but never overrules the network's.
    """

    kind = "alarm"

    def _pooled(self, pieces: int, values: np.ndarray) -> np.ndarray:
        starts = range(0, max(len(values) - WINDOW + WINDOW_STEP, 1), WINDOW_STEP)
        return self._strongest(values[start : start + WINDOW] for start in starts)

    def _measure(self, forms: list[str]) -> np.ndarray:
        """`[tokens, classes]`: scores that it has at least, and a row for each token of its longest form."""
        values = [self._values(form)[1] for form in forms]
        if len(forms) == 1:
            return values[0]
        least = np.zeros((max(map(len, values)), len(self.bias)))
        least[:1] = np.min([own.max(axis=0, initial=0) for own in values], axis=0)
        return least

    def _bounds(self, text: str) -> Bounds | None:
        """As if every word could be swapped, on passages short enough to lie in one window wherever they stand.

        Added words can raise the evidence without limit, and can change how a stretch at either end is read.
        """
        stretches, nothing = self._stretches(text), np.zeros((WINDOW, len(self.bias)))
        ends = (0, len(stretches) - 1)
        sure = [nothing if own is None or (joins and n in ends) else own for n, (own, joins) in enumerate(stretches)]
        edges, values = np.cumsum([0, *map(len, sure)]), np.concatenate([nothing[:0], *sure])
        stops = edges[edges.searchsorted(edges + SURE_PASSAGE, side="right") - 1]
        low = self._strongest(values[start:stop] for start, stop in zip(edges, stops, strict=True))
        return low, np.where(self._is_scored, np.inf, low)

    def _strongest(self, passages: Iterable[np.ndarray]) -> np.ndarray:
        return np.max([np.sort(own, axis=0)[-self.span :].sum(axis=0) for own in passages], axis=0) + self.bias

    @cached_property
    def _is_scored(self) -> np.ndarray:
        return self.table.any(axis=0)
