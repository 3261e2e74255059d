"""Models that are plain functions, so that a test knows exactly what fools them."""

import json
import re

import numpy as np

from textattack_pad.data import Examples

NAMES = ("negative", "positive")
WEIGHTS = {
    "good": 2.1,
    "great": 2.3,
    "fine": 1.9,
    "lovely": 2.2,
    "bad": -2.1,
    "dull": -1.9,
    "awful": -2.3,
    "poor": -2.2,
}
ROWS = Examples(
    [f"the {noun} was {word} and the cast was slow" for noun in ("film", "plot") for word in WEIGHTS],
    [int(weight > 0) for _ in range(2) for weight in WEIGHTS.values()],
    NAMES,
)
QUICK = {"attacks": ["deepwordbug", "viper"], "num_examples": 6, "min_similarity": -1}


def adder(weights=WEIGHTS, bias=0.123456, read=str.lower):
    """A model that adds up its words' weights, and without a known word answers by its `bias`."""

    def scores(texts):
        totals = [bias + sum(weights.get(word, 0) for word in re.findall(r"\w+", read(text))) for text in texts]
        positive = 1 / (1 + np.exp(-np.clip(totals, -30, 30)))
        return [dict(zip(NAMES, (1 - share, share), strict=True)) for share in positive]

    return scores


def examples(folder):
    return [json.loads(line) for line in (folder / "examples.jsonl").read_text().splitlines()]


def outputs(folder):
    return [(folder / name).read_text() for name in ("summary.json", "examples.jsonl")]


def with_synonyms(folder, **synonyms):
    """Options under which `textfooler` makes just these swaps."""
    (folder / "synonyms.json").write_text(json.dumps(synonyms))
    return {"attacks": "textfooler", "synonyms": folder / "synonyms.json", "min_similarity": -1, "judge": "none"}


def result(evaluation, model, attack):
    return next(found for found in evaluation.results if (found.model, found.attack) == (model, attack))
