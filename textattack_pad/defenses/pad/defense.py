"""PAD as published: Yang et al., "A Robustness Enhancement Ensemble Method via Promoting Attention Diversity"."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from textattack_pad.data import Examples
from textattack_pad.defenses.defense import Defense, Step, accuracy
from textattack_pad.defenses.pad.diversity import diversity
from textattack_pad.defenses.pad.model import PADEnsemble
from textattack_pad.runtime import fast
from textattack_pad.runtime.backprop import packed_view, run_members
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
    min_steps = 80
    _members: Sequence[Any] = ()

    def model_config(self) -> PADConfig:
        return PADConfig(self.settings.members, self.settings.layer or 0, self.settings.max_length)

    def warm_up(self, classifier: TorchClassifier, batches: Iterable[Sequence[Text]]) -> None:
        """Push the members apart on the diversity term alone, which needs no layer above the plugins.

        Between near-equal members the determinant is so flat that the noise of cross-entropy drowns its gradient.
        """
        if self.settings.diversity_weight == 0 or classifier.members == 1:
            return
        plugins = list(classifier.model.plugins.parameters())
        optimizer = torch.optim.Adam(plugins, lr=_WARM_UP_RATE)
        for texts in islice(cycle(batches), _WARM_UP_STEPS):
            inputs = classifier.encode(texts[:_WARM_UP_ROWS])
            volume = diversity(self.attention(classifier, inputs), inputs["attention_mask"])
            if volume >= _WARM_UP_TARGET:
                break
            (-volume.clamp_min(1e-30).log()).backward(inputs=plugins)
            optimizer.step()
            optimizer.zero_grad()

    def members(self, classifier: TorchClassifier) -> Sequence[Any]:
        """The members in their quickest form for training. Run them under `mixed_precision`."""
        self._members = self._members or classifier.model.members_over(packed_view(classifier.model.base))
        return self._members

    def attention(self, classifier: TorchClassifier, inputs: Mapping[str, Tensor]) -> Tensor:
        """The model's `member_attention`. Where the fast path applies, the layers below the plugins run only once."""
        model = classifier.model
        if not fast.covers(model.base):
            return model.member_attention(inputs)
        engine = fast.FastMembers.live(model, self.members(classifier))
        with mixed_precision(classifier.device):
            return engine.attention(engine.start(inputs))

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        inputs = classifier.encode(texts)
        with mixed_precision(classifier.device):
            logits, attention = run_members(classifier.model, self.members(classifier), inputs, len(texts))
        assert attention is not None
        cross_entropy = classifier.loss(logits, labels)  # Eq. 9
        reward, volume = self.diversity_reward(attention, inputs["attention_mask"])
        return Step(cross_entropy - reward, logits, cross_entropy.item(), volume)  # Eq. 14

    def diversity_reward(self, attention: Tensor, mask: Tensor) -> tuple[Tensor, float]:
        """`-λ L_PAD`, and the determinant to report."""
        measure = self.settings.diversity_measure
        measured = diversity(attention, mask, measure)
        volume = measured if measure == "det" else diversity(attention.detach(), mask)
        return self.settings.diversity_weight * measured, volume.item()

    def merit(self, classifier: TorchClassifier, held_out: Examples) -> float:
        """Eq. 14, with accuracy in place of cross-entropy."""
        reward = self.settings.diversity_weight * self.diversity(classifier, held_out.texts)
        return accuracy(classifier, held_out.texts, held_out.labels) + reward

    @torch.no_grad()
    def diversity(self, classifier: TorchClassifier, texts: Sequence[Text]) -> float:
        rows = (classifier.encode([text]) for text in texts[:_DIVERSITY_ROWS])
        return fmean(diversity(self.attention(classifier, row), row["attention_mask"]).item() for row in rows)
