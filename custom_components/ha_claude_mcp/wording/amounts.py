"""Times, durations and bounds, as values for a text."""

from collections.abc import Callable
from datetime import datetime
import time

from homeassistant.util import dt as dt_util

from ..common.calendar_words import date_text
from ..common.text import Text, joined
from ..home.conditions import Threshold

_UNITS = {
    "duration.days": 86400,
    "duration.hours": 3600,
    "duration.minutes": 60,
    "duration.seconds": 1,
}
# From here on, nobody counts the seconds.
_ROUND_FROM_SECONDS = 120


def clock_time(moment: float, *, with_date: bool = False) -> str:
    """Return the local time, with the date unless that is today's."""
    zone = dt_util.get_default_time_zone()
    local, now = (datetime.fromtimestamp(value, zone) for value in (moment, time.time()))
    if with_date:
        return dated(local)
    clock = f"{local:%H:%M}"
    is_today = local.date() == now.date()
    return clock if is_today else Text("time.on_other_day", date=date_text(local), clock=clock)


def date_and_time(moment: float) -> str:
    """Return a state that is a time. Today's needs no date, and a whole day's no time."""
    local = datetime.fromtimestamp(moment, dt_util.get_default_time_zone())
    if f"{local:%H:%M}" == "00:00":
        return date_text(local)
    return clock_time(moment, with_date=local.date() != dt_util.now().date())


def dated(local: datetime) -> str:
    """Return a date with its time."""
    return Text("time.on_date", date=date_text(local), clock=f"{local:%H:%M}")


def exact_duration(seconds: int) -> str:
    """Return a duration that someone set. It is empty for 0."""
    parts = []
    for key, length in _UNITS.items():
        count, seconds = divmod(seconds, length)
        if count:
            parts.append(Text(key, count=count))
    return joined(" ", parts)


def rounded_duration(seconds: float) -> str:
    """Return a duration that was measured, rounded as people would."""
    step = 60 if seconds >= _ROUND_FROM_SECONDS else 1
    return exact_duration(max(1, round(seconds / step) * step))


def bounds(threshold: Threshold, amount: Callable[[float], str] = str) -> str:
    """Return `above` and `below`. `amount` words each number."""
    limits = {"bound.above": threshold.above, "bound.below": threshold.below}
    return joined(
        Text("bound.and" if threshold.is_range else "bound.or"),
        (Text(key, bound=amount(limit)) for key, limit in limits.items() if limit is not None),
    )
