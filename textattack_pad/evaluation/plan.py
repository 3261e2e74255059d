"""Which attacks a run makes on which models."""

from collections.abc import Sequence

from textattack_pad.attacks import AttackSpec, attack_name, recipe_class
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.models.classifier import Classifier
from textattack_pad.settings.evaluation import DEFAULT_ATTACKS, UNTRAINED_ATTACKS

_LACKS = {"scores": "gives only labels or rounded scores"}


def recipes(attacks: Sequence[AttackSpec]) -> dict[str, type[Recipe]]:
    return {attack_name(attack): recipe_class(attack) for attack in attacks}


def planned(asked: dict[str, type[Recipe]], classifiers: Sequence[Classifier]) -> dict[str, type[Recipe]]:
    """The attacks that were asked for, or the default ones. Each that a model can't face brings a label-only one."""
    has_certificates = any("certificates" in classifier.capabilities for classifier in classifiers)
    chosen = asked or recipes(DEFAULT_ATTACKS + UNTRAINED_ATTACKS * has_certificates)
    unfit = [recipe for recipe in chosen.values() if any(obstacle(recipe, classifier) for classifier in classifiers)]
    return chosen | recipes(["viper" if recipe.threat == "characters" else "hard-label" for recipe in unfit])


def obstacle(recipe: type[Recipe], classifier: Classifier) -> str | None:
    """Why an attack's failure on a model would mean nothing."""
    lacking = sorted(recipe.needs - classifier.capabilities)
    return _LACKS.get(lacking[0], f"offers no {lacking[0]}") if lacking else None
