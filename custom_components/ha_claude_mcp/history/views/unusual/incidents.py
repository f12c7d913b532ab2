"""Follows what stood out on one day to where it began and ended. Arithmetic only.

A level that lasts soon passes for usual, so later days must go by the bounds of its first.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import takewhile
from statistics import fmean, median
from typing import NamedTuple

from ...aggregate.hours import known
from .level_rules import LEAST_HOURS, Days, Outlier


class Sighting(NamedTuple):
    """An outlier, and the day that has it. Hours are numbered from 1970."""

    first_hour: int
    days: Days
    outlier: Outlier

    def place_of(self, hour: int) -> int:
        """Return where in the day an hour of any day lies."""
        place, length = hour - self.first_hour, len(self.days.today)
        return place if 0 <= place < length else (place - length) % 24 + length - 24

    def is_beyond(self, hour: int, value: float) -> bool:
        """Tell whether an hour of any day is like the outlier."""
        bound = self.outlier.bounds[self.place_of(hour)]
        return value > bound if self.outlier.is_high else value < bound


class Incident(NamedTuple):
    """The known hours in a row that are high, or low."""

    sighting: Sighting
    hours: list[int]

    def usual(self) -> tuple[float, int]:
        """Return the median of the same hours on the days before it, and how many those are."""
        places = list(map(self.sighting.place_of, self.hours))
        days = (known([day[place] for place in places]) for day in self.sighting.days.earlier)
        days_known = [day for day in days if day]
        most = max(map(len, days_known), default=0)
        means = [fmean(day) for day in days_known if len(day) > most / 2]
        return (median(means) if means else 0), len(means)


def incidents_of(sightings: Iterable[Sighting], values: Mapping[int, float]) -> list[Incident]:
    """Join one sensor's sightings. `values` has the known hours that count."""
    hours = sorted(values)
    spans: list[tuple[Sighting, int, int]] = []
    for seen in sorted(sightings, key=lambda it: it.first_hour + it.outlier.block.start):
        _, start, end = seen.outlier.block
        block = range(*(bisect_left(hours, seen.first_hour + at) for at in (start, end)))
        beyond = [at for at in block if seen.is_beyond(hours[at], values[hours[at]])] or block
        is_alike = bool(spans) and spans[-1][0].outlier.is_high is seen.outlier.is_high
        if is_alike and beyond[-1] <= spans[-1][2]:
            continue
        earlier, later = hours[: beyond[0]][::-1], hours[beyond[-1] + 1 :]
        first = beyond[0] - _reach(seen, earlier, values)
        last = beyond[-1] + _reach(seen, later, values)
        if is_alike and first <= spans[-1][2] + 1:
            spans[-1] = (spans[-1][0], spans[-1][1], last)
        else:
            spans.append((seen, first, last))
    return [Incident(seen, hours[first : last + 1]) for seen, first, last in spans]


def _reach(seen: Sighting, hours: list[int], values: Mapping[int, float]) -> int:
    """Return how many of the next hours belong to it. A short lull does not end it."""
    if (least := seen.outlier.least_flow) is not None:
        return _flow_reach(seen, hours, values, least)
    reach = owed = 0
    for count, hour in enumerate(hours, 1):
        owed += -1 if seen.is_beyond(hour, values[hour]) else 1
        if owed < 0:
            reach, owed = count, 0
        elif owed >= LEAST_HOURS:
            break
    return reach


def _flow_reach(seen: Sighting, hours: list[int], values: Mapping[int, float], least: float) -> int:
    """Return for how many of the next hours water never stopped, though on most days it does."""
    run, earlier = list(takewhile(lambda hour: values[hour] > least, hours)), seen.days.earlier

    def is_rare(some: list[int]) -> bool:
        places = set(map(seen.place_of, some))
        return 4 * sum(all((day[at] or 0) > least for at in places) for day in earlier) <= len(
            earlier
        )

    reach = next((count for count in range(len(run), 0, -1) if is_rare([run[count - 1]])), 0)
    # Busy hours say little one by one, but a whole day with no pause says that it still runs.
    return len(run) if len(run) == len(hours) and is_rare(run[reach:]) else reach
