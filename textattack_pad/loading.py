"""`load`: anything that classifies texts, as a `Classifier`. Each kind imports only what it needs."""

import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_pad.errors import ModelError, PADError, first_line
from textattack_pad.models.adapters import adapt
from textattack_pad.models.classifier import Classifier
from textattack_pad.models.head import Thresholds
from textattack_pad.registry import MODEL_KINDS
from textattack_pad.storage.export_folder import is_exported


def load(
    model: Any,
    *,
    label_names: Sequence[str] | None = None,
    threshold: Thresholds | None = None,
    catch: str | int | None = None,
    base: Any = None,
    tokenizer: Any = None,
    multi_label: bool = False,
    precision: str | None = None,
    max_length: int | None = None,
    device: str | None = None,
) -> Classifier:
    """Open a model, or adapt one that is already in memory. docs/api.md lists the kinds.

    Args:
        label_names: Names for the classes, in the model's order. A zero-shot pipeline takes them as its candidates.
        threshold: The probability at which a label is given: a number, `"LABEL=P"`, or a mapping.
        catch: The label that attackers want to escape.
        base: Where a hardened model's base is now: a name, a folder, or a loaded model with its tokenizer.
        tokenizer: Goes with a loaded Hugging Face model. `load((model, tokenizer))` does the same.
        multi_label: Says that an outside model's scores are one sigmoid for each label.
        device: For a model that is read from disk. One in memory stays where it is.
    """
    if isinstance(model, str | os.PathLike) and (file := _python_file(os.fspath(model))):
        model = _defined_in(*file)
    if isinstance(model, str | os.PathLike):
        classifier: Classifier | None = _from_disk(model if isinstance(model, str) else Path(model), base, device)
    else:
        classifier = _our_own(model if tokenizer is None else (model, tokenizer))
    if classifier is None:
        classifier, label_names = adapt(model, label_names, multi_label), None
        classifier.label_names  # noqa: B018  (asks the model, so that an unfit one fails now)
    return classifier.with_options(
        precision=precision, max_length=max_length, catch=catch, threshold=threshold, label_names=label_names
    )


def as_classifier(model: Any) -> Classifier:
    """A model in memory as a classifier, without asking it anything yet."""
    return _our_own(model) or adapt(model)


def _from_disk(location: str | Path, base: Any, device: str | None) -> Classifier:
    if is_exported(location):
        from textattack_pad.runtime.exported import ExportedClassifier

        return ExportedClassifier(location)

    from textattack_pad.networks.base_model import load_base
    from textattack_pad.networks.plain_model import PlainModel
    from textattack_pad.networks.pretrained import best_device
    from textattack_pad.storage import checkpoint

    place = best_device(device)
    if checkpoint.is_defended(location):
        saved = checkpoint.read(location)
        if saved.kind not in MODEL_KINDS:
            raise ModelError(f"{location} holds a {saved.kind!r} model. Install or import the code that defines it.")
        network = MODEL_KINDS[saved.kind].from_saved(saved, base)
    else:
        network = PlainModel(*load_base(str(location)))
        network.serving = checkpoint.plain_serving(network.base.config)
    return _served(network.to(place).eval())


def _served(network: Any) -> Classifier:
    from textattack_pad.runtime.classifier import TorchClassifier

    return TorchClassifier(network)


def _our_own(model: Any) -> Classifier | None:
    """The classifier of anything whose network we can run ourselves, which is faster and offers gradients."""
    if isinstance(model, Classifier):
        return model
    if hasattr(type(model), "unwrapped"):  # our TextAttack wrapper and our pipeline
        return model.unwrapped()
    if "transformers" not in sys.modules:
        return None
    import transformers

    from textattack_pad.networks.peft_adapters import without_adapters
    from textattack_pad.networks.plain_model import PlainModel
    from textattack_pad.networks.plugin import frozen_view

    if isinstance(model, PlainModel):
        return _served(model)
    if type(model).__module__ == "transformers.pipelines.text_classification":  # a subclass may change the answers
        limit = model._preprocess_params.get("max_length")
        served = _our_own((model.model, model.tokenizer))
        return served and served.with_options(max_length=limit)
    if isinstance(model, tuple | list) and len(model) == 2:
        return _served(PlainModel(frozen_view(without_adapters(model[0])), model[1]))
    if isinstance(model, transformers.PreTrainedModel) or type(model).__module__.startswith("peft."):
        raise ModelError("A loaded Hugging Face model needs its tokenizer. Pass the two as `(model, tokenizer)`.")
    return None


def _python_file(location: str) -> tuple[Path, str] | None:
    """The file and the variable of `file.py` or `file.py^variable`."""
    file, _, variable = location.partition("^")
    return (Path(file), variable or "model") if file.endswith(".py") and not Path(file).is_dir() else None


def _defined_in(file: Path, variable: str) -> Any:
    """Run the user's file, as `textattack --model-from-file` would. It may import its neighbours."""
    if not file.is_file():
        raise ModelError(f"There is no file {file}. Check the path.")
    sys.path.append(str(file.resolve().parent))
    try:
        defined = runpy.run_path(str(file))
    except PADError:
        raise
    except Exception as error:
        raise ModelError(f"Running {file} failed with {type(error).__name__}: {first_line(error)}") from error
    if variable not in defined:
        raise ModelError(f"{file} doesn't define `{variable}`. Assign your model or its wrapper to that name.")
    return defined[variable]
