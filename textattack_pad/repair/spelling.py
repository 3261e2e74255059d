"""Correcting one misspelt, stretched or run-together word, whatever its neighbours.

A reading wins if its prior, less the cost of the damage, beats the string as written. Costs are in powers of ten.
"""

import re
from collections.abc import Iterator
from itertools import islice, product
from string import ascii_lowercase

from textattack_pad.repair.lexicon import LONGEST_WORD, RUDE, Lexicon, cased_like
from textattack_pad.repair.word_lists import COMMON, ESTABLISHED, EVERYDAY, foreign_frequency

_DOUBLED, _SWAPPED, _DROPPED, _SOUNDED_OUT = 1.2, 1.5, 1.8, 2.0
_EXTRA_LETTER, _WRONG_LETTER, _TWO_EDITS = 2.6, 2.8, 4.4
_LOST_SPACE, _OVERWRITTEN_SPACE = 3.0, 3.5
_SURELY_MEANT, _FOREIGN_DOUBT = 3.1, 0.9
_LISTED = 0.7  # more, for a wrong or extra letter in a string that people do write
_SOUND_ALIKES = [
    pair.split(">")
    for pair in "ph>f k>c k>ck cc>ck q>ck kw>qu z>s x>cks x>ks ks>x oo>u u>oo ew>oo ee>ea ee>y ee>ie ie>y i>y "  # noqa: SIM905
    "y>i a>er shun>tion ite>ight f>ph f>gh d>th".split()
]
_DRAWN = {"rn": "m", "vv": "w", "cl": "d", "v": "u", "I": "l"}
_DRAWN_LETTER = re.compile(f"({'|'.join(_DRAWN)})")
_AFFIXES = re.compile(
    r"(?:un|re|non|de|pre|mis|sub|anti|over|under|semi|super|hyp[eo]r?)(.{4,})"
    r"|(.{4,}?)(?:e?s|i?ly|y|i?ness|less|ish|able|ed|ing|ism|ers?|ier|i?est|esque|[ei]an|ity)"
)
_FUNCTION_WORDS = frozenset(
    """a an and are as at be but by for from has have i in is it its never no not of or so than that the this to too
    very was were with you""".split()  # noqa: SIM905
)
_WORD = re.compile(r"(?<![^\W_])(?<![^\W_]['’])[A-Za-z]++(?:'[tT]+)?+(?![^\W_]|['’](?!(?i:s|re|ve|ll|d|m)\b)[^\W_])")
_STRAY_CAPITAL = re.compile(r"(?![eiA-Z][A-Z])([A-Za-z][a-z]*)[A-Z]([a-z]*)")
_RUNS = re.compile(r"((.)\2*)")


def correct_words(chunk: str, lexicon: Lexicon) -> str:
    return _WORD.sub(lambda word: _corrected(word[0], lexicon), chunk)


def _corrected(written: str, lexicon: Lexicon) -> str:
    word = written.lower()
    if word in lexicon.domain:
        return word if _is_mocking(written, lexicon) and word not in lexicon.domain.protected else written
    frequency, short = lexicon.frequency(word), unstretched(word, 3, lexicon)
    # Numerals, acronyms and sounds such as `hmmm` are about as common as their short forms.
    acronym = written.isupper() and len(word) < 5
    if (
        len(short) > 1
        and word.strip("ivx")
        and lexicon.prior(short) > (EVERYDAY if acronym and frequency else frequency + 1)
    ):
        return cased_like(written, short)
    if lexicon.is_word(word) or not 2 < len(word) <= LONGEST_WORD:
        return word if _is_mocking(written, lexicon) else written
    if (rude := _rude_reading(word, lexicon)) and (written.islower() or not frequency) and foreign_frequency(word) < 4:
        return cased_like(written, rude)
    if frequency >= (_SURELY_MEANT if written.islower() else ESTABLISHED):
        return written
    if not frequency and lexicon.is_target(drawn := lexicon.likeliest(_undrawn(written))) and len(drawn) > 3:
        return cased_like(written, drawn)
    scores = [
        (lexicon.prior(reading.partition(" ")[0]) - cost - _LISTED * (frequency > 0 and cost > _SOUNDED_OUT), reading)
        for reading, cost in _readings(word, frequency, lexicon)
        if _is_credible(written, frequency, reading, cost)
    ]
    score, reading = max(scores, default=(-9.0, word))
    if score <= _as_written(written, frequency, lexicon):
        return written
    # Two dozen languages hold most short strings, so a rare foreign one yields to a word that the classifier goes by.
    if (foreign := foreign_frequency(word)) and not (lexicon.is_telling(reading) and score > foreign - _FOREIGN_DOUBT):
        return written
    return reading if written.istitle() and reading[0] != word[0] else cased_like(written, reading)


def one_edit_away(word: str, lexicon: Lexicon) -> dict[str, float]:
    """The words that one typo turns into `word`, each with that typo's cost."""
    cuts, letters = [(word[:place], word[place:]) for place in range(len(word) + 1)], ascii_lowercase + "'"
    costs = {head + letter + rest[1:]: _WRONG_LETTER for head, rest in cuts[:-1] for letter in letters}
    costs |= {head + letter + rest: _DROPPED for head, rest in cuts for letter in letters}
    costs |= {head + rest[1:]: _EXTRA_LETTER for head, rest in cuts[:-1]}
    costs |= {head + rest[1] + rest[0] + rest[2:]: _SWAPPED for head, rest in cuts[:-2]}
    return {other: costs[other] for other in lexicon.listed(costs) if other != word and lexicon.is_target(other)}


def unstretched(word: str, shortest_run: int, lexicon: Lexicon) -> str:
    """The likeliest word with fewer repeats, if a letter comes `shortest_run` times in a row, or an empty string."""
    if not re.search(rf"(.)\1{{{shortest_run - 1}}}", word) or len(runs := _RUNS.findall(word)) > LONGEST_WORD:
        return ""
    forms = map("".join, islice(product(*(dict.fromkeys((letter, run[:2])) for run, letter in runs)), 512))
    return max(lexicon.listed(forms), key=lambda form: lexicon.prior(form) + 0.6 * len(form), default="")


def _is_mocking(written: str, lexicon: Lexicon) -> bool:
    """Whether a word's capitals alternate, as in `bOrInG`, and not as in `iPod`."""
    humps = len(re.findall("[a-z][A-Z]", written)) + bool(re.fullmatch("[^ei][A-Z][a-z]|[a-z]{2,}[A-Z]", written))
    return humps > 1 and lexicon.prior(written.lower()) > COMMON


def _sounds_like(word: str) -> Iterator[str]:
    for spelt, meant in _SOUND_ALIKES:
        if spelt in word:
            yield from (word.replace(spelt, meant), word.replace(spelt, meant, 1), meant.join(word.rsplit(spelt, 1)))


def _undrawn(written: str) -> Iterator[str]:
    """What a word may be if letters stand for others that they look like, or if it is framed by a row of `x`."""
    parts = _DRAWN_LETTER.split(re.sub("^xx+(.+?)xx+$", r"\1", written))
    choices = [dict.fromkeys((part.lower(), _DRAWN.get(part, part.lower()))) for part in parts]
    return map("".join, islice(product(*choices), 64))


def _rude_reading(word: str, lexicon: Lexicon) -> str:
    """Rude words are respelt on purpose, and so often that the lists hold the results."""
    forms = {*_sounds_like(word), unstretched(word, 2, lexicon), re.sub("^fck", "fuck", word)}
    return min(RUDE & {*forms, re.sub("^(b(?=tch)|sh(?=t))", r"\1i", word)}, default="")


def _is_derived(word: str, lexicon: Lexicon) -> bool:
    stems = filter(None, match.groups()) if (match := _AFFIXES.fullmatch(word)) else ()
    return any(lexicon.is_word(stem + ending) for stem in stems for ending in ("", "e", "y", "le"))


def _as_written(written: str, frequency: float, lexicon: Lexicon) -> float:
    """How likely a string is to be meant. Short, derived and capitalised ones often are, though no list holds them."""
    if frequency:
        own = frequency + (0.9 if len(written) < 7 else -0.3)
    elif len(written) < 6:
        own = 0.6
    else:
        own = -0.5 if len(written) > 7 else 0.0
    own = max(own, 2.2) if _is_derived(written.lower(), lexicon) else own
    if written.isupper():
        return own + max(6.5 - len(written), 0.8)
    return own + written.istitle() * (2.5 if len(written) < 8 else 1.5)


def _readings(word: str, frequency: float, lexicon: Lexicon) -> list[tuple[str, float]]:
    found = [(form, _SOUNDED_OUT) for form in _sounds_like(word) if lexicon.is_target(form)]
    found += one_edit_away(word, lexicon).items()
    if lexicon.is_target(short := unstretched(word, 2, lexicon)):
        found.append((short, _DOUBLED))
    # A compound or a derived word may have lost a space, but no letter of it is a slip.
    is_built = _is_derived(word, lexicon) or any(_halves(word, 0, lexicon))
    found += () if frequency else _run_together(word, (0,) if is_built else (0, 1), lexicon)
    if not (found or frequency or is_built) and len(word) > 6:
        from rapidfuzz import distance, process

        near = process.extract(word, lexicon.common_words, scorer=distance.OSA.distance, score_cutoff=2, limit=None)
        found += [(other, _TWO_EDITS) for other, _, _ in near if other not in word]
    return found


def _halves(word: str, skipped: int, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """Each two words that `word` consists of, with that many letters between them."""
    for cut in range(1, len(word)):
        pair = word[:cut], word[cut + skipped :]
        if all(part in _FUNCTION_WORDS or (len(part) > 2 and lexicon.prior(part) > 3) for part in pair):
            yield pair


def _run_together(word: str, skips: tuple[int, ...], lexicon: Lexicon) -> Iterator[tuple[str, float]]:
    """Two words whose space was lost or overwritten. Pairs that could be a compound are left alone."""
    for skipped in skips:
        for first, second in _halves(word, skipped, lexicon):
            if (
                not _FUNCTION_WORDS.isdisjoint((first, second))
                or (lexicon.is_telling(first) and lexicon.is_telling(second))
                or (min(len(first), len(second)) > 3 and (skipped or first.endswith("ly")))
            ):
                cost = _OVERWRITTEN_SPACE if skipped else _LOST_SPACE
                yield f"{first} {second}", cost + 5.5 - lexicon.prior(second) - 0.4 * (len(word) - 8)


def _is_credible(written: str, frequency: float, reading: str, cost: float) -> bool:
    """Whether a string's case and frequency allow that damage. One that people write may be a name, term or slang."""
    if reading in RUDE and (frequency or not written.islower()):
        return False
    if frequency:
        return (written.islower() and " " not in reading) or (cost <= _SOUNDED_OUT and len(written) > 4)
    if written.islower() or written.isupper() or written.istitle():
        return written.islower() or (cost <= _WRONG_LETTER and " " not in reading)
    stray = _STRAY_CAPITAL.fullmatch(written)  # in mixed case, only the capital can be the damage
    return bool(stray and re.fullmatch(f"{stray[1]}[a-z]?{stray[2]}", reading, re.IGNORECASE))
