"""What `pad-plus` tells the user while it trains. None of it is saved, since some quotes their rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from textwrap import indent

from tabulate import tabulate

from textattack_pad.data import Examples
from textattack_pad.models.classifier import Classifier
from textattack_pad.scorer.threat import Threat
from textattack_pad.text import printable

_CHECKED_ROWS = 2000
_SHOWN_CHANGES = 8
_SHOWN_CHARACTERS = 40


def scorer_remarks(threat: Threat, offers: Sequence[Mapping[str, float]], budget: float) -> str:
    """What the certificates cover, and what each budget buys."""
    rows = [
        [f"{own['max_clean_loss']:g}", f"{own['accuracy_loss']:.1f}", f"{own['certified']:.1%}", mark]
        for own in offers
        for mark in ["chosen" * (own["max_clean_loss"] == budget)]
    ]
    table = tabulate(rows, ["--max-clean-loss", "points lost", "certified", ""], "plain", disable_numparse=True)
    return f"Certificates cover {printable(threat.describe())}. On the validation rows:\n{indent(table, '  ')}"


def repair_remarks(classifier: Classifier, examples: Examples) -> str:
    """How many clean rows the repair changes, and its commonest changes."""
    by_row = [classifier.repairs(text) for text in examples.texts[:_CHECKED_ROWS]]
    remark = f"The repair changes {sum(map(bool, by_row))} of {len(by_row)} training rows."
    commonest = Counter(change for changes in by_row for change in changes).most_common(_SHOWN_CHANGES)
    lines = ["  " + " -> ".join(printable(side[:_SHOWN_CHARACTERS]) for side in change) for change, _ in commonest]
    advice = " To keep a word as it is, pass --protect WORD. The commonest changes:"
    return "\n".join([remark + advice, *lines]) if lines else remark
