"""JSON Lines files: one object per line."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from textattack_pad.data.lines import read_lines
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError, first_line

_COLUMN_SEARCH_ROWS = 100  # the first rows may lack a label


def open_json_lines(path: Path, source: DataSource) -> Table:
    rows = _rows(path, source.encoding)
    opening = list(islice(rows, _COLUMN_SEARCH_ROWS))
    if not opening:
        raise DataError(f"{path} is empty. It needs at least one row.")
    return Table(str(path), list(dict.fromkeys(key for row in opening for key in row.cells)), chain(opening, rows))


def _rows(path: Path, encoding: str) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, strict=False)
            if not isinstance(record, dict):
                raise ValueError(f"found a {type(record).__name__}")
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else first_line(error)
            raise DataError(
                f"{path}, line {number}: not a JSON object ({cause}). "
                'Write one object per line, such as {"text": "...", "label": 1}.'
            ) from None
        yield Row(number, record)
