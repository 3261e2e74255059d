"""PAD as published: Yang et al., "A Robustness Enhancement Ensemble Method via Promoting Attention Diversity"."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from typing import Any

import torch
from torch import Tensor

from textattack_pad.defenses.defense import Defense, Step, Validation, accuracy, mean_cross_entropy
from textattack_pad.defenses.pad.diversity import diversity
from textattack_pad.defenses.pad.model import PADEnsemble
from textattack_pad.runtime.backprop import head_only_view, packed_view
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.settings.common import PADConfig
from textattack_pad.text import Text

_DIVERSITY_ROWS = 32  # the measure averages over every token, so a few rows pin it down
_WARM_UP_TARGET = 0.1
_WARM_UP_STEPS = 100
_WARM_UP_ROWS = 8
_WARM_UP_RATE = 1e-3


class PAD(Defense):
    model_class = PADEnsemble
    learning_rate = 1e-3  # at the authors' 2e-5, the determinant takes many epochs to move
    epochs = 1
    min_steps = 80
    adapter_rank = 0
    _packed_base: Any = None

    def model_config(self) -> PADConfig:
        return PADConfig(self.settings.members, self.settings.layer or 0, self.settings.max_length, self.adapter_rank)

    def warm_up(self, classifier: TorchClassifier, batches: Iterable[Sequence[Text]]) -> None:
        """Push the members apart on the diversity term alone, which needs no layer above the plugins.

        Between near-equal members the determinant is so flat that the noise of cross-entropy drowns its gradient.
        """
        model = classifier.model
        if self.settings.diversity_weight == 0 or model.config.members == 1:
            return
        optimizer = torch.optim.Adam(model.get_submodule("plugins").parameters(), lr=_WARM_UP_RATE)
        for texts in islice(cycle(batches), _WARM_UP_STEPS):
            inputs = classifier.encode(texts[:_WARM_UP_ROWS])
            attention, mask = model.member_attention(inputs), inputs["attention_mask"]
            volume = diversity(attention, mask)
            if volume >= _WARM_UP_TARGET:
                break
            (-volume.clamp_min(1e-30).log()).backward()
            optimizer.step()
            optimizer.zero_grad()

    def members(self, classifier: TorchClassifier) -> list[Any]:
        """The members in their quickest form for training. Run them under `mixed_precision`."""
        model: Any = classifier.model
        self._packed_base = self._packed_base or packed_view(model.base)
        return [head_only_view(member, model.base) for member in model.members_over(self._packed_base)]

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        inputs = classifier.encode(texts)
        with mixed_precision(classifier.device):
            logits, attention = classifier.model.run(self.members(classifier), inputs, output_attentions=True)
        assert attention is not None
        cross_entropy = mean_cross_entropy(logits, labels)
        reward, volume = self.diversity_reward(attention, inputs["attention_mask"])
        return Step(cross_entropy - reward, logits, cross_entropy.item(), volume)  # Eq. 14

    def diversity_reward(self, attention: Tensor, mask: Tensor) -> tuple[Tensor, float]:
        """`-λ L_PAD`, and the determinant to report."""
        measure = self.settings.diversity_measure
        measured = diversity(attention, mask, measure)
        volume = measured if measure == "det" else diversity(attention.detach(), mask)
        return self.settings.diversity_weight * measured, volume.item()

    @torch.no_grad()
    def validate(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Sequence[int]) -> Validation:
        volumes = []
        for text in texts[:_DIVERSITY_ROWS]:
            inputs = classifier.encode([text])
            volumes.append(diversity(classifier.model.member_attention(inputs), inputs["attention_mask"]).item())
        return Validation(accuracy(classifier, texts, labels), sum(volumes) / len(volumes))

    def merit(self, validation: Validation) -> float:
        """Eq. 14, with accuracy in place of cross-entropy."""
        return validation.accuracy + self.settings.diversity_weight * (validation.diversity or 0)
