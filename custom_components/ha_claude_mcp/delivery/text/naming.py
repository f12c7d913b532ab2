"""What people call an entity and its states."""

from dataclasses import dataclass

from homeassistant.const import STATE_UNKNOWN
from homeassistant.core import HomeAssistant
from homeassistant.helpers import area_registry as ar, device_registry as dr

from ...alerts.match import Match
from ...common.errors import clip, encodable
from ...common.validators import to_number
from ...home.catalog import area_of
from ...home.conditions import GAP_STATES
from ...home.redact import scrub
from .labels import EntityKind
from .markup import strip_controls
from .phrases import phrase
from .terms import PRESSES, UNITS, VALUES, term


@dataclass(frozen=True, slots=True)
class Names:
    """A match in the words of Home Assistant's own UI."""

    entity: str | None
    area: str | None
    old: str | None
    new: str | None

    @classmethod
    def of(cls, hass: HomeAssistant, match: Match, attribute: str | None) -> Names:
        """Look up the names of a match's entity or device, area and states."""
        if match.device_id and (device := dr.async_get(hass).async_get(match.device_id)):
            place = ar.async_get(hass).async_get_area(
                dr.async_get_effective_area_id(hass, device) or ""
            )
            name = one_line(device.name_by_user or device.name or match.device_id)
            return cls(name, one_line(place.name) if place else None, None, None)
        if (entity_id := match.entity_id) is None:
            return cls(None, None, None, None)
        name, area = entity_name(hass, entity_id), area_of(hass, entity_id)
        old, new = (
            value_words(hass, entity_id, value, attribute) if value else None
            for value in (match.old, match.new)
        )
        return cls(name, one_line(area.name) if area else None, old, new)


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
    return phrase(hass.config.language, "in_area", who=name, area=area)


def value_words(hass: HomeAssistant, entity_id: str, value: str, attribute: str | None) -> str:
    """Return a state as the UI shows it, or an attribute's value."""
    return kind_value_words(hass, EntityKind.of(hass, entity_id), value, attribute)


def one_line(text: str, length: int = 120) -> str:
    """Shorten text and put it on one line, so that it cannot fake a line of the message."""
    return clip(" ".join(strip_controls(encodable(text)).split()), length)


def kind_value_words(
    hass: HomeAssistant, kind: EntityKind, value: str, attribute: str | None
) -> str:
    """Return a value of any entity of a kind."""
    if value in GAP_STATES:
        return phrase(hass.config.language, value or STATE_UNKNOWN)
    if (number := to_number(value)) is None or attribute:
        terms = PRESSES if attribute == "event_type" else VALUES
        return one_line(kind.value_label(hass, value, attribute) or term(hass, terms, value))
    digits = f"{number:.6g}" if "." in value and abs(number) < 1e6 else value
    return one_line(f"{digits} {unit_words(hass, kind)}")


def attribute_words(hass: HomeAssistant, kind: EntityKind, attribute: str) -> str:
    """Return an attribute's name as the UI shows it."""
    return one_line(kind.label(hass, f"state_attributes.{attribute}.name") or attribute)


def unit_words(hass: HomeAssistant, kind: EntityKind) -> str:
    """Return a unit. Core keeps those that are words, such as steps, in English in the state."""
    if not kind.unit:
        return ""
    return one_line(kind.label(hass, "unit_of_measurement") or term(hass, UNITS, kind.unit))
