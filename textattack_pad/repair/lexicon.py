"""Which words are real, and which of them a damaged word may be read as."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from textattack_pad.repair import word_lists
from textattack_pad.repair.domain import Domain

LONGEST_WORD = 30
COMMON = 3.7
"""The frequency of about the 11,000th word."""
RUDE = frozenset(
    """arse arsehole ass asses asshole assholes bastard bastards bitch bitches bitchy bollocks bullshit cock crap
    crappy cunt cunts damn dick dickhead dicks dumb dumbass fuck fucked fucker fuckers fuckin fucking fucks idiot
    idiots jerk moron morons motherfucker piss pissed porn prick pussy scum shit shits shitty slut sluts stupid suck
    sucked sucks tits twat wanker whore whores""".split()  # noqa: SIM905
)
"""Words that people disguise far more often than their frequency suggests."""
_NEGATIONS = frozenset(("but", "n't", "never", "no", "nor", "not", "too"))
_CEILING = 5.3  # few trouble to disguise function words, so frequency above this counts for little
_SURELY_A_WORD = 3.5  # the dictionary lacks American spellings, contractions and slang


class Lexicon:
    """General English and the user's domain. All its words are in lower case."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._frequencies, self._commoner = word_lists.english()
        self._dictionary = word_lists.dictionary()

    def frequency(self, word: str) -> float:
        return self._commoner.get(word) or self._frequencies[word]

    def is_word(self, word: str) -> bool:
        """Whether a list vouches for `word`. Rarer strings that people write may be words or misspellings."""
        return word in self._dictionary or word in self.domain or self._commoner.get(word, 0) >= _SURELY_A_WORD

    @cached_property
    def targets(self) -> frozenset[str]:
        """The words that a repair may write."""
        commoner = self._commoner
        words = {word for word, frequency in commoner.items() if frequency >= _SURELY_A_WORD}
        words |= commoner.keys() & self._dictionary | self.domain.words.keys() | RUDE
        shape = re.compile(r"[ai]|(?!.*(.)\1\1)[a-z]{2,}|[a-z]*n't")
        return frozenset(filter(shape.fullmatch, words))

    def prior(self, word: str) -> float:
        """How likely `word` is to be the one that was damaged, on the scale of frequencies."""
        frequency = self.frequency(word)
        if word in _NEGATIONS:
            return 7.0
        if rows := self.domain.words.get(word):
            frequency = max(frequency + 0.5, 4.5 + math.log10(rows / 10))
        return min(frequency, _CEILING + (frequency - _CEILING) / 4) + (word in RUDE)

    def likeliest(self, words: Iterable[str]) -> str | None:
        """The target among `words` with the highest prior."""
        return max(sorted(self.targets.intersection(words)), key=self.prior, default=None)

    def fitting(self, choices: Sequence[str]) -> list[str]:
        """The targets that have one of `choices[i]` at each place `i`. An empty choice allows any letter."""
        pattern = "".join(f"[{letters or 'a-z'}]" for letters in choices)
        return re.findall(f" ({pattern})", self._lines.get(len(choices), ""))

    @cached_property
    def by_length(self) -> dict[int, list[str]]:
        words = defaultdict(list)
        for word in self.targets:
            words[len(word)].append(word)
        return dict(words)

    @cached_property
    def _lines(self) -> dict[int, str]:
        return {length: " " + " ".join(words) for length, words in self.by_length.items()}
