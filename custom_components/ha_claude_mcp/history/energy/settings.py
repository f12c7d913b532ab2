"""A snapshot of the Energy dashboard's settings, the same for every supported release."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from homeassistant.components.energy.const import DOMAIN as ENERGY_DOMAIN
from homeassistant.components.energy.data import async_get_manager

from ...home.access import Access


class Role(Enum):
    """What a source's statistic counts."""

    GRID = auto()
    EXPORT = auto()
    SOLAR = auto()
    BATTERY_OUT = auto()
    BATTERY_IN = auto()
    # A meter of the whole home, since 2026.12.
    HOME = auto()
    GAS = auto()
    WATER = auto()


# By type of source, then by key. A battery's keys with a direction came with 2026.12, and their
# "from" and "to" have the opposite sense.
_ROLES: dict[str, dict[str, Role]] = {
    "grid": {"stat_energy_from": Role.GRID, "stat_energy_to": Role.EXPORT},
    "solar": {"stat_energy_from": Role.SOLAR},
    "battery": {
        "stat_energy_from": Role.BATTERY_OUT,
        "stat_energy_to_home": Role.BATTERY_OUT,
        "stat_energy_to_grid": Role.BATTERY_OUT,
        "stat_energy_to": Role.BATTERY_IN,
        "stat_energy_from_grid": Role.BATTERY_IN,
        "stat_energy_from_solar": Role.BATTERY_IN,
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
    if ENERGY_DOMAIN not in hass.config.components:
        return empty
    preferences = (await async_get_manager(hass)).data
    if preferences is None:
        return empty
    cost_sensors = hass.data[ENERGY_DOMAIN]["cost_sensors"]
    flows = tuple(
        flow for source in preferences["energy_sources"] for flow in _flows(source, cost_sensors)
    )
    devices = tuple(
        Device(
            statistic_id=device["stat_consumption"],
            name=device.get("name"),
            parent_id=device.get("included_in_stat"),
        )
        for device in preferences["device_consumption"]
    )
    ids = {key for flow in flows for key in (flow.statistic_id, flow.cost_id, flow.price_entity_id)}
    ids.update(device.statistic_id for device in devices)
    readable = frozenset(key for key in ids if key and access.may_read(key))
    return replace(
        empty,
        flows=flows,
        devices=devices,
        readable_ids=readable,
        is_restricted=not access.reads_everything,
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
        )
