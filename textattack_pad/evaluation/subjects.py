"""The models under attack, and the views that an attacker can take of them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from statistics import mode
from typing import Any

import torch
from torch import Tensor

from textattack_pad.defenses.pad.model import PADEnsemble
from textattack_pad.errors import SettingError
from textattack_pad.host import textattack
from textattack_pad.loading import load
from textattack_pad.models.voting import SCORERS, label_scores, margin_scores, vote
from textattack_pad.networks.defended_model import DefendedModel
from textattack_pad.networks.random_model import RandomModel
from textattack_pad.results import View
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.storage.fingerprints import fingerprint
from textattack_pad.text import Text
from textattack_pad.wrappers import PADModelWrapper

Model = str | Path | TorchClassifier | PADModelWrapper

_SEARCH_DRAWS = range(1, 4)
_CHECKING_DRAWS = range(4, 9)  # none that a search has seen


@dataclass(eq=False)
class Subject:
    name: str
    classifier: TorchClassifier
    scores: str
    """What the model serves, as a key of `SCORERS`."""
    base: "Subject | None" = None
    """The model that it is compared with, and whose adversarial examples are transferred to it."""
    _answers: dict[tuple[int | None, Text], Tensor] = field(default_factory=dict)
    _checked: dict[Text, int] = field(default_factory=dict)

    @property
    def is_random(self) -> bool:
        return isinstance(self.classifier.model, RandomModel)

    def views(self) -> list[View]:
        """The cheapest first. A base also serves as the label-only control."""
        return ["transfer", "adaptive", "deployed"] if self.base else ["adaptive", "deployed", "label-only"]

    def logits(self, texts: Sequence[Text], until_decided: bool, draw: int | None) -> Tensor:
        """Member logits, computed once for all views of the current row."""
        prepared = texts
        if new := [text for text in dict.fromkeys(prepared) if (draw, text) not in self._answers]:
            logits = torch.from_numpy(
                self.classifier.decision_logits(new, self.classifier.precision, until_decided, draw)
            )
            self._answers.update(zip([(draw, text) for text in new], logits.unbind(dim=1), strict=True))
        return torch.stack([self._answers[draw, text] for text in prepared], dim=1)

    def forget(self) -> None:
        """Rounding depends on a batch's company, so answers kept across rows would make a resumed run differ."""
        self._answers.clear()

    def checked_label(self, text: Text) -> int:
        """The deployed model's answer to the text alone, in float32. For a random one, its commonest over new draws."""
        if text not in self._checked:
            prepared, draws = [text], _CHECKING_DRAWS if self.is_random else [0]
            precision, labels = self.classifier.precision if self.is_random else "fp32", []
            for draw in draws:
                labels.append(int(vote(self.classifier.decision_logits(prepared, precision, True, draw))[0]))
                if 2 * labels.count(labels[-1]) > len(draws):
                    break
            self._checked[text] = mode(labels)
        return self._checked[text]


class Victim(textattack.models.wrappers.ModelWrapper):
    """One view of a subject."""

    needs_scores = True

    def __init__(self, subject: Subject, view: View) -> None:
        self.subject, self.classifier, self.tokenizer = subject, subject.classifier, subject.classifier.tokenizer
        self.scorer = {"adaptive": margin_scores, "deployed": SCORERS[subject.scores], "label-only": label_scores}[view]
        self.draw = None if view == "adaptive" and subject.is_random else 0

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> Tensor:
        logits = self.subject.logits(text_input_list, not self.needs_scores, self.draw)
        return torch.from_numpy(self.scorer(logits) if self.needs_scores else label_scores(logits))

    def unwrapped(self) -> TorchClassifier:
        return self.classifier

    def stays_wrong(self, text: Text, label: int) -> bool:
        """Whether a flip of averaged scores shows in single draws too. If not, the search must push further."""
        draws = _SEARCH_DRAWS if self.draw is None else []
        return all(vote(self.subject.logits([text], True, draw)) != label for draw in draws)


def load_subjects(
    models: Sequence[Model] | Mapping[str, Model], max_length: int | None, precision: str
) -> list[Subject]:
    """The models and the bases that they bring along, bases first, all with one length limit."""
    if not isinstance(models, Mapping):
        models = {str(m) if isinstance(m, str | Path) else f"model {i + 1}": m for i, m in enumerate(models)}
    if not models:
        raise SettingError("There is no model to evaluate. Name at least one.")
    given = [_subject(name, model) for name, model in models.items()]
    plain = [subject for subject in given if not isinstance(subject.classifier.model, DefendedModel)]
    for other in plain[1:]:
        other.base = plain[0]
    by_weights = {fingerprint(subject.classifier.model.base): subject for subject in reversed(plain)}
    defended = [subject for subject in given if subject not in plain]
    for subject in defended:
        defence: Any = subject.classifier.model
        name, _, weights, *_ = astuple(defence.origin)
        if weights not in by_weights:
            name = name if name and name not in models else f"base of {subject.name}"
            by_weights[weights] = Subject(name, subject.classifier.undefended(), "smooth")
            plain.append(by_weights[weights])
        subject.base = by_weights[weights]
    limit = max_length or min(subject.classifier.encoder.max_length for subject in given)
    for subject in plain + defended:
        subject.classifier = subject.classifier.with_options(precision=precision, max_length=limit)
    return plain + defended


def _subject(name: str, model: Model) -> Subject:
    if isinstance(model, PADModelWrapper):
        return Subject(name, model.classifier, model.scores)
    if not isinstance(model, str | Path | TorchClassifier):
        raise SettingError(
            f"Can't evaluate a {type(model).__name__}: the adaptive view needs a model's logits. "
            "Pass a name, a folder, the result of `load`, or a PADModelWrapper."
        )
    classifier: Any = model if isinstance(model, TorchClassifier) else load(model)
    return Subject(name, classifier, "votes" if isinstance(classifier.model, PADEnsemble) else "smooth")
