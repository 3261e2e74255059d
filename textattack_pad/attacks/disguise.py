"""What people do to get a word past a filter, and past a repair."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

from textattack_pad.attacks.parts.constraints import WordLimit
from textattack_pad.attacks.parts.disguises import TRICKS
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import Result
from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.restoring import FlipThenRestore
from textattack_pad.attacks.parts.substitution import Substitution, seeded
from textattack_pad.lexicon.function_words import NEUTRAL_WORDS
from textattack_pad.settings.attacks import AttackSettings


class DisguisedWord(Substitution):
    """Each trick in turn, and round again with other random choices."""

    default_candidates = 40

    def propose(self, original: EditedText, index: int) -> Iterator[str]:
        word, chance = original.words[index], seeded(self.settings.seed, original.text, index)
        return (trick(word, chance) for trick in islice(cycle(TRICKS), 3 * self.max_candidates))


class WithOrWithoutScores(GreedySearch, FlipThenRestore):
    """The greedy search. If the victim's scores never move, the search on labels alone follows."""

    needs = frozenset()
    fewest_words = 1

    def find(self, start: Result) -> Result | None:
        return GreedySearch.find(self, start) or (FlipThenRestore.find(self, start) if self.is_flat else None)


class Disguise(Recipe):
    """Words that a person still reads: stretched, spaced, starred, in symbols, look-alikes or invisible characters."""

    transformation_class = DisguisedWord
    search_class = WithOrWithoutScores
    skipped_words = NEUTRAL_WORDS
    threat, judged, checks_similarity = "characters", False, False

    @classmethod
    def limits(cls, settings: AttackSettings) -> list[Any]:
        return [WordLimit(settings, WithOrWithoutScores.fewest_words)]
