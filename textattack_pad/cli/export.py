"""`textattack-pad export`"""

import shlex
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import click

from textattack_pad.cli.options import data_options
from textattack_pad.data import DataSource, iter_texts
from textattack_pad.text import printable


@click.command("export")
@click.argument("model")
@click.option("--output", required=True, metavar="DIR", help="The folder to write.")
@click.option(
    "--precision",
    type=click.Choice(["fp32", "int8"]),
    default="fp32",
    help="int8 is faster, and computes close calls again in float32.",
)
@click.option("--dataset", metavar="SRC", help="Also check the answers on these texts.")
@click.option("--num-examples", type=click.IntRange(1), default=500, help="How many of those texts to check.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier export in the folder.")
@data_options
def command(
    model: str,
    output: str,
    precision: str,
    dataset: str | None,
    num_examples: int,
    overwrite: bool,
    source_for: Callable[[str], DataSource],
) -> None:
    """Write the whole defence as one folder that is served without torch.

    MODEL is a folder that `train` wrote, or a Hugging Face encoder classifier. The folder is kept only if it gives
    MODEL's answers.
    """
    texts = list(islice(iter_texts(source_for(dataset)), num_examples)) if dataset else []

    from textattack_pad.exporting.run import export
    from textattack_pad.storage.outputs import require_apart

    require_apart(Path(output), [dataset])
    done = export(model, output, precision=precision, texts=texts, overwrite=overwrite)
    click.echo(
        f"The export gave its source's labels on {done.checked} texts. "
        f"Its float32 logits differed by {done.largest_difference:.1e} at most."
    )
    click.echo(printable(f'Try it: textattack-pad predict {shlex.quote(output)} "A text to classify."'))
