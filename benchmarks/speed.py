"""Hardened models against one pass of their undefended bases, in one run: the tables of docs/speed.md.

Each --task is timed in bulk. The first is also timed on single texts, and from the start of a process.
"""

import argparse
import logging
import os
import platform
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import speed_peers
import torch
from measure import process_cost, timed
from speed_peers import Predictor
from tabulate import tabulate

from textattack_pad import export, load
from textattack_pad.data import iter_texts
from textattack_pad.runtime.kernels import has_fast_bf16

WARM_UP_TEXTS = 16
STARTS = 3
CHARACTERS_PER_ROW = 120  # so that a task of long texts gets fewer of them
PRECISIONS = {"fp32": "float32", "int8": "int8"}

Ways = dict[str, Callable[[], Predictor]]
"""Each opens a model afresh, so that it remembers nothing of the texts."""


@dataclass(frozen=True)
class Task:
    name: str
    texts: list[str]
    warm_up: list[str]
    folder: Path
    peers: dict[str, Ways]
    """By precision."""
    ours: dict[str, Ways]

    @classmethod
    def prepared(cls, name: str, model: str, data: str, rows: int, folder: Path) -> Task:
        classifier = load(model, device="cpu")
        base = classifier.undefended()
        distinct = list(dict.fromkeys(iter_texts(data)))
        chosen = [distinct[index] for index in np.random.default_rng(0).permutation(len(distinct))]
        texts = [text[slice(*base.visible_spans(text)[0])] for text in chosen[: WARM_UP_TEXTS + rows]]
        sizes = np.cumsum([len(text) for text in texts[WARM_UP_TEXTS:]])
        texts = texts[: WARM_UP_TEXTS + int(sizes.searchsorted(rows * CHARACTERS_PER_ROW)) + 1]
        plain, peer = base.model.base, folder / "peer"
        speed_peers.prepare(plain, base.tokenizer, base.max_length, peer)
        peers: dict[str, Ways] = {p: {"ONNX Runtime": partial(speed_peers.with_onnx, peer, p)} for p in PRECISIONS}
        names = base.tokenizer.model_input_names
        peers["fp32"]["transformers"] = partial(speed_peers.with_transformers, peer, plain, names)
        ours: dict[str, Ways] = {}
        for precision in PRECISIONS:
            exported = export(classifier, folder / precision, precision=precision).folder
            ours[precision] = {"load": _opener(model, precision), "export": _opener(exported, precision)}
        if has_fast_bf16():
            ours["fp32"]["load, in bfloat16"] = _opener(model, "auto")
        return cls(name, texts[WARM_UP_TEXTS:], texts[:WARM_UP_TEXTS], folder, peers, ours)

    def warm(self, ways: Ways) -> dict[str, Predictor]:
        opened = {way: open_model() for way, open_model in ways.items()}
        for predict in opened.values():
            predict(self.warm_up)
        return opened


def _opener(model: str | Path, precision: str) -> Callable[[], Predictor]:
    return lambda: load(model, precision=precision, device="cpu").predict


def bulk(task: Task, clock: Callable[[], float]) -> Iterator[dict[str, str]]:
    exact = None
    for precision, shown in PRECISIONS.items():
        ways = task.warm(task.peers[precision] | task.ours[precision])
        runs = {way: timed(partial(predict, task.texts), clock=clock) for way, predict in ways.items()}
        rates = {way: len(task.texts) / seconds for way, (seconds, _) in runs.items()}
        peer = max(task.peers[precision], key=rates.__getitem__)
        exact = exact or runs["load"][1]
        changed = max(int(np.not_equal(runs[way][1], exact).sum()) for way in task.ours[precision])
        yield {
            "Texts": f"{len(task.texts):,} {task.name}",
            "Precision": shown,
            "Base, texts/s": f"{rates[peer]:,.0f} ({peer})",
            **{way: f"{rates[way]:,.0f} ({rates[way] / rates[peer]:.2f}x)" for way in task.ours[precision]},
            "Labels changed": str(changed),
        }


def single(task: Task, count: int, clock: Callable[[], float]) -> Iterator[dict[str, str]]:
    """The ways take turns on each text, so that a slow moment of the machine falls on all of them."""
    for precision, shown in PRECISIONS.items():
        ways = task.warm(task.peers[precision] | task.ours[precision])
        turns = [[timed(partial(ways[way], [text]), clock=clock)[0] for way in ways] for text in task.texts[:count]]
        for statistic, percent in {"Median": 50, "95th percentile": 95}.items():
            cost = dict(zip(ways, 1000 * np.percentile(turns, percent, axis=0), strict=True))
            peer = min(task.peers[precision], key=cost.__getitem__)
            yield {
                "One text": statistic,
                "Precision": shown,
                "Base, ms": f"{cost[peer]:.1f} ({peer})",
                **{way: f"{cost[way]:.1f}" for way in task.ours[precision]},
            }


def start(task: Task, cpu_time: bool) -> Iterator[dict[str, str]]:
    """Ours asks for probabilities, so that the network runs even where the word scorer could decide."""
    text = task.texts[0]
    for precision, shown in PRECISIONS.items():
        commands = {
            "Base on ONNX Runtime": (speed_peers.__file__, task.folder / "peer", precision, text),
            "export": ("-m", "textattack_pad", "predict", task.folder / precision, "--json", "--", text),
        }
        row = {"Start to first answer": shown}
        for way, command in commands.items():
            seconds, megabytes = np.median([process_cost(*command, cpu_time=cpu_time) for _ in range(STARTS)], axis=0)
            row[way] = f"{seconds:.2f} s, {megabytes:.0f} MB"
        yield row


def processor() -> str:
    """Linux may give a virtual machine's processor a vague name, so its family and vector width are added."""
    facts = dict(re.findall(r"^(model name|cpu family)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name, vectors = facts.get("model name", platform.machine()), torch.backends.cpu.get_cpu_capability()
    return f"{name} (family {facts.get('cpu family')}, {vectors}, {'with' if has_fast_bf16() else 'no'} bfloat16)"


def show(rows: list[dict[str, str]]) -> None:
    print(tabulate(rows, "keys", "github", disable_numparse=True), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", nargs=3, action="append", required=True, metavar=("NAME", "MODEL", "DATA"))
    parser.add_argument("--rows", type=int, default=600, help="how many texts are timed in bulk")
    parser.add_argument("--single-rows", type=int, default=200, help="how many are timed one at a time")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument(
        "--cpu-time", action="store_true", help="for a busy machine: use one thread, and count its time"
    )
    options = parser.parse_args()
    threads, clock = (1, time.process_time) if options.cpu_time else (options.threads, time.perf_counter)
    os.environ |= {"OMP_NUM_THREADS": str(threads), "TOKENIZERS_PARALLELISM": str(threads > 1).lower()}
    torch.set_num_threads(threads)
    logging.disable(logging.WARNING)
    print(
        f"{processor()}. Threads: {threads}. Clock: {'CPU' if options.cpu_time else 'wall'} time. "
        f"torch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}.\n"
    )
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [Task.prepared(*task, options.rows, Path(scratch, str(n))) for n, task in enumerate(options.task)]
        show([row for task in tasks for row in bulk(task, clock)])
        show(list(single(tasks[0], options.single_rows, clock)))
        show(list(start(tasks[0], options.cpu_time)))


if __name__ == "__main__":
    main()
