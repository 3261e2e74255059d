"""The queries that a search saves by knowing its victim."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textattack_pad import PADModelWrapper, build_attack, load
from textattack_pad.attacks.parts.insight import Insight
from textattack_pad.repair import Repairer

CHUNKS = ("good", "GOOD", "gооd", "g00d", "go od", "☃", "☂", "dull", ".", "film " * 20)


@pytest.fixture(scope="module", params=[False, True], ids=["cut", "windows"])
def repaired(request, trained_base):
    classifier = load(trained_base, max_length=16)
    return classifier.with_serving(replace(classifier.serving, repairer=Repairer(), windows=request.param))


@given(st.lists(st.lists(st.sampled_from(CHUNKS), max_size=3).map(" ".join), min_size=8, max_size=16))
def test_texts_that_share_a_reading_get_the_same_answer(repaired, texts):
    first = {}
    for reading, answer in zip(Insight(repaired).readings(texts), repaired.probabilities(texts), strict=True):
        np.testing.assert_allclose(answer, first.setdefault(reading, answer), atol=1e-5)


def test_what_the_repair_or_the_tokenizer_makes_alike_is_one_query(repaired):
    assert len(set(Insight(repaired).readings(["good ☃", "GOOD ☂", "gооd ☃"]))) == 1
    ends = Insight(repaired).readings(["film " * 20 + word for word in ("good", "dull")])
    assert (ends[0] != ends[1]) == repaired.serving.windows


def test_gradients_spare_the_masking_of_a_long_text(trained_base, monkeypatch):
    text, classifier = "film story " * 14 + "good" + " plot cast" * 14, load(trained_base)
    label, start = classifier.predict([text])[0], text.index("good")
    slopes = Insight(classifier).slopes(text, label, 0, [(0, 4), (start, start + 4)])
    assert len(slopes) == 2 and slopes[1] > slopes[0] > 0
    assert Insight(PADModelWrapper(classifier, "labels")).slopes(text, label, 0, [(0, 4)]) == []

    def attack():
        return build_attack("deepwordbug", PADModelWrapper(classifier), min_similarity=-1).attack(text, label)

    guided = attack()
    monkeypatch.setattr(Insight, "slopes", lambda *_: [])
    assert guided.perturbed_result.output != label and guided.num_queries < attack().num_queries - 30
