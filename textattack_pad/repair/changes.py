"""Edits to a text, by position."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple


class Change(NamedTuple):
    """`text[start:end]`, which reads `before`, becomes `after`."""

    start: int
    end: int
    before: str
    after: str


def applied(text: str, changes: Iterable[Change]) -> str:
    parts: list[str] = []
    done = 0
    for change in changes:
        parts += text[done : change.start], change.after
        done = change.end
    return "".join(parts) + text[done:]


def composed(text: str, stages: Iterable[tuple[list[Change], str]]) -> Iterator[Change]:
    """The changes to `text` that do what several stages do in turn. Each stage is its changes and its result."""
    result, origins = text, list(range(len(text)))  # where each character stood in `text`, or -1 if it is new
    for changes, result in stages:  # noqa: B007
        earlier, origins, done = origins, [], 0
        for change in changes:
            origins += earlier[done : change.start] + [-1] * len(change.after)
            done = change.end
        origins += earlier[done:]
    kept = [(-1, -1), *((old, new) for new, old in enumerate(origins) if old >= 0), (len(text), len(result))]
    for (old, new), (next_old, next_new) in pairwise(kept):
        before, after = text[old + 1 : next_old], result[new + 1 : next_new]
        if before != after:
            head = _shared_marks(before, after)
            tail = _shared_marks(before[head:][::-1], after[head:][::-1])
            yield Change(old + 1 + head, next_old - tail, before[head:][: -tail or None], after[head:][: -tail or None])


def _shared_marks(first: str, second: str) -> int:
    """How many punctuation marks both start with."""
    pairs = zip(first, second, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1] and not pair[0].isalnum(), pairs)))
