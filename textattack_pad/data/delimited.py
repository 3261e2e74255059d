"""CSV and TSV files, as people and spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from textattack_pad.data.columns import column_key, expected_keys
from textattack_pad.data.lines import read_lines
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\0"  # in a file of one column, commas belong to the text
_HEADER_SEARCH_LINES = 30
_FIELD_LIMIT = 2**24  # the csv module's own limit is too near ours to leave the refusal to the reader


@dataclass(frozen=True)
class _Layout:
    header_line: int
    columns: list[str]
    separator: str
    quoted: bool = True


def open_delimited(path: Path, source: DataSource) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), _FIELD_LIMIT))
    layout = _find_layout(path, source)
    if layout.separator == "\t" and not _parses(_rows(path, source.encoding, layout)):
        # Spreadsheets quote the cells of a TSV file, but in GLUE's and many others a quote is plain text.
        layout = replace(layout, quoted=False)
    return Table(str(path), [name for name in layout.columns if name], _rows(path, source.encoding, layout))


def _find_layout(path: Path, source: DataSource) -> _Layout:
    """The header is the early line that, with some separator, holds the most known column names."""
    expected = expected_keys(source)
    opening = islice(
        ((number, line) for number, line in enumerate(read_lines(path, source.encoding), 1) if _has_content(line)),
        _HEADER_SEARCH_LINES,
    )
    layouts = [
        _Layout(
            number, [cell.strip() for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True))], mark
        )
        for number, line in opening
        for mark in _SEPARATORS
    ]
    if not layouts:
        raise DataError(f"{path} is empty. It needs a header line and at least one row.")

    def rank(layout: _Layout) -> tuple[int, int, int]:
        known = expected.intersection(map(column_key, layout.columns))
        return len(known), -layout.header_line, len(layout.columns)

    best = max(layouts, key=rank)
    return best if len(best.columns) > 1 else replace(best, separator=_NO_SEPARATOR)


def _has_content(line: str) -> bool:
    return bool(line.strip(_SEPARATORS + '" \n'))


def _parses(rows: Iterable[Row]) -> bool:
    try:
        for _ in rows:
            pass
    except DataError:
        return False
    return True


def _rows(path: Path, encoding: str, layout: _Layout) -> Iterator[Row]:
    records = csv.reader(
        islice(read_lines(path, encoding), layout.header_line, None),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    width = max(index for index, name in enumerate(layout.columns, 1) if name)
    line = layout.header_line + 1
    try:
        for record in records:
            cells = [cell.strip() for cell in record]
            if any(cells[width:]):
                raise DataError(
                    f"{path}, line {line}: {len(cells)} cells, but the header names {width}. "
                    f"Put double quotes around any text that holds {layout.separator!r}."
                )
            if any(cells) and cells[:width] != layout.columns[:width]:  # joined files repeat their header
                cells += [""] * (width - len(cells))
                yield Row(line, dict(zip(layout.columns, cells[:width], strict=False)))
            line = layout.header_line + records.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{path}, line {line}: a quoted cell is not closed properly ({error}). "
            'Put double quotes around the whole cell, and write each quote inside it as "".'
        ) from None
