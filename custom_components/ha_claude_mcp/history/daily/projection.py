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
from .coverage import LATE_SECONDS
from .days import ByDay, Calendar, Day, Hourly, days_touching
from .figure import Daily, DailyReader, follows_weather
from .forecast import PAST_DAYS, SEASON_DAYS, Forecast, forecast_days, forecast_part
from .shape import YEAR

# So many standard deviations hold the outcome eight or nine times in ten.
_RANGE = 1.4
_MOST_SECONDS = 2 * 366 * DAY
# Data may begin so much of the window late.
_LATE_SHARE = 0.02
_SAMPLE_DAYS = 28
# A forecast for longer than this says if it knows nothing of the season.
_BLIND_DAYS = 45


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
        if not rest.has_season and end - start > (SEASON_DAYS if by_weather else _BLIND_DAYS) * DAY:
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
    return forecast_part(samples, part.number)


def _estimate(so_far: float, rest: Forecast, pasts: list[Hourly]) -> Estimate:
    """Add a forecast to what is known. What has only ever gone one way will not turn back."""
    values = [value for past in pasts for value in past.values if value]
    least = 0 if min(values, default=0) >= 0 else -math.inf
    most = 0 if max(values, default=0) <= 0 else math.inf
    margin = _RANGE * math.sqrt(rest.variance)
    amounts = (rest.amount, rest.amount - margin, rest.amount + margin)
    return Estimate(*(so_far + max(least, min(most, amount)) for amount in amounts))
