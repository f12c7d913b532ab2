"""Takes the standing charge out of a bill, so that what is left is the price of energy. No I/O.

A bill has it as the same small amount in every hour, or as one amount at the turn of the day.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from itertools import pairwise
import math
from statistics import median

from ...common.clock import DAY, HOUR

# With less import, rounding and standing charges would swamp an hour's price.
LEAST_KWH = 0.01
_FEWEST_WITNESSES = 3
# A daily charge makes an hour at least so much dearer than the one beside it.
_DEARER = 1.1

type ByHour = Mapping[float, float]


def charge_in_each(periods: Iterable[tuple[float, float]]) -> float:
    """Return what consecutive periods cost whatever their use, given each one's kWh and cost."""
    known = list(periods)
    found = [cost for kwh, cost in known if not kwh]
    # Two neighbours mostly have one price, and then a line through them tells the fixed part.
    for (kwh, cost), (next_kwh, next_cost) in pairwise(known):
        if kwh and next_kwh and not math.isclose(kwh, next_kwh, rel_tol=0.05):
            found.append(cost - kwh * (next_cost - cost) / (next_kwh - kwh))
    if len(found) < _FEWEST_WITNESSES:
        return 0
    idle = [cost for kwh, cost in known if not kwh]
    # Where the price moves all the time, only the periods with no use agree.
    for witnesses in (found, idle):
        charge = median(witnesses) if len(witnesses) >= _FEWEST_WITNESSES else 0
        if charge > 1e-6 and _share_near(witnesses, charge, 0.05) > 0.5:
            return charge
    return 0


def without_standing_charge(kwh: ByHour, cost: ByHour, zone: tzinfo) -> dict[float, float]:
    """Return each hour's cost of energy alone."""
    hourly = charge_in_each((kwh[hour], cost[hour]) for hour in kwh if hour in cost)
    left = {hour: amount - hourly for hour, amount in cost.items()}
    rates = {hour: left[hour] / kwh[hour] for hour in left if kwh.get(hour, 0) >= LEAST_KWH}
    # The hours that may hold a day's charge, by kind and by the way to the rest of their day.
    turns: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    for hour in rates:
        if (clock := datetime.fromtimestamp(hour, zone).hour) in (0, 23):
            turns["local", -HOUR if clock else HOUR].append(hour)
        elif hour % DAY == 0:
            turns["utc", HOUR].append(hour)
    for (_, step), hours in turns.items():
        for hour, charge in _daily_charges(hours, step, kwh, rates).items():
            left[hour] -= charge
    return left


def _daily_charges(hours: list[float], step: int, kwh: ByHour, rates: ByHour) -> dict[float, float]:
    """Return the charge in the same hour of each day, if that hour has one."""
    # One of its neighbours shares its price, if the difference is the same whatever the use.
    for way in (step, -step):
        extras = _extras(hours, way, kwh, rates)
        uses = [kwh[hour] for hour in extras]
        if uses and max(uses) > 1.2 * min(uses):
            charge = median(extras.values())
            if charge > 1e-6 and _share_near(extras.values(), charge, 0.01) > 0.75:
                return dict.fromkeys(hours, charge)
    # Otherwise it must be dearer than both, as it is not where a tariff changes at night.
    extras = _extras(hours, step, kwh, rates)
    peaks = [
        rates[hour] > _DEARER * max(_nearest(rates, hour, way) or 0 for way in (step, -step))
        for hour in extras
    ]
    if sum(peaks) <= 0.75 * len(peaks):
        return {}
    # The charge may have changed since. Where the price stands still, each day tells its own.
    steady = {hour: extras[hour] for hour in extras if _is_steady(rates, hour, step)}
    return dict.fromkeys(hours, median(extras.values())) | steady


def _extras(hours: list[float], step: int, kwh: ByHour, rates: ByHour) -> dict[float, float]:
    """Return how much more each hour cost than it would have at its neighbour's price."""
    beside = {hour: _nearest(rates, hour, step) for hour in hours}
    return {hour: (rates[hour] - rate) * kwh[hour] for hour, rate in beside.items() if rate}


def _is_steady(rates: ByHour, hour: float, step: int) -> bool:
    first, second = _nearest(rates, hour, step), _nearest(rates, hour + step, step)
    return not first or not second or math.isclose(first, second, rel_tol=1e-3)


def _nearest(rates: ByHour, hour: float, step: int) -> float | None:
    """Return the price of the next hour with import in one direction, within half a day."""
    others = (hour + step * count for count in range(1, 13))
    return next((rates[other] for other in others if other in rates), None)


def _share_near(values: Iterable[float], centre: float, tolerance: float) -> float:
    near = [math.isclose(value, centre, rel_tol=tolerance) for value in values]
    return sum(near) / len(near)
