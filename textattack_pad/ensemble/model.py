"""The ensemble as a torch module, and a plain classifier with the same interface."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import xxhash
from torch import Tensor, nn

from textattack_pad.config import PADConfig
from textattack_pad.ensemble import checkpoint
from textattack_pad.ensemble.architectures import FAMILIES, family_of, layers_path
from textattack_pad.ensemble.base_model import BaseReference, fingerprint, load_base, require_single_label
from textattack_pad.ensemble.plugin import (
    AttentionPlugin,
    EmbeddingDelta,
    LowRankDelta,
    frozen_view,
    plugged_view,
    shortened_view,
)
from textattack_pad.ensemble.pretrained import held_back_warnings
from textattack_pad.errors import ModelError, SettingError
from textattack_pad.repair import Repairer


class MemberOutput(NamedTuple):
    logits: Tensor
    """`[members, texts, classes]`"""
    attention: Tensor | None
    """`[members, texts, heads, L, L]` at the plugin layer, if asked for."""


class PlainModel(nn.Module):
    """A Hugging Face classifier, seen as an ensemble of one."""

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        super().__init__()
        self.base = base
        self.tokenizer = tokenizer
        self.config = config or PADConfig(members=1)
        self.repairer: Repairer | None = None
        """Mends each text before it is tokenized."""

    def member_models(self) -> list[Any]:
        """Each member as a Hugging Face classifier."""
        return [self.base]

    def identity(self) -> str:
        """Changes whenever the model's answers might."""
        rest = json.dumps([self.config.layer, self.repairer and self.repairer.to_json()], sort_keys=True)
        return xxhash.xxh3_128_hexdigest((fingerprint(self) + rest).encode())

    def forward(self, output_attentions: bool = False, **inputs: Tensor) -> MemberOutput:
        return self.run(self.member_models(), inputs, output_attentions)

    def run(self, models: Sequence[Any], inputs: Mapping[str, Tensor], output_attentions: bool = False) -> MemberOutput:
        if not output_attentions:
            return MemberOutput(torch.stack([model(**inputs, return_dict=True).logits for model in models]), None)
        with held_back_warnings():  # fused attention gives way to the eager kind, as intended
            outputs = [model(**inputs, output_attentions=True, return_dict=True) for model in models]
        index = self.config.layer * getattr(self.base.config, "inner_group_num", 1)
        return MemberOutput(
            torch.stack([output.logits for output in outputs]),
            torch.stack([output.attentions[index] for output in outputs]),
        )

    def member_attention(self, inputs: Mapping[str, Tensor], models: Sequence[Any] | None = None) -> Tensor:
        """Attention at the plugin layer, `[members, texts, heads, L, L]`, without running the layers above it."""
        models = models or self.member_models()
        if self.base.config.model_type in FAMILIES.keys() - {"albert"}:  # ALBERT counts its depths in its config
            models = [shortened_view(model, layers_path(model), self.config.layer + 1) for model in models]
        attention = self.run(models, inputs, output_attentions=True).attention
        assert attention is not None
        return attention

    @torch.no_grad()
    def attention_maps(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """The attention of the base and then of each plugged member: `[1 + plugins, texts, heads, L, L]`."""
        plugged = [member for member in self.member_models() if member is not self.base]
        return self.member_attention(inputs, [self.base, *plugged])

    def save_pretrained(self, folder: str | Path, overwrite: bool = False) -> None:
        with checkpoint.new_folder(Path(folder), overwrite) as draft:
            self.base.save_pretrained(draft)
            self.tokenizer.save_pretrained(draft)


class PADEnsemble(PlainModel):
    """A frozen classifier and one query/key plugin per member (PAD section 3.1)."""

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        config = config or PADConfig()
        family = family_of(base)
        require_single_label(base)
        depth = base.config.num_hidden_layers
        if config.layer >= depth:
            raise SettingError(f"layer is {config.layer}, but this model's layers are 0 to {depth - 1}.")
        super().__init__(frozen_view(base), tokenizer, config)
        self.training_record: dict[str, Any] = {}
        """Settings and results of the run that trained the plugins."""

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
            self.adapter.append(EmbeddingDelta(*table.weight.shape, 2 * config.adapter_rank))
        self.to(base.device, torch.float32).eval()

    @classmethod
    def from_base(cls, base: Any, config: PADConfig | None = None, tokenizer: Any = None) -> "PADEnsemble":
        """Untrained plugins on `base`: a Hub name, a folder, or a loaded model, which is left as it is."""
        if isinstance(base, str | Path):
            base, tokenizer = load_base(str(base))
        return cls(base, tokenizer, config)

    @classmethod
    def from_pretrained(cls, folder: str | Path, base: Any = None) -> "PADEnsemble":
        """Open a saved folder or Hub repository. `base` says where the base is, if it has moved."""
        saved = checkpoint.read(folder)
        tokenizer = None
        if base is None:
            base, tokenizer = saved.load_base()
        elif isinstance(base, str | Path):
            base, tokenizer = load_base(str(base))
        if fingerprint(base) != saved.base.fingerprint:
            raise ModelError(
                f"The plugins in {folder} were trained on a different base: the weights of {base.name_or_path!r} "
                "don't match their fingerprint. Use the original base, or train the plugins again."
            )
        with torch.random.fork_rng(devices=[]):
            ensemble = cls(base, tokenizer, saved.config)
        saved.fill(ensemble.plugin_state())
        ensemble.training_record, ensemble.repairer = saved.training, saved.repairer
        return ensemble

    def save_pretrained(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write the plugins, the config, a model card and `pad_wrapper.py`, but nothing of the base."""
        with checkpoint.new_folder(Path(folder), overwrite) as draft:
            parts = (self.config, BaseReference.of(self.base), self.training_record, self.plugin_state(), self.repairer)
            checkpoint.write(draft, checkpoint.SavedEnsemble(str(folder), *parts))

    def plugin_state(self) -> dict[str, Tensor]:
        return {name: weight.detach() for name, weight in self.named_parameters() if not name.startswith("base.")}

    def member_models(self) -> list[Any]:
        """Each member as a Hugging Face classifier: a throwaway view over the shared weights."""
        shared = plugged_view(self.base, {path: [d] for path, d in zip(self._adapted, self.adapter, strict=True)})
        query, key = self._projections[0], self._projections[-1]
        return [
            plugged_view(shared, {query: [p.query, p.key]} if query == key else {query: [p.query], key: [p.key]})
            for p in self.plugins
        ]

    def train(self, mode: bool = True) -> "PADEnsemble":
        """The frozen base keeps its dropout off."""
        super().train(mode)
        self.base.eval()
        return self
