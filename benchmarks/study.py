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

COUNTS = ("rows", "clean", "deployed", "worst", "judged")
Record = dict[tuple[str, str, str], list[int]]
"""By group, method and attack: the rows, and how many are right when clean, as deployed, in the worst case, and in
the worst case that keeps the meaning."""


def read_record(path: Path) -> Record:
    rows = list(csv.reader(path.read_text().splitlines()))[1:] if path.exists() else []
    return {(group, method, attack): list(map(int, counts)) for group, method, attack, *counts in rows}


def write_record(path: Path, record: Record) -> None:
    lines = [",".join(map(str, (*key, *record[key]))) for key in sorted(record)]
    write_text(path, "\n".join([",".join(("group", "method", "attack", *COUNTS)), *lines, ""]))


def measure(space: Workspace, name: str, group: Group, method: str) -> Record:
    """Each method has a report of its own, so that several can be measured at once."""
    models, record = {method: space.model(group.task, method, **group.methods[method])}, {}
    for own in space.evaluate(group.task, models, group.attacks, group.rows, f"report-{method}").results:
        judged = own.robust_accuracy if own.judged_robust_accuracy is None else own.judged_robust_accuracy
        shares = 1, own.clean_accuracy, own.views["deployed"].robust_accuracy, own.robust_accuracy, judged
        record[name, own.model, own.attack] = [round(own.rows * share) for share in shares]
    return record


def tables(name: str, group: Group, record: Record) -> str:
    """One for each way of counting that has something to add."""
    methods = [method for method in ("base", *group.methods) if (name, method, ALL_ATTACKS) in record]

    def cell(method: str, attack: str, count: str) -> str:
        counts = dict(zip(COUNTS, record[name, method, attack], strict=True))
        return percent_of(counts[count], counts["rows"])

    def table(count: str) -> str:
        rows = [[m, cell(m, ALL_ATTACKS, "clean"), *(cell(m, a, count) for a in group.attacks)] for m in methods]
        return tabulate(rows, ["Method", "Clean", *group.attacks], "github", disable_numparse=True)

    parts = [f"In the worst case, on {group.rows} rows:\n\n{table('worst')}\n"]
    if table("judged") != table("worst"):
        parts.append(f"If only changes that keep the meaning count:\n\n{table('judged')}\n")
    parts.append(f"Under the paper's protocol:\n\n{table('deployed')}\n")
    with (HERE / "study_paper.csv").open() as file:
        published = [row for row in csv.DictReader(file) if row.pop("task") == group.task.name]
    if published:
        parts.append(f"As published:\n\n{tabulate(published, 'keys', 'github')}\n")
    return "\n".join([f"### {group.title}\n", *parts])


def plot(groups: dict[str, Group], record: Record, image: Path) -> None:
    """The ablations side by side."""
    figure = new_figure(3.2 * len(groups) + 1, 3.4)
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (name, group) in zip(panels, groups.items(), strict=True):
        values = [group.value(method) for method in group.methods]
        for number, attack in enumerate(group.attacks):
            counts = [record[name, method, attack] for method in group.methods]
            for column, style, view in ((2, ":o", "paper's protocol"), (3, "-o", "worst case")):
                shares = [100 * own[column] / own[0] for own in counts]
                axes.plot(values, shares, style, color=color(number), label=f"{attack}, {view}")
        axes.set(xlabel=group.title, xticks=values, ylim=(0, 100))
        tidy(axes)
    panels[0].set_ylabel("Accuracy under attack (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    with staged(image) as draft:
        draft.write_bytes(png_bytes(figure))


def write_page(page: Path, plan: dict[str, Group], record: Record) -> None:
    """Replace everything below the heading of the tables."""
    done = {name: group for name, group in plan.items() if all((name, m, ALL_ATTACKS) in record for m in group.methods)}
    sections = [tables(name, group, record) for name, group in done.items() if not group.varied]
    if ablations := {name: group for name, group in done.items() if group.varied}:
        image = f"images/{page.stem}-ablations.png"
        plot(ablations, record, page.parent / image)
        sections.append(f"### The settings of `pad`\n\n![Accuracy under attack as each setting varies]({image})\n")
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
                cells = measure(Workspace.of(options), name, plan[name], method)
                write_record(record_file, read_record(record_file) | cells)
    default_page = HERE.parent / "docs" / ("study.md" if options.size == "reduced" else "study-full.md")
    write_page(options.page or default_page, plan, read_record(record_file))
