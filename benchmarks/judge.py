"""How far the judge of meaning agrees with the people who rated attacks on IMDB reviews (Mozes et al., EMNLP 2021).

RATINGS is JSON Lines with `label`, `original`, `adversarial`, and their `original_ratings` and `ratings` from 1 to 5.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import median

from measure import percent_of

from textattack_pad.evaluation.judge import keeps_meaning
from textattack_pad.settings.evaluation import DEFAULT_JUDGE


def has_label(ratings: list[int], label: int) -> bool:
    return median(ratings) > 3 if label else median(ratings) < 3


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--judge", default=DEFAULT_JUDGE)
    parser.add_argument("--rows", type=int, default=60, help="of each kind")
    options = parser.parse_args()
    rows = list(map(json.loads, options.ratings.read_text().strip().split("\n")))
    rows = [row for row in rows if has_label(row["original_ratings"], row["label"])]
    random.Random(0).shuffle(rows)
    for kind, is_kept in (("changed", False), ("kept", True)):
        own = [row for row in rows if has_label(row["ratings"], row["label"]) == is_kept][: options.rows]
        rejected = sum(not keeps_meaning(options.judge, row["original"], row["adversarial"]) for row in own)
        print(f"Rejected {percent_of(rejected, len(own))} of {len(own)} attacks that {kind} the label", flush=True)
