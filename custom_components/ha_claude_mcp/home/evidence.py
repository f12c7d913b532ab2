"""What the registries say of an entity and its device, for judging what it is to a household."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_ENTITY_ID,
    ATTR_FRIENDLY_NAME,
    ATTR_UNIT_OF_MEASUREMENT,
)
from homeassistant.core import State
from homeassistant.helpers import device_registry as dr, entity_registry as er

from .things import KINDS, THERMOSTAT_READINGS, Kind, class_of
from .units import unit_in
from .values import Reading
from .words import Word, read_name

type Signs = frozenset[str]

WHITE_GOODS: Signs = frozenset(
    {"dishwasher", "dryer", "freezer", "fridge", "hob", "oven", "washer", "white_goods"}
)
METER_UNITS = dict.fromkeys(("W", "kW"), "power") | dict.fromkeys(("Wh", "kWh", "MWh"), "energy")
_HUMIDITY = THERMOSTAT_READINGS[Kind.HUMIDITY]
# Every entity of these integrations belongs to something that is carried about and charged.
_PORTABLE_PLATFORMS = frozenset({"browser_mod", "fully_kiosk", "icloud", "ios", "mobile_app"})
_WHITE_GOODS_PLATFORMS = frozenset({"home_connect", "miele", "whirlpool"})
_MEMBER_ATTRIBUTES = (ATTR_ENTITY_ID, "group_entities", "entities")
_GROUP_FLAGS = ("is_group", "is_hue_group", "is_deconz_group")
_GROUP_KEYS = ("hue_grouped_light", "light_group", "switch_group")


@lru_cache(maxsize=20_000)
def signs_in(text: str) -> Signs:
    """Return what a name's words mean. A boiler room is a room, and no boiler."""
    pairs = pairwise((*read_name(text).words, Word("")))
    return frozenset(
        meaning
        for word, following in pairs
        for meaning in (word.meanings & KINDS if "room" in following.meanings else word.meanings)
    )


def clues_in(reading: Reading | None) -> tuple[object, ...]:
    """Return what only a state tells of what an entity is, to see whether that has changed."""
    attributes = reading.attributes if reading else {}
    get = attributes.get
    return (
        get(ATTR_DEVICE_CLASS),
        get(ATTR_UNIT_OF_MEASUREMENT),
        ATTR_ENTITY_ID in attributes,
        _HUMIDITY in attributes,
    )


def own_class(entry: er.RegistryEntry | None, state: State | None) -> str | None:
    """Return the device class that an entity shows, or else the one that is registered."""
    registered = (entry.device_class, entry.original_device_class) if entry else ()
    names = (class_of(state), *registered)
    return next((name.lower() for name in names if name and isinstance(name, str)), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Entity:
    """One entity. Nearly all of this is registered, so it holds while the entity is away."""

    id: str
    domain: str
    device_class: str | None
    unit: str | None
    # What a person calls it, if they have named it. Neither name has the device's in it.
    given_name: str
    # What its integration calls it, and the translation key, which is English.
    made_name: str = ""
    key: str = ""
    platform: str = ""
    category: str | None = None
    # A person chose its class, with "Show as".
    is_shown_as: bool = False
    is_hidden: bool = False
    is_disabled: bool = False
    attributes: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(
        cls,
        entity_id: str,
        entry: er.RegistryEntry | None,
        state: State | None,
        device_name: str = "",
    ) -> Entity:
        """Read an entity that has a registry entry, a state, or neither."""
        domain, _, object_id = entity_id.partition(".")
        attributes = state.attributes if state else {}
        device_class = own_class(entry, state)
        name = str(state.name) if state else ""
        if entry is None:
            return cls(
                id=entity_id,
                domain=domain,
                device_class=device_class,
                unit=unit_in(attributes),
                given_name=name or object_id,
                attributes=attributes,
            )
        made = entry.original_name or ("" if entry.has_entity_name and device_name else name)
        # `customize` in the configuration changes only the name in the state.
        given = entry.name or ("" if made in name or ATTR_FRIENDLY_NAME not in attributes else name)
        if not device_name:
            # With no device, it is a helper or a template, which a person named.
            given, made = given or made or object_id, ""
        return cls(
            id=entity_id,
            domain=domain,
            device_class=device_class,
            unit=unit_in(attributes) or entry.unit_of_measurement,
            given_name=given.removeprefix(device_name),
            made_name=made.removeprefix(device_name),
            key=entry.translation_key or "",
            platform=entry.platform,
            category=entry.entity_category,
            is_shown_as=entry.device_class not in (None, entry.original_device_class),
            is_hidden=entry.hidden,
            is_disabled=entry.disabled,
            attributes={**entry.capabilities, **attributes} if entry.capabilities else attributes,
        )

    @property
    def name(self) -> str:
        """Return what tells it from its device's other entities."""
        return self.given_name or self.made_name

    @property
    def meter_class(self) -> str | None:
        """Return `energy` or `power` for such a sensor, by its class or else its unit."""
        if self.domain != "sensor":
            return None
        device_class = self.device_class or METER_UNITS.get(self.unit or "")
        return device_class if device_class in ("energy", "power") else None

    @property
    def given(self) -> Signs:
        """Return what a person's name for it means."""
        return signs_in(self.given_name)

    @property
    def made(self) -> Signs:
        """Return what its integration's words for it mean."""
        return signs_in(self.made_name) | signs_in(self.key)

    @property
    def signs(self) -> Signs:
        """Return what all of its own names mean."""
        return self.given | self.made

    @property
    def members(self) -> list[str]:
        """Return the entities that it stands for, if it is a group that lists them."""
        lists = (self.attributes.get(name) for name in _MEMBER_ATTRIBUTES)
        found = next((item for item in lists if isinstance(item, list | tuple | set)), ())
        return [item for item in found if isinstance(item, str)]

    @property
    def is_group(self) -> bool:
        """Tell whether it only sums up other entities."""
        is_flagged = any(self.attributes.get(name) is True for name in _GROUP_FLAGS)
        return (
            self.platform == "group" or self.key in _GROUP_KEYS or is_flagged or bool(self.members)
        )


class Nature(Enum):
    """What a device is, where that changes what its entities are."""

    VEHICLE = auto()
    # A phone, a tablet or a laptop.
    PORTABLE = auto()
    # A vacuum or a mower.
    ROBOT = auto()
    # A fridge, an oven, a washer and the like.
    WHITE_GOODS = auto()
    # A computer, a router or a printer.
    MACHINE = auto()
    # No hardware.
    SERVICE = auto()
    FORECAST = auto()
    PLANT = auto()
    WEATHER_STATION = auto()
    GROUP = auto()


@dataclass(frozen=True)
class Device:
    """A device, with all of its entities. The disabled ones also tell what it is."""

    name: str = ""
    model: str = ""
    is_service: bool = False
    entities: tuple[Entity, ...] = ()
    parent: Device | None = None

    @classmethod
    def of(
        cls, entry: dr.AnyDeviceEntry, entities: tuple[Entity, ...], parent: Device | None
    ) -> Device:
        """Read a device."""
        name = entry.name_by_user or entry.name or ""
        if isinstance(entry, dr.ChildDeviceEntry):
            return cls(name, entities=entities, parent=parent)
        return cls(
            name, entry.model or "", entry.entry_type is dr.DeviceEntryType.SERVICE, entities
        )

    @property
    def signs(self) -> Signs:
        """Return what its name means."""
        return signs_in(self.name)

    @cached_property
    def by_id(self) -> dict[str, Entity]:
        """Return its entities."""
        return {item.id: item for item in self.entities}

    @cached_property
    def domains(self) -> frozenset[str]:
        """Return the domains of what it is for, without its settings and diagnostics."""
        return frozenset(it.domain for it in self.entities if not (it.category or it.is_disabled))

    @cached_property
    def classes(self) -> frozenset[str]:
        """Return the classes of its sensors."""
        return self._classes_of("sensor")

    @cached_property
    def binary_classes(self) -> frozenset[str]:
        """Return the classes of its binary sensors."""
        return self._classes_of("binary_sensor")

    def _classes_of(self, domain: str) -> frozenset[str]:
        return frozenset(
            it.device_class for it in self.entities if it.domain == domain and it.device_class
        )

    @cached_property
    def natures(self) -> frozenset[Nature]:
        """Return what it is, by its entities.

        One board or alarm panel may have a freezer, a bike shed and a front door among its
        entities, so a single name seldom decides.
        """
        platforms = {item.platform for item in self.entities}
        sensors = [item for item in self.entities if item.domain == "sensor"]
        primary = [item for item in sensors if not item.category]
        is_portable = bool(platforms & _PORTABLE_PLATFORMS)
        is_robot = bool(self.domains & {"vacuum", "lawn_mower"})
        has_wheels = any("odometer" in item.made for item in sensors)
        has_wheels = has_wheels or sum("vehicle" in item.made for item in self.entities) > 2
        found = {
            Nature.VEHICLE: has_wheels and not (is_portable or is_robot),
            Nature.PORTABLE: is_portable,
            Nature.ROBOT: is_robot,
            Nature.WHITE_GOODS: bool(platforms & _WHITE_GOODS_PLATFORMS)
            or any(signs_in(item.key) & WHITE_GOODS for item in self.entities),
            Nature.MACHINE: any(item.device_class in ("data_rate", "data_size") for item in primary)
            or sum("machine" in item.made for item in primary) > 1,
            Nature.SERVICE: self.is_service or "weather" in self.domains,
            Nature.FORECAST: "weather" in self.domains,
            Nature.PLANT: bool(self.classes & {"conductivity", "moisture"}),
            Nature.WEATHER_STATION: any(
                it.startswith(("precipitation", "wind")) for it in self.classes
            ),
            Nature.GROUP: self.model.casefold() in ("group", "room", "zone")
            and self.domains >= {"light"},
        }
        own = frozenset(nature for nature, is_so in found.items() if is_so)
        return own | self.parent.natures if self.parent else own

    def is_any(self, *natures: Nature) -> bool:
        """Tell whether it is one of some things."""
        return not self.natures.isdisjoint(natures)


NO_DEVICE = Device()
