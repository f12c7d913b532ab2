"""Means and extremes of a measurement."""

import cmath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
import math
from operator import sub
from typing import override

from ..models import MeasurementSummary, MeasurementValues
from ..records import StatisticsSpan
from .bucketer import SignalAggregator


@dataclass(slots=True)
class _Cell:
    seconds: float = 0
    # Value times seconds; for directions, a vector.
    area: complex = 0
    low: float = math.inf
    low_at: float = 0
    high: float = -math.inf
    high_at: float = 0


def _merged(cells: list[_Cell]) -> _Cell:
    return _Cell(
        seconds=sum(cell.seconds for cell in cells),
        area=sum(cell.area for cell in cells),
        low=min(cell.low for cell in cells),
        high=max(cell.high for cell in cells),
    )


class MeasurementAggregator(SignalAggregator[float, _Cell]):
    """A quantity whose mean is weighted by time."""

    def __init__(self, to_kilowatts: Callable[[float], float | None] | None = None) -> None:
        super().__init__()
        self._to_kilowatts = to_kilowatts
        self._first: float | None = None
        self._first_is_mean = False
        self._last: float | None = None

    @override
    def new_cell(self) -> _Cell:
        return _Cell()

    @override
    def enter(self, value: float, at: float) -> None:
        cell = self.cell
        if value < cell.low:
            cell.low, cell.low_at = value, at
            if self._first is None:
                self._first = value
        if value > cell.high:
            cell.high, cell.high_at = value, at
        self._last = value

    carry = enter

    @override
    def hold(self, value: float, at: float, seconds: float) -> None:
        cell = self.cell
        cell.seconds += seconds
        cell.area += value * seconds

    @override
    def add_run(self, held: float, since: float, times: list[float], values: list[float]) -> None:
        cell = self.cell
        cell.seconds += times[-1] - since
        cell.area += self._area(
            [held, *values[:-1]], map(sub, times, [since, *times], strict=False)
        )
        if (low := min(values)) < cell.low:
            cell.low, cell.low_at = low, times[values.index(low)]
        if (high := max(values)) > cell.high:
            cell.high, cell.high_at = high, times[values.index(high)]
        self._last = values[-1]

    def _area(self, values: list[float], seconds: Iterable[float]) -> complex:
        return math.sumprod(values, seconds)

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        if self._first is None:
            self._first, self._first_is_mean = span.mean, True
        self.enter(span.low, span.low_at or at)
        self.enter(span.high, span.high_at or at)
        self.hold(span.mean, at, seconds)
        self._last = span.mean

    @override
    def summary(self) -> MeasurementSummary | None:
        values = self.values(self.cells)
        if values is None or self._first is None or self._last is None:
            return None
        cells = self._filled_cells(self.cells)
        return MeasurementSummary(
            mean=values.mean,
            min=values.min,
            min_at=min(cell.low_at for cell in cells if cell.low == values.min),
            max=values.max,
            max_at=min(cell.high_at for cell in cells if cell.high == values.max),
            first=self._first,
            last=self._last,
            first_is_mean=self._first_is_mean,
            energy_kwh=values.energy_kwh,
        )

    @override
    def values(self, keys: Iterable[float]) -> MeasurementValues | None:
        if not (cells := self._filled_cells(keys)):
            return None
        total = cells[0] if len(cells) == 1 else _merged(cells)
        mean = self._mean(total.area / total.seconds) if total.seconds else total.high
        kwh = (self._to_kilowatts(total.area.real / 3600) or 0) if self._to_kilowatts else None
        return MeasurementValues(mean=mean, min=total.low, max=total.high, energy_kwh=kwh)

    def _filled_cells(self, keys: Iterable[float]) -> list[_Cell]:
        return [cell for cell in self.cells_at(keys) if cell.low <= cell.high]

    def _mean(self, area_per_second: complex) -> float:
        return area_per_second.real


class PriceAggregator(MeasurementAggregator):
    """A price that is declared a total. Its statistics hold only each period's last reading."""

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        if (price := span.reading) is not None:
            super().add_span(replace(span, mean=price, low=price, high=price), at, seconds)


class DirectionAggregator(MeasurementAggregator):
    """An angle in degrees: the mean of 350 and 10 is 0."""

    @override
    def hold(self, value: float, at: float, seconds: float) -> None:
        self.cell.seconds += seconds
        self.cell.area += self._area([value], [seconds])

    @override
    def _area(self, values: list[float], seconds: Iterable[float]) -> complex:
        return sum(map(cmath.rect, seconds, map(math.radians, values), strict=True))

    @override
    def _mean(self, area_per_second: complex) -> float:
        angle = math.degrees(math.atan2(area_per_second.imag, area_per_second.real))
        return (angle + 360) % 360
