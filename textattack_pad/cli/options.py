"""Options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from textattack_pad.data.source import FORMATS, DataSource

device_option = click.option(
    "--device", metavar="NAME", help="cpu, cuda, cuda:1 or mps. Default: CUDA if there is one, else the CPU."
)

# Each option sets the `DataSource` field of its name.
_DATA_OPTIONS = (
    click.option("--subset", metavar="NAME", help="Subset of a Hub data set."),
    click.option("--split", metavar="NAME", help="Split of a Hub data set, unless its name ends in :SPLIT."),
    click.option(
        "--text-column", "text_columns", metavar="NAME", multiple=True, help="Column of texts. Give it twice for pairs."
    ),
    click.option("--label-column", metavar="NAME", help="Column of labels."),
    click.option(
        "--label-names",
        metavar="LIST",
        callback=lambda _, __, names: tuple(filter(None, map(str.strip, (names or "").split(",")))),
        help="What the data's labels mean: negative,positive in the labels' order, or 1=negative,2=positive.",
    ),
    click.option("--header/--no-header", default=True, help="With --no-header, the columns are called 1, 2 and so on."),
    click.option("--data-format", "format", type=click.Choice(FORMATS), help="Default: what the file's name says."),
    click.option("--separator", metavar="CHARACTER", help="Between a table's cells, such as ; or tab."),
    click.option("--quoted/--no-quoted", default=None, help="Whether double quotes enclose cells or are plain text."),
    click.option("--sheet", metavar="NAME", help="Sheet of a workbook that has several."),
    click.option("--encoding", metavar="NAME", default="utf-8", show_default=True, help="Encoding of a text file."),
)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reader's options. The command gets them as `source_for`, which turns a location into a `DataSource`."""

    @functools.wraps(command)
    def with_source_for(*args: Any, **kwargs: Any) -> Any:
        options = {field.name: kwargs.pop(field.name) for field in fields(DataSource)[1:]}
        return command(*args, source_for=functools.partial(DataSource, **options), **kwargs)

    decorated: Callable[..., Any] = with_source_for
    for option in reversed(_DATA_OPTIONS):
        decorated = option(decorated)
    return decorated
