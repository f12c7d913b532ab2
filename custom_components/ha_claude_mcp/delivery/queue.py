"""Takes every message, and keeps what is waiting across reloads and restarts."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
import logging
import time

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.start import async_at_started

from ..alerts.limits import MESSAGES_PER_MINUTE
from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..alerts.message import CountedMatch, MatchBatch, Message
from ..common.checkpoint import Checkpoint
from ..common.storage import StoredData
from ..const import DOMAIN
from ..home.phones import PHONE_SERVICE
from ..options import Options
from ..subscriptions.models import Subscription
from ..subscriptions.store import EventSubscriptionStore
from ..watching.supervisor import health_signal
from ..watching.watch import Watch
from .buttons import Buttons
from .calls import CallFailedError
from .current import Present
from .inbox import Inbox
from .notification import FAILED, Notification
from .outboxes import Outboxes
from .payload import tag_key
from .progress import Progress
from .sender import NotificationSender
from .sidebar import Sidebar
from .targets import BUILT_IN, Targets, named_targets, targets_of

_LOGGER = logging.getLogger(__name__)

# So that a storm of messages does not hold the event loop.
_STARTS_PER_TURN = 25
# For how long taking a message back waits for one that is still on its way.
_TAKE_BACK_SECONDS = 60


class DeliveryQueue:
    """Sends each notification in its own task."""

    def __init__(
        self,
        hass: HomeAssistant,
        options: Options,
        store: EventSubscriptionStore,
        guard: LoopGuard,
        inbox: Inbox,
        checkpoint: Checkpoint,
        watches: Mapping[str, Watch],
    ) -> None:
        self._hass = hass
        self._options = options
        self._store = store
        self._checkpoint = checkpoint
        self._notifications: dict[Notification, asyncio.Task[None] | None] = {}
        self._tests: deque[float] = deque(maxlen=MESSAGES_PER_MINUTE)
        self._on_close: list[CALLBACK_TYPE] = []
        self._watches = watches
        self._taking_back: set[asyncio.Task[None]] = set()
        self._restored: list[Notification] = []
        self._unstarted: deque[Notification] = deque()
        self._next_start: asyncio.Handle | None = None
        # Is told each subscription whose health a message has changed.
        self.on_health: Callable[[Subscription], None] = lambda _subscription: None
        self._targets = Targets(hass, guard)
        self._sidebar = Sidebar(hass, checkpoint, exposed_only=options.exposed_only)
        self.present = Present(watches)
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
            self._store.async_add_listener(self._drop_suspended),
            async_at_started(self._hass, self._resume),
        ]

    async def async_close(self) -> None:
        """Stop, and save what is waiting."""
        for undo in self._on_close:
            undo()
        if self._next_start:
            self._next_start.cancel()
        tasks = [*filter(None, self._notifications.values()), *self._outboxes.tasks]
        tasks += self._taking_back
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

    def phones_of(self, subscription: Subscription) -> set[str]:
        """Return a key for each phone that a subscription pushes to."""
        phones = set()
        for target in self._targets_of(subscription):
            for member in self._targets.expand(target):
                # A phone's service is known by its name before the companion app has loaded.
                if (phone := self._targets.phone_of(member)) or member.startswith(PHONE_SERVICE):
                    phones.add(phone or member)
        return phones

    def send(self, message: Message) -> None:
        """Start sending a message."""
        subscription = message.subscription
        notification = Notification.to(self._targets_of(subscription), subscription, message.batch)
        notification.occurrence, notification.earlier = message.occurrence, message.earlier
        self._start_soon(notification)
        self._checkpoint.save_soon()

    def take_back(self, subscription: Subscription, tags: list[str]) -> None:
        """Remove an alert's messages from the sidebar and from phones."""
        under_way = [
            item for item in self._notifications if item.occurrence and item.occurrence.tag in tags
        ]
        task = self._hass.async_create_background_task(
            self._async_take_back(subscription, tags, under_way), f"{DOMAIN} take back"
        )
        self._taking_back.add(task)
        task.add_done_callback(self._taking_back.discard)

    async def _async_take_back(
        self, subscription: Subscription, tags: list[str], under_way: list[Notification]
    ) -> None:
        for notification in under_way:
            await notification.async_wait_until(notification.is_finished, _TAKE_BACK_SECONDS)
        keys = [tag_key(subscription.id, tag) for tag in tags]
        for key in keys:
            self._sidebar.dismiss(key)
        for target in self._targets_of(subscription):
            for member in self._targets.expand(target):
                with suppress(CallFailedError):
                    for key in keys:
                        await self._targets.async_clear(member, key, subscription.id)

    def rename(self, old_id: str, new_id: str) -> None:
        """Keep the messages under way with the alerts of a renamed entity."""
        for notification in self._notifications:
            if old_id in notification.batch.keys:
                notification.batch = notification.batch.renamed(old_id, new_id)
                self._checkpoint.save_soon()

    async def async_test(self, subscription: Subscription, match: Match) -> Notification | None:
        """Send a sample message and wait for the outcome. Returns None after too many."""
        now = time.monotonic()
        if len(self._tests) == MESSAGES_PER_MINUTE and now < self._tests[0] + 60:
            return None
        self._tests.append(now)
        targets = self._targets_of(subscription)
        notification = Notification.to(targets, subscription, MatchBatch.of(CountedMatch.of(match)))
        notification.is_test = True
        await asyncio.wait([self._start_task(notification)])
        return notification

    def _targets_of(self, subscription: Subscription) -> list[str]:
        return targets_of(self._hass, subscription, self._options)

    def _names_sidebar(self, subscription_id: str) -> bool:
        subscription = self._store.subscriptions.get(subscription_id)
        return subscription is not None and BUILT_IN in named_targets(subscription, self._options)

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
        watch = self._watches.get(notification.subscription.id)
        has_failed = any(outcome.startswith(FAILED) for outcome in notification.delivery.values())
        if watch and not notification.is_outdated and has_failed != watch.health.is_failing:
            watch.health.is_failing = has_failed
            self.on_health(watch.subscription)

    def _on_error(self, notification: Notification, error: str) -> None:
        if watch := self._watches.get(notification.subscription.id):
            watch.health.last_error, watch.health.last_error_at = error, time.time()
            self.on_health(watch.subscription)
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

    def _drop_suspended(self) -> None:
        """Drop what is under way for a suspended subscription, except a test."""
        suspended = self._store.suspended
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

    def _as_stored(self) -> StoredData:
        return {
            "spent_days": self._targets.spent_days.as_stored(),
            "letters": [notification.as_stored() for notification in self._notifications],
            "model_calls": list(self.sender.ai_task.calls),
        }

    def _restore(self, stored: StoredData) -> None:
        self._targets.spent_days.restore(stored.get("spent_days", {}))
        self._notifications = dict.fromkeys(map(Notification.from_stored, stored["letters"]))
        self.sender.ai_task.calls.extend(map(float, stored["model_calls"]))


def _is_silenced(subscription: Subscription) -> bool:
    """Tell whether a user has disabled it. One that has finished by itself still sends."""
    return not (subscription.enabled or subscription.once or subscription.has_expired(time.time()))
