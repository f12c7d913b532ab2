"""Times, durations and bounds in the home's language."""

from datetime import datetime
import time

from homeassistant.util import dt as dt_util

from ...home.conditions import Threshold
from .phrases import phrase
from .spacing import joined

_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))
# From here on, nobody counts the seconds.
_ROUND_FROM_SECONDS = 120


def clock_time(moment: float, *, with_date: bool = False) -> str:
    """Return the local time, with the date unless that is today's."""
    zone = dt_util.get_default_time_zone()
    local, now = (datetime.fromtimestamp(value, zone) for value in (moment, time.time()))
    return local.strftime("%Y-%m-%d %H:%M" if with_date or local.date() != now.date() else "%H:%M")


def duration_words(language: str, seconds: int) -> str:
    """Return an exact duration, or nothing for none."""
    parts = []
    for unit, length in _UNITS:
        count, seconds = divmod(seconds, length)
        if count:
            parts.append(phrase(language, unit, count=count))
    return " ".join(parts)


def elapsed_words(language: str, seconds: float) -> str:
    """Return a measured duration, rounded as people would."""
    step = 60 if seconds >= _ROUND_FROM_SECONDS else 1
    return duration_words(language, max(1, round(seconds / step) * step))


def bounds_words(language: str, threshold: Threshold, unit: str = "") -> str:
    """Return `above` and `below`."""
    bounds = {"above": threshold.above, "below": threshold.below}
    words = [
        phrase(language, key, bound=f"{bound} {unit}".rstrip())
        for key, bound in bounds.items()
        if bound is not None
    ]
    return joined(language, phrase(language, "and" if threshold.is_range else "or"), words)
