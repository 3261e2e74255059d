"""`textattack-pad train`"""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from textattack_pad.cli.options import data_options, device_option
from textattack_pad.data import DataSource
from textattack_pad.registry import ATTACKS, DEFENSES
from textattack_pad.settings.training import DIVERSITY_MEASURES, TrainSettings

_DEFAULT = TrainSettings()


@click.command("train")
@click.option("--model", required=True, metavar="NAME|DIR", help="A Hugging Face classifier, or an encoder for none.")
@click.option("--dataset", required=True, metavar="SRC", help="A file, a Hub data set, or `sample`.")
@click.option("--output", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Folder to write.")
@click.option("--validation", metavar="SRC", help="Rows that the base has never seen. Default: split from --dataset.")
@click.option("--defense", type=click.Choice(DEFENSES), default=_DEFAULT.defense, help="none is fine-tuning.")
@click.option(
    "--attack",
    "attacks",
    multiple=True,
    type=click.Choice(ATTACKS),
    help="What adv trains on. Repeatable. Default: textfooler.",
)
@click.option("--catch", metavar="LABEL", help="The label that attackers want to escape, such as spam.")
@click.option("--threshold", metavar="[LABEL=]P", help="Answer LABEL from this probability up. Saved with the model.")
@click.option(
    "--max-clean-loss",
    default=_DEFAULT.max_clean_loss,
    metavar="POINTS",
    help="Accuracy that pad-plus may trade for robustness, overall and in each class.",
)
@click.option("--synonyms", multiple=True, metavar="FILE", help="JSON of more word swaps to withstand. Repeatable.")
@click.option("--protect", multiple=True, metavar="WORD", help="A word that the repair must leave alone. Repeatable.")
@click.option("--fold/--no-fold", default=True, help="Repair look-alike and invisible characters.")
@click.option("--spelling/--no-spelling", default=True, help="Repair misspelt and disguised words.")
@click.option("--scorer/--no-scorer", default=True, help="Mix in the word scorer, which gives certificates.")
@click.option("--members", default=_DEFAULT.members, help="Number of voting members.")
@click.option("--layer", type=int, help="Layer that gets the plugins, from 0. Default: the last; 0 for pad.")
@click.option("--diversity-weight", default=_DEFAULT.diversity_weight, help="The paper's λ.")
@click.option(
    "--diversity-measure",
    type=click.Choice(DIVERSITY_MEASURES),
    default=_DEFAULT.diversity_measure,
    help="det is the paper's; logdet is per head, as in its authors' code.",
)
@click.option("--epochs", type=int, help="Default: chosen by the defence, more for small data.")
@click.option("--learning-rate", type=float, help="Default: chosen by the defence.")
@click.option("--batch-size", default=_DEFAULT.batch_size, help="Rows per step.")
@click.option("--max-length", type=int, help="Tokens read from each text. Default: the model's limit.")
@click.option("--num-examples", type=int, help="Train on a random sample of this size.")
@click.option("--seed", default=_DEFAULT.seed)
@device_option
@click.option("--overwrite", is_flag=True, help="Replace a model that is already in --output.")
@data_options
def command(
    model: str,
    dataset: str,
    output: Path,
    validation: str | None,
    source_for: Callable[[str], DataSource],
    **options: Any,
) -> None:
    """Harden a classifier, and save the result in a new folder.

    Run the same command again to resume.
    """
    for cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")  # by default, a thousand CPU kernels are kept, which takes over a gigabyte

    from textattack_pad.training.run import train

    held_out = replace(source_for(validation), split=None) if validation else None
    result = train(model, source_for(dataset), output, validation=held_out, tell=click.echo, **options)

    click.echo(f"Trained on {result.train_rows} rows. On {result.validation_rows} validation rows:")
    if result.base_accuracy is None:
        click.echo(f"  accuracy           {result.accuracy:.1%}")
    else:
        click.echo(f"  base accuracy      {result.base_accuracy:.1%}")
        click.echo(f"  {'defended' if result.diversity is None else 'ensemble'} accuracy  {result.accuracy:.1%}")
    if result.diversity is not None:
        click.echo(f"  diversity          {result.diversity:.3f}  (0 for equal members, 1 at most)")
    click.echo(indent(result.validation.table(), "  "))
    if result.stand_ins and result.stand_ins.before:
        click.echo(
            "The base may have memorised those rows, so they were also tried with some words left out.\n"
            f"On both together, accuracy goes from {result.stand_ins.before.accuracy:.1%} to "
            f"{result.stand_ins.after.accuracy:.1%}. For real figures, give --validation rows that it has never seen."
        )
        click.echo(indent(result.stand_ins.table(), "  "))

    if result.base_accuracy is None:
        step, following = "harden it", ["train", "--model", str(output), "--dataset", dataset, "--output"]
    else:
        test_data = "sample:test" if dataset.partition(":")[0] == "sample" else validation or "YOUR_TEST_DATA"
        step, following = "measure its robustness", ["evaluate", str(output), "--dataset", test_data, "--output"]
    following.append(f"{output}-hardened" if result.base_accuracy is None else f"{output}-report")
    click.echo(f"Saved to {output}. Next, {step}:\n  textattack-pad {shlex.join(following)}")
