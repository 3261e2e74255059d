"""Which ASCII letters a Unicode character can pass for."""

import re
import unicodedata
from functools import cache, lru_cache

import regex

# Twins that neither Unicode's confusables, decompositions nor names give, or give in the wrong order.
_TWINS = {
    "a": "λΛΔдД", "b": "Ььвъßϐβ", "c": "ς", "d": "ðđ∂", "e": "єεэɛəǝΣ∑", "f": "ƒ", "h": "нћђ", "i": "ї", "k": "κкĸ",
    "m": "м", "n": "ηπпиŋ", "o": "øθ", "p": "þ", "r": "ⲅгя", "s": "ʃ", "t": "τт", "u": "μµцυ", "w": "ωшщ", "x": "χж",
    "y": "ч", "z": "ʒ",
}  # fmt: skip
_LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe"}
_NAMED_LETTER = re.compile(r"\b(?:LETTER|CAPITAL|SMALL) (?:[A-Z-]+ )*?([A-Z])(?: WITH .*| BAR| ROTUNDA)?$")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}\p{Mn}\p{Me}]")
_TYPOGRAPHY = frozenset("ªº™℠№×\x91\x92\x93\x94\x95\x96\x97")  # the last are cp1252's quotes and dashes


@lru_cache(maxsize=8192)
def ascii_twins(character: str) -> tuple[str, ...]:
    """The lower-case letters or the digit that `character` may stand for, likeliest first.

    An invisible character or a combining mark stands for "".
    """
    if character.isascii() and character.isprintable():
        return ("i", "l") if character == "I" else (character.lower(),) * character.isalnum()
    if character in _TYPOGRAPHY or unicodedata.category(character) in ("No", "Sc") or character.isspace():
        return ()
    if _INVISIBLE.match(character):
        return ("",)
    bare = "".join(part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part))
    confusables, named = _confusables(), _named_letter(character)
    found = [
        _LIGATURES.get(character.lower()),
        bare.strip("()"),
        named if unicodedata.name(character, "").startswith("LATIN") else None,
        confusables.get(character),
        confusables.get(bare),
        *(letter for letter, twins in _TWINS.items() if character in twins or bare in twins),
        confusables.get(bare.upper()),
        confusables.get(bare.lower()),
        named,
    ]
    twins = ["m" if twin == "rn" else twin.lower() for twin in found if twin and twin.isascii() and twin.isalnum()]
    if "l" in twins and bare != "l":  # Unicode files capital I and its twins under l
        twins.append("i")
    if bare in ("I", "0", "1"):
        twins.append("o" if bare == "0" else "l")
    return tuple(dict.fromkeys(twins))


def _named_letter(character: str) -> str | None:
    """The X of a name such as LATIN SMALL LETTER X WITH HOOK."""
    match = _NAMED_LETTER.search(unicodedata.name(character, ""))
    if match is None or unicodedata.category(character) == "Lo":
        return None
    return match[1]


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
