"""A search on labels alone, after Maheshwary et al., "Generating Natural Language Attacks in a Hard Label Black Box
Setting", AAAI 2021."""

import random

from more_itertools import chunked

from textattack_pad.attacks.parts.goal import Result, flipped
from textattack_pad.attacks.parts.search import WordSearch
from textattack_pad.attacks.parts.substitution import seeded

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
                if not self.within_limits(smallest):  # otherwise the judge objected to these words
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
        while True:
            before = flip.attacked_text.changes
            for group in chunked(chance.sample(sorted(before), len(before)), size):
                if not self._can_spare_query() and self.within_limits(flip):
                    return flip
                kept = {index: word for index, word in flip.attacked_text.changes.items() if index not in group}
                flip = next(filter(flipped, self.query_changes([kept])), flip)
            if size == 1 and (len(flip.attacked_text.changes) == len(before) or self.within_limits(flip)):
                return flip
            size = max(1, size // 2)

    def _can_spare_query(self) -> bool:
        return not self.budget_spent and self.goal_function.num_queries < self.goal_function.query_budget
