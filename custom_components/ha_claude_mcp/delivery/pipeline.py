"""Takes each message through the stages of delivery, and keeps it across reloads and restarts.

A message is written, posted to an outbox for each target, published to the inbox and the bus, and
shown in the sidebar if it has not arrived. Each stage notes its result in the notification, so
that a later run can take it through them all again.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
import time
from typing import NamedTuple

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.start import async_at_started

from ..alerts.limits import MESSAGES_PER_MINUTE
from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..alerts.message import FIRST_TOLD, Audience, CountedMatch, MatchBatch, Message
from ..common.checkpoint import Checkpoint
from ..common.storage import StoredData
from ..const import DOMAIN
from ..options import Options
from ..subscriptions.models import Subscription
from ..subscriptions.store import EventSubscriptionStore
from ..watching.watch import Watch, health_signal
from .buttons import Buttons
from .calls import CallFailedError
from .inbox import Inbox
from .notification import Notification
from .outboxes import Outboxes
from .payload import tag_key
from .present import Present
from .progress import Progress
from .publisher import Publisher
from .routing import Routing
from .sidebar import Sidebar
from .targets import Targets
from .writer import Writer

# So that a storm of messages does not hold the event loop.
_STARTS_PER_TURN = 25
# For how long taking a message back waits for one that is still on its way.
_TAKE_BACK_SECONDS = 60


class _Stage(NamedTuple):
    run: Callable[[Notification], Awaitable[None]]
    # A message enters it only when its subscription's previous one has left it.
    keeps_order: bool = False


class Pipeline:
    """Runs each message in a task of its own, so that a slow one delays no other subscription."""

    def __init__(
        self,
        hass: HomeAssistant,
        *,
        options: Options,
        store: EventSubscriptionStore,
        guard: LoopGuard,
        inbox: Inbox,
        checkpoint: Checkpoint,
        watches: Mapping[str, Watch],
    ) -> None:
        self._hass = hass
        self._store = store
        self._checkpoint = checkpoint
        self._targets = Targets(hass, guard)
        self._routing = Routing(hass, options, store)
        self.sidebar = Sidebar(hass, checkpoint, exposed_only=options.exposed_only)
        self._progress = Progress(hass, inbox, checkpoint, watches)
        self._present = Present(hass, watches)
        self.buttons = Buttons(hass, checkpoint)
        self.writer = Writer(hass, options, guard, self._progress)
        self._outboxes = Outboxes(
            hass,
            routing=self._routing,
            present=self._present,
            targets=self._targets,
            sidebar=self.sidebar,
            buttons=self.buttons,
            progress=self._progress,
        )
        publisher = Publisher(hass, guard, inbox, checkpoint)
        self._stages = (
            _Stage(self.writer.async_write),
            _Stage(self._outboxes.async_post, keeps_order=True),
            _Stage(publisher.async_wait_for_answers),
            _Stage(publisher.async_publish, keeps_order=True),
            _Stage(self._outboxes.async_fall_back),
        )
        self._under_way: dict[Notification, asyncio.Task[None] | None] = {}
        # By subscription id: for its latest message, an event for having left each stage.
        self._latest: dict[str, list[asyncio.Event]] = {}
        self._restored: list[Notification] = []
        self._unstarted: deque[Notification] = deque()
        self._next_start: asyncio.Handle | None = None
        self._taking_back: set[asyncio.Task[None]] = set()
        self._tests: deque[float] = deque(maxlen=MESSAGES_PER_MINUTE)
        self._on_close: list[CALLBACK_TYPE] = []

    async def async_start(self) -> None:
        """Load the waiting messages. They are sent once Home Assistant has started."""
        self._checkpoint.restore(self._restore)
        self._checkpoint.add_part(self._as_stored)
        self._mute_suspended()
        self._restored = list(self._under_way)
        self._on_close = [
            *await self.sidebar.async_start(),
            self._store.async_add_listener(self._mute_suspended),
            async_at_started(self._hass, self._resume),
        ]

    async def async_close(self) -> None:
        """Stop, and save what is waiting."""
        for undo in self._on_close:
            undo()
        if self._next_start:
            self._next_start.cancel()
        tasks = [*filter(None, self._under_way.values()), *self._outboxes.tasks, *self._taking_back]
        for task in tasks:
            task.cancel()
        if tasks:
            # For how long each has been tried.
            self._checkpoint.save_later()
            await asyncio.wait(tasks, timeout=5)

    @property
    def messages_under_way(self) -> int:
        """Return how many messages are being written or sent."""
        return len(self._under_way)

    def phones_of(self, subscription: Subscription, audience: Audience = FIRST_TOLD) -> set[str]:
        """Return a key for each phone of some of a subscription's recipients."""
        return self._routing.phones_of(subscription, audience)

    def send(self, message: Message) -> Audience:
        """Start sending a message, and return whom it goes to."""
        # The last run's messages would otherwise have the last word.
        self._resume(self._hass, message.subscription.id)
        self._start_soon(notification := self._routing.notification_of(message))
        self._checkpoint.save_soon()
        return notification.audience

    async def async_test(self, subscription: Subscription, match: Match) -> Notification | None:
        """Send a sample message and wait for the outcome. Returns None after too many."""
        now = time.monotonic()
        if len(self._tests) == MESSAGES_PER_MINUTE and now < self._tests[0] + 60:
            return None
        self._tests.append(now)
        message = Message(subscription, MatchBatch.of(CountedMatch.of(match)))
        notification = self._routing.notification_of(message)
        notification.is_test = True
        await asyncio.wait([self._start_task(notification)])
        return notification

    def take_back(self, subscription: Subscription, tags: list[str], audience: Audience) -> None:
        """Remove an alert's messages from the sidebar and from phones."""
        task = self._hass.async_create_background_task(
            self._async_take_back(subscription, tags, audience), f"{DOMAIN} take back"
        )
        self._taking_back.add(task)
        task.add_done_callback(self._taking_back.discard)

    def rename(self, old_id: str, new_id: str) -> None:
        """Keep the messages under way with a renamed entity or target."""
        for notification in self._under_way:
            if old_id in (*notification.batch.keys, *notification.audience.targets):
                notification.batch = notification.batch.renamed(old_id, new_id)
                notification.audience = notification.audience.renamed(old_id, new_id)
                self._checkpoint.save_soon()

    @callback
    def _resume(self, _hass: HomeAssistant, only_of: str | None = None) -> None:
        """Start the last run's messages, or those of one subscription."""
        restored, self._restored = self._restored, []
        for notification in restored:
            if only_of not in (None, notification.subscription.id):
                self._restored.append(notification)
            elif notification in self._under_way:
                self._start_soon(notification)

    def _start_soon(self, notification: Notification) -> None:
        # Not at once: nothing of the sending may run inside the event that matched.
        self._under_way[notification] = None
        self._unstarted.append(notification)
        if self._next_start is None:
            self._next_start = self._hass.loop.call_soon(self._start_some)

    def _start_some(self) -> None:
        for _ in range(min(_STARTS_PER_TURN, len(self._unstarted))):
            if (notification := self._unstarted.popleft()) in self._under_way:
                self._start_task(notification)
        self._next_start = self._hass.loop.call_soon(self._start_some) if self._unstarted else None

    def _start_task(self, notification: Notification) -> asyncio.Task[None]:
        task = self._under_way[notification] = self._hass.async_create_background_task(
            self._async_deliver(notification), f"{DOMAIN} message", eager_start=False
        )
        return task

    async def _async_deliver(self, notification: Notification) -> None:
        async_dispatcher_send(self._hass, health_signal(notification.subscription.id))
        try:
            await self._async_pass_stages(notification)
            await notification.async_wait_until(notification.is_finished, seconds=None)
            self._progress.record_standing(notification)
        finally:
            # One that was cancelled stays, to be saved.
            task = self._under_way.get(notification)
            if task is None or not task.cancelling():
                self._under_way.pop(notification, None)

    async def _async_pass_stages(self, notification: Notification) -> None:
        key = notification.subscription.id
        previous = self._latest.get(key)
        left = self._latest[key] = [asyncio.Event() for _ in self._stages]
        try:
            for index, stage in enumerate(self._stages):
                if previous and stage.keeps_order:
                    await previous[index].wait()
                await stage.run(notification)
                left[index].set()
        finally:
            for event in left:
                event.set()
            if self._latest.get(key) is left:
                del self._latest[key]

    async def _async_take_back(
        self, subscription: Subscription, tags: list[str], audience: Audience
    ) -> None:
        tagged = [it for it in self._under_way if it.occurrence and it.occurrence.tag in tags]
        for notification in tagged:
            await notification.async_wait_until(notification.is_finished, _TAKE_BACK_SECONDS)
        for tag in tags:
            # An alert that has begun again since has the same tag, and its message must stay.
            if self._present.is_alerting(subscription.id, tag):
                continue
            self.sidebar.dismiss(key := tag_key(subscription.id, tag))
            for target in self._routing.members_of(subscription, audience):
                with suppress(CallFailedError):
                    await self._targets.async_clear(target, key, subscription.id)

    @callback
    def _mute_suspended(self) -> None:
        """Drop what is under way for a suspended subscription, except a test."""
        for notification in list(self._under_way):
            if notification.subscription.id in self._store.suspended and not notification.is_test:
                if task := self._under_way.pop(notification):
                    task.cancel()
                self._outboxes.withdraw(notification)
                self._checkpoint.save_soon()

    def _as_stored(self) -> StoredData:
        return {
            "spent_days": self._targets.spent_days.as_stored(),
            "letters": [notification.as_stored() for notification in self._under_way],
            "model_calls": list(self.writer.calls),
        }

    def _restore(self, stored: StoredData) -> None:
        self._targets.spent_days.restore(stored.get("spent_days", {}))
        self._under_way = dict.fromkeys(map(Notification.from_stored, stored["letters"]))
        self.writer.calls.extend(map(float, stored["model_calls"]))
