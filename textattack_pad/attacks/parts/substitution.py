"""The base of every word-for-word transformation."""

import random
from abc import abstractmethod
from collections.abc import Iterable

import torch
from textattack.transformations import WordSwap

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.settings.attacks import AttackSettings


def seeded(seed: int | None, *context: object) -> random.Random:
    """Random numbers that depend on the seed and the row alone, not on earlier rows or on PYTHONHASHSEED.

    TextAttack doesn't tell an attack its `--random-seed`, but it seeds torch with it, and None stands for that seed.
    """
    return random.Random(repr((torch.initial_seed() if seed is None else seed, *context)))


class Substitution(WordSwap):
    """Replaces one word. Candidates depend on the original text alone, so every model and view meets the same."""

    default_candidates: int

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__()
        self.settings = settings
        self.max_candidates = settings.candidates or self.default_candidates

    @abstractmethod
    def propose(self, original: EditedText, index: int) -> Iterable[str]:
        """Replacements for one word, best first. They are read only until there are enough."""

    def candidates(self, original: EditedText, index: int) -> list[str]:
        found: dict[str, None] = {}
        for word in self.propose(original, index):
            if word and word != original.words[index]:
                found[word] = None
            if len(found) == self.max_candidates:
                break
        return list(found)

    def _get_transformations(self, current_text: EditedText, indices_to_modify: Iterable[int]) -> list[EditedText]:
        return [
            current_text.with_changes({**current_text.changes, index: word})
            for index in sorted(indices_to_modify)
            for word in self.candidates(current_text.original, index)
        ]

    def extra_repr_keys(self) -> list[str]:
        return ["max_candidates"]
