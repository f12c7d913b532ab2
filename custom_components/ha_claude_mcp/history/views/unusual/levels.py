"""Finds what is high or low, from hourly statistics: screens all, and reads weeks of a few."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import batched, pairwise
import math
from typing import NamedTuple

from homeassistant.const import STATE_UNAVAILABLE, UnitOfTemperature

from ....common.clock import HOUR
from ....home.evidence import signs_in
from ....home.listing import Listing
from ....home.meters import Supply
from ....home.units import conversion
from ...recorder.statistics import Hours, Statistic, find_statistics, read_hours
from .level_rules import (
    LEAST_HOURS,
    LEAST_KNOWN_DAYS,
    Days,
    Outlier,
    forget_lapses,
    judge_climate,
    judge_night_flow,
    judge_use,
    known,
    may_stand_out,
)
from .survey import Finding, FindingKind, Limit, Measure, Subject, Survey

EARLIER_DAYS = 21
# Less would not hold every weekday.
_WEEK = 7
# A day of 25 hours, or a briefing that comes late, is still one day.
_LONGEST_DAY_HOURS = 26
_HOURS_AFTER = 48
_NIGHT_HOURS = range(6)
_SCREENED_PER_QUERY = 400
_SUSPECTS_PER_QUERY = 30
# By class: the least difference in an hour's value that matters.
_USE_FLOORS = {
    "power": (10, "W"),
    "energy": (0.01, "kWh"),
    "water": (2, "L"),
    "gas": (0.02, "m³"),
    "volume_flow_rate": (0.03, "L/min"),
}
_CLIMATE_FLOORS = {"temperature": (3, "°C"), "humidity": (15, "%"), "carbon_dioxide": (500, "ppm")}
_FLOORS = _USE_FLOORS | _CLIMATE_FLOORS
_WATER = ("water", "volume_flow_rate")
_OUTDOORS = ("derived", "garden", "outdoors", "outside", "production", "rain")


class _Gauge(NamedTuple):
    """An entity with statistics, and its floor in their unit."""

    subject: Subject
    statistic: Statistic
    floor: float

    @property
    def is_use(self) -> bool:
        return self.subject.listing.device_class in _USE_FLOORS

    @property
    def is_water(self) -> bool:
        return self.subject.listing.device_class in _WATER


def find_levels(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Yield what is high or low on each day of the window, against the days before that."""
    gauges = list(_gauges(survey, subjects))
    first, end = math.ceil(survey.window.start / HOUR), math.floor(survey.window.end / HOUR)
    days = max(1, math.ceil((end - first - _LONGEST_DAY_HOURS) / 24) + 1)
    edges = [first, *(end - 24 * back for back in reversed(range(days)))]
    seen: set[str] = set()
    for start, stop in pairwise(edges):
        if stop - start >= LEAST_HOURS:
            yield from _Day(survey, start, stop, seen).findings(gauges)
    for gauge in gauges:
        if gauge.subject.id not in seen and gauge.subject.state.state != STATE_UNAVAILABLE:
            survey.limit(Limit.NO_STATISTICS, gauge.subject)


def _gauges(survey: Survey, subjects: list[Subject]) -> Iterator[_Gauge]:
    stations = {item.device for item in subjects if item.listing.domain == "weather"} - {None}
    wanted = [
        item
        for item in subjects
        if item.listing.device_class in _FLOORS
        and item.listing.domain == "sensor"
        and item.listing.is_primary
    ]
    statistics = find_statistics(survey.budget, [item.id for item in wanted])
    for subject in wanted:
        device_class = str(subject.listing.device_class)
        statistic = statistics.get(subject.id)
        if _follows_the_weather(subject.listing) or (stations and subject.device in stations):
            survey.limit(Limit.FOLLOWS_WEATHER, subject)
        elif statistic and (floor := _floor(device_class, statistic.unit)):
            yield _Gauge(subject, statistic, floor)
        else:
            survey.limit(Limit.NO_STATISTICS, subject)


def _follows_the_weather(listing: Listing) -> bool:
    signs = signs_in(f"{listing.name} {listing.area_name or ''}")
    if listing.device_class not in _USE_FLOORS:
        return not signs.isdisjoint(_OUTDOORS)
    return listing.supply is Supply.PRODUCTION or (bool(listing.supply) and "export" in signs)


def _floor(device_class: str, unit: str | None) -> float | None:
    floor, own_unit = _FLOORS[device_class]
    if device_class == "temperature":
        return floor * 1.8 if unit == UnitOfTemperature.FAHRENHEIT else floor
    if unit == own_unit:
        return floor
    convert = conversion(own_unit, unit, device_class)
    return convert(floor) if convert else None


class _Day:
    """Up to a day of the window. Hours are numbered from 1970."""

    def __init__(self, survey: Survey, start: int, end: int, seen: set[str]) -> None:
        self._survey = survey
        self._seen = seen
        self._length = max(24, end - start)
        self._first = end - self._length
        self._hours_before = start - self._first
        # By the clock, so that the hours line up across a clock change.
        local = datetime.fromtimestamp(end * HOUR, survey.window.zone)
        self._earlier = [
            round((local - timedelta(days=back)).timestamp() / HOUR) - self._length
            for back in range(1, EARLIER_DAYS + 1)
        ]
        # Statistics carry the last value through an outage, and a meter catches up after it.
        self._off = {
            hour
            for outage in survey.outages
            for hour in range(int(outage.start // HOUR), math.ceil(outage.end / HOUR + 0.25))
        }

    def findings(self, gauges: list[_Gauge]) -> Iterator[Finding]:
        """Judge every gauge."""
        oldest = self._earlier[-1]
        # The days around a gap or a false reading show it for what it is.
        count = self._first + self._length + _HOURS_AFTER - oldest
        for some in batched(self._suspects(gauges), _SUSPECTS_PER_QUERY, strict=False):
            for gauge, hours in zip(some, self._read(some, oldest, count), strict=True):
                if gauge.statistic.is_meter and not gauge.is_water:
                    forget_lapses(hours)
                today, *earlier = (
                    hours[at - oldest : at - oldest + self._length]
                    for at in (self._first, *self._earlier)
                )
                today[: self._hours_before] = [None] * self._hours_before
                if outlier := self._judge(gauge, Days(today, earlier, gauge.floor)):
                    yield self._finding(gauge, outlier)

    def _suspects(self, gauges: list[_Gauge]) -> Iterator[_Gauge]:
        for some in batched(gauges, _SCREENED_PER_QUERY, strict=False):
            todays = self._read(some, self._first, self._length)
            week_ago = self._read(some, self._earlier[_WEEK - 1], self._length)
            for gauge, today, other in zip(some, todays, week_ago, strict=True):
                today[: self._hours_before] = [None] * self._hours_before
                if len(known(today)) < LEAST_HOURS:
                    continue
                self._seen.add(gauge.subject.id)
                if gauge.is_water or may_stand_out(today, other, gauge.floor, is_use=gauge.is_use):
                    yield gauge
                else:
                    self._survey.compared.add(gauge.subject.id)

    def _read(self, gauges: Sequence[_Gauge], first: int, count: int) -> list[Hours]:
        found = read_hours(self._survey.budget, [item.statistic for item in gauges], first, count)
        for hour in self._off.intersection(range(first, first + count)):
            for hours in found:
                hours[hour - first] = None
        return found

    def _judge(self, gauge: _Gauge, days: Days) -> Outlier | None:
        has_values = [day.count(None) < len(day) / 2 for day in days.earlier]
        if sum(has_values) < LEAST_KNOWN_DAYS or not any(has_values[_WEEK - 1 :]):
            self._survey.limit(Limit.TOO_LITTLE_PAST, gauge.subject)
            return None
        self._survey.compared.add(gauge.subject.id)
        if not gauge.is_use:
            return judge_climate(days)
        if not gauge.is_water:
            return judge_use(days)
        zone = self._survey.window.zone
        night = [
            datetime.fromtimestamp((self._first + hour) * HOUR, zone).hour in _NIGHT_HOURS
            for hour in range(self._length)
        ]
        outlier = judge_night_flow(days, night) or judge_use(days)
        # Using no water means only that nobody was in.
        return outlier if outlier and outlier.block.mean > outlier.usual else None

    def _finding(self, gauge: _Gauge, outlier: Outlier) -> Finding:
        subject, statistic, block = gauge.subject, gauge.statistic, outlier.block
        scale = block.end - block.start if statistic.is_meter else 1
        value, usual, unit = block.mean * scale, outlier.usual * scale, statistic.unit
        if convert := conversion(unit, subject.unit, subject.listing.device_class):
            value, usual, unit = convert(value) or 0, convert(usual) or 0, subject.unit
        return subject.finding(
            FindingKind.HIGH if block.mean > outlier.usual else FindingKind.LOW,
            Measure.CHANGE if statistic.is_meter else Measure.MEAN,
            value=value,
            usual=usual,
            unit=unit,
            since=(self._first + block.start) * HOUR,
            until=(self._first + block.end) * HOUR,
            days=outlier.days,
            weight=abs(block.mean - outlier.usual) / gauge.floor + (1e6 if gauge.is_water else 0),
        )
