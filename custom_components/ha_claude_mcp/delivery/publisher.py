"""Adds each message to the inbox, and fires its event."""

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..alerts.loop_guard import LoopGuard
from ..common.checkpoint import Checkpoint
from ..common.times import local_iso
from ..const import EVENT_NOTIFICATION
from .disclosure import named_entities
from .inbox import Entry, Inbox, delivery_of
from .notification import Notification

# How long a slow target may delay the inbox entry.
_SLOW_TARGET_SECONDS = 2


class Publisher:
    """Publishes each message once, whatever its targets do."""

    def __init__(
        self, hass: HomeAssistant, guard: LoopGuard, inbox: Inbox, checkpoint: Checkpoint
    ) -> None:
        self._hass = hass
        self._guard = guard
        self._inbox = inbox
        self._checkpoint = checkpoint

    async def async_wait_for_answers(self, notification: Notification) -> None:
        """Give the targets a moment, so that the entry is written once, with their outcomes."""
        if notification.inbox_id is None:
            await notification.async_wait_until(notification.is_answered, _SLOW_TARGET_SECONDS)

    async def async_publish(self, notification: Notification) -> None:
        """Add a notification to the inbox, and fire its event."""
        if notification.inbox_id is not None:
            return
        batch = notification.batch
        match = batch.first_match
        event_data: Entry = {
            "subscription_id": notification.subscription.id,
            "name": notification.subscription.name,
            "entity_id": match.entity_id,
            "message": notification.text,
        }
        if match.cause:
            event_data["by"] = match.cause.text
        if notification.occurrence:
            event_data["stage"] = notification.occurrence.stage.value
        if match.notice:
            event_data["notice"] = match.notice.value
        if notification.is_test:
            event_data["test"] = True
        entry = event_data | {
            "time": local_iso(match.time, dt_util.get_default_time_zone()),
            "event_type": match.event_type,
            "from": match.old,
            "to": match.new,
            "matches": batch.count,
            **delivery_of(notification),
            "about": named_entities(self._hass, notification),
        }
        entity_ids = [item.match.entity_id for item in batch.items if item.match.entity_id]
        if batch.is_digest and (entity_ids or batch.others):
            entry["entity_ids"] = entity_ids + batch.others
        if match.briefing and match.briefing.about:
            entry["entity_ids"] = match.briefing.about
        if notification.written_by:
            entry["written_by"] = notification.written_by
        if notification.writer_error:
            entry["writer_error"] = notification.writer_error
        notification.inbox_id = self._inbox.add(entry)
        self._hass.bus.async_fire(
            EVENT_NOTIFICATION,
            event_data,
            context=self._guard.new_context(notification.subscription.id),
        )
        self._checkpoint.save_now()
