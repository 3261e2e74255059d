"""Shuffled batches that waste little on padding."""

import random
from collections.abc import Sequence

_POOL_BATCHES = 50  # rows are sorted within pools this large, so batches still differ between epochs


def shuffled_batches(lengths: Sequence[int], batch_size: int, seed: int) -> list[list[int]]:
    """Every index once, in random batches of rows of similar length."""
    chance = random.Random(seed)
    order = chance.sample(range(len(lengths)), len(lengths))
    batches = []
    for start in range(0, len(order), batch_size * _POOL_BATCHES):
        pool = sorted(order[start : start + batch_size * _POOL_BATCHES], key=lengths.__getitem__)
        batches += [pool[first : first + batch_size] for first in range(0, len(pool), batch_size)]
    chance.shuffle(batches)
    return batches
