"""The modules of a classic post-norm encoder, by their jobs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.networks.families import family_of, layers_path


class LayerModules(NamedTuple):
    """A linear's `weight` and `bias` include its plugins and deltas."""

    query: Any
    key: Any
    value: Any
    attention_output: Any
    attention_norm: Any
    expand: Any
    contract: Any
    output_norm: Any


def member_layers(members: Sequence[Any]) -> list[list[LayerModules]]:
    """Each member's layers. Members hold the same module wherever they don't differ."""
    family = family_of(members[0])
    paths = [*family.projections, *(getattr(family.layout, name) for name in LayerModules._fields[2:])]
    stacks = (member.get_submodule(layers_path(member)) for member in members)
    return [[LayerModules(*map(layer.get_submodule, paths)) for layer in stack] for stack in stacks]


def head_modules(base: Any) -> tuple[Any, Callable[[Tensor], Tensor], Any]:
    """The head's first linear, its activation, and the linear that gives the logits."""
    layout = family_of(base).layout
    assert layout is not None
    return base.get_submodule(layout.head_dense), layout.head_activation, base.get_submodule(layout.head_output)


def widest_contrast(output: Any) -> float:
    """The largest lead that features of length 1 could give one logit over another."""
    directions = F.pad(output.weight.detach().float(), (0, 0, 0, 1))  # a sigmoid's rival is the zero logit
    return torch.cdist(directions, directions).max().item()
