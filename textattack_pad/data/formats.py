"""Choosing the format that a location is read in."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textattack_pad.data.delimited import open_delimited, open_lines
from textattack_pad.data.file import DataFile
from textattack_pad.data.hub import open_hub, parse_name
from textattack_pad.data.json_records import open_json
from textattack_pad.data.parquet import open_parquet
from textattack_pad.data.source import FORMATS, DataSource
from textattack_pad.data.table import Table
from textattack_pad.data.workbook import open_workbook
from textattack_pad.errors import DataError
from textattack_pad.settings.common import require_choice

_OPENERS: dict[str | None, Callable[[DataFile, DataSource], Table]] = {
    None: open_delimited,
    "csv": open_delimited,
    "tsv": open_delimited,
    "lines": open_lines,
    "json": open_json,
    "parquet": open_parquet,
    "xlsx": open_workbook,
}
_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": None,
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
_JSON_OPENING = re.compile(r'\{\s*"|\[\s*[{"]')


def open_table(source: DataSource, default_split: str) -> Table:
    path = Path(os.path.expanduser(source))
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if os.path.isfile(path) and source.location != "-":
        return _open_file(DataFile(str(path), path, source.encoding), source, suffix)
    if source.location == "-" or (os.path.exists(path) and not path.is_dir()):
        return _open_file(DataFile.piped(str(path), source.encoding), source, suffix)
    name, subset, split = parse_name(source)
    if name == "sample":
        return _open_sample(subset or split or default_split)
    looks_like_path = suffix in _SUFFIXES or path.is_absolute() or name.startswith(".") or name.count("/") > 1
    if not name or (looks_like_path and not os.path.isdir(name)):
        raise DataError(f"There is no file {source.location!r}. Check the path.")
    return open_hub(source, default_split)


def _open_file(file: DataFile, source: DataSource, suffix: str) -> Table:
    if source.format:
        require_choice("data format", source.format, FORMATS)
    elif suffix in _SUFFIXES:
        source = replace(source, format=_SUFFIXES[suffix])
    elif suffix:
        raise DataError(
            f"{file.name} is not in a format that can be read. Save it as one of: {', '.join(_SUFFIXES)}; "
            "or say which it is with --data-format."
        )
    if not source.format and _JSON_OPENING.match(file.opening()):
        source = replace(source, format="json")
    return _OPENERS[source.format](file, source)


def _open_sample(split: str) -> Table:
    if split not in ("train", "test"):
        raise DataError(f"The built-in sample has no split {split!r}. Use sample:train or sample:test.")
    file = DataFile(f"sample:{split}", Path(__file__).with_name(f"sample_{split}.csv"))
    table = open_delimited(file, DataSource(file.name, format="csv"))
    return replace(table, class_names={"label": ("negative", "positive")})
