"""Statistics that a spike, a holiday or one day's likeness to the next do not mislead. No I/O."""

from collections.abc import Sequence
from itertools import accumulate, combinations
import math
from operator import sub
from statistics import fmean, linear_regression, median

type Numbers = Sequence[float]

WEEK = 7
# Theil-Sen takes every pair, so more points than these are thinned.
_MOST_POINTS = 120
# Of a normal distribution: 95% lie within so many standard deviations, and half.
_Z_95, _Z_50 = 1.96, 0.6745
_USUAL_AUTOCORRELATION, _MOST_AUTOCORRELATION = 0.6, 0.9
_PRIOR_DAYS = 15
_MOST_SPIKES = 0.25


def theil_sen(xs: Numbers, ys: Numbers) -> float:
    """Return the median of the slopes between all pairs of points."""
    points = list(zip(xs, ys, strict=True))[:: math.ceil(len(xs) / _MOST_POINTS)]
    slopes = [(y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in combinations(points, 2) if x1 != x2]
    return median(slopes) if slopes else 0


def detrended(xs: Numbers, ys: Numbers) -> list[float]:
    """Return what a least-squares line leaves unexplained."""
    slope, intercept = linear_regression(xs, ys)
    return [y - intercept - slope * x for x, y in zip(xs, ys, strict=True)]


def spread(residuals: Numbers) -> float:
    """Return a standard deviation, from the median absolute deviation."""
    return median(map(abs, residuals)) / _Z_50


def running_median(values: Numbers, reach: int) -> list[float]:
    """Return the median of each value and so many on either side, or of the nearest so many."""
    size = min(len(values), 2 * reach + 1)
    inner = [sorted(values[at : at + size])[size // 2] for at in range(len(values) - size + 1)]
    return [inner[0]] * (size // 2) + inner + [inner[-1]] * ((size - 1) // 2)


def winsorized(values: Numbers, most_share: float = _MOST_SPIKES) -> list[float]:
    """Pull spikes in towards the days around them, unless several make up much of the total."""
    usual = running_median(values, WEEK // 2)
    sizes = sorted(map(abs, map(sub, values, usual, strict=True)))
    limit = 3 * sizes[int(0.95 * (len(sizes) - 1))] / _Z_95
    if not limit:
        return list(values)
    tamed = [
        value if abs(value - level) <= limit else level + math.copysign(limit, value - level)
        for value, level in zip(values, usual, strict=True)
    ]
    # A car that is charged once a month uses most on those few days. One false day does not count.
    cuts = sorted(map(abs, map(sub, values, tamed, strict=True)))[:-1]
    return list(values) if sum(cuts) > most_share * sum(map(abs, tamed)) else tamed


def weekday_effects(days: Sequence[int], values: Numbers) -> list[float]:
    """Return how far each weekday lies from its week, by the day's number modulo 7."""
    size = len({day % WEEK for day in days})
    found: list[list[float]] = [[] for _ in range(WEEK)]
    for at, mean in enumerate(running_means(values, size), size // 2):
        found[days[at] % WEEK].append(values[at] - mean)
    if sum(len(items) > 1 for items in found) < size:
        return [0.0] * WEEK
    means = [fmean(items) if items else 0 for items in found]
    centre, count = sum(means) / size, sum(map(len, found))
    between = sum(
        len(items) * (mean - centre) ** 2 for items, mean in zip(found, means, strict=True)
    )
    within = sum(math.sumprod(items, items) for items in found) - between
    # What chance would give counts for nothing, as in James and Stein's estimate.
    weight = max(0, 1 - 1.5 * size * within / (count - size) / between) if between else 0
    return [weight * (mean - centre) for mean in means]


def running_means(values: Numbers, size: int) -> list[float]:
    """Return the mean of every run of so many values."""
    sums = [0.0, *accumulate(values)]
    return [total / size for total in map(sub, sums[size:], sums, strict=False)]


def autocorrelation(values: Numbers) -> float:
    """Return how far each value follows the one before, from 0 to nearly 1."""
    mean, count = fmean(values), len(values)
    centred = [value - mean for value in values]
    if not (squares := math.sumprod(centred, centred)):
        return 0
    found = math.sumprod(centred[1:], centred[:-1]) / squares
    # The estimate from a short series is too low.
    found += (1 + 3 * found) / count
    # And too unsure to rule out what is usual in a home.
    found = max(
        found, (count * found + _PRIOR_DAYS * _USUAL_AUTOCORRELATION) / (count + _PRIOR_DAYS)
    )
    return max(0, min(_MOST_AUTOCORRELATION, found))


def long_run_variance(residuals: Numbers, length: int) -> float:
    """Return the variance of a mean of so many days in a row, times their number.

    For independent days that is their variance. Weather and habits last, which makes it larger.
    """
    count, rho = len(residuals), autocorrelation(residuals)
    factor = (1 + rho) / (1 - rho) - 2 * rho * (1 - rho**length) / (length * (1 - rho) ** 2)
    size = max(1, min(length, count // 6))
    means = running_means(residuals, size)
    # Runs of days show what lasts longer than one day's likeness to the next explains.
    by_runs = size * math.sumprod(means, means) / len(means) / (1 - min(0.5, 2 * size / count))
    return max(factor * math.sumprod(residuals, residuals) / count, by_runs)
