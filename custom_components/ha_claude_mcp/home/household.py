"""Tells what each entity is to the household, given the other entities around it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er

from .evidence import METER_UNITS, NO_DEVICE, Device, Entity, Nature
from .kinds import Verdict, judge
from .meters import Meters, Supply, dashboard_settings
from .stand_ins import Leaders, lead_batteries, lead_contacts, lead_meters, part_of
from .things import THERMOSTAT_READINGS, WAYS_IN, Kind
from .units import unit_in

_LEAD = {Kind.BATTERY: lead_batteries} | dict.fromkeys(WAYS_IN, lead_contacts)
# What people call such a device, though it is seldom named so.
_NICKNAMES = {Nature.VEHICLE: "car", Nature.PORTABLE: "phone", Nature.FORECAST: "outside"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Role:
    """What an entity is to the household."""

    kinds: tuple[Kind, ...] = ()
    # For some of those kinds, the entities that stand for the same thing in its place.
    leaders: Mapping[Kind, tuple[str, ...]] = field(default_factory=dict)
    # The class by which to read it.
    device_class: str | None = None
    # Its class suggests a kind that it is not.
    is_stray: bool = False
    # It also depends on entities of other devices.
    is_relative: bool = False
    # A person has chosen it as the temperature or humidity of an area.
    is_areas_own: bool = False
    # It says whether a battery is low, and another entity stands for that battery.
    is_battery_flag: bool = False
    nicknames: tuple[str, ...] = ()
    supply: Supply | None = None


class Household:
    """Remembers what it has read of devices, so make a new one when a registry changes."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._entities = er.async_get(hass)
        self._devices: dict[str, Device] = {}
        self._leaders: dict[str, Leaders] = {}
        self._air_sensors: dict[str, dict[Kind, tuple[str, ...]]] = {}
        self.meters = Meters(dashboard_settings(hass))

    @property
    def is_outdated(self) -> bool:
        """Tell whether the Energy dashboard has changed, which fires no event."""
        return self.meters.settings is not dashboard_settings(self._hass)

    def role_of(self, entity_id: str, state: State | None, last_class: str | None = None) -> Role:
        """Return what an entity is. `last_class` serves one that does not say its class now."""
        entry = self._entities.async_get(entity_id)
        entity, device = self._read(entity_id, entry, state)
        if last_class and not entity.device_class:
            entity = replace(entity, device_class=last_class)
        if entry and entry.device_id:
            device = self._device_with(entity, entry.device_id)
        verdict = self._judge(entity, device)
        role = Role(
            device_class=verdict.device_class,
            is_stray=verdict.is_stray,
            nicknames=tuple(name for it, name in _NICKNAMES.items() if it in device.natures),
        )
        kinds = verdict.kinds
        if Kind.APPLIANCE in kinds and (supply := self.meters.supply_of(entity, device)):
            return replace(role, supply=supply)
        if entity_id in self._area_sensors:
            return replace(role, kinds=kinds, is_areas_own=True)
        if not kinds or entity.is_hidden:
            return role
        if entity.is_group or device.is_any(Nature.GROUP):
            return self._as_group(entity, replace(role, kinds=kinds, is_relative=True))
        if entity.domain == "climate":
            return replace(
                role, kinds=kinds, leaders=self._air_around(entry, device), is_relative=True
            )
        if kinds[0] not in (*_LEAD, Kind.APPLIANCE):
            return replace(role, kinds=kinds)
        if entry and entry.device_id and device.entities:
            leaders = self._leaders_on(entry.device_id)
        elif Kind.APPLIANCE in kinds:
            leaders, role = self._lone_leaders(entity), replace(role, is_relative=True)
        else:
            return replace(role, kinds=kinds)
        if entity_id not in leaders:
            return role
        ahead = leaders[entity_id]
        is_flag = Kind.BATTERY in kinds and bool(ahead) and not entity.unit
        return replace(
            role, kinds=kinds, leaders=dict.fromkeys(kinds, ahead), is_battery_flag=is_flag
        )

    def _judge(self, entity: Entity, device: Device) -> Verdict:
        if kind := self._area_sensors.get(entity.id):
            return Verdict((kind,), kind.value)
        if self.meters.source_of(entity.id) and entity.device_class == "battery":
            return Verdict((), entity.device_class, is_stray=True)
        return judge(entity, device)

    @cached_property
    def _area_sensors(self) -> dict[str | None, Kind]:
        """Return the sensors that people have chosen for their areas."""
        found = {}
        for area in ar.async_get(self._hass).async_list_areas():
            found[area.temperature_entity_id] = Kind.TEMPERATURE
            found[area.humidity_entity_id] = Kind.HUMIDITY
        return found

    def _read(
        self, entity_id: str, entry: er.RegistryEntry | None, state: State | None
    ) -> tuple[Entity, Device]:
        device = self._device(entry.device_id if entry else None)
        return Entity.of(entity_id, entry, state, device.name), device

    def _read_now(self, entity_id: str) -> tuple[Entity, Device]:
        entry = self._entities.async_get(entity_id)
        return self._read(entity_id, entry, self._hass.states.get(entity_id))

    def _device(self, device_id: str | None) -> Device:
        if not device_id:
            return NO_DEVICE
        if device_id not in self._devices:
            if not (entry := dr.async_get(self._hass).async_get(device_id)):
                return NO_DEVICE
            name, states = entry.name_by_user or entry.name or "", self._hass.states
            entities = tuple(
                Entity.of(item.entity_id, item, states.get(item.entity_id), name)
                for item in er.async_entries_for_device(self._entities, device_id, True)
            )
            parent = None
            if isinstance(entry, dr.ChildDeviceEntry):
                parent = self._device(entry.parent_device_id)
            self._devices[device_id] = Device.of(entry, entities, parent)
        return self._devices[device_id]

    def _device_with(self, entity: Entity, device_id: str) -> Device:
        """Return a device with one of its entities as that is now."""
        device = self._device(device_id)
        if device.entities and device.by_id.get(entity.id) != entity:
            entities = tuple((device.by_id | {entity.id: entity}).values())
            device = self._devices[device_id] = replace(device, entities=entities)
            self._leaders.pop(device_id, None)
        return device

    def _as_group(self, group: Entity, role: Role) -> Role:
        """Put a group behind its members, unless it has to stand for some that are hidden."""
        entries = map(self._entities.async_get, group.members)
        is_hidden = [bool(item and item.hidden) for item in entries]
        if not is_hidden:
            return replace(role, kinds=())
        is_needed = any(is_hidden) if Kind.HAZARD in role.kinds else all(is_hidden)
        return (
            role
            if is_needed
            else replace(role, leaders=dict.fromkeys(role.kinds, tuple(group.members)))
        )

    def _air_around(
        self, thermostat: er.RegistryEntry | None, device: Device
    ) -> dict[Kind, tuple[str, ...]]:
        """Return the other sensors that measure the air around a thermostat."""
        area_id = thermostat and er.async_get_effective_area_id(self._hass, thermostat)
        if not area_id:
            return self._air_sensors_among((item, device) for item in device.entities)
        if area_id not in self._air_sensors:
            entries = er.async_entries_for_area(self._entities, area_id)
            for item in dr.async_entries_for_area(dr.async_get(self._hass), area_id):
                of_device = er.async_entries_for_device(self._entities, item.id)
                entries += (entry for entry in of_device if not entry.area_id)
            sensors = (
                self._read_now(item.entity_id) for item in entries if item.domain == "sensor"
            )
            self._air_sensors[area_id] = self._air_sensors_among(sensors)
        return self._air_sensors[area_id]

    def _air_sensors_among(
        self, entities: Iterable[tuple[Entity, Device]]
    ) -> dict[Kind, tuple[str, ...]]:
        judged = [
            (entity.id, self._judge(entity, device).kinds)
            for entity, device in entities
            if entity.domain == "sensor" and _is_in_use(entity) and "outside" not in entity.signs
        ]
        return {
            kind: tuple(key for key, kinds in judged if kind in kinds)
            for kind in THERMOSTAT_READINGS
        }

    def _leaders_on(self, device_id: str) -> Leaders:
        if device_id not in self._leaders:
            device = self._device(device_id)
            by_kind: defaultdict[Kind, list[Entity]] = defaultdict(list)
            for entity in filter(_is_in_use, device.entities):
                for kind in self._judge(entity, device).kinds[:1]:
                    by_kind[kind].append(entity)
            leaders = self._leaders[device_id] = self._lead_meters(by_kind[Kind.APPLIANCE], device)
            for kind, lead in _LEAD.items():
                leaders |= lead(by_kind[kind])
        return self._leaders[device_id]

    def _lead_meters(self, meters: list[Entity], device: Device) -> Leaders:
        return lead_meters(
            [it for it in meters if self.meters.counts_use(it, device)], self.meters.listed
        )

    def _lone_leaders(self, meter: Entity) -> Leaders:
        """Judge a helper or a template among the other meters that have no device."""
        if not part_of(meter) and meter.id not in self.meters.listed:
            # A plain "Power consumption" is the house's.
            return {}
        others = (item for item in self._lone_meters.get(part_of(meter), ()) if item.id != meter.id)
        return self._lead_meters([meter, *others], NO_DEVICE)

    @cached_property
    def _lone_meters(self) -> dict[frozenset[str], list[Entity]]:
        found: defaultdict[frozenset[str], list[Entity]] = defaultdict(list)
        for state in self._hass.states.async_all("sensor"):
            entry = self._entities.async_get(state.entity_id)
            if (
                not (entry and (entry.device_id or entry.hidden))
                and unit_in(state.attributes) in METER_UNITS
            ):
                meter = Entity.of(state.entity_id, entry, state)
                found[part_of(meter)].append(meter)
        return found


def _is_in_use(entity: Entity) -> bool:
    return not (entity.is_hidden or entity.is_disabled)
