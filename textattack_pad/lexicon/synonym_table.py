"""Whole synonym lists from public resources, for the threat that a certificate covers."""

import gzip
import json
import logging
import os
import pickle
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

import numpy as np
import xxhash

from textattack_pad.errors import OutputError, ResourceError, first_line
from textattack_pad.lexicon import synonyms
from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.lexicon.synonym_lists import Synonyms
from textattack_pad.lexicon.wordnet import load_wordnet
from textattack_pad.writing import staged

LOG = logging.getLogger(__name__)

# The usual list of Alzantot et al., EMNLP 2018: eight neighbours, within a squared distance of 0.5.
_NEIGHBOURS = 8
_MIN_COSINE = 0.75


@cache
def wordnet_synonyms() -> Synonyms:
    """Everything that `textfooler` can swap a word for, whatever part of speech it takes the word to be.

    Listing it takes about 20 seconds, so it is kept in the user's cache folder.
    """
    path = _cache_file()
    try:
        listed = json.loads(gzip.decompress(path.read_bytes()))
    except OSError, EOFError, ValueError:
        LOG.info("Listing WordNet's synonyms. This is done once.")
        thesaurus = synonyms.load_thesaurus()
        listed = {word: others for word in thesaurus.spellings() if (others := thesaurus.all_synonyms(word))}
        with suppress(OSError, OutputError), staged(path) as draft:
            draft.write_bytes(gzip.compress(json.dumps(listed).encode(), 1))
    return {word: tuple(others) for word, others in listed.items() if word not in STOPWORDS}


def _cache_file() -> Path:
    """Named after everything that the list depends on."""
    sources = [str(load_wordnet().root), version("nltk"), version("lemminflect")]
    key = xxhash.xxh64(repr(sources).encode() + Path(synonyms.__file__).read_bytes()).hexdigest()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "textattack_pad", f"wordnet-{key}.json.gz")


class _PlainData(pickle.Unpickler):
    """TextAttack keeps its word list as a pickle. This reads it without running anything that it names."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it holds a {module}.{name}, not plain data")


def counter_fitted_synonyms() -> Synonyms:
    """Nearest neighbours among TextAttack's counter-fitted vectors. Empty unless TextAttack has downloaded them."""
    cache_folder = os.environ.get("TA_CACHE_DIR") or Path.home() / ".cache" / "textattack"
    folder = Path(cache_folder, "word_embeddings", "paragramcf")
    if not folder.is_dir():
        return {}
    try:
        with (folder / "wordlist.pickle").open("rb") as file:
            words = {row: word for word, row in _PlainData(file).load().items()}
        vectors, nearest = np.load(folder / "paragram.npy"), np.load(folder / "nn.npy")[:, 1 : _NEIGHBOURS + 1]
    except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
        raise ResourceError(f"Can't read the counter-fitted vectors in {folder}: {first_line(error)}.") from error
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return {
        word: tuple(
            words[other] for other in nearest[row] if other in words and vectors[row] @ vectors[other] >= _MIN_COSINE
        )
        for row, word in words.items()
        if word not in STOPWORDS
    }
