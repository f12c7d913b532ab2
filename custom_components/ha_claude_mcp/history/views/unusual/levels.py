"""Finds what is high or low, by the hour: screens all, and reads weeks of a few."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import batched, chain, pairwise
import math
from time import monotonic

from homeassistant.const import STATE_UNAVAILABLE

from ....common.clock import HOUR
from ....common.validators import to_number
from ....home.units import conversion
from ...aggregate.hours import Hours, forget_lapses, known
from ...records import Stretch
from .gauges import WEEK, Gauge, find_gauges, read_from_states, read_gauges
from .level_rules import (
    LEAST_HOURS,
    LEAST_KNOWN_DAYS,
    Days,
    Outlier,
    floor_for,
    is_counter,
    judge_level,
    judge_night_flow,
    judge_use,
    may_stand_out,
)
from .survey import Finding, FindingKind, Limit, Measure, Subject, Survey

EARLIER_DAYS = 21
# A day of 25 hours, or a briefing that comes late, is still one day.
_LONGEST_DAY_HOURS = 26
_HOURS_AFTER = 48
_NIGHT_HOURS = range(6)
_SCREENED_PER_QUERY = 400
_SUSPECTS_PER_QUERY = 30
# Beyond its last week, a window is judged only until the question has taken this long.
_MOST_SECONDS = 10


def find_levels(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Yield what is high or low on each day of the window, against the days before that."""
    gauges = list(find_gauges(survey, subjects))
    seen: set[str] = set()
    days = [day for time in survey.times for day in _days_in(time)] if gauges else []
    for index, (start, end, least_hours) in enumerate(reversed(days)):
        if index > WEEK and monotonic() - survey.budget.started > _MOST_SECONDS:
            survey.levels_from = end * HOUR
            break
        yield from _Day(survey, start, end, least_hours, seen).findings(gauges)
    for gauge in gauges:
        if gauge.subject.id not in seen and gauge.subject.state.state != STATE_UNAVAILABLE:
            survey.limit(Limit.NO_STATISTICS, gauge.subject)


def _days_in(time: Stretch) -> Iterator[tuple[int, int, int]]:
    """Yield the first and the end hour of each day of a stretch, and how long a level must last."""
    first, end = math.ceil(time.start / HOUR), math.floor(time.end / HOUR)
    if end - first < LEAST_HOURS:
        # A short time is judged by each hour that it touches.
        first = math.floor(time.start / HOUR)
        yield first, max(math.ceil((time.end - 1) / HOUR), first + 1), 1
        return
    days = max(1, math.ceil((end - first - _LONGEST_DAY_HOURS) / 24) + 1)
    for start, stop in pairwise([first, *(end - 24 * back for back in reversed(range(days)))]):
        yield start, stop, LEAST_HOURS


class _Day:
    """Up to a day of the window. Hours are numbered from 1970."""

    def __init__(
        self, survey: Survey, start: int, end: int, least_hours: int, seen: set[str]
    ) -> None:
        self._survey = survey
        self._seen = seen
        self._least_hours = least_hours
        # Its last hour has no statistics yet, so the states of the window's last hour stand in.
        self._is_open = end * HOUR > survey.asked_at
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

    def findings(self, gauges: list[Gauge]) -> Iterator[Finding]:
        """Judge every gauge."""
        oldest, end = self._earlier[-1], self._survey.window.end
        # The days around a gap or a false reading show it for what it is.
        count = self._first + self._length + _HOURS_AFTER - oldest
        for some in batched(self._suspects(gauges), _SUSPECTS_PER_QUERY, strict=False):
            for gauge, hours in zip(some, self._read(some, oldest, count), strict=True):
                if gauge.is_meter and not gauge.is_water:
                    forget_lapses(hours)
                today, *earlier = (
                    hours[at - oldest : at - oldest + self._length]
                    for at in (self._first, *self._earlier)
                )
                today[: self._hours_before] = [None] * self._hours_before
                if self._is_open:
                    today[-1:] = read_from_states(self._survey, gauge, [Stretch(end - HOUR, end)])
                if gauge.floor is None and is_counter(hours[: self._first - oldest]):
                    self._survey.limit(Limit.WANDERS, gauge.subject)
                    continue
                floor = gauge.floor or floor_for(chain.from_iterable(earlier))
                if outlier := self._judge(gauge, Days(today, earlier, floor, self._least_hours)):
                    yield self._finding(gauge, outlier, floor)

    def _suspects(self, gauges: list[Gauge]) -> Iterator[Gauge]:
        survey, end = self._survey, (self._first + self._length) * HOUR
        gauges = [it for it in gauges if it.statistic or it.subject.has_past(WEEK, before=end)]
        for some in batched(gauges, _SCREENED_PER_QUERY, strict=False):
            skipped = self._hours_before
            todays = self._read(some, self._first + skipped, self._length - skipped, is_rough=True)
            week_ago = self._read(some, self._earlier[WEEK - 1], self._length, is_rough=True)
            for gauge, today, other in zip(some, todays, week_ago, strict=True):
                if self._is_open:
                    present = to_number(gauge.subject.state.state)
                    today[-1] = gauge.in_own_unit(present, gauge.subject.unit)
                if len(known(today)) < self._least_hours:
                    continue
                self._seen.add(gauge.subject.id)
                floor = gauge.floor or floor_for(other)
                if gauge.is_water or may_stand_out(today, other, floor, is_use=gauge.is_use):
                    yield gauge
                else:
                    survey.compared.add(gauge.subject.id)

    def _read(
        self, gauges: Sequence[Gauge], first: int, count: int, *, is_rough: bool = False
    ) -> list[Hours]:
        found = read_gauges(self._survey, gauges, first, count, is_rough=is_rough)
        for hour in self._off.intersection(range(first, first + count)):
            for hours in found:
                hours[hour - first] = None
        return found

    def _judge(self, gauge: Gauge, days: Days) -> Outlier | None:
        survey, subject = self._survey, gauge.subject
        has_values = [day.count(None) < len(day) / 2 for day in days.earlier]
        if sum(has_values) < LEAST_KNOWN_DAYS or not any(has_values[WEEK - 1 :]):
            if subject.id not in survey.limits[Limit.TOO_MANY_ROWS]:
                survey.limit(Limit.TOO_LITTLE_PAST, subject)
            return None
        survey.compared.add(subject.id)
        if not gauge.is_use:
            return judge_level(days, is_familiar=gauge.floor is not None)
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

    def _finding(self, gauge: Gauge, outlier: Outlier, floor: float) -> Finding:
        subject, block = gauge.subject, outlier.block
        scale = block.end - block.start if gauge.is_meter else 1
        value, usual, unit = block.mean * scale, outlier.usual * scale, gauge.unit
        if convert := conversion(unit, subject.unit, gauge.quantity):
            value, usual, unit = convert(value) or 0, convert(usual) or 0, subject.unit
        until: float = (self._first + block.end) * HOUR
        if until > self._survey.asked_at:
            until = self._survey.window.end
        return subject.finding(
            FindingKind.HIGH if block.mean > outlier.usual else FindingKind.LOW,
            Measure.CHANGE if gauge.is_meter else Measure.MEAN,
            value=value,
            usual=usual,
            unit=unit,
            since=min((self._first + block.start) * HOUR, until - HOUR),
            until=until,
            days=outlier.days,
            weight=abs(block.mean - outlier.usual) / floor + (1e6 if gauge.is_water else 0),
        )
