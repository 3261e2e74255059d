"""TextAttack's text type, edited by position."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from textattack.shared import AttackedText
from textattack.shared.utils import words_from_text


class WordSpan(NamedTuple):
    field: int
    start: int
    end: int


class EditedText(AttackedText):
    """A text that remembers its original and which words were replaced.

    The stock class searches and splits the whole text again for every edit. That is slow, lets one edit count as
    many, and breaks on a literal `<SPLIT>`. Here a replacement is one word, whatever it holds, and a candidate that
    is only queried is never split into words.
    """

    def __init__(self, columns: Mapping[str, str], inherited: dict[str, Any]) -> None:
        self._text_input = OrderedDict(columns)
        self._words_per_input = self._pos_tags = self._ner_tags = None
        self._inherited = inherited
        self._earlier: Mapping[int, str] = {}
        self.original = self
        self.changes: Mapping[int, str] = {}
        self.rewrites: tuple[tuple[str, str], ...] = ()
        """For a field that was rewritten, not edited word by word: each piece before and after."""

    @classmethod
    def of(cls, text: Any) -> EditedText:
        """A fresh original from a string, a pair, TextAttack's dictionary of columns, or an `AttackedText`."""
        if isinstance(text, AttackedText):
            return cls(text._text_input, {k: v for k, v in text.attack_attrs.items() if k == "label_names"})
        if isinstance(text, tuple | list):
            return cls(dict(zip(("premise", "hypothesis"), text, strict=True)), {})
        return cls({"text": text} if isinstance(text, str) else text, {})

    @cached_property
    def words(self) -> list[str]:
        if self.original is self or self.rewrites:
            return words_from_text(self.text)
        return [self.changes.get(index, word) for index, word in enumerate(self.original.words)]

    @cached_property
    def attack_attrs(self) -> dict[str, Any]:
        """What TextAttack's constraints and loggers read."""
        places, changed = np.arange(self.original.num_words), set(self.changes)
        newly = {index for index in changed if self._earlier.get(index) != self.changes[index]}
        if self.rewrites:
            places.fill(-1)  # each original word's new place, or -1
            for old, new, size in Indel.opcodes(self.original.words, self.words).as_matching_blocks():
                places[old : old + size] = range(new, new + size)
            changed = newly = set(range(self.num_words)).difference(places.tolist()) or {0}
        attrs = self._inherited | {"original_index_map": places, "modified_indices": changed}
        history = {"newly_modified_indices": newly, "previous_attacked_text": self.original}
        return attrs if self.original is self else attrs | history

    @property
    def fields(self) -> list[str]:
        return list(self._text_input.values())

    @cached_property
    def spans(self) -> list[WordSpan]:
        """Where each word stands."""
        fields, spans, field, cursor = self.fields, [], 0, 0
        for word in self.words:
            while (start := fields[field].find(word, cursor)) < 0:
                field, cursor = field + 1, 0
            cursor = start + len(word)
            spans.append(WordSpan(field, start, cursor))
        return spans

    def with_changes(self, changes: Mapping[int, str]) -> EditedText:
        """The original with the words at these indices replaced, and no others."""
        fields = self.original.fields
        for index in sorted(changes, reverse=True):
            field, start, end = self.original.spans[index]
            fields[field] = fields[field][:start] + changes[index] + fields[field][end:]
        edited = self._derived(fields)
        edited.changes, edited._earlier = changes, self.changes
        return edited

    def with_rewrites(self, field: int, rewrites: Iterable[tuple[str, str]]) -> EditedText:
        """The original with one field rebuilt from (before, after) pieces, which together cover that field."""
        fields, pieces = self.original.fields, tuple(rewrites)
        fields[field] = "".join(after for _, after in pieces)
        edited = self._derived(fields)
        edited.rewrites = pieces
        return edited

    def with_field(self, field: int, content: str) -> EditedText:
        """The original with one field replaced whole."""
        return self.with_rewrites(field, [(self.original.fields[field], content)])

    def generate_new_attacked_text(self, new_words: Iterable[str]) -> EditedText:
        """The hook behind every stock edit, and behind the loggers' highlighting."""
        start = EditedText(self._text_input, self._inherited) if self.rewrites else self.original
        return start.with_changes({i: new for i, new in enumerate(new_words) if new != start.words[i]})

    def _derived(self, fields: list[str]) -> EditedText:
        edited = EditedText(dict(zip(self._text_input, fields, strict=True)), self._inherited)
        edited.original = self.original
        return edited
