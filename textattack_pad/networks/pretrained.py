"""Loading Hugging Face models, with one clear error for each way that can fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from textattack_pad.errors import ModelError, SettingError, first_line
from textattack_pad.networks.peft_adapters import find_adapter, load_merged

if not hasattr(torch.jit, "script"):
    # TextAttack holds transformers at version 4, whose DeBERTa compiles small functions with this as it is imported.
    # torch no longer has it, and the functions give the same results as they are.
    torch.jit.script = lambda function: function  # type: ignore[attr-defined]


def best_device(asked: str | None = None) -> torch.device:
    """The device that was asked for, or else CUDA if there is one. MPS lacks operators that some models need."""
    if asked in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=asked).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(f"Can't use the device {asked!r}: {first_line(error)}. Try cpu, cuda or mps.") from error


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
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        raise ModelError(
            f"Can't load the model {name!r}: {first_line(error)} "
            "Give the name of a model on the Hugging Face Hub, or a folder that holds one."
        ) from error


def load_pretrained(
    auto_class: Any, name: str, revision: str | None = None, **options: Any
) -> tuple[Any, Any, list[str]]:
    """Return the model in evaluation mode, its tokenizer, and the names of the weights that its files lack."""
    with explained_loading(name), torch.inference_mode(False):  # weights made in that mode can't be trained or watched
        if adapter := find_adapter(name, revision):
            model, missing, tokenizer_source = load_merged(auto_class, name, revision, adapter, options)
        else:
            model, report = auto_class.from_pretrained(
                name, output_loading_info=True, revision=revision, trust_remote_code=False, **options
            )
            missing, tokenizer_source = report["missing_keys"], (name, revision)
    return model.eval(), _load_tokenizer(*tokenizer_source), sorted(missing)


def _load_tokenizer(name: str, revision: str | None) -> Any:
    try:
        with held_back_warnings():
            return transformers.AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
    except Exception as error:  # each tokenizer fails in its own way when its files are missing
        raise ModelError(
            f"Can't load the tokenizer of {name!r} ({first_line(error)}). If its files are missing, save them "
            "beside the model with `tokenizer.save_pretrained`."
        ) from error
