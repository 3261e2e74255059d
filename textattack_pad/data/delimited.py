"""Text files: CSV and TSV as people and spreadsheets save them, or one text per line."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from textattack_pad.data.columns import column_key, text_keys
from textattack_pad.data.file import MAX_LINE_CHARACTERS, DataFile
from textattack_pad.data.header import (
    HEADER_SEARCH_ROWS,
    Cells,
    column_names,
    filled_width,
    find_header,
    is_surely_header,
    known_names,
    named_rows,
    require_header,
)
from textattack_pad.data.quoting import quotes_enclose, records
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError, SettingError

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\udc00"  # no decoded text holds it, so in a file of one column commas belong to the text
_FENCE = "```"


@dataclass(frozen=True)
class _Layout:
    """How one line, the header or else the first row, splits into cells."""

    index: int
    line: str
    separator: str
    cells: Cells

    @property
    def padded(self) -> bool:
        """Whether a space follows every separator."""
        rest = [cell for cell in self.line.rstrip().split(self.separator)[1:] if cell]
        return bool(rest) and all(cell.startswith(" ") for cell in rest)


def open_lines(file: DataFile, source: DataSource) -> Table:
    def rows() -> Iterator[Row]:
        last = 0
        for number, line in enumerate(file.lines(), 1):
            if text := line.rstrip("\r\n"):  # empty lines count too, except at the end
                yield from (Row(empty, {"text": ""}) for empty in range(last + 1, number))
                yield Row(last := number, {"text": text})

    return Table(file.name, ["text"], rows())


def open_delimited(file: DataFile, source: DataSource) -> Table:
    """Without a `source.format`, as for a .txt file, the file may also hold one text per line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))  # the default is too near our own limit
    if source.separator in ("tab", r"\t"):
        source = replace(source, separator="\t")
    if source.separator is not None and (len(source.separator) != 1 or source.separator in '"\r\n'):
        raise SettingError(f"{source.separator!r} can't separate cells. Give --separator one character, such as ';'.")
    opening = list(islice(file.lines(), HEADER_SEARCH_ROWS))
    may_be_lines = not (source.format or source.separator or source.text_columns or source.label_column)
    layout = (_by_header if source.header else _by_rows)(opening, source, file.name, may_be_lines)
    if layout is None:
        return open_lines(file, source)
    if source.header and len(layout.cells) == 1:
        layout = replace(layout, separator=_NO_SEPARATOR)
    columns = column_names(layout.cells, source)
    start = layout.index + 1 if source.header else 0
    quoted = source.quoted
    if quoted is None:
        tabbed = layout.separator == "\t" or (layout.separator == _NO_SEPARATOR and source.format != "csv")
        evident = not tabbed or (source.header and '"' in layout.line)
        rest = islice(file.lines(), start, None)
        quoted = evident or quotes_enclose(rest, layout.separator, len(columns), file.name, start + 1)
    cells = _cells(file, layout, start, quoted, source, fenced=start > 1 and opening[0].startswith(_FENCE))
    remedy = (
        f"Give it a cell for each, with double quotes around a text that holds {layout.separator!r} or line breaks."
    )
    rows = named_rows(cells, columns, source, f"{file.name}, line", remedy)
    return Table(file.name, [name for name in columns if name], rows)


def _by_header(opening: Sequence[str], source: DataSource, name: str, may_be_lines: bool) -> _Layout | None:
    def best_split(index: int, line: str) -> _Layout:
        splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in marks}
        mark = max(marks, key=lambda mark: (known_names(splits[mark], source), len(splits[mark])))
        return _Layout(index, line, mark, splits[mark])

    marks = source.separator or _SEPARATORS
    layouts = [best_split(index, line) for index, line in enumerate(opening)]
    found = find_header([layout.cells for layout in layouts], source, name)
    first = next(layout for layout in layouts if filled_width(layout.cells))
    header = first if found is None else layouts[found]
    require_header([layout.cells for layout in layouts], header.index, source, name)
    if not may_be_lines or is_surely_header(header.cells, source):
        return header
    if found is not None and header is first and len(first.cells) == 1:
        if first.cells[0].strip().casefold() != "text":
            raise DataError(
                f"The first line of {name}, {first.cells[0][:40]!r}, could be a header or a text. "
                "Name it with --text-column if it is a header, or pass --data-format lines."
            )
        return first
    # Prose has spaces after its commas, and not the same number of them on every line.
    if len(header.cells) > 1 and not header.padded and (found is not None or _splits_evenly(opening, header.separator)):
        return header
    return None


def _by_rows(opening: Sequence[str], source: DataSource, name: str, may_be_lines: bool) -> _Layout | None:
    """Without a header nothing shows the separator, so it is the format's own, unless another fits as well."""
    index, line = next(((index, line) for index, line in enumerate(opening) if line.strip("\r\n")), (0, ""))
    if not line:
        raise DataError(f"{name} is empty. It needs at least one row.")
    even = [mark for mark in _SEPARATORS if _splits_evenly(opening, mark, at_least=1)]
    if may_be_lines and all(_Layout(index, line, mark, ()).padded for mark in even):
        return None
    tabbed = source.format == "tsv" or (source.format is None and "\t" in even)
    mark = source.separator or ("\t" if tabbed else ",")
    if not (source.separator or tabbed) and (others := [other for other in even if other != mark]):
        raise DataError(
            f"The cells of {name} could be separated by {mark!r} or {others[0]!r}. Say which with --separator, "
            "or pass --data-format lines if each line is one text."
        )
    # Where the rows are uneven, the one that doesn't fit is named once it is reached.
    cells = _splits_evenly(opening, mark, at_least=1) or next(csv.reader(opening[index:], delimiter=mark))
    return _Layout(index, line, mark, cells)


def _splits_evenly(opening: Sequence[str], separator: str, at_least: int = 2) -> Cells:
    """The first row's cells, if there are `at_least` rows and all have the same number of cells, two or more."""
    for quoted in (True, False) if separator == "\t" else (True,):
        rows: list[Cells] = []
        with suppress(csv.Error):  # the opening may end inside a cell
            rows.extend(cells for cells, _ in records(opening, separator, quoted) if filled_width(cells))
        if len(rows) >= at_least and len({len(row) for row in rows}) == 1:
            return rows[0] if len(rows[0]) > 1 else []
    return []


def _cells(
    file: DataFile, layout: _Layout, start: int, quoted: bool, source: DataSource, fenced: bool
) -> Iterator[tuple[int, Cells]]:
    """Each record's first line and cells. `fenced` says that the whole table is in a Markdown code block."""
    text_is_last = len(layout.cells) == 1 or column_key(column_names(layout.cells, source)[-1]) in text_keys(source)
    # Where lines end in bare line feeds, some writers leave a text's carriage return unquoted.
    endings = {_ending(layout.line)} if source.header else set()
    doubtful = set() if endings - {"\n"} else {"\r", "\r\n"} if text_is_last else {"\r"}
    line = start + 1
    try:
        lines = islice(file.lines(), start, None)
        for cells, written in records(lines, layout.separator, quoted, source.header and layout.padded):
            endings.add(_ending(written[-1]))
            if "\n" in endings and endings & doubtful:
                raise DataError(
                    f"{file.name}, line {line}: line endings are mixed, so a carriage return could be part of a text. "
                    "Give every line the same ending, or put double quotes around the text."
                )
            if not (fenced and cells == [_FENCE]):
                yield line, cells
            line += len(written)
    except csv.Error as error:
        raise DataError(
            f"{file.name}, line {line}: a quoted cell is not closed properly ({error}). Put double quotes around the "
            'whole cell and write each quote inside it as "", or pass --no-quoted if quotes are plain text.'
        ) from None


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
