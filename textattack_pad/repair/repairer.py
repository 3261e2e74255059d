"""The repair's public face."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

from textattack_pad.errors import ModelError
from textattack_pad.repair.decoding import Change, decode
from textattack_pad.repair.domain import WORD, Domain
from textattack_pad.repair.lexicon import Lexicon
from textattack_pad.repair.options import WordReader
from textattack_pad.repair.pieces import CHUNK
from textattack_pad.repair.slots import Slot, read_chunk

__all__ = ["Change", "Repairer"]

_FORMAT_VERSION = 1
_CACHED_CHUNKS = 32_768
_LONGEST_CACHED_CHUNK = 64


class Repairer:
    """Undoes character-level damage to English text. Deterministic, thread-safe and picklable.

    Attributes:
        fold: Whether look-alike, accented and invisible characters are read as the letters that they stand for.
        spelling: Whether misspelt, split and joined words are corrected.
    """

    def __init__(self, domain: Domain | None = None, fold: bool = True, spelling: bool = True) -> None:
        self.domain = domain or Domain()
        self.fold = fold
        self.spelling = spelling

    @classmethod
    def fit(
        cls, texts: Iterable[str], known_words: Iterable[str] = (), *, fold: bool = True, spelling: bool = True
    ) -> "Repairer":
        """Learn a domain's words from clean `texts`. `known_words` are the whole words of the model's tokenizer."""
        return cls(Domain.fit(texts, known_words), fold, spelling)

    def with_parts(self, *, fold: bool | None = None, spelling: bool | None = None) -> "Repairer":
        """A repairer with the same words, and with parts switched on or off."""
        return Repairer(
            self.domain, self.fold if fold is None else fold, self.spelling if spelling is None else spelling
        )

    def with_familiar_words(self, familiar: Mapping[str, str]) -> "Repairer":
        """A repairer whose spelling part also reads each of these rare lower-case words as its familiar synonym."""
        familiar = {rare: word for rare, word in familiar.items() if WORD.fullmatch(rare) and WORD.fullmatch(word)}
        return Repairer(replace(self.domain, familiar=familiar), self.fold, self.spelling)

    def near_words(self, word: str) -> list[str]:
        """The other words that a typo in `word` is likeliest to be, or to be mended into."""
        search = self._lexicon.all_words.search
        return list(search(word, 1) | search(word, 2))

    def repair(self, text: str) -> str:
        parts: list[str] = []
        done = 0
        for change in self.changes(text):
            parts += text[done : change.start], change.after
            done = change.end
        return "".join(parts) + text[done:]

    def changes(self, text: str) -> list[Change]:
        """What `repair` does to `text`: spans in order that don't overlap."""
        if not (self.fold or self.spelling):
            return []
        cached = self._read_cached
        slots = [
            (chunk.start(), slot)
            for chunk in CHUNK.finditer(text)
            for slot in (cached if len(chunk[0]) <= _LONGEST_CACHED_CHUNK else self._read)(chunk[0])
        ]
        return list(decode(text, slots, self._lexicon, self.spelling))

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

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.domain)

    @cached_property
    def _read(self) -> Callable[[str], tuple[Slot, ...]]:
        return partial(read_chunk, reader=WordReader(self._lexicon, self.fold, self.spelling))

    @cached_property
    def _read_cached(self) -> Callable[[str], tuple[Slot, ...]]:
        return lru_cache(_CACHED_CHUNKS)(self._read)
