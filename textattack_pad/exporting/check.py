"""Holding an exported model's answers against those of its source."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from more_itertools import chunked

from textattack_pad.data import iter_texts
from textattack_pad.errors import ModelError
from textattack_pad.models.classifier import CHUNK_TEXTS, Classifier
from textattack_pad.text import Text

TOLERANCE = 2e-3
"""How far a float32 logit may move, as a share of the largest logit or else of 1."""

_SAMPLE_ROWS = 16
_LONGEST = 512  # attention over thousands of tokens takes gigabytes
_LOOK_ALIKES = str.maketrans("aeopi", "аеорí")
_AWKWARD = [
    "",
    " ",
    "?",
    "[SEP] [PAD] </s> <pad> <mask>",
    "Café\tＮＡÏＶＥ 東京 😀 $1,234.50\n",
    "t e r r i b l e  gr3at",
]


def probes(max_length: int) -> list[Text]:
    """Texts that pass through every stage: clean, disguised, paired, awkward, and longer than the limit."""
    clean = [text for text in islice(iter_texts("sample:test"), _SAMPLE_ROWS) if isinstance(text, str)]
    disguised = [text.translate(_LOOK_ALIKES) for text in clean[:4]] + [text.replace("e", "ee") for text in clean[4:8]]
    padded = ". " * min(max_length, _LONGEST) + clean[0]
    return [*clean, *disguised, (clean[0], clean[1]), (clean[2], padded), *_AWKWARD, padded]


def compare(source: Classifier, exported: Classifier, texts: Sequence[Text]) -> float:
    """The largest difference between their float32 logits. It raises if they aren't the same model."""
    largest = 0.0
    for chunk in chunked(texts, CHUNK_TEXTS):
        wanted, found = (classifier.decision_parts(chunk, "fp32") for classifier in (source, exported))
        pairs = ((wanted.network_logits, found.network_logits), (wanted.decision_logits, found.decision_logits))
        differences = np.max([np.abs(one - other).max(axis=(0, 2)) for one, other in pairs], axis=0)
        allowed = TOLERANCE * max(1, *(np.abs(one).max() for one, _ in pairs))
        if not (differences <= allowed).all():
            worst = int(differences.argmax())
            raise ModelError(
                f"The exported model's logits differ from its source's by {differences[worst]:.2g} on "
                f"{chunk[worst]!r:.80}, so nothing was written. Serve this model with `load`."
            )
        clear = source.rule.leads(wanted.decision_logits).min(axis=0) > 2 * differences
        labels = zip(chunk, clear, source.rule.decide(wanted.decision_logits), exported.predict(chunk), strict=True)
        if changed := [text for text, is_clear, before, after in labels if is_clear and before != after]:
            raise ModelError(
                f"In {exported.precision} the exported model gives {changed[0]!r:.80} another label than its source "
                "does, so nothing was written. Export it with --precision fp32."
            )
        largest = max(largest, float(differences.max()))
    return largest
