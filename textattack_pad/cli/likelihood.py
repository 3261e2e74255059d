"""`textattack-pad likelihood`"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from textattack_pad.cli.options import data_options, device_option
from textattack_pad.data import DataSource
from textattack_pad.settings.likelihood import BANDS, DEFAULT_BAND, DEFAULT_MODEL, PRECISIONS
from textattack_pad.text import printable


@click.command("likelihood")
@click.argument("arguments", nargs=-1, metavar="[SENTENCE]")
@click.option("--model", "models", metavar="NAME...", multiple=True, default=[DEFAULT_MODEL], help="Masked LMs.")
@click.option("--output", type=click.Path(path_type=Path), metavar="DIR", help="Folder for the report.")
@click.option("--dataset", metavar="SRC", help="Your own texts, in place of WordNet's examples.")
@click.option("--examples", type=click.Path(path_type=Path), help="The examples.jsonl of an evaluate run.")
@click.option("--num-examples", type=int, help="Use this many sentences, drawn at random.  [default: all]")
@click.option(
    "--band",
    "bands",
    type=click.Choice([*BANDS, "all"]),
    multiple=True,
    default=[DEFAULT_BAND],
    help="Replace the word by the lowest-ranked token, or by one from a third of the vocabulary. Repeatable.",
)
@click.option("--masked", is_flag=True, help="Read likelihoods with the word hidden. The paper leaves it in view.")
@click.option("--layer", type=int, help="The layer read for SENTENCE or --examples, from 0.  [default: the last]")
@click.option("--precision", type=click.Choice(PRECISIONS), default="fp32", help="bf16 is faster on CPUs that have it.")
@click.option("--seed", type=int, default=0)
@click.option("--overwrite", is_flag=True, help="Replace a different likelihood report in the folder.")
@device_option
@data_options
def command(
    arguments: tuple[str, ...],
    models: tuple[str, ...],
    output: Path | None,
    dataset: str | None,
    examples: Path | None,
    num_examples: int | None,
    bands: tuple[str, ...],
    layer: int | None,
    source_for: Callable[[str], DataSource],
    **options: Any,
) -> None:
    """Relate a word's likelihood to the attention it pays itself.

    \b
    likelihood --output DIR                  every layer, on WordNet or --dataset
    likelihood "One sentence to read."       each word, in the terminal
    likelihood --examples FILE --output DIR  attacked texts against clean ones
    """
    if output is None:
        if len(arguments) != 1:
            raise click.UsageError("Give --output DIR, or one SENTENCE in quotes.")
        _refuse("with a SENTENCE", "dataset", "examples", "num_examples", "bands", "precision")
        for model in models:
            _show_words(arguments[0], model, layer, options["device"])
        return
    if arguments and (not _given("models") or any(" " in name and not Path(name).is_dir() for name in arguments)):
        raise click.UsageError("A SENTENCE is shown in the terminal. Leave out either it or --output.")
    models += arguments  # `--model A B` means `--model A --model B`
    if examples:
        _refuse("with --examples", "dataset", "num_examples", "bands")
        _show_attacks(examples, models, output, layer=layer, **options)
    else:
        _refuse("to a report, which covers every layer", "layer")
        source = None if dataset is None else source_for(dataset)
        bands = BANDS if "all" in bands else bands
        _show_layers(models, output, dataset=source, num_examples=num_examples, bands=bands, **options)
    click.echo(f"\nReport: {printable(str(output / 'report.html'))}")


def _given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT


def _refuse(where: str, *names: str) -> None:
    for parameter in click.get_current_context().command.params:
        if parameter.name in names and _given(str(parameter.name)):
            raise click.UsageError(f"{parameter.opts[0]} doesn't apply {where}. Leave it out.")


def _table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    from tabulate import tabulate

    return tabulate([[printable(str(cell)) for cell in row] for row in rows], headers, disable_numparse=True)


def _show_words(sentence: str, model: str, layer: int | None, device: str | None) -> None:
    from textattack_pad.analysis.likelihood.words import score_words

    rows = [
        [
            *(word.text, f"{word.likelihood:.3f}", f"{word.masked_likelihood:.1e}", f"{word.self_attention:.3f}"),
            "<- out of context" if word.out_of_context else "",
        ]
        for word in score_words(sentence, model, layer=layer, device=device)
    ]
    click.echo(f"{printable(model)}, {'last layer' if layer is None else f'layer {layer}'}")
    click.echo(_table(["word", "likelihood", "masked", "self-attention", ""], rows))


def _show_layers(models: Sequence[str], output: Path, **options: Any) -> None:
    from textattack_pad.analysis.likelihood.run import analyze_likelihood
    from textattack_pad.reports.likelihood import number

    measures = ("token_attention", "likelihood", "rho")
    rows = [
        [new.model, new.band, new.layer, *(f"{number(getattr(old, m))} -> {number(getattr(new, m))}" for m in measures)]
        for old, new in analyze_likelihood(models, output, **options).strongest()
    ]
    click.echo(_table(["model", "band", "layer", "token attention", "likelihood", "rho"], rows))


def _show_attacks(examples: Path, models: Sequence[str], output: Path, **options: Any) -> None:
    from textattack_pad.analysis.likelihood.run import analyze_attacks
    from textattack_pad.reports.likelihood import detection_table, number
    from textattack_pad.reports.likelihood_records import SIGNALS

    analysis = analyze_attacks(examples, models, output, **options)
    detection = detection_table(analysis)
    for model in dict.fromkeys(row.model for row in analysis.edits):
        edits = [row for row in analysis.edits if row.model == model]
        shifts = [
            [
                *(row.classifier, row.attack, row.edits),
                f"{number(row.likelihood_before)} -> {number(row.likelihood_after)}",
                f"{number(row.attention_before)} -> {number(row.attention_after)}",
                number(row.rho),
            ]
            for row in edits
        ]
        areas = [
            [*key[1:], *(number(found[signal].auroc if signal in found else None) for signal in SIGNALS)]
            for key, found in detection.items()
            if key[0] == model
        ]
        click.echo(f"Attacked words, as {printable(model)} reads them:")
        click.echo(_table(["classifier", "attack", "edits", "likelihood", "self-attention", "rho"], shifts))
        click.echo("\nAUROC, attacked texts against clean ones:")
        click.echo(_table(["classifier", "attack", *SIGNALS], areas))
