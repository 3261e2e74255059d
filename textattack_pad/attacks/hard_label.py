"""A search on labels alone, after Maheshwary et al., "Generating Natural Language Attacks in a Hard Label Black Box
Setting", AAAI 2021."""

import random

from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.search import Result, WordSearch, flipped
from textattack_pad.attacks.parts.substitution import seeded
from textattack_pad.attacks.textfooler import SynonymSwap

ROUNDS = 8
_STARTS_PER_ROUND = 8
_SHRUNK_PER_ROUND = 2
_REUSE_PROBABILITY = 0.5


class FlipThenRestore(WordSearch):
    """Replace more and more words until the label flips, restore every word that can be restored, and restart.

    A replacement that couldn't be restored has shown that it does harm, so later starts favour it.
    """

    reads_scores = False

    def find(self, start: Result) -> Result | None:
        indices, chance = self.editable(), seeded(self.settings.seed, self.original.text)
        harmful: dict[int, str] = {}
        for _ in range(ROUNDS if indices else 0):
            flips = self._flips([self._draw(indices, harmful, chance) for _ in range(_STARTS_PER_ROUND)])
            for flip in flips[:_SHRUNK_PER_ROUND]:
                smallest = self._restore(flip, chance)
                if success := self.first_success([smallest]):
                    return success
                harmful |= smallest.attacked_text.changes
        return None

    def _draw(self, indices: list[int], harmful: dict[int, str], chance: random.Random) -> list[tuple[int, str]]:
        """A replacement for every word, in the order in which to apply them."""
        reused = {index: word for index, word in harmful.items() if chance.random() < _REUSE_PROBABILITY}
        shuffled = chance.sample(indices, len(indices))
        return [*reused.items(), *((i, chance.choice(self.candidates(i))) for i in shuffled if i not in reused)]

    def _flips(self, draws: list[list[tuple[int, str]]]) -> list[Result]:
        """The draws that flip the label soonest, as the number of words replaced doubles from the limit."""
        count = self.allowance
        while True:
            flips = [result for result in self.query_changes(dict(draw[:count]) for draw in draws) if flipped(result)]
            if flips or count >= len(draws[0]):
                return flips
            count *= 2

    def _restore(self, flip: Result, chance: random.Random) -> Result:
        """Put words back, in large groups first, for as long as the label stays flipped."""
        size = max(1, len(flip.attacked_text.changes) // 2)
        while not self.first_success([flip]) or self._can_spare(len(flip.attacked_text.changes)):
            changes = flip.attacked_text.changes
            order = chance.sample(sorted(changes), len(changes))
            groups = [set(order[first : first + size]) for first in range(0, len(order), size)]
            results = self.query_changes({i: w for i, w in changes.items() if i not in group} for group in groups)
            smaller = next(filter(flipped, results), None)
            if smaller is None and size == 1:
                break
            flip, size = smaller or flip, size if smaller else size // 2
        return flip

    def _can_spare(self, queries: int) -> bool:
        """Whether a success can be tidied further without the budget running out on it."""
        return not self.budget_spent and self.goal_function.num_queries + queries <= self.goal_function.query_budget


class HardLabel(Recipe):
    """Synonyms found from labels alone, so hiding scores is no defence against it."""

    transformation_class = SynonymSwap
    search_class = FlipThenRestore
