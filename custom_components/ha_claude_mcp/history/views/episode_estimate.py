"""Stands in for purged states with a signal that would have given the same hourly statistics.

An hour that lies on both sides of a threshold is split into two levels, its lowest and its highest,
in the shares that give its mean. So energy is kept, while times are only as good as the hour.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import UTC
import math
from operator import attrgetter
from typing import NamedTuple, override

from ...common.clock import HOUR
from ...home.conditions import Threshold
from ...home.power import RUNNING_WATTS, WORKING_WATTS
from ...home.units import conversion
from ..aggregate.periods import StretchLayout
from ..aggregate.series import SeriesBuilder
from ..caveats import Caveats
from ..energy.amounts import Cells
from ..models import Kind, MeasurementValues, Query, Target
from ..records import Batch, Stretch
from ..signal import Readings, Signal
from ..sources.base import Changes, InForce, Joined, Opening, Piece, Source, add_up
from ..sources.entity import RecordedEntity
from ..sources.recorded import HourlySource, StateSource, source_of
from ..window import FIVE_MINUTES, Window

# What crosses the threshold in most of so many hours, as a fridge does, cannot be counted.
_TELLING_HOURS = 12
# On standby a meter ticks now and then, by 0.01 kWh or by 0.1. As mean watts of an hour:
_FINE_TICKS_WATTS = 20
_COARSE_TICK_WATTS = 100
# Statistics and states may disagree about an hour by this share.
_SLACK = 0.1


class _Hour(NamedTuple):
    start: float
    end: float
    mean: float
    low: float
    high: float


class UnclearError(Exception):
    """There are hourly statistics, but they cannot tell one episode from the next."""


class EstimatedSource(Source):
    """A measurement in steps, up to where its states begin."""

    def __init__(
        self, signal: Signal, hours: list[_Hour], threshold: Threshold, *, goes_on: bool
    ) -> None:
        """With `goes_on`, the value after the last hour is beyond the threshold."""
        super().__init__(signal, Caveats(), start=hours[0].start, end=hours[-1].end)
        self._hours = hours
        self._threshold = threshold
        steps = dict(_steps(hours, threshold, goes_on=goes_on))
        self._times, self._values = list(steps), list(steps.values())

    def before(self, states: Source, start: float) -> Source:
        """Return the source that has these steps from a moment on, and then an entity's states."""
        part = copy(self)
        part.start, part.end = max(self._times[0], start), min(self.end, states.end)
        if part.start >= part.end:
            return states
        return part if states.signal.kind.is_meter else Joined(part, states)

    def extremes(self, start: float, end: float) -> Iterator[float]:
        """Yield the lowest and highest values of some hours that are beyond the threshold."""
        first = bisect_right(self._hours, start, key=attrgetter("end"))
        for hour in self._hours[first : bisect_left(self._hours, end, key=attrgetter("start"))]:
            yield from filter(self._threshold.holds, (hour.low, hour.high))

    @override
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Piece]:
        first, last = bisect_right(self._times, start), bisect_left(self._times, self.end)
        value = self._values[first - 1]
        yield Opening(start, dict.fromkeys(signals, InForce(value, value, is_absent=False)))
        # Where states do not follow at once, the last step must not last until they do.
        times, values = [*self._times[first:last], self.end], [*self._values[first:last], None]
        yield Changes(Batch(times, [], []), dict.fromkeys(signals, Readings(values, [])))


def estimate_meter(
    entity: RecordedEntity, threshold: Threshold, query: Query
) -> EstimatedSource | None:
    """Return an energy meter's use as a power in watts, for all the window. Blocks."""
    hours = _metered_hours(entity, entity.target, entity.end, "W", query)
    signal = Signal(Kind.MEASUREMENT, unit="W")
    return EstimatedSource(signal, hours, threshold, goes_on=False) if hours else None


def estimate_purged(
    entity: RecordedEntity, signal: Signal, meter: Target | None, query: Query
) -> EstimatedSource | None:
    """Return a measurement before its states begin, from its hours or else its meter's. Blocks."""
    if not (threshold := entity.target.threshold) or signal.kind is not Kind.MEASUREMENT:
        return None
    spans = HourlySource(entity, signal, Caveats(), query).pieces([signal], entity.start, math.inf)
    hours = [_Hour(row.start, row.end, row.mean, row.low, row.high) for row, *_ in spans]
    states_from = entity.end if entity.states_from is None else entity.states_from
    if not hours and meter and states_from > entity.start and _tells_of_runs(threshold, signal):
        hours = _metered_hours(entity, meter, _next_hour(states_from), signal.unit, query)
    if not hours:
        return None
    _require_clear(hours, threshold)
    goes_on = False
    if hours[-1].start < states_from <= hours[-1].end and entity.has_values(
        states_from, entity.end
    ):
        first = signal.value(entity.first_row)
        goes_on = first is not None and threshold.holds(first)
        _cut_last(hours, entity, signal, states_from)
    return EstimatedSource(signal, hours, threshold, goes_on=goes_on) if hours else None


def _tells_of_runs(threshold: Threshold, signal: Signal) -> bool:
    """Tell whether a power's threshold only parts running from standby, as a meter can too."""
    to_watts = conversion(signal.unit, "W")
    watts = to_watts(threshold.above) if to_watts and threshold.above is not None else None
    return threshold.below is None and watts is not None and 0 <= watts <= WORKING_WATTS


def _next_hour(moment: float) -> float:
    return math.ceil(moment / HOUR) * HOUR


def _metered_hours(
    entity: RecordedEntity, meter: Target, end: float, unit: str | None, query: Query
) -> list[_Hour]:
    """Return a meter's use in each hour as a power, whose level is that of the busiest nearby."""
    first = entity.start // HOUR * HOUR
    recorded = RecordedEntity(entity.budget, meter, start=first - HOUR, end=end)
    counted = _watt_hours(source_of(recorded, recorded.state_signal(), query))
    # The hour after a gap holds the use of all the gap.
    ends = {time.end for time in counted}
    used = {
        time: wh
        for time, wh in counted.items()
        if time.start >= first and (time.start in ends or not wh)
    }
    if (
        len(used) >= _TELLING_HOURS
        and sum(wh > RUNNING_WATTS for wh in used.values()) > len(used) / 2
    ):
        raise UnclearError
    watts = [0, *(wh if wh > _FINE_TICKS_WATTS + 1e-6 else 0 for wh in used.values()), 0]
    from_watts = conversion("W", unit)
    assert from_watts
    scale, hours = from_watts(1) or 0, []
    for time, before, own, after in zip(used, watts, watts[1:], watts[2:], strict=False):
        is_tick = not (before or after) and math.isclose(own, _COARSE_TICK_WATTS)
        mean = 0 if is_tick else own * scale * HOUR / time.seconds
        hours.append(_Hour(*time, mean, 0, mean and max(mean, before * scale, after * scale)))
    return hours


def _watt_hours(meter: Source) -> dict[Stretch, float]:
    """Return what a meter counted in each hour that has data."""
    to_watt_hours = conversion(meter.signal.unit, "Wh")
    if meter.start is None or not to_watt_hours:
        return {}
    cells = Cells(Window(meter.start, meter.end, UTC))
    add_up(meter, [builder := cells.builder(meter.signal)])
    return {
        Stretch(key, min(key + HOUR, meter.end)): to_watt_hours(used) or 0
        for key, _ in cells.pieces(meter.start, meter.end)
        if (used := builder.used(key)) is not None
    }


def _is_touched(hour: _Hour, threshold: Threshold) -> bool:
    return threshold.holds(hour.low) or threshold.holds(hour.high)


def _require_clear(hours: list[_Hour], threshold: Threshold) -> None:
    mixed = [hour for hour in hours if threshold.holds_throughout(hour.low, hour.high) is None]
    # An hour that reaches over both bounds may have been between them for any time, or none.
    unplaced = sum(threshold.holds(hour.low) == threshold.holds(hour.high) for hour in mixed)
    is_cycling = len(hours) >= _TELLING_HOURS and len(mixed) > len(hours) / 2
    if is_cycling or unplaced > len(mixed) / 2:
        raise UnclearError


def _cut_last(hours: list[_Hour], entity: RecordedEntity, signal: Signal, at: float) -> None:
    """Take out of the last hour what the kept states tell of it, so that nothing counts twice."""
    threshold, last = entity.target.threshold, hours.pop()
    assert threshold
    before = hours[-1] if hours and hours[-1].end == last.start else None
    if (seconds := at - last.start) < FIVE_MINUTES:
        # So little is left that the subtraction would be mostly noise.
        if before:
            hours[-1] = before._replace(end=at)
        return
    kept = _measure(entity, signal, Stretch(at, last.end))
    mean = (last.mean * HOUR - kept.mean * (last.end - at)) / seconds if kept else last.mean
    mean = min(max(mean, last.low), last.high)
    rest = last.low if threshold.holds(last.high) else last.high
    is_noise = abs(mean - rest) * seconds < _SLACK * abs(last.mean - rest) * HOUR
    if is_noise and not (before and _is_touched(before, threshold)):
        mean = rest
    # The hour's extremes may be those of the kept states.
    is_beyond = threshold.holds(mean) or not (
        kept and _is_touched(_Hour(0, 0, kept.mean, kept.min, kept.max), threshold)
    )
    stub = last._replace(end=at, mean=mean)
    hours.append(stub if is_beyond else stub._replace(low=mean, high=mean))


def _measure(entity: RecordedEntity, signal: Signal, time: Stretch) -> MeasurementValues | None:
    part = RecordedEntity(entity.budget, entity.target, start=time.start, end=time.end)
    source = StateSource(part, replace(signal), Caveats())
    builder = SeriesBuilder(source.signal, StretchLayout([time]), end=time.end, mask=None)
    if source.start is not None:
        add_up(source, [builder])
    return builder.measured(0)


def _steps(
    hours: list[_Hour], threshold: Threshold, *, goes_on: bool
) -> Iterator[tuple[float, float | None]]:
    """Yield each step's start and value. Of two at one moment, the later counts."""
    touched = [hour for hour in hours if _is_touched(hour, threshold)]
    ends, starts = {hour.end for hour in touched}, {hour.start for hour in touched}
    wholly = {it.start for it in touched if threshold.holds_throughout(it.low, it.high)}
    if goes_on:
        starts.add(hours[-1].end)
        wholly.add(hours[-1].end)
    for start, end, mean, low, high in hours:
        inside, outside = (high, low) if threshold.holds(high) else (low, high)
        continues, is_continued = start in ends, end in starts
        is_spanned = continues and is_continued and threshold.holds(mean)
        if is_spanned or threshold.holds(inside) == threshold.holds(outside):
            yield start, mean
        else:
            length = end - start
            seconds = min(max(1, length * (mean - outside) / (inside - outside)), length)
            # The part that is beyond leans towards a neighbour that is so too, best all through.
            continues &= start - HOUR in wholly or end not in wholly
            lead = (length - seconds) * (0 if continues else 1 if is_continued else 0.5)
            yield start, outside
            yield start + lead, inside
            yield end if is_continued and not continues else start + lead + seconds, outside
        yield end, None
