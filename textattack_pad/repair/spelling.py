"""Correcting one misspelt, stretched or run-together word, whatever its neighbours.

A reading wins if its prior, less the cost of the damage, beats the word's own frequency. Costs are in powers of ten.
"""

import re
from collections.abc import Iterator
from itertools import islice, product
from string import ascii_lowercase

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from textattack_pad.repair.lexicon import COMMON, LONGEST_WORD, RUDE, Lexicon
from textattack_pad.repair.word_lists import foreign_frequency, plausibility

SLIP = 1.5  # two letters swapped, or one doubled or undoubled
DROPPED_LETTER = 1.8
WRONG_LETTER = 2.8
TWO_EDITS = 5.5
LOST_SPACE = 3.0
_ESTABLISHED = 2.3  # a string that people write this often is a word, though no dictionary lists it
_SOUND_ALIKES = [
    pair.split(">")
    for pair in "ph>f k>c k>ck c>ck cc>ck q>ck kw>qu z>s x>cks x>ks oo>u u>oo ew>oo ee>ea ee>y ee>ie ie>y i>y y>i "  # noqa: SIM905
    "shun>tion ite>ight f>ph f>gh d>th vv>w rn>m".split()
]
_AFFIXES = re.compile(
    r"(?:un|re|non|de|pre|mis|sub|anti|over|under|semi|super|hyp[eo]r?)(.{4,})"
    r"|(.{4,}?)(?:s|i?ly|i?ness|less|ish|able|ed|ing|ism|ers?|ier|iest|esque)"
)
_FUNCTION_WORDS = frozenset(
    """a an and are as at be but by for from has have i is it its never no not of or so than that the this to too very
    was were with you""".split()  # noqa: SIM905
)
_WORD = re.compile(r"(?<![^\W_])(?<![^\W_]['’])[A-Za-z]++(?:'(?!(?i:s|re|ve|ll|d|m|em)\b)[A-Za-z]++)?+(?![^\W_]|’t)")
_BRAND = re.compile(r"[a-z]{0,3}(?:[A-Z]+[a-z]{2,})+[A-Z]*|[A-Z]{2,}[a-z]{1,2}")
_NOT_STRETCHED = re.compile(r"(.)\1*|[ivxlcm]*i{3}|[ivxlcm]*x{3}[ivx]*")
_RUNS = re.compile(r"((.)\2*)")


def correct_words(chunk: str, lexicon: Lexicon) -> str:
    return _WORD.sub(lambda word: correct(word[0], lexicon), chunk)


def correct(written: str, lexicon: Lexicon) -> str:
    word = written.lower()
    if word in lexicon.domain.protected:
        return written
    if _may_be_stretched(written, lexicon) and (short := unstretched(word, lexicon, 3)):
        return cased_like(written, short)
    frequency = lexicon.frequency(word)
    if lexicon.is_word(word):
        alternating = frequency > COMMON and len(re.findall("[a-z][A-Z]", written)) > 1
        return word if alternating else written
    if not 2 < len(word) <= LONGEST_WORD or frequency >= _ESTABLISHED + 0.7 * bool(RUDE & _dropped_vowels(word)):
        return written
    own = frequency + 0.9 if frequency else _unlisted_frequency(word, lexicon)
    scores = [
        (lexicon.prior(reading.partition(" ")[0]) - cost, reading)
        for reading, cost in _readings(word, lexicon)
        if _is_credible(written, frequency, reading, cost, lexicon)
    ]
    score, reading = max(scores, default=(own, word))
    if score <= own or foreign_frequency(word):
        return written
    return cased_like(written[1:] if _is_stray_capital(written, reading) else written, reading)


def one_edit_away(word: str, lexicon: Lexicon) -> Iterator[tuple[str, float]]:
    """The words that one typo turns into `word`, each with that typo's cost."""
    targets = lexicon.targets
    for place in range(len(word) + 1):
        head, here, tail = word[:place], word[place : place + 1], word[place + 1 :]
        if (swapped := head + tail[:1] + here + tail[1:]) in targets:
            yield swapped, SLIP
        if head + tail in targets:
            yield head + tail, SLIP if here == head[-1:] else WRONG_LETTER
        for letter in ascii_lowercase + "'":
            if (longer := head + letter + here + tail) in targets:
                yield longer, SLIP if letter == here else DROPPED_LETTER
            if here and (other := head + letter + tail) in targets:
                yield other, WRONG_LETTER


def unstretched(word: str, lexicon: Lexicon, shortest_run: int) -> str | None:
    """The likeliest word with fewer repeats of each letter, if any letter comes `shortest_run` times in a row."""
    runs = [run for run, _ in _RUNS.findall(word)]
    if len(runs) > LONGEST_WORD or max(map(len, runs)) < shortest_run:
        return None
    forms = islice(product(*(dict.fromkeys((run[0], run[:2])) for run in runs)), 1024)
    words = sorted(lexicon.targets.intersection(map("".join, forms)))
    return max(words, key=lambda short: lexicon.prior(short) + 0.3 * len(short), default=None)


def cased_like(written: str, word: str) -> str:
    if written.isupper() and (len(written) > 1 and sum(map(str.isupper, written)) > 1):
        return word.upper()
    return word.capitalize() if written[:1].isupper() else word


def _may_be_stretched(written: str, lexicon: Lexicon) -> bool:
    word = written.lower()
    acronym = written.isupper() and len(word) <= 4 and lexicon.frequency(word) > _ESTABLISHED and word[1:] != "ooo"
    return re.search(r"(.)\1\1", word) is not None and not (acronym or _NOT_STRETCHED.fullmatch(word))


def _dropped_vowels(word: str) -> set[str]:
    return set() if re.search("[aeiouy]", word) else {word[:at] + v + word[at:] for at in (1, 2) for v in "iu"}


def _unlisted_frequency(word: str, lexicon: Lexicon) -> float:
    """A guess for a string in no list: higher if it is spelt like a word, or is a word with an affix."""
    stems = [stem for match in [_AFFIXES.fullmatch(word)] if match for stem in match.groups() if stem]
    derived = any(lexicon.is_word(stem + ending) for stem in stems for ending in ("", "e", "y"))
    return 1.5 if derived else min(plausibility(word) - 1.0, 1.0)


def _readings(word: str, lexicon: Lexicon) -> list[tuple[str, float]]:
    found = list(one_edit_away(word, lexicon))
    if short := unstretched(word, lexicon, 2):
        found.append((short, SLIP))
    for spelt, meant in _SOUND_ALIKES:
        if spelt in word:
            forms = {word.replace(spelt, meant), word.replace(spelt, meant, 1), meant.join(word.rsplit(spelt, 1))}
            found += [(form, DROPPED_LETTER + 0.2) for form in forms & lexicon.targets]
    found += _run_together(word, lexicon)
    if not found and len(word) > 6:
        for length in range(len(word) - 2, len(word) + 3):
            near = extract(word, lexicon.by_length.get(length, ()), scorer=OSA.distance, score_cutoff=2, limit=None)
            found += [(other, TWO_EDITS) for other, _, _ in near if lexicon.prior(other) > COMMON]
    return found


def _run_together(word: str, lexicon: Lexicon) -> Iterator[tuple[str, float]]:
    """Two words whose space was lost or overwritten. Pairs that could be a compound are left alone."""
    targets, domain = lexicon.targets, lexicon.domain.words
    for cut, skipped in product(range(1, len(word)), (0, 1)):
        first, second = word[:cut], word[cut + skipped :]
        if first in targets and second in targets:
            pair = {first, second}
            likely = all(part in _FUNCTION_WORDS or (len(part) > 2 and lexicon.prior(part) > 3) for part in pair)
            if likely and (pair & _FUNCTION_WORDS or pair <= domain.keys()):
                yield f"{first} {second}", LOST_SPACE + 1.5 * skipped + max(6 - lexicon.prior(second), 0)


def _is_credible(written: str, frequency: float, reading: str, cost: float, lexicon: Lexicon) -> bool:
    """Whether a word's case and frequency allow that kind of damage. Names and acronyms allow little."""
    length, rude = len(written), reading in RUDE
    if frequency and cost > (SLIP if length < 5 and not rude else DROPPED_LETTER + 0.2):
        return False
    if written.islower():
        return True
    if cost > WRONG_LETTER:
        return False
    if written.isupper():
        return rude or (lexicon.prior(reading) > COMMON and length > (4 if cost < WRONG_LETTER else 6))
    if written.istitle():
        if frequency:
            return cost == SLIP and length > 6 and lexicon.prior(reading) > COMMON + 0.5
        shortest = 4 if cost == SLIP else 6 if cost < WRONG_LETTER else 7
        return length >= shortest and lexicon.prior(reading) > COMMON + 0.3
    return not frequency and not (_BRAND.fullmatch(written) and (not written[0].islower() or written[0] in "ie"))


def _is_stray_capital(written: str, reading: str) -> bool:
    """Whether the first letter is the damage, as in `Xerrible`."""
    return written.istitle() and written[0].lower() != reading[0] and reading.endswith(written[1:])
