"""The attack recipes. A new attack is one file and one row of `RECIPES`."""

from typing import Any

import textattack_pad.host  # noqa: F401
from textattack_pad.attacks.bert_attack import BERTAttack
from textattack_pad.attacks.deepwordbug import DeepWordBug
from textattack_pad.attacks.hard_label import HardLabel
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.scpn import SCPNStyle
from textattack_pad.attacks.textfooler import TextFooler
from textattack_pad.attacks.viper import Viper
from textattack_pad.config import require_choice

RECIPES: dict[str, type[Recipe]] = {
    "viper": Viper,
    "deepwordbug": DeepWordBug,
    "textfooler": TextFooler,
    "bert-attack": BERTAttack,
    "scpn": SCPNStyle,
    "hard-label": HardLabel,
}


def build_attack(name: str, model_wrapper: Any, **options: Any) -> Recipe:
    """The named attack on any TextAttack `ModelWrapper`. `options` are the fields of `AttackSettings`.

    Every resource is loaded here, so that a missing one fails before the first row.
    """
    require_choice("attack", name, RECIPES)
    return RECIPES[name].build(model_wrapper, **options)
