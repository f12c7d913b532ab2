"""Reads a meter's states as they would have been without its glitches."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..aggregate.glitches import Point, is_jump, mend
from ..aggregate.steps import Steps
from ..models import Kind
from ..records import Batch
from ..signal import Readings, Signal
from .entity import RecordedEntity

# A moment, and what the meter counted at it.
type Step = tuple[float, float]


class Mended(NamedTuple):
    """Consecutive rows of a meter, with the level that it had in place of each false reading."""

    # The reading before the rows.
    previous: float | None
    readings: Readings
    # What core counts too much for them.
    miscounts: Sequence[Step] = ()


class Mender:
    """Takes a meter's batches in order. Blocks, so it belongs on a database worker."""

    def __init__(self, entity: RecordedEntity, signal: Signal, previous: float | None) -> None:
        self._entity = entity
        self._signal = signal
        # The latest reading, as it was recorded.
        self._previous = previous

    def take(self, batch: Batch, readings: Readings) -> Mended:
        """Return the next rows, mended."""
        before, values = self._previous, reversed(readings.values)
        self._previous = next((value for value in values if value is not None), before)
        return _mended(self._entity, self._signal, before, batch, readings)


def _mended(
    entity: RecordedEntity,
    signal: Signal,
    previous: float | None,
    batch: Batch,
    readings: Readings,
) -> Mended:
    values = [previous, *readings.values]
    numbers = [value for value in values if value is not None]
    is_level = not numbers or not is_jump(min(numbers), max(numbers))
    if signal.is_price or is_level or not any(is_jump(*pair) for pair in pairwise(numbers)):
        return Mended(previous, readings)
    indexes = [index for index, value in enumerate(values) if value is not None]
    points = _points(signal, previous, batch, readings)

    def read_around(count: int) -> tuple[list[Point], list[Point]]:
        reader, attributes = entity.reader, signal.needs_attributes
        earlier, later = both = reader.around(batch, count, attributes=attributes)
        if not attributes and any(reader.has_other_unit(rows, signal.unit) for rows in both):
            earlier, later = reader.around(batch, count, attributes=True)
        before = _read(signal, earlier)
        if before and previous is not None:
            # The last of the earlier ones is `previous`, which is among the points already.
            points[0] = points[0]._replace(time=before.pop().time)
        return before, _read(signal, later, previous=numbers[-1])

    miscounts = []
    for at, point in sorted(mend(points, signal.unit, read_around).items()):
        index = indexes[at]
        values[index] = point.reading
        if index:
            miscounts.append((batch.times[index - 1], points[at].change - point.change))
    return Mended(values[0], readings._replace(values=values[1:]), miscounts)


def _read(signal: Signal, batch: Batch, *, previous: float | None = None) -> list[Point]:
    # A signal remembers the cycle of the rows that it has read.
    readings = Signal(
        signal.kind,
        unit=signal.unit,
        has_cycles=signal.has_cycles,
        device_class=signal.device_class,
    ).read(batch)
    points = _points(signal, previous, batch, readings)
    return points if previous is None else points[1:]


def _points(
    signal: Signal, previous: float | None, batch: Batch, readings: Readings
) -> list[Point]:
    steps, starts = (
        Steps(increasing=signal.kind is Kind.TOTAL_INCREASING),
        set(readings.cycle_starts),
    )
    # The time of the reading before is known only once the rows around have been read.
    points = [] if previous is None else [Point(0, previous, steps.take(previous))]
    for index, (time, value) in enumerate(zip(batch.times, readings.values, strict=True)):
        if value is not None:
            steps.is_new_cycle = index in starts
            points.append(Point(time, value, steps.take(value), index in starts))
    return points
