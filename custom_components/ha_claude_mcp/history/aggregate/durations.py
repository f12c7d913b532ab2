"""How long and how often: for discrete states, and for a threshold."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress
from operator import ne, sub
from typing import override

from ...home.conditions import Threshold
from ..models import OTHER_STATES, StatesSummary, StatesValues, StateTotals, ThresholdSummary
from ..records import StatisticsSpan
from .bucketer import Aggregator, SignalAggregator
from .episodes import BEYOND, MARGIN

MAX_TRACKED_STATES = 200

_WITHIN = "within"
_MANY_ROWS = 20


@dataclass(slots=True)
class _Cell:
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    counts: Counter[str] = field(default_factory=Counter)


class _DurationAggregator[Value](Aggregator[Value, _Cell]):
    """Follows runs of one state. A gap pauses a run; it neither ends nor lengthens it."""

    def __init__(self) -> None:
        super().__init__()
        self._totals: dict[str, StateTotals] = {}
        self._state: str | None = None
        self._run_seconds = 0.0
        self._run_at: float | None = None
        # `only_if` has begun to hold, and no stretch has been counted since.
        self._is_resumed = False

    @abstractmethod
    def _state_of(self, value: Value) -> str: ...

    @override
    def new_cell(self) -> _Cell:
        return _Cell()

    @override
    def remember(self, value: Value) -> None:
        if (state := self._state_of(value)) != self._state:
            self._state, self._run_seconds, self._run_at = state, 0, None

    @override
    def interrupt(self, *, is_event: bool) -> None:
        self._run_seconds, self._run_at, self._is_resumed = 0, None, is_event

    @override
    def forget(self) -> None:
        self._state = None

    @override
    def enter(self, value: Value, at: float) -> None:
        if (state := self._state_of(value)) == self._state:
            return
        self._begin_run(state, at)

    def _begin_run(self, state: str, at: float) -> None:
        self._state, self._run_seconds, self._run_at = state, 0, at
        self._is_resumed = False
        label, totals = self._tracked(state)
        totals.count += 1
        totals.last_at = at
        self.cell.counts[label] += 1

    @override
    def hold(self, value: Value, at: float, seconds: float) -> None:
        if self._is_resumed:
            self._begin_run(self._state or "", at)
        label, totals = self._tracked(self._state or "")
        if self._run_at is None:
            self._run_at = at
        self._run_seconds += seconds
        totals.seconds += seconds
        # The margin keeps rounding from making the later of two equal runs the longest.
        if self._run_seconds > totals.longest_seconds + MARGIN or totals.longest_at is None:
            totals.longest_seconds, totals.longest_at = self._run_seconds, self._run_at
        self.cell.seconds[label] += seconds

    def counted_as(self, state: str) -> str:
        """Return the name under which a state that has occurred is counted."""
        return state if state in self._totals else OTHER_STATES

    def _tracked(self, state: str) -> tuple[str, StateTotals]:
        if (totals := self._totals.get(state)) is None:
            state = state if len(self._totals) < MAX_TRACKED_STATES else OTHER_STATES
            totals = self._totals.setdefault(state, StateTotals())
        return state, totals


class StatesAggregator(_DurationAggregator[str], SignalAggregator[str, _Cell]):
    """States that are words, such as on and off."""

    @override
    def _state_of(self, value: str) -> str:
        return value

    @override
    def add_run(self, held: str, since: float, times: list[float], values: list[str]) -> None:
        """Add up the many runs of a thing with two states by state, and not one by one."""
        if len(values) < _MANY_ROWS or len(set(values)) != 2:
            super().add_run(held, since, times, values)
            return
        # A restart repeats a state. Without those rows, the two states alternate.
        is_new = [False, *map(ne, values, values[1:], strict=False)]
        starts, first = list(compress(times, is_new)), is_new.index(True)
        super().add_run(held, since, times[:first], values[:first])
        self.hold(values[0], times[first - 1], starts[0] - times[first - 1])
        lengths = list(map(sub, starts[1:], starts, strict=False))
        for turn, state in enumerate((values[first], values[0])[: len(lengths)]):
            self._add_whole(state, starts[turn:-1:2], lengths[turn::2])
        self._begin_run(values[-1], starts[-1])
        self.hold(values[-1], starts[-1], times[-1] - starts[-1])

    def _add_whole(self, state: str, starts: list[float], lengths: list[float]) -> None:
        label, totals = self._tracked(state)
        seconds, longest = sum(lengths), max(lengths)
        totals.count += len(starts)
        totals.seconds += seconds
        totals.last_at = max(starts[-1], totals.last_at or 0)
        self.cell.counts[label] += len(starts)
        self.cell.seconds[label] += seconds
        if longest > totals.longest_seconds + MARGIN or totals.longest_at is None:
            at = next(at for at, length in enumerate(lengths) if length + MARGIN >= longest)
            totals.longest_seconds, totals.longest_at = lengths[at], starts[at]

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        raise NotImplementedError("Discrete states have no statistics")

    @override
    def summary(self) -> StatesSummary | None:
        return StatesSummary(self._totals) if self._totals else None

    @override
    def values(self, keys: Iterable[float]) -> StatesValues | None:
        seconds: dict[str, float] = {}
        counts: dict[str, int] = {}
        for cell in self.cells_at(keys):
            for state, more_seconds in cell.seconds.items():
                seconds[state] = seconds.get(state, 0) + more_seconds
            for state, count in cell.counts.items():
                counts[state] = counts.get(state, 0) + count
        return StatesValues(seconds=seconds, counts=counts) if seconds or counts else None


class ThresholdAggregator(_DurationAggregator[float]):
    """The time that a number spends beyond a threshold."""

    def __init__(self, threshold: Threshold, *, meter: bool) -> None:
        super().__init__()
        self._threshold = threshold
        self._meter = meter
        self._uncertain_seconds = 0.0

    @override
    def _state_of(self, value: float) -> str:
        return BEYOND if self._threshold.holds(value) else _WITHIN

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        if self._meter or self._threshold.holds_throughout(span.low, span.high) is None:
            self._uncertain_seconds += seconds
            # The threshold was crossed here, so whatever follows begins a new run.
            self._state = _WITHIN
            return
        if self._state:
            self.enter(span.low, at)
        else:
            self.remember(span.low)
        self.hold(span.low, at, seconds)

    def summary(self) -> ThresholdSummary:
        """Return the summary of all cells."""
        totals = self._totals.get(BEYOND, StateTotals())
        return ThresholdSummary(totals=totals, uncertain_seconds=self._uncertain_seconds)

    def counts(self, keys: Iterable[float]) -> Counter[str]:
        """Return how often the threshold was passed in some cells together."""
        return sum((cell.counts for cell in self.cells_at(keys)), Counter())

    def seconds(self, keys: Iterable[float]) -> float:
        """Return the time beyond the threshold in some cells together."""
        return sum(cell.seconds.get(BEYOND, 0) for cell in self.cells_at(keys))
