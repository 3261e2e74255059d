"""VIPER: Eger et al., "Text Processing Like Humans Do", NAACL 2019."""

from collections.abc import Iterator

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import Result
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.search import WordSearch
from textattack_pad.attacks.parts.substitution import Substitution, seeded
from textattack_pad.lexicon.function_words import NEUTRAL_WORDS
from textattack_pad.lexicon.glyphs import accented_twins, look_alikes

CHARACTER_PROBABILITY = 0.3
TRIES = 120
_TRIES_PER_QUERY = 6


class VisualSwap(Substitution):
    """Each character becomes, with probability 0.3, an accented twin or a look-alike. At least one does."""

    default_candidates = 40

    def propose(self, original: EditedText, index: int) -> Iterator[str]:
        word, chance = original.words[index], seeded(self.settings.seed, original.text, index)
        kinds = [[glyphs for glyphs in (accented_twins(letter), look_alikes(letter)) if glyphs] for letter in word]
        places = [place for place, choices in enumerate(kinds) if choices]
        for _ in range(self.max_candidates if places else 0):
            chosen = [place for place in places if chance.random() < CHARACTER_PROBABILITY] or [chance.choice(places)]
            letters = list(word)
            for place in chosen:
                letters[place] = chance.choice(chance.choice(kinds[place]))
            yield "".join(letters)


class RandomTries(WordSearch):
    """Independent tries from the original, each on as many random words as the limit allows."""

    reads_scores = False

    def find(self, start: Result) -> Result | None:
        indices, chance = self.editable(), seeded(self.settings.seed, self.original.text)
        count = min(self.allowance, len(indices))
        tries = (
            self.original.with_changes({i: chance.choice(self.candidates(i)) for i in chance.sample(indices, count)})
            for _ in range(TRIES)
        )
        return self.first_success(self.stream(tries, _TRIES_PER_QUERY))


class Viper(Recipe):
    """Visually similar characters, found from labels alone."""

    transformation_class = VisualSwap
    search_class = RandomTries
    skipped_words = NEUTRAL_WORDS
    threat, judged = "characters", False
