"""Whether a TSV file's double quotes enclose cells, as a spreadsheet's do, or are plain text, as in GLUE."""

import csv
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textattack_pad.data.header import fits
from textattack_pad.errors import DataError


class Record(NamedTuple):
    cells: list[str]
    lines: list[str]  # as written


def records(lines: Iterable[str], separator: str, quoted: bool = True, padded: bool = False) -> Iterator[Record]:
    """`csv.reader`, with the lines that each record came from. `padded` drops the spaces after a separator."""
    written: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            written.append(line)
            yield line

    quote = '"' if quoted else None
    for cells in csv.reader(noted(), delimiter=separator, quotechar=quote, skipinitialspace=padded, strict=True):
        yield Record(cells, written.copy())
        written.clear()


def quotes_enclose(lines: Iterable[str], separator: str, width: int, name: str, line: int) -> bool:
    """Try both readings of the lines from number `line` on, and refuse a file in which both make sense."""
    doubt, plain_fits, stray_quote = None, True, False
    try:
        for cells, written in records(lines, separator):
            if '"' in written[0]:
                plain = [text.rstrip("\r\n").split(separator) for text in written]
                if not fits(cells, width):
                    return False
                plain_fits &= all(fits(row, width) for row in plain)
                pairs = list(zip(plain[0], cells, strict=False))
                # Programs that enclose cells do so for every cell with a quote, and for few others.
                stray_quote |= any(raw == cell and '"' in cell for raw, cell in pairs)
                needless = any(raw != cell and cell and set(cell).isdisjoint('",\t') for raw, cell in pairs)
                doubt = doubt or (line if needless or len(written) > 1 else None)
            line += len(written)
    except csv.Error:
        return False
    if plain_fits and doubt and not stray_quote:
        raise DataError(
            f'{name}, line {doubt}: the double quote (") could enclose a cell or be part of the text. '
            "Pass --quoted if quotes enclose cells, or --no-quoted if they are plain text."
        )
    return not (plain_fits and stray_quote)
