"""Which words are real, and how likely each is to be the one that was damaged."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from textattack_pad.repair import word_lists
from textattack_pad.repair.domain import Domain
from textattack_pad.repair.word_lists import COMMON, SURELY_A_WORD

LONGEST_WORD = 30
_CEILING = 5.3  # few trouble to disguise function words, so frequency above this counts for little

RUDE = frozenset(
    """arse arsehole ass asses asshole assholes bastard bastards bitch bitches bitchy bollocks bullshit cock crap
    crappy cunt cunts damn dick dickhead dicks dumb dumbass fuck fucked fucker fuckers fuckin fucking fucks idiot
    idiots jerk moron morons motherfucker piss pissed porn prick pussy scum shit shits shitty slut sluts stupid suck
    sucked sucks tits twat wanker whore whores""".split()  # noqa: SIM905
)
"""Words that people disguise far more often than their frequency suggests."""
_NEGATIONS = frozenset(("but", "n't", "never", "no", "not", "too"))


class Lexicon:
    """General English and the user's domain. All its words are in lower case."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._english, self._dictionary = word_lists.english(), word_lists.dictionary()
        self._own = domain.words.keys() | RUDE | _NEGATIONS

    def frequency(self, word: str) -> float:
        return self._english[word]

    def is_spelt_right(self, word: str) -> bool:
        return word in self._own or bool(self._dictionary[word])

    def is_target(self, word: str) -> bool:
        """Whether a typo may be corrected to `word`."""
        return self.is_spelt_right(word) or self._english[word] >= SURELY_A_WORD

    def is_word(self, word: str) -> bool:
        """Whether a list vouches for `word`. Rarer strings that people write may be words or misspellings."""
        return self.is_target(word) or word in self.domain

    def is_telling(self, word: str) -> bool:
        """Whether the classifier is likely to go by `word`, so that there is a reason to disguise it."""
        return word in self._own

    def prior(self, word: str) -> float:
        """How likely `word` is to be the one that was damaged, on the scale of frequencies."""
        if word in _NEGATIONS:
            return 6.3
        frequency = self._english[word]
        if rows := self.domain.words.get(word):
            frequency = max(frequency + 0.5, 4.8 + math.log10(rows / 10))
        return min(frequency, _CEILING + (frequency - _CEILING) / 4) + (word in RUDE) - (not self.is_target(word))

    def listed(self, strings: Iterable[str]) -> list[str]:
        """Those of `strings` that people write, however seldom, in alphabetical order."""
        distinct = set(strings)
        return sorted((distinct & self._own).union(self._english.among(distinct)))

    def likeliest(self, strings: Iterable[str]) -> str:
        """The listed one with the highest prior, or an empty string."""
        return max(self.listed(strings), key=self.prior, default="")

    def fitting(self, choices: Sequence[str]) -> list[str]:
        """The targets that have one of `choices[i]` at each place `i`. An empty choice allows any letter."""
        pattern = "".join(f"[{letters or 'a-z'}]" for letters in choices)
        return sorted(set(re.findall(f" ({pattern})", self._lines.get(len(choices), ""))))

    @cached_property
    def common_words(self) -> list[str]:
        return sorted({*word_lists.commonest_words(COMMON), *self._own})

    @cached_property
    def _lines(self) -> dict[int, str]:
        """The targets of each length, each after a space."""
        lines: dict[int, bytearray] = defaultdict(bytearray)
        for word in chain(word_lists.dictionary_words(), word_lists.commonest_words(SURELY_A_WORD), self._own):
            lines[len(word)] += f" {word}".encode("ascii", "replace")
        return {length: line.decode() for length, line in lines.items()}


def cased_like(written: str, word: str) -> str:
    """`word` in capitals or with a capital, if `written` is."""
    if written.isupper() and sum(map(str.isupper, written)) > 1:
        return word.upper()
    return word.capitalize() if written[:1].isupper() else word
