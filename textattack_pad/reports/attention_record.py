"""What the attention page and picture are drawn from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Voter(NamedTuple):
    name: str
    label: str
    probability: float


@dataclass(frozen=True)
class AttentionRecord:
    model: str
    text: tuple[str, ...]
    truncated: bool
    layer: int
    tokens: list[str]
    attention: np.ndarray
    """`[voters, heads, tokens, tokens]`"""
    diversity: list[float] | None
    """Each token's determinant (PAD Eq. 12), if there are at least two members."""
    voters: list[Voter]
    """The base, which doesn't vote, and then the members; or a plain model alone."""
    label: str

    @property
    def heads(self) -> int:
        return self.attention.shape[1]
