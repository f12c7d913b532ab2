"""Finds the hours in which a sum lacks one of its sources, and so only seems to be low. No I/O."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
import math

from ...common.clock import DAY, HOUR
from ..aggregate.hours import known
from ..records import SourceCoverage, Stretch, heard_in
from .days import Hourly

# A source that ends so shortly before the others is late, and not gone.
LATE_SECONDS = 7 * DAY
# A smaller source cannot feign a change, and only a large one is worth giving up days for.
_LEAST_SHARE, _LARGE_SHARE = 0.02, 0.1
# So many holes that are over within a week are a habit, as of a desk that is off at weekends.
_HABIT_HOLES = 3
# No more of a sum's hours are given up, since some plugs are pulled out for most of the year.
_MOST_FORGOTTEN = 0.5


@dataclass(slots=True)
class _Source:
    span: Stretch
    heard: list[Stretch] = field(default_factory=list)
    amount: float | None = None

    def holes(self) -> list[Stretch]:
        holes = [Stretch(one.end, other.start) for one, other in pairwise(heard_in(self.heard))]
        long = [hole for hole in holes if hole.seconds > LATE_SECONDS]
        return long if len(holes) - len(long) >= _HABIT_HOLES else holes


class Sources:
    """The members of a group or the statistics of an `energy:` meter, over a whole window."""

    def __init__(self) -> None:
        self._sources: dict[str, _Source] = {}

    def extend(self, coverages: Iterable[SourceCoverage]) -> None:
        """Add what the next part of the window holds of each."""
        for it in coverages:
            if it.start is not None and it.end is not None:
                source = self._sources.setdefault(it.id, _Source(Stretch(it.start, it.end)))
                source.span = Stretch(source.span.start, it.end)
                source.heard += it.heard
                if it.amount is not None:
                    # The first part is added up to the window's end.
                    source.amount = max(source.amount or 0, it.amount)

    def late_from(self, end: float) -> float | None:
        """Return where the first of those that still report ends."""
        ends = (source.span.end for source in self._sources.values())
        return min((moment for moment in ends if moment > end - LATE_SECONDS), default=None)

    def forget_holes(self, hours: Hourly, *, by_amount: bool) -> list[str]:
        """Forget the hours in which a source is away. Return those that still lack much."""
        values = known(hours.values)
        total = math.fsum(map(abs, values)) if by_amount else 0
        shares = {
            key: source.amount / total if total and source.amount is not None else 1
            for key, source in self._sources.items()
        }
        holes = {key: self._sources[key].holes() for key in shares if shares[key] >= _LEAST_SHARE}
        longest = max((source.span.seconds for source in self._sources.values()), default=0)
        lacking = {key for key in holes if self._sources[key].span.seconds < longest - LATE_SECONDS}
        room = _MOST_FORGOTTEN * len(values)
        for key in sorted(holes, key=lambda key: sum(hole.seconds for hole in holes[key])):
            # A meter catches up in the hour after a hole.
            places = (
                at
                for hole in holes[key]
                for at in range(hours.place_of(hole.start), hours.place_of(hole.end) + 1)
            )
            lost = [at for at in places if at < len(hours.values) and hours.values[at] is not None]
            if len(lost) <= room and shares[key] >= _LARGE_SHARE:
                room -= len(lost)
                for at in lost:
                    hours.values[at] = None
            elif len(lost) * HOUR > LATE_SECONDS:
                lacking.add(key)
        return sorted(lacking)
