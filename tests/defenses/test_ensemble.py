import copy
import pickle

import pytest
import torch

from tests.tiny import FAMILIES, PAIRS, TEXTS, save_tiny_classifier, tiny_classifier, tiny_ensemble
from textattack_pad import PADConfig, PADEnsemble, PADError, load
from textattack_pad.runtime.classifier import TorchClassifier

every_family = pytest.mark.parametrize("family", FAMILIES)

# Written out here, so that the test doesn't lean on the table that it checks.
PROJECTIONS = {
    "distilbert": "transformer.layer.{}.attention.q_lin transformer.layer.{}.attention.k_lin",
    "mpnet": "encoder.layer.{}.attention.attn.q encoder.layer.{}.attention.attn.k",
    "deberta-v2": "encoder.layer.{}.attention.self.query_proj encoder.layer.{}.attention.self.key_proj",
    "albert": "encoder.albert_layer_groups.{}.albert_layers.0.attention.query "
    "encoder.albert_layer_groups.{}.albert_layers.0.attention.key",
}
BERT_PROJECTIONS = "encoder.layer.{}.attention.self.query encoder.layer.{}.attention.self.key"


def with_edited_weights(family, plugin, layer):
    model, _ = tiny_classifier(family)
    encoder = model.base_model
    if family == "albert":  # untie the depths first
        group = encoder.encoder.albert_layer_groups[0]
        encoder.encoder.albert_layer_groups = torch.nn.ModuleList(copy.deepcopy(group) for _ in range(3))
        model.config.num_hidden_groups = 3
    with torch.no_grad():
        if family == "modernbert":
            fused = encoder.layers[layer].attn.Wqkv
            fused.weight[:64] += torch.cat([plugin.query.weight, plugin.key.weight])
            fused.bias = torch.nn.Parameter(torch.cat([plugin.query.bias, plugin.key.bias, torch.zeros(32)]))
            return model
        paths = PROJECTIONS.get(family, BERT_PROJECTIONS).format(layer, layer).split()
        for path, delta in zip(paths, (plugin.query, plugin.key), strict=True):
            encoder.get_submodule(path).weight += delta.weight
            encoder.get_submodule(path).bias += delta.bias
    return model


@every_family
@pytest.mark.parametrize("layer", [0, 1, 2])
def test_a_member_equals_a_model_with_edited_weights(family, layer):
    ensemble = tiny_ensemble(family, layer=layer)
    inputs = TorchClassifier(ensemble).encode(TEXTS + PAIRS)
    logits, attention = ensemble(**inputs, output_attentions=True)
    for member, plugin in enumerate(ensemble.plugins):
        edited = with_edited_weights(family, plugin, layer)(**inputs, output_attentions=True)
        torch.testing.assert_close(logits[member], edited.logits, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(attention[member], edited.attentions[layer], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(ensemble.member_attention(inputs), attention)
    assert not torch.allclose(logits[0], logits[1], atol=1e-3)


@every_family
def test_zero_plugins_equal_the_base(family):
    ensemble = tiny_ensemble(family, adapter_rank=2)
    for weight in ensemble.plugin_state().values():
        weight.zero_()
    classifier = TorchClassifier(ensemble)
    expected = tiny_classifier(family)[0](**classifier.encode(TEXTS)).logits
    torch.testing.assert_close(classifier.member_logits(TEXTS), expected.expand(3, -1, -1), atol=1e-4, rtol=1e-4)


@every_family
def test_a_batch_equals_its_rows_run_singly(family):
    classifier = TorchClassifier(tiny_ensemble(family, labels="abc"))
    texts = TEXTS + PAIRS + TEXTS[:1] + ["good " * 200]
    singly = torch.cat([classifier.member_logits([text]) for text in texts], dim=1)
    torch.testing.assert_close(classifier.member_logits(texts), singly, atol=1e-4, rtol=1e-4)
    assert singly.shape == (3, len(texts), 3)


@every_family
def test_save_load_and_pickle_round_trip(family, tmp_path):
    base = save_tiny_classifier(tmp_path / "base", family)
    ensemble = PADEnsemble.from_base(base, PADConfig(members=2, layer=1, adapter_rank=2))
    for weight in ensemble.plugin_state().values():
        weight.normal_(std=0.2)
    ensemble.save_pretrained(tmp_path / "pad")
    expected, loaded = TorchClassifier(ensemble).member_logits(TEXTS), load(tmp_path / "pad", device="cpu")
    torch.testing.assert_close(loaded.member_logits(TEXTS), expected)
    torch.testing.assert_close(pickle.loads(pickle.dumps(loaded)).member_logits(TEXTS), expected)


@every_family
def test_the_callers_model_is_left_alone(family):
    base, tokenizer = tiny_classifier(family)
    modules, config = repr(base.train()), base.config.to_dict()
    ensemble = PADEnsemble.from_base(base, tokenizer=tokenizer).train()
    ensemble(**TorchClassifier(ensemble).encode(TEXTS)).logits.sum().backward()
    assert (repr(base), base.config.to_dict()) == (modules, config)
    assert all(module.training for module in base.modules())
    assert all(weight.requires_grad and weight.grad is None for weight in base.parameters())
    assert not any(module.training for module in ensemble.base.modules())
    assert next(ensemble.base.parameters()).data_ptr() == next(base.parameters()).data_ptr()


def test_unfit_models_and_settings_are_refused():
    with pytest.raises(PADError, match=r"'gpt2'.*Use one of: bert"):
        PADEnsemble.from_base(tiny_classifier("gpt2")[0])
    with pytest.raises(PADError, match="layers are 0 to 2"):
        tiny_ensemble(layer=3)
    with pytest.raises(PADError, match="from 1 to 32"):
        PADConfig(members=33)
    scores, _ = tiny_classifier(labels=["score"])
    scores.config.problem_type = "regression"
    with pytest.raises(PADError, match="regression"):
        PADEnsemble.from_base(scores)


@pytest.mark.parametrize("texts", ["one string", [None], [("a", "b", "c")], ["x" * 100_001], ["\ud800"]])
def test_bad_texts_are_refused(tiny_pad, texts):
    with pytest.raises(PADError):
        load(tiny_pad).predict(texts)


def test_a_plain_model_of_any_family_has_one_member(tmp_path):
    classifier = load(save_tiny_classifier(tmp_path, "gpt2"))
    assert classifier.member_logits(TEXTS).shape == (1, len(TEXTS), 2)
    assert classifier.predict([]) == []
