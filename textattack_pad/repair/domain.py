"""What the repair learns from a user's texts and tokenizer, and saves with the model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from textattack_pad.errors import ModelError, PADError
from textattack_pad.repair import word_lists

MIN_ROWS = 10
_WORD = re.compile(r"[a-z]{2,30}")
_RUN = re.compile(r"[^\W\d_]+")


def widespread_words(texts: Iterable[str]) -> dict[str, int]:
    """The lower-case words that at least `MIN_ROWS` independent texts hold, each with its number of texts.

    A text that repeats the two words before or after a word may be a copy or a quotation, so it doesn't count toward
    that word's minimum. Nor does a text that is mostly made of earlier ones.
    """
    rows: Counter[str] = Counter()
    independent: Counter[str] = Counter()
    seen: set[int] = set()
    for text in dict.fromkeys(texts):
        words = _RUN.findall(text.lower())
        padded = ["", "", *words, "", ""]
        triples = list(map(hash, zip(padded, padded[1:], padded[2:], strict=False)))
        repeated = [triple in seen for triple in triples]
        seen.update(triples)
        rows.update(set(words))
        if 2 * sum(repeated) <= len(repeated):
            quoted: dict[str, bool] = defaultdict(bool)
            for place, word in enumerate(words):
                # At a text's edge the triple is mostly padding, which many unrelated texts share.
                quoted[word] |= (place > 0 and repeated[place]) or (place < len(words) - 1 and repeated[place + 2])
            independent.update(word for word in quoted if not quoted[word])
    return {word: rows[word] for word in sorted(independent) if independent[word] >= MIN_ROWS}


@dataclass(frozen=True)
class Domain:
    """Lower-case words that the repair never changes.

    Attributes:
        words: The training texts' widespread words, with their numbers of rows rounded down to 10, 20, 40 and so on.
        known: The words of the model's tokenizer that the dictionary lacks.
        protected: The words that the user named.
    """

    words: Mapping[str, int] = field(default_factory=dict)
    known: frozenset[str] = frozenset()
    protected: frozenset[str] = frozenset()

    def __contains__(self, word: str) -> bool:
        return word in self.words or word in self.known or word in self.protected

    @classmethod
    def fit(cls, texts: Iterable[str], known_words: Iterable[str], protected: Iterable[str]) -> "Domain":
        if isinstance(protected, str):
            raise PADError(f"Give the protected words as a list, such as [{protected!r}].")
        words = {
            word: MIN_ROWS << (rows // MIN_ROWS).bit_length() - 1
            for word, rows in widespread_words(texts).items()
            if _WORD.fullmatch(word)
        }
        known = frozenset(filter(_WORD.fullmatch, map(str.lower, known_words))) - word_lists.dictionary()
        return cls(words, known, frozenset(" ".join(protected).lower().split()))

    def to_json(self) -> dict[str, Any]:
        known, protected = (" ".join(sorted(words)) for words in (self.known, self.protected))
        return {"words": dict(self.words), "tokenizer_words": known, "protected": protected}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Domain":
        match saved:
            case {"version": 1, "tokenizer_words": str(known)}:
                # Its counts can't tell a word of many rows from one row's secret, so none is kept.
                return cls(known=frozenset(known.split()))
            case {"words": dict(words), "tokenizer_words": str(known), "protected": str(protected)} if all(
                _WORD.fullmatch(word) and type(rows) is int and 0 < rows < 2**63 for word, rows in words.items()
            ):
                return cls(words, frozenset(known.split()), frozenset(protected.split()))
        raise ModelError("The saved words of the input repair are damaged. Restore the folder, or train again.")
