"""The range in which a sensor's figure must lie, from its statistics and the window's edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
import math
from typing import NamedTuple

from ...common.clock import HOUR
from ..aggregate.glitches import is_jump
from ..recorder.screening import Sketch
from ..records import Stretch

# Figures are ranked as they are shown, to six digits.
_ROUNDING = 2e-5


class Bounds(NamedTuple):
    """The least and the most that a figure can be."""

    low: float
    high: float

    def plus(self, other: Bounds) -> Bounds:
        """Return the bounds of the sum."""
        return Bounds(self.low + other.low, self.high + other.high)

    def widened(self) -> Bounds:
        """Return the bounds with room for rounding."""
        low, high = (abs(value) * _ROUNDING + 1e-8 for value in self)
        return Bounds(self.low - low, self.high + high)


UNBOUNDED = Bounds(-math.inf, math.inf)


@dataclass(frozen=True, slots=True, kw_only=True)
class Frame:
    """The window's inner hours, for which statistics speak, and the time around them."""

    start: float
    end: float
    edge_seconds: float
    # At most so long, Home Assistant was off or starting.
    off_seconds: float
    # Only with `between` or `days`: the whole inner hours that do not count, and how much of the
    # other inner hours does not count either.
    left_out: Sequence[Stretch] = ()
    cut_seconds: float | None = None


def edge_range(sketch: Sketch, frame: Frame, tail: Bounds | None) -> Bounds:
    """Return the range of a measurement outside the inner hours. `tail` is that of its states."""
    if frame.start - HOUR not in sketch.edges:
        return UNBOUNDED
    values = [value for hour in sketch.edges.values() for value in (hour.low, hour.high)]
    numbers = [value for value in (*values, *(tail or ())) if value is not None]
    return Bounds(min(numbers), max(numbers))


def measurement_bounds(
    name: str, sketch: Sketch, frame: Frame, *, edge: Bounds, gap_seconds: float
) -> Bounds:
    """Return the bounds of `min`, `max`, `mean`, or else of the value times hours."""
    if sketch.low is None or sketch.high is None or sketch.sum_of_means is None:
        return UNBOUNDED
    low, high = min(sketch.low, edge.low), max(sketch.high, edge.high)
    # Statistics carry a value through an outage, so then an extreme may be from before the window.
    may_lack_extremes = frame.off_seconds or frame.cut_seconds is not None
    if name == "max":
        return Bounds(low if may_lack_extremes else sketch.high, high)
    if name == "min":
        return Bounds(low, high if may_lack_extremes else sketch.low)

    # Statistics fill the time with no value with values from the same hours. We leave it out.
    seconds = frame.end - frame.start - sum(item.seconds for item in frame.left_out)
    area, outside = sketch.sum_of_means * HOUR, frame.edge_seconds
    gap = min(seconds, gap_seconds + frame.off_seconds + (frame.cut_seconds or 0))
    if name != "mean":
        return Bounds(
            (area - gap * max(sketch.high, 0) + outside * min(edge.low, 0)) / HOUR,
            (area - gap * min(sketch.low, 0) + outside * max(edge.high, 0)) / HOUR,
        )
    if (valid := seconds - gap) <= 0:
        return Bounds(low, high)
    least, most = (area - gap * sketch.high) / valid, (area - gap * sketch.low) / valid
    share = outside / (valid + outside)
    return Bounds(
        max(low, least + share * min(edge.low - least, 0)),
        min(high, most + share * max(edge.high - most, 0)),
    )


def step_bounds(readings: list[float]) -> Bounds:
    """Return what a meter can have counted over any part of some readings."""
    low = high = 0.0
    for before, after in pairwise(readings):
        low += min(after - before, 0)
        # A fall may be a reset, after which the whole reading counts.
        high += after - before if after >= before else max(after, 0)
    return Bounds(low, high)


def _less_glitches(counted: float, first: float | None, last: float | None) -> Bounds:
    """Return the bounds of what statistics counted between two readings, if some may be false."""
    if first is None or last is None:
        return Bounds(counted, counted)
    if not is_jump(first, last):
        # Any reset in between may have been a glitch.
        return Bounds(min(counted, last - first), max(counted, last - first))
    # One of the two readings may be false itself.
    return Bounds(min(0, last - first), counted) if counted >= 0 else UNBOUNDED


def meter_bounds(sketch: Sketch, frame: Frame, steps: Bounds) -> Bounds:
    """Return the bounds of `change`. `steps` are those of the states in the hours at the edges."""
    times = (frame.start - 2 * HOUR, frame.start - HOUR, frame.end - HOUR, frame.end)
    lead, head, last, tail = (hour and hour.total for hour in map(sketch.edges.get, times))
    if not (isinstance(lead, float) and isinstance(head, float) and isinstance(last, float)):
        return UNBOUNDED
    readings = (sketch.edges[moment].reading for moment in times[1:3])
    bounds = _less_glitches(last - head, *readings).plus(steps)
    # Statistics may have been corrected, or be all that is left of those hours.
    for change in (head - lead, tail - last if isinstance(tail, float) else 0):
        bounds = bounds.plus(Bounds(min(change, 0), max(change, 0)))
    if frame.cut_seconds is None:
        return bounds
    # It counted at most what is left when some hours are taken off. In part of an hour it may dip.
    return Bounds(min(bounds.low - sketch.left_out, 0), bounds.high - sketch.left_out)
