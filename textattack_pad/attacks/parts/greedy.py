"""The score-guided search of DeepWordBug, TextFooler and BERT-Attack."""

from collections.abc import Mapping, Sequence

from textattack_pad.attacks.parts.search import Result, WordSearch, flipped

_RETRIED_CANDIDATES = 4


class GreedySearch(WordSearch):
    """Rank words by how much masking them hurts, then give each in turn its most damaging replacement.

    That order can waste a tight word limit on words that have no strong replacement. So if the limit is what stopped
    it, the search starts again with the words ranked by their best single replacement.
    """

    reads_scores = True

    def find(self, start: Result) -> Result | None:
        indices = self.editable()
        # The victim's own unknown token masks a word. Where we can't see a tokenizer, the word is deleted.
        mask = getattr(getattr(self.goal_function.model, "tokenizer", None), "unk_token", None) or ""
        masked = self.query_changes({index: str(mask)} for index in indices)
        importance = {index: result.score for index, result in zip(indices, masked, strict=False)}
        order = sorted(importance, key=lambda index: -importance[index])
        reached = self._climb(start, {index: self.candidates(index) for index in order})
        if flipped(reached):
            return reached
        if len(reached.attacked_text.changes) < self.allowance:
            return None

        ranked = {}
        for index in order:
            ranked[index] = self._try(start, index, self.candidates(index))
            if success := self.first_success(ranked[index]):
                return success
        best_words = {
            index: [result.attacked_text.words[index] for result in ranked[index][:_RETRIED_CANDIDATES]]
            for index in sorted(ranked, key=lambda index: -ranked[index][0].score)
        }
        reached = self._climb(start, best_words)
        return reached if flipped(reached) else None

    def _try(self, current: Result, index: int, words: Sequence[str]) -> list[Result]:
        """Results of each replacement, most damaging first."""
        results = self.query_changes({**current.attacked_text.changes, index: word} for word in words)
        return sorted(results, key=lambda result: (not flipped(result), -result.score))

    def _climb(self, current: Result, words_by_index: Mapping[int, Sequence[str]]) -> Result:
        for index, words in words_by_index.items():
            if flipped(current) or len(current.attacked_text.changes) == self.allowance:
                break
            gains = [r for r in self._try(current, index, words) if flipped(r) or r.score > current.score]
            current = next(filter(self.within_limits, gains), current)
        return current
