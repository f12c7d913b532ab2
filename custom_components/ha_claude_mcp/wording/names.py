"""What people call an entity and its values, in Home Assistant's own words where it has some."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple, override

from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_UNIT_OF_MEASUREMENT,
    EVENT_COMPONENT_LOADED,
    EVENT_CORE_CONFIG_UPDATE,
    STATE_UNAVAILABLE,
)
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er
from homeassistant.helpers.translation import async_get_translations, async_load_integrations
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ..alerts.match import Match
from ..common.text import ENGLISH, Reader, Term, core_text, in_language
from ..common.times import moment_in
from ..common.validators import to_number
from ..const import DOMAIN
from ..home.catalog import area_of
from ..home.conditions import GAP_STATES
from ..home.energy_items import METERS
from ..home.redact import scrub
from ..home.things import Thing, thing_of
from ..home.trait_reader import TraitReader
from ..home.traits import class_meant
from ..home.values import ValueReader
from ..subscriptions.models import Subscription
from .amounts import date_and_time, dated
from .markup import one_line

# The values of these say what the entity itself is doing, so a sentence need not name them.
ACTION_ATTRIBUTES = ("hvac_action", "action")
# Classes whose states are worded so that they say what is sensed: it opened, it detected smoke.
_CONTACTS = ("door", "garage_door", "opening", "window")
_DETECTORS = ("carbon_monoxide", "gas", "moisture", "motion", "occupancy", "smoke")


class LastSeen(NamedTuple):
    """What was last known of an entity, a target, an area or the like."""

    name: str
    unit: str | None = None


# By id, for all that subscriptions depend on.
LAST_SEEN: HassKey[dict[str, LastSeen]] = HassKey(f"{DOMAIN}.last_seen")


@dataclass(frozen=True, kw_only=True)
class NameReader(Reader):
    """A person at one of Home Assistant's pages, who reads names in place of ids."""

    hass: HomeAssistant

    @classmethod
    def at(cls, hass: HomeAssistant) -> NameReader:
        """Return one who reads the home's language."""
        return cls(Reader.of(hass).language, "form", hass=hass)

    @override
    def entity(self, entity_id: str) -> str:
        name = entity_name(self.hass, entity_id)
        return entity_id if name == entity_id else self.say("form.label", label=name)

    @override
    def time(self, iso: str) -> str:
        return self.render(dated(dt_util.as_local(datetime.fromisoformat(iso))))


@dataclass(frozen=True, slots=True)
class Names:
    """A match in the words of Home Assistant's own UI."""

    entity: str | None
    area: str | None
    old: str | None
    new: str | None

    @classmethod
    def of(cls, hass: HomeAssistant, match: Match, subscription: Subscription) -> Names:
        """Look up the names of a match's entity or device, area and states."""
        if match.device_id and (device := dr.async_get(hass).async_get(match.device_id)):
            place = ar.async_get(hass).async_get_area(
                dr.async_get_effective_area_id(hass, device) or ""
            )
            name = one_line(device.name_by_user or device.name or match.device_id)
            return cls(name, one_line(place.name) if place else None, None, None)
        if (entity_id := match.entity_id) is None:
            return cls(None, None, None, None)
        kind, area = EntityKind.meant(hass, entity_id, subscription), area_of(hass, entity_id)
        old, new = (
            kind.value_words(value, subscription.attribute) if value else None
            for value in (match.old, match.new)
        )
        return cls(entity_name(hass, entity_id), one_line(area.name) if area else None, old, new)


@dataclass(frozen=True, slots=True)
class EntityKind:
    """Words the values of an entity, or of any entity of a domain and class.

    Core's `async_translate_state` is not used: it merges all integrations' texts at each call.
    """

    hass: HomeAssistant = field(compare=False)
    domain: str
    device_class: str | None = None
    unit: str = ""
    platform: str | None = None
    translation_key: str | None = None
    entity_id: str = field(default="", compare=False)

    @classmethod
    def of(
        cls, hass: HomeAssistant, entity_id: str, subscription: Subscription | None = None
    ) -> EntityKind:
        """Look an entity up, as a subscription reads it. One that is gone still has its domain."""
        state = hass.states.get(entity_id)
        attributes = state.attributes if state else {}
        entry = er.async_get(hass).async_get(entity_id)
        key = entry.translation_key if entry else None
        unit = attributes.get(ATTR_UNIT_OF_MEASUREMENT)
        if subscription and (attribute := subscription.thermostat_reading(entity_id)):
            unit = attribute_unit(hass, entity_id, attribute)
        return cls(
            hass,
            domain=entity_id.partition(".")[0],
            device_class=str(attributes.get(ATTR_DEVICE_CLASS) or "") or None,
            unit=str(unit or ""),
            platform=entry.platform if entry and key else None,
            translation_key=key,
            entity_id=entity_id,
        )

    @classmethod
    def meant(
        cls, hass: HomeAssistant, entity_id: str, subscription: Subscription | None = None
    ) -> EntityKind:
        """Do the same, but read a sensor with no class by what it is for. That takes longer."""
        kind = cls.of(hass, entity_id, subscription)
        if kind.device_class or kind.unit or kind.domain not in ("binary_sensor", "sensor"):
            return kind
        return replace(kind, device_class=class_meant(TraitReader(hass).traits(entity_id)))

    @property
    def thing(self) -> Thing:
        """Return what its domain and class have in common."""
        return thing_of(self.domain, self.device_class)

    def value_words(self, value: str, attribute: str | None = None) -> str:
        """Return a state as the UI shows it, or an attribute's value."""
        if value in GAP_STATES:
            key = "state.unavailable" if value == STATE_UNAVAILABLE else "state.unknown"
            return Reader.of(self.hass).say(key)
        if ":" in value and (moment := moment_in(value)) is not None:
            return in_language(self.hass, date_and_time(moment))
        label = self.value_label(value, attribute)
        number = to_number(value)
        if number is None or (attribute and label) or attribute == "event_type":
            is_press = attribute == "event_type"
            words = in_language(self.hass, Term("term.press" if is_press else "term.value", value))
            is_key = is_press or (self.device_class == "enum" and not attribute)
            return one_line(label or (spelt_out(words) if is_key else words))
        digits = f"{number:.6g}" if "." in value and abs(number) < 1e6 else value
        unit = attribute_unit(self.hass, self.entity_id, attribute) if attribute else self.unit
        return one_line(self.amount(digits, unit))

    def amount(self, number: object, unit: str | None) -> str:
        """Return a number with its unit, which may be another than the entity's."""
        kind = self if unit == self.unit else EntityKind(self.hass, self.domain, unit=unit or "")
        return f"{Reader.of(self.hass).number(str(number))} {kind.unit_words()}".rstrip()

    def bound(self, number: float, unit: str | None, attribute: str | None) -> str:
        """Return a bound in its unit. One with none is in that of the attribute that it judges."""
        if attribute and not unit:
            unit = attribute_unit(self.hass, self.entity_id, attribute)
        return self.amount(number, unit)

    def value_label(self, value: str, attribute: str | None) -> str | None:
        """Return the label of a state or of an attribute's value, if it has one."""
        within = f"state_attributes.{attribute}." if attribute else ""
        return self._label(f"{within}state.{value}")

    def attribute_label(self, attribute: str) -> str | None:
        """Return an attribute's name as the UI shows it, if it has one."""
        return self._label(f"state_attributes.{attribute}.name")

    def attribute_name(self, attribute: str) -> str:
        """Return an attribute's name for the middle of a sentence."""
        label = self.attribute_label(attribute) or spelt_out(attribute)
        return one_line(Reader.of(self.hass).in_sentence(label))

    def unit_words(self) -> str:
        """Return the unit. A state has those that are words, such as steps, in English."""
        if not self.unit:
            return ""
        term = Term("term.unit", self.unit)
        return one_line(self._label("unit_of_measurement") or in_language(self.hass, term))

    def _label(self, path: str) -> str | None:
        """Return the entity's own translation, or else its class's or its domain's."""
        if self.platform:
            key = f"{self.domain}.{self.translation_key}.{path}"
            if own := core_text(self.hass, self.platform, "entity", key):
                return own
        texts = (
            core_text(self.hass, self.domain, "entity_component", f"{group}.{path}")
            for group in (self.device_class, "_")
        )
        return next(filter(None, texts), None)


def entity_name(hass: HomeAssistant, entity_id: str) -> str:
    """Return an entity's name, or the one that it had. If none is known, its id."""
    if entity_id in METERS:
        return Reader.of(hass).say(f"meter.{entity_id}")
    if state := hass.states.get(entity_id):
        return one_line(scrub(str(state.name)))
    name = seen.name if (seen := hass.data.get(LAST_SEEN, {}).get(entity_id)) else None
    if not name and (entry := er.async_get(hass).async_get(entity_id)):
        name = er.async_get_full_entity_name(hass, entry)
    return one_line(scrub(str(name))) if name else entity_id


def brief_name(hass: HomeAssistant, entity_id: str) -> str:
    """Return an entity's name for a message: "Kitchen window", and not "Kitchen window Door"."""
    name = entity_name(hass, entity_id)
    entry = er.async_get(hass).async_get(entity_id)
    device = dr.async_get(hass).async_get(entry.device_id or "") if entry else None
    if entry is None or entry.name or device is None:
        return name
    device_name = one_line(device.name_by_user or device.name or "")
    if not device_name or not name.startswith(f"{device_name} "):
        return name
    own = name.removeprefix(f"{device_name} ")
    is_repeated = f" {own.casefold()} " in f" {device_name.casefold()} "
    return device_name if is_repeated or _says_only_its_class(hass, entry, own) else name


def _says_only_its_class(hass: HomeAssistant, entry: er.RegistryEntry, own_name: str) -> bool:
    """Tell whether the wording of a sensor's states says all that its own name does."""
    device_class = entry.original_device_class or ""
    if entry.domain != "binary_sensor" or device_class not in (*_CONTACTS, *_DETECTORS):
        return False
    alike = _CONTACTS if device_class in _CONTACTS else (device_class,)
    if (entry.device_class or device_class) not in alike:
        return False
    key = f"{device_class}.name"
    label = core_text(hass, entry.domain, "entity_component", key, hass.config.language) or ""
    if own_name.casefold() not in (label.casefold(), spelt_out(device_class)):
        return False
    # A car has both a door and a window.
    siblings = er.async_entries_for_device(er.async_get(hass), entry.device_id or "")
    primary = (item for item in siblings if not item.entity_category)
    return [item.id for item in primary if item.original_device_class in alike] == [entry.id]


def spelt_out(key: str) -> str:
    """Return a key such as `double_press` as words."""
    return key.replace("_", " ").strip() or key


def attribute_unit(hass: HomeAssistant, entity_id: str, attribute: str) -> str | None:
    """Return the unit of an entity's attribute, if that is known."""
    reader = ValueReader(attribute, hass.config.units.temperature_unit)
    return reader.of_state(hass.states.get(entity_id)).unit


def placed_name(hass: HomeAssistant, entity_id: str, attribute: str | None = None) -> str:
    """Return an entity's name for a message, perhaps with an attribute's, and its area."""
    name, area = brief_name(hass, entity_id), area_of(hass, entity_id)
    if attribute and attribute not in ACTION_ATTRIBUTES:
        words = EntityKind.of(hass, entity_id).attribute_name(attribute)
        name = Reader.of(hass).say("message.attribute", who=name, attribute=words)
    return with_area(hass, name, one_line(area.name) if area else None)


def with_area(hass: HomeAssistant, name: str, area: str | None) -> str:
    """Add the area to a name that does not have it."""
    if not area or area.casefold() in name.casefold():
        return name
    return Reader.of(hass).say("name.in_area", who=name, area=area)


async def async_follow_language(hass: HomeAssistant) -> CALLBACK_TYPE:
    """Keep core's texts loaded, in the home's language and in ours. Returns how to stop.

    Core loads an integration's when it sets it up, in the home's language and in English. After a
    change of language, it loads them into a cache that nothing reads.
    """

    async def async_load(_event: Event | None = None) -> None:
        await async_load_integrations(hass, set(hass.config.top_level_components))
        if is_variant():
            language = Reader.of(hass).language
            await async_get_translations(hass, language, "title")

    @callback
    def is_variant(_data: object = None) -> bool:
        return Reader.of(hass).language not in (hass.config.language, ENGLISH)

    await async_load()
    stops = (
        hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, async_load),
        hass.bus.async_listen(EVENT_COMPONENT_LOADED, async_load, event_filter=is_variant),
    )

    @callback
    def stop() -> None:
        for stop_one in stops:
            stop_one()

    return stop
