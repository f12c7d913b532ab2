"""Writes a notification's text, and sends it to its targets, the bus and the inbox."""

import asyncio
from dataclasses import dataclass, field
import math
import time

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..alerts.loop_guard import LoopGuard
from ..common.text import Reader, Text
from ..common.times import local_iso
from ..const import DOMAIN, EVENT_NOTIFICATION
from ..options import Options
from ..wording.briefing import BriefingText
from ..wording.message import plain_message
from .audience import async_load_users
from .calls import CallFailedError
from .disclosure import named_entities
from .inbox import Entry, Inbox
from .notification import Notification
from .outboxes import Outboxes, is_gathered
from .progress import Progress
from .writer import AiTaskClient

# How long a slow target may delay the inbox entry, and then the fallback.
_SLOW_TARGET_SECONDS = 2
_FALLBACK_SECONDS = 28
# Drop-outs that are this close are one wave.
_WAVE_SECONDS = 5


@dataclass(frozen=True, slots=True)
class _Turn:
    """The steps of a message that the same subscription's next one must not overtake."""

    posted: asyncio.Event = field(default_factory=asyncio.Event)
    published: asyncio.Event = field(default_factory=asyncio.Event)


class NotificationSender:
    """Each step records its result in the notification, so that sending can be resumed."""

    def __init__(
        self,
        hass: HomeAssistant,
        *,
        options: Options,
        guard: LoopGuard,
        inbox: Inbox,
        outboxes: Outboxes,
        progress: Progress,
    ) -> None:
        self._hass = hass
        self._options = options
        self._guard = guard
        self._inbox = inbox
        self._outboxes = outboxes
        self._progress = progress
        self._latest: dict[str, _Turn] = {}
        self._last_outage = -math.inf
        # The calls to the model that are under way, each with its subscription's id.
        self._asking: dict[asyncio.Task[str | None], str] = {}
        self.ai_task = AiTaskClient(hass, options, guard)

    async def async_deliver(self, notification: Notification) -> None:
        """Write a notification if need be, and send it to the targets that do not have it yet."""
        subscription_id = notification.subscription.id
        previous = self._latest.get(subscription_id)
        turn = self._latest[subscription_id] = _Turn()
        try:
            if notification.text is None:
                await self._async_write(notification)
            if previous:
                await previous.posted.wait()
            await async_load_users(self._hass)
            self._outboxes.post(notification)
            turn.posted.set()
            if notification.inbox_id is None:
                await notification.async_wait_until(notification.is_answered, _SLOW_TARGET_SECONDS)
                if previous:
                    await previous.published.wait()
                self._publish(notification)
        finally:
            turn.posted.set()
            turn.published.set()
            if self._latest.get(subscription_id) is turn:
                del self._latest[subscription_id]
        await notification.async_wait_until(notification.is_answered, _FALLBACK_SECONDS)
        self._outboxes.fall_back(notification)
        await notification.async_wait_until(notification.is_finished, seconds=None)

    async def _async_write(self, notification: Notification) -> None:
        language = self._hass.config.language
        match = notification.batch.first_match
        if is_critical := notification.subscription.priority == "critical":
            # The messages before it go plain too, because it must neither wait nor overtake.
            for task, subscription_id in self._asking.items():
                if subscription_id == notification.subscription.id:
                    task.cancel()
        is_off_time = match.notice or match.due_at is not None
        is_plain = is_critical or is_off_time or self._joins_a_wave(notification)
        text = None if is_plain else await self._async_ask(notification)
        if text and (briefing := match.briefing):
            # What could not be seen is never left to the model.
            doubts = BriefingText(self._hass, briefing, skipped=notification.batch.count - 1).doubts
            text = f"{text}\n{doubts}".strip()
        text = text or plain_message(self._hass, notification)
        if notification.is_test:
            text = Reader(language).say("message.test") + text
        if notification.batch.is_slowed:
            text += "\n" + Reader(language).say("message.slowed")
        notification.text = text
        self._progress.record_change(notification)

    def _joins_a_wave(self, notification: Notification) -> bool:
        """Tell whether a drop-out follows another, so that its own text would not be pushed."""
        if notification.is_test or not is_gathered(notification):
            return False
        previous, self._last_outage = self._last_outage, time.monotonic()
        return self._last_outage - previous < _WAVE_SECONDS

    async def _async_ask(self, notification: Notification) -> str | None:
        model = str(self._options.ai_task_entity)
        if not self._options.ai_task_entity:
            return None
        task = self._hass.async_create_background_task(
            self.ai_task.async_write(notification), f"{DOMAIN} writer"
        )
        self._asking[task] = notification.subscription.id
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            del self._asking[task]
        try:
            text = None if task.cancelled() else task.result()
        except CallFailedError as err:
            error = Text("delivery.writer_failed", model=model, cause=err)
            self._progress.record_error(notification, model, error)
            return None
        if text:
            notification.written_by = model
            self._progress.record_working(model)
        return text

    def _publish(self, notification: Notification) -> None:
        """Add a notification to the inbox, and fire its event."""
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
            "delivery": notification.outcomes,
            "about": named_entities(self._hass, notification),
        }
        if notification.retrying:
            entry["retrying"] = notification.retrying
        entity_ids = [item.match.entity_id for item in batch.items if item.match.entity_id]
        if batch.is_digest and (entity_ids or batch.others):
            entry["entity_ids"] = entity_ids + batch.others
        if match.briefing and match.briefing.about:
            entry["entity_ids"] = match.briefing.about
        if notification.written_by:
            entry["written_by"] = notification.written_by
        notification.inbox_id = self._inbox.add(entry)
        self._hass.bus.async_fire(
            EVENT_NOTIFICATION,
            event_data,
            context=self._guard.new_context(notification.subscription.id),
        )
        self._progress.record_published()
