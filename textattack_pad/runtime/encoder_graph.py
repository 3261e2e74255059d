"""The fast path of `fast.py` as an ONNX graph, for the same classic post-norm encoders.

Tokens run end to end without padding, and are laid out by text only for attention. Members differ in one layer's
query and key alone, so from there on they run as further texts through the same weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from torch.nn import functional as F

from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.runtime.graph import Graph, Value
from textattack_pad.runtime.layers import LayerModules, head_modules, member_layers, widest_contrast

_MASKED = -1e30


@dataclass(frozen=True)
class _Tokens:
    """Where the packed tokens lie in a padded batch."""

    mask: Value
    """`[texts, L]`, int32."""
    padded: Value
    """`[texts, L]`: the packed row at each place. Padding repeats its text's last token."""
    real: Value
    """`[tokens]`: each packed row's place in the flattened batch."""

    @classmethod
    def of(cls, graph: Graph, mask: Value) -> _Tokens:
        flat = graph.op("Reshape", mask, [-1])
        rows = graph.op("Sub", graph.op("CumSum", flat, 0), 1)
        return cls(
            graph.op("Cast", mask, to=onnx.TensorProto.INT32),
            graph.op("Reshape", rows, graph.op("Shape", mask)),
            graph.op("Reshape", graph.op("NonZero", flat), [-1]),
        )


@torch.no_grad()
def encoder_graph(model: PlainModel, input_names: Sequence[str], int8: bool = False) -> onnx.ModelProto:
    """The graph of a model that `fast.covers`. It takes the tokenizer's right-padded `input_names`.

    It gives `logits`, `[members, texts, classes]`, and their `spread`, `[members, texts]`, as `FastMembers.head` does.
    Where members are costly, because they part before the last layer, the further input `members` lists those to ask.
    """
    graph = Graph(int8)
    inputs = {name: graph.input(name, ["texts", "tokens"]) for name in input_names}
    config, stacks = model.base.config, member_layers(model.member_models())
    writer = _Writer(graph, config.hidden_size, config.num_attention_heads)
    tokens = _Tokens.of(graph, inputs["attention_mask"])
    hidden, sizes = writer.embeddings(model.member_models()[0].base_model, inputs, tokens)
    for depth, layer in enumerate(stacks[0]):
        parting = depth == model.config.layer and len(stacks) > 1
        versions = [stack[depth] for stack in stacks] if parting else [layer]
        last = depth == len(stacks[0]) - 1
        if last:
            contexts, hidden = writer.first_token_attention(hidden, tokens, versions)
        else:
            contexts = writer.attention(hidden, tokens, versions, sizes)
        context = contexts[0]
        if parting:
            asked = np.arange(len(stacks)) if last else graph.input("members", ["members"])
            copies = graph.op("Concat", graph.op("Shape", asked), [1], axis=0)
            stacked = graph.op("Concat", *(graph.op("Unsqueeze", own, [0]) for own in contexts), axis=0)
            context = graph.op("Flatten", graph.op("Gather", stacked, asked), axis=2)
            hidden = graph.op("Tile", hidden, copies)
            tokens = tokens if last else _Tokens.of(graph, graph.op("Tile", inputs["attention_mask"], copies))
        hidden, sizes = writer.rest_of_layer(context, hidden, layer), _feature_sizes(layer.output_norm)
    texts = graph.op("Shape", inputs["input_ids"], end=1)
    hidden = graph.op("Reshape", hidden, graph.op("Concat", [-1], texts, [config.hidden_size], axis=0))
    dense, activation, output = head_modules(model.base)
    features = writer.activation(activation, writer.linear(hidden, dense))
    lengths = graph.op("ReduceL2", features, [2], keepdims=0)
    return graph.finish(
        {
            "logits": (writer.linear(features, output), ["members", "texts", config.num_labels]),
            "spread": (graph.op("Mul", lengths, widest_contrast(output)), ["members", "texts"]),
        }
    )


@dataclass(frozen=True)
class _Writer:
    """Writes each part of the encoder. Hidden states are `[rows, width]`."""

    graph: Graph
    width: int
    heads: int

    def embeddings(self, encoder: Any, inputs: dict[str, Value], tokens: _Tokens) -> tuple[Value, np.ndarray | None]:
        """The first layer's input, and the sizes of its features."""
        op, tables, ids = self.graph.op, encoder.embeddings, inputs["input_ids"]

        def packed(table: Value) -> Value:
            return op("Gather", op("Reshape", table, [-1]), tokens.real)

        reserved = tables.position_embeddings.padding_idx
        if reserved is None:
            positions = op("CumSum", inputs["attention_mask"], 1, exclusive=1)
        else:  # RoBERTa counts on from its padding's id, and skips that token even within a text
            counted = op("Cast", op("Not", op("Equal", ids, reserved)), to=onnx.TensorProto.INT64)
            positions = op("Add", op("Mul", op("CumSum", counted, 1), counted), reserved)
        words = tables.word_embeddings(torch.arange(encoder.config.vocab_size, device=encoder.device))
        added = op("Gather", _array(tables.position_embeddings.weight), packed(positions))
        if encoder.config.model_type != "distilbert":
            types = packed(inputs["token_type_ids"]) if "token_type_ids" in inputs else 0
            added = op("Add", added, op("Gather", _array(tables.token_type_embeddings.weight), types))
        hidden = self.norm(self.graph.lookup(_array(words), packed(ids)), added, tables.LayerNorm)
        if words.shape[1] != self.width:  # small ELECTRA models
            return self.linear(hidden, encoder.embeddings_project), None
        return hidden, _feature_sizes(tables.LayerNorm)

    def attention(
        self, hidden: Value, tokens: _Tokens, versions: Sequence[LayerModules], sizes: np.ndarray | None
    ) -> list[Value]:
        """What attention gathers in each version of a layer. A key's bias shifts all scores alike, so it is dropped."""
        graph = self.graph
        linears = [versions[0].value, *(linear for layer in versions for linear in (layer.query, layer.key))]
        products = graph.products(hidden, [_array(linear.weight) for linear in linears], sizes)
        values, *rest = (graph.op("Gather", product, tokens.padded) for product in products)
        contexts = []
        for layer, queries, keys in zip(versions, rest[::2], rest[1::2], strict=True):
            bias = np.concatenate([_array(layer.query.bias), np.zeros(2 * self.width)])
            padded = graph.fused(
                "MultiHeadAttention",
                *(queries, keys, values, bias, tokens.mask),
                num_heads=self.heads,
                mask_filter_value=_MASKED,
            )
            contexts.append(graph.op("Gather", graph.op("Flatten", padded, axis=2), tokens.real))
        return contexts

    def first_token_attention(
        self, hidden: Value, tokens: _Tokens, versions: Sequence[LayerModules]
    ) -> tuple[list[Value], Value]:
        """`attention` for each text's first token alone, and that token's hidden state.

        As in the last layer of `fast.py`, no token needs a key or a value.
        """
        op, head_width = self.graph.op, self.width // self.heads
        states = op("Gather", hidden, tokens.padded)
        first = op("Gather", states, 0, axis=1)
        padding = op("Where", op("Cast", tokens.mask, to=onnx.TensorProto.BOOL), 0.0, _MASKED)
        padding = op("Unsqueeze", padding, [1])

        def by_head(x: Value, weights: np.ndarray | Value) -> Value:
            return op("Transpose", op("MatMul", op("Transpose", x, perm=[1, 0, 2]), weights), perm=[1, 0, 2])

        def split(linear: Any) -> np.ndarray:
            return _array(linear.weight).reshape(self.heads, head_width, self.width)

        values = op("Identity", split(versions[0].value).transpose(0, 2, 1))
        contexts = []
        for layer in versions:
            queries = op("Reshape", self.linear(first, layer.query), [-1, self.heads, head_width])
            probes = by_head(queries, split(layer.key) / head_width**0.5)
            shares = op("Softmax", op("Add", self.graph.fused("FusedMatMul", probes, states, transB=1), padding))
            contexts.append(op("Flatten", by_head(op("MatMul", shares, states), values), axis=1))
        return contexts, first

    def rest_of_layer(self, context: Value, hidden: Value, layer: LayerModules) -> Value:
        """Attention's shares sum to 1, so the value's bias passes through it, and is added with the output's."""
        graph, output = self.graph, layer.attention_output
        bias = F.linear(layer.value.bias, output.weight, output.bias)
        [attended] = graph.products(context, [_array(output.weight)])
        hidden = self.norm(attended, hidden, layer.attention_norm, bias)
        [wide] = graph.products(hidden, [_array(layer.expand.weight)], _feature_sizes(layer.attention_norm))
        wide = graph.fused("BiasGelu", wide, _array(layer.expand.bias))
        [narrow] = graph.products(wide, [_array(layer.contract.weight)], after_gelu=True)
        return self.norm(narrow, hidden, layer.output_norm, layer.contract.bias)

    def norm(self, x: Value, skipped: Value, norm: Any, bias: Any = None) -> Value:
        """ONNX Runtime's fused form of this, `SkipLayerNormalization`, is slower on a CPU."""
        op = self.graph.op
        total = op("Add", x if bias is None else op("Add", x, _array(bias)), skipped)
        return op("LayerNormalization", total, _array(norm.weight), _array(norm.bias), epsilon=norm.eps)

    def linear(self, x: Value, linear: Any) -> Value:
        """In float32, for products that are made once a text."""
        return self.graph.op("Add", self.graph.op("MatMul", x, _array(linear.weight).T), _array(linear.bias))

    def activation(self, function: Any, x: Value) -> Value:
        if function is F.gelu:
            return self.graph.fused("Gelu", x)
        return self.graph.op({torch.tanh: "Tanh", torch.relu: "Relu"}[function], x)


def _array(weight: torch.Tensor) -> np.ndarray:
    return weight.detach().float().cpu().numpy()


def _feature_sizes(norm: Any) -> np.ndarray:
    """How far each of a layer norm's outputs stands out from the typical one."""
    size = np.abs(_array(norm.weight)) + np.abs(_array(norm.bias))
    return (size / np.median(size)).clip(1)
