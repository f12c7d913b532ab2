"""Finds who or what is behind an event that has just matched."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from homeassistant.const import EVENT_CALL_SERVICE, EVENT_STATE_CHANGED, STATE_ON
from homeassistant.core import Event, HomeAssistant, State

from ..common.internals import Feature, FeatureError, internals
from ..home.access import is_exposed
from ..home.cause import UNNAMED, Cause, CauseNames, names_by_user, scene_sets


class LiveCauses:
    """Reads an event's context. It does not listen, so it costs nothing until a match."""

    def __init__(
        self,
        hass: HomeAssistant,
        *,
        state_of: Callable[[str], State | None],
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        # As of the event: a script may have ended while that waited its turn.
        self._state_of = state_of
        self._exposed_only = exposed_only
        self._names = CauseNames(visible_state=self._visible, sees_everything=not exposed_only)
        # Many subscriptions may match one event.
        self._last: tuple[Event[Any], Cause | None] | None = None

    def of(self, event: Event[Any]) -> Cause | None:
        """Return an event's cause, or None if it is not known."""
        if self._last is None or self._last[0] is not event:
            cause, data = None, event.data
            with suppress(FeatureError), internals(Feature.CAUSES):
                cause = self._find(event)
            if event.event_type == EVENT_STATE_CHANGED:
                old, new = data.get("old_state"), data.get("new_state")
                cause = self._names.with_changed_by(cause, data["entity_id"], old, new)
            self._last = (event, cause)
        return self._last[1]

    def _find(self, event: Event[Any]) -> Cause | None:
        user_id = event.context.user_id
        # Core makes no event that nobody listens to, so the origin need not be the first step.
        origin = event.context.origin_event or event
        is_automation = origin is not event and origin.event_type == "automation_triggered"
        if not (is_automation or user_id or origin.event_type == EVENT_CALL_SERVICE):
            return None
        subject = event.data.get("entity_id")
        scene = self._latest("scene", event, lambda state: scene_sets(state, subject))
        script = self._latest("script", event, lambda state: _was_running(state, event))
        if is_automation:
            automation_id, source = str(origin.data.get("entity_id")), origin.data.get("source")
            return Cause(
                automation=self._names.entity(automation_id),
                script=script,
                scene=scene,
                trigger=self._names.trigger(automation_id, str(source or "")),
            )
        if script is None and origin is not event and origin.data.get("domain") == "script":
            # A device may report after the script has ended.
            script = self._latest("script", event, lambda _state: True)
        cause = Cause(person=self._person(user_id) if user_id else None, script=script, scene=scene)
        return cause if cause != Cause() else None

    def _latest(self, domain: str, event: Event[Any], fits: Callable[[State], bool]) -> str | None:
        """Name the script or scene that last acted in an event's context."""
        states = [
            state
            for state in map(self._state_of, self._hass.states.async_entity_ids(domain))
            if state
            and state.context.id == event.context.id
            and state.entity_id != event.data.get("entity_id")
            and _started(state) <= event.time_fired_timestamp
            and fits(state)
        ]
        latest = max(states, key=_started, default=None)
        return self._names.entity(latest.entity_id) if latest else None

    def _person(self, user_id: str) -> str:
        persons = self._hass.states.async_all("person")
        visible = (person for person in persons if self._visible(person.entity_id))
        return names_by_user(visible).get(user_id, UNNAMED)

    def _visible(self, entity_id: str) -> State | None:
        is_hidden = self._exposed_only and not is_exposed(self._hass, entity_id)
        return None if is_hidden else self._hass.states.get(entity_id)


def _started(state: State) -> float:
    """Return when a script last started, or a scene was last activated."""
    moment = state.attributes.get("last_triggered")
    return moment.timestamp() if isinstance(moment, datetime) else state.last_changed_timestamp


def _was_running(script: State, event: Event[Any]) -> bool:
    # A quick script is over before the bus hands on the events that it caused.
    return script.state == STATE_ON or script.last_changed_timestamp > event.time_fired_timestamp
