"""Reads what a meter, a cost or a price was in each hour, as far as the caller may see it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import lru_cache, partial
from itertools import chain
import re

from homeassistant.util import dt as dt_util

from ...common.clock import DAY, HOUR
from ...home.units import conversion
from ..aggregate.mask import Mask
from ..aggregate.periods import PeriodLayout, bucket_of
from ..aggregate.series import SeriesBuilder
from ..models import Kind, MeasurementValues, Query, Target
from ..recorder.executor import Budget
from ..recorder.runs import Runs
from ..recorder.statistics import StatisticsReader
from ..signal import Signal
from ..sources.base import Source, add_up
from ..sources.entity import RecordedEntity
from ..sources.recorded import read_entity
from ..window import Window, tick_after
from .prices import BORROW_DAYS, Prices, Tariff, grid_prices
from .settings import EnergySettings, Flow, Role

# Enough for each tariff in each window of a comparison.
_KEPT = 512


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


class CostSources:
    """Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, settings: EnergySettings) -> None:
        self._budget = budget
        self._settings = settings
        self._grid = settings.flows_of(Role.GRID)
        self._amounts = lru_cache(_KEPT)(partial(read_amounts, budget))
        self._listed = lru_cache(_KEPT)(partial(read_hourly_prices, budget))
        self.prices = lru_cache(_KEPT)(self._read_prices)

    def has_cost(self, flow: Flow) -> bool:
        """Tell whether a flow has a cost that the caller may read."""
        return self._may_read(flow.cost_id) and self._may_read(flow.statistic_id)

    @property
    def has_prices(self) -> bool:
        """Tell whether the caller may know a price of the grid."""
        grid = self._grid
        return any(
            self.has_cost(flow) or self._may_read(flow.price_entity_id) for flow in grid
        ) and (
            # Tariffs are weighed by their meters.
            len(grid) == 1 or all(self._may_read(flow.statistic_id) for flow in grid)
        )

    def amounts(self, statistic_id: str | None, cells: Cells, *, by_hours: bool) -> Amounts:
        """Return what a meter or a cost counted, or nothing if the caller may not read it."""
        if not statistic_id or not self._may_read(statistic_id):
            return Amounts({}, None)
        return self._amounts(statistic_id, cells, by_hours=by_hours)

    def currency(self, costs: list[Amounts]) -> str:
        """Return the currency that some costs name, or else the home's."""
        codes = (item.unit for item in costs if item.unit and re.fullmatch("[A-Z]{3}", item.unit))
        return next(codes, self._settings.currency)

    def unbooked(self, flow: Flow, cells: Cells, use: Amounts, cost: Amounts) -> set[float]:
        """Return the cells with use that the flow's cost leaves out, in whole or in part."""
        used = [key for key, amount in use.by_cell.items() if amount]
        found = {key for key in used if key not in cost.by_cell}
        if flow.price_entity_id is None and flow.fixed_price is None:
            return found
        window = cells.window
        # Core's sensor begins anew at a start, and never books what was used while it was off.
        for outage in Runs.of(self._budget).outages(window.start, window.end):
            back, _ = cells.cell_of(outage.end)
            found.update([key for key in used if key >= back][:1])
        # It also waits while the price is unavailable.
        last = max((key for key, amount in cost.by_cell.items() if amount), default=0)
        waiting = [key for key in used if key > last]
        if waiting and flow.price_entity_id and self._may_read(flow.price_entity_id):
            listed = self._listed(flow.price_entity_id, window)
            found.update(key for key in waiting if hour_of(key, window.zone) not in listed)
        return found

    def _may_read(self, statistic_id: str | None) -> bool:
        return statistic_id is not None and self._settings.may_read(statistic_id)

    def _read_prices(self, window: Window) -> Prices:
        """Read whole hours, and the days from which an hour may borrow its price."""
        start = hour_of(window.start - BORROW_DAYS * DAY, window.zone)
        _, end = bucket_of("hour", window.end - 1, window.zone)
        end = max(window.end, min(end, tick_after(dt_util.utcnow().timestamp())))
        cells = Cells(Window(start, end, window.zone))
        costs = [self.amounts(flow.cost_id, cells, by_hours=True) for flow in self._grid]
        pairs = zip(self._grid, costs, strict=True)
        tariffs = [self._tariff(flow, cost, cells) for flow, cost in pairs]
        return grid_prices(tariffs, self.currency(costs))

    def _tariff(self, flow: Flow, cost: Amounts, cells: Cells) -> Tariff:
        listed = None
        if price_id := flow.price_entity_id:
            listed = self._listed(price_id, cells.window) if self._may_read(price_id) else {}
        return Tariff(
            kwh=self.amounts(flow.statistic_id, cells, by_hours=True).converted("kWh"),
            cost=cost.by_cell,
            listed=listed,
            fixed=flow.fixed_price,
        )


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
    def by_cell(source: Source) -> SeriesBuilder | None:
        if source.start is None:
            return None
        builder = cells.during(source.start, entity.end).builder(source.signal)
        add_up(source, [builder])
        return builder

    query = Query(items=[], window=cells.window, period="5minute" if cells.fine_until else "hour")
    return read_entity(entity, signal, query, by_cell, with_five_minutes=cells.mask is None)
