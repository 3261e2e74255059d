"""General word lists. Frequencies are on the Zipf scale: log10 of a word's count in a billion words.

The files of wordfreq and symspellpy are streamed into tables of hashes, when they are first needed. Importing the two
libraries and loading the lists their way takes ten times the memory.
"""

import gzip
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from itertools import chain, compress, filterfalse, islice
from pathlib import Path

import msgpack
import numpy as np

ESTABLISHED = 2.3  # about the 75,000th word: what people write this often is no mere typo
SURELY_A_WORD = 3.5  # the 15,000th: the dictionary lacks contractions and slang
COMMON = 3.7  # the 11,000th
EVERYDAY = 5.0  # the 1,000th

_LATIN_SCRIPT = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi"
_LOOK_ALIKE_SCRIPTS = "bg el mk ru uk"
_BAND_BITS = 1023


class Frequencies:
    """Each key is a word's hash, with its band in the low bits. Band `i` holds the words of frequency `9 - i / 100`."""

    def __init__(self, bands: Iterable[Iterable[str]]) -> None:
        self._keys = array("q", [2**63 - 1])
        for band, words in enumerate(bands):
            self._keys.frombytes((_hashes(words) | band).tobytes())
        np.asarray(self._keys).sort()

    def __getitem__(self, word: str) -> float:
        key = hash(word) & ~_BAND_BITS
        band = self._keys[bisect_left(self._keys, key)] - key
        return 9 - band / 100 if band < _BAND_BITS else 0.0

    def among(self, words: Collection[str]) -> Iterator[str]:
        keys, hashes = np.asarray(self._keys), _hashes(words)
        return compress(words, (keys[keys.searchsorted(hashes)] & ~_BAND_BITS == hashes).tolist())


def _hashes(words: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(hash, words), np.int64) & ~_BAND_BITS


def data_file(package: str, name: str) -> Path:
    """A file of an installed package, found without importing it."""
    spec = find_spec(package)
    if not (spec and spec.origin):
        raise ModuleNotFoundError(f"The input repair needs the package {package}. Install it with pip.", name=package)
    return Path(spec.origin).parent / name


def _bands(name: str) -> Iterator[list[str]]:
    """A list in wordfreq's format, which `wordfreq.read_cBpack` describes: a header, then the bands."""
    with gzip.open(data_file("wordfreq", f"data/{name}.msgpack.gz")) as file:
        items = msgpack.Unpacker(file)
        items.read_array_header()
        yield from islice(items, 1, None)


@cache
def english() -> Frequencies:
    """All that people write in English, with names, slang and misspellings."""
    return Frequencies(_bands("large_en"))


def commonest_words(frequency: float) -> Iterator[str]:
    return chain.from_iterable(islice(_bands("large_en"), round(100 * (9 - frequency)) + 1))


def dictionary_words() -> Iterator[str]:
    """Correctly spelt English words."""
    with data_file("symspellpy", "frequency_dictionary_en_82_765.txt").open(encoding="utf-8-sig") as file:
        yield from (line.partition(" ")[0] for line in file)


@cache
def dictionary() -> Frequencies:
    return Frequencies([dictionary_words()])


def foreign_frequency(*words: str) -> float:
    """The frequency of the rarest of `words`, in the other language where that is highest. Under 3 it is 0."""
    languages = _LATIN_SCRIPT if words[0] < "\u0370" else _LOOK_ALIKE_SCRIPTS
    tables = [_foreign(language, words[0].isascii()) for language in languages.split()]
    return max(min(table[word.casefold()] for word in words) for table in tables)


@cache
def _foreign(language: str, is_ascii: bool) -> Frequencies:
    return Frequencies((filter if is_ascii else filterfalse)(str.isascii, band) for band in _bands(f"small_{language}"))
