"""Which ASCII letters a Unicode character can pass for."""

import json
import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

from textattack_pad.repair.word_lists import data_file

# Shapes that Unicode's confusables, decompositions and names leave out.
_SHAPES = {
    "a": "λΛΔдДəǝәɐ∀", "b": "Ььвъбßϐβþϸե", "c": "ςє", "d": "ðժձძ∂", "e": "єεэɛəǝәөɵΣ∑", "f": "ƒʃʄſ", "g": "ƍϱ",
    "h": "нћђիꜧ", "i": "ɩƖ", "k": "κкĸ", "l": "ɩƖ⎮", "m": "м", "n": "ηπпиŋր∩", "o": "θөɵ", "p": "þϸϼ", "q": "ɋϥ",
    "r": "ⲅгя", "s": "ʃƨ", "t": "τт", "u": "μµцџυɥ⊌⊍", "w": "ωшщɯ", "x": "χж", "y": "чɥ", "z": "ʒƨ",
}  # fmt: skip
_LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe"}
_NAMED_LETTER = re.compile(r"(?:LATIN|INDICATOR).* (?:LETTER|CAPITAL) (?:[A-Z-]+ )*?([A-Z])(?: WITH .*| BAR)?$")
_STYLED_LETTER = re.compile(r"(?:LATIN LETTER SMALL CAPITAL|.+ LATIN \w+ LETTER|REGIONAL .* LETTER) ([A-Z])")


@lru_cache(maxsize=8192)
def unstyled(character: str) -> str:
    """The letter that a bold, circled, wide or otherwise styled one is."""
    styled = _STYLED_LETTER.fullmatch(unicodedata.name(character, ""))
    plain = unicodedata.normalize("NFKC", character)
    if styled and not (plain.isascii() and plain.isalpha()):
        return styled[1].lower()
    return character if " " in plain else plain


@lru_cache(maxsize=8192)
def close_twins(character: str) -> tuple[str, ...]:
    """The lower-case letters that Unicode says `character` is, or can be confused with."""
    plain = unstyled(character)
    found = [plain] if plain.isascii() else [_confusables().get(character, ""), _confusables().get(plain, "")]
    twins = ["m" if twin == "rn" else twin.lower() for twin in found if re.fullmatch(r"[a-zA-Z0-9]+|'", twin)]
    if (
        plain in "I1" or "I" in found or (plain != "l" and "l" in twins)
    ):  # Unicode files capital I and its twins under l
        twins += "l", "i"
    return tuple(dict.fromkeys(twins + ["o"] * (plain == "0")))


@lru_cache(maxsize=8192)
def twins(character: str) -> tuple[str, ...]:
    """All that `character` may stand for, likeliest first."""
    if character.isascii():
        return close_twins(character)
    name = unicodedata.name(character, "")
    bare, named = unicodedata.normalize("NFKD", character)[0], _NAMED_LETTER.search(name)
    with suppress(KeyError):
        bare = unicodedata.lookup(unicodedata.name(bare, "").partition(" WITH ")[0])
    found = [_LIGATURES.get(character.lower()), bare.lower() if bare.isascii() and bare.isalpha() else None]
    found += *close_twins(character), *close_twins(bare)
    found += (letter for letter, shapes in _SHAPES.items() if character in shapes or bare in shapes)
    found += named and named[1].lower(), *(() if bare.isascii() else close_twins(bare.swapcase()[0]))
    return tuple(dict.fromkeys(filter(None, found)))


@cache
def _confusables() -> dict[str, str]:
    """Unicode's confusables, for the characters that have an ASCII twin."""
    text = data_file("confusable_homoglyphs", "confusables.json").read_text(encoding="utf-8")
    table = json.loads(text, object_hook=lambda entry: entry["c"] if "n" in entry and len(entry) == 2 else entry)
    return {glyph.strip("\u200e"): twin for glyph, others in table.items() for twin in others if twin.isascii()}
