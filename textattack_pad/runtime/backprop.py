"""Quicker ways to take gradients through a model."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn

from textattack_pad.networks.families import family_of, layers_path
from textattack_pad.networks.plain_model import MemberOutput, PlainModel
from textattack_pad.networks.plugin import replaced_view
from textattack_pad.networks.tokens import preferring_embeddings
from textattack_pad.runtime import fast
from textattack_pad.runtime.kernels import PackedLinear, half_dtype, prefers_packing


def run_members(
    model: PlainModel, members: Sequence[Any], inputs: Mapping[str, Tensor], attention_rows: int = 0
) -> MemberOutput:
    """`model.run` with gradients, on the fast path where it applies, with attention for the first rows alone.

    `members` are views of a model whose dropout is off. `inputs_embeds`, if given, goes beside `input_ids`.
    """
    if not fast.covers(model.base):
        inputs = preferring_embeddings(inputs)
        if attention_rows >= len(inputs["attention_mask"]):
            return model.run(members, inputs, output_attentions=True)
        few = {name: rows[:attention_rows] for name, rows in inputs.items()}
        attention = model.member_attention(few, members) if attention_rows else None
        return MemberOutput(model.run(members, inputs).logits, attention)
    engine = fast.FastMembers.live(model, members)
    batch = engine.start(inputs)
    logits, _ = engine.head(engine.first_tokens(batch, range(len(members))))
    return MemberOutput(logits, engine.attention(batch.select(slice(attention_rows))) if attention_rows else None)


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
