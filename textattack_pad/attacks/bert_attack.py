"""BERT-Attack: Li et al., "Adversarial Attack Against BERT Using BERT", EMNLP 2020."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import torch
import transformers

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.helper_models import helper_model
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.substitution import Substitution
from textattack_pad.errors import ResourceError
from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.lexicon.synonyms import load_thesaurus
from textattack_pad.networks.families import token_limit
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import with_case_of

_BEAM_PER_CANDIDATE = 4  # most combinations of pieces are not words
_WINDOW_WORDS = 100


def beam(choices: Sequence[tuple[torch.Tensor, torch.Tensor]], width: int) -> list[list[int]]:
    """The `width` likeliest sequences, given each position's log-probabilities and token ids. Linear in positions."""
    totals, sequences = torch.zeros(1), torch.zeros(1, 0, dtype=torch.long)
    for log_probabilities, ids in choices:
        combined = (totals[:, None] + log_probabilities).flatten()
        totals, best = combined.topk(min(width, len(combined)))
        sequences = torch.cat([sequences[best // len(ids)], ids[best % len(ids), None]], dim=1)
    return sequences.tolist()


def _masked_lm(name: str) -> tuple[Any, Any]:
    model, tokenizer = helper_model(transformers.AutoModelForMaskedLM, name, "--masked-lm")
    if not tokenizer.is_fast:
        raise ResourceError(
            f"{name!r} has only a slow tokenizer, which can't say where its tokens stand in a text. "
            "Name a model with a fast one with --masked-lm. The victim's tokenizer may be of either kind."
        )
    return model, tokenizer


@lru_cache(64)
@torch.inference_mode()
def _predictions(name: str, passage: str, count: int) -> tuple[list[tuple[int, int]], torch.Tensor, torch.Tensor]:
    """Each token's characters, and the log-probabilities and ids of its likeliest stand-ins in the unmasked text."""
    model, tokenizer = _masked_lm(name)
    limit = token_limit(model, tokenizer)
    inputs = tokenizer(passage, truncation=True, max_length=limit, return_offsets_mapping=True, return_tensors="pt")
    offsets = inputs.pop("offset_mapping")[0].tolist()
    logits = model(**inputs.to(model.device)).logits[0].cpu()
    return offsets, *logits.log_softmax(dim=-1).topk(min(count, logits.shape[-1]))


@lru_cache(4096)
def _proposals(name: str, passage: str, start: int, end: int, count: int) -> list[str]:
    offsets, log_probabilities, ids = _predictions(name, passage, count)
    pieces = [i for i, (first, last) in enumerate(offsets) if first < end and last > start]
    if not pieces:
        return []
    sequences = beam([(log_probabilities[i], ids[i]) for i in pieces], count * _BEAM_PER_CANDIDATE)
    if len(pieces) > 1:  # a single piece may stand in for the whole word too
        sequences += ids[pieces[0], :, None].tolist()
    return [text.strip().lower() for text in _masked_lm(name)[1].backend_tokenizer.decode_batch(sequences)]


class MaskedLMSwap(Substitution):
    """What a masked language model sees in the word's place: real words only, and none of opposite meaning."""

    default_candidates = 36

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(settings)
        load_thesaurus(settings.wordnet)
        _masked_lm(settings.masked_lm)

    def propose(self, original: EditedText, index: int) -> Iterator[str]:
        thesaurus, word = load_thesaurus(self.settings.wordnet), original.words[index]
        for other in _proposals(self.settings.masked_lm, *_passage(original, index), self.max_candidates):
            is_word = other.isalpha() and len(other) > 1 and other not in STOPWORDS and thesaurus.lemmas(other)
            if is_word and other != word.lower() and not thesaurus.is_opposite(word.lower(), other):
                yield with_case_of(word, other)


def _passage(text: EditedText, index: int) -> tuple[str, int, int]:
    """The stretch of a long text that holds a word, and the word's characters within it."""
    field_starts = [0, *accumulate(len(field) + 1 for field in text.fields)]

    def start_of(word: int) -> int:
        return (
            field_starts[text.spans[word].field] + text.spans[word].start if word < text.num_words else len(text.text)
        )

    first = index - index % _WINDOW_WORDS
    begin = start_of(first) if first else 0
    start = start_of(index) - begin
    return text.text[begin : start_of(first + _WINDOW_WORDS)], start, start + len(text.words[index])


class BERTAttack(Recipe):
    """Words that fit the context, in place of the most important ones."""

    transformation_class = MaskedLMSwap
    search_class = GreedySearch
