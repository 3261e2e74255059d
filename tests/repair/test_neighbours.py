from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from textattack_pad.repair.neighbours import NeighbourIndex

words = st.text("abcd", min_size=1, max_size=7)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sets(words, min_size=1, max_size=10), st.text("abcd?", min_size=1, max_size=7), st.integers(1, 3))
def test_the_letter_sets_rule_out_no_true_neighbour(vocabulary, string, max_edits):
    index = NeighbourIndex(dict.fromkeys(vocabulary, -9.0))
    expected = {word for word in vocabulary if 0 < OSA.distance(string, word) <= max_edits}
    assert set(index.search(string, max_edits)) == expected


def test_an_edit_that_brings_in_a_letter_is_less_likely_than_a_swap():
    scores = NeighbourIndex({"form": -9.0, "frog": -9.0}).search("from", 1)
    assert scores["form"] > scores["frog"]
