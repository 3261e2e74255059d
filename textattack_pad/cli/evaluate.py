"""`textattack-pad evaluate`"""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from textattack_pad.cli.options import data_options, device_option
from textattack_pad.data import DataSource
from textattack_pad.errors import SettingError
from textattack_pad.registry import ATTACKS
from textattack_pad.settings.attacks import PAIR_FIELDS, AttackSettings, require_attack
from textattack_pad.settings.evaluation import DEFAULT_ATTACKS, DEFAULT_JUDGE, EVALUATION_ROWS, GATE_EXIT_CODE
from textattack_pad.text import printable

_DEFAULT = AttackSettings()
_ATTACK_HELP = f"Repeatable: {', '.join(ATTACKS)} or textattack:NAME. Default: {', '.join(DEFAULT_ATTACKS)}."


def _known_attacks(_: click.Context, __: click.Parameter, attacks: tuple[str, ...]) -> tuple[str, ...]:
    try:
        for attack in attacks:
            require_attack(attack)
    except SettingError as error:
        raise click.BadParameter(str(error)) from error
    return attacks


@click.command("evaluate")
@click.argument("models", nargs=-1, required=True, metavar="MODEL...")
@click.option("--dataset", required=True, metavar="SRC", help="A file, a Hub data set, or `sample`.")
@click.option("--output", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Folder to write.")
@click.option("--attack", "attacks", multiple=True, metavar="NAME", callback=_known_attacks, help=_ATTACK_HELP)
@click.option(
    "--catch", metavar="LABEL", help="Attack only this label's rows. Default: the model's own, if it has one."
)
@click.option("--threshold", multiple=True, metavar="[LABEL=]P", help="Probability at which a label is given.")
@click.option("--judge", default=DEFAULT_JUDGE, metavar="MODEL|none", help="NLI model that checks the meaning.")
@click.option(
    "--fail-under",
    multiple=True,
    metavar="[ATTACK=]PERCENT",
    help=f"Repeatable. Exit with {GATE_EXIT_CODE} if robust accuracy is lower.",
)
@click.option("--num-examples", default=EVALUATION_ROWS, help="Size of the random sample of rows to attack.")
@click.option("--clean-examples", type=int, help="Rows for the clean figures. Default: 50 times that, up to 2,000.")
@click.option("--worst-case-only", is_flag=True, help="Faster: the same Rob, but no figures for single views.")
@click.option("--seed", default=_DEFAULT.seed)
@click.option("--max-words", default=_DEFAULT.max_words, help="Largest share of words that may change.")
@click.option("--min-similarity", default=_DEFAULT.min_similarity, help="Lowest sentence cosine. -1 turns it off.")
@click.option("--similarity-model", default=_DEFAULT.similarity_model, help="An encoder, `use`, or tfhub:HANDLE.")
@click.option("--query-budget", type=int, help="Queries for each search. Default: no limit.")
@click.option("--edit-field", type=click.Choice(PAIR_FIELDS), default=_DEFAULT.edit_field, help="Which text of a pair.")
@click.option("--edits-per-word", default=_DEFAULT.edits_per_word, help="For deepwordbug.")
@click.option("--max-edits", default=_DEFAULT.max_edits, help="For charmer: characters that may change.")
@click.option("--candidates", type=int, help="Replacements tried for each word. Default: the recipe's.")
@click.option("--synonyms", multiple=True, metavar="FILE", help="Repeatable. JSON lists, in place of WordNet's.")
@click.option("--wordnet", metavar="DIR", help="A folder with WordNet's files.")
@click.option("--vectors", metavar="FILE", help="Counter-fitted vectors, as the source of synonyms.")
@click.option("--masked-lm", default=_DEFAULT.masked_lm, help="For bert-attack.")
@click.option("--paraphraser", default=_DEFAULT.paraphraser, help="For scpn: an instruction-tuned generator.")
@click.option("--nli-model", default=_DEFAULT.nli_model, help="For scpn: checks that meaning is kept.")
@click.option("--max-length", type=int, help="Tokens that every model reads. Default: the lowest of their limits.")
@click.option(
    "--precision", type=click.Choice(("auto", "fp32")), default="auto", help="Of the scores that searches see."
)
@device_option
@data_options
def command(
    models: tuple[str, ...], dataset: str, output: Path, source_for: Callable[[str], DataSource], **options: Any
) -> None:
    """Attack models, and report the worst case over the attacker's views.

    MODEL is a folder, a Hub name, or a Python file that defines `model`. A defended model brings its base along.
    Run the same command again to resume.
    """
    from tabulate import tabulate

    from textattack_pad.evaluation.run import evaluate
    from textattack_pad.reports.evaluation import headline_caption, headline_rows

    evaluation = evaluate(models, source_for(dataset), output, **options)
    click.echo()
    for model in evaluation.models:
        click.echo(_wrapped(f"{model.short_name}: {evaluation.verdicts[model.model]}") + "\n")
    table = [{column: printable(cell) for column, cell in row.items()} for row in headline_rows(evaluation)]
    click.echo(_wrapped(headline_caption(evaluation)) + "\n")
    click.echo(tabulate(table, headers="keys", disable_numparse=True) + "\n")
    for finding in evaluation.findings:
        click.echo(_wrapped(finding, "- "))
    click.echo(f"\nReport: {output / 'report.html'}")
    for failure in evaluation.failures:
        click.echo(f"Failed: {printable(failure)}", err=True)
    if evaluation.failures:
        raise SystemExit(GATE_EXIT_CODE)


def _wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(printable(text), 110, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False)
