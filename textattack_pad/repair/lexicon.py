"""A language model of general English blended with the user's domain."""

import math
from functools import cached_property, lru_cache

from textattack_pad.repair import costs, english
from textattack_pad.repair.domain import Domain
from textattack_pad.repair.language import FOREIGN_WORDS
from textattack_pad.repair.neighbours import MAX_WORD_LENGTH, NeighbourIndex
from textattack_pad.repair.spelling_model import spelling_log_probability

COMMON = -11.5  # the log share of about the 6,000th word
_CORRECTION_FLOOR = -16.5  # rarer words are accepted, but never proposed
_MAX_DOMAIN_WEIGHT = 0.7
_HALF_WEIGHT_WORDS = 20_000  # a domain of this many words gets half of the greatest weight
_PREFIXES = ("un", "re", "non", "over", "under", "anti", "pre", "mis", "sub", "semi", "super", "multi", "hyper")
_SUFFIXES = (  # each with the ending that it replaces
    *((suffix, "") for suffix in ("s", "ly", "ness", "less", "ish", "able", "ed", "ing", "ism", "ian", "esque")),
    *((suffix, "y") for suffix in ("ier", "iest", "ily", "iness")),
    *((suffix, "e") for suffix in ("ing", "able", "ably")),
)
_PIVOT_WORDS = frozenset(("but", "not", "no", "nor", "never", "too"))
_SHORTEST_STEM = 4
_CACHED_PAIRS = 32_768


class Lexicon:
    """Scores words, alone and beside each other."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.affinity = lru_cache(_CACHED_PAIRS)(self._affinity)
        self._general = english.word_shares()
        self._domain_size = size = sum(domain.words.values())
        self._domain_confidence = size / (size + _HALF_WEIGHT_WORDS)
        weight = _MAX_DOMAIN_WEIGHT * self._domain_confidence
        self.log_shares = dict.fromkeys(domain.familiar, -costs.THESAURUS_WORD)
        self.log_shares.update({word: math.log((1 - weight) * share) for word, share in self._general.items()})
        self.log_shares.update(dict.fromkeys(domain.tokenizer_words, -costs.TOKENIZER_WORD))
        for word, count in domain.words.items():
            self.log_shares[word] = math.log((1 - weight) * self._general.get(word, 0) + weight * count / size)

    @cached_property
    def all_words(self) -> NeighbourIndex:
        return self._index_above(_CORRECTION_FLOOR)

    @cached_property
    def common_words(self) -> NeighbourIndex:
        return self._index_above(COMMON)

    def _index_above(self, floor: float) -> NeighbourIndex:
        """The words that may be proposed: no lone letters, clitics or punctuation."""
        return NeighbourIndex(
            {
                word: self._target_share(word, share)
                for word, share in self.log_shares.items()
                if share > floor and (1 < len(word) <= MAX_WORD_LENGTH or word in "ai") and word[0] != "'"
            }
        )

    def _target_share(self, word: str, share: float) -> float:
        """The log share, corrected for how likely an attacker is to damage `word`."""
        if word in _PIVOT_WORDS:
            return share + costs.PIVOT_WORD
        outside = 0 if word in self.domain.words else self._domain_confidence * costs.OUTSIDE_DOMAIN
        return share - outside - costs.FUNCTION_WORD_DISCOUNT * max(share - costs.FUNCTION_WORD, 0)

    def is_common(self, word: str) -> bool:
        return self.log_shares.get(word, -math.inf) > COMMON

    def score_as_written(self, word: str) -> float:
        """How likely it is that `word` is just what the writer meant."""
        if word in self.log_shares:
            return self.log_shares[word] + costs.REAL_WORD_BONUS
        if word in FOREIGN_WORDS:
            return -costs.FOREIGN_WORD
        derived = min(self._stem_share(word), COMMON) - costs.DERIVED_WORD
        return max(derived, spelling_log_probability(word) - costs.UNKNOWN_WORD)

    def _stem_share(self, word: str) -> float:
        """The log share of the known word that `word` is built on, as in unfunny, cheesier or centerpiece."""
        stems = [word.removeprefix(prefix) for prefix in _PREFIXES if word.startswith(prefix)]
        stems += [word.removesuffix(suffix) + ending for suffix, ending in _SUFFIXES if word.endswith(suffix)]
        cuts = range(_SHORTEST_STEM, min(len(word), MAX_WORD_LENGTH) - _SHORTEST_STEM + 1)
        stems += [word[cut:] for cut in cuts if self.is_common(word[:cut])]
        shares = [self.log_shares.get(stem, -math.inf) for stem in stems if len(stem) >= _SHORTEST_STEM]
        return max(shares, default=-math.inf)

    def _affinity(self, first: str, second: str) -> float:
        """How much likelier than chance it is that `second` follows `first`: smoothed pointwise mutual information."""
        total = 0.0
        general_first = "not" if first.endswith("n't") else first  # the list of pairs has no contractions
        if "'" not in general_first + second and (
            expected := self._general.get(general_first, 0) * self._general.get(second, 0)
        ):
            unseen = english.RAREST_LISTED_PAIR / 4
            ratio = (english.pair_share(general_first, second) + unseen) / (expected + unseen)
            total += costs.GENERAL_CONTEXT_WEIGHT * math.log(ratio)
        if product := self.domain.words.get(first, 0) * self.domain.words.get(second, 0):
            unseen = costs.DOMAIN_PAIR_SMOOTHING
            ratio = (self.domain.pairs.get(f"{first} {second}", 0) + unseen) / (product / self._domain_size + unseen)
            total += costs.DOMAIN_CONTEXT_WEIGHT * math.log(ratio)
        return total
