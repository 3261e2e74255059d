"""What every defended model shares: it knows its base, and is saved as a model folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from textattack_pad.errors import ModelError
from textattack_pad.networks.base_model import load_base, load_referenced, verified
from textattack_pad.networks.families import head_of
from textattack_pad.networks.peft_adapters import without_adapters
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.plugin import frozen_view
from textattack_pad.settings.common import PADConfig
from textattack_pad.storage import checkpoint
from textattack_pad.storage.fingerprints import BaseReference


def load_undefended(name: str | Path) -> tuple[Any, Any]:
    """A classifier to harden, and its tokenizer."""
    if checkpoint.is_defended(name):
        raise ModelError(f"{name} is already defended. Give its base model instead.")
    return load_base(str(name))


class DefendedModel(PlainModel):
    kind: ClassVar[str]
    """Names the class in a saved folder."""
    retrains: ClassVar[bool] = False
    """Whether the base's own weights are trained. Otherwise they are frozen, and the caller's model is untouched."""

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        base = without_adapters(base)
        head_of(base)
        rounded_to = None if base.dtype == torch.float32 else str(base.dtype).removeprefix("torch.")
        super().__init__(base if self.retrains else frozen_view(base), tokenizer, config)
        self._rounded_to = rounded_to
        self._origin = BaseReference.of(base, tokenizer, rounded_to) if self.retrains else None
        self._location: str | None = None
        self.training_record: dict[str, Any] = {}
        """Settings and results of the run that trained the model."""

    @property
    def origin(self) -> BaseReference:
        """The classifier that was hardened."""
        return self._origin or BaseReference.of(self.base, self.tokenizer, self._rounded_to)

    def undefended(self) -> Any:
        """That classifier, loaded."""
        return load_referenced(self.origin, self._location)[0].to(self.base.device) if self.retrains else self.base

    @classmethod
    def from_base(cls, base: Any, config: PADConfig | None = None, tokenizer: Any = None) -> Self:
        """An untrained defence on `base`: a Hub name, a folder, or a loaded model."""
        if isinstance(base, str | Path):
            base, tokenizer = load_undefended(base)
        return cls(base, tokenizer, config)

    @classmethod
    def from_pretrained(cls, folder: str | Path, base: Any = None) -> Self:
        """Open a saved folder or Hub repository. `base` says where the base is, if it has moved."""
        return cls.from_saved(checkpoint.read(folder), base)

    @classmethod
    def from_saved(cls, saved: checkpoint.SavedModel, base: Any = None) -> Self:
        if saved.kind != cls.kind:
            raise ModelError(f"{saved.location} holds a {saved.kind} model, not a {cls.__name__}. Open it with `load`.")
        if saved.retrained:
            backbone, tokenizer = verified(saved.retrained, *load_base(saved.location), saved.location)
        else:
            backbone, tokenizer = load_referenced(saved.base, saved.location, base)
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            model = cls(backbone, tokenizer, saved.config)
            saved.fill(model.plugin_state())
        moved = str(base) if isinstance(base, str | Path) else saved.base.name
        model._origin = replace(saved.base, name=moved) if cls.retrains else None
        model._rounded_to, model._location = saved.base.rounded_to, saved.location
        model.training_record, model.serving = saved.training, saved.serving
        return model

    def save_pretrained(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write the plugins, the config, a model card and `pad_wrapper.py`, but nothing of a frozen base."""
        origin = self.origin
        with checkpoint.new_folder(Path(folder), overwrite, origin.name) as draft:
            retrained = None
            if self.retrains:
                checkpoint.write_whole(draft, self.base, self.tokenizer)
                retrained = BaseReference.of(self.base, self.tokenizer)
            parts = (self.config, origin, self.training_record, self.plugin_state(), self.serving, retrained)
            checkpoint.write(draft, checkpoint.SavedModel(str(folder), self.kind, *parts))

    def plugin_state(self) -> dict[str, Tensor]:
        """The weights that the defence adds to the base."""
        return {name: weight.detach() for name, weight in self.named_parameters() if not name.startswith("base.")}

    def train(self, mode: bool = True) -> Self:
        """A frozen base keeps its dropout off."""
        super().train(mode)
        self.base.train(mode and self.retrains)
        return self


class RetrainedModel(DefendedModel):
    """A classifier whose own weights a defence has changed."""

    kind = "retrained"
    retrains = True
