"""What a new attack, defence or kind of classifier is built from. docs/extending.md shows how."""

from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.restoring import FlipThenRestore
from textattack_pad.attacks.parts.search import Search
from textattack_pad.attacks.parts.substitution import Substitution, seeded
from textattack_pad.defenses.defense import Defense, Step, plain_step
from textattack_pad.models.close_calls import Logits
from textattack_pad.models.head import Head
from textattack_pad.networks.defended_model import DefendedModel, RetrainedModel
from textattack_pad.networks.random_model import RandomModel

__all__ = [
    "DefendedModel",
    "Defense",
    "FlipThenRestore",
    "GreedySearch",
    "Head",
    "Logits",
    "RandomModel",
    "Recipe",
    "RetrainedModel",
    "Search",
    "Step",
    "Substitution",
    "plain_step",
    "seeded",
]
