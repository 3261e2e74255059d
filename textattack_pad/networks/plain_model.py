"""The interface that every model has, and an undefended classifier with it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import torch
import xxhash
from torch import Tensor, nn

from textattack_pad.models.serving import Serving
from textattack_pad.networks.families import FAMILIES, layers_path
from textattack_pad.networks.plugin import shortened_view
from textattack_pad.networks.pretrained import held_back_warnings
from textattack_pad.settings.common import PADConfig
from textattack_pad.storage import checkpoint
from textattack_pad.storage.fingerprints import BaseReference, fingerprint


class MemberOutput(NamedTuple):
    logits: Tensor
    """`[members, texts, classes]`"""
    attention: Tensor | None
    """`[members, texts, heads, L, L]` at the plugin layer, if asked for."""


class PlainModel(nn.Module):
    """A Hugging Face classifier, seen as an ensemble of one."""

    passes: ClassVar[int] = 1
    """How many times the base reads each text."""
    is_random: ClassVar[bool] = False
    """Whether it is a `RandomModel`."""
    serves: ClassVar[str] = "smooth"
    """As in `Classifier`."""

    def __init__(self, base: Any, tokenizer: Any = None, config: PADConfig | None = None) -> None:
        super().__init__()
        self.base = base
        self.tokenizer = tokenizer
        self.config = config or PADConfig(members=1)
        self.serving = Serving()
        """What `load` and the wrapper put around the module. Calling the module itself skips it."""
        text_config = base.config.get_text_config()
        self._borrows_pad = text_config.pad_token_id is None and tokenizer is not None
        if self._borrows_pad:  # decoders refuse a batch without a pad token
            spare = (tokenizer.pad_token_id, tokenizer.eos_token_id, tokenizer.unk_token_id, 0)
            text_config.pad_token_id = next(token for token in spare if token is not None)

    def member_models(self) -> list[Any]:
        """Each member as a Hugging Face classifier."""
        return [self.base]

    def identity(self) -> str:
        """Changes whenever the module's logits might."""
        return xxhash.xxh3_128_hexdigest(f"{fingerprint(self)}[{self.config.layer}, null]".encode())

    def undefended(self) -> Any:
        """The Hugging Face classifier that was hardened, if this is a defence."""
        return None

    @property
    def origin(self) -> BaseReference | None:
        """Where that classifier is."""
        return None

    def forward(self, output_attentions: bool = False, **inputs: Tensor) -> MemberOutput:
        ids = (
            inputs.get("input_ids") if self._borrows_pad and inputs.get("attention_mask", torch.ones(1)).all() else None
        )
        if ids is not None and (ids[:, -1] == self.base.config.get_text_config().pad_token_id).any():
            # A text really ends in the borrowed token. Given embeddings, a decoder doesn't take it for padding.
            inputs["inputs_embeds"] = self.base.get_input_embeddings()(inputs.pop("input_ids"))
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
        """Write an ordinary Hugging Face folder, with `pad_wrapper.py`."""
        with checkpoint.new_folder(Path(folder), overwrite, self.base.name_or_path) as draft:
            checkpoint.write_whole(draft, self.base, self.tokenizer, self.serving)
