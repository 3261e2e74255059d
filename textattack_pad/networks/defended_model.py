"""What every defended model shares: it knows its base, and is saved as a model folder."""

from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from textattack_pad.errors import ModelError
from textattack_pad.networks.base_model import BaseReference, fingerprint, load_base, require_single_label
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.plugin import frozen_view
from textattack_pad.settings.common import PADConfig
from textattack_pad.storage import checkpoint


class DefendedModel(PlainModel):
    kind: ClassVar[str]
    """Names the class in a saved folder."""
    retrains: ClassVar[bool] = False
    """Whether the base's own weights are trained. Otherwise they are frozen, and the caller's model is untouched."""

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        require_single_label(base)
        super().__init__(base if self.retrains else frozen_view(base), tokenizer, config)
        self._origin = BaseReference.of(base) if self.retrains else None
        self.training_record: dict[str, Any] = {}
        """Settings and results of the run that trained the model."""

    @property
    def origin(self) -> BaseReference:
        """The classifier that was hardened."""
        return self._origin or BaseReference.of(self.base)

    def undefended(self) -> Any:
        """That classifier, loaded."""
        return self.origin.load()[0].to(self.base.device) if self.retrains else self.base

    @classmethod
    def from_base(cls, base: Any, config: PADConfig | None = None, tokenizer: Any = None) -> Self:
        """An untrained defence on `base`: a Hub name, a folder, or a loaded model."""
        if isinstance(base, str | Path):
            if checkpoint.is_defended(base):
                raise ModelError(f"{base} is already defended. Give its base model instead.")
            base, tokenizer = load_base(str(base))
        return cls(base, tokenizer, config)

    @classmethod
    def from_pretrained(cls, folder: str | Path, base: Any = None) -> Self:
        """Open a saved folder or Hub repository. `base` says where the base is, if it has moved."""
        return cls.from_saved(checkpoint.read(folder), base)

    @classmethod
    def from_saved(cls, saved: checkpoint.SavedModel, base: Any = None) -> Self:
        if saved.kind != cls.kind:
            raise ModelError(f"{saved.location} holds a {saved.kind} model, not a {cls.__name__}. Open it with `load`.")
        tokenizer = None
        if base is None:
            base, tokenizer = saved.load_backbone()
        elif isinstance(base, str | Path):
            base, tokenizer = load_base(str(base))
        saved.check_backbone(base)
        with torch.random.fork_rng(devices=[]):
            model = cls(base, tokenizer, saved.config)
        saved.fill(model.plugin_state())
        model._origin = saved.base if cls.retrains else None
        model.training_record, model.repairer = saved.training, saved.repairer
        return model

    def save_pretrained(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write the plugins, the config, a model card and `pad_wrapper.py`, but nothing of a frozen base."""
        with checkpoint.new_folder(Path(folder), overwrite) as draft:
            if self.retrains:
                self.base.save_pretrained(draft)
                self.tokenizer.save_pretrained(draft)
            retrained = fingerprint(self.base) if self.retrains else None
            parts = (self.config, self.origin, self.training_record, self.plugin_state(), self.repairer, retrained)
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
