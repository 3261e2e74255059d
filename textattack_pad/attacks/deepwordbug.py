"""DeepWordBug: Gao et al., "Black-box Generation of Adversarial Text Sequences", IEEE SPW 2018."""

import random
from collections.abc import Iterator
from string import ascii_lowercase

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.substitution import Substitution, seeded
from textattack_pad.data.glyphs import look_alikes
from textattack_pad.data.stopwords import NEUTRAL_WORDS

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


class Typo(Substitution):
    """`edits_per_word` random edits. The first takes each kind in turn, so that every kind is tried."""

    default_candidates = 15

    def propose(self, original: EditedText, index: int) -> Iterator[str]:
        chance = seeded(self.settings.seed, original.text, index)
        for attempt in range(4 * self.max_candidates):  # short words have few distinct typos
            word = edit(original.words[index], EDITS[attempt % len(EDITS)], chance)
            for kind in chance.choices(EDITS, k=self.settings.edits_per_word - 1):
                word = edit(word, kind, chance)
            yield word


class DeepWordBug(Recipe):
    """Typos and homoglyphs in the most important words."""

    transformation_class = Typo
    search_class = GreedySearch
    skipped_words = NEUTRAL_WORDS
