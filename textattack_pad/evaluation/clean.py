"""How a model does on rows that no one has attacked."""

from typing import NamedTuple

import numpy as np

from textattack_pad.data import Examples
from textattack_pad.evaluation.journal import Journal
from textattack_pad.evaluation.statistics import interval, mcnemar
from textattack_pad.evaluation.subjects import Trial
from textattack_pad.results import CleanClass, ModelResult

_TRIVIAL_ACCURACY = 0.01  # above the commonest label's share
_TRIVIAL_RECALL = 0.2  # above chance, in the mean over classes. A low threshold may cost accuracy, and still inform.


class CleanAnswers(NamedTuple):
    rows: Examples
    predictions: np.ndarray
    certified: np.ndarray | None

    @classmethod
    def of(cls, trial: Trial, count: int, journal: Journal) -> CleanAnswers:
        rows, classifier = trial.examples.take(range(min(count, len(trial.examples)))), trial.classifier
        predictions = journal.remember(trial.key, ("clean", len(rows)), lambda: classifier.predict(rows.texts))
        if "certificates" not in classifier.capabilities:
            return cls(rows, np.array(predictions), None)
        certified = journal.remember(trial.key, ("certified", len(rows)), lambda: classifier.certify(rows.texts))
        return cls(rows, np.array(predictions), np.array(certified))

    @property
    def labels(self) -> np.ndarray:
        return np.array(self.rows.labels)

    @property
    def right(self) -> np.ndarray:
        return self.predictions == self.labels

    def is_trivial(self) -> bool:
        """Whether always answering the commonest label would do as well."""
        present, counts = np.unique(self.labels, return_counts=True)
        recall = np.mean([self.right[self.labels == label].mean() for label in present])
        is_idle = self.right.mean() <= counts.max() / counts.sum() + _TRIVIAL_ACCURACY
        return bool(len(present) > 1 and is_idle and recall < 1 / len(present) + _TRIVIAL_RECALL)


def model_result(
    trial: Trial, own: CleanAnswers, base: CleanAnswers | None, short_name: str, not_tried: dict[str, str]
) -> ModelResult:
    subject, labels, right = trial.subject, own.labels, own.right
    scorer, names = trial.classifier.serving.scorer, own.rows.label_names
    caught = np.ones(len(labels), bool) if trial.catch is None else labels == trial.catch
    flagged = own.predictions[~caught] == trial.catch
    return ModelResult(
        model=subject.name,
        short_name=short_name,
        base=subject.base.name if subject.base else None,
        rows=len(labels),
        accuracy=float(right.mean()),
        interval=interval(int(right.sum()), len(labels)),
        base_accuracy=_mean(base.right) if base else None,
        p_value=mcnemar(set(np.flatnonzero(right)), set(np.flatnonzero(base.right))) if base else None,
        trivial=own.is_trivial(),
        per_class={
            name: CleanClass(
                rows=int((labels == label).sum()),
                recall=_mean(right[labels == label]),
                precision=_mean(right[own.predictions == label]),
                base_recall=_mean(base.right[labels == label]) if base else None,
            )
            for label, name in enumerate(names)
        },
        catch=None if trial.catch is None else names[trial.catch],
        false_positive_rate=_mean(flagged),
        false_positive_interval=interval(int(flagged.sum()), len(flagged)) if len(flagged) else None,
        certified_accuracy=None if own.certified is None else _mean((own.certified & right)[caught]),
        threat=scorer.threat.describe() if scorer else None,
        not_tried=not_tried,
    )


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
