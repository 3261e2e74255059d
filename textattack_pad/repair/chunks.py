"""Repairing one chunk between spaces, while its addresses, handles and markup keep their spelling."""

import re
from collections.abc import Callable
from functools import partial
from string import punctuation

from textattack_pad.repair import joining
from textattack_pad.repair.changes import applied
from textattack_pad.repair.folding import fold
from textattack_pad.repair.lexicon import RUDE, Lexicon
from textattack_pad.repair.spelling import correct_words
from textattack_pad.repair.symbols import read_symbols
from textattack_pad.repair.word_lists import COMMON, ESTABLISHED

_PLAIN = re.compile(r"[\"'(]*+([A-Za-z][a-z]*+)(?:'s)?[\"').,:;?!]*+|[\d\"'().,:;?!-]++")
_VERBATIM = re.compile(
    r"""((?:[a-z]{2,8}://|\bwww\.[\w-]{1,63}\.\w)\S*
    | (?<![\w.+-]) [\w.+-]{1,64}
      (?: @[\w-]{1,63}\.\w | \.(?:com|org|net|edu|gov|io|uk|html?|pdf|txt|csv|json|py|js|exe|jpg|png)\b ) \S*
    | (?<![\w\\]) /[\w.-]{1,64}/(?!\\)\S*
    | &lt;/?[a-z]{1,10} | (?<!\w)(?:[ru]/(?!./)|quot;) | &\#?\w{1,8}; | \#\d+;
    | (?<!\|)</?[a-z]{1,10}(?:>|$) | (?<![/|])\\[nt]
    | (?<![\w@$!*]) [@\#][\w@$!|+(€£¢¥§×*]*[\w$|+€£¥§]
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def unmask(chunk: str, lexicon: Lexicon) -> str:
    return chunk if is_safe(chunk, lexicon) else _outside_addresses(fold(chunk, lexicon), read_symbols, lexicon)


def respell(chunk: str, lexicon: Lexicon) -> str:
    return chunk if is_safe(chunk, lexicon) else _outside_addresses(chunk, _respell, lexicon)


def is_safe(chunk: str, lexicon: Lexicon) -> bool:
    """Whether `chunk` is a plain word or number, or a protected word, with its punctuation."""
    if (plain := _PLAIN.fullmatch(chunk)) and (not plain[1] or lexicon.is_spelt_right(plain[1].lower())):
        return True
    words = chunk.lower(), chunk.lower().strip(".,;:!?\"'()“”"), chunk.lower().strip(punctuation)
    return any(
        word in lexicon.domain.protected or word.removesuffix("'s") in lexicon.domain.protected for word in words
    )


def _respell(part: str, lexicon: Lexicon) -> str:
    read = partial(read_symbols, lexicon=lexicon)
    part = applied(part, joining.join_letters(part, joining.MARKED_LETTERS, read, lexicon))
    part = applied(part, joining.join_halves(part, joining.MARKED_HALVES, lexicon))
    return correct_words(part, lexicon)


def _outside_addresses(chunk: str, mend: Callable[[str, Lexicon], str], lexicon: Lexicon) -> str:
    parts = _VERBATIM.split(chunk)
    parts[::2] = [mend(part, lexicon) for part in parts[::2]]
    parts[1::2] = [_mend_tag(part, mend, lexicon) if part[0] in "#@" else part for part in parts[1::2]]
    return "".join(parts)


def _mend_tag(tag: str, mend: Callable[[str, Lexicon], str], lexicon: Lexicon) -> str:
    """Odd spelling is usual in a hashtag or a handle, so it is mended only into one word that is worth hiding."""

    def is_worth_hiding(written: str, mended: str) -> bool:
        word = mended.lower()
        if word in RUDE or (
            len(word) > 5 and lexicon.is_spelt_right(word) and lexicon.prior(word) > COMMON * (tag[0] == "@")
        ):
            return written.islower() or not written.isalpha()
        return lexicon.is_telling(word) and (len(word) > 3 or not written.isalpha())

    whole, name = mend(tag, lexicon), mend(tag[1:], lexicon)
    if is_worth_hiding(tag, whole) and (whole.lower() in RUDE or lexicon.frequency(name.lower()) < ESTABLISHED):
        return whole  # the @ was a letter
    return tag[0] + name if is_worth_hiding(tag[1:], name) else tag
