"""Putting together words that spaces or punctuation have cut up."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from statistics import mode
from string import ascii_lowercase

from textattack_pad.repair.changes import Change
from textattack_pad.repair.lexicon import LONGEST_WORD, Lexicon, cased_like
from textattack_pad.repair.memory import remembered
from textattack_pad.repair.spelling import unstretched
from textattack_pad.repair.word_lists import COMMON, ESTABLISHED, EVERYDAY, foreign_frequency

# Costs are in powers of ten.
_CUT = 4.0  # of a stray space or mark
_FURTHER_CUT = 3.5  # of each one after that
_OVERWRITTEN = 5.5  # of one that took a letter's place
_UNSPACED_MARK = 3.0  # of two words with only a mark between them
_LONE_LETTER = 6.0  # of leaving a letter of a spaced run by itself
_FOREIGN = 4.6  # pieces that are all this frequent in one other language are its words
_MOST_SCRAPS = 14
_SHORT_WORDS = frozenset("a i am an as at be by do go he if in is it me my no of on or so to up us we".split())  # noqa: SIM905
_PREFIXES = frozenset("b e g r x pg re co de un ex bi pre non sub mis anti semi mid neo eco".split())  # noqa: SIM905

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
LETTERS = re.compile(r"[^\W\d_]+")
_SCRAPS = re.compile(rf"{_START}(?<![/:@]){LETTERS.pattern}+(?:[ ._\[\]()-]{LETTERS.pattern}{_END})+")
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
    """Words in two pieces, as in `ter rible` or `ter.rible`."""
    return _likeliest(
        text,
        (
            (pair.start(), pair.end(3), *joined(pair[1], " " if pair[2].isspace() else pair[2], pair[3], lexicon))
            for pair in pattern.finditer(text)
            if len(pair[3]) <= LONGEST_WORD
        ),
    )


def join_scraps(text: str, unmask: Callable[[str], str], lexicon: Lexicon) -> Iterator[Change]:
    """Words that are cut up in no regular way, as in `te di ou s`, `d[u]ll` or `ter-riiiible`."""

    def spans() -> Iterator[tuple[int, int, float, str]]:
        for run in _SCRAPS.finditer(text):
            pieces = list(LETTERS.finditer(text, *run.span()))
            scraps = [0, *accumulate(is_scrap(piece[0], lexicon) for piece in pieces)]
            for first, piece in enumerate(pieces):
                for last in range(first + 1, min(first + _MOST_SCRAPS, len(pieces))):
                    own, end = scraps[last + 1] - scraps[first], pieces[last].end()
                    if last + 1 - first - own > 3 or end - piece.start() > 2 * LONGEST_WORD:
                        break
                    if own > (last > first + 1):
                        yield piece.start(), end, *_read_scraps(text[piece.start() : end], unmask, lexicon)

    return _likeliest(text, spans())


@remembered
def _read_scraps(span: str, unmask: Callable[[str], str], lexicon: Lexicon) -> tuple[float, str]:
    """As `joined`, for any number of pieces."""
    pieces = LETTERS.findall(span)
    written = "".join(pieces)
    word = (written if written.isascii() else unmask(written)).lower()
    word = (re.search(r"(.)\1\1", span) and unstretched(word, 3, lexicon)) or word
    if len(word) < 4 or not lexicon.is_spelt_right(word) or (len(pieces) < 3 and word == written.lower()):
        return 0, ""
    kept = not lexicon.domain.protected.isdisjoint(map(str.lower, [span, *pieces]))
    if kept or not (written[1:].islower() or (written.isupper() and len(word) > 4)):
        return 0, ""
    if span.split() == pieces and foreign_frequency(*pieces) > _FOREIGN:
        return 0, ""
    apart = sum(_strength(piece, lexicon) - 9 for piece in pieces) + 9
    return lexicon.prior(word) - _FURTHER_CUT * (len(pieces) - 2) - _CUT - apart, cased_like(written, word)


def has_scraps(chunk: str, lexicon: Lexicon) -> bool:
    """Whether marks cut `chunk` into pieces, of which one is doubtful as a word."""
    pieces = (piece for run in _SCRAPS.findall(chunk) for piece in LETTERS.findall(run))
    return any(is_scrap(piece, lexicon) for piece in pieces)


def _likeliest(text: str, joins: Iterable[tuple[int, int, float, str]]) -> Iterator[Change]:
    """Of joins in order, each a span with its gain and its word, those that gain. Of overlapping ones, the best."""
    best, top = None, 0.0
    for start, end, gain, word in joins:
        if best and best.end <= start:
            yield best
            best, top = None, 0.0
        if gain > top:
            best, top = Change(start, end, text[start:end], word), gain
    if best:
        yield best


@remembered
def is_scrap(piece: str, lexicon: Lexicon) -> bool:
    """A lone letter may belong to a neighbour, even if it is a word."""
    return len(piece) == 1 or is_fragment(piece, lexicon)


def is_fragment(half: str, lexicon: Lexicon) -> bool:
    """Whether letters are doubtful as a word by themselves."""
    word = half.lower()
    if len(word) < 3:
        return word not in _SHORT_WORDS
    return not lexicon.is_word(word) or lexicon.frequency(word) < (COMMON if len(word) == 3 else ESTABLISHED)


@remembered
def joined(first: str, mark: str, second: str, lexicon: Lexicon) -> tuple[float, str]:
    """By how much one word beats two pieces with `mark` between them, and that word. Two plain words seldom join."""
    left, right = first.lower(), second.lower()
    plain = [half for half in (left, right) if not is_fragment(half, lexicon)]
    if (len(plain) == 2 and mark in " -_/&") or (mark == "-" and left in _PREFIXES) or len(left + right) > LONGEST_WORD:
        return 0, ""
    damage = (second.islower() or (len(left + right) > 4 and (first + second).isupper())) and not (
        mark in "'’" and first.istitle()
    )
    if not damage or lexicon.frequency(left + mark + right) or not lexicon.domain.protected.isdisjoint((left, right)):
        return 0, ""
    costs = {left + right: _CUT}
    if len(left + right) > 3 and len(plain) < 2 and (mark != " " or min(len(left), len(right)) > 1 or not plain):
        costs |= {left + letter + right: _OVERWRITTEN for letter in ascii_lowercase}
    words = filter(lexicon.is_spelt_right, lexicon.listed(costs))
    score, word = max(((max(lexicon.frequency(w), lexicon.prior(w)) - costs[w], w) for w in words), default=(-99, ""))
    apart = _strength(first, lexicon) + _strength(second, lexicon) - 9 - _UNSPACED_MARK * (mark not in " -")
    if (
        score <= apart
        or (len(word) < 3 and word != "no")
        or (mark == " " and foreign_frequency(left, right) > _FOREIGN)
    ):
        return 0, ""
    return score - apart, cased_like(first + second, word)


def _strength(half: str, lexicon: Lexicon) -> float:
    """A piece's frequency as a word by itself. The lists overrate letters, which they also count in `x-ray`."""
    if len(half) == 1 and half.lower() not in _SHORT_WORDS:
        return 5.5 if half.isupper() else 3.5
    return max(lexicon.frequency(half.lower()), 1)
