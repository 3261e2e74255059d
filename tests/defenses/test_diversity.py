import numpy as np
import pytest
import torch

from tests.tiny import FAMILIES, TEXTS, tiny_ensemble
from textattack_pad.defenses.pad.defense import PAD
from textattack_pad.defenses.pad.diversity import diversity
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.settings.training import TrainSettings


def literal_loss(classifier, text, label, weight):
    """Eq. 9 to 14 for one unpadded text, symbol by symbol."""
    with torch.no_grad():
        logits, attention = classifier.model(**classifier.encode([text]), output_attentions=True)
    cross_entropy = np.mean([-member[0].log_softmax(-1)[label].item() for member in logits])  # Eq. 9
    summed = [sum(head.double().numpy() for head in member[0]) for member in attention]  # Eq. 10
    determinants = []
    for token in range(len(summed[0])):
        gathered = np.array([a[token] / np.linalg.norm(a[token]) for a in summed])  # Eq. 11
        determinants.append(np.linalg.det(gathered @ gathered.T))  # Eq. 12
    return cross_entropy + weight * -np.mean(determinants)  # Eq. 13 and 14


@pytest.mark.parametrize("family", FAMILIES)
def test_the_loss_on_a_padded_batch_is_the_papers(family, monkeypatch):
    monkeypatch.setattr("textattack_pad.runtime.kernels.has_fast_bf16", lambda: False)
    classifier, labels = TorchClassifier(tiny_ensemble(family, layer=1).train()), [1, 0, 0, 1, 1]
    step = PAD(TrainSettings(diversity_weight=7)).step(classifier, TEXTS, torch.tensor(labels))
    expected = np.mean([literal_loss(classifier, text, label, 7) for text, label in zip(TEXTS, labels, strict=True)])
    assert step.loss.item() == pytest.approx(expected, abs=1e-4)
    assert step.diversity > 0.001


def test_known_volumes():
    mask = torch.ones(1, 3)
    orthogonal = torch.eye(3)[:, None, None, None, :].expand(3, 1, 2, 3, 3)
    assert diversity(orthogonal, mask) == pytest.approx(1)
    assert diversity(orthogonal, mask, "logdet") == pytest.approx(0, abs=1e-4)
    equal = orthogonal[[0, 0, 0]]
    assert diversity(equal, mask) == pytest.approx(0, abs=1e-9)
    assert diversity(equal, mask, "logdet") == pytest.approx(np.log(3e-12), abs=1e-3)


@pytest.mark.parametrize("measure", ["det", "logdet"])
@pytest.mark.parametrize("tokens", [1, 2, 6])
@pytest.mark.parametrize("members_equal", [False, True])
def test_gradients_stay_finite_where_the_determinant_is_zero(measure, tokens, members_equal):
    scores = torch.randn(1 if members_equal else 3, 2, 4, 6, 6).expand(3, -1, -1, -1, -1).clone().requires_grad_()
    diversity(scores.softmax(-1), (torch.arange(6) < tokens).expand(2, -1), measure).backward()
    assert scores.grad.isfinite().all()
