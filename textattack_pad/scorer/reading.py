"""How the scorer reads a text: in pieces that are repaired one by one, so that no swap changes its neighbours."""

import re
from collections.abc import Callable, Container, Iterator
from itertools import groupby

from textattack_pad.repair import Repairer
from textattack_pad.repair.memory import remembered

_GAP = r"""\s,.;:?"()<>/\[\]"""
_UNBROKEN = re.compile(f"[^{_GAP}]+")
_PIECE = re.compile(f"(?:[^{_GAP}][{_GAP}]++){{2,}}[^{_GAP}](?![^{_GAP}])|{_UNBROKEN.pattern}")
"""Three or more single characters in a row, which may spell a word out, or else what stands between two gaps."""
TOKEN = re.compile(r"[^\W\d_]+(?:'t)?|\d+|[!$£€]")
_DIGITS = re.compile(r"\d+")
LONGEST_NUMBER = 8
DOUBT = "?"
"""Follows an unknown word, or one whose spelling was guessed, since what the attacker wrote there may be lost."""


class Reader:
    """Turns texts into tokens. A piece that is a `known` word is taken as it stands."""

    def __init__(self, known: Container[str], repairer: Repairer | None) -> None:
        self._known, self._repairer = known, repairer
        self._remembered = remembered(self._tokens)

    def read(self, text: str) -> tuple[int, list[str]]:
        """The number of pieces, and their tokens."""
        pieces = _PIECE.findall(text)
        return len(pieces), [token for tokens in map(self._remembered, pieces) for token in tokens]

    def _tokens(self, piece: str) -> list[str]:
        """A number counts by its length alone."""
        if piece.lower() in self._known:
            return [piece.lower()]
        repaired = (self._repairer.repair(piece) if self._repairer else piece).lower().replace("’", "'")
        tokens = TOKEN.findall(_DIGITS.sub(lambda number: "0" * min(len(number[0]), LONGEST_NUMBER), repaired))
        is_guess = piece.isascii() and piece.isalpha() and repaired != piece.lower()
        return tokens + [DOUBT] * (is_guess or any(token not in self._known for token in tokens))


def separate_stretches(text: str, could_join: Callable[[str], bool]) -> Iterator[tuple[str, bool]]:
    """`text` in stretches that are read alike whatever their neighbours become, each with whether it `could_join`.

    `could_join` says whether anything that a stretch may become `may_join`. Neighbours that could make one stretch.
    """
    for joins, group in groupby(_UNBROKEN.finditer(text), lambda match: could_join(match[0])):
        matches = list(group)
        if joins:
            yield text[matches[0].start() : matches[-1].end()], True
        else:
            yield from ((match[0], False) for match in matches)


def may_join(text: str) -> bool:
    """Whether some text could become part of a spelt-out word, or let its neighbours form one."""
    return min(map(len, _UNBROKEN.findall(text)), default=1) == 1
