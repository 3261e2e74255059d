"""What an attacked classifier knows by itself: how sure it is, and how far its members disagree."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.special import expit

from textattack_pad.analysis.likelihood.attack_log import AttackLog, distinct_texts
from textattack_pad.errors import ModelError, PADError
from textattack_pad.loading import load
from textattack_pad.models.classifier import Classifier
from textattack_pad.text import Text, printable
from textattack_pad.voting import softmax

LOG = logging.getLogger(__name__)

Signals = dict[str, dict[Text, float]]
"""For each signal, each text's score. The direction is fixed beforehand: higher is more suspect."""


def locations(logs: Sequence[AttackLog], evaluation: Path) -> dict[str, str]:
    """Where each classifier is: where the evaluation's journal says, or else under its name."""
    found = {log.classifier: log.classifier for log in logs}
    with suppress(OSError, ValueError, LookupError, TypeError):  # the examples may have travelled without it
        noted = json.loads((evaluation / "attack-journal" / "run.json").read_bytes())["locations"]
        found |= {name: str(evaluation / noted[name]) for name in found if name in noted}
    return found


def classifier_signals(logs: Sequence[AttackLog], places: dict[str, str], device: str | None) -> dict[str, Signals]:
    """Each classifier's signals. One that can't be opened has none."""
    signals: dict[str, Signals] = {}
    for name, place in places.items():
        try:
            if place.partition("^")[0].endswith(".py") and not Path(place).is_dir():
                raise ModelError("It is a Python file, and code that a data file names is never run.")
            classifier = load(place, device=device)
        except PADError as error:
            LOG.warning(printable(f"The confidence and disagreement of {name!r} are left out. {error}"))
            signals[name] = {}
        else:
            signals[name] = _signals(classifier, distinct_texts(log for log in logs if log.classifier == name))
    return signals


def _signals(classifier: Classifier, texts: Sequence[Text]) -> Signals:
    logits = classifier.decision_logits(texts, "fp32")
    probabilities = expit(logits) if classifier.head.is_multi_label else softmax(logits)
    mean = probabilities.mean(axis=0)
    confidence = np.maximum(mean, 1 - mean).min(axis=-1) if classifier.head.is_multi_label else mean.max(axis=-1)
    scores = {"confidence": -confidence}
    if "members" in classifier.capabilities:
        scores["disagreement"] = probabilities.var(axis=0).sum(axis=-1)
    return {signal: dict(zip(texts, values.tolist(), strict=True)) for signal, values in scores.items()}
