"""Likelihood and self-attention for every word of a text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby

import regex
from tqdm.auto import tqdm

from textattack_pad.analysis.likelihood.language_model import MAX_TOKENS, Encoded, LanguageModel, probability
from textattack_pad.analysis.likelihood.samples import MAX_CHARACTERS, Sample
from textattack_pad.errors import DataError
from textattack_pad.settings.common import require_range
from textattack_pad.settings.likelihood import DEFAULT_MODEL

# Marks go by masked likelihood, because a word in view vouches for itself, the more so in several pieces.
OUT_OF_CONTEXT = 3e-5

_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_REACH = 20 * MAX_TOKENS  # characters past which no model reads


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    pieces: int
    likelihood: float
    self_attention: float


@dataclass(frozen=True)
class MarkedWord(Word):
    masked_likelihood: float
    out_of_context: bool


def score_words(
    sentence: str, model: str = DEFAULT_MODEL, *, layer: int | None = None, device: str | None = None
) -> list[MarkedWord]:
    """Each word's likelihood, in view and masked, and its self-attention at `layer`, by default the last."""
    if len(sentence) > MAX_CHARACTERS:
        raise DataError(f"The sentence has {len(sentence):,} characters; the limit is {MAX_CHARACTERS:,}. Shorten it.")
    sentence = sentence.encode(errors="replace").decode()  # stray bytes from a terminal
    if not find_words(sentence):
        raise DataError(f"There are no words in {sentence!r}. Give a sentence.")
    language_model = LanguageModel(model)
    if len(language_model.tokenizer(sentence, verbose=False).input_ids) > language_model.max_tokens:
        raise DataError(f"{model!r} reads at most {language_model.max_tokens} tokens. Shorten the sentence.")
    layer = choose_layer(language_model, layer)
    language_model.accelerate(device=device)
    in_view, hidden = (read_words(language_model, [sentence], layer, masked)[0] for masked in (False, True))
    return [
        MarkedWord(**asdict(word), masked_likelihood=guess.likelihood, out_of_context=guess.likelihood < OUT_OF_CONTEXT)
        for word, guess in zip(in_view, hidden, strict=True)
    ]


def choose_layer(model: LanguageModel, layer: int | None) -> int:
    require_range("layer", layer, 0, model.layers - 1)
    return model.layers - 1 if layer is None else layer


def find_words(text: str) -> list[Sample]:
    opening = text[:_REACH]
    return [Sample(opening, *match.span()) for match in _WORD.finditer(opening)]


def read_words(model: LanguageModel, texts: Sequence[str], layer: int, masked: bool) -> list[list[Word]]:
    """The words that the model reaches in each text. Masked, each word costs a pass; unmasked, each text does."""
    owned = [(owner, sample) for owner, text in enumerate(texts) for sample in find_words(text)]
    located = model.encode([sample for _, sample in owned])
    by_text = {owner: list(words) for owner, words in groupby(located, lambda word: owned[word.row][0])}
    guessed: dict[int, float] = {}
    with tqdm(total=len(located), desc="masking", unit="word", delay=2, leave=False) as progress:
        for batch in model.batches(located if masked else []):
            likelihoods = batch.word_mean(probability(model.masked_logits(batch), batch.ids[batch.word]))
            guessed.update(zip(batch.rows, likelihoods.tolist(), strict=True))
            progress.update(len(batch.rows))

    result: list[list[Word]] = [[] for _ in texts]
    whole = [Encoded(owner, word.ids, word.special, 0, len(word.ids)) for owner, (word, *_) in by_text.items()]
    for batch in model.batches(whole):
        attention, logits = model.read(batch.ids, batch.real, batch.real)
        per_token = probability(logits, batch.ids[batch.real]).split(batch.real.sum(1).tolist())
        for owner, matrix, probabilities in zip(batch.rows, attention[:, layer], per_token, strict=True):
            for word in by_text[owner]:
                (text, start, end), pieces = owned[word.row][1], slice(word.first, word.stop)
                likelihood = guessed[word.row] if masked else probabilities[pieces].mean().item()
                self_attention = matrix[pieces, pieces].mean().item()
                result[owner].append(Word(text[start:end], start, word.stop - word.first, likelihood, self_attention))
    return result
