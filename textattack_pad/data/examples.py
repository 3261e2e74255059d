"""Labelled texts in memory."""

import hashlib
import json
import random
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from textattack_pad.errors import DataError, SettingError
from textattack_pad.text import Text


@dataclass(frozen=True)
class Examples:
    """Texts with their classes.

    Attributes:
        labels: Indices into `label_names`.
        label_names: The classes, in the model's order.
        rows: Each text's position among the source's data rows, from 0. Counted up when left out.
        dropped: How many of the source's rows had no label.
    """

    texts: list[Text]
    labels: list[int]
    label_names: tuple[str, ...]
    rows: list[int] = field(default_factory=list)
    dropped: int = 0

    def __post_init__(self) -> None:
        if not self.rows:
            object.__setattr__(self, "rows", list(range(len(self.texts))))
        if not len(self.texts) == len(self.labels) == len(self.rows):
            raise DataError(
                f"There are {len(self.texts)} texts, {len(self.labels)} labels and {len(self.rows)} row numbers. "
                "Give one of each per example."
            )

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, indices: Iterable[int]) -> Examples:
        """The examples at `indices`, in that order."""
        chosen = list(indices)
        return replace(
            self,
            texts=[self.texts[index] for index in chosen],
            labels=[self.labels[index] for index in chosen],
            rows=[self.rows[index] for index in chosen],
        )

    def sample(self, count: int | None, seed: int) -> Examples:
        """Up to `count` examples (None for all) in a seeded order. A smaller sample is a prefix of a larger one."""
        if count is not None and count < 1:
            raise SettingError(f"Can't sample {count} examples. Ask for 1 or more.")
        return self.take(self._shuffled(seed)[:count])

    def split(self, held_out_count: int, seed: int) -> tuple[Examples, Examples]:
        """The rest, and `held_out_count` randomly chosen examples. Both keep their order."""
        if not 0 <= held_out_count < len(self):
            raise DataError(
                f"Can't hold out {held_out_count} of {len(self)} examples. Give more rows, or a validation set."
            )
        order = self._shuffled(seed)
        return self.take(sorted(order[held_out_count:])), self.take(sorted(order[:held_out_count]))

    def fingerprint(self) -> str:
        """A hash of the texts and labels in order, whatever format they came in."""
        digest = hashlib.sha256()
        for text, label in zip(self.texts, self.labels, strict=True):
            digest.update(json.dumps([text, label]).encode())
        return digest.hexdigest()[:16]

    def _shuffled(self, seed: int) -> list[int]:
        order = list(range(len(self)))
        random.Random(seed).shuffle(order)
        return order
