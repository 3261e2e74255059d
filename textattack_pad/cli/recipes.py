"""`textattack-pad recipes`"""

from pathlib import Path

import click

from textattack_pad.errors import OutputError
from textattack_pad.registry import ATTACKS
from textattack_pad.writing import write_text

_ATTACK = '''"""The {name} attack, for `textattack attack --attack-from-file`."""

from textattack_pad import stock


def attack(model_wrapper):
    return stock.attack("{name}", model_wrapper)
'''
_MODEL = '''"""The model that TEXTATTACK_PAD_MODEL names, for `textattack attack --model-from-file`."""

from textattack_pad import stock

model = stock.model()
'''
_DATASET = '''"""The data that TEXTATTACK_PAD_DATASET names, for `textattack attack --dataset-from-file`.

Its labels are put in the order of the model that TEXTATTACK_PAD_MODEL names.
"""

from textattack_pad import stock

dataset = stock.dataset(stock.model())
'''
FILES = {f"{name}.py": _ATTACK.format(name=name) for name in ATTACKS} | {
    "model.py": _MODEL,
    "dataset.py": _DATASET,
}


@click.command("recipes")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="recipes")
def command(folder: Path) -> None:
    """Write the files that the stock `textattack` command loads attacks, models and data from."""
    for name, source in FILES.items():
        if (folder / name).exists() and (folder / name).read_text(encoding="utf-8") != source:
            raise OutputError(f"{folder / name} already exists and differs. Move it, or choose another folder.")
    for name, source in FILES.items():
        write_text(folder / name, source)

    from textattack_pad.lexicon.stopwords import ensure_nltk_stopwords

    ensure_nltk_stopwords()  # the stock command can't start without them
    click.echo(f"Wrote {', '.join(FILES)} to {folder}.")
