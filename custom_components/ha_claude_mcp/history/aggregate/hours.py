"""A value for each hour, with None where it is not known."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

# A mean, or what a meter counted.
type HourValues = list[float | None]

# A meter that always runs is idle in no more of its hours, and not for so many in a row.
_IDLE_SHARE = 0.25
_LAPSE_HOURS = 3
# So many like rests within so many hours of one are a habit, even if it is only weekly.
_HABIT_RESTS, _HABIT_HOURS = 3, 15 * 24


def known(hours: HourValues) -> list[float]:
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


def forget_lapses(hours: HourValues) -> None:
    """Forget the hours in which a meter that always runs stood still, if it then caught up."""
    values = known(hours)
    if not values or values.count(0) > _IDLE_SHARE * len(values):
        return
    usual = median(values)
    rests = list(runs_of([value == 0 for value in hours]))
    for start, end in list(runs_of([not value for value in hours])):
        lump = hours[end] if end < len(hours) else None
        is_lapse = lump and end - start >= _LAPSE_HOURS and lump > usual * (1 + (end - start) / 2)
        if is_lapse and (None in hours[start:end] or not _is_habit(rests, start, end - start)):
            hours[start : end + 1] = [None] * (end + 1 - start)


def _is_habit(rests: list[tuple[int, int]], start: int, length: int) -> bool:
    """Tell whether a rest comes again and again, as a boiler's does before it heats up."""
    first, last = (bisect_left(rests, (start + side * _HABIT_HOURS,)) for side in (-1, 1))
    return length < 24 and sum(2 * (b - a) >= length for a, b in rests[first:last]) >= _HABIT_RESTS
