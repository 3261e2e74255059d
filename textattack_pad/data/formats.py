"""Choosing the format that a location is read in."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textattack_pad.data.delimited import open_delimited
from textattack_pad.data.hub import open_hub, parse_name
from textattack_pad.data.json_lines import open_json_lines
from textattack_pad.data.parquet import open_parquet
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Table
from textattack_pad.errors import DataError

_OPENERS: dict[str, Callable[[Path, DataSource], Table]] = {
    ".csv": open_delimited,
    ".tsv": open_delimited,
    ".txt": open_delimited,
    ".jsonl": open_json_lines,
    ".ndjson": open_json_lines,
    ".json": open_json_lines,
    ".parquet": open_parquet,
}


def open_table(source: DataSource, default_split: str) -> Table:
    path = Path(source.location).expanduser()
    opener = _OPENERS.get(path.suffix.lower())
    if path.is_file():
        if opener is None:
            raise DataError(f"{path} is not in a format that can be read. Save it as one of: {', '.join(_OPENERS)}.")
        return opener(path, source)
    name, subset, split = parse_name(source)
    if name == "sample":
        return _open_sample(subset or split or default_split)
    looks_like_path = opener is not None or path.is_absolute() or name.startswith(".") or name.count("/") > 1
    if not name or (looks_like_path and not Path(name).is_dir()):
        raise DataError(f"There is no file {source.location!r}. Check the path.")
    return open_hub(source, default_split)


def _open_sample(split: str) -> Table:
    if split not in ("train", "test"):
        raise DataError(f"The built-in sample has no split {split!r}. Use sample:train or sample:test.")
    path = Path(__file__).with_name(f"sample_{split}.csv")
    table = open_delimited(path, DataSource(str(path)))
    return replace(table, name=f"sample:{split}", class_names={"label": ("negative", "positive")})
