"""Reads long-term and five-minute statistics, in the unit that is shown."""

from collections.abc import Iterator
from itertools import pairwise
import math
from typing import Literal

from homeassistant.components.recorder import statistics
from homeassistant.components.recorder.models import StatisticMeanType, StatisticMetaData

from ...home.units import same_unit
from ..models import Kind
from ..records import StatisticsSpan
from ..window import to_datetime
from .executor import Budget
from .units import unit_classes

HOUR = 3600
FIVE_MINUTES = 300
SLICE_ROWS = 9000

type MetadataById = dict[str, StatisticMetaData]
type _Column = Literal["change", "last_reset", "max", "mean", "min", "state", "sum"]


def is_external_id(item: str) -> bool:
    """Tell whether an id has the form of a statistic with no entity: `source:name`."""
    return statistics.valid_statistic_id(item)


def kind_of_statistics(metadata: StatisticMetaData) -> Kind:
    """Return the kind of signal that statistics describe."""
    if metadata["has_sum"]:
        return Kind.TOTAL_INCREASING
    is_circular = metadata["mean_type"] is StatisticMeanType.CIRCULAR
    return Kind.DIRECTION if is_circular else Kind.MEASUREMENT


def read_metadata(budget: Budget, ids: set[str] | None) -> MetadataById:
    """Return what is known of these statistics, or of all."""
    found = statistics.get_metadata(budget.hass, statistic_ids=ids)
    budget.spend(len(found))
    return {statistic_id: metadata for statistic_id, (_, metadata) in found.items()}


class StatisticsReader:
    """Reads one statistic. Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, metadata: StatisticMetaData, unit: str | None) -> None:
        self._budget = budget
        self._id = metadata["statistic_id"]
        stored = metadata["unit_of_measurement"]
        self._units = dict.fromkeys(unit_classes(stored, unit), unit or "")
        self.in_unit = same_unit(stored, unit) or bool(self._units)
        self.has_sum = metadata["has_sum"]
        self.has_mean = metadata["mean_type"] is not StatisticMeanType.NONE

    def spans(
        self, start: float, end: float, length: int, *, meter: bool
    ) -> Iterator[list[StatisticsSpan]]:
        """Yield, in slices, the rows of this length that begin in [start, end)."""
        previous: StatisticsSpan | None = None
        while start < end:
            stop = min(end, start + SLICE_ROWS * length)
            spans = self._query(start, stop, length, meter)
            if meter:
                _link([previous, *spans] if previous else spans)
            if spans:
                previous = spans[-1]
                yield spans
            start = stop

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
