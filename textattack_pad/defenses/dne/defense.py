"""DNE: Zhou et al., "Defense against Synonym Substitution-based Adversarial Attacks via Dirichlet Neighborhood
Ensemble", ACL 2021."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.data import Examples
from textattack_pad.defenses.defense import Defense, Step
from textattack_pad.defenses.dne.model import ABSENT, DNEModel
from textattack_pad.defenses.hulls import hull_weights, logits_in_hulls, synonym_hulls
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.text import Text

ASCENT_STEPS = 3
ASCENT_SIZE = 10.0
NEAR_CONCENTRATION = 1.0
FAR_CONCENTRATION = 0.5
_FAR_SLOTS = 32


def two_hop_hulls(hulls: Tensor) -> Tensor:
    """`hulls` with `_FAR_SLOTS` more columns, for the synonyms of each token's synonyms."""
    near = [[token for token in row if token != ABSENT] for row in hulls.tolist()]
    far = [list(dict.fromkeys(t for synonym in own for t in near[synonym] if t not in own)) for own in near]
    return torch.cat([hulls, hulls.new_tensor([(row + [ABSENT] * _FAR_SLOTS)[:_FAR_SLOTS] for row in far])], dim=1)


def drawn_log_weights(hulls: Tensor) -> Tensor:
    """The logarithms of gamma draws, whose softmax over a two-hop hull is Dirichlet."""
    concentration = torch.full(hulls.shape, NEAR_CONCENTRATION)
    concentration[..., -_FAR_SLOTS:] = FAR_CONCENTRATION
    return torch.distributions.Gamma(concentration, 1).sample().log().to(hulls.device)


class DNE(Defense):
    model_class = DNEModel
    trains_on_synonyms = True

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:
        model: Any = classifier.model
        hulls = synonym_hulls(classifier)
        model.hulls.detach().copy_(hulls)
        self.hulls = two_hop_hulls(hulls)

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        """Cross-entropy at a random mixture, plus its mean over the points that gradient ascent reaches from there."""
        inputs = classifier.encode(texts)
        hulls = self.hulls[inputs["input_ids"]]
        log_weights, losses, answers = drawn_log_weights(hulls).requires_grad_(), [], []
        for ascent in range(1 + ASCENT_STEPS):
            with mixed_precision(classifier.device):
                answers.append(logits_in_hulls(classifier.model.base, inputs, hulls, hull_weights(log_weights, hulls)))
            losses.append(classifier.loss(answers[-1][None], labels))
            if ascent < ASCENT_STEPS:
                (slope,) = torch.autograd.grad(losses[-1], log_weights, retain_graph=True)
                direction = F.normalize(slope.flatten(1), dim=1, eps=1e-30).view_as(slope)
                log_weights = (log_weights.detach() + ASCENT_SIZE * direction).requires_grad_()
        return Step(losses[0] + torch.stack(losses[1:]).mean(), answers[0][None], losses[0].item())
