"""`view=trend`: whether each entity's daily figure is changing, since when, and where it leads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
import math
from statistics import median
from typing import Self, override

from ...common.clock import DAY, HOUR
from ...common.text import listed
from ...common.validators import to_number
from ...home.access import Access
from ...home.conditions import Threshold
from ...home.states import says_low
from ...home.units import conversion
from ..caveats import SharedNotes
from ..daily.days import day_of, start_of
from ..daily.depletion import depletion_of, is_refilled
from ..daily.figure import MOST_SECONDS, Daily, DailyReader, Measure, follows_weather
from ..daily.robust import WEEK
from ..daily.shape import LEAST_DAYS, Shape, Trend, trend_of
from ..figures import shown_change, significant
from ..models import Estimate, Query, Target
from ..problems import Problem
from ..rank.order import Unit
from ..reader import HistoryReader, async_stream
from .base import WINDOW_ARGUMENTS, CellType, Column, Key, Portion, Shortlist, TableView

_MOST_NAMES = 4
# A figure that ends earlier than this says little of the present.
_STALE_DAYS = 8
# A drift is followed for so many times as long as it has been seen, and a battery for years.
_REACH = 3
_MOST_DAYS_AHEAD = 3650
_SOON = 30 * DAY
# In standard errors. The edge of a season is not so sharp a step.
_SHARP = 12
# A leap is so many times the largest move of so many days, and more than a coarse sensor's step.
_LEAP, _LEAP_DAYS, _LEAP_SHARE = 3, 28, 0.15
_EMPTY = Threshold(None, 0)
_ORDER = {Shape.SEASONAL: 3, Shape.STEADY: 4, Shape.UNCLEAR: 5}


@dataclass(frozen=True, slots=True, kw_only=True)
class _Row:
    id: str
    name: str
    trend: Trend
    unit: str | None = None
    device_class: str | None = None
    of: str | None = None
    # None if it has no daily figure.
    days: int | None = None
    since: float | None = None
    # Where the figure ends, if that is long before the window does.
    until: float | None = None
    has_bound: bool = False
    reaches: Estimate | None = None
    # The latest value, if it has leapt away from the trend.
    leapt_to: float | None = None
    partial_sources: Sequence[str] = ()
    is_use: bool = False
    is_level: bool = False
    may_be_season: bool = False
    # What takes the figure to watts.
    to_watts: float | None = None

    @property
    def percent(self) -> float | None:
        before, now = self.trend.before, self.trend.now
        if not self.is_use or now is None or not before or min(before, now) < 0:
            return None
        return significant(round(100 * (now / before - 1), 1), 3)

    def watts(self, value: float | None) -> float | None:
        return None if value is None or not self.to_watts else _shown(value * self.to_watts)

    def reaches_at(self, part: int) -> float | None:
        return self.reaches[part] if self.reaches and self.reaches[part] < math.inf else None


def _shown(value: float | None, digits: int = 4) -> float | None:
    return None if value is None else shown_change(value, digits)


class TrendView(TableView[_Row]):
    """The constructor reads the recorder, so it belongs on a database worker."""

    name = "trend"
    arguments = (*WINDOW_ARGUMENTS, "attribute", "state", "above", "below", "only_if", "group_by")
    # Two months more than a year, to set beside the same months of the year before.
    default_seconds = 426 * DAY
    columns = (
        Column("entity_id", lambda row: row.id),
        Column("name", lambda row: row.name, size=200),
        Column("unit", lambda row: row.unit, is_kept=True),
        Column("shape", lambda row: row.trend.shape.value),
        Column("before", lambda row: _shown(row.trend.before), CellType.READING, is_kept=True),
        Column("now", lambda row: _shown(row.trend.now), CellType.READING, is_kept=True),
        Column("since", lambda row: row.since, CellType.TIME, is_kept=True),
        Column("per_day", lambda row: _shown(row.trend.per_day, 3), CellType.NUMBER, is_kept=True),
        Column("reaches_at", lambda row: row.reaches_at(0), CellType.TIME, is_kept=True),
        Column("reaches_earliest", lambda row: row.reaches_at(1), CellType.TIME),
        Column("reaches_latest", lambda row: row.reaches_at(2), CellType.TIME),
        Column("percent", lambda row: row.percent, CellType.NUMBER),
        Column("before_watts", lambda row: row.watts(row.trend.before), CellType.NUMBER),
        Column("now_watts", lambda row: row.watts(row.trend.now), CellType.NUMBER),
        Column("days", lambda row: row.days, CellType.NUMBER),
        Column("may_be_season", lambda row: row.may_be_season or None, CellType.NUMBER),
        Column("of", lambda row: row.of, size=60),
        Column("until", lambda row: row.until, CellType.TIME),
    )

    @classmethod
    @override
    async def async_read(cls, access: Access, query: Query, portion: Portion) -> Self:
        query = replace(query, is_any_size=True)
        return await async_stream(access, query, partial(cls, portion=portion))

    def __init__(self, reader: HistoryReader, *, portion: Portion) -> None:
        super().__init__(reader.query, reader.selection)
        self._condition_notes = list(reader.only_if.caveats) if reader.only_if else []
        dailies, shortlist = DailyReader(reader), Shortlist[_Row](portion)
        targets = [
            it
            for it in reader.targets
            if _is_wanted(it) or self._says_low(it) or dailies.may_have_figure(it)
        ]
        for target in dailies.expect(targets):
            reader.budget.spend(0)
            is_wanted, daily = _is_wanted(target), dailies.read(target)
            row = self._row(target, daily) if isinstance(daily, Daily) else None
            if self._says_low(target):
                row = replace(row or _empty_row(target), reaches=self._already())
                shortlist.add(self._key(row), row)
            elif row and (is_wanted or _says_something(row)):
                shortlist.add(self._key(row), row)
            elif is_wanted and isinstance(daily, Problem):
                self.problems.append(daily)
            elif is_wanted:
                row = _empty_row(target)
                shortlist.add(self._key(row), row)
        self.rows = shortlist.rows()

    def _says_low(self, target: Target) -> bool:
        """Tell whether it is a battery with no level, which is due as soon as it says so."""
        state, listing = target.state, target.listing
        if not (state and listing) or self.query.attribute or self.query.states:
            return False
        is_current = state.last_changed_timestamp <= self.query.window.end
        return is_current and says_low(listing.class_meant, state.state)

    def _already(self) -> Estimate:
        return Estimate(self.query.window.end, math.inf, math.inf)

    def _row(self, target: Target, daily: Daily) -> _Row:
        window, by_day = self.query.window, daily.by_day
        device_class = target.class_meant
        is_own_mean = daily.measure is Measure.MEAN and not daily.is_use
        is_battery = is_own_mean and (
            "battery" in self.query.attribute and not daily.unit
            if self.query.attribute
            else device_class == "battery" and daily.unit == "%"
        )
        bound = target.threshold or (_EMPTY if is_battery else None)
        sign = -1 if bound and bound.below is None and not is_battery else 1
        if is_level := is_battery or (is_own_mean and is_refilled(by_day, sign)):
            trend, seen_at = self._depletion(target, daily, sign, is_battery=is_battery)
            since = trend.since and trend.since * DAY - HOUR / 2
        else:
            trend = trend_of(by_day, is_use=daily.is_use)
            seen_at = start_of(max(by_day), window.zone) + DAY / 2 if by_day else window.end
            since = trend.since and start_of(int(trend.since), window.zone)
        is_stale = seen_at < window.end - _STALE_DAYS * DAY
        reach = _MOST_DAYS_AHEAD if is_level or not since else _REACH * (seen_at - since) / DAY
        is_heading = bound or (is_own_mean and trend.per_day)
        leapt_to = _leapt_to(daily, trend, self._live(target, daily)) if is_heading else None
        is_current = not is_stale and leapt_to is None
        # The season can also bring a step, as when the heating comes on.
        is_off = not (trend.before and trend.now)
        is_gradual = trend.per_day is not None or (
            trend.clarity and (follows_weather(target) or is_off or trend.clarity < _SHARP)
        )
        return _Row(
            id=target.id,
            name=daily.name,
            trend=trend,
            unit=daily.daily_unit,
            device_class=device_class,
            of=daily.of,
            days=len(by_day),
            since=since,
            until=self._midnight(seen_at + DAY) if is_stale else None,
            has_bound=bound is not None,
            reaches=self._reaches(trend, bound, seen_at, reach) if bound and is_current else None,
            leapt_to=leapt_to,
            partial_sources=daily.partial_sources,
            is_use=daily.is_use,
            is_level=is_level,
            may_be_season=bool(is_gradual) and not (is_level or trend.has_year),
            to_watts=self._to_watts(daily),
        )

    def _live(self, target: Target, daily: Daily) -> tuple[float, float] | None:
        """Return the present reading with its time. Statistics do not know of the last hour."""
        if not (state := target.state) or self.query.attribute or daily.of:
            return None
        moment, value = state.last_changed_timestamp, to_number(state.state)
        return (moment, value) if value is not None and moment < self.query.window.end else None

    def _depletion(
        self, target: Target, daily: Daily, sign: int, *, is_battery: bool
    ) -> tuple[Trend, float]:
        """Return how a level has run down since its last refill, and when it was last seen."""
        window, points = self.query.window, daily.hours.known()
        if self.query.has_hours or self.query.only_if:
            noon = DAY / 2 + HOUR / 2
            points = [(start_of(day, window.zone) + noon, it) for day, it in daily.by_day.items()]
        elif (live := self._live(target, daily)) and points and points[-1][0] < live[0]:
            points.append(live)
        if not points:
            return Trend(shape=Shape.UNCLEAR), window.end
        levels = [sign * value for _, value in points]
        full = 100 if is_battery else max(levels) - min(levels)
        trend = depletion_of([moment / DAY for moment, _ in points], levels, full)
        return replace(
            trend,
            shape=Shape.RISING if sign < 0 and trend.per_day else trend.shape,
            before=trend.before and sign * trend.before,
            now=trend.now and sign * trend.now,
            per_day=trend.per_day and sign * trend.per_day,
            rates=(sign * trend.rates[0], sign * trend.rates[1]),
        ), points[-1][0]

    def _reaches(
        self, trend: Trend, bound: Threshold, seen_at: float, most_days: float
    ) -> Estimate | None:
        """Return when a trend will pass a bound. The latest moment may be never."""
        now, rate, end = trend.now, trend.per_day, self.query.window.end
        latest = now if trend.lately is None else trend.lately
        if latest is not None and (bound.holds(latest) or (bound is _EMPTY and latest <= 0)):
            return self._already()
        if now is None or not rate or trend.has_season or trend.lately is not None:
            return None
        ahead = [abs(edge - now) for edge in bound.bounds if (edge - now) / rate >= 0]
        if not ahead or min(ahead) / abs(rate) > most_days:
            return None

        def when(distance: float, pace: float) -> float:
            if (days := distance / abs(pace)) > 2 * _MOST_DAYS_AHEAD:
                return math.inf
            moment = seen_at + days * DAY
            return max(end, self._midnight(moment) if days > 3 else moment - moment % HOUR)

        way, (slow, fast) = min(ahead), trend.rates
        return Estimate(
            when(way, rate), when(max(0, way - trend.margin), fast), when(way + trend.margin, slow)
        )

    def _midnight(self, moment: float) -> float:
        zone = self.query.window.zone
        return start_of(day_of(moment, zone), zone)

    def _to_watts(self, daily: Daily) -> float | None:
        hours, to_watt_hours = self.query.hours, conversion(daily.unit, "Wh")
        if not (hours and to_watt_hours) or daily.measure is not Measure.USE or self.query.only_if:
            return None
        return (to_watt_hours(1) or 0) * HOUR / hours.seconds

    def _key(self, row: _Row) -> Key:
        """Put first what is due soon, then the clearest changes, and then what runs down."""
        if row.reaches:
            is_urgent = self.query.threshold or row.reaches.value < self.query.window.end + _SOON
            rank, place = 0 if is_urgent else 2, row.reaches.value / 1e11
        elif row.trend.clarity or row.trend.lately is not None:
            rank, place = 1, 1 / (2 + row.trend.clarity)
        else:
            rank, place = _ORDER.get(row.trend.shape, 2), 0.5 + 0.5 / (2 + (row.days or 0))
        return rank + place, row.id

    @override
    def unit_of(self, row: _Row) -> Unit:
        return Unit(row.unit, row.device_class)

    @override
    def notes(self, page: list[_Row]) -> Iterator[str]:
        yield from self._condition_notes
        window = self.query.window
        if window.end - window.start > MOST_SECONDS:
            yield "Only the last ten years were read."
        if not self.rows.count and any(isinstance(it, Target) for it in self.selection.items):
            yield "Nothing that was selected has a figure for a whole day in this window."
        if any(row.may_be_season for row in page):
            yield "may_be_season: under a year is known, so the change may be only the season."
        # Beside rows that answer the question, `days` says enough of those that cannot.
        short = [it.days < LEAST_DAYS and not it.is_level for it in page if it.days is not None]
        if short and all(short):
            yield f"A trend takes {LEAST_DAYS} whole days, and fewer are known."
        notes = SharedNotes()
        for row in page:
            notes.add(row.id, self._notes_on(row))
        yield from notes.written(among=len(page), most_named=_MOST_NAMES)

    def _notes_on(self, row: _Row) -> Iterator[str]:
        trend = row.trend
        if row.days is None and not row.reaches:
            yield "No daily figure: give a state that it has had, or an attribute that is a number."
        if trend.lately is not None and trend.clarity:
            yield f"The last days stand out, at {_shown(trend.lately)}: too few to call a step."
        elif trend.lately is not None:
            yield "now is of the last days, which stand out. It is too soon to call that a step."
        elif trend.shape is Shape.UNCLEAR and row.since and not row.is_level:
            yield "It has fallen, but it has done so before and come back, as for a holiday."
        if row.partial_sources and trend.shape is not Shape.STEADY:
            named = listed(row.partial_sources, limit=_MOST_NAMES)
            yield f"Only a part of the time has data of {named}, which may look like a change."
        if trend.has_season and trend.before is None:
            yield "The same days a year earlier are not known, so there is no before."
        elif trend.has_season:
            yield "It follows the year, so before is of the same days a year earlier."
        if row.until:
            yield "Its figures end at until, so now is of that time."
        elif row.leapt_to is not None:
            yield f"It has just gone to {_shown(row.leapt_to)}, so now is outdated: no reaches_at."
        elif row.reaches and row.reaches.low == math.inf:
            yield "It is at or past the bound already."
        elif row.has_bound and not row.reaches and row.days and trend.shape is not Shape.STEADY:
            yield "No reaches_at: it is not clearly heading there, or that is too far off to tell."


def _leapt_to(daily: Daily, trend: Trend, live: tuple[float, float] | None) -> float | None:
    """Return the latest value if it is far from a trend's `now`, as after a refill today."""
    values, swing = list(daily.by_day.values()), 0.0
    if not daily.is_use and (points := daily.hours.known()):
        # By the same hour of each day, so that a daily rhythm is no leap.
        last = points[-1][0]
        values = [value for moment, value in points if not round(last - moment) % DAY]
        values[-1] = live[1] if live and live[0] > last else values[-1]
        # A shower can come at any hour.
        days = list(batched((value for _, value in points[-WEEK * 24 :]), 24, strict=False))
        swing = median(max(day) - min(day) for day in days)
    # Over two days, since a refill may have come just before the same hour yesterday.
    moves = [abs(later - earlier) for earlier, later in zip(values, values[2:], strict=False)]
    if trend.now is None or len(moves) < WEEK:
        return None
    least = max(
        _LEAP * max(swing, *moves[-_LEAP_DAYS:-2]), _LEAP_SHARE * (max(values) - min(values))
    )
    return values[-1] if min(moves[-1], abs(values[-1] - trend.now)) > least else None


def _empty_row(target: Target) -> _Row:
    named = target.listing or target.group
    name = named.name if named else target.id
    return _Row(id=target.id, name=name, trend=Trend(shape=Shape.UNCLEAR))


def _is_wanted(target: Target) -> bool:
    """Tell whether a target has a row even if there is nothing to say of it."""
    return target.is_named or target.group is not None


def _says_something(row: _Row) -> bool:
    """Tell whether a row that a pattern swept up has a figure, and one that was ever above zero."""
    trend = row.trend
    return trend.now is not None and bool(trend.now or trend.before or row.is_level)
