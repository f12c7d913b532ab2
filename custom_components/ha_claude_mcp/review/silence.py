"""Warns where `entity_silent` would take a healthy entity for a silent one."""

from functools import partial
from itertools import islice, pairwise
import math
import time

from homeassistant.core import HomeAssistant, State

from ..common.errors import RefusedError
from ..common.text import EntityId, Text, listed
from ..history.api import Budget, RecordedEntity, Target, async_read, on_tick
from ..home.conditions import GAP_STATES
from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import Subscription
from ..watching.reports import Report

_DAYS = 7
_MAX_READ = 10
_MAX_CHANGES = 5000
_MAX_NAMED = 3
_INSTEAD = Text("silence.use_unavailable")


async def async_silence_notes(
    hass: HomeAssistant, subscription: Subscription, entity_ids: list[str]
) -> list[str]:
    """Return notes on the entities that are overdue already, or may write only changes."""
    if subscription.kind is not TriggerKind.SILENCE:
        return []
    states = [state for state in map(hass.states.get, entity_ids) if state]
    since = time.time() - subscription.for_seconds
    notes: list[str] = []
    if overdue := [state for state in states if Report.first(state).at <= since]:
        notes.append(Text("silence.overdue", entities=_names(overdue)))
    doubtful = [state for state in states if _may_write_only_changes(state)]
    pauses = await _async_longest_pauses(hass, doubtful[:_MAX_READ])
    if slow := [
        state for state in doubtful if pauses.get(state.entity_id, 0) >= subscription.for_seconds
    ]:
        longest = math.ceil(max(pauses.values()))
        notes.append(
            Text(
                "silence.false_alarms",
                entities=_names(slow),
                longest=longest,
                days=_DAYS,
                advised=2 * longest,
                instead=_INSTEAD,
            )
        )
    if unread := [state for state in doubtful if state.entity_id not in pauses]:
        notes.append(Text("silence.never_repeated", entities=_names(unread), instead=_INSTEAD))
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
    """Return the longest time from one value to the next, for entities that have had two.

    Only a new value ends a pause. One that still lasts, or ends in a drop-out, is no habit.
    """
    end = on_tick(time.time() + 0.001)
    start = on_tick(end - _DAYS * 86400)
    longest = {}
    for state in states:
        entity = RecordedEntity(budget, Target(state.entity_id, state), start=start, end=end)
        changes = pairwise(islice(entity.state_changes(), _MAX_CHANGES))
        pauses = [
            ended - began
            for (began, old), (ended, new) in changes
            if old != new and GAP_STATES.isdisjoint((old, new))
        ]
        if pauses:
            longest[state.entity_id] = max(pauses)
    return longest


def _names(states: list[State]) -> str:
    return listed((EntityId(state.entity_id) for state in states), limit=_MAX_NAMED)
