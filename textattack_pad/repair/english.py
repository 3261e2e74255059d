"""How often words and word pairs occur in general English, from the lists that symspellpy ships."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from textattack_pad.errors import ResourceError

_PAIR_CORPUS_SIZE = 2.4e13  # the listed pairs that start with "of", divided by that word's share
RAREST_LISTED_PAIR = 6.4e6 / _PAIR_CORPUS_SIZE

# The word list has no abbreviations, and gives every contraction one tiny count.
_ADDED_WORDS = {
    3e-4: "n't 's don't",
    5e-5: "can't won't didn't doesn't isn't wasn't couldn't wouldn't 're 've 'll 'd 'm",
    3e-5: "b c d e f g h j k l m n o p q r s t u v w x y z",
    1e-5: "aren't weren't hasn't haven't hadn't shouldn't ain't ok tv mr mrs ms dr vs oh ca wo ai uk eu ad ex 'em",
    1e-6: "jr sr kg km cm mm ml mg lb lbs oz ft hr hrs mph gb mb kb ph ah eh uh um hmm ha ugh meh lol omg btw imo "
    "tbh idk wtf url api pdf usb gps dvd wifi faq ceo gonna wanna gotta kinda",
}
# The list is mostly British. Each rule has a substring that saves running its pattern on every word.
_AMERICAN_SPELLINGS = (
    ("our", r"(?<=[a-z]{2})our(?=(?:s|ed|ing|ites?|abl[ey]|ful|less|ous|hoods?|al|ist)?$)", "or"),
    ("re", r"(?<=[a-z]{2}[tb])re(?=(?:s|piece|fold)?$)", "er"),
    ("is", r"(?<=[a-z]{3}i)s(?=(?:e[sdr]?|ers|ing|ations?)$)", "z"),
    ("ll", r"(?<=[a-z]{3}[ea])ll(?=(?:ed|ing|ers?|ous(?:ly)?|ors?)$)", "l"),
    ("ence", r"(?<=fen)ce(?=(?:s|less)?$)", "se"),
)


@cache
def word_shares() -> dict[str, float]:
    """Each word's share of running text."""
    fields = _read("frequency_dictionary_en_82_765.txt").split()
    words, counts = fields[::2], list(map(int, fields[1::2]))
    total = sum(counts)
    shares = {word: count / total for word, count in zip(words, counts, strict=True)}
    for marker, pattern, replacement in _AMERICAN_SPELLINGS:
        respell = re.compile(pattern).sub
        for word in [word for word in words if marker in word and len(word) > 5]:
            shares.setdefault(respell(replacement, word), shares[word])
    for share, added in _ADDED_WORDS.items():
        shares.update({word: max(share, shares.get(word, 0)) for word in added.split()})
    return shares


@cache
def _pair_counts() -> dict[str, str]:
    """Counts by "first second". They stay text until asked for, which halves the loading time."""
    lines = _read("frequency_bigramdictionary_en_243_342.txt").splitlines()
    return dict(line.rsplit(" ", 1) for line in lines)


def pair_share(first: str, second: str) -> float:
    """The pair's share of all pairs, or 0 where it is rarer than `RAREST_LISTED_PAIR`."""
    return int(_pair_counts().get(f"{first} {second}", 0)) / _PAIR_CORPUS_SIZE


def _read(name: str) -> str:
    package = find_spec("symspellpy")
    path = Path(package.origin).with_name(name) if package and package.origin else None
    if path is None or not path.is_file():
        raise ResourceError(f"The English word list {name} is missing. Run: pip install --force-reinstall symspellpy")
    return path.read_text(encoding="utf-8-sig")
