"""Checks that a model and a data set belong together."""

from scipy.stats import binom

from textattack_pad.data import Examples
from textattack_pad.errors import DataError
from textattack_pad.models.classifier import Classifier

_SIGNIFICANCE = 0.001


def data_notes(examples: Examples, classifier: Classifier) -> list[str]:
    """What was left out or cut, to say before long work starts."""
    notes = []
    if examples.dropped:
        notes.append(f"Rows left out for having no label, or -1: {examples.dropped}.")
    if cut := sum(classifier.truncated(examples.texts)):
        notes.append(f"Rows cut at {classifier.max_length} tokens: {cut} of {len(examples)}.")
    return notes


def require_better_than_chance(accuracy: float, examples: Examples) -> None:
    """A model that is clearly worse than guessing means that the labels are in another order than its own."""
    rows, classes = len(examples), len(examples.label_names)
    if binom.cdf(round(accuracy * rows), rows, 1 / classes) < _SIGNIFICANCE:
        raise DataError(
            f"The model gets {accuracy:.0%} of {rows} rows right, which is below chance, so the data's labels probably "
            f"don't follow its order ({', '.join(examples.label_names)}). Say what they mean with --label-names."
        )
