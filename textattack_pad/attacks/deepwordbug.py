"""DeepWordBug: Gao et al., "Black-box Generation of Adversarial Text Sequences", IEEE SPW 2018."""

from collections.abc import Iterator

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.substitution import Substitution, seeded
from textattack_pad.lexicon.function_words import NEUTRAL_WORDS
from textattack_pad.lexicon.typos import EDITS, edit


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
    threat, judged = "characters", False
