"""Reading digits, symbols and stars as the letters that they stand for."""

import re
from itertools import islice, product

from textattack_pad.repair.lexicon import LONGEST_WORD, RUDE, Lexicon, cased_like
from textattack_pad.repair.spelling import unstretched
from textattack_pad.repair.word_lists import COMMON, ESTABLISHED, EVERYDAY

_LETTERS_OF = {
    "/\\/\\": "m", "\\/\\/": "w", "|\\/|": "m", "|\\|": "n", "|-|": "h", "|_|": "u", "/\\": "a", "\\/": "v", "|)": "d",
    "|<": "k", "()": "o", "0": "o", "1": "il", "2": "z", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "tl", "8": "b",
    "9": "g", "@": "ao", "$": "s", "!": "il", "|": "li", "+": "t", "€": "e", "£": "le", "¢": "c", "©": "c", "®": "r",
    "¥": "y", "§": "s", "¡": "i", "†": "t", "×": "x", "(": "c", "*": "",
}  # fmt: skip
SYMBOL = "|".join(map(re.escape, _LETTERS_OF))
_PUNCTUATION = frozenset(("!", "(", "()", "*", "|", "¡", "†", "®", "©"))  # these often stand next to a word
_CELL = re.compile(f"{SYMBOL}|.")
_TOKEN = re.compile(rf"(?<![^\W_])(?:{SYMBOL}|[A-Za-z]|(?<=[nN])'(?=[tT7+]))++(?![^\W_])")
_QUANTITY = re.compile(
    r"\W*\d+(?:st|nd|rd|th|[ap]m|[kmgt]b|[kmc][gml]|[a-z]|ft|lbs?|oz|hz|mins?|mph|secs?|hrs?|yrs?|bn|in|ish)\W*", re.I
)
_MAX_READINGS = 64
_AT_AN_END = 0.6  # the cost of reading a symbol before or after all the letters as one more
_PER_LETTER = 0.7  # a reading that explains more symbols is likelier


def read_symbols(chunk: str, lexicon: Lexicon) -> str:
    return _TOKEN.sub(lambda token: _read_token(token[0], lexicon), chunk)


def _read_token(token: str, lexicon: Lexicon) -> str:
    """Symbols at either end may be letters, or may stay as they are. Digits are all read, or none is."""
    if token.isalpha() and ("I" not in token or token.isupper()):
        return token
    cells = _CELL.findall(token)
    letters = [place for place, cell in enumerate(cells) if cell.isalpha()]
    if not letters or len(cells) > 2 * LONGEST_WORD or _QUANTITY.fullmatch(token):
        return token
    first, last = letters[0], letters[-1] + 1
    core = "".join(cells[first:last]).lower()
    own = lexicon.prior(core) - (len(core) == 2) if core.isalpha() and len(core) > 1 else 0.0
    # A rare string with a digit may be a code; a pair of digits is listed as 00, whatever they are.
    if lexicon.frequency(token.lower().strip("!(")) > ESTABLISHED and "00" not in token:
        return token
    best, top = token, 0.0
    for start, end in product(range(max(first - 4, 0), first + 1), range(last, min(last + 4, len(cells)) + 1)):
        head, tail, ends = "".join(cells[:start]), "".join(cells[end:]), cells[start:first] + cells[last:end]
        if re.search(r"\d", head + tail) or not (word := _read(cells[start:end], lexicon)):
            continue
        if ends and _PUNCTUATION.issuperset(ends) and own > ESTABLISHED and (len(core) > 2 or word not in RUDE):
            continue
        cost = 0 if not ends else _AT_AN_END if len("".join(ends)) == 1 or "".join(ends).isdigit() else -1
        if lexicon.prior(word) - cost > own and (score := lexicon.prior(word) + _PER_LETTER * (end - start)) > top:
            written = "".join(cells[start:end])
            written = written if written.isupper() else written.replace("I", "l")
            best, top = head + cased_like(written, word) + tail, score
    return best


def _read(cells: list[str], lexicon: Lexicon) -> str:
    """The word that all of `cells` stand for, or an empty string."""
    written = "".join(cells)
    letters = sum(map(str.isalpha, cells))
    capital_i = "I" if written.isupper() else "il"
    choices = [_LETTERS_OF.get(cell, capital_i.lower() if cell == "I" else cell.lower()) for cell in cells]
    if "".join(choices) == written.lower() or (len(cells) < 3 and not (written.islower() and written[-1] == "0")):
        return ""
    if "*" in cells:
        return _read_stars(written, choices, letters, lexicon)
    readings = list(map("".join, islice(product(*choices), _MAX_READINGS)))
    word = lexicon.likeliest(readings)
    if not word and letters > 2:
        word = lexicon.likeliest(unstretched(reading, 3, lexicon) for reading in readings[:4])
    # The fewer the letters, and the more it looks like a code, the commoner the word must be.
    like_code = bool(re.search(r"\d", written)) and (written.isupper() or len(cells) < 5)
    if letters == 1:
        return word if lexicon.prior(word) > EVERYDAY and not (like_code and written.isupper()) else ""
    return word if lexicon.prior(word) > (COMMON if letters == 2 or like_code or written.isalpha() else 0) else ""


def _read_stars(written: str, choices: list[str], letters: int, lexicon: Lexicon) -> str:
    """A star hides any letter, most often a vowel. Only a rude word is known by one or two letters."""
    if written[0] == "*" and (letters < 3 or written[-1] == "*"):
        return ""
    words = lexicon.fitting(choices)
    if letters < 3 and (written[-1] == "*" or written.count("*") > 1 or letters == 1):
        masks_a_name = letters == 1 and written.isupper() and written[0] != "F"
        words = [] if masks_a_name else [word for word in words if word in RUDE]
    star = choices.index("")
    word = max(words, key=lambda word: lexicon.prior(word) + (word[star] in "aeiou"), default="")
    return word if letters > 2 or lexicon.prior(word) > EVERYDAY - 0.5 else ""
