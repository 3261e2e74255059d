"""The worst substitutions that one gradient can find, to train on."""

import random
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from textattack_pad.data import Examples
from textattack_pad.lexicon.function_words import NEUTRAL_WORDS, STOPWORDS
from textattack_pad.lexicon.synonym_lists import Synonyms
from textattack_pad.lexicon.synonyms import Thesaurus
from textattack_pad.lexicon.typos import EDITS, edit
from textattack_pad.networks.tokens import Place
from textattack_pad.repair import Repairer
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text, fields, from_fields, with_case_of

MAX_WORDS = 0.25
MAX_SWAPS = 12
"""With a quarter of a long text replaced, no answer beats a guess, and the model learns to guess."""
SHARES = {"synonyms": 0.35, "related": 0.15, "typos": 0.5}
"""How many rows get each kind of substitution."""
_RELATED_WORDS = 16
_RELATED_POOL = 6000
_SAMPLED_OPTIONS = 12  # a fresh sample each time, or every row would meet the same few
_NEAR_WORDS, _TYPOS_OF_EACH_KIND = 8, 8
_SEPARATORS = " .,-'"
_WORD = re.compile(r"(?<![\w'’-])[^\W\d_]{2,30}(?![\w'’-])")


class _Site(NamedTuple):
    """A word that may be replaced."""

    start: int
    end: int
    tokens: slice
    options: Sequence[str] = ()


class Substituter:
    """Ranks a swap by the gradient's estimate of what it adds to the loss. It edits a pair's second text.

    With a caught label, the other rows get random swaps. Nobody attacks them, but without any the model would take
    every odd word for a sign of that label.
    """

    def __init__(
        self,
        classifier: TorchClassifier,
        examples: Examples,
        synonyms: Synonyms,
        thesaurus: Thesaurus | None,
        repairer: Repairer,
    ) -> None:
        self._encoder, self._catch, self._synonyms = classifier.encoder, classifier.catch, synonyms
        self._thesaurus, self._unmended = thesaurus, lru_cache(2**16)(partial(_unmended_typos, repairer))
        self._pieces: dict[str, list[int]] = {}
        self._related = self._nearest_words(classifier, examples) if thesaurus else {}
        offered = {"synonyms": synonyms, "related": self._related, "typos": True}
        self._shares = {kind: share for kind, share in SHARES.items() if offered[kind]}

    @torch.no_grad()
    def __call__(
        self,
        texts: Sequence[Text],
        labels: Sequence[int],
        embeddings: Tensor,
        gradients: Tensor,
        embed: Any,
        chance: random.Random,
    ) -> list[Text]:
        """`embeddings` and the loss's `gradients` at them are `[texts, L, width]`; `embed` is the embedding module."""
        changed, embeddings, gradients = [], embeddings.float(), gradients.float()
        for row, places in enumerate(self._encoder.places(texts)):
            *kept, field = fields(texts[row])
            kind = chance.choices(list(self._shares), list(self._shares.values()))[0]
            allowance = min(MAX_SWAPS, max(1, int(MAX_WORDS * len(field.split()))))
            allowance = chance.randint(1, allowance) if kind == "typos" else allowance  # one typo is often enough
            gradient = gradients[row] if self._catch in (None, labels[row]) else torch.randn_like(gradients[row])
            weights = gradient.norm(dim=-1).tolist()
            sites = []
            for site in sorted(_sites(field, len(kept), places), key=lambda site: -max(weights[site.tokens])):
                if options := self._options(kind, field[site.start : site.end].lower(), chance):
                    sites.append(site._replace(options=chance.sample(options, min(len(options), _SAMPLED_OPTIONS))))
                if len(sites) > allowance + allowance // 2:
                    break
            swaps: dict[int, tuple[int, str]] = {}
            for site, option in self._by_harm(sites, embeddings[row], gradient, embed):
                word = field[site.start : site.end]
                if site.start not in swaps and not (kind == "related" and self._is_opposite(word.lower(), option)):
                    swaps[site.start] = site.end, with_case_of(word, option)
                if len(swaps) == allowance:
                    break
            for start, (end, option) in sorted(swaps.items(), reverse=True):
                field = field[:start] + option + field[end:]
            changed.append(from_fields([*kept, field]))
        return changed

    def _by_harm(self, sites: list[_Site], own: Tensor, gradient: Tensor, embed: Any) -> list[tuple[_Site, str]]:
        """Every option of every site, the most harmful first. A word counts as the mean of its tokens."""
        swaps = [(site, option) for site in sites for option in site.options]
        if not swaps:
            return []
        pieces = self._tokenized([option for _, option in swaps])
        directions = torch.stack([gradient[site.tokens].sum(dim=0) for site in sites])
        before = (torch.stack([own[site.tokens].mean(dim=0) for site in sites]) * directions).sum(dim=1).tolist()
        flat = torch.tensor([piece for ids in pieces for piece in ids], dtype=torch.long, device=own.device)
        effects = (directions @ embed(flat).float().T).tolist()
        owners = (index for index, site in enumerate(sites) for _ in site.options)
        bounds = pairwise(accumulate(map(len, pieces), initial=0))
        harms = [
            sum(effects[owner][first:last]) / max(last - first, 1) - before[owner]
            for owner, (first, last) in zip(owners, bounds, strict=True)
        ]
        return [swaps[index] for index in sorted(range(len(swaps)), key=harms.__getitem__, reverse=True)]

    def _options(self, kind: str, word: str, chance: random.Random) -> Sequence[str]:
        if kind != "typos":
            return () if word in STOPWORDS else (self._synonyms if kind == "synonyms" else self._related).get(word, ())
        if word in NEUTRAL_WORDS:
            return ()
        # What gets past the repair: some single typos, a word cut in two, and damage too heavy to mend.
        cut, garbled = chance.randrange(1, len(word)), word
        for how in chance.choices(EDITS[:4], k=chance.randint(2, 3)):
            garbled = edit(garbled, how, chance)
        return [*self._unmended(word), word[:cut] + chance.choice(_SEPARATORS) + word[cut:], garbled]

    def _is_opposite(self, word: str, other: str) -> bool:
        return bool(self._thesaurus and self._thesaurus.opposites(word) and self._thesaurus.is_opposite(word, other))

    def _tokenized(self, words: Sequence[str]) -> list[list[int]]:
        if new := [word for word in dict.fromkeys(words) if word not in self._pieces]:
            ids = self._encoder.tokenizer([" " + word for word in new], add_special_tokens=False).input_ids
            self._pieces.update(zip(new, ids, strict=True))
        return [self._pieces[word] for word in words]

    def _nearest_words(self, classifier: TorchClassifier, examples: Examples) -> dict[str, list[str]]:
        """For the rows' single-token words, the nearest in the base's embeddings. They reach beyond any thesaurus."""
        counts = Counter(word for text in examples.texts for word in _WORD.findall(fields(text)[-1].lower()))
        found = [word for word, _ in counts.most_common(2 * _RELATED_POOL) if word not in STOPWORDS]
        single = [(word, ids[0]) for word, ids in zip(found, self._tokenized(found), strict=True) if len(ids) == 1]
        words, tokens = [word for word, _ in single[:_RELATED_POOL]], [token for _, token in single[:_RELATED_POOL]]
        vectors = F.normalize(classifier.model.base.get_input_embeddings().weight.detach()[tokens], dim=-1)
        nearest = (vectors @ vectors.T).topk(min(_RELATED_WORDS + 1, len(words))).indices.tolist()
        return {word: [words[i] for i in row if words[i] != word] for word, row in zip(words, nearest, strict=True)}


def _unmended_typos(repairer: Repairer, word: str) -> list[str]:
    """What single typos in a word leave after the repair: other words, and strings that it doesn't dare to change."""
    chance = random.Random(word)
    readings = (repairer.repair(edit(word, how, chance)) for how in EDITS[:4] * _TYPOS_OF_EACH_KIND)
    return [own for own in dict.fromkeys([*repairer.near_words(word)[:_NEAR_WORDS], *readings]) if own != word]


def _sites(field: str, index: int, places: Sequence[Place | None]) -> Iterator[_Site]:
    """The words of a text's field number `index` that the network reads."""
    tokens = [(position, *place[1:]) for position, place in enumerate(places) if place and place[0] == index]
    starts, ends = [token[1] for token in tokens], [token[2] for token in tokens]
    for word in _WORD.finditer(field, starts[0], ends[-1]) if tokens else ():
        first, last = bisect_right(ends, word.start()), bisect_left(starts, word.end()) - 1
        if first <= last:
            yield _Site(word.start(), word.end(), slice(tokens[first][0], tokens[last][0] + 1))
