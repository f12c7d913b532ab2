"""Stands between the listener and the queue, and knows which alerts are active."""

from dataclasses import dataclass, replace
import time

from homeassistant.core import CALLBACK_TYPE, CoreState, Event, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.start import async_at_started

from ...alerts.match import Match
from ...alerts.message import MatchBatch, Occurrence
from ...alerts.redaction import without_secrets
from ...common.checkpoint import Checkpoint
from ...common.storage import StoredData
from ...home.membership import Membership
from ...matching.situations.stored import memory_key
from ...matching.state import START_UP_SECONDS
from ...subscriptions.models import Subscription
from ...subscriptions.store import EventSubscriptionStore
from ...subscriptions.triggers import ChangeTrigger
from ..queue import DeliveryQueue
from .book import AlertBook
from .ends import lasts
from .life import AlertLife


@dataclass(frozen=True, slots=True, kw_only=True)
class ActiveAlert:
    """Something that matched and still lasts. Times are timestamps."""

    # None for a situation of no one entity.
    entity_id: str | None
    since: float
    is_acknowledged: bool
    reminders: int
    # Set by a message's Snooze button, which leaves the subscription's other alerts alone.
    snoozed_until: float | None


class Alerts:
    """The life of every subscription's alerts: reminded, acknowledged, snoozed and resolved."""

    def __init__(
        self,
        hass: HomeAssistant,
        store: EventSubscriptionStore,
        queue: DeliveryQueue,
        checkpoint: Checkpoint,
        *,
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self._store = store
        self._queue = queue
        self._checkpoint = checkpoint
        self._exposed_only = exposed_only
        self._lives: dict[str, AlertLife] = {}
        self._books = queue.present.books
        self._on_close: list[CALLBACK_TYPE] = []
        self._is_restart = hass.state is not CoreState.running
        queue.note_sent = self._note_sent

    def start(self) -> None:
        """Restore what the last run saved. The queue must have started."""
        self._checkpoint.restore(self._restore)
        self._checkpoint.add_part(self._as_stored)
        self._forget_suspended()
        self._on_close = [
            self._store.async_add_listener(self._on_store_change),
            self._hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_registry_update),
            async_at_started(self._hass, self._on_started),
        ]

    def stop(self, *, is_disabled: bool) -> None:
        """Stop. Disabling the integration ends every alert."""
        for undo in self._on_close:
            undo()
        for subscription_id, life in self._lives.items():
            if is_disabled:
                self.forget(subscription_id)
            life.stop()

    @callback
    def receive(self, subscription: Subscription, match: Match) -> None:
        """Take a match from the listener."""
        if subscription.id in self._lives or lasts(subscription, match):
            self._life_of(subscription).receive(match)
        else:
            self._queue.receive(subscription, match)

    @callback
    def end(self, subscription: Subscription, match: Match) -> None:
        """Take from a watcher the end of what it reported."""
        if life := self._lives.get(subscription.id):
            life.end(without_secrets(self._hass, match) if match.entity_id else match)

    @callback
    def acknowledge(self, subscription_id: str, tag: str | None = None) -> int:
        """End the reminders of what is active, or of one message's alerts. Returns how many."""
        if (life := self._lives.get(subscription_id)) is None:
            return 0
        alerts = life.book.tagged(tag)
        for alert in alerts:
            alert.is_acknowledged = True
        life.changed()
        self._checkpoint.save_now()
        return len(alerts)

    @callback
    def snooze(self, subscription_id: str, seconds: float, tag: str | None = None) -> None:
        """Mute a subscription, or with a tag only that message's reminders. 0 ends a snooze."""
        if (subscription := self._store.subscriptions.get(subscription_id)) is None:
            return
        life = self._life_of(subscription)
        if tag is None:
            life.snooze(seconds)
        else:
            for alert in life.book.tagged(tag):
                alert.snoozed_until = self._queue.clock.now() + seconds
            life.changed()
        self._checkpoint.save_now()

    def forget(self, subscription_id: str) -> None:
        """End a subscription's alerts with no message."""
        if life := self._lives.get(subscription_id):
            life.book.alerts.clear()
            life.book.held.clear()
            life.changed()

    def expect_rewrite(self, rewritten: Subscription) -> None:
        """Keep the alerts through a change that keeps a subscription's meaning."""
        if life := self._lives.get(rewritten.id):
            current = memory_key(life.book.subscription)
            life.book.conditions = [current, memory_key(rewritten)]
            self._checkpoint.save_now()

    async def async_save(self) -> None:
        """Return once every change is on disk."""
        await self._checkpoint.async_flush()

    def awaits_an_end(self, subscription_id: str) -> bool:
        """Tell whether a subscription has an active alert."""
        life = self._lives.get(subscription_id)
        return life is not None and bool(life.book.active)

    def is_alerting(self, subscription_id: str, entity_id: str) -> bool:
        """Tell whether a subscription has an active alert about an entity."""
        book = self._books.get(subscription_id)
        alert = book.alerts.get(entity_id) if book else None
        return alert is not None and alert.end is None

    def active(self, subscription: Subscription) -> list[ActiveAlert]:
        """Return what has matched and still lasts, oldest first."""
        life = self._lives.get(subscription.id)
        if life is None or subscription.has_expired(time.time()):
            return []
        return [
            ActiveAlert(
                entity_id=alert.match.entity_id,
                since=alert.began,
                is_acknowledged=alert.is_acknowledged,
                reminders=alert.reminders,
                snoozed_until=self._if_ahead(alert.snoozed_until),
            )
            for alert in sorted(life.book.active, key=lambda alert: alert.began)
        ]

    def snoozed_until(self, subscription_id: str) -> float | None:
        """Return the timestamp at which a subscription's snooze ends."""
        life = self._lives.get(subscription_id)
        return self._if_ahead(life.book.snoozed_until) if life else None

    def _if_ahead(self, moment: float | None) -> float | None:
        clock = self._queue.clock
        return round(clock.as_timestamp(moment)) if moment and moment > clock.now() else None

    def _life_of(self, subscription: Subscription) -> AlertLife:
        if (life := self._lives.get(subscription.id)) is None:
            conditions = [memory_key(subscription)]
            return self._add(AlertBook(subscription=subscription, conditions=conditions))
        if subscription is not life.book.subscription:
            self._follow(life, subscription)
        return life

    def _add(self, book: AlertBook) -> AlertLife:
        self._books[book.subscription.id] = book
        life = self._lives[book.subscription.id] = AlertLife(
            self._hass,
            book,
            queue=self._queue,
            checkpoint=self._checkpoint,
            exposed_only=self._exposed_only,
        )
        return life

    def _follow(self, life: AlertLife, subscription: Subscription) -> None:
        """Take over a subscription's new form. One that fires once disables itself, and goes on."""
        book = life.book
        # The watchers keep what they have told by the same key, and would not tell it again.
        conditions = memory_key(subscription)
        if conditions not in book.conditions:
            book.conditions = [conditions]
            self.forget(subscription.id)
        elif _starts_afresh(book.subscription, subscription):
            self.forget(subscription.id)
        elif conditions == book.conditions[-1]:
            book.conditions = [conditions]
        if subscription.entity_filter != book.subscription.entity_filter:
            book.drop_left_out(subscription.entities, Membership(self._hass).traits)
        book.subscription = subscription
        life.changed()

    def _note_sent(self, subscription: Subscription, batch: MatchBatch) -> Occurrence | None:
        life = self._lives.get(subscription.id)
        return life.note_sent(batch) if life else None

    @callback
    def _on_started(self, _hass: HomeAssistant) -> None:
        for life in self._lives.values():
            if self._is_restart:
                life.unsure_until = self._queue.clock.now() + START_UP_SECONDS
            life.changed()

    @callback
    def _on_store_change(self) -> None:
        for subscription_id, life in list(self._lives.items()):
            if (subscription := self._store.subscriptions.get(subscription_id)) is None:
                self._lives.pop(subscription_id).stop()
                del self._books[subscription_id]
                self._checkpoint.save_soon()
            elif subscription is not life.book.subscription:
                self._follow(life, subscription)
        self._forget_suspended()

    def _forget_suspended(self) -> None:
        for subscription_id, life in self._lives.items():
            has_any = life.book.alerts or life.book.held
            if has_any and subscription_id in self._store.suspended:
                self.forget(subscription_id)

    @callback
    def _on_registry_update(self, event: Event[er.EventEntityRegistryUpdatedData]) -> None:
        """Move the alerts of an entity that is renamed, and drop those of one that is deleted."""
        data = event.data
        entity_id = data["entity_id"]
        if data["action"] == "remove":
            for life in self._lives.values():
                if life.book.alerts.pop(entity_id, None):
                    life.changed()
        elif data["action"] == "update" and "old_entity_id" in data:
            self._queue.rename(data["old_entity_id"], entity_id)
            for life in self._lives.values():
                if alert := life.book.alerts.pop(data["old_entity_id"], None):
                    alert.match = replace(alert.match, entity_id=entity_id)
                    alert.end = alert.end and replace(alert.end, entity_id=entity_id)
                    life.book.alerts[entity_id] = alert
                    life.changed()

    def _as_stored(self) -> StoredData:
        return {
            "alerts": {
                book.subscription.id: book.as_stored()
                for book in self._books.values()
                if book.alerts or book.cleared_at or book.snoozed_until is not None
            }
        }

    def _restore(self, stored: StoredData) -> None:
        for subscription_id, book in stored.get("alerts", {}).items():
            if subscription := self._store.subscriptions.get(subscription_id):
                life = self._add(AlertBook.from_stored(subscription, book))
                self._follow(life, subscription)
                if until := life.book.snoozed_until:
                    self._queue.pause(subscription, until)


def _starts_afresh(before: Subscription, after: Subscription) -> bool:
    """Tell whether a user has disabled it, or enabled it again for a watcher that then forgets."""
    if not after.enabled:
        return not after.once
    return not before.enabled and not isinstance(after.trigger, ChangeTrigger)
