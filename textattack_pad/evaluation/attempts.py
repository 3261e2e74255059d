"""Attacking each row of every model under each view."""

from collections.abc import Sequence

from tqdm import tqdm

from textattack_pad.evaluation.searches import Searcher
from textattack_pad.evaluation.views import SEARCH_VIEWS
from textattack_pad.processes import Processes
from textattack_pad.results import Attempt, View


def attack_rows(
    groups: Sequence[Sequence[Searcher]], count: int | None, worst_case_only: bool, processes: Processes
) -> list[Attempt]:
    """Every attempt on `count` rows. A group is one attack on each model, so its members share a row's candidates."""
    rows = {searcher: searcher.trial.attacked(count) for group in groups for searcher in group}
    positions = range(len(rows[groups[0][0]]))[processes.rank :: processes.count]
    by_position: dict[int, list[Attempt]] = {position: [] for position in positions}
    for position in tqdm(positions, desc="Attacking", unit="row", disable=processes.rank > 0):
        for group in groups:
            for searcher in group:
                own = rows[searcher]
                searcher.begin(own.rows[position], own.texts[position], own.labels[position])
            by_position[position] += _Row(group).attack(worst_case_only)
    gathered = {position: found for part in processes.gather(by_position) for position, found in part.items()}
    return [attempt for position in sorted(gathered) for attempt in gathered[position]]


class _Row:
    """One attack on one row of every model."""

    def __init__(self, searchers: Sequence[Searcher]) -> None:
        self._searches: dict[Searcher, list[Attempt]] = {searcher: [] for searcher in searchers}
        self._partners = {
            searcher: [other for other in searchers if other.trial.subject.is_paired_with(searcher.trial.subject)]
            for searcher in searchers
        }

    def attack(self, worst_case_only: bool) -> list[Attempt]:
        for view in SEARCH_VIEWS:
            for searcher, searches in self._searches.items():
                if view in searcher.views and not (worst_case_only and self._is_needless(searcher, view)):
                    searches.append(searcher.search(view))
        return [attempt for searcher in self._searches for attempt in self._attempts(searcher)]

    def _attempts(self, searcher: Searcher) -> list[Attempt]:
        """The searches so far, and the transfer. The label-only control is no attacker's view, so it lends nothing."""
        partners = self._partners[searcher]
        sources = [found for other in partners for found in self._searches[other] if found.view != "label-only"]
        return self._searches[searcher] + ([searcher.transfer(sources)] if partners else [])

    def _is_needless(self, searcher: Searcher, view: View) -> bool:
        """Whether no outcome of the search could change a worst case: this model's, or by transfer a partner's."""
        concerned = [searcher] if view == "label-only" else [searcher, *self._partners[searcher]]
        is_free = any(attempt.outcome == "misclassified" for attempt in self._attempts(searcher))
        return not is_free and all(map(self._is_settled, concerned))

    def _is_settled(self, searcher: Searcher) -> bool:
        """A certified row still gets the strongest search, which tests its certificate."""
        ended = any(attempt.final_outcome in ("success", "misclassified") for attempt in self._attempts(searcher))
        return ended or any(attempt.certified for attempt in self._searches[searcher])
