"""Plants steps and drifts, each as long ago as it takes to be noticeable.

That is a week, or else the first day on which the change is six standard errors for someone who
is told its day, its shape, the sensor's season and its true noise, holidays and all.
"""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import accumulate
import math
from random import Random
from statistics import fmean, pvariance
from typing import NamedTuple

from .home import Home, Sensor

STANDARD_ERRORS = 6
_WEEK, _MOST_DAYS, _LEAST_BEFORE = 7, 120, 14
_YEAR = 365


class Planted(NamedTuple):
    """A change by a share of the level: at once, or for each day."""

    is_step: bool
    size: float
    days_ago: int

    def applied(self, daily: dict[int, float]) -> dict[int, float]:
        return {day: value * max(0, 1 + self.share_on(day)) for day, value in daily.items()}

    def share_on(self, day: int) -> float:
        days = day + self.days_ago + 1
        return 0 if days <= 0 else self.size * (1 if self.is_step else days)


def draw(home: Home, sensor: Sensor, *, is_step: bool) -> Planted | None:
    """Return a change that the noise lets show within the home's past, if this one does."""
    # Without a year nothing tells a change from the season, and weather has no level to change.
    if sensor.name in ("gas", "outdoors", "solar") or (sensor.season and home.past_days < _YEAR):
        return None
    random = Random(f"change {home.seed} {sensor.name} {is_step}")
    size = math.exp(random.uniform(math.log(0.1), 0)) / (1 if is_step else 40)
    size *= -0.6 if random.random() < 0.3 else 1
    past = min(home.past_days, 426) - 1
    for days in range(_WEEK, min(_MOST_DAYS, past - _LEAST_BEFORE) + 1):
        shape = [Planted(is_step, size, days).share_on(day) for day in range(-past, 0)]
        signal = past * pvariance(shape) if is_step or min(shape) > -1 else 0
        length = min(days, past - days) if is_step else days // 2
        if signal >= STANDARD_ERRORS**2 * _long_run_variance(sensor, length):
            return Planted(is_step, size, days)
    return None


@cache
def _long_run_variance(sensor: Sensor, days: int) -> float:
    """Return the variance of a mean of so many days, times their number, in shares of the level."""
    sums = _sums(sensor)
    return pvariance([b - a for a, b in zip(sums, sums[days:], strict=False)][::3]) / days


@cache
def _sums(sensor: Sensor) -> list[float]:
    """Return the running total of thirty years, less their season and their weekly rhythm."""
    home = Home(0, datetime(2026, 1, 1, tzinfo=UTC), 30 * _YEAR)
    values = list(home.daily(replace(sensor, season=0)).values())
    level, weekdays = fmean(values), [fmean(values[day::_WEEK]) for day in range(_WEEK)]
    return list(accumulate((it - weekdays[at % _WEEK]) / level for at, it in enumerate(values)))
