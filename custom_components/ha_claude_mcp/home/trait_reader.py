"""Reads an entity's traits from the registries and its state."""

from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er

from ..const import DOMAIN
from .evidence import own_class
from .household import Household
from .items import Facet
from .things import Kind
from .traits import (
    A_BATTERY_FLAG,
    AREAS_OWN,
    NICKNAME,
    OWN,
    READ_AS,
    RELATIVE,
    SECONDARY,
    STRAY,
    SUPPLY,
    UNSURE,
    Traits,
    kind_traits,
    own_label,
    trait,
)


class TraitReader:
    """Reads traits on the event loop. Make a new one when a registry changes."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self.household = Household(hass)

    def traits(self, entity_id: str) -> Traits:
        """Return an entity's traits as they are now."""
        return self.read(entity_id, self._hass.states.get(entity_id))

    def read(self, entity_id: str, state: State | None, last_class: str | None = None) -> Traits:
        """Return an entity's traits in a state. `last_class` serves if it says no class."""
        entry = er.async_get(self._hass).async_get(entity_id)
        found = {trait(Facet.DOMAIN, entity_id.partition(".")[0])}
        if entry:
            found |= _registered_traits(self._hass, entry)
        if device_class := own_class(entry, state) or last_class:
            found.add(trait(Facet.CLASS, device_class))
        if OWN not in found:
            role = self.household.role_of(entity_id, state, last_class)
            for kind in role.kinds:
                found |= kind_traits(kind, role.leaders.get(kind, ()))
            found.update(trait(NICKNAME, name) for name in role.nicknames)
            marks = {
                STRAY: role.is_stray,
                UNSURE: {Kind.DOOR, Kind.WINDOW} <= {*role.kinds},
                RELATIVE: role.is_relative,
                AREAS_OWN: role.is_areas_own,
                A_BATTERY_FLAG: role.is_battery_flag,
            }
            found.update(mark for mark, is_so in marks.items() if is_so)
            if role.supply:
                found.add(trait(SUPPLY, role.supply))
            if role.device_class and role.device_class != device_class:
                found.add(trait(READ_AS, role.device_class))
        return frozenset(found)


def _registered_traits(hass: HomeAssistant, entry: er.RegistryEntry) -> set[str]:
    found = set(map(own_label, entry.labels))
    labels = set(entry.labels)
    devices = dr.async_get(hass)
    device_id = entry.device_id
    while device_id and (device := devices.async_get(device_id)):
        found.add(trait(Facet.DEVICE, device.id))
        labels |= device.labels
        device_id = device.parent_device_id if isinstance(device, dr.ChildDeviceEntry) else None
    area_id = er.async_get_effective_area_id(hass, entry)
    if area_id and (area := ar.async_get(hass).async_get_area(area_id)):
        found.add(trait(Facet.AREA, area.id))
        labels |= area.labels
        if area.floor_id:
            found.add(trait(Facet.FLOOR, area.floor_id))
    if entry.entity_category or entry.hidden:
        found.add(SECONDARY)
    if entry.platform == DOMAIN:
        found.add(OWN)
    return found | {trait(Facet.LABEL, label) for label in labels}
