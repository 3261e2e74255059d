"""What counts as a success. The search and the recheck both ask this."""

from collections.abc import Callable
from dataclasses import dataclass

from textattack_pad.text import Text

Judge = Callable[[Text, Text], bool]
"""Whether an adversarial text (the second) keeps the meaning of its original (the first)."""
Confirm = Callable[[Text, int], bool]
"""A second test that a text has left a label, for a victim whose answers vary."""


@dataclass(frozen=True)
class Criterion:
    """The victim no longer gives `label`, and the judge, if any, finds the meaning kept.

    Evasion is the same test on the caught label's rows alone: any other answer is an escape.
    """

    original: Text
    label: int
    judge: Judge | None = None
    confirm: Confirm | None = None

    def is_fooled(self, text: Text, prediction: int) -> bool:
        return prediction != self.label and (self.confirm is None or self.confirm(text, self.label))

    def keeps_meaning(self, text: Text) -> bool:
        return self.judge is None or bool(self.judge(self.original, text))
