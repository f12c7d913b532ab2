"""What a meter counted, by the Energy dashboard's rules."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import override

from ..models import MeterSummary, MeterValues, UndeclaredResets
from ..records import StatisticsSpan
from .bucketer import SignalAggregator
from .steps import Steps

# A total that falls below this share of its reading looks as if it was reset.
_FALL_SHARE = 0.5


@dataclass(slots=True)
class _Cell:
    change: float = 0
    miscount: float = 0
    known: bool = False


class MeterAggregator(SignalAggregator[float, _Cell]):
    """A running total. A step counts when its reading arrives."""

    def __init__(self, *, increasing: bool) -> None:
        super().__init__()
        self._steps = Steps(increasing=increasing)
        self._first: float | None = None
        self._last: float | None = None
        self._correction = 0.0
        self._glitch_at: float | None = None
        self._falls: UndeclaredResets | None = None
        # Such a total, like a net meter, falls in the ordinary way.
        self._runs_both_ways = False

    @override
    def new_cell(self) -> _Cell:
        return _Cell()

    @override
    def remember(self, value: float) -> None:
        self._steps.remember(value)

    @override
    def start_cycle(self) -> None:
        self._steps.is_new_cycle = True

    @override
    def carry(self, value: float, at: float) -> None:
        self.cell.known = True
        self._last = value
        if self._first is None:
            self._first = value

    @override
    def enter(self, value: float, at: float) -> None:
        steps = self._steps
        previous, is_reset = steps.previous, steps.is_reset(value)
        self.cell.change += steps.take(value)
        self.carry(value, at)
        if previous is not None and value < previous and not is_reset:
            self._count_fall(previous, value, at)

    @override
    def hold(self, value: float, at: float, seconds: float) -> None:
        """Count nothing: only readings move a meter."""

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        share = seconds / (span.end - span.start)
        self.cell.change += span.change * share
        self.cell.known = True
        if span.miscount:
            self._miscount(self.cell, at, span.miscount * share)
        if span.reading is None:
            return
        before = span.reading_before
        if before is not None:
            self.carry(before, at)
        self.carry(span.reading, at)
        self.remember(span.reading)
        if not before or span.reading_is_use or at != span.start:
            return
        if span.reading < before and not span.has_reset:
            self._count_fall(before, span.reading, at)

    def correct(self, key: float, amount: float) -> None:
        """Add to a cell what statistics hold and the states do not."""
        cell = self.cells.setdefault(key, self.new_cell())
        cell.change += amount
        cell.known = True
        self._correction += amount

    def miscount(self, key: float, at: float, amount: float) -> None:
        """Take what the dashboard counts in a cell for a false reading."""
        self._miscount(self.cells.setdefault(key, self.new_cell()), at, amount)

    def _miscount(self, cell: _Cell, at: float, amount: float) -> None:
        cell.miscount += amount
        self._glitch_at = self._glitch_at or at

    def _count_fall(self, previous: float, value: float, at: float) -> None:
        if self._steps.increasing or not 0 <= value < _FALL_SHARE * previous:
            # A dip in the last digits is only noise.
            self._runs_both_ways |= value < 0.99 * previous
            return
        falls = self._falls or UndeclaredResets(count=0, first_at=at, lost=0)
        self._falls = replace(falls, count=falls.count + 1, lost=falls.lost + previous)

    @override
    def summary(self) -> MeterSummary | None:
        if (values := self.values(self.cells)) is None:
            return None
        is_corrected = self._falls and self._correction >= _FALL_SHARE * self._falls.lost
        return MeterSummary(
            change=values.change,
            first=self._first,
            last=self._last,
            miscount=values.miscount,
            glitch_at=self._glitch_at,
            correction=self._correction,
            undeclared_resets=None if self._runs_both_ways or is_corrected else self._falls,
        )

    @override
    def values(self, keys: Iterable[float]) -> MeterValues | None:
        if not (cells := [cell for cell in self.cells_at(keys) if cell.known]):
            return None
        # A fall and its return cancel out, but for their last digits.
        miscount = round(sum(cell.miscount for cell in cells), 6)
        return MeterValues(sum(cell.change for cell in cells), miscount)
