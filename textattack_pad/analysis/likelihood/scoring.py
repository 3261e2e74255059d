"""Scoring samples before and after the change, keeping only a few numbers for each sentence and layer."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from torch import Tensor
from tqdm.auto import tqdm

from textattack_pad.analysis.likelihood.language_model import Batch, LanguageModel, probability
from textattack_pad.analysis.likelihood.measures import attention_means, attention_shift
from textattack_pad.analysis.likelihood.perturbation import replacements
from textattack_pad.analysis.likelihood.samples import MIN_SAMPLES, Sample
from textattack_pad.errors import DataError
from textattack_pad.processes import Processes
from textattack_pad.settings.likelihood import Settings

ORIGINAL = "original"
_CHUNK = 8192  # samples tokenized and sorted at a time

Scores = dict[str, np.ndarray]
"""Measures by name, each [sentences] or [sentences, layers]."""


def score(model: LanguageModel, samples: Sequence[Sample], settings: Settings) -> dict[str, Scores]:
    """Scores under `ORIGINAL` and under each band, in the samples' order. Unreadable samples are left out."""
    processes = Processes.join()
    scores: dict[str, Scores] = {}
    scored = np.zeros(len(samples), dtype=bool)
    quiet = processes.rank > 0
    with tqdm(total=len(samples), desc=model.name, unit="sentence", delay=2, mininterval=1, disable=quiet) as progress:
        for start in range(0, len(samples), _CHUNK):
            chunk = samples[start : start + _CHUNK]
            encoded = model.encode(chunk, start)
            progress.update(len(chunk) - len(encoded))
            own = []
            for number, batch in enumerate(model.batches(encoded)):
                if number % processes.count == processes.rank:
                    for condition, measures in _score_batch(model, batch, settings):
                        own += [(condition, name, batch.rows, x.numpy().copy()) for name, x in measures.items()]
                scored[batch.rows] = True
                progress.update(len(batch.rows))
            for condition, name, rows, values in chain.from_iterable(processes.gather(own)):
                columns = scores.setdefault(condition, {})
                if name not in columns:
                    columns[name] = np.empty((len(samples), *values.shape[1:]), dtype=np.float32)
                columns[name][rows] = values
    if scored.sum() < MIN_SAMPLES:
        raise DataError(
            f"{model.name!r} reaches the target word in only {scored.sum()} of the texts, "
            f"since it reads {model.max_tokens} tokens. Give shorter texts."
        )
    return {key: {name: values[scored] for name, values in columns.items()} for key, columns in scores.items()}


def _score_batch(model: LanguageModel, batch: Batch, settings: Settings) -> Iterator[tuple[str, dict[str, Tensor]]]:
    # The masked sentence is the same whatever the word, so one masked pass serves every condition.
    masked = model.masked_logits(batch) if settings.masked else None

    def read(ids: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        attention, logits = model.read(ids, batch.real, batch.word)
        logits = logits if masked is None else masked
        likelihood = batch.word_mean(probability(logits, ids[batch.word]))
        return attention, logits, {"likelihood": likelihood, **attention_means(attention, batch)}

    before, logits, measures = read(batch.ids)
    yield ORIGINAL, {**measures, "tokens": batch.real.sum(1), "pieces": batch.word.sum(1)}
    for band in settings.bands:
        new_ids = replacements(logits, model.ordinary_ids, batch, band, settings.seed)
        after, _, measures = read(batch.ids.masked_scatter(batch.word, new_ids))
        yield band, {**measures, **attention_shift(before, after, batch)}
