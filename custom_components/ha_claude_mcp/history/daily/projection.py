"""Forecasts what a meter will have counted when a window that is under way has ended."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
import math
from statistics import fmean, linear_regression, median, pvariance
from typing import NamedTuple

from ...common.clock import DAY, HOUR
from ..caveats import Caveat
from ..models import EntityHistory, Estimate, MeterSummary, Origin, Projection, Query, Target
from ..reader import HistoryReader
from .days import LATE_SECONDS, ByDay, Calendar, Day, Hourly, days_touching
from .figure import Daily, DailyReader, follows_weather
from .robust import WEEK, detrended, long_run_variance, weekday_effects, winsorized
from .shape import DIP_DAYS, YEAR, Shape, trend_of

# So many standard deviations hold the outcome eight or nine times in ten.
_RANGE = 1.4
_MOST_SECONDS = 2 * 366 * DAY
# Data may begin so much of the window late.
_LATE_SHARE = 0.02
_SAMPLE_DAYS = 28
# A forecast for longer than this says if it knows nothing of the season.
_BLIND_DAYS = 45

_LEAST_DAYS = 3
# The days that show a figure's noise and its weekly rhythm.
_PAST_DAYS = 56
# A forecast reaches at most so many times as far ahead as its past reaches back.
_MOST_REACH = 6
# Beyond so many days, the season matters.
_SEASON_DAYS = 10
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


def with_projection(reader: HistoryReader, target: Target, history: EntityHistory) -> EntityHistory:
    """Return an entity's history with `projected`, if the query ends in the future. Blocks."""
    query, end = reader.query, reader.query.future_end
    # With `between` or `days`, none of the time so far may have counted.
    is_empty = reader.only_if is not None and not reader.only_if.seconds
    change, cost = _so_far(history, is_empty=is_empty)
    if end is None or (change is None and cost is None):
        return history
    note = partial(history.caveats.add, Caveat.PROJECTION)
    if obstacle := _obstacle(query, history, end):
        note(f"No forecast: {obstacle}.")
        return history
    pasts = list(_pasts(reader, target, end, with_cost=cost is not None))
    start, by_weather = _counted_until(query, history), follows_weather(target)

    def estimate(so_far: float | None, hours: list[Hourly]) -> Estimate | None:
        if so_far is None:
            return None
        if (rest := _forecast(query, hours, start=start, end=end, by_weather=by_weather)) is None:
            return None
        if (
            not rest.has_season
            and end - start > (_SEASON_DAYS if by_weather else _BLIND_DAYS) * DAY
        ):
            note("projected goes by recent use alone: no earlier year shows the season.")
        return _estimate(so_far, rest, hours)

    use = estimate(change, [past.hours for past in pasts])
    money = estimate(cost, [past.costs for past in pasts if past.costs])
    if not (use or money):
        note("No forecast: too few whole days are known for one that reaches so far.")
        return history
    return replace(history, projected=Projection(change=use, cost=money))


def _so_far(history: EntityHistory, *, is_empty: bool) -> tuple[float | None, float | None]:
    """Return the change and the cost. A power, or a group of unlike meters, has only a cost."""
    series, change, cost = history.series, None, None
    if series and series.counts_use:
        change = series.summary.change if isinstance(series.summary, MeterSummary) else None
        change = 0 if is_empty else change
    if history.cost:
        cost = 0 if is_empty else history.cost.amount
    return change, cost


def _obstacle(query: Query, history: EntityHistory, end: float) -> str | None:
    """Return why there can be no forecast, if there is a reason."""
    start, now = query.window.start, query.window.end
    slack = max(HOUR, _LATE_SHARE * (end - start))
    if query.only_if:
        return "nothing tells when only_if will hold"
    if end - now > _MOST_SECONDS:
        return "the window ends more than two years from now"
    if history.coverage.start - start > slack:
        return "the window's beginning is not known"
    if (until := _counted_until(query, history)) < now - 2 * LATE_SECONDS:
        return "it has given no readings for weeks"
    ends = [source.end for source in history.basis.sources if source.end] if history.basis else []
    if any(now - LATE_SECONDS < moment < until - slack for moment in ends):
        return "one of its sources is behind the others. Ask about each"
    return None


def _counted_until(query: Query, history: EntityHistory) -> float:
    """Return up to when the summary holds the use. Imported statistics may be days late."""
    coverage, end = history.coverage, query.window.end
    if history.gaps.unavailable:
        end = max(query.window.start, history.gaps.unavailable.time)
    return min(end, coverage.hourly_until or end) if coverage.origin is Origin.STATISTICS else end


def _pasts(
    reader: HistoryReader, target: Target, end: float, *, with_cost: bool
) -> Iterator[Daily]:
    """Yield the hours of the same time last year, if the season matters, and of recent weeks."""
    window = reader.query.window
    ahead = end - window.end
    recent = window.end - max(_PAST_DAYS * DAY, min(ahead, YEAR * DAY)) - DAY
    spans = [(recent, window.end)]
    if ahead > (_SEASON_DAYS - 1) * DAY:
        first, last = window.end - (YEAR + _PAST_DAYS + 2) * DAY, end - (YEAR - 1) * DAY
        spans = [(first, last), *spans] if last < recent else [(first, window.end)]
    for start, stop in spans:
        query = reader.query.plain(window=replace(window, start=start, end=stop))
        daily = DailyReader(reader.asking(query)).read(target, is_exact=with_cost)
        if isinstance(daily, Daily):
            yield daily


def _forecast(
    query: Query, pasts: list[Hourly], *, start: float, end: float, by_weather: bool
) -> Forecast | None:
    """Return the amount of [start, end): its whole days, and the parts at either end."""
    if not pasts:
        return None
    days = list(days_touching(query, start, end))
    whole = [day.number for day in days if start <= day.start and day.end <= end]
    parts = [
        _part(query, pasts[-1], Day(day.number, max(day.start, start), min(day.end, end)), start)
        for day in days
        if day.start < start or end < day.end
    ]
    if whole:
        by_day: ByDay = {}
        for past in pasts:
            earlier = days_touching(query, past.start, past.start + len(past.values) * HOUR)
            by_day |= Calendar(earlier, past.start).totals(past.values)
        parts.append(forecast_days(by_day, whole, follows_weather=by_weather))
    known = [part for part in parts if part]
    if len(known) < len(parts):
        return None
    return Forecast(
        sum(part.amount for part in known),
        sum(part.variance for part in known),
        any(part.has_season for part in known),
    )


def _part(query: Query, past: Hourly, part: Day, now: float) -> Forecast | None:
    """Forecast some hours of a day by the same hours of recent days."""
    zone = query.window.zone
    edges = [datetime.fromtimestamp(edge, zone) for edge in (part.start, part.end)]
    # A span of days keeps the time on the clock.
    earlier = (
        Day(
            day.number,
            *((edge + timedelta(day.number - part.number)).timestamp() for edge in edges),
        )
        for day in days_touching(query, now - _SAMPLE_DAYS * DAY, now)
    )
    samples = Calendar((day for day in earlier if day.end <= now), past.start).totals(past.values)
    return _forecast_part(samples, part.number)


def _estimate(so_far: float, rest: Forecast, pasts: list[Hourly]) -> Estimate:
    """Add a forecast to what is known. What has only ever gone one way will not turn back."""
    values = [value for past in pasts for value in past.values if value]
    least = 0 if min(values, default=0) >= 0 else -math.inf
    most = 0 if max(values, default=0) <= 0 else math.inf
    margin = _RANGE * math.sqrt(rest.variance)
    amounts = (rest.amount, rest.amount - margin, rest.amount + margin)
    return Estimate(*(so_far + max(least, min(most, amount)) for amount in amounts))


class Forecast(NamedTuple):
    """An amount and its variance."""

    amount: float
    variance: float
    has_season: bool = False


def forecast_days(past: ByDay, ahead: Sequence[int], *, follows_weather: bool) -> Forecast | None:
    """Return the sum of some whole days to come, or None if there is too little to go by."""
    if len(past) < max(_LEAST_DAYS, len(ahead) / _MOST_REACH):
        return None
    last = max(past)
    reach = ahead[-1] - last
    season = _Season.of(past, ahead) if reach > _SEASON_DAYS else None
    if follows_weather and not season and reach > _WEATHER_DAYS:
        return None
    span = max(_LEVEL_DAYS, min(reach, _SEASON_LEVEL_DAYS) if season else reach)
    days = _latest(past, max(_PAST_DAYS, span))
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
    return days[min(bisect_right(days, days[-1] - span), len(days) - _LEAST_DAYS) :]


def _forecast_part(past: ByDay, day: int) -> Forecast | None:
    """Return the amount of a part of a day, from the same hours of earlier days of its kind."""
    samples = _alike(past, day)
    if len(samples) < _LEAST_DAYS:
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
