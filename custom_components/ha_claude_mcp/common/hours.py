"""`between` and `days`: the local hours and the weekdays that count."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
import re

import voluptuous as vol

from .calendar_words import WEEKDAYS
from .errors import quote
from .text import Text
from .times import DAY_MINUTES, minute_of_day, time_of_day_text
from .validators import Items, String

_UNTIL = re.compile(r"\s*(?:[-\N{EN DASH}~]|to)\s*")
_DAY_GROUPS = {"weekday": WEEKDAYS[:5], "weekend": WEEKDAYS[5:], "daily": WEEKDAYS}


@dataclass(frozen=True, slots=True)
class Hours:
    """Local minutes of the day, [start, end). The range may cross midnight."""

    start: int
    end: int

    @classmethod
    def parse(cls, text: str) -> Hours:
        """Read a range such as 22:00-06:00 or 10pm-6am."""
        clocks = _UNTIL.split(text.lower())
        # Both have am or pm, or neither: 1-5pm could begin at 01:00 or at 13:00.
        is_mixed = len({clock.endswith(("am", "pm")) for clock in clocks}) > 1
        if len(clocks) == 2 and not is_mixed:
            start, end = map(minute_of_day, clocks)
            if start is not None and end is not None and start < DAY_MINUTES and start != end:
                return cls(start, end)
        raise vol.Invalid(Text("field.not_hours", value=quote(text)))

    @property
    def seconds(self) -> int:
        """Return the length on an ordinary day."""
        return 60 * ((self.end - self.start) % DAY_MINUTES or DAY_MINUTES)

    def includes(self, moment: float, zone: tzinfo) -> bool:
        """Tell whether a moment falls in these hours."""
        return self.includes_time_of_day(datetime.fromtimestamp(moment, zone).time())

    def includes_time_of_day(self, clock: time) -> bool:
        """Tell whether a local time falls in these hours, on any day."""
        minute = clock.hour * 60 + clock.minute
        if self.start < self.end:
            return self.start <= minute < self.end
        return minute >= self.start or minute < self.end

    def __str__(self) -> str:
        return f"{time_of_day_text(self.start)}-{time_of_day_text(self.end)}"


def weekdays(words: list[str]) -> list[str]:
    """Validate `days`, such as `sun`, `mon-fri` or `weekends`, and return full names in order."""
    found = {day for word in words for day in _days_in(word)}
    return [day for day in WEEKDAYS if day in found]


def _days_in(word: str) -> tuple[str, ...]:
    if group := _DAY_GROUPS.get(word.lower().removesuffix("s")):
        return group
    first, dash, last = word.partition("-")
    start = _day_index(first)
    length = (_day_index(last) - start) % 7 + 1 if dash else 1
    return (WEEKDAYS * 2)[start : start + length]


def _day_index(word: str) -> int:
    stem = word.strip().lower().removesuffix("s")
    for index, day in enumerate(WEEKDAYS):
        if len(stem) >= 2 and day.startswith(stem):
            return index
    raise vol.Invalid(Text("field.not_weekday", value=quote(word)))


BETWEEN = vol.All(String(40), lambda text: str(Hours.parse(text)))
DAYS = vol.All(Items(7), weekdays)


def is_awake(hours: Hours | None, days: tuple[str, ...], moment: float, zone: tzinfo) -> bool:
    """Tell whether `between` and `days` hold. A range belongs to the day on which it began."""
    if hours and not hours.includes(moment, zone):
        return False
    if not days:
        return True
    local = datetime.fromtimestamp(moment, zone)
    began_yesterday = hours is not None and local.hour * 60 + local.minute < hours.start
    return WEEKDAYS[local.weekday() - began_yesterday] in days


def next_turn(
    hours: Hours | None, days: tuple[str, ...], moment: float, zone: tzinfo
) -> float | None:
    """Return the first time after a moment at which `is_awake` changes, if it ever does."""
    if not (hours or days):
        return None
    was_awake = is_awake(hours, days, moment, zone)
    midnight = datetime.combine(datetime.fromtimestamp(moment, zone), time.min, zone)
    minutes = (hours.start, hours.end) if hours else (0,)
    # Two weeks, since a clock change can skip one week's range altogether.
    for day in range(16):
        clocks = (midnight + timedelta(days=day, minutes=minute) for minute in minutes)
        for edge in sorted(edge for clock in clocks for edge in _edges_at(clock)):
            if edge > moment and is_awake(hours, days, edge, zone) != was_awake:
                return edge
    return None


def turns(
    hours: Hours | None, days: tuple[str, ...], start: float, end: float, zone: tzinfo
) -> Iterator[tuple[float, bool]]:
    """Yield whether `between` and `days` hold at a start, and then each change before an end."""
    moment: float | None = start
    holds = is_awake(hours, days, start, zone)
    while moment is not None and moment < end:
        yield moment, holds
        moment, holds = next_turn(hours, days, moment, zone), not holds


def _edges_at(clock: datetime) -> list[float]:
    """Return when the clock shows a time, and when it jumps over it in either direction."""
    early, late = sorted(int(clock.replace(fold=fold).timestamp()) for fold in (0, 1))
    if early == late:
        return [early]
    offset = datetime.fromtimestamp(early, clock.tzinfo).utcoffset()
    jump = next(
        moment
        for moment in range(early, late + 1, 60)
        if datetime.fromtimestamp(moment, clock.tzinfo).utcoffset() != offset
    )
    return [early, jump, late]
