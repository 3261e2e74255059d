"""The shape that every format is read into."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Row(NamedTuple):
    number: int  # the line in a text file, or else the row, from 1
    cells: Mapping[str, Any]
    filler: bool = False  # blank, or a repeat of the header


@dataclass(frozen=True)
class Table:
    """Named columns, and data rows that are read on demand, once."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Row]
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column, where the source declares them
    row_word: str = "line"

    def place(self, number: int) -> str:
        """Where a row is, for a message."""
        return f"{self.name}, {self.row_word} {number}"
