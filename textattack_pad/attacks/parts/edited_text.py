"""TextAttack's text type, edited by position."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from textattack.shared import AttackedText
from textattack.shared.utils import words_from_text


class WordSpan(NamedTuple):
    field: int
    start: int
    end: int


class EditedText(AttackedText):
    """A text that remembers its original and which words were replaced.

    The stock class searches and splits the whole text again for every edit. That is slow, lets one edit count as
    many, and breaks on a literal `<SPLIT>`. Here a replacement is one word, whatever it holds.
    """

    def __init__(
        self, columns: Mapping[str, str], attack_attrs: dict[str, Any], words: list[str] | None = None
    ) -> None:
        self._known_words = words_from_text("\n".join(columns.values())) if words is None else words
        super().__init__(OrderedDict(columns), attack_attrs)
        self.original = self
        self.changes: Mapping[int, str] = {}
        self.rewrites: tuple[tuple[str, str], ...] = ()
        """For a paraphrase: each sentence before and after."""

    @classmethod
    def of(cls, text: Any) -> "EditedText":
        """A fresh original from a string, a pair, TextAttack's dictionary of columns, or an `AttackedText`."""
        if isinstance(text, AttackedText):
            return cls(text._text_input, _inherited(text))
        if isinstance(text, tuple | list):
            return cls(dict(zip(("premise", "hypothesis"), text, strict=True)), {})
        return cls({"text": text} if isinstance(text, str) else text, {})

    @property
    def words(self) -> list[str]:
        return self._known_words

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

    def with_changes(self, changes: Mapping[int, str]) -> "EditedText":
        """The original with the words at these indices replaced, and no others."""
        original = self.original
        fields, words = original._spliced(changes), original.words.copy()
        for index, word in changes.items():
            words[index] = word
        attrs = _inherited(original) | {
            "modified_indices": set(changes),
            "newly_modified_indices": {index for index in changes if self.changes.get(index) != changes[index]},
            "previous_attacked_text": self,
        }
        edited = EditedText(dict(zip(self.column_labels, fields, strict=True)), attrs, words)
        edited.original, edited.changes = original, changes
        return edited

    def with_rewrites(self, field: int, rewrites: Iterable[tuple[str, str]]) -> "EditedText":
        """The original with one field rebuilt from (before, after) pieces, which together cover that field."""
        original, pieces = self.original, tuple(rewrites)
        fields = original.fields
        fields[field] = "".join(after for _, after in pieces)
        edited = EditedText(dict(zip(self.column_labels, fields, strict=True)), _inherited(original))
        changed = {index for index, span in enumerate(edited.spans) if span.field == field} or {0}
        # TextAttack's logger needs a place, or -1, for each original word.
        shift = edited.num_words - original.num_words
        places = [-1 if s.field == field else i + shift * (s.field > field) for i, s in enumerate(original.spans)]
        edited.attack_attrs |= {
            "original_index_map": np.array(places, dtype=int),
            "modified_indices": changed,
            "newly_modified_indices": changed,
            "previous_attacked_text": original,
        }
        edited.original, edited.rewrites = original, pieces
        return edited

    def generate_new_attacked_text(self, new_words: Iterable[str]) -> "EditedText":
        """The hook behind every stock edit, and behind the loggers' highlighting."""
        start = EditedText(self._text_input, _inherited(self), self.words) if self.rewrites else self.original
        return start.with_changes({i: new for i, new in enumerate(new_words) if new != start.words[i]})

    def _spliced(self, changes: Mapping[int, str]) -> list[str]:
        fields = self.fields
        for index in sorted(changes, reverse=True):
            field, start, end = self.spans[index]
            fields[field] = fields[field][:start] + changes[index] + fields[field][end:]
        return fields


def _inherited(text: Any) -> dict[str, Any]:
    return {name: value for name, value in text.attack_attrs.items() if name == "label_names"}
