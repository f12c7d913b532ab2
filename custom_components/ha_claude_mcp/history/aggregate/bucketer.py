"""Walks a signal through time once, and hands each stretch to the aggregators that add it up."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
import math
from typing import Any

from ..models import BucketValues, Summary
from ..records import StatisticsSpan, Stretch
from ..window import TICK
from .mask import Mask
from .periods import Grid

# More cells than one reply can show. The rest share one, which only the summary reads.
MAX_CELLS = 800
OVERFLOW = math.inf


class Aggregator[Value, Cell](ABC):
    """Adds a signal up in cells, which merge into buckets and into the summary."""

    cell: Cell

    def __init__(self) -> None:
        self.cells: dict[float, Cell] = {}

    def select(self, key: float) -> None:
        """Make a cell the current one."""
        if key not in self.cells:
            self.cells[key] = self.new_cell()
        self.cell = self.cells[key]

    def cells_at(self, keys: Iterable[float]) -> list[Cell]:
        """Return the cells that exist at these keys."""
        return [self.cells[key] for key in keys if key in self.cells]

    def remember(self, value: Value) -> None:  # noqa: B027
        """Take a value from before the window, or from time that `only_if` leaves out."""

    def interrupt(self, *, is_event: bool) -> None:  # noqa: B027
        """Note that time is left out. With `is_event`, what holds afterwards begins anew."""

    def forget(self) -> None:  # noqa: B027
        """Note that there is no value, so the next one is new even if it equals the last."""

    def carry(self, value: Value, at: float) -> None:  # noqa: B027
        """Take a value that was already in force when the cell began."""

    def start_cycle(self) -> None:  # noqa: B027
        """Note that the next value is a meter's first after `last_reset` has moved."""

    def add_run(self, held: Value, since: float, times: list[float], values: list[Value]) -> None:
        """Take the values that follow one in force, all in the current cell and with no gap."""
        for moment, value in zip(times, values, strict=True):
            self.hold(held, since, moment - since)
            self.enter(value, moment)
            held, since = value, moment

    @abstractmethod
    def new_cell(self) -> Cell:
        """Return an empty cell."""

    @abstractmethod
    def enter(self, value: Value, at: float) -> None:
        """Take a new value."""

    @abstractmethod
    def hold(self, value: Value, at: float, seconds: float) -> None:
        """Count time for which a value stayed in force."""

    @abstractmethod
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        """Take all or part of a row of statistics."""


class SignalAggregator[Value, Cell](Aggregator[Value, Cell]):
    """Gives the summary and the buckets of one kind of signal."""

    @abstractmethod
    def summary(self) -> Summary | None:
        """Return the summary of all cells, or None if they hold no value."""

    @abstractmethod
    def values(self, keys: Iterable[float]) -> BucketValues | None:
        """Return the values of some cells together, or None if they hold none."""


class Bucketer:
    """Feeds aggregators. Calls come in time order; a value of None is a gap."""

    def __init__(
        self,
        aggregators: Sequence[Aggregator[Any, Any]],
        *,
        grid: Grid,
        mask: Mask | None,
        end: float,
        most_cells: int | None = None,
    ) -> None:
        self._most_cells = most_cells or MAX_CELLS
        self._aggregators = aggregators
        self._grid = grid
        self._mask = mask
        self._end = end
        self._time = math.inf
        # The next edge of a cell, of `only_if` or of unrecorded time.
        self._cut = -math.inf
        # The current cell's key and end.
        self._cell = (0.0, -math.inf)
        # The same key, unless cells have run out.
        self._key = 0.0
        self._counting = True
        self._value: Any = None
        self._has_data = False
        # The value in force has not been given to the current cell yet.
        self._carry_due = False
        # The starts and ends of the time in which nothing was recorded.
        self._unrecorded_edges: list[float] = []
        self._is_unrecorded = False
        # Dropped once there has been a value.
        self._is_restart: Callable[[float], bool] | None = None
        # The gap in force is only an attribute that the entity does not have at present.
        self._is_absent = False
        self.no_value_seconds = 0.0
        self.keys: dict[float, None] = {}
        # By key, the counted time with no value.
        self.missing: defaultdict[float, float] = defaultdict(float)
        self.overflow_from: float | None = None
        self.unavailable_seconds = 0.0
        self.no_data_seconds = 0.0
        self._counted_seconds = self._split_seconds = 0.0

    @property
    def split_share(self) -> float:
        """Return how much of the counted time is a mere part of a row of statistics."""
        return self._split_seconds and self._split_seconds / self._counted_seconds

    def expect(self, unrecorded: Sequence[Stretch], is_restart: Callable[[float], bool]) -> None:
        """Learn, before any data, when no value holds and when Home Assistant restarted."""
        self._unrecorded_edges = [edge for stretch in unrecorded for edge in stretch]
        self._is_restart = is_restart

    def mark_absent(self) -> None:
        """Note that the present gap is only an attribute with no value, and no outage."""
        self._is_absent, self._is_restart = True, None
        for aggregator in self._aggregators:
            aggregator.forget()

    def begin(self, moment: float, value: Any, last_valid: Any) -> None:
        """Begin to take states. `value` is already in force, so it does not count as a change."""
        self.advance(moment)
        self._value, self._has_data, self._carry_due = value, True, True
        self._is_absent = False
        if last_valid is not None:
            self._is_restart = None
            for aggregator in self._aggregators:
                aggregator.remember(last_valid)

    def add(self, times: list[float], values: list[Any], *, has_gaps: bool = True) -> None:
        """Take changes of value."""
        if self._is_restart:
            self._remember_restored(times, values, self._is_restart)
        gaps = [at for at, value in enumerate(values) if value is None] if has_gaps else []
        index = 0
        for gap in [*gaps, len(values)]:
            while index < gap:
                index = self._add_some(times, values, index, gap)
            if gap < len(values):
                self._add_one(times[gap], None)
                index += 1

    def _add_some(self, times: list[float], values: list[Any], start: int, end: int) -> int:
        """Take the next of some rows that all have values. Returns the index of the rest."""
        if not self._simply_holds_until(times[start]):
            self._add_one(times[start], values[start])
            return start + 1
        # The usual rows, in the same cell as the last, are added up together.
        end = bisect_left(times, self._cut, start, end)
        for aggregator in self._aggregators:
            aggregator.add_run(self._value, self._time, times[start:end], values[start:end])
        self._counted_seconds += times[end - 1] - self._time
        self._time, self._value = times[end - 1], values[end - 1]
        return end

    def _simply_holds_until(self, moment: float) -> bool:
        """Tell whether the value in force counts until a moment, in a cell that knows it."""
        is_counted = self._value is not None and self._counting
        return is_counted and not self._carry_due and moment < self._cut

    def _add_one(self, moment: float, value: Any) -> None:
        if moment == self._time and self._simply_holds_until(moment):
            # `advance` would skip a value that is replaced at once.
            for aggregator in self._aggregators:
                aggregator.hold(self._value, moment, 0)
        self.advance(moment)
        if moment >= self._cut:
            self._open_cell()
        # While nothing is recorded, rows must not be taken for a run.
        self._carry_due, self._is_absent = self._is_unrecorded, False
        self._value = value
        if value is None:
            return
        for aggregator in self._aggregators:
            if self._counting:
                aggregator.enter(value, moment)
            else:
                aggregator.remember(value)

    def _remember_restored(
        self, times: list[float], values: list[Any], is_restart: Callable[[float], bool]
    ) -> None:
        """Do not count the very first value as a change, if a restart wrote it."""
        for moment, value in zip(times, values, strict=True):
            if value is not None:
                self._is_restart = None
                for aggregator in self._aggregators if is_restart(moment) else ():
                    aggregator.remember(value)
                return

    def add_span(self, span: StatisticsSpan, start: float, end: float) -> None:
        """Take the part of a row of statistics that lies in [start, end)."""
        self.advance(start)
        self._value, self._has_data = None, False
        self._is_restart = None
        for at, seconds in self._pieces(end):
            is_part = seconds < span.end - span.start - 1
            # Core's statistics carry the last value through an outage. Imported ones may know more.
            if self._is_unrecorded and (is_part or not (span.change or span.low != span.high)):
                self.no_data_seconds += seconds
                self.missing[self._key] += seconds
                if not span.change:
                    continue
            self._split_seconds += seconds * is_part
            for aggregator in self._aggregators:
                aggregator.add_span(span, at, seconds)

    def advance(self, moment: float) -> None:
        """Let the value in force last until a moment."""
        self._time = min(self._time, moment)
        for at, seconds in self._pieces(moment):
            if self._is_unrecorded or not self._has_data:
                self.no_data_seconds += seconds
                self.missing[self._key] += seconds
            elif self._is_absent:
                self.no_value_seconds += seconds
            elif self._value is None:
                self.unavailable_seconds += seconds
                self.missing[self._key] += seconds
            else:
                for aggregator in self._aggregators:
                    if self._carry_due:
                        aggregator.carry(self._value, at)
                    aggregator.hold(self._value, at, seconds)
                self._carry_due = False

    def finish(self) -> None:
        """Let the last value last to the end of the window."""
        # A window that ends now is one tick longer, which must not open a bucket of its own.
        edge = self._grid(self._end - 2 * TICK)[1]
        has_time_before = bool(self.keys) or self._time < edge
        self.advance(max(self._time, edge) if edge < self._end and has_time_before else self._end)

    def _pieces(self, end: float) -> Iterator[tuple[float, float]]:
        """Move time on, yielding the start and length of each counted stretch in one cell."""
        while self._time < end:
            if self._time >= self._cut:
                self._open_cell()
            start, self._time = self._time, min(end, self._cut)
            if self._counting:
                self._counted_seconds += self._time - start
                yield start, self._time - start

    def _open_cell(self) -> None:
        if self._time >= self._cell[1]:
            self._cell = self._grid(self._time)
        key, self._cut = self._cell
        if key not in self.keys and len(self.keys) >= self._most_cells:
            self.overflow_from = self.overflow_from or key
            key, self._cut = OVERFLOW, math.inf
        else:
            self.keys[key] = None
        self._key = key
        is_interrupted = is_event = False
        if self._mask:
            self._counting, flips = self._mask.at(self._time)
            # A later page may begin just as `only_if` does.
            is_interrupted = not self._counting or self._mask.begins_at(self._time)
            # A door that is open when the hours begin has not been opened in them.
            is_event = not self._mask.is_clock_edge(self._time)
            self._cut = min(self._cut, flips)
        edges = self._unrecorded_edges
        index = bisect_right(edges, self._time)
        self._is_unrecorded = index % 2 == 1
        if index < len(edges):
            self._cut = min(self._cut, edges[index])
        self._carry_due = True
        for aggregator in self._aggregators:
            aggregator.select(key)
            if is_interrupted:
                aggregator.interrupt(is_event=is_event)
