"""What the files for the stock `textattack` command call. They take their options from the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textattack_pad.data import DataSource
from textattack_pad.errors import PADError, SettingError
from textattack_pad.text import printable
from textattack_pad.wrappers import PADModelWrapper, textattack_dataset

_PREFIX = "TEXTATTACK_PAD_"


@contextmanager
def _one_clear_error() -> Iterator[None]:
    """TextAttack turns any exception in a file into "Failed to import", but lets an exit through."""
    try:
        yield
    except PADError as error:
        raise SystemExit(f"Error: {printable(str(error))}") from error


def _setting(name: str, default: str | None = None) -> str:
    value = os.environ.get(_PREFIX + name) or default
    if value is None:
        raise SettingError(f"Set the environment variable {_PREFIX}{name} to the {name.lower()} to use.")
    return value


def _list_setting(name: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in _setting(name, "").split(",") if item.strip())


def model(location: str | Path | None = None) -> PADModelWrapper:
    """The model at `location`, or the one that TEXTATTACK_PAD_MODEL names."""
    with _one_clear_error():
        return PADModelWrapper.from_pretrained(location or _setting("MODEL"), _setting("SCORES", "smooth"))


def dataset(wrapper: PADModelWrapper) -> Any:
    """The data that TEXTATTACK_PAD_DATASET names, with labels in the model's order."""
    with _one_clear_error():
        source = DataSource(
            _setting("DATASET"),
            text_columns=_list_setting("TEXT_COLUMNS"),
            label_column=_setting("LABEL_COLUMN", "") or None,
            label_names=_list_setting("LABEL_NAMES"),
            encoding=_setting("ENCODING", "utf-8"),
        )
        return textattack_dataset(wrapper.classifier.read_examples(source, "test"))


def attack(name: str, model_wrapper: Any) -> Any:
    """One of our recipes, with its default settings."""
    from textattack_pad.attacks import build_attack

    with _one_clear_error():
        return build_attack(name, model_wrapper)
