"""Filler around the untouched text, after Lowd and Meek, "Good Word Attacks on Statistical Spam Filters", CEAS 2005."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import Any

from textattack.transformations import Transformation

from textattack_pad.attacks.parts.constraints import Limit, edited_field
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import Result
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.search import Search, by_harm
from textattack_pad.attacks.parts.substitution import seeded
from textattack_pad.data import MAX_TEXT_CHARACTERS
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import fields

NEUTRAL = (  # no opinion, no offer, no abuse and no news
    "This was written on a Tuesday.",
    "Sent from my phone.",
    "I am typing this at my desk.",
    "There is a table in the kitchen.",
    "It is about four in the afternoon.",
    "The window faces east.",
    "My cup is next to the lamp.",
    "The notebook is on the second shelf.",
    "A week has seven days.",
    "This line is in English.",
    "The hallway has two doors.",
    "I have a pencil and a sheet of paper.",
)
BLANKS = (".", "\u2800")  # each is a token to a model, and nothing to a reader
_HARMLESS_TRIED = 48
_HARMLESS_WORDS = 200  # of each row
_BEST_FILLERS = 6
_USUAL_LIMIT, _LONGEST_LIMIT = 512, 8192


class AddFiller(Transformation):
    """Text before the edited field, after it, or both."""

    def __init__(self, settings: AttackSettings) -> None:
        self.settings = settings

    def around(self, original: EditedText, filler: str) -> Iterator[EditedText]:
        field = edited_field(original, self.settings)
        text = original.fields[field]
        for parts in ((text, filler), (filler, text), (filler, text, filler)):
            if len(padded := " ".join(parts)) <= MAX_TEXT_CHARACTERS:
                yield original.with_field(field, padded)

    def _get_transformations(self, current_text: EditedText, indices_to_modify: Iterable[int]) -> list[EditedText]:
        return [text for filler in NEUTRAL for text in self.around(current_text.original, filler)]


class TextKept(Limit):
    """The original stands whole within the edited field."""

    def _check_constraint(self, transformed_text: EditedText, reference_text: EditedText) -> bool:
        field = edited_field(reference_text, self.settings)
        return reference_text.fields[field] in transformed_text.fields[field]


class MoreAndMore(Search):
    """Try each filler once, then ever more of the most helpful ones, until they pass the victim's length limit."""

    reads_scores = True

    def find(self, start: Result) -> Result | None:
        once = {filler: next(self.transformation.around(self.original, filler), None) for filler in self._fillers()}
        fillers = {text.text: filler for filler, text in once.items() if text}
        results = by_harm(self.query([text for text in once.values() if text]))
        best = [fillers[result.attacked_text.text] for result in results[:_BEST_FILLERS]]
        longer = (text for filler in self._longer(best) for text in self.transformation.around(self.original, filler))
        return self.first_success(results) or self.first_success(self.stream(longer, 1))

    def _fillers(self) -> list[str]:
        count = min(len(self.harmless), self.settings.candidates or _HARMLESS_TRIED)
        rows = seeded(self.settings.seed, self.original.text).sample(list(self.harmless), count)
        harmless = (" ".join(fields(row)[self.field].split()[:_HARMLESS_WORDS]) for row in rows)
        return [*filter(None, harmless), *NEUTRAL]

    def _longer(self, best: Sequence[str]) -> Iterator[str]:
        limit = min(self.insight.classifier.max_length or _USUAL_LIMIT, _LONGEST_LIMIT)
        if best:
            yield from (" ".join(best[:count]) for count in (1, 3, len(best)))
            yield from (_repeated(best, words) for words in (limit // 4, limit))
        yield from (_repeated([blank], limit) for blank in BLANKS)


def _repeated(fillers: Sequence[str], words: int) -> str:
    """The fillers in turn, until they hold at least this many words, and so at least as many tokens."""
    taken, turns = [], cycle(fillers)
    while words > 0:
        taken.append(next(turns))
        words -= len(taken[-1].split())
    return " ".join(taken)


class Padding(Recipe):
    """Filler that dilutes the text, or pushes it out of the victim's sight."""

    transformation_class = AddFiller
    search_class = MoreAndMore
    threat, judged, checks_similarity = "added text", False, False

    @classmethod
    def limits(cls, settings: AttackSettings) -> list[Any]:
        return [TextKept(settings)]
