"""Reading a word that holds look-alike characters as ASCII."""

import math
import re
import unicodedata
from itertools import islice, product

from textattack_pad.repair.lexicon import Lexicon
from textattack_pad.repair.lookalikes import ascii_twins
from textattack_pad.repair.neighbours import MAX_WORD_LENGTH, WILDCARD

_MAX_READINGS = 256
_EVERYDAY_ACCENTS = re.compile(r"[A-Za-z'À-ÖØ-öø-ÿĀāăĄąĆćČčďĐđēėĘęěğīİıŁłńňōőœřŚśŞşŠšťūůűźŻżŽžșț]+")
_LOANWORDS = frozenset(
    """café cafés cliché clichés clichéd naïve naïveté naiveté résumé résumés fiancé fiancée déjà décor façade
    entrée entrées purée sauté sautéed soufflé crème crêpe crêpes protégé exposé passé risqué blasé touché matinée
    première début rosé pâté jalapeño jalapeños piñata señor über voilà soirée""".split()  # noqa: SIM905
)


def fold(word: str, lexicon: Lexicon) -> str:
    """The likeliest known word that `word` looks like, or else its likeliest twins, with wildcards for the rest."""
    choices = [twins for twins in map(_letter_twins, word) if twins != [""]]
    count = _MAX_READINGS if len(choices) <= MAX_WORD_LENGTH else 1
    readings = ["".join(letters) for letters in islice(product(*choices), count)]
    return max(readings, key=lambda reading: lexicon.log_shares.get(reading.lower(), -math.inf))


def fold_number(word: str) -> str | None:
    """The ASCII digits of a number that mixes them with their look-alikes."""
    digits = [
        character if character.isascii() else next((t for t in ascii_twins(character) if t.isdigit() or not t), "?")
        for character in word
    ]
    number = "".join(digits)
    return number if number.isdigit() and re.search("[0-9]", unicodedata.normalize("NFKC", word)) else None


def has_everyday_accents(word: str) -> bool:
    """Whether `word` could be a name or a word of a European language, as normally written."""
    return _EVERYDAY_ACCENTS.fullmatch(unicodedata.normalize("NFC", word)) is not None


def is_loanword(word: str) -> bool:
    return unicodedata.normalize("NFC", word).lower() in _LOANWORDS


def is_other_script(word: str) -> bool:
    """Whether all of a word's letters come from one script other than Latin."""
    letters = [letter for letter in unicodedata.normalize("NFKC", word) if letter.isalpha()]
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
    return len(scripts) == 1 and not scripts & {"LATIN", "MODIFIER"}


def _letter_twins(character: str) -> list[str]:
    if character.isascii() and (character.isalpha() or character == "'"):
        return [character, "l"] if character == "I" else [character]
    if character == "’":
        return ["'"]
    twins = [twin for twin in ascii_twins(character) if twin.isalpha() or twin in ("", "'")]
    by_letter = {twin.lower(): twin for twin in reversed(twins)}
    return [twin for twin in twins if by_letter[twin.lower()] == twin] or [WILDCARD]
