"""The score-guided search of DeepWordBug, TextFooler and BERT-Attack."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from more_itertools import chunked, seekable

from textattack_pad.attacks.parts.goal import Result, flipped
from textattack_pad.attacks.parts.search import WordSearch, by_harm

_RETRIED_CANDIDATES = 4
_REJECTIONS_PER_WORD = 3
_LONG_TEXT = 48  # words open to change
_MASKED_AT_ONCE = 16
_QUICK_CANDIDATES = 4


class GreedySearch(WordSearch):
    """Rank words by how much masking them hurts, then give each in turn its most damaging replacement.

    That order can waste a tight word limit on words that have no strong replacement. So if the limit is what stopped
    it, the search starts again with the words ranked by their best single replacement.

    A long text has words to spare, so it first gets a quick pass with a few replacements for each word. Its words are
    masked only as they are needed, in the order of the victim's gradient.
    """

    reads_scores = True
    needs = frozenset({"scores"})
    weightings = (1, 0.25, 4, 64)

    def find(self, start: Result) -> Result | None:
        indices = self.open_indices()
        is_long = len(indices) > _LONG_TEXT
        self._order = order = seekable(self._ranked(indices, is_long))
        for width in (_QUICK_CANDIDATES, None) if is_long else (None,):
            reached = self._climb(start, order, partial(self._some_candidates, width))
            if flipped(reached):
                return reached
        return self.find_again(start) if len(reached.attacked_text.changes) == self.allowance else None

    def find_again(self, start: Result) -> Result | None:
        """Rank by the best single replacement. Those queries serve every weighting, so a further one costs few."""
        self._order.seek(0)
        ranked = {}
        for index in self._order:
            ranked[index] = self._try(start, index, self.candidates(index))
            if success := self.first_success(ranked[index][:_REJECTIONS_PER_WORD] if self.rejected else ranked[index]):
                return success
        best = {i: [result.attacked_text.changes[i] for result in ranked[i][:_RETRIED_CANDIDATES]] for i in ranked}
        reached = self._climb(start, seekable(sorted(ranked, key=lambda i: -ranked[i][0].score)), best.__getitem__)
        return reached if flipped(reached) else None

    def _some_candidates(self, count: int | None, index: int) -> Sequence[str]:
        return _spread(self.candidates(index), count)

    def _ranked(self, indices: list[int], is_long: bool) -> Iterator[int]:
        """The words that have a replacement, most important first."""
        slopes = self.slopes(self.original, [self.original.spans[index][1:] for index in indices]) if is_long else []
        if slopes:
            indices = [index for _, index in sorted(zip(slopes, indices, strict=True), reverse=True)]
        for block in chunked(filter(self.candidates, indices), _MASKED_AT_ONCE if slopes else None):
            masked = self.query_changes({index: self.insight.classifier.mask_token} for index in block)
            yield from (index for index, _ in sorted(zip(block, masked, strict=False), key=lambda pair: -pair[1].score))

    def _try(self, current: Result, index: int, words: Iterable[str]) -> list[Result]:
        """Results of each replacement, most damaging first."""
        return by_harm(self.query_changes({**current.attacked_text.changes, index: word} for word in words))

    def _climb(self, start: Result, order: seekable, words_at: Callable[[int], Sequence[str]]) -> Result:
        """Limits and judge seldom object, so they see only a climb's end. If they do object, they see each step."""
        reached = self._steps(start, order, words_at, checked=False)
        if reached is start or self.may_keep(reached):
            return reached
        was_judging = self.rejected is not None
        reached = self._steps(start, order, words_at, checked=True)
        if not flipped(reached) and self.rejected and not was_judging:  # its first steps escaped the judge
            return self._steps(start, order, words_at, checked=True)
        return reached

    def _steps(
        self, current: Result, order: seekable, words_at: Callable[[int], Sequence[str]], checked: bool
    ) -> Result:
        order.seek(0)
        for index in order:
            gains = [r for r in self._try(current, index, words_at(index)) if flipped(r) or r.score > current.score]
            if checked:
                gains = list(islice(filter(self.may_keep, _worth_judging(gains) if self.rejected else gains), 1))
            current = gains[0] if gains else current
            if flipped(current) or len(current.attacked_text.changes) == self.allowance:
                break
        return current


def _spread(items: Sequence, count: int | None) -> Sequence:
    """At most `count` items, evenly spaced from the first to the last."""
    if count is None or len(items) <= count:
        return items
    return [items[step * (len(items) - 1) // (count - 1)] for step in range(count)]


def _worth_judging(gains: Sequence[Result]) -> Sequence[Result]:
    """The most damaging replacements are the likeliest to change the meaning, so milder ones get a turn too."""
    return _spread(gains, _REJECTIONS_PER_WORD)
