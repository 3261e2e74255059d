"""Training the word scorer on its own worst case, which is a sort and so has a gradient."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from textattack_pad.data import Examples
from textattack_pad.defenses.pad_plus.filler import Filler
from textattack_pad.defenses.pad_plus.word_features import Vocabulary
from textattack_pad.defenses.pad_plus.word_table import WordTable
from textattack_pad.networks.tokens import length_batches
from textattack_pad.repair import Repairer
from textattack_pad.repair.domain import widespread_words
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.scorer.reading import Reader
from textattack_pad.scorer.threat import Threat
from textattack_pad.scorer.word_scorer import (
    SURE_PASSAGE,
    WINDOW,
    WINDOW_STEP,
    AlarmScorer,
    SumScorer,
    WordScorer,
    length_scale,
)

MOST_ROWS = 20_000
STEPS = 200
RATE = 0.03
FREE_PENALTY = 1e-4
RIVAL_WEIGHT = 10.0
"""Evidence for a wrong class costs this many times as much as its lack for the right one, which the network mends."""
WORST_OWN, WORST_RIVAL = 0.9, 0.35
"""The weight of the worst case against the clean one, for the right class and for the others."""
TYPO_SHARE = 0.2
"""Of the steps. Their worst case is one word that is lost, or that a typo turns into another."""
SILENCE = -2.0
"""The logit below which the scorer says nothing. Given `RIVAL_WEIGHT`, it is mostly right above that."""
DOUBT_SCORE = -2.5
"""For every class, so that a text with several damaged words is left to the network."""
STRONGEST_WORDS = 8
_RARER = 1.25
_FILLER_SHARE = 0.03
_CHUNK_TOKENS, _CHUNKS_PER_STEP, _FEWEST_PASSES = 4096, 6, 8
_NO_CLASS = -1


class _Chunk(NamedTuple):
    """Rows of about one length."""

    tokens: Tensor
    """`[rows, L]`, padded with the index past the last word, which scores 0."""
    pieces: Tensor
    swaps: Tensor
    labels: Tensor


def trained_scorer(classifier: TorchClassifier, examples: Examples, threat: Threat, seed: int) -> WordScorer:
    """An `AlarmScorer` for the classifier's caught label, or a `SumScorer` if it has none."""
    examples, catch, repairer = examples.sample(MOST_ROWS, seed), classifier.catch, classifier.serving.repairer
    chance, classes, widespread = random.Random(seed), len(classifier.label_names), widespread_words(examples.texts)
    vocabulary = Vocabulary.of(classifier.with_model(classifier.model.base), widespread, threat.synonyms)
    words, filler = vocabulary.words, Filler(classifier, examples)
    rows = {word: row for row, word in enumerate(words)}
    empty_talk = [filler.long(chance) for _ in range(round(_FILLER_SHARE * len(examples)))]
    texts, labels = [*map(str, examples.texts), *empty_talk], [*examples.labels, *[_NO_CLASS] * len(empty_talk)]
    chunks = _chunks(texts, labels, rows, Reader(rows, repairer), threat)
    seen = torch.cat([chunk.tokens.flatten() for chunk in chunks]).bincount(minlength=len(words) + 1)[:-1] > 0
    swaps, typos = vocabulary.swaps[:, seen[vocabulary.swaps[0]]], _typos(seen, rows, repairer or Repairer())
    lengths = torch.cat([chunk.pieces[chunk.labels != _NO_CLASS] for chunk in chunks])
    span = max(1, int(lengths.quantile(0.95))) if catch is None else STRONGEST_WORDS

    # The budget holds for each class, so a wrong answer to a clearly rarer one costs more. Filler comes last.
    counts = torch.tensor(examples.labels).bincount(minlength=classes).clamp_min(1)
    stakes = F.pad((counts.max() / counts / _RARER).clamp_min(1), (0, 1), value=1)

    torch.manual_seed(seed)
    table = WordTable(vocabulary, widespread, classes if catch is None else 1)
    scored = torch.arange(classes) if catch is None else torch.tensor([catch])
    bias = torch.full([len(scored)], SILENCE if catch is None else 2 * SILENCE, requires_grad=True)
    optimizer = torch.optim.Adam([*table.parameters(), bias], lr=RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, 2 * (1 - step / STEPS)))
    per_step = min(len(chunks), max(_CHUNKS_PER_STEP, _FEWEST_PASSES * len(chunks) // STEPS))

    fixed = torch.tensor([[DOUBT_SCORE if catch is None else 0.0], [0.0]]).expand(-1, len(scored))  # and the padding

    def scores() -> list[Tensor]:
        learned = (own[:-1] if catch is None else F.softplus(own[:-1] - 3) for own in table())
        return [torch.cat([own, fixed]) for own in learned]

    for step in range(STEPS):
        with_typo, ramp = catch is None and chance.random() < TYPO_SHARE, min(1, 2 * step / STEPS)
        held, swapped_in = scores()
        ranges, losses = _ranges(held, swapped_in, typos if with_typo else swaps), []
        for chunk in chance.sample(chunks, per_step):
            values = ranges.index_select(0, chunk.tokens.flatten()).unflatten(0, chunk.tokens.shape)
            allowed = torch.ones_like(chunk.swaps) if with_typo else chunk.swaps
            sums = _summed(values, chunk.pieces, allowed, span) if catch is None else _strongest(values, span)
            losses.append(_loss(sums + bias, chunk.labels[:, None] == scored, stakes[chunk.labels, None], ramp))
        (torch.cat(losses).sum(dim=1).mean() + FREE_PENALTY * table.free.square().sum()).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        bias.data.clamp_(max=SILENCE)  # a text without a known word must be left to the network

    final, offsets = np.zeros((len(words), classes), np.float16), np.zeros(classes)
    final[:, scored.tolist()] = scores()[0][:-1].detach().numpy()
    offsets[scored.tolist()] = (bias - SILENCE).tolist()
    return (SumScorer if catch is None else AlarmScorer)(words, final, tuple(offsets.tolist()), span, threat, repairer)


def _chunks(
    texts: Sequence[str], labels: Sequence[int], rows: dict[str, int], reader: Reader, threat: Threat
) -> list[_Chunk]:
    readings = list(map(reader.read, texts))
    tokens = [torch.tensor([*(rows[token] for token in own if token in rows), len(rows)]) for _, own in readings]
    columns = [float(pieces) for pieces, _ in readings], list(map(threat.allowance, texts)), labels
    return [
        _Chunk(
            pad_sequence([tokens[row] for row in batch], batch_first=True, padding_value=len(rows)),
            *(torch.tensor([column[row] for row in batch]) for column in columns),
        )
        for batch in length_batches(list(map(len, tokens)), _CHUNK_TOKENS)
    ]


def _typos(seen: Tensor, rows: dict[str, int], repairer: Repairer) -> Tensor:
    """`[2, pairs]`: each of the rows' words with the words that one typo makes of it, and with no word at all."""
    pairs = [
        (row, other)
        for (word, row), is_seen in zip(rows.items(), seen.tolist(), strict=True)
        if is_seen
        for other in (len(rows), *(rows[near] for near in repairer.near_words(word) if near in rows))
    ]
    return torch.tensor(pairs, dtype=torch.long).reshape(-1, 2).T


def _ranges(held: Tensor, swapped_in: Tensor, swaps: Tensor) -> Tensor:
    """`[words, 3, classes]`: each word's scores, and the most by which a swap lowers them and raises them."""
    words, options = swaps[0, :, None].expand(-1, held.shape[1]), swapped_in.index_select(0, swaps[1])
    lowest, highest = (held.scatter_reduce(0, words, options, how) for how in ("amin", "amax"))
    return torch.stack([held, held - lowest, highest - held], dim=1)


def _summed(values: Tensor, pieces: Tensor, swaps: Tensor, span: int) -> Tensor:
    """From `[rows, L, 3, classes]` to the clean, the lowest and the highest sums, `[3, rows, classes]`."""
    clean, most = values[:, :, 0].sum(dim=1), min(int(swaps.max()), values.shape[1])
    largest = values[:, :, 1:].topk(most, dim=1).values * (torch.arange(most) < swaps[:, None])[..., None, None]
    drop, rise = largest.sum(dim=1).unbind(dim=1)
    return torch.stack([clean, clean - drop, clean + rise]) / length_scale(pieces, span)[:, None]


def _strongest(values: Tensor, span: int) -> Tensor:
    """As `_summed`, for an `AlarmScorer`. Nobody attacks a harmless row, so its highest sum is its clean one."""

    def best_window(own: Tensor, size: int) -> Tensor:
        windows = F.pad(own, (0, 0, 0, size + WINDOW_STEP)).unfold(1, size, WINDOW_STEP)
        return windows.topk(span).values.sum(dim=-1).amax(dim=1)

    clean, lowest = best_window(values[:, :, 0], WINDOW), best_window(values[:, :, 0] - values[:, :, 1], SURE_PASSAGE)
    return torch.stack([clean, lowest, clean])


def _loss(logits: Tensor, is_own: Tensor, stakes: Tensor, ramp: float) -> Tensor:
    """`[rows, classes]`: each class against the rest, with the worst case phased in."""
    clean, lowest, highest = logits
    missed = torch.lerp(F.softplus(-clean), F.softplus(-lowest), ramp * WORST_OWN)
    misled = torch.lerp(F.softplus(clean), F.softplus(highest), ramp * WORST_RIVAL)
    return torch.where(is_own, missed, RIVAL_WEIGHT * stakes * misled)
