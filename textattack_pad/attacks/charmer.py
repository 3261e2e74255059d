"""Charmer: Abad Rocamora et al., "Revisiting Character-level Adversarial Attacks for Language Models", ICML 2024.

The paper probes every position and tries every character at the best twenty, thousands of queries for each edit. Here
words are probed first, then the positions in the most important words, and the search stops at the first flip.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from string import ascii_lowercase, punctuation
from typing import Any, NamedTuple

import wordfreq
from rapidfuzz.distance import Levenshtein
from textattack.transformations import Transformation

from textattack_pad.attacks.parts.constraints import Limit, edited_field
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import Result, flipped
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.search import Search, by_harm
from textattack_pad.models.windows import Span
from textattack_pad.settings.attacks import AttackSettings

ALPHABET = ascii_lowercase + " .,-'!?#*01"
_CHUNK = re.compile(r"\S{1,24}")
_COMMON_WORDS = 30_000
_MASKED_WORDS = 32
_PROBED_WORDS = 6
_POSITIONS = 6
_PAIRED_EDITS = 8
_SCORERS_EDITS = 8
_BATCH = 20


class Edit(NamedTuple):
    """The characters from `start` to `end`, none or one, become `new`."""

    start: int
    end: int
    new: str

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.new + text[self.end :]


@cache
def _common_words() -> frozenset[str]:
    return frozenset(wordfreq.top_n_list("en", _COMMON_WORDS))


def _positions(text: str, start: int, end: int) -> list[Span]:
    """Each gap in and around a word, each of its characters, and the spaces beside it."""
    characters = range(max(start - 1, 0), min(end + 1, len(text)))
    return [(i, i) for i in range(start, end + 1)] + [(i, i + 1) for i in characters]


def _edits_at(position: Span) -> list[Edit]:
    return [Edit(*position, new) for new in (*ALPHABET, "")]


def _probes(text: str, start: int, end: int) -> list[Edit]:
    """A space in each gap, each deletion, and the edits that make another word, which no spelling repair undoes."""
    word = text[start:end]
    respellings = (edit for position in _positions(word, 0, len(word)) for edit in _edits_at(position))
    words = [
        Edit(start + edit.start, start + edit.end, edit.new)
        for edit in respellings
        if edit.new.isalpha() and edit.applied_to(word).lower().strip(punctuation) in _common_words()
    ]
    return [Edit(first, last, " " if first == last else "") for first, last in _positions(text, start, end)] + words


class CharacterEdit(Transformation):
    """One character inserted, replaced or deleted, anywhere in the edited field."""

    def __init__(self, settings: AttackSettings) -> None:
        self.settings = settings

    def _get_transformations(self, current_text: EditedText, indices_to_modify: Iterable[int]) -> list[EditedText]:
        field = edited_field(current_text, self.settings)
        text = current_text.fields[field]
        edits = (edit for position in _positions(text, 0, len(text)) for edit in _edits_at(position))
        return [current_text.with_field(field, edit.applied_to(text)) for edit in edits]


class EditLimit(Limit):
    """The edited field is within `max_edits` of its original, by Levenshtein distance."""

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(settings)
        self.max_edits = settings.max_edits

    def _check_constraint(self, transformed_text: EditedText, reference_text: EditedText) -> bool:
        field = edited_field(reference_text, self.settings)
        pair = reference_text.fields[field], transformed_text.fields[field]
        return Levenshtein.distance(*pair, score_cutoff=self.max_edits) <= self.max_edits

    def extra_repr_keys(self) -> list[str]:
        return ["max_edits"]


class BestEditEachTurn(Search):
    """Keep the most damaging edit, and repeat. Edits that the victim reads alike cost one query between them."""

    reads_scores = True
    needs = frozenset({"scores"})
    _tried: dict[Edit, Result]

    def find(self, start: Result) -> Result | None:
        current = start
        for turn in range(self.settings.max_edits):
            self._text, self._tried = current.attacked_text.fields[self.field], {}
            for result in self._one_edit(current):
                if flipped(result):
                    return result
            if not self._tried:
                break
            if turn == self.settings.max_edits - 2 and (success := self.first_success(self._pairs())):
                return success
            current = by_harm(self._tried.values())[0]
        return None

    def _one_edit(self, current: Result) -> Iterator[Result]:
        words = self._words(current)
        if mixture := self.insight.mixture:  # the scorer is free to ask, so it sees every word's probes
            probes = [edit for word in words for edit in _probes(self._text, *word)]
            harms = mixture.scorer_harms([self._edited(edit).tokenizer_input for edit in probes])[0]
            yield from self._ask([probes[row] for row in (-harms).argsort(kind="stable")[:_SCORERS_EDITS]])
        for word in self._most_important(words):
            yield from self._ask(_probes(self._text, *word))
        harm: dict[Span, float] = {}
        for (start, end, _), result in self._tried.items():
            harm[start, end] = max(harm.get((start, end), 0.0), result.score)
        # Edits that a repair undoes cost nothing, so against one the same queries reach more positions.
        enough = self.goal_function.num_queries + ((self.settings.candidates or _POSITIONS) - 0.5) * len(ALPHABET)
        for position in sorted(harm, key=lambda position: -harm[position]):
            yield from self._ask(_edits_at(position))
            if self.goal_function.num_queries >= enough:
                break

    def _words(self, current: Result) -> list[Span]:
        """The spans between spaces that the victim reads. Of a long text, those with the steepest gradient."""
        first, last = self.insight.classifier.visible_spans(current.attacked_text.tokenizer_input)[self.field]
        spans = [match.span() for match in _CHUNK.finditer(self._text, first, last)]
        if len(spans) > _MASKED_WORDS and (slopes := self.slopes(current.attacked_text, spans)):
            spans = [span for _, span in sorted(zip(slopes, spans, strict=True), reverse=True)[:_MASKED_WORDS]]
        return spans

    def _most_important(self, spans: Sequence[Span]) -> list[Span]:
        """Those whose masking hurts most."""
        masked = self.query([self._edited(Edit(*span, self.insight.classifier.mask_token)) for span in spans])
        ranked = sorted(zip(spans, masked, strict=False), key=lambda pair: -pair[1].score)
        return [span for span, _ in ranked[:_PROBED_WORDS]]

    def _ask(self, edits: Sequence[Edit]) -> Iterator[Result]:
        edits = [edit for edit in edits if edit not in self._tried and edit.applied_to(self._text) != self._text]
        for edit, result in zip(edits, self.stream(map(self._edited, edits), _BATCH), strict=False):
            self._tried[edit] = result
            yield result

    def _pairs(self) -> Iterator[Result]:
        """The best edits of different places, two at a time: a cheap try before a whole turn."""
        best: list[Edit] = []
        for edit in sorted(self._tried, key=lambda edit: -self._tried[edit].score):
            if len(best) < _PAIRED_EDITS and all(abs(edit.start - other.start) > 1 for other in best):
                best.append(edit)
        pairs = (sorted((first, second)) for i, second in enumerate(best) for first in best[:i])
        texts = (left.applied_to(right.applied_to(self._text)) for left, right in pairs)
        return self.stream((self.original.with_field(self.field, text) for text in texts), _PAIRED_EDITS)

    def _edited(self, edit: Edit) -> EditedText:
        return self.original.with_field(self.field, edit.applied_to(self._text))


class Charmer(Recipe):
    """The fewest character edits, anywhere in the text, spaces included."""

    transformation_class = CharacterEdit
    search_class = BestEditEachTurn
    threat, judged, checks_similarity = "characters", False, False

    @classmethod
    def limits(cls, settings: AttackSettings) -> list[Any]:
        return [EditLimit(settings)]
