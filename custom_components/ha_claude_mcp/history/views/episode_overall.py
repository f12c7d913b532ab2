"""Adds up all of an entity's episodes, in memory that does not grow with their number."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import accumulate

from ...common.clock import DAY
from ...common.replies import Reply
from ..aggregate.episodes import MARGIN
from ..figures import shown_change, shown_cost
from .episode_energy import EpisodeUse

_DAY_MINUTES = 24 * 60
# A usual time has most of the times within a stretch of this length.
_USUAL_MINUTES = 180
# So many episodes that states tell of are a better guide than any number of estimated ones.
_ENOUGH_EXACT = 3


def _median(counts: Counter[int]) -> float:
    values = sorted(counts)
    totals = list(accumulate(counts[value] for value in values))
    middle = ((totals[-1] + 1) // 2, totals[-1] // 2 + 1)
    return sum(values[bisect_left(totals, rank)] for rank in middle) / 2


@dataclass(slots=True)
class _ClockTimes:
    """Local times of day, on a circle."""

    minutes: Counter[int] = field(default_factory=Counter)
    # For each minute, its earliest and its latest moment.
    spans: dict[int, tuple[float, float]] = field(default_factory=dict)

    def add(self, moment: float, zone: tzinfo) -> None:
        local = datetime.fromtimestamp(moment, zone)
        minute = local.hour * 60 + local.minute
        self.minutes[minute] += 1
        first, last = self.spans.get(minute, (moment, moment))
        self.spans[minute] = min(first, moment), max(last, moment)

    def usual(self) -> str | None:
        """Return their median, if they are of several days and gather at one time of day."""
        if not self.minutes:
            return None
        peak, most = _busiest(self.minutes)
        others = {
            minute: count
            for minute, count in self.minutes.items()
            if (minute - peak) % _DAY_MINUTES > _USUAL_MINUTES
        }
        moments = [it for minute, span in self.spans.items() if minute not in others for it in span]
        if max(moments) - min(moments) < DAY / 2:
            return None
        if most <= self.minutes.total() / 2 or (others and most < 2 * _busiest(Counter(others))[1]):
            return None
        # The circle is cut opposite the busiest stretch.
        cut = peak + (_USUAL_MINUTES - _DAY_MINUTES) // 2
        turned = {(minute - cut) % _DAY_MINUTES: count for minute, count in self.minutes.items()}
        minute = (int(_median(Counter(turned))) + cut) % _DAY_MINUTES
        return f"{minute // 60:02}:{minute % 60:02}"


def _busiest(minutes: Counter[int]) -> tuple[int, int]:
    """Return the minute that begins the stretch with the most times, and how many it has."""
    once = sorted(minutes)
    twice = [*once, *(minute + _DAY_MINUTES for minute in once)]
    totals = [0, *accumulate(minutes[minute % _DAY_MINUTES] for minute in twice)]
    counts = {
        minute: totals[bisect_left(twice, minute + _USUAL_MINUTES + 1)] - totals[index]
        for index, minute in enumerate(once)
    }
    return max(counts.items(), key=lambda item: item[1])


@dataclass(slots=True)
class _Timing:
    """How long some episodes lasted, and when they began and ended."""

    # By whole seconds. A year holds fewer than 8,000 different lengths.
    lengths: Counter[int] = field(default_factory=Counter)
    starts: _ClockTimes = field(default_factory=_ClockTimes)
    ends: _ClockTimes = field(default_factory=_ClockTimes)


@dataclass(slots=True)
class _Mean:
    total: float = 0
    count: int = 0

    def add(self, value: float | None) -> None:
        if value is not None:
            self.total += value
            self.count += 1


class Overall:
    """Takes what is known of each episode, and gives the figures of them all."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._exact, self._all = _Timing(), _Timing()
        self._kwh, self._cost = _Mean(), _Mean()
        # The local days that have some of an episode.
        self.days = self._last_day = 0
        self._count, self._all_kwh, self._all_cost = 0, _Mean(), _Mean()

    def add(
        self,
        use: EpisodeUse,
        seconds: float | None,
        *,
        has_start: bool,
        has_end: bool,
        is_exact: bool,
    ) -> None:
        """Take the next episode. `seconds` is None unless all of it was seen."""
        for timing in (self._all, self._exact) if is_exact else (self._all,):
            if has_start:
                timing.starts.add(use.time.start, self._zone)
            if has_end:
                timing.ends.add(use.time.end, self._zone)
            if seconds is not None:
                timing.lengths[round(seconds)] += 1
        self._count += 1
        ends = use.time.start, max(use.time.start, use.time.end - MARGIN)
        first, last = (datetime.fromtimestamp(it, self._zone).toordinal() for it in ends)
        self.days += last - max(first - 1, self._last_day)
        self._last_day = last
        self._all_kwh.add(use.kwh)
        self._all_cost.add(use.cost)
        if seconds is not None:
            self._kwh.add(use.kwh)
            self._cost.add(use.cost)

    def figures(self) -> Reply:
        """Return the median, the usual times and the means."""
        timing = self._exact if self._exact.lengths.total() >= _ENOUGH_EXACT else self._all
        figures: Reply = {
            "median_seconds": round(_median(timing.lengths)) if timing.lengths else None,
            "usual_start": timing.starts.usual(),
            "usual_end": timing.ends.usual(),
        }
        if (kwh := self._kwh).count:
            figures["mean_energy_kwh"] = shown_change(kwh.total / kwh.count)
        if (cost := self._cost).count:
            figures["mean_cost"] = shown_cost(cost.total / cost.count)
        return figures

    def totals(self) -> Reply:
        """Return the energy and the cost of all. Each is null if only some episodes have one."""
        kwh, cost = self._all_kwh, self._all_cost
        totals = (
            ("energy_kwh", kwh.count, shown_change(kwh.total)),
            ("cost", cost.count, shown_cost(cost.total)),
        )
        return {key: it if count == self._count else None for key, count, it in totals if count}
