"""Receives every match, and keeps what is waiting across reloads and restarts."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial
import logging
import time

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.start import async_at_started

from ..alerts.budget import Allowance, PushBudget
from ..alerts.limits import MESSAGES_PER_MINUTE, RateLimiter
from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..alerts.message import CountedMatch, MatchBatch, Occurrence, Stage
from ..common.checkpoint import Checkpoint
from ..common.clock import SteadyClock
from ..common.storage import StoredData
from ..common.timer import DeadlineTimer
from ..const import DOMAIN
from ..matching.situations.stored import memory_key
from ..options import Options
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import log_step
from ..subscriptions.store import EventSubscriptionStore
from .buttons import Buttons
from .current import Present
from .inbox import Inbox
from .notification import FAILED, Notification
from .outboxes import Outboxes
from .progress import Progress
from .sender import NotificationSender
from .sidebar import Sidebar
from .status import SubscriptionStatus
from .targets import BUILT_IN, Targets, named_targets, targets_of

_LOGGER = logging.getLogger(__name__)

# So that a storm of messages does not hold the event loop.
_STARTS_PER_TURN = 25
_PHONE_SERVICE = "notify.mobile_app_"


def health_signal(subscription_id: str) -> str:
    """Return the dispatcher signal that is sent when a subscription's messages or alerts change."""
    return f"{DOMAIN}_health_{subscription_id}"


class DeliveryQueue:
    """Limits each subscription on its own, and sends each notification in its own task."""

    def __init__(
        self,
        hass: HomeAssistant,
        options: Options,
        store: EventSubscriptionStore,
        guard: LoopGuard,
        inbox: Inbox,
        checkpoint: Checkpoint,
    ) -> None:
        self._hass = hass
        self._options = options
        self._store = store
        self._checkpoint = checkpoint
        self._notifications: dict[Notification, asyncio.Task[None] | None] = {}
        self._tests: deque[float] = deque(maxlen=MESSAGES_PER_MINUTE)
        self._on_close: list[CALLBACK_TYPE] = []
        self.statuses: dict[str, SubscriptionStatus] = {}
        # The ids of the subscriptions whose latest message has not reached every target.
        self.failing: set[str] = set()
        self._restored: list[Notification] = []
        self._unstarted: deque[Notification] = deque()
        self._next_start: asyncio.Handle | None = None
        self.clock = SteadyClock()
        self._is_resumed = False
        # Hears of each message of matches, and gives its place in an alert's life.
        self.note_sent: Callable[[Subscription, MatchBatch], Occurrence | None] = lambda *_: None
        self._budget = PushBudget()
        self._targets = Targets(hass, guard)
        self._sidebar = Sidebar(hass, checkpoint, exposed_only=options.exposed_only)
        self.present = Present(hass, exposed_only=options.exposed_only)
        self.buttons = Buttons(hass, checkpoint)
        progress = Progress(inbox, checkpoint, self._on_error)
        self._outboxes = Outboxes(
            hass,
            options=options,
            present=self.present,
            targets=self._targets,
            sidebar=self._sidebar,
            buttons=self.buttons,
            progress=progress,
            targets_now=self._targets_now,
        )
        self.sender = NotificationSender(
            hass,
            options=options,
            guard=guard,
            inbox=inbox,
            outboxes=self._outboxes,
            progress=progress,
        )

    async def async_start(self) -> None:
        """Load the waiting messages. They are sent once Home Assistant has started."""
        self._checkpoint.restore(self._restore)
        self._checkpoint.add_part(self._as_stored)
        self._restored = list(self._notifications)
        self._drop_suspended()
        self._on_close = [
            *await self._sidebar.async_start(self._names_sidebar),
            self._store.async_add_listener(self._on_store_change),
            async_at_started(self._hass, self._resume),
        ]

    async def async_close(self) -> None:
        """Stop, and save what is waiting."""
        for undo in self._on_close:
            undo()
        for status in self.statuses.values():
            status.timer.set(None)
        if self._next_start:
            self._next_start.cancel()
        tasks = [*filter(None, self._notifications.values()), *self._outboxes.tasks]
        for task in tasks:
            task.cancel()
        if tasks:
            # For how long each has been tried.
            self._checkpoint.save_later()
            await asyncio.wait(tasks, timeout=5)

    @property
    def messages_under_way(self) -> int:
        """Return how many messages are being written or sent."""
        return len(self._notifications)

    @property
    def is_running(self) -> bool:
        """Tell whether a message would follow those of the last run, and be saved in this one."""
        return self._is_resumed and not self._hass.is_stopping

    def limiter_of(self, subscription: Subscription) -> RateLimiter:
        """Return a subscription's rate limiter."""
        return self._status_of(subscription).limiter

    def phones_of(self, subscription: Subscription) -> set[str]:
        """Return a key for each phone that a subscription pushes to."""
        phones = set()
        for target in self._targets_of(subscription):
            for member in self._targets.expand(target):
                # A phone's service is known by its name before the companion app has loaded.
                if (phone := self._targets.phone_of(member)) or member.startswith(_PHONE_SERVICE):
                    phones.add(phone or member)
        return phones

    def is_slowed(self, subscription: Subscription) -> bool:
        """Tell whether a subscription has used its share of a phone's daily pushes."""
        status = self.statuses.get(subscription.id)
        return status is not None and status.limiter.slowed_until(self.clock.now()) is not None

    @callback
    def receive(self, subscription: Subscription, match: Match, *, is_late: bool = False) -> None:
        """Send a match's message, or hold it back. A late one also tells the present value."""
        status = self._status_of(subscription)
        limiter, now = status.limiter, self.clock.now()
        if match.notice:
            # It is rare, and in the limiter it would take a match's place.
            notice = MatchBatch.of(CountedMatch.of(match))
            self._post(
                status, Notification.to(self._targets_of(subscription), subscription, notice)
            )
            return
        status.record_match(match)
        entities_waiting = limiter.entities_waiting
        if batch := limiter.offer(match, now):
            send = self._send_held if is_late else self._send_batch
            send(status, batch)
        else:
            held_by = limiter.why_held(match, now)
            log_step(_LOGGER, subscription, match.entity_id, "held back for later by %s", held_by)
            if limiter.entities_waiting > entities_waiting:
                self._checkpoint.save_soon()
            else:
                self._checkpoint.save_later()
        status.timer.set(limiter.next_due)

    def count(self, subscription: Subscription, match: Match) -> None:
        """Count a match that needs no message."""
        self._status_of(subscription).record_match(match)

    def pause(self, subscription: Subscription, until: float) -> None:
        """Hold a subscription's matches back until a time on `clock`."""
        status = self._status_of(subscription)
        status.limiter.pause(until)
        if self._is_resumed:
            status.timer.set(status.limiter.next_due)

    def rename(self, old_id: str, new_id: str) -> None:
        """Keep the messages under way with the alerts of a renamed entity."""
        for notification in self._notifications:
            if old_id in notification.batch.keys:
                notification.batch = notification.batch.renamed(old_id, new_id)
                self._checkpoint.save_soon()

    def send(self, subscription: Subscription, batch: MatchBatch, occurrence: Occurrence) -> None:
        """Send a reminder or an all-clear, for which the limiter has given room."""
        status = self._status_of(subscription)
        if occurrence.stage is Stage.REMINDER:
            batch = self.present.updated(subscription, batch)
        notification = Notification.to(self._targets_of(subscription), subscription, batch)
        notification.occurrence = occurrence
        self._post(status, notification)

    async def async_test(self, subscription: Subscription, match: Match) -> Notification | None:
        """Send a sample message and wait for the outcome. Returns None after too many."""
        now = self.clock.now()
        if len(self._tests) == MESSAGES_PER_MINUTE and now < self._tests[0] + 60:
            return None
        self._tests.append(now)
        targets = self._targets_of(subscription)
        notification = Notification.to(targets, subscription, MatchBatch.of(CountedMatch.of(match)))
        notification.is_test = True
        await asyncio.wait([self._start_task(notification)])
        return notification

    def _status_of(self, subscription: Subscription) -> SubscriptionStatus:
        key = subscription.id
        if (status := self.statuses.get(key)) is None:
            timer = DeadlineTimer(self._hass, partial(self._on_due, key), self.clock)
            allowance = Allowance(
                self._budget, key, lambda: self.phones_of(self.statuses[key].subscription)
            )
            status = self.statuses[key] = SubscriptionStatus(subscription, timer, allowance)
        return status

    @callback
    def _on_due(self, subscription_id: str, now: float) -> None:
        status = self.statuses[subscription_id]
        for batch in status.limiter.take_due(now):
            self._send_held(status, batch)
        status.timer.set(status.limiter.next_due)

    def _send_held(self, status: SubscriptionStatus, batch: MatchBatch) -> None:
        self._send_batch(status, self.present.updated(status.subscription, batch))

    def _targets_of(self, subscription: Subscription) -> list[str]:
        return targets_of(self._hass, subscription, self._options)

    def _names_sidebar(self, subscription_id: str) -> bool:
        subscription = self._store.subscriptions.get(subscription_id)
        return subscription is not None and BUILT_IN in named_targets(subscription, self._options)

    def _send_batch(self, status: SubscriptionStatus, batch: MatchBatch) -> None:
        targets = self._targets_of(status.subscription)
        notification = Notification.to(targets, status.subscription, batch)
        if not batch.is_digest:
            notification.earlier = status.earlier_times(batch.first_match)
        notification.occurrence = self.note_sent(status.subscription, batch)
        self._post(status, notification)

    def _post(self, status: SubscriptionStatus, notification: Notification) -> None:
        status.health.messages += 1
        self._start_soon(notification)
        self._checkpoint.save_soon()

    def _start_soon(self, notification: Notification) -> None:
        # Not at once: nothing of the sending may run inside the event that matched.
        self._notifications[notification] = None
        self._unstarted.append(notification)
        if self._next_start is None:
            self._next_start = self._hass.loop.call_soon(self._start_some)

    def _start_some(self) -> None:
        for _ in range(min(_STARTS_PER_TURN, len(self._unstarted))):
            self._start_task(self._unstarted.popleft())
        self._next_start = self._hass.loop.call_soon(self._start_some) if self._unstarted else None

    def _start_task(self, notification: Notification) -> asyncio.Task[None]:
        task = self._notifications[notification] = self._hass.async_create_background_task(
            self._async_deliver(notification), f"{DOMAIN} message", eager_start=False
        )
        return task

    async def _async_deliver(self, notification: Notification) -> None:
        async_dispatcher_send(self._hass, health_signal(notification.subscription.id))
        try:
            await self.sender.async_deliver(notification)
            self._set_failing(notification)
        finally:
            # One that was cancelled stays, to be saved.
            task = self._notifications.get(notification)
            if task is None or not task.cancelling():
                self._notifications.pop(notification, None)

    def _set_failing(self, notification: Notification) -> None:
        key = notification.subscription.id
        has_failed = any(outcome.startswith(FAILED) for outcome in notification.delivery.values())
        if (
            key in self.statuses
            and not notification.is_outdated
            and has_failed != (key in self.failing)
        ):
            self.failing ^= {key}
            self._checkpoint.save_later()
            async_dispatcher_send(self._hass, health_signal(key))

    def _on_error(self, notification: Notification, error: str) -> None:
        if subscription := self._store.subscriptions.get(notification.subscription.id):
            health = self._status_of(subscription).health
            health.last_error = error
            health.last_error_at = time.time()
            if notification.retrying:
                self._set_failing(notification)

    def _targets_now(self, notification: Notification) -> list[str]:
        subscription = self._store.subscriptions.get(notification.subscription.id)
        if subscription is None or _is_silenced(subscription):
            return []
        return self._targets_of(subscription)

    @callback
    def _resume(self, _hass: HomeAssistant) -> None:
        for notification in self._restored:
            self._start_soon(notification)
        self._restored = []
        self._is_resumed = True
        for status in self.statuses.values():
            self._apply_change(status, status.subscription)

    @callback
    def _on_store_change(self) -> None:
        self._drop_suspended()
        for subscription_id, status in list(self.statuses.items()):
            if (subscription := self._store.subscriptions.get(subscription_id)) is None:
                self.statuses.pop(subscription_id).timer.set(None)
                self.failing.discard(subscription_id)
                self._checkpoint.save_soon()
            elif subscription is not status.subscription:
                self._apply_change(status, subscription)

    def _drop_suspended(self) -> None:
        """Drop what is held back or under way for a suspended subscription, except a test."""
        suspended = self._store.suspended
        for subscription_id, status in self.statuses.items():
            if subscription_id in suspended and status.limiter.take_all():
                status.timer.set(None)
                self._checkpoint.save_soon()
        dropped = [
            item
            for item in self._notifications
            if item.subscription.id in suspended and not item.is_test
        ]
        for notification in dropped:
            if task := self._notifications.pop(notification):
                task.cancel()
            self._outboxes.withdraw(notification)
        if dropped:
            self._restored = [item for item in self._restored if item in self._notifications]
            self._unstarted = deque(item for item in self._unstarted if item in self._notifications)
            self._checkpoint.save_soon()

    def _apply_change(self, status: SubscriptionStatus, subscription: Subscription) -> None:
        if _is_silenced(subscription):
            if status.limiter.take_all():
                log_step(
                    _LOGGER, subscription, None, "disabled, so its held-back matches are dropped"
                )
                self._checkpoint.save_soon()
        # Held-back matches go out first, or they would be worded with the new conditions.
        elif not self._words_alike(status, subscription) and (held := status.limiter.take_all()):
            self._send_held(status, held)
        status.subscription = subscription
        status.limiter.follow(subscription)
        status.timer.set(status.limiter.next_due)

    def _words_alike(self, status: SubscriptionStatus, subscription: Subscription) -> bool:
        """Tell whether what waits may stay through an edit. A snooze outlasts a new filter."""
        if subscription.has_same_conditions(status.subscription):
            return True
        is_snoozed = status.limiter.is_paused(self.clock.now())
        return is_snoozed and memory_key(subscription) == memory_key(status.subscription)

    def _as_stored(self) -> StoredData:
        now = self.clock.now()
        return {
            "clock": self.clock.as_stored(),
            "pushes": self._budget.as_stored(now),
            "spent_days": self._targets.spent_days.as_stored(),
            "letters": [notification.as_stored() for notification in self._notifications],
            "channels": {key: status.as_stored(now) for key, status in self.statuses.items()},
            "failing": sorted(self.failing),
            "model_calls": list(self.sender.ai_task.calls),
        }

    def _restore(self, stored: StoredData) -> None:
        if "clock" in stored:
            self.clock.restore(stored["clock"])
        self._budget.restore(stored.get("pushes", {}))
        self._targets.spent_days.restore(stored.get("spent_days", {}))
        self._notifications = dict.fromkeys(map(Notification.from_stored, stored["letters"]))
        self.sender.ai_task.calls.extend(map(float, stored["model_calls"]))
        for subscription_id, status in stored["channels"].items():
            if subscription := self._store.subscriptions.get(subscription_id):
                self._status_of(subscription).restore(status)
        self.failing = self.statuses.keys() & stored.get("failing", ())


def _is_silenced(subscription: Subscription) -> bool:
    """Tell whether a user has disabled it. One that has finished by itself still sends."""
    return not (subscription.enabled or subscription.once or subscription.has_expired(time.time()))
