"""Decides whether some hours are high or low against earlier days. Arithmetic only."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from ...aggregate.hours import HourValues, known, runs_of
from ...daily import robust

LEAST_HOURS = 3
LEAST_KNOWN_DAYS = 5
# Longer than a wash or a meal takes.
_USE_HOURS = 8
# So much of a block must be known, and so much of it raised.
_MOST = 0.75
_SIGMAS = 5
_STEADY_SPREAD = 0.15
# Of a quantity that nothing is known about: the least difference that matters, as a share of its
# size, and how far beyond its past range it must go, as a share of that range.
_FLOOR_SHARE = 0.15
_RANGE_SHARE, _UNKNOWN_RANGE_SHARE = 0.75, 1.5
# So much of a counter's moves are upwards, also if it starts again each day.
_COUNTER_SHARE = 0.85


class Block(NamedTuple):
    """The hours [start, end) of a day, and their mean."""

    mean: float
    start: int
    end: int


class Outlier(NamedTuple):
    """A block that stands out."""

    block: Block
    is_high: bool
    # For each hour of the day: a value beyond this is part of it.
    bounds: Sequence[float]
    # A leak gives more than this in every hour, whatever else is used.
    least_flow: float | None = None


@dataclass(frozen=True, slots=True)
class Days:
    """The day to judge, and earlier days whose hours line up with it."""

    # The hours before the window are None.
    today: HourValues
    earlier: Sequence[HourValues]
    # A smaller difference in an hour's value does not matter.
    floor: float
    # A level must last so many hours.
    least_hours: int = LEAST_HOURS

    def same_hours(self, block: Block) -> list[float]:
        """Return the block's mean on each earlier day that has one."""
        means = (_mean(day[block.start : block.end]) for day in self.earlier)
        return [mean for mean in means if mean is not None]

    def extremes(self, length: int) -> tuple[list[float], list[float]]:
        """Return each earlier day's lowest and highest block at any time, most extreme first."""
        days = [means for day in self.earlier if (means := _means(day, length))]
        return sorted(min(day)[0] for day in days), sorted((max(d)[0] for d in days), reverse=True)


def floor_for(hours: Iterable[float | None]) -> float:
    """Return the least difference that matters in a quantity of which only some past is known."""
    sizes = [abs(value) for value in hours if value is not None]
    return (_FLOOR_SHARE * median(sizes) if sizes else 0) or 1


def is_counter(hours: HourValues) -> bool:
    """Tell whether a measurement hardly ever falls, and so is a count of something."""
    moves = [after - before for before, after in pairwise(known(hours)) if after != before]
    return len(moves) >= LEAST_KNOWN_DAYS and sum(m > 0 for m in moves) >= _COUNTER_SHARE * len(
        moves
    )


def may_stand_out(today: HourValues, other: HourValues, floor: float, *, is_use: bool) -> bool:
    """Tell from one earlier day whether the others are worth reading."""
    now, then = known(today), known(other)
    if len(then) < _MOST * len(other):
        return True
    if not is_use:
        return max(now) > max(then) + floor or min(now) < min(then) - floor
    if len(now) < _USE_HOURS:
        mean, blocks = sum(now) / len(now), _means(other, len(now))
        return not blocks or not min(blocks)[0] / 2 <= mean <= 1.2 * max(blocks)[0]
    # Only a level that lasts counts, so a few busy hours are left out.
    now.sort()
    then.sort()
    busy = -int(_USE_HOURS * _MOST)
    is_higher = now[busy] > 1.2 * then[busy] + floor / 2 or sum(now) > 1.3 * sum(then) + floor
    return is_higher or now[-busy - 1] < then[-busy - 1] / 2 - floor / 4


def judge_level(days: Days, *, is_familiar: bool) -> list[Outlier]:
    """Find hours beyond all earlier ones, by most of the range that those span, or by more."""
    blocks = _means(days.today, days.least_hours)
    lows, highs = days.extremes(days.least_hours)
    if not blocks or len(lows) < LEAST_KNOWN_DAYS:
        return []
    # One odd day must not hide the next.
    share = _RANGE_SHARE if is_familiar else _UNKNOWN_RANGE_SHARE
    margin = max(days.floor, share * (highs[1] - lows[1]))
    top, bottom = highs[1] + margin, lows[1] - margin
    return [
        Outlier(block, block.mean > top, [top if block.mean > top else bottom] * len(days.today))
        for block in map(Block._make, blocks)
        if not bottom <= block.mean <= top and len(days.same_hours(block)) >= LEAST_KNOWN_DAYS
    ]


def judge_use(days: Days) -> Outlier | None:
    """Find the longest block of lasting use that is far above, or below, every usual day's."""
    count = len(known(days.today))
    for length in sorted({count, min(count, 2 * _USE_HOURS), min(count, _USE_HOURS)}, reverse=True):
        if blocks := _means(days.today, length):
            high, low = Block(*max(blocks)), Block(*min(blocks))
            if _is_high_use(days, high):
                return _outlier(days, high)
            if _is_low_use(days, low):
                return _outlier(days, low)
    return None


def judge_night_flow(days: Days, night: Sequence[bool]) -> Outlier | None:
    """Find water that ran in every one of several night hours, far more than it does then."""
    flows = [
        is_night and (value or 0) > days.floor
        for value, is_night in zip(days.today, night, strict=True)
    ]
    for start, end in runs_of(flows):
        hours = known(days.today[start:end])
        block = Block(sum(hours) / len(hours), start, end)
        same = sorted(days.same_hours(block))
        is_judged = len(hours) >= LEAST_HOURS and len(same) >= LEAST_KNOWN_DAYS
        if is_judged and median(hours) > 3 * same[-2]:
            return _outlier(days, block)._replace(least_flow=min(hours) / 2)
    return None


def _is_high_use(days: Days, block: Block) -> bool:
    same, length = days.same_hours(block), block.end - block.start
    if len(same) < LEAST_KNOWN_DAYS:
        return False
    usual, spread = _centre_and_spread(same)
    if block.mean - usual < max(_SIGMAS * spread, usual / 2, days.floor):
        return False
    _, highs = days.extremes(length)
    if spread < _STEADY_SPREAD * usual:
        # A fault of yesterday's is still one today.
        is_beyond = block.mean > 1.3 * highs[1]
    else:
        is_beyond = length >= _USE_HOURS and block.mean > 1.5 * highs[0]
    return is_beyond and _raised_hours(days, block) >= _MOST * length


def _raised_hours(days: Days, block: Block) -> int:
    raised = 0
    for hour in range(block.start, block.end):
        value, same = days.today[hour], known([day[hour] for day in days.earlier])
        if value is not None and same:
            raised += value > 1.2 * median(same) + days.floor / 2
    return raised


def _is_low_use(days: Days, block: Block) -> bool:
    """Only what always runs can use too little."""
    same = days.same_hours(block)
    if len(same) < LEAST_KNOWN_DAYS:
        return False
    usual, spread = _centre_and_spread(same)
    if spread >= _STEADY_SPREAD * usual or usual - block.mean < days.floor:
        return False
    lows, _ = days.extremes(block.end - block.start)
    return block.mean < lows[1] / 3


def _centre_and_spread(values: list[float]) -> tuple[float, float]:
    centre = median(values)
    return centre, robust.spread([value - centre for value in values])


def _outlier(days: Days, block: Block) -> Outlier:
    """Use follows the clock, so each hour has its own bound, half way from what is usual then."""
    usual = median(days.same_hours(block))
    hourly = (median(known([*same]) or [usual]) for same in zip(*days.earlier, strict=True))
    return Outlier(block, block.mean > usual, [it + (block.mean - usual) / 2 for it in hourly])


def _mean(hours: HourValues) -> float | None:
    values = known(hours)
    return sum(values) / len(values) if len(values) >= _MOST * len(hours) else None


def _means(hours: HourValues, length: int) -> list[tuple[float, int, int]]:
    """Return the blocks of a length in which most hours are known."""
    sums = [0.0, *accumulate(value or 0.0 for value in hours)]
    counts = [0, *accumulate(value is not None for value in hours)]
    blocks = []
    for start in range(len(hours) - length + 1):
        end = start + length
        count = counts[end] - counts[start]
        if count >= _MOST * length:
            blocks.append(((sums[end] - sums[start]) / count, start, end))
    return blocks
