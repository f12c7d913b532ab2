"""Points to the argument that avoids a common trap. Runs off the event loop."""

from collections.abc import Iterator

from homeassistant.const import STATE_OFF, STATE_ON

from ..common.text import Argument, Text, joined
from ..home.units import conversion
from ..subscriptions.criteria import Criteria
from ..subscriptions.kinds import PRESSED_DOMAINS, TriggerKind
from ..subscriptions.models import Subscription
from .onset import some, working_level

# For readings that hover: how far back is a real recovery. None: a quarter of the threshold.
_MARGINS = {
    "temperature": 1,
    "humidity": 5,
    "moisture": 5,
    **dict.fromkeys(("carbon_dioxide", "pm25", "pm10", "aqi", "illuminance", "wind_speed")),
    **dict.fromkeys(("volatile_organic_compounds", "volatile_organic_compounds_parts")),
    **dict.fromkeys(("power", "current")),
}


def steering_notes(subscription: Subscription, watched: list[Criteria]) -> Iterator[str]:
    """Yield advice for what is valid, and likely not what the person meant."""
    if subscription.watches_states and not subscription.entities.is_open:
        # mode=all settles the order too.
        yield from list(_nobody_anywhere(subscription, watched)) or _order(subscription, watched)
        yield from _reset(subscription, watched)
        yield from _danger(subscription, watched)


def _nobody_anywhere(subscription: Subscription, watched: list[Criteria]) -> Iterator[str]:
    if subscription.mode == "all" or subscription.to_state_keys not in ({STATE_OFF}, {"clear"}):
        return
    if len(watched) > 1 and all("motion" in it.thing.kinds for it in watched):
        clear = Text("advice.clear_from_state") if subscription.from_state else ""
        yield Text("advice.use_all", count=len(watched), clear=clear)


def _is_about_a_moment(criteria: Criteria) -> bool:
    """Tell whether the change is the point: being home at 22:00 is not arriving after 22:00."""
    return criteria.thing.is_tracked or criteria.device_class == "motion"


def _waits_for_gates(subscription: Subscription, criteria: Criteria) -> bool:
    """Tell whether an entity's matches are trouble that is told in either order."""
    if subscription.threshold and subscription.is_critical:
        return not subscription.from_state
    values = (criteria.thing.alarm, STATE_ON)
    return any(criteria.waits_for_gates(value) for value in values if value)


def _order(subscription: Subscription, watched: list[Criteria]) -> Iterator[str]:
    if not subscription.kind.is_change:
        return
    if subscription.needs_origin or subscription.event_data or not subscription.names_a_value:
        return
    gates = [
        Argument(name) for name in ("only_if", "between", "days") if getattr(subscription, name)
    ]
    lasting = (it for it in watched if not it.entity_id.startswith(PRESSED_DOMAINS))
    passing = (it for it in lasting if not _waits_for_gates(subscription, it))
    if gates and not all(map(_is_about_a_moment, passing)):
        clear = Text("advice.clear_from_state") if subscription.from_state else ""
        yield Text("advice.order_matters", gates=joined(Text("join.or"), gates), clear=clear)


def _reset(subscription: Subscription, watched: list[Criteria]) -> Iterator[str]:
    above, below = subscription.above, subscription.below
    limit = below if above is None else above
    if limit is None or None not in (above, below) or subscription.reset_at is not None:
        return
    if subscription.kind is TriggerKind.CHECK or subscription.attribute:
        return
    if subscription.from_state or subscription.event_data:
        return
    sensors = [it for it in watched if it.entity_id.startswith("sensor.")]
    if level := working_level(sensors):
        is_power = any(conversion(it.unit, "W") for it in sensors)
        example = Text("advice.reset_example", watts=f"{level:g}") if is_power else ""
        pause = "" if subscription.for_seconds else Text("advice.sit_out_pauses")
        yield Text("advice.idle_appliance", example=example, pause=pause)
        return
    kinds = [str(it.device_class) for it in sensors if it.device_class in _MARGINS]
    if kinds and not (subscription.for_seconds or subscription.once):
        margin = _MARGINS[kinds[0]] or abs(limit) / 4 or 1
        reset_at = limit + margin if above is None else limit - margin
        yield Text("advice.hovers", limit=limit, reset_at=reset_at)


def _danger(subscription: Subscription, watched: list[Criteria]) -> Iterator[str]:
    """An alarm rings by itself. Only the person knows whether a level is a danger."""
    levels = [it.entity_id for it in watched if it.device_class == "carbon_monoxide" and it.unit]
    if levels and subscription.rings_for_hazards and subscription.above is not None:
        yield Text("advice.use_critical", entities=some(levels))
