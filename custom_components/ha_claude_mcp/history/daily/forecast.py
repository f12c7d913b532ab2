"""Forecasts an amount for the days and hours to come, from those that have been. No I/O."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date
import math
from statistics import fmean, linear_regression, median, pvariance
from typing import NamedTuple

from .days import ByDay
from .robust import WEEK, detrended, long_run_variance, weekday_effects, winsorized
from .shape import DIP_DAYS, YEAR, Shape, trend_of

LEAST_DAYS = 3
# The days that show a figure's noise and its weekly rhythm.
PAST_DAYS = 56
# A forecast reaches at most so many times as far ahead as its past reaches back.
_MOST_REACH = 6
# Beyond so many days, the season matters.
SEASON_DAYS = 10
_LEVEL_DAYS, _SEASON_LEVEL_DAYS = 14, 42
_LEAST_ALIKE = 6
_SLOPE_SHARE = 0.7
_KNOWN_SHARE = 0.75
_MOST_SPIKES = 0.02
# By how much a level may wander in a month, with and without last year to go by.
_WANDER, _BLIND_WANDER = 0.04, 0.07
# Heating and solar power move far more, and not even their direction is known for long.
_WEATHER_WANDER, _WEATHER_DAYS = 0.35, 62
# Weather passes within so many days, and a new appliance stays.
_FADING_DAYS = 45


class Forecast(NamedTuple):
    """An amount and its variance."""

    amount: float
    variance: float
    has_season: bool = False


def forecast_days(past: ByDay, ahead: Sequence[int], *, follows_weather: bool) -> Forecast | None:
    """Return the sum of some whole days to come, or None if there is too little to go by."""
    if len(past) < max(LEAST_DAYS, len(ahead) / _MOST_REACH):
        return None
    last = max(past)
    reach = ahead[-1] - last
    season = _Season.of(past, ahead) if reach > SEASON_DAYS else None
    if follows_weather and not season and reach > _WEATHER_DAYS:
        return None
    span = max(_LEVEL_DAYS, min(reach, _SEASON_LEVEL_DAYS) if season else reach)
    days = _latest(past, max(PAST_DAYS, span))
    effects = weekday_effects(days, [past[day] for day in days])
    # Spikes that come again are on the next bill too.
    values = winsorized([past[day] - effects[day % WEEK] for day in days], _MOST_SPIKES)
    count, number = len(_latest(past, span)), len(ahead)
    level = fmean(values[-count:])
    trend, shift = trend_of({day: past[day] for day in days}, is_use=True), 0.0
    seen = sum(day >= trend.since for day in days) if trend.since else count
    before, now = trend.before, trend.now
    if before is not None and now is not None and seen < count and not trend.per_day:
        # The new level may stay or go, so the range covers both. A sure one counts for a while.
        shift = now - level
        may_be_holiday = now < before and seen < DIP_DAYS
        if may_be_holiday and abs(values[-1] - before) < abs(values[-1] - now):
            level = before
        elif trend.shape is Shape.STEP and number <= _MOST_REACH * seen and not may_be_holiday:
            level, count = now, seen
    if trend.lately is not None:
        shift = max(shift, trend.lately - level, key=abs)
    slope, residuals = linear_regression(days, values).slope, detrended(days, values)
    noise = long_run_variance(residuals, min(number, _LEVEL_DAYS))
    # A few days understate it.
    noise *= (len(days) + 3) / (len(days) - 2)
    distance = fmean(ahead) - fmean(days[-count:])
    if season:
        mean, doubt = season.applied(level, days[-count:], noise)
        wander = _WANDER * mean * math.sqrt(min(distance / 30, 2))
    else:
        # The recent slope may go on, or a season may turn it.
        mean, doubt = level, _SLOPE_SHARE * slope * min(distance, _FADING_DAYS)
        share = _WEATHER_WANDER if follows_weather else _BLIND_WANDER
        wander = share * level * math.sqrt(min(distance / 30, 6))
    amount = number * mean + sum(effects[day % WEEK] for day in ahead)
    variance = number * noise + number**2 * (noise / count + doubt**2 + wander**2 + shift**2)
    return Forecast(amount, variance, has_season=season is not None)


def _latest(past: ByDay, span: int) -> list[int]:
    """Return the known days among the last so many, and enough to go by."""
    days = list(past)
    return days[min(bisect_right(days, days[-1] - span), len(days) - LEAST_DAYS) :]


def forecast_part(past: ByDay, day: int) -> Forecast | None:
    """Return the amount of a part of a day, from the same hours of earlier days of its kind."""
    samples = _alike(past, day)
    if len(samples) < LEAST_DAYS:
        return None
    recent = samples[-WEEK:]
    mean = (fmean(recent) + fmean(samples)) / 2
    # A few weeks seldom hold the odd days that a year has.
    variance = pvariance(samples, mean) * (len(samples) + 12) / len(samples)
    # What both of the last two days show may be the new level.
    shift = median([0, *(past[it] - median(_alike(past, it)) for it in list(past)[-2:])])
    return Forecast(mean, max(variance, shift**2))


def _alike(past: ByDay, day: int) -> list[float]:
    """Return the figures of the weekdays or of the weekends, or all if those are too few."""
    alike = [value for it, value in past.items() if _is_weekend(it) == _is_weekend(day)]
    return alike if len(alike) >= _LEAST_ALIKE else list(past.values())


def _is_weekend(day: int) -> bool:
    return date.fromordinal(day).isoweekday() > 5


class _Season(NamedTuple):
    """What last year says of the days to come."""

    past: ByDay
    ahead: Sequence[int]
    mean: float

    @classmethod
    def of(cls, past: ByDay, ahead: Sequence[int]) -> _Season | None:
        mean = _year_before(past, ahead)
        return None if mean is None else cls(past, ahead, mean)

    def applied(self, level: float, days: Sequence[int], noise: float) -> tuple[float, float]:
        """Return the mean of the days to come, given that of some recent ones, and its doubt."""
        if (then := _year_before(self.past, days)) is None:
            return self.mean, math.hypot(math.sqrt(noise / len(self.ahead)), 0.1 * self.mean)
        # Last year's rise counts as far as it stands out from noise.
        rise = self.mean - then
        chance = noise * (1 / len(days) + 1 / len(self.ahead))
        weight = rise**2 / (rise**2 + chance) if rise else 0
        usual = then + weight * rise
        # A little summer gas more or less says nothing of the winter.
        scale = min(1, abs(usual / then)) if then else 1
        gap = (level - then) * scale
        lasting = 0.5 + 0.5 * math.exp(-(fmean(self.ahead) - days[-1]) / _FADING_DAYS)
        # No two winters are alike, though long spans are more so.
        odd = 0.2 * min(1, _FADING_DAYS / len(self.ahead))
        doubt = math.hypot((1 - lasting) * gap, odd * weight * rise, math.sqrt(weight * chance / 2))
        return usual + lasting * gap, doubt


def _year_before(past: ByDay, days: Sequence[int]) -> float | None:
    """Return the mean of the same days in the latest year that has been, if most are known."""
    last = max(past)
    earlier = (day - YEAR * max(1, math.ceil((day - last) / YEAR)) for day in days)
    known = [past[day] for day in earlier if day in past]
    return fmean(known) if len(known) >= _KNOWN_SHARE * len(days) else None
