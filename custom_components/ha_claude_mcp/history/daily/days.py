"""Makes the home's days of hourly values, and leaves out those that are not whole. No I/O."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
import math
from statistics import median
from typing import NamedTuple, cast

from ...common.calendar_words import WEEKDAYS
from ...common.clock import DAY, HOUR
from ..aggregate.hours import HourValues, forget_lapses, known, runs_of
from ..aggregate.mask import Mask, seconds_counted
from ..models import Query
from ..records import HABIT_GAP_HOURS, SourceCoverage, Stretch, heard_in

# A figure for each day that has one, in order. A day is its date's ordinal.
type ByDay = dict[int, float]

# What a meter counted over a gap of at most so many hours is shared out among them.
_SHORT_GAP = 2
_LEAST_HABIT_GAPS = 3
# A day's mean needs this share of the time that is known on an ordinary day.
_KNOWN_SHARE = 0.85

# A source that ends so shortly before the others is late, and not gone.
LATE_SECONDS = 7 * DAY
# A smaller source cannot feign a change, and only a large one is worth giving up days for.
_LEAST_SHARE, _LARGE_SHARE = 0.02, 0.1
# So many holes that are over within a week are a habit, as of a desk that is off at weekends.
_HABIT_HOLES = 3
# No more of a sum's hours are given up, since some plugs are pulled out for most of the year.
_MOST_FORGOTTEN = 0.5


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
        return {day: total for day, total, seen, whole in self._sums(hours) if seen == whole}

    def means(self, hours: HourValues) -> ByDay:
        """Return the mean of each day that is about as well known as the others."""
        sums = [item for item in self._sums(hours) if item[2]]
        if not sums:
            return {}
        # An inverter is away every night, and still has a mean for its day.
        least = _KNOWN_SHARE * median(seen / whole for _, _, seen, whole in sums)
        return {day: total / seen for day, total, seen, whole in sums if seen >= least * whole}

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
                pairs = [(v, s) for v, s in zip(values, shares, strict=True) if v is not None]
                yield day, sum(v * s for v, s in pairs), sum(s for _, s in pairs), whole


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


@dataclass(slots=True)
class _Source:
    span: Stretch
    heard: list[Stretch] = field(default_factory=list)
    amount: float | None = None

    def holes(self) -> list[Stretch]:
        holes = [Stretch(one.end, other.start) for one, other in pairwise(heard_in(self.heard))]
        long = [hole for hole in holes if hole.seconds > LATE_SECONDS]
        return long if len(holes) - len(long) >= _HABIT_HOLES else holes


class Sources:
    """The members of a group or the statistics of an `energy:` meter, over a whole window."""

    def __init__(self) -> None:
        self._sources: dict[str, _Source] = {}

    def extend(self, coverages: Iterable[SourceCoverage]) -> None:
        """Add what the next part of the window holds of each."""
        for it in coverages:
            if it.start is not None and it.end is not None:
                source = self._sources.setdefault(it.id, _Source(Stretch(it.start, it.end)))
                source.span = Stretch(source.span.start, it.end)
                source.heard += it.heard
                if it.amount is not None:
                    # The first part is added up to the window's end.
                    source.amount = max(source.amount or 0, it.amount)

    def late_from(self, end: float) -> float | None:
        """Return where the first of those that still report ends."""
        ends = (source.span.end for source in self._sources.values())
        return min((moment for moment in ends if moment > end - LATE_SECONDS), default=None)

    def forget_holes(self, hours: Hourly, *, by_amount: bool) -> list[str]:
        """Forget the hours in which a source is away. Return those that still lack much."""
        values = known(hours.values)
        total = math.fsum(map(abs, values)) if by_amount else 0
        shares = {
            key: source.amount / total if total and source.amount is not None else 1
            for key, source in self._sources.items()
        }
        holes = {key: self._sources[key].holes() for key in shares if shares[key] >= _LEAST_SHARE}
        longest = max((source.span.seconds for source in self._sources.values()), default=0)
        lacking = {key for key in holes if self._sources[key].span.seconds < longest - LATE_SECONDS}
        room = _MOST_FORGOTTEN * len(values)
        for key in sorted(holes, key=lambda key: sum(hole.seconds for hole in holes[key])):
            # A meter catches up in the hour after a hole.
            places = (
                at
                for hole in holes[key]
                for at in range(hours.place_of(hole.start), hours.place_of(hole.end) + 1)
            )
            lost = [at for at in places if at < len(hours.values) and hours.values[at] is not None]
            if len(lost) <= room and shares[key] >= _LARGE_SHARE:
                room -= len(lost)
                for at in lost:
                    hours.values[at] = None
            elif len(lost) * HOUR > LATE_SECONDS:
                lacking.add(key)
        return sorted(lacking)
