"""Joins statistics and states into one stream, with no gap and nothing counted twice."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from ..home.conditions import Threshold
from .aggregate.series import SeriesBuilder
from .imported import has_values, imported_spans
from .meter_steps import MeterSteps
from .models import Coverage, Kind, Query, Source
from .readings import last_valid, read_batches
from .reconcile import Reconciler
from .recorder.entity import RecordedEntity, has_other_unit
from .recorder.statistics import FIVE_MINUTES, HOUR, StatisticsReader
from .recorder.units import unit_classes
from .records import StatisticsSpan, Stretch
from .signal import Signal

# With more changes than this in the window, five-minute statistics stand in for the states.
MANY_ROWS = 100_000


class _BucketsFullError(Exception):
    """No summary is wanted, and no more buckets are kept."""


class Stitcher:
    """Feeds one entity's data to series builders. The first builder is the main one."""

    def __init__(
        self,
        entity: RecordedEntity,
        signal: Signal,
        query: Query,
        *,
        with_hourly: bool = True,
        with_five_minutes: bool = True,
    ) -> None:
        self._with_five_minutes = with_five_minutes
        self._entity = entity
        self._signal = signal
        self._query = query
        self._series: list[SeriesBuilder] = []
        self._whole_window = True
        self._has_unusable_statistics = False
        self._used_states = False
        self._used_five_minutes = False
        self._used_corrections = False
        self._reconciler: Reconciler | None = None
        self._hourly_until: float | None = None
        self._unit_may_differ = (
            not signal.converts
            and signal.attribute is None
            and signal.kind is not Kind.DISCRETE
            and bool(signal.unit and unit_classes(signal.unit))
        )
        # The lowest and the highest state, each with its time.
        self._extremes: list[tuple[float, float]] = []
        sources = (self._purged_spans(), self._imported_spans()) if with_hourly else ()
        self._hourly = chain(*sources)
        self._first_span = next(self._hourly, None)

    @property
    def covered_from(self) -> float | None:
        """Return where data begins, or None if there is none."""
        if self._first_span:
            return max(self._first_span.start, self._entity.start)
        return self._entity.states_from

    @property
    def has_hourly_part(self) -> bool:
        """Tell whether some of the window is known only by the hour."""
        return self._first_span is not None

    def coverage(self) -> Coverage:
        """Return what the data fed so far came from."""
        assert self.covered_from is not None
        source = Source.STATES
        if self.has_hourly_part or self._used_five_minutes or self._used_corrections:
            source = Source.MIXED if self._used_states else Source.STATISTICS
        return Coverage(
            start=self.covered_from,
            source=source,
            hourly_until=self._hourly_until,
            used_five_minute_statistics=self._used_five_minutes,
            has_unusable_statistics=self._has_unusable_statistics,
        )

    def met_other_unit(self) -> bool:
        """Tell whether the unit was another for a while. That shows in the extremes."""
        reader, unit = self._entity.reader, self._signal.unit
        return any(has_other_unit(reader.change_at(moment), unit) for _, moment in self._extremes)

    def feed(self, series: list[SeriesBuilder], *, whole_window: bool) -> None:
        """Run through the window once. Without `whole_window`, stop when the buckets are full."""
        self._series, self._whole_window = series, whole_window
        entity, reading = self._entity, None
        try:
            for span in chain([self._first_span] if self._first_span else [], self._hourly):
                self._hourly_until = min(span.end, entity.end)
                self._feed_span(span, max(span.start, entity.start), self._hourly_until)
                reading = reading if span.reading is None else span.reading
            if entity.states_from is not None:
                start = max(entity.states_from, self._hourly_until or 0)
                self._reconciler = self._reconciler_from(start, reading)
                self._feed_kept_part(start)
        except _BucketsFullError:
            return
        for item in series:
            item.bucketer.finish()
        if self._reconciler:
            self._reconciler.finish()

    def _statistics(self) -> StatisticsReader | None:
        statistics = self._entity.statistics(self._signal)
        if statistics and not statistics.in_unit:
            self._has_unusable_statistics = True
            return None
        return statistics

    def _purged_spans(self) -> Iterator[StatisticsSpan]:
        """Yield the hours from the start of the window up to the one in which states begin."""
        entity = self._entity
        until = entity.end if entity.states_from is None else entity.states_from
        if until == entity.start or not (statistics := self._statistics()):
            return
        # The hour before gives a meter's first reading, and shows that the entity existed.
        earlier = entity.start - entity.start % HOUR - HOUR
        slices = statistics.spans(earlier, until, HOUR, meter=self._signal.kind.is_meter)
        for index, span in enumerate(chain.from_iterable(slices)):
            # In an entity's first hour, statistics would stretch its data back to the full hour.
            is_first_hour_of_life = (
                index == 0 and span.end > until and entity.has_states_before(span.end)
            )
            if span.end > entity.start and not is_first_hour_of_life:
                yield self._with_exact_extremes(span) if span.end > until else span

    def _imported_spans(self) -> Iterator[StatisticsSpan]:
        """Yield the hours of an entity whose states hold no value, only its statistics."""
        entity = self._entity
        if (start := entity.states_from) is None or self._signal.kind is Kind.DISCRETE:
            return
        if not has_values(entity, start, entity.end) and (statistics := self._statistics()):
            is_meter = self._signal.kind.is_meter
            yield from imported_spans(entity, statistics, start=start, meter=is_meter)

    def _with_exact_extremes(self, span: StatisticsSpan) -> StatisticsSpan:
        """Time the extremes of the hour in which states begin, if they are among those states."""
        start, end = self._entity.states_from, min(span.end, self._entity.end)
        if start is None or self._signal.kind is not Kind.MEASUREMENT:
            return span
        for batch in read_batches(self._entity, [self._signal], start, end):
            for moment, value in zip(batch.times, self._signal.read(batch).values, strict=True):
                if value is not None and round(value, 10) == span.low:
                    span.low_at = span.low_at or moment
                if value is not None and round(value, 10) == span.high:
                    span.high_at = span.high_at or moment
        return span

    def _reconciler_from(self, start: float, reading: float | None) -> Reconciler | None:
        """Return what holds a meter's states to its statistics, if it has any."""
        entity, signal = self._entity, self._signal
        if not signal.kind.is_meter or start >= entity.end:
            return None
        if not (statistics := self._statistics()):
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
            steps=MeterSteps(entity, signal),
            by_five_minutes=self._query.period == "5minute",
            correct=self._correct,
        )
        reconciler.remember(reading)
        if first < start:
            reconciler.catch_up(start)
        return reconciler

    def _correct(self, moment: float, amount: float) -> None:
        if moment >= self._entity.start:
            self._used_corrections = True
            for item in self._series:
                item.correct(moment, amount)

    def _feed_kept_part(self, start: float) -> None:
        """Feed the time for which states exist. Statistics fill in only where they lose nothing."""
        for span in self._five_minute_spans(start):
            if start < span.start:
                self._feed_states(start, span.start)
            self._feed_span(span, span.start, span.end)
            self._used_five_minutes, start = True, span.end
        self._feed_states(start, self._entity.end)

    def _five_minute_spans(self, start: float) -> Iterator[StatisticsSpan]:
        """Yield the rows of five-minute statistics that can take the place of states."""
        if not (statistics := self._five_minute_statistics(start)):
            return
        is_meter = self._signal.kind.is_meter
        # The first and last moments always come from states, for exact first and last values.
        end = self._entity.end - FIVE_MINUTES
        for found in statistics.spans(start + 1, end, FIVE_MINUTES, meter=is_meter):
            if not (spans := _while_recorded(found, self._entity.unrecorded)):
                continue
            if is_meter:
                yield from _without_resets(spans)
            else:
                yield from _without_extremes_or_crossings(spans, self._query.threshold)

    def _five_minute_statistics(self, start: float) -> StatisticsReader | None:
        """Return the statistics, if they can answer the query and the states are very many."""
        kind, reader, end = self._signal.kind, self._entity.reader, self._entity.end
        needs_states = (
            kind in (Kind.DISCRETE, Kind.DIRECTION)
            or not self._with_five_minutes
            or self._query.only_if
            or (self._query.threshold and kind.is_meter)
            or any(item.signal.attribute for item in self._series)
        )
        if needs_states or start >= end:
            return None
        _, rest_from = reader.first_changes(start, end)
        if rest_from >= end or not (statistics := self._statistics()):
            return None
        return statistics if reader.estimate_changes(start, end) >= MANY_ROWS else None

    def _feed_span(self, span: StatisticsSpan, start: float, end: float) -> None:
        for item in self._series:
            item.bucketer.add_span(span, start, end)
        if self._reconciler:
            self._reconciler.add_span(span)
        self._stop_if_full()

    def _feed_states(self, start: float, end: float) -> None:
        if start >= end:
            return
        self._used_states = True
        opening = self._entity.reader.before(start)
        for item in self._series:
            value = item.signal.value(opening)
            earlier = self._last_valid(item.signal, start) if opening and value is None else value
            item.bucketer.begin(start, value, earlier)
            if self._reconciler and item.signal is self._signal:
                self._reconciler.remember(earlier)
            if opening and item.signal.is_absent(opening):
                item.bucketer.mark_absent()
        for batch in read_batches(self._entity, [item.signal for item in self._series], start, end):
            # The main one comes last: a correction needs every builder to have passed its moment.
            for item in reversed(self._series):
                readings = item.signal.read(batch)
                item.add(batch, readings)
                if self._reconciler and item.signal is self._signal:
                    self._reconciler.add(batch.times, readings)
                if self._unit_may_differ and item.signal is self._signal:
                    self._keep_extremes(batch.times, readings.values)
            self._stop_if_full()

    def _keep_extremes(self, times: list[float], values: list[Any]) -> None:
        if numbers := [value for value in values if value is not None]:
            found = [(value, times[values.index(value)]) for value in (min(numbers), max(numbers))]
            self._extremes = [min(self._extremes + found), max(self._extremes + found)]

    def _last_valid(self, signal: Signal, moment: float) -> Any:
        # A mean needs no earlier value.
        if signal.kind in (Kind.MEASUREMENT, Kind.DIRECTION) and not self._query.threshold:
            return None
        return last_valid(self._entity, signal, moment)

    def _stop_if_full(self) -> None:
        if self._whole_window or not (full_at := self._series[0].bucketer.overflow_from):
            return
        if not self._reconciler or self._reconciler.settled_until >= full_at:
            raise _BucketsFullError


def _while_recorded(spans: list[StatisticsSpan], unrecorded: list[Stretch]) -> list[StatisticsSpan]:
    """Leave out the rows that touch an outage: core carries the last value through it."""
    for gap in unrecorded:
        if gap.start < spans[-1].end and spans[0].start < gap.end:
            spans = [span for span in spans if span.end <= gap.start or gap.end <= span.start]
        if not spans:
            break
    return spans


def _without_resets(spans: list[StatisticsSpan]) -> Iterator[StatisticsSpan]:
    return (span for span in spans if span.reading_before is not None and not span.has_reset)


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
