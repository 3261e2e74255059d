"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from textattack_pad.data.file import DataFile
from textattack_pad.data.header import HEADER_SEARCH_ROWS, column_names, filled_width, find_header, named_rows
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Table
from textattack_pad.errors import DataError, PADError, first_line


def open_workbook(file: DataFile, source: DataSource) -> Table:
    rows = _rows(file, source.sheet)
    opening = list(islice(rows, HEADER_SEARCH_ROWS))
    header = find_header(opening, source, file.name) if source.header else None
    if header is None:
        header = next((index for index, row in enumerate(opening) if filled_width(row)), 0)
    widest = max(opening, key=len, default=[])
    columns = column_names(opening[header] if source.header else widest, source)
    below = islice(enumerate(chain(opening, rows), 1), header + 1 if source.header else 0, None)
    cells = ((number, row + [""] * (len(columns) - len(row))) for number, row in below)
    named = named_rows(cells, columns, source, f"{file.name}, row", "Name every column that holds values.")
    return Table(file.name, [name for name in columns if name], named, row_word="row")


def _rows(file: DataFile, sheet: str | None) -> Iterator[list[str]]:
    """The rows down to the last with a value, each up to its last value."""
    from openpyxl.utils.escape import unescape

    empty = 0
    # A text that starts with "=" may have been saved as a formula, which then has no result.
    with _cell_values(file, sheet, results=True) as results, _cell_values(file, sheet, results=False) as written:
        for pairs in map(zip, results, written, strict=True):
            values = (formula if result is None else result for result, formula in pairs)
            row = ["" if value is None else unescape(str(value)) for value in values]
            while row and not row[-1]:
                row.pop()
            if row:
                yield from [[]] * empty
                yield row
            empty = 0 if row else empty + 1


@contextmanager
def _cell_values(file: DataFile, sheet: str | None, results: bool) -> Iterator[Iterator[tuple[Any, ...]]]:
    import openpyxl

    try:
        with file.path.open("rb") as content:
            with warnings.catch_warnings(action="ignore"):  # about styles, which aren't read
                book = openpyxl.load_workbook(content, read_only=True, data_only=results)
            for page in book.worksheets:
                page.reset_dimensions()  # some programs declare the wrong size
            pages = {page.title: page for page in book.worksheets if any(map(any, page.values))}
            if not pages:
                raise DataError(f"{file.name} is empty. It needs at least one row.")
            if sheet not in pages and (sheet or len(pages) > 1):
                raise DataError(f"{file.name} has the sheets {', '.join(map(repr, pages))}. Give one to --sheet.")
            yield pages[sheet or next(iter(pages))].values
    except PADError:
        raise
    except Exception as error:  # zip, XML and the library's own errors share no type
        raise DataError(f"{file.name} is not a readable .xlsx workbook ({first_line(error)}). Save it again.") from None
