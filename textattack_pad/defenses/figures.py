"""How well a classifier does on each class, and what one classifier loses against another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textattack_pad.data import Examples
from textattack_pad.models.classifier import Classifier


@dataclass(frozen=True)
class ClassFigures:
    rows: int
    precision: float | None
    """None if the class was never the answer."""
    recall: float | None
    """None if no row has the class."""


@dataclass(frozen=True)
class Figures:
    accuracy: float
    classes: dict[str, ClassFigures]

    @classmethod
    def measure(cls, classifier: Classifier, examples: Examples) -> Figures:
        return cls.of(classifier.predict(examples.texts), examples)

    @classmethod
    def of(cls, answers: Sequence[Any], examples: Examples) -> Figures:
        """An answer is a class, or a multi-label model's list of classes."""
        said, true = (_marks(column, len(examples.label_names)) for column in (answers, examples.labels))
        counts = zip(*(marks.sum(axis=0).tolist() for marks in (true, said, said & true)), strict=True)
        classes = [
            ClassFigures(rows, hits / given if given else None, hits / rows if rows else None)
            for rows, given, hits in counts
        ]
        return cls(float((said == true).all(axis=1).mean()), dict(zip(examples.label_names, classes, strict=True)))

    @property
    def mean_recall(self) -> float:
        return float(np.mean([own.recall for own in self.classes.values() if own.recall is not None]))

    def against_commonest_label(self) -> str | None:
        """A sentence if always giving one label would do as well. Rows of a single class can't show that."""
        name, commonest = max(self.classes.items(), key=lambda item: item[1].rows)
        rows = sum(own.rows for own in self.classes.values())
        if commonest.rows == rows or round(self.accuracy * rows) > commonest.rows:
            return None
        return (
            f"The model is no better than the commonest label: it gets {self.accuracy:.1%} of {rows} validation rows "
            f"right, and always answering {name!r} would get {commonest.rows / rows:.1%}."
        )


def class_losses(
    before: Sequence[int], after: Sequence[int], labels: Sequence[int], classes: int, errors: float
) -> np.ndarray:
    """`[2, classes]`: the points of recall and of precision that are lost, less `errors` standard errors.

    A class without rows loses nothing. Its false alarms count against the recall of the others.
    """
    old, new, true = (_marks(column, classes) for column in (before, after, labels))
    rows, changed = true.sum(axis=0), old != new
    (old_hits, old_given), (hits, given) = (((said & true).sum(axis=0), said.sum(axis=0)) for said in (old, new))
    recall = (old_hits - hits - errors * np.sqrt((changed & true).sum(axis=0))) / rows.clip(1)
    precision = old_hits / old_given.clip(1) - (hits + errors * np.sqrt((changed & ~true).sum(axis=0))) / given.clip(1)
    return 100 * np.stack([recall, precision])


def errors_by_chance(classes: int) -> float:
    """The standard errors by which the unluckiest of many classes trails. With two classes, none are forgiven."""
    return math.sqrt(2 * math.log(max(classes, 2) / 2))


def _marks(answers: Sequence[Any], classes: int) -> np.ndarray:
    """`[texts, classes]`, true where an answer names a class."""
    marks = np.zeros((len(answers), classes), dtype=bool)
    for row, answer in enumerate(answers):
        marks[row, answer] = True
    return marks
