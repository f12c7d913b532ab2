"""What each `energy:` item is made of, and who may read it."""

from collections.abc import Collection
from dataclasses import dataclass

from ...home.energy_items import DEVICES, EnergyItems
from ...home.resolution import Fault
from .settings import EnergySettings, Flow, Role


@dataclass(frozen=True, slots=True)
class Meter:
    """A sum of the dashboard's flows."""

    name: str
    added: tuple[Role, ...]
    subtracted: tuple[Role, ...] = ()

    def flows(self, settings: EnergySettings) -> list[Flow]:
        """Return the flows that it is made of."""
        return settings.flows_of(*self.added, *self.subtracted)


HOME = "energy:home"
GRID = "energy:grid"
BATTERY = "energy:battery"
METERS = {
    HOME: Meter(
        "Home consumption",
        (Role.HOME, Role.GRID, Role.SOLAR, Role.BATTERY_OUT),
        (Role.EXPORT, Role.BATTERY_IN),
    ),
    GRID: Meter("Grid import", (Role.GRID,)),
    "energy:export": Meter("Grid export", (Role.EXPORT,)),
    "energy:solar": Meter("Solar production", (Role.SOLAR,)),
    BATTERY: Meter("Battery, discharged minus charged", (Role.BATTERY_OUT,), (Role.BATTERY_IN,)),
    "energy:gas": Meter("Gas", (Role.GAS,)),
    "energy:water": Meter("Water", (Role.WATER,)),
}


def energy_items(settings: EnergySettings, *, with_meters: bool) -> EnergyItems:
    """Return what the items select for this caller."""
    is_set_up = bool(settings.flows or settings.devices)
    missing = Fault.NO_ENERGY_SOURCE if is_set_up else Fault.NO_ENERGY_DASHBOARD
    devices = (device.statistic_id for device in settings.devices)
    items: dict[str, list[str] | Fault] = {
        DEVICES: list(filter(settings.may_read, devices)) or missing
    }
    for meter_id, meter in METERS.items() if with_meters else ():
        flows = meter.flows(settings)
        # A sum without one of its parts would be wrong, and one with it would give it away.
        is_readable = flows and all(settings.may_read(flow.statistic_id) for flow in flows)
        items[meter_id] = [meter_id] if is_readable else missing
    return items


def nested_devices(settings: EnergySettings, ids: Collection[str]) -> dict[str, str]:
    """Return, for each of these that is part of another of them, the nearest such."""
    parents = {device.statistic_id: device.parent_id for device in settings.devices}
    nested = {}
    for child, first_parent in parents.items():
        parent, seen = first_parent, {child}
        while parent and parent not in ids and parent not in seen:
            seen.add(parent)
            parent = parents.get(parent)
        if parent and parent not in seen and child in ids:
            nested[child] = parent
    return nested
