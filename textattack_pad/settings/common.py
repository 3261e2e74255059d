"""Checks and settings that several jobs share."""

from dataclasses import dataclass
from typing import Any

from textattack_pad.errors import SettingError

MAX_MEMBERS = 32
MIN_LENGTH = 8
PRECISIONS = ("auto", "fp32", "int8")
SCORES = ("smooth", "votes", "labels")


def require_range(name: str, value: float | None, low: float, high: float = float("inf")) -> None:
    """Refuse a number outside `[low, high]`. None stands for a default, and passes."""
    if value is not None and not low <= value <= high:
        allowed = f"at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise SettingError(f"{name} is {value}; it must be {allowed}.")


def require_choice(name: str, value: Any, choices: Any) -> None:
    if value not in choices:
        raise SettingError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


@dataclass(frozen=True)
class PADConfig:
    """The shape of an ensemble."""

    members: int = 3
    layer: int = 0
    """The layer whose query and key get the plugins, counted from 0."""
    max_length: int | None = None
    """Tokens read from each text. None means as many as the base can take."""
    adapter_rank: int = 0
    """Rank of the deltas that all members share in every layer. The paper has none."""

    def __post_init__(self) -> None:
        require_range("members", self.members, 1, MAX_MEMBERS)
        require_range("layer", self.layer, 0)
        require_range("max_length", self.max_length, MIN_LENGTH)
        require_range("adapter_rank", self.adapter_rank, 0, 256)
