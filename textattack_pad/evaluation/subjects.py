"""The models under attack, and the views that an attacker can take of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from textattack_pad.ensemble.base_model import fingerprint
from textattack_pad.ensemble.classifier import Classifier, load
from textattack_pad.ensemble.model import PADEnsemble
from textattack_pad.ensemble.voting import SCORERS, label_scores, margin_scores, vote
from textattack_pad.errors import SettingError
from textattack_pad.host import textattack
from textattack_pad.results import View
from textattack_pad.text import Text
from textattack_pad.wrappers import PADModelWrapper

Model = str | Path | Classifier | PADModelWrapper


@dataclass(eq=False)
class Subject:
    name: str
    classifier: Classifier
    scores: str
    """What the model serves, as a key of `SCORERS`."""
    base: "Subject | None" = None
    """The model that it is compared with, and whose adversarial examples are transferred to it."""
    _answers: dict[Text, Tensor] = field(default_factory=dict)

    def views(self) -> dict[View, Callable[[Tensor], Tensor]]:
        """What an attacker sees under each view that involves queries. A base also serves as the control."""
        views: dict[View, Callable[[Tensor], Tensor]] = {"adaptive": margin_scores, "deployed": SCORERS[self.scores]}
        return views if self.base else views | {"label-only": label_scores}

    def logits(self, texts: Sequence[Text], until_decided: bool) -> Tensor:
        """Member logits, computed once for all views of the current row."""
        prepared = self.classifier.prepare(texts)
        if new := [text for text in dict.fromkeys(prepared) if text not in self._answers]:
            logits = self.classifier.prepared_logits(new, self.classifier.precision, until_decided)
            self._answers.update(zip(new, logits.unbind(dim=1), strict=True))
        return torch.stack([self._answers[text] for text in prepared], dim=1)

    def forget(self) -> None:
        """Rounding depends on a batch's company, so answers kept across rows would make a resumed run differ."""
        self._answers.clear()

    def exact_label(self, text: Text) -> int:
        """The deployed model's answer, computed afresh in float32."""
        return int(vote(self.classifier.member_logits([text], until_decided=True)))


class Victim(textattack.models.wrappers.ModelWrapper):
    """One view of a subject."""

    reports_budget = True
    needs_scores = True

    def __init__(self, subject: Subject, scorer: Callable[[Tensor], Tensor]) -> None:
        self.subject, self.scorer = subject, scorer
        self.classifier, self.tokenizer = subject.classifier, subject.classifier.tokenizer

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> Tensor:
        logits = self.subject.logits(text_input_list, until_decided=not self.needs_scores)
        return self.scorer(logits) if self.needs_scores else label_scores(logits)


def load_subjects(
    models: Sequence[Model] | Mapping[str, Model], max_length: int | None, precision: str
) -> list[Subject]:
    """The models and the bases that they bring along, bases first, all with one length limit."""
    if not isinstance(models, Mapping):
        models = {str(m) if isinstance(m, str | Path) else f"model {i + 1}": m for i, m in enumerate(models)}
    if not models:
        raise SettingError("There is no model to evaluate. Name at least one.")
    given = [_subject(name, model) for name, model in models.items()]
    plain = [subject for subject in given if not isinstance(subject.classifier.model, PADEnsemble)]
    for other in plain[1:]:
        other.base = plain[0]
    by_weights = {fingerprint(subject.classifier.model.base): subject for subject in reversed(plain)}
    defended = [subject for subject in given if subject not in plain]
    for subject in defended:
        base = subject.classifier.model.base
        weights = fingerprint(base)
        if weights not in by_weights:
            name = str(base.name_or_path)
            name = name if name and name not in models else f"base of {subject.name}"
            by_weights[weights] = Subject(name, subject.classifier.base_classifier(), "smooth")
            plain.append(by_weights[weights])
        subject.base = by_weights[weights]
    limit = max_length or min(subject.classifier.encoder.max_length for subject in given)
    for subject in plain + defended:
        subject.classifier = Classifier(subject.classifier.model, precision, limit)
    return plain + defended


def _subject(name: str, model: Model) -> Subject:
    if isinstance(model, PADModelWrapper):
        return Subject(name, model.classifier, model.scores)
    if not isinstance(model, str | Path | Classifier):
        raise SettingError(
            f"Can't evaluate a {type(model).__name__}: the adaptive view needs a model's logits. "
            "Pass a name, a folder, the result of `load`, or a PADModelWrapper."
        )
    classifier = model if isinstance(model, Classifier) else load(model)
    return Subject(name, classifier, "votes" if isinstance(classifier.model, PADEnsemble) else "smooth")
