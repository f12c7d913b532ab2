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
# A day's charge is judged by so many days on either side, since it changes now and then.
_DAYS_AROUND = 3
# Two uses differ if one is so many times the other.
_VARIED = 1.05
# Where use never varies, only an hour so much dearer than those beside it holds a charge.
_DEARER = 1.2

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
    bill = _Bill(kwh, {hour: amount - hourly for hour, amount in cost.items()})
    # The hours that may hold a day's charge, by the home's clock or else by UTC.
    turns: defaultdict[int | None, list[float]] = defaultdict(list)
    for hour in sorted(cost.keys() & kwh.keys()):
        if (clock := datetime.fromtimestamp(hour, zone).hour) in (0, 23):
            turns[clock].append(hour)
        elif hour % DAY == 0:
            turns[None].append(hour)
    left = dict(bill.cost)
    for turn, hours in turns.items():
        for index, hour in enumerate(hours):
            days = hours[max(index - _DAYS_AROUND, 0) : index + _DAYS_AROUND + 1]
            charge = bill.fixed_excess(days)
            # A tariff may well have its peak at midnight UTC, but not at the home's own.
            if not charge and turn is not None and bill.stands_out(days):
                charge = bill.excess(hour, -HOUR if turn else HOUR) or 0
            if 0 < charge <= left[hour]:
                left[hour] -= charge
    return left


class _Bill:
    """Holds the same hour of several days against the hours next to it."""

    def __init__(self, kwh: ByHour, cost: ByHour) -> None:
        self.cost = cost
        self._kwh = kwh
        used = (hour for hour in cost if kwh.get(hour, 0) >= LEAST_KWH)
        self._rates = {hour: cost[hour] / kwh[hour] for hour in used}

    def excess(self, hour: float, step: int) -> float | None:
        """Return how much more an hour cost than it would have at its neighbour's price."""
        rate = self._beside(hour, step) if self._kwh[hour] else 0
        return None if rate is None else self.cost[hour] - rate * self._kwh[hour]

    def fixed_excess(self, hours: list[float]) -> float:
        """Return the excess over one neighbour that is the same whatever the use, or 0."""
        for step in (HOUR, -HOUR):
            charge = self._whatever_the_use({hour: self.excess(hour, step) for hour in hours})
            if charge > 1e-6:
                return charge
        return 0

    def stands_out(self, hours: list[float]) -> bool:
        """Tell whether most are far dearer than both neighbours, and not by their own price."""
        rates = {hour: self._rates[hour] for hour in hours if hour in self._rates}
        peaks = 0
        for hour, rate in rates.items():
            beside = (self._beside(hour, step) for step in (HOUR, -HOUR))
            peaks += all(other is not None and rate > _DEARER * other for other in beside)
        return peaks > len(rates) / 2 and not self._whatever_the_use(rates)

    def _beside(self, hour: float, step: int) -> float | None:
        """Return the next hour's price. Beyond the bill's end, that of a day nearer stands in."""
        other = hour + step
        return self._rates.get(other if other in self.cost else other - math.copysign(DAY, step))

    def _whatever_the_use(self, values: Mapping[float, float | None]) -> float:
        """Return the value that most hours share although their use differs, or 0."""
        known = {hour: value for hour, value in values.items() if value is not None}
        usual = median(known.values()) if known else 0
        alike = (hour for hour in known if math.isclose(known[hour], usual, rel_tol=0.01))
        uses = [self._kwh[hour] for hour in alike]
        is_shared = len(uses) > max(len(known) / 2, 1)
        return usual if is_shared and max(uses) >= _VARIED * min(uses) else 0


def _share_near(values: Iterable[float], centre: float, tolerance: float) -> float:
    near = [math.isclose(value, centre, rel_tol=tolerance) for value in values]
    return sum(near) / len(near)
