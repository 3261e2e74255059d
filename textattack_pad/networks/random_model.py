"""The base of models whose answers depend on noise."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import torch
import xxhash
from torch import Tensor

from textattack_pad.networks.defended_model import DefendedModel
from textattack_pad.networks.tokens import preferring_embeddings

Backbone = Callable[[Mapping[str, Tensor]], tuple[Tensor, Tensor]]


class RandomModel(DefendedModel, ABC):
    """Its noise is a function of the training seed, the text and a draw number, so every answer can be repeated.

    Draw 0 is what the model serves. Other numbers give fresh noise, and None gives scores averaged over the noise.
    """

    is_random = True

    @abstractmethod
    def answer(self, inputs: Mapping[str, Tensor], backbone: Backbone, draw: int | None) -> Tensor:
        """Logits `[texts, classes]`. `backbone` is the method of that name, or a faster form of it."""

    def backbone(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The base's last hidden state of the first token, and its logits."""
        output = self.base(**preferring_embeddings(inputs), output_hidden_states=True, return_dict=True)
        return output.hidden_states[-1][:, 0].float(), output.logits.float()

    def generators(self, inputs: Mapping[str, Tensor], draw: int) -> list[torch.Generator]:
        """A source of noise for each text, whatever its padding and its company."""
        seed = self.training_record.get("seed", 0)
        rows = zip(inputs["input_ids"], inputs["attention_mask"].bool(), strict=True)
        keys = (repr((seed, draw, ids[real].tolist())).encode() for ids, real in rows)
        return [torch.Generator().manual_seed(xxhash.xxh3_64_intdigest(key)) for key in keys]
