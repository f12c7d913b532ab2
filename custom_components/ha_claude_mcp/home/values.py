"""Reads an entity's state or attribute, live or recorded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_UNIT_OF_MEASUREMENT,
    STATE_UNAVAILABLE,
    STATE_UNKNOWN,
)
from homeassistant.core import State

from .conditions import GAP_STATES, attribute_as_state
from .redact import is_secret_entity, scrub
from .traits import NO_TRAITS, Traits, class_meant
from .units import conversion, rounded, same_unit

NO_ATTRIBUTE = "none"


class Reading(Protocol):
    """A live state, a recorded one, or one that the last run saved."""

    @property
    def state(self) -> str:
        """Return the state."""

    @property
    def attributes(self) -> Mapping[str, Any]:
        """Return the attributes."""


@dataclass(frozen=True, slots=True)
class SavedReading:
    """A reading that is not in the state machine."""

    state: str
    attributes: Mapping[str, Any] = field(default_factory=dict)


def value_of(reading: Reading | None, attribute: str | None) -> str:
    """Return the state, or the attribute that stands in for it. No entity reads as empty."""
    if reading is None:
        return ""
    if not attribute or reading.state in ("", STATE_UNAVAILABLE):
        return reading.state
    if (value := reading.attributes.get(attribute)) is not None:
        return attribute_as_state(value) or NO_ATTRIBUTE
    # A lamp that is off has no brightness, and that is no drop-out.
    return STATE_UNKNOWN if reading.state == STATE_UNKNOWN else NO_ATTRIBUTE


def is_gap(reading: Reading | None) -> bool:
    """Tell whether an entity is unavailable, unknown or removed."""
    return reading is None or reading.state in GAP_STATES


def is_secret_in(entity_id: str, *readings: Reading | None) -> bool:
    """Tell whether any of an entity's readings shows that it holds a password or a code."""
    return any(is_secret_entity(entity_id, item.attributes) for item in readings if item)


class Value(NamedTuple):
    """A state or an attribute as text. Empty text is no value at all."""

    text: str
    unit: str | None = None
    device_class: str | None = None


NO_VALUE = Value("")


class ValueReader(NamedTuple):
    """Reads the state of entities, or one attribute."""

    attribute: str | None
    # The home's, in which thermostats give their temperatures.
    temperature_unit: str | None

    def of_state(self, state: State | None, traits: Traits = NO_TRAITS) -> Value:
        """Return an entity's value now."""
        return self.of_reading(state.entity_id if state else "", state, traits)

    def of_reading(
        self, entity_id: str, reading: Reading | None, traits: Traits = NO_TRAITS
    ) -> Value:
        """Return the value in a reading."""
        return (
            self.of_row(entity_id, reading.state, reading.attributes, traits)
            if reading
            else NO_VALUE
        )

    def of_row(
        self, entity_id: str, state: str, attributes: Mapping[str, Any], traits: Traits = NO_TRAITS
    ) -> Value:
        """Return the value in a state with its attributes. Its kind may stand in for a class."""
        if (name := self.attribute) is None:
            unit, kind = attributes.get(ATTR_UNIT_OF_MEASUREMENT), attributes.get(ATTR_DEVICE_CLASS)
            return Value(state, _text_or_none(unit), class_meant(traits) or _text_or_none(kind))
        if state in (STATE_UNAVAILABLE, ""):
            return Value(state)
        return Value(_as_text(attributes.get(name)), self._unit(name, entity_id, attributes))

    def _unit(self, name: str, entity_id: str, attributes: Mapping[str, Any]) -> str | None:
        if unit := _text_or_none(attributes.get(f"{name}_unit")):
            return unit
        if name in ("apparent_temperature", "dew_point"):
            return _text_or_none(attributes.get("temperature_unit"))
        if entity_id.startswith(("climate.", "water_heater.")) and "temp" in name:
            return self.temperature_unit
        return "%" if name.endswith(("humidity", "position", "percentage")) else None


def converter(source: Value, target: Value) -> Callable[[float], float | None] | None:
    """Return what puts one value's number in the other's unit. With no unit, it stays as it is."""
    if not (source.unit and target.unit) or same_unit(source.unit, target.unit):
        return float
    convert = conversion(source.unit, target.unit, target.device_class or source.device_class)
    return (lambda number: _rounded(convert(number))) if convert else None


def _rounded(number: float | None) -> float | None:
    return None if number is None else rounded(number)


def _as_text(value: object) -> str:
    # A nested value may hold a secret under any of its keys.
    parts = value[:50] if isinstance(value, list | tuple) else [value]
    if any(isinstance(part, Mapping | list | tuple) for part in parts):
        return STATE_UNKNOWN
    return scrub(attribute_as_state(value))


def _text_or_none(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
