"""English synonyms that keep a word's part of speech and inflection, and the words of opposite meaning."""

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import lemminflect
import numpy as np

from textattack_pad.errors import ResourceError, first_line
from textattack_pad.lexicon.wordnet import load_wordnet

_WORDNET_POS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_BASE_FORMS = {"NN", "VB", "VBP", "JJ", "RB"}
_CUES = {  # the parts of speech that a preceding word calls for
    "a an the this these those my your his its our their every of in for with from at": ("NOUN", "ADJ"),
    "to will would can could should may might must i you we they he she n't never": ("VERB",),
    "very too so quite rather more most less really pretty": ("ADJ", "ADV"),
}
_CUE_OF = {word: expected for words, expected in _CUES.items() for word in words.split()}
_CUE_STRENGTH = 20
_CACHED_WORDS = 2**16
_MIN_VECTOR_COSINE = 0.5


class Thesaurus:
    """Lookups of lower-case words. Get one from `load_thesaurus`."""

    def __init__(self, wordnet: Any) -> None:
        self._wordnet = wordnet
        self.readings = lru_cache(_CACHED_WORDS)(self._readings)
        self.synonyms = lru_cache(_CACHED_WORDS)(self._synonyms)
        self.opposites = lru_cache(_CACHED_WORDS)(self._opposites)

    def lemmas(self, word: str) -> dict[str, str]:
        """The word's dictionary form under each part of speech that it can have. Empty for a non-word."""
        listed = lemminflect.getAllLemmas(word)
        found = {
            pos: listed[pos][0] if pos in listed else self._wordnet.morphy(word, letter)
            for pos, letter in _WORDNET_POS.items()
        }
        return {pos: lemma for pos, lemma in found.items() if lemma}

    def _readings(self, word: str) -> dict[str, float]:
        """How common each of the word's parts of speech is, by WordNet's tagged counts and its senses."""
        return {
            pos: 0.1 + sum(sense.count() + 1 for sense in self._wordnet.lemmas(lemma, _WORDNET_POS[pos]))
            for pos, lemma in self.lemmas(word).items()
        }

    def part_of_speech(self, word: str, previous: str = "") -> str | None:
        """The word's commonest part of speech, unless the word before it calls for another."""
        readings, expected = self.readings(word), _CUE_OF.get(previous, ())
        return max(readings, key=lambda pos: readings[pos] * (_CUE_STRENGTH if pos in expected else 1), default=None)

    def _synonyms(self, word: str, pos: str) -> tuple[str, ...]:
        """Single words that share a WordNet sense, commonest sense first, inflected as `word` is."""
        lemma = self.lemmas(word)[pos]
        names = [name for sense in self._wordnet.synsets(lemma, _WORDNET_POS[pos]) for name in sense.lemma_names()]
        return self.inflected_like(word, pos, names)

    def inflected_like(self, word: str, pos: str, names: Iterable[str]) -> tuple[str, ...]:
        """The plain lower-case words among other dictionary forms, each in the form that `word` has."""
        lemma = self.lemmas(word)[pos]
        plain = [
            name for name in dict.fromkeys(names) if name.isalpha() and name.islower() and name not in (lemma, word)
        ]
        form = _form(word, lemma, pos) if plain else None
        inflected = plain if form is None else [_inflect(name, form, pos) for name in plain]
        return tuple(dict.fromkeys(name for name in inflected if name and name != word))

    def all_synonyms(self, word: str) -> tuple[str, ...]:
        """The word's synonyms under every part of speech that `part_of_speech` can give it."""
        kinds = dict.fromkeys(self.part_of_speech(word, previous) for previous in ("", *(c.split()[0] for c in _CUES)))
        return tuple(dict.fromkeys(other for pos in kinds if pos for other in self._synonyms(word, pos)))

    def spellings(self) -> list[str]:
        """Every lower-case word for which `lemmas` can find a dictionary form."""
        lemmatizer = lemminflect.Lemmatizer()
        found = {*lemmatizer._getLemmaDict(), *lemmatizer._getOverridesDict()}
        for pos in _WORDNET_POS.values():
            endings = [("", ""), *self._wordnet.MORPHOLOGICAL_SUBSTITUTIONS[pos]]
            found.update(self._wordnet._exception_map[pos])
            for lemma in self._wordnet.all_lemma_names(pos):
                found.update(lemma.removesuffix(old) + new for new, old in endings if lemma.endswith(old))
        return sorted(word for word in found if word == word.lower() and "_" not in word)

    def _opposites(self, word: str) -> frozenset[str]:
        """Dictionary forms of direct antonyms, and of the adjectives clustered around them."""
        senses = self._wordnet.synsets(word)
        senses += [root.synset() for s in senses if s.pos() == "r" for name in s.lemmas() for root in name.pertainyms()]
        senses += [head for sense in senses if sense.pos() == "s" for head in sense.similar_tos()]
        opposed = [antonym.synset() for sense in senses for name in sense.lemmas() for antonym in name.antonyms()]
        opposed += [related for sense in opposed if sense.pos() == "a" for related in sense.also_sees()]
        opposed += [near for sense in opposed for near in sense.similar_tos()]
        return frozenset(name.lower() for sense in opposed for name in sense.lemma_names())

    def is_opposite(self, word: str, other: str) -> bool:
        return not self.opposites(word).isdisjoint({other, other.removesuffix("ly"), *self.lemmas(other).values()})


def _form(word: str, lemma: str, pos: str) -> str | None:
    """The Penn tag of an inflected word, or None for a dictionary form."""
    if word == lemma:
        return None
    forms = lemminflect.getAllInflections(lemma, pos) or lemminflect.getAllInflectionsOOV(lemma, pos)
    return next((tag for tag, spellings in forms.items() if word in spellings and tag not in _BASE_FORMS), None)


@lru_cache(_CACHED_WORDS)
def _inflect(lemma: str, form: str, pos: str) -> str | None:
    """Rules inflect unlisted nouns and verbs. Comparatives must be listed, since most adjectives have none."""
    return next(iter(lemminflect.getInflection(lemma, form, inflect_oov=pos in ("NOUN", "VERB"))), None)


@cache
def load_thesaurus(folder: str | None = None) -> Thesaurus:
    return Thesaurus(load_wordnet(folder))


class WordVectors:
    """Nearest neighbours among counter-fitted vectors (Mrkšić et al., NAACL 2016). Get one from `load_vectors`."""

    def __init__(self, words: list[str], vectors: np.ndarray) -> None:
        self._words = words
        self._rows = {word: row for row, word in enumerate(words)}
        self._vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)

    def neighbours(self, word: str) -> list[str]:
        if word not in self._rows:
            return []
        cosines = self._vectors @ self._vectors[self._rows[word]]
        near = sorted(np.flatnonzero(cosines >= _MIN_VECTOR_COSINE), key=lambda row: -cosines[row])
        return [self._words[row] for row in near if self._words[row] != word]


@cache
def load_vectors(path: str) -> WordVectors:
    try:
        words, numbers = zip(*(line.split(" ", 1) for line in Path(path).read_text("utf-8").splitlines()), strict=True)
        return WordVectors(list(words), np.loadtxt(numbers, dtype=np.float32, ndmin=2))
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"Can't read word vectors from {path}: {first_line(error)}. Give counter-fitted-vectors.txt, from "
            "https://github.com/nmrksic/counter-fitting, or another file with a word and its numbers on each line."
        ) from error
