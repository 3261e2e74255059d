"""The repair's public face, and the order of its steps."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import pairwise, product
from typing import Any

from textattack_pad.errors import ModelError
from textattack_pad.repair import chunks, folding, joining
from textattack_pad.repair.changes import Change, applied, composed, trimmed
from textattack_pad.repair.domain import Domain
from textattack_pad.repair.lexicon import LONGEST_WORD, Lexicon
from textattack_pad.repair.spelling import one_edit_away

_FORMAT_VERSION = 2
_MAX_ROUNDS = 12  # each round undoes one layer of disguise
_CACHED_CHUNKS = 32_768
_CHUNK = re.compile(r"\S+")

Step = Callable[[str], Iterable[Change]]


class Repairer:
    """Undoes character-level damage to English text. Deterministic, thread-safe and picklable.

    Each chunk between spaces is repaired by itself, except where spaces have cut up a word: see `keeps_apart`.

    Attributes:
        fold: Whether look-alikes, symbols and invisible characters are read as the letters that they stand for.
        spelling: Whether misspelt, stretched, split and joined words are corrected.
    """

    def __init__(self, domain: Domain | None = None, fold: bool = True, spelling: bool = True) -> None:
        self.domain = domain or Domain()
        self.fold = fold
        self.spelling = spelling

    @classmethod
    def fit(
        cls,
        texts: Iterable[str],
        known_words: Iterable[str] = (),
        protected: Iterable[str] = (),
        *,
        fold: bool = True,
        spelling: bool = True,
    ) -> "Repairer":
        """Learn a domain's words from clean `texts`.

        `known_words`, such as the tokenizer's, count as real words. `protected` words are never changed, whatever
        characters they hold.
        """
        return cls(Domain.fit(texts, known_words, protected), fold, spelling)

    def with_parts(self, *, fold: bool | None = None, spelling: bool | None = None) -> "Repairer":
        """A repairer with the same words, and with parts switched on or off."""
        return Repairer(
            self.domain, self.fold if fold is None else fold, self.spelling if spelling is None else spelling
        )

    def repair(self, text: str) -> str:
        for _, text in self._stages(text):  # noqa: B007, B020
            pass
        return text

    def changes(self, text: str) -> list[Change]:
        """What `repair` does to `text`: spans in order that don't overlap."""
        changes: list[Change] = []
        for further, result in self._stages(text):
            changes, text = composed(text, changes, further), result
        return list(map(trimmed, changes))

    def readings(self, word: str) -> tuple[str, ...]:
        """Every string that a chunk can become while `keeps_apart` holds. There is only one."""
        return (self.repair(word),)

    def keeps_apart(self, choices: Sequence[Collection[str]]) -> bool:
        """Whether each chunk reads as `repair(chunk)`, whichever of `choices[i]` stands at each place `i` of a text.

        It errs only toward False.
        """
        places = [[self._edges(chunk) for chunk in options] for options in choices]
        if any(edges is None for place in places for edges in place):
            return False
        for left, right in pairwise(places if self.spelling else ()):
            ends = {half for edges in left if edges for half in edges[1]}
            starts = {half for edges in right if edges for half in edges[0]}
            loose_ends, loose_starts = ({half for half in side if self._is_loose(half)} for side in (ends, starts))
            for first, second in (*product(loose_ends, starts), *product(ends - loose_ends, loose_starts)):
                if len(first + second) == 2 or joining.joined(first, second, self._lexicon)[0]:
                    return False
        return True

    def near_words(self, word: str) -> list[str]:
        """The other words that a typo in `word` is likeliest to be, or to be mended into."""
        near = {other for other, _ in one_edit_away(word[:LONGEST_WORD], self._lexicon)} - {word}
        return sorted(sorted(near), key=self._lexicon.prior, reverse=True)[:20]

    def to_json(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, "fold": self.fold, "spelling": self.spelling, **self.domain.to_json()}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Repairer":
        match saved:
            case {"version": int(version)} if version > _FORMAT_VERSION:
                raise ModelError(f"The saved input repair has the newer format {version}. Upgrade textattack-pad.")
            case {"version": int(), "fold": bool(fold), "spelling": bool(spelling)}:
                return cls(Domain.from_json(saved), fold, spelling)
        raise ModelError("The saved settings of the input repair are damaged. Restore the folder, or train again.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Repairer, (self.domain, self.fold, self.spelling)

    def _stages(self, text: str) -> Iterator[tuple[list[Change], str]]:
        """The changes of each step that makes any, with their result, until no step has more to do."""
        for _ in range(_MAX_ROUNDS):
            before = text
            for step in self._steps:
                if changes := list(step(text)):
                    text = applied(text, changes)
                    yield changes, text
            if text == before:
                break

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.domain)

    @cached_property
    def _steps(self) -> list[Step]:
        lexicon = self._lexicon
        folds: list[Step] = [
            _each_chunk(partial(chunks.unmask, lexicon=lexicon)),
            partial(folding.fold_strays, lexicon=lexicon),
        ]
        spellings: list[Step] = [
            partial(joining.join_letters, pattern=joining.SPACED_LETTERS, lexicon=lexicon),
            partial(joining.join_halves, pattern=joining.SPACED_HALVES, lexicon=lexicon),
            _each_chunk(partial(chunks.respell, lexicon=lexicon)),
        ]
        return folds * self.fold + spellings * self.spelling

    def _is_loose(self, half: str) -> bool:
        return len(half) == 1 or joining.is_fragment(half, self._lexicon)

    @cached_property
    def _edges(self) -> Callable[[str], tuple[set[str], set[str]] | None]:
        """The pieces at a chunk's start and end that a neighbour could join at any stage, or None if it is unsure."""

        def edges(chunk: str) -> tuple[set[str], set[str]] | None:
            forms = [chunk, *(form for _, form in self._stages(chunk))]
            if any(not form or form != form.strip() or folding.has_other_script(form) for form in forms):
                return None
            starts, ends = map(joining.FIRST_HALF.match, forms), map(joining.LAST_HALF.search, forms)
            return {half[0] for half in starts if half}, {half[0] for half in ends if half}

        return lru_cache(4 * _CACHED_CHUNKS)(edges)


def _each_chunk(read: Callable[[str], str]) -> Step:
    cached = lru_cache(_CACHED_CHUNKS)(read)

    def step(text: str) -> Iterator[Change]:
        new = {
            chunk: reading
            for chunk in set(text.split())
            if (reading := cached(chunk) if len(chunk) <= 2 * LONGEST_WORD else read(chunk)) != chunk
        }
        for chunk in _CHUNK.finditer(text) if new else ():
            if chunk[0] in new:
                yield Change(*chunk.span(), chunk[0], new[chunk[0]])

    return step
