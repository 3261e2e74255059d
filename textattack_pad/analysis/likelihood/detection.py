"""Whether attacked words behave like the paper's unlikely words, and whether that gives attacks away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from math import nan

import numpy as np
from tqdm.auto import tqdm

from textattack_pad.analysis.likelihood.attack_log import AttackLog, distinct_texts
from textattack_pad.analysis.likelihood.classifier_signals import Signals
from textattack_pad.analysis.likelihood.language_model import LanguageModel
from textattack_pad.analysis.likelihood.statistics import auroc, spearman
from textattack_pad.analysis.likelihood.words import Word, choose_layer, find_words, read_words
from textattack_pad.reports.likelihood_records import SIGNALS, AttackAnalysis, DetectionResult, EditResult
from textattack_pad.text import Text, fields

_CHUNK = 256  # texts scored at a time


def examine(
    model: LanguageModel,
    logs: Sequence[AttackLog],
    own: dict[str, Signals],
    names: Mapping[str, str],
    layer: int | None,
    masked: bool,
    seed: int,
) -> AttackAnalysis:
    """Both tables for one language model. `own` comes from `classifier_signals`, and `names` from `shown_names`."""
    layer = choose_layer(model, layer)
    texts = distinct_texts(logs)
    strings = list(dict.fromkeys(string for text in texts for string in fields(text)))
    words: dict[str, list[Word]] = {}
    with tqdm(total=len(strings), desc=model.name, unit="text", delay=2) as progress:
        for start in range(0, len(strings), _CHUNK):
            chunk = strings[start : start + _CHUNK]
            words.update(zip(chunk, read_words(model, chunk, layer, masked), strict=True))
            progress.update(len(chunk))

    def lowest(text: Text, measure: str) -> float:
        return min((getattr(word, measure) for string in fields(text) for word in words[string]), default=1.0)

    shared = {
        "likelihood": {text: -lowest(text, "likelihood") for text in texts},
        "self-attention": {text: -lowest(text, "self_attention") for text in texts},
    }
    edits: list[EditResult] = []
    detection: list[DetectionResult] = []
    for log in logs:
        shown = replace(log, classifier=names[log.classifier])
        edits.append(_edit_result(names[model.name], layer, shown, words))
        detection += _detection_results(names[model.name], shown, shared | own[log.classifier], seed)
    return AttackAnalysis(masked, edits, detection)


def replaced_words(before: str, after: str, words: dict[str, list[Word]]) -> Iterator[tuple[list[Word], list[Word]]]:
    """Each stretch of words that gave way to other words, if the model reached all of both."""
    sides = [find_words(before), find_words(after)]
    reached = [{word.start: word for word in words[text]} for text in (before, after)]
    # Attack libraries drop punctuation and change case, neither of which replaces a word.
    old, new = ([text[start:end].casefold() for text, start, end in side] for side in sides)
    for change, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, old, new, False).get_opcodes():
        starts = [[s.start for s in sides[0][old_start:old_stop]], [s.start for s in sides[1][new_start:new_stop]]]
        if change == "replace" and starts[0][-1] in reached[0] and starts[1][-1] in reached[1]:
            was, now = (
                [scored[at] for at in side if at in scored] for scored, side in zip(reached, starts, strict=True)
            )
            yield was, now


def _edit_result(model: str, layer: int, log: AttackLog, words: dict[str, list[Word]]) -> EditResult:
    edits = [
        [np.mean([(word.pieces, word.likelihood, word.self_attention) for word in side], axis=0) for side in edit]
        for row, attacked in log.attacked.items()
        for before, after in zip(fields(log.clean[row]), fields(attacked), strict=True)
        for edit in replaced_words(before, after, words)
    ]
    # Each is [before and after, edits].
    pieces, likelihood, attention = np.transpose(edits) if edits else np.full((3, 2, 1), nan)

    def change(values: np.ndarray) -> tuple[float, float, float]:
        return float(values[0].mean()), float(values[1].mean()), float(np.mean(values[1] < values[0])) if edits else nan

    figures = (*change(pieces)[:2], *change(likelihood), *change(attention), *spearman(likelihood[1], attention[1]))
    return EditResult(model, layer, log.classifier, log.attack, len(edits), *figures)


def _detection_results(model: str, log: AttackLog, signals: Signals, seed: int) -> Iterator[DetectionResult]:
    for signal in filter(signals.__contains__, SIGNALS):
        attacked, clean = (np.array([signals[signal][t] for t in side.values()]) for side in (log.attacked, log.clean))
        area = auroc(attacked, clean, seed)
        yield DetectionResult(model, log.classifier, log.attack, signal, len(attacked), len(clean), *area)
