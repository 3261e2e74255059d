"""`textattack-pad predict`"""

import json
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from textattack_pad.cli.options import data_options, device_option
from textattack_pad.data import DataSource, iter_texts
from textattack_pad.settings.common import PRECISIONS
from textattack_pad.text import Text, fields, printable

if TYPE_CHECKING:
    from textattack_pad.models.classifier import Prediction


@click.command("predict")
@click.argument("model")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option("--dataset", metavar="SRC", help="Read the texts from a file or a Hub data set.")
@click.option("--pair", is_flag=True, help="Read the TEXT arguments two at a time, as pairs.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per row, with probabilities.")
@click.option(
    "--threshold",
    metavar="[LABEL=]P",
    multiple=True,
    help="Give a label from this probability up. Default: the model's.",
)
@click.option("--all-votes", is_flag=True, help="Ask every member, even once the vote is decided.")
@click.option("--show-repairs", is_flag=True, help="Also print what a pad-plus model repaired in each text.")
@click.option("--explain", is_flag=True, help="Also print whether the label is certified, and the scorer's main words.")
@click.option("--precision", type=click.Choice(PRECISIONS), default="auto", help="int8 is faster, and rarely differs.")
@click.option("--max-length", type=int, help="Tokens read from each text. Default: the model's limit.")
@device_option
@data_options
def command(
    model: str,
    texts: tuple[str, ...],
    dataset: str | None,
    pair: bool,
    as_json: bool,
    threshold: tuple[str, ...],
    all_votes: bool,
    show_repairs: bool,
    explain: bool,
    precision: str,
    max_length: int | None,
    device: str | None,
    source_for: Callable[[str], DataSource],
) -> None:
    """Print the label and the votes for each text.

    MODEL is a folder that `train` or `export` wrote, any Hugging Face classifier, or a Python file that defines
    `model`.
    """
    if bool(texts) == bool(dataset):
        raise click.UsageError("Give either texts or --dataset.")
    if pair and len(texts) % 2:
        raise click.UsageError("--pair needs an even number of texts.")
    rows: Iterable[Text] = zip(texts[::2], texts[1::2], strict=True) if pair else texts
    if dataset:
        rows = iter_texts(source_for(dataset))
        rows = chain(list(islice(rows, 1)), rows)  # a bad file fails before the model loads

    from textattack_pad.loading import load

    classifier = load(model, threshold=threshold, precision=precision, max_length=max_length, device=device)
    cut = 0
    for prediction in classifier.predictions(rows, all_votes, probabilities=as_json):
        cut += prediction.truncated
        extras: dict[str, Any] = {"repairs": classifier.repairs(prediction.text)} if show_repairs else {}
        if explain:
            extras |= {
                "certified": classifier.certify([prediction.text])[0],
                "words": classifier.explain(prediction.text),
            }
        if as_json:
            click.echo(json.dumps(vars(prediction) | extras))
        else:
            cells = (
                *_answer(prediction, classifier.head.is_multi_label),
                *fields(prediction.text),
                *(f"{a} -> {b}" for a, b in extras.get("repairs", ())),
                *(["certified" if extras["certified"] else "not certified"] if explain else ()),
                *(f"{word} {score:+.1f}" for word, score in extras.get("words", ())),
            )
            click.echo("\t".join(map(printable, cells)))
    if cut:
        click.echo(f"Rows cut at {classifier.max_length} tokens: {cut}.", err=True)


def _answer(prediction: Prediction, multi_label: bool) -> tuple[str, str]:
    """The label with the two highest vote counts, or each of several labels with its own count."""
    if multi_label:
        counts = (str(prediction.votes[label]) for label in prediction.label)
        return ",".join(prediction.label_name) or "-", ",".join(counts) or "-"
    return prediction.label_name, "-".join(str(count) for count in sorted(prediction.votes, reverse=True)[:2])
