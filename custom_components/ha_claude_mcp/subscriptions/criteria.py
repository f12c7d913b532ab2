"""What a subscription asks of one entity's values. A word means what it does for that entity."""

from typing import NamedTuple

from homeassistant.const import ATTR_DEVICE_CLASS
from homeassistant.core import State

from ..home.conditions import GAP_STATES, Threshold, state_key
from ..home.states import pattern_met, says_low, word_meant
from ..home.things import fixed_states, thing_of
from ..home.units import conversion, unit_in
from ..home.values import Reading, value_of
from .models import Subscription


class Criteria(NamedTuple):
    """`to_state`, `from_state`, `above` and `below`, for one entity."""

    subscription: Subscription
    entity_id: str
    device_class: object
    # The state of an event entity is a time, so its kind of press stands for it.
    press: str | None = None

    @classmethod
    def of(cls, subscription: Subscription, entity_id: str, *readings: Reading | None) -> Criteria:
        """Take what the entity is from its readings, newest first."""
        classes = (item.attributes.get(ATTR_DEVICE_CLASS) for item in readings if item)
        latest = readings[0] if entity_id.startswith("event.") else None
        press = latest.attributes.get("event_type") if latest else None
        return cls(subscription, entity_id, next(filter(None, classes), None), press and str(press))

    def as_named(self, value: str) -> str:
        """Return the subscription's own word for a value, or the value if it has none."""
        keys = self.subscription.state_keys
        if not keys or state_key(value) in keys:
            return value
        if self.subscription.attribute:
            return pattern_met(keys, value) or value
        if self.press and value not in GAP_STATES and state_key(self.press) in keys:
            return self.press
        return word_meant(keys, self.entity_id, self.device_class, value) or value

    def wants(self, value: str) -> bool:
        """Tell whether a value meets `to_state` and the threshold."""
        subscription = self.subscription
        is_bound = subscription.below is not None and not subscription.attribute
        if is_bound and says_low(self.device_class, value):
            return True
        return subscription.wants(self.as_named(value))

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

    def is_idle(self, reading: Reading | None) -> bool:
        """Tell whether being below the bound may only mean that nothing has run yet."""
        subscription = self.subscription
        if subscription.below is None or subscription.above is not None or reading is None:
            return False
        unit = unit_in(reading.attributes)
        is_unknown_kind = not (unit or self.device_class or subscription.attribute)
        return is_unknown_kind or any(conversion(unit, drawn) for drawn in ("W", "A"))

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
        if not self.wants(value):
            return False
        asks_for_low = subscription.below is not None and subscription.above is None
        if subscription.attribute:
            return asks_for_low and subscription.attribute in ("battery", "battery_level")
        if self.device_class == "battery":
            return asks_for_low or says_low(self.device_class, value)
        return value == thing_of(self.entity_id, self.device_class).alarm


def watched_value(subscription: Subscription, reading: Reading | None) -> str:
    """Return the state, or the attribute that the subscription watches in its place."""
    return value_of(reading, subscription.attribute)


def is_met_by(subscription: Subscription, entity_id: str, reading: Reading | None) -> bool:
    """Tell whether a reading meets `to_state` and the threshold."""
    return Criteria.of(subscription, entity_id, reading).wants(watched_value(subscription, reading))


def wanted_value(subscription: Subscription, state: State) -> str:
    """Return a value that the entity can have, and that the subscription wants."""
    criteria = Criteria.of(subscription, state.entity_id, state)
    value = next(iter(subscription.to_state), watched_value(subscription, state))
    possible = sorted(fixed_states(state) or ()) if not subscription.attribute else []
    if subscription.names_a_value and not (value in possible and criteria.wants(value)):
        value = next(filter(criteria.wants, possible), value)
    if subscription.threshold and not criteria.wants(value):
        return f"{_value_beyond(subscription.threshold):g}"
    return value


def _value_beyond(threshold: Threshold) -> float:
    above, below = threshold.above, threshold.below
    if above is None:
        return (below or 0) - 1
    return (above + below) / 2 if below is not None and threshold.is_range else above + 1
