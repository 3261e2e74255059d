"""Loading the user's classifier, and making sure that it is the one that was hardened."""

from pathlib import Path
from typing import Any

import torch
import transformers

from textattack_pad.errors import ModelError, first_line
from textattack_pad.networks.families import head_of
from textattack_pad.networks.peft_adapters import without_adapters
from textattack_pad.networks.plugin import frozen_view
from textattack_pad.networks.pretrained import load_pretrained
from textattack_pad.storage.fingerprints import BaseReference, fingerprint, tokenizer_fingerprint


def load_base(name: str, revision: str | None = None) -> tuple[Any, Any]:
    """A trained classifier and its tokenizer."""
    model, tokenizer, missing = load_pretrained(transformers.AutoModelForSequenceClassification, name, revision)
    if missing:
        raise ModelError(
            f"{name!r} has no trained classification head (it lacks {missing[0]}), so its answers would be random. "
            f"Fine-tune it first: textattack-pad train --defense none --model {name} --dataset DATA --output DIR"
        )
    head_of(model)
    return model, tokenizer


def load_referenced(reference: BaseReference, location: str | None, given: Any = None) -> tuple[Any, Any]:
    """The base of the model saved at `location`. `given` is a name, a folder or a loaded model to take instead."""
    if isinstance(given, str | Path):
        return verified(reference, *load_base(str(given)), location)
    if given is not None:
        model, tokenizer = given if isinstance(given, tuple) else (given, None)
        return verified(reference, frozen_view(without_adapters(model)), tokenizer, location)
    failures = []
    for name in _places(reference, location):
        try:
            loaded = load_base(name, reference.revision)
        except ModelError as error:
            raise ModelError(
                f"{location or 'The model'} needs its base model, {reference.name!r}, which can't be loaded: "
                f"{first_line(error.__cause__ or error)} If it has moved, correct `base.name` in pad_config.json, "
                "or pass `base=` to `load`."
            ) from error
        try:
            return verified(reference, *loaded, location)
        except ModelError as error:
            failures.append(error)
    raise failures[0]


def _places(reference: BaseReference, location: str | None) -> list[str]:
    """A local base is looked for as named, and then in and beside the model's folder, as when both were moved."""
    if reference.revision or not reference.name or location is None:
        return [reference.name]
    folder, name = Path(location).resolve(), Path(reference.name)
    places = dict.fromkeys(
        place.resolve() for place in (name, folder / name, folder.parent / name, folder.parent / name.name)
    )
    return [str(place) for place in places if place != folder and place.is_dir()] or [reference.name]


def verified(reference: BaseReference, model: Any, tokenizer: Any, location: str | None) -> tuple[Any, Any]:
    """`model` and `tokenizer`, if they are the ones that `reference` was taken from."""
    if reference.rounded_to:
        for weight in model.parameters():
            weight.data = weight.data.to(getattr(torch, reference.rounded_to)).float()
    if fingerprint(model) != reference.fingerprint:
        changed = "weights"
    elif reference.tokenizer and tokenizer and tokenizer_fingerprint(tokenizer) != reference.tokenizer:
        changed = "tokenizer files"
    else:
        return model, tokenizer
    if reference.name == location:
        raise ModelError(
            f"The model folder {location} is damaged: its {changed} changed after they were saved. "
            "Copy it again, or train it again."
        )
    raise ModelError(
        f"{location or 'The model'} was trained on a different base: the {changed} of {model.name_or_path!r} have "
        "changed, and don't match their fingerprint. Restore the original base, or train again."
    )
