"""Fits one daily figure to another: a line, or two that meet at a bend. No I/O."""

from bisect import bisect_left, bisect_right
import math
from statistics import StatisticsError, correlation, fmean, linear_regression, median
from typing import NamedTuple

from .robust import WEEK, Numbers, autocorrelation, detrended, running_means, spread, theil_sen

LEAST_PAIRS = 7
_BENDS = 60
# A bend must take away this share of what one line leaves unexplained, and so many variances.
_BEND_SHARE = 0.15
_BEND_GAIN = 15
_FLATTER, _FLAT = 0.6, 0.25
_OUTLIER_SPREADS = 3.5
_MOST_OUTLIERS = 0.25
_LEAST_CORRELATION = 0.3
_LEAST_STANDARD_ERRORS = 2.5


class Line(NamedTuple):
    """How y goes with x on some days."""

    slope: float
    correlation: float
    days: int
    # It is strong enough, for so many days, not to be chance.
    is_clear: bool
    # It shows over months, and clearly not from one week to the next.
    is_slow: bool = False


class Fit(NamedTuple):
    """One line, or the steeper of two and the other."""

    line: Line
    bend: float | None = None
    is_below: bool = False
    other: Line | None = None


def fit(xs: Numbers, ys: Numbers) -> Fit:
    """Fit days that are in order of time. Both figures must vary."""
    usual = _usual_days(xs, ys)
    # Days of summer can look like outliers of one line, and a holiday can look like a bend.
    for bend in (_bend(xs, ys), _bend([xs[at] for at in usual], [ys[at] for at in usual])):
        if bend is None:
            continue
        below, above = (
            [at for at, x in enumerate(xs) if (x < bend) is is_below] for is_below in (True, False)
        )
        low, high = (_line([xs[at] for at in it], [ys[at] for at in it]) for it in (below, above))
        is_below = abs(low.slope) >= abs(high.slope)
        steep, other = (low, high) if is_below else (high, low)
        # A few steeper days must not stand for all the others, unless those are flat.
        most = _FLATTER if 3 * steep.days > len(xs) else _FLAT
        if steep.is_clear and other.slope / steep.slope < most:
            return Fit(steep, bend, is_below, other)
    return Fit(_line(xs, ys))


def _line(xs: Numbers, ys: Numbers) -> Line:
    """Fit by least squares, without the days that lie far from the Theil-Sen line."""
    usual = _usual_days(xs, ys)
    try:
        slope, intercept = linear_regression([xs[at] for at in usual], [ys[at] for at in usual])
        # Odd days still weaken the correlation, but no more than the oddest of the others.
        residuals = [y - intercept - slope * x for x, y in zip(xs, ys, strict=True)]
        most = max(abs(residuals[at]) for at in usual)
        tamed = [y - it + max(-most, min(most, it)) for y, it in zip(ys, residuals, strict=True)]
        strength = correlation(xs, tamed)
    except StatisticsError:
        return Line(0, 0, len(xs), is_clear=False)
    # Two figures that both move slowly often go together by chance.
    shared = autocorrelation(xs) * autocorrelation(residuals)
    freedom = max(0, len(xs) * (1 - shared) / (1 + shared) - 2)
    is_sure = strength**2 * freedom > _LEAST_STANDARD_ERRORS**2 * max(1e-3, 1 - strength**2)
    is_clear = is_sure and abs(strength) >= _LEAST_CORRELATION
    return Line(slope, strength, len(xs), is_clear, is_clear and _is_slow(xs, tamed, slope))


def _is_slow(xs: Numbers, ys: Numbers, slope: float) -> bool:
    """Tell whether the changes from week to week clearly have under half of a slope."""
    if len(xs) < 4 * WEEK or not slope:
        return False
    by_day, error = _slope_of_changes(xs, ys)
    # A heavy house follows the weather days later, which shows only in a week's mean.
    by_week, _ = _slope_of_changes(running_means(xs, WEEK), running_means(ys, WEEK))
    return max(by_day / slope + _LEAST_STANDARD_ERRORS * error / abs(slope), by_week / slope) < 0.5


def _slope_of_changes(xs: Numbers, ys: Numbers) -> tuple[float, float]:
    """Return how y's change over a week goes with x's, and the standard error of that."""
    dx, dy = ([b - a for a, b in zip(it, it[WEEK:], strict=False)] for it in (xs, ys))
    if not (squares := math.sumprod(dx, dx)):
        return 0, math.inf
    slope = math.sumprod(dx, dy) / squares
    variance = fmean((y - slope * x) ** 2 for x, y in zip(dx, dy, strict=True))
    return slope, math.sqrt(variance / squares)


def _usual_days(xs: Numbers, ys: Numbers) -> list[int]:
    """Return the indexes of the days that are no outliers."""
    slope = theil_sen(xs, ys)
    residuals = [y - slope * x for x, y in zip(xs, ys, strict=True)]
    centre = median(residuals)
    residuals = [residual - centre for residual in residuals]
    limit = _OUTLIER_SPREADS * spread(residuals)
    usual = [at for at, residual in enumerate(residuals) if abs(residual) <= limit]
    # The days on which a washing machine runs are no outliers of those on which it does not.
    are_few = len(usual) >= (1 - _MOST_OUTLIERS) * len(xs)
    varies = len({xs[at] for at in usual}) > 1 and len({ys[at] for at in usual}) > 1
    return usual if are_few and varies else list(range(len(xs)))


def _bend(xs: Numbers, ys: Numbers) -> float | None:
    """Return where a line with one bend fits best, if that is clearly better than none."""
    ordered, count = sorted(xs), len(xs)
    if count < 3 * WEEK or ordered[0] == ordered[-1]:
        return None
    residuals = detrended(xs, ys)
    total, best, best_gain = math.sumprod(residuals, residuals), None, 0.0
    first, last = ordered[WEEK], ordered[-WEEK - 1]
    for bend in (first + (last - first) * step / _BENDS for step in range(_BENDS + 1)):
        if min(bisect_left(ordered, bend), count - bisect_right(ordered, bend)) < WEEK:
            continue
        hinge = detrended(xs, [max(0, x - bend) for x in xs])
        if (squares := math.sumprod(hinge, hinge)) > 1e-9 * (last - first) ** 2:
            gain = math.sumprod(hinge, residuals) ** 2 / squares
            best, best_gain = (bend, gain) if gain > best_gain else (best, best_gain)
    is_clear = best_gain > max(_BEND_SHARE * total, _BEND_GAIN * (total - best_gain) / (count - 4))
    return best if is_clear and total > 1e-12 * fmean(y * y for y in ys) else None
