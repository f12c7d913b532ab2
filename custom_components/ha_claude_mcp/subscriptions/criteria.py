"""What a subscription asks of one entity's values. A word means what it does for that entity."""

from typing import NamedTuple, Protocol

from homeassistant.const import STATE_UNKNOWN
from homeassistant.core import HomeAssistant, State

from ..common.times import seconds_in
from ..common.validators import to_number
from ..home.bounds import is_comparable, number_in, quantity_of
from ..home.conditions import GAP_STATES, Threshold, state_key
from ..home.energy_items import METERS
from ..home.states import LOW_PERCENT, is_low, pattern_met, says_low, word_meant
from ..home.things import Thing, fixed_states
from ..home.trait_reader import TraitReader
from ..home.traits import NO_TRAITS, Traits, class_meant, thing_in
from ..home.units import conversion
from ..home.values import NO_ATTRIBUTE, NO_VALUE, Reading, Value, ValueReader, value_of
from .bound_units import unit_meanwhile
from .measures import CALENDAR_WINDOWS, Measure
from .models import Subscription


class KnownHome(Protocol):
    """A home that says what its entities are: the live one, a recorded one, or a catalog."""

    @property
    def temperature_unit(self) -> str | None:
        """Return the unit of the thermostats."""

    def traits(self, entity_id: str) -> Traits:
        """Return what an entity is selected by."""


class _PresentHome(NamedTuple):
    hass: HomeAssistant

    @property
    def temperature_unit(self) -> str:
        return self.hass.config.units.temperature_unit

    def traits(self, entity_id: str) -> Traits:
        return TraitReader(self.hass).traits(entity_id)


class Criteria(NamedTuple):
    """`to_state`, `from_state`, `above` and `below`, for one entity."""

    subscription: Subscription
    entity_id: str
    # The watched value of its newest reading.
    value: str = ""
    # The class by which its states are read. For an entity with none, its kind says.
    device_class: str | None = None
    thing: Thing = Thing()
    # The state of an event entity is a time, so its kind of press stands for it.
    press: str | None = None
    # A value of its own with a unit, if that matters; and the unit in which the bounds are.
    sample: Value = NO_VALUE
    bound_unit: str | None = None

    @classmethod
    def of(
        cls, subscription: Subscription, home: KnownHome, entity_id: str, *readings: Reading | None
    ) -> Criteria:
        """Take what the entity is from the home and its readings, newest first."""
        traits = home.traits(entity_id)
        device_class = class_meant(traits)
        latest = readings[0] if entity_id.startswith("event.") else None
        press = latest.attributes.get("event_type") if latest else None
        sample = NO_VALUE
        if subscription.has_unit or device_class == "battery":
            reader = ValueReader(subscription.attribute_of(entity_id), home.temperature_unit)
            values = (reader.of_reading(entity_id, item, traits) for item in readings)
            sample = next((value for value in values if value.unit), NO_VALUE)
        return cls(
            subscription,
            entity_id,
            value=watched_value(subscription, entity_id, readings[0]),
            device_class=device_class,
            thing=thing_in(entity_id, traits),
            press=press and str(press),
            sample=sample,
            bound_unit=_bound_unit(subscription, sample, home),
        )

    @classmethod
    def now(cls, subscription: Subscription, hass: HomeAssistant, entity_id: str) -> Criteria:
        """Take an entity as it is at present. Belongs on the event loop."""
        return cls.of(subscription, _PresentHome(hass), entity_id, hass.states.get(entity_id))

    @property
    def unit(self) -> str | None:
        """Return the unit of its values."""
        return self.sample.unit

    @property
    def is_met(self) -> bool:
        """Tell whether the newest reading meets `to_state` and the threshold."""
        return self.wants(self.value)

    @property
    def is_comparable(self) -> bool:
        """Tell whether its values can be put in the bounds' unit, as volts cannot in per cent."""
        return is_comparable(self.bound_unit, self.sample)

    @property
    def unsettled_quantity(self) -> str | None:
        """Return what it measures, if the subscription has yet to store a unit for that."""
        quantity = quantity_of(self.sample) if self.bound_unit else None
        return None if quantity in self.subscription.bound_units else quantity

    @property
    def is_idle(self) -> bool:
        """Tell whether being below the bound may only mean that nothing has run yet."""
        subscription = self.subscription
        if subscription.below is None or subscription.above is not None or not self.value:
            return False
        is_unknown_kind = not (self.unit or self.device_class or subscription.attribute)
        return is_unknown_kind or any(conversion(self.unit, drawn) for drawn in ("W", "A"))

    def read(self, reading: Reading | None) -> str:
        """Return the watched value of another reading."""
        return watched_value(self.subscription, self.entity_id, reading)

    def number(self, value: str) -> float | None:
        """Return a value's number, in the unit of the bounds. A figure is in that already."""
        if self.subscription.measure:
            return to_number(value)
        return number_in(self.bound_unit, self.sample._replace(text=value))

    def as_named(self, value: str) -> str:
        """Return the subscription's own word for a value, or the value if it has none."""
        keys = self.subscription.state_keys
        if not keys or state_key(value) in keys:
            return value
        if self.subscription.attribute:
            return pattern_met(keys, value) or value
        if self.press and value not in GAP_STATES and state_key(self.press) in keys:
            return self.press
        return word_meant(keys, self.entity_id, self.device_class, value, self.unit) or value

    def wants(self, value: str) -> bool:
        """Tell whether a value meets `to_state` and the threshold."""
        subscription = self.subscription
        if subscription.measure and subscription.threshold:
            return (figure := to_number(value)) is not None and subscription.threshold.holds(figure)
        is_bound = subscription.below is not None and not subscription.attribute
        if is_bound and says_low(self.device_class, value):
            return True
        if not subscription.takes(self.as_named(value)):
            return False
        if subscription.threshold is None or value in GAP_STATES:
            return True
        number = self.number(value)
        return number is not None and subscription.threshold.holds(number)

    def is_origin(self, value: str) -> bool:
        """Tell whether `from_state` names a value."""
        return state_key(self.as_named(value)) in self.subscription.from_state_keys

    def still_meets(self, value: str) -> bool:
        """Tell whether what matched earlier is still true at a value."""
        if self.subscription.names_a_value:
            return self.wants(value)
        return value not in GAP_STATES and not self.is_origin(value)

    def goes_on(self, value: str) -> bool:
        """Tell whether an alert lasts at a value. Of just any change, only trouble does."""
        if self.subscription.takes_any_change:
            return self.is_harmful(value)
        return self.still_meets(value)

    def waits_for_gates(self, value: str) -> bool:
        """Tell whether a match outside `only_if` or the hours is told once they hold.

        A state that is trouble only by its priority is not: the door that one left by is no alarm.
        """
        subscription = self.subscription
        is_kept = self.is_trouble(value) if subscription.threshold else self.is_harmful(value)
        return is_kept and not subscription.from_state

    def is_trouble(self, value: str) -> bool:
        """Tell whether a value is wanted, and is to be told however it came about."""
        subscription = self.subscription
        is_critical = subscription.is_critical and subscription.names_a_value
        return self.wants(value) if is_critical else self.is_harmful(value)

    def is_harmful(self, value: str) -> bool:
        """Tell whether a value is wanted, and is a danger, a fault or a low battery."""
        subscription = self.subscription
        if subscription.measure or not self.wants(value):
            return False
        asks_for_low = subscription.below is not None and subscription.above is None
        if subscription.attribute:
            return asks_for_low and subscription.attribute in ("battery", "battery_level")
        if self.device_class == "battery":
            return asks_for_low or self._is_asked_as_low(value)
        return value == self.thing.alarm

    def rings(self, value: str) -> bool:
        """Tell whether a value is a hazard that is critical because no priority is set."""
        is_hazard = self.thing.is_hazard and self.is_harmful(value)
        return is_hazard and self.subscription.rings_for_hazards

    @property
    def may_ring(self) -> bool:
        """Tell whether any match of this entity would."""
        return self.thing.alarm is not None and self.rings(self.thing.alarm)

    def example(self, state: State) -> str:
        """Return a value that the entity can have, and that the subscription wants."""
        subscription = self.subscription
        value = next(iter(subscription.to_state), self.value)
        if self.may_ring:
            return str(self.thing.alarm)
        if self.unit and self.device_class == "battery" and value.casefold() == "low":
            return str(LOW_PERCENT)
        possible = sorted(fixed_states(state) or ()) if not subscription.attribute else []
        if subscription.names_a_value and not (value in possible and self.wants(value)):
            value = next(filter(self.wants, possible), value)
        if subscription.threshold and not self.wants(value):
            beyond = _value_beyond(subscription.threshold)
            own = number_in(self.unit, self.sample._replace(text=str(beyond), unit=self.bound_unit))
            return f"{beyond if own is None else own:g}"
        return value

    def _is_asked_as_low(self, value: str) -> bool:
        """Of just any change, a level is a reading like the one before, and no alert that lasts."""
        unit = self.unit if self.subscription.to_state else None
        return is_low(self.device_class, value, unit)


def watched_value(subscription: Subscription, entity_id: str, reading: Reading | None) -> str:
    """Return the state, or the attribute that the subscription watches in its place.

    No reading tells a figure.
    """
    if subscription.measure:
        return ""
    value = value_of(reading, attribute := subscription.attribute_of(entity_id))
    # A thermostat that has lost its reading is not back within the bounds.
    is_lost = attribute != subscription.attribute and value == NO_ATTRIBUTE
    return STATE_UNKNOWN if is_lost else value


def measure_of(subscription: Subscription) -> Measure:
    """Return what a subscription with a `measure` asks of history."""
    key, window = str(subscription.measure), subscription.window or CALENDAR_WINDOWS[0]
    units = tuple(subscription.bound_units.items()) if subscription.has_unit else ()
    return Measure(
        key=key,
        window=window,
        span=seconds_in(window),
        hours=subscription.hours,
        states=subscription.to_state_keys,
        attribute=subscription.attribute,
        thermostat_attribute=subscription.thermostat_attribute,
        units=units,
    )


def meters_in(subscription: Subscription) -> list[str]:
    """Return the Energy dashboard's meters that a subscription watches."""
    named = subscription.entities.named_ids
    return [
        item for item in METERS if item in named and subscription.entities.matches(item, NO_TRAITS)
    ]


def may_cross(subscription: Subscription, low: float, high: float) -> bool:
    """Tell whether the values of a range are not all on the same side of every bound."""
    above, below, reset_at = subscription.above, subscription.below, subscription.reset_at
    upper, lower = ((above, reset_at), (below,)) if below is None else ((above,), (below, reset_at))
    return any(it is not None and low <= it < high for it in upper) or any(
        it is not None and low < it <= high for it in lower
    )


def example_figure(subscription: Subscription) -> str:
    """Return a figure that is beyond the bounds of a `measure`."""
    # A time is shown in minutes.
    step = 60 if subscription.measure == "seconds" else 1
    above, below = (it and it / step for it in (subscription.above, subscription.below))
    beyond = step * _value_beyond(Threshold(above, below))
    return f"{int(beyond) if subscription.measure == 'count' else beyond:.10g}"


def _bound_unit(subscription: Subscription, value: Value, home: KnownHome) -> str | None:
    if not subscription.has_unit or (quantity := quantity_of(value)) is None:
        return None
    stored = subscription.bound_units.get(quantity)
    return stored or unit_meanwhile(subscription, value, home.temperature_unit)


def _value_beyond(threshold: Threshold) -> float:
    above, below = threshold.above, threshold.below
    if above is None:
        return (below or 0) - (min(1, abs(below) / 2) if below else 1)
    return (above + below) / 2 if below is not None and threshold.is_range else above + 1
