"""Makes what a meter's states count agree with its statistics, as the Energy dashboard shows them.

People correct statistics and import over them, and the states never hear of it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
import math
from typing import override

from ...common.clock import DAY, HOUR
from ..aggregate.steps import Steps
from ..models import Kind, Query
from ..recorder.statistics import StatisticsReader
from ..records import StatisticsSpan
from ..signal import Readings, Signal
from ..window import FIVE_MINUTES
from .base import Changes, Correction, End, Opening, Piece, Source, Span, Wrapper
from .entity import RecordedEntity
from .readings import Mender, Step


class Reconciled(Wrapper):
    """A meter's source, with a correction wherever its statistics differ."""

    def __init__(self, inner: Source, entity: RecordedEntity, query: Query) -> None:
        super().__init__(inner)
        self._entity = entity
        self._query = query
        self._steps = MeterSteps(entity, self.signal)
        self._reconciler: Reconciler | None = None
        self._corrections: list[Correction] = []

    @property
    @override
    def settled_until(self) -> float:
        return self._reconciler.settled_until if self._reconciler else math.inf

    @override
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Piece]:
        pieces = self._inner.pieces(signals, start, end)
        reading = None
        # Up to the first state, the data is the statistics.
        for piece in pieces:
            if isinstance(piece, Opening):
                self._reconciler = self._reconciler_from(piece.time, reading)
                yield from self._checked(chain([piece], pieces))
                return
            if isinstance(piece, Span) and piece.row.reading is not None:
                reading = piece.row.reading
            yield piece

    def _checked(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        if (reconciler := self._reconciler) is None:
            yield from pieces
            return
        for piece in chain(pieces, [End()]):
            # A correction needs its moment to have been passed, so it comes after the piece.
            yield from self._take_corrections()
            yield piece
            match piece:
                case Opening():
                    reconciler.remember(piece.values[self.signal].last_valid)
                case Changes():
                    reconciler.add(piece.batch.times, piece.readings[self.signal], piece.miscounts)
                case Span():
                    reconciler.add_span(piece.row)
        reconciler.finish()
        yield from self._take_corrections()

    def _take_corrections(self) -> list[Correction]:
        taken, self._corrections = self._corrections, []
        return taken

    def _correct(self, correction: Correction) -> None:
        if correction.time >= self._entity.start:
            self._corrections.append(correction)

    def _reconciler_from(self, start: float, reading: float | None) -> Reconciler | None:
        """Return what holds a meter's states to its statistics, if it has any."""
        entity = self._entity
        if not (statistics := entity.usable_statistics(self.signal, self.caveats)):
            return None
        # A later page must settle its first hour as the page before did.
        first = self._query.window.start if start == entity.start else start
        slices = statistics.spans(first - first % HOUR - HOUR, entity.end, HOUR, meter=True)
        hours = list(chain.from_iterable(slices))
        if hours and hours[-1].end > start:
            first = max([first, *(span.end for span in hours if span.end <= start)])
        else:
            first = max(first, start - start % HOUR)
        reconciler = Reconciler(
            statistics,
            hours,
            start=first,
            end=entity.end,
            steps=self._steps,
            by_five_minutes=self._query.period == "5minute",
            correct=self._correct,
        )
        reconciler.remember(reading)
        if first < start:
            reconciler.catch_up(start)
        return reconciler


class MeterSteps:
    """Follows one meter's readings in order."""

    def __init__(self, entity: RecordedEntity, signal: Signal) -> None:
        self._entity = entity
        # Reading a signal changes it.
        self._signal = replace(signal)
        self._meter = Steps(increasing=signal.kind is Kind.TOTAL_INCREASING)
        # What the dashboard counts for the false readings that have been met.
        self.miscounts: list[Step] = []

    @property
    def noise(self) -> float:
        """Return by how much sums of such readings may drift in their last digits."""
        return 1e-7 + 1e-10 * abs(self._meter.previous or 0)

    def remember(self, value: float | None) -> None:
        """Take the reading from which the next one is counted."""
        if value is not None:
            self._meter.remember(value)

    def take(self, times: list[float], readings: Readings) -> Iterator[Step]:
        """Yield the steps of consecutive rows."""
        cycle_starts = set(readings.cycle_starts)
        for index, (moment, value) in enumerate(zip(times, readings.values, strict=True)):
            if value is not None:
                self._meter.is_new_cycle = index in cycle_starts
                yield moment, self._meter.take(value)

    def read(self, start: float, end: float) -> Iterator[Step]:
        """Go on from a moment, reading the rows from the recorder."""
        entity, signal = self._entity, self._signal
        value = signal.value(entity.reader.before(start))
        value = entity.last_valid(signal, start) if value is None else value
        self.remember(value)
        mender = Mender(entity, signal, value)
        for batch in entity.batches(signal, start, end):
            previous, readings, miscounts = mender.take(batch, signal.read(batch))
            self.remember(previous)
            self.miscounts += miscounts
            yield from self.take(batch.times, readings)

    def read_apart(self, start: float, end: float) -> list[Step]:
        """Return the steps of another time, and keep the place."""
        return list(MeterSteps(self._entity, self._signal).read(start, end))


class Reconciler:
    """Follows a meter over [start, end), and reports a correction where a whole period differs."""

    def __init__(
        self,
        statistics: StatisticsReader,
        hours: list[StatisticsSpan],
        *,
        start: float,
        end: float,
        steps: MeterSteps,
        by_five_minutes: bool,
        correct: Callable[[Correction], None],
    ) -> None:
        self._statistics = statistics
        self._hours = {span.start: span for span in hours}
        self._start = start
        self._end = end
        self._by_five_minutes = by_five_minutes
        self._correct = correct
        self._meter = steps
        # The steps of the hour that begins at `settled_until`.
        self._steps: list[Step] = []
        self.settled_until = start - start % HOUR
        # Counted in hours with no row. The next row's change includes it.
        self._counted_in_hole = 0.0
        self._five_minutes: dict[float, StatisticsSpan] = {}
        self._five_minutes_until = 0.0

    def remember(self, value: float | None) -> None:
        """Take the reading from which the next one is counted."""
        self._meter.remember(value)

    def catch_up(self, until: float) -> None:
        """Read the rows from the start up to where `add` goes on."""
        for moment, amount in self._meter.read(self._start, until):
            self._add_step(moment, amount)

    def add(self, times: list[float], readings: Readings, miscounts: Sequence[Step]) -> None:
        """Take consecutive rows."""
        self._meter.miscounts += miscounts
        for moment, amount in self._meter.take(times, readings):
            self._add_step(moment, amount)

    def add_span(self, span: StatisticsSpan) -> None:
        """Take a row of five-minute statistics that stands in for states."""
        self._add_step(span.start, span.change)
        self.remember(span.reading)

    def finish(self) -> None:
        """Settle the hours that are left."""
        while self.settled_until < self._end:
            self._settle_hour()

    def _add_step(self, moment: float, amount: float) -> None:
        while moment >= self.settled_until + HOUR:
            self._settle_hour()
        if amount:
            self._steps.append((moment, amount))

    def _settle_hour(self) -> None:
        start, steps = self.settled_until, self._steps
        self.settled_until, self._steps = start + HOUR, []
        self._meter.miscounts = [step for step in self._meter.miscounts if step[0] >= start]
        hour = self._hours.get(start)
        if hour is None or not self._is_whole(hour):
            if not (hour and self._take_back_false_step(hour, steps)):
                steps = self._fit_five_minutes(start, steps)
            self._counted_in_hole = 0 if hour else self._counted_in_hole + _total(steps)
            return
        change = hour.change - (0 if hour.is_first else self._counted_in_hole)
        self._counted_in_hole = 0
        has_glitch = hour.miscount or self._miscount_in(hour)
        if self._by_five_minutes or has_glitch or self._differs(steps, change):
            self._fit(self._fit_five_minutes(start, steps), change, hour)

    def _miscount_in(self, span: StatisticsSpan) -> float:
        return _total([step for step in self._meter.miscounts if span.start <= step[0] < span.end])

    def _is_whole(self, span: StatisticsSpan) -> bool:
        return self._start <= span.start and span.end <= self._end

    def _differs(self, steps: list[Step], change: float) -> bool:
        return abs(change - _total(steps)) > self._meter.noise

    def _take_back_false_step(self, hour: StatisticsSpan, steps: list[Step]) -> bool:
        """In an hour that the window cuts, a jump and its correction may lie on either side."""
        self._read_five_minutes(hour.start)
        starts = range(int(hour.start), int(hour.end), FIVE_MINUTES)
        amounts = [self._five_minutes[at].change for at in starts if at in self._five_minutes]
        amounts += [amount for _, amount in steps]
        if max(map(abs, amounts), default=0) <= abs(hour.change) + self._meter.noise:
            return False
        if not (
            correction := _false_step(self._meter.read_apart(hour.start, hour.end), hour.change)
        ):
            return False
        if self._start <= correction[0] < self._end:
            self._correct(Correction(*correction))
        return True

    def _fit_five_minutes(self, hour_start: float, steps: list[Step]) -> list[Step]:
        """Return an hour's steps, corrected by its five-minute statistics."""
        self._read_five_minutes(hour_start)
        fitted: list[Step] = []
        for start in range(int(hour_start), int(hour_start) + HOUR, FIVE_MINUTES):
            part = steps[bisect_left(steps, (start,)) : bisect_left(steps, (start + FIVE_MINUTES,))]
            span = self._five_minutes.get(start)
            # After a hole or a purge, a row's change holds more than its own five minutes.
            if span and self._is_whole(span) and start - FIVE_MINUTES in self._five_minutes:
                part = self._fit(part, span.change, span)
            fitted += part
        return fitted

    def _read_five_minutes(self, start: float) -> None:
        if start < self._five_minutes_until:
            return
        is_edge = start < self._start
        self._five_minutes_until = start + (HOUR if is_edge else DAY)
        slices = self._statistics.spans(
            start - FIVE_MINUTES, min(self._five_minutes_until, self._end), FIVE_MINUTES, meter=True
        )
        self._five_minutes = {span.start: span for spans in slices for span in spans}

    def _fit(self, steps: list[Step], change: float, span: StatisticsSpan) -> list[Step]:
        """Correct a period's steps so that they add up to a change, and return them."""
        miscounts, miscount = self._meter.miscounts, self._miscount_in(span)
        shown = change + span.miscount
        if span.miscount > 0 and not miscount and not _false_step(steps, change):
            # The states have no glitch, so the statistics only seem to have one.
            change = shown
        elif miscount and not self._differs(steps, shown - miscount):
            # Both have counted the same, and the states tell better how much of it is false.
            return steps
        if abs(rest := shown - change - miscount) > self._meter.noise:
            moment, _ = max(steps, key=lambda step: abs(step[1]), default=(span.start, 0))
            moment = next((at for at, _ in miscounts if span.start <= at < span.end), moment)
            miscounts.append((moment, rest))
            self._correct(Correction(moment, 0, rest))
        if not self._differs(steps, change):
            return steps
        amounts: dict[float, float] = {}
        corrections = _corrections(steps, change, span)
        for moment, amount in steps + corrections:
            amounts[moment] = amounts.get(moment, 0) + amount
        for moment, amount in corrections:
            self._correct(Correction(moment, amount))
        return sorted(amounts.items())


def _total(steps: list[Step]) -> float:
    return math.fsum(amount for _, amount in steps)


def _false_step(steps: list[Step], change: float) -> Step | None:
    """Return the correction, if all it does is to take back one step."""
    difference = change - _total(steps)
    moment, largest = max(steps, key=lambda step: abs(step[1]), default=(0, 0))
    return (moment, difference) if abs(largest + difference) < abs(largest) / 10 else None


def _corrections(steps: list[Step], change: float, span: StatisticsSpan) -> list[Step]:
    """Place a period's difference in time, which matters where a bucket or `only_if` cuts it."""
    total = _total(steps)
    difference = change - total
    if correction := _false_step(steps, change):
        return [correction]
    if total > 0 and change >= 0 and all(amount >= 0 for _, amount in steps):
        return [(moment, difference * amount / total) for moment, amount in steps]
    middles = range(int(span.start) + FIVE_MINUTES // 2, int(span.end), FIVE_MINUTES)
    return [(moment, difference / len(middles)) for moment in middles]
