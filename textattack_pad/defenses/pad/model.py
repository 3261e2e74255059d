"""The PAD ensemble as a torch module."""

from typing import Any

import torch
from torch import nn

from textattack_pad.errors import SettingError
from textattack_pad.networks.defended_model import DefendedModel
from textattack_pad.networks.families import family_of, layers_path
from textattack_pad.networks.plugin import AttentionPlugin, EmbeddingDelta, LowRankDelta, plugged_view
from textattack_pad.settings.common import PADConfig


class PADEnsemble(DefendedModel):
    """A frozen classifier and one query/key plugin per member (PAD section 3.1)."""

    kind = "ensemble"
    serves = "votes"

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        config = config or PADConfig()
        family = family_of(base)
        depth = base.config.num_hidden_layers
        if config.layer >= depth:
            raise SettingError(f"layer is {config.layer}, but this model's layers are 0 to {depth - 1}.")
        super().__init__(base, tokenizer, config)

        layers = layers_path(base)
        self._projections = [f"{layers}.{config.layer}.{name}" for name in family.projections]
        outputs, inputs = self.base.get_submodule(self._projections[0]).weight.shape
        width = outputs if len(self._projections) == 2 else outputs // 3
        self.plugins: Any = nn.ModuleList(AttentionPlugin(inputs, width) for _ in range(config.members))

        modules = self.base.get_submodule(layers).named_modules(prefix=layers, remove_duplicate=False)
        adapted = {path: m for path, m in modules if config.adapter_rank and isinstance(m, nn.Linear)}
        self._adapted = list(adapted)
        self.adapter = nn.ModuleList(
            LowRankDelta(linear.in_features, linear.out_features, config.adapter_rank) for linear in adapted.values()
        )
        if config.adapter_rank:
            table = self.base.get_input_embeddings()
            self._adapted.append(next(path for path, module in self.base.named_modules() if module is table))
            self.adapter.append(EmbeddingDelta(table.num_embeddings, table.embedding_dim, 2 * config.adapter_rank))
        self.to(base.device, torch.float32).eval()

    def member_models(self) -> list[Any]:
        return self.members_over(self.base)

    def members_over(self, base: Any) -> list[Any]:
        """Each member as a throwaway view over `base`, which is this ensemble's base or a view of it."""
        shared = plugged_view(base, {path: [d] for path, d in zip(self._adapted, self.adapter, strict=True)})
        query, key = self._projections[0], self._projections[-1]
        return [
            plugged_view(shared, {query: [p.query, p.key]} if query == key else {query: [p.query], key: [p.key]})
            for p in self.plugins
        ]
