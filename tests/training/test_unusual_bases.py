"""Every kind of base is hardened, or refused before the work."""

import numpy as np
import peft
import pytest
import transformers

from tests.tiny import TEXTS, save_tiny_classifier, tiny_classifier
from textattack_pad import PADError, load, train
from textattack_pad.data import Examples, read_examples
from textattack_pad.defenses.other_labels import OtherLabels
from textattack_pad.training.loop import Loop

QUICK = {"epochs": 1, "num_examples": 16}


def saved(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def multi_label(trained_base, tmp_path_factory):
    """Its first two labels are those of `reviews`."""
    source = load(trained_base)
    model, tokenizer = tiny_classifier(labels=("negative", "positive", "other"))
    model.config.problem_type, head = "multi_label_classification", source.model.base.classifier
    model.bert.load_state_dict(source.model.base.bert.state_dict())
    model.classifier.weight.data[:2] = head.weight - head.weight.flip(0)
    model.classifier.bias.data[:2] = head.bias - head.bias.flip(0)
    return saved(tmp_path_factory.mktemp("multi-label"), model, tokenizer)


@pytest.mark.parametrize("defense", ["pad-plus", "pad", "ascc", "dne", "shield", "none"])
def test_a_multi_label_model_is_trained_on_the_caught_label(multi_label, reviews, tmp_path, defense):
    result = train(multi_label, reviews, tmp_path, defense=defense, catch="negative", diversity_weight=0, **QUICK)
    assert list(result.validation.after.classes) == ["not negative", "negative"]
    assert result.accuracy > 0.9 or defense == "shield"  # whose new head needs more than one step
    classifier = load(tmp_path)
    assert classifier.probabilities(TEXTS).shape == (len(TEXTS), 3) and classifier.catch == 0


def test_its_other_labels_are_held_still(multi_label, reviews, tmp_path, monkeypatch):
    texts, options = read_examples(reviews).texts, {"catch": "negative", "defense": "none", "epochs": 4}

    def drift(folder):
        train(multi_label, reviews, folder, **options)
        return np.abs(load(folder).member_logits(texts) - load(multi_label).member_logits(texts))[..., 1:].mean()

    monkeypatch.setattr("textattack_pad.defenses.none.FineTuning.merit", lambda *_: 0)
    held = drift(tmp_path / "held")
    monkeypatch.setattr(OtherLabels, "drift", lambda *_: 0)
    assert held < 0.7 * drift(tmp_path / "free")


def test_without_a_caught_label_it_is_fine_tuned_on_all_but_not_hardened(multi_label, reviews, tmp_path):
    with pytest.raises(PADError, match="--catch"):
        train(multi_label, reviews, tmp_path)
    train(multi_label, reviews, tmp_path, defense="none", epochs=6, learning_rate=3e-3)
    rows = read_examples(reviews).sample(5, 0)
    assert load(tmp_path).predict(rows.texts) == [[label] for label in rows.labels]


@pytest.mark.parametrize("defense", ["pad-plus", "dne", "none"])
def test_a_single_logit_is_trained_as_two_classes(multi_label, reviews, tmp_path, defense):
    source, (model, tokenizer) = load(multi_label).model.base, tiny_classifier(labels=["positive"])
    model.load_state_dict({k: v[1:2] if "classifier" in k else v for k, v in source.state_dict().items()})
    result = train(saved(tmp_path / "base", model, tokenizer), reviews, tmp_path / "out", defense=defense, **QUICK)
    rows = read_examples(reviews).sample(5, 0)
    assert result.accuracy > 0.9 and load(tmp_path / "out").predict(rows.texts) == rows.labels


@pytest.mark.parametrize("defense", ["pad-plus", "ascc", "none"])
def test_a_peft_folder_is_a_base(trained_base, reviews, tmp_path, defense):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(trained_base)
    adapter = saved(tmp_path / "adapter", peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS")))
    train(adapter, reviews, tmp_path / "out", defense=defense, diversity_weight=0, **QUICK)
    rows = read_examples(reviews).sample(5, 0)
    assert load(tmp_path / "out").predict(rows.texts) == rows.labels


def test_a_slow_tokenizer_is_enough(trained_base, reviews, tmp_path, monkeypatch):
    vocabulary = load(trained_base).tokenizer.get_vocab()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    slow = transformers.BertTokenizer(tmp_path / "vocab.txt", model_max_length=64)
    monkeypatch.setattr("textattack_pad.networks.pretrained._load_tokenizer", lambda *_: slow)
    assert train(trained_base, reviews, tmp_path / "out", **QUICK).accuracy > 0.9
    assert not load(tmp_path / "out").tokenizer.is_fast


@pytest.mark.parametrize("defense", ["pad-plus", "pad", "ascc", "dne", "shield"])
def test_a_decoder_is_refused_before_the_first_step(tmp_path, monkeypatch, defense):
    monkeypatch.setattr(Loop, "fit", None)
    rows = Examples(TEXTS, [1, 0, 0, 1, 1], ("negative", "positive"))
    with pytest.raises(PADError, match="gpt2"):
        train(save_tiny_classifier(tmp_path / "base", "gpt2"), rows, tmp_path / "out", defense=defense)


def test_a_decoder_is_fine_tuned(reviews, tmp_path):
    base = save_tiny_classifier(tmp_path / "base", "gpt2")
    assert train(base, reviews, tmp_path / "out", defense="none", epochs=15, learning_rate=5e-3).accuracy > 0.8
