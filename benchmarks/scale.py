"""Time and peak memory of the commands at a usual size and at ten times that."""

import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measure import process_cost
from workspace import SNLI_SMALL, SST2, Workspace, argument_parser

from textattack_pad.data import read_examples


def numbered_rows(source: str, count: int, file: Path) -> Path:
    """`count` distinct rows, so that nothing is saved on repeats."""
    rows = read_examples(source)
    with file.open("w") as lines:
        for number, (text, label) in enumerate(islice(cycle(zip(rows.texts, rows.labels, strict=True)), count)):
            print(json.dumps({"premise": text[0], "hypothesis": f"{text[1]} {number}", "label": label}), file=lines)
    return file


def predict(space: Workspace, scratch: Path, count: int) -> list[object]:
    rows = numbered_rows(space.data("snli", "train"), count, scratch / "rows.jsonl")
    return [space.model(SNLI_SMALL, "pad"), "--dataset", rows]


def train(space: Workspace, scratch: Path, count: int) -> list[object]:
    rows = numbered_rows(space.data("snli", "train"), count, scratch / "rows.jsonl")
    return ["--defense", "pad", "--model", space.base(SNLI_SMALL), "--dataset", rows, "--output", scratch / "out"]


def evaluate(space: Workspace, scratch: Path, count: int) -> list[object]:
    options = ["--attack", "viper", "--max-length", 256, "--num-examples", count, "--output", scratch / "out"]
    return [space.model(SST2, "pad"), "--dataset", space.data("imdb", "test"), "--worst-case-only", *options]


SIZES = {predict: 10_000, train: 6700, evaluate: 1}

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--commands", nargs="+", default=[command.__name__ for command in SIZES])
    arguments = parser.parse_args()
    for command, usual in SIZES.items():
        for size in (usual, 10 * usual) if command.__name__ in arguments.commands else ():
            with tempfile.TemporaryDirectory() as folder:
                given = command(Workspace(arguments.work, arguments.data_dir), Path(folder), size)
                seconds, megabytes = process_cost("-m", "textattack_pad", command.__name__, *given)
            print(f"{command.__name__}, {size} rows: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)
