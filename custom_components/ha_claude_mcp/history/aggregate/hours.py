"""A value for each hour, with None where it is not known."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

# A mean, or what a meter counted.
type Hours = list[float | None]

# A meter that always runs is idle in no more of its hours, and not for so many in a row.
_IDLE_SHARE = 0.25
_LAPSE_HOURS = 3


def known(hours: Hours) -> list[float]:
    """Return the values that are known."""
    return [value for value in hours if value is not None]


def runs_of(flags: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each run of flags that are set."""
    start = 0
    for flag, group in groupby(flags):
        end = start + len(list(group))
        if flag:
            yield start, end
        start = end


def forget_lapses(hours: Hours) -> None:
    """Forget the hours in which a meter that always runs stood still, if it then caught up."""
    values = known(hours)
    if not values or values.count(0) > _IDLE_SHARE * len(values):
        return
    usual = median(values)
    for start, end in list(runs_of([not value for value in hours])):
        lump = hours[end] if end < len(hours) else None
        if lump and end - start >= _LAPSE_HOURS and lump > usual * (1 + (end - start) / 2):
            hours[start : end + 1] = [None] * (end + 1 - start)
