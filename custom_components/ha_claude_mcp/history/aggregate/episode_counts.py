"""A summary's counts under `merge_gap_seconds` and `min_seconds`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from ...home.conditions import Threshold
from ..models import StateTotals
from .episodes import MARGIN, Episode, EpisodeAggregator, EpisodeRule
from .periods import Grid


class EpisodeCounts:
    """Counts each episode in the cell in which it began."""

    def __init__(
        self,
        threshold: Threshold | None,
        rule: EpisodeRule,
        *,
        grid: Grid,
        counted_as: Callable[[str], str] = str,
    ) -> None:
        self._rule = rule
        self._grid = grid
        self._counted_as = counted_as
        self._totals: defaultdict[str, StateTotals] = defaultdict(StateTotals)
        self._cells: defaultdict[float, Counter[str]] = defaultdict(Counter)
        self.aggregator = EpisodeAggregator(threshold or str, rule, self._take)

    def _take(self, episode: Episode) -> None:
        if not self._rule.keeps(episode):
            return
        label = self._counted_as(episode.label)
        totals = self._totals[label]
        if episode.seconds > totals.longest_seconds + MARGIN or totals.longest_at is None:
            totals.longest_seconds, totals.longest_at = episode.seconds, episode.start
        if episode.is_entered:
            totals.count += 1
            totals.last_at = max(episode.start, totals.last_at or episode.start)
            key, _ = self._grid(episode.start)
            self._cells[key][label] += 1

    def recounted(self, label: str, plain: StateTotals) -> StateTotals:
        """Return the totals of the episodes, with the plain time in the state."""
        return replace(self._totals[label], seconds=plain.seconds)

    def counts(self, keys: Iterable[float]) -> Counter[str]:
        """Return how many episodes began in some cells together."""
        return sum((self._cells[key] for key in keys if key in self._cells), Counter())
