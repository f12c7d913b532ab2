"""Works out what a kWh from the grid cost in each hour. No I/O."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
import math

from ...common.clock import DAY

# An hour with no import borrows its price from no further away.
BORROW_DAYS = 7
# With less import, rounding and standing charges would swamp an hour's price.
_LEAST_KWH = 0.01
# A cost that stands still in more of the hours with import is booked in lumps.
_LUMPED_SHARE = 0.75

type ByHour = Mapping[float, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Tariff:
    """What is known of one grid meter, by hour and in order."""

    kwh: ByHour
    cost: ByHour
    # The means of its price entity, if it has one.
    listed: ByHour | None = None
    # Today's price, if it is a fixed one.
    fixed: float | None = None


@dataclass(frozen=True, slots=True)
class Prices:
    """The price of a kWh in each hour that has one."""

    by_hour: dict[float, float]
    currency: str
    # Hours with no import, whose price is that of a similar hour.
    borrowed: set[float] = field(default_factory=set)


def grid_prices(tariffs: Sequence[Tariff], currency: str) -> Prices:
    """Weigh the tariffs by their import, and fill in the hours that had none."""
    rates = [{**_paid(tariff), **(tariff.listed or {})} for tariff in tariffs]
    known: dict[float, float] = {}
    idle = []
    for hour in sorted({hour for item in tariffs for hour in (*item.cost, *(item.listed or ()))}):
        offers = [rate.get(hour) for rate in rates]
        weights = [item.kwh.get(hour, 0) for item in tariffs]
        used = [pair for pair in zip(offers, weights, strict=True) if pair[1] >= _LEAST_KWH]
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
    return Prices(known | filled, currency, set(filled) if fixed is None else set())


def _paid(tariff: Tariff) -> dict[float, float]:
    """Return cost over import, for the hours that have both."""
    hours = [hour for hour, kwh in tariff.kwh.items() if kwh >= _LEAST_KWH and hour in tariff.cost]
    paid = {hour: tariff.cost[hour] / tariff.kwh[hour] for hour in hours}
    if tariff.listed is not None:
        # While the price is unavailable core books nothing, and then it catches up.
        return {
            hour: paid[hour]
            for before, hour in zip([None, *hours], hours, strict=False)
            if paid[hour] and (before is None or paid[before])
        }
    if tariff.fixed is not None:
        return _without_dips(paid, tariff.fixed)
    is_lumped = sum(not price for price in paid.values()) > _LUMPED_SHARE * len(paid)
    return _spread(tariff, hours) if is_lumped else paid


def _without_dips(paid: dict[float, float], today: float) -> dict[float, float]:
    """Mend single cheap hours: core books nothing for what was used while it was off."""
    prices = [math.nan, *paid.values(), today]
    return {
        hour: max(price, after) if math.isclose(before, after, rel_tol=1e-3) else price
        for hour, before, price, after in zip(paid, prices, prices[1:], prices[2:], strict=False)
    }


def _spread(tariff: Tariff, hours: list[float]) -> dict[float, float]:
    """Share each lump of cost out over the import since the one before."""
    paid: dict[float, float] = {}
    waiting = []
    for hour in hours:
        waiting.append(hour)
        if lump := tariff.cost[hour]:
            paid |= dict.fromkeys(waiting, lump / sum(tariff.kwh[item] for item in waiting))
            waiting = []
    return paid


def _similar(hour: float, known: ByHour, hours: list[float], *, by_clock: bool) -> float | None:
    """Return the price at that time on the latest earlier day, or else of the hour next to it."""
    days = range(1, BORROW_DAYS + 1) if by_clock else ()
    index = bisect_left(hours, hour)
    choices = [*(hour - day * DAY for day in days), *hours[max(index - 1, 0) : index + 1]]
    near = (item for item in choices if item in known and abs(item - hour) <= BORROW_DAYS * DAY)
    return next((known[item] for item in near), None)
