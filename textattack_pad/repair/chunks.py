"""Repairing one chunk between spaces, while its addresses, handles and markup keep their spelling."""

import re
from collections.abc import Callable
from string import punctuation

from textattack_pad.repair import joining
from textattack_pad.repair.changes import applied
from textattack_pad.repair.folding import fold
from textattack_pad.repair.lexicon import COMMON, RUDE, Lexicon
from textattack_pad.repair.spelling import correct_words
from textattack_pad.repair.symbols import read_symbols

_VERBATIM = re.compile(
    r"""((?:[a-z]{2,8}://|\bwww\.)\S*
    | (?<![\w.+-]) [\w.+-]{1,64} (?: @[\w-]{1,63}\.\w | \.(?:com|org|net|edu|gov|io|uk|html?|pdf|txt|csv|json|py|js|exe|jpg|png)\b ) \S*
    | (?<!\w) /[\w.-]{1,64}/\S*
    | &\#?\w{1,8}; | \#\d+; | </?[a-z]{1,10}(?:>|$) | \\[nt]
    | (?<![\w@$!*]) [@\#]\w+ (?![\w@$*]|!\w)
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def unmask(chunk: str, lexicon: Lexicon) -> str:
    if _is_protected(chunk, lexicon):
        return chunk
    return _outside_addresses(fold(chunk, lexicon), read_symbols, lexicon)


def respell(chunk: str, lexicon: Lexicon) -> str:
    return chunk if _is_protected(chunk, lexicon) else _outside_addresses(chunk, _respell, lexicon)


def _respell(part: str, lexicon: Lexicon) -> str:
    part = applied(part, joining.join_letters(part, joining.MARKED_LETTERS, lexicon))
    part = applied(part, joining.join_halves(part, joining.MARKED_HALVES, lexicon))
    return correct_words(part, lexicon)


def _is_protected(chunk: str, lexicon: Lexicon) -> bool:
    word = chunk.lower().removesuffix("'s")
    return not lexicon.domain.protected.isdisjoint((word, word.strip(".,;:!?\"'()“”"), word.strip(punctuation)))


def _outside_addresses(chunk: str, mend: Callable[[str, Lexicon], str], lexicon: Lexicon) -> str:
    parts = _VERBATIM.split(chunk)
    parts[::2] = [mend(part, lexicon) for part in parts[::2]]
    parts[1::2] = [_mend_tag(part, mend, lexicon) if part[0] in "#@" else part for part in parts[1::2]]
    return "".join(parts)


def _mend_tag(tag: str, mend: Callable[[str, Lexicon], str], lexicon: Lexicon) -> str:
    """A hashtag is mended if it is one damaged word, and a handle only if that word is rude, or long and common."""
    whole = mend(tag, lexicon).lower()
    if whole.isalpha() and (
        whole in RUDE or (lexicon.prior(whole) > COMMON and lexicon.frequency(tag[1:].lower()) < 2)
    ):
        return mend(tag, lexicon)  # the @ was a letter
    mended = mend(tag[1:], lexicon)
    word = mended.lower()
    telling = word in RUDE or (len(word) > 5 and lexicon.prior(word) > COMMON and word != tag[2:].lower())
    return tag[0] + mended if word.isalpha() and (tag[0] == "#" or telling) else tag
