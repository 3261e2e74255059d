"""Whether attacked words behave like the paper's unlikely words, and whether that gives attacks away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from math import nan

import numpy as np
from tqdm.auto import tqdm

from textattack_pad.likelihood.attack_log import AttackLog
from textattack_pad.likelihood.language_model import LanguageModel
from textattack_pad.likelihood.statistics import auroc, spearman
from textattack_pad.likelihood.words import Word, choose_layer, find_words, read_words
from textattack_pad.loading import load
from textattack_pad.text import Text, fields

SIGNALS = ("likelihood", "self-attention", "disagreement", "confidence")
_CHUNK = 256  # texts scored at a time

Signals = dict[str, dict[Text, float]]
"""For each signal, each text's score. The direction is fixed beforehand: higher is more suspect."""


@dataclass(frozen=True)
class EditResult:
    """A row of `edits.csv`: means over the stretches of words that an attack replaced."""

    model: str
    layer: int
    classifier: str
    attack: str
    edits: int
    pieces_before: float
    pieces_after: float
    likelihood_before: float
    likelihood_after: float
    likelihood_fell: float
    attention_before: float
    attention_after: float
    attention_fell: float
    rho: float
    rho_low: float
    rho_high: float


@dataclass(frozen=True)
class DetectionResult:
    """A row of `detection.csv`."""

    model: str
    classifier: str
    attack: str
    signal: str
    attacked: int
    clean: int
    auroc: float
    auroc_low: float
    auroc_high: float


@dataclass(frozen=True)
class AttackAnalysis:
    masked: bool
    edits: list[EditResult]
    detection: list[DetectionResult]


def classifier_signals(logs: Sequence[AttackLog]) -> dict[str, Signals]:
    """What each attacked classifier knows by itself. One member can't disagree, so it lacks that signal."""
    signals = {}
    for name in dict.fromkeys(log.classifier for log in logs):
        texts = _texts([log for log in logs if log.classifier == name])
        probabilities = load(name).member_logits(texts).double().softmax(-1)
        scores = {"confidence": -probabilities.mean(0).amax(-1)}
        if len(probabilities) > 1:
            scores["disagreement"] = probabilities.var(0).sum(-1)
        signals[name] = {signal: dict(zip(texts, values.tolist(), strict=True)) for signal, values in scores.items()}
    return signals


def examine(
    model: LanguageModel, logs: Sequence[AttackLog], own: dict[str, Signals], layer: int | None, masked: bool, seed: int
) -> AttackAnalysis:
    """Both tables for one language model. `own` comes from `classifier_signals`."""
    layer = choose_layer(model, layer)
    texts = _texts(logs)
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
    return AttackAnalysis(
        masked,
        [_edit_result(model.name, layer, log, words) for log in logs],
        [row for log in logs for row in _detection_results(model.name, log, shared | own[log.classifier], seed)],
    )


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


def _texts(logs: Sequence[AttackLog]) -> list[Text]:
    return list(dict.fromkeys(text for log in logs for text in (*log.clean.values(), *log.attacked.values())))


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
