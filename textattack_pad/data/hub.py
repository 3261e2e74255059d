"""Data sets on the Hugging Face Hub, in a local folder laid out like one, or written by `save_to_disk`."""

import os
import re
from collections.abc import Mapping
from typing import Any

from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError, first_line

_SPLIT_NAME = re.compile(r"(train|test|validation|valid|val|dev|unsupervised)([_.-]\w+)?")
_HELD_OUT_SPLITS = ("test", "validation", "valid", "dev", "validation_matched")


def parse_name(source: DataSource) -> tuple[str, str | None, str | None]:
    """The name, subset and split of `name[:subset][:split]`. The location's parts win over the options."""
    location = os.path.expanduser(source.location)
    name, *parts = [location] if os.path.isdir(location) else re.split(r"[:^](?![\\/])", location)
    if len(parts) > 2:
        raise DataError(f"{source.location!r} has too many parts. Write a Hub data set as name[:subset][:split].")
    if len(parts) == 1:
        parts = ["", parts[0]] if source.subset or _SPLIT_NAME.fullmatch(parts[0]) else [parts[0], ""]
    subset, split = parts or ["", ""]
    return name, subset or source.subset, split or source.split


def open_hub(source: DataSource, default_split: str) -> Table:
    name, subset, split = parse_name(source)
    try:
        data = _load(name, subset)
    except Exception as error:  # the library raises a dozen unrelated types
        raise DataError(
            f"{source.location!r} is not a file, and didn't load as a Hub data set ({first_line(error)}). "
            "Check the path, or the name, --subset and your connection."
        ) from error
    if isinstance(data, Mapping):  # `save_to_disk` may have saved a single split
        split = split or _choose_split(data, default_split)
        if split not in data:
            raise DataError(f"{name} has no split {split!r}. Give --split one of: {', '.join(map(str, data))}.")
        data = data[split]
    data = data.with_format(None)
    rows = (Row(number, record) for number, record in enumerate(data, 1))
    return Table(":".join(filter(None, [name, subset, split])), data.column_names, rows, _class_names(data), "row")


def _load(name: str, subset: str | None) -> Any:
    import datasets

    if any(os.path.isfile(os.path.join(name, file)) for file in ("state.json", "dataset_dict.json")):
        return datasets.load_from_disk(name)
    if os.path.isdir(name) and datasets.load_dataset_builder(name, subset).name == "csv":
        return datasets.load_dataset(name, subset, na_filter=False)  # or texts such as "NA" would be lost
    return datasets.load_dataset(name, subset)


def _choose_split(splits: Mapping[str, Any], default: str) -> str:
    """For "test", the first held-out split that has labels: many benchmarks hide their test labels."""
    if default != "test":
        return default
    present = [name for name in _HELD_OUT_SPLITS if name in splits]
    return next((name for name in present if _has_labels(splits[name])), present[0] if present else default)


def _has_labels(data: Any) -> bool:
    columns = list(_class_names(data)) or [name for name in data.column_names if "label" in name.casefold()]
    return any(value not in (-1, None, "") for column in columns for value in data.with_format(None)[column])


def _class_names(data: Any) -> dict[str, list[str]]:
    return feature_names(data.features.to_dict())


def feature_names(features: Mapping[str, Any]) -> dict[str, list[str]]:
    """The class names that the `datasets` library declares for columns of labels, or of lists of labels."""
    specs = {column: spec.get("feature", spec) for column, spec in features.items() if isinstance(spec, dict)}
    return {column: spec["names"] for column, spec in specs.items() if "names" in spec}
