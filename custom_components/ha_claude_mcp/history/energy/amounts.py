"""Reads what a meter, a cost or a price was in each hour, as far as the caller may see it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import lru_cache, partial
from itertools import chain
import math
import re
from statistics import median
from typing import NamedTuple

from homeassistant.util import dt as dt_util

from ...common.clock import DAY, HOUR
from ...home.units import conversion, unit_in
from ..aggregate.mask import Mask
from ..aggregate.periods import PeriodLayout, bucket_of
from ..aggregate.series import SeriesBuilder
from ..models import Kind, MeasurementValues, Query, Target
from ..recorder.executor import Budget
from ..recorder.runs import Runs
from ..recorder.statistics import StatisticsReader
from ..signal import Signal
from ..sources.base import add_up
from ..sources.entity import RecordedEntity
from ..sources.recorded import source_of
from ..window import Window, tick_after
from .price_units import for_one_kwh, in_currency
from .prices import BORROW_DAYS, QUARTER, Prices, Quarters, Tariff, grid_prices
from .settings import HOME, METERS, EnergySettings, Flow, Role
from .supply import home_prices

# Enough for each tariff in each window of a comparison.
_KEPT = 512
# A price that moves by less within an hour has only arrived a moment late.
_MOVING_SHARE = 0.01


@dataclass(frozen=True, slots=True)
class Cells:
    """Cuts a window into the home's hours. A cell's key is its start."""

    window: Window
    # Up to here, the cells last five minutes.
    fine_until: float = 0
    mask: Mask | None = None
    # These hours are cut into quarters, so many seconds after each has begun.
    quartered: frozenset[float] = frozenset()
    lag: float = 0

    def cell_of(self, moment: float) -> tuple[float, float]:
        """Return the start and end of a moment's cell."""
        start, end = hour = bucket_of("hour", moment, self.window.zone)
        if moment < self.fine_until:
            start, end = bucket_of("5minute", moment, self.window.zone)
        if hour[0] in self.quartered:
            for cut in (hour[0] + QUARTER * count + self.lag for count in (1, 2, 3)):
                start, end = (max(start, cut), end) if cut <= moment else (start, min(end, cut))
        return start, end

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
    # What the dashboard counts on top, by mistake.
    miscounts: dict[float, float] = field(default_factory=dict)

    def converted(self, unit: str | None) -> dict[float, float]:
        """Return the amounts in a unit. With one that does not convert, there are none."""
        if unit == self.unit:
            return self.by_cell
        convert = conversion(self.unit, unit)
        return {key: convert(value) or 0 for key, value in self.by_cell.items()} if convert else {}


class Listed(NamedTuple):
    """What a price entity asked for one kWh: its mean in each hour, and how it moved."""

    by_hour: dict[float, float]
    quarters: Quarters


class CostSources:
    """Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, settings: EnergySettings) -> None:
        self._budget = budget
        self._settings = settings
        self._grid = settings.flows_of(Role.GRID)
        self._amounts = lru_cache(_KEPT)(partial(read_amounts, budget))
        self._listed = lru_cache(_KEPT)(partial(read_prices, budget, settings.currency))
        self.grid_prices = lru_cache(_KEPT)(self._read_grid_prices)
        self.home_prices = lru_cache(_KEPT)(self._read_home_prices)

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

    def use_and_cost(self, flow: Flow, cells: Cells, *, by_hours: bool) -> tuple[Amounts, Amounts]:
        """Return what a flow counted, and what that really cost."""
        use = self.amounts(flow.statistic_id, cells, by_hours=by_hours)
        cost = self.amounts(flow.cost_id, cells, by_hours=by_hours)
        factor = self.price_factor(flow)
        if factor == 1 and not use.miscounts:
            return use, cost
        shown = {key: amount + cost.miscounts.get(key, 0) for key, amount in cost.by_cell.items()}
        real = cost.by_cell | _without_false_use(use, shown, is_sure=flow.is_priced_by_core)
        real = {key: amount * factor for key, amount in real.items()}
        return use, Amounts(real, cost.unit, {key: shown[key] - real[key] for key in real})

    def price_factor(self, flow: Flow) -> float:
        """Return what mends core's cost of a flow. Core takes a price in cents for whole money."""
        price_id = flow.price_entity_id if flow.is_priced_by_core else None
        state = self._budget.hass.states.get(price_id) if price_id else None
        return in_currency(unit_in(state.attributes), self._settings.currency) if state else 1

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
            listed = self._listed(flow.price_entity_id, window).by_hour
            found.update(key for key in waiting if hour_of(key, window.zone) not in listed)
        return found

    def _may_read(self, statistic_id: str | None) -> bool:
        return statistic_id is not None and self._settings.may_read(statistic_id)

    def _read_grid_prices(self, window: Window) -> Prices:
        cells = _priced_hours(window)
        flows = [self.use_and_cost(flow, cells, by_hours=True) for flow in self._grid]
        pairs = zip(self._grid, flows, strict=True)
        tariffs = [self._tariff(flow, *amounts, cells.window) for flow, amounts in pairs]
        return grid_prices(tariffs, self.currency([cost for _, cost in flows]), window.zone)

    def _read_home_prices(self, window: Window) -> Prices:
        """Allow for the sun and the battery, unless that would give a hidden meter away."""
        grid = self.grid_prices(window)
        flows = [flow for flow in METERS[HOME].flows(self._settings) if flow.role is not Role.HOME]
        has_own = any(flow.role is not Role.GRID for flow in flows)
        if not has_own or not all(self._may_read(flow.statistic_id) for flow in flows):
            return grid
        cells = _priced_hours(window)
        read = partial(self.amounts, cells=cells, by_hours=True)
        kwh = [(flow.role, read(flow.statistic_id).converted("kWh")) for flow in flows]
        return home_prices(grid, kwh)

    def _tariff(self, flow: Flow, use: Amounts, cost: Amounts, window: Window) -> Tariff:
        tariff = Tariff(kwh=use.converted("kWh"), cost=cost.by_cell, fixed=flow.fixed_price)
        if not (price_id := flow.price_entity_id):
            return tariff
        listed = self._listed(price_id, window) if self._may_read(price_id) else Listed({}, {})
        return replace(tariff, listed=listed.by_hour, quarters=listed.quarters)


def _priced_hours(window: Window) -> Cells:
    """Return a window's whole hours, and the days around it that tell of their prices."""
    start = hour_of(window.start - BORROW_DAYS * DAY, window.zone)
    _, end = bucket_of("hour", window.end - 1 + DAY, window.zone)
    end = max(window.end, min(end, tick_after(dt_util.utcnow().timestamp())))
    return Cells(Window(start, end, window.zone))


def _without_false_use(
    use: Amounts, cost: dict[float, float], *, is_sure: bool
) -> dict[float, float]:
    """Return the real cost of each cell whose cost has followed a false reading of the meter."""
    used = {key: amount for key, amount in use.by_cell.items() if key in cost}
    rates = [cost[key] / used[key] for key in used if used[key] and key not in use.miscounts]
    usual = abs(median(rates)) if rates else None
    real = {}
    for key in used.keys() & use.miscounts.keys():
        shown = used[key] + use.miscounts[key]
        # A utility's own bill knows nothing of it, and a cost may have been corrected.
        has_followed = (
            abs(cost[key]) > math.sqrt(abs(shown * used[key])) * usual if usual else is_sure
        )
        if has_followed and shown:
            real[key] = cost[key] * used[key] / shown
    return real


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
    miscounts: defaultdict[float, float] = defaultdict(float)
    metadata = entity.metadata
    if not (by_hours and metadata and metadata["has_sum"]):
        return _from_states(budget, statistic_id, cells)
    unit = metadata["unit_of_measurement"]
    reader = StatisticsReader(budget, metadata, unit)
    slices = reader.spans(window.start, window.end - window.end % HOUR, HOUR, meter=True)
    first = last = None
    for span in chain.from_iterable(slices):
        first, last = first or span.start, span.end
        if cells.mask and not cells.mask.at(span.start)[0]:
            continue
        for key, seconds in cells.pieces(span.start, span.end):
            found[key] += span.change * seconds / HOUR
            if span.miscount:
                miscounts[key] += span.miscount * seconds / HOUR
    if first is None or last is None:
        return _from_states(budget, statistic_id, cells)
    for start, end in ((window.start, first), (last, window.end)):
        if start < end:
            edge = _from_states(budget, statistic_id, cells.during(start, end))
            for key, amount in edge.converted(unit).items():
                found[key] += amount
            for key, amount in Amounts(edge.miscounts, edge.unit).converted(unit).items():
                miscounts[key] += amount
    return Amounts(dict(sorted(found.items())), unit, dict(miscounts))


def read_prices(budget: Budget, currency: str, entity_id: str, window: Window) -> Listed:
    """Read a price entity by the hour, and by the quarter while its states are kept."""
    hours = _read_price(budget, currency, entity_id, Cells(window))
    means = {hour: values.mean for hour, values in hours.items()}
    varying = [hour for hour, values in hours.items() if values.min != values.max]
    kept_from = _entity(budget, entity_id, window).states_from if varying else None
    if not (varying := [hour for hour in varying if kept_from and hour + HOUR > kept_from]):
        return Listed(means, {})
    cells = Cells(replace(window, start=varying[0]), quartered=frozenset(varying))
    parts = _read_price(budget, currency, entity_id, cells)
    quarters = {}
    for hour in varying:
        found = (parts.get(hour + QUARTER * count) for count in range(4))
        offsets = [values.mean - means[hour] if values else 0 for values in found]
        if max(map(abs, offsets)) > _MOVING_SHARE * abs(means[hour]):
            quarters[hour] = offsets
    return Listed(means, quarters)


def _read_price(
    budget: Budget, currency: str, entity_id: str, cells: Cells
) -> dict[float, MeasurementValues]:
    """Return a price in each cell that has one, for one kWh and in whole money."""
    entity = _entity(budget, entity_id, cells.window)
    signal = entity.state_signal()
    factor = for_one_kwh(signal.unit, currency)
    if signal.counts_use:
        # Only with such a unit is a total read as a price.
        signal = Signal(Kind.MEASUREMENT)
    if (builder := _add_up(entity, signal, cells)) is None:
        return {}
    found = ((key, builder.measured(key)) for key in builder.bucketer.keys)
    return {
        key: MeasurementValues(mean=it.mean * factor, min=it.min * factor, max=it.max * factor)
        for key, it in found
        if it
    }


def _entity(budget: Budget, statistic_id: str, window: Window) -> RecordedEntity:
    target = Target(statistic_id, budget.hass.states.get(statistic_id))
    return RecordedEntity(budget, target, start=window.start, end=window.end)


def _from_states(budget: Budget, statistic_id: str, cells: Cells) -> Amounts:
    """Read a meter as its own summary is read: from states, and statistics where they are gone."""
    entity = _entity(budget, statistic_id, cells.window)
    signal = entity.state_signal()
    builder = _add_up(entity, signal, cells) if signal.kind.is_meter else None
    if builder is None:
        return Amounts({}, signal.unit)
    used = used_by_cell(builder)
    miscounts = {key: amount for key in used if (amount := builder.miscounted(key))}
    return Amounts(used, signal.unit, miscounts)


def _add_up(entity: RecordedEntity, signal: Signal, cells: Cells) -> SeriesBuilder | None:
    query = Query(items=[], window=cells.window, period="5minute" if cells.fine_until else "hour")
    source = source_of(entity, signal, query, with_five_minutes=cells.mask is None)
    if source.start is None:
        return None
    builder = cells.during(source.start, entity.end).builder(source.signal)
    add_up(source, [builder])
    return builder
