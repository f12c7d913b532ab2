"""Words a figure that a subscription measures."""

from dataclasses import replace
from functools import partial

from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..common.text import Text, listed
from ..home.conditions import GAP_STATES
from ..home.energy_items import METERS
from ..subscriptions.criteria import Criteria, measure_of
from ..subscriptions.models import Subscription
from .amounts import bounds, exact_duration, rounded_duration
from .markup import one_line
from .names import EntityKind, attribute_unit, placed_name
from .phrases import being

_SECONDS = "s"
_OWN_UNITS = {"count": None, "seconds": _SECONDS, "energy_kwh": "kWh"}
_WINDOWS = {
    "today": Text("measure.today"),
    "this week": Text("measure.this_week"),
    "this month": Text("measure.this_month"),
}
# Their unit is that of their sources.
_NOT_ELECTRIC = ("energy:gas", "energy:water")


def amount_words(hass: HomeAssistant, number: float, unit: str | None) -> str:
    """Return a figure or a bound with its unit."""
    if unit == _SECONDS and number >= 1:
        return rounded_duration(number)
    is_money = unit == hass.config.currency and number == round(number, 2)
    digits = f"{number:.2f}" if is_money else f"{float(f'{number:.6g}'):.15g}"
    return one_line(EntityKind(hass, "sensor").amount(digits, unit))


def figures_in(match: Match) -> list[Match]:
    """Return a match for each figure that one has. A check lists each with its unit."""
    parts = ((key, text.partition(" ")) for key, text in match.listed.items())
    found = [
        replace(match, entity_id=key, new=number, unit=unit or None, listed={}, alongside={})
        for key, (number, _, unit) in parts
        if number not in GAP_STATES
    ]
    return [match] if match.new else found


def figure_words(hass: HomeAssistant, match: Match) -> str:
    """Return a match's figure with its unit."""
    return listed(amount_words(hass, float(it.new or 0), it.unit) for it in figures_in(match))


def bound_words(hass: HomeAssistant, subscription: Subscription, unit: str | None) -> str:
    """Return `above` and `below` in a unit."""
    threshold = subscription.threshold
    return bounds(threshold, partial(amount_words, hass, unit=unit)) if threshold else ""


def expected_unit(hass: HomeAssistant, subscription: Subscription, entity_id: str) -> str | None:
    """Return the unit of an entity's figure, as far as that is known without history."""
    if subscription.measure in _OWN_UNITS:
        return _OWN_UNITS[subscription.measure]
    if subscription.measure == "cost":
        return hass.config.currency
    if entity_id in METERS:
        return None if entity_id in _NOT_ELECTRIC else "kWh"
    if subscription.attribute:
        return attribute_unit(hass, entity_id, subscription.attribute)
    return Criteria.now(subscription, hass, entity_id).bound_unit


def figure_name(
    hass: HomeAssistant, subscription: Subscription, entity_id: str, who: str = ""
) -> str:
    """Return what an entity's figure is, such as "the cost of Dishwasher today"."""
    kind, attribute = (
        EntityKind.meant(hass, entity_id),
        measure_of(subscription).attribute_of(entity_id),
    )
    states = (being(kind, state, attribute) for state in subscription.to_state)
    who = who or placed_name(hass, entity_id, subscription.attribute)
    return _name(subscription, who, listed(states, style="list_or"), _are_meters(hass, [entity_id]))


def measure_phrase(hass: HomeAssistant, subscription: Subscription, who: str, states: str) -> str:
    """Return what a subscription waits for. `who` and `states` are its filter and `to_state`."""
    named = sorted(subscription.entities.named_ids)
    units = {expected_unit(hass, subscription, item) for item in named}
    units = units or {
        expected_unit(hass, subscription, "") or None,
        *subscription.bound_units.values(),
    } - {None}
    limits = bound_words(hass, subscription, units.pop() if len(units) == 1 else None)
    return Text(
        "describe.is", who=_name(subscription, who, states, _are_meters(hass, named)), new=limits
    )


def _are_meters(hass: HomeAssistant, entity_ids: list[str]) -> bool:
    states = (hass.states.get(item) for item in entity_ids if item not in METERS)
    classes = {state and state.attributes.get("state_class") for state in states}
    return bool(entity_ids) and classes <= {"total_increasing"}


def _name(subscription: Subscription, who: str, states: str, is_meter: bool) -> str:
    measure = measure_of(subscription)
    if measure.span:
        window = Text("measure.within", duration=exact_duration(measure.span))
    else:
        window = _WINDOWS[measure.window]
    key = "amount" if is_meter and measure.key == "change" else measure.key
    return Text(f"measure.of_{key}{'_in' if states else ''}", who=who, states=states, window=window)
