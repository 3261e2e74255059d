"""How much a string looks like an English word or name, by its letter triples."""

from functools import cache
from itertools import islice

import numpy as np

from textattack_pad.repair import english

_SYMBOLS = 28  # the letters, a word's edge, and anything else
_EDGE = 26
_TRAINING_WORDS = 50_000
_CODES = bytes(code - 97 if 97 <= code <= 122 else _EDGE if code == 32 else 27 for code in range(256))


def spelling_log_probability(word: str) -> float:
    table = _log_probabilities()
    total, history = 0.0, _EDGE * _SYMBOLS + _EDGE
    for code in f"{word} ".encode().translate(_CODES):
        history = history % _SYMBOLS**2 * _SYMBOLS + code
        total += table[history]
    return total


@cache
def _log_probabilities() -> list[float]:
    """log P(third | first, second), flattened, smoothed toward P(third | second)."""
    text = "  " + "  ".join(islice(english.word_shares(), _TRAINING_WORDS)) + " "
    codes = np.frombuffer(text.encode().translate(_CODES), dtype=np.uint8).astype(np.int64)
    triples = (codes[:-2] * _SYMBOLS + codes[1:-1]) * _SYMBOLS + codes[2:]
    counts = np.bincount(triples, minlength=_SYMBOLS**3).reshape((_SYMBOLS,) * 3).astype(np.float64)
    counts[:, _EDGE, _EDGE] = 0
    pairs = counts.sum(axis=0) + 1
    counts += 20 * pairs / pairs.sum(axis=1, keepdims=True)
    return np.log(counts / counts.sum(axis=2, keepdims=True)).ravel().tolist()
