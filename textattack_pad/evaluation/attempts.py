"""Attacking rows of a model under each view."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from textattack_pad.attacks import build_attack
from textattack_pad.attacks.parts.outcomes import SuccessfulAttackResult
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.data import Examples
from textattack_pad.errors import first_line
from textattack_pad.evaluation.journal import Journal, has_error
from textattack_pad.evaluation.subjects import Subject, Victim
from textattack_pad.processes import Processes
from textattack_pad.results import Attempt, View
from textattack_pad.text import Text


class Assault:
    """One attack, set up against the views of one subject. With `until_broken`, a row's first success ends it."""

    def __init__(
        self,
        subject: Subject,
        attack: str,
        options: dict[str, Any],
        views: Sequence[View] | None = None,
        until_broken: bool = False,
    ) -> None:
        self.subject, self.attack, self.until_broken = subject, attack, until_broken
        self.views = views or subject.views()
        self.recipes: dict[View, Recipe] = {}
        for view in self.views:
            if view != "transfer":
                victim = Victim(subject, view)
                self.recipes[view] = build_attack(attack, victim, adaptive=view == "adaptive", **options)
                victim.needs_scores = self.recipes[view].search_method.reads_scores

    def is_done(self, attempts: Sequence[Attempt]) -> bool:
        """Whether a row needs no further attempt."""
        broken = any(attempt.outcome in ("success", "misclassified") for attempt in attempts)
        return (self.until_broken and broken) or {attempt.view for attempt in attempts} >= set(self.views)

    def attempts(self, row: int, text: Text, label: int, against_base: Sequence[Attempt] = ()) -> list[Attempt]:
        """One attempt for each view. `against_base` are the same attack's attempts on the subject's base."""
        subject = self.subject
        truncated = subject.classifier.truncated([text])[0]
        blank = Attempt(subject.name, self.attack, "adaptive", row, label, "survived", text, truncated=truncated)
        attempts: dict[View, Attempt] = {}
        subject.forget()
        for view in self.views:
            try:
                if view == "transfer":
                    attempt = self._transfer(blank, against_base)
                elif "adaptive" in attempts and not (
                    self.recipes[view].search_method.reads_scores or subject.is_random
                ):
                    attempt = attempts["adaptive"]  # labels are the same under every view
                else:
                    attempt = self._search(self.recipes[view], blank)
            except Exception as error:
                # One row must not end a run of hours. It is reported, and never counts as robust.
                attempt = replace(blank, outcome="error", error=f"{type(error).__name__}: {first_line(error)}")
            attempts[view] = replace(attempt, view=view)
            if self.is_done(list(attempts.values())):
                break
        return list(attempts.values())

    def _search(self, recipe: Recipe, blank: Attempt) -> Attempt:
        result = recipe.attack(blank.original, blank.label, confirm=recipe.goal_function.model.stays_wrong, quiet=True)
        if result.original_result.output != blank.label:
            return replace(blank, outcome="misclassified", prediction=result.original_result.output)
        blank = replace(blank, queries=result.num_queries)
        if not isinstance(result, SuccessfulAttackResult):
            return replace(blank, outcome="budget" if result.budget_spent else "survived")
        text = result.perturbed_result.attacked_text
        success = self._verified(blank, text.tokenizer_input, text.attack_attrs.get("template"))
        if success is None and self.subject.is_random:  # the search met a lucky draw
            return blank
        if success and recipe.satisfies_limits(text):
            return success
        return replace(blank, outcome="error", error="The example failed its recheck.")

    def _transfer(self, blank: Attempt, against_base: Sequence[Attempt]) -> Attempt:
        if (prediction := self.subject.checked_label(blank.original)) != blank.label:
            return replace(blank, outcome="misclassified", prediction=prediction)
        examples = {attempt.adversarial: attempt.template for attempt in against_base if attempt.adversarial}
        blank = replace(blank, queries=len(examples))
        return next(filter(None, (self._verified(blank, *example) for example in examples.items())), blank)

    def _verified(self, blank: Attempt, text: Text, template: str | None) -> Attempt | None:
        prediction = self.subject.checked_label(text)
        if prediction == blank.label:
            return None
        return replace(blank, outcome="success", adversarial=text, prediction=prediction, template=template)


def attack_rows(
    assaults: Sequence[Assault], samples: Mapping[Subject, Examples], journal: Journal, processes: Processes
) -> list[Attempt]:
    """Every attempt, made row by row so that all models share the candidates. Earlier errors are tried again."""
    finished = {key: attempts for key, attempts in journal.read().items() if not has_error(attempts)}
    rows = samples[assaults[0].subject].rows
    positions = range(len(rows))[processes.rank :: processes.count]
    for position in tqdm(positions, desc="Attacking", unit="row", disable=processes.rank > 0):
        for assault in assaults:
            subject, sample, row = assault.subject, samples[assault.subject], rows[position]
            if not assault.is_done(finished.get(key := (subject.name, assault.attack, row), [])):
                against_base = finished[subject.base.name, assault.attack, row] if subject.base else []
                finished[key] = assault.attempts(row, sample.texts[position], sample.labels[position], against_base)
                journal.append(finished[key])
    processes.wait_for_all()
    finished = journal.read()
    return [a for row in rows for assault in assaults for a in finished[assault.subject.name, assault.attack, row]]
