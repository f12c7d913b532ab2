"""Finds the one step, or the one start of a drift, that explains a series best. No I/O."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, repeat
import math
from operator import mul, sub
from typing import NamedTuple

from .robust import Numbers

YEAR_DAYS = 365.25
# Two waves can follow a heating season with its flat summer.
_HARMONICS = (1, 2)
# A level needs so many days, and a drift twice as many.
LEAST_AFTER = 5
LEAST_BEFORE = 10


class Change(NamedTuple):
    """A least-squares fit of a step or a drift that begins at an index."""

    at: int
    is_step: bool
    # The step's height, or the drift for each day.
    size: float
    # The sum of squares that it explains.
    gain: float
    residuals: list[float]


class Baseline:
    """What a series does if nothing changes: it keeps its level or slope, or follows the year."""

    def __init__(
        self,
        days: Sequence[int],
        values: Numbers,
        *,
        with_season: bool = False,
        with_slope: bool = False,
    ) -> None:
        self._times = [float(day - days[-1]) for day in days]
        # Orthonormal, by Gram-Schmidt.
        self._basis = [[len(days) ** -0.5] * len(days)]
        shapes = [self._times] if with_slope else []
        for harmonic in _HARMONICS if with_season else ():
            angles = [time * harmonic * math.tau / YEAR_DAYS for time in self._times]
            shapes += [list(map(wave, angles)) for wave in (math.sin, math.cos)]
        for rest in map(self._unexplained, shapes):
            if (norm := math.hypot(*rest)) > 1e-6:
                self._basis.append([value / norm for value in rest])
        self.residuals = self._unexplained(values)

    def _unexplained(self, values: Numbers) -> list[float]:
        for vector in self._basis:
            values = _less(values, vector, math.sumprod(values, vector))
        return list(values)

    def best_change(self) -> Change:
        """Try a step and a drift from every day. Sums from the end make that one pass."""
        times, count = self._times, len(self._times)
        sums = [_sums_from(vector) for vector in (self.residuals, *self._basis)]
        ramps = [_ramp_sums(times, item) for item in sums]
        after = range(count, 0, -1)
        # The sum of a ramp's own squares, by the same recurrence.
        ramp_sums = _ramp_sums(times, after)
        ramp_squares = _ramp_sums(times, [*map(sum, zip([0, *ramp_sums], ramp_sums, strict=False))])
        steps = _gains(sums, after)[LEAST_BEFORE : count - LEAST_AFTER + 1]
        drifts = _gains(ramps, ramp_squares)[: count - 2 * LEAST_AFTER]
        if is_step := max(steps, default=0) >= max(drifts):
            at = steps.index(max(steps)) + LEAST_BEFORE if steps else count // 2
            shape = [0.0] * at + [1.0] * (count - at)
        else:
            at = drifts.index(max(drifts))
            shape = [0.0] * at + [time - times[at] for time in times[at:]]
        shape = self._unexplained(shape)
        squares = math.sumprod(shape, shape)
        size = math.sumprod(shape, self.residuals) / squares if squares else 0
        return Change(at, is_step, size, size**2 * squares, _less(self.residuals, shape, size))


def _less(values: Numbers, vector: Numbers, factor: float) -> list[float]:
    return list(map(sub, values, map(mul, vector, repeat(factor)), strict=True))


def _sums_from(values: Numbers) -> list[float]:
    """Return the sum of the values from each index on."""
    return list(accumulate(reversed(values)))[::-1]


def _ramp_sums(times: Numbers, sums: Numbers) -> list[float]:
    """Given `_sums_from`, return the sums weighted by the time since each index."""
    gaps = map(sub, times[1:], times, strict=False)
    return _sums_from([*map(mul, gaps, sums[1:], strict=True), 0.0])


def _gains(products: list[list[float]], squares: Iterable[float]) -> list[float]:
    """Return what each shape explains, from its products with the residuals and the basis."""
    with_residuals, *with_basis = products
    explained = map(math.hypot, *with_basis, strict=True)
    return [
        product * product / rest if (rest := square - part * part) > 1e-6 else 0
        for product, square, part in zip(with_residuals, squares, explained, strict=True)
    ]
