"""The daily figure: a meter's use, a measurement's mean, a state's time or a count of presses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
import math

from homeassistant.core import valid_entity_id

from ...common.clock import DAY, HOUR
from ...home.conditions import state_key
from ...home.meters import Supply
from ...home.states import is_among
from ...home.units import conversion, same_unit, unit_in
from ..aggregate.bucketer import MAX_CELLS
from ..aggregate.hours import HourValues
from ..aggregate.periods import CALENDAR_SECONDS, bucket_of
from ..caveats import shortened
from ..energy.amounts import hour_of
from ..figures import active_states
from ..models import (
    Bucket,
    Counted,
    EntityHistory,
    Kind,
    MeasurementValues,
    MeterValues,
    Series,
    StatesSummary,
    StatesValues,
    Target,
)
from ..problems import Problem
from ..reader import HistoryReader
from ..recorder.database import oldest_state_time
from ..recorder.runs import Runs
from ..recorder.statistics import Statistic, find_statistics, kind_of_statistics, read_hours
from ..records import seconds_within
from ..signal import counted_for, kind_of_state
from .days import ByDay, Calendar, Hourly, Sources, days_touching, settle_gaps

MOST_SECONDS = 3653 * DAY
_LARGEST = 1e50
_HOURS_AT_ONCE = 130_000
# What stands for an entity whose state is only a mode.
_READINGS = {"climate": "current_temperature", "weather": "temperature"}
_WEATHER_CLASSES = ("gas", "humidity", "illuminance", "irradiance", "temperature")
_WEATHER_METERS = ("energy:export", "energy:gas", "energy:solar")
_WEATHER_SUPPLIES = (Supply.PRODUCTION, Supply.OTHER_FUEL)


class Measure(Enum):
    """What a figure is."""

    USE = auto()
    MEAN = auto()
    # In hours.
    TIME = auto()
    COUNT = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Daily:
    """An entity's figure for each whole day, and the hours that it was made of."""

    name: str
    measure: Measure
    # Of a value, or of an amount.
    unit: str | None
    # The states or the attribute, where the figure is not of the entity's own number.
    of: str | None = None
    # A group of unlike things has only their cost in common.
    is_money: bool = False
    # The members or sources that lack much of the time, and may so feign a change.
    partial_sources: Sequence[str] = ()
    hours: Hourly
    costs: Hourly | None = None
    by_day: ByDay = field(default_factory=dict)
    cost_by_day: ByDay = field(default_factory=dict)

    @property
    def is_use(self) -> bool:
        """Tell whether it is an amount or a power, of which zero means none."""
        return self.measure is not Measure.MEAN or bool(conversion(self.unit, "W"))

    @property
    def daily_unit(self) -> str | None:
        """Return the unit of a day's figure."""
        unit = self.unit and shortened(self.unit, 40)
        return unit if self.measure is Measure.MEAN else f"{unit or 1}/d"


class DailyReader:
    """Reads daily figures for a reader's query. Blocks, so it belongs on a database worker."""

    def __init__(self, reader: HistoryReader) -> None:
        self._reader = reader
        self._budget = reader.budget
        self._query = reader.query
        self._window = window = reader.query.window
        self._from = max(window.start, window.end - MOST_SECONDS)
        # The hour before shows whether a meter's first hour follows a gap.
        self.start = hour_of(self._from, window.zone) - HOUR
        self._expected: list[str] = []
        self._read_ahead: dict[str, HourValues] = {}
        self._calendars: dict[float, Calendar] = {}

    def expect(self, targets: list[Target]) -> list[Target]:
        """Return some targets in the order in which they are read fastest."""
        statistics = self._statistics
        known = (target.id for target in targets if target.id in statistics)
        self._expected = sorted(known, key=lambda item: statistics[item].number)
        places = {item: place for place, item in enumerate(self._expected)}
        return sorted(targets, key=lambda target: places.get(target.id, -1))

    def read(self, target: Target, *, is_exact: bool = False) -> Daily | Problem | None:
        """Return a target's daily figure, or None if it has no such thing.

        With `is_exact` it has costs, the home's own hours, and what states know of their parts.
        """
        if not (self._query.attribute or self._query.states or target.reading):
            target = replace(target, reading=_READINGS.get(target.id.partition(".")[0]))
        daily = None if is_exact else self._from_statistics(target)
        if not isinstance(found := daily or self._from_buckets(target), Daily):
            return found
        start, values = found.hours.start, found.hours.values
        calendar = self._calendar(start)
        if found.measure is Measure.MEAN:
            found = replace(found, by_day=calendar.means(values))
        else:
            found = replace(found, by_day=calendar.totals(values))
        if found.costs:
            _forget_with(found.costs.values, values)
            found = replace(found, cost_by_day=calendar.totals(found.costs.values))
        return found

    def may_have_figure(self, target: Target) -> bool:
        """Tell from the present state whether a target is worth reading."""
        query, state = self._query, target.state
        if state is None or target.reading:
            return not target.is_secret
        if query.attribute:
            return query.attribute in state.attributes
        if kind_of_state(target.id, state.attributes, [state.state], None) is not Kind.DISCRETE:
            return not (query.states or target.is_secret)
        is_counted = counted_for(target.id, {}) in (Counted.MOMENTS, Counted.RUNS)
        has_figure = is_counted or state.domain in _READINGS or self._states(target)
        return bool(has_figure) and not target.is_secret

    def _calendar(self, start: float) -> Calendar:
        if start not in self._calendars:
            only_if, end = self._reader.only_if, self._window.end
            first = max(self._from, only_if.known_from) if only_if else self._from
            days = days_touching(self._query, first, end)
            whole = (day for day in days if first <= day.start and day.end <= end)
            self._calendars[start] = Calendar(whole, start, self._reader.mask)
        return self._calendars[start]

    def _settled(self, target: Target, daily: Daily) -> Daily:
        """Forget the hours that only seem to be known."""
        hours, is_amount = daily.hours, daily.measure is not Measure.MEAN
        # An import may hold anything, and the squares of such numbers must stay finite.
        if not math.hypot(*filter(None, hours.values)) < _LARGEST:
            hours.values[:] = [it if abs(it or 0) < _LARGEST else None for it in hours.values]
        if valid_entity_id(target.id) or target.group:
            outages = Runs.of(self._budget).outages(hours.start, self._window.end)
            hours.forget(outages, is_amount=is_amount)
        if is_amount:
            by_whole_days = not (self._query.hours or self._query.only_if)
            is_meter = daily.measure is Measure.USE
            settle_gaps(hours.values, is_meter=is_meter, by_whole_days=by_whole_days)
        return daily

    @cached_property
    def _statistics(self) -> dict[str, Statistic]:
        return find_statistics(self._budget, [target.id for target in self._reader.targets])

    def _from_statistics(self, target: Target) -> Daily | None:
        """Read hourly statistics alone, which is many times faster, if they say it all."""
        query, state = self._query, target.state
        asks_more = query.attribute or query.states or query.only_if or target.reading
        if asks_more or target.is_secret or not target.listing:
            return None
        statistic = self._statistics.get(target.id)
        if not statistic or not (metadata := self._reader.ahead.metadata(target.id)):
            return None
        stored = kind_of_statistics(metadata)
        kind = kind_of_state(target.id, state.attributes, [], stored) if state else stored
        unit = (unit_in(state.attributes) if state else None) or statistic.unit
        convert = conversion(statistic.unit, unit, metadata["unit_class"])
        is_meter = kind.is_meter and stored.is_meter and "/" not in (unit or "")
        is_same_unit = same_unit(statistic.unit, unit)
        if not (is_meter or kind is stored is Kind.MEASUREMENT) or not (is_same_unit or convert):
            return None
        first = int(self.start // HOUR)
        values = self._hours(target.id, first, math.ceil(self._window.end / HOUR) - first)
        if not any(value is not None for value in values):
            return None
        if convert and not is_same_unit:
            values = [None if value is None else convert(value) for value in values]
        measure = Measure.USE if is_meter else Measure.MEAN
        hours = Hourly(first * HOUR, values)
        daily = Daily(name=target.listing.name, measure=measure, unit=unit, hours=hours)
        return self._settled(target, daily)

    def _hours(self, statistic_id: str, first: int, count: int) -> HourValues:
        """Return a statistic's hours, and read those that are expected next along with them."""
        if statistic_id not in self._read_ahead:
            ids = [statistic_id]
            if statistic_id in self._expected:
                ids = self._expected[self._expected.index(statistic_id) :]
            ids = ids[: max(1, _HOURS_AT_ONCE // count)]
            wanted = [self._statistics[item] for item in ids]
            found = read_hours(self._budget, wanted, first, count, with_catch_up=True)
            self._read_ahead = dict(zip(ids, found, strict=True))
        return self._read_ahead.pop(statistic_id)

    def _from_buckets(self, target: Target) -> Daily | Problem | None:
        """Read as a summary does, which takes every source and every kind of target."""
        whole = self.read_cells(target, "hour", self.start, is_masked=False)
        if not isinstance(whole, Daily):
            return whole
        self._settled(target, whole)
        hours = self._query.hours
        if not (self._query.only_if or (hours and (hours.start % 60 or hours.end % 60))):
            return whole
        # Some hours count only in part. Their gaps still show only in the whole.
        skipped = whole.hours.place_of(self._parts_known_from(whole))
        if skipped >= len(whole.hours.values):
            return whole
        part = self.read_cells(target, "hour", self.start + skipped * HOUR, is_masked=True)
        if isinstance(part, Daily):
            _refine(whole.hours, part.hours, is_amount=whole.measure is not Measure.MEAN)
            if whole.costs and part.costs:
                _refine(whole.costs, part.costs, is_amount=True)
        return whole

    def _parts_known_from(self, daily: Daily) -> float:
        """Return from when a part of an hour may be more than an even share of its statistics."""
        if self._query.only_if and self._reader.only_if:
            return self._reader.only_if.known_from
        has_statistics = daily.measure in (Measure.USE, Measure.MEAN)
        has_statistics &= not (daily.of or self._query.attribute)
        return (oldest_state_time(self._budget.hass) or 0) - DAY if has_statistics else 0

    def read_cells(
        self, target: Target, period: str, start: float, *, is_masked: bool
    ) -> Daily | Problem | None:
        """Read a period's buckets from the start of one on, with no days made of them.

        The amount of a bucket that counts only in part is scaled up to the whole bucket.
        """
        length, end = CALENDAR_SECONDS[period], self._window.end
        mask = self._reader.mask if is_masked else None
        values: HourValues = [None] * math.ceil((end - start) / length)
        costs, daily, has_cost, has_state = values.copy(), None, False, False
        sources = Sources()
        for history in self._histories(target, period, start, is_masked=is_masked):
            if isinstance(history, Problem):
                return history
            assert history.series
            if not (daily := daily or self._described(target, history, Hourly(start, values))):
                return None
            wanted = self._wanted_states(target, history.series)
            priced = history.cost.buckets.get(period, {}) if history.cost else {}
            has_cost, has_state = has_cost or bool(priced), has_state or bool(wanted)
            for bucket in history.series.buckets.get(period, ()):
                at = int((bucket.start - start) // length)
                share = mask.seconds_in(bucket.start, bucket.end) / length if mask else 1
                # A count of 0 says nothing where nothing was recorded.
                is_unknown = daily.measure is Measure.COUNT and (
                    seconds_within(history.gaps.unrecorded, bucket.start, bucket.end) > length / 2
                )
                if share and 0 <= at < len(values) and not is_unknown:
                    cost = priced.get(bucket.start)
                    value = cost if daily.is_money else _value_in(bucket, daily.measure, wanted)
                    values[at] = value and value / (1 if daily.measure is Measure.MEAN else share)
                    # Where nothing was used, no price is needed.
                    costs[at] = (None if value else 0) if cost is None else cost / share
            sources.extend(history.basis.sources if history.basis else ())
        if daily is None or (daily.measure is Measure.TIME and not has_state):
            # A state that it never had is more likely a mistake than a time of zero.
            return None
        if late := sources.late_from(end):
            at = max(0, int((late - start) // length))
            values[at:] = [None] * len(values[at:])
        if period == "hour" and not is_masked:
            lacking = sources.forget_holes(daily.hours, by_amount=not daily.is_money)
            daily = replace(daily, partial_sources=lacking)
        return replace(daily, costs=Hourly(start, costs) if has_cost else None)

    def _histories(
        self, target: Target, period: str, start: float, *, is_masked: bool
    ) -> Iterator[EntityHistory | Problem]:
        """Yield a target's buckets in parts, each of as many as one read keeps."""
        target, end = replace(target, threshold=None), self._window.end
        moment: float | None = start
        size = (MAX_CELLS - 2) * CALENDAR_SECONDS[period]
        while moment is not None and moment < end:
            # The first read finds where data begins. Later ones would price all the rest again.
            edge = bucket_of(period, moment + size, self._window.zone)[0]
            stop = end if moment == start else min(end, edge)
            reader = self._asking(moment, stop, period, is_masked=is_masked)
            part = reader.read_details(target, moment)
            if isinstance(part, EntityHistory) or moment == start:
                yield part
            series = part.series if isinstance(part, EntityHistory) else None
            moment = (series and series.buckets_cut_at) or reader.query.window.end

    def _asking(self, start: float, end: float, period: str, *, is_masked: bool) -> HistoryReader:
        query = self._query.plain(period=period, threshold=None, merge_gap_seconds=0, min_seconds=0)
        if not is_masked:
            query = replace(query, only_if=(), hours=None, days=())
        # Conditions are judged once, for the whole window.
        window = query.window if query.only_if else replace(query.window, start=start, end=end)
        return self._reader.asking(replace(query, window=window))

    def _described(self, target: Target, history: EntityHistory, hours: Hourly) -> Daily | None:
        """Return what a target's figure is, to judge by its first buckets."""
        series, unit = history.series, history.unit
        assert series
        counted = series.occurrences.counted if series.occurrences else None
        if target.group and history.cost and not (series.summary or series.kind.is_meter):
            unit = history.cost.currency
            return Daily(
                name=history.name, measure=Measure.USE, unit=unit, is_money=True, hours=hours
            )
        of = history.reading
        if series.kind is not Kind.DISCRETE:
            if self._query.states or series.kind is Kind.DIRECTION:
                return None
            measure = Measure.USE if series.counts_use else Measure.MEAN
        elif counted in (Counted.MOMENTS, Counted.RUNS) and not self._query.states:
            measure, unit = Measure.COUNT, "times"
        elif self._states(target) and counted is not Counted.MOMENTS:
            measure, unit = Measure.TIME, "h"
            of = ", ".join(self._query.states) or _word_for(target, self._states(target)[0])
        else:
            return None
        return Daily(name=history.name, measure=measure, unit=unit, of=of, hours=hours)

    def _states(self, target: Target) -> tuple[str, ...]:
        """Return the states whose time counts: those asked for, or else the active ones."""
        if self._query.states or self._query.attribute:
            return self._query.states
        return active_states(_typical(target).id)

    def _wanted_states(self, target: Target, series: Series) -> set[str]:
        if not isinstance(series.summary, StatesSummary):
            return set()
        keys, one = set(map(state_key, self._states(target))), _typical(target)
        return {it for it in series.summary.states if is_among(keys, one.id, one.class_meant, it)}


def follows_weather(target: Target) -> bool:
    """Tell whether a figure may differ a great deal from one season to the next."""
    if target.group:
        return any(map(follows_weather, target.group.members))
    if (listing := target.listing) is None:
        return target.id in _WEATHER_METERS
    is_supply = listing.supply in _WEATHER_SUPPLIES and listing.class_meant != "water"
    return is_supply or listing.class_meant in _WEATHER_CLASSES


def _typical(target: Target) -> Target:
    """Return the entity whose words for its states hold for a target."""
    return target.group.members[0] if target.group else target


def _word_for(target: Target, state: str) -> str:
    """Return `open` for a door that is on, and `low` for a battery."""
    one = _typical(target)
    is_binary = one.listing and one.listing.domain == "binary_sensor"
    return one.listing.thing.words.get(state, (state,))[0] if one.listing and is_binary else state


def _value_in(bucket: Bucket, measure: Measure, states: set[str]) -> float | None:
    if measure is Measure.COUNT:
        return bucket.count
    match bucket.price or bucket.values:
        case MeasurementValues(mean=value) | MeterValues(change=value):
            return value
        case StatesValues(seconds=seconds) if any(seconds.values()):
            return sum(seconds.get(state, 0) for state in states) / HOUR
    return None


def _refine(whole: Hourly, part: Hourly, *, is_amount: bool) -> None:
    """Give the known hours the values of their parts that count."""
    for at, value in enumerate(part.values, round((part.start - whole.start) / HOUR)):
        if whole.values[at] is not None:
            whole.values[at] = (value or 0.0) if is_amount else value


def _forget_with(values: HourValues, other: HourValues) -> None:
    values[:] = [None if known is None else it for it, known in zip(values, other, strict=True)]
