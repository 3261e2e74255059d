"""The one interface through which every model, ours or not, is asked about texts."""

import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import xxhash
from more_itertools import chunked

from textattack_pad.data import MAX_TEXT_CHARACTERS, Examples, Source, read_examples
from textattack_pad.errors import DataError, SettingError
from textattack_pad.models import stages
from textattack_pad.models.certainty import settled_labels
from textattack_pad.models.close_calls import Logits
from textattack_pad.models.decision import DecisionRule
from textattack_pad.models.head import Head, Thresholds
from textattack_pad.models.serving import Serving
from textattack_pad.models.windows import Span
from textattack_pad.settings.common import MIN_LENGTH, PRECISIONS, require_choice, require_range
from textattack_pad.text import Text, fields, from_fields
from textattack_pad.voting import vote_counts

CHUNK_TEXTS = 1024

Capability = Literal["scores", "members", "gradients", "noise", "tokens", "certificates"]
"""What a classifier offers beyond labels: scores with a slope, several voters, `word_gradients`, answers that depend
on a random draw, `token_spans`, and `certify`."""


@dataclass(frozen=True)
class Prediction:
    label: Any
    """A class's index. A multi-label model gives a list of them, and a list of names."""
    label_name: Any
    votes: list[int]
    """How many of the members that were asked chose each class."""
    truncated: bool
    text: Text
    probabilities: list[float] | None = None


class Classifier(ABC):
    """Texts are repaired, read by a network, mixed with a word scorer, calibrated, and decided on by a rule.

    A subclass gives the network: `head`, `network_logits` and `network_identity`, and whatever else its
    `network_capabilities` declare. A classifier is thread-safe, and pickles if its network does.
    """

    head: Head
    serving: Serving = Serving()
    members: int = 1
    precision: str = "auto"
    """How labels are computed: "auto" in 16 bits where the hardware is fast at them, and "int8" in 8. Close calls
    are computed again in float32."""
    max_length: int | None = None
    """The tokens that the network reads at a time, if that is known."""
    token_limit: int | None = None
    """The most that `max_length` can be."""
    special_tokens: int = 0
    """How many tokens the network adds to a single text."""
    mask_token: str = ""
    """What hides a word from the network. By default the word is deleted."""
    serves: str = "smooth"
    """What a user of the deployed model sees, as a key of `voting.SCORERS`."""
    model: Any = None
    """The torch module, if there is one."""
    tokenizer: Any = None
    """Its transformers tokenizer."""
    memory: stages.Memory | None = None
    """The network's earlier answers, in a copy from `remembering`."""

    @abstractmethod
    def network_logits(self, texts: Sequence[Text], precision: str, until_decided: bool, draw: int | None) -> Logits:
        """The network's own answer to one or more texts. With `until_decided`, members that can't change the vote
        of the argmaxes may be skipped. `draw` picks a random model's noise: 0 as served, None to average over it."""

    @abstractmethod
    def network_identity(self) -> str:
        """Changes whenever the network's answers might."""

    def network_capabilities(self) -> set[Capability]:
        return {"scores"}

    def token_spans(self, texts: Sequence[str]) -> list[list[Span]]:
        """The characters of each token of each whole text. It needs the capability "tokens"."""
        raise NotImplementedError

    def word_gradients(self, text: Text, label: int) -> list[list[tuple[int, int, float]]]:
        """For each field, `(start, end, importance)` of each token that is read. It needs "gradients"."""
        raise NotImplementedError

    def network_truncated(self, texts: Sequence[Text]) -> list[bool]:
        return [False] * len(texts)

    def visible_spans(self, text: Text) -> list[Span]:
        """For each field, the range of characters that is read."""
        return [(0, len(field)) for field in fields(text)]

    def undefended(self) -> Classifier | None:
        """The classifier that this one was hardened from, with the same options, if it can be had."""
        return None

    @property
    def base_name(self) -> str | None:
        """The Hub name or the folder of that classifier."""
        return None

    @property
    def capabilities(self) -> frozenset[Capability]:
        offered: dict[Capability, Any] = {"members": self.members > 1, "certificates": self.serving.scorer}
        return frozenset(self.network_capabilities() | {name for name, has in offered.items() if has})

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.head.label_names

    @property
    def rule(self) -> DecisionRule:
        return self.head.rule(self.serving.threshold)

    @property
    def catch(self) -> int | None:
        """The class that attackers want to escape, if one was named."""
        return None if self.serving.catch is None else self.label_names.index(self.serving.catch)

    def identity(self) -> str:
        """Changes whenever the answers might."""
        around = self.serving.contents()
        digest = "+" + xxhash.xxh3_64_hexdigest(json.dumps(around, sort_keys=True).encode()) if around else ""
        return self.network_identity() + digest

    def predict(self, texts: Iterable[Text]) -> list[Any]:
        """Each text's class, or for a multi-label model its list of classes. A text is a string or a pair."""
        return self.rule.decide(self.decision_logits(texts, self.precision, until_decided=True))

    def probabilities(self, texts: Iterable[Text]) -> np.ndarray:
        """`[texts, classes]`. The rule applied to a row gives `predict`'s answer."""
        return self.rule.probabilities(self._logits(texts, self._precision_of_numbers, until_decided=False))

    def member_logits(self, texts: Iterable[Text], precision: str = "fp32", until_decided: bool = False) -> Any:
        """`[members, texts, classes]` as served, so that the vote is the label. A skipped member gives NaN."""
        return self.decision_logits(texts, precision, until_decided)

    def predictions(
        self, texts: Iterable[Text], all_votes: bool = False, probabilities: bool = True
    ) -> Iterator[Prediction]:
        """Stream a record for each text. Without `probabilities` and `all_votes`, only the deciding work is done."""
        names, rule, multi_label = self.label_names, self.rule, self.head.is_multi_label
        precision = self._precision_of_numbers if probabilities else self.precision
        for chunk in _chunks(texts):
            logits = self._logits(chunk, precision, not (all_votes or probabilities))
            decision = rule.decision_logits(logits)
            votes = (decision > 0).sum(axis=0) if multi_label else vote_counts(decision)
            shares = rule.probabilities(logits).tolist() if probabilities else [None] * len(chunk)
            columns = (rule.decide(decision), votes.tolist(), self.truncated(chunk), chunk, shares)
            for label, tally, cut, text, share in zip(*columns, strict=True):
                name = [names[index] for index in label] if multi_label else names[label]
                yield Prediction(label, name, tally, cut, text, share)

    def certify(self, texts: Iterable[Text]) -> list[bool]:
        """True where no change within the model's recorded threat can alter the predicted label.

        Of a multi-label model, that is the caught label. A model without a word scorer certifies nothing.
        """
        if not (scorer := self.serving.scorer):
            return [False for chunk in _chunks(texts) for _ in chunk]
        labels = (settled_labels(*scorer.bounds(c), self.serving, self.single_label().rule) for c in _chunks(texts))
        return [label >= 0 for chunk in labels for label in chunk.tolist()]

    def explain(self, text: Text) -> list[tuple[str, float]]:
        """The words that gave the word scorer the most evidence, with their scores. Empty if it had none."""
        return self.serving.scorer.explain(_checked(text)) if self.serving.scorer else []

    def decision_logits(
        self, texts: Iterable[Text], precision: str, until_decided: bool = False, draw: int | None = 0
    ) -> np.ndarray:
        """`member_logits` in numpy's float64. `draw` is as in `network_logits`."""
        return self.rule.decision_logits(self._logits(texts, precision, until_decided, draw))

    def decision_parts(self, texts: Sequence[Text], precision: str, draw: int | None = 0) -> stages.Parts:
        """`decision_logits` of one or more texts with the two parts that they mix, from one pass of the network."""
        run = stages.Run(self, [_checked(text) for text in texts], draw)
        decision = self.rule.decision_logits(run.calibrated(precision, until_decided=False))
        return stages.Parts(decision, run.scores, run.network(range(len(texts)), precision).values)

    def loss(self, network_logits: Any, labels: Any) -> Any:
        """The rule's training loss on torch logits `[members, texts, outputs]`."""
        return self.rule.loss(self.head.classes(network_logits), labels)

    def prepare(self, texts: Iterable[Text]) -> list[Text]:
        """The texts as the network reads them."""
        checked, repairer = [_checked(text) for text in texts], self.serving.repairer
        return [from_fields([repairer.repair(part) for part in fields(t)]) for t in checked] if repairer else checked

    def repairs(self, text: Text) -> list[tuple[str, str]]:
        """What `prepare` changes in a text: each stretch before and after."""
        repairer = self.serving.repairer
        return [(c.before, c.after) for part in fields(text) for c in repairer.changes(part)] if repairer else []

    def truncated(self, texts: Iterable[Text]) -> list[bool]:
        """Whether the length limit keeps a part of each text from being read."""
        answers = []
        for chunk in _chunks(texts):
            cuttable = [text for text in chunk if not (self.serving.windows and isinstance(text, str))]
            cut = dict(zip(cuttable, self.network_truncated(self.prepare(cuttable)), strict=True)) if cuttable else {}
            answers += [cut.get(text, False) for text in chunk]
        return answers

    def read_examples(self, source: Source, default_split: str = "train") -> Examples:
        """A data set with its labels mapped to this classifier's classes."""
        return read_examples(source, self.label_names, default_split, rest=self.head.is_one_against_rest)

    def remembering(self) -> Self:
        """A copy that asks its network about each prepared text only once, until its `memory` is cleared."""
        other = self._copy()
        other.memory = {}
        return other

    def with_serving(self, serving: Serving) -> Self:
        """The same network, served in another way."""
        other = self._copy()
        other.serving = serving
        return other

    def with_options(
        self,
        *,
        precision: str | None = None,
        max_length: int | None = None,
        catch: str | int | None = None,
        threshold: Thresholds | None = None,
        label_names: Sequence[str] | None = None,
    ) -> Self:
        """The same model with other options. Those that are None, and an empty `threshold`, stay as they are."""
        other, serving = self._copy(), self.serving
        if precision is not None:
            require_choice("precision", precision, PRECISIONS)
            other.precision = precision
        if max_length is not None and self.token_limit is not None:
            require_range("max_length", max_length, MIN_LENGTH, self.token_limit)
            other.max_length = max_length
        if label_names is not None:
            other.head = self.head.renamed(label_names)
            new = dict(zip(self.label_names, other.label_names, strict=True))
            thresholds = {new.get(name, name): value for name, value in serving.threshold.items()}
            serving = replace(serving, catch=serving.catch and new[serving.catch], threshold=thresholds)
        if catch is not None:
            name = other.head.find(catch, "--catch")
            if serving.catch not in (None, name) and self.head.independent and serving.contents():
                raise SettingError(f"This model was hardened on {serving.catch!r}. Harden it again to catch {name!r}.")
            serving = replace(serving, catch=name)
        if threshold is not None and (given := other.head.read_thresholds(threshold, serving.catch)):
            serving = replace(serving, threshold={**serving.threshold, **given} if self.head.is_multi_label else given)
        other.serving = serving
        return other

    def single_label(self) -> Self:
        """A classifier that picks one class: this one, or a multi-label model's two classes for its `catch`."""
        if not self.head.is_multi_label:
            return self
        if self.catch is None:
            raise SettingError(
                f"This is a multi-label model. Name the label to work on with --catch: {', '.join(self.label_names)}."
            )
        other = self._copy()
        other.head = replace(self.head, focus=self.catch)
        return other

    def _copy(self) -> Self:
        other = copy.copy(self)
        other.memory = None
        return other

    @property
    def _precision_of_numbers(self) -> str:
        """Rechecks keep labels exact in 16 bits, but not probabilities, so those take 8 bits only on request."""
        return "fp32" if self.precision == "auto" else self.precision

    def _logits(self, texts: Iterable[Text], precision: str, until_decided: bool, draw: int | None = 0) -> np.ndarray:
        """Calibrated logits, before the threshold moves them."""
        parts = [stages.Run(self, chunk, draw).calibrated(precision, until_decided) for chunk in _chunks(texts)]
        return np.concatenate(parts or [np.empty((self.members, 0, len(self.label_names)))], axis=1)


def _chunks(texts: Iterable[Text]) -> Iterator[list[Text]]:
    if isinstance(texts, str | Mapping) or not isinstance(texts, Iterable):
        raise DataError(f"Pass a list of texts, not a single {type(texts).__name__}.")
    return chunked(map(_checked, texts), CHUNK_TEXTS)


def _checked(text: Text) -> Text:
    if type(text) is str and len(text) <= MAX_TEXT_CHARACTERS:
        return text
    parts = fields(text) if isinstance(text, str | tuple | list) else ()
    if len(parts) not in (1, 2) or not all(isinstance(part, str) for part in parts):
        raise DataError(f"Each text must be a string or a pair of strings, not {text!r:.80}.")
    if max(map(len, parts)) > MAX_TEXT_CHARACTERS:
        raise DataError(f"A text is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters. Shorten or split it.")
    return from_fields(parts)
