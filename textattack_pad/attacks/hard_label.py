"""Synonyms found from labels alone."""

from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.restoring import FlipThenRestore
from textattack_pad.attacks.textfooler import SynonymSwap


class HardLabel(Recipe):
    """Synonyms found from labels alone, so hiding scores is no defence against it."""

    transformation_class = SynonymSwap
    search_class = FlipThenRestore
    threat = "synonyms"
