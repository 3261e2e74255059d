from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_pad.data import Examples
from textattack_pad.errors import PADError

EXAMPLES = Examples([f"text {row}" for row in range(20)], [row % 2 for row in range(20)], ("no", "yes"))
seeded = settings(derandomize=True, deadline=None, database=None)


@seeded
@given(st.integers(1, 30), st.integers(0, 99))
def test_a_sample_is_a_prefix_of_every_larger_one(count, seed):
    sample = EXAMPLES.sample(count, seed)
    assert sample.rows == EXAMPLES.sample(None, seed).rows[:count]
    assert sample == EXAMPLES.take(sample.rows)


@seeded
@given(st.integers(0, 19), st.integers(0, 99))
def test_a_split_is_a_partition(count, seed):
    rest, held_out = EXAMPLES.split(count, seed)
    assert len(held_out) == count
    assert sorted(rest.rows + held_out.rows) == EXAMPLES.rows


def test_the_fingerprint_follows_texts_labels_and_order():
    others = [EXAMPLES.sample(None, 0), EXAMPLES.take(range(19)), replace(EXAMPLES, labels=[0] * 20)]
    assert len({examples.fingerprint() for examples in [EXAMPLES, *others]}) == 4
    assert replace(EXAMPLES, dropped=3).fingerprint() == EXAMPLES.fingerprint()


@pytest.mark.parametrize(
    "misuse", [lambda: EXAMPLES.sample(0, 0), lambda: EXAMPLES.split(20, 0), lambda: replace(EXAMPLES, labels=[0])]
)
def test_impossible_requests_are_refused(misuse):
    with pytest.raises(PADError):
        misuse()
