"""The tasks and models that the benchmarks share, made on demand in one folder so that every run resumes."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from textattack_pad.registry import ATTACKS, register_attack
from textattack_pad.results import Evaluation

HUB_NAMES = {
    "sst2": "stanfordnlp/sst2",
    "mr": "cornell-movie-review-data/rotten_tomatoes",
    "snli": "stanfordnlp/snli",
    "imdb": "stanfordnlp/imdb",
    "ag_news": "fancyzhx/ag_news",
}
TWO_ATTACKS = ("deepwordbug", "textfooler")
TINY_ENCODER = "google/bert_uncased_L-2_H-128_A-2"


@dataclass(frozen=True)
class Task:
    name: str
    data: str
    model: str
    fine_tuning: dict[str, Any] | None = field(default_factory=dict)
    """Options that make the base from `model`. None if that is a classifier already."""
    hardening: dict[str, Any] = field(default_factory=dict)
    """Options for every defence."""


SST2 = Task("sst2-distilbert", "sst2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english", None)
TOXIC_BERT = Task("toxic-bert", "tweets", "unitary/toxic-bert", None)
IMDB_TINY = Task("imdb-bert-tiny", "imdb", TINY_ENCODER, {"max_length": 256})
AG_NEWS_TINY, SMS_TINY, SST2_TINY, TWEETS_TINY = (
    Task(f"{name}-bert-tiny", name, TINY_ENCODER) for name in ("ag_news", "sms", "sst2", "tweets")
)


def data_source(name: str, split: str, data_dir: Path | None) -> str:
    """A split of a data set, on the Hub or in `data_dir`. SST-2's validation split serves as its test set."""
    if (name, split) == ("sst2", "test"):
        split = "validation"
    if data_dir is None and name not in HUB_NAMES:
        raise SystemExit(f"The Hub has no test split of {name}. Give --data-dir, with {name}/{split}.jsonl in it.")
    return str(data_dir / name / f"{split}.jsonl") if data_dir else f"{HUB_NAMES[name]}:{split}"


def _without_similarity(attack: str) -> str:
    name = f"{attack}-without-similarity"
    register_attack(name, type(name, (ATTACKS[attack],), {"checks_similarity": False}))
    return name


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path("runs/benchmarks"), help="where models and results are kept")
    parser.add_argument("--data-dir", type=Path, help="holds NAME/SPLIT.jsonl files to use in place of the Hub's")
    parser.add_argument("--no-helper-models", action="store_true", help="attack without a similarity limit or a judge")
    return parser


@dataclass(frozen=True)
class Workspace:
    folder: Path
    data_dir: Path | None
    no_helper_models: bool = False

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> Self:
        return cls(arguments.work, arguments.data_dir, arguments.no_helper_models)

    def data(self, name: str, split: str) -> str:
        return data_source(name, split, self.data_dir)

    def base(self, task: Task) -> str:
        if task.fine_tuning is None:
            return task.model
        return self._trained(task, "base", task.model, {"defense": "none"} | task.fine_tuning)

    def model(self, task: Task, name: str, **options: Any) -> str:
        """The folder of a defended model. `name` is the defence too, unless `options` give one."""
        options = {"defense": name} | task.hardening | options
        if self.no_helper_models and options["defense"] == "adv":
            options["attacks"] = list(map(_without_similarity, options.get("attacks", ["textfooler"])))
        return self._trained(task, name, self.base(task), options)

    def evaluate(
        self,
        task: Task,
        models: dict[str, Any],
        attacks: Sequence[str],
        rows: int,
        report: str = "report",
        **options: Any,
    ) -> Evaluation:
        """`models` against the task's base. Calls with the same `report` reuse each other's attempts."""
        from textattack_pad import evaluate

        models = {"base": self.base(task)} | models
        output = self.folder / task.name / report
        options |= {"min_similarity": -1, "judge": "none"} if self.no_helper_models else {}
        return evaluate(models, self.data(task.data, "test"), output, attacks=attacks, num_examples=rows, **options)

    def _trained(self, task: Task, name: str, start: str, options: dict[str, Any]) -> str:
        folder = self.folder / task.name / name
        if not folder.exists():
            from textattack_pad import train

            print(train(start, self.data(task.data, "train"), folder, tell=print, **options), flush=True)
        return str(folder)
