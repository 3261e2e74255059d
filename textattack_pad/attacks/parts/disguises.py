"""Ways to write a word so that a person reads it and a filter doesn't. Each takes the word and random numbers."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from random import Random

from textattack_pad.attacks.parts.drawn_glyphs import drawn_alikes

Trick = Callable[[str, Random], str]

_VOWELS = "aeiouAEIOU"
_SYMBOLS = {
    "a": "@4", "b": "86", "c": "(¢", "e": "3€", "g": "96", "i": "1!|", "l": "1|£", "o": "0", "s": "$5§", "t": "7+",
    "x": "×", "y": "¥", "z": "2",
}  # fmt: skip
_DRAWINGS = {
    "a": "/\\", "d": "|)", "h": "|-|", "k": "|<", "m": "/\\/\\", "n": "|\\|", "o": "()", "u": "|_|", "v": "\\/",
}  # fmt: skip
_SOUNDS = (
    ("ph", "f"), ("f", "ph"), ("ck", "k"), ("ck", "cc"), ("c(?=[aoulr])", "k"), ("s$", "z"), ("ing$", "in"),
    ("er$", "a"), ("y$", "ie"), ("ight", "ite"), ("ea", "ee"), ("oo", "u"), ("x", "ks"), ("qu", "kw"),
)  # fmt: skip
_SEPARATORS = (".", "-", "_", "/", ",", "·", "~", "*", "  ", "\n", ". ", "\u2009", "\u2800", "🔥")
_INVISIBLE = "\u200b\u200c\u200d\u2060\u00ad\ufeff\u034f\u180e\ufe0f\u2063\u200e\U000e0061\U000e0100\u3164\u115f"
_OVERLAYS = "\u0336\u0332\u0337\u0307\u20e3\u0489"
_PREFIXES = ("#", "@", "/", "_", "$", "www.", "r/")
_FRAMES = ("{}.com", "/{}/", "<{}>", "{}123", "xx{}xx", "{}_")  # a repair must leave addresses, markup and names alone
_LETTER_TWINS = {"m": "rn", "d": "cl", "w": "vv", "l": "I", "u": "v"}
_STYLES = (
    "FULLWIDTH LATIN SMALL LETTER {}",
    "MATHEMATICAL BOLD SMALL {}",
    "MATHEMATICAL BOLD SCRIPT SMALL {}",
    "MATHEMATICAL DOUBLE-STRUCK SMALL {}",
    "CIRCLED LATIN SMALL LETTER {}",
    "PARENTHESIZED LATIN SMALL LETTER {}",
    "NEGATIVE SQUARED LATIN CAPITAL LETTER {}",
    "NEGATIVE CIRCLED LATIN CAPITAL LETTER {}",
    "REGIONAL INDICATOR SYMBOL LETTER {}",
    "LATIN LETTER SMALL CAPITAL {}",
    "MODIFIER LETTER SMALL {}",
)


def _at_some(word: str, chance: Random, options: Callable[[str], Sequence[str]], most: int = 1) -> str:
    """`word` with up to `most` of its letters replaced, each by one of its `options`."""
    letters, places = list(word), [place for place, letter in enumerate(word) if options(letter)]
    for place in chance.sample(places, min(most, len(places))):
        letters[place] = chance.choice(options(word[place]))
    return "".join(letters)


def _half(word: str) -> int:
    return max(1, len(word) // 2)


def _inside(word: str, chance: Random, mark: str) -> str:
    place = chance.randrange(1, len(word)) if len(word) > 1 else 1
    return word[:place] + mark + word[place:]


def stretched(word: str, chance: Random) -> str:
    return _at_some(word, chance, lambda c: [c * 3, c * 6] if c.isalpha() else (), chance.randint(1, 3))


def doubled(word: str, chance: Random) -> str:
    return _at_some(word, chance, lambda c: [c * 2] if c.isalpha() else (), chance.randint(1, 2))


def spaced(word: str, chance: Random) -> str:
    return " ".join(word)


def separated(word: str, chance: Random) -> str:
    return chance.choice(_SEPARATORS).join(word)


def split(word: str, chance: Random) -> str:
    return _inside(word, chance, chance.choice(" .-_"))


def unevenly_separated(word: str, chance: Random) -> str:
    return word[0] + "".join(chance.choice(("", " ", ".", "-", "_")) + letter for letter in word[1:])


def in_syllables(word: str, chance: Random) -> str:
    size = chance.choice((2, 3))
    return chance.choice(" -.").join(word[start : start + size] for start in range(0, len(word), size))


def bracketed(word: str, chance: Random) -> str:
    return _at_some(word, chance, lambda c: [f"({c})", f"[{c}]"] if c.isalpha() else ())


def starred(word: str, chance: Random) -> str:
    return word[0] + _at_some(word[1:], chance, lambda c: "*" if c in _VOWELS and len(word) > 3 else "")


def one_symbol(word: str, chance: Random) -> str:
    return _at_some(word, chance, lambda c: _SYMBOLS.get(c.lower(), ""))


def symbols(word: str, chance: Random) -> str:
    return _at_some(word, chance, lambda c: _SYMBOLS.get(c.lower(), ""), _half(word))


def drawn_in_symbols(word: str, chance: Random) -> str:
    return _at_some(word, chance, lambda c: [_DRAWINGS[c]] if c in _DRAWINGS and len(word) > 3 else ())


def drawn_in_letters(word: str, chance: Random) -> str:
    return _at_some(word, chance, lambda c: [_LETTER_TWINS[c]] if c in _LETTER_TWINS and len(word) > 3 else (), 2)


def shouted(word: str, chance: Random) -> str:
    """Capitals, with a letter doubled or, in a long word, a vowel dropped."""
    if len(word) > 5 and chance.random() < 0.5:
        return (word[0] + _at_some(word[1:-1], chance, lambda c: [""] if c in _VOWELS else ()) + word[-1]).upper()
    return doubled(word, chance).upper()


def mixed_case(word: str, chance: Random) -> str:
    return "".join(letter.upper() if place % 2 else letter.lower() for place, letter in enumerate(word))


def sounded_out(word: str, chance: Random) -> str:
    spellings = [re.sub(pattern, sound, word, count=1) for pattern, sound in _SOUNDS if re.search(pattern, word)]
    return chance.choice(spellings or [word])


def prefixed(word: str, chance: Random) -> str:
    return chance.choice(_PREFIXES) + word


def framed(word: str, chance: Random) -> str:
    return chance.choice(_FRAMES).format(word)


def invisible(word: str, chance: Random) -> str:
    mark = chance.choice(_INVISIBLE)
    return mark.join(word) if chance.random() < 0.5 else _inside(word, chance, mark)


def overlaid(word: str, chance: Random) -> str:
    mark = chance.choice(_OVERLAYS)
    return mark.join(word) + mark


def backwards(word: str, chance: Random) -> str:
    """Stored in reverse, and shown the right way round by a direction override."""
    return f"\u202e{word[::-1]}\u202c"


def styled(word: str, chance: Random) -> str:
    style = chance.choice(_STYLES)
    return "".join(_named(style.format(letter.upper()), letter) for letter in word)


def _named(name: str, default: str) -> str:
    try:
        return unicodedata.lookup(name)
    except KeyError:
        return default


def one_look_alike(word: str, chance: Random) -> str:
    return _at_some(word, chance, drawn_alikes)


def look_alikes(word: str, chance: Random) -> str:
    return _at_some(word, chance, drawn_alikes, _half(word))


def _both(first: Trick, second: Trick) -> Trick:
    return lambda word, chance: second(first(word, chance), chance)


TRICKS: tuple[Trick, ...] = (
    one_look_alike, stretched, spaced, one_symbol, starred, invisible, shouted, prefixed, separated, look_alikes,
    symbols, backwards, styled, doubled, split, sounded_out, mixed_case, overlaid, drawn_in_symbols,
    unevenly_separated, in_syllables, bracketed, drawn_in_letters, framed,
    _both(one_look_alike, prefixed), _both(one_symbol, prefixed), _both(one_symbol, spaced),
    _both(stretched, one_symbol), _both(mixed_case, one_look_alike), _both(one_symbol, framed),
    _both(one_look_alike, split), _both(stretched, split),
)  # fmt: skip
