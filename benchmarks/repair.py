"""Measure the input repair alone: what it restores, what it wrongly changes, and how fast it is.

Run: python benchmarks/repair.py --data-dir DIR
"""

import argparse
import json
import random
import string
import subprocess
import sys
import time
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import fmean

from confusable_homoglyphs.confusables import confusables_data
from tabulate import tabulate
from tokenizers import Tokenizer
from workspace import data_source

from textattack_pad.data import iter_texts
from textattack_pad.repair import Repairer
from textattack_pad.text import fields

HELD_OUT = 1000
VARIANTS = 30
CLEAN_SETS = ("ag_news", "sst2", "imdb", "sms", "tweets")
START_UP = """
import json, sys, time
saved = json.load(sys.stdin)
start = time.process_time()
from textattack_pad.repair import Repairer
Repairer.from_json(saved).repair("a terirble and b\\u043ering goo film")
print(time.process_time() - start)
"""

Damage = Callable[[str, random.Random], str]


def edit(word: str, rng: random.Random, count: int) -> str:
    """Swap, delete, substitute or insert letters of either case."""
    for _ in range(count):
        at, letter = rng.randrange(len(word)), rng.choice(string.ascii_letters)
        gap = rng.randrange(len(word) + 1)
        choices = [word[:at] + letter + word[at + 1 :], word[:gap] + letter + word[gap:]]
        if len(word) > 1:
            pair = rng.randrange(len(word) - 1)
            choices += [word[:at] + word[at + 1 :], word[:pair] + word[pair + 1] + word[pair] + word[pair + 2 :]]
        word = rng.choice(choices)
    return word


@cache
def twins(letter: str) -> list[str]:
    """A letter's Unicode confusables, and the Latin letters that are named after it."""
    prefix = f"LATIN SMALL LETTER {letter.upper()} WITH "
    named = [chr(code) for code in range(0xC0, 0x2D00) if unicodedata.name(chr(code), "").startswith(prefix)]
    confusable = [twin["c"].strip("\u200e") for twin in confusables_data.get(letter, [])]
    return named + [twin for twin in confusable if len(twin) == 1]


def disguise(word: str, rng: random.Random, share: float) -> str:
    return "".join(rng.choice(twins(letter)) if rng.random() < share else letter for letter in word)


def cut(word: str, rng: random.Random, marks: str) -> str:
    at = rng.randrange(1, len(word))
    return word[:at] + rng.choice(marks) + word[at:]


DAMAGES: dict[str, Damage] = {
    "30% look-alikes": partial(disguise, share=0.3),
    "All look-alikes": partial(disguise, share=1.0),
    "One edit": partial(edit, count=1),
    "Two edits": partial(edit, count=2),
    "A space inside": partial(cut, marks=" "),
    "Punctuation inside": partial(cut, marks=".-_*,"),
}


def recovery(repairer: Repairer, texts: list[str], damage: Damage) -> tuple[float, float]:
    """The share of damaged variants that are restored, and of words whose variants all are."""
    rng, outcomes = random.Random(0), []
    for text in texts:
        words = text.split()
        eligible = [index for index, word in enumerate(words) if word.isascii() and word.isalpha() and len(word) > 3]
        if eligible:
            index = rng.choice(eligible)
            variants = [[*words[:index], damage(words[index], rng), *words[index + 1 :]] for _ in range(VARIANTS)]
            clean = repairer.repair(text).lower()
            outcomes.append([repairer.repair(" ".join(variant)).lower() == clean for variant in variants])
    return 100 * sum(map(sum, outcomes)) / VARIANTS / len(outcomes), 100 * sum(map(all, outcomes)) / len(outcomes)


def speed(repairer: Repairer, texts: list[str]) -> float:
    """Texts per second of processor time."""
    start = time.process_time()
    for text in texts:
        repairer.repair(text)
    return len(texts) / (time.process_time() - start)


def attacked(text: str, damage: Damage, share: float, rng: random.Random) -> str:
    return " ".join(
        damage(word, rng) if word.isascii() and word.isalpha() and rng.random() < share else word
        for word in text.lower().split()
    )


def training_texts(name: str, data_dir: Path | None) -> list[str]:
    texts = list(dict.fromkeys(fields(text)[0] for text in iter_texts(data_source(name, "train", data_dir))))
    random.Random(1).shuffle(texts)
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="holds NAME/SPLIT.jsonl files")
    data_dir = parser.parse_args().data_dir
    sentences = training_texts("sst2", data_dir)
    held_out = sentences[:HELD_OUT]
    vocabulary = Tokenizer.from_pretrained("google-bert/bert-base-uncased").get_vocab()
    repairer = Repairer.fit(sentences[HELD_OUT:], vocabulary)

    rows = [(name, *recovery(repairer, held_out[:300], damage)) for name, damage in DAMAGES.items()]
    print(tabulate(rows, ["Damage", "Variants restored, %", f"All {VARIANTS} restored, %"], "github", ".1f"), "\n")

    changed = []
    for name in CLEAN_SETS:
        texts = list(islice(iter_texts(data_source(name, "test", data_dir)), HELD_OUT))
        changes = [repairer.changes(text) for text in texts]
        words = sum(len(text.split()) for text in texts)
        changed.append((name, len(texts), 100 * fmean(map(bool, changes)), 1000 * sum(map(len, changes)) / words))
    print(
        tabulate(changed, ["Clean text", "Rows", "Rows changed, %", "Changes per 1,000 words"], "github", ".1f"), "\n"
    )

    rng, speeds = random.Random(0), []
    for name, texts in (
        ("Clean", held_out),
        ("Two edits in 25% of words", [attacked(text, DAMAGES["Two edits"], 0.25, rng) for text in held_out]),
        ("30% look-alikes", [attacked(text, DAMAGES["30% look-alikes"], 1, rng) for text in held_out]),
    ):
        fresh = repairer.with_parts()
        fresh.repair("a terirble goo film")  # loads the word lists
        speeds.append((name, speed(fresh, texts), speed(fresh, texts)))
    print(tabulate(speeds, ["Sentences per second", "Empty cache", "Words cached"], "github", ",.0f"), "\n")

    saved = json.dumps(repairer.to_json())
    child = subprocess.run([sys.executable, "-c", START_UP], input=saved, text=True, capture_output=True, check=True)
    print(f"Saved counts {len(saved) / 1e6:.2f} MB; import to first answer {float(child.stdout):.2f} s")


if __name__ == "__main__":
    main()
