"""Finds the false readings of a meter, in its states or in its statistics. No I/O.

In a glitch a meter leaves its level, up or down, and then jumps back to it. Core takes the fall for
a reset, and counts the whole reading again. A meter that really starts anew may reach its old level
too, but at its ordinary pace. Where that pace is not known, only what no home can use is false.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain
import math
from typing import NamedTuple

from ...common.clock import HOUR
from ...home.units import conversion
from .steps import RESET_SHARE

# A glitch has at most so many different false readings, in at most so many rows.
_MOST_VALUES = 3
_MOST_ROWS = 72
# So many rows on either side show a meter's pace. As hours, they are five weeks.
_PACE_ROWS = 840
# The jump back is at least so many times a large ordinary step.
_PACES = 10
# A pace is known from so many ordinary steps for each excursion, and as many again.
_STEPS_EACH = 5
# No home uses more in an hour.
_MOST_IN_AN_HOUR = {"kWh": 100, "m³": 20}
# A restored reading may have lost its last digits.
_ROUNDING = 1e-4
# A person may have taken a glitch back in an hour this far from it.
_ADJUSTED_ROWS = 24
# A sum that has begun again is at most this share of what it was.
_RESTART_SHARE = 0.05


class Point(NamedTuple):
    """A reading, and what core counts for it or for the period that it ends."""

    time: float
    reading: float
    change: float
    # `last_reset` has moved, so a fall is meant.
    is_new_cycle: bool = False


class _Excursion(NamedTuple):
    """The first point that is off the level, and the one that is back. They may be the same."""

    first: int
    last: int
    jump: float


# Takes a number of rows, and gives about so many points from before and from after.
type ReadAround = Callable[[int], tuple[list[Point], list[Point]]]


def is_jump(before: float, after: float) -> bool:
    """Tell whether two readings are too far apart to be on one level."""
    return before != after and min(before, after) < RESET_SHARE * max(before, after)


def falls_to_zero(total: float, change: float) -> bool:
    """Tell whether a row of statistics has lost about all of its sum."""
    return change < 0 <= total <= _RESTART_SHARE * (total - change)


def change_across_restart(before: float, point: Point, total: float) -> float | None:
    """Return what a meter counted with a row at which core began its sum again, if it did.

    Core does so when a meter has been away for so long that its five-minute rows are purged.
    """
    counted = point.reading - before
    is_unexplained = abs(_surplus(before, point)) > -point.change / 2
    is_new = total <= (min(counted, point.reading) if counted >= 0 else point.reading) + 1e-6
    is_restart = falls_to_zero(total, point.change) and is_unexplained and is_new
    return max(counted, total) if is_restart else None


def mend(
    points: Sequence[Point], unit: str | None, read_around: ReadAround | None = None
) -> dict[int, Point]:
    """Return, by index, what the points of each glitch should have been."""
    may_be_cut = read_around is not None and _jumps_at_an_edge(points)
    if not may_be_cut and not any(_excursions(points)):
        return {}
    mended: dict[int, Point] = {}
    # Most suspects are cleared by the rows next to them.
    for rows in (_MOST_ROWS, _PACE_ROWS):
        before, after = read_around(rows) if read_around else ([], [])
        whole, own = [*before, *points, *after], range(len(before), len(before) + len(points))
        found = list(_excursions(whole))
        if not any(item.first < own.stop and own.start <= item.last + 1 for item in found):
            return {}
        mended = {at - own.start: point for at, point in _glitches(whole, found, unit) if at in own}
    return mended


def _jumps_at_an_edge(points: Sequence[Point]) -> bool:
    """Tell whether one of the first or last few moves may belong to a glitch beyond the points."""
    for indexes in (range(len(points)), reversed(range(len(points)))):
        moves = 0
        for index in indexes:
            _, reading, change, _ = points[index]
            before = points[index - 1].reading if index else reading - change
            if is_jump(before, reading) or _surplus(before, points[index]) < -abs(before) / 2:
                return True
            moves += before != reading
            if moves > _MOST_VALUES:
                break
    return False


def _surplus(before: float, point: Point) -> float:
    """Return what a point counts beyond the difference of the readings."""
    return point.change - (point.reading - before)


def _is_back(level: float, reading: float) -> bool:
    return level * (1 - _ROUNDING) <= reading <= level / RESET_SHARE


def _excursions(points: Sequence[Point]) -> Iterator[_Excursion]:
    index = 1
    while index < len(points):
        if found := _excursion_at(points, index):
            yield found
            index = found.last
        index += 1


def _excursion_at(points: Sequence[Point], first: int) -> _Excursion | None:
    level, point = points[first - 1].reading, points[first]
    if level <= 0:
        return None
    surplus = _surplus(level, point)
    if not is_jump(level, point.reading):
        # It left and came back within one row of statistics.
        is_hidden = surplus >= RESET_SHARE * level and _is_back(level, point.reading)
        return _Excursion(first, first, surplus) if is_hidden and not point.is_new_cycle else None
    if point.reading > level and math.isclose(point.change, point.reading):
        # The row counts its whole reading, as an import of each hour's use does.
        return None
    values = set()
    for last in range(first + 1, min(first + _MOST_ROWS + 1, len(points))):
        away, back = points[last - 1], points[last]
        values.add(away.reading)
        if len(values) > _MOST_VALUES or away.is_new_cycle or back.is_new_cycle:
            break
        if _is_back(level, back.reading):
            jump = abs(back.reading - away.reading)
            return _Excursion(first, last, jump) if is_jump(away.reading, back.reading) else None
        if level / _PACES < back.change - back.reading < RESET_SHARE * level:
            # It counted a good deal meanwhile, and not its whole reading, so it really began anew.
            break
    return None


def _glitches(
    points: Sequence[Point], found: list[_Excursion], unit: str | None
) -> Iterator[tuple[int, Point]]:
    """Yield the mended points of the excursions that the meter's own ways cannot explain."""
    mended = [dict(_mended(points, item)) for item in found]
    suspects = dict(chain.from_iterable(item.items() for item in mended))
    sizes = {at: abs(points[at].change) for at in range(1, len(points)) if at not in suspects}
    steps = sorted(size for size in sizes.values() if size > 1e-9)
    # The very largest steps may be faults of another kind.
    pace = steps[-1 - (len(steps) + 90) // 100] if steps else 0
    # A meter that falls about as often as it counts has no other pace: those are its cycles.
    is_pace_known = len(steps) >= _STEPS_EACH * (len(found) + 1)
    # And one that has leapt up from a real reset twice may do so again.
    leaps = sorted(sizes[at] for at in sizes if is_jump(points[at - 1].reading, points[at].reading))
    leap = leaps[-2] if len(leaps) > 1 else 0
    most = _most_in_an_hour(unit)
    for item, its_points in zip(found, mended, strict=True):
        hours = max((points[item.last].time - points[item.first].time) / HOUR, 1)
        is_strange = is_pace_known and item.jump > _PACES * leap
        if item.jump > _PACES * pace and (is_strange or item.jump > most * hours):
            yield from its_points.items()
            excess = sum(points[at].change - point.change for at, point in its_points.items())
            yield from _adjustment(points, item, excess, suspects)


def _most_in_an_hour(unit: str | None) -> float:
    for known, most in _MOST_IN_AN_HOUR.items():
        if convert := conversion(known, unit):
            return convert(most) or math.inf
    return math.inf


def _mended(points: Sequence[Point], item: _Excursion) -> Iterator[tuple[int, Point]]:
    level, back = points[item.first - 1].reading, points[item.last].reading
    # A row of statistics also holds what was used before the meter fell.
    used = points[item.first].change - points[item.first].reading
    used = used if item.first < item.last and 0 <= used <= back - level else 0
    for index in range(item.first, item.last):
        yield index, Point(points[index].time, level + used, used if index == item.first else 0)
    yield item.last, Point(points[item.last].time, back, back - level - used)


def _adjustment(
    points: Sequence[Point], item: _Excursion, excess: float, suspects: Container[int]
) -> Iterator[tuple[int, Point]]:
    """Undo a person's correction in another hour, so that the glitch is not taken back twice."""
    near = range(max(1, item.first - _ADJUSTED_ROWS), min(item.last + _ADJUSTED_ROWS, len(points)))
    for index in near if excess > item.jump / 2 else ():
        before, point = points[index - 1].reading, points[index]
        if index not in suspects and not is_jump(excess, -_surplus(before, point)):
            yield index, Point(point.time, point.reading, point.reading - before)
            return
