"""Reads long-term and five-minute statistics, in the unit that is shown."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
import math
from operator import sub
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sqlalchemy import Select, bindparam, select

from homeassistant.core import valid_entity_id

from ...common.clock import DAY, HOUR
from ...common.internals import Feature, core_imports, internals
from ...home.units import same_unit
from ..aggregate.glitches import Point, change_across_restart, falls_to_zero, mend
from ..aggregate.hours import HourValues
from ..models import Kind
from ..records import StatisticsSpan
from ..window import to_datetime
from .database import fetch_columns
from .executor import Budget

if TYPE_CHECKING:
    from homeassistant.components.recorder.models import StatisticMetaData

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder import statistics
    from homeassistant.components.recorder.db_schema import Statistics
    from homeassistant.components.recorder.models import StatisticMeanType

SLICE_ROWS = 9000
# Rows lie on disk hour by hour. The pages of so many stay in SQLite's cache for the next statistic.
_CACHED_HOURS = 1000

type Metadata = StatisticMetaData
type MetadataById = dict[str, Metadata]
type _Column = Literal["change", "last_reset", "max", "mean", "min", "state", "sum"]


@lru_cache(maxsize=64)
@internals(Feature.HISTORY)
def unit_classes(*units: str | None) -> tuple[str, ...]:
    """Return the classes of unit that hold all of these."""
    return tuple(
        converter.UNIT_CLASS
        for converter in statistics.UNIT_CLASS_TO_UNIT_CONVERTER.values()
        if converter.VALID_UNITS.issuperset(units)
    )


def is_external_id(item: str) -> bool:
    """Tell whether an id has the form of a statistic with no entity: `source:name`."""
    return ":" in item and valid_entity_id(item.replace(":", "."))


@internals(Feature.HISTORY)
def kind_of_statistics(metadata: Metadata) -> Kind:
    """Return the kind of signal that statistics describe."""
    if metadata["has_sum"]:
        return Kind.TOTAL_INCREASING
    is_circular = metadata["mean_type"] is StatisticMeanType.CIRCULAR
    return Kind.DIRECTION if is_circular else Kind.MEASUREMENT


@internals(Feature.HISTORY)
def read_metadata(budget: Budget, ids: set[str] | None) -> MetadataById:
    """Return what is known of these statistics, or of all."""
    found = statistics.get_metadata(budget.hass, statistic_ids=ids)
    budget.spend(len(found))
    return {statistic_id: metadata for statistic_id, (_, metadata) in found.items()}


class StatisticsReader:
    """Reads one statistic. Blocks, so it belongs on a database worker."""

    @internals(Feature.HISTORY)
    def __init__(self, budget: Budget, metadata: Metadata, unit: str | None) -> None:
        self._budget = budget
        self._id = metadata["statistic_id"]
        stored = metadata["unit_of_measurement"]
        self._units = dict.fromkeys(unit_classes(stored, unit), unit or "")
        self.in_unit = same_unit(stored, unit) or bool(self._units)
        self._unit = unit if self.in_unit else stored
        self.has_sum = metadata["has_sum"]
        # A price may be declared a total, and rightly leaps up and down.
        self._is_price = "/" in (stored or "")
        self.has_mean = metadata["mean_type"] is not StatisticMeanType.NONE

    def spans(
        self, start: float, end: float, length: int, *, meter: bool
    ) -> Iterator[list[StatisticsSpan]]:
        """Yield, in slices, the rows of this length that begin in [start, end), less glitches."""
        previous: StatisticsSpan | None = None
        while start < end:
            stop = min(end, start + SLICE_ROWS * length)
            spans = self._query(start, stop, length, meter)
            if meter and not self._is_price:
                self._mend_restarts(spans, length)
                self._mend(spans, length)
            if meter:
                _link([previous, *spans] if previous else spans)
            if spans:
                previous = spans[-1]
                yield spans
            start = stop

    def _mend_restarts(self, spans: list[StatisticsSpan], length: int) -> None:
        for index, span in enumerate(spans):
            if span.reading is None or not falls_to_zero(span.total, span.change):
                continue
            before = spans[index - 1].reading if index else self._reading_before(span, length)
            point = Point(span.start, span.reading, span.change)
            if (
                before is None
                or (change := change_across_restart(before, point, span.total)) is None
            ):
                continue
            span.miscount, span.change, span.is_mended = span.change - change, change, True

    def _reading_before(self, span: StatisticsSpan, length: int) -> float | None:
        for reach in (DAY, SLICE_ROWS * length):
            if earlier := self._query(span.start - reach, span.start, length, True):
                return earlier[-1].reading
        return None

    def _mend(self, spans: list[StatisticsSpan], length: int) -> None:
        def read_around(rows: int) -> tuple[list[Point], list[Point]]:
            start, end = spans[0].start, spans[-1].end
            earlier = self._query(start - rows * length, start, length, True)
            return _points(earlier), _points(self._query(end, end + rows * length, length, True))

        known = [span for span in spans if span.reading is not None]
        for index, point in mend(_points(known), self._unit, read_around).items():
            span = known[index]
            span.miscount, span.is_mended = span.change - point.change, True
            span.reading, span.change = point.reading, point.change

    @internals(Feature.HISTORY)
    def _query(self, start: float, end: float, length: int, meter: bool) -> list[StatisticsSpan]:
        columns: set[_Column] = {"change", "state", "sum"} if meter else {"mean", "min", "max"}
        rows = statistics.statistics_during_period(
            self._budget.hass,
            to_datetime(start),
            to_datetime(end),
            {self._id},
            "hour" if length == HOUR else "5minute",
            self._units,
            columns,
        ).get(self._id, [])
        self._budget.spend(len(rows))
        if meter:
            return [
                StatisticsSpan(
                    start=row["start"],
                    end=row["end"],
                    change=change,
                    total=row.get("sum") or 0,
                    reading=row.get("state"),
                    is_first=change == row.get("sum"),
                )
                for row in rows
                if (change := row.get("change")) is not None
            ]
        return [
            _measurement_span(row, mean) for row in rows if (mean := row.get("mean")) is not None
        ]


def _points(spans: list[StatisticsSpan]) -> list[Point]:
    return [
        Point(span.start, span.reading, span.change) for span in spans if span.reading is not None
    ]


def _link(spans: list[StatisticsSpan]) -> None:
    """Tell each of a meter's rows what its neighbours show."""
    for earlier, later in pairwise(spans):
        later.is_first = False
        if earlier.end == later.start:
            later.reading_before = earlier.reading
        if _reads_its_change(earlier) and _reads_its_change(later):
            earlier.reading_is_use = later.reading_is_use = True


def _reads_its_change(span: StatisticsSpan) -> bool:
    return span.reading is not None and math.isclose(span.reading, span.change, abs_tol=1e-6)


def _measurement_span(row: statistics.StatisticsRow, mean: float) -> StatisticsSpan:
    low, high = row.get("min"), row.get("max")
    # Rounding takes out the noise of unit conversion, which could move an extreme's time.
    return StatisticsSpan(
        start=row["start"],
        end=row["end"],
        mean=mean,
        low=round(mean if low is None else low, 10),
        high=round(mean if high is None else high, 10),
    )


class Statistic(NamedTuple):
    """How an entity's statistics are stored."""

    number: int
    unit: str | None
    is_meter: bool


@internals(Feature.HISTORY)
def find_statistics(budget: Budget, entity_ids: Collection[str]) -> dict[str, Statistic]:
    """Return the entities that have statistics."""
    if not entity_ids:
        return {}
    found = statistics.get_metadata(budget.hass, statistic_ids=set(entity_ids))
    budget.spend(len(found))
    return {
        entity_id: Statistic(number, metadata["unit_of_measurement"], metadata["has_sum"])
        for entity_id, (number, metadata) in found.items()
    }


def read_hours(
    budget: Budget,
    wanted: Sequence[Statistic],
    first: int,
    count: int,
    *,
    with_catch_up: bool = False,
) -> list[HourValues]:
    """Return the hours of each statistic, from the hour with the number `first` since 1970.

    A meter's first row, or one after a gap, holds earlier use too. It needs `with_catch_up`.
    """
    found: dict[int, HourValues] = {}
    # A meter's first hour needs the sum before it.
    start, end = (first - 1) * HOUR, (first + count) * HOUR
    for is_meter in {item.is_meter for item in wanted}:
        units = {item.number: item.unit for item in wanted if item.is_meter == is_meter}
        for number, (times, values, readings) in _columns(budget, units, start, end, is_meter):
            if is_meter and times:
                values = _steps(times, values, readings, units[number], with_catch_up=with_catch_up)
            hours: HourValues = [None] * (count + 1)
            for time, value in zip(times, values, strict=True):
                hours[int(time - start) // HOUR] = value
            found[number] = hours[1:]
    return [found[item.number] for item in wanted]


def _columns(
    budget: Budget, numbers: Collection[int], start: int, end: int, is_meter: bool
) -> Iterator[tuple[int, list[list[Any]]]]:
    """Yield the times, the means or sums, and the readings of each statistic."""
    found: dict[int, list[list[Any]]] = {number: [[], [], []] for number in numbers}
    for first in range(start, end, _CACHED_HOURS * HOUR):
        bounds = {"start": first, "end": min(end, first + _CACHED_HOURS * HOUR)}
        owners, *columns = fetch_columns(
            budget, _hourly_values(is_meter), ids=list(found), **bounds
        )
        for number, kept in found.items():
            own = slice(bisect_left(owners, number), bisect_right(owners, number))
            for whole, column in zip(kept, columns, strict=False):
                whole += column[own]
    while found:
        yield found.popitem()


def _steps(
    times: list[float],
    sums: list[float],
    readings: HourValues,
    unit: str | None,
    *,
    with_catch_up: bool,
) -> HourValues:
    """Return what a meter counted with each row, less glitches."""
    changes = [0.0, *map(sub, sums[1:], sums, strict=False)]
    steps: HourValues = [sums[0] if with_catch_up else None, *changes[1:]]
    if not _only_rises(changes, readings):
        known = [(at, reading) for at, reading in enumerate(readings) if reading is not None]
        for (_, before), (at, reading) in pairwise(known) if min(changes) < 0 else ():
            change = change_across_restart(before, Point(times[at], reading, changes[at]), sums[at])
            if change is not None:
                steps[at] = changes[at] = change
        points = [Point(times[at], reading, changes[at]) for at, reading in known]
        for index, point in mend(points, unit).items():
            steps[known[index][0]] = point.change
    for at in () if with_catch_up else range(1, len(times)):
        if times[at] - times[at - 1] > HOUR:
            steps[at] = None
    return steps


def _only_rises(changes: list[float], readings: HourValues) -> bool:
    """Tell quickly that a meter has no glitch: it never fell, and counted what it shows."""
    first, last = readings[0], readings[-1]
    if first is None or last is None or min(changes) < 0:
        return False
    return math.isclose(sum(changes), last - first, abs_tol=1e-6)


@cache
@internals(Feature.HISTORY)
def _hourly_values(is_meter: bool) -> Select[Any]:
    table = Statistics
    values = (table.sum, table.state) if is_meter else (table.mean,)
    # The order is that of the index, so the database sorts nothing.
    return (
        select(table.metadata_id, table.start_ts, *values)
        .where(
            table.metadata_id.in_(bindparam("ids", expanding=True)),
            table.start_ts >= bindparam("start"),
            table.start_ts < bindparam("end"),
            values[0].is_not(None),
        )
        .order_by(table.metadata_id, table.start_ts)
    )
