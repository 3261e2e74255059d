"""What a network's outputs mean: its classes, and the rule that a threshold asks for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textattack_pad.errors import SettingError
from textattack_pad.models.decision import Argmax, DecisionRule, MultiLabel, Threshold

Thresholds = float | str | Mapping[str, float] | Iterable[str]
"""A probability, `"LABEL=P"`, several of those, or a mapping from labels to probabilities."""


@dataclass(frozen=True)
class Head:
    outputs: tuple[str, ...]
    """A name for each of the network's logits."""
    independent: bool = False
    """Whether each output is a sigmoid of its own, and not one of a softmax."""
    focus: int | None = None
    """The independent output that is served as two classes: without its label, and with it."""
    absent: str | None = None
    """The name of the first of those classes, if it has one of its own."""

    @classmethod
    def of(cls, outputs: Iterable[str], multi_label: bool = False) -> Head:
        """A lone output is a sigmoid, and always makes two classes."""
        names = tuple(map(str, outputs))
        if names == ("LABEL_0",):  # transformers' name for an output that was given none
            return cls(("LABEL_1",), True, 0, "LABEL_0")
        return cls(names, multi_label or len(names) == 1, 0 if len(names) == 1 else None)

    @property
    def is_multi_label(self) -> bool:
        return self.independent and self.focus is None

    @property
    def is_one_against_rest(self) -> bool:
        """Whether the first class is just the lack of the second, so that any other label in a data set means it."""
        return self.focus is not None and self.absent is None

    @property
    def label_names(self) -> tuple[str, ...]:
        if self.focus is None:
            return self.outputs
        name = self.outputs[self.focus]
        return (self.absent or f"not {name}", name)

    def renamed(self, label_names: Sequence[str]) -> Head:
        names = tuple(map(str, label_names))
        if len(set(names)) != len(self.label_names) or isinstance(label_names, str):
            raise SettingError(
                f"The model has {len(self.label_names)} classes, but label_names is {label_names!r:.200}. "
                "Give a list with a distinct name for each class, in the model's order."
            )
        if self.focus is None:
            return replace(self, outputs=names)
        outputs = (*self.outputs[: self.focus], names[1], *self.outputs[self.focus + 1 :])
        return replace(self, outputs=outputs, absent=names[0])

    def classes(self, logits: Any) -> Any:
        """The network's numpy or torch logits `[..., outputs]` as `[..., classes]`."""
        if self.focus is None:
            return logits
        pair = logits[..., [self.focus, self.focus]]
        pair[..., 0] *= 0  # keeps the NaN of a member that wasn't asked
        return pair

    def find(self, label: str | int, option: str) -> str:
        """The name of the class that a user means by a name in any letter case, or by a number."""
        names = self.label_names if len(self.outputs) == 1 else self.outputs
        wanted = str(label).strip()
        found = [wanted] if wanted in names else [name for name in names if name.casefold() == wanted.casefold()]
        if not found and wanted.isdecimal() and int(wanted) < len(names):
            return names[int(wanted)]
        if len(found) != 1:
            raise SettingError(f"{option} names {wanted!r}, but the model's labels are {', '.join(names[:30])}.")
        return found[0]

    def read_thresholds(self, given: Thresholds, catch: str | None) -> dict[str, float]:
        """Each threshold under its label's name."""
        items: Iterable[tuple[Any, Any]]
        if isinstance(given, Mapping):
            items = given.items()
        else:
            listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
            items = [str(item).rpartition("=")[::2] for item in listed]
        thresholds: dict[str, float] = {}
        for label, value in sorted(items, key=lambda item: item[0] != ""):  # a named label overrides a bare number
            names = self._meant_by_default(catch) if label == "" else [self.find(label, "--threshold")]
            thresholds |= dict.fromkeys(names, _probability(value))
        if len(thresholds) > 1 and (not self.independent or len(self.outputs) == 1):
            raise SettingError("This model picks one class, so it takes one --threshold. Give it for one label.")
        return thresholds

    def rule(self, thresholds: Mapping[str, float]) -> DecisionRule:
        names = self.label_names
        if self.is_multi_label:
            return MultiLabel(tuple(thresholds.get(name, 0.5) for name in names))
        rules = (Threshold(index, thresholds[name]) for index, name in enumerate(names) if name in thresholds)
        return next(rules, Threshold(1, 0.5) if self.independent else Argmax())

    def _meant_by_default(self, catch: str | None) -> list[str]:
        if catch is not None:
            return [catch]
        if self.is_multi_label:
            return list(self.outputs)
        if len(self.label_names) == 2:
            return [self.label_names[1]]
        raise SettingError(
            f"This model has {len(self.outputs)} classes, so --threshold must name one, as in {self.outputs[0]}=0.3."
        )


def _probability(value: Any) -> float:
    try:
        if 0 < float(value) < 1:
            return float(value)
    except TypeError, ValueError:
        pass
    raise SettingError(f"--threshold is {value!r}; it must be a probability between 0 and 1, such as 0.3 or spam=0.3.")
