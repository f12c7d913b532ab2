"""Thins a power's readings to those that its appliance's runs need.

Kept exactly are each start and stop, the energy of each hour and of each run, and a run's first,
highest and last reading. The readings between those become their mean.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from ...common.clock import HOUR
from ...common.validators import to_number
from ...home.conditions import Threshold

type Reading = tuple[float, str]


def thinned(
    readings: Iterable[Reading], running: Threshold, starts: Sequence[float]
) -> Iterator[Reading]:
    """Yield fewer readings. No mean reaches over a full hour or one of Home Assistant's starts."""

    def part_of(reading: Reading) -> tuple[float, int, bool | str]:
        time, state = reading
        side = state if (number := to_number(state)) is None else running.holds(number)
        return time // HOUR, bisect_right(starts, time), side

    for (_, _, side), group in groupby(readings, part_of):
        part = list(group)
        if isinstance(side, str):
            yield part[0]
            continue
        values = [float(state) for _, state in part]
        # The last reading stays, because it holds into the next part.
        exact = {len(part) - 1, *((0, values.index(max(values))) if side else ())}
        for first, end in pairwise(sorted({0, *exact, *(index + 1 for index in exact)})):
            if end - first == 1:
                yield part[first]
            elif seconds := part[end][0] - part[first][0]:
                area = sum(values[at] * (part[at + 1][0] - part[at][0]) for at in range(first, end))
                yield part[first][0], f"{area / seconds:.9g}"
