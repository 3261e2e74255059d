"""Random typos."""

import random
from string import ascii_lowercase

from textattack_pad.lexicon.glyphs import look_alikes

EDITS = ("swap", "substitute", "delete", "insert", "homoglyph")


def edit(word: str, kind: str, chance: random.Random) -> str:
    """One edit at a random place. It leaves the word as it is where it can't apply."""
    place = chance.randrange(len(word))
    head, letter, tail = word[:place], word[place], word[place + 1 :]
    match kind:
        case "swap":
            edited = head + tail[:1] + letter + tail[1:]
        case "substitute":
            edited = head + chance.choice(ascii_lowercase) + tail
        case "delete":
            edited = head + tail
        case "insert":
            place = chance.randrange(len(word) + 1)
            edited = word[:place] + chance.choice(ascii_lowercase) + word[place:]
        case _:
            edited = head + chance.choice(look_alikes(letter) or letter) + tail
    return edited if any(map(str.isalnum, edited)) else word
