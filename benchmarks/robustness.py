"""The tables of docs/robustness.md. Every part resumes, and reuses what the others have done."""

import json
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from measure import percent_of
from tabulate import tabulate
from workspace import SST2, TWO_ATTACKS, Task, Workspace, argument_parser

from textattack_pad import PADModelWrapper, build_attack, load
from textattack_pad.data import read_examples
from textattack_pad.defenses.defense import accuracy
from textattack_pad.host import textattack
from textattack_pad.registry import ATTACKS
from textattack_pad.reports.evaluation import headline_rows
from textattack_pad.results import Evaluation
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.wrappers import textattack_dataset


def show(evaluation: Evaluation) -> None:
    print(tabulate(headline_rows(evaluation), "keys", "github", disable_numparse=True), flush=True)


def show_clean(space: Workspace, task: Task, models: dict[str, Any]) -> None:
    """Accuracy on the whole test set."""
    for name, model in ({"base": space.base(task)} | models).items():
        classifier = model if isinstance(model, TorchClassifier) else load(model)
        rows = read_examples(space.data(task.data, "test"), classifier.label_names)
        share = accuracy(classifier, rows.texts, rows.labels)
        print(f"{name}: {percent_of(round(share * len(rows)), len(rows))} of {len(rows)} clean rows")


def pad(space: Workspace) -> None:
    models = {"pad": space.model(SST2, "pad")}
    evaluation = space.evaluate(SST2, models, ATTACKS, 200)
    show(evaluation)
    for result in evaluation.results:
        print(result.attack, result.model, {name: view.robust_accuracy for name, view in result.views.items()})
    show_clean(space, SST2, models)


def diversity(space: Workspace) -> None:
    for folder in (space.model(SST2, "pad"), space.model(SST2, "weight-0", defense="pad", diversity_weight=0)):
        print(folder, json.loads(Path(folder, "pad_config.json").read_text())["training"]["diversity"])


def pad_plus(space: Workspace) -> None:
    models = {"pad-plus": space.model(SST2, "pad-plus")}
    show(space.evaluate(SST2, models, ATTACKS, 300, worst_case_only=True))
    show_clean(space, SST2, models)


def two_edits(space: Workspace) -> None:
    models = {"pad-plus": space.model(SST2, "pad-plus")}
    show(space.evaluate(SST2, models, ["deepwordbug"], 300, "two-edits", edits_per_word=2, worst_case_only=True))


def _part_of(folder: str, *, repair: bool = True, weights: bool = True) -> TorchClassifier:
    """The first member of a `pad-plus` model, or its base, with parts of the repair left out."""
    whole = load(folder)
    model: Any = whole.model if weights else whole.undefended().model
    repairer: Any = whole.model.repairer
    model.repairer = repairer if repair else None
    if weights:
        model.plugins, model.config = model.plugins[:1], replace(model.config, members=1)
    return TorchClassifier(model)


def ablation(space: Workspace) -> None:
    folder = space.model(SST2, "pad-plus")
    models = {
        "whole repair": _part_of(folder, weights=False),
        "one member without repair": _part_of(folder, repair=False),
        "one member": _part_of(folder),
        "pad-plus": folder,
    }
    show(space.evaluate(SST2, models, TWO_ATTACKS, 100, worst_case_only=True))
    show_clean(space, SST2, models)


def stock_deepwordbug(space: Workspace) -> None:
    """TextAttack's recipe under our word limit, against ours. Neither checks similarity."""
    victim = PADModelWrapper.from_pretrained(SST2.model)
    rows = read_examples(space.data("sst2", "test"), victim.classifier.label_names).sample(100, 0)
    ours = build_attack("deepwordbug", victim, min_similarity=-1)
    stock = textattack.attack_recipes.DeepWordBugGao2018.build(victim)
    stock.constraints.append(textattack.constraints.overlap.MaxWordsPerturbed(max_percent=0.25))  # it rounds up
    for name, attack in {"stock": stock, "ours": ours}.items():
        arguments = textattack.AttackArgs(num_examples=-1, silent=True, disable_stdout=True)
        results = textattack.Attacker(attack, textattack_dataset(rows), arguments).attack_dataset()
        robust = sum(isinstance(result, textattack.attack_results.FailedAttackResult) for result in results)
        queries = sum(result.num_queries for result in results) / len(rows)
        print(f"{name}: {percent_of(robust, len(rows))} robust, {queries:.0f} queries a row")


def scpn_examples(space: Workspace) -> None:
    """Fifty successes to read. They are rare, so the rows that the base is least sure of go first."""
    victim = PADModelWrapper.from_pretrained(SST2.model)
    rows = read_examples(space.data("sst2", "test"), victim.classifier.label_names)
    rows = rows.take(victim(rows.texts).amax(dim=1).argsort().tolist())
    results = map(build_attack("scpn", victim).attack, rows.texts, rows.labels)
    for result in islice((r for r in results if isinstance(r, textattack.attack_results.SuccessfulAttackResult)), 50):
        template = result.perturbed_result.attacked_text.attack_attrs["template"]
        print(template, result.original_text(), result.perturbed_text(), sep=" | ", flush=True)


PARTS: dict[str, Callable[[Workspace], None]] = {
    part.__name__.replace("_", "-"): part
    for part in (pad, diversity, pad_plus, two_edits, ablation, stock_deepwordbug, scpn_examples)
}

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](Workspace(arguments.work, arguments.data_dir))
