"""Tells whether a daily figure is steady, has stepped, drifts or follows the year. No I/O."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import groupby
import math
from operator import sub
from statistics import fmean, linear_regression, median

from .change_point import LEAST_AFTER, LEAST_BEFORE, Baseline, Change
from .days import ByDay
from .robust import (
    WEEK,
    Numbers,
    detrended,
    long_run_variance,
    running_means,
    running_median,
    spread,
    weekday_effects,
    winsorized,
)

LEAST_DAYS = 14
# 52 weeks, so that weekdays line up.
YEAR = 364
_RECENT_DAYS = 28
# The best of hundreds of change points needs more standard errors than a single test does.
_SURE = 4.5
_SURE_WHEN_SHORT = 50
_DOUBTFUL_SHARE = 0.75
# What a season's four waves must explain, in long-run variances.
_SEASON_GAIN = 25
# A smaller share of a use is no change, however sure.
_LEAST_SHARE = 0.03
# A use is steady only if a change of this share would have shown.
_STEADY_SHARE = 0.2
_LEAST_INDEPENDENT_DAYS = 8
# A holiday lasts at most so many days, and lies so many standard deviations low.
DIP_DAYS, _DIP_SPREADS = 17, 2.5
# One odd day is a spike.
_LEAST_NEW_DAYS = 2
# How far off those lie from the last weeks, or from the last days, whose noise is less sure.
_NEW_SPREADS, _SUDDEN_SPREADS = 4, 12
# In standard errors: a second change, which is sought in many stretches, and the slope after it.
_SURE_TURN, _SURE_SLOPE = 7, 3


class Shape(StrEnum):
    """What a daily figure does."""

    STEADY = auto()
    RISING = auto()
    FALLING = auto()
    STEP = auto()
    SEASONAL = auto()
    UNCLEAR = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Trend:
    """A shape with its levels. Times are numbers of days."""

    shape: Shape
    before: float | None = None
    now: float | None = None
    since: float | None = None
    per_day: float | None = None
    # The slowest and the fastest that the drift may be, and how far `now` may be off.
    rates: tuple[float, float] = (0, 0)
    margin: float = 0
    # In standard errors.
    clarity: float = 0
    has_year: bool = False
    # `before` is of the same days a year earlier.
    has_season: bool = False
    # The level of the last few days, if they stand out. With no older change, so is `now`.
    lately: float | None = None


def trend_of(by_day: ByDay, *, is_use: bool) -> Trend:
    """Return what some days show. `is_use` says that a change may be judged in per cent."""
    days, values = list(by_day), list(by_day.values())
    if len(days) < LEAST_DAYS:
        return Trend(shape=Shape.UNCLEAR, now=fmean(values) if values else None)
    effects = weekday_effects(days, winsorized(values))
    levels = [value - effects[day % WEEK] for day, value in by_day.items()]
    values = winsorized(levels)
    dips = list(_dips(values))
    away = {at for dip, _ in dips for at in dip}
    kept = [at for at in range(len(days)) if at not in away]
    trend = _Series([days[at] for at in kept], [values[at] for at in kept], is_use=is_use).trend()
    if _is_another_dip(trend, days[-1], [depth for dip, depth in dips if dip.start]):
        trend = replace(trend, shape=Shape.UNCLEAR, per_day=None, clarity=0)
    trend = _just_moved(trend, by_day, values, levels) or trend
    # Taking out weekdays and following a line must not lead beyond what can be.
    floor = 0 if min(by_day.values()) >= 0 else -math.inf
    return replace(
        trend,
        before=trend.before and max(floor, trend.before),
        now=trend.now and max(floor, trend.now),
    )


def _dips(values: Numbers) -> Iterator[tuple[range, float]]:
    """Yield each run of low days that has ended, such as a holiday, and its depth."""
    if len(values) < 2 * LEAST_DAYS:
        return
    lacks = list(map(sub, running_median(values, DIP_DAYS), values, strict=True))
    noise, end = spread(lacks), 0
    for is_low, group in groupby(lacks, lambda lack: lack > _DIP_SPREADS * noise / 2):
        run = list(group)
        end += len(run)
        # In a short series, low days at the start may be all that there is before a step.
        is_inside = (len(run) < end or len(values) > 6 * DIP_DAYS) and end < len(values) - 1
        if is_low and is_inside and len(run) > 2 and fmean(run) > _DIP_SPREADS * noise > 0:
            yield range(end - len(run), end), fmean(run)


def _is_another_dip(trend: Trend, last_day: int, depths: list[float]) -> bool:
    """Tell whether a fall is as brief as a holiday so far, and like one that has passed."""
    if trend.since is None or trend.before is None or trend.now is None:
        return False
    fall = trend.before - trend.now
    return last_day - trend.since < DIP_DAYS and any(0 < fall < 1.5 * depth for depth in depths)


def _just_moved(trend: Trend, by_day: ByDay, tamed: Numbers, levels: Numbers) -> Trend | None:
    """Add the last few days if they are far off the trend, though too few for a step."""
    days, raw = list(by_day), list(by_day.values())
    first, since = max(0, len(days) - _RECENT_DAYS), bisect_left(days, trend.since or 0)
    # A young drift may have been fitted to these very days.
    rate = trend.per_day if trend.per_day and since <= first else 0
    for end in range(len(days) - LEAST_AFTER + 1, len(days) - _LEAST_NEW_DAYS + 1):
        weeks = first if trend.per_day else max(first, min(since, end - LEAST_BEFORE))
        # Noise may be as large as the level, and yet never have reached zero.
        has_stopped = not any(raw[end:]) and all(raw[first:end])
        for start, spreads in ((weeks, _NEW_SPREADS), (end - LEAST_AFTER, _SUDDEN_SPREADS)):
            usual = [tamed[at] + rate * (days[end] - days[at]) for at in range(start, end)]
            level = fmean(usual)
            limit = max(spreads * _deviation(usual), _LEAST_SHARE * abs(level))
            is_far = min(levels[end:]) > level + limit or max(levels[end:]) < level - limit
            is_sudden = 2 * abs(levels[end - 1] - level) < abs(levels[end] - level)
            # What runs only now and then is idle for days, and may run twice in a row.
            has_resumed = not any(raw[start:end]) and any(raw[first:start])
            if has_stopped or (is_far and is_sudden and not has_resumed):
                now = fmean(raw[end:])
                is_old = rate or (not trend.per_day and len(days) - since >= LEAST_DAYS)
                # A short trip must not hide an old change. A stop or a larger rise is the news.
                is_news = has_stopped or now > level + abs(level - (trend.before or 0))
                if trend.clarity and is_old and not is_news:
                    return replace(trend, lately=now)
                return Trend(shape=Shape.UNCLEAR, before=level, now=now, lately=now)
    return None


class _Series:
    """Days without their spikes and their weekly rhythm."""

    def __init__(self, days: Sequence[int], values: Numbers, *, is_use: bool) -> None:
        self._days = days
        self._values = values
        self._is_use = is_use
        self._recent = min(self._index(days[-1] - _RECENT_DAYS + 1), len(days) - LEAST_AFTER)
        self._recent = max(self._recent, len(days) // 2)
        # The last digits of a constant are no noise to measure a change by.
        self._least_variance = (1e-4 * max(map(abs, values))) ** 2 or 1e-30
        # The latest days can be set beside those of the year before.
        self._has_year = len(days) > 3 * LEAST_DAYS and self._year_before(self._recent) is not None
        self._sure = _SURE + _SURE_WHEN_SHORT / len(days)

    def trend(self) -> Trend:
        level = Baseline(self._days, self._values)
        change = level.best_change()
        if seasonal := self._season_with_change(change):
            found = self._with_season(seasonal)
            return self._turned(seasonal, found) or found
        if not (changed := self._changed(change)):
            found = self._unchanged(change, level.residuals)
            return self._turned(change, found) or found
        # The question is about the present, so a later change takes the place of an earlier one.
        has_room = change.is_step and len(self._days) - change.at >= 2 * LEAST_DAYS
        if has_room and (later := self._from(change.at).trend()).clarity:
            return replace(later, has_year=self._has_year)
        return self._turned(change, changed) or changed

    def _from(self, start: int) -> _Series:
        return _Series(self._days[start:], self._values[start:], is_use=self._is_use)

    def _turned(self, fit: Change, found: Trend) -> Trend | None:
        """Return the latest change of a figure that has had several, which no one fit follows."""
        if not (turns := list(self._turns(fit))):
            return None
        latest = max(at for _, at, _ in turns)
        clarity, at, change = max(it for it in turns if it[1] > latest - LEAST_AFTER)
        if found.has_season and self._is_of_season(at, change, found):
            return None
        turn = self._from(at - change.at)._after(change, clarity, found)
        return turn and replace(turn, has_year=self._year_before(at) is not None)

    def _turns(self, fit: Change) -> Iterator[tuple[float, int, Change]]:
        """Yield each step or bend in a line that beats a fit, with its clarity and its index."""
        size = count = len(self._days)
        # Some stretch up to the present holds the latest change alone.
        while size >= _RECENT_DAYS:
            line = Baseline(self._days[-size:], self._values[-size:], with_slope=True)
            change = line.best_change()
            gain = min(change.gain, _squares(fit.residuals[-size:]) - _squares(change.residuals))
            if change.at >= LEAST_BEFORE and gain > 0:
                variance = self._variance(change.residuals, min(size - change.at, _RECENT_DAYS))
                if (clarity := math.sqrt(gain / variance)) >= _SURE_TURN:
                    yield clarity, count - size + change.at, change
            size = 2 * size // 3

    def _after(self, change: Change, clarity: float, found: Trend) -> Trend | None:
        """Return what follows a step or a bend in a line."""
        days, values, at = self._days, self._values, change.at
        line = list(map(sub, values, change.residuals, strict=True))
        trend = Trend(shape=Shape.STEP, before=line[at - 1], since=days[at], clarity=clarity)
        if change.is_step:
            if len(days) - at >= LEAST_DAYS and (later := self._from(at).trend()).clarity:
                return later
            now = fmean(values[at:][-_RECENT_DAYS:])
            is_slight = self._is_use and abs(change.size) < _LEAST_SHARE * abs(now)
            return (
                replace(trend, now=now) if _lasts(change, change.size) and not is_slight else None
            )
        slope, error = self._slope(len(days) - at)
        if abs(slope) > abs(doubt := math.copysign(_SURE_SLOPE * error, slope)):
            return replace(
                trend,
                shape=Shape.RISING if slope > 0 else Shape.FALLING,
                now=line[-1],
                per_day=slope,
                rates=(slope - doubt, slope + doubt),
                margin=_deviation(change.residuals),
            )
        now = fmean(values[-LEAST_AFTER:])
        if found.shape is Shape.STEP and not found.has_season:
            return replace(found, now=now)
        return Trend(shape=Shape.UNCLEAR, before=trend.before, now=now)

    def _is_of_season(self, at: int, change: Change, found: Trend) -> bool:
        """Tell whether a turn is no more than the year's, as when the heating comes on."""
        if not change.is_step:
            gap = 0 if found.before is None or found.now is None else found.now - found.before
            return abs(gap) < _deviation(self._values)
        by_day = dict(zip(self._days, self._values, strict=True))
        days = [day for day in self._days[max(0, at - _RECENT_DAYS) :] if day - YEAR in by_day]
        if not days or days[0] >= self._days[at]:
            return False
        gaps = [by_day[day] - by_day[day - YEAR] for day in days]
        return 2 * _deviation(gaps) < _deviation([by_day[day] for day in days])

    def _season_with_change(self, plain: Change) -> Change | None:
        """Return the fit of a figure that follows the year, or None if it does not."""
        days = self._days
        if days[-1] - days[0] < YEAR - _RECENT_DAYS or len(days) <= 3 * LEAST_DAYS:
            return None
        change = Baseline(days, self._values, with_season=True).best_change()
        gain = _squares(plain.residuals) - _squares(change.residuals)
        is_clear = gain >= _SEASON_GAIN * self._variance(change.residuals, _RECENT_DAYS)
        return change if is_clear else None

    def _with_season(self, change: Change) -> Trend:
        found = self._changed(change, has_season=True)
        start = max(self._recent, change.at) if found else self._recent
        now, before = fmean(self._values[start:]), self._year_before(start)
        if found and before is not None:
            moved = change.size * (1 if change.is_step else self._days_since(change.at, start))
            if (now - before) / moved > 0.5:
                return replace(found, before=before, now=now, has_season=True)
        return Trend(
            shape=Shape.SEASONAL,
            before=self._year_before(self._recent),
            now=fmean(self._values[self._recent :]),
            has_year=self._has_year,
            has_season=True,
        )

    def _days_since(self, at: int, start: int) -> float:
        return min(YEAR, fmean(self._days[start:]) - self._days[at])

    def _changed(self, change: Change, *, has_season: bool = False) -> Trend | None:
        """Return the trend that a change stands for, if it is sure, large enough and lasts."""
        days, values, at = self._days, self._values, change.at
        if (clarity := self._clarity(change, has_season=has_season)) < self._sure:
            return None
        moved = change.size * (1 if change.is_step else days[-1] - days[at])
        if self._is_use and abs(moved) < _LEAST_SHARE * abs(fmean(values)):
            return None
        if not _lasts(change, moved):
            return None
        trend = Trend(shape=Shape.STEP, since=days[at], clarity=clarity, has_year=self._has_year)
        if change.is_step:
            return replace(trend, before=fmean(values[:at]), now=fmean(values[at:]))
        before = values[0] - change.residuals[0]
        last = len(days) - max(LEAST_AFTER, min(LEAST_DAYS, (len(days) - at) // 3))
        if not has_season and self._has_levelled_off(change):
            return replace(trend, before=before, now=fmean(values[last:]))
        # The errors are wider than the fit's own, which takes the start for known.
        error = 3 * change.size / clarity
        return replace(
            trend,
            shape=Shape.RISING if moved > 0 else Shape.FALLING,
            before=before,
            now=before + moved + fmean(change.residuals[last:]) / 2,
            per_day=change.size,
            rates=(change.size - error, change.size + error),
            margin=math.sqrt(self._variance(change.residuals, LEAST_DAYS) / LEAST_DAYS),
        )

    def _clarity(self, change: Change, *, has_season: bool = False) -> float:
        """Return a change in standard errors, by the noise of its own time if that is greater."""
        residuals, count = change.residuals, len(self._days)
        after = count - change.at
        length = min(after, change.at) if change.is_step else after // 2
        variance = self._variance(residuals, min(length, _RECENT_DAYS))
        # Heating varies more in winter. Differences show that, whatever the level does.
        jumps = list(map(sub, residuals[1:], residuals, strict=False))
        if has_season and (usual := _squares(jumps) / len(jumps)):
            is_early = change.is_step and change.at < after
            size = max(change.at if is_early else after, _RECENT_DAYS)
            own = jumps[:size] if is_early else jumps[-size:]
            variance *= max(1, _squares(own) / len(own) / usual)
        return math.sqrt(change.gain / variance)

    def _has_levelled_off(self, change: Change) -> bool:
        count = (len(self._days) - change.at) // 3
        if count < WEEK:
            return False
        slope, error = self._slope(count)
        return slope / change.size + 2 * error / abs(change.size) < 0.5

    def _slope(self, count: int) -> tuple[float, float]:
        """Return the slope of the last so many days, and its standard error."""
        days, values = self._days[-count:], self._values[-count:]
        variance = self._variance(detrended(days, values), WEEK)
        error = math.sqrt(12 * variance / count) / (days[-1] - days[0])
        return linear_regression(days, values).slope, error

    def _unchanged(self, change: Change, residuals: Numbers) -> Trend:
        values, count = self._values, len(self._days)
        before, now = fmean(values[: self._recent]), fmean(values[self._recent :])
        variance = self._variance(residuals, _RECENT_DAYS)
        # Of the difference between the two halves.
        margin = 2 * math.sqrt(4 * variance / count)
        if self._is_use:
            size = max(abs(before), 1e-12)
            is_known = max(margin, abs(now - before)) <= _STEADY_SHARE * size
            is_slight = abs(now - before) < _LEAST_SHARE * size
        else:
            is_slight = _squares(residuals) <= count * self._least_variance
            # What moves mostly from month to month, as the weather does, is not steady.
            independent = _squares(residuals) / variance
            is_mixed = independent >= max(_LEAST_INDEPENDENT_DAYS, count / LEAST_DAYS)
            is_known = is_slight or (
                is_mixed and (now - before) ** 2 * count <= 2 * _squares(residuals)
            )
        is_doubtful = self._clarity(change) > _DOUBTFUL_SHARE * self._sure and not is_slight
        shape = Shape.STEADY if is_known and not is_doubtful else Shape.UNCLEAR
        return Trend(shape=shape, before=before, now=now, has_year=self._has_year)

    def _year_before(self, start: int) -> float | None:
        """Return the mean of a year before the days from an index on, if half of it is known."""
        first, end = self._index(self._days[start] - YEAR), self._index(self._days[-1] - YEAR + 1)
        is_known = 2 * (end - first) >= len(self._days) - start
        return fmean(self._values[first:end]) if is_known else None

    def _variance(self, residuals: Numbers, length: int) -> float:
        return max(self._least_variance, long_run_variance(residuals, length))

    def _index(self, day: int) -> int:
        return bisect_left(self._days, day)


def _lasts(change: Change, moved: float) -> bool:
    """Tell a change from a holiday: it still holds, and most days on either side show it."""
    residuals, at = change.residuals, change.at
    sides = (residuals[:at], residuals[at:]) if change.is_step else ()
    # By the week, since most days of a washing machine are zero.
    weeks = [median(running_means(side, min(WEEK, len(side)))) for side in sides]
    is_mostly = not weeks or (weeks[1] - weeks[0]) / moved > -0.4
    latest = residuals[-max(LEAST_AFTER, min(LEAST_DAYS, (len(residuals) - at) // 3)) :]
    return is_mostly and fmean(latest) / moved > -0.75


def _deviation(values: Numbers) -> float:
    mean = fmean(values)
    return math.sqrt(_squares([value - mean for value in values]) / len(values))


def _squares(values: Numbers) -> float:
    return math.sumprod(values, values)
