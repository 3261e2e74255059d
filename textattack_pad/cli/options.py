"""Options shared by the commands that read data."""

import functools
from collections.abc import Callable
from typing import Any

import click

_DATA_OPTIONS = (
    click.option("--subset", metavar="NAME", help="Subset of a Hub data set."),
    click.option("--split", metavar="NAME", help="Split of a Hub data set, unless its name ends in :SPLIT."),
    click.option("--text-column", metavar="NAME", multiple=True, help="Column of texts. Give it twice for pairs."),
    click.option("--label-column", metavar="NAME", help="Column of labels."),
    click.option(
        "--label-names",
        metavar="LIST",
        default="",
        help="What the data's labels mean: negative,positive in the labels' order, or 1=negative,2=positive.",
    ),
    click.option("--encoding", metavar="NAME", default="utf-8", show_default=True, help="Encoding of a text file."),
)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reader's options. The command gets them as `source_for`, which turns a location into a `DataSource`."""

    @functools.wraps(command)
    def with_source_for(
        *args: Any,
        subset: str | None,
        split: str | None,
        text_column: tuple[str, ...],
        label_column: str | None,
        label_names: str,
        encoding: str,
        **kwargs: Any,
    ) -> Any:
        from textattack_pad.data import DataSource  # here, so that --help stays quick

        source_for = functools.partial(
            DataSource,
            subset=subset,
            split=split,
            text_columns=text_column,
            label_column=label_column,
            label_names=tuple(name.strip() for name in label_names.split(",") if name.strip()),
            encoding=encoding,
        )
        return command(*args, source_for=source_for, **kwargs)

    decorated: Callable[..., Any] = with_source_for
    for option in reversed(_DATA_OPTIONS):
        decorated = option(decorated)
    return decorated
