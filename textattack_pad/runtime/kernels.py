"""Matrix products on the fastest kernel that torch has for the device.

On x86, `nn.Linear` goes through MKL, which is the faster choice with AVX2 but leaves AMD's AVX-512 unused. There
the oneDNN operators that `torch.compile` emits win: they keep a packed copy of the weights, fuse the activation, and
have a bfloat16 form.
"""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

Kernel = Callable[[Tensor], Tensor]

_TYPICAL_ROWS = 512  # only a hint for the packed layout
_GELU: tuple[str, list[float], str] = ("gelu", [], "none")  # name, scalars and approximation of a fused operation
_NO_ACTIVATION: tuple[str, list[float], str] = ("none", [], "")
_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")


def has_fast_bf16() -> bool:
    """Whether this CPU multiplies bfloat16 in hardware. Emulated, it is slower than float32."""
    return _ONEDNN and torch.cpu._is_avx512_bf16_supported()


def prefers_packing(device: torch.device) -> bool:
    """Whether oneDNN's packed products beat `nn.Linear`. With AVX2 alone, a fused GELU slows them by a third."""
    return _ONEDNN and device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"


def half_dtype(device: torch.device) -> torch.dtype:
    """The device's fast 16-bit type, or float32 where it has none."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if device.type == "cpu" and has_fast_bf16() else torch.float32


@contextmanager
def mixed_precision(device: torch.device) -> Iterator[None]:
    """For training: matrix products in bfloat16 where the hardware has it, which needs no loss scaling."""
    if device.type == "cuda":
        with torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported(including_emulation=False)):
            yield
    elif device.type == "cpu" and has_fast_bf16():
        with torch.autocast("cpu", torch.bfloat16), sdpa_kernel(SDPBackend.MATH):  # the fused backward pass is slower
            yield
    else:
        yield


def float_kernel(
    weight: Tensor, bias: Tensor | None, dtype: torch.dtype, gelu: bool = False, pack: bool = True
) -> Kernel:
    """`x @ weight.T + bias` in `dtype`. Packing costs a copy of the weights and doubles the speed on short inputs."""
    weight = weight.detach().to(dtype)
    bias = None if bias is None else bias.detach().to(dtype)
    if not prefers_packing(weight.device):
        return lambda x: F.gelu(F.linear(x, weight, bias)) if gelu else F.linear(x, weight, bias)
    if pack:
        weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    fused = _GELU if gelu else _NO_ACTIVATION
    product = torch.ops.mkldnn._linear_pointwise.default
    return lambda x: product(x, weight, bias, *fused)


class PackedLinear(nn.Module):
    """A frozen linear layer on `float_kernel`. Gradients pass through it to its inputs.

    Its weights stay packed in `dtype`, where autocast would convert them and lay them out on every call.
    """

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias  # model code reads these
        self.dtype = dtype
        self.product = float_kernel(linear.weight, linear.bias, dtype)

    @cached_property
    def transposed_product(self) -> Kernel:
        return float_kernel(self.weight.T.contiguous(), None, self.dtype)

    def forward(self, x: Tensor) -> Tensor:
        """The result has the type of `x`, or `dtype` under autocast."""
        result = _PackedProduct.apply(x.to(self.dtype), self)
        return result if torch.is_autocast_enabled("cpu") else result.to(x.dtype)


class _PackedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, linear: PackedLinear) -> Tensor:
        ctx.linear = linear
        return linear.product(x.contiguous())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.linear.transposed_product(gradient.contiguous()), None


def accelerate_linears(model: nn.Module, precision: str = "fp32") -> nn.Module:
    """Put a model's CPU linear layers on the fast kernels, in place. They can't be trained or pickled afterwards.

    Inputs and outputs keep their type. "bf16" falls back to float32 on a CPU without hardware for it.
    """
    dtype = torch.bfloat16 if precision == "bf16" and has_fast_bf16() else torch.float32
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear and prefers_packing(child.weight.device):
                setattr(parent, name, PackedLinear(child, dtype))
    return model
