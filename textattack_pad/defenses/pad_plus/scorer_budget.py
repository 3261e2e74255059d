"""Giving the word scorer as much say as the user's budget of clean accuracy allows."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textattack_pad.data import Examples
from textattack_pad.defenses.figures import class_losses, errors_by_chance
from textattack_pad.defenses.pad_plus.filler import Filler
from textattack_pad.defenses.pad_plus.scorer_training import SILENCE
from textattack_pad.defenses.yardstick import Verdict, Yardstick
from textattack_pad.models.certainty import settled_labels
from textattack_pad.models.serving import Serving
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.scorer.word_scorer import WordScorer

MOST_CLASSES = 32
_RATIO = 1.06
_WEIGHTS = [0.1 * _RATIO**step for step in range(80)]
_DOUBTED_ROWS = 30
"""With this many validation rows, the network gets twice the weight that they ask for. More need less margin."""
_FEW_ROWS, _CHECKED_ROWS = 80, 1000
_WORTH_HAVING = 0.02
_LONG_TEXTS, _LONG_TEXTS_FLAGGED = 200, 0.03


class Mixture(NamedTuple):
    serving: Serving
    verdict: Verdict
    certified: float
    """The share of validation rows that are right and certified. With a caught label, of that label's rows."""


def obstacle(examples: Examples, has_synonyms: bool) -> str | None:
    """Why no scorer is worth training."""
    if not all(isinstance(text, str) for text in examples.texts):
        return "the label of a pair doesn't follow from its single words"
    if len(examples.label_names) > MOST_CLASSES:
        return f"there are more than {MOST_CLASSES} classes"
    return None if has_synonyms else "there is no list of synonyms"


def _rare_class_losses(
    classifier: TorchClassifier, scorer: WordScorer, trained_on: Examples, held_out: Examples
) -> Callable[[Serving], float]:
    """The most recall that a mixture costs the network on training rows, in a class with few validation rows.

    Those few can miss a large loss by luck. The scorer has seen the training rows, so new ones would lose no less,
    and what it gains there isn't counted.
    """
    rare = np.bincount(held_out.labels, minlength=len(classifier.label_names)) < _FEW_ROWS
    rows = trained_on.take(np.flatnonzero(rare[trained_on.labels]).tolist()).sample(_CHECKED_ROWS, 0)
    if not rows:
        return lambda _: 0.0
    rule, scores = classifier.rule, scorer.scores(rows.texts)
    decision, _, logits = classifier.decision_parts(rows.texts, classifier.precision)
    before = rule.decide(decision)

    def loss(serving: Serving) -> float:
        assert serving.scorer
        answers = rule.decide(rule.decision_logits(serving.calibration(serving.scorer.mix(scores, logits))))
        after = np.where(np.equal(before, rows.labels), answers, before).tolist()
        by_class = class_losses(before, after, rows.labels, len(rare), errors_by_chance(len(rare)))
        return float(by_class[0].max())

    return loss


class Mixtures:
    """The network and the scorer under each weight, from the scorer's greatest say to its least."""

    def __init__(
        self, classifier: TorchClassifier, scorer: WordScorer, yardstick: Yardstick, trained_on: Examples
    ) -> None:
        rows, logits, scores = yardstick.originals, yardstick.logits(classifier), scorer.scores(yardstick.texts)
        counted = [row for row, label in enumerate(rows.labels) if classifier.catch in (None, label)]
        bounds, labels = scorer.bounds(rows.take(counted).texts), np.array(rows.labels)[counted]
        scorer, floor = replace(scorer, temperature=1 / classifier.serving.calibration.scale), 0.0
        if classifier.catch is not None:  # false alarms are too rare for validation rows to bound them
            filler, chance = Filler(classifier, rows), random.Random(0)
            evidence = scorer.scores([filler.long(chance) for _ in range(_LONG_TEXTS)])[:, classifier.catch]
            floor = max(-SILENCE, float(np.quantile(evidence, 1 - _LONG_TEXTS_FLAGGED)))
        rare_class_loss = _rare_class_losses(classifier, scorer, trained_on, rows)
        self._mixtures = []
        network_alone = yardstick.answers(classifier.with_serving(replace(classifier.serving, scorer=None)))
        for own in (replace(scorer, weight=weight) for weight in _WEIGHTS if weight > floor):
            verdict = yardstick.judge(own.mix(scores, logits))
            serving = replace(classifier.serving, scorer=own, calibration=verdict.calibration)
            losses = yardstick.doubted(verdict, network_alone), yardstick.discounted(rare_class_loss(serving))
            verdict = verdict._replace(loss=max(losses))
            certified = (settled_labels(*bounds, serving, classifier.rule) == labels).sum() / max(len(labels), 1)
            self._mixtures.append(Mixture(serving, verdict, float(certified)))
        self._margin = round(math.log1p(_DOUBTED_ROWS / len(rows)) / math.log(_RATIO))

    def within(self, budget: float) -> Mixture | None:
        """The first that keeps to `budget` with a margin and certifies enough to be worth having."""
        runs = (self._mixtures[first : first + 1 + self._margin] for first in range(len(self._mixtures)))
        fitting = (run[-1] for run in runs if all(mixture.verdict.loss <= budget for mixture in run))
        return next((mixture for mixture in fitting if mixture.certified >= _WORTH_HAVING), None)

    def offers(self, budgets: Sequence[float]) -> list[dict[str, float]]:
        """What each budget would buy."""
        found = ((budget, self.within(budget)) for budget in sorted(set(budgets)))
        return [
            {"max_clean_loss": budget, "accuracy_loss": own.verdict.accuracy_loss, "certified": own.certified}
            for budget, own in found
            if own
        ]
