"""SHIELD's head: a randomly gated mixture of experts on a frozen encoder (Le et al., ACL 2022)."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
import transformers
from torch import Tensor, nn

from textattack_pad.errors import ModelError
from textattack_pad.networks.plain_model import MemberOutput
from textattack_pad.networks.random_model import Backbone, RandomModel
from textattack_pad.settings.common import PADConfig

EXPERTS = 5
DEPTHS = (1, 2, 3)
_AVERAGED_DRAWS = 64


def gumbel(*shape: int, generator: torch.Generator | None = None) -> Tensor:
    return -torch.empty(shape).exponential_(generator=generator).clamp_min(1e-20).log()


def _network(inputs: int, width: int, classes: int, depth: int) -> nn.Module:
    hidden = [part for n in range(depth - 1) for part in (nn.Linear(width if n else inputs, width), nn.ReLU())]
    return nn.Sequential(*hidden, nn.Linear(width if hidden else inputs, classes))


class ShieldModel(RandomModel):
    kind = "shield"
    network_width: ClassVar[int | None] = None
    """By default, the encoder's."""

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        super().__init__(base, tokenizer, config)
        self.require_encoder()
        width, classes = base.config.hidden_size, base.config.num_labels
        self.networks = nn.ModuleList(
            _network(width, self.network_width or width, classes, depth) for _ in range(EXPERTS) for depth in DEPTHS
        )
        self.architecture = nn.Parameter(torch.randn(EXPERTS, len(DEPTHS)))
        """Each expert's softmax weights over its networks."""
        self.gate = nn.Linear(EXPERTS * classes + width, EXPERTS)
        nn.init.ones_(self.gate.bias)  # a gate near 0 would silence the experts and their gradients
        self.sharpness = nn.Parameter(torch.ones(()), requires_grad=False)
        """τ. The higher it is, the more nearly one random expert decides."""
        self.to(base.device, torch.float32).eval()

    def require_encoder(self) -> None:
        config = self.base.config
        if (
            config.is_decoder
            or config.is_encoder_decoder
            or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING
        ):
            raise ModelError(
                f"shield reads a text from its first token's state, which in a {config.model_type} model doesn't sum "
                "up the text. Give an encoder such as BERT, or use --defense adv."
            )

    def served_logits(self, pooled: Tensor) -> Tensor:
        """`[texts, EXPERTS, classes]`, from each expert's likeliest network alone."""
        chosen = enumerate(self.architecture.argmax(dim=-1).tolist())
        return torch.stack([self.networks[expert * len(DEPTHS) + index](pooled) for expert, index in chosen], dim=1)

    def expert_logits(self, pooled: Tensor, architecture: Tensor) -> Tensor:
        """`[texts, EXPERTS, classes]`, from each expert's soft mixture of its networks, as in training."""
        outputs = torch.stack([network(pooled) for network in self.networks], dim=1).unflatten(1, architecture.shape)
        return (architecture.softmax(dim=-1)[..., None] * outputs).sum(dim=2)

    def mix(self, pooled: Tensor, experts: Tensor, noise: Tensor) -> Tensor:
        """The mean of `q_k w_k o_k`, with `q = softmax(τ(w + G))`. `noise` is `[..., texts, EXPERTS]`."""
        gate = self.gate(torch.cat([experts.flatten(1), pooled], dim=1))
        chosen = (self.sharpness * (gate + noise.to(gate.device))).softmax(dim=-1)
        return ((chosen * gate)[..., None] * experts).mean(dim=-2)

    def answer(self, inputs: Mapping[str, Tensor], backbone: Backbone, draw: int | None) -> Tensor:
        pooled = backbone(inputs)[0]
        if draw is None:
            noise = gumbel(_AVERAGED_DRAWS, 1, EXPERTS, generator=torch.Generator().manual_seed(0))
        else:
            noise = torch.stack([gumbel(1, EXPERTS, generator=g) for g in self.generators(inputs, draw)], dim=1)
        return self.mix(pooled, self.served_logits(pooled), noise).mean(dim=0)

    def forward(self, output_attentions: bool = False, **inputs: Tensor) -> MemberOutput:
        """Logits averaged over the noise."""
        attention = self.member_attention(inputs) if output_attentions else None
        return MemberOutput(self.answer(inputs, self.backbone, None)[None], attention)


class NarrowShieldModel(ShieldModel):
    """What a `shield` folder of format 1 holds: narrow networks, served as their soft mixture."""

    kind = "narrow-shield"
    network_width = 128

    def require_encoder(self) -> None:
        """A stored model opens on whatever base it was trained on."""

    def served_logits(self, pooled: Tensor) -> Tensor:
        return self.expert_logits(pooled, self.architecture)
