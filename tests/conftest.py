import json
import random

import pytest
from hypothesis import settings

from tests.tiny import save_tiny_classifier

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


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
