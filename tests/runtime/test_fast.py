import random
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.tiny import FAMILIES, FAST_FAMILIES, TEXTS, WORDS, tiny_classifier, tiny_ensemble
from textattack_pad.runtime import fast, kernels
from textattack_pad.runtime.backprop import packed_view, run_members
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.voting import vote

sentences = st.lists(st.sampled_from([*WORDS, "xyzzy", "[PAD]", "?"]), max_size=70).map(" ".join)
batches = st.lists(sentences | st.tuples(sentences, sentences), min_size=1, max_size=12)


@pytest.fixture(params=["AVX2", "AVX512"])
def packing(request, monkeypatch):
    """Each kind of float32 kernel, whichever this processor would get."""
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: request.param)
    monkeypatch.setattr(kernels, "has_fast_bf16", lambda: False)


@cache
def classifier_for(family, members, layer, rank):
    return TorchClassifier(tiny_ensemble(family, labels="abc", members=members, layer=layer, adapter_rank=rank))


@pytest.mark.parametrize("family", FAST_FAMILIES)
@given(texts=batches, members=st.sampled_from([1, 3, 4]), layer=st.integers(0, 2), rank=st.sampled_from([0, 2]))
def test_the_fast_path_equals_the_plain_one(family, texts, members, layer, rank):
    classifier = classifier_for(family, members, layer, rank)
    with torch.no_grad():
        plain = classifier.model(**classifier.encode(texts)).logits
    torch.testing.assert_close(classifier.member_logits(texts), plain, atol=2e-4, rtol=1e-3)
    assert vote(classifier.member_logits(texts, until_decided=True)).tolist() == vote(plain).tolist()
    assert classifier.predict(texts) == vote(plain).tolist()


@pytest.mark.parametrize("family", FAMILIES)
def test_which_families_it_covers(family):
    assert fast.covers(tiny_classifier(family)[0]) == (family in FAST_FAMILIES)


def test_a_modified_model_takes_the_plain_path():
    class Doubled(torch.nn.Linear):
        def forward(self, x):
            return 2 * super().forward(x)

    model, _ = tiny_classifier()
    model.classifier = Doubled(32, 2)
    assert not fast.covers(model)
    model, _ = tiny_classifier()
    model.config.hidden_act = "relu"
    assert not fast.covers(model)


def test_it_follows_changes_to_the_weights():
    classifier = TorchClassifier(tiny_ensemble())
    before = classifier.member_logits(TEXTS)
    classifier.model.plugin_state()["plugins.1.key.weight"].zero_()
    after = classifier.member_logits(TEXTS)
    assert torch.equal(before[0], after[0]) and not torch.allclose(before[1], after[1])


@pytest.mark.parametrize("precision", ["auto", "int8"])
@pytest.mark.parametrize("layer", [0, 2])
def test_close_calls_keep_their_float32_labels(precision, layer, monkeypatch):
    """The head's bias puts the boundary in the thick of the texts. Where need be, bfloat16 is emulated."""
    monkeypatch.setattr(kernels, "has_fast_bf16", lambda: True)
    chance = random.Random(layer)
    texts = [" ".join(chance.choices(WORDS, k=6)) for _ in range(400)]
    classifier = TorchClassifier(tiny_ensemble(layer=layer), precision)
    classifier.model.base.classifier.bias.detach().sub_(classifier.member_logits(texts).mean(dim=(0, 1)))
    exact = classifier.with_options(precision="fp32").predict(texts)
    assert vote(classifier.network_logits(texts, precision, False, 0).values).tolist() != exact
    assert classifier.predict(texts) == exact


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "electra", "albert"])
@pytest.mark.parametrize("layer", [0, 2])
def test_gradients_equal_the_plain_ones(family, layer, packing):
    classifier = classifier_for(family, 3, layer, 2)
    model, inputs = classifier.model, classifier.encode(TEXTS)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    real = inputs["attention_mask"][:2, None, :, None]

    def results(logits, attention):
        attention = attention[:, :2] * real
        loss = logits.sin().sum() + attention.square().sum()
        return logits, attention, torch.autograd.grad(loss, weights, materialize_grads=True)

    quick = run_members(model, model.members_over(packed_view(model.base)), inputs, attention_rows=2)
    torch.testing.assert_close(results(*quick), results(*model(**inputs, output_attentions=True)), atol=2e-3, rtol=2e-3)


def test_either_kind_of_kernel_gives_the_plain_logits(packing):
    classifier = TorchClassifier(tiny_ensemble(layer=1, adapter_rank=2))
    plain = classifier.model(**classifier.encode(TEXTS)).logits
    torch.testing.assert_close(classifier.member_logits(TEXTS), plain, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_decided_vote_skips_the_last_member(precision):
    logits = TorchClassifier(tiny_ensemble()).network_logits(WORDS + TEXTS, precision, True, 0).values
    agreed = logits[0].argmax(axis=-1) == logits[1].argmax(axis=-1)
    assert agreed.any() and not agreed.all() and np.isnan(logits[2, :, 0]).tolist() == agreed.tolist()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("family", FAMILIES)
def test_cuda_gives_the_answers_of_the_cpu(family):
    on_cpu, on_gpu = TorchClassifier(tiny_ensemble(family)), TorchClassifier(tiny_ensemble(family).cuda())
    torch.testing.assert_close(on_gpu.member_logits(TEXTS), on_cpu.member_logits(TEXTS), atol=1e-3, rtol=1e-3)
    assert on_gpu.predict(WORDS + TEXTS) == on_cpu.predict(WORDS + TEXTS)
