"""Time the attacks on IMDB reviews, in this checkout and in another one, and count the rows that each breaks.

Run: git worktree add ../earlier COMMIT && python benchmarks/attack_speed.py ../earlier [--data-dir DIR]

Seconds are processor time on one thread, without loading, so other work on the machine matters little.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from tabulate import tabulate
from workspace import IMDB_TINY, Workspace, argument_parser

from textattack_pad import load

ATTACKS = ("viper", "deepwordbug", "textfooler", "bert-attack", "hard-label")

# It runs in either checkout, so it keeps to the documented interface.
ATTACK_ROWS = """
import json, sys, time
from textattack_pad import PADModelWrapper, build_attack

model, names, rows = json.load(sys.stdin)
victim = PADModelWrapper.from_pretrained(model)
for name in names:
    attack, start = build_attack(name, victim), time.process_time()
    results = [attack.attack(text, label) for text, label in rows]
    broken = sum(type(result).__name__.startswith("Successful") for result in results)
    print(json.dumps([time.process_time() - start, sum(result.num_queries for result in results), broken]))
"""


def measure(checkout: Path, job: str) -> list[list[float]]:
    """Seconds, queries and broken rows for each attack."""
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve()), "OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-P", "-c", ATTACK_ROWS], input=job, text=True, env=environment)
    return [json.loads(line) for line in output.splitlines()]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("earlier", type=Path, help="the other checkout")
    parser.add_argument("--model", help="an IMDB classifier; by default BERT-Tiny is fine-tuned")
    parser.add_argument("--rows", type=int, default=20, help="how many rightly classified reviews to attack")
    parser.add_argument("--attack", action="append", dest="attacks")
    options = parser.parse_args()
    space, attacks = Workspace.of(options), options.attacks or ATTACKS
    model = options.model or str(space.base(IMDB_TINY))
    classifier = load(model)
    sample = classifier.read_examples(space.data("imdb", "test")).sample(2 * options.rows, seed=0)
    answers = zip(sample.texts, sample.labels, classifier.predict(sample.texts), strict=True)
    rows = [(text, label) for text, label, answer in answers if answer == label][: options.rows]

    job = json.dumps([model, attacks, rows])
    before, now = (measure(checkout, job) for checkout in (options.earlier, Path(__file__).parents[1]))
    for figures in (before, now):
        figures.append([sum(column) for column in zip(*figures, strict=True)])
    table = [
        [name, *(f"{old:.0f} / {new:.0f}" for old, new in zip(*pair, strict=True)), f"{pair[0][0] / pair[1][0]:.1f}"]
        for name, *pair in zip([*attacks, "all"], before, now, strict=True)
    ]
    print(f"{len(rows)} reviews; each cell is earlier / now")
    print(tabulate(table, ["Attack", "Seconds", "Queries", "Broken", "Times as fast"], "github"))


if __name__ == "__main__":
    main()
