"""JSON files: one object per line, or one array of objects or of texts."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from textattack_pad.data.file import DataFile
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError

_COLUMN_SEARCH_ROWS = 100  # the first rows may lack a label
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)  # a number keeps its spelling
_REMEDY = 'Write an array of objects, or one object per line, such as {"text": "...", "label": 1}.'


def open_json(file: DataFile, source: DataSource) -> Table:
    is_array = file.opening().startswith("[")
    rows = _array_rows(file) if is_array else _line_rows(file)
    opening = list(islice(rows, _COLUMN_SEARCH_ROWS))
    if not opening:
        raise DataError(f"{file.name} is empty. It needs at least one row.")
    columns = list(dict.fromkeys(key for row in opening for key in row.cells))
    return Table(file.name, columns, chain(opening, rows), row_word="item" if is_array else "line")


def _array_rows(file: DataFile) -> Iterator[Row]:
    with file.text() as stream:
        content = stream.read()
    for number, item in enumerate(_decoded(content, file.name, 1, "array"), 1):
        yield _row({"text": item} if isinstance(item, str) else item, f"{file.name}, item", number)


def _line_rows(file: DataFile) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield _row(_decoded(line.strip(), file.name, number, "object"), f"{file.name}, line", number)


def _decoded(content: str, name: str, line: int, expected: str) -> Any:
    try:
        return _DECODER.decode(content)
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, error.msg
    except RecursionError:
        cause = "it is nested too deeply"
    raise DataError(f"{name}, line {line}: not a JSON {expected} ({cause}). {_REMEDY}")


def _row(record: Any, place: str, number: int) -> Row:
    if not isinstance(record, dict):
        raise DataError(f"{place} {number}: not a JSON object. {_REMEDY}")
    return Row(number, record)
