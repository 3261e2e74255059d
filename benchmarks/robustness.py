"""The tables and the plot of docs/robustness.md. Every part resumes, and reuses what the others have done."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from statistics import fmean
from typing import Any

from measure import percent_of
from tabulate import tabulate
from workspace import AG_NEWS_TINY, IMDB_TINY, SMS_TINY, SST2, TOXIC_BERT, TWEETS_TINY, Task, Workspace, argument_parser

from textattack_pad import load
from textattack_pad.defenses.figures import Figures
from textattack_pad.repair import Repairer
from textattack_pad.reports.evaluation import headline_rows
from textattack_pad.reports.plots import color, new_figure, png_bytes, tidy
from textattack_pad.results import Evaluation

PLOT = Path(__file__).parents[1] / "docs" / "images" / "budgets.png"
BUDGETS = (1, 3)
JOINED_ROWS = 20


def attack(
    space: Workspace, task: Task, models: dict[str, Any], attacks: Sequence[str], rows: int, **options: Any
) -> Evaluation:
    """Print the worst case, and the figures on all clean rows."""
    evaluation = space.evaluate(task, models, attacks, rows, worst_case_only=True, clean_examples=10**6, **options)
    print(tabulate(headline_rows(evaluation), "keys", "github", disable_numparse=True))
    for model in evaluation.models:
        clean = percent_of(round(model.accuracy * model.rows), model.rows)
        print(f"{model.short_name}: {clean} of {model.rows} clean rows, certified {model.certified_accuracy}")
    print(f"{task.name}, {rows} attacked rows, {options}\n", flush=True)
    return evaluation


def with_budget(space: Workspace, budget: float) -> str:
    return space.model(
        SST2, "pad-plus" if budget == 1 else f"budget-{budget}", defense="pad-plus", max_clean_loss=budget
    )


def counter_fitted(space: Workspace) -> list[Path]:
    """The list of Jia et al., EMNLP 2019, in the form that `--synonyms` takes."""
    if space.data_dir is None:
        raise SystemExit("This part needs --data-dir, with synonyms/counter-fitted.json in it.")
    return [space.data_dir / "synonyms" / "counter-fitted.json"]


def default_under(name: str, **options: Any) -> Callable[[Workspace, int], object]:
    return lambda space, rows: attack(space, SST2, {"pad-plus": with_budget(space, 1)}, [name], rows, **options)


def other_list(space: Workspace, rows: int) -> None:
    default_under("textfooler", report="other-list", synonyms=counter_fitted(space))(space, rows)


def both_lists(space: Workspace, rows: int) -> None:
    options = {"defense": "pad-plus", "max_clean_loss": 3, "synonyms": counter_fitted(space)}
    models = {"both-lists": space.model(SST2, "both-lists", **options)}
    attack(space, SST2, models, ["textfooler"], rows)
    attack(space, SST2, models, ["textfooler"], rows, report="other-list", synonyms=counter_fitted(space))


def budgets(space: Workspace, rows: int) -> None:
    """Plot clean against robust accuracy."""
    runs = [
        attack(space, SST2, {Path(m).name: m}, ["textfooler"], rows) for m in (with_budget(space, b) for b in BUDGETS)
    ]
    points = [(runs[0].models[0], runs[0].results[0]), *((run.models[1], run.results[1]) for run in runs)]
    clean, robust = [100 * model.accuracy for model, _ in points], [100 * r.robust_accuracy for _, r in points]
    errors = [[abs(100 * (r.robust_interval[side] - r.robust_accuracy)) for _, r in points] for side in (0, 1)]
    figure = new_figure(6.4, 3.6)
    axes = figure.subplots()
    axes.errorbar(clean, robust, errors, fmt="-o", capsize=3, color=color(0), label="survives textfooler")
    certified = [100 * (model.certified_accuracy or 0) for model, _ in points]
    axes.plot(clean, certified, "-^", color=color(1), label="certified", clip_on=False)
    for name, x, y in zip(["base", *(f"budget {budget}" for budget in BUDGETS)], clean, robust, strict=True):
        axes.annotate(name, (x, y), xytext=(7, 6), textcoords="offset points")
    axes.set(xlabel="Clean accuracy (%)", ylabel="Accuracy under word swaps (%)", ylim=(0, 80))
    axes.margins(x=0.2)
    tidy(axes)
    axes.legend(frameon=False)
    PLOT.write_bytes(png_bytes(figure))


def small_encoder(task: Task, attacks: Sequence[str], **options: Any) -> Callable[[Workspace, int], object]:
    return lambda space, rows: attack(
        space, task, {"pad-plus": space.model(task, "pad-plus", **options)}, attacks, rows
    )


def long_harmless(space: Workspace, _: int) -> None:
    """The spam filter's false alarms on long harmless texts, which are runs of harmless test rows."""
    hardened = load(space.model(SMS_TINY, "pad-plus", catch="spam"))
    test = hardened.read_examples(space.data("sms", "test"))
    harmless = test.take(row for row, label in enumerate(test.labels) if label != hardened.catch)
    for joined in (JOINED_ROWS, 3 * JOINED_ROWS):
        shuffles = (harmless.sample(None, seed).texts for seed in range(joined))
        texts = [" ".join(run) for own in shuffles for run in batched(own, joined, strict=False) if len(run) == joined]
        for name, classifier in (("base", hardened.undefended()), ("pad-plus", hardened)):
            flagged = classifier.predict(texts[:200]).count(hardened.catch)
            print(f"{name} flags {percent_of(flagged, 200)} of 200 texts of {joined} harmless rows", flush=True)


def rare_class(space: Workspace, _: int) -> None:
    """What hardening with the defaults does to the toxic class, over three seeds."""
    folders = [space.model(TWEETS_TINY, f"seed-{seed}", defense="pad-plus", seed=seed) for seed in range(3)]
    test = load(folders[0]).read_examples(space.data("tweets", "test"))
    base, *seeds = (Figures.measure(load(own), test).classes["toxic"] for own in (space.base(TWEETS_TINY), *folders))
    print(f"base: {base}\nseeds: {seeds}\nmean recall: {fmean(own.recall for own in seeds):.3f}", flush=True)


def toxic_bert(space: Workspace, rows: int) -> None:
    """The repair alone, in front of a model that wasn't trained further."""
    base = load(TOXIC_BERT.model, catch="toxic")
    repairer = Repairer.fit(base.single_label().read_examples(space.data("tweets", "train")).texts)
    repaired = base.with_serving(replace(base.serving, repairer=repairer))
    attack(space, TOXIC_BERT, {"with the repair": repaired}, ["disguise"], rows, catch="toxic")


_PLAIN = "viper deepwordbug disguise padding charmer textfooler hard-label unlisted bert-attack scpn"
PARTS: dict[str, Callable[[Workspace, int], object]] = {
    **{name: default_under(name) for name in _PLAIN.split()},
    "one-edit": default_under("charmer", report="one-edit", max_edits=1),
    "spam": small_encoder(SMS_TINY, ["textfooler", "charmer", "disguise", "padding"], catch="spam"),
    "imdb": small_encoder(IMDB_TINY, ["textfooler"]),
    "ag-news": small_encoder(AG_NEWS_TINY, ["textfooler", "deepwordbug"]),
    **{
        part.__name__.replace("_", "-"): part
        for part in (other_list, both_lists, budgets, long_harmless, rare_class, toxic_bert)
    },
}

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--rows", type=int, default=200, help="how many rows to attack")
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](Workspace.of(arguments), arguments.rows)
