"""The one reader behind every command."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from textattack_pad.data.columns import find_label_column, find_text_columns
from textattack_pad.data.examples import Examples
from textattack_pad.data.formats import open_table
from textattack_pad.data.labels import Label, LabelColumn, map_against_rest, map_labels, parse_label
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError
from textattack_pad.text import Text, fields, from_fields

Source = str | Path | DataSource | Examples

MAX_TEXT_CHARACTERS = 100_000

LOG = logging.getLogger(__name__)


def read_examples(
    source: Source, label_names: Sequence[str] | None = None, default_split: str = "train", rest: bool = False
) -> Examples:
    """Read every labelled row.

    Args:
        label_names: The model's classes in order, or None to take the classes from the data.
        default_split: Used where the source names no split. "test" picks a Hub data set's first labelled
            split of test and validation.
        rest: The classes are ("not X", "X") for one label X of a multi-label model. Rows named X are class 1, and rows
            with any other name class 0. A column called X is the label column.
    """
    table, options = _open(source, default_split)
    caught = label_names[1] if rest and label_names else None
    text_columns, label_column = find_text_columns(table, options), find_label_column(table, options, caught)
    texts, labels = [], []
    places: dict[Label, str] = {}
    for row in _rows(table, text_columns):
        label = parse_label(row.cells.get(label_column))
        if label is not None and label not in places:
            places[label] = table.place(row.number)
        texts.append(_text(table, row, text_columns))
        labels.append(label)
    column = LabelColumn(places, Counter(labels), table.class_names.get(label_column, ()), options.label_names)
    classes, names = map_against_rest(column, label_names) if rest and label_names else map_labels(column, label_names)
    kept = {position: classes[label] for position, label in enumerate(labels) if label in classes}
    if not kept:
        raise DataError(
            f"None of the {len(texts)} rows of {table.name} has a label in the column {label_column!r}. "
            "Choose a labelled --split, or another --label-column."
        )
    if not any(field.strip() for text in texts for field in fields(text)):
        raise DataError(f"Every text in {table.name} is empty. Choose the right column with --text-column.")
    examples = Examples([texts[row] for row in kept], list(kept.values()), names, list(kept), len(texts) - len(kept))
    if isinstance(source, Examples):
        return replace(examples, rows=[source.rows[row] for row in kept], dropped=source.dropped + examples.dropped)
    return examples


def iter_texts(source: Source, default_split: str = "test") -> Iterator[Text]:
    """Stream one text per data row, in order. Labels are neither needed nor checked."""
    table, options = _open(source, default_split)
    columns = find_text_columns(table, options)
    return (_text(table, row, columns) for row in _rows(table, columns, warn=True))


def _open(source: Source, default_split: str) -> tuple[Table, DataSource]:
    if isinstance(source, Examples):
        return _as_table(source), DataSource("")
    options = source if isinstance(source, DataSource) else DataSource(str(source))
    return open_table(options, default_split), options


def _as_table(examples: Examples) -> Table:
    """Examples made in Python get the same checks and label mapping as a file."""
    widths = {len(fields(text)) for text in examples.texts}
    if widths not in (set(), {1}, {2}):
        raise DataError("The examples are not all single texts or all pairs. Give every example the same form.")
    columns = ["label", "text", "text_pair"][: 1 + max(widths, default=1)]
    rows = (
        Row(number, dict(zip(columns, (label, *fields(text)), strict=True)))
        for number, (text, label) in enumerate(zip(examples.texts, examples.labels, strict=True), 1)
    )
    return Table("the examples", columns, rows, {"label": examples.label_names}, row_word="row")


def _rows(table: Table, text_columns: Sequence[str], warn: bool = False) -> Iterator[Row]:
    """Leave out blank rows and repeated headers, unless nothing but texts could tell them from data."""
    only_texts = set(table.columns) <= set(text_columns)
    found, skipped = False, None
    for row in table.rows:
        if row.filler and not (only_texts and row.cells):
            skipped = row
            continue
        if skipped and warn:
            LOG.warning("%s is blank or repeats the header. Such rows are skipped.", table.place(skipped.number))
            warn = False
        found = True
        yield row
    if not found:
        raise DataError(f"There are no data rows in {table.name}. Give at least one.")


def _text(table: Table, row: Row, columns: Sequence[str]) -> Text:
    parts = []
    for column in columns:
        if column not in row.cells:
            raise DataError(f"{table.place(row.number)}: there is no {column!r}. Give every row the same keys.")
        value = row.cells[column]
        if isinstance(value, list | dict | bytes):
            raise DataError(
                f"{table.place(row.number)}: {column!r} holds a {type(value).__name__}, not text. "
                "Correct the row, or choose another column with --text-column."
            )
        text = "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
        if len(text) > MAX_TEXT_CHARACTERS:
            raise DataError(
                f"{table.place(row.number)}: the text has {len(text):,} characters, and the limit is "
                f"{MAX_TEXT_CHARACTERS:,}. Shorten or split it."
            )
        # JSON can spell half of a surrogate pair, which tokenizers refuse.
        parts.append(text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return from_fields(parts)
