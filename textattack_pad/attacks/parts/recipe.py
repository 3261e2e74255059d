"""The base of every recipe."""

import logging
from collections.abc import Sequence
from typing import Any, Literal

from textattack.attack_recipes import AttackRecipe

from textattack_pad.attacks.parts.constraints import EditableWords, SentenceSimilarity, WordLimit
from textattack_pad.attacks.parts.criterion import Confirm, Criterion, Judge
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import FlipLabel, flipped
from textattack_pad.attacks.parts.outcomes import FailedAttackResult, SkippedAttackResult, SuccessfulAttackResult
from textattack_pad.attacks.parts.search import Search
from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import Text

LOG = logging.getLogger(__name__)

Threat = Literal["characters", "synonyms", "words", "sentences", "added text"]


class Recipe(AttackRecipe):
    """A recipe names its transformation and search. This class adds the goal and the limits."""

    transformation_class: Any
    search_class: type[Search]
    skipped_words = STOPWORDS
    threat: Threat = "words"
    """What the attack changes."""
    judged = True
    """Whether a success may have changed the meaning, and so goes before the judge."""
    needs: frozenset[str] = frozenset()
    """The victim's capabilities without which a failure would mean nothing."""
    checks_similarity = True
    """False where a sentence encoder would be fooled by a change that leaves the text the same to a reader."""
    harmless: Sequence[Text] = ()
    """The default of `attack`'s argument, for callers such as TextAttack's `Attacker` that can't pass it."""

    def __init_subclass__(cls) -> None:
        if "search_class" in vars(cls) and "needs" not in vars(cls):
            cls.needs = cls.search_class.needs

    @classmethod
    def build(cls, model_wrapper: Any, adaptive: bool | None = None, **options: Any) -> Recipe:
        """`options` are the fields of `AttackSettings`. `adaptive` is as in `Insight`."""
        settings = AttackSettings(**options)
        transformation = cls.transformation_class(settings)
        goal = FlipLabel(model_wrapper, settings.query_budget, adaptive)
        similarity = [SentenceSimilarity(settings)] if cls.checks_similarity and settings.min_similarity > -1 else []
        constraints = [EditableWords(settings, goal.insight, cls.skipped_words), *cls.limits(settings), *similarity]
        search = cls.search_class(settings, transformation)
        # Looking costs a pass of the tokenizer, and other words, or many random changes, are seldom read alike.
        search.merges_alike = search.reads_scores and cls.threat in ("characters", "added text")
        return cls(goal, constraints, transformation, search)

    @classmethod
    def limits(cls, settings: AttackSettings) -> list[Any]:
        return [WordLimit(settings)]

    @property
    def reads_scores(self) -> bool:
        """Whether the search uses scores. If not, it takes the same course under every view of a model."""
        return self.search_method.reads_scores

    def attack(
        self,
        example: Any,
        ground_truth_output: int,
        judge: Judge | None = None,
        harmless: Sequence[Text] = (),
        confirm: Confirm | None = None,
        quiet: bool = False,
    ) -> Any:
        """Attack a string, a pair, or one of TextAttack's own forms of text.

        `judge` and `confirm` are terms of the `Criterion`. `harmless` are texts whose addition can't change the true
        label, for `padding`. `quiet` is for callers that report a spent budget themselves.
        """
        text, search = self.text_of(example), self.search_method
        criterion = Criterion(text.tokenizer_input, int(ground_truth_output), judge if self.judged else None, confirm)
        start = self.goal_function.begin(text, criterion)
        if start.output != ground_truth_output:
            return SkippedAttackResult(start)
        search.harmless = harmless or self.harmless
        end = search(start)
        self.clear_cache()
        outcome = SuccessfulAttackResult(start, end) if flipped(end) else FailedAttackResult(start, end)
        outcome.rejected = search.rejected
        if not flipped(end):
            outcome.budget_spent, outcome.nothing_to_edit = search.budget_spent, not search.has_tried
        if outcome.budget_spent and not quiet:
            LOG.warning("The query budget ended this search early, so its failure doesn't show robustness.")
        return outcome

    def text_of(self, example: Any) -> Any:
        return EditedText.of(example)

    def satisfies_limits(self, text: EditedText) -> bool:
        """Check a finished example against every constraint again, bypassing the search and its caches."""
        return all(constraint._check_constraint(text, text.original) for constraint in self.constraints)
