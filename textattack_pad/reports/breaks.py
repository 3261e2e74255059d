"""Choosing the adversarial examples to show, and marking what changed in them."""

from collections.abc import Sequence
from itertools import cycle, islice

import regex
from more_itertools import unique_everseen
from rapidfuzz.distance import Levenshtein

from textattack_pad.results import Attempt
from textattack_pad.text import Text, fields

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs from the other text."""

_PIECES = regex.compile(r"\s+|[\w\p{Cf}]+|.", regex.DOTALL)
_INVISIBLE = regex.compile(r"(?![ \n])[\p{Cc}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]")
_LONGEST_PIECE = 240  # characters
_LONG_CHANGE = 20  # characters, past which a change is no less convincing for being longer


def by_attack(attempts: Sequence[Attempt], model: str) -> dict[str, list[Attempt]]:
    """One success for each broken row of a model, the most convincing first."""
    found: dict[str, list[Attempt]] = {attempt.attack: [] for attempt in attempts}
    successes = (attempt for attempt in attempts if attempt.model == model and attempt.outcome == "success")
    for attempt in unique_everseen(sorted(successes, key=_doubt), lambda attempt: (attempt.attack, attempt.row)):
        found[attempt.attack].append(attempt)
    return {attack: own for attack, own in found.items() if own}


def most_convincing(successes: dict[str, list[Attempt]], count: int) -> list[Attempt]:
    """Each attack's best in turn, on different rows, and none that the judge rejected."""
    shown: dict[int, Attempt] = {}
    for own in islice(cycle(successes.values()), count * len(successes)):
        if unseen := next((a for a in own if a.kept_meaning is not False and a.row not in shown), None):
            shown[unseen.row] = unseen
    return list(shown.values())[:count]


def _doubt(attempt: Attempt) -> tuple[bool, float]:
    """A small change to a text that is quickly read convinces most."""
    before, after = _joined(attempt.original), _joined(attempt.adversarial or "")
    changed = Levenshtein.distance(before, after, score_cutoff=_LONG_CHANGE)
    return attempt.kept_meaning is False, changed + abs(len(before) - _LONGEST_PIECE / 3) / _LONG_CHANGE


def marked_changes(before: Text, after: Text) -> tuple[Marked, Marked]:
    """Both texts, with long stretches shortened, and with invisible characters spelled out where they changed."""
    old, new = _joined(before), _joined(after)
    if old and old in new:  # a difference would find the text's words in the filler
        opening, _, closing = new.partition(old)
        return [_shown(old, False)], [_shown(*p) for p in ((opening, True), (old, False), (closing, True)) if p[0]]
    first, second = _PIECES.findall(old), _PIECES.findall(new)
    blocks = Levenshtein.opcodes(first, second)
    sides = (
        [("".join(first[b.src_start : b.src_end]), b.tag != "equal") for b in blocks],
        [("".join(second[b.dest_start : b.dest_end]), b.tag != "equal") for b in blocks],
    )
    marked_old, marked_new = ([_shown(*piece) for piece in side if piece[0]] for side in sides)
    return marked_old, marked_new


def _shown(piece: str, is_changed: bool) -> tuple[str, bool]:
    if is_changed:
        piece = _INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", piece)
    end = _LONGEST_PIECE // 3
    return f"{piece[:end]} [...] {piece[-end:]}" if len(piece) > _LONGEST_PIECE else piece, is_changed


def _joined(text: Text) -> str:
    return "\n".join(fields(text))
