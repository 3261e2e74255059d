"""One attack on one model, a row at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from textattack_pad.attacks.parts.outcomes import SkippedAttackResult, SuccessfulAttackResult
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.errors import ModelError, OutputError, first_line
from textattack_pad.evaluation.journal import Journal, Key
from textattack_pad.evaluation.judge import Judge
from textattack_pad.evaluation.names import without_folders
from textattack_pad.evaluation.subjects import Trial
from textattack_pad.evaluation.views import ViewWrapper, search_views
from textattack_pad.results import Attempt, View
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import Text

Found = dict[str, Any]
"""The fields of an `Attempt` that a search decides."""

_HARMLESS_ROWS = 1000
_RECHECKED_ANSWERS = 16


class Searcher:
    """Every search, and the served label of every text that it checks, is kept in the journal."""

    def __init__(
        self,
        trial: Trial,
        attack: str,
        recipe: type[Recipe],
        settings: AttackSettings,
        journal: Journal,
        judge: Judge | None,
    ) -> None:
        """Every resource is loaded here, so that a missing one fails before the first row."""
        adds_text = recipe.threat == "added text"
        self.trial = trial = trial.uncut() if adds_text else trial
        self.attack, self._journal, self._judge = attack, journal, judge if recipe.judged else None
        self._classifier = classifier = trial.classifier.remembering()
        self._threat = classifier.serving.scorer.threat if classifier.serving.scorer else None
        self._is_covered = bool(self._threat and self._threat.covers_attack(recipe.threat, settings))
        rows = zip(trial.examples.texts, trial.examples.labels, strict=True) if adds_text else ()
        self._harmless = [text for text, label in rows if trial.catch not in (None, label)][:_HARMLESS_ROWS]
        self._name = f"{attack} with harmless rows of all but {trial.catch}" if self._harmless else attack
        self.views = search_views(classifier, with_control=trial.subject.base is None)
        self._recipes: dict[View, Recipe] = {}
        for view in self.views:
            wrapper = ViewWrapper(classifier, view)
            self._recipes[view] = built = recipe.build(wrapper, adaptive=view == "adaptive", **asdict(settings))
            wrapper.reads_scores = built.reads_scores
            if not built.reads_scores and wrapper.draw == 0:
                break  # labels are the same under the remaining views, so this search stands for them

    def begin(self, row: int, text: Text, label: int) -> None:
        """Turn to a new row. Rounding depends on a batch's company, so no answer is carried over from the last."""
        classifier = self._classifier
        classifier.memory.clear()  # type: ignore[union-attr]
        self._skipped: dict[Key, Callable[[], Found]] = {}
        self._is_proven = bool(self._threat and classifier.certify([text])[0])
        self._blank = Attempt(
            *(self.trial.subject.name, self.attack, "transfer", row, label, "survived", text),
            truncated=classifier.truncated([text])[0],
            certified=self._is_proven if self._is_covered else None,
        )

    def search(self, view: View) -> Attempt:
        return self._attempt(view, partial(self._judged_search, view))

    def transfer(self, sources: Sequence[Attempt]) -> Attempt:
        """Try the examples that the same attack found on other models."""
        return self._attempt("transfer", partial(self._transfer, sources))

    def served_label(self, text: Text) -> int:
        """The deployed model's answer to the text alone, in float32."""
        return self._journal.remember(self.trial.key, ("label", text), partial(_served_label, self.trial, text))

    def _attempt(self, view: View, find: Callable[[], Found]) -> Attempt:
        blank = self._blank
        try:
            prediction = self.served_label(blank.original)
            found = find() if prediction == blank.label else {"outcome": "misclassified", "prediction": prediction}
        except OutputError:
            raise
        except Exception as error:  # One row must not end a run of hours. It never counts as robust, and is redone.
            found = {"outcome": "error", "error": without_folders(f"{type(error).__name__}: {first_line(error)}")}
        judged: Found = {"judged_outcome": found["outcome"]} if self._judge else {}
        attempt = replace(blank, view=view, **judged | found)
        for text in filter(None, (attempt.adversarial, attempt.rejected) if self._is_proven else ()):
            if self._is_covered or (self._threat and self._threat.covers(blank.original, text)):
                raise ModelError(
                    f"{self.attack} broke row {blank.row}, which {blank.model} certifies: {text!r:.500}. Don't rely on "
                    "this model's certificates. Please report this as a fault of textattack-pad."
                )
        return attempt

    def _judged_search(self, view: View) -> Found:
        """The search runs without the judge first, so the raw figure is the same under any judge."""
        view = view if view in self._recipes else list(self._recipes)[-1]
        about = (self._name, view, self._blank.row)
        first = self._remembered(("search", *about), partial(self._run, view))
        if not (self._judge and first["outcome"] == "success"):
            return first
        last = self._remembered(("judged", *about, self._judge.key), partial(self._go_on, view, self._judge, first))
        if last["outcome"] != "success":
            return first | {
                "kept_meaning": False,
                "judged_outcome": "budget" if last["outcome"] == "budget" else "survived",
            }
        return last | {"kept_meaning": True, "queries": first["queries"], "rejected": _other(first, last)}

    def _go_on(self, view: View, judge: Judge, first: Found) -> Found:
        if judge.keeps_meaning(self._blank.original, first["adversarial"]):
            return first
        return {"outcome": "survived"} if view == "label-only" else self._run(view, judge)

    def _remembered(self, key: Key, run: Callable[[], Found]) -> Found:
        """A row's searches share answers, so those from an earlier run are repeated before a new one joins them."""
        if key in self._journal.entries[self.trial.key]:
            self._skipped[key] = run
        else:
            for earlier in self._skipped.values():
                earlier()
            self._skipped = {}
        return self._journal.remember(self.trial.key, key, run)

    def _run(self, view: View, judge: Judge | None = None) -> Found:
        recipe, text, label = self._recipes[view], self._blank.original, self._blank.label
        is_averaged = view == "adaptive" and "noise" in self._classifier.capabilities
        confirm = (lambda changed, label: _served_label(self.trial, changed) != label) if is_averaged else None
        result = recipe.attack(text, label, judge and judge.keeps_meaning, self._harmless, confirm, quiet=True)
        if isinstance(result, SkippedAttackResult) and is_averaged:  # only the served draw gets the row right
            return self._run("deployed", judge)
        if isinstance(result, SkippedAttackResult):
            raise ModelError("The model gave the same text two different labels.")
        if not isinstance(result, SuccessfulAttackResult):
            outcome = "budget" if result.budget_spent else "untouched" if result.nothing_to_edit else "survived"
            return {"outcome": outcome, "queries": result.num_queries}
        example = result.perturbed_result.attacked_text
        prediction = self.served_label(example.tokenizer_input)
        if prediction == label or not recipe.satisfies_limits(example):
            raise ModelError("The example failed its recheck.")
        return {
            "outcome": "success",
            "adversarial": example.tokenizer_input,
            "prediction": prediction,
            "queries": result.num_queries,
            "template": example.attack_attrs.get("template"),
        }

    def _transfer(self, sources: Sequence[Attempt]) -> Found:
        examples = sorted(_examples(sources), key=lambda example: example["kept_meaning"] is False)
        found: Found = {"outcome": "survived", "queries": len({example["adversarial"] for example in examples})}
        if failed := next((source for source in sources if source.error), None):
            found |= {
                "outcome": "error",
                "error": f"The attack on {failed.model} failed, so it had nothing to transfer.",
            }
        for example in examples:
            if (prediction := self.served_label(example["adversarial"])) != self._blank.label:
                judged = {"judged_outcome": found["outcome"]} if example["kept_meaning"] is False else {}
                return example | judged | {"outcome": "success", "prediction": prediction, "queries": found["queries"]}
        return found


def require_unchanged(trial: Trial, journal: Journal) -> None:
    """Ask again about the last texts that were checked, since an edited outside model may keep its identity."""
    stored = [(key[1], label) for key, label in journal.entries[trial.key].items() if key[0] == "label"]
    if any(_served_label(trial, text) != label for text, label in stored[-_RECHECKED_ANSWERS:]):
        raise journal.refusal(f"model {trial.subject.name}")


def _served_label(trial: Trial, text: Text) -> int:
    return trial.classifier.rule.decide(trial.classifier.decision_logits([text], "fp32", until_decided=True))[0]


def _other(first: Found, last: Found) -> Text | None:
    return None if first["adversarial"] == last["adversarial"] else first["adversarial"]


def _examples(attempts: Sequence[Attempt]) -> Iterator[Found]:
    for attempt in attempts:
        if attempt.adversarial is not None:
            yield {
                "adversarial": attempt.adversarial,
                "kept_meaning": attempt.kept_meaning,
                "template": attempt.template,
            }
        if attempt.rejected is not None:
            yield {"adversarial": attempt.rejected, "kept_meaning": False}
