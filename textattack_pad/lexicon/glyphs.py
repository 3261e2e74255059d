"""Characters that pass for others."""

import unicodedata
from functools import cache

from confusable_homoglyphs.confusables import confusables_data

_LATIN_BLOCKS = (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))


@cache
def accented_twins(letter: str) -> tuple[str, ...]:
    """The letter with a diacritic, as single characters: a combining mark would split the word in two."""
    prefix = unicodedata.name(letter, "?") + " WITH "
    twins = (chr(code) for code in _LATIN_BLOCKS)
    return tuple(twin for twin in twins if unicodedata.name(twin, "").startswith(prefix) and twin.isalpha())


@cache
def look_alikes(character: str) -> tuple[str, ...]:
    """Letters and digits that Unicode lists as confusable with `character`. Stripping accents doesn't undo them."""
    direct = [entry["c"] for entry in confusables_data.get(character, ())]
    # The table links each character to one prototype, and only the prototype to the whole class.
    related = [entry["c"] for entry in confusables_data.get(direct[0], ())] if len(direct) == 1 else []
    return tuple(
        glyph
        for glyph in dict.fromkeys(direct + related)
        if len(glyph) == 1
        and glyph.isalnum()
        and glyph.lower() != character.lower()
        and unicodedata.bidirectional(glyph) in ("L", "EN")
        and not "\u4e00" <= glyph <= "\u9fff"  # TextAttack splits words differently once it sees one of these
    )
