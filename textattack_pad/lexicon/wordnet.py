"""Finding WordNet, wherever this machine keeps it."""

import io
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from textattack_pad.errors import ResourceError, first_line

FOLDER_VARIABLE = "TEXTATTACK_PAD_WORDNET"
DEBIAN_FOLDER = Path("/usr/share/wordnet")

_REMEDY = (
    "Run `python -m nltk.downloader wordnet` or `apt-get install wordnet-base`, "
    f"or set {FOLDER_VARIABLE} to the folder that holds WordNet's data.noun."
)

# WordNet's lexicographer files in the order of their numbers. Debian ships this table only as a manual page.
_LEXNAMES = (
    "adj.all adj.pert adv.all noun.Tops noun.act noun.animal noun.artifact noun.attribute noun.body noun.cognition "
    "noun.communication noun.event noun.feeling noun.food noun.group noun.location noun.motive noun.object "
    "noun.person noun.phenomenon noun.plant noun.possession noun.process noun.quantity noun.relation noun.shape "
    "noun.state noun.substance noun.time verb.body verb.change verb.cognition verb.communication verb.competition "
    "verb.consumption verb.contact verb.creation verb.emotion verb.motion verb.perception verb.possession "
    "verb.social verb.stative verb.weather adj.ppl"
)


class _EnglishReader(WordNetCorpusReader):
    """NLTK's reader, without its need for a `lexnames` file, a sense index or the multilingual data."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} {name} 0\n" for number, name in enumerate(_LEXNAMES.split())))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Only translations need a map between WordNet's versions."""


def load_wordnet(folder: str | Path | None = None) -> WordNetCorpusReader:
    """The English WordNet, read once per process.

    It comes from the first of: `folder` or the variable `TEXTATTACK_PAD_WORDNET`, NLTK's data, Debian's
    `wordnet-base`, and NLTK's downloader.
    """
    named = folder or os.environ.get(FOLDER_VARIABLE)
    return _read_folder(Path(named).expanduser().resolve()) if named else _read_installed()


@cache
def _read_installed() -> WordNetCorpusReader:
    if root := _in_nltk_data():
        try:
            return _read(root)
        except ResourceError:  # NLTK refuses its own data when, for one, it is group-writable
            if not (DEBIAN_FOLDER / "data.noun").is_file():
                raise
    if (DEBIAN_FOLDER / "data.noun").is_file():
        return _read_folder(DEBIAN_FOLDER)
    if nltk.download("wordnet", quiet=True, print_error_to=io.StringIO()) and (root := _in_nltk_data()):
        return _read(root)
    raise ResourceError(f"WordNet isn't installed and couldn't be downloaded. {_REMEDY}")


def _in_nltk_data() -> Any:
    for resource in ("corpora/wordnet/", "corpora/wordnet.zip/wordnet/"):
        try:
            return nltk.data.find(resource)
        except LookupError, OSError, BadZipFile:
            continue
    return None


@cache
def _read_folder(folder: Path) -> WordNetCorpusReader:
    if not (folder / "data.noun").is_file():
        raise ResourceError(f"There is no WordNet in {folder}. {_REMEDY}")
    nltk.data.path.append(str(folder))  # NLTK opens only files under the folders on this list
    return _read(str(folder))


def _read(root: Any) -> WordNetCorpusReader:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            return _EnglishReader(root, None)
    except (OSError, ValueError, WordNetError, BadZipFile) as error:
        raise ResourceError(f"Can't read the WordNet in {root}: {first_line(error)} {_REMEDY}") from error
