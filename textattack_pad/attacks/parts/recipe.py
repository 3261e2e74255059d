"""The base of every recipe."""

import logging
from typing import Any

import torch
from langdetect import LangDetectException
from textattack import attack_results
from textattack.attack_recipes import AttackRecipe
from textattack.goal_functions import UntargetedClassification

from textattack_pad.attacks.parts.constraints import EditableWords, SentenceSimilarity, WordLimit
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.search import Search, flipped
from textattack_pad.lexicon.stopwords import STOPWORDS
from textattack_pad.settings.attacks import AttackSettings

LOG = logging.getLogger(__name__)


class FlipLabel(UntargetedClassification):
    """Untargeted classification for any wrapper, in float64 so that confident logits keep their slope."""

    def __init__(self, model_wrapper: Any, query_budget: int | None) -> None:
        # The stock constructor fails on a wrapper without a `model`, and warns about every class it doesn't know.
        self.model = model_wrapper
        self.query_budget = query_budget or float("inf")
        self.batch_size = 256 if hasattr(model_wrapper, "classifier") else 32  # our wrappers chunk for themselves
        self.maximizable, self.allow_skip, self.target_max_score = False, True, None
        self.use_cache = False  # the search remembers its answers

    def _is_goal_complete(self, model_output: torch.Tensor, attacked_text: Any) -> bool:
        if not super()._is_goal_complete(model_output, attacked_text):
            return False
        stays_wrong = getattr(self.model, "stays_wrong", None)  # `evaluate` has a second test for random models
        return stays_wrong is None or stays_wrong(attacked_text.tokenizer_input, self.ground_truth_output)

    def _process_model_outputs(self, inputs: Any, scores: Any) -> torch.Tensor:
        scores = torch.as_tensor(scores, dtype=torch.float64).reshape(len(inputs), -1)
        are_probabilities = (scores >= 0).all() and ((scores.sum(dim=1) - 1).abs() < 1e-4).all()
        return scores if are_probabilities else scores.softmax(dim=1)


class _PrintsAnyText:
    def diff_color(self: Any, color_method: str | None = None) -> tuple[str, str]:
        try:
            return super().diff_color(color_method)  # type: ignore[misc]
        except LangDetectException:  # raised for a text without letters
            return self.original_text(), self.perturbed_text()


# The loggers print these classes' names, so they keep TextAttack's.
class SuccessfulAttackResult(_PrintsAnyText, attack_results.SuccessfulAttackResult):
    pass


class FailedAttackResult(_PrintsAnyText, attack_results.FailedAttackResult):
    budget_spent = False


class SkippedAttackResult(_PrintsAnyText, attack_results.SkippedAttackResult):
    pass


class Recipe(AttackRecipe):
    """A recipe names its transformation and search. This class adds the goal and the limits."""

    transformation_class: Any
    search_class: type[Search]
    skipped_words = STOPWORDS

    @classmethod
    def build(cls, model_wrapper: Any, **options: Any) -> "Recipe":
        """`options` are the fields of `AttackSettings`."""
        settings = AttackSettings(**options)
        transformation = cls.transformation_class(settings)
        similarity = [SentenceSimilarity(settings)] if settings.min_similarity > -1 else []
        constraints = [EditableWords(settings, model_wrapper, cls.skipped_words), *cls.limits(settings), *similarity]
        goal = FlipLabel(model_wrapper, settings.query_budget)
        return cls(goal, constraints, transformation, cls.search_class(settings, transformation))

    @classmethod
    def limits(cls, settings: AttackSettings) -> list[Any]:
        return [WordLimit(settings)]

    def attack(self, example: Any, ground_truth_output: int) -> Any:
        """Attack a string, a pair, or one of TextAttack's own forms of text."""
        start, _ = self.goal_function.init_attack_example(EditedText.of(example), int(ground_truth_output))
        if start.output != ground_truth_output:
            return SkippedAttackResult(start)
        end = self.search_method(start)
        self.clear_cache()
        if flipped(end):
            return SuccessfulAttackResult(start, end)
        failure = FailedAttackResult(start, end)
        failure.budget_spent = self.search_method.budget_spent
        if failure.budget_spent and not getattr(self.goal_function.model, "reports_budget", False):
            LOG.warning("The query budget ended this search early, so its failure doesn't show robustness.")
        return failure

    def satisfies_limits(self, text: EditedText) -> bool:
        """Check a finished example against every constraint again, bypassing the search and its caches."""
        return all(constraint._check_constraint(text, text.original) for constraint in self.constraints)
