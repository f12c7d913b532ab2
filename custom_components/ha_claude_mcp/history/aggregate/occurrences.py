"""Counts things that happen at a moment and do not last: presses, runs and changes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
import math
from typing import override

from ..models import (
    OTHER_STATES,
    Counted,
    Occurrences,
    StatesSummary,
    StatesValues,
    StateTotals,
    ValueEnds,
)
from ..records import StatisticsSpan
from .bucketer import Aggregator
from .durations import MAX_TRACKED_STATES
from .mask import Mask
from .periods import Grid


class OccurrenceCounter:
    """Counts by cell, and by the state that each occurrence left, if it left one."""

    def __init__(self, counted: Counted, *, grid: Grid, mask: Mask | None) -> None:
        self._counted = counted
        self._grid = grid
        self._mask = mask
        self.cells: defaultdict[float, Counter[str | None]] = defaultdict(Counter)
        self._last_at: dict[str | None, float] = {}
        # The current cell's key, and the time that it is known to cover.
        self._cell = (0.0, math.inf, math.inf)

    def add(self, moment: float, state: str | None = None) -> None:
        """Take an occurrence, unless `only_if` leaves its moment out."""
        if self._mask and not self._mask.at(moment)[0]:
            return
        key, start, end = self._cell
        if not start <= moment < end:
            key, end = self._grid(moment)
            self._cell = (key, moment, end)
        if state and state not in self._last_at and len(self._last_at) >= MAX_TRACKED_STATES:
            state = OTHER_STATES
        self.cells[key][state] += 1
        self._last_at[state] = max(moment, self._last_at.get(state, moment))

    def summary(self) -> Occurrences:
        """Return the count of all cells."""
        last_at = max(self._last_at.values(), default=None)
        return Occurrences(counted=self._counted, count=self.count(self.cells), last_at=last_at)

    def count(self, keys: Iterable[float]) -> int:
        """Return the count of some cells together."""
        return self._by_state(keys).total()

    def recount_summary(self, summary: StatesSummary) -> StatesSummary:
        """Count a state once for each occurrence that left it, even if it held already."""
        counts = self._by_state(self.cells)
        states = dict(summary.states)
        states |= {state: StateTotals() for state in counts if state and state not in states}
        return StatesSummary(
            {
                state: replace(totals, count=counts[state], last_at=self._last_at.get(state))
                for state, totals in states.items()
            }
        )

    def recount_values(self, values: object, keys: Iterable[float]) -> StatesValues:
        """Do the same for one bucket."""
        return StatesValues(
            seconds=values.seconds if isinstance(values, StatesValues) else {},
            counts={state: count for state, count in self._by_state(keys).items() if state},
        )

    def _by_state(self, keys: Iterable[float]) -> Counter[str | None]:
        counts: Counter[str | None] = Counter()
        for key in keys:
            counts.update(self.cells.get(key, ()))
        return counts


class ChangeAggregator(Aggregator[str, None]):
    """Follows a value that seldom repeats, such as the time of the next alarm."""

    def __init__(self, counter: OccurrenceCounter) -> None:
        super().__init__()
        self._counter = counter
        self._previous: str | None = None
        self.ends = ValueEnds()

    @override
    def new_cell(self) -> None:
        return None

    @override
    def remember(self, value: str) -> None:
        self._previous = value

    @override
    def carry(self, value: str, at: float) -> None:
        self.ends = ValueEnds(first=self.ends.first or value, last=value)

    @override
    def enter(self, value: str, at: float) -> None:
        if self._previous not in (None, value):
            self._counter.add(at)
        self.remember(value)
        self.carry(value, at)

    @override
    def hold(self, value: str, at: float, seconds: float) -> None:
        """Count nothing: how long each value held is among the states."""

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        raise NotImplementedError("Times have no statistics")
