import json
import random

import pytest
import torch
import transformers
from hypothesis import settings

from tests.tiny import save_tiny_classifier, tiny_tokenizer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def small_scorers():
    """The tiny models know few words, so a scorer doesn't need the full vocabulary."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("textattack_pad.defenses.pad_plus.word_features.COMMON_ENOUGH", 5.0)
        yield


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    """The folder of a tiny random BERT classifier."""
    return save_tiny_classifier(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="session")
def tiny_pad(tmp_path_factory, tiny_base):
    """The folder of an untrained ensemble on `tiny_base`."""
    from textattack_pad import PADEnsemble

    ensemble = PADEnsemble.from_base(tiny_base)
    for weight in ensemble.plugin_state().values():
        weight.normal_(std=0.2)
    folder = tmp_path_factory.mktemp("pad")
    ensemble.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def reviews(tmp_path_factory):
    """A JSON Lines file of toy reviews, whose adjective gives the label."""
    chance = random.Random(0)
    adjectives = {"negative": ["bad", "dull", "awful", "poor"], "positive": ["good", "great", "fine", "lovely"]}
    path = tmp_path_factory.mktemp("data") / "reviews.jsonl"
    with path.open("w") as file:
        for _ in range(160):
            label = chance.choice(list(adjectives))
            first, second, third = chance.sample(["film", "plot", "cast", "story"], 3)
            adjective, link = chance.choice(adjectives[label]), chance.choice(["but", "and"])
            text = f"the {first} and the {second} was {adjective} {link} a slow {third}"
            print(json.dumps({"text": text, "label": label}), file=file)
    return path


@pytest.fixture(scope="session")
def trained_base(tmp_path_factory, tiny_base, reviews):
    """The folder of a tiny classifier that has learned `reviews`."""
    from textattack_pad import train

    folder = tmp_path_factory.mktemp("trained")
    train(tiny_base, reviews, folder, defense="none", epochs=25, learning_rate=3e-3)
    return folder


@pytest.fixture(scope="session")
def trained_pad(tmp_path_factory, trained_base, reviews):
    """The folder of a PAD ensemble on `trained_base`."""
    from textattack_pad import train

    folder = tmp_path_factory.mktemp("trained-pad")
    train(trained_base, reviews, folder, defense="pad", epochs=2)
    return folder


@pytest.fixture(scope="session")
def trained_plus(tmp_path_factory, trained_base, reviews):
    """The folder of the default defence on `trained_base`."""
    from textattack_pad import train

    folder = tmp_path_factory.mktemp("trained-plus")
    train(trained_base, reviews, folder, validation=reviews, epochs=2)
    return folder


@pytest.fixture(scope="session")
def helpers(tmp_path_factory):
    """Attack options that swap each large helper model for a tiny random one."""
    tokenizer, folders = tiny_tokenizer(token_types=False), {}
    sizes = {"vocab_size": len(tokenizer), "pad_token_id": 1}
    bert = sizes | {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    t5 = sizes | {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_layers": 1, "decoder_start_token_id": 1, "eos_token_id": 2}
    torch.manual_seed(0)
    agreeable = transformers.BertForSequenceClassification(
        transformers.BertConfig(**bert, id2label={0: "no", 1: "entailment"})
    )
    agreeable.classifier.bias.data[1] = 9
    models = {
        "masked_lm": transformers.BertForMaskedLM(transformers.BertConfig(**bert)),
        "paraphraser": transformers.T5ForConditionalGeneration(transformers.T5Config(**t5)),
        "nli_model": agreeable,
    }
    for option, model in models.items():
        folders[option] = str(tmp_path_factory.mktemp(option))
        model.save_pretrained(folders[option])
        tokenizer.save_pretrained(folders[option])
    return folders | {"similarity_model": folders["masked_lm"]}
