"""Picks the entities that stand for each thing, so that a kind has each door or battery once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er

from .evidence import METER_UNITS, NO_DEVICE, Device, Entity, Nature
from .kinds import Verdict, judge
from .meters import Meters, Supply, dashboard_settings
from .things import THERMOSTAT_READINGS, Kind
from .units import unit_in
from .words import read_name

# Words that do not tell one meter of a device from another, or one door or battery.
_SAME_METER = frozenset(
    ("filler", "sensing", "energy", "power", "metering", "period", "reverse", "grid", "phase")
)
_SAME_THING = frozenset(("filler", "generic", "about", "battery", "door", "window", "lock"))
_ONCE_EACH = (Kind.DOOR, Kind.WINDOW, Kind.LOCK, Kind.BATTERY, Kind.APPLIANCE)
# These copy or add up another sensor, and join its device.
_COPYING_PLATFORMS = ("battery_notes", "integration", "powercalc", "template", "utility_meter")


@dataclass(frozen=True, slots=True, kw_only=True)
class Role:
    """What an entity is to the household."""

    # Those for which it is selected.
    kinds: tuple[Kind, ...] = ()
    # The class by which to read it.
    device_class: str | None = None
    # Its class suggests a kind that it is not.
    is_stray: bool = False
    # Its kind alone does not select it: an appliance's power, or a contact on a door or a window.
    is_spare: bool = False
    # It also depends on entities of other devices.
    is_relative: bool = False
    # A person has chosen it as the temperature or humidity of an area.
    is_areas_own: bool = False
    is_of_a_car: bool = False
    supply: Supply | None = None


class Household:
    """Remembers what it has read of devices, so make a new one when a registry changes."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._entities = er.async_get(hass)
        self._devices: dict[str, Device] = {}
        self._chosen: dict[str, dict[str, bool]] = {}
        self._air_sensors: dict[str, set[Kind]] = {}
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
            is_of_a_car=device.is_any(Nature.VEHICLE),
        )
        kinds = verdict.kinds
        if Kind.APPLIANCE in kinds and (supply := self.meters.supply_of(entity, device)):
            return replace(role, supply=supply)
        if entity_id in self._area_sensors:
            return replace(role, kinds=kinds, is_areas_own=True)
        if not kinds or entity.is_hidden:
            return role
        if entity.is_group or device.is_any(Nature.GROUP):
            is_needed = self._lacks_members(entity)
            return replace(role, kinds=kinds if is_needed else (), is_relative=True)
        if entity.domain == "climate":
            others = self._air_kinds(entry, device)
            return replace(
                role, kinds=tuple(it for it in kinds if it not in others), is_relative=True
            )
        is_spare = {Kind.DOOR, Kind.WINDOW} <= {*kinds}
        if kinds[0] in _ONCE_EACH and entry and entry.device_id and device.entities:
            chosen = self._chosen_on(entry.device_id)
            if entity_id not in chosen:
                return role
            is_spare = is_spare or chosen[entity_id]
        elif Kind.APPLIANCE in kinds:
            return self._as_lone_meter(entity, role)
        return replace(role, kinds=kinds, is_spare=is_spare)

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
            self._chosen.pop(device_id, None)
        return device

    def _lacks_members(self, group: Entity) -> bool:
        """Tell whether a group has to stand for its members, because all of them are hidden."""
        entries = list(map(self._entities.async_get, group.members))
        return bool(entries) and all(item and (item.hidden or item.disabled) for item in entries)

    def _air_kinds(self, thermostat: er.RegistryEntry | None, device: Device) -> set[Kind]:
        """Return what other sensors measure of the air around a thermostat."""
        area_id = thermostat and er.async_get_effective_area_id(self._hass, thermostat)
        if not area_id:
            return self._air_kinds_of((item, device) for item in device.entities)
        if area_id not in self._air_sensors:
            entries = er.async_entries_for_area(self._entities, area_id)
            for item in dr.async_entries_for_area(dr.async_get(self._hass), area_id):
                of_device = er.async_entries_for_device(self._entities, item.id)
                entries += (entry for entry in of_device if not entry.area_id)
            sensors = (
                self._read_now(item.entity_id) for item in entries if item.domain == "sensor"
            )
            self._air_sensors[area_id] = self._air_kinds_of(sensors)
        return self._air_sensors[area_id]

    def _air_kinds_of(self, entities: Iterable[tuple[Entity, Device]]) -> set[Kind]:
        return {
            kind
            for entity, device in entities
            if entity.domain == "sensor" and _is_in_use(entity) and "outside" not in entity.signs
            for kind in self._judge(entity, device).kinds
            if kind in THERMOSTAT_READINGS
        }

    def _chosen_on(self, device_id: str) -> dict[str, bool]:
        """Return the entities that stand for a device's things, and whether each is a spare."""
        if device_id not in self._chosen:
            device = self._device(device_id)
            by_kind: defaultdict[Kind, list[Entity]] = defaultdict(list)
            for entity in filter(_is_in_use, device.entities):
                kinds = self._judge(entity, device).kinds
                if kinds and kinds[0] in _ONCE_EACH:
                    by_kind[kinds[0]].append(entity)
            meters = by_kind.pop(Kind.APPLIANCE, [])
            chosen = {it.id: False for entities in by_kind.values() for it in _once_each(entities)}
            self._chosen[device_id] = chosen | self._chosen_meters(meters, device)
        return self._chosen[device_id]

    def _chosen_meters(self, meters: list[Entity], device: Device) -> dict[str, bool]:
        """Choose each consumer's energy meter, and its power as a spare or in place of that."""
        listed = self.meters.listed
        meters = [
            item
            for item in meters
            if item.id in listed
            or (
                _counts_use(item)
                and not device.is_any(Nature.SERVICE)
                and not self.meters.supply_of(item, device)
            )
        ]
        chosen: dict[str, bool] = {}
        has_energy = False
        for device_class in ("energy", "power"):
            alike = [item for item in meters if item.meter_class == device_class]
            best = _once_each(alike, listed)
            # A meter that names no part of the device counts all of them.
            whole = [item for item in best if not _part_of(item)]
            best = [item for item in best if item.id in listed or not whole or item in whole]
            if any(item.id in listed and _part_of(item) for item in best):
                best = [item for item in best if item.id in listed or item not in whole]
            chosen |= dict.fromkeys((item.id for item in best), has_energy)
            has_energy = bool(best)
        return chosen

    def _as_lone_meter(self, meter: Entity, role: Role) -> Role:
        """Judge a helper or a template among the other meters that have no device."""
        others = [
            item for item in self._lone_meters.get(_part_of(meter), ()) if item.id != meter.id
        ]
        chosen = self._chosen_meters([meter, *others], NO_DEVICE)
        is_chosen = meter.id in chosen and (meter.id in self.meters.listed or _part_of(meter))
        kinds = (Kind.APPLIANCE,) if is_chosen else ()
        return replace(role, kinds=kinds, is_spare=chosen.get(meter.id, False), is_relative=True)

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
                found[_part_of(meter)].append(meter)
        return found


def _is_in_use(entity: Entity) -> bool:
    return not (entity.is_hidden or entity.is_disabled)


def _counts_use(meter: Entity) -> bool:
    return meter.signs.isdisjoint(("derived", "reverse"))


def _part_of(entity: Entity) -> frozenset[str]:
    """Return the words that say which of a device's doors, batteries or channels this is."""
    if entity.platform == "battery_notes":
        return frozenset()
    words = read_name(entity.made_name or entity.given_name).words
    if entity.meter_class:
        same = _SAME_METER | {"generic"} if entity.made_name else _SAME_METER
        return frozenset(word.text for word in words if word.meanings.isdisjoint(same))
    if entity.key:
        # The key is English in every home, but has no channel's number.
        words = (*read_name(entity.key).words, *(word for word in words if word.text.isdigit()))
    return frozenset(word.text for word in words if word.meanings.isdisjoint(_SAME_THING))


def _once_each(entities: list[Entity], listed: Iterable[str] = ()) -> list[Entity]:
    """Keep the best of the entities that tell of the same thing."""

    def rank(entity: Entity) -> tuple[object, ...]:
        return (
            entity.id not in listed,
            # A level says more than a flag, and a cover or a lock more than its contact.
            entity.domain == "binary_sensor",
            entity.domain == "sensor" and not entity.unit,
            bool(entity.signs & {"about", "period", "phase"}),
            entity.platform in _COPYING_PLATFORMS,
            len(entity.made_name),
            entity.made_name,
        )

    parts: defaultdict[frozenset[str], list[Entity]] = defaultdict(list)
    for entity in entities:
        parts[_part_of(entity)].append(entity)
    kept: list[Entity] = []
    for alike in parts.values():
        # Those that are named the very same are a device's channels.
        best = min(map(rank, alike))
        kept += (item for item in alike if rank(item) == best or item.id in listed)
    return kept
