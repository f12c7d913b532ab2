"""Says what a subscription does first: at once, or at its next check. Runs off the event loop."""

from collections.abc import Iterator
from datetime import datetime
import time

from homeassistant.core import State
from homeassistant.util import dt as dt_util

from ..common.text import EntityId, Text, listed
from ..home.catalog import Catalog
from ..home.conditions import GAP_STATES
from ..subscriptions.criteria import Criteria, is_met_by, watched_value
from ..subscriptions.kinds import PRESSED_DOMAINS, Kind
from ..subscriptions.models import Subscription
from ..subscriptions.schedule import Schedule
from .only_if import evaluate_now

RUNNING_WATTS = 100
_IDLE_UNDER = {"W": RUNNING_WATTS, "kW": RUNNING_WATTS / 1000, "A": 1}
_DAYS_AHEAD = 15
_DAY_NAMES = (
    *(
        Text("weekday.monday"),
        Text("weekday.tuesday"),
        Text("weekday.wednesday"),
        Text("weekday.thursday"),
        Text("weekday.friday"),
    ),
    *(Text("weekday.saturday"), Text("weekday.sunday")),
)


def some(entity_ids: list[str]) -> str:
    """Name the first, and count the rest."""
    return listed(map(EntityId, entity_ids), limit=1)


def lasting(states: list[State]) -> list[State]:
    """Return the states that are not presses."""
    return [state for state in states if not state.entity_id.startswith(PRESSED_DOMAINS)]


def unit_of(state: State) -> str:
    """Return a state's unit as text, whatever the attribute holds."""
    return str(state.attributes.get("unit_of_measurement"))


def may_be_idle_appliance(subscription: Subscription, states: list[State]) -> bool:
    """Tell whether the condition is a draw so low that it may mean "switched off"."""
    below = subscription.below
    if below is None or subscription.above is not None:
        return False
    return any(0 < below < _IDLE_UNDER.get(unit_of(state), 0) for state in states)


def onset_notes(subscription: Subscription, states: list[State], catalog: Catalog) -> Iterator[str]:
    """Yield what follows from the states as they are now."""
    if subscription.kind is Kind.CHECK:
        yield _next_check(subscription)
    elif subscription.kind is Kind.BRIEFING:
        yield from _next_briefing(subscription, len(states))
    elif subscription.kind is Kind.SITUATION:
        is_in_hours = subscription.is_in_hours(time.time(), dt_util.get_default_time_zone())
        if is_in_hours and all(
            evaluate_now(item, catalog).holds for item in subscription.conditions
        ):
            yield from _situation(subscription, states, of_all=subscription.mode == "all")
    elif subscription.watches_states and (holding := _holding(subscription, states)):
        trouble = [state.entity_id for state in states if _is_told_now(subscription, state)]
        if trouble:
            yield Text("onset.told_once", entities=some(trouble))
        if others := [entity_id for entity_id in holding if entity_id not in trouble]:
            effect = _effect_on_change(subscription, states)
            yield Text("onset.already_holds", entities=some(others), effect=effect)


def _is_told_now(subscription: Subscription, state: State) -> bool:
    if subscription.from_state or subscription.for_seconds:
        return False
    criteria = Criteria.of(subscription, state.entity_id, state)
    return criteria.is_trouble(watched_value(subscription, state))


def _holding(subscription: Subscription, states: list[State]) -> list[str]:
    if not subscription.names_a_value:
        return []
    return [
        state.entity_id
        for state in lasting(states)
        if is_met_by(subscription, state.entity_id, state)
    ]


def _next_time(subscription: Subscription) -> tuple[float, str]:
    """Return the next time of `at`, also in words."""
    zone = dt_util.get_default_time_zone()
    daily = Schedule(subscription.at, days=())
    due = time.time()
    for _ in range(_DAYS_AHEAD * len(subscription.at)):
        due = daily.next_after(due, zone)
        if subscription.is_in_hours(due, zone):
            break
    local = datetime.fromtimestamp(due, zone)
    return due, _DAY_NAMES[local.weekday()] + f" {local:%Y-%m-%d %H:%M}"


def _next_briefing(subscription: Subscription, count: int) -> Iterator[str]:
    due, when = _next_time(subscription)
    if subscription.has_expired(due):
        yield Text("onset.briefing_expires", when=when)
        return
    if subscription.entities.is_open:
        scope, energy = (
            Text("onset.whole_house"),
            Text("onset.dashboard_energy"),
        )
    else:
        scope, energy = (
            Text("onset.selected_entities", count=count),
            Text("onset.selected_energy"),
        )
    yield Text("onset.next_briefing", when=when, scope=scope, energy=energy)
    if subscription.record.get("cooldownSeconds"):
        yield Text("onset.briefing_ignores_cooldown")


def _next_check(subscription: Subscription) -> str:
    due, when = _next_time(subscription)
    if subscription.has_expired(due):
        return Text("onset.check_expires", when=when)
    return Text("onset.next_check", when=when)


def _situation(subscription: Subscription, states: list[State], *, of_all: bool) -> Iterator[str]:
    holding = _holding(subscription, states)
    if subscription.names_a_value and not holding:
        return
    unmet = (state for state in states if not is_met_by(subscription, state.entity_id, state))
    if of_all and any(watched_value(subscription, state) not in GAP_STATES for state in unmet):
        return
    seconds = subscription.for_seconds
    effect = (
        Text("onset.fires_if_it_lasts", seconds=seconds) if seconds else Text("onset.fires_at_once")
    )
    subject = Text("onset.for_entities", entities=some(holding)) if holding else ""
    yield Text("onset.situation_holds", subject=subject, effect=effect)


def _effect_on_change(subscription: Subscription, states: list[State]) -> str:
    if subscription.reset_at is not None:
        return Text("onset.fires_after_reset", reset_at=subscription.reset_at)
    if subscription.for_seconds and not subscription.needs_origin:
        return Text("onset.counts_from_now")
    effect = Text("onset.fires_next_time")
    if subscription.from_state or subscription.event_data:
        return effect
    if may_be_idle_appliance(subscription, states):
        return effect
    return Text("onset.use_while", effect=effect)
