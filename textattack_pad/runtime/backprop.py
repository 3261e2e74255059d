"""Views of a model that are quicker to train through."""

from typing import Any

import torch
from torch import Tensor, nn

from textattack_pad.networks.families import family_of, layers_path
from textattack_pad.networks.plugin import replaced_view
from textattack_pad.runtime import fast
from textattack_pad.runtime.kernels import PackedLinear, half_dtype, prefers_packing


class _FirstToken(nn.Module):
    """Cuts `[texts, L, width]` to `[texts, 1, width]`, so that the linear after it multiplies one token.

    The layer then adds that result to its residual, which still has L tokens, and broadcasting adds it to each of
    them. The first token comes out right. The others are wrong, but after the last layer nothing reads them.
    """

    def forward(self, x: Tensor) -> Tensor:
        return x[:, :1]


def packed_view(base: Any) -> Any:
    """A frozen `base` with its layers on the fast CPU kernels. Run it under `mixed_precision`."""
    if not prefers_packing(base.device):
        return base
    layers = layers_path(base)
    modules = base.get_submodule(layers).named_modules(prefix=layers)
    dtype = half_dtype(base.device)
    return replaced_view(base, {path: PackedLinear(m, dtype) for path, m in modules if type(m) is nn.Linear})


def head_only_view(member: Any, base: Any) -> Any:
    """`member` with its last layer's largest products limited to the token that the head reads."""
    layout = family_of(base).layout
    if layout is None or not fast.covers(base):
        return member
    last = f"{layers_path(base)}.{base.config.num_hidden_layers - 1}"
    paths = [f"{last}.{layout.attention_output}", f"{last}.{layout.expand}"]
    return replaced_view(member, {path: nn.Sequential(_FirstToken(), member.get_submodule(path)) for path in paths})
