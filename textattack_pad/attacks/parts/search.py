"""What every search shares: counted queries, the budget, the limits and the judge."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any

from more_itertools import chunked
from textattack.search_methods import SearchMethod

from textattack_pad.attacks.parts.constraints import WordLimit, edited_field
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import Result, flipped
from textattack_pad.attacks.parts.insight import Insight
from textattack_pad.attacks.parts.mixture import Mixture
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import Text

MAX_REJECTIONS = 12
"""A search gives up once the judge has rejected this many texts."""


class _GiveUp(Exception):
    pass


class Search(SearchMethod):
    """Subclasses write `find`. No text is queried twice, and only a text within every limit is returned.

    The judge, and constraints that run a language model, cost more than a query. So they see a candidate when it is
    about to be kept, not each one that is tried.
    """

    reads_scores: bool
    """Whether the search uses scores. If not, it takes the same course under every view of a model."""
    needs: frozenset[str] = frozenset()
    merges_alike = False
    """Whether texts that the victim's repair and tokenizer make identical share one query."""
    weightings: tuple[float, ...] = (1, 4)
    """Of a network against its word scorer, as in `Mixture.harm`. An adaptive search tries each."""
    is_black_box = True

    def __init__(self, settings: AttackSettings, transformation: Any) -> None:
        self.settings, self.transformation = settings, transformation
        self.harmless: Sequence[Text] = ()

    @abstractmethod
    def find(self, start: Result) -> Result | None:
        """A result that `first_success` accepts, if there is one."""

    def find_again(self, start: Result) -> Result | None:
        """`find` under another weighting, which gives every result another score."""
        return self.find(start)

    def scorers_worst(self, mixture: Mixture) -> Iterable[EditedText]:
        """Texts that do the word scorer the most harm, least changed first."""
        return ()

    def perform_search(self, initial_result: Result) -> Result:
        self.original: EditedText = initial_result.attacked_text
        self.budget_spent = self.has_tried = False
        self.rejected: Result | None = None
        self._answers = {self._keys([self.original])[0]: initial_result}
        self._verdicts: dict[Text, bool] = {}
        self._weighting: float | None = None
        try:
            return self.first_success(filter(None, self._passes(initial_result))) or initial_result
        except _GiveUp:
            return initial_result
        finally:
            self._answers = {}

    def _passes(self, start: Result) -> Iterator[Result | None]:
        mixture = self.insight.mixture if self.reads_scores else None
        if mixture:
            yield from self.stream(self.scorers_worst(mixture), 1)
        yield self.find(start)
        for weighting in self.weightings if mixture and mixture.network_matters() else ():
            self._weighting = weighting
            yield self.find_again(self.query([self.original])[0])

    @property
    def insight(self) -> Insight:
        return self.goal_function.insight

    @property
    def field(self) -> int:
        """The one field that may change."""
        return edited_field(self.original, self.settings)

    def slopes(self, text: EditedText, spans: Sequence[tuple[int, int]]) -> list[float]:
        """How steeply the victim's loss depends on each span of the edited field. Empty if it has no gradients."""
        return self.insight.slopes(text.tokenizer_input, self.goal_function.criterion.label, self.field, spans)

    def query(self, texts: Sequence[EditedText]) -> list[Result]:
        """The victim's answers. When the budget cuts a batch short, a success in the paid part is still returned."""
        if self.budget_spent:
            raise _GiveUp
        self.has_tried = self.has_tried or any(text.text != self.original.text for text in texts)
        keys = self._keys(texts)
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._answers}
        results, _ = self.get_goal_results(list(new.values()))
        self._answers.update(zip(new, results, strict=False))
        if len(results) < len(new):
            self.budget_spent = True
            if not any(map(flipped, results)):
                raise _GiveUp
        return self._restated([(t, self._answers[k]) for k, t in zip(keys, texts, strict=True) if k in self._answers])

    def _restated(self, answers: Sequence[tuple[EditedText, Result]]) -> list[Result]:
        """Each answer for its own text, which the victim may only read alike, and under the current weighting."""
        scores: Iterable[float] = [result.score for _, result in answers]
        if answers and self._weighting is not None and self.insight.mixture:
            asked = [result.attacked_text.tokenizer_input for _, result in answers]
            scores = self.insight.mixture.harm(asked, self._weighting)
        results = [copy(result) for _, result in answers]
        for result, (text, _), score in zip(results, answers, scores, strict=True):
            result.attacked_text, result.score = text, score
        return results

    def stream(self, texts: Iterable[EditedText], batch: int) -> Iterator[Result]:
        """`query` in small batches, so that a reader who stops early saves the rest."""
        return (result for chunk in chunked(texts, batch) for result in self.query(chunk))

    def _keys(self, texts: Sequence[EditedText]) -> Sequence[Hashable]:
        inputs = [text.tokenizer_input for text in texts]
        return self.insight.readings(inputs) if self.merges_alike else inputs

    @property
    def is_flat(self) -> bool:
        """Whether every answer that kept the label had the same score, as when a victim hides its scores."""
        return len({result.score for result in self._answers.values() if not flipped(result)}) == 1

    def within_limits(self, result: Result) -> bool:
        text = result.attacked_text
        text.attack_attrs["last_transformation"] = self.transformation
        return bool(self.filter_transformations([text], self.original, self.original))

    def keeps_meaning(self, result: Result) -> bool:
        """The judge's verdict. The first success that it rejects is kept in `rejected`."""
        text = result.attacked_text.tokenizer_input
        if text not in self._verdicts:
            if list(self._verdicts.values()).count(False) >= MAX_REJECTIONS:
                raise _GiveUp
            self._verdicts[text] = self.goal_function.criterion.keeps_meaning(text)
        if not self._verdicts[text] and self.rejected is None:
            self.rejected = result
        return self._verdicts[text]

    def may_keep(self, result: Result) -> bool:
        """Whether a search may stop at, or build on, a result.

        Steps on the way are judged only once a success has been rejected. Until then the search takes the course that
        it would without a judge, so the raw figure doesn't depend on the judge.
        """
        is_judged = flipped(result) or self.rejected is not None
        return self.within_limits(result) and (not is_judged or self.keeps_meaning(result))

    def first_success(self, results: Iterable[Result]) -> Result | None:
        return next((result for result in results if flipped(result) and self.may_keep(result)), None)

    def extra_repr_keys(self) -> list[str]:
        return []


def by_harm(results: Iterable[Result]) -> list[Result]:
    """The most damaging first."""
    return sorted(results, key=lambda result: (not flipped(result), -result.score))


class WordSearch(Search):
    """A search over replacements of single words."""

    fewest_words = 0
    """How many words may change in a text too short for the word limit to allow one."""

    def perform_search(self, initial_result: Result) -> Result:
        self.allowance = WordLimit(self.settings, self.fewest_words).allowance(initial_result.attacked_text)
        """How many words may change."""
        self._candidates: dict[int, list[str]] = {}
        return super().perform_search(initial_result)

    def open_indices(self) -> list[int]:
        """The indices of the words that may change."""
        return sorted(self.get_indices_to_order(self.original)[1]) if self.allowance else []

    def editable(self) -> list[int]:
        """The indices of the words that may change and have a replacement."""
        return [index for index in self.open_indices() if self.candidates(index)]

    def candidates(self, index: int) -> list[str]:
        if index not in self._candidates:
            self._candidates[index] = self.transformation.candidates(self.original, index)
        return self._candidates[index]

    def scorers_worst(self, mixture: Mixture) -> Iterator[EditedText]:
        """The scorer adds up words, so its worst case is the largest single changes. Ever more of them are made."""
        original, harms = self.original, {}
        unchanged = mixture.scorer_harms([original.tokenizer_input])
        for index in self.editable():
            texts = [original.with_changes({index: word}).tokenizer_input for word in self.candidates(index)]
            harms[index] = mixture.scorer_harms(texts) - unchanged
        for aim in range(len(unchanged)):
            best = {index: (own[aim].max(), self.candidates(index)[own[aim].argmax()]) for index, own in harms.items()}
            ranked = [(i, best[i][1]) for i in sorted(best, key=lambda i: -best[i][0]) if best[i][0] > 0]
            ranked = ranked[: self.allowance]
            for count in sorted({min(2**power, len(ranked)) for power in range(len(ranked).bit_length() + 1)}):
                yield original.with_changes(dict(ranked[:count]))

    def query_changes(self, changes: Iterable[Mapping[int, str]]) -> list[Result]:
        return self.query([self.original.with_changes(change) for change in changes])
