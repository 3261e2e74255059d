"""PEFT adapters, merged into their base so that everything else sees an ordinary classifier."""

import copy
import json
import sys
from pathlib import Path
from typing import Any

import transformers

from textattack_pad.errors import ModelError
from textattack_pad.storage.locations import find_file

_CONFIG = "adapter_config.json"
_LAST_LAYERS = ("classifier.weight", "classifier.out_proj.weight", "score.weight", "out_proj.weight")


def find_adapter(name: str, revision: str | None) -> Path | None:
    """The adapter's settings, if `name` holds one."""
    if Path(name).is_dir():
        return find_file(name, _CONFIG)
    found = transformers.utils.find_adapter_config_file(name, revision=revision)
    return found and Path(found)


def load_merged(
    auto_class: Any, name: str, revision: str | None, settings: Path, options: dict[str, Any]
) -> tuple[Any, list[str], tuple[str, str | None]]:
    """The merged model, the weights that neither its base nor the adapter has, and where its tokenizer is."""
    import peft

    adapter = json.loads(settings.read_text(encoding="utf-8"))
    base, base_revision = adapter["base_model_name_or_path"], adapter.get("revision")
    if not Path(base).is_dir() and (beside := Path(name).resolve().parent / base).is_dir():
        base = str(beside)
    saved = {
        key.removeprefix("base_model.model."): weight
        for key, weight in peft.load_peft_weights(name, "cpu", revision=revision).items()
    }
    # An adapter doesn't record its classes. A config saved beside it does; failing that, its head's shape counts them.
    if own_config := find_file(name, "config.json", revision):
        options = {"config": transformers.AutoConfig.from_pretrained(own_config.parent, **options)}
    elif heads := [weight for key, weight in saved.items() if key.endswith(_LAST_LAYERS)]:
        options = options or {"num_labels": len(heads[-1])}
    model, report = auto_class.from_pretrained(
        base, revision=base_revision, output_loading_info=True, ignore_mismatched_sizes=True, **options
    )
    missing = [key for key in (*report["missing_keys"], *report["mismatched_keys"]) if key not in saved]
    merged = _merged(peft.PeftModel.from_pretrained(model, name, revision=revision))
    merged.name_or_path = name
    merged.config._commit_hash = None if Path(name).is_dir() else settings.parent.name
    has_tokenizer = find_file(name, "tokenizer_config.json", revision)
    return merged.requires_grad_(), missing, (name, revision) if has_tokenizer else (base, base_revision)


def without_adapters(model: Any) -> Any:
    """`model`, or a merged copy if it is a `PeftModel`."""
    peft = sys.modules.get("peft")
    return _merged(copy.deepcopy(model)) if peft and isinstance(model, peft.PeftModel) else model


def _merged(model: Any) -> Any:
    config = model.active_peft_config
    if config.is_prompt_learning:
        raise ModelError(
            f"A {config.peft_type.value} adapter can't be merged into its base. Pass a function that calls the model."
        )
    return model.merge_and_unload()
