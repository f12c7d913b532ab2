"""A made-up match, for the test message of a subscription."""

from dataclasses import replace
import time

from homeassistant.const import EVENT_CALL_SERVICE
from homeassistant.core import State

from ..alerts.match import Match
from ..alerts.redaction import redact_match
from ..common.text import Reader
from ..home.access import Access
from ..home.catalog import Catalog
from ..home.conditions import Threshold
from ..home.things import fixed_states
from ..home.values import value_of
from ..subscriptions.criteria import Criteria, watched_value
from ..subscriptions.models import Subscription
from ..subscriptions.triggers import (
    AUTOMATION_FAILED,
    CheckTrigger,
    SilenceTrigger,
    SituationTrigger,
)
from .only_if import evaluate_now, states_of

# The event type of a sample that is about nothing.
NO_EVENT = "test"
_LISTED = 3


def sample_match(
    access: Access, subscription: Subscription, catalog: Catalog, entity_ids: list[str]
) -> Match:
    """Make up a match from the first of the entities that are watched."""
    states = list(filter(None, map(access.hass.states.get, entity_ids[:_LISTED])))
    match = _sample(access.hass.config.language, subscription, states)
    match = replace(match, alongside=_sample_alongside(access, subscription, catalog))
    return redact_match(access.hass, match, access.may_read)


def _sample(language: str, subscription: Subscription, states: list[State]) -> Match:
    event_type, trigger, now = subscription.event_type, subscription.trigger, time.time()
    if event_type == AUTOMATION_FAILED:
        runs = [state.entity_id for state in states if state.domain in ("automation", "script")]
        details = {
            "name": Reader(language).say("sample.name"),
            "error": Reader(language).say("sample.error"),
        }
        return Match(now, event_type, next(iter(runs), None), details=details)
    if isinstance(trigger, CheckTrigger | SituationTrigger):
        if not subscription.to_state and not subscription.threshold:
            return Match(now, event_type)
        if isinstance(trigger, CheckTrigger) or trigger.of_all:
            listed = {state.entity_id: _wanted_value(subscription, state) for state in states}
            return Match(now, event_type, listed=listed)
    is_silence = isinstance(trigger, SilenceTrigger)
    if not states or not (subscription.watches_states or subscription.entity_filter or is_silence):
        return Match(now, NO_EVENT)
    state = states[0]
    if is_silence:
        return Match(now, event_type, state.entity_id)
    if not subscription.watches_states:
        service = {"domain": state.domain, "service": "example"}
        details = service if event_type == EVENT_CALL_SERVICE else {}
        return Match(now, event_type, state.entity_id, details=details)
    old = next(iter(subscription.from_state), None)
    return Match(now, event_type, state.entity_id, old=old, new=_wanted_value(subscription, state))


def _sample_alongside(
    access: Access, subscription: Subscription, catalog: Catalog
) -> dict[str, str]:
    """Return one entity of each condition of `only_if`, with the value that it asks for or has."""
    values = {}
    for condition in subscription.conditions:
        if true_of := evaluate_now(condition, catalog).true_of:
            state = access.hass.states.get(true_of[0])
            values[true_of[0]] = value_of(state, condition.left.attribute)
        elif condition.operator == "=" and (selected := states_of(condition.left, catalog)):
            values[selected[0].entity_id] = str(condition.right)
    return values


def _wanted_value(subscription: Subscription, state: State) -> str:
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
