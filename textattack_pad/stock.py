"""What the files for the stock `textattack` command call. They take their options from the environment."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_origin

import click

from textattack_pad.data import DataSource, Examples
from textattack_pad.errors import DataError, PADError, SettingError
from textattack_pad.models.classifier import Classifier
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.settings.common import require_choice
from textattack_pad.text import printable
from textattack_pad.wrappers import PADModelWrapper, classifier_of, textattack_dataset

_PREFIX = "TEXTATTACK_PAD_"


def model(location: str | Path | None = None) -> PADModelWrapper:
    """The model at `location`, or the one that TEXTATTACK_PAD_MODEL names."""
    with _one_clear_error():
        return PADModelWrapper.from_pretrained(
            location or _required("model"),
            _setting("scores") or "smooth",
            threshold=_setting("threshold", tuple[str, ...]),
            catch=_setting("catch"),
        )


def dataset(wrapper: PADModelWrapper) -> Any:
    """The data that TEXTATTACK_PAD_DATASET names, with labels in the model's order.

    If the model has a label to catch, only that label's rows: nobody disguises the others.
    """
    with _one_clear_error():
        require_choice(f"{_PREFIX}ROWS", rows := _setting("rows") or "caught", ("caught", "all"))
        examples, catch = _examples(wrapper.classifier), wrapper.classifier.catch
        if catch is not None and rows == "caught":
            name = examples.label_names[catch]
            examples = examples.take(index for index, label in enumerate(examples.labels) if label == catch)
            if not examples:
                raise DataError(f"No row has the label {name!r}, which the model is to catch. Give data with some.")
            note = f"Only the {len(examples)} rows labelled {name!r} are served, so accuracy is that label's recall."
            print(printable(note), f"Set {_PREFIX}ROWS=all for every row.", file=sys.stderr)
        return textattack_dataset(examples)


def attack(name: str, model_wrapper: Any) -> Any:
    """One of our recipes. Unless TEXTATTACK_PAD_SEED is set, it follows the command's `--random-seed`."""
    from textattack_pad.attacks import build_attack

    with _one_clear_error():
        recipe = build_attack(name, model_wrapper, **{"seed": None} | _options(AttackSettings))
        classifier = classifier_of(model_wrapper)
        if recipe.threat == "added text" and classifier.catch is not None and _setting("dataset"):
            examples = _examples(classifier)
            rows = zip(examples.texts, examples.labels, strict=True)
            recipe.harmless = [text for text, label in rows if label != classifier.catch]
        return recipe


@contextmanager
def _one_clear_error() -> Iterator[None]:
    """TextAttack turns any exception in a file into "Failed to import", but lets an exit through."""
    try:
        yield
    except PADError as error:
        raise SystemExit(f"Error: {printable(str(error))}") from error


def _examples(classifier: Classifier) -> Examples:
    source = DataSource(_required("dataset"), **{k: v for k, v in _options(DataSource).items() if k != "location"})
    return classifier.read_examples(source, "test")


def _options(options_class: Any) -> dict[str, Any]:
    """The fields of a dataclass that have a variable set."""
    given = {field.name: _setting(field.name, field.type) for field in fields(options_class)}
    return {name: value for name, value in given.items() if value is not None}


def _required(name: str) -> str:
    if (value := _setting(name)) is None:
        raise SettingError(f"Set the environment variable {_PREFIX}{name.upper()} to the {name} to use.")
    return value


def _setting(name: str, kind: Any = str) -> Any:
    """A variable's value as the annotation `kind` asks for it, or None. Commas separate a tuple's items."""
    variable = _PREFIX + name.upper()
    if not (value := os.environ.get(variable)):
        return None
    if get_origin(kind) is tuple:
        return tuple(filter(None, map(str.strip, value.split(","))))
    try:
        return click.types.convert_type((get_args(kind) or [kind])[0])(value)
    except click.BadParameter as error:
        raise SettingError(f"{variable}: {error.message} Correct it, or unset it.") from error
