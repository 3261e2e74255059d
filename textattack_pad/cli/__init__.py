"""The `textattack-pad` command. Commands import torch and textattack only once they run."""

import io
import os
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from textattack_pad import __version__
from textattack_pad.cli import attention, evaluate, export, likelihood, predict, recipes, train
from textattack_pad.errors import PADError
from textattack_pad.text import printable


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and int(os.environ.get("RANK", 0)) > 0:
            ctx.with_resource(redirect_stdout(io.StringIO()))  # of a launcher's processes, only the first prints
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on these
        except (PADError, OSError) as error:
            raise click.ClickException("\n".join(map(printable, str(error).split("\n")))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def main() -> None:
    """Harden a Hugging Face text classifier against adversarial text, and measure how robust it is."""
    os.environ.setdefault("USE_TF", "0")  # or transformers imports TensorFlow wherever it is installed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe's encoding lacks most characters


main.add_command(train.command)
main.add_command(predict.command)
main.add_command(evaluate.command)
main.add_command(export.command)
main.add_command(recipes.command)
main.add_command(attention.command)
main.add_command(likelihood.command)
