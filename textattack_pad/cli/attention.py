"""`textattack-pad attention`"""

from pathlib import Path
from typing import Any

import click

from textattack_pad.cli.options import device_option
from textattack_pad.text import printable


@click.command("attention")
@click.argument("model")
@click.argument("text")
@click.argument("second_text", required=False)
@click.option("--output", type=click.Path(path_type=Path), required=True, metavar="FILE", help="An .html or .png file.")
@click.option("--head", type=int, help="The head to enlarge, from 0.  [default: where the members differ most]")
@click.option("--catch", metavar="LABEL", help="The label to show, for a multi-label model.")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@device_option
def command(model: str, text: str, second_text: str | None, output: Path, overwrite: bool, **options: Any) -> None:
    """Draw the attention of a base model and its members on a text or a pair."""
    from textattack_pad.analysis.attention import show_attention
    from textattack_pad.reports.attention import check_output
    from textattack_pad.storage.outputs import require_apart

    check_output(output, overwrite)
    require_apart(output, [model])
    view = show_attention(model, text if second_text is None else (text, second_text), **options)
    view.save(output, overwrite)
    for voter in view.record.voters:
        click.echo(printable(f"{voter.name}: {voter.label} ({voter.probability:.1%})"))
    click.echo(printable(f"Answer: {view.record.label}. Wrote {output}"))
