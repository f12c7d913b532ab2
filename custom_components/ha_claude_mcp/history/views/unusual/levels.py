"""Finds what is high or low, by the hour: screens all, and reads weeks of a few."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import batched, chain, pairwise
import math
from statistics import fmean
from time import monotonic

from homeassistant.const import STATE_UNAVAILABLE

from ....common.clock import HOUR
from ....common.validators import to_number
from ....home.units import conversion
from ...aggregate.hours import HourValues, forget_lapses, known
from ...records import Stretch
from .gauges import WEEK, Gauge, find_gauges, read_from_states, read_gauges
from .incidents import Incident, Sighting, incidents_of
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
    """Yield what is high or low in the window. Each day goes against the days before it."""
    gauges = list(find_gauges(survey, subjects))
    seen: set[str] = set()
    days = [day for time in survey.times for day in _days_in(time)] if gauges else []
    counted: set[int] = set()
    sightings: dict[str, list[Sighting]] = defaultdict(list)
    for index, (start, end, least_hours) in enumerate(reversed(days)):
        if index > WEEK and monotonic() - survey.budget.started > _MOST_SECONDS:
            survey.levels_from = end * HOUR
            break
        counted.update(range(start, end))
        for gauge, sighting in _Day(survey, start, end, least_hours, seen).sightings(gauges):
            sightings[gauge.subject.id].append(sighting)
    for gauge in gauges:
        if own := sightings.get(gauge.subject.id):
            values = _values(survey, gauge, own, counted)
            yield from (_finding(survey, gauge, it, values) for it in incidents_of(own, values))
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

    def sightings(self, gauges: list[Gauge]) -> Iterator[tuple[Gauge, Sighting]]:
        """Judge every gauge."""
        oldest, end = self._earlier[-1], self._survey.window.end
        # The days around a gap or a false reading show it for what it is.
        count = self._first + self._length + _HOURS_AFTER - oldest
        for some in batched(self._suspects(gauges), _SUSPECTS_PER_QUERY, strict=False):
            for gauge, hours in zip(some, _read(self._survey, some, oldest, count), strict=True):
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
                days = Days(today, earlier, floor, self._least_hours)
                for outlier in self._judge(gauge, days):
                    yield gauge, Sighting(self._first, days, outlier)

    def _suspects(self, gauges: list[Gauge]) -> Iterator[Gauge]:
        survey, end = self._survey, (self._first + self._length) * HOUR
        gauges = [it for it in gauges if it.statistic or it.subject.has_past(WEEK, before=end)]
        for some in batched(gauges, _SCREENED_PER_QUERY, strict=False):
            skipped = self._hours_before
            read = partial(_read, survey, some, is_rough=True)
            todays = read(self._first + skipped, self._length - skipped)
            # Two days, as one may have had the same fault.
            earlier = (read(at, self._length) for at in self._earlier[WEEK - 2 : WEEK])
            for gauge, today, *others in zip(some, todays, *earlier, strict=True):
                if self._is_open:
                    present = to_number(gauge.subject.state.state)
                    today[-1] = gauge.in_own_unit(present, gauge.subject.unit)
                if len(known(today)) < self._least_hours:
                    continue
                self._seen.add(gauge.subject.id)
                if gauge.is_water or any(
                    may_stand_out(today, it, gauge.floor or floor_for(it), is_use=gauge.is_use)
                    for it in others
                ):
                    yield gauge
                else:
                    survey.compared.add(gauge.subject.id)

    def _judge(self, gauge: Gauge, days: Days) -> list[Outlier]:
        survey, subject = self._survey, gauge.subject
        has_values = [day.count(None) < len(day) / 2 for day in days.earlier]
        if sum(has_values) < LEAST_KNOWN_DAYS or not any(has_values[WEEK - 1 :]):
            if subject.id not in survey.limits[Limit.TOO_MANY_ROWS]:
                survey.limit(Limit.TOO_LITTLE_PAST, subject)
            return []
        survey.compared.add(subject.id)
        if not gauge.is_use:
            return judge_level(days, is_familiar=gauge.floor is not None)
        if not gauge.is_water:
            return [outlier] if (outlier := judge_use(days)) else []
        zone = self._survey.window.zone
        night = [
            datetime.fromtimestamp((self._first + hour) * HOUR, zone).hour in _NIGHT_HOURS
            for hour in range(self._length)
        ]
        outlier = judge_night_flow(days, night) or judge_use(days)
        # Using no water means only that nobody was in.
        return [outlier] if outlier and outlier.is_high else []


def _read(
    survey: Survey, gauges: Sequence[Gauge], first: int, count: int, *, is_rough: bool = False
) -> list[HourValues]:
    found = read_gauges(survey, gauges, first, count, is_rough=is_rough)
    for outage in survey.outages:
        # Statistics carry the last value through an outage, and a meter catches up after it.
        start, end = int(outage.start // HOUR), math.ceil(outage.end / HOUR + 0.25)
        for hour in range(max(start, first), min(end, first + count)):
            for hours in found:
                hours[hour - first] = None
    for gauge, hours in zip(gauges, found, strict=True):
        if gauge.is_meter and not (gauge.is_water or is_rough):
            forget_lapses(hours)
    return found


def _values(
    survey: Survey, gauge: Gauge, sightings: list[Sighting], counted: set[int]
) -> dict[int, float]:
    """Return a gauge's known hours among those that count."""
    hours: dict[int, float | None] = {}
    for sighting in sightings:
        hours.update(enumerate(sighting.days.today, sighting.first_hour))
    hours = {hour: value for hour, value in hours.items() if value is not None}
    if not counted.issubset(hours):
        first = min(counted)
        [rest] = _read(survey, [gauge], first, max(counted) + 1 - first + _HOURS_AFTER)
        hours = dict(enumerate(rest, first)) | hours
    return {hour: value for hour, value in hours.items() if value is not None and hour in counted}


def _finding(survey: Survey, gauge: Gauge, incident: Incident, values: dict[int, float]) -> Finding:
    subject, (sighting, hours) = gauge.subject, incident
    mean, (usual_mean, days) = fmean(values[hour] for hour in hours), incident.usual()
    scale = len(hours) if gauge.is_meter else 1
    value, usual, unit = mean * scale, usual_mean * scale, gauge.unit
    if convert := conversion(unit, subject.unit, gauge.quantity):
        value, usual, unit = convert(value) or 0, convert(usual) or 0, subject.unit
    until: float = (hours[-1] + 1) * HOUR
    if until > survey.asked_at:
        until = survey.window.end
    return subject.finding(
        FindingKind.HIGH if sighting.outlier.is_high else FindingKind.LOW,
        Measure.CHANGE if gauge.is_meter else Measure.MEAN,
        value=value,
        usual=usual,
        unit=unit,
        since=min(hours[0] * HOUR, until - HOUR),
        may_be_earlier=hours[0] == min(values),
        until=until,
        may_go_on=hours[-1] == max(values),
        days=days,
        weight=abs(mean - usual_mean) / sighting.days.floor + (1e6 if gauge.is_water else 0),
    )
