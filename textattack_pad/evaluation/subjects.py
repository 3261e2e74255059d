"""The models of a run, each with its base and with the data in its own order of labels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import xxhash
from transformers import PreTrainedTokenizerBase

from textattack_pad.data import Examples, Source
from textattack_pad.errors import DataError, SettingError
from textattack_pad.evaluation.names import shown_name, unused
from textattack_pad.loading import load
from textattack_pad.models.classifier import Classifier
from textattack_pad.models.head import Thresholds

Models = Any
"""Anything that `load` takes, a list of such models, or a mapping from names to them."""


@dataclass(eq=False)
class Subject:
    name: str
    classifier: Classifier
    """As it is served."""
    location: Any = None
    """What it was loaded from."""
    base: Subject | None = None
    """The model that it is compared with. Adversarial examples are transferred between the two."""

    @cached_property
    def identity(self) -> str:
        classifier = self.classifier
        facts = [classifier.identity(), classifier.serves, classifier.label_names]
        return xxhash.xxh3_128_hexdigest(ascii(facts).encode())

    def is_paired_with(self, other: Subject) -> bool:
        return self.base is other or other.base is self


@dataclass(frozen=True, eq=False)
class Trial:
    """A model with the rows and the length limit that it is tested on."""

    subject: Subject
    classifier: Classifier
    """Within the run's length limit."""
    examples: Examples
    """All the rows, in the order in which they are sampled."""
    data: str
    """Their fingerprint."""
    catch: int | None

    @cached_property
    def key(self) -> str:
        """What the journal files its answers under. The name tells apart outside models that identify alike."""
        facts = [self.subject.name, self.subject.identity, self.classifier.max_length, self.data]
        return xxhash.xxh3_64_hexdigest(ascii(facts).encode())

    def uncut(self) -> Trial:
        return replace(self, classifier=self.subject.classifier)

    def attacked(self, count: int | None) -> Examples:
        """The first rows, or the first of the caught label."""
        labels = self.examples.labels
        return self.examples.take([i for i, label in enumerate(labels) if self.catch in (None, label)][:count])


def named(models: Models) -> dict[str, Any]:
    """The models under distinct names."""
    if isinstance(models, Mapping):
        listed = [(shown_name(str(name)), model) for name, model in models.items()]
    else:
        is_list = isinstance(models, Sequence) and not isinstance(models, str)
        if not is_list or any(isinstance(part, PreTrainedTokenizerBase) for part in models):
            models = [models]
        distinct = {os.fspath(m) if isinstance(m, str | os.PathLike) else id(m): m for m in models}.values()
        listed = [(_default_name(model, number), model) for number, model in enumerate(distinct, 1)]
    if not listed:
        raise SettingError("There is no model to evaluate. Name at least one.")
    by_name: dict[str, Any] = {}
    for name, model in listed:
        by_name[unused(name, by_name)] = model
    return by_name


def _default_name(model: Any, number: int) -> str:
    if isinstance(model, str | os.PathLike):
        return shown_name(model)
    name = str(getattr(model, "__name__", ""))
    return name if name.isidentifier() else f"model {number}"


def load_subjects(
    models: Mapping[str, Any], catch: str | int | None, threshold: Thresholds | None, **options: Any
) -> tuple[list[Subject], str | int | None]:
    """The models and the bases that they bring along, bases first, and the label to catch. `options` go to `load`."""
    loaded = {name: load(model, **options) for name, model in models.items()}
    if catch is None:
        saved = sorted({classifier.serving.catch for classifier in loaded.values() if classifier.serving.catch})
        if len(saved) > 1:
            raise SettingError(f"The models catch different labels: {', '.join(saved)}. Choose one with --catch.")
        catch = saved[0] if saved else None
    given = [Subject(name, _deciding(loaded[name], catch, threshold), models[name]) for name in models]
    undefended = {subject: subject.classifier.undefended() for subject in given}
    plain = [subject for subject, base in undefended.items() if base is None]
    for other in plain[1:]:
        other.base = plain[0]
    defended = {subject: base for subject, base in undefended.items() if base is not None}
    bare = (subject for subject in reversed(plain) if defended and not subject.classifier.serving.repairer)
    by_network = {subject.classifier.network_identity(): subject for subject in bare}
    for subject, base in defended.items():
        if (network := base.network_identity()) not in by_network:
            location, taken = subject.classifier.base_name, [other.name for other in given + plain]
            name = shown_name(location) if location else ""
            name = name if name and name not in taken else unused(f"base of {subject.name}", taken)
            by_network[network] = Subject(name, base.with_options(max_length=base.token_limit), location)
            plain.append(by_network[network])
        subject.base = by_network[network]
    return [*plain, *defended], catch


def _deciding(classifier: Classifier, catch: str | int | None, threshold: Thresholds | None) -> Classifier:
    """A classifier that picks one class. Naming a label here mustn't change how it combines a long text's windows."""
    chosen = classifier.with_options(catch=catch, threshold=threshold)
    if classifier.head.is_multi_label:
        return chosen.single_label()
    return chosen.with_serving(replace(chosen.serving, catch=classifier.serving.catch))


def plan_trials(
    subjects: Sequence[Subject], dataset: Source, catch: str | int | None, max_length: int | None, seed: int | None
) -> list[Trial]:
    """Every model on the same rows. Those that cut long texts all cut them at the lowest of their limits."""
    cutting = [subject.classifier for subject in subjects if not subject.classifier.serving.windows]
    lowest = min(filter(None, (classifier.max_length for classifier in cutting)), default=None)
    readers = {subject.classifier.head: subject.classifier for subject in subjects}
    by_head = {head: classifier.read_examples(dataset, "test") for head, classifier in readers.items()}
    trials = []
    for subject in subjects:
        served, data = subject.classifier, by_head[subject.classifier.head]
        limit = max_length if max_length is not None or served.serving.windows else lowest
        caught = None if catch is None else served.label_names.index(served.head.find(catch, "--catch"))
        trial = Trial(
            subject, served.with_options(max_length=limit), data.sample(None, seed or 0), data.fingerprint(), caught
        )
        trials.append(trial)
        if not (rows := trial.attacked(None).rows):
            raise DataError(f"No row has the label {catch!r}, so there is nothing to attack. Check --catch.")
        if rows != trials[0].attacked(None).rows:
            raise DataError(
                f"{subjects[0].name} and {subject.name} read the data's labels differently, so they can't be compared. "
                "Give them the same label names."
            )
    return trials
