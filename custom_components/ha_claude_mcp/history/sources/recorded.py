"""The sources of an entity in the recorder, and the one recipe that puts them together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
import heapq
from itertools import chain, compress
from operator import attrgetter
from typing import override

from ...common.clock import HOUR
from ...common.errors import quote
from ...home.conditions import Threshold
from ..aggregate.mask import hours_mask
from ..caveats import Caveat, Caveats
from ..models import Kind, Query
from ..recorder.statistics import StatisticsReader
from ..records import StatisticsSpan, Stretch
from ..signal import Signal
from ..window import FIVE_MINUTES
from .base import Changes, InForce, Joined, Opening, Piece, Source, Span, Wrapper
from .entity import ASSUMED, RecordedEntity
from .readings import Mender
from .reconcile import Reconciled

# With more changes than this in the window, five-minute statistics stand in for the states.
MANY_ROWS = 100_000


def source_of(
    entity: RecordedEntity,
    signal: Signal,
    query: Query,
    *,
    with_hourly: bool = True,
    with_five_minutes: bool = True,
) -> Source:
    """Put an entity's sources together."""
    # Reading a signal changes it.
    source: Source = StateSource(entity, replace(signal), Caveats())
    if with_five_minutes and not query.only_if:
        source = Thinned(source, entity, query)
    if with_hourly:
        source = Joined(HourlySource(entity, source.signal, source.caveats, query), source)
    if signal.kind.is_meter:
        source = Reconciled(source, entity, query)
    if entity.is_assumed:
        source.caveats.add(Caveat.GAP, ASSUMED)
    return source


def left_out_note(units: set[str]) -> str:
    """Say that the values in some earlier units do not count."""
    return f"Values in {quote(min(units))} cannot be converted; they count as unavailable."


class StateSource(Source):
    """The states that the recorder still holds."""

    def __init__(self, entity: RecordedEntity, signal: Signal, caveats: Caveats) -> None:
        super().__init__(signal, caveats, start=entity.states_from, end=entity.end)
        self._entity = entity
        self._has_threshold = entity.target.threshold is not None

    @property
    @override
    def unrecorded(self) -> Sequence[Stretch]:
        return self._entity.unrecorded

    @override
    def is_restart(self, moment: float) -> bool:
        return self._entity.is_restart(moment)

    @override
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Piece]:
        if start >= end:
            return
        opening = Opening(start, {signal: self._in_force(signal, start) for signal in signals})
        changes = self._changes(signals, start, end)
        if self.signal.kind.is_meter:
            yield from self._without_glitches(opening, changes)
        else:
            yield opening
            yield from changes

    def _without_glitches(self, opening: Opening, changes: Iterator[Changes]) -> Iterator[Piece]:
        signal = self.signal
        in_force = opening.values[signal]
        mender, is_open = Mender(self._entity, signal, in_force.last_valid), False
        for batch, readings, _ in changes:
            previous, mended, miscounts = mender.take(batch, readings[signal])
            if not is_open:
                # The reading in force may be a false one, which only the next ones show.
                value = None if in_force.value is None else previous
                in_force, is_open = in_force._replace(value=value, last_valid=previous), True
                yield opening._replace(values={**opening.values, signal: in_force})
            yield Changes(batch, {**readings, signal: mended}, miscounts)
        if not is_open:
            yield opening

    def _changes(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Changes]:
        attributes = any(signal.needs_attributes for signal in signals)
        for batch in self._entity.batches(self.signal, start, end, attributes=attributes):
            yield Changes(batch, {signal: signal.read(batch) for signal in signals})
        if self.signal.has_met_other_unit:
            text = "The unit has changed; values are converted to the present one."
            self.caveats.add(Caveat.CONVERTED, text)
        if self.signal.unusable_numbers:
            text = "Some states are not usable numbers; they count as unavailable."
            self.caveats.add(Caveat.UNUSABLE_NUMBERS, text)
        if units := self.signal.left_out_units:
            self.caveats.add(Caveat.UNUSABLE_NUMBERS, left_out_note(units))

    def _in_force(self, signal: Signal, moment: float) -> InForce:
        row = self._entity.reader.before(moment)
        value = last_valid = signal.value(row)
        # A mean needs no earlier value.
        is_mean = signal.kind in (Kind.MEASUREMENT, Kind.DIRECTION) and not self._has_threshold
        if row and value is None and not is_mean:
            last_valid = self._entity.last_valid(signal, moment)
        return InForce(value, last_valid, is_absent=bool(row and signal.is_absent(row)))


class HourlySource(Source):
    """Hourly statistics, for the time in which an entity's states are purged or hold no value."""

    def __init__(
        self, entity: RecordedEntity, signal: Signal, caveats: Caveats, query: Query
    ) -> None:
        super().__init__(signal, caveats, start=None, end=entity.end)
        self._entity = entity
        self._query = query
        self._rows: Iterator[StatisticsSpan] = chain(self._purged_hours(), self._imported_hours())
        if first := next(self._rows, None):
            self._rows = chain([first], self._rows)
            self.start, self.is_hourly = max(first.start, entity.start), True

    @override
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Span]:
        """Yield the hours. Afterwards, `end` is where they stop."""
        for row in self._rows:
            self.end = min(row.end, end)
            yield Span(row, max(row.start, start), self.end)
        self.caveats.add(Caveat.HOURLY, *self._notes())

    def _notes(self) -> Iterator[str]:
        start = f"Up to {self._query.window.iso(self.end)} only hourly statistics remain"
        if self._query.period == "raw":
            yield f"{start}, and no rows; period=hour shows that time."
        elif self.signal.is_price:
            yield f"{start}, with the last price of each hour."
        elif not self.signal.kind.is_meter and self._query.period in ("auto", "total"):
            yield f"{start}: times are to the hour, and first and last are hourly means."

    def _hours(self, start: float, end: float) -> Iterator[StatisticsSpan]:
        if statistics := self._entity.usable_statistics(self.signal, self.caveats):
            # The hour before gives a meter's first reading, and shows that the entity existed.
            earlier = start - start % HOUR - HOUR
            for rows in statistics.spans(earlier, end, HOUR, meter=self.signal.kind.is_meter):
                yield from rows

    def _purged_hours(self) -> Iterator[StatisticsSpan]:
        """Yield the hours from the start of the window up to the one in which states begin."""
        entity = self._entity
        until = entity.end if entity.states_from is None else entity.states_from
        if until == entity.start:
            return
        for index, span in enumerate(self._hours(entity.start, until)):
            # In an entity's first hour, statistics would stretch its data back to the full hour.
            is_first_hour_of_life = (
                index == 0 and span.end > until and entity.has_states_before(span.end)
            )
            if span.end > entity.start and not is_first_hour_of_life:
                yield self._with_exact_extremes(span) if span.end > until else span

    def _imported_hours(self) -> Iterator[StatisticsSpan]:
        """Yield the hours of an entity whose states hold no value, as an importer's often do."""
        entity = self._entity
        if (start := entity.states_from) is None or self.signal.kind is Kind.DISCRETE:
            return
        if entity.has_values(start, entity.end):
            return
        for span in self._hours(start, entity.end):
            # Where states begin inside the window, that hour belongs to the purged part.
            if span.end <= start or (span.start < start and start > entity.start):
                continue
            # An hour at an edge may have been compiled from values outside the window.
            outside = ((span.start, start), (entity.end, span.end))
            if not any(entity.has_values(*stretch) for stretch in outside):
                yield span

    def _with_exact_extremes(self, span: StatisticsSpan) -> StatisticsSpan:
        """Time the extremes of the hour in which states begin, if they are among those states."""
        start, end = self._entity.states_from, min(span.end, self._entity.end)
        if start is None or self.signal.kind is not Kind.MEASUREMENT:
            return span
        for batch in self._entity.batches(self.signal, start, end):
            for moment, value in zip(batch.times, self.signal.read(batch).values, strict=True):
                if value is not None and round(value, 10) == span.low:
                    span.low_at = span.low_at or moment
                if value is not None and round(value, 10) == span.high:
                    span.high_at = span.high_at or moment
        return span


class Thinned(Wrapper):
    """Very many states, with five-minute statistics in their place where that loses nothing."""

    def __init__(self, states: Source, entity: RecordedEntity, query: Query) -> None:
        super().__init__(states)
        self._query = query
        self._entity = entity
        self._threshold = entity.target.threshold

    @override
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Piece]:
        for span in self._stand_ins(signals, start, end):
            yield from self._inner.pieces(signals, start, span.start)
            yield Span(span, span.start, span.end, is_stand_in=True)
            start = span.end
        yield from self._inner.pieces(signals, start, end)

    def _stand_ins(
        self, signals: Sequence[Signal], start: float, end: float
    ) -> Iterator[StatisticsSpan]:
        if not (statistics := self._statistics(signals, start, end)):
            return
        is_meter = self.signal.kind.is_meter
        hours = hours_mask(self._query)
        # The first and last moments always come from states, for exact first and last values.
        for found in statistics.spans(start + 1, end - FIVE_MINUTES, FIVE_MINUTES, meter=is_meter):
            if not (spans := _while_recorded(found, self._entity.unrecorded)):
                continue
            # So do the edges of `between`, and the time outside it needs no states.
            sides = [hours.holds_throughout(span.start - 1, span.end + 1) for span in spans]
            inside = list(compress(spans, sides))
            if is_meter:
                inside = list(_without_resets(inside))
            elif inside:
                inside = list(_without_extremes_or_crossings(inside, self._threshold))
            outside = (span for span, side in zip(spans, sides, strict=True) if side is False)
            yield from heapq.merge(inside, outside, key=attrgetter("start"))

    def _statistics(
        self, signals: Sequence[Signal], start: float, end: float
    ) -> StatisticsReader | None:
        """Return the statistics, if they can answer the question and the states are very many."""
        kind, reader = self.signal.kind, self._entity.reader
        needs_states = (
            kind in (Kind.DISCRETE, Kind.DIRECTION)
            or (self._threshold and kind.is_meter)
            or any(signal.attribute for signal in signals)
        )
        if needs_states or start >= end or reader.first_changes(start, end)[1] >= end:
            return None
        statistics = self._entity.usable_statistics(self.signal, self.caveats)
        return (
            statistics if statistics and reader.estimate_changes(start, end) >= MANY_ROWS else None
        )


def _while_recorded(spans: list[StatisticsSpan], unrecorded: list[Stretch]) -> list[StatisticsSpan]:
    """Leave out the rows that touch an outage: core carries the last value through it."""
    for gap in unrecorded:
        if gap.start < spans[-1].end and spans[0].start < gap.end:
            spans = [span for span in spans if span.end <= gap.start or gap.end <= span.start]
        if not spans:
            break
    return spans


def _without_resets(spans: list[StatisticsSpan]) -> Iterator[StatisticsSpan]:
    plain = (span for span in spans if not span.has_reset and not span.is_mended)
    return (span for span in plain if span.reading_before is not None)


def _without_extremes_or_crossings(
    spans: list[StatisticsSpan], threshold: Threshold | None
) -> Iterator[StatisticsSpan]:
    lowest = min(spans, key=lambda span: span.low)
    highest = max(spans, key=lambda span: span.high)
    for span in spans:
        if span is lowest or span is highest:
            continue
        if not threshold or threshold.holds_throughout(span.low, span.high) is False:
            yield span
