"""TextAttack's attack results, with what they leave unsaid."""

from typing import Any

from langdetect import LangDetectException
from textattack import attack_results

from textattack_pad.attacks.parts.goal import Result


class _Outcome:
    rejected: Result | None = None
    """The first example that fooled the victim but not the judge, in the form of `perturbed_result`."""
    budget_spent = False
    """Whether the query budget ended the search early."""
    nothing_to_edit = False
    """Whether the attack had no change to try, so that its failure says nothing about the victim."""

    def diff_color(self: Any, color_method: str | None = None) -> tuple[str, str]:
        try:
            return super().diff_color(color_method)  # type: ignore[misc]
        except LangDetectException:  # raised for a text without letters
            return self.original_text(), self.perturbed_text()


# The loggers print these classes' names, so they keep TextAttack's.
class SuccessfulAttackResult(_Outcome, attack_results.SuccessfulAttackResult):
    pass


class FailedAttackResult(_Outcome, attack_results.FailedAttackResult):
    pass


class SkippedAttackResult(_Outcome, attack_results.SkippedAttackResult):
    pass
