"""Notes each message in Activity. Every user can read that, so a note has none of the text."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from homeassistant.const import ATTR_ENTITY_ID, ATTR_NAME, EVENT_HOMEASSISTANT_STOP, Platform
from homeassistant.core import CALLBACK_TYPE, Event, HassJob, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.event import async_call_later

from ..alerts.loop_guard import LoopGuard
from ..alerts.message import Stage
from ..const import DOMAIN, EVENT_NOTIFICATION, TITLE
from ..subscriptions.kinds import TriggerKind
from ..subscriptions.store import EventSubscriptionStore
from ..wording.markup import clean_title

EVENT_ACTIVITY = f"{DOMAIN}_activity"
WINDOW_SECONDS = 60
# In one window. Further messages are counted, and the counts noted when it ends.
NOTES_PER_SUBSCRIPTION = 3
NOTED_SUBSCRIPTIONS = 50


@dataclass(slots=True)
class _Window:
    cancel: CALLBACK_TYPE
    messages: Counter[str]
    # Of the subscriptions for which there was no room.
    other_messages: int = 0


class Activity:
    """Fires the events that `logbook.py` words. They are our own, so they match nothing."""

    def __init__(
        self, hass: HomeAssistant, store: EventSubscriptionStore, guard: LoopGuard
    ) -> None:
        self._hass = hass
        self._store = store
        self._guard = guard
        self._window: _Window | None = None

    @callback
    def start(self) -> CALLBACK_TYPE:
        """Follow the messages. Returns how to stop."""
        listeners = (
            self._hass.bus.async_listen(EVENT_NOTIFICATION, self._on_message),
            self._hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, self._end_window),
        )

        @callback
        def stop() -> None:
            for unlisten in listeners:
                unlisten()
            self._end_window()

        return stop

    @callback
    def _on_message(self, event: Event[Any]) -> None:
        # Someone trying out an automation may fire this event by hand.
        if not self._guard.owns(event):
            return
        if self._window is None:
            job = HassJob(self._end_window, cancel_on_shutdown=True)
            self._window = _Window(async_call_later(self._hass, WINDOW_SECONDS, job), Counter())
        messages, subscription_id = self._window.messages, str(event.data.get("subscription_id"))
        if subscription_id not in messages and len(messages) >= NOTED_SUBSCRIPTIONS:
            self._window.other_messages += 1
            return
        messages[subscription_id] += 1
        if messages[subscription_id] <= NOTES_PER_SUBSCRIPTION:
            kind = self._kind(subscription_id, event)
            self._note(subscription_id, str(event.data.get("name", TITLE)), {"kind": kind})

    def _kind(self, subscription_id: str, event: Event[Any]) -> str:
        if event.data.get("test"):
            return "test"
        if event.data.get("notice"):
            return "notice"
        subscription = self._store.subscriptions.get(subscription_id)
        if subscription and subscription.kind is TriggerKind.BRIEFING:
            return "briefing"
        if subscription and subscription.kind is TriggerKind.REMINDER:
            return Stage.REMINDER.value
        return str(event.data.get("stage", Stage.ALERT))

    @callback
    def _end_window(self, _cause: datetime | Event[Any] | None = None) -> None:
        window, self._window = self._window, None
        if window is None:
            return
        window.cancel()
        for subscription_id, count in window.messages.items():
            if count > NOTES_PER_SUBSCRIPTION:
                subscription = self._store.subscriptions.get(subscription_id)
                facts = {"kind": "more", "count": count - NOTES_PER_SUBSCRIPTION}
                self._note(subscription_id, subscription.name if subscription else TITLE, facts)
        if window.other_messages:
            self._fire("", {ATTR_NAME: TITLE, "kind": "others", "count": window.other_messages})

    def _note(self, subscription_id: str, name: str, facts: dict[str, Any]) -> None:
        data = {ATTR_NAME: clean_title(name)} | facts
        registry = er.async_get(self._hass)
        if switch := registry.async_get_entity_id(Platform.SWITCH, DOMAIN, subscription_id):
            data[ATTR_ENTITY_ID] = switch
        self._fire(subscription_id, data)

    def _fire(self, subscription_id: str, data: dict[str, Any]) -> None:
        # With a context of its own, the logbook never gives a note as the cause of anything else.
        self._hass.bus.async_fire(
            EVENT_ACTIVITY, data, context=self._guard.new_context(subscription_id)
        )
