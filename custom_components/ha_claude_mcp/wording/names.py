"""What people call an entity and its values, in Home Assistant's own words where it has some."""

from dataclasses import dataclass, field

from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_UNIT_OF_MEASUREMENT,
    EVENT_CORE_CONFIG_UPDATE,
    STATE_UNAVAILABLE,
)
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er
from homeassistant.helpers.translation import async_load_integrations

from ..alerts.match import Match
from ..common.text import Reader, Term, core_text, in_language
from ..common.validators import to_number
from ..home.catalog import area_of
from ..home.conditions import GAP_STATES
from ..home.redact import scrub
from ..home.values import ValueReader
from ..subscriptions.models import Subscription
from .markup import one_line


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
        kind, area = EntityKind.of(hass, entity_id, subscription), area_of(hass, entity_id)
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
            unit = ValueReader(attribute, hass.config.units.temperature_unit).of_state(state).unit
        return cls(
            hass,
            domain=entity_id.partition(".")[0],
            device_class=str(attributes.get(ATTR_DEVICE_CLASS) or "") or None,
            unit=str(unit or ""),
            platform=entry.platform if entry and key else None,
            translation_key=key,
        )

    def value_words(self, value: str, attribute: str | None = None) -> str:
        """Return a state as the UI shows it, or an attribute's value."""
        if value in GAP_STATES:
            key = "state.unavailable" if value == STATE_UNAVAILABLE else "state.unknown"
            return Reader.of(self.hass).say(key)
        if (number := to_number(value)) is None or attribute:
            term = Term("term.press" if attribute == "event_type" else "term.value", value)
            return one_line(self.value_label(value, attribute) or in_language(self.hass, term))
        digits = f"{number:.6g}" if "." in value and abs(number) < 1e6 else value
        return one_line(f"{digits} {self.unit_words()}")

    def amount(self, number: object, unit: str | None) -> str:
        """Return a bound with its unit, which may be another than the entity's."""
        kind = self if unit == self.unit else EntityKind(self.hass, self.domain, unit=unit or "")
        return f"{number} {kind.unit_words()}".rstrip()

    def value_label(self, value: str, attribute: str | None) -> str | None:
        """Return the label of a state or of an attribute's value, if it has one."""
        within = f"state_attributes.{attribute}." if attribute else ""
        return self._label(f"{within}state.{value}")

    def attribute_name(self, attribute: str) -> str:
        """Return an attribute's name as the UI shows it."""
        return one_line(self._label(f"state_attributes.{attribute}.name") or attribute)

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
    """Return an entity's name, or its id if it is gone."""
    state = hass.states.get(entity_id)
    return one_line(scrub(str(state.name))) if state else entity_id


def placed_name(hass: HomeAssistant, entity_id: str) -> str:
    """Return an entity's name, and its area."""
    area = area_of(hass, entity_id)
    return with_area(hass, entity_name(hass, entity_id), one_line(area.name) if area else None)


def with_area(hass: HomeAssistant, name: str, area: str | None) -> str:
    """Add the area to a name that does not have it."""
    if not area or area.casefold() in name.casefold():
        return name
    return Reader.of(hass).say("name.in_area", who=name, area=area)


async def async_follow_language(hass: HomeAssistant) -> CALLBACK_TYPE:
    """Keep core's texts for the home's language loaded. Returns how to stop.

    Core loads an integration's when it sets it up. After a change of language, it loads them
    into a cache that nothing reads.
    """

    async def async_load(_event: Event | None = None) -> None:
        await async_load_integrations(hass, set(hass.config.top_level_components))

    await async_load()
    return hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, async_load)
