import random
from functools import cache

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.tiny import FAMILIES, FAST_FAMILIES, TEXTS, WORDS, tiny_classifier, tiny_ensemble
from textattack_pad.models.voting import vote
from textattack_pad.runtime import fast
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import has_fast_int8, int8_kernel, int8_kernel_after_gelu

sentences = st.lists(st.sampled_from([*WORDS, "xyzzy", "[PAD]", "?"]), max_size=70).map(" ".join)
batches = st.lists(sentences | st.tuples(sentences, sentences), min_size=1, max_size=12)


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


@pytest.mark.parametrize("seed", range(3))
def test_many_close_calls_keep_their_float32_labels(seed):
    """The head's bias puts the boundary in the thick of the texts."""
    chance = random.Random(seed)
    texts = [" ".join(chance.choices(WORDS, k=8)) for _ in range(1000)]
    classifier = TorchClassifier(tiny_ensemble())
    classifier.model.base.classifier.bias.detach().sub_(classifier.member_logits(texts).mean(dim=(0, 1)))
    assert classifier.predict(texts) == TorchClassifier(classifier.model, "fp32").predict(texts)


def test_a_decided_vote_skips_the_last_member():
    logits = TorchClassifier(tiny_ensemble()).member_logits(WORDS + TEXTS, until_decided=True)
    agreed = logits[0].argmax(dim=-1) == logits[1].argmax(dim=-1)
    assert agreed.any() and logits[2, :, 0].isnan().tolist() == agreed.tolist()


@pytest.mark.skipif(not has_fast_int8(), reason="needs AVX2")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_int8_product_is_close(dtype):
    torch.manual_seed(0)
    linear, x = torch.nn.Linear(64, 32), torch.randn(16, 64)
    torch.testing.assert_close(
        int8_kernel(linear.weight, linear.bias)(x.to(dtype)).float(), linear(x), atol=0.06, rtol=0
    )


@pytest.mark.skipif(not has_fast_int8(), reason="needs AVX2")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_int8_products_survive_outlying_features_and_tokens(dtype):
    torch.manual_seed(0)
    linear, norm, x = torch.nn.Linear(64, 32), torch.nn.LayerNorm(64), torch.randn(16, 64)
    norm.weight.data[3], linear.weight.data[:, 3] = 16, linear.weight.data[:, 3] / 64
    wide, tall = x.clone(), torch.nn.functional.gelu(x)
    wide[:, 3] *= 64
    tall[0] = 100 * tall[0].abs()
    kernels = (
        int8_kernel(linear.weight, linear.bias, after_norm=norm),
        int8_kernel_after_gelu(linear.weight, linear.bias),
    )
    for kernel, inputs in zip(kernels, (wide, tall), strict=True):
        torch.testing.assert_close(
            kernel(inputs.to(dtype, copy=True))[1:].float(), linear(inputs)[1:], atol=0.06, rtol=0
        )


@pytest.mark.skipif(not has_fast_int8(), reason="needs AVX2")
@pytest.mark.parametrize("rows", [1, 8, 600])
def test_int8_sums_never_saturate(rows):
    """Every input is at the top level, and the weights are as large as their neighbours allow."""
    torch.manual_seed(0)
    alone, x = torch.tensor([1.0, 0, 0, 1]).repeat(96), torch.ones(rows, 384)
    weight = torch.stack([alone, -alone, alone.roll(1), torch.tensor([1.0, 0]).repeat(192), torch.ones(384)])
    torch.testing.assert_close(int8_kernel(weight, None)(x), x @ weight.T, atol=0, rtol=0.01)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("family", FAMILIES)
def test_cuda_gives_the_answers_of_the_cpu(family):
    on_cpu, on_gpu = TorchClassifier(tiny_ensemble(family)), TorchClassifier(tiny_ensemble(family).cuda())
    torch.testing.assert_close(on_gpu.member_logits(TEXTS), on_cpu.member_logits(TEXTS), atol=1e-3, rtol=1e-3)
    assert on_gpu.predict(WORDS + TEXTS) == on_cpu.predict(WORDS + TEXTS)
