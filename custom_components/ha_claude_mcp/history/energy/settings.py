"""The Energy dashboard's settings, the same for every release, and the meters made from them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from homeassistant.core import HomeAssistant

from ...common.internals import Feature, FeatureError, core_imports, internals
from ...home.access import Access
from ...home.energy_items import DEVICES, METER_SOURCES, EnergyItems
from ...home.resolution import Fault

with core_imports(Feature.ENERGY):
    from homeassistant.components.energy.data import async_get_manager

_ENERGY_DOMAIN = "energy"


class Role(Enum):
    """What a source's statistic counts."""

    GRID = auto()
    EXPORT = auto()
    SOLAR = auto()
    BATTERY_OUT = auto()
    BATTERY_IN = auto()
    # A battery that is metered by direction, since 2026.12.
    GRID_TO_BATTERY = auto()
    SOLAR_TO_BATTERY = auto()
    BATTERY_TO_HOME = auto()
    BATTERY_TO_GRID = auto()
    # A meter of the whole home, since 2026.12.
    HOME = auto()
    GAS = auto()
    WATER = auto()
    # An individual device that is no part of another.
    DEVICE = auto()


CHARGING = (Role.BATTERY_IN, Role.GRID_TO_BATTERY, Role.SOLAR_TO_BATTERY)
DISCHARGING = (Role.BATTERY_OUT, Role.BATTERY_TO_HOME, Role.BATTERY_TO_GRID)
# These flows pass the home by, so they are in its balance only if their other end is.
_OTHER_ENDS = {
    Role.GRID_TO_BATTERY: Role.GRID,
    Role.SOLAR_TO_BATTERY: Role.SOLAR,
    Role.BATTERY_TO_GRID: Role.EXPORT,
}

# By type of source, then by key. A battery's keys with a direction came with 2026.12, and their
# "from" and "to" have the opposite sense.
_ROLES: dict[str, dict[str, Role]] = {
    "grid": {"stat_energy_from": Role.GRID, "stat_energy_to": Role.EXPORT},
    "solar": {"stat_energy_from": Role.SOLAR},
    "battery": {
        "stat_energy_from": Role.BATTERY_OUT,
        "stat_energy_to_home": Role.BATTERY_TO_HOME,
        "stat_energy_to_grid": Role.BATTERY_TO_GRID,
        "stat_energy_to": Role.BATTERY_IN,
        "stat_energy_from_grid": Role.GRID_TO_BATTERY,
        "stat_energy_from_solar": Role.SOLAR_TO_BATTERY,
    },
    "home": {"stat_energy_to": Role.HOME},
    "gas": {"stat_energy_from": Role.GAS},
    "water": {"stat_energy_from": Role.WATER},
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Flow:
    """One statistic of a source. Each tariff is a flow of its own."""

    role: Role
    statistic_id: str
    # The cost or, for export, the compensation: the user's statistic, or else core's own sensor.
    cost_id: str | None = None
    # At most one of these is set. Core ignores both if the user has named a cost statistic.
    price_entity_id: str | None = None
    # For one unit of the meter, in which gas and water may differ from their statistics.
    fixed_price: float | None = None
    # The cost is core's own sensor: each step of the meter times the price.
    is_priced_by_core: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Device:
    """An individual device that uses electricity."""

    statistic_id: str
    name: str | None = None
    # The device whose figure includes this one's.
    parent_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class EnergySettings:
    """The dashboard's settings. They name everything, so ask `may_read` before using an id."""

    currency: str
    flows: tuple[Flow, ...] = ()
    devices: tuple[Device, ...] = ()
    is_metric: bool = True
    # Those of the ids above that the caller may read.
    readable_ids: frozenset[str] = frozenset()
    # The caller may not read the whole home.
    is_restricted: bool = False
    # Core has changed, so some or all of the settings could not be read.
    is_broken: bool = False

    def flows_of(self, *roles: Role) -> list[Flow]:
        """Return the flows that have one of some roles."""
        return [flow for flow in self.flows if flow.role in roles]

    def may_read(self, statistic_id: str) -> bool:
        """Tell whether the caller may read a meter, cost or price that the settings name."""
        return statistic_id in self.readable_ids


async def async_read_settings(access: Access) -> EnergySettings:
    """Return the settings. Without a dashboard they have no flows and no devices."""
    hass = access.hass
    is_metric = hass.config.units.length_unit == "km"
    empty = EnergySettings(currency=hass.config.currency, is_metric=is_metric)
    if _ENERGY_DOMAIN not in hass.config.components:
        return empty
    try:
        with internals(Feature.ENERGY):
            if (preferences := (await async_get_manager(hass)).data) is None:
                return empty
            cost_sensors = _cost_sensors(hass)
            sources = preferences["energy_sources"]
            flows = tuple(flow for item in sources for flow in _flows(item, cost_sensors or {}))
            devices = tuple(map(_device, preferences["device_consumption"]))
    except FeatureError:
        return replace(empty, is_broken=True)
    ids = {key for flow in flows for key in (flow.statistic_id, flow.cost_id, flow.price_entity_id)}
    ids.update(device.statistic_id for device in devices)
    settings = replace(
        empty,
        flows=flows,
        devices=devices,
        readable_ids=frozenset(key for key in ids if key and access.may_read(key)),
        is_restricted=not access.reads_everything,
        is_broken=cost_sensors is None,
    )
    hass.data[METER_SOURCES] = {
        key: [flow.statistic_id for flow in meter.flows(settings)] for key, meter in METERS.items()
    }
    return settings


def _cost_sensors(hass: HomeAssistant) -> dict[str, str] | None:
    """Return the sensor that core made for each meter with a price, or None if that is unknown."""
    with suppress(FeatureError), internals(Feature.ENERGY):
        found = hass.data[_ENERGY_DOMAIN]["cost_sensors"]
        return {meter_id: str.lower(sensor_id) for meter_id, sensor_id in found.items()}
    return None


def _device(device: Mapping[str, Any]) -> Device:
    return Device(
        statistic_id=device["stat_consumption"],
        name=device.get("name"),
        parent_id=device.get("included_in_stat"),
    )


def _flows(source: Mapping[str, Any], cost_sensors: Mapping[str, str]) -> Iterator[Flow]:
    for key, role in _ROLES.get(source["type"], {}).items():
        if not (statistic_id := source.get(key)):
            continue
        if role not in (Role.GRID, Role.EXPORT, Role.GAS, Role.WATER):
            yield Flow(role=role, statistic_id=statistic_id)
            continue
        is_export = role is Role.EXPORT
        suffix = "_export" if is_export else ""
        cost_id = source.get("stat_compensation" if is_export else "stat_cost")
        yield Flow(
            role=role,
            statistic_id=statistic_id,
            cost_id=cost_id or cost_sensors.get(statistic_id),
            price_entity_id=source.get(f"entity_energy_price{suffix}"),
            fixed_price=source.get(f"number_energy_price{suffix}"),
            is_priced_by_core=not cost_id and statistic_id in cost_sensors,
        )


@dataclass(frozen=True, slots=True)
class Meter:
    """A sum of the dashboard's flows."""

    name: str
    added: tuple[Role, ...]
    subtracted: tuple[Role, ...] = ()
    is_balance: bool = False

    def flows(self, settings: EnergySettings) -> list[Flow]:
        """Return the flows that it is made of."""
        flows = settings.flows_of(*self.added, *self.subtracted)
        if not self.is_balance:
            return flows
        metered = {flow.role for flow in flows}
        flows = [flow for flow in flows if _OTHER_ENDS.get(flow.role, flow.role) in metered]
        if Role.DEVICE not in self.subtracted:
            return flows
        ids = dict.fromkeys(device.statistic_id for device in settings.devices)
        nested = nested_devices(settings, ids)
        devices = [Flow(role=Role.DEVICE, statistic_id=key) for key in ids if key not in nested]
        return flows + devices if flows and devices else []

    def is_readable(self, settings: EnergySettings) -> bool:
        """Tell whether it has flows, and the caller may read them all."""
        # A sum without one of its parts would be wrong, and one with it would give it away.
        flows = self.flows(settings)
        return bool(flows) and all(settings.may_read(flow.statistic_id) for flow in flows)


HOME = "energy:home"
GRID = "energy:grid"
SOLAR = "energy:solar"
BATTERY = "energy:battery"
UNMETERED = "energy:unmetered"
_INTO_THE_HOME = (Role.HOME, Role.GRID, Role.SOLAR, *DISCHARGING)
_OUT_OF_IT = (Role.EXPORT, *CHARGING)
METERS = {
    HOME: Meter("Home consumption", _INTO_THE_HOME, _OUT_OF_IT, is_balance=True),
    GRID: Meter("Grid import", (Role.GRID,)),
    "energy:export": Meter("Grid export", (Role.EXPORT,)),
    SOLAR: Meter("Solar production", (Role.SOLAR,)),
    BATTERY: Meter("Battery, discharged minus charged", DISCHARGING, CHARGING),
    "energy:gas": Meter("Gas", (Role.GAS,)),
    "energy:water": Meter("Water", (Role.WATER,)),
    UNMETERED: Meter(
        "Home consumption less its devices",
        _INTO_THE_HOME,
        (*_OUT_OF_IT, Role.DEVICE),
        is_balance=True,
    ),
}
# No item selects this. What a battery exports is not that hour's sun.
SOLAR_KEPT = Meter(
    "Solar production less export",
    (Role.SOLAR, Role.BATTERY_TO_GRID, Role.BATTERY_OUT),
    (Role.EXPORT,),
)


def energy_items(settings: EnergySettings, *, with_meters: bool) -> EnergyItems:
    """Return what the items select for this caller."""
    is_set_up = bool(settings.flows or settings.devices)
    missing = Fault.NO_ENERGY_SOURCE if is_set_up else Fault.NO_ENERGY_DASHBOARD
    devices = (device.statistic_id for device in settings.devices)
    items: dict[str, list[str] | Fault] = {
        DEVICES: list(filter(settings.may_read, devices)) or missing
    }
    for meter_id, meter in METERS.items() if with_meters else ():
        items[meter_id] = [meter_id] if meter.is_readable(settings) else missing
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
