"""The repair's public face, and the order of its steps."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

from more_itertools import last

from textattack_pad.errors import ModelError
from textattack_pad.repair import chunks, folding, joining
from textattack_pad.repair.changes import Change, applied, composed
from textattack_pad.repair.domain import Domain
from textattack_pad.repair.lexicon import LONGEST_WORD, Lexicon
from textattack_pad.repair.memory import remembered
from textattack_pad.repair.spelling import one_edit_away
from textattack_pad.text import Text

_FORMAT_VERSION = 2
_MAX_ROUNDS = 12  # each round undoes one layer of disguise
_RECENT_TEXTS, _RECENT_LENGTH = 1024, 4096  # an attack asks about each candidate several times
_CHUNK = re.compile(r"\S+")

Step = Callable[[str], Iterable[Change]]


class _Edges(NamedTuple):
    """What a chunk's neighbours could join."""

    start: str = ""
    end: str = ""
    is_loose: bool = False
    """Whether either piece is doubtful as a word."""


class Repairer:
    """Undoes character-level damage to English text. Deterministic, thread-safe and picklable.

    Each chunk between spaces is repaired by itself, except where spaces have cut up a word.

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
        texts: Iterable[Text],
        known_words: Iterable[str] = (),
        protected: Iterable[str] = (),
        *,
        fold: bool = True,
        spelling: bool = True,
    ) -> Repairer:
        """Learn a domain's words from clean `texts`, one for each row.

        `known_words`, such as the tokenizer's, count as real words. `protected` words are never changed, whatever
        characters they hold.
        """
        return cls(Domain.fit(texts, known_words, protected), fold, spelling)

    def with_parts(self, *, fold: bool | None = None, spelling: bool | None = None) -> Repairer:
        """A repairer with the same words, and with parts switched on or off."""
        return Repairer(
            self.domain, self.fold if fold is None else fold, self.spelling if spelling is None else spelling
        )

    def repair(self, text: str) -> str:
        return text if self._is_settled(text) else self._repaired(text)

    def changes(self, text: str) -> list[Change]:
        """What `repair` does to `text`: spans in order that don't overlap."""
        return [] if self._is_settled(text) else list(composed(text, self._stages(text)))

    def near_words(self, word: str) -> list[str]:
        """The other words that a typo in `word` is likeliest to be, or to be mended into."""
        near = one_edit_away(word[:LONGEST_WORD], self._lexicon)
        return sorted(near, key=self._lexicon.prior, reverse=True)[:20]

    def to_json(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, "fold": self.fold, "spelling": self.spelling, **self.domain.to_json()}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Repairer:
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
    def _repaired(self) -> Callable[[str], str]:
        return remembered(lambda text: last(self._stages(text), ([], text))[1], _RECENT_TEXTS, _RECENT_LENGTH)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.domain)

    @cached_property
    def _steps(self) -> list[Step]:
        """Pieces are joined before they are corrected, since the `rible` of `ter rible` is no misspelt `bible`."""
        lexicon = self._lexicon
        unmask = remembered(partial(chunks.unmask, lexicon=lexicon)) if self.fold else str
        folds: list[Step] = [partial(folding.turn_round, lexicon=lexicon), partial(_each_chunk, read=unmask)]
        spellings: list[Step] = [
            partial(joining.join_letters, pattern=joining.SPACED_LETTERS, unmask=unmask, lexicon=lexicon),
            partial(joining.join_scraps, unmask=unmask, lexicon=lexicon),
            partial(joining.join_halves, pattern=joining.SPACED_HALVES, lexicon=lexicon),
            partial(_each_chunk, read=remembered(partial(chunks.respell, lexicon=lexicon))),
        ]
        return folds * self.fold + spellings * self.spelling

    def _is_settled(self, text: str) -> bool:
        """A quick test that most clean texts pass: no chunk changes by itself, and no two may join."""
        left = _Edges()
        for right in map(self._edges, text.split()):
            if right is None or (left.is_loose and right.is_loose):
                return False
            if (left.is_loose or right.is_loose) and self._may_join(left.end, right.start):
                return False
            left = right
        return True

    @cached_property
    def _edges(self) -> Callable[[str], _Edges | None]:
        def edges(chunk: str) -> _Edges | None:
            """None for a chunk that may change by itself, or with more than its neighbours' edges."""
            if not chunks.is_safe(chunk, self._lexicon) and (
                folding.OVERRIDE in chunk or joining.has_scraps(chunk, self._lexicon) or any(self._stages(chunk))
            ):
                return None
            opening, closing = joining.FIRST_PIECE.match(chunk), joining.LAST_PIECE.search(chunk)
            halves = opening[1] if opening else "", closing[1] or closing[2] if closing else ""
            is_loose = any(joining.is_scrap(half, self._lexicon) for half in halves if half)
            return _Edges(*halves, is_loose and self.spelling)

        return remembered(edges)

    def _may_join(self, first: str, second: str) -> bool:
        if not first or not 0 < len(second) <= LONGEST_WORD:
            return False
        return len(first + second) == 2 or joining.joined(first, " ", second, self._lexicon)[0] > 0


def _each_chunk(text: str, read: Callable[[str], str]) -> Iterator[Change]:
    new = {chunk: reading for chunk in set(text.split()) if (reading := read(chunk)) != chunk}
    for chunk in _CHUNK.finditer(text) if new else ():
        if chunk[0] in new:
            yield Change(*chunk.span(), chunk[0], new[chunk[0]])
