"""Putting together words that spaces or punctuation have cut up."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from textattack_pad.repair.changes import Change
from textattack_pad.repair.lexicon import COMMON, LONGEST_WORD, Lexicon
from textattack_pad.repair.spelling import cased_like
from textattack_pad.repair.symbols import read_symbols
from textattack_pad.repair.word_lists import foreign_frequency

_CUT = 4.0  # the cost of a stray space or mark, in powers of ten
_OVERWRITTEN = 5.5  # of one that took a letter's place
_LONE_LETTER = 6.0  # of leaving a letter of a spaced run by itself
_START, _END = r"(?<![^\W_])(?<![^\W_]['’])", r"(?![^\W_]|['’][^\W_])"
_SINGLE = r"[A-Za-z0134578@$!*]"
_FIRST_SINGLE = rf"(?<![^\s\"(\[#“]){_SINGLE}"

SPACED_LETTERS = re.compile(rf"{_FIRST_SINGLE}(?:[^\S\n]{{1,3}}{_SINGLE}{_END}(?![-.][^\W_]))+")
MARKED_LETTERS = re.compile(rf"{_START}[A-Za-z0134578@$]([^\w\s'’]|_)(?:{_SINGLE}\1)+{_SINGLE}{_END}")
SPACED_HALVES = re.compile(rf"(?<![^\s\"(\[#“])([A-Za-z]++)(?=[^\S\n]([A-Za-z]++){_END}(?![-.][^\W_]))")
MARKED_HALVES = re.compile(
    rf"{_START}([A-Za-z]++)(?=(?!['’](?i:s|t|re|ve|ll|d|m|em)\b)[^\sA-Za-zÀ-ɏͰ-ӿ]([A-Za-z]++){_END})"
)
LAST_HALF = re.compile(rf"(?<![^\s\"(\[#“])(?:[A-Za-z]++|{_SINGLE})$")
FIRST_HALF = re.compile(rf"(?:[A-Za-z]++|{_SINGLE}){_END}")


def join_letters(text: str, pattern: re.Pattern[str], lexicon: Lexicon) -> Iterator[Change]:
    """Runs of single letters, as in `b a d` or `b.a.d`. A wider gap parts words."""
    for run in pattern.finditer(text):
        spaced = pattern is SPACED_LETTERS
        groups = re.split(r"\s{2,}", run[0]) if spaced else [run[0]]
        if len(run[0]) < 5 or (not spaced and run[1] == "." and run[0].isupper() and len(run[0]) < 7):
            continue
        if max(map(len, groups)) == 1:
            groups = [" ".join(groups)]
        words = [word for group in groups for word in _segmented(group[::2], lexicon)]
        if max(map(len, words)) > 2 and (spaced or len(words) == 1):
            yield Change(*run.span(), run[0], " ".join(words))


def _segmented(letters: str, lexicon: Lexicon) -> list[str]:
    """The likeliest words that `letters` spell."""
    if len(letters) <= LONGEST_WORD and not letters.isalpha():
        letters = read_symbols(letters, lexicon)
    lower, targets = letters.lower(), lexicon.targets
    if len(letters) > 4 and letters.isalpha() and (lexicon.is_word(lower) or lexicon.frequency(lower) > 2):
        return [letters]
    best = [(0.0, 0)]  # for each prefix, its cost and where its last word starts
    for end in range(1, len(letters) + 1):
        options = [(best[-1][0] + _LONE_LETTER, end - 1)]
        for start in range(max(end - 16, 0), end):
            word = lower[start:end]
            if (word in targets and word not in ascii_lowercase[:4] + ascii_lowercase[-3:]) or word == "a":
                frequency = lexicon.frequency(word)
                if frequency > (5.5 if len(word) < 3 else 0):
                    options.append((best[start][0] + 9 - frequency, start))
        best.append(min(options))
    words, end = [], len(letters)
    while end:
        words.append(letters[best[end][1] : end])
        end = best[end][1]
    return words[::-1]


def join_halves(text: str, pattern: re.Pattern[str], lexicon: Lexicon) -> Iterator[Change]:
    """Words in two pieces, as in `ter rible` or `ter.rible`. A piece that fits both ways takes the likelier."""
    best, top = None, 0.0
    for pair in pattern.finditer(text):
        gain, word = joined(pair[1], pair[2], lexicon)
        if not gain or (
            text[pair.end()] == "-" and min(map(lexicon.frequency, map(str.lower, pair.groups()))) > COMMON
        ):
            continue
        if best and best.end <= pair.start():
            yield best
        elif best and gain <= top:
            continue
        best, top = Change(pair.start(), pair.end(2), text[pair.start() : pair.end(2)], word), gain
    if best:
        yield best


def is_fragment(half: str, lexicon: Lexicon) -> bool:
    """Whether letters are doubtful as a word by themselves."""
    word = half.lower()
    if len(word) > 3:
        return not lexicon.is_word(word)
    return word not in ("a", "i") and (len(word) == 1 or lexicon.frequency(word) < (5 if len(word) == 2 else 4))


def joined(first: str, second: str, lexicon: Lexicon) -> tuple[float, str]:
    """The word that two pieces make and by how much it beats them, or a gain of 0. Two plain words never join."""
    if not (is_fragment(first, lexicon) or is_fragment(second, lexicon)) or len(first + second) > LONGEST_WORD:
        return 0, ""
    left, right = first.lower(), second.lower()
    if not (second.islower() or (first + second).isupper()) or not lexicon.domain.protected.isdisjoint((left, right)):
        return 0, ""
    frequencies = [max(lexicon.frequency(left), 1), max(lexicon.frequency(right), 1)]
    word, cost = lexicon.likeliest([left + right]), _CUT
    if not word and min(frequencies) < 2.5 and len(left + right) > 3:
        word, cost = lexicon.likeliest(left + letter + right for letter in ascii_lowercase), _OVERWRITTEN
    if not word or (first.isupper() and second.isupper() and len(word) < 4):
        return 0, ""
    gain = lexicon.frequency(word) - cost - (sum(frequencies) - 9)
    if gain <= 0 or min(foreign_frequency(left), foreign_frequency(right)) > 5.5:
        return 0, ""
    return gain, cased_like(first + second, word)
