"""Edits to a text, by position."""

import re
from collections.abc import Iterable
from os.path import commonprefix
from typing import NamedTuple

_LEADING_MARKS = re.compile(r"[\W_]*")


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


def composed(middle: str, first: list[Change], second: list[Change]) -> list[Change]:
    """The changes that do what `first` and then `second` do. `first` gave the text `middle`."""
    spans, growth = [(change.start, change.end, False, change) for change in second], 0
    for change in first:
        spans.append((change.start + growth, change.start + growth + len(change.after), True, change))
        growth += len(change.after) - len(change.before)
    groups: list[tuple[int, list[Change], list[Change]]] = []  # each with its start in `middle`
    ends: list[int] = []
    for start, end, is_first, change in sorted(spans):
        if not ends or start > ends[-1]:
            groups.append((start, [], []))
            ends.append(end)
        ends[-1] = max(ends[-1], end)
        offset, undone, done = groups[-1]
        edit = Change(start - offset, end - offset, "", change.before if is_first else change.after)
        (undone if is_first else done).append(edit)
    merged, growth = [], 0
    for (start, undone, done), end in zip(groups, ends, strict=True):
        before, after = applied(middle[start:end], undone), applied(middle[start:end], done)
        merged.append(Change(start - growth, start - growth + len(before), before, after))
        growth += end - start - len(before)
    return [change for change in merged if change.before != change.after]


def trimmed(change: Change) -> Change:
    """`change` without the punctuation that it keeps at either end."""
    start, end, before, after = change
    head = _shared_marks(before, after)
    tail = _shared_marks(before[head:][::-1], after[head:][::-1])
    return Change(start + head, end - tail, before[head : len(before) - tail], after[head : len(after) - tail])


def _shared_marks(first: str, second: str) -> int:
    return len(_LEADING_MARKS.findall(commonprefix([first, second]))[0])
