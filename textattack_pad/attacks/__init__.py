"""The attack recipes. A new attack is one file here and one row in `textattack_pad.registry`."""

from typing import Any

import textattack_pad.host  # noqa: F401
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.registry import ATTACKS
from textattack_pad.settings.common import require_choice


def build_attack(name: str, model_wrapper: Any, **options: Any) -> Recipe:
    """The named attack on any TextAttack `ModelWrapper`. `options` are the fields of `AttackSettings`.

    Every resource is loaded here, so that a missing one fails before the first row.
    """
    require_choice("attack", name, ATTACKS)
    return ATTACKS[name].build(model_wrapper, **options)
