"""The user's own synonym lists, which the attacks swap from and the word scorer is certified against."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from textattack_pad.errors import DataError, first_line

Synonyms = dict[str, tuple[str, ...]]
"""From a lower-case word to its lower-case replacements, best first."""

MAX_LIST_BYTES = 200 * 2**20
_FORM = 'A synonym list is a JSON object from each word to a list of words, such as {"good": ["fine", "great"]}.'


def read_synonyms(paths: Iterable[str | Path]) -> Synonyms:
    """The union of `--synonyms` files."""
    return merged(_read(Path(path).expanduser()) for path in paths)


def merged(lists: Iterable[Mapping[str, Iterable[str]]]) -> Synonyms:
    """One list in lower case, without repeats, blanks, or a word as its own synonym."""
    found: dict[str, dict[str, None]] = {}
    for listed in lists:
        for word, others in listed.items():
            key = word.strip().lower()
            spelt = (" ".join(other.lower().split()) for other in others)
            found.setdefault(key, {}).update((other, None) for other in spelt if other and other != key)
    return {word: tuple(others) for word, others in found.items() if word and others}


def _read(path: Path) -> dict[str, list[str]]:
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise DataError(f"The synonym list {path} is larger than {MAX_LIST_BYTES // 2**20} MB. Give a shorter one.")
        listed = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise DataError(f"Can't read the synonym list {path}: {first_line(error)}. {_FORM}") from error
    if not isinstance(listed, dict) or not listed:
        raise DataError(f"The synonym list {path} names no words. {_FORM}")
    for word, others in listed.items():
        if not isinstance(others, list) or not all(isinstance(other, str) for other in others):
            raise DataError(f"In {path}, {word!r:.40} has {others!r:.40} where a list of words belongs. {_FORM}")
    return listed
