"""A familiar stand-in for each rare word, since synonym attacks reach for words that the model has never met."""

from collections import defaultdict
from collections.abc import Container, Mapping

from textattack_pad.lexicon.stopwords import STOPWORDS
from textattack_pad.lexicon.synonyms import Thesaurus

_PARTS_OF_SPEECH = ("ADJ", "ADV", "VERB")  # nouns are where names and domain terms live
_SHORTEST_WORD = 4
_UNRANKED = 20


def familiar_synonyms(counts: Mapping[str, int], vocabulary: Container[str], thesaurus: Thesaurus) -> dict[str, str]:
    """For words outside both the training texts' `counts` and the tokenizer's `vocabulary`, a synonym in the texts.

    A synonym scores higher the commoner it is, and the earlier each of the two words lists the other.
    """
    scores: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for word, count in counts.items():
        if word in STOPWORDS or not word.isalpha():
            continue
        for pos in filter(thesaurus.readings(word).__contains__, _PARTS_OF_SPEECH):
            for rare in thesaurus.synonyms(word, pos):
                if len(rare) < _SHORTEST_WORD or rare in counts or rare in vocabulary:
                    continue
                if thesaurus.part_of_speech(rare) != "NOUN":
                    scores[rare][word] += (
                        count**0.5 * _fit(thesaurus, word, rare, pos) ** 2 * _fit(thesaurus, rare, word, pos)
                    )
    return {rare: max(scores[rare], key=scores[rare].__getitem__) for rare in sorted(scores)}


def _fit(thesaurus: Thesaurus, word: str, other: str, pos: str) -> float:
    """How likely `word` is to be meant in the sense that it shares with `other`."""
    readings = thesaurus.readings(word)
    synonyms = thesaurus.synonyms(word, pos) if pos in readings else ()
    rank = synonyms.index(other) if other in synonyms else _UNRANKED
    return readings.get(pos, 0.1) / (sum(readings.values()) or 1) / (rank + 4)
