"""General word lists. Frequencies are on the Zipf scale: log10 of a word's count in a billion words."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from itertools import chain

import numpy as np

_LATIN_SCRIPT = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi"
_LOOK_ALIKE_SCRIPTS = "bg el mk ru uk"
_EDGE = 26  # a word's edge, as the symbol after the letters
_SYMBOLS = bytes(code - 97 if 97 <= code <= 122 else _EDGE for code in range(256))


class Frequencies:
    """Words' frequencies by their sorted hashes, which take a tenth of a dictionary's memory."""

    def __init__(self, lists: Iterable[list[list[str]]]) -> None:
        """Each list is wordfreq's: its entry `i` holds the words of frequency `9 - i / 100`."""
        keys = []
        for bands in lists:
            hashes = np.fromiter(map(hash, chain.from_iterable(bands)), np.int64)
            keys.append(hashes & ~1023 | np.repeat(np.arange(len(bands)), list(map(len, bands))))
        self._keys = np.concatenate([*keys, [2**63 - 1]])
        self._keys.sort()

    def __getitem__(self, word: str) -> float:
        """The word's highest frequency in any list, or 0."""
        key = hash(word) & ~1023
        band = int(self._keys[self._keys.searchsorted(key)]) - key
        return 9 - band / 100 if band < 900 else 0.0


def _bands(language: str, size: str) -> list[list[str]]:
    import wordfreq

    return wordfreq.read_cBpack(wordfreq.available_languages(size)[language])


@cache
def english() -> tuple[Frequencies, dict[str, float]]:
    """All that people write in English, with names, slang and misspellings; and its commoner words as a table."""
    bands = _bands("en", "large")
    return Frequencies([bands]), {word: 9 - band / 100 for band, words in enumerate(bands[:670]) for word in words}


@cache
def dictionary() -> frozenset[str]:
    """Correctly spelt English words."""
    path = distribution("symspellpy").locate_file("symspellpy/frequency_dictionary_en_82_765.txt")
    return frozenset(path.read_text(encoding="utf-8-sig").split()[::2])


def foreign_frequency(word: str) -> float:
    """A lower-case word's frequency in the other language that uses it most, or 0 if that is under 3."""
    return _foreign(_LATIN_SCRIPT if min(word) < "\u0370" else _LOOK_ALIKE_SCRIPTS)[word.casefold()]


@cache
def _foreign(languages: str) -> Frequencies:
    return Frequencies(_bands(language, "small") for language in languages.split())


def plausibility(word: str) -> float:
    """The frequency that a word's letter triples alone would give it."""
    return 9 + float(_triple_log_probabilities()[_triples(word)].sum())


def _triples(words: str) -> tuple[np.ndarray, ...]:
    symbols = np.frombuffer(f"  {words} ".encode().translate(_SYMBOLS), np.uint8)
    return symbols[:-2], symbols[1:-1], symbols[2:]


@cache
def _triple_log_probabilities() -> np.ndarray:
    """log10 P(third | first, second), `[27, 27, 27]`, smoothed toward P(third | second)."""
    shape = (_EDGE + 1,) * 3
    triples = np.ravel_multi_index(_triples("  ".join(english()[1])), shape)
    counts = np.bincount(triples, minlength=np.prod(shape)).reshape(shape).astype(float)
    counts[:, _EDGE, _EDGE] = 0
    pairs = counts.sum(axis=0) + 1
    counts += 20 * pairs / pairs.sum(axis=1, keepdims=True)
    return np.log10(counts / counts.sum(axis=2, keepdims=True))
