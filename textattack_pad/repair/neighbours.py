"""Finding the likeliest words within a few edits of a string."""

from collections.abc import Mapping

import numpy as np
from rapidfuzz.distance import OSA, LCSseq, Levenshtein, Prefix
from rapidfuzz.process import cdist

from textattack_pad.repair import costs

WILDCARD = "?"  # a character known to be damaged
MAX_WORD_LENGTH = 24
_MAX_RESULTS = 10
_MAX_COMPARISONS = 300
_FAR_MATCH_FLOOR = -13.0
_BITS = {letter: 1 << index for index, letter in enumerate("abcdefghijklmnopqrstuvwxyz'")}


class NeighbourIndex:
    """Words sorted by length, each with a 64-bit set of its letters' first and second occurrences.

    An edit adds at most one letter and removes at most one, so comparing the sets rules out nearly every word
    before a distance is computed. Unlike an index of deletions, this takes milliseconds to build.
    """

    def __init__(self, log_shares: Mapping[str, float]) -> None:
        words = sorted(log_shares, key=len)
        lengths = np.fromiter(map(len, words), dtype=np.int64)
        self._words = np.array(words, dtype=object)
        self._starts = np.searchsorted(lengths, np.arange(2 * MAX_WORD_LENGTH)).tolist()
        self._log_shares = np.fromiter(map(log_shares.__getitem__, words), dtype=np.float64)
        self._position_costs = np.log(lengths)
        self._letter_sets = _letter_sets(words)

    def search(self, string: str, max_edits: int, floor: float = -np.inf) -> dict[str, float]:
        """The best few other words, each with its log P(word) + log P(string | word), if that is above `floor`."""
        if len(string) > MAX_WORD_LENGTH:
            return {}
        wildcards = string.count(WILDCARD)
        own = np.uint64(_letter_set(string))
        start, end = self._starts[max(len(string) - max_edits, 0)], self._starts[len(string) + max_edits + 1]
        near = (np.bitwise_count(self._letter_sets[start:end] ^ own) <= 2 * max_edits - wildcards).nonzero()[0] + start
        if len(near) > _MAX_COMPARISONS:  # short strings resemble thousands of words, most of them hopeless
            unshared = np.bitwise_count(self._letter_sets[near] ^ own)
            near = near[(unshared <= 2) | (self._log_shares[near] > _FAR_MATCH_FLOOR)]
        if not len(near):
            return {}
        edits = cdist([string], self._words[near].tolist(), scorer=OSA.distance, score_cutoff=max_edits)[0]
        within = ((edits <= max_edits) & (edits > 0)).nonzero()[0]
        near, edits = near[within], edits[within]
        scores = self._log_shares[near] - edits * self._position_costs[near] - (edits - 1) * costs.FURTHER_EDIT
        # The letter sets give a lower bound of the new letters, which is enough to shortlist.
        bounds = scores - np.bitwise_count(own & ~self._letter_sets[near]) * costs.NEW_LETTER
        best = (-bounds).argsort(kind="stable")[:_MAX_RESULTS]
        shortlist = zip(self._words[near[best]].tolist(), edits[best].tolist(), scores[best].tolist(), strict=True)
        found = {}
        for word, count, score in shortlist:
            swaps = Levenshtein.distance(string, word) - count
            new_letters = len(string) - LCSseq.similarity(string, word) - swaps - wildcards
            if new_letters == count == 1 and _is_doubling(string, word):
                new_letters = 0
            if (score := score - max(new_letters, 0) * costs.NEW_LETTER) > floor:
                found[word] = score
        return found


def _is_doubling(string: str, word: str) -> bool:
    """Whether `string` is `word` with one letter typed twice."""
    at = Prefix.similarity(string, word)
    return len(string) > len(word) and at > 0 and string[at] == string[at - 1]


def _letter_set(string: str) -> int:
    letters = 0
    for letter in string:
        bit = _BITS.get(letter, 0)
        letters |= bit | (letters & bit) << 32
    return letters


def _letter_sets(words: list[str]) -> np.ndarray:
    """`_letter_set` of many words at once."""
    bit_of = np.zeros(256, dtype=np.uint64)
    bit_of[list(map(ord, _BITS))] = list(_BITS.values())
    letters = np.zeros(len(words), dtype=np.uint64)
    for column in np.array(words, dtype=f"S{MAX_WORD_LENGTH}").view(np.uint8).reshape(-1, MAX_WORD_LENGTH).T:
        bits = bit_of[column]
        letters |= bits | (letters & bits) << np.uint64(32)
    return letters
