"""SCPN's templates filled by rule, from a sentence's own words. It costs nothing, and invents nothing."""

import re

from textattack_pad.lexicon.function_words import STOPWORDS

_CLAUSE = "[^,;:.?!]{8,}"
_CONTRAST = rf"({_CLAUSE}), (?:but|yet) (?!also )({_CLAUSE})"
_COPULA = r"((?:[\w'-]+ ){0,4}?[\w'-]+) (is|was|are|were) (?!n't|not )([^,;:.?!]{4,})"
_SUBORDINATORS = "although|though|while|when|if|because|unless"
_PREPOSITIONS = "despite|without|with|in|for|at|through|by|from|like|unlike"
_ANY = "(.+)"
_NOT_NAMES = STOPWORDS | {*_SUBORDINATORS.split("|"), *_PREPOSITIONS.split("|")}

RULES: dict[str, list[tuple[str, str]]] = {
    "plain statement": [
        (rf"((?:{_SUBORDINATORS}|{_PREPOSITIONS}) [^,]+), ({_CLAUSE})", r"\2, \1"),
        (r"(.*?)(?<![\w'-])([a-z-]{4,}) (and|or) ([a-z-]{4,})((?<!ly)(?: [a-z]+)?(?:,.*)?)", r"\1\4 \3 \2\5"),
        (_CONTRAST, r"\2, although \1"),
        (_CONTRAST, r"\2, even if \1"),
        (_COPULA, r"what \1 \2 is \3"),
    ],
    "bare noun phrase": [(_COPULA, r"\3, that is what \1 \2"), (_COPULA, r"\1: \3")],
    "two clauses with a conjunction": [
        (rf"({_CLAUSE}), and ((?:the|it|this|that|there|you|we|they|I)\b{_CLAUSE})", r"\2, and \1"),
        (_CONTRAST, r"it is true that \1, and yet \2"),
        (_ANY, r"\1, and that is that"),
        (_ANY, r"\1, and there is no denying it"),
    ],
    "list marker and predicate": [(_ANY, r"1) \1")],
    "wh-question": [
        (_COPULA, r"what \2 \1? \3"),
        (_ANY, r"what is there to say? \1"),
        (_ANY, r"how else to put it? \1"),
    ],
    "fronted prepositional phrase": [
        (rf"({_CLAUSE}) ((?:{_PREPOSITIONS}) {_CLAUSE})", r"\2, \1"),
        (_ANY, r"in short, \1"),
        (_ANY, r"in truth, \1"),
        (_ANY, r"for the record, \1"),
    ],
    "fronted adverb": [(_ANY, r"frankly, \1"), (_ANY, r"basically, \1"), (_ANY, r"indeed, \1")],
    "fronted subordinate clause": [
        (rf"({_CLAUSE}),? ((?:{_SUBORDINATORS}) {_CLAUSE})", r"\2, \1"),
        (_CONTRAST, r"although \1, \2"),
        (_ANY, r"when all is said and done, \1"),
        (_ANY, r"if truth be told, \1"),
    ],
}
"""For each template: a pattern for a whole sentence without its last marks, and what the sentence becomes."""


def rearranged(sentence: str, pattern: str, replacement: str) -> str:
    """The sentence under one rule, or as it was if the rule doesn't fit."""
    body = sentence.rstrip(" .!?")
    first = re.split(r"\W", body, maxsplit=1)[0]
    is_capitalised = body[:1].isupper()
    lowered = body[0].lower() + body[1:] if is_capitalised and first != "I" and first.lower() in _NOT_NAMES else body
    if not (match := re.fullmatch(pattern, lowered.replace(" ,", ","))):
        return sentence
    new = match.expand(replacement)
    return (new[0].upper() + new[1:] if is_capitalised else new) + sentence[len(body) :]
