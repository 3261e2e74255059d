"""TextFooler's search with a list that no defence here trains on: a sentence encoder's nearest words."""

from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np
import wordfreq

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.meaning import encoder, is_tfhub, word_embeddings
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.substitution import Substitution
from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.lexicon.synonyms import Thesaurus, load_thesaurus
from textattack_pad.networks.tokens import whole_words
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import with_case_of

_COMMON_WORDS = 20_000
_MIN_COSINE = 0.6
_NEAREST = 100
_SHORTEST = 3  # letters


@cache
def _vocabulary(model_name: str, thesaurus: Thesaurus) -> tuple[list[str], np.ndarray]:
    """The common dictionary forms that the encoder knows whole, and their unit vectors `[words, width]`."""
    known = set(whole_words(encoder(model_name, "bf16")[1])) - STOPWORDS
    common = (word for word in wordfreq.top_n_list("en", _COMMON_WORDS) if word in known and len(word) >= _SHORTEST)
    words = [word for word in common if word.isalpha() and word in thesaurus.lemmas(word).values()]
    return words, word_embeddings(model_name, words)


@lru_cache(2**16)
def _neighbours(model_name: str, thesaurus: Thesaurus, word: str, pos: str) -> tuple[str, ...]:
    (words, vectors), lemma = _vocabulary(model_name, thesaurus), thesaurus.lemmas(word)[pos]
    cosines = vectors @ (vectors[words.index(lemma)] if lemma in words else word_embeddings(model_name, [lemma])[0])
    near = (words[row] for row in np.argsort(-cosines, kind="stable")[:_NEAREST] if cosines[row] >= _MIN_COSINE)
    alike = (new for new in near if thesaurus.part_of_speech(new) == pos and thesaurus.lemmas(new)[pos] == new)
    return thesaurus.inflected_like(word, pos, (new for new in alike if not thesaurus.is_opposite(word, new)))


class NeighbourSwap(Substitution):
    """A near word with the same part of speech and inflection, but no opposite."""

    default_candidates = 12

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(settings)
        self.model = (
            AttackSettings.similarity_model if is_tfhub(settings.similarity_model) else settings.similarity_model
        )
        load_thesaurus(settings.wordnet)
        encoder(self.model, "bf16")

    def propose(self, original: EditedText, index: int) -> Iterator[str]:
        thesaurus, word = load_thesaurus(self.settings.wordnet), original.words[index].lower()
        pos = thesaurus.part_of_speech(word, original.words[index - 1].lower() if index else "")
        near = _neighbours(self.model, thesaurus, word, pos) if pos and len(word) >= _SHORTEST else ()
        return (with_case_of(original.words[index], other) for other in near)


class Unlisted(Recipe):
    """Near words from another source than the synonym lists, which show how far a defence generalises."""

    transformation_class = NeighbourSwap
    search_class = GreedySearch
