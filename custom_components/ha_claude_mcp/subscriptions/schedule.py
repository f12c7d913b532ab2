"""`at`: times of day on some weekdays, or one date and time. And `quiet_hours`."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
import math

import voluptuous as vol

from homeassistant.util.dt import get_default_time_zone

from ..common.calendar_words import WEEKDAYS
from ..common.clock import DAY
from ..common.errors import quote
from ..common.hours import Hours
from ..common.text import Text
from ..common.times import (
    DAY_MINUTES,
    local_iso,
    minute_of_day,
    moment_in,
    time_of_day_text,
)


def stored_time(text: str) -> str:
    """Validate one item of `at`, and return it as 07:00, or as a date and time with its offset."""
    if ":" in text and (moment := moment_in(text)) is not None:
        return local_iso(moment, datetime.fromisoformat(text).tzinfo or get_default_time_zone())
    minute = minute_of_day(text)
    if minute is None or minute == DAY_MINUTES:
        raise vol.Invalid(Text("field.not_time_of_day", value=quote(text)))
    return time_of_day_text(minute)


def ending_hours(text: str) -> str:
    """Refuse `quiet_hours` that never end."""
    if Hours.parse(text).seconds == DAY:
        raise vol.Invalid(Text("field.quiet_all_day"))
    return text


@dataclass(frozen=True, slots=True)
class Schedule:
    """Local times on some weekdays. With no weekday named, it is every day."""

    times: tuple[str, ...]
    days: tuple[str, ...]

    def next_after(self, moment: float, zone: tzinfo) -> float:
        """Return the first time after a moment, which is infinity once the one date has passed.

        A time that a clock change repeats comes once, and one that it skips comes an hour late.
        """
        if (only := moment_in(self.times[0])) is not None:
            return only if only > moment else math.inf
        today = datetime.fromtimestamp(moment, zone).date()
        dates = (today + timedelta(days=offset) for offset in range(-1, 9))
        return min(due for day in dates for due in self._on(day, zone) if due > moment)

    def _on(self, day: date, zone: tzinfo) -> list[float]:
        if self.days and WEEKDAYS[day.weekday()] not in self.days:
            return []
        clocks = map(time.fromisoformat, self.times)
        return [datetime.combine(day, clock, zone).timestamp() for clock in clocks]
