"""Plugins, and the weight-sharing views of a model that they are put into (PAD section 3.1)."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

INITIAL_STD = 0.02


class AttentionPlugin(nn.Module):
    """One member's `Linear_Q^m` and `Linear_K^m` (Eq. 7 and 8). Random, as equal members get no diversity gradient."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.query = nn.Linear(inputs, outputs)
        self.key = nn.Linear(inputs, outputs)
        for linear in (self.query, self.key):
            nn.init.normal_(linear.weight, std=INITIAL_STD)
            nn.init.zeros_(linear.bias)


class LowRankDelta(nn.Module):
    """A low-rank change to one linear layer. It starts at zero."""

    bias = None

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5 / 2)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    @property
    def weight(self) -> Tensor:
        return self.up @ self.down

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(F.linear(x, self.down), self.up)


class EmbeddingDelta(nn.Module):
    """A low-rank change to each token's embedding. It starts at zero."""

    def __init__(self, tokens: int, width: int, rank: int) -> None:
        super().__init__()
        self.directions = nn.Parameter(2 * torch.randn(rank, width) * width**-0.5)
        self.up = nn.Parameter(torch.zeros(tokens, rank))

    def forward(self, ids: Tensor) -> Tensor:
        return F.embedding(ids, self.up) @ self.directions


class PluggedLinear(nn.Module):
    """A linear layer, or an embedding table, plus deltas, which lie side by side over its first outputs."""

    def __init__(self, linear: Any, deltas: Sequence[nn.Module]) -> None:
        super().__init__()
        self.linear = linear
        self.deltas: Any = nn.ModuleList(deltas)

    def forward(self, x: Tensor) -> Tensor:
        return _add_to_first(self.linear(x), [delta(x) for delta in self.deltas], dim=-1)

    @property
    def weight(self) -> Tensor:
        """`W + Δ_W` of Eq. 7."""
        return _add_to_first(self.linear.weight, [delta.weight for delta in self.deltas], dim=0)

    @property
    def bias(self) -> Tensor | None:
        """`b + Δ_b` of Eq. 7."""
        changes = [delta.bias for delta in self.deltas if delta.bias is not None]
        if not changes:
            return self.linear.bias
        own = self.linear.bias
        return _add_to_first(changes[0].new_zeros(len(self.weight)) if own is None else own, changes, dim=0)


def _add_to_first(whole: Tensor, parts: list[Tensor], dim: int) -> Tensor:
    rest = whole.shape[dim] - sum(part.shape[dim] for part in parts)
    if rest:
        parts = [*parts, torch.zeros_like(whole.narrow(dim, 0, rest))]
    return whole + (parts[0] if len(parts) == 1 else torch.cat(parts, dim))


def frozen_view(model: Any) -> Any:
    """A frozen float32 model over the same weights, so that the caller's keeps its mode, type and device."""
    with torch.inference_mode(False):  # weights made in that mode can't be trained through or watched, so are copied
        shared = {
            id(weight): nn.Parameter(weight.clone() if weight.is_inference() else weight.detach(), requires_grad=False)
            for weight in model.parameters()
        }
        view = copy.deepcopy(model, shared).float().eval()
    if view.config.model_type == "albert":
        _list_albert_depths(view.base_model.encoder)
    return view


def _list_albert_depths(encoder: Any) -> None:
    """Give each depth its own entry in ALBERT's list of shared groups, so that a view can change one depth alone."""
    depths, groups = encoder.config.num_hidden_layers, encoder.albert_layer_groups
    encoder.albert_layer_groups = nn.ModuleList(groups[int(i / (depths / len(groups)))] for i in range(depths))
    encoder.config = copy.copy(encoder.config)
    encoder.config.num_hidden_groups = depths


def plugged_view(model: Any, deltas: Mapping[str, Sequence[nn.Module]]) -> Any:
    """`model` with deltas added to the linears at the given paths."""
    return replaced_view(
        model, {path: PluggedLinear(model.get_submodule(path), parts) for path, parts in deltas.items()}
    )


def shortened_view(model: Any, layers: str, depth: int) -> Any:
    """`model` with only the first `depth` of the layers listed at the path `layers`."""
    return replaced_view(model, {layers: model.get_submodule(layers)[:depth]})


def replaced_view(module: Any, replacements: Mapping[str, Any]) -> Any:
    """`module` with other submodules at the given paths. Only the modules on those paths are copied, shallowly."""
    if "" in replacements:
        return replacements[""]
    by_child: dict[str, dict[str, nn.Module]] = {}
    for path, replacement in replacements.items():
        child, _, rest = path.partition(".")
        by_child.setdefault(child, {})[rest] = replacement
    view = copy.copy(module)
    view._modules = module._modules | {
        name: replaced_view(module._modules[name], inner) for name, inner in by_child.items()
    }
    return view
