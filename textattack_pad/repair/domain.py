"""What the repair learns from a user's texts and tokenizer, and saves with the model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from textattack_pad.errors import ModelError, PADError
from textattack_pad.repair import word_lists
from textattack_pad.text import Text, fields

MIN_ROWS = 10
_REACH = 4
_WORD = re.compile(r"[a-z]{2,30}")
_LETTERS = re.compile(r"[^\W\d_]+")


def widespread_words(texts: Iterable[Text]) -> dict[str, int]:
    """The lower-case words that at least `MIN_ROWS` independent rows hold, each with its number of rows.

    A row doesn't count toward a word's minimum if half of the words around it there stood around it in an earlier row,
    as they do in a copy, a quotation or a light rewording.
    """
    rows: Counter[str] = Counter()
    contexts: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    widespread: set[str] = set()
    for text in texts:
        words = _LETTERS.findall(" ".join(fields(text)).lower())
        places = {word: place for place, word in enumerate(words)}
        rows.update(places.keys())
        for word in places.keys() - widespread:
            around = set(words[max(places[word] - _REACH, 0) : places[word] + _REACH + 1]) - {word}
            if all(2 * len(around.intersection(earlier)) < len(around) for earlier in contexts[word]):
                contexts[word].append(tuple(around))
                if len(contexts[word]) == MIN_ROWS:
                    widespread.add(word)
    return {word: rows[word] for word in sorted(widespread)}


@dataclass(frozen=True)
class Domain:
    """Lower-case words that the repair never changes.

    Attributes:
        words: The training texts' widespread words, with their numbers of rows rounded down to 10, 20, 40 and so on.
        known: The words of the model's tokenizer that general English lacks.
        protected: The words that the user named.
    """

    words: Mapping[str, int] = field(default_factory=dict)
    known: frozenset[str] = frozenset()
    protected: frozenset[str] = frozenset()

    def __contains__(self, word: str) -> bool:
        return word in self.words or word in self.known or word in self.protected

    @classmethod
    def fit(cls, texts: Iterable[Text], known_words: Iterable[str], protected: Iterable[str]) -> Domain:
        if isinstance(protected, str):
            raise PADError(f"Give the protected words as a list, such as [{protected!r}].")
        words = {
            word: MIN_ROWS << (rows // MIN_ROWS).bit_length() - 1
            for word, rows in widespread_words(texts).items()
            if _WORD.fullmatch(word)
        }
        known = frozenset(filter(_WORD.fullmatch, map(str.lower, known_words)))
        known = known.difference(word_lists.dictionary_words(), word_lists.commonest_words(word_lists.SURELY_A_WORD))
        return cls(words, known, frozenset(" ".join(protected).lower().split()))

    def to_json(self) -> dict[str, Any]:
        known, protected = (" ".join(sorted(words)) for words in (self.known, self.protected))
        return {"words": dict(self.words), "tokenizer_words": known, "protected": protected}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Domain:
        match saved:
            case {"version": 1, "tokenizer_words": str(known)}:
                # Its counts can't tell a word of many rows from one row's secret, so none is kept.
                return cls(known=frozenset(known.split()))
            case {"words": dict(words), "tokenizer_words": str(known), "protected": str(protected)} if all(
                _WORD.fullmatch(word) and type(rows) is int and 0 < rows < 2**63 for word, rows in words.items()
            ):
                return cls(words, frozenset(known.split()), frozenset(protected.split()))
        raise ModelError("The saved words of the input repair are damaged. Restore the folder, or train again.")
