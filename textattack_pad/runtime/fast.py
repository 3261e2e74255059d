"""The fast path for classic post-norm encoders: the members' arithmetic without the work that changes no answer.

Deltas are merged into the weights, tokens are packed without padding, the layers before the plugins run once for
all members, and the last layer computes only the token that the head reads.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.networks.families import FAMILIES, family_of, layers_path
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.plugin import replaced_view
from textattack_pad.runtime.kernels import Kernel, float_kernel, int8_kernel, int8_kernel_after_gelu

_ROW_STEP = 8  # oneDNN compiles a kernel for each row count, so counts are rounded up


def covers(base: Any) -> bool:
    """Whether `base` is an unmodified transformers classifier whose arithmetic `FastMembers` reproduces."""
    config = base.config
    family = FAMILIES.get(config.model_type)
    return (
        family is not None
        and family.layout is not None
        and type(base).__module__.startswith("transformers.models.")
        and getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not config.is_decoder
        and not config.pruned_heads
        and all(type(module).__module__.startswith(("torch.nn.", "transformers.")) for module in base.modules())
    )


@dataclass(frozen=True)
class Packed:
    """The tokens of several texts, end to end."""

    hidden: Tensor
    """`[tokens, width]`, rounded up with spare rows."""
    lengths: list[int]

    @classmethod
    def of(cls, tokens: Tensor, lengths: list[int]) -> "Packed":
        step = _ROW_STEP if len(tokens) < 256 else 4 * _ROW_STEP
        return cls(F.pad(tokens, (0, 0, 0, -len(tokens) % step)), lengths)

    def select(self, texts: Sequence[int]) -> "Packed":
        if len(texts) == len(self.lengths):
            return self
        parts = self.hidden[: sum(self.lengths)].split(self.lengths)
        return Packed.of(torch.cat([parts[i] for i in texts]), [self.lengths[i] for i in texts])


@dataclass(frozen=True)
class _Layer:
    heads: int
    query: Kernel
    key: Kernel
    value: Kernel
    attention_output: Kernel
    attention_norm: Kernel
    expand: Kernel
    contract: Kernel
    output_norm: Kernel

    def __call__(self, batch: Packed, first_token_only: bool) -> Packed:
        hidden, lengths = batch.hidden, batch.lengths
        keys, values = self.key(hidden), self.value(hidden)
        if first_token_only:
            hidden = hidden[torch.tensor([0, *lengths[:-1]]).cumsum(0)]
        queries = self.query(hidden)

        def by_head(rows: Tensor, start: int, texts: int, length: int) -> Tensor:
            return rows[start : start + texts * length].view(texts, length, self.heads, -1).transpose(1, 2)

        # Neighbours of equal length form a batch that needs no mask. Each result overwrites its own queries.
        query_start = key_start = 0
        for length, run in groupby(lengths):
            texts, asking = len(list(run)), 1 if first_token_only else length
            query = by_head(queries, query_start, texts, asking)
            key, value = by_head(keys, key_start, texts, length), by_head(values, key_start, texts, length)
            query.copy_(F.scaled_dot_product_attention(query, key, value))
            query_start += texts * asking
            key_start += texts * length
        hidden = self.attention_norm(self.attention_output(queries).add_(hidden))
        return Packed(self.output_norm(self.contract(self.expand(hidden)).add_(hidden)), lengths)


class FastMembers:
    """A snapshot of a model's members at one precision. It keeps no state between calls."""

    def __init__(self, model: PlainModel, dtype: torch.dtype, int8: bool = False, pack: bool = True) -> None:
        base, family = model.base, family_of(model.base)
        layout = family.layout
        assert layout is not None
        self._dtype = dtype
        members = model.member_models()
        self._encoder = members[0].base_model  # members share their embeddings
        self._head_activation = layout.head_activation
        kernels: dict[Any, Kernel] = {}  # members share a kernel wherever they share a module

        def linear(module: Any, gelu: bool = False, after_gelu: bool = False, after_norm: Any = None) -> Kernel:
            if module not in kernels:
                weight, bias = module.weight, module.bias
                if not int8:
                    kernels[module] = float_kernel(weight, bias, dtype, gelu, pack)
                elif after_gelu:
                    kernels[module] = int8_kernel_after_gelu(weight, bias)
                else:
                    kernels[module] = int8_kernel(weight, bias, gelu, after_norm)
            return kernels[module]

        def norm(module: Any) -> Kernel:
            weight, bias = module.weight.detach().to(dtype), module.bias.detach().to(dtype)
            return lambda x: F.layer_norm(x, module.normalized_shape, weight, bias, module.eps)

        def layer(find: Callable[[str], Any]) -> _Layer:
            query, key = family.projections
            return _Layer(
                base.config.num_attention_heads,
                *(linear(find(name)) for name in (query, key, layout.value, layout.attention_output)),
                norm(find(layout.attention_norm)),
                linear(find(layout.expand), gelu=True, after_norm=find(layout.attention_norm)),
                linear(find(layout.contract), after_gelu=True),
                norm(find(layout.output_norm)),
            )  # type: ignore[call-arg]

        stacks = [
            [layer(module.get_submodule) for module in member.get_submodule(layers_path(base))] for member in members
        ]
        self._shared = stacks[0][: model.config.layer]
        self._own = [stack[model.config.layer :] for stack in stacks]
        dense, self._output = base.get_submodule(layout.head_dense), base.get_submodule(layout.head_output)
        self._dense = float_kernel(dense.weight, dense.bias, torch.float32)
        directions = F.pad(self._output.weight.float(), (0, 0, 0, 1))  # a sigmoid's rival is the zero logit
        self._widest_contrast = torch.cdist(directions, directions).max()

    def start(self, inputs: Mapping[str, Tensor]) -> Packed:
        """Everything that comes before the members differ, from right-padded inputs.

        `inputs_embeds`, if given, stands in for the embeddings of `input_ids`.
        """
        embed = self._encoder.embeddings
        if "inputs_embeds" in inputs:
            embed = replaced_view(embed, {"word_embeddings": lambda _: inputs["inputs_embeds"]})
        mask = inputs["attention_mask"].bool()
        names = ["input_ids"] if self._encoder.config.model_type == "distilbert" else ["input_ids", "token_type_ids"]
        tokens = embed(**{name: inputs[name] for name in names if name in inputs})[mask]
        if hasattr(self._encoder, "embeddings_project"):  # small ELECTRA models
            tokens = self._encoder.embeddings_project(tokens)
        batch = Packed.of(tokens.to(self._dtype), mask.sum(dim=1).tolist())
        for layer in self._shared:
            batch = layer(batch, first_token_only=False)
        return batch

    def first_token(self, batch: Packed, member: int) -> Tensor:
        """One member's last hidden state of the token that the head reads: `[texts, width]`."""
        layers = self._own[member]
        for layer in layers:
            batch = layer(batch, first_token_only=layer is layers[-1])
        return batch.hidden.float()

    def backbone(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """As `RandomModel.backbone`."""
        first_token = self.first_token(self.start(inputs), 0)
        return first_token, self.head(first_token)[0]

    def head(self, first_token: Tensor) -> tuple[Tensor, Tensor]:
        """Logits `[texts, outputs]`, and their spread `[texts]`: the largest lead that such features could give."""
        features = self._head_activation(self._dense(first_token))
        logits = F.linear(features, self._output.weight.float(), self._output.bias.float())
        return logits, features.norm(dim=-1) * self._widest_contrast
