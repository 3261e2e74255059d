"""Choosing among each slot's options in the light of its neighbours."""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA

from textattack_pad.repair import costs, language
from textattack_pad.repair.lexicon import Lexicon
from textattack_pad.repair.neighbours import MAX_WORD_LENGTH
from textattack_pad.repair.options import Option
from textattack_pad.repair.pieces import BOUNDARY
from textattack_pad.repair.slots import Slot

_LONG_WORD = 7
_TITLES = frozenset(("Mr", "Mrs", "Ms", "Dr", "Prof", "St"))

Placed = tuple[int, Slot]  # a slot and its chunk's offset in the text


class Change(NamedTuple):
    """`text[start:end]`, which reads `before`, becomes `after`."""

    start: int
    end: int
    before: str
    after: str


class _Join(NamedTuple):
    slots: range
    placed: Placed
    gain: float


def decode(text: str, slots: list[Placed], lexicon: Lexicon, spelling: bool) -> Iterator[Change]:
    """The changes to `text`'s English sentences, in order."""
    text_votes = sum(slot.vote for _, slot in slots)
    uses_capitals = next((letter.isupper() for letter in text if letter.isalpha()), False)
    for sentence in _sentences(slots):
        votes = sum(slot.vote for _, slot in sentence)
        if spelling:
            sentence = _rejoined(text, sentence, lexicon)
        gained = sum(slot.vote for _, slot in sentence) - votes
        if language.is_english(votes + gained, text_votes + gained):
            yield from _choose(sentence, lexicon, uses_capitals)


def _sentences(slots: list[Placed]) -> Iterator[list[Placed]]:
    start = 0
    for end, (_, slot) in enumerate(slots, 1):
        if (slot.best.word == BOUNDARY and slots[end - 2][1].written not in _TITLES) or end == len(slots):
            yield slots[start:end]
            start = end


def _choose(sentence: list[Placed], lexicon: Lexicon, uses_capitals: bool) -> Iterator[Change]:
    previous = BOUNDARY
    for index, (offset, slot) in enumerate(sentence):
        chosen = slot.best
        if len(slot.options) > 1:
            following = sentence[index + 1][1].best.word.partition(" ")[0] if index + 1 < len(sentence) else BOUNDARY
            options = slot.options
            if options[0].text[0].isupper():
                options = _guard_name(sentence, index, uses_capitals)
            cut_contraction = following == "n't" and options[0].word in ("ca", "wo", "ai")
            chosen = options[0] if cut_contraction else _best_between(previous, options, following, lexicon)
        previous = chosen.word.rpartition(" ")[2]
        if chosen.text != slot.written:
            yield Change(offset + slot.start, offset + slot.end, slot.written, chosen.text)


def _best_between(previous: str, options: tuple[Option, ...], following: str, lexicon: Lexicon) -> Option:
    affinity = lexicon.affinity

    def fit(option: Option) -> float:
        words = option.word.split(" ")
        return option.score + affinity(previous, words[0]) + affinity(words[-1], following)

    return max(options, key=fit)


def _guard_name(sentence: list[Placed], index: int, uses_capitals: bool) -> tuple[Option, ...]:
    """A capitalised word's options, with edits made dearer the more it looks like a name."""
    unedited, *edits = sentence[index][1].options
    neighbours = [sentence[near][1].written for near in (index - 1, index + 1) if 0 < near < len(sentence)]
    beside_name = costs.NAME_BESIDE_NAME * any(word.istitle() and len(word) > 1 for word in neighbours)
    if any(slot.written in _TITLES for _, slot in sentence[max(index - 2, 0) : index]):
        beside_name = costs.NAME_INSIDE_SENTENCE
    guarded = [unedited]
    for option in edits:
        cost, text = costs.NAME_INSIDE_SENTENCE, option.text
        if index == 0:
            cost = costs.NAME_OPENING_SENTENCE
        elif _capital_is_an_edit(unedited, option, uses_capitals):
            cost = costs.CAPITAL_IS_THE_EDIT if uses_capitals else costs.CAPITAL_AMID_LOWER_CASE
            text = option.word
        guarded.append(option._replace(text=text, score=option.score - cost - beside_name))
    return tuple(guarded)


def _capital_is_an_edit(unedited: Option, option: Option, uses_capitals: bool) -> bool:
    if option.word[0] == unedited.word[0] or unedited.text.isupper():
        return False
    rest = unedited.word[1:]
    if uses_capitals and len(rest) < _LONG_WORD and unedited.text.istitle():  # most short names resemble some word
        return False
    return min(OSA.distance(rest, option.word), OSA.distance(rest, option.word[1:])) <= 1


def _rejoined(text: str, sentence: list[Placed], lexicon: Lexicon) -> list[Placed]:
    """The sentence with one slot for each word that spaces had cut up, as in `ter rible` or `b a d`."""
    whole = [len(word) > 1 and lexicon.is_common(word) for word in (slot.options[0].word for _, slot in sentence)]
    starts = [index for index in range(len(sentence) - 1) if not (whole[index] and whole[index + 1])]
    joins = [join for index in starts if (join := _best_join(text, sentence, index, lexicon))]
    if not joins:
        return sentence
    remaining: list[Placed | None] = list(sentence)
    taken: set[int] = set()
    for join in sorted(joins, key=lambda join: -join.gain):
        if taken.isdisjoint(join.slots):
            taken.update(join.slots)
            remaining[join.slots.start : join.slots.stop] = [join.placed, *[None] * (len(join.slots) - 1)]
    return [placed for placed in remaining if placed]


def _best_join(text: str, sentence: list[Placed], first: int, lexicon: Lexicon) -> _Join | None:
    """The best word that starts at slot `first`, if any beats its fragments."""
    offset, opening = sentence[first]
    best = None
    word, apart, end = opening.options[0].word, _fragment_score(opening), offset + opening.end
    if not word.isalpha():
        return best
    for last in range(first + 1, min(first + MAX_WORD_LENGTH, len(sentence))):
        next_offset, slot = sentence[last]
        fragment = slot.options[0]
        if text[end : next_offset + slot.start] != " " or not fragment.word.isalpha() or fragment.text[0].isupper():
            break
        word, end = word + fragment.word, next_offset + slot.end
        apart += _fragment_score(slot) + costs.STRAY_SPACE / (last - first)
        if word in lexicon.log_shares:
            score = lexicon.log_shares[word]
            gain = score - apart - max(lexicon.affinity(opening.best.word, sentence[first + 1][1].best.word), 0)
            if gain > (best.gain if best else 0):
                option = Option(word, word.capitalize() if opening.written[0].isupper() else word, score, True)
                written = text[offset + opening.start : end]
                slot = Slot(opening.start, end - offset, written, (option,), option, language.vote_of(word))
                best = _Join(range(first, last + 1), (offset, slot), gain)
        if len(fragment.word) > 3:
            break
    return best


def _fragment_score(slot: Slot) -> float:
    return slot.best.score - costs.REAL_WORD_BONUS
