from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textattack_pad.analysis.likelihood import samples
from textattack_pad.analysis.likelihood.samples import Sample, draw, text_samples, wordnet_samples
from textattack_pad.errors import DataError


def word_of(sample):
    return sample.text[sample.start : sample.end]


def test_wordnet_targets_are_lemmas_of_long_enough_examples():
    first = list(islice(wordnet_samples(), 50))
    assert Sample("she was able to program her computer", 8, 12) in first
    assert "able to swim" not in [sample.text for sample in first]


def test_own_texts_get_a_unique_content_word():
    texts = [
        "too short",
        "it was the dog and the dog and a cat",
        ("and so it is for them", "we were not in 1999 Paris"),
    ]
    assert [word_of(sample) for sample in text_samples(texts, 0)] == ["cat", "Paris"]


def test_a_long_text_is_cut_between_words():
    (sample,) = text_samples([" ".join(f"word{number}x" for number in range(5000))], 0)
    assert len(sample.text) <= samples.MAX_CHARACTERS and sample.text.endswith("x")


@given(st.lists(st.text(max_size=6), min_size=5, max_size=12).map(" ".join))
def test_any_text_gives_at_most_one_target_inside_it(text):
    found = list(text_samples([text], 1))
    assert len(found) <= 1 and all(word_of(sample)[0].isalpha() and sample.text == text for sample in found)


def test_draws_are_seeded_and_come_from_everywhere():
    assert draw(range(1000), 20, 0) == draw(range(1000), 20, 0) != draw(range(1000), 20, 1)
    assert max(draw(range(1000), 20, 0)) > 500
    assert sorted(draw(range(10), 99, 0)) == draw(range(10), None, 0) == list(range(10))


def test_too_few_and_too_many_are_refused(monkeypatch):
    with pytest.raises(DataError, match="at least 4"):
        draw(range(3), None, 0)
    monkeypatch.setattr(samples, "MAX_SAMPLES", 10)
    with pytest.raises(DataError, match="--num-examples"):
        draw(range(10**12), None, 0)
