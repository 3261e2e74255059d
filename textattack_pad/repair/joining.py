"""Putting together words that spaces or punctuation have cut up."""

import re
from collections.abc import Callable, Iterator
from statistics import mode
from string import ascii_lowercase

from textattack_pad.repair.changes import Change
from textattack_pad.repair.lexicon import LONGEST_WORD, Lexicon, cased_like
from textattack_pad.repair.word_lists import COMMON, ESTABLISHED, EVERYDAY, foreign_frequency

# Costs are in powers of ten.
_CUT = 4.0  # of a stray space or mark
_OVERWRITTEN = 5.5  # of one that took a letter's place
_UNSPACED_MARK = 3.0  # of two words with only a mark between them
_LONE_LETTER = 6.0  # of leaving a letter of a spaced run by itself
_SHORT_WORDS = frozenset("a i am an as at be by do go he if in is it me my no of on or so to up us we".split())  # noqa: SIM905
_PREFIXES = frozenset("e x re co de un ex bi pre non sub mis anti semi mid neo eco".split())  # noqa: SIM905

_OPEN, _START = r"(?<![^\s\"(\[#“])", r"(?<![^\W_])(?<![^\W_]['’])"
_END = r"(?![^\W_]|['’][^\W_])"
_CLOSE = rf"{_END}(?![-.][^\W_])"
_SINGLE = r"(?:[^\W_]|[@$!|+(€£¢¥§×*'-])"
SPACED_LETTERS = re.compile(rf"{_OPEN}{_SINGLE}(?:[.,]?\s{{1,3}}{_SINGLE}{_CLOSE})+")
MARKED_LETTERS = re.compile(rf"{_START}(?:[^\W_]|[@$])([^\w\s'’]|_)(?:{_SINGLE}\1)+{_SINGLE}{_END}")
SPACED_HALVES = re.compile(rf"{_OPEN}([A-Za-z]++)(?=([^\S\n])([A-Za-z]++){_CLOSE})")
MARKED_HALVES = re.compile(
    rf"{_START}([A-Za-z]++)(?=(?!['’‘´`.](?i:s|t|re|ve|ll|d|m|em)\b)([\W_01])([A-Za-z]++){_END})"
)
FIRST_PIECE = re.compile(rf"([A-Za-z]++|{_SINGLE}){_CLOSE}")
LAST_PIECE = re.compile(rf"{_OPEN}(?:([A-Za-z]++)|({_SINGLE})[.,]?)$")


def join_letters(
    text: str, pattern: re.Pattern[str], unmask: Callable[[str], str], lexicon: Lexicon
) -> Iterator[Change]:
    """Runs of single letters, as in `b a d` or `b.a.d`. A gap that is unlike the rest parts words."""
    for run in pattern.finditer(text):
        if pattern is SPACED_LETTERS:
            letters, gaps = (parts := re.split(r"(?<=\S)([.,]?\s+)", run[0]))[::2], parts[1::2]
            gap = mode(gaps)
            groups = "".join(map("".join, zip(letters, [" " * (g != gap) for g in gaps] + [""], strict=True))).split()
        else:
            gap, groups = run[1], [run[0][::2]]
        words = [word for group in groups for word in _segmented(group, unmask, lexicon)]
        found = [word.lower() for word in words if len(word) > 2]
        # Three letters may be initials or an abbreviation.
        sure = any(len(word) > 3 or lexicon.prior(word) > (COMMON if gap.isspace() else EVERYDAY) for word in found)
        if sure and (pattern is SPACED_LETTERS or len(words) == 1):
            yield Change(*run.span(), run[0], " ".join(words).replace(" - ", "-"))


def _segmented(letters: str, unmask: Callable[[str], str], lexicon: Lexicon) -> list[str]:
    """The likeliest words that `letters` spell."""
    if 2 < len(letters) <= LONGEST_WORD and (letters := unmask(letters)) and not letters.isalpha():
        letters = letters[0] + unmask(letters[1:])  # the run may begin with the article
    best = [(0.0, 0)]  # for each prefix, its cost and where its last word starts
    for end in range(1, len(letters) + 1):
        options = [(best[-1][0] + _LONE_LETTER, end - 1)]
        for start in range(max(end - 18, 0), end):
            word = letters[start:end].lower()
            if (frequency := lexicon.frequency(word)) and _may_be_spelt_out(word, frequency, lexicon):
                options.append((best[start][0] + 9 - frequency, start))
        best.append(min(options))
    words, end = [], len(letters)
    while end:
        words.append(letters[best[end][1] : end])
        end = best[end][1]
    return words[::-1]


def _may_be_spelt_out(word: str, frequency: float, lexicon: Lexicon) -> bool:
    if len(word) < 3 or len(set(word)) == 1 or word in ascii_lowercase or not re.fullmatch("[a-z]+('t)?", word):
        return word in _SHORT_WORDS
    return len(word) > 5 or lexicon.is_spelt_right(word) or frequency > (COMMON if len(word) > 3 else EVERYDAY)


def join_halves(text: str, pattern: re.Pattern[str], lexicon: Lexicon) -> Iterator[Change]:
    """Words in two pieces, as in `ter rible` or `ter.rible`. A piece that fits both ways takes the likelier."""
    best, top = None, 0.0
    for pair in pattern.finditer(text):
        gain, word = joined(pair[1], " " if pair[2].isspace() else pair[2], pair[3], lexicon)
        if best and best.end <= pair.start():
            yield best
            best, top = None, 0.0
        if gain > top:
            best, top = Change(pair.start(), pair.end(3), text[pair.start() : pair.end(3)], word), gain
    if best:
        yield best


def is_fragment(half: str, lexicon: Lexicon) -> bool:
    """Whether letters are doubtful as a word by themselves."""
    word = half.lower()
    if len(word) < 3:
        return word not in _SHORT_WORDS
    return not lexicon.is_word(word) or lexicon.frequency(word) < (COMMON if len(word) == 3 else ESTABLISHED)


def joined(first: str, mark: str, second: str, lexicon: Lexicon) -> tuple[float, str]:
    """By how much one word beats two pieces with `mark` between them, and that word. Two plain words seldom join."""
    left, right = first.lower(), second.lower()
    plain = [half for half in (left, right) if not is_fragment(half, lexicon)]
    if (len(plain) == 2 and mark in " -_/&") or (mark == "-" and left in _PREFIXES) or len(left + right) > LONGEST_WORD:
        return 0, ""
    damage = (second.islower() or (len(left + right) > 4 and (first + second).isupper())) and not (
        mark in "'’" and first.istitle()
    )
    if not damage or not lexicon.domain.protected.isdisjoint((left, right)):
        return 0, ""
    costs = {left + right: _CUT}
    if len(left + right) > 3 and len(plain) < 2 and (mark != " " or min(len(left), len(right)) > 1 or not plain):
        costs |= {left + letter + right: _OVERWRITTEN for letter in ascii_lowercase}
    words = filter(lexicon.is_spelt_right, lexicon.listed(costs))
    score, word = max(((max(lexicon.frequency(w), lexicon.prior(w)) - costs[w], w) for w in words), default=(-99, ""))
    apart = _strength(first, lexicon) + _strength(second, lexicon) - 9 - _UNSPACED_MARK * (mark not in " -")
    if score <= apart or (len(word) < 3 and word != "no") or (mark == " " and foreign_frequency(left, right) > 5.2):
        return 0, ""
    return score - apart, cased_like(first + second, word)


def _strength(half: str, lexicon: Lexicon) -> float:
    """A piece's frequency as a word by itself. The lists overrate letters, which they also count in `x-ray`."""
    if len(half) == 1 and half.lower() not in _SHORT_WORDS:
        return 5.5 if half.isupper() else 3.5
    return max(lexicon.frequency(half.lower()), 1)
