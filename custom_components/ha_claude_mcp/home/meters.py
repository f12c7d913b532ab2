"""Tells the meter of a consumer of electricity from those of the grid, the house and the sun."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum, auto
from typing import Any

from homeassistant.core import HomeAssistant

from ..common.internals import Feature, FeatureError, internals
from .evidence import WHITE_GOODS, Device, Entity, Nature, Signs


class Supply(StrEnum):
    """What a power or energy sensor measures, if that is no consumer of electricity."""

    GRID = auto()
    # The whole house, or another sum.
    HOME = auto()
    PRODUCTION = auto()
    STORAGE = auto()
    # Gas, heat or water.
    OTHER_FUEL = auto()


_BY_SOURCE_TYPE = {
    "grid": Supply.GRID,
    "home": Supply.HOME,
    "solar": Supply.PRODUCTION,
    "battery": Supply.STORAGE,
}
# The first that fits decides.
_BY_SIGN = {
    "gas": Supply.OTHER_FUEL,
    "other_fuel": Supply.OTHER_FUEL,
    "storage": Supply.STORAGE,
    "battery": Supply.STORAGE,
    "production": Supply.PRODUCTION,
    "grid": Supply.GRID,
    "whole": Supply.HOME,
}
_CONSUMERS = WHITE_GOODS | {
    "air_conditioner",
    "car",
    "climate",
    "heat_pump",
    "light",
    "machine",
    "tv",
    "vacuum",
    "wallbox",
}
_SWITCHED = frozenset(
    {"climate", "cover", "fan", "humidifier", "light", "media_player", "switch", "water_heater"}
)


def dashboard_settings(hass: HomeAssistant) -> Mapping[str, Any] | None:
    """Return the Energy dashboard's settings as they are. Core replaces them to change them."""
    # Until they are loaded, core keeps something else under this key.
    settings = getattr(hass.data.get("energy_manager"), "data", None)
    return settings if isinstance(settings, Mapping) else None


class Meters:
    """Judges by the Energy dashboard, then by a device's other entities, and by names last."""

    def __init__(self, settings: Mapping[str, Any] | None) -> None:
        self.settings = settings
        self._sources: dict[str, Supply] = {}
        # The dashboard's individual devices.
        self.listed: set[str] = set()
        with suppress(FeatureError), internals(Feature.ENERGY):
            for source in settings["energy_sources"] if settings else ():
                supply = _BY_SOURCE_TYPE.get(source["type"], Supply.OTHER_FUEL)
                self._sources |= dict.fromkeys(_statistics_in(source), supply)
            for device in settings["device_consumption"] if settings else ():
                self.listed.update(_statistics_in(device))

    def source_of(self, statistic_id: str) -> Supply | None:
        """Return what the dashboard takes a statistic for, if it is one of its sources."""
        return self._sources.get(statistic_id)

    def counts_use(self, meter: Entity, device: Device) -> bool:
        """Tell whether a meter counts what a consumer has drawn, and is no forecast or peak."""
        is_something_else = meter.signs & {"derived", "reverse"} or device.is_any(Nature.SERVICE)
        return meter.id in self.listed or not (is_something_else or self.supply_of(meter, device))

    def supply_of(self, entity: Entity, device: Device) -> Supply | None:
        """Return what a power or energy sensor measures, or None for a consumer."""
        if entity.id in self.listed:
            return None
        if supply := self._sources.get(entity.id):
            return supply
        if entity.is_group or ("phase" in entity.given and not entity.given & _CONSUMERS):
            return Supply.HOME
        # A meter of three phases may have a relay for a contactor.
        is_switched = bool(device.domains & _SWITCHED) and "phase" not in entity.signs
        is_beside_a_listed_one = any(item.id in self.listed for item in device.entities)
        # A consumer's meter may call what it draws "import".
        is_a_consumers = is_switched or is_beside_a_listed_one or device.signs & _CONSUMERS
        made = entity.made - {"grid", "whole"} if is_a_consumers else entity.made
        if supply := _supply_named(entity.given) or _supply_named(made):
            return supply
        if (entity.signs & _CONSUMERS) or is_beside_a_listed_one:
            return None
        sources = (self._sources.get(item.id) for item in device.entities)
        if supply := next(filter(None, sources), None) or _supply_named(device.signs):
            return supply
        return (
            None
            if device.signs & _CONSUMERS
            else _supply_by_siblings(device, is_switched=is_switched)
        )


def _statistics_in(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _statistics_in(value)
        elif key.startswith("stat_") and isinstance(value, str):
            yield value


def _supply_named(signs: Signs) -> Supply | None:
    supply = next((supply for sign, supply in _BY_SIGN.items() if sign in signs), None)
    # "House lights" and "Grid to wallbox" are consumers, and "Gas heating" is not.
    return None if signs & _CONSUMERS and supply is not Supply.OTHER_FUEL else supply


def _supply_by_siblings(device: Device, *, is_switched: bool) -> Supply | None:
    if device.is_any(Nature.VEHICLE, Nature.PORTABLE) or "energy_storage" in device.classes:
        return Supply.STORAGE
    if device.classes & {"gas", "volume_flow_rate"} and not is_switched:
        return Supply.OTHER_FUEL
    meters = [item for item in device.entities if item.meter_class]
    signs = frozenset(sign for item in meters for sign in item.made)
    if is_switched:
        return Supply.PRODUCTION if {"production", "battery"} <= signs else None
    if any(item.device_class == "battery" and not item.category for item in device.entities):
        return Supply.STORAGE
    if "grid" in signs and "battery" not in signs:
        return Supply.GRID
    return _supply_named(signs - _CONSUMERS) or (Supply.GRID if "phase" in signs else None)
