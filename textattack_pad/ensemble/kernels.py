"""Matrix products on the fastest kernel that torch has for the device.

On x86, `nn.Linear` goes through MKL and lays its weights out anew on every call. The oneDNN operators that
`torch.compile` emits keep a packed copy, fuse the activation, and have bfloat16 and int8 forms.
They have no gradient.
"""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

Kernel = Callable[[Tensor], Tensor]

_TYPICAL_ROWS = 512  # only a hint for the packed layout
_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")


def has_fast_bf16() -> bool:
    """Whether this CPU multiplies bfloat16 in hardware. Emulated, it is slower than float32."""
    return _ONEDNN and torch.cpu._is_avx512_bf16_supported()


def has_fast_int8() -> bool:
    """Whether this CPU has VNNI. Without it, int8 products can saturate."""
    return _ONEDNN and torch.cpu._is_vnni_supported()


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
    if not (_ONEDNN and weight.is_cpu):
        return lambda x: F.gelu(F.linear(x, weight, bias)) if gelu else F.linear(x, weight, bias)
    if pack:
        weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    fused = ("gelu", [], "none") if gelu else ("none", [], "")
    product = torch.ops.mkldnn._linear_pointwise.default
    return lambda x: product(x, weight, bias, *fused)


def int8_kernel(weight: Tensor, bias: Tensor | None, gelu: bool = False) -> Kernel:
    """The same product with int8 weights (a scale per output) and inputs (a scale per call)."""
    weight = weight.detach().float()
    scales = weight.abs().amax(dim=1).clamp_min(1e-12) / 127
    packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round_().to(torch.int8), None)
    zeros = torch.zeros(len(scales), dtype=torch.long)
    bias = None if bias is None else bias.detach().float()
    fused = ("gelu", [], "none") if gelu else ("none", [], "")
    product = torch.ops.onednn.qlinear_pointwise.default

    def kernel(x: Tensor) -> Tensor:
        low, high = min(x.amin().item(), 0.0), max(x.amax().item(), 1e-6)
        step = (high - low) / 252  # the spare levels absorb rounding, so nothing needs clamping
        zero = round(-low / step) + 1
        levels = torch.add(x.new_tensor(zero), x, alpha=1 / step).round_().to(torch.uint8)
        return product(levels, step, zero, packed, scales, zeros, bias, 1.0, 0, x.dtype, *fused)

    return kernel


class _FastLinear(nn.Module):
    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias  # model code reads these
        self.dtype = dtype
        self.kernel = float_kernel(linear.weight, linear.bias, dtype)

    def forward(self, x: Tensor) -> Tensor:
        return self.kernel(x.to(self.dtype).contiguous()).to(x.dtype)


def accelerate_linears(model: nn.Module, precision: str = "fp32") -> nn.Module:
    """Put a model's CPU linear layers on the fast kernels, in place. It can't be trained or pickled afterwards.

    Inputs and outputs keep their type. "bf16" falls back to float32 on a CPU without hardware for it.
    """
    dtype = torch.bfloat16 if precision == "bf16" and has_fast_bf16() else torch.float32
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear and child.weight.is_cpu:
                setattr(parent, name, _FastLinear(child, dtype))
    return model
