"""The language models that attacks use. Each is loaded once per process, by name, so that attacks pickle."""

from functools import cache
from typing import Any

from textattack_pad.errors import ModelError, ResourceError, first_line
from textattack_pad.networks.pretrained import best_device, load_pretrained
from textattack_pad.runtime.kernels import accelerate_linears


@cache
def helper_model(auto_class: Any, name: str, option: str, precision: str = "bf16") -> tuple[Any, Any]:
    """The model and its tokenizer. `option` is the command-line option that names another."""
    remedy = f"Run `hf download {name}` where the Hub is reachable, or name a local folder with {option}."
    try:
        model, tokenizer, missing = load_pretrained(auto_class, name)
    except ModelError as error:
        raise ResourceError(f"An attack needs {name!r}: {first_line(error.__cause__ or error)} {remedy}") from error
    if untrained := [weight for weight in missing if "pooler" not in weight]:
        raise ResourceError(
            f"{name!r} wasn't trained for this job: it lacks {untrained[0]}. Name another with {option}."
        )
    return accelerate_linears(model.to(best_device()), precision), tokenizer
