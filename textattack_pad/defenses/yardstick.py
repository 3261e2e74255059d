"""The rows on which a hardened model is calibrated, and on which its clean loss against the base is judged."""

import random
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textattack_pad.data import Examples
from textattack_pad.defenses.calibration import fitted_scale, matching_bias
from textattack_pad.defenses.figures import class_losses, errors_by_chance
from textattack_pad.models.classifier import Classifier
from textattack_pad.models.serving import Calibration
from textattack_pad.text import Text, fields, from_fields

MAX_ROWS = 5000
DROPPED_SHARE = 0.2
_MEMORY_POINTS, _MEMORY_SHARE = 1.5, 0.75
"""Set by comparing these rows with really new ones, for a sentiment model that had memorised its training set."""
_BIAS_SHARES = (1.0, 0.75, 0.5, 0.25, 0.0)


class Verdict(NamedTuple):
    loss: float
    """Points lost against the base, in accuracy or in some class's recall or precision, whichever are the most."""
    accuracy_loss: float
    calibration: Calibration
    """What the losses were measured with."""
    answers: list[int]


class Yardstick:
    """Labelled rows that are new to the base and to the hardened model, with the base's answers."""

    def __init__(self, base: Classifier, examples: Examples, originals: Examples | None = None) -> None:
        """`originals` are the real rows, where `examples` are stand-ins for them."""
        self.base = base
        self.examples = examples if len(examples) <= MAX_ROWS else examples.sample(MAX_ROWS, 0)
        self.originals = self.examples if originals is None else originals
        self.texts, self.labels = self.examples.texts, np.array(self.examples.labels)
        self.base_answers = base.predict(self.texts)
        self._network = ("", np.empty(0))
        self._remembered = 0.0

    @classmethod
    def on_training_rows(cls, base: Classifier, held_out: Examples) -> Yardstick:
        """Stand-ins for new rows, made from rows that the hardening leaves out but that the base may have memorised.

        On those, the base is never wrong, so that every changed answer would count as a loss and none as a gain.
        So each row is joined by a copy without some of its words, which spoils that memory but mostly keeps the label.
        What memory remains is allowed for by `discounted`.
        """
        chance, count = random.Random(0), len(held_out)
        texts = [*held_out.texts, *(_thinned(text, chance) for text in held_out.texts)]
        yardstick = cls(base, replace(held_out.take([*range(count)] * 2), texts=texts), held_out)
        errors, thinned_errors = (yardstick.labels != yardstick.base_answers).reshape(2, count).sum(axis=1)
        yardstick._remembered = float(1 - errors / thinned_errors) if errors < thinned_errors else 0.0
        return yardstick

    def discounted(self, points: Any) -> Any:
        """Losses less what the base's memory explains, which is up to `_MEMORY_POINTS` if it knows every row.

        How well it knows them shows in how many of its errors appear only once words are left out.
        """
        return points - np.clip(points * _MEMORY_SHARE, 0, self._remembered * _MEMORY_POINTS)

    def logits(self, classifier: Classifier) -> np.ndarray:
        """The network's own `[members, texts, classes]`, behind its repair. The last network's are remembered."""
        bare = classifier.with_serving(replace(classifier.serving, scorer=None, calibration=Calibration()))
        if (identity := bare.identity()) != self._network[0]:
            self._network = identity, bare.decision_parts(self.texts, "fp32").network_logits
        return self._network[1]

    def answers(self, classifier: Classifier) -> list[int]:
        """`classifier.predict(self.texts)`, without running the network again."""
        logits, serving = self.logits(classifier), classifier.serving
        mixed = serving.scorer.mix(serving.scorer.scores(self.texts), logits) if serving.scorer else logits
        return self._decide(mixed, serving.calibration)

    def judge(self, logits: np.ndarray) -> Verdict:
        """Calibrate logits `[members, texts, classes]`, and measure what they then lose.

        Hardening tends to shift answers away from a rare class. A bias shifts them back toward the base's share of
        each class: all the way, unless a smaller shift loses less.
        """
        scale = fitted_scale(logits, self.labels)
        bias = matching_bias(scale * logits, self.base.rule, self._base_counts)
        biases = dict.fromkeys(tuple((share * bias).tolist()) for share in _BIAS_SHARES)
        verdicts = [self._verdict(logits, Calibration(scale, own if any(own) else ())) for own in biases]
        return min(verdicts, key=lambda verdict: verdict.loss)

    def losses(self, answers: list[int], errors: float) -> np.ndarray:
        """`class_losses` against the base."""
        lost = class_losses(self.base_answers, answers, self.examples.labels, len(self._base_counts), errors)
        return self.discounted(lost)

    def doubted(self, verdict: Verdict, before: list[int]) -> float:
        """The verdict's loss, raised where a class has too few rows to show what the step from `before` costs it.

        Rows that the step loses may be made up for by rows that it gains, which among few rows is often luck. So twice
        the standard error of such a trade, beyond one point, counts against the class's recall.
        """
        classes, was_right = len(self._base_counts), self.labels == before
        lost = np.bincount(self.labels[was_right & (self.labels != verdict.answers)], minlength=classes)
        errors = 100 * np.sqrt(2 * lost) / np.bincount(self.labels, minlength=classes).clip(1)
        recall = self.losses(verdict.answers, errors_by_chance(classes))[0] + 2 * (errors - 1).clip(0)
        return max(verdict.loss, round(float(recall.max()), 9))

    def _verdict(self, logits: np.ndarray, calibration: Calibration) -> Verdict:
        answers = self._decide(logits, calibration)
        lost = 100.0 * (self.labels == self.base_answers) - 100.0 * (self.labels == answers)
        # A gain on altered copies must not pay for a loss on the real rows, which come first.
        overall, on_real_rows = (float(self.discounted(own.mean())) for own in (lost, lost[: len(self.originals)]))
        by_class = self.losses(answers, errors_by_chance(len(self._base_counts)))
        return Verdict(round(max(0.0, overall, on_real_rows, float(by_class.max())), 9), overall, calibration, answers)

    def _decide(self, logits: np.ndarray, calibration: Calibration) -> list[int]:
        return self.base.rule.decide(self.base.rule.decision_logits(calibration(logits)))

    @cached_property
    def _base_counts(self) -> np.ndarray:
        return np.bincount(self.base_answers, minlength=len(self.base.label_names))


def _thinned(text: Text, chance: random.Random) -> Text:
    kept = ([word for word in field.split() if chance.random() >= DROPPED_SHARE] for field in fields(text))
    return from_fields([" ".join(words) or field for words, field in zip(kept, fields(text), strict=True)])
