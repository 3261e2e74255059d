"""`textattack-pad evaluate`"""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from textattack_pad.cli.options import data_options
from textattack_pad.data import DataSource
from textattack_pad.registry import ATTACKS
from textattack_pad.settings.attacks import PAIR_FIELDS, AttackSettings
from textattack_pad.settings.evaluation import EVALUATION_ROWS
from textattack_pad.text import printable

_DEFAULT = AttackSettings()


@click.command("evaluate")
@click.argument("models", nargs=-1, required=True, metavar="MODEL...")
@click.option("--dataset", required=True, metavar="SRC", help="A file, a Hub data set, or `sample`.")
@click.option("--output", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Folder to write.")
@click.option("--attack", "attacks", multiple=True, type=click.Choice(ATTACKS), help="Repeatable. Default: all.")
@click.option("--num-examples", default=EVALUATION_ROWS, help="Size of the random sample of rows.")
@click.option("--seed", default=_DEFAULT.seed)
@click.option("--max-words", default=_DEFAULT.max_words, help="Largest share of words that may change.")
@click.option("--min-similarity", default=_DEFAULT.min_similarity, help="Lowest sentence cosine. -1 turns it off.")
@click.option("--similarity-model", default=_DEFAULT.similarity_model, help="An encoder, `use`, or tfhub:HANDLE.")
@click.option("--query-budget", type=int, help="Queries for each search. Default: no limit.")
@click.option("--edit-field", type=click.Choice(PAIR_FIELDS), default=_DEFAULT.edit_field, help="Which text of a pair.")
@click.option("--edits-per-word", default=_DEFAULT.edits_per_word, help="For deepwordbug.")
@click.option("--candidates", type=int, help="Replacements tried for each word. Default: the recipe's.")
@click.option("--wordnet", metavar="DIR", help="A folder with WordNet's files.")
@click.option("--vectors", metavar="FILE", help="Counter-fitted vectors, as the source of synonyms.")
@click.option("--masked-lm", default=_DEFAULT.masked_lm, help="For bert-attack.")
@click.option("--paraphraser", default=_DEFAULT.paraphraser, help="For scpn: an instruction-tuned generator.")
@click.option("--nli-model", default=_DEFAULT.nli_model, help="For scpn: checks that meaning is kept.")
@click.option("--max-length", type=int, help="Tokens that every model reads. Default: the lowest of their limits.")
@click.option(
    "--precision", type=click.Choice(("auto", "fp32")), default="auto", help="Of the scores that searches see."
)
@click.option("--worst-case-only", is_flag=True, help="Faster: the same Rob, but no figures for single views.")
@data_options
def command(
    models: tuple[str, ...], dataset: str, output: Path, source_for: Callable[[str], DataSource], **options: Any
) -> None:
    """Attack models, and report the worst case over the attacker's views.

    A defended model brings its base along. Run the same command again to resume.
    """
    from tabulate import tabulate

    from textattack_pad.evaluation.run import evaluate
    from textattack_pad.processes import Processes
    from textattack_pad.reports.evaluation import headline_rows

    evaluation = evaluate(models, source_for(dataset), output, **options)
    if Processes.join().rank > 0:
        return
    table = [{column: printable(cell) for column, cell in row.items()} for row in headline_rows(evaluation)]
    click.echo(f"\nPercent of {len(evaluation.run['rows'])} rows. Rob is the worst case over the attacker's views.\n")
    click.echo(tabulate(table, headers="keys", disable_numparse=True) + "\n")
    for finding in evaluation.findings:
        click.echo(
            textwrap.fill(printable(finding), 110, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        )
    click.echo(f"\nReport: {output / 'report.html'}")
