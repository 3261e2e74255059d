"""Finding the header of a text table or a sheet, and naming the cells of the rows below it."""

from collections.abc import Iterable, Iterator, Sequence

from textattack_pad.data.columns import column_key, label_keys, text_keys
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row
from textattack_pad.errors import DataError

HEADER_SEARCH_ROWS = 31

Cells = Sequence[str]


def filled_width(cells: Cells) -> int:
    """The number of cells up to the last that isn't blank."""
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def known_names(cells: Cells, source: DataSource) -> int:
    return len((text_keys(source) | label_keys(source)).intersection(map(column_key, cells)))


def is_surely_header(cells: Cells, source: DataSource) -> bool:
    """Whether the row names a text column, and either a label column or nothing but known columns."""
    keys = {column_key(cell) for cell in cells if cell.strip()}
    only_known = len(keys) == known_names(cells, source) > 1
    return bool(keys & text_keys(source) and (keys & label_keys(source, sure=True) or only_known))


def find_header(rows: Sequence[Cells], source: DataSource, name: str) -> int | None:
    """The index of the header among the first rows, or None if no row that could be one names a text column.

    A row below the first is a header only if it can't be data: it holds nothing but known names, or all above it is
    too narrow to be part of the table, or is set apart from it.
    """
    widths = list(map(filled_width, rows))
    if not any(widths):
        raise DataError(f"{name} is empty. It needs at least one row.")
    first = next(index for index, width in enumerate(widths) if width)
    naming = [index for index, row in enumerate(rows) if text_keys(source).intersection(map(column_key, row))]
    sure = [index for index in naming if is_surely_header(rows[index], source)]
    if first in naming and not (sure and known_names(rows[first], source) == 1 and not source.text_columns):
        return first
    for index in () if first in naming else sure or naming:
        set_apart = bool(source.text_columns) or not widths[index - 1]
        narrow_above = max(widths[:index]) < widths[index] or (max(widths[: index + 1]) == 1 and set_apart)
        if narrow_above or (sure and (set_apart or known_names(rows[index], source) == widths[index])):
            return index
    if sure:
        raise DataError(
            f"{name} could have its header on line {first + 1} or {sure[0] + 1}. Delete the lines above the header, "
            "or name its column of texts with --text-column."
        )
    return None


def require_header(rows: Sequence[Cells], index: int, source: DataSource, name: str) -> None:
    """Refuse a header that is known by one word, if the next row has such a word there too: both may be data."""
    if source.text_columns or is_surely_header(rows[index], source) or filled_width(rows[index]) == 1:
        return
    for cell, below in zip(rows[index], rows[index + 1] if index + 1 < len(rows) else (), strict=False):
        if {column_key(cell), column_key(below)} <= text_keys(source):
            raise DataError(
                f"{name}, line {index + 1} could be a header or a row of data. Give --text-column {cell.strip()!r} if "
                "it is a header, or else --no-header and the column's number."
            )


def column_names(first_row: Cells, source: DataSource) -> list[str]:
    if source.header:
        return [cell.strip() for cell in first_row[: filled_width(first_row)]]
    return [str(number) for number in range(1, len(first_row) + 1)]


def named_rows(
    records: Iterable[tuple[int, Cells]], columns: Sequence[str], source: DataSource, place: str, remedy: str
) -> Iterator[Row]:
    """Rows from numbered lists of cells. `place` and `remedy` are for the message about a row of the wrong width."""
    for number, cells in records:
        stripped = [cell.strip(" \ufeff") for cell in cells[: len(columns)]]
        if not fits(cells, len(columns)):
            raise DataError(f"{place} {number}: {len(cells)} cells, but the table has {len(columns)} columns. {remedy}")
        filler = not filled_width(cells) or (source.header and stripped == columns)  # joined files repeat a header
        yield Row(number, dict(zip(columns, cells, strict=False)) if len(cells) >= len(columns) else {}, filler)


def fits(cells: Cells, width: int) -> bool:
    """Whether a row is blank, or has a cell for each column and nothing beyond them."""
    filled = filled_width(cells)
    return not filled or filled <= width <= len(cells)
