"""Reading look-alike, accented, styled and invisible characters as the letters that they stand for."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, product

import regex

from textattack_pad.repair.changes import Change
from textattack_pad.repair.lexicon import LONGEST_WORD, Lexicon, cased_like
from textattack_pad.repair.lookalikes import close_twins, twins, unstyled
from textattack_pad.repair.word_lists import COMMON, ESTABLISHED, EVERYDAY, foreign_frequency

OVERRIDE = "\u202e"
"""Shows what follows from right to left."""
_MAX_READINGS = 256
_UNLIKE = 2.5  # the cost of reading a character as a letter that no table says it resembles
_BLANKS = "\u2800\u115f\u1160\u3164\uffa0"
_SYMBOL_TWINS = (  # of letters, though Unicode doesn't count them as alphabetic
    "⒜-⒵∀∂∑∣∨∩∪⊌⊍⋁⋃⍳⍴⍺⎮℮˛⤫⤬⨯⏽᙮\u05c0\uffe8\U00010320\U0001e8c7⋿⊤⟙᙭╳\U00010322\U000118ec\U000118ef\U000118f2"
)
_UNSPACED = rf"[[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Hangul}}\p{{Thai}}ー]--[\p{{Nd}}{_BLANKS}]]"
_EMOJI = r"[0-9#*]\ufe0f?\u20e3|\p{Extended_Pictographic}(?:[\ufe0e\ufe0f]|(?<!\p{Alphabetic}))|\p{Emoji_Modifier}"
_PIECE = regex.compile(
    # Emoji, Braille and unspaced scripts are kept whole, since their joiners and selectors are part of the writing.
    rf"(?P<kept>(?:{_EMOJI})(?:[\ufe0f\U000e0020-\U000e007f]|\u200d(?=\p{{Extended_Pictographic}}))*"
    rf"|{_UNSPACED}[\p{{M}}\u200b]*|[\u2801-\u28ff][\u2800-\u28ff]*)"
    rf"|(?P<flags>\p{{RI}}{{2,}})"
    rf"|(?:[[\p{{Alphabetic}}\p{{M}}\p{{Nd}}\p{{Cf}}\p{{Cc}}\p{{DI}}\p{{RI}}{_BLANKS}{_SYMBOL_TWINS}]"
    rf"--[{_UNSPACED}ªº\x91-\x97]]|(?<=\w)'(?=[^\Wsdm]\b)|\|(?=\w*[^\W -~]))+",
    regex.V1,
)
_HIDDEN = regex.compile(rf"[\p{{Cf}}\p{{Cc}}\p{{DI}}{_BLANKS}]+")
_MARKS = regex.compile(r"\p{M}+")
_LATIN = regex.compile(r"[\p{Latin}\d'ʼʻ]+")
_ORDINARY = re.compile(r"[A-Za-z0-9'À-ſƠơƯưȘ-țəƏḌḍḤḥṢṣṬṭẠ-ỹ]+")  # the letters of widely written languages
_NOTATION = re.compile(r"\d*[µμ](?:[a-zA-Z]|mol)|[A-Z\d]*[α-ξπ-ωΩ][A-Z\d]*|\d*[Δκλπ][a-zA-Z]|\d*kΩ|[ℂℕℚℝℤ]")
_OVERRIDDEN = re.compile(f"{OVERRIDE}([^\u202c{OVERRIDE}\n]*)\u202c?")


def turn_round(text: str, lexicon: Lexicon) -> Iterator[Change]:
    """Text that is stored backwards, and that an override shows the right way round."""
    for span in _OVERRIDDEN.finditer(text) if OVERRIDE in text else ():
        words = re.findall(r"[a-z']+", span[1].lower())
        if sum(lexicon.frequency(word[::-1]) - lexicon.frequency(word) for word in words) > 0:
            yield Change(*span.span(), span[0], span[1][::-1])


def fold(chunk: str, lexicon: Lexicon) -> str:
    """`chunk` with its disguised words in ASCII."""

    def read(piece: regex.Match[str]) -> str:
        if piece["flags"]:
            word = "".join(map(unstyled, piece[0]))
            spelt = lexicon.is_telling(word) if len(word) == 4 else len(word) > 2 and lexicon.is_word(word)
            return word if spelt else piece[0]
        if piece["kept"]:
            return piece[0]
        word, spaced = _fold_word(piece[0], lexicon), re.sub(f"[{_BLANKS}]+", " ", piece[0])
        return word if spaced == piece[0] or lexicon.frequency(word.lower()) > ESTABLISHED else spaced

    return chunk if chunk.isascii() and chunk.isprintable() else _PIECE.sub(read, chunk)


def _fold_word(written: str, lexicon: Lexicon) -> str:
    visible = _HIDDEN.sub("", written)
    # Normalising takes quadratic time on long runs of combining marks.
    word = unicodedata.normalize("NFC", visible) if len(visible) <= 2 * LONGEST_WORD else visible
    letters = _MARKS.sub("", word)
    if visible.isascii() or not letters or visible.isdigit() or _NOTATION.fullmatch(visible):
        return visible
    plain = "".join(map(unstyled, letters))
    if plain.isascii() and (letters == plain or lexicon.is_word(plain.lower()) or not re.search("[a-z]", letters)):
        return plain
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in plain if letter != "'"}
    if len(scripts) == 1 and not _LATIN.fullmatch(plain):
        return _read_other_script(word, scripts <= {"CYRILLIC", "GREEK"}, lexicon) or written
    reading, odd = _reading(letters, lexicon), sum(not letter.isascii() for letter in letters)
    if plain.isascii():
        return cased_like(plain, reading) if lexicon.is_word(reading) else plain
    if _LATIN.fullmatch(plain):
        disguised = _is_misaccented(word, reading, odd, lexicon)
    elif lexicon.is_word(reading) or (len(reading) > 3 and lexicon.frequency(reading)):
        disguised = "LATIN" in scripts or not any(script.startswith(("HEB", "ARAB", "DEVA")) for script in scripts)
    else:
        disguised = 2 * odd <= len(plain) and all(map(close_twins, re.sub("[ -~]", "", plain)))
    if not disguised:
        return visible if odd < len(plain) else written
    real = re.sub("[^A-Za-z]", "", plain)  # a twin's own case means little
    return reading.upper() if real[1:].isupper() and real.isupper() else cased_like(plain[0], reading)


def _is_misaccented(word: str, reading: str, odd: int, lexicon: Lexicon) -> bool:
    """Whether a word in Latin letters, of which `odd` aren't ASCII, is English rather than a name or foreign."""
    if odd > 2 or not _ORDINARY.fullmatch(word):
        likely = lexicon.is_word(reading) or (len(reading) > 4 and lexicon.frequency(reading) > 0)
    else:
        likely = lexicon.prior(reading) > COMMON + 0.5 if word.istitle() else lexicon.is_word(reading)
    return likely and len(word) > 1 and not (lexicon.frequency(word.casefold()) or foreign_frequency(word.lower()))


def _read_other_script(word: str, has_lists: bool, lexicon: Lexicon) -> str:
    """The common English word that all the letters of one other script copy closely, unless they are a word there."""
    if not (2 if has_lists else 4) <= len(word) <= LONGEST_WORD:
        return ""
    reading = lexicon.likeliest(map("".join, islice(product(*map(close_twins, word)), _MAX_READINGS)))
    common = lexicon.prior(reading) > (COMMON if len(word) > 3 else EVERYDAY) and reading.isalpha()
    return cased_like(word, reading) if common and not foreign_frequency(word.lower()) else ""


def _reading(letters: str, lexicon: Lexicon) -> str:
    """The likeliest word that `letters` look like, or else their likeliest twins."""
    choices = [twins(letter) or (letter,) for letter in letters]
    first = "".join(choice[0] for choice in choices)
    if len(letters) > LONGEST_WORD:
        return first
    readings = list(map("".join, islice(product(*choices), _MAX_READINGS)))
    best = lexicon.likeliest(readings) or lexicon.likeliest(own.replace("rn", "m") for own in readings) or first
    if lexicon.is_word(best) and lexicon.prior(best) > COMMON:
        return best
    # Up to half of the characters may be twins that the tables lack or misread.
    scores = {best: lexicon.prior(best)} if best.isascii() else {}
    for sure in (choices, [twins(letter) if _ORDINARY.match(letter) else ("?",) for letter in letters]):
        known = [re.sub("[^a-z']", "", "".join(choice)) for choice in sure]
        for word in lexicon.fitting(known) if 0 < 2 * known.count("") <= len(known) > 2 else ():
            unlike = sum(letter not in choice for letter, choice in zip(word, choices, strict=True))
            scores[word] = lexicon.prior(word) - _UNLIKE * unlike
    return max(scores, key=scores.__getitem__, default=best)
