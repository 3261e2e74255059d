"""The worst substitutions that one gradient can find, to train on."""

import random
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from textattack_pad.data.stopwords import NEUTRAL_WORDS, STOPWORDS
from textattack_pad.data.synonyms import Thesaurus
from textattack_pad.data.typos import EDITS, edit
from textattack_pad.ensemble.tokens import TextEncoder
from textattack_pad.text import Text, fields, from_fields, with_case_of

MAX_WORDS = 0.25
SYNONYM_SHARE = 0.7
"""The share of rows that get synonyms. The others get typos."""
_SAMPLED_SYNONYMS = 12  # a fresh sample each time, or every epoch would meet the same few
_WORD = re.compile(r"(?<![\w'’-])[^\W\d_]{2,}(?![\w'’-])")


class _Swap(NamedTuple):
    harm: float
    start: int
    end: int
    word: str


class Substituter:
    """Ranks a swap by the gradient's estimate of what it adds to the loss. It edits a pair's second text."""

    def __init__(self, encoder: TextEncoder, thesaurus: Thesaurus | None) -> None:
        self._encoder, self._thesaurus = encoder, thesaurus
        self._pieces = lru_cache(2**17)(lambda word: encoder.tokenizer.encode(" " + word, add_special_tokens=False))

    @torch.no_grad()
    def __call__(
        self, texts: Sequence[Text], embeddings: Tensor, gradients: Tensor, embed: Any, chance: random.Random
    ) -> list[Text]:
        """`embeddings` and the loss's `gradients` at them are `[texts, L, width]`; `embed` is the embedding module."""
        changed = []
        for text, encoding, own, gradient in zip(
            texts, self._encoder.encodings(texts), embeddings, gradients, strict=True
        ):
            *kept, field = fields(text)
            words = [
                (match, slice(first, last + 1))
                for match in _WORD.finditer(field)
                if (first := encoding.char_to_token(match.start(), len(kept))) is not None
                and (last := encoding.char_to_token(match.end() - 1, len(kept))) is not None
            ]
            use_synonyms = self._thesaurus is not None and chance.random() < SYNONYM_SHARE
            find: Callable[..., list[_Swap]] = self._synonyms if use_synonyms else self._typos
            swaps = sorted(find(words, own.float(), gradient.float(), embed, chance), reverse=True)
            allowance = max(1, int(MAX_WORDS * len(field.split())))
            for swap in sorted(
                swaps[: allowance if use_synonyms else chance.randint(1, allowance)], key=lambda s: -s.start
            ):
                field = field[: swap.start] + swap.word + field[swap.end :]
            changed.append(from_fields([*kept, field]))
        return changed

    def _synonyms(
        self, words: list[tuple[re.Match[str], slice]], own: Tensor, gradient: Tensor, embed: Any, chance: random.Random
    ) -> list[_Swap]:
        assert self._thesaurus is not None
        swaps = []
        for number, (match, tokens) in enumerate(words):
            word = match[0].lower()
            pos = self._thesaurus.part_of_speech(word, words[number - 1][0][0].lower() if number else "")
            options = () if pos is None or word in STOPWORDS else self._thesaurus.synonyms(word, pos)
            if not options:
                continue
            options = chance.sample(options, min(len(options), _SAMPLED_SYNONYMS))
            pieces = [self._pieces(option) for option in options]
            direction = gradient[tokens].sum(dim=0)
            effects = (embed(torch.tensor([i for ids in pieces for i in ids], device=own.device)) @ direction).tolist()
            rest, before = iter(effects), float(own[tokens].mean(dim=0) @ direction)
            harms = [sum(next(rest) for _ in ids) / max(len(ids), 1) - before for ids in pieces]
            harm, option = max(zip(harms, options, strict=True))
            swaps.append(_Swap(harm, match.start(), match.end(), with_case_of(match[0], option)))
        return swaps

    def _typos(
        self, words: list[tuple[re.Match[str], slice]], own: Tensor, gradient: Tensor, embed: Any, chance: random.Random
    ) -> list[_Swap]:
        """Two edits, since the repair undoes most single ones, in the words that the loss is most sensitive to."""
        return [
            _Swap(
                float(gradient[tokens].norm()) * chance.uniform(0.5, 1),
                match.start(),
                match.end(),
                edit(edit(match[0], chance.choice(EDITS), chance), chance.choice(EDITS), chance),
            )
            for match, tokens in words
            if match[0].lower() not in NEUTRAL_WORDS
        ]
