"""The worst substitutions that one gradient can find, to train on."""

import random
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from textattack_pad.data.stopwords import NEUTRAL_WORDS, STOPWORDS
from textattack_pad.data.synonyms import Thesaurus
from textattack_pad.data.typos import EDITS, edit
from textattack_pad.ensemble.tokens import TextEncoder
from textattack_pad.repair import Repairer
from textattack_pad.text import Text, fields, from_fields, with_case_of

MAX_WORDS = 0.25
SYNONYM_SHARE = 0.6
"""The share of rows that get synonyms. The others get typos."""
_SAMPLED_OPTIONS = 12  # a fresh sample each time, or every epoch would meet the same few
_WORD = re.compile(r"(?<![\w'’-])[^\W\d_]{2,}(?![\w'’-])")


class _Swap(NamedTuple):
    harm: float
    start: int
    end: int
    word: str


class Substituter:
    """Ranks a swap by the gradient's estimate of what it adds to the loss. It edits a pair's second text.

    Its options are what would get past `repairer`.
    """

    def __init__(self, encoder: TextEncoder, thesaurus: Thesaurus | None, repairer: Repairer) -> None:
        self._encoder, self._thesaurus, self._repairer = encoder, thesaurus, repairer
        self._pieces = lru_cache(2**17)(lambda word: encoder.tokenizer.encode(" " + word, add_special_tokens=False))
        self._near_words = lru_cache(2**16)(repairer.near_words)

    @torch.no_grad()
    def __call__(
        self, texts: Sequence[Text], embeddings: Tensor, gradients: Tensor, embed: Any, chance: random.Random
    ) -> list[Text]:
        """`embeddings` and the loss's `gradients` at them are `[texts, L, width]`; `embed` is the embedding module."""
        changed = []
        for text, encoding, own, gradient in zip(
            texts, self._encoder.encodings(texts), embeddings.float(), gradients.float(), strict=True
        ):
            *kept, field = fields(text)
            use_synonyms = self._thesaurus is not None and chance.random() < SYNONYM_SHARE
            swaps, previous = [], ""
            for match in _WORD.finditer(field):
                word = match[0].lower()
                first, last = (encoding.char_to_token(at, len(kept)) for at in (match.start(), match.end() - 1))
                if first is None or last is None:
                    continue
                options = self._synonyms(word, previous) if use_synonyms else self._typos(word, chance)
                previous = word
                if options := chance.sample(options, min(len(options), _SAMPLED_OPTIONS)):
                    harm, option = self._worst(options, own[first : last + 1], gradient[first : last + 1], embed)
                    swaps.append(_Swap(harm, match.start(), match.end(), with_case_of(match[0], option)))
            allowance = max(1, int(MAX_WORDS * len(field.split())))
            for swap in sorted(sorted(swaps, reverse=True)[:allowance], key=lambda swap: -swap.start):
                field = field[: swap.start] + swap.word + field[swap.end :]
            changed.append(from_fields([*kept, field]))
        return changed

    def _worst(self, options: list[str], own: Tensor, gradient: Tensor, embed: Any) -> tuple[float, str]:
        pieces = [self._pieces(option) for option in options]
        direction = gradient.sum(dim=0)
        flat = torch.tensor([piece for ids in pieces for piece in ids], dtype=torch.long, device=own.device)
        effects, before = iter((embed(flat) @ direction).tolist()), float(own.mean(dim=0) @ direction)
        harms = [sum(next(effects) for _ in ids) / max(len(ids), 1) - before for ids in pieces]
        return max(zip(harms, options, strict=True))

    def _synonyms(self, word: str, previous: str) -> list[str]:
        assert self._thesaurus is not None
        pos = None if word in STOPWORDS else self._thesaurus.part_of_speech(word, previous)
        synonyms = self._thesaurus.synonyms(word, pos) if pos else ()
        familiar = self._repairer.domain.familiar
        return [other for other in dict.fromkeys(familiar.get(s, s) for s in synonyms) if other != word]

    def _typos(self, word: str, chance: random.Random) -> list[str]:
        """Words that a typo may be read as, and one typo that is too heavy to mend."""
        if word in NEUTRAL_WORDS:
            return []
        garbled = word
        for kind in chance.choices(EDITS[:4], k=3):
            garbled = edit(garbled, kind, chance)
        return [*self._near_words(word), garbled]
