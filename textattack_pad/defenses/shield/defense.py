"""SHIELD: Le et al., "Defending Textual Neural Networks against Multiple Black-Box Adversarial Attacks with
Stochastic Multi-Expert Patcher", ACL 2022."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from textattack_pad.data import Examples
from textattack_pad.defenses.defense import Defense, Step, accuracy
from textattack_pad.defenses.shield.model import EXPERTS, ShieldModel, gumbel
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.text import Text

LIKENESS_WEIGHT = 0.5
DROPOUT = 0.5  # on the state that the experts and the gate read
SHARPNESSES = (100.0, 10.0, 1.0, 0.1, 0.01)
_ACCURACY_TOLERANCE = 0.01
_ARCHITECTURE_ROWS = 4  # each costs a second-order pass for every expert


def likeness(gradients: Tensor) -> Tensor:
    """Mean cosine minus mean squared distance, over the pairs of rows of `[EXPERTS, numbers]`."""
    first, second = gradients[torch.triu_indices(EXPERTS, EXPERTS, 1, device=gradients.device)]
    return (F.cosine_similarity(first, second, dim=-1) - (first - second).square().sum(dim=-1)).mean()


class Shield(Defense):
    model_class = ShieldModel
    learning_rate = 3e-5
    own_learning_rates: ClassVar[dict[str, float]] = {"architecture": 0.1}
    epochs = 2
    min_steps = 300

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:
        self._held_out = held_out

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        """The experts and the gate learn from the training rows, and the architecture from validation rows."""
        model: Any = classifier.model
        with torch.no_grad(), mixed_precision(classifier.device):
            pooled = model.backbone(classifier.encode(texts))[0]
        pooled = F.dropout(pooled, DROPOUT)
        experts = model.expert_logits(pooled, model.architecture.detach())
        outputs = model.mix(pooled, experts, gumbel(len(texts), EXPERTS))[None]
        cross_entropy = classifier.loss(outputs, labels)
        (slope,) = torch.autograd.grad(self.architecture_loss(classifier), model.architecture)
        return Step(cross_entropy + (slope * model.architecture).sum(), outputs, cross_entropy.item())

    def architecture_loss(self, classifier: TorchClassifier) -> Tensor:
        """Validation cross-entropy, plus how alike the experts' gradients at the input are."""
        model: Any = classifier.model
        rows = self._held_out.take(torch.randperm(len(self._held_out))[:_ARCHITECTURE_ROWS].tolist())
        inputs, labels = classifier.encode(rows.texts), torch.tensor(rows.labels, device=classifier.device)
        embeddings = model.base.get_input_embeddings()(inputs["input_ids"]).requires_grad_()
        with mixed_precision(classifier.device), sdpa_kernel(SDPBackend.MATH):  # fused attention has no 2nd derivative
            pooled = F.dropout(model.backbone(inputs | {"inputs_embeds": embeddings})[0], DROPOUT)
        experts = model.expert_logits(pooled, model.architecture)
        losses = [classifier.loss(own[None], labels) for own in experts.unbind(dim=1)]
        gradients = torch.stack([torch.autograd.grad(loss, embeddings, create_graph=True)[0] for loss in losses])
        mixed = model.mix(pooled, experts, gumbel(len(labels), EXPERTS))
        return classifier.loss(mixed[None], labels) + LIKENESS_WEIGHT * likeness(gradients.flatten(1))

    def after_training(self, classifier: TorchClassifier, held_out: Examples) -> None:
        """Choose the most random gate that keeps validation accuracy."""
        sharpness = classifier.model.get_parameter("sharpness").detach()
        scores = {}
        for value in SHARPNESSES:
            sharpness.fill_(value)
            scores[value] = accuracy(classifier, held_out.texts, held_out.labels)
        sharpness.fill_(max(value for value in scores if scores[value] >= max(scores.values()) - _ACCURACY_TOLERANCE))
