"""Warns where `entity_silent` would take a healthy entity for a silent one."""

from functools import partial
from itertools import islice, pairwise
import math
import time

from homeassistant.core import HomeAssistant, State

from ..common.errors import RefusedError
from ..common.language import say
from ..history.api import Budget, RecordedEntity, Target, async_read, on_tick
from ..home.conditions import GAP_STATES
from ..subscriptions.models import Subscription
from ..subscriptions.triggers import SilenceTrigger

_DAYS = 7
_MAX_READ = 10
_MAX_CHANGES = 5000
_MAX_NAMED = 3
_INSTEAD = say('use state_changed with to_state=["unavailable"]')


async def async_silence_notes(
    hass: HomeAssistant, subscription: Subscription, entity_ids: list[str]
) -> list[str]:
    """Return notes on the entities that are overdue already, or may write only changes."""
    if not isinstance(trigger := subscription.trigger, SilenceTrigger):
        return []
    states = [state for state in map(hass.states.get, entity_ids) if state]
    since = time.time() - trigger.seconds
    notes = []
    if overdue := [state for state in states if state.last_reported_timestamp <= since]:
        notes.append(
            say(
                t"Already silent for for_seconds, so told at once: {_names(overdue)}. "
                t"If that is normal, raise for_seconds, or {_INSTEAD}."
            )
        )
    doubtful = [state for state in states if _may_write_only_changes(state)]
    pauses = await _async_longest_pauses(hass, doubtful[:_MAX_READ])
    if slow := [state for state in doubtful if pauses.get(state.entity_id, 0) >= trigger.seconds]:
        longest = math.ceil(max(pauses.values()))
        notes.append(
            say(
                t"This may raise false alarms: {_names(slow)} kept one value for up to {longest} "
                t"seconds in the last {_DAYS} days, and some integrations do not write an "
                t"unchanged value. Set for_seconds to {2 * longest} or more, or {_INSTEAD}."
            )
        )
    judged = {*pauses, *(state.entity_id for state in overdue)}
    if unread := [state for state in doubtful if state.entity_id not in judged]:
        notes.append(
            say(
                t"Not seen to repeat a value: {_names(unread)}. Some integrations write only "
                t"changes, and a steady value then counts as silence. If so, {_INSTEAD}."
            )
        )
    return notes


def _may_write_only_changes(state: State) -> bool:
    has_repeated = state.last_reported_timestamp > state.last_changed_timestamp
    return state.state not in GAP_STATES and not has_repeated


async def _async_longest_pauses(hass: HomeAssistant, states: list[State]) -> dict[str, float]:
    try:
        return await async_read(hass, partial(_longest_pauses, states=states)) if states else {}
    except RefusedError:
        return {}


def _longest_pauses(budget: Budget, states: list[State]) -> dict[str, float]:
    """Return the longest time from one value to the next, for entities that have had two."""
    end = on_tick(time.time() + 0.001)
    start = on_tick(end - _DAYS * 86400)
    longest = {}
    for state in states:
        entity = RecordedEntity(budget, Target(state.entity_id, state), start=start, end=end)
        changes = pairwise(islice(entity.state_changes(), _MAX_CHANGES))
        pauses = [
            ended - began for (began, value), (ended, _) in changes if value not in GAP_STATES
        ]
        if pauses:
            longest[state.entity_id] = max(pauses)
    return longest


def _names(states: list[State]) -> str:
    names = ", ".join(state.entity_id for state in states[:_MAX_NAMED])
    others = len(states) - _MAX_NAMED
    return say(t"{names} and {others} more") if others > 0 else names
