"""Data as the readers hand it on: rows of states and rows of statistics."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..common.clock import HOUR

type Attributes = Mapping[str, Any]

# An inverter sleeps every night, and a utility may give one reading a day, even a long one.
HABIT_GAP_HOURS = 25
# Not every database takes an infinite number.
FAR_FUTURE = 1e12


class Row(NamedTuple):
    """A state with its attributes."""

    state: str
    attributes: Attributes


class Stretch(NamedTuple):
    """The time [start, end)."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        """Return the length."""
        return self.end - self.start

    def within(self, start: float, end: float) -> Stretch:
        """Return the part that lies in [start, end). Its length is not positive if none does."""
        return Stretch(max(self.start, start), min(self.end, end))


def merged(stretches: Iterable[Stretch], *, across: float = 0) -> list[Stretch]:
    """Return stretches in order, with those that touch or are so close made one."""
    result: list[Stretch] = []
    for stretch in sorted(stretches):
        if result and stretch.start <= result[-1].end + across:
            result[-1] = Stretch(result[-1].start, max(result[-1].end, stretch.end))
        else:
            result.append(stretch)
    return result


def heard_in(stretches: Iterable[Stretch]) -> list[Stretch]:
    """Return the stretches in which a source has data, made one across its gaps of habit."""
    return merged(stretches, across=HABIT_GAP_HOURS * HOUR)


def seconds_within(stretches: Iterable[Stretch], start: float, end: float) -> float:
    """Return how much of [start, end) the stretches cover. They must not overlap."""
    seconds = 0.0
    for first, last in stretches:
        if first < end and start < last:
            seconds += min(last, end) - max(first, start)
    return seconds


@dataclass(frozen=True, slots=True, kw_only=True)
class Since:
    """A state, and when it began."""

    state: str
    time: float
    # The recorder holds no other state from before.
    may_be_earlier: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Gaps:
    """What is missing from an entity's window, and whether its last value is current."""

    # Home Assistant was off, or did not record the entity. In order and without overlap.
    unrecorded: Sequence[Stretch] = ()
    # At the window's end.
    unavailable: Since | None = None


@dataclass(slots=True, kw_only=True)
class SourceCoverage:
    """What the window holds of one source of a sum: a statistic, or a group's member."""

    id: str
    # None if it holds nothing.
    start: float | None = None
    end: float | None = None
    # When it first gave a false reading.
    glitch_at: float | None = None
    # When it has data, without regard to gaps of habit. Empty if that was not followed.
    heard: list[Stretch] = field(default_factory=list)
    # What it adds to the sum or takes off, if that is of amounts.
    amount: float | None = None


@dataclass(frozen=True, slots=True)
class Batch:
    """Consecutive rows, by column. `attributes` is empty when they were not read."""

    times: list[float]
    states: list[str]
    attributes: list[Attributes]

    def part(self, start: int, end: int | None = None) -> Batch:
        """Return some of the rows."""
        return Batch(self.times[start:end], self.states[start:end], self.attributes[start:end])

    def __add__(self, other: Batch) -> Batch:
        attributes = self.attributes + other.attributes
        return Batch(self.times + other.times, self.states + other.states, attributes)


class RowFilter(NamedTuple):
    """Which of an entity's rows in [start, end) to read. The recorder and the archive take it."""

    start: float = 0
    end: float = FAR_FUTURE
    limit: int = 1
    newest_first: bool = False
    # Leaves out the rows in which only attributes changed.
    only_changes: bool = False
    attributes: bool = False
    state: str | None = None
    not_in: Sequence[str] = ()

    @property
    def shape(self) -> tuple[bool, bool, bool, bool, int]:
        """Return all that decides the text of a statement."""
        flags = self.newest_first, self.only_changes, self.attributes, bool(self.state)
        return *flags, len(self.not_in)


@dataclass(slots=True, kw_only=True)
class StatisticsSpan:
    """One row of statistics. Measurements fill mean, low and high; meters the rest."""

    start: float
    end: float
    mean: float = 0
    low: float = 0
    high: float = 0
    # Known only where states remain.
    low_at: float | None = None
    high_at: float | None = None
    change: float = 0
    # Core's sum at its end.
    total: float = 0
    # What core's own change has on top of that, because the meter gave a false reading.
    miscount: float = 0
    # It lies in such a glitch, so when the use came is only a guess.
    is_mended: bool = False
    reading: float | None = None
    # Known only when the row before this one is there.
    reading_before: float | None = None
    # The sum begins with this row.
    is_first: bool = False
    # The reading is the period's own use, as in many imports, and no running total.
    reading_is_use: bool = False

    @property
    def has_reset(self) -> bool:
        """Tell whether the change is more than the readings account for."""
        if self.reading is None or self.reading_before is None:
            return False
        surplus = self.change - (self.reading - self.reading_before)
        return abs(surplus) > 1e-6 * max(1, abs(self.reading_before))
