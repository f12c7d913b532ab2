"""The stretches of time in which `between`, `days` and every `only_if` condition held."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
import heapq
from itertools import pairwise
import math

from ...common.clock import HOUR
from ...common.errors import RefusedError
from ...common.hours import Hours, turns
from ...common.text import Text
from ..models import Query
from ..records import Stretch
from ..window import Window

MAX_EDGES = 2_000_000


class Mask:
    """Built from, for each condition, the moments at which it became true or false."""

    def __init__(
        self,
        conditions: list[Iterable[tuple[float, bool]]],
        *,
        start: float,
        clock: Sequence[tuple[float, bool]] = (),
    ) -> None:
        """`clock` is one more condition, that of `between` and `days`."""
        self._start = start
        self.clock = clock
        self._clock_edges = {moment for moment, _ in clock}
        conditions = [*conditions, clock] if clock else conditions
        self._edges = array("d")
        failing = len(conditions)
        for moment, step in heapq.merge(*map(_steps, conditions)):
            failing += step
            if (failing == 0) == (len(self._edges) % 2 == 1):
                continue
            if self._edges and self._edges[-1] == moment:
                self._edges.pop()
            elif len(self._edges) < MAX_EDGES:
                self._edges.append(moment)
            else:
                raise RefusedError(Text("history.only_if_too_busy"))

    def at(self, moment: float) -> tuple[bool, float]:
        """Return whether all hold at a moment, and when that next changes."""
        index = bisect_right(self._edges, moment)
        return index % 2 == 1, self._edges[index] if index < len(self._edges) else math.inf

    def begins_at(self, moment: float) -> bool:
        """Tell whether all begin to hold at this very moment, after the window's start."""
        index = bisect_right(self._edges, moment)
        return index % 2 == 1 and self._edges[index - 1] == moment > self._start

    @property
    def cuts_an_hour(self) -> bool:
        """Tell whether only a part of some hour counts, which hourly statistics cannot tell."""
        return any(edge % HOUR for edge in self._edges if edge > self._start)

    def is_clock_edge(self, moment: float) -> bool:
        """Tell whether `between` or `days` begin or end at this very moment."""
        return moment in self._clock_edges

    def holds_throughout(self, start: float, end: float) -> bool | None:
        """Return whether all hold in [start, end), or None if that changes."""
        holds, flips = self.at(start)
        return holds if flips >= end else None

    def seconds_in(self, start: float, end: float) -> float:
        """Return for how much of [start, end) all held."""
        seconds = 0.0
        while start < end:
            holds, flips = self.at(start)
            seconds += (min(flips, end) - start) * holds
            start = flips
        return seconds


def seconds_counted(mask: Mask | None, start: float, end: float) -> float:
    """Return how much of [start, end) counts. With no mask, all of it does."""
    return mask.seconds_in(start, end) if mask else max(0, end - start)


def hours_mask(query: Query) -> Mask:
    """Return the time that `between` and `days` let count, whatever `only_if` says."""
    return _hours_mask(query.hours, query.days, query.window)


# Every entity of a question asks for the same.
@lru_cache(maxsize=4)
def _hours_mask(hours: Hours | None, days: tuple[str, ...], window: Window) -> Mask:
    clock = list(turns(hours, days, window.start, window.end, window.zone))
    return Mask([], start=window.start, clock=clock)


def times_in(query: Query, start: float, end: float) -> list[Stretch]:
    """Return the parts of [start, end) in `between` and `days`, in the query's window or not."""
    edges = [*turns(query.hours, query.days, start, end, query.window.zone), (end, False)]
    return [Stretch(begin, stop) for (begin, holds), (stop, _) in pairwise(edges) if holds]


def _steps(verdicts: Iterable[tuple[float, bool]]) -> Iterator[tuple[float, int]]:
    held = False
    for moment, holds in verdicts:
        if holds != held:
            held = holds
            yield moment, -1 if holds else 1
