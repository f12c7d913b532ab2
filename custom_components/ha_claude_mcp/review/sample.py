"""A made-up match, for the test message of a subscription."""

from dataclasses import replace
import time

from homeassistant.util import dt as dt_util

from ..alerts.match import Match
from ..alerts.redaction import redact_match
from ..common.text import Reader
from ..common.times import local_iso
from ..home.access import Access
from ..home.catalog import Catalog
from ..home.cause import Cause
from ..home.things import fixed_states
from ..home.values import value_of
from ..subscriptions.criteria import example_figure
from ..subscriptions.models import Subscription
from ..subscriptions.template import DATA
from ..watching.lookups import with_values
from ..watching.triggers.kinds import machine_of
from ..wording.measure import expected_unit
from .only_if import evaluate_now, states_of
from .onset import criteria_of

_LISTED = 3


def sample_match(
    access: Access, subscription: Subscription, catalog: Catalog, entity_ids: list[str]
) -> Match:
    """Make up a match from the first of the entities that are watched."""
    states = list(filter(None, map(access.hass.states.get, entity_ids[:_LISTED])))
    blank = Match(time.time(), subscription.event_type)
    watched = criteria_of(subscription, states, catalog)
    wanted = {it.entity_id: it.example(state) for it, state in zip(watched, states, strict=True)}
    match = machine_of(subscription).sample(subscription, blank, wanted, Reader.of(access.hass))
    if subscription.measure and entity_ids:
        key = entity_ids[0]
        unit = expected_unit(access.hass, subscription, key)
        match = replace(blank, entity_id=key, new=example_figure(subscription), unit=unit)
    rings = any(it.may_ring for it in watched if it.entity_id in (match.key, *match.listed))
    match = replace(match, alongside=_sample_alongside(access, subscription, catalog), rings=rings)
    if template := subscription.template:
        # No event is at hand, so each value of its data is shown by its name.
        data = {path: f"<{path}>" for path in template.paths(DATA)}
        cause = Cause(person=Reader.of(access.hass).say("sample.person"))
        match = replace(match, values={"": data}, cause=cause if template.paths("by") else None)
        if template.paths("from") and match.new and not (match.old or subscription.measure):
            is_state = not subscription.attribute_of(states[0].entity_id)
            others = (watched[0].value, *sorted((is_state and fixed_states(states[0])) or ()))
            match = replace(match, old=next((it for it in others if it != match.new), match.new))
        match = with_values(template, match, access.hass.states.get)
    return redact_match(access.hass, match, access.may_read)


def _sample_alongside(
    access: Access, subscription: Subscription, catalog: Catalog
) -> dict[str, str]:
    """Return one entity of each condition of `only_if`, with the value that it asks for or has."""
    values: dict[str, str] = {}
    for condition in subscription.conditions:
        if condition.is_timed:
            moment = local_iso(time.time() + condition.offset, dt_util.get_default_time_zone())
            values |= {state.entity_id: moment for state in states_of(condition.left, catalog)[:1]}
        elif true_of := evaluate_now(condition, catalog).true_of:
            state = access.hass.states.get(true_of[0])
            values[true_of[0]] = value_of(state, condition.attribute_of(condition.left, true_of[0]))
        elif condition.operator == "=" and (selected := states_of(condition.left, catalog)):
            values[selected[0].entity_id] = str(condition.right)
        elif subscription.message and condition.is_numeric and condition.left.entity_id:
            state = access.hass.states.get(entity_id := condition.left.entity_id)
            values[entity_id] = value_of(state, condition.attribute_of(condition.left, entity_id))
    return values
