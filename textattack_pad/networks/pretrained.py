"""Loading Hugging Face models, with one clear error for each way that can fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from textattack_pad.errors import ModelError, first_line


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@contextmanager
def held_back_warnings() -> Iterator[None]:
    """Quieten transformers for one block, where it would warn of something that we check or intend."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


@contextmanager
def explained_loading(name: str) -> Iterator[None]:
    """Turn a failure to load `name` into a `ModelError`."""
    try:
        with held_back_warnings():
            yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"Can't load the model {name!r}: {first_line(error)} "
            "Give the name of a model on the Hugging Face Hub, or a folder that holds one."
        ) from error


def load_pretrained(
    auto_class: Any, name: str, revision: str | None = None, **options: Any
) -> tuple[Any, Any, list[str]]:
    """Return the model in evaluation mode, its tokenizer, and the names of the weights that its files lack."""
    source = {"revision": revision, "trust_remote_code": False}
    with explained_loading(name):
        model, report = auto_class.from_pretrained(name, output_loading_info=True, **source, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    return model.eval(), tokenizer, sorted(report["missing_keys"])
