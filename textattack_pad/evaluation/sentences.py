"""The sentences that an attack changed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from more_itertools import chunked

from textattack_pad.text import Text, fields

_BETWEEN_SENTENCES = re.compile(r"\n|<br\s*/?>|(?<=[.!?])(?=\s|[^\W\d]{2})")
_MAX_WORDS = 64  # a longer sentence is taken in pieces, so that no change lies past a model's length limit


def sentences(text: str) -> list[str]:
    pieces = (chunked(sentence.split(), _MAX_WORDS) for sentence in _BETWEEN_SENTENCES.split(text))
    return [" ".join(words) for sentence in pieces for words in sentence]


def changed_sentences(original: Text, adversarial: Text) -> Iterator[tuple[str, str]]:
    """Each changed sentence before and after. A short text is one sentence."""
    for before, after in zip(fields(original), fields(adversarial), strict=True):
        if len(before.split()) <= _MAX_WORDS:
            yield from [(before, after)] if before != after else []
            continue
        old, new = sentences(before), sentences(after)
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind == "replace" and end - start == new_end - new_start:
                yield from zip(old[start:end], new[new_start:new_end], strict=True)
            elif kind != "equal":
                yield " ".join(old[start:end]), " ".join(new[new_start:new_end])
