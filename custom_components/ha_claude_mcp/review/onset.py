"""Says what a subscription does first: at once, or at its next check. Runs off the event loop."""

from collections.abc import Iterator
from datetime import datetime
from math import inf
import time

from homeassistant.core import State
from homeassistant.util import dt as dt_util

from ..common.calendar_words import date_text
from ..common.text import EntityId, Text, listed
from ..home.bounds import number_in
from ..home.catalog import Catalog
from ..home.power import WORKING_WATTS
from ..home.values import Value
from ..subscriptions.criteria import Criteria
from ..subscriptions.kinds import PRESSED_DOMAINS, TriggerKind
from ..subscriptions.models import Subscription
from ..watching.triggers.levels import Level, level_of
from .only_if import evaluate_now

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


def criteria_of(
    subscription: Subscription, states: list[State], catalog: Catalog
) -> list[Criteria]:
    """Return what a subscription asks of each of some entities."""
    return [Criteria.of(subscription, catalog, state.entity_id, state) for state in states]


def working_level(watched: list[Criteria]) -> float | None:
    """Return what only a run draws, if the condition is so low that it may mean "switched off"."""
    for criteria in watched:
        below, unit = criteria.subscription.below, criteria.bound_unit
        level = number_in(unit, Value(str(WORKING_WATTS), "W")) if unit != "A" else 1
        if unit and criteria.is_idle and below and level and 0 < below < level:
            return level
    return None


def onset_notes(
    subscription: Subscription, watched: list[Criteria], catalog: Catalog
) -> Iterator[str]:
    """Yield what follows from the states as they are now."""
    if subscription.at:
        yield from _schedule(subscription, len(watched))
    elif subscription.kind is TriggerKind.SITUATION:
        is_in_hours = subscription.is_in_hours(time.time(), dt_util.get_default_time_zone())
        if is_in_hours and all(
            evaluate_now(item, catalog).holds for item in subscription.conditions
        ):
            yield from _situation(subscription, watched, of_all=subscription.mode == "all")
    elif subscription.kind.is_change and (holding := _holding(subscription, watched)):
        needs_change = subscription.from_state or subscription.for_seconds
        trouble = [it.entity_id for it in watched if not needs_change and it.is_trouble(it.value)]
        if trouble:
            yield Text("onset.told_once", entities=some(trouble))
        if others := [entity_id for entity_id in holding if entity_id not in trouble]:
            effect = _effect_on_change(subscription, watched)
            yield Text("onset.already_holds", entities=some(others), effect=effect)


def _holding(subscription: Subscription, watched: list[Criteria]) -> list[str]:
    if not subscription.names_a_value:
        return []
    met = (criteria.entity_id for criteria in watched if criteria.is_met)
    return [entity_id for entity_id in met if not entity_id.startswith(PRESSED_DOMAINS)]


def _schedule(subscription: Subscription, count: int) -> Iterator[str]:
    kind, zone = subscription.kind, dt_util.get_default_time_zone()
    due = subscription.next_time(time.time(), zone)
    if due == inf:
        yield Text("onset.time_has_passed")
        return
    when = _day_and_time(datetime.fromtimestamp(due, zone))
    if subscription.has_expired(due):
        yield _expires_first(kind, when)
    elif kind is TriggerKind.CHECK:
        yield Text("onset.next_check", when=when)
    elif kind is TriggerKind.REMINDER:
        yield from _next_reminder(subscription, when)
    else:
        yield from _next_briefing(subscription, when, count)
    if subscription.only_time:
        is_briefing = kind is TriggerKind.BRIEFING
        yield Text("onset.briefing_is_no_reminder") if is_briefing else Text("onset.only_time")


def _day_and_time(local: datetime) -> str:
    on_date = Text("time.on_date", date=date_text(local), clock=f"{local:%H:%M}")
    return _DAY_NAMES[local.weekday()] + " " + on_date


def _expires_first(kind: TriggerKind, when: str) -> str:
    if kind is TriggerKind.CHECK:
        return Text("onset.check_expires", when=when)
    if kind is TriggerKind.REMINDER:
        return Text("onset.reminder_expires", when=when)
    return Text("onset.briefing_expires", when=when)


def _next_briefing(subscription: Subscription, when: str, count: int) -> Iterator[str]:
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


def _next_reminder(subscription: Subscription, when: str) -> Iterator[str]:
    yield Text("onset.next_reminder", when=when)
    if not (subscription.once or subscription.days):
        yield Text("onset.reminder_repeats")


def _situation(
    subscription: Subscription, watched: list[Criteria], *, of_all: bool
) -> Iterator[str]:
    holding = _holding(subscription, watched)
    if subscription.names_a_value and not holding:
        return
    if of_all and any(level_of(it) in (Level.NEAR, Level.CLEAR) for it in watched):
        return
    seconds = subscription.for_seconds
    effect = (
        Text("onset.fires_if_it_lasts", seconds=seconds) if seconds else Text("onset.fires_at_once")
    )
    subject = Text("onset.for_entities", entities=some(holding)) if holding else ""
    yield Text("onset.situation_holds", subject=subject, effect=effect)


def _effect_on_change(subscription: Subscription, watched: list[Criteria]) -> str:
    if subscription.reset_at is not None:
        return Text("onset.fires_after_reset", reset_at=subscription.reset_at)
    if subscription.for_seconds and not subscription.needs_origin:
        return Text("onset.counts_from_now")
    effect = Text("onset.fires_next_time")
    if subscription.from_state or subscription.event_data:
        return effect
    if working_level(watched):
        return effect
    return Text("onset.use_while", effect=effect)
