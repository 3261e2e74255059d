"""The changes that a certificate covers."""

import gzip
import json
import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.lexicon.synonym_lists import Synonyms, read_synonyms
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import Text, with_case_of

WORDNET = "WordNet"
SHARE = 0.25
_WORD = re.compile(r"((?:[^\W_]|[˗`×])(?:[\w˗`×'*@-]*(?:[^\W_]|[˗`×]))?)")
"""A word as TextAttack has it, so that its attacks and the threat agree on what may change."""
_IDEOGRAPH = re.compile("[\u4e00-\u9fff]")  # TextAttack splits a text that has one by other rules
_MOST_FORMS = 20_000


@dataclass(frozen=True)
class Threat:
    """A `share` of a text's words, each swapped for a listed synonym, and perhaps any text around it too."""

    share: float
    lists: tuple[str, ...]
    """The names of the synonym lists."""
    added_text: bool
    packed: bytes
    """Their union, as compressed JSON. Serving doesn't need it, so it is unpacked on first use."""

    @classmethod
    def of(cls, synonyms: Synonyms, lists: tuple[str, ...], added_text: bool) -> Self:
        swaps = {word: others for word, others in synonyms.items() if word not in STOPWORDS}
        return cls(SHARE, lists, added_text, gzip.compress(json.dumps(swaps).encode(), 3, mtime=0))

    @cached_property
    def synonyms(self) -> dict[str, list[str]]:
        return json.loads(gzip.decompress(self.packed))

    def describe(self) -> str:
        swaps = f"up to {self.share:.0%} of the words, each swapped for a synonym from {' or '.join(self.lists)}"
        return swaps + ", and any text added before or after" * self.added_text

    def applies_to(self, text: Text) -> bool:
        """It says nothing of pairs, or of writing without spaces between its words."""
        return isinstance(text, str) and not _IDEOGRAPH.search(text)

    def allowance(self, text: str) -> int:
        """How many words may be swapped."""
        return math.floor(self.share * len(_WORD.findall(text)) + 1e-9)

    def forms(self, stretch: str) -> list[str] | None:
        """All that swaps can make of some text, its own form first. None if they are too many to list."""
        parts = _WORD.split(stretch)
        choices = [self._choices(part) if index % 2 else [part] for index, part in enumerate(parts)]
        if math.prod(map(len, choices)) > _MOST_FORMS:
            return None
        return list(map("".join, product(*choices)))

    def covers(self, original: Text, changed: Text) -> bool:
        """Whether a change surely lies within the threat. It errs toward False."""
        if not (isinstance(original, str) and isinstance(changed, str)):
            return False
        if self.added_text and f" {original} " in f" {changed} ":
            return True
        before, after = _WORD.split(original), _WORD.split(changed)
        if before[::2] != after[::2]:
            return False
        swaps = [(old, new) for old, new in zip(before[1::2], after[1::2], strict=True) if old != new]
        return len(swaps) <= self.allowance(original) and all(new in self._choices(old) for old, new in swaps)

    def covers_attack(self, kind: str, settings: AttackSettings) -> bool:
        """Whether everything that an attack of this `Recipe.threat` can do lies within the threat."""
        if kind != "synonyms" or settings.vectors or settings.max_words > self.share:
            return kind == "added text" and self.added_text
        if not settings.synonyms:
            return WORDNET in self.lists and settings.wordnet is None
        swaps = read_synonyms(settings.synonyms).items()
        return all(word in STOPWORDS or set(self.synonyms.get(word, ())).issuperset(others) for word, others in swaps)

    def _choices(self, word: str) -> list[str]:
        others = self.synonyms.get(word.lower(), ())
        return list(dict.fromkeys([word, *others, *(with_case_of(word, other) for other in others)]))
