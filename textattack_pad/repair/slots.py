"""Turning a chunk of text into slots: spans that each have options for what to write there."""

import re
import unicodedata
from typing import NamedTuple

from textattack_pad.repair import costs, folding, language
from textattack_pad.repair.lookalikes import ascii_twins
from textattack_pad.repair.neighbours import MAX_WORD_LENGTH, WILDCARD
from textattack_pad.repair.options import Option, WordReader
from textattack_pad.repair.pieces import PIECE, is_address, mark_key, outline

_CODE_GLUE = re.compile(r"[^\W_][._/\\=:'][^\W_]|_|\w\(")  # as in os.getcwd, max_len and O'Neil
_PUNCTUATED_WORD = re.compile(r"(?:[$|](?=[^\W\d]))?[^\W_]+(?:(?:[\W_]|[*!|$]{2})[^\W_]+)*(?:(?<=[^\W\d])[$|]{1,2})?")


class Slot(NamedTuple):
    start: int  # within the chunk
    end: int
    written: str
    options: tuple[Option, ...]  # the first leaves the spelling alone
    best: Option  # without context
    vote: float  # see `language`


def read_chunk(chunk: str, reader: WordReader) -> tuple[Slot, ...]:
    """The slots of a run of characters without spaces."""
    if chunk.isascii() and chunk.isalpha():
        return (_slot(chunk, 0, len(chunk), *reader.read(chunk)),)
    if is_address(chunk):
        return (_slot(chunk, 0, len(chunk), (Option("", chunk, 0.0),)),)
    shape = outline(chunk)
    editable = not _CODE_GLUE.search(re.sub(r"'(?:s|t|re|ve|ll|d|m)\b", "", shape))
    slots = [_read_piece(chunk, piece, reader, editable) for piece in PIECE.finditer(shape)]
    if reader.spelling and 1 < len(slots) <= 2 * MAX_WORD_LENGTH:
        for span in _PUNCTUATED_WORD.finditer(shape):
            slots = _without_inner_punctuation(chunk, span, slots, reader)
    return tuple(slots)


def _read_piece(chunk: str, piece: re.Match[str], reader: WordReader, editable: bool) -> Slot:
    start, end = piece.span()
    written = chunk[start:end]
    if piece["word"]:
        if not written.strip("\u200d\ufe0e\ufe0f\u20e3") and not chunk[start - 1 : start].isascii():  # part of an emoji
            return _slot(chunk, start, end, (Option("", written, 0.0),))
        return _slot(chunk, start, end, *reader.read(written, editable))
    twins = ascii_twins(written[0]) if reader.fold and not written[0].isascii() else ()
    text = twins[0] + written[1:] if twins and not twins[0].isalnum() else written
    key = piece[0].lower() if piece["clitic"] else mark_key(text)
    vote = language.UNKNOWN if unicodedata.category(text[0]) == "Lo" else 0.0  # Chinese, Japanese or Korean
    return _slot(chunk, start, end, (Option(key, text, 0.0),), vote)


def _without_inner_punctuation(chunk: str, span: re.Match[str], slots: list[Slot], reader: WordReader) -> list[Slot]:
    """Make one slot of `ter.rible` or `b@d`, where a single word explains the span better than its pieces do."""
    start, end = span.span()
    inside = [slot for slot in slots if start <= slot.start and slot.end <= end]
    words = [slot for slot in inside if span.string[slot.start].isalnum()]
    if len(inside) < 2 or any(not slot.options[0].word or slot.written[0].isupper() for slot in words[1:]):
        return slots
    if inside[0].start != start or inside[-1].end != end or not words[0].options[0].word:
        return slots
    if re.fullmatch(r"(?:\w\.){1,2}\w|\w[&/]\w", span[0]) or any(slot.best.word[:1] == "'" for slot in inside):
        return slots  # u.s, r&b, it's
    lexicon, written = reader.lexicon, chunk[start:end]
    if len(words) > 1 and all(len(slot.written) > 2 and lexicon.is_common(slot.options[0].word) for slot in words):
        return slots
    dropped = "".join(slot.options[0].word for slot in words)
    marked = "".join(slot.options[0].word if slot in words else WILDCARD for slot in inside)
    found = lexicon.all_words.search(marked, min(marked.count(WILDCARD), 2)) if len(words) > 1 else {}
    for word, bonus in ((dropped, 0.0), (folding.fold(written, lexicon).lower(), costs.STRAY_PUNCTUATION)):
        if word in lexicon.log_shares and (bonus or len(words) > 1):
            found[word] = lexicon.log_shares[word] + bonus
    as_pieces = sum(slot.best.score - costs.REAL_WORD_BONUS for slot in words)
    if "-" in written and all(slot.options[0].word in lexicon.log_shares and len(slot.written) > 1 for slot in words):
        as_pieces += costs.REAL_WORD_BONUS * len(words)  # re-enter, co-star
    options = [
        Option(word, word.capitalize() if written[0].isupper() else word, score, True)
        for word, score in found.items()
        if score - costs.STRAY_PUNCTUATION > as_pieces
    ]
    if not options:
        return slots
    whole = _slot(chunk, start, end, (Option(written.lower(), written, as_pieces), *options))
    return [*(slot for slot in slots if slot.end <= start), whole, *(slot for slot in slots if slot.start >= end)]


def _slot(chunk: str, start: int, end: int, options: tuple[Option, ...], vote: float = 0.0) -> Slot:
    return Slot(start, end, chunk[start:end], options, max(options, key=lambda option: option.score), vote)
