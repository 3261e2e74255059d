"""Names that can be shared: a report says nothing of the machine that made it."""

import os
import re
from collections.abc import Collection, Mapping
from itertools import chain, count
from pathlib import Path, PurePath
from typing import Any

from textattack_pad.storage.outputs import shareable_name

_FOLDERS = re.compile(r"""(?<![\w.:/])(?:[A-Za-z]:)?[\\/]+(?:[^\s'"\\/]+[\\/]+)+""")
_LONG_NAME = 24


def shown_name(location: str | os.PathLike[str]) -> str:
    """A path that stays below the working directory is shown as it was typed, and any other by its last part."""
    name, path = os.fspath(location), PurePath(location)
    stays_below = path.parts and not (path.anchor or ".." in path.parts or name.startswith("~"))
    return name if stays_below else shareable_name(name)


def shown(value: Any) -> Any:
    """A setting as a JSON value, with its paths cut down."""
    if isinstance(value, Mapping):
        return {name: shown(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [shown(item) for item in value]
    return (
        shown_name(value) if isinstance(value, os.PathLike) or (isinstance(value, str) and _is_path(value)) else value
    )


def without_folders(message: str) -> str:
    """An error's message, with only the last part of each absolute path."""
    return _FOLDERS.sub("", message)


def unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if candidate not in taken)


def short_names(bases: Mapping[str, str | None]) -> dict[str, str]:
    """Each model by its last part, and a lone base with a long name as "base", as long as that tells them apart."""
    short = {model: model.rstrip("/").rpartition("/")[2] for model in bases}
    compared = set(filter(None, bases.values()))
    short |= {model: "base" for model in compared if len(compared) == 1 and len(short[model]) > _LONG_NAME}
    return short if len(set(short.values())) == len(short) else {model: model for model in bases}


def way_to(location: Any, output: Path) -> str | None:
    """The path from `output` to a model on disk, unless it would spell out the way from the root or to a home."""
    if not (isinstance(location, str | os.PathLike) and os.path.exists(location)):
        return None
    model, start = Path(location).resolve(), output.resolve()
    shared = next((folder for folder in start.parents if model.is_relative_to(folder)), None)
    return None if shared is None or shared in Path.home().parents else os.path.relpath(model, start)


def _is_path(value: str) -> bool:
    return "://" not in value and bool(re.search(r"[\\/]", value))
