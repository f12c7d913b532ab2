"""Words a figure that a subscription measures."""

from dataclasses import replace
from functools import partial
import time

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..alerts.match import Match
from ..common.clock import DAY, HOUR
from ..common.hours import Hours
from ..common.text import Text, listed
from ..home.conditions import GAP_STATES
from ..home.energy_items import METERS
from ..subscriptions.criteria import Criteria, measure_of
from ..subscriptions.measures import Measure
from ..subscriptions.models import Subscription
from .amounts import bounds, exact_duration
from .markup import one_line
from .names import EntityKind, attribute_unit, placed_name
from .phrases import being

_SECONDS = "s"
_MINUTES_FROM_SECONDS = 120
_OWN_UNITS = {"count": None, "seconds": _SECONDS, "energy_kwh": "kWh"}
# While it lasts, and when it is over.
_WINDOWS = {
    "today": (Text("measure.today"), Text("measure.that_day")),
    "this week": (Text("measure.this_week"), Text("measure.that_week")),
    "this month": (Text("measure.this_month"), Text("measure.that_month")),
}
_SPANS = {HOUR: Text("measure.last_hour"), DAY: Text("measure.last_day")}
# What is counted of these is their runs. A sensor is then a power.
_RUNNING = ("automation.", "script.", "sensor.", "switch.", "fan.", "vacuum.")
# Their unit is that of their sources.
_NOT_ELECTRIC = ("energy:gas", "energy:water")


def amount_words(hass: HomeAssistant, number: float, unit: str | None) -> str:
    """Return a figure with its unit, rounded as people would."""
    return _exact_words(hass, as_shown(hass, number, unit), unit)


def as_shown(hass: HomeAssistant, number: float, unit: str | None) -> float:
    """Round a figure: money to cents, a longer time to minutes, and the rest to three digits."""
    if unit == hass.config.currency:
        return round(number, 2)
    if unit == _SECONDS and number >= _MINUTES_FROM_SECONDS:
        return round(number / 60) * 60
    return round(number) if abs(number) >= 100 or unit == _SECONDS else float(f"{number:.3g}")


def _exact_words(hass: HomeAssistant, number: float, unit: str | None) -> str:
    if unit == _SECONDS and number >= 1:
        return exact_duration(round(number))
    is_money = unit == hass.config.currency and number == round(number, 2)
    digits = f"{number:.2f}" if is_money else f"{number:.15g}"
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
    return bounds(threshold, partial(_exact_words, hass, unit=unit)) if threshold else ""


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


def is_of_past_window(subscription: Subscription, match: Match) -> bool:
    """Tell whether a match's day, week or month is over. A check at midnight is of what ends."""
    moment, zone = match.time - bool(subscription.at), dt_util.get_default_time_zone()
    ends = measure_of(subscription).next_start(moment, zone)
    return ends is not None and ends <= time.time()


def hours_words(hours: Hours) -> str:
    """Return `between`."""
    start, end = str(hours).split("-")
    return Text("describe.between", start=start, end=end)


def figure_name(
    hass: HomeAssistant,
    subscription: Subscription,
    entity_id: str,
    who: str = "",
    *,
    is_over: bool = False,
) -> str:
    """Return what an entity's figure is, such as "the cost of Dishwasher today"."""
    measure = measure_of(subscription)
    kind, attribute = EntityKind.meant(hass, entity_id), measure.attribute_of(entity_id)
    window = _window(measure, is_over=is_over)
    if measure.hours:
        hours = hours_words(measure.hours)
        is_one_stretch = measure.night or (is_over and measure.window == "today")
        window = hours if is_one_stretch else Text("measure.in_hours", window=window, hours=hours)
    states = (being(kind, state, attribute) for state in subscription.to_state)
    who = who or placed_name(hass, entity_id, subscription.attribute)
    return _name(hass, measure, [entity_id], who, listed(states, style="list_or"), window)


def measure_phrase(hass: HomeAssistant, subscription: Subscription, who: str, states: str) -> str:
    """Return what a subscription waits for. `who` and `states` are its filter and `to_state`."""
    named = sorted(subscription.entities.named_ids)
    units = {expected_unit(hass, subscription, item) for item in named}
    units = units or {
        expected_unit(hass, subscription, "") or None,
        *subscription.bound_units.values(),
    } - {None}
    limits = bound_words(hass, subscription, units.pop() if len(units) == 1 else None)
    measure = measure_of(subscription)
    figure = _name(hass, measure, named, who, states, _window(measure))
    return Text("describe.is", who=figure, new=limits)


def _are_meters(hass: HomeAssistant, entity_ids: list[str]) -> bool:
    states = (hass.states.get(item) for item in entity_ids if item not in METERS)
    classes = {state and state.attributes.get("state_class") for state in states}
    return bool(entity_ids) and classes <= {"total_increasing"}


def _window(measure: Measure, *, is_over: bool = False) -> str:
    if span := measure.span:
        return _SPANS.get(span) or Text("measure.within", duration=exact_duration(span))
    return _WINDOWS[measure.window][is_over]


def _name(
    hass: HomeAssistant, measure: Measure, entity_ids: list[str], who: str, states: str, window: str
) -> str:
    key = measure.key
    if states:
        key += "_in"
    elif key == "change" and _are_meters(hass, entity_ids):
        key = "amount"
    elif key == "count" and entity_ids and all(it.startswith(_RUNNING) for it in entity_ids):
        key = "count_runs"
    return Text(f"measure.of_{key}", who=who, states=states, window=window)
