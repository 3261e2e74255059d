"""The PAD paper's study. It runs the cells that its record lacks, and rewrites the tables of docs/study.md.

The record keeps counts, so the study can be spread over days and machines. Delete it to measure everything again.
"""

import csv
from pathlib import Path

from measure import percent_of
from study_plan import PLANS, Group
from tabulate import tabulate
from workspace import Workspace, argument_parser

from textattack_pad.reports.plots import color, new_figure, png_bytes, tidy
from textattack_pad.results import ALL_ATTACKS
from textattack_pad.writing import staged, write_text

HERE = Path(__file__).parent
TABLES_HEADING = "## Tables\n"

Record = dict[tuple[str, str, str], list[int]]
"""By group, method and attack: the rows, and how many are right when clean, as deployed, and in the worst case."""


def read_record(path: Path) -> Record:
    rows = list(csv.reader(path.read_text().splitlines()))[1:] if path.exists() else []
    return {(group, method, attack): list(map(int, counts)) for group, method, attack, *counts in rows}


def write_record(path: Path, record: Record) -> None:
    lines = [",".join(map(str, (*key, *record[key]))) for key in sorted(record)]
    write_text(path, "\n".join(["group,method,attack,rows,clean,deployed,worst", *lines, ""]))


def measure(space: Workspace, name: str, group: Group, method: str) -> Record:
    models = {method: space.model(group.task, method, **group.methods[method])}
    return {
        (name, r.model, r.attack): [
            r.rows,
            *(
                round(r.rows * share)
                for share in (r.clean_accuracy, r.views["deployed"].robust_accuracy, r.robust_accuracy)
            ),
        ]
        for r in space.evaluate(group.task, models, group.attacks, group.rows).results
    }


def table(name: str, group: Group, record: Record) -> str:
    with (HERE / "study_paper.csv").open() as file:
        paper = {(row["task"], row["method"]): row for row in csv.DictReader(file)}
    same_family = f"{group.task.data.replace('sst2', 'mr')}-{'roberta' if 'roberta' in group.task.name else 'bert'}"
    rows = []
    for method in ("base", *group.methods):
        published = paper.get((same_family, "pad" if method.endswith("epochs") else method), {})
        counts = record.get((name, method, ALL_ATTACKS))
        clean = percent_of(counts[1], counts[0]) if counts else "not run"
        cells = [method, f"{published.get('clean', '-')} / {clean}"]
        for attack in (*group.attacks, ALL_ATTACKS):
            counts = record.get((name, method, attack))
            ours = (
                f"{percent_of(counts[2], counts[0])} / **{percent_of(counts[3], counts[0])}**" if counts else "not run"
            )
            cells.append(f"{published.get(attack, '-')} / {ours}")
        rows.append(cells)
    body = tabulate(rows, ["Method", "Clean", *group.attacks, "All attacks"], "github", disable_numparse=True)
    note = f"Group `{name}`: {group.task.name}, {group.rows} rows. The paper's figures are for {same_family}."
    return f"### {group.title}\n\n{note}\n\n{body}\n"


def list_of_groups(groups: dict[str, Group]) -> str:
    rows = [(f"`{name}`", group.title, group.task.name, ", ".join(group.methods)) for name, group in groups.items()]
    return f"### Groups not run\n\n{tabulate(rows, ['Group', 'Experiment', 'Base', 'Methods'], 'github')}\n"


def plot(name: str, group: Group, record: Record, image: Path) -> None:
    figure = new_figure(6, 3.2)
    axes, values = figure.subplots(), [group.value(method) for method in group.methods]
    for number, attack in enumerate(group.attacks):
        counts = [record[name, method, attack] for method in group.methods]
        for column, style, view in ((2, ":o", "deployed"), (3, "-o", "worst case")):
            axes.plot(
                values, [100 * c[column] / c[0] for c in counts], style, color=color(number), label=f"{attack}, {view}"
            )
    axes.set(xlabel=group.varied, xticks=values, ylabel="Robust accuracy (%)", ylim=(0, 100))
    tidy(axes)
    figure.legend(loc="outside right center", frameon=False)
    with staged(image) as draft:
        draft.write_bytes(png_bytes(figure))


def write_page(page: Path, plan: dict[str, Group], record: Record) -> None:
    """Replace everything below the heading of the tables."""
    sections, started = [], {name for name, _, _ in record}
    for name, group in plan.items():
        if name not in started:
            continue
        sections.append(table(name, group, record))
        if group.varied and all((name, method, ALL_ATTACKS) in record for method in group.methods):
            image = f"images/{page.stem}-{name}.png"
            plot(name, group, record, page.parent / image)
            sections.append(f"![{group.title}]({image})\n")
    if waiting := {name: group for name, group in plan.items() if name not in started}:
        sections.append(list_of_groups(waiting))
    prose = page.read_text().partition(TABLES_HEADING)[0] if page.exists() else ""
    write_text(page, "\n".join([prose + TABLES_HEADING, *sections]))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--size", choices=PLANS, default="reduced", help="full needs a GPU")
    parser.add_argument("--groups", nargs="*", help="default: all. With none, only the tables are written")
    parser.add_argument("--methods", nargs="+", help="default: all")
    parser.add_argument("--record", type=Path, help="default: benchmarks/study_SIZE.csv")
    parser.add_argument("--page", type=Path, help="default: docs/study.md, or docs/study-full.md")
    options = parser.parse_args()
    plan, record_file = PLANS[options.size], options.record or HERE / f"study_{options.size}.csv"
    if unknown := set(options.groups or ()) - plan.keys():
        parser.error(f"unknown groups {sorted(unknown)}; choose from {', '.join(plan)}")
    for name in plan if options.groups is None else options.groups:
        for method in plan[name].methods:
            if method in (options.methods or [method]) and (name, method, ALL_ATTACKS) not in read_record(record_file):
                cells = measure(Workspace(options.work, options.data_dir), name, plan[name], method)
                write_record(record_file, read_record(record_file) | cells)
    default_page = HERE.parent / "docs" / ("study.md" if options.size == "reduced" else "study-full.md")
    write_page(options.page or default_page, plan, read_record(record_file))
