"""Which ASCII characters a Unicode character can pass for."""

import re
import unicodedata
from functools import cache, lru_cache

import regex

# Twins that neither Unicode's confusables, decompositions nor names give, or give in the wrong order.
_TWINS = {
    "a": "@4λΛдД", "b": "8Ььвъßϐ", "c": "¢©", "d": "ðđ∂", "e": "3єεэ€ɛəǝ", "f": "ƒ", "g": "9", "h": "нћђ",
    "l": "1|£", "i": "1!¡ї", "k": "κкĸ", "m": "м", "n": "ηпиŋ", "o": "0øθ", "p": "þ", "r": "ⲅгя®",
    "s": "5$ʃ§", "t": "7+τт†", "u": "μµцυ", "w": "ωшщ", "x": "×χж", "y": "¥ч", "z": "2ʒ",
}  # fmt: skip
_DIGIT_TWINS = {"ᒿ": "2", "Ʒ": "3", "Ꮞ": "4", "Ƽ": "5", "б": "6", "Ȣ": "8", "৭": "9"}
_LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe", "Æ": "Ae", "Œ": "Oe"}
_NAMED_LETTER = re.compile(r"\b(?:LETTER|CAPITAL|SMALL) (?:[A-Z-]+ )*?([A-Z])(?: WITH .*| BAR| ROTUNDA)?$")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}\p{Mn}\p{Me}]")
_ORDINARY_TYPOGRAPHY = frozenset("‘’“”„«»‹›–—…•·°′″™ºª´−¿\x91\x92\x93\x94\x96\x97")  # the last are cp1252's


@lru_cache(maxsize=8192)
def ascii_twins(character: str) -> tuple[str, ...]:
    """What `character` may stand for, likeliest first. An invisible character or a combining mark stands for ""."""
    own = [letter for letter, twins in _TWINS.items() if character in twins]
    if character.isascii() and character.isprintable():
        return tuple(own)
    if character in _ORDINARY_TYPOGRAPHY or _is_fraction_or_power(character):
        return ()
    if _INVISIBLE.match(character):
        return ("",)
    bare = "".join(part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part))
    confusables = _confusables()
    named = _named_letter(character)
    latin = unicodedata.name(character, "").startswith("LATIN")
    found = [
        _LIGATURES.get(character),
        bare if bare.isascii() and " " not in bare else None,
        named if latin else None,
        confusables.get(character),
        confusables.get(bare),
        *own,
        _DIGIT_TWINS.get(character),
        confusables.get(bare.upper(), "").lower(),
        confusables.get(bare.lower()),
        named,
    ]
    twins = [twin for twin in found if twin]
    # Unicode files capital I, the digits 1 and 0 and their twins under l and O.
    if "l" in twins and bare != "l" and not latin:
        twins += ["I", "1"]
    if "I" in twins:
        twins.append("l")
    if "O" in twins:
        twins.append("0")
    return tuple(dict.fromkeys("m" if twin == "rn" else twin for twin in twins))


def _is_fraction_or_power(character: str) -> bool:
    return unicodedata.category(character) == "No" and unicodedata.decomposition(character).startswith("<")


def _named_letter(character: str) -> str | None:
    """The X of a name such as LATIN SMALL LETTER X WITH HOOK."""
    match = _NAMED_LETTER.search(unicodedata.name(character, ""))
    if match is None or unicodedata.category(character) == "Lo":
        return None
    return match[1] if character.isupper() else match[1].lower()


@cache
def _confusables() -> dict[str, str]:
    """Unicode's confusables, for the characters that have an ASCII twin."""
    from confusable_homoglyphs.confusables import confusables_data

    return {
        character.strip("\u200e"): twin["c"]
        for character, twins in confusables_data.items()
        for twin in twins
        if twin["c"].isascii() and not character.isascii()
    }
