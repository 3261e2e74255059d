"""Tiny random masked language models, and sentences in their vocabulary."""

import json
import random

import torch
import transformers

from tests.tiny import WORDS, tiny_classifier

_chance = random.Random(0)
SENTENCES = [" ".join(_chance.sample([*WORDS, "zebra", "ox", "okapi"], _chance.randint(6, 14))) for _ in range(30)]


def save_tiny_lm(folder, family="bert", seed=0):
    classifier, tokenizer = tiny_classifier(family)
    torch.manual_seed(seed)
    transformers.AutoModelForMaskedLM.from_config(classifier.config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def write_examples(folder, model, attack="typo", pairs=False):
    """An `examples.jsonl` of 12 rows under two views. Every other row falls to a new first word."""
    path = folder / "examples.jsonl"
    with path.open("w") as file:
        for view, typo in (("deployed", "qzx"), ("adaptive", "jj")):
            for row, text in enumerate(SENTENCES[:12]):
                texts = [text, f"{typo} {text.partition(' ')[2]}"]
                original, attacked = (["the film", text] for text in texts) if pairs else texts
                record = {"model": str(model), "attack": attack, "view": view, "row": row, "original": original}
                outcome = {
                    "outcome": "success" if row % 2 else "survived",
                    "adversarial": attacked if row % 2 else None,
                }
                print(json.dumps(record | outcome), file=file)
    return path
