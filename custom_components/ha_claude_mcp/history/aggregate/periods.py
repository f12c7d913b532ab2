"""The ways to divide a window into buckets: on the home's calendar, by habit or in equal steps."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
import math
from typing import Protocol

from ..models import STEPS, Kind
from ..records import Stretch

# Each calendar period with its usual length, finest first.
CALENDAR_SECONDS = {"5minute": 300, "hour": 3600, "day": 86400, "week": 604800, "month": 2629800}
HABIT_LABELS = {
    "hour_of_day": [f"{hour:02}:00" for hour in range(24)],
    "day_of_week": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
}
BUCKET_PERIODS = (*CALENDAR_SECONDS, *HABIT_LABELS)
PERIODS = ("auto", "raw", *BUCKET_PERIODS, "total")

# Takes a moment; gives the key of the cell that it falls in, and when that cell ends.
type Grid = Callable[[float], tuple[float, float]]


# The entities of one question ask about the same moments.
@lru_cache(maxsize=1024)
def bucket_of(period: str, moment: float, zone: tzinfo) -> tuple[float, float]:
    """Return the start and end of the calendar bucket that holds a moment."""
    moment = math.floor(moment)
    if period == "5minute":
        return moment - moment % 300, moment - moment % 300 + 300
    if period == "hour":
        offset = _offset(moment, zone)
        start = moment - (moment + offset) % 3600
        # A clock change of half an hour leaves a short bucket.
        return start + abs(offset - _offset(start, zone)) % 3600, start + 3600
    first = datetime.fromtimestamp(moment, zone).date()
    if period == "day":
        following = first + timedelta(days=1)
    elif period == "week":
        first -= timedelta(days=first.weekday())
        following = first + timedelta(days=7)
    else:
        first = first.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    # Where clocks went back across midnight, the day has not ended for this moment.
    return _midnight(first, zone), max(_midnight(following, zone), moment + 1)


def suitable_periods(seconds: float, *, max_buckets: int, hourly_at_best: bool) -> list[str]:
    """Return the periods that suit a span, finest first."""
    return [
        period
        for period, length in CALENDAR_SECONDS.items()
        if (seconds / length <= max_buckets or period == "month")
        and not (hourly_at_best and length < 3600)
    ]


def grid_for(periods: Sequence[str], zone: tzinfo) -> Grid:
    """Return a grid whose cells can be merged into the buckets of any of these periods."""

    # Each period's latest bucket: most cells fall in the same day, week and month as the last.
    latest = dict.fromkeys(periods, (0.0, 0.0))

    def calendar(moment: float) -> tuple[float, float]:
        key, cut = 0.0, math.inf
        for period, (start, end) in latest.items():
            if not start <= moment < end:
                start, end = latest[period] = bucket_of(period, moment, zone)
            key, cut = max(key, start), min(cut, end)
        return key, cut

    def habit(moment: float) -> tuple[float, float]:
        local = datetime.fromtimestamp(math.floor(moment), zone)
        if periods[0] == "hour_of_day":
            return local.hour, bucket_of("hour", moment, zone)[1]
        return local.weekday(), bucket_of("day", moment, zone)[1]

    return habit if periods and periods[0] in HABIT_LABELS else calendar


def _offset(moment: float, zone: tzinfo) -> float:
    return (datetime.fromtimestamp(moment, zone).utcoffset() or timedelta()).total_seconds()


def _midnight(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()


@dataclass(frozen=True, slots=True, kw_only=True)
class CellGroup:
    """The cells that make up one bucket."""

    start: float
    end: float
    keys: list[float]


class Layout(Protocol):
    """Cuts time into cells while data is read, and groups them into buckets afterwards."""

    @property
    def grid(self) -> Grid:
        """Return what finds a moment's cell."""

    def groups(self, keys: Iterable[float]) -> dict[str, list[CellGroup]]:
        """Return the buckets that these cells make up, by period."""


class PeriodLayout:
    """Buckets of calendar periods, or of one habit. With no period, there is one cell."""

    def __init__(self, periods: Sequence[str], zone: tzinfo) -> None:
        self._periods = periods
        self._zone = zone
        self.grid = grid_for(periods, zone)

    def groups(self, keys: Iterable[float]) -> dict[str, list[CellGroup]]:
        """Return the buckets that these cells make up, by period."""
        return {period: self._groups(period, keys) for period in self._periods}

    def _groups(self, period: str, keys: Iterable[float]) -> list[CellGroup]:
        if period in HABIT_LABELS:
            slots = range(len(HABIT_LABELS[period]))
            return [CellGroup(start=slot, end=slot + 1, keys=[slot]) for slot in slots]
        groups: dict[float, CellGroup] = {}
        start = end = 0.0
        for key in keys:
            if not start <= key < end:
                start, end = bucket_of(period, key, self._zone)
            if start not in groups:
                groups[start] = CellGroup(start=start, end=end, keys=[])
            groups[start].keys.append(key)
        return list(groups.values())


class StepLayout:
    """About so many buckets of equal length."""

    def __init__(self, *, start: float, end: float, steps: int, kind: Kind) -> None:
        length, day = (end - start) / steps, CALENDAR_SECONDS["day"]
        if kind is Kind.DISCRETE:
            # Durations are shown in whole seconds.
            length = max(length, 1)
        elif length > day / 2:
            # Steps of about a day would beat against the daily rhythm, and show a false ripple.
            length = math.ceil(length / day) * day
        count = max(1, round((end - start) / length))
        self._edges = [start + length * index for index in range(count)] + [end]
        self.grid: Grid = self._cell_of

    def _cell_of(self, moment: float) -> tuple[float, float]:
        last = len(self._edges) - 1
        index = bisect_right(self._edges, moment, 1, last)
        return index - 1, self._edges[index] if index < last else math.inf

    def groups(self, keys: Iterable[float]) -> dict[str, list[CellGroup]]:
        """Return one bucket for each cell."""
        groups = [
            CellGroup(start=self._edges[index], end=self._edges[index + 1], keys=[index])
            for index in sorted(map(int, keys))
        ]
        return {STEPS: groups}


class StretchLayout:
    """A cell for each of some stretches, with its index as the key. It makes no buckets."""

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self._edges = [edge for stretch in stretches for edge in stretch]
        self.grid: Grid = self._cell_of

    def _cell_of(self, moment: float) -> tuple[float, float]:
        index = bisect_right(self._edges, moment)
        end = self._edges[index] if index < len(self._edges) else math.inf
        # All the time in between shares one cell.
        return index // 2 if index % 2 else -1, end

    def groups(self, keys: Iterable[float]) -> dict[str, list[CellGroup]]:
        """Return no buckets."""
        return {}
