"""What a meter counted, by the Energy dashboard's rules."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import override

from ...common.clock import HOUR
from ..models import MeterSummary, MeterValues, SuspectReset, UndeclaredResets
from ..records import StatisticsSpan
from .bucketer import SignalAggregator
from .steps import RESET_SHARE, Steps

# A total that falls below this share of its reading looks as if it was reset.
_FALL_SHARE = 0.5
# So many of the latest suspect resets are kept, for a correction to clear.
_OPEN_SUSPECTS = 100


@dataclass(slots=True)
class _Cell:
    change: float = 0
    known: bool = False


class MeterAggregator(SignalAggregator[float, _Cell]):
    """A running total. A step counts when its reading arrives."""

    def __init__(self, *, increasing: bool) -> None:
        super().__init__()
        self._steps = Steps(increasing=increasing)
        self._first: float | None = None
        self._last: float | None = None
        self._correction = 0.0
        # A reset that the next reading may show to be suspect.
        self._just_reset: SuspectReset | None = None
        self._suspects = 0
        self._first_suspects: list[SuspectReset] = []
        # Each with the moment at which the meter came back.
        self._open_suspects: deque[tuple[SuspectReset, float]] = deque(maxlen=_OPEN_SUSPECTS)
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
        if previous is None:
            return
        if self._just_reset and value != previous:
            if value >= RESET_SHARE * self._just_reset.reading:
                self._count_suspect(self._just_reset, at)
            self._just_reset = None
        if is_reset and steps.increasing:
            self._just_reset = SuspectReset(reading=previous, time=at)
        elif value < previous and not is_reset:
            self._count_fall(previous, value, at)

    @override
    def hold(self, value: float, at: float, seconds: float) -> None:
        """Count nothing: only readings move a meter."""

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        self.cell.change += span.change * seconds / (span.end - span.start)
        self.cell.known = True
        if span.reading is None:
            return
        before = span.reading_before
        if before is not None:
            self.carry(before, at)
        self.carry(span.reading, at)
        self.remember(span.reading)
        if not before or span.reading_is_use or at != span.start:
            return
        # A reset adds the reading that was lost. Any other surplus is a correction.
        surplus = span.change - (span.reading - before)
        if span.has_reset and min(surplus, span.reading) >= RESET_SHARE * before > 0:
            self._count_suspect(SuspectReset(reading=before, time=at), at)
        elif span.reading < before and not span.has_reset:
            self._count_fall(before, span.reading, at)

    def correct(self, key: float, at: float, amount: float) -> None:
        """Add to a cell what statistics hold and the states do not."""
        cell = self.cells.setdefault(key, self.new_cell())
        cell.change += amount
        cell.known = True
        self._correction += amount
        for reset, back_at in self._open_suspects:
            if back_at // HOUR == at // HOUR and -amount >= _FALL_SHARE * reset.reading:
                self._open_suspects.remove((reset, back_at))
                self._first_suspects = [item for item in self._first_suspects if item is not reset]
                self._suspects -= 1
                break

    def _count_suspect(self, reset: SuspectReset, back_at: float) -> None:
        self._suspects += 1
        self._open_suspects.append((reset, back_at))
        if len(self._first_suspects) <= _OPEN_SUSPECTS:
            self._first_suspects.append(reset)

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
            suspect_resets=self._suspects,
            first_suspect_reset=next(iter(self._first_suspects), None),
            correction=self._correction,
            undeclared_resets=None if self._runs_both_ways or is_corrected else self._falls,
        )

    @override
    def values(self, keys: Iterable[float]) -> MeterValues | None:
        changes = [cell.change for cell in self.cells_at(keys) if cell.known]
        return MeterValues(sum(changes)) if changes else None
