"""The worst substitutions that one gradient can find, to train on."""

import random
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.lexicon.stopwords import NEUTRAL_WORDS, STOPWORDS
from textattack_pad.lexicon.synonyms import Thesaurus
from textattack_pad.lexicon.typos import EDITS, edit
from textattack_pad.repair import Repairer
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text, fields, from_fields, with_case_of

MAX_WORDS = 0.25
MAX_SWAPS = 12
"""With a quarter of a long text replaced, no answer beats a guess, and the model learns to guess."""
SHARES = {"synonyms": 0.4, "related": 0.2, "typos": 0.4}
"""How many rows get each kind of substitution. Without a thesaurus, all get typos."""
_RELATED_WORDS = 16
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

    def __init__(self, classifier: TorchClassifier, thesaurus: Thesaurus | None, repairer: Repairer) -> None:
        encoder = classifier.encoder
        self._encoder, self._thesaurus, self._repairer = encoder, thesaurus, repairer
        self._pieces = lru_cache(2**17)(lambda word: encoder.tokenizer.encode(" " + word, add_special_tokens=False))
        self._near_words = lru_cache(2**16)(repairer.near_words)
        self._related = lru_cache(2**16)(self._find_related)
        words = [word for word in repairer.domain.words if word.isalpha() and word not in STOPWORDS]
        self._single_tokens = [word for word in words if len(self._pieces(word)) == 1]
        self._table = classifier.model.base.get_input_embeddings().weight.detach().float()
        self._directions = F.normalize(self._table[[self._pieces(word)[0] for word in self._single_tokens]], dim=-1)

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
            kind = chance.choices(list(SHARES), list(SHARES.values()))[0] if self._thesaurus else "typos"
            swaps, previous = [], ""
            for match in _WORD.finditer(field):
                word = match[0].lower()
                first, last = (encoding.char_to_token(at, len(kept)) for at in (match.start(), match.end() - 1))
                if first is None or last is None:
                    continue
                options = self._options(kind, word, previous, chance)
                previous = word
                if options := chance.sample(options, min(len(options), _SAMPLED_OPTIONS)):
                    harm, option = self._worst(options, own[first : last + 1], gradient[first : last + 1], embed)
                    swaps.append(_Swap(harm, match.start(), match.end(), with_case_of(match[0], option)))
            allowance = min(MAX_SWAPS, max(1, int(MAX_WORDS * len(field.split()))))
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

    def _options(self, kind: str, word: str, previous: str, chance: random.Random) -> list[str]:
        if kind == "typos":
            return self._typos(word, chance)
        return self._synonyms(word, previous) if kind == "synonyms" else self._related(word)

    def _find_related(self, word: str) -> list[str]:
        """The nearest words in the base's embeddings, bar opposites. They reach beyond one thesaurus's synonyms."""
        assert self._thesaurus is not None
        if word in STOPWORDS or len(self._pieces(word)) != 1:
            return []
        nearest = (self._directions @ self._table[self._pieces(word)[0]]).topk(
            min(_RELATED_WORDS, len(self._directions))
        )
        others = (self._single_tokens[index] for index in nearest.indices.tolist())
        return [other for other in others if other != word and not self._thesaurus.is_opposite(word, other)]

    def _synonyms(self, word: str, previous: str) -> list[str]:
        assert self._thesaurus is not None
        pos = None if word in STOPWORDS else self._thesaurus.part_of_speech(word, previous)
        synonyms = self._thesaurus.synonyms(word, pos) if pos else ()
        return [other for other in synonyms if other != word]

    def _typos(self, word: str, chance: random.Random) -> list[str]:
        """Words that a typo may be read as, and one typo that is too heavy to mend."""
        if word in NEUTRAL_WORDS:
            return []
        garbled = word
        for kind in chance.choices(EDITS[:4], k=3):
            garbled = edit(garbled, kind, chance)
        return [*self._near_words(word), garbled]
