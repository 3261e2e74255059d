"""Cutting a text into chunks at spaces, and a chunk into words and punctuation."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from textattack_pad.repair.lookalikes import ascii_twins

BOUNDARY = "."  # how the edge of a sentence appears in word pairs
CHUNK = re.compile(r"</?[a-z]{1,10} ?/?>|<?[^\s<]+|<")
# Matched against a chunk's outline. "it's" is "it" and "'s", but "don't" and "n't" are single words.
PIECE = re.compile(r"(?P<clitic>'(?i:s|re|ve|ll|d|m|em)\b)|(?P<word>[^\W_]+(?:'[tTå]\b)?)|(?P<mark>.)", re.DOTALL)

_LETTER = "å"  # in an outline: any character outside ASCII that belongs to a word
_ADDRESS = re.compile(
    r"://|^\W?www\.|\w@[\w-]{1,63}\.\w|^\W?[@#]\w|^\W?[~.]{0,2}/\w|^--?[a-z]+$|^-[lr][rsc]b-$"
    r"|^</?[a-z]+ ?/?>$|&#?\w{1,8};"
    r"|\w\.(?:com|org|net|edu|gov|io|co\.uk|html?|pdf|txt|csv|json|py|js|exe|jpg|png)\b",
    re.IGNORECASE,
)


def outline(chunk: str) -> str:
    """`chunk`, as long as before, with look-alike punctuation in ASCII and one stand-in for all other letters."""
    return chunk if chunk.isascii() and chunk.isprintable() else "".join(map(_outline_character, chunk))


def is_address(chunk: str) -> bool:
    """Whether a chunk is a URL, e-mail address, handle, path, file name, flag or markup."""
    return not chunk.isalpha() and _ADDRESS.search(chunk) is not None


def mark_key(mark: str) -> str:
    """How punctuation appears in word pairs."""
    return BOUNDARY if mark in '.!?"“”«»。' else "," if mark in ",;:()" else ""


def context_keys(text: str) -> Iterator[str]:
    """A clean text's words in lower case and its punctuation. Addresses come out empty."""
    for chunk in CHUNK.findall(text):
        if is_address(chunk):
            yield ""
        else:
            for piece in PIECE.finditer(chunk.replace("’", "'")):
                yield mark_key(piece[0]) if piece["mark"] else piece[0].lower()


@lru_cache(maxsize=8192)
def _outline_character(character: str) -> str:
    if character.isascii() and character.isprintable():
        return character
    if character == "’":
        return "'"
    twins = ascii_twins(character)
    if twins:
        if any(twin.isalnum() or not twin for twin in twins):
            return _LETTER if character not in "£€¥¢©®§¡†" else "¤"
        return twins[0] if len(twins[0]) == 1 else "¤"
    spaced_script = unicodedata.east_asian_width(character) != "W"
    return _LETTER if spaced_script and unicodedata.category(character)[0] in "LM" else "¤"
