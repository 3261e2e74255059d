"""Reading digits, symbols and stars as the letters that they stand for."""

import re
from itertools import islice, product

from textattack_pad.repair.lexicon import COMMON, LONGEST_WORD, RUDE, Lexicon
from textattack_pad.repair.spelling import cased_like, correct, unstretched

LETTERS_OF = {
    "0": "o", "1": "il", "2": "z", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "tl", "8": "b", "9": "g", "@": "ao",
    "$": "s", "!": "il", "|": "li", "+": "t", "€": "e", "£": "le", "¢": "c", "©": "c", "®": "r", "¥": "y", "§": "s",
    "¡": "i", "†": "t", "×": "x", "(": "c", "*": "",
}  # fmt: skip
_SYMBOLS = "".join(LETTERS_OF)
_TOKEN = re.compile(f"(?<![^\\W_])[A-Za-z{re.escape(_SYMBOLS)}]++(?:'t)?(?![^\\W_])")
_QUANTITY = re.compile(
    r"\W*\d+(?:st|nd|rd|th|s|[ap]m|[kmgt]b|[kmc]?[gml]|[a-z]|ft|lbs?|oz|hz|mins?|mph|secs?|hrs?|yrs?|bn|in)\W*", re.I
)
_MAX_READINGS = 64


def read_symbols(chunk: str, lexicon: Lexicon) -> str:
    return _TOKEN.sub(lambda token: _read_token(token[0], lexicon), chunk)


def _read_token(token: str, lexicon: Lexicon) -> str:
    """Symbols at either end may be letters, or punctuation that stays."""
    bare = token.strip(_SYMBOLS)
    if not bare or len(token) > 2 * LONGEST_WORD or _QUANTITY.fullmatch(token):
        return token
    if token.isalpha() and ("I" not in token or token.isupper() or lexicon.frequency(token.lower()) > 2.5):
        return token
    if token.strip("!*(").lower() in lexicon.domain or (
        token.startswith("*") and token.endswith("*") and bare.isalpha()
    ):
        return token
    best, top = token, lexicon.prior(bare.lower()) if len(bare) > 1 and lexicon.is_word(bare.lower()) else 0.0
    starts = {0, len(token) - len(token.lstrip("!*(+|")), len(token) - len(token.lstrip("("))}
    ends = {len(token), len(token.rstrip("!")), len(token.rstrip("!*(+|®©†"))}
    for start, end in product(sorted(starts), sorted(ends)):
        if word := _read(token[start:end], lexicon):
            edges = sum(symbol in "!*(+|®©†" for symbol in (token[start], token[end - 1]))
            score = lexicon.prior(word) - 0.2 - edges * (0.6 if top == 0 or word in RUDE else 2)
            if score > top:
                best, top = (
                    token[:start]
                    + cased_like(token[start:end].replace("I", "", bare.count("I") * (not bare.isupper())), word)
                    + token[end:],
                    score,
                )
    return best


def _read(written: str, lexicon: Lexicon) -> str | None:
    """The word that all of `written` stands for."""
    letters, digits = sum(map(str.isalpha, written)), sum(map(str.isdigit, written))
    if written.isalpha() and ("I" not in written or written.isupper()):
        return None
    if digits and ((written.isupper() and letters < 2) or lexicon.frequency(written.lower()) > 2.5):
        return None
    if len(written) < 3 and not (written.islower() and "0" in written):
        return None
    choices = [LETTERS_OF.get(letter, "il" if letter == "I" else letter.lower()) for letter in written]
    if "*" in written:
        word = lexicon.likeliest(lexicon.fitting(choices)) if written[0] != "*" or letters > 2 else None
        return word if letters > 2 or word in RUDE or (written[-1] != "*" and letters > 1) else None
    readings = list(map("".join, islice(product(*choices), _MAX_READINGS)))
    word = lexicon.likeliest(readings)
    if not word and letters > 2:
        word = lexicon.likeliest(filter(None, (unstretched(reading, lexicon, 3) for reading in readings[:4])))
    if not word and letters > 4 and written[0].isalpha() and written[-1].isalpha() and not written.isalpha():
        word = lexicon.likeliest([correct(readings[0], lexicon)])
    needed = COMMON if letters < 3 or written.isalpha() or written[-1].isdigit() else 0
    return word if word and lexicon.prior(word) > needed else None
