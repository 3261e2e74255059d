"""The ONNX graph of a family that the fast path doesn't cover, traced from transformers' own code."""

import copy
import tempfile
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from textattack_pad.errors import ModelError, first_line
from textattack_pad.networks.plugin import PluggedLinear, replaced_view
from textattack_pad.networks.pretrained import held_back_warnings
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.graph import OPSET

_EXAMPLE = ["a film", "a much longer film than that"]  # with padding, or the trace might leave out the mask


class _Members(nn.Module):
    def __init__(self, members: Sequence[Any], input_names: Sequence[str]) -> None:
        super().__init__()
        self.members, self._input_names = nn.ModuleList(members), input_names

    def forward(self, *tables: Tensor) -> Tensor:
        inputs = dict(zip(self._input_names, tables, strict=True))
        return torch.stack([member(**inputs, return_dict=True).logits for member in self.members])


def traced_graph(classifier: TorchClassifier) -> onnx.ModelProto:
    """It takes the tokenizer's right-padded inputs, and gives `logits`, `[members, texts, outputs]`."""
    encoder = classifier.encoder
    inputs = encoder.pad(encoder.rows(_EXAMPLE), classifier.device)
    axes = {name: {0: "texts", 1: "tokens"} for name in inputs} | {"logits": {1: "texts"}}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"), held_back_warnings():
        file = Path(folder, "traced.onnx")
        try:
            with torch.no_grad():
                torch.onnx.export(
                    _Members(_merged(classifier.model.member_models()), list(inputs)).eval(),
                    tuple(inputs.values()),
                    file,
                    input_names=list(inputs),
                    output_names=["logits"],
                    dynamic_axes=axes,
                    opset_version=OPSET,
                    dynamo=False,
                )
        except RuntimeError as error:
            raise ModelError(
                f"torch can't write this model as an ONNX graph ({first_line(error)}). Serve it with `load`."
            ) from error
        return onnx.load(file)


def _merged(members: Sequence[Any]) -> list[Any]:
    """The members with their plugins and deltas added into the weights. What they share stays shared."""

    @cache
    def merge(plugged: PluggedLinear) -> nn.Module:
        plain: Any = plugged
        while isinstance(plain, PluggedLinear):
            plain = plain.linear
        merged = copy.copy(plain)
        merged._parameters = dict(plain._parameters)
        if isinstance(plain, nn.Embedding):
            merged.weight = nn.Parameter(plugged(torch.arange(plain.num_embeddings, device=plain.weight.device)))
        else:
            merged.weight = nn.Parameter(plugged.weight)
            merged.bias = None if plugged.bias is None else nn.Parameter(plugged.bias)
        return merged

    def outermost(module: nn.Module, prefix: str = "") -> dict[str, nn.Module]:
        found: dict[str, nn.Module] = {}
        for name, child in module._modules.items():  # `named_children` would skip ALBERT's repeated layers
            if isinstance(child, PluggedLinear):
                found[prefix + name] = merge(child)
            elif child is not None:
                found |= outermost(child, f"{prefix}{name}.")
        return found

    return [replaced_view(member, outermost(member)) for member in members]
