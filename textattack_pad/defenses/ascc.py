"""ASCC: Dong et al., "Towards Robustness Against Natural Language Word Substitutions", ICLR 2021."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.data import Examples
from textattack_pad.defenses.defense import Defense, Step
from textattack_pad.defenses.hulls import hull_weights, logits_in_hulls, synonym_hulls
from textattack_pad.networks.defended_model import RetrainedModel
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.text import Text

INNER_STEPS = 5
INNER_RATE = 1.0
SPARSITY_WEIGHT = 10.0
DIVERGENCE_WEIGHT = 4.0


def divergence(clean_logits: Tensor, logits: Tensor) -> Tensor:
    """`KL(p(x) ‖ p(v))`, averaged over texts."""
    first, second = (x.float().log_softmax(dim=-1) for x in (clean_logits, logits))
    return F.kl_div(second, first, reduction="batchmean", log_target=True)


def inner_objective(clean_logits: Tensor, logits: Tensor, weights: Tensor, real: Tensor) -> Tensor:
    """What the inner attack raises: the divergence summed over texts, minus the entropy averaged over all tokens.

    `weights` is `[texts, L, slots]`, and `real` `[texts, L]` marks the tokens that aren't padding.
    """
    entropy = -(weights * weights.clamp_min(1e-12).log()).sum(dim=-1)
    return len(logits) * divergence(clean_logits, logits) - SPARSITY_WEIGHT * entropy[real.bool()].mean()


class ASCC(Defense):
    model_class = RetrainedModel
    learning_rate = 2e-5
    epochs = 1
    min_steps = 100
    trains_on_synonyms = True

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:
        self.hulls = synonym_hulls(classifier)

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        inputs, model = classifier.encode(texts), classifier.model
        hulls = self.hulls[inputs["input_ids"]]
        with mixed_precision(classifier.device):
            weights = self.worst_weights(classifier, inputs, hulls)
            model.train()
            outputs = model(**inputs).logits
            attacked = classifier.head.classes(logits_in_hulls(model.base, inputs, hulls, weights))
        clean, cross_entropy = classifier.head.classes(outputs[0]), classifier.loss(outputs, labels)
        return Step(cross_entropy + DIVERGENCE_WEIGHT * divergence(clean, attacked), outputs, cross_entropy.item())

    def worst_weights(
        self, classifier: TorchClassifier, inputs: Mapping[str, Tensor], hulls: Tensor, steps: int = INNER_STEPS
    ) -> Tensor:
        """Mixing weights `[texts, L, slots]` that raise the divergence and stay near the hulls' corners."""
        model, classes = classifier.model.eval(), classifier.head.classes
        with torch.no_grad():
            clean = classes(model(**inputs).logits[0])
        log_weights = torch.randn(hulls.shape, device=hulls.device).mul_(0.1).requires_grad_()
        optimizer = torch.optim.Adam([log_weights], lr=INNER_RATE, maximize=True)
        for _ in range(steps):
            weights = hull_weights(log_weights, hulls)
            attacked = classes(logits_in_hulls(model.base, inputs, hulls, weights))
            gain = inner_objective(clean, attacked, weights, inputs["attention_mask"])
            (log_weights.grad,) = torch.autograd.grad(gain, log_weights)
            optimizer.step()
        return hull_weights(log_weights.detach(), hulls)
