"""The attack recipes. A new attack is one file here and one row in `textattack_pad.registry`."""

from typing import Any

import textattack_pad.host  # noqa: F401
from textattack_pad.attacks.borrowed import borrow, stock_recipe
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.registry import ATTACKS
from textattack_pad.settings.attacks import BORROWED_PREFIX, require_attack

AttackSpec = str | type
"""A registered name, `textattack:NAME`, or a recipe class: ours or TextAttack's."""


def recipe_class(attack: AttackSpec) -> type[Recipe]:
    if isinstance(attack, str):
        require_attack(attack)
        is_stock = attack.startswith(BORROWED_PREFIX)
        attack = stock_recipe(attack.removeprefix(BORROWED_PREFIX)) if is_stock else ATTACKS[attack]
    return attack if isinstance(attack, type) and issubclass(attack, Recipe) else borrow(attack)


def attack_name(attack: AttackSpec) -> str:
    """What results call an attack."""
    recipe_class(attack)
    return attack if isinstance(attack, str) else attack.__name__


def build_attack(name: AttackSpec, model_wrapper: Any, **options: Any) -> Recipe:
    """An attack on any TextAttack `ModelWrapper`. `options` are the fields of `AttackSettings`.

    Every resource is loaded here, so that a missing one fails before the first row.
    """
    return recipe_class(name).build(model_wrapper, **options)
