"""Where each model family keeps the modules that PAD works on. A new family is one row of `FAMILIES`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.errors import ModelError
from textattack_pad.models.head import Head

_UNLIMITED_LENGTH = 4096  # attention's memory grows with the square of this


@dataclass(frozen=True)
class Layout:
    """The rest of a classic post-norm encoder, which lets the fast path run it. Layer paths come first."""

    value: str
    attention_output: str
    attention_norm: str
    expand: str
    contract: str
    output_norm: str
    head_dense: str
    head_activation: Callable[[Tensor], Tensor]
    head_output: str


@dataclass(frozen=True)
class Family:
    layers: str
    """The list of layers, under `base_model`."""
    projections: tuple[str, ...]
    """The query and key linears within a layer, or one linear whose output starts with both."""
    layout: Layout | None = None


_BERT_PROJECTIONS = ("attention.self.query", "attention.self.key")
_BERT = Layout(
    value="attention.self.value",
    attention_output="attention.output.dense",
    attention_norm="attention.output.LayerNorm",
    expand="intermediate.dense",
    contract="output.dense",
    output_norm="output.LayerNorm",
    head_dense="bert.pooler.dense",
    head_activation=torch.tanh,
    head_output="classifier",
)
_ROBERTA = replace(_BERT, head_dense="classifier.dense", head_output="classifier.out_proj")
_DISTILBERT = Layout(
    value="attention.v_lin",
    attention_output="attention.out_lin",
    attention_norm="sa_layer_norm",
    expand="ffn.lin1",
    contract="ffn.lin2",
    output_norm="output_layer_norm",
    head_dense="pre_classifier",
    head_activation=torch.relu,
    head_output="classifier",
)

FAMILIES = {
    "bert": Family("encoder.layer", _BERT_PROJECTIONS, _BERT),
    "roberta": Family("encoder.layer", _BERT_PROJECTIONS, _ROBERTA),
    "xlm-roberta": Family("encoder.layer", _BERT_PROJECTIONS, _ROBERTA),
    "electra": Family("encoder.layer", _BERT_PROJECTIONS, replace(_ROBERTA, head_activation=F.gelu)),
    "distilbert": Family("transformer.layer", ("attention.q_lin", "attention.k_lin"), _DISTILBERT),
    "mpnet": Family("encoder.layer", ("attention.attn.q", "attention.attn.k")),
    "deberta-v2": Family("encoder.layer", ("attention.self.query_proj", "attention.self.key_proj")),  # and v3
    "albert": Family(
        "encoder.albert_layer_groups", ("albert_layers.0.attention.query", "albert_layers.0.attention.key")
    ),
    "modernbert": Family("layers", ("attn.Wqkv",)),
}


def family_of(model: Any) -> Family:
    model_type = model.config.model_type
    if model_type not in FAMILIES:
        raise ModelError(f"PAD can't add plugins to a {model_type!r} model. Use one of: {', '.join(FAMILIES)}.")
    return FAMILIES[model_type]


def layers_path(model: Any) -> str:
    """The list of layers, from the top of a classifier."""
    return f"{model.base_model_prefix}.{family_of(model).layers}"


def token_limit(model: Any, tokenizer: Any) -> int:
    """The most tokens that the model can read."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    if positions <= 0:  # relative positions set no limit
        return min(tokenizer.model_max_length, _UNLIMITED_LENGTH)
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    reserved = getattr(table, "padding_idx", None)  # RoBERTa's positions start after this index
    return min(tokenizer.model_max_length, positions if reserved is None else positions - reserved - 1)


def ignores_padding(model: Any) -> bool:
    """Whether padding is known to leave the logits as they are. Many families pool, convolve or count over it."""
    return model.config.model_type in FAMILIES and not model.config.is_decoder


def head_of(model: Any) -> Head:
    config = model.config
    if config.problem_type == "regression":
        raise ModelError(f"{model.name_or_path!r} is a regression model, which has no classes. Use a classifier.")
    names = [config.id2label[index] for index in range(config.num_labels)]
    return Head.of(names, config.problem_type == "multi_label_classification")
