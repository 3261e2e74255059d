"""What `pad-plus` tells the user while it trains. None of it is saved, since it quotes their rows."""

from collections import Counter

from textattack_pad.data import Examples
from textattack_pad.models.classifier import Classifier
from textattack_pad.text import printable

_CHECKED_ROWS = 2000
_SHOWN_CHANGES = 8
_SHOWN_CHARACTERS = 40


def repair_remarks(classifier: Classifier, examples: Examples) -> str:
    """How many clean rows the repair changes, and its commonest changes."""
    by_row = [classifier.repairs(text) for text in examples.texts[:_CHECKED_ROWS]]
    remark = f"The repair changes {sum(map(bool, by_row))} of {len(by_row)} training rows."
    commonest = Counter(change for changes in by_row for change in changes).most_common(_SHOWN_CHANGES)
    lines = ["  " + " -> ".join(printable(side[:_SHOWN_CHARACTERS]) for side in change) for change, _ in commonest]
    advice = " To keep a word as it is, pass --protect WORD. The commonest changes:"
    return "\n".join([remark + advice, *lines]) if lines else remark
