"""The one way in which training rows are set aside for validation."""

import math
import random

from textattack_pad.data import Examples
from textattack_pad.errors import DataError

_MOST_HELD_OUT = 1000


def split_rows(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """The rows to train on, and a tenth held out, which has its share of each class. Both keep their order."""
    if len(examples) < 2:
        raise DataError("One row can't be split for training and validation. Add rows, or give validation data.")
    count = min(math.ceil(len(examples) / 10), _MOST_HELD_OUT)
    by_class = sorted(random.Random(seed).sample(range(len(examples)), len(examples)), key=examples.labels.__getitem__)
    held_out = {by_class[int((place + 0.5) * len(examples) / count)] for place in range(count)}
    return examples.take(row for row in range(len(examples)) if row not in held_out), examples.take(sorted(held_out))
