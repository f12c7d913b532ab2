"""Reads long-term and five-minute statistics, in the unit that is shown."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
import math
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sqlalchemy import Select, bindparam, select

from homeassistant.core import valid_entity_id

from ...common.clock import HOUR
from ...common.internals import Feature, core_imports, internals
from ...home.units import same_unit
from ..aggregate.glitches import Point, mend
from ..models import Kind
from ..records import StatisticsSpan
from ..window import to_datetime
from .database import fetch
from .executor import Budget

if TYPE_CHECKING:
    from homeassistant.components.recorder.models import StatisticMetaData

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder import statistics
    from homeassistant.components.recorder.db_schema import Statistics
    from homeassistant.components.recorder.models import StatisticMeanType

SLICE_ROWS = 9000

type Metadata = StatisticMetaData
type MetadataById = dict[str, Metadata]
type _Column = Literal["change", "last_reset", "max", "mean", "min", "state", "sum"]

# A mean, or what a meter counted, for each hour. None where that is not known.
type Hours = list[float | None]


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
                self._mend(spans, length)
            if meter:
                _link([previous, *spans] if previous else spans)
            if spans:
                previous = spans[-1]
                yield spans
            start = stop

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


def read_hours(budget: Budget, wanted: Sequence[Statistic], first: int, count: int) -> list[Hours]:
    """Return the hours of each statistic, from the hour with the number `first` since 1970."""
    found: dict[int, Hours] = {item.number: [None] * (count + 1) for item in wanted}
    readings: dict[int, dict[int, float]] = {item.number: {} for item in wanted}
    # A meter's first hour needs the sum before it.
    start, end = (first - 1) * HOUR, (first + count) * HOUR
    for is_meter in {item.is_meter for item in wanted}:
        numbers = [item.number for item in wanted if item.is_meter == is_meter]
        rows = fetch(budget, _hourly_values(is_meter), numbers=numbers, start=start, end=end)
        for number, time, value, reading in rows:
            index = int(time - start) // HOUR
            found[number][index] = value
            if is_meter and value is not None and reading is not None:
                readings[number][index] = reading
    return [
        _steps(found[number], readings[number], unit) if is_meter else found[number][1:]
        for number, unit, is_meter in wanted
    ]


def _steps(sums: Hours, readings: dict[int, float], unit: str | None) -> Hours:
    """Return what a meter counted in each hour but the first, less glitches."""
    steps = [None if a is None or b is None else b - a for a, b in pairwise(sums)]
    hours = sorted(readings)
    points = [
        Point(hour * HOUR, readings[hour], (sums[hour] or 0) - (sums[before] or 0))
        for before, hour in pairwise([*hours[:1], *hours])
    ]
    for index, point in mend(points, unit).items():
        if steps[hours[index] - 1] is not None:
            steps[hours[index] - 1] = point.change
    return steps


@cache
@internals(Feature.HISTORY)
def _hourly_values(is_meter: bool) -> Select[Any]:
    value = Statistics.sum if is_meter else Statistics.mean
    return select(Statistics.metadata_id, Statistics.start_ts, value, Statistics.state).where(
        Statistics.metadata_id.in_(bindparam("numbers", expanding=True)),
        Statistics.start_ts >= bindparam("start"),
        Statistics.start_ts < bindparam("end"),
    )
