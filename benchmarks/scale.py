"""Time and peak memory of the commands at a usual size and at ten times that.

The base is tiny, so that the costs around the model show.
"""

import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measure import process_cost
from workspace import IMDB_TINY, SST2_TINY, Workspace, argument_parser

from textattack_pad.data import read_examples


def numbered_sentences(space: Workspace, count: int, file: Path) -> Path:
    """`count` distinct rows, so that nothing is saved on repeats."""
    rows = read_examples(space.data("sst2", "train"))
    with file.open("w") as lines:
        for number, (text, label) in enumerate(islice(cycle(zip(rows.texts, rows.labels, strict=True)), count)):
            print(json.dumps({"text": f"{text} {number}", "label": label}), file=lines)
    return file


def predict(space: Workspace, scratch: Path, count: int) -> list[object]:
    return [space.model(SST2_TINY, "pad-plus"), "--dataset", numbered_sentences(space, count, scratch / "rows.jsonl")]


def train(space: Workspace, scratch: Path, count: int) -> list[object]:
    rows = numbered_sentences(space, count, scratch / "rows.jsonl")
    return ["--model", space.base(SST2_TINY), "--dataset", rows, "--epochs", 1, "--output", scratch / "out"]


def evaluate(space: Workspace, scratch: Path, count: int) -> list[object]:
    options = ["--attack", "deepwordbug", "--worst-case-only", "--num-examples", count, "--output", scratch / "out"]
    return [space.model(IMDB_TINY, "pad"), "--dataset", space.data("imdb", "test"), *options]


SIZES = {predict: 10_000, train: 6700, evaluate: 4}

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--commands", nargs="+", default=[command.__name__ for command in SIZES])
    arguments = parser.parse_args()
    for command, usual in SIZES.items():
        for size in (usual, 10 * usual) if command.__name__ in arguments.commands else ():
            with tempfile.TemporaryDirectory() as folder:
                given = command(Workspace.of(arguments), Path(folder), size)
                seconds, megabytes = process_cost("-m", "textattack_pad", command.__name__, *given)
            print(f"{command.__name__}, {size} rows: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)
