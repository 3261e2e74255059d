"""Sentences with one target word each: WordNet's examples, or the user's own texts."""

import heapq
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import regex

from textattack_pad.errors import DataError
from textattack_pad.lexicon.wordnet import load_wordnet
from textattack_pad.text import Text, fields

MIN_TOKENS = 5
MIN_SAMPLES = 4  # the confidence interval of a correlation needs as many
MAX_SAMPLES = 1_000_000
MAX_CHARACTERS = 2000  # about as much as a model with 512 positions reads

_TOKEN = regex.compile(r"\w+|(?<=\w)['’]\w+|\S")


class Sample(NamedTuple):
    """A sentence, and the characters `text[start:end]` of its target word."""

    text: str
    start: int
    end: int


def wordnet_samples() -> Iterator[Sample]:
    """Each example of at least five tokens, with each lemma of its synset that it holds once (Appendix A.2)."""
    for synset in load_wordnet().all_synsets():
        for example in synset.examples():
            candidates = _unique_tokens(example)
            yield from (candidates[lemma] for lemma in synset.lemma_names() if lemma in candidates)


def text_samples(texts: Iterable[Text], seed: int) -> Iterator[Sample]:
    """Each text, or each half of a pair, with a random word that it holds once and that is not a stop word."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import, and WordNet doesn't need it

    rng = random.Random(seed)
    for text in texts:
        for field in fields(text):
            opening = field if len(field) <= MAX_CHARACTERS else field[:MAX_CHARACTERS].rpartition(" ")[0]
            candidates = [
                sample
                for word, sample in _unique_tokens(opening).items()
                if word[0].isalpha() and word.lower() not in ENGLISH_STOP_WORDS
            ]
            if candidates:
                yield rng.choice(candidates)


def draw(samples: Iterable[Sample], count: int | None, seed: int) -> list[Sample]:
    """`count` samples at random, without holding the rest in memory; or all of them."""
    if count is not None:
        rng = random.Random(seed)
        samples = heapq.nsmallest(min(count, MAX_SAMPLES + 1), samples, key=lambda _: rng.random())
    chosen = list(islice(samples, MAX_SAMPLES + 1))
    if len(chosen) > MAX_SAMPLES:
        raise DataError(f"The limit is {MAX_SAMPLES:,} sentences. Choose fewer with --num-examples.")
    if len(chosen) < MIN_SAMPLES:
        raise DataError(
            f"A correlation needs at least {MIN_SAMPLES} sentences, and there are {len(chosen)}. Give more texts of "
            f"at least {MIN_TOKENS} tokens, or give one sentence in place of a data set."
        )
    return chosen


def _unique_tokens(text: str) -> dict[str, Sample]:
    """The tokens that occur once; none if the text is too short."""
    matches = list(_TOKEN.finditer(text))
    if len(matches) < MIN_TOKENS:
        return {}
    counts = Counter(match[0] for match in matches)
    return {match[0]: Sample(text, *match.span()) for match in matches if counts[match[0]] == 1}
