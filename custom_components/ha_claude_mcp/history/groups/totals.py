"""Adds the series of a group's members up, one member at a time. No I/O."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import Enum, auto
import math

from ...common.clock import HOUR
from ...home.units import conversion
from ..aggregate.mask import Mask, seconds_counted
from ..aggregate.periods import CALENDAR_SECONDS
from ..compare.likeness import known_part
from ..models import (
    Bucket,
    Cost,
    Counted,
    EntityHistory,
    Kind,
    MeasurementSummary,
    MeasurementValues,
    MeterSummary,
    MeterValues,
    Occurrences,
    Series,
)
from ..rank.order import Scale, Unit
from ..window import Window

_KWH = Unit("kWh")


class _Way(Enum):
    """How members' figures make one."""

    SUM = auto()
    MEAN = auto()
    PRESSES = auto()
    RUNS = auto()


@dataclass(slots=True)
class _Cell:
    """What the members so far have in one bucket, or in the whole window."""

    end: float = 0
    # How many have a value. `total` is the sum of their amounts, means or counts.
    known: int = 0
    total: float = 0
    low: float = math.inf
    high: float = -math.inf
    missing_seconds: float = 0
    cost: float | None = None


def mean_watts(history: EntityHistory, window: Window, mask: Mask | None) -> float | None:
    """Return the mean load of a power, or of a meter of energy, over the time that is known."""
    summary = history.series.summary if history.series else None
    start = history.coverage.start
    if isinstance(summary, MeasurementSummary) and (to_watts := conversion(history.unit, "W")):
        watts, seconds = to_watts(summary.mean), seconds_counted(mask, start, window.end)
        # What is away for most of the time may be switched off then, or may run on.
        is_known = 2000 * abs(summary.energy_kwh or 0) * HOUR >= abs(watts or 0) * seconds
        return watts if is_known else None
    if not (isinstance(summary, MeterSummary) and (to_wh := conversion(history.unit, "Wh"))):
        return None
    seconds = seconds_counted(mask, start, known_part(history, window).end)
    return (to_wh(summary.change) or 0) * HOUR / seconds if seconds else None


def is_amount(series: Series) -> bool:
    """Tell whether a member is added to the others, rather than averaged with them."""
    return _is_power(series) or series.counts_use


def _is_power(series: Series) -> bool:
    return series.kind is Kind.MEASUREMENT and conversion(series.unit, "kW") is not None


def _way_of(series: Series) -> _Way | None:
    if is_amount(series):
        return _Way.SUM
    if series.occurrences:
        return {Counted.MOMENTS: _Way.PRESSES, Counted.RUNS: _Way.RUNS}.get(
            series.occurrences.counted
        )
    return _Way.MEAN if series.kind is Kind.MEASUREMENT else None


class Totals:
    """Keeps no member's buckets, so that memory does not grow with the members."""

    def __init__(self, first: Series, temperature_unit: str, *, is_alike: bool) -> None:
        own = _KWH if _is_power(first) else Unit(first.unit)
        usual = (it for it in (_KWH, Unit(temperature_unit)) if conversion(own.symbol, it.symbol))
        self._scale = Scale.of([own, *usual], temperature_unit=temperature_unit)
        # None once the members turn out to be unlike.
        self._way = _way_of(first) if is_alike else None
        self._members = 0
        self._whole = _Cell()
        self._cells: dict[str, defaultdict[float, _Cell]] = {
            period: defaultdict(_Cell) for period in first.buckets
        }
        self._cut_at = math.inf
        self._extremes: MeasurementSummary | None = None
        self._occurrences: Occurrences | None = None
        # Those of the member that lacks most.
        self._unavailable_seconds = self._no_data_seconds = 0.0

    @property
    def is_alike(self) -> bool:
        """Tell whether more than the costs can be put together."""
        return self._way is not None

    def add(self, history: EntityHistory, series: Series, sign: int) -> float:
        """Take a member, or with a sign of -1 a part to take off. Return how much that is."""
        before = self._whole.total
        unit = _KWH if _is_power(series) else Unit(series.unit)
        if _way_of(series) is not self._way or not self._scale.takes(unit):
            self._way = None
        self._members += 1
        self._cut_at = min(self._cut_at, series.buckets_cut_at or math.inf)
        self._unavailable_seconds = max(self._unavailable_seconds, series.unavailable_seconds)
        self._no_data_seconds = max(self._no_data_seconds, series.no_data_seconds)
        self._take(
            self._whole, series.summary, series.occurrences and series.occurrences.count, unit, sign
        )
        self._take_times(series, unit)
        self._cells = {period: it for period, it in self._cells.items() if period in series.buckets}
        for period, cells in self._cells.items():
            costs = history.cost.buckets.get(period, {}) if history.cost else {}
            for bucket in series.buckets[period]:
                cell = cells[bucket.start]
                late = history.coverage.start - bucket.start if period in CALENDAR_SECONDS else 0
                cell.end = bucket.end
                cell.missing_seconds = max(
                    cell.missing_seconds, bucket.missing_seconds + max(late, 0)
                )
                self._take(cell, bucket.values, bucket.count, unit, sign)
                if bucket.start in costs:
                    cell.cost = (cell.cost or 0) + sign * costs[bucket.start]
        return abs(self._whole.total - before)

    def _take(self, cell: _Cell, values: object, count: object, unit: Unit, sign: int) -> None:
        convert = self._scale.convert
        if isinstance(values, MeterSummary | MeterValues):
            cell.total += sign * convert(values.change, unit)
        elif not isinstance(values, MeasurementSummary | MeasurementValues):
            if not isinstance(count, int):
                return
            cell.total += count
        elif values.energy_kwh is not None:
            cell.total += sign * convert(values.energy_kwh, unit)
        else:
            cell.total += convert(values.mean, unit)
            cell.low = min(cell.low, convert(values.min, unit))
            cell.high = max(cell.high, convert(values.max, unit))
        cell.known += 1

    def _take_times(self, series: Series, unit: Unit) -> None:
        """Keep when the extremes were reached, and when something last happened."""
        if isinstance(new := series.summary, MeasurementSummary):
            new = replace(
                new, min=self._scale.convert(new.min, unit), max=self._scale.convert(new.max, unit)
            )
            both = (new, self._extremes or new)
            highest = min(both, key=lambda item: (-item.max, item.max_at))
            lowest = min(both, key=lambda item: (item.min, item.min_at))
            self._extremes = replace(lowest, max=highest.max, max_at=highest.max_at)
        if found := series.occurrences:
            self._occurrences = max(
                found, self._occurrences or found, key=lambda it: it.last_at or 0
            )

    def series(self) -> Series:
        """Return the sum or the mean. That of unlike things has buckets, and no values."""
        whole, way = self._whole, self._way
        series = Series(
            kind={_Way.SUM: Kind.TOTAL, _Way.MEAN: Kind.MEASUREMENT}.get(
                way or _Way.RUNS, Kind.DISCRETE
            ),
            attribute=None,
            unit=self._scale.symbol if way else None,
            summary=None,
            threshold=None,
            buckets={
                period: [self._bucket(period, key) for key in sorted(cells) if key < self._cut_at]
                for period, cells in self._cells.items()
            },
            buckets_cut_at=self._cut_at if self._cut_at < math.inf else None,
            unavailable_seconds=self._unavailable_seconds,
            no_data_seconds=self._no_data_seconds,
        )
        if way is _Way.SUM and whole.known:
            return replace(series, summary=MeterSummary(change=whole.total, first=None, last=None))
        if way is _Way.MEAN and self._extremes:
            return replace(series, summary=replace(self._extremes, mean=whole.total / whole.known))
        if way and self._occurrences:
            return replace(series, occurrences=replace(self._occurrences, count=round(whole.total)))
        return series

    def _bucket(self, period: str, start: float) -> Bucket:
        cell = self._cells[period][start]
        lacks_one = cell.known < self._members and period in CALENDAR_SECONDS
        missing = cell.end - start if lacks_one else cell.missing_seconds
        bucket = Bucket(
            start=start, end=cell.end, values=None, threshold_seconds=None, missing_seconds=missing
        )
        if not (self._way and cell.known):
            return bucket
        if self._way is _Way.SUM:
            return replace(bucket, values=MeterValues(cell.total))
        if self._way is _Way.MEAN:
            values = MeasurementValues(mean=cell.total / cell.known, min=cell.low, max=cell.high)
            return replace(bucket, values=values)
        return replace(bucket, count=round(cell.total))

    def cost(self, signed: list[tuple[int, Cost]]) -> Cost | None:
        """Return the sum of the members' costs, if they have any in one currency."""
        if len({cost.currency for _, cost in signed}) != 1:
            return None
        return Cost(
            amount=math.fsum(sign * (cost.amount or 0) for sign, cost in signed),
            currency=signed[0][1].currency,
            is_estimated=any(cost.is_estimated for _, cost in signed),
            buckets={
                period: {key: cell.cost for key, cell in cells.items() if cell.cost is not None}
                for period, cells in self._cells.items()
            },
            is_partial=any(cost.is_partial for _, cost in signed),
        )
