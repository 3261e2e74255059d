"""DNE's prediction: an ensemble over random mixtures of each token and its synonyms (Zhou et al., ACL 2021)."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textattack_pad.networks.families import head_of
from textattack_pad.networks.random_model import Backbone, RandomModel
from textattack_pad.settings.common import PADConfig

HULL_SIZE = 16
"""A token and its synonyms, at most."""
ABSENT = -1
DRAWS = 16


def mixed_embeddings(table: Tensor, hulls: Tensor, weights: Tensor) -> Tensor:
    """`Σ_j weights_j E[hulls_j]`, `[texts, L, width]`, from two tensors `[texts, L, slots]`."""
    flat = F.embedding_bag(
        hulls.clamp_min(0).flatten(0, 1), table, per_sample_weights=weights.flatten(0, 1), mode="sum"
    )
    return flat.unflatten(0, hulls.shape[:2])


def weighted_by_confidence(probabilities: Tensor) -> Tensor:
    """The mean of `[draws, texts, classes]`, with draw k weighted by `Σ_c (max p_k - p_kc)³`."""
    weights = (probabilities.amax(dim=-1, keepdim=True) - probabilities).pow(3).sum(dim=-1, keepdim=True) + 1e-30
    return (weights * probabilities).sum(dim=0) / weights.sum(dim=0)


def _pooled(logits: Tensor) -> Tensor:
    return weighted_by_confidence(logits.softmax(dim=-1)).clamp_min(1e-30).log()


class DNEModel(RandomModel):
    kind = "dne"
    retrains = True
    passes = DRAWS

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        super().__init__(base, tokenizer, config)
        hulls = torch.full((base.get_input_embeddings().num_embeddings, HULL_SIZE), ABSENT, dtype=torch.int32)
        hulls[:, 0] = torch.arange(len(hulls))
        self.hulls = nn.Parameter(hulls.to(base.device), requires_grad=False)
        """For each token: itself, its synonyms, and then `ABSENT`."""

    def answer(self, inputs: Mapping[str, Tensor], backbone: Backbone, draw: int | None) -> Tensor:
        weights, table = self.mixing_weights(inputs, draw).transpose(0, 1), self.base.get_input_embeddings().weight
        copies = {name: x.repeat_interleave(weights.shape[1], dim=0) for name, x in inputs.items()}
        embeddings = mixed_embeddings(table, self.hulls[copies["input_ids"]], weights.flatten(0, 1).to(table.dtype))
        answers = backbone(copies | {"inputs_embeds": embeddings})[1].unflatten(0, weights.shape[:2])
        draws = answers.transpose(0, 1)
        if not head_of(self.base).independent:
            return _pooled(draws)
        against_zero = _pooled(torch.stack([torch.zeros_like(draws), draws], dim=-1))  # each sigmoid as two classes
        return against_zero[..., 1] - against_zero[..., 0]

    def mixing_weights(self, inputs: Mapping[str, Tensor], draw: int | None) -> Tensor:
        """`[DRAWS, texts, L, HULL_SIZE]`. Normalised exponentials are Dirichlet with concentration 1."""
        ids = inputs["input_ids"]
        if draw is None:
            noise = self._steady_noise[ids.cpu()]
        else:
            noise = torch.ones(*ids.shape, DRAWS, HULL_SIZE)
            lengths = inputs["attention_mask"].sum(dim=1).tolist()
            for row, length, generator in zip(noise, lengths, self.generators(inputs, draw), strict=True):
                row[:length].exponential_(generator=generator)
        return F.normalize(noise.to(ids.device).movedim(2, 0) * (self.hulls[ids] != ABSENT), p=1, dim=-1)

    @cached_property
    def _steady_noise(self) -> Tensor:
        """Noise that depends on the token alone, so that the average moves only where an attacker changes a word."""
        return torch.empty(len(self.hulls), DRAWS, HULL_SIZE).exponential_(generator=torch.Generator().manual_seed(0))
