"""Follows what runs down and is refilled, such as a battery or a tank, since its last refill."""

from itertools import batched, pairwise
import math
from statistics import fmean, linear_regression, median

from .days import ByDay
from .robust import WEEK, Numbers, running_median, spread, theil_sen
from .shape import LEAST_DAYS, Shape, Trend

# A rise by this share of the full level is a refill. Cold alone moves a battery by less.
_REFILL_SHARE = 0.15
_LEAST_FALL_SHARE = 0.02
_MOST_POINTS = 48
_LEAST_POINTS = 4
# Even the steadiest use changes by this share.
_LEAST_DOUBT = 0.15


def is_refilled(by_day: ByDay, sign: int) -> bool:
    """Tell whether a level sinks slowly and leaps up. With a sign of -1 it is the other way."""
    if len(by_day) < WEEK:
        return False
    levels = [sign * value for value in running_median(list(by_day.values()), 1)]
    # A refill at noon is spread over two days.
    moves = [later - earlier for earlier, later in zip(levels, levels[2:], strict=False)]
    leap = max(moves)
    if leap <= max(2 * _REFILL_SHARE * (max(levels) - min(levels)), -2 * min(moves)):
        return False
    slow = [move for move in moves if move < leap / 4]
    return -sum(slow) / 2 > max(leap / 2, sum(map(abs, slow)) / 8)


def depletion_of(times: Numbers, levels: Numbers, full: float) -> Trend:
    """Return how a level has sunk since it last rose. Times are in days."""
    # The last values are taken as they are, or a refill an hour ago would be missed.
    levels = [*running_median(levels, 2)[:-2], *levels[-2:]]
    start = _last_refill(levels, _REFILL_SHARE * full)
    size = math.ceil((len(levels) - start) / _MOST_POINTS)
    xs, ys = (
        [median(part) for part in batched(column[start:], size, strict=False)]
        for column in (times, levels)
    )
    last = median(levels[start:][-3:])
    trend = Trend(shape=Shape.UNCLEAR, now=last, since=times[start] if start else None)
    if len(xs) < _LEAST_POINTS:
        return trend
    noise = spread([b - (a + c) / 2 for a, b, c in zip(ys, ys[1:], ys[2:], strict=False)])
    before, fall = ys[0], fmean(ys[:2]) - fmean(ys[-2:])
    # One step of a coarse sensor tells no pace.
    steps = [a - b for a, b in pairwise(ys)]
    if fall < max(_LEAST_FALL_SHARE * full, 4 * noise, 1.3 * max(steps)):
        is_flat = abs(fall) <= max(_LEAST_FALL_SHARE * full, 4 * noise)
        is_steady = is_flat and xs[-1] - xs[0] >= LEAST_DAYS
        shape = Shape.STEADY if is_steady else Shape.UNCLEAR
        return Trend(shape=shape, before=before, now=last, since=trend.since)
    # Many a battery stays full for months, so the later half of the fall sets the pace.
    half = max(at for at, level in enumerate(ys) if level >= fmean(ys[-2:]) + fall / 2)
    half = min(half, len(xs) - _LEAST_POINTS)
    whole, present = _pace(xs, ys), _pace(xs[half:], ys[half:])
    if max(whole, present) >= 0:
        return Trend(shape=Shape.UNCLEAR, before=before, now=last, since=trend.since)
    level = median(y + present * (times[-1] - x) for x, y in zip(xs[-4:], ys[-4:], strict=True))
    doubt = min(
        0.8, _LEAST_DOUBT + 4 * max(noise, median(step for step in steps if step > 0) / 4) / fall
    )
    return Trend(
        shape=Shape.FALLING,
        before=before,
        now=last if abs(last - level) > 3 * noise else level,
        since=times[start],
        per_day=present,
        rates=(max(whole, present) * (1 - doubt), min(whole, present) * (1 + doubt)),
        margin=noise,
    )


def _last_refill(levels: Numbers, least_rise: float) -> int:
    """Return the index at which the last refill had ended, or 0."""
    peak = len(levels) - 1
    for at in reversed(range(len(levels))):
        if levels[at] < levels[peak] - least_rise:
            # Noise may put the very highest value days after the refill.
            return next(
                i for i in range(at, peak + 1) if levels[i] >= levels[peak] - least_rise / 3
            )
        if levels[at] >= levels[peak]:
            peak = at
    return 0


def _pace(xs: Numbers, ys: Numbers) -> float:
    # Most pairs of a coarse sensor's values are equal, and their median slope is zero.
    return theil_sen(xs, ys) or linear_regression(xs, ys).slope
