"""Reading a text that is longer than the network's limit in overlapping windows."""

from collections.abc import Sequence

import numpy as np

Span = tuple[int, int]


def split(text: str, tokens: Sequence[Span], size: int) -> list[Span]:
    """The characters of each window, given those of each token. A window holds at most `size` tokens."""
    if len(tokens) <= size:
        return [(0, len(text))]
    starts = [*range(0, len(tokens) - size, max(1, 3 * size // 4)), len(tokens) - size]
    return [(tokens[start][0], tokens[start + size - 1][1]) for start in starts]


def combine(logits: np.ndarray, catch: int | None) -> np.ndarray:
    """One text's `[members, windows, classes]` as `[members, classes]`. Any window can flag the class `catch`."""
    if catch is None:
        return logits.mean(axis=1)
    leads = logits[..., catch] - np.logaddexp.reduce(np.delete(logits, catch, axis=-1), axis=-1)
    return logits[np.arange(len(logits)), leads.argmax(axis=1)]
