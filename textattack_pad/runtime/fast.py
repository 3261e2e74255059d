"""The fast path for classic post-norm encoders: the members' arithmetic without the work that changes no answer.

Tokens are packed without padding, the layers before the plugins run once for all members, and the last layer
computes only the token that the head reads.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.networks.families import FAMILIES
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.plugin import replaced_view
from textattack_pad.runtime.kernels import Kernel, float_kernel, prefers_packing
from textattack_pad.runtime.layers import LayerModules, head_modules, member_layers, widest_contrast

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
class Packing:
    """Converts between a right-padded batch, `[texts, L, width]`, and its real tokens end to end, `[rows, width]`."""

    mask: Tensor
    """`[texts, L]`, true on real tokens."""
    places: Tensor
    """Each row's place in the flattened batch. Spare rows may follow the real ones."""
    rows: Tensor
    """The row at each place. Padding repeats its text's last token."""

    @classmethod
    def of(cls, mask: Tensor) -> Self:
        places = mask.flatten().nonzero()[:, 0]
        if prefers_packing(mask.device):
            places = F.pad(places, (0, -len(places) % (_ROW_STEP if len(places) < 256 else 4 * _ROW_STEP)))
        return cls(mask, places, mask.flatten().cumsum(0) - 1)

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.places)

    def pad(self, packed: Tensor) -> Tensor:
        return packed.index_select(0, self.rows).unflatten(0, self.mask.shape)


@dataclass(frozen=True)
class Batch:
    """The hidden states of several texts."""

    hidden: Tensor
    packing: Packing

    @classmethod
    def of(cls, padded: Tensor, mask: Tensor) -> Self:
        packing = Packing.of(mask)
        return cls(packing.pack(padded), packing)

    def select(self, texts: Any) -> Batch:
        """`texts` is a slice, or a list of indices."""
        if texts == slice(None):
            return self
        return Batch.of(self.packing.pad(self.hidden)[texts], self.packing.mask[texts])


@dataclass(frozen=True)
class _Arithmetic:
    """The steps of a layer. `product` gives the kernel of a linear and its optional GELU, and `weight` its matrix."""

    heads: int
    dtype: torch.dtype
    product: Callable[[Any, bool], Kernel]
    weight: Callable[[Any], Tensor]

    def layer(self, batch: Batch, layer: LayerModules) -> Batch:
        packing = batch.packing
        queries, keys, values = (self._by_head(batch, linear) for linear in (layer.query, layer.key, layer.value))
        context = F.scaled_dot_product_attention(queries, keys, values, packing.mask[:, None, None])
        context = packing.pack(context.transpose(1, 2)).flatten(1)
        return Batch(self._after_attention(context, batch.hidden, layer), packing)

    def last_layer(self, batch: Batch, versions: Sequence[LayerModules]) -> Tensor:
        """The first token's output, `[versions, texts, width]`, under versions that differ in query and key alone.

        No token needs a key or a value. A query times the key's matrix scores the hidden states directly, and the
        value's matrix is applied after they have been averaged. The key's bias shifts all scores alike.
        """
        states, shared = batch.packing.pad(batch.hidden), versions[0]
        first = states[:, 0].contiguous()
        queries = (self.product(own.query, False)(first).unflatten(1, (self.heads, -1)) for own in versions)
        probes = torch.stack(
            [
                torch.einsum("thd,hdw->thw", query * query.shape[-1] ** -0.5, self._weight_by_head(own.key))
                for query, own in zip(queries, versions, strict=True)
            ],
            dim=1,
        )
        scores = torch.einsum("tvhw,tlw->tvhl", probes, states)
        shares = scores.masked_fill(~batch.packing.mask[:, None, None], -torch.inf).softmax(dim=-1)
        averages = torch.einsum("tvhl,tlw->tvhw", shares, states)
        context = torch.einsum("tvhw,hdw->vthd", averages, self._weight_by_head(shared.value)).flatten(2)
        context = context.flatten(0, 1) + shared.value.bias.to(self.dtype)
        return self._after_attention(context, first.repeat(len(versions), 1), shared).unflatten(0, (len(versions), -1))

    def attention(self, batch: Batch, layer: LayerModules) -> Tensor:
        """`[texts, heads, L, L]`"""
        queries, keys = self._by_head(batch, layer.query), self._by_head(batch, layer.key)
        scores = (queries @ keys.mT).float() * queries.shape[-1] ** -0.5
        return scores.masked_fill(~batch.packing.mask[:, None, None], -torch.inf).softmax(dim=-1)

    def _by_head(self, batch: Batch, linear: Any) -> Tensor:
        """The linear's outputs as `[texts, heads, L, width / heads]`."""
        padded = batch.packing.pad(self.product(linear, False)(batch.hidden))
        return padded.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def _weight_by_head(self, linear: Any) -> Tensor:
        return self.weight(linear).unflatten(0, (self.heads, -1))

    def _after_attention(self, context: Tensor, hidden: Tensor, layer: LayerModules) -> Tensor:
        hidden = self._norm(hidden + self.product(layer.attention_output, False)(context), layer.attention_norm)
        wide = self.product(layer.expand, True)(hidden)
        return self._norm(hidden + self.product(layer.contract, False)(wide), layer.output_norm)

    def _norm(self, x: Tensor, norm: Any) -> Tensor:
        return F.layer_norm(x, norm.normalized_shape, norm.weight.to(self.dtype), norm.bias.to(self.dtype), norm.eps)


class FastMembers:
    """Members of a model that `covers` accepts. It keeps nothing of one call for the next but weights."""

    def __init__(self, model: PlainModel, members: Sequence[Any], arithmetic: _Arithmetic) -> None:
        self._arithmetic, self._parting = arithmetic, model.config.layer
        self._encoder = members[0].base_model  # members share their embeddings
        self._stacks = member_layers(members)
        self._dense, self._activation, self._output = head_modules(model.base)

    @classmethod
    def snapshot(cls, model: PlainModel, dtype: torch.dtype, pack: bool = True) -> Self:
        """For inference. Each linear is merged with its plugins and deltas at its first use."""
        product = cache(lambda linear, gelu: float_kernel(linear.weight, linear.bias, dtype, gelu, pack))
        weight = cache(lambda linear: linear.weight.to(dtype))
        return cls(model, model.member_models(), _Arithmetic(_heads(model), dtype, product, weight))

    @classmethod
    def live(cls, model: PlainModel, members: Sequence[Any]) -> Self:
        """For gradients. It calls the modules of `members` themselves, and has no dropout."""

        def product(linear: Any, gelu: bool) -> Kernel:
            return partial(_with_gelu, linear) if gelu else linear

        return cls(model, members, _Arithmetic(_heads(model), torch.float32, product, lambda linear: linear.weight))

    def start(self, inputs: Mapping[str, Tensor]) -> Batch:
        """Everything that comes before the members differ, from right-padded inputs.

        `inputs_embeds`, if given, stands in for the embeddings of `input_ids`.
        """
        embed = self._encoder.embeddings
        if "inputs_embeds" in inputs:
            embed = replaced_view(embed, {"word_embeddings": lambda _: inputs["inputs_embeds"]})
        names = ["input_ids"] if self._encoder.config.model_type == "distilbert" else ["input_ids", "token_type_ids"]
        tokens = embed(**{name: inputs[name] for name in names if name in inputs})
        if hasattr(self._encoder, "embeddings_project"):  # small ELECTRA models
            tokens = self._encoder.embeddings_project(tokens)
        batch = Batch.of(tokens.to(self._arithmetic.dtype), inputs["attention_mask"].bool())
        for layer in self._stacks[0][: self._parting]:
            batch = self._arithmetic.layer(batch, layer)
        return batch

    def first_tokens(self, batch: Batch, members: Sequence[int]) -> Tensor:
        """The last hidden state of the token that the head reads: `[members, texts, width]`."""
        stacks = [self._stacks[member][self._parting :] for member in members]
        if len(stacks[0]) == 1:
            return self._arithmetic.last_layer(batch, [last for (last,) in stacks]).float()
        outputs = []
        for *lower, last in stacks:
            own = batch
            for layer in lower:
                own = self._arithmetic.layer(own, layer)
            outputs.append(self._arithmetic.last_layer(own, [last]))
        return torch.cat(outputs).float()

    def attention(self, batch: Batch) -> Tensor:
        """Each member's attention at the plugin layer: `[members, texts, heads, L, L]`."""
        return torch.stack([self._arithmetic.attention(batch, stack[self._parting]) for stack in self._stacks])

    def head(self, first_tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Logits `[..., outputs]`, and their spread `[...]`: the largest lead that such features could give."""
        features = self._activation(F.linear(first_tokens, self._dense.weight.float(), self._dense.bias.float()))
        logits = F.linear(features, self._output.weight.float(), self._output.bias.float())
        return logits, features.norm(dim=-1) * self._widest_contrast

    def backbone(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """As `RandomModel.backbone`."""
        (first_token,) = self.first_tokens(self.start(inputs), [0])
        return first_token, self.head(first_token)[0]

    @cached_property
    def _widest_contrast(self) -> float:
        return widest_contrast(self._output)


def _heads(model: PlainModel) -> int:
    return model.base.config.num_attention_heads


def _with_gelu(linear: Any, x: Tensor) -> Tensor:
    return F.gelu(linear(x))
