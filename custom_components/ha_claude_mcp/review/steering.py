"""Points to the argument that avoids a common trap. Runs off the event loop."""

from collections.abc import Iterator

from homeassistant.const import STATE_OFF, STATE_ON, UnitOfPower
from homeassistant.core import State

from ..common.text import Argument, Text, joined
from ..home.things import DANGER_CLASSES, TRACKED_DOMAINS, thing_of
from ..subscriptions.criteria import Criteria
from ..subscriptions.kinds import Kind
from ..subscriptions.models import Subscription
from .onset import RUNNING_WATTS, lasting, may_be_idle_appliance, some, unit_of

# A safety sensor may be anything, so it is not worth a siren.
_DANGERS = set(DANGER_CLASSES) - {"safety"}
_PRESENCE = ("motion", "occupancy", "presence")
# For readings that hover: how far back is a real recovery. None: a quarter of the threshold.
_MARGINS = {
    "temperature": 1,
    "humidity": 5,
    "moisture": 5,
    **dict.fromkeys(("carbon_dioxide", "pm25", "pm10", "aqi", "illuminance", "wind_speed")),
    **dict.fromkeys(("volatile_organic_compounds", "volatile_organic_compounds_parts")),
    **dict.fromkeys(("power", "current")),
}


def steering_notes(subscription: Subscription, states: list[State]) -> Iterator[str]:
    """Yield advice for what is valid, and likely not what the person meant."""
    if subscription.watches_states and not subscription.entities.is_open:
        # mode=all settles the order too.
        yield from list(_nobody_anywhere(subscription, states)) or _order(subscription, states)
        yield from _reset(subscription, states)
        yield from _danger(subscription, states)


def _class_of(state: State) -> str:
    return str(state.attributes.get("device_class"))


def _nobody_anywhere(subscription: Subscription, states: list[State]) -> Iterator[str]:
    if subscription.mode == "all" or subscription.to_state_keys not in ({STATE_OFF}, {"clear"}):
        return
    if len(states) > 1 and all(_class_of(state) in _PRESENCE for state in states):
        clear = Text("advice.clear_from_state") if subscription.from_state else ""
        yield Text("advice.use_all", count=len(states), clear=clear)


def _is_about_a_moment(state: State) -> bool:
    """Tell whether the change is the point: being home at 22:00 is not arriving after 22:00."""
    return state.domain in TRACKED_DOMAINS or _class_of(state) == "motion"


def _waits_for_gates(subscription: Subscription, state: State) -> bool:
    """Tell whether an entity's matches are trouble that is told in either order."""
    criteria = Criteria.of(subscription, state.entity_id, state)
    if subscription.threshold and subscription.is_critical:
        return not subscription.from_state
    values = (thing_of(state.entity_id, criteria.device_class).alarm, STATE_ON)
    return any(criteria.waits_for_gates(value) for value in values if value)


def _order(subscription: Subscription, states: list[State]) -> Iterator[str]:
    if subscription.kind not in (Kind.CHANGE, Kind.CROSSING):
        return
    if subscription.needs_origin or subscription.event_data or not subscription.names_a_value:
        return
    gates = [
        Argument(name) for name in ("only_if", "between", "days") if getattr(subscription, name)
    ]
    passing = (state for state in lasting(states) if not _waits_for_gates(subscription, state))
    if gates and not all(map(_is_about_a_moment, passing)):
        clear = Text("advice.clear_from_state") if subscription.from_state else ""
        yield Text("advice.order_matters", gates=joined(Text("join.or"), gates), clear=clear)


def _reset(subscription: Subscription, states: list[State]) -> Iterator[str]:
    above, below = subscription.above, subscription.below
    limit = below if above is None else above
    if limit is None or None not in (above, below) or subscription.reset_at is not None:
        return
    if subscription.kind is Kind.CHECK or subscription.attribute:
        return
    if subscription.from_state or subscription.event_data:
        return
    sensors = [state for state in states if state.domain == "sensor"]
    if may_be_idle_appliance(subscription, sensors):
        is_in_watts = any(unit_of(state) == UnitOfPower.WATT for state in sensors)
        example = Text("advice.reset_example", watts=RUNNING_WATTS) if is_in_watts else ""
        pause = "" if subscription.for_seconds else Text("advice.sit_out_pauses")
        yield Text("advice.idle_appliance", example=example, pause=pause)
        return
    kinds = [kind for kind in map(_class_of, sensors) if kind in _MARGINS]
    if kinds and not (subscription.for_seconds or subscription.once):
        margin = _MARGINS[kinds[0]] or abs(limit) / 4 or 1
        reset_at = limit + margin if above is None else limit - margin
        yield Text("advice.hovers", limit=limit, reset_at=reset_at)


def _danger(subscription: Subscription, states: list[State]) -> Iterator[str]:
    if subscription.priority != "normal" or subscription.at or subscription.attribute:
        return
    alarms = [state.entity_id for state in states if _is_alarm(subscription, state)]
    if alarms:
        yield Text("advice.use_critical", entities=some(alarms))


def _is_alarm(subscription: Subscription, state: State) -> bool:
    if state.domain == "binary_sensor":
        return _class_of(state) in _DANGERS and Criteria.of(
            subscription, state.entity_id, state
        ).wants(STATE_ON)
    return _class_of(state) == "carbon_monoxide" and subscription.above is not None
