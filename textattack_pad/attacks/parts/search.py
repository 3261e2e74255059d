"""What every search shares: counted queries, the budget, and the limits."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textattack.goal_function_results import GoalFunctionResultStatus
from textattack.search_methods import SearchMethod

from textattack_pad.attacks.parts.constraints import WordLimit
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.settings.attacks import AttackSettings

Result = Any
"""A TextAttack `GoalFunctionResult`."""


class _BudgetSpent(Exception):
    pass


def flipped(result: Result) -> bool:
    return bool(result.goal_status == GoalFunctionResultStatus.SUCCEEDED)


class Search(SearchMethod):
    """Subclasses write `find`. No text is queried twice, and only a text within every limit is returned.

    Constraints that run a language model cost as much as a query, so they are checked on a candidate when it is
    about to be kept, not on each one that is tried.
    """

    reads_scores: bool
    """Whether the search uses scores. If not, it takes the same course under every view of a model."""
    is_black_box = True

    def __init__(self, settings: AttackSettings, transformation: Any) -> None:
        self.settings, self.transformation = settings, transformation
        self.budget_spent = False
        """Whether the budget ended the last search before it had finished."""

    @abstractmethod
    def find(self, start: Result) -> Result | None:
        """A result that flips the label and passes `within_limits`, if there is one."""

    def perform_search(self, initial_result: Result) -> Result:
        self.original: EditedText = initial_result.attacked_text
        self._answers = {self.original.tokenizer_input: initial_result}
        self._candidates: dict[int, list[str]] = {}
        self.budget_spent = False
        try:
            return self.find(initial_result) or initial_result
        except _BudgetSpent:
            self.budget_spent = True
            return initial_result
        finally:
            self._answers = {}

    def query(self, texts: Sequence[EditedText]) -> list[Result]:
        """The victim's answers. When the budget cuts a batch short, a success in the paid part is still returned."""
        if self.budget_spent:
            raise _BudgetSpent
        new = {text.tokenizer_input: text for text in texts if text.tokenizer_input not in self._answers}
        results, _ = self.get_goal_results(list(new.values()))
        self._answers.update(zip(new, results, strict=False))
        if len(results) < len(new):
            self.budget_spent = True
            if not any(map(flipped, results)):
                raise _BudgetSpent
        return [self._answers[text.tokenizer_input] for text in texts if text.tokenizer_input in self._answers]

    def within_limits(self, result: Result) -> bool:
        text = result.attacked_text
        text.attack_attrs["last_transformation"] = self.transformation
        return bool(self.filter_transformations([text], self.original, self.original))

    def first_success(self, results: Iterable[Result]) -> Result | None:
        return next((result for result in results if flipped(result) and self.within_limits(result)), None)

    def extra_repr_keys(self) -> list[str]:
        return []


class WordSearch(Search):
    """A search over replacements of single words."""

    @property
    def allowance(self) -> int:
        """How many words may change."""
        return WordLimit(self.settings).allowance(self.original)

    def editable(self) -> list[int]:
        """The indices of the words that may change and have a replacement."""
        indices = sorted(self.get_indices_to_order(self.original)[1]) if self.allowance else []
        return [index for index in indices if self.candidates(index)]

    def candidates(self, index: int) -> list[str]:
        if index not in self._candidates:
            self._candidates[index] = self.transformation.candidates(self.original, index)
        return self._candidates[index]

    def query_changes(self, changes: Iterable[Mapping[int, str]]) -> list[Result]:
        return self.query([self.original.with_changes(change) for change in changes])
