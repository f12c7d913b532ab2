"""Works out what the home's own electricity cost in each hour, given where it came from. No I/O.

Every consumer gets the hour's mix. The sun is free, and a battery gives back what it was charged
with, the latest charge first.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...common.clock import DAY, HOUR
from .prices import Prices
from .settings import Role
from .standing import ByHour


class _Hour(NamedTuple):
    """Where the kWh of an hour went."""

    grid_to_home: float
    solar_to_home: float
    battery_to_home: float
    grid_to_battery: float
    charged: float
    discharged: float


class _Battery:
    """What has been charged, as kWh with their price. What is lost stays at the bottom."""

    def __init__(self) -> None:
        self._charges: list[tuple[float, float | None]] = []

    def charge(self, kwh: float, price: float | None) -> None:
        if kwh > 0:
            self._charges.append((kwh, price))

    def discharge(self, kwh: float) -> float | None:
        """Return the mean price of so many kWh. More than is known to have gone in is free."""
        cost: float | None = 0.0
        left = kwh
        while left > 1e-9 and self._charges:
            held, price = self._charges.pop()
            taken = min(held, left)
            self.charge(held - taken, price)
            cost = None if cost is None or price is None else cost + taken * price
            left -= taken
        return cost and cost / kwh


def home_prices(grid: Prices, flows: Sequence[tuple[Role, ByHour]]) -> Prices:
    """Return the price of a kWh that the home used, from the kWh of each flow of its balance."""
    by_hour, quarters, borrowed, home_kwh, battery = {}, {}, set(), {}, _Battery()
    hours = sorted({*grid.by_hour, *(hour for _, flow in flows for hour in flow)})
    unknown = set().union(*(_unknown_hours(role, flow, hours) for role, flow in flows))
    for hour in hours:
        kwh: defaultdict[Role, float] = defaultdict(float)
        for role, flow in flows:
            kwh[role] += flow.get(hour, 0)
        kwh.update({role: max(amount, 0) for role, amount in kwh.items()})
        found, price = _shared_out(kwh), grid.by_hour.get(hour)
        bought = _share_of(found.grid_to_battery, found.charged)
        battery.charge(found.charged, _times(bought, price))
        stored_price = battery.discharge(found.discharged)
        if hour in unknown:
            continue
        used = home_kwh[hour] = found.grid_to_home + found.solar_to_home + found.battery_to_home
        is_feeding = kwh[Role.EXPORT] or kwh[Role.SOLAR] or found.discharged
        share = found.grid_to_home / used if used else float(not is_feeding)
        parts = _times(share, price), _times(_share_of(found.battery_to_home, used), stored_price)
        if parts[0] is None or parts[1] is None:
            continue
        by_hour[hour] = parts[0] + parts[1]
        if share and hour in grid.quarters:
            quarters[hour] = [share * offset for offset in grid.quarters[hour]]
        if share and hour in grid.borrowed:
            borrowed.add(hour)
    return Prices(by_hour, grid.currency, borrowed, quarters, grid, home_kwh)


def _unknown_hours(role: Role, flow: ByHour, hours: list[float]) -> set[float]:
    """Return the hours for which a flow has no row, and those in which it catches up."""
    missing = {hour for hour in hours if hour not in flow}
    if role is Role.SOLAR and (daylight := {hour % DAY for hour in flow if flow[hour] > 0}):
        # Many inverters are switched off at night.
        missing = {hour for hour in missing if hour % DAY in daylight}
    first = min(flow, default=0)
    return missing | {hour + HOUR for hour in missing if hour > first}


def _share_of(part: float, whole: float) -> float:
    return part / whole if whole else 0


def _times(share: float, price: float | None) -> float | None:
    """Return a share of a price. None of it costs nothing, even if the price is not known."""
    return 0 if share < 1e-9 else None if price is None else share * price


def _shared_out(kwh: Mapping[Role, float]) -> _Hour:
    """Share an hour out as the dashboard does: the home gets what is left of the sun."""
    charged = kwh[Role.BATTERY_IN] + kwh[Role.GRID_TO_BATTERY] + kwh[Role.SOLAR_TO_BATTERY]
    discharged = kwh[Role.BATTERY_OUT] + kwh[Role.BATTERY_TO_HOME] + kwh[Role.BATTERY_TO_GRID]
    used = kwh[Role.GRID] + kwh[Role.SOLAR] + discharged - kwh[Role.EXPORT] - charged
    # What is metered by direction needs no guess.
    used = max(used - kwh[Role.BATTERY_TO_HOME], 0)
    grid = max(kwh[Role.GRID] - kwh[Role.GRID_TO_BATTERY], 0)
    solar = max(kwh[Role.SOLAR] - kwh[Role.SOLAR_TO_BATTERY], 0)
    export = max(kwh[Role.EXPORT] - kwh[Role.BATTERY_TO_GRID], 0)

    # Import that the home cannot have used went into the battery, and so did what the sun lacked.
    from_grid = min(grid, kwh[Role.BATTERY_IN], max(grid - used, kwh[Role.BATTERY_IN] - solar, 0))
    solar = max(solar - (kwh[Role.BATTERY_IN] - from_grid), 0)
    from_battery = max(kwh[Role.BATTERY_OUT] - max(export - solar, 0), 0)
    solar_to_home = min(max(solar - export, 0), used)
    battery_to_home = min(from_battery, used - solar_to_home)
    return _Hour(
        grid_to_home=min(grid - from_grid, used - solar_to_home - battery_to_home),
        solar_to_home=solar_to_home,
        battery_to_home=battery_to_home + kwh[Role.BATTERY_TO_HOME],
        grid_to_battery=from_grid + kwh[Role.GRID_TO_BATTERY],
        charged=charged,
        discharged=discharged,
    )
