"""Works out what a kWh from the grid cost in each hour. No I/O."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
import math

from ...common.clock import DAY
from .standing import LEAST_KWH, ByHour, charge_in_each, without_standing_charge

QUARTER = 900

# An hour with no import borrows its price from no further away.
BORROW_DAYS = 7
# A cost that stands still in more of the hours with import is booked in lumps.
_LUMPED_SHARE = 0.75
# An automation may set a fixed price for one hour, but not to more than so many times the usual.
_DEAREST = 10
# Two meters may disagree by this factor, and by so many kWh in an hour.
_METER_FACTOR = 1.2
_METER_KWH = 0.02

# For each hour whose price moves, how far each of its quarters is from its mean.
type Quarters = Mapping[float, Sequence[float]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Tariff:
    """What is known of one grid meter, by hour and in order."""

    kwh: ByHour
    cost: ByHour
    # The means of its price entity, if it has one.
    listed: ByHour | None = None
    quarters: Quarters = field(default_factory=dict)
    # Today's price, if it is a fixed one.
    fixed: float | None = None


@dataclass(frozen=True, slots=True)
class Prices:
    """The price of a kWh in each hour that has one."""

    by_hour: dict[float, float]
    currency: str
    # Hours with no import, whose price is that of a similar hour.
    borrowed: set[float] = field(default_factory=set)
    quarters: Quarters = field(default_factory=dict)
    # If the prices allow for the home's own solar power and battery: those of the grid alone,
    # and the kWh that the home used in each hour in which its mix is known.
    grid: Prices | None = None
    home_kwh: ByHour = field(default_factory=dict)

    @property
    def is_mixed(self) -> bool:
        """Tell whether the prices allow for the home's own solar power and battery."""
        return self.grid is not None

    def for_use(self, hour: float, kwh: float) -> Prices:
        """Return the prices for a consumer's use in an hour: the grid's, if the mix is in doubt."""
        if self.grid is None:
            return self
        if hour not in self.home_kwh:
            return self.grid
        # No consumer uses more than the home, so one of the home's meters is behind.
        is_more = kwh > _METER_FACTOR * self.home_kwh[hour] + _METER_KWH
        is_same = self.by_hour.get(hour) == self.grid.by_hour.get(hour)
        return self.grid if is_more and not is_same else self

    def at(self, hour: float, moment: float) -> float | None:
        """Return the price at a moment of an hour."""
        price, offsets = self.by_hour.get(hour), self.quarters.get(hour)
        if price is None or not offsets:
            return price
        return price + offsets[int((moment - hour) // QUARTER)]


def grid_prices(tariffs: Sequence[Tariff], currency: str, zone: tzinfo) -> Prices:
    """Weigh the tariffs by their import, and fill in the hours that had none."""
    rates = [{**_paid(tariff, zone), **(tariff.listed or {})} for tariff in tariffs]
    known: dict[float, float] = {}
    idle = []
    for hour in sorted({hour for item in tariffs for hour in (*item.cost, *(item.listed or ()))}):
        offers = [rate.get(hour) for rate in rates]
        weights = [item.kwh.get(hour, 0) for item in tariffs]
        used = [pair for pair in zip(offers, weights, strict=True) if pair[1] >= LEAST_KWH]
        priced = [(price, kwh) for price, kwh in used if price is not None]
        if not used:
            if offers[0] is not None and len(set(offers)) == 1:
                known[hour] = offers[0]
            else:
                idle.append(hour)
        elif len(priced) == len(used):
            known[hour] = sum(price * kwh for price, kwh in priced) / sum(kwh for _, kwh in priced)
    fixed = tariffs[0].fixed if len(tariffs) == 1 else None
    hours = list(known)
    similar = {hour: _similar(hour, known, hours, by_clock=fixed is None) for hour in idle}
    found = {hour: fixed if price is None else price for hour, price in similar.items()}
    filled = {hour: price for hour, price in found.items() if price is not None}
    # A single fixed price is the same in every hour, so nothing is guessed.
    borrowed = set(filled) if fixed is None else set()
    moving = {hour for tariff in tariffs for hour in tariff.quarters if hour in known}
    return Prices(known | filled, currency, borrowed, {h: _offsets(tariffs, h) for h in moving})


def _offsets(tariffs: Sequence[Tariff], hour: float) -> list[float]:
    """Return how the price moved within an hour, with the tariffs weighed as for its mean."""
    weights = [max(tariff.kwh.get(hour, 0), 0) for tariff in tariffs]
    weights = weights if sum(weights) >= LEAST_KWH else [1] * len(tariffs)
    quarters = zip(*(tariff.quarters.get(hour, [0] * 4) for tariff in tariffs), strict=True)
    return [math.sumprod(offsets, weights) / sum(weights) for offsets in quarters]


def _paid(tariff: Tariff, zone: tzinfo) -> dict[float, float]:
    """Return cost over import, for the hours that have both."""
    hours = [hour for hour, kwh in tariff.kwh.items() if kwh >= LEAST_KWH and hour in tariff.cost]
    paid = {hour: tariff.cost[hour] / tariff.kwh[hour] for hour in hours}
    if tariff.listed is not None:
        # While the price is unavailable core books nothing, and then it catches up.
        return {
            hour: paid[hour]
            for before, hour in zip([None, *hours], hours, strict=False)
            if paid[hour] and (before is None or paid[before])
        }
    if tariff.fixed is not None:
        return _without_faults(paid, tariff.fixed)
    if sum(not price for price in paid.values()) > _LUMPED_SHARE * len(paid):
        return _spread(tariff, hours)
    cost = without_standing_charge(tariff.kwh, tariff.cost, zone)
    return {hour: cost[hour] / tariff.kwh[hour] for hour in hours}


def _without_faults(paid: dict[float, float], today: float) -> dict[float, float]:
    """Give a single odd hour the fixed price of the hours around it.

    Core books nothing for what was used while it was off. And people who correct a meter's
    statistics often leave its cost as it is.
    """
    prices = [math.nan, *paid.values(), today]
    return {
        hour: after
        if math.isclose(before, after, rel_tol=1e-3) and _is_odd(price, after)
        else price
        for hour, before, price, after in zip(paid, prices, prices[1:], prices[2:], strict=False)
    }


def _is_odd(price: float, usual: float) -> bool:
    return not usual <= price <= _DEAREST * usual


def _spread(tariff: Tariff, hours: list[float]) -> dict[float, float]:
    """Share each lump of cost, less any standing charge, out over the import since the last."""
    lumps: list[tuple[list[float], float, float]] = []
    waiting = []
    for hour in hours:
        waiting.append(hour)
        if cost := tariff.cost[hour]:
            lumps.append((waiting, sum(tariff.kwh[item] for item in waiting), cost))
            waiting = []
    charge = charge_in_each((kwh, cost) for _, kwh, cost in lumps)
    return {hour: (cost - charge) / kwh for its_hours, kwh, cost in lumps for hour in its_hours}


def _similar(hour: float, known: ByHour, hours: list[float], *, by_clock: bool) -> float | None:
    """Return the price at that time on the latest earlier day, or else of the hour next to it."""
    days = range(1, BORROW_DAYS + 1) if by_clock else ()
    index = bisect_left(hours, hour)
    choices = [*(hour - day * DAY for day in days), *hours[max(index - 1, 0) : index + 1]]
    near = (item for item in choices if item in known and abs(item - hour) <= BORROW_DAYS * DAY)
    return next((known[item] for item in near), None)
