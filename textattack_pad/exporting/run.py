"""`export`: the whole defence in one folder that is served without torch."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import onnx
from onnx.external_data_helper import set_external_data
from tokenizers import Tokenizer

from textattack_pad import __version__
from textattack_pad.errors import DataError, ModelError
from textattack_pad.exporting import check
from textattack_pad.exporting.traced_graph import traced_graph
from textattack_pad.loading import load
from textattack_pad.models.classifier import Classifier
from textattack_pad.networks.families import FAMILIES, ignores_padding
from textattack_pad.runtime import fast
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.encoder_graph import encoder_graph
from textattack_pad.runtime.exported import ExportedClassifier
from textattack_pad.settings.common import require_choice
from textattack_pad.storage import export_folder
from textattack_pad.storage.export_folder import GRAPH_FILES, Exported, Network, Tokenization
from textattack_pad.storage.outputs import FolderKind, claim, shareable_name
from textattack_pad.text import Text

SERVING_PACKAGES = (
    *("click", "confusable-homoglyphs", "more-itertools", "numpy", "onnxruntime", "rapidfuzz", "regex"),
    *("safetensors", "symspellpy", "tokenizers", "wordfreq", "xxhash"),
)
"""All that `load` and `predict` need for an exported folder."""

_KIND = FolderKind("an exported model", export_folder.CONFIG_FILE, export_folder.FILES)
_INLINE_BYTES = 1024  # ONNX Runtime must find shapes and axes in the graph itself
_README = f"""# An exported text classifier

```sh
pip install -r requirements.txt
pip install --no-deps PATH_TO_TEXTATTACK_PAD  # its wheel or a clone, at version {__version__} or later
textattack-pad predict . "A text to classify."
```

In Python, call `textattack_pad.load("THIS_FOLDER").predict(["A text to classify."])`.

The ONNX graphs hold the network alone. Running them directly leaves out the repair, the word scorer and the decision
rule, and with them most of the defence.
"""


@dataclass(frozen=True)
class Export:
    folder: Path
    checked: int
    """How many texts were given the source's answers."""
    largest_difference: float
    """Between the float32 logits of the source and of the exported model, on those texts."""


def export(
    model: Any, output: str | Path, *, precision: str = "fp32", texts: Iterable[Text] = (), overwrite: bool = False
) -> Export:
    """Write a folder that `load` opens without torch, once it has given the answers of `model`.

    Args:
        model: A model folder, a Hub name, or a classifier from `load`, whose options are kept.
        precision: "fp32", or "int8", which is faster and computes close calls again in float32.
        texts: Your own texts to check the answers on, besides the built-in ones.
    """
    require_choice("precision", precision, GRAPH_FILES)
    if isinstance(texts, str):
        raise DataError("Pass a list of texts, not a single string.")
    name = shareable_name(model) if isinstance(model, str | os.PathLike) else None
    with claim(output, _KIND, [model], overwrite) as claimed:
        source = _exportable(load(model, device="cpu"), precision)
        checked = [*check.probes(source.max_length), *texts]
        with claimed.draft() as draft:
            _write(source, draft, precision, name)
            difference = check.compare(source, ExportedClassifier(draft), checked)
    return Export(Path(output), len(checked), difference)


def _exportable(classifier: Classifier, precision: str) -> TorchClassifier:
    if isinstance(classifier, ExportedClassifier):
        raise ModelError("This model is already exported. To export it in another way, give the model it came from.")
    if not isinstance(classifier, TorchClassifier):
        raise ModelError("Only a Hugging Face classifier, or a model hardened from one, has weights to export.")
    base = classifier.model.base
    obstacles = {
        "its answers depend on torch's random numbers, as those of dne and shield do": classifier.model.is_random,
        f"its base is a {base.config.model_type} {'decoder' if base.config.is_decoder else 'model'}, and export "
        f"covers the encoders {', '.join(FAMILIES)}": not ignores_padding(base),
        "its tokenizer has no fast form, and so needs transformers": not classifier.tokenizer.is_fast,
    }
    for obstacle, applies in obstacles.items():
        if applies:
            raise ModelError(f"Can't export this model: {obstacle}. Serve it with `load` or `pipeline`.")
    if precision == "int8" and not fast.covers(base):
        raise ModelError(
            "int8 covers unmodified BERT, RoBERTa, XLM-R, DistilBERT and ELECTRA models. Export this one in fp32."
        )
    return classifier


def _write(source: TorchClassifier, folder: Path, precision: str, name: str | None) -> None:
    model, tokenizer = source.model, source.tokenizer
    input_names = list(source.encoder.rows(["a"])[0])
    for own in export_folder.precisions(precision):
        graph = encoder_graph(model, input_names, own == "int8") if fast.covers(model.base) else traced_graph(source)
        _save_graph(graph, folder, *GRAPH_FILES[own])
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_truncation()
    backend.no_padding()
    backend.save(str(folder / export_folder.TOKENIZER_FILE), pretty=False)
    assert source.token_limit is not None
    network = Network(
        precision, source.members, source.serves, source.max_length, source.token_limit, source.mask_token
    )
    tokenization = Tokenization(
        input_names, source.encoder.pad_id, tokenizer.truncation_side, tokenizer.split_special_tokens
    )
    export_folder.write(folder, Exported(source.head, network, tokenization, source.serving), name)
    pins = "".join(f"{package}=={version(package)}\n" for package in SERVING_PACKAGES)
    (folder / export_folder.REQUIREMENTS_FILE).write_text(pins, encoding="utf-8")
    (folder / "README.md").write_text(_README, encoding="utf-8")


def _save_graph(graph: onnx.ModelProto, folder: Path, name: str, weights: str) -> None:
    """ONNX Runtime maps a file of weights into memory, so the embeddings of unseen words are never read."""
    for tensor in graph.graph.initializer:
        if tensor.ByteSize() > _INLINE_BYTES and tensor.HasField("raw_data"):
            set_external_data(tensor, weights)
    onnx.save_model(graph, folder / name)
