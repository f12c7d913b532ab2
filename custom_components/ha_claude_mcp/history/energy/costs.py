"""What a meter cost by the Energy dashboard, and an estimate for any other use of electricity."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
import math
from typing import NamedTuple

from ...common.clock import HOUR
from ...common.internals import Feature, FeatureError
from ...home.meters import Supply
from ..aggregate.bucketer import MAX_CELLS
from ..aggregate.mask import Mask
from ..aggregate.periods import Layout, grid_for
from ..aggregate.series import SeriesBuilder
from ..caveats import Caveat, Caveats, shortened
from ..figures import cost_key, shown_cost, significant
from ..models import Cost, EntityHistory, Query, Series, Target
from ..recorder.executor import Budget
from ..records import Stretch
from ..signal import Signal
from ..window import FIVE_MINUTES, Window
from .amounts import Amounts, Cells, CostSources, hour_of, used_by_cell
from .prices import Prices
from .settings import HOME, METERS, UNMETERED, EnergySettings, Flow, Role

# Calories, joules and BTU are food and heat, which do not come from the grid.
_ENERGY_UNITS = ("mWh", "Wh", "kWh", "MWh", "GWh", "TWh")
_POWER_UNITS = ("mW", "W", "kW", "MW", "GW", "TW")
_PRICED_ROLES = (Role.GRID, Role.EXPORT, Role.GAS, Role.WATER)
_ROLES_OF_METERS = {
    "energy:home": (Role.GRID, Role.EXPORT),
    "energy:grid": (Role.GRID,),
    "energy:export": (Role.EXPORT,),
    "energy:gas": (Role.GAS,),
    "energy:water": (Role.WATER,),
}

# A meter's reading tells of the time before it, and may arrive a moment after the quarter's end.
_READING_LAG = 5

# A guess at the price of less of the use hardly moves a cost.
_GUESSED_SHARE = 0.1
BORROWED_PRICES = "Hours with no import and no price of their own took the price of a similar hour."
UNKNOWN_MIX = (
    "Some hours count as all bought from the grid, so the cost may be too high: one of the home's "
    "meters has no figure for them, or they add up to less than this consumer used."
)
_IN_CENTS = (
    "The price is in hundredths of the currency, which cost allows for. The Energy dashboard takes "
    "it for whole money, and shows dashboard_cost."
)
_FALSE_COST = "cost leaves out a false reading. The Energy dashboard shows dashboard_cost."
_MAYBE_HIDDEN = (
    "No cost is given: the Energy dashboard has no price, or you may not read its cost sensor. "
    "If only exposed entities are shared, the user has to expose that sensor to Assist."
)


def _cells(query: Query, periods: Iterable[str], *, start: float, mask: Mask | None) -> Cells:
    """Return the cells from a moment on, as fine as the buckets of these periods need."""
    window, most, fine_until = query.window, query.most_buckets or MAX_CELLS, 0.0
    if "5minute" in periods:
        fine_until = hour_of(start + most * FIVE_MINUTES + HOUR, window.zone)
    return Cells(replace(window, start=start), fine_until, mask)


def priced_cells(cells: Cells, prices: Prices, *, is_meter: bool) -> Cells:
    """Return the same cells, cut wherever the price of a meter's or a power's use moves."""
    quartered = frozenset((prices.grid or prices).quarters)
    return replace(cells, quartered=quartered, lag=_READING_LAG if is_meter else 0)


class Charge(NamedTuple):
    """The use in one cell, and its price."""

    cell: float
    hour: float
    kwh: float
    price: float | None
    # The price is that of a similar hour.
    is_borrowed: bool
    # It is the grid's, since the share of the home's own power is in doubt.
    is_mix_unknown: bool


def charges_for(kwh: Mapping[float, float], cells: Cells, prices: Prices) -> Iterator[Charge]:
    """Yield the price of a consumer's use in each of some `priced_cells`."""
    priced, zone = (prices.grid or prices).by_hour, cells.window.zone
    # Most cells are whole hours, which need no look at the calendar.
    hours = {
        key: key if key >= cells.fine_until and key in priced else hour_of(key, zone) for key in kwh
    }
    used: defaultdict[float, float] = defaultdict(float)
    for key, amount in kwh.items():
        used[hours[key]] += amount
    for key, amount in kwh.items():
        hour = hours[key]
        own = prices.for_use(hour, used[hour])
        price = own.at(hour, max(hour, key - cells.lag))
        yield Charge(key, hour, amount, price, hour in own.borrowed, own is not prices)


@dataclass(frozen=True, slots=True)
class UseByCell:
    """Adds a sensor up for each price, in the same pass that makes its summary."""

    builder: SeriesBuilder
    cells: Cells
    prices: Prices


class Costs:
    """Prices the entities of one query. Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, settings: EnergySettings) -> None:
        self._settings = settings
        self._sources = CostSources(budget, settings)
        self._roles = {flow.statistic_id: flow.role for flow in settings.flows}
        self._has_prices = self._sources.has_prices

    def prices_for(self, target: Target, unit: str | None, window: Window) -> Prices | None:
        """Return the prices that apply to what a sensor measures, if any do."""
        if not self._has_prices or unit not in (*_ENERGY_UNITS, *_POWER_UNITS):
            return None
        if self._roles.get(target.id) is Role.GRID:
            return self._sources.grid_prices(window)
        return self._sources.home_prices(window) if self._is_consumer(target) else None

    def is_estimated(self, target: Target, signal: Signal) -> bool:
        """Tell whether a signal is a use of electricity that the dashboard does not price."""
        return (
            self._has_prices
            and signal.attribute is None
            and signal.unit in (_ENERGY_UNITS if signal.kind.is_meter else _POWER_UNITS)
            and self._is_consumer(target)
        )

    def _is_consumer(self, target: Target) -> bool:
        if target.id in METERS:
            return target.id == UNMETERED
        supply = target.listing.supply if target.listing else None
        return supply in (None, Supply.HOME) and self._roles.get(target.id) in (None, Role.HOME)

    def use_of(
        self, signal: Signal, layout: Layout, query: Query, *, start: float, mask: Mask | None
    ) -> UseByCell:
        """Return what adds a consumer up, in cells that can be merged into a layout's buckets."""
        prices = self._sources.home_prices(query.window)
        cells = _cells(query, layout.groups(()), start=start, mask=mask)
        cells = priced_cells(cells, prices, is_meter=signal.kind.is_meter)
        return UseByCell(cells.builder(signal), cells, prices)

    def estimate(self, use: UseByCell, series: Series, caveats: Caveats) -> Cost | None:
        """Return each cell's use at its price."""
        if series.summary is None:
            return None
        unit = series.unit if series.kind.is_meter else "kWh"
        kwh = Amounts(used_by_cell(use.builder), unit).converted("kWh")
        prices, cells = use.prices, use.cells
        bought = (prices.grid or prices).by_hour
        money, unpriced = {}, {}
        if_bought = borrowed = unknown_mix = 0.0
        for charge in charges_for(kwh, cells, prices):
            if charge.price is not None:
                money[charge.cell] = charge.kwh * charge.price
                if_bought += charge.kwh * bought.get(charge.hour, charge.price)
                borrowed += abs(charge.kwh) * charge.is_borrowed
                unknown_mix += abs(charge.kwh) * charge.is_mix_unknown
            elif charge.kwh:
                unpriced[charge.cell] = charge.kwh
        cost = _cost(money, unpriced, series, cells, currency=prices.currency)
        cost = replace(cost, is_estimated=True)
        if cost.amount is not None and prices.is_mixed:
            if cost.amount < (1 - _GUESSED_SHARE) * if_bought:
                caveats.add(
                    Caveat.COST, "estimated_cost counts the home's own solar power as free."
                )
        elif cost.amount is not None and self._settings.is_restricted:
            # Whether the home has solar power may be hidden from this caller.
            caveats.add(Caveat.COST, "estimated_cost is as if all of it were bought from the grid.")
        least = _GUESSED_SHARE * math.fsum(map(abs, kwh.values()))
        if borrowed > least:
            caveats.add(Caveat.COST, BORROWED_PRICES)
        if unknown_mix > least:
            caveats.add(Caveat.COST, UNKNOWN_MIX)
        _note_unpriced(cost, unpriced, cells, "kWh", caveats)
        return cost

    def of_dashboard(self, history: EntityHistory, query: Query, mask: Mask | None) -> Cost | None:
        """Return the dashboard's figure for one of its meters, or for an `energy:` meter."""
        if self._settings.is_broken and history.unit in (*_ENERGY_UNITS, *_POWER_UNITS):
            history.caveats.add(
                Caveat.COST, f"A cost may be missing. {FeatureError(Feature.ENERGY)}"
            )
        if self._may_be_hidden(history):
            history.caveats.add(Caveat.COST, _MAYBE_HIDDEN)
            return None
        flows, series, sources = self._flows_of(history.id), history.series, self._sources
        if history.id in _ROLES_OF_METERS and not flows and self._has_prices:
            history.caveats.add(Caveat.COST, "The Energy dashboard has no price for this.")
        if not flows or not series or series.attribute or not series.kind.is_meter:
            return None
        window = query.window
        if history.basis and (counted_until := history.coverage.hourly_until):
            # The cost sensor's states run ahead of the statistics that such a meter is made of.
            window = replace(window, end=counted_until)
        cells = _cells(
            replace(query, window=window), series.buckets, start=history.coverage.start, mask=mask
        )
        # Where the home's hours are not those of the statistics, states tell them apart.
        is_cut = mask is not None and mask.cuts_an_hour
        by_hours = not (is_cut or cells.fine_until or _has_odd_hours(window))
        money: defaultdict[float, float] = defaultdict(float)
        unpriced: defaultdict[float, float] = defaultdict(float)
        costs, compensation, miscount = [], None, 0.0
        for flow in flows:
            use, cost = sources.use_and_cost(flow, cells, by_hours=by_hours)
            costs.append(cost)
            is_pay = flow.role is Role.EXPORT
            miscount += math.fsum(cost.miscounts.values()) * (-1 if is_pay else 1)
            for key, amount in cost.by_cell.items():
                money[key] += -amount if is_pay else amount
            if is_pay and cost.by_cell:
                compensation = (compensation or 0) + math.fsum(cost.by_cell.values())
            amounts = use.converted(history.unit)
            for key in sources.unbooked(flow, cells, use, cost):
                unpriced[key] += amounts.get(key, 0)
        found = _cost(money, unpriced, series, cells, currency=sources.currency(costs))
        if found.amount is not None and round(miscount, 4):
            found = replace(found, miscount=miscount)
            is_in_cents = any(sources.price_factor(flow) != 1 for flow in flows)
            history.caveats.add(Caveat.COST, _IN_CENTS if is_in_cents else _FALSE_COST)
        if found.amount is not None:
            history.caveats.add(Caveat.COST, *_pay_notes(history.id, found.amount, compensation))
        _note_unpriced(found, unpriced, cells, shortened(history.unit or "", 40), history.caveats)
        return found

    def _may_be_hidden(self, history: EntityHistory) -> bool:
        """Tell whether rights could be why a meter has no cost, without telling if one exists."""
        settings, series = self._settings, history.series
        if not settings.is_restricted or history.cost or not series or series.attribute:
            return False
        if any(device.statistic_id == history.id for device in settings.devices):
            return not self._has_prices
        role = self._roles.get(history.id)
        is_priced = history.id in _ROLES_OF_METERS or role in _PRICED_ROLES
        return is_priced and not self._flows_of(history.id)

    def _flows_of(self, item_id: str) -> list[Flow]:
        """Return the flows that make up a meter's cost, or none if it has no readable cost."""
        if item_id not in self._roles and item_id not in _ROLES_OF_METERS:
            return []
        settings, has_cost = self._settings, self._sources.has_cost
        if roles := _ROLES_OF_METERS.get(item_id):
            main = settings.flows_of(roles[0])
            # Export with no pay takes nothing off the home's bill.
            others = list(filter(has_cost, settings.flows_of(*roles[1:])))
        else:
            main = [flow for flow in settings.flows if flow.statistic_id == item_id][:1]
            others = []
        is_whole = all(settings.may_read(flow.statistic_id) for flow in main)
        return main + others if is_whole and any(map(has_cost, main)) else []


def _has_odd_hours(window: Window) -> bool:
    return any(hour_of(edge, window.zone) % HOUR for edge in (window.start, window.end))


def _cost(
    money: Mapping[float, float],
    unpriced: Mapping[float, float],
    series: Series,
    cells: Cells,
    *,
    currency: str,
) -> Cost:
    window = cells.window
    buckets = {}
    for period, shown in series.buckets.items():
        grid = grid_for([period], window.zone)
        sums: defaultdict[float, float] = defaultdict(float)
        for key, amount in money.items():
            sums[grid(key)[0]] += amount
        buckets[period] = {item.start: sums[item.start] for item in shown if item.start in sums}
    return Cost(
        amount=math.fsum(money.values()) if money else None,
        currency=currency,
        is_estimated=False,
        buckets=buckets,
        is_partial=bool(unpriced),
    )


def _note_unpriced(
    cost: Cost, unpriced: Mapping[float, float], cells: Cells, unit: str, caveats: Caveats
) -> None:
    """Say which use a cost leaves out."""
    key, window = cost_key(cost), cells.window
    if cost.amount is None:
        caveats.add(Caveat.COST, f"{key} is null: no price or cost is recorded for this time.")
    elif unpriced:
        _, end = cells.cell_of(max(unpriced))
        during = Stretch(min(unpriced), end).within(window.start, window.end)
        amount = significant(math.fsum(map(abs, unpriced.values())), 4)
        caveats.add(
            Caveat.COST,
            f"{key} covers only part of the window: it leaves out up to {amount} {unit} between "
            f"{window.iso(during.start)} and {window.iso(during.end)}, for which no price or cost "
            "is known.",
        )


def _pay_notes(meter_id: str, amount: float, pay: float | None) -> Iterator[str]:
    """Say how the pay for export is in the dashboard's figure, if there is any."""
    if pay is not None and meter_id == HOME:
        bought, sold = shown_cost(amount + pay), shown_cost(pay)
        yield f"cost is import ({bought}) less the pay for export ({sold})."
    elif pay is not None:
        yield "cost is the pay for export: a negative figure is money received."
