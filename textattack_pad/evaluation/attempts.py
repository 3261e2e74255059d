"""Attacking one row of one model under every view."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from textattack_pad.attacks import build_attack
from textattack_pad.attacks.parts.recipe import Recipe, SuccessfulAttackResult
from textattack_pad.errors import first_line
from textattack_pad.evaluation.subjects import Subject, Victim
from textattack_pad.results import Attempt
from textattack_pad.text import Text


class Assault:
    """One attack, set up against each view of one subject."""

    def __init__(self, subject: Subject, attack: str, options: dict[str, Any]) -> None:
        self.subject, self.attack = subject, attack
        self.recipes = {}
        for view, scorer in subject.views().items():
            victim = Victim(subject, scorer)
            self.recipes[view] = build_attack(attack, victim, **options)
            victim.needs_scores = self.recipes[view].search_method.reads_scores

    def attempts(self, row: int, text: Text, label: int, against_base: Sequence[Attempt] = ()) -> list[Attempt]:
        """One attempt for each view. `against_base` are the same attack's attempts on the subject's base."""
        subject = self.subject
        truncated = subject.classifier.truncated([text])[0]
        blank = Attempt(subject.name, self.attack, "adaptive", row, label, "survived", text, truncated=truncated)
        attempts: list[Attempt] = []
        subject.forget()
        for view, recipe in self.recipes.items():
            same_course = attempts and not recipe.search_method.reads_scores
            attempts.append(replace(attempts[0] if same_course else self._search(recipe, blank), view=view))
        if subject.base:
            wrong = attempts[0].outcome == "misclassified"
            attempts.append(replace(attempts[0] if wrong else self._transfer(blank, against_base), view="transfer"))
        return attempts

    def _search(self, recipe: Recipe, blank: Attempt) -> Attempt:
        try:
            result = recipe.attack(blank.original, blank.label)
            if result.original_result.output != blank.label:
                return replace(blank, outcome="misclassified", prediction=result.original_result.output)
            blank = replace(blank, queries=result.num_queries)
            if not isinstance(result, SuccessfulAttackResult):
                return replace(blank, outcome="budget" if result.budget_spent else "survived")
            text = result.perturbed_result.attacked_text
            success = self._verified(blank, text.tokenizer_input, text.attack_attrs.get("template"))
            if success and recipe.satisfies_limits(text):
                return success
            return replace(blank, outcome="error", error="The example failed its recheck.")
        except Exception as error:  # one row must not end a run of hours; it is reported, and never counts as robust
            return replace(blank, outcome="error", error=f"{type(error).__name__}: {first_line(error)}")

    def _transfer(self, blank: Attempt, against_base: Sequence[Attempt]) -> Attempt:
        examples = {attempt.adversarial: attempt.template for attempt in against_base if attempt.adversarial}
        blank = replace(blank, queries=len(examples))
        return next(filter(None, (self._verified(blank, *example) for example in examples.items())), blank)

    def _verified(self, blank: Attempt, text: Text, template: str | None) -> Attempt | None:
        prediction = self.subject.exact_label(text)
        if prediction == blank.label:
            return None
        return replace(blank, outcome="success", adversarial=text, prediction=prediction, template=template)
