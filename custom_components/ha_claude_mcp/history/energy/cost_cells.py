"""Reads what a meter, a cost or a price was in each hour."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import chain

from ...home.units import conversion
from ..aggregate.layout import PeriodLayout
from ..aggregate.mask import Mask
from ..aggregate.periods import bucket_of
from ..aggregate.series import SeriesBuilder
from ..models import Kind, MeasurementValues, Query, Target
from ..recorder.entity import RecordedEntity
from ..recorder.executor import Budget
from ..recorder.statistics import HOUR, StatisticsReader
from ..signal import Signal
from ..stitch import Stitcher
from ..window import Window


@dataclass(frozen=True, slots=True)
class Cells:
    """Cuts a window into the home's hours. A cell's key is its start."""

    window: Window
    # Up to here, the cells last five minutes.
    fine_until: float = 0
    mask: Mask | None = None

    def cell_of(self, moment: float) -> tuple[float, float]:
        """Return the start and end of a moment's cell."""
        period = "5minute" if moment < self.fine_until else "hour"
        return bucket_of(period, moment, self.window.zone)

    def pieces(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        """Yield each cell that [start, end) touches, and for how many seconds."""
        while start < end:
            key, cut = self.cell_of(start)
            yield key, min(cut, end) - start
            start = cut

    def builder(self, signal: Signal) -> SeriesBuilder:
        """Return what adds a signal up in these cells."""
        window = self.window
        layout = PeriodLayout(["hour"], window.zone)
        layout.grid = self.cell_of
        builder = SeriesBuilder(signal, layout, end=window.end, mask=self.mask)
        # Cells that are known beforehand are kept, however many there are.
        builder.bucketer.keys.update(
            (key, None) for key, _ in self.pieces(window.start, window.end)
        )
        return builder

    def during(self, start: float, end: float) -> Cells:
        """Return the same cells for other times."""
        return replace(self, window=replace(self.window, start=start, end=end))


@dataclass(frozen=True, slots=True)
class Amounts:
    """What something counted in each cell, in order. A cell with no data is missing."""

    by_cell: dict[float, float]
    unit: str | None

    def converted(self, unit: str | None) -> dict[float, float]:
        """Return the amounts in a unit. With one that does not convert, there are none."""
        if unit == self.unit:
            return self.by_cell
        convert = conversion(self.unit, unit)
        return {key: convert(value) or 0 for key, value in self.by_cell.items()} if convert else {}


def hour_of(moment: float, zone: tzinfo) -> float:
    """Return the start of the home's hour that holds a moment."""
    return bucket_of("hour", moment, zone)[0]


def used_by_cell(builder: SeriesBuilder) -> dict[float, float]:
    """Return a meter's change, or a power's kWh, in each cell that has data."""
    amounts = ((key, builder.used(key)) for key in builder.bucketer.keys)
    return {key: amount for key, amount in amounts if amount is not None}


def read_amounts(budget: Budget, statistic_id: str, cells: Cells, *, by_hours: bool) -> Amounts:
    """Read a meter. With `by_hours`, statistics give the whole hours and states only the edges."""
    window = cells.window
    entity = _entity(budget, statistic_id, window)
    found: defaultdict[float, float] = defaultdict(float)
    metadata = entity.metadata
    if not (by_hours and metadata and metadata["has_sum"]):
        return _from_states(budget, statistic_id, cells)
    unit = metadata["unit_of_measurement"]
    reader = StatisticsReader(budget, metadata, unit)
    slices = reader.spans(window.start, window.end - window.end % HOUR, HOUR, meter=True)
    first = last = None
    for span in chain.from_iterable(slices):
        first, last = first or span.start, span.end
        for key, seconds in cells.pieces(span.start, span.end):
            found[key] += span.change * seconds / HOUR
    if first is None or last is None:
        return _from_states(budget, statistic_id, cells)
    for start, end in ((window.start, first), (last, window.end)):
        if start < end:
            edge = _from_states(budget, statistic_id, cells.during(start, end))
            for key, amount in edge.converted(unit).items():
                found[key] += amount
    return Amounts(dict(sorted(found.items())), unit)


def read_hourly_prices(budget: Budget, entity_id: str, window: Window) -> dict[float, float]:
    """Return a price entity's mean in each hour, for one kWh."""
    entity = _entity(budget, entity_id, window)
    signal = entity.state_signal()
    per = (signal.unit or "").partition("/")[2]
    if signal.kind.is_meter and not per:
        # Only with such a unit is a total read as a price.
        signal = Signal(Kind.MEASUREMENT)
    if (builder := _add_up(entity, signal, Cells(window))) is None:
        return {}
    # Like core, take a price with no known unit to be for one kWh.
    in_its_unit = conversion("kWh", per)
    factor = (in_its_unit and in_its_unit(1)) or 1
    means = ((item.start, item.price or item.values) for item in builder.result().buckets["hour"])
    return {key: item.mean * factor for key, item in means if isinstance(item, MeasurementValues)}


def _entity(budget: Budget, statistic_id: str, window: Window) -> RecordedEntity:
    target = Target(statistic_id, budget.hass.states.get(statistic_id))
    return RecordedEntity(budget, target, start=window.start, end=window.end)


def _from_states(budget: Budget, statistic_id: str, cells: Cells) -> Amounts:
    """Read a meter as its own summary is read: from states, and statistics where they are gone."""
    entity = _entity(budget, statistic_id, cells.window)
    signal = entity.state_signal()
    builder = _add_up(entity, signal, cells) if signal.kind.is_meter else None
    return Amounts(used_by_cell(builder) if builder else {}, signal.unit)


def _add_up(entity: RecordedEntity, signal: Signal, cells: Cells) -> SeriesBuilder | None:
    query = Query(items=[], window=cells.window, period="5minute" if cells.fine_until else "hour")
    own = replace(signal)
    stitcher = Stitcher(entity, own, query, with_five_minutes=cells.mask is None)
    if stitcher.covered_from is None:
        return None
    builder = cells.during(stitcher.covered_from, entity.end).builder(own)
    builder.bucketer.expect(entity.unrecorded, entity.is_restart)
    stitcher.feed([builder], whole_window=True)
    if stitcher.met_other_unit():
        return _add_up(entity, replace(signal, converts=True), cells)
    return builder
