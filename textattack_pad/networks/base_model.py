"""The user's classifier: loading it, and telling it from any other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
import xxhash

from textattack_pad.errors import ModelError
from textattack_pad.networks.pretrained import load_pretrained


@dataclass(frozen=True)
class BaseReference:
    """Where a saved ensemble finds its base."""

    name: str
    revision: str | None
    fingerprint: str

    @classmethod
    def of(cls, model: Any) -> "BaseReference":
        name = str(model.name_or_path)
        if name and Path(name).is_dir():
            name = str(Path(name).resolve())
        return cls(name, getattr(model.config, "_commit_hash", None), fingerprint(model))

    def load(self) -> tuple[Any, Any]:
        """The very same weights, and their tokenizer."""
        model, tokenizer = load_base(self.name, self.revision)
        if fingerprint(model) != self.fingerprint:
            raise ModelError(f"The base model {self.name!r} has changed since it was hardened. Restore it.")
        return model, tokenizer


def fingerprint(model: torch.nn.Module) -> str:
    """A hash of every weight as float32. It catches mix-ups; it is no signature."""
    hashes = [
        xxhash.xxh3_128_digest(weight.detach().float().cpu().contiguous().numpy().data) for weight in model.parameters()
    ]
    return xxhash.xxh3_128_hexdigest(b"".join(sorted(hashes)))  # transformers may rename or reorder its modules


def load_base(name: str, revision: str | None = None) -> tuple[Any, Any]:
    """A trained single-label classifier and its tokenizer."""
    model, tokenizer, missing = load_pretrained(transformers.AutoModelForSequenceClassification, name, revision)
    if missing:
        raise ModelError(
            f"{name!r} has no trained classification head (it lacks {missing[0]}), so its answers would be random. "
            f"Fine-tune it first: textattack-pad train --defense none --model {name} --dataset DATA --output DIR"
        )
    require_single_label(model)
    return model, tokenizer


def require_single_label(model: Any) -> None:
    config = model.config
    if config.num_labels < 2 or config.problem_type in ("regression", "multi_label_classification"):
        raise ModelError(
            f"{model.name_or_path!r} is a regression or multi-label model. "
            "Use a classifier that picks one of two or more classes."
        )
