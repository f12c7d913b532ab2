"""Forecasts what a meter will have counted when a window that is under way has ended."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
import math

from ...common.clock import DAY, HOUR
from ..caveats import Caveat
from ..models import EntityHistory, Estimate, MeterSummary, Origin, Projection, Query, Target
from ..reader import HistoryReader
from .days import ByDay, Calendar, Day, Hourly, days_touching
from .figure import Daily, DailyReader, follows_weather
from .forecast import PAST_DAYS, SEASON_DAYS, Forecast, forecast_days, forecast_part
from .robust import WEEK
from .shape import YEAR

# So many standard deviations hold the outcome eight or nine times in ten.
_RANGE = 1.4
_MOST_SECONDS = 2 * 366 * DAY
# Data may begin so much of the window late.
_LATE_SHARE = 0.02
_SAMPLE_DAYS = 28
_LEAST_ALIKE = 6
# A forecast for longer than this says if it knows nothing of the season.
_BLIND_SECONDS = 45 * DAY
_TOO_LITTLE = "No forecast: too few whole days are known for one that reaches so far."


def with_projection(reader: HistoryReader, target: Target, history: EntityHistory) -> EntityHistory:
    """Return an entity's history with `projected`, if the query ends in the future. Blocks."""
    query, series, end = reader.query, history.series, reader.query.future_end
    if not (end and series and isinstance(series.summary, MeterSummary)) or series.is_price:
        return history
    if note := _obstacle(query, history, end):
        history.caveats.add(Caveat.PROJECTION, note)
        return history
    cost = history.cost.amount if history.cost else None
    pasts = list(_pasts(reader, target, end, with_cost=cost is not None))
    start = _counted_until(query, history)
    by_weather = follows_weather(target)
    forecast = partial(_forecast, query, start=start, end=end, by_weather=by_weather)
    use = forecast([past.hours for past in pasts])
    if use is None:
        history.caveats.add(Caveat.PROJECTION, _TOO_LITTLE)
        return history
    if not use.has_season and end - start > (SEASON_DAYS * DAY if by_weather else _BLIND_SECONDS):
        note = "projected goes by recent use alone: there is no earlier year to show the season."
        history.caveats.add(Caveat.PROJECTION, note)
    costs = [past.costs for past in pasts if past.costs]
    money = forecast(costs) if cost is not None else None
    projected = Projection(
        change=_estimate(series.summary.change, use, [past.hours for past in pasts]),
        cost=_estimate(cost, money, costs) if money and cost is not None else None,
    )
    return replace(history, projected=projected)


def _obstacle(query: Query, history: EntityHistory, end: float) -> str | None:
    start = query.window.start
    if query.only_if:
        return "No forecast: nothing tells when only_if will hold."
    if end - query.window.end > _MOST_SECONDS:
        return "No forecast: the window ends more than two years from now."
    if history.coverage.start - start > max(HOUR, _LATE_SHARE * (end - start)):
        return "No forecast: the window's beginning is not known."
    if _counted_until(query, history) < query.window.end - 2 * WEEK * DAY:
        return "No forecast: it has given no readings for weeks."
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
    recent = window.end - max(PAST_DAYS * DAY, min(ahead, YEAR * DAY)) - DAY
    spans = [(recent, window.end)]
    if ahead > (SEASON_DAYS - 1) * DAY:
        first, last = window.end - (YEAR + PAST_DAYS + 2) * DAY, end - (YEAR - 1) * DAY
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
    """Forecast some hours of a day by the same hours of recent days, of its kind if possible."""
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
    alike = [it for day, it in samples.items() if _is_weekend(day) == _is_weekend(part.number)]
    return forecast_part(alike if len(alike) >= _LEAST_ALIKE else list(samples.values()))


def _is_weekend(day: int) -> bool:
    return datetime.fromordinal(day).isoweekday() > 5


def _estimate(so_far: float, rest: Forecast, pasts: list[Hourly]) -> Estimate:
    """Add a forecast to what is known. What has only ever gone one way will not turn back."""
    values = [value for past in pasts for value in past.values if value]
    least = 0 if min(values, default=0) >= 0 else -math.inf
    most = 0 if max(values, default=0) <= 0 else math.inf
    margin = _RANGE * math.sqrt(rest.variance)
    amounts = (rest.amount, rest.amount - margin, rest.amount + margin)
    return Estimate(*(so_far + max(least, min(most, amount)) for amount in amounts))
