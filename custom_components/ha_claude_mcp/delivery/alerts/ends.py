"""Which matches last, and when the state that a plain change led to is over."""

from collections.abc import Callable
from dataclasses import replace
import time

from homeassistant.core import CALLBACK_TYPE, Event, EventStateChangedData, HomeAssistant, callback
from homeassistant.helpers.event import async_track_state_change_event

from ...alerts.match import Match
from ...alerts.redaction import without_secrets
from ...home.conditions import GAP_STATES
from ...subscriptions.criteria import Criteria, watched_value
from ...subscriptions.models import Subscription
from ...subscriptions.triggers import (
    PRESSED_DOMAINS,
    BriefingTrigger,
    ChangeTrigger,
    CheckTrigger,
    EventTrigger,
)
from .book import Alert, AlertBook


def lasts(subscription: Subscription, match: Match) -> bool:
    """Tell whether a match begins something that has an end."""
    if match.notice:
        return False
    if isinstance(subscription.trigger, ChangeTrigger):
        is_a_state = match.is_trouble or not subscription.takes_any_change
        return is_a_state and not str(match.entity_id).startswith(PRESSED_DOMAINS)
    return not isinstance(subscription.trigger, EventTrigger | CheckTrigger | BriefingTrigger)


class ChangeEnds:
    """Watches the entities of one subscription's alerts, if no watcher reports their ends."""

    def __init__(
        self, hass: HomeAssistant, book: AlertBook, on_change: Callable[[Alert], None]
    ) -> None:
        self._hass = hass
        self._book = book
        self._on_change = on_change
        self._stops: dict[str, CALLBACK_TYPE] = {}
        # Those of the last run, until their entity is seen to be as it was.
        self._unseen = set(book.alerts.values())

    def follow(self) -> None:
        """Watch the entities that have alerts now, and no others."""
        is_needed = isinstance(self._book.subscription.trigger, ChangeTrigger)
        alerts = self._book.alerts if is_needed else {}
        for entity_id in self._stops.keys() - alerts.keys():
            self._stops.pop(entity_id)()
        for entity_id in alerts.keys() - self._stops.keys():
            self._stops[entity_id] = async_track_state_change_event(
                self._hass, entity_id, self._on_state
            )
            self.review(alerts[entity_id])

    def stop(self) -> None:
        """Stop watching."""
        while self._stops:
            self._stops.popitem()[1]()

    def review(self, alert: Alert) -> None:
        """End an alert, or take back an end that is not yet told, by its entity's value now."""
        subscription = self._book.subscription
        if not isinstance(subscription.trigger, ChangeTrigger):
            return
        state = self._hass.states.get(alert.key)
        value = watched_value(subscription, state)
        if Criteria.of(subscription, alert.key, state).goes_on(
            value, was_trouble=alert.match.is_trouble
        ):
            self._unseen.discard(alert)
            if alert.end:
                alert.end = None
                self._on_change(alert)
        elif value not in GAP_STATES:
            end = Match(
                time=time.time(),
                event_type=subscription.event_type,
                entity_id=alert.key,
                old=alert.match.new,
                new=value,
                began_unseen=alert in self._unseen,
            )
            earlier, alert.end = alert.end, without_secrets(self._hass, end)
            if earlier:
                alert.end = replace(alert.end, time=earlier.time, began_unseen=earlier.began_unseen)
            else:
                self._on_change(alert)

    @callback
    def _on_state(self, event: Event[EventStateChangedData]) -> None:
        # Not by the event's value: the match of a later change may have come already.
        if alert := self._book.alerts.get(event.data["entity_id"]):
            self.review(alert)
