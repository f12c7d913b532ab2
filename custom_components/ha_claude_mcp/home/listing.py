"""An entity with all that it may be called and selected by, remembered between calls."""

from dataclasses import dataclass

from homeassistant.const import ATTR_DEVICE_CLASS
from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from .items import Facet
from .traits import NO_TRAITS, SECONDARY, Traits, trait, traits_of

_LISTER: HassKey[Lister] = HassKey(f"{DOMAIN}.lister")
# How many entities that are gone may be remembered.
_MOST_GONE = 500


@dataclass(frozen=True, slots=True)
class Group:
    """An area, floor, label or device."""

    facet: Facet
    id: str
    name: str
    aliases: tuple[str, ...] = ()


@dataclass(slots=True)
class Listing:
    """An entity or statistic. Calls share it, so it is never changed."""

    id: str
    # Its name, and then its aliases.
    names: tuple[str, ...]
    state: State | None = None
    traits: Traits = NO_TRAITS
    # Its own device comes before that device's parent.
    groups: tuple[Group, ...] = ()
    device_class: str | None = None

    @property
    def name(self) -> str:
        """Return what to call it."""
        return self.names[0] if self.names else self.id

    @property
    def domain(self) -> str:
        """Return the part of its id before the dot."""
        return self.id.partition(".")[0]

    @property
    def is_primary(self) -> bool:
        """Tell whether it is neither hidden, diagnostic nor configuration."""
        return SECONDARY not in self.traits

    @property
    def area_name(self) -> str | None:
        """Return the name of its area."""
        return self._name_of(Facet.AREA)

    @property
    def device_name(self) -> str | None:
        """Return the name of its device."""
        return self._name_of(Facet.DEVICE)

    def _name_of(self, facet: Facet) -> str | None:
        for group in self.groups:
            if group.facet is facet:
                return group.name
        return None


class Lister:
    """Makes listings, and reuses them. Belongs on the event loop.

    A registry replaces an entry to change it, so comparing entries finds every change.
    """

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._entities = er.async_get(hass)
        self._places = _places_of(hass)
        self._devices: dict[str, tuple[object, Group]] = {}
        self._known: dict[str, tuple[er.RegistryEntry | None, Listing]] = {}
        # Every area, floor and label, by its trait.
        self.places = {trait(group.facet, group.id): group for group in _groups_of(hass)}

    @classmethod
    def current(cls, hass: HomeAssistant) -> Lister:
        """Return the last call's lister, or a new one if the home was rearranged."""
        lister = hass.data.get(_LISTER)
        if lister is None or lister.is_outdated():
            lister = hass.data[_LISTER] = cls(hass)
        return lister

    def is_outdated(self) -> bool:
        """Tell whether an area, floor, label or device has changed."""
        devices = dr.async_get(self._hass)
        return (
            self._places != _places_of(self._hass)
            or len(self._known) > self._hass.states.async_entity_ids_count() + _MOST_GONE
            or any(devices.async_get(key) is not entry for key, (entry, _) in self._devices.items())
        )

    def listing(self, state: State) -> Listing:
        """Return the listing of an entity in this state."""
        entry = self._entities.async_get(state.entity_id)
        old_entry, old = self._known.get(state.entity_id, (None, None))
        if old is None or old_entry is not entry:
            listing = self._read(state, entry)
        elif old.state is state:
            return old
        elif old.state and _description(old.state) == _description(state):
            listing = Listing(old.id, old.names, state, old.traits, old.groups, old.device_class)
        else:
            listing = self._read(state, entry)
        self._known[state.entity_id] = (entry, listing)
        return listing

    def _read(self, state: State, entry: er.RegistryEntry | None) -> Listing:
        traits = traits_of(self._hass, state.entity_id, state)
        aliases = [alias for alias in entry.aliases if isinstance(alias, str)] if entry else []
        places = [self.places[item] for item in sorted(self.places.keys() & traits)]
        prefix = trait(Facet.CLASS, "")
        classes = (item.removeprefix(prefix) for item in traits if item.startswith(prefix))
        return Listing(
            id=state.entity_id,
            names=(str(state.name), *aliases),
            state=state,
            traits=traits,
            groups=(*places, *self._device_groups(entry.device_id if entry else None)),
            device_class=next(classes, None),
        )

    def _device_groups(self, device_id: str | None) -> list[Group]:
        if not device_id or not (device := dr.async_get(self._hass).async_get(device_id)):
            return []
        if device_id not in self._devices:
            names = [name for name in (device.name_by_user, device.name) if name] or [device_id]
            group = Group(Facet.DEVICE, device_id, names[0], tuple(names[1:]))
            self._devices[device_id] = (device, group)
        parent_id = device.parent_device_id if isinstance(device, dr.ChildDeviceEntry) else None
        return [self._devices[device_id][1], *self._device_groups(parent_id)]


def _description(state: State) -> tuple[object, object]:
    return state.name, state.attributes.get(ATTR_DEVICE_CLASS)


def _places_of(hass: HomeAssistant) -> list[object]:
    return [
        *ar.async_get(hass).async_list_areas(),
        *fr.async_get(hass).async_list_floors(),
        *lr.async_get(hass).async_list_labels(),
    ]


def _groups_of(hass: HomeAssistant) -> list[Group]:
    areas = ar.async_get(hass).async_list_areas()
    floors = fr.async_get(hass).async_list_floors()
    labels = lr.async_get(hass).async_list_labels()
    return [
        *(Group(Facet.AREA, area.id, area.name, tuple(area.aliases)) for area in areas),
        *(Group(Facet.FLOOR, item.floor_id, item.name, tuple(item.aliases)) for item in floors),
        *(Group(Facet.LABEL, label.label_id, label.name) for label in labels),
    ]
