"""What the repair learns from a user's texts and tokenizer."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from textattack_pad.errors import ModelError
from textattack_pad.repair import english
from textattack_pad.repair.language import is_foreign
from textattack_pad.repair.pieces import BOUNDARY, context_keys

_MIN_TEXTS = 2  # what only one text holds may be a typo, or private
_MAX_WORDS = 50_000
_MAX_PAIRS = 60_000
WORD = re.compile(r"[a-z']{1,30}|[.,]")


@dataclass(frozen=True)
class Domain:
    """Counts of words and of "first second" pairs, the tokenizer's words that general English lacks, and the
    familiar synonyms that rare words are read as."""

    words: Mapping[str, int] = field(default_factory=dict)
    pairs: Mapping[str, int] = field(default_factory=dict)
    tokenizer_words: tuple[str, ...] = ()
    familiar: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def fit(cls, texts: Iterable[str], known_words: Iterable[str]) -> "Domain":
        general = english.word_shares()
        words: Counter[str] = Counter()
        texts_with_word: Counter[str] = Counter()
        pairs: Counter[str] = Counter()
        for text in dict.fromkeys(texts):
            keys = [key if WORD.fullmatch(key) else "" for key in context_keys(text)]
            if is_foreign(keys):
                continue
            words.update(filter(None, keys))
            texts_with_word.update(set(keys))
            # Only pairs of dictionary words are counted, so that no unusual name is saved with its context.
            common = [key if key in general or key in ".," else "" for key in (BOUNDARY, *keys)]
            pairs.update({f"{first} {second}" for first, second in pairwise(common) if first and second})
        kept = {word: count for word, count in words.items() if word in general or texts_with_word[word] >= _MIN_TEXTS}
        whole_words = {word.lower() for word in known_words if word.isascii() and word.isalpha()}
        return cls(
            _most_common(kept, _MAX_WORDS),
            _most_common({pair: count for pair, count in pairs.items() if count >= _MIN_TEXTS}, _MAX_PAIRS),
            tuple(sorted(word for word in whole_words - general.keys() if WORD.fullmatch(word))),
        )

    def to_json(self) -> dict[str, Any]:
        tables = {"words": dict(self.words), "pairs": dict(self.pairs), "familiar": dict(self.familiar)}
        return tables | {"tokenizer_words": " ".join(self.tokenizer_words)}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Domain":
        match saved:
            case {
                "words": dict(words),
                "pairs": dict(pairs),
                "tokenizer_words": str(known),
                "familiar": dict(familiar),
            } if all(type(count) is int and 0 < count < 2**63 for count in (*words.values(), *pairs.values())) and all(
                isinstance(word, str) and WORD.fullmatch(word)
                for word in (*words, *known.split(), *familiar, *familiar.values())
            ):
                return cls(words, pairs, tuple(known.split()), familiar)
        raise ModelError("The saved word counts of the input repair are damaged. Restore the folder, or train again.")


def _most_common(counts: Mapping[str, int], limit: int) -> dict[str, int]:
    """The `limit` largest counts in alphabetical order, which says nothing of the texts' order."""
    return dict(sorted(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]))
