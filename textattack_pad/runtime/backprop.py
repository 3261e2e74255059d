"""Views of a model that are quicker to train through."""

from typing import Any

import torch
from torch import Tensor, nn

from textattack_pad.networks.families import family_of, layers_path
from textattack_pad.networks.plugin import replaced_view
from textattack_pad.runtime import fast
from textattack_pad.runtime.kernels import Kernel, float_kernel, half_dtype


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, product: Kernel, transposed: Kernel) -> Tensor:
        ctx.transposed = transposed
        return product(x.contiguous())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(gradient.contiguous()), None, None


class _FrozenLinear(nn.Module):
    """Keeps its weights packed in both directions, where autocast would convert and lay them out on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias  # model code reads these
        self.dtype = half_dtype(linear.weight.device)
        self.product = float_kernel(linear.weight, linear.bias, self.dtype)
        self.transposed = float_kernel(linear.weight.T.contiguous(), None, self.dtype)

    def forward(self, x: Tensor) -> Tensor:
        return _FrozenProduct.apply(x.to(self.dtype), self.product, self.transposed)


class _FirstToken(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x[:, :1]


def packed_view(base: Any) -> Any:
    """A frozen `base` with its layers on the fast CPU kernels. Run it under `mixed_precision`."""
    if base.device.type != "cpu":
        return base
    layers = layers_path(base)
    modules = base.get_submodule(layers).named_modules(prefix=layers)
    return replaced_view(base, {path: _FrozenLinear(m) for path, m in modules if type(m) is nn.Linear})


def head_only_view(member: Any, base: Any) -> Any:
    """`member` with its last layer's largest products limited to the token that the head reads."""
    layout = family_of(base).layout
    if layout is None or not fast.covers(base):
        return member
    last = f"{layers_path(base)}.{base.config.num_hidden_layers - 1}"
    paths = [f"{last}.{layout.attention_output}", f"{last}.{layout.expand}"]
    return replaced_view(member, {path: nn.Sequential(_FirstToken(), member.get_submodule(path)) for path in paths})
