"""Reading look-alike, accented and invisible characters as the letters that they stand for."""

import unicodedata
from collections.abc import Iterator
from itertools import islice, product

import regex

from textattack_pad.repair.changes import Change
from textattack_pad.repair.lexicon import COMMON, LONGEST_WORD, Lexicon
from textattack_pad.repair.lookalikes import ascii_twins
from textattack_pad.repair.word_lists import foreign_frequency

_MAX_READINGS = 128
_EMOJI = (
    r"[0-9#*]\ufe0f?\u20e3|\p{Regional_Indicator}{2}(?!\p{Regional_Indicator}|\p{L})|\p{Emoji_Presentation}(?<!\p{RI})"
    r"|\p{Extended_Pictographic}(?:\ufe0f|(?<!\p{Alphabetic}))"
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
# The first group is kept whole: its joiners and selectors are part of the writing.
_PIECE = regex.compile(
    rf"((?:{_EMOJI})(?:[\ufe0f\U000e0020-\U000e007f]|\u200d(?=\p{{Extended_Pictographic}}))*"
    rf"|(?![\u115f\u1160\u3164\uffa0])[{_UNSPACED}]\p{{M}}*|[\u2801-\u28ff][\u2800-\u28ff]*)"
    rf"|([\u2800\u115f\u1160\u3164\uffa0]+)"
    rf"|[[\p{{L}}\p{{M}}\p{{Nd}}\p{{Nl}}\p{{Cf}}\p{{Cc}}\p{{DI}}\p{{Sm}}\u249c-\u24e9\U0001f110-\U0001f189]"
    rf"--[{_UNSPACED}+<=>|~×÷±−\x91-\x97]]+",
    regex.V1,
)
_ACCENTED = regex.compile(r"(?:[A-Za-z0-9À-ſƠơƯưȘ-țəƏḀ-ỿ]|[aeiouncszAEIOUNCSZ][\u0300-\u030c\u0323\u0327]{1,2})+")
_NOTATION = regex.compile(r"\d*[µμ](?:[a-zA-Z]|mol)|[A-Z\d]{2,}[α-ω]\d?|[Δκ][a-zA-Z]|\d*[kM]?Ω|\d*[α-ω]\d*|[ℂℕℚℝℤ]")
_HIDDEN = regex.compile(r"[\p{Cf}\p{Cc}\p{DI}]+")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_WORD = regex.compile(r"(?<![\p{L}\p{M}\d])[\p{L}--\p{Latin}][[\p{L}\p{M}]--\p{Latin}]*+(?![\p{L}\d])", regex.V1)
_OTHER_PHRASE = regex.compile(rf"{_OTHER_WORD.pattern}(?:\P{{L}}++{_OTHER_WORD.pattern})*+", regex.V1)


def fold(chunk: str, lexicon: Lexicon) -> str:
    """`chunk` with its disguised words in ASCII. Blanks that pose as letters become a space."""
    if chunk.isascii() and chunk.isprintable():
        return chunk
    return _PIECE.sub(lambda piece: piece[1] or (" " if piece[2] else _fold_word(piece[0], lexicon)), chunk)


def fold_strays(text: str, lexicon: Lexicon) -> Iterator[Change]:
    """Short words of another script that look like English ones, unless their neighbours are in such a script too."""
    for phrase in () if text.isascii() else _OTHER_PHRASE.finditer(text):
        changes = []
        for word in _OTHER_WORD.finditer(text, *phrase.span()):
            reading = _reading(word[0], lexicon)
            if _NOTATION.fullmatch(word[0]) or not _is_common(reading, lexicon):
                break
            changes.append(Change(*word.span(), word[0], _cased(reading, word[0])))
        else:
            yield from changes


def has_other_script(text: str) -> bool:
    return not text.isascii() and _OTHER_WORD.search(text) is not None


def _fold_word(written: str, lexicon: Lexicon) -> str:
    visible = _HIDDEN.sub("", written)
    if visible.isascii() or _NOTATION.fullmatch(visible):
        return visible
    # Normalising takes quadratic time on long runs of combining marks.
    word = unicodedata.normalize("NFC", visible) if len(visible) <= 2 * LONGEST_WORD else visible
    if word.lower() in lexicon.domain:
        return visible
    letters = [letter for letter in word if ascii_twins(letter) != ("",)]
    plain = "".join(unicodedata.normalize("NFKC", letter) for letter in letters)
    reading = _reading(word, lexicon)
    if plain.isascii() and plain.isalnum() and not _ACCENTED.fullmatch(word):  # styled, or struck through
        return _cased(reading, word) if lexicon.frequency(reading) > lexicon.frequency(plain.lower()) else plain
    if not _LATIN.search(plain):
        if len({unicodedata.name(letter, "").partition(" ")[0] for letter in letters}) > 1:
            disguised = len(reading) > 1 and reading.isalpha() and lexicon.is_word(reading)
        else:
            disguised = len(reading) > 2 and _is_common(reading, lexicon) and not foreign_frequency(word.lower())
        return _cased(reading, word) if disguised else written * bool(letters)
    if _ACCENTED.fullmatch(word):
        as_name = word.istitle() and sum(not letter.isascii() for letter in word) < 3
        listed = lexicon.frequency(reading) > (COMMON + 0.5 if as_name else 0) or (
            lexicon.is_word(reading) and not as_name
        )
        disguised = listed and not lexicon.frequency(word.casefold()) and not foreign_frequency(word.lower())
    else:
        disguised = "?" not in reading and (len(letters) > 1 or reading in "ai")
    return _cased(reading, word) if disguised else visible


def _reading(word: str, lexicon: Lexicon) -> str:
    """The likeliest word that `word` looks like, or else its likeliest twins, with "?" where there is none."""
    choices = [twins or ("?",) for twins in map(ascii_twins, word) if twins != ("",)]
    readings = list(map("".join, islice(product(*choices), _MAX_READINGS if len(choices) <= LONGEST_WORD else 1)))
    first = readings[0]
    if 0 < 3 * first.count("?") < len(first) <= LONGEST_WORD and _LATIN.search(word):
        return lexicon.likeliest(lexicon.fitting([letter.strip("?") for letter in first])) or first
    return max(readings, key=lambda reading: lexicon.frequency(reading) + 2 * lexicon.is_word(reading))


def _is_common(word: str, lexicon: Lexicon) -> bool:
    return word in lexicon.targets and lexicon.frequency(word) > (COMMON if len(word) > 2 else 5.5)


def _cased(reading: str, written: str) -> str:
    """`reading` in the case of the word's real letters, since a twin's own case means little."""
    letters = [letter for letter in written if ascii_twins(letter) != ("",)]
    real = "".join(letter for letter in letters if letter.isascii() and letter.isalpha())
    if len(letters) > 1 and (real if len(real) > 1 else written).isupper():
        return reading.upper()
    if len(letters) != len(reading):
        return reading.capitalize() if letters[0].isupper() else reading
    return "".join(
        letter.upper() if old.isupper() and (place == 0 or old == letter.upper()) else letter
        for place, (letter, old) in enumerate(zip(reading, letters, strict=True))
    )
