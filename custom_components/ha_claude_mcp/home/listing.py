"""An entity with all that it may be called and selected by, remembered between calls."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from homeassistant.const import EntityCategory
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
from .evidence import clues_in
from .items import Facet
from .meters import Supply
from .things import Kind, Thing
from .trait_reader import TraitReader
from .traits import (
    NO_TRAITS,
    SECONDARY,
    SUPPLY,
    UNSURE,
    Traits,
    as_seen,
    class_in,
    class_meant,
    thing_in,
    trait,
    values_in,
)
from .units import unit_in

_LISTER: HassKey[Lister] = HassKey(f"{DOMAIN}.lister")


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
    # Those for which it is selected. The most exact comes first.
    kinds: tuple[Kind, ...] = ()
    is_setting: bool = False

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
    def is_unsure(self) -> bool:
        """Tell whether it is a contact that may be on a door or on a window."""
        return UNSURE in self.traits

    @property
    def unit(self) -> str | None:
        """Return its present unit."""
        return unit_in(self.state.attributes) if self.state else None

    @property
    def class_meant(self) -> str | None:
        """Return the class by which to read it."""
        return class_meant(self.traits)

    @property
    def thing(self) -> Thing:
        """Return what it is to the household."""
        return thing_in(self.id, self.traits)

    @property
    def supply(self) -> Supply | None:
        """Return what a power or energy sensor measures, if that is no consumer of electricity."""
        return next(map(Supply, values_in(self.traits, SUPPLY)), None)

    @property
    def device(self) -> Group | None:
        """Return its device."""
        return self._group(Facet.DEVICE)

    @property
    def area_name(self) -> str | None:
        """Return the name of its area."""
        return area.name if (area := self._group(Facet.AREA)) else None

    @property
    def device_name(self) -> str | None:
        """Return the name of its device."""
        return device.name if (device := self.device) else None

    def seen_by(self, may_read: Callable[[str], bool]) -> Listing:
        """Return it as it is to somebody who may read only some entities."""
        traits = as_seen(self.traits, may_read)
        return (
            self if traits is self.traits else replace(self, traits=traits, kinds=_kinds_in(traits))
        )

    def _group(self, facet: Facet) -> Group | None:
        for group in self.groups:
            if group.facet is facet:
                return group
        return None


class Lister:
    """Makes listings, and reuses them. Belongs on the event loop.

    A registry replaces an entry to change it, so comparing entries finds every change.
    """

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._entities = er.async_get(hass)
        self._reader = TraitReader(hass)
        self._registered = _registered(hass)
        self._devices: dict[str, Group] = {}
        self._known: dict[str, Listing] = {}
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
        """Tell whether anything has changed. What an entity is depends on the others."""
        return self._registered != _registered(self._hass) or self._reader.household.is_outdated

    def listing(self, state: State) -> Listing:
        """Return the listing of an entity in this state."""
        old = self._known.get(state.entity_id)
        if old and old.state is state:
            return old
        is_alike = old and old.state and _description(old.state) == _description(state)
        listing = replace(old, state=state) if old and is_alike else self._read(state)
        self._known[state.entity_id] = listing
        return listing

    def statistic(self, statistic_id: str, name: str | None) -> Listing:
        """Return the listing of a statistic that has no entity. Works on any thread."""
        meters = self._reader.household.meters
        kinds = (Kind.APPLIANCE,) if statistic_id in meters.listed else ()
        traits = {trait(Facet.KIND, kind) for kind in kinds}
        if supply := meters.source_of(statistic_id):
            traits.add(trait(SUPPLY, supply))
        return Listing(statistic_id, (name,) if name else (), traits=frozenset(traits), kinds=kinds)

    def _read(self, state: State) -> Listing:
        entry = self._entities.async_get(state.entity_id)
        traits = self._reader.read(state.entity_id, state)
        aliases = [alias for alias in entry.aliases if isinstance(alias, str)] if entry else []
        places = [self.places[item] for item in sorted(self.places.keys() & traits)]
        return Listing(
            id=state.entity_id,
            names=(str(state.name), *aliases),
            state=state,
            traits=traits,
            groups=(*places, *self._device_groups(entry.device_id if entry else None)),
            device_class=class_in(traits),
            kinds=_kinds_in(traits),
            is_setting=entry is not None and entry.entity_category is EntityCategory.CONFIG,
        )

    def _device_groups(self, device_id: str | None) -> list[Group]:
        if not device_id or not (device := dr.async_get(self._hass).async_get(device_id)):
            return []
        if device_id not in self._devices:
            names = [name for name in (device.name_by_user, device.name) if name] or [device_id]
            self._devices[device_id] = Group(Facet.DEVICE, device_id, names[0], tuple(names[1:]))
        parent_id = device.parent_device_id if isinstance(device, dr.ChildDeviceEntry) else None
        return [self._devices[device_id], *self._device_groups(parent_id)]


def _kinds_in(traits: Traits) -> tuple[Kind, ...]:
    kinds = values_in(traits, Facet.KIND)
    return tuple(kind for kind in Kind if kind in kinds) if kinds else ()


def _description(state: State) -> tuple[object, object]:
    return state.name, clues_in(state)


def _registered(hass: HomeAssistant) -> list[object]:
    entries = er.async_get(hass).entities.values()
    devices = dr.async_get(hass)
    return [
        hass.states.async_entity_ids_count(),
        *entries,
        *devices.devices,
        *devices.child_devices,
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
