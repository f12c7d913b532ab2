"""Makes the home's days of hourly values, and leaves out those that are not whole. No I/O."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
import math
from statistics import median
from typing import NamedTuple, cast

from ...common.calendar_words import WEEKDAYS
from ...common.clock import HOUR
from ..aggregate.hours import HourValues, forget_lapses, runs_of
from ..aggregate.mask import Mask, seconds_counted
from ..models import Query
from ..records import HABIT_GAP_HOURS, Stretch

# A figure for each day that has one, in order. A day is its date's ordinal.
type ByDay = dict[int, float]

# What a meter counted over a gap of at most so many hours is shared out among them.
_SHORT_GAP = 2
_LEAST_HABIT_GAPS = 3
# A day's mean needs this share of the time that is known on an ordinary day.
_KNOWN_SHARE = 0.85


class Day(NamedTuple):
    """The time of a day that `between` lets count. A night belongs to the day of its evening."""

    number: int
    start: float
    end: float


def day_of(moment: float, zone: tzinfo) -> int:
    """Return the number of the day that holds a moment."""
    return datetime.fromtimestamp(moment, zone).toordinal()


def start_of(day: int, zone: tzinfo) -> float:
    """Return a day's midnight."""
    return datetime.combine(date.fromordinal(day), time(), zone).timestamp()


def days_touching(query: Query, start: float, end: float) -> Iterator[Day]:
    """Yield the query's days that lie in [start, end), wholly or in part."""
    zone, hours = query.window.zone, query.hours
    for number in range(day_of(start, zone) - 1, day_of(end, zone) + 1):
        midnight = datetime.combine(date.fromordinal(number), time(), zone)
        if query.days and WEEKDAYS[midnight.weekday()] not in query.days:
            continue
        begins = midnight + timedelta(minutes=hours.start if hours else 0)
        ends = midnight + timedelta(minutes=hours.end if hours else 0)
        if ends <= begins:
            ends += timedelta(days=1)
        day = Day(number, begins.timestamp(), ends.timestamp())
        if max(day.start, start) < min(day.end, end):
            yield day


@dataclass(frozen=True, slots=True)
class Hourly:
    """A mean, or an amount for the whole hour, for each hour from a moment on."""

    start: float
    values: HourValues

    def known(self) -> list[tuple[float, float]]:
        """Return the middle and the value of each hour that has one."""
        middle, values = self.start + HOUR / 2, enumerate(self.values)
        return [(middle + at * HOUR, value) for at, value in values if value is not None]

    def place_of(self, moment: float) -> int:
        """Return the number of the hour that holds a moment, or 0 for an earlier one."""
        return max(0, int((moment - self.start) // HOUR))

    def forget(self, outages: Iterable[Stretch], *, is_amount: bool) -> None:
        """Forget the hours in outages, through which core's statistics carry the last value."""
        for outage in outages:
            first = max(0, math.ceil((outage.start - self.start) / HOUR))
            for at in range(first, min(len(self.values), self.place_of(outage.end))):
                if not (is_amount and self.values[at]):
                    self.values[at] = None


class Calendar:
    """Knows which share of each hour counts for each day, for all values with one start."""

    def __init__(self, days: Iterable[Day], start: float, mask: Mask | None = None) -> None:
        self._days: list[tuple[int, slice, list[float]]] = []
        for day in days:
            first, end = int((day.start - start) // HOUR), math.ceil((day.end - start) / HOUR)
            hours = (start + at * HOUR for at in range(first, end))
            parts = ((max(hour, day.start), min(hour + HOUR, day.end)) for hour in hours)
            shares = [seconds_counted(mask, *part) / HOUR for part in parts]
            if first >= 0 and any(shares):
                self._days.append((day.number, slice(first, end), shares))

    def totals(self, hours: HourValues) -> ByDay:
        """Return the sum of each day whose hours are all known."""
        return {day: total for day, total, known, whole in self._sums(hours) if known == whole}

    def means(self, hours: HourValues) -> ByDay:
        """Return the mean of each day that is about as well known as the others."""
        sums = [item for item in self._sums(hours) if item[2]]
        if not sums:
            return {}
        # An inverter is away every night, and still has a mean for its day.
        least = _KNOWN_SHARE * median(known / whole for _, _, known, whole in sums)
        return {day: total / known for day, total, known, whole in sums if known >= least * whole}

    def _sums(self, hours: HourValues) -> Iterator[tuple[int, float, float, float]]:
        """Yield each day with its weighted sum, the hours that are known, and all that count."""
        for day, part, shares in self._days:
            values, whole = hours[part], sum(shares)
            if len(values) < len(shares):
                return
            try:
                yield day, math.sumprod(cast(list[float], values), shares), whole, whole
            except TypeError:
                # Few days have a gap, and looking for one would take longer than the sum.
                known = [(v, s) for v, s in zip(values, shares, strict=True) if v is not None]
                yield day, sum(v * s for v, s in known), sum(s for _, s in known), whole


def settle_gaps(hours: HourValues, *, is_meter: bool, by_whole_days: bool) -> None:
    """Fill the gaps that hide no amount, and forget what a meter caught up after the others."""
    gaps = list(runs_of([value is None for value in hours]))
    lead = gaps.pop(0)[1] if gaps and gaps[0][0] == 0 else 0
    if is_meter and lead < len(hours):
        # Nothing tells since when the first reading counts.
        hours[lead] = None
    span = (gaps[-1][0] if gaps and gaps[-1][1] == len(hours) else len(hours)) - lead
    daily = [end - start for start, end in gaps if _SHORT_GAP < end - start <= HABIT_GAP_HOURS]
    is_habit = len(daily) >= max(_LEAST_HABIT_GAPS, span / 48)
    if is_habit and not by_whole_days and median(daily) >= HABIT_GAP_HOURS - 3:
        hours[:] = [None] * len(hours)
        return
    for start, end in gaps:
        after = hours[end] if end < len(hours) else None
        if is_habit and end - start <= HABIT_GAP_HOURS:
            hours[start:end] = [0.0] * (end - start)
        elif is_meter and after is not None:
            share = after / (end + 1 - start) if end - start <= _SHORT_GAP else None
            hours[start : end + 1] = [share] * (end + 1 - start)
    if is_meter and 0.0 in hours:
        forget_lapses(hours)
