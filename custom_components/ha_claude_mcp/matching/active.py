"""Which subscriptions are active: enabled, and not suspended, expired or used up by `once`."""

import asyncio
from collections.abc import Callable
import logging
import time

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.debounce import Debouncer

from ..common.checkpoint import Checkpoint
from ..common.errors import RefusedError
from ..common.timer import DeadlineTimer
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason, log_step
from ..subscriptions.store import EventSubscriptionStore

_LOGGER = logging.getLogger(__name__)

_RETRY_SECONDS = 60


class ActiveSubscriptions:
    """Follows the store, and disables the subscriptions that have finished."""

    def __init__(
        self,
        hass: HomeAssistant,
        store: EventSubscriptionStore,
        checkpoint: Checkpoint,
        on_change: Callable[[list[Subscription]], None],
    ) -> None:
        self._store = store
        self._checkpoint = checkpoint
        self._on_change = on_change
        self._subscriptions: dict[str, Subscription] = {}
        self._suspended = store.suspended
        # Expired or used up, but still enabled in the file: the id, and its updatedAt.
        self.finished: dict[str, str] = {}
        self._timer = DeadlineTimer(hass, self._refresh)
        self._debouncer = Debouncer(
            hass, _LOGGER, cooldown=0, immediate=True, function=self._async_disable_finished
        )
        self._stop_following: CALLBACK_TYPE | None = None

    @callback
    def start(self) -> None:
        """Report the active subscriptions now, and after each change."""
        self._stop_following = self._store.async_add_listener(lambda: self._refresh(time.time()))
        self._refresh(time.time())

    @callback
    def stop(self) -> None:
        """Stop following the store."""
        if self._stop_following:
            self._stop_following()
            self._stop_following = None
        self._timer.set(None)
        self._debouncer.async_shutdown()

    def why_inactive(self, subscription: Subscription, now: float) -> Reason | None:
        """Return why a subscription may not match, or None if it may."""
        if subscription.has_expired(now):
            return Reason.EXPIRED
        if not subscription.enabled:
            return Reason.DISABLED
        if subscription.id in self._store.suspended:
            return Reason.SUSPENDED
        if subscription.id in self.finished:
            return Reason.ALREADY_FIRED
        return None

    @callback
    def finish(self, subscription: Subscription) -> None:
        """Silence a subscription that fires once, and disable it in the file soon."""
        self.finished[subscription.id] = subscription.updated_at
        self._checkpoint.save_now()
        self._debouncer.async_schedule_call()

    @callback
    def _refresh(self, now: float) -> None:
        self._read_store(now)
        if self.finished:
            self._debouncer.async_schedule_call()

    def _read_store(self, now: float) -> None:
        """Report the active subscriptions, and set the timer for the next expiry or retry."""
        previous = self._subscriptions
        self._subscriptions = dict(self._store.subscriptions)
        was_suspended, self._suspended = self._suspended, self._store.suspended
        self.finished = {
            subscription.id: subscription.updated_at
            for subscription in self._subscriptions.values()
            if self._has_finished(subscription, now)
        }
        active = []
        for subscription in self._subscriptions.values():
            reason = self.why_inactive(subscription, now)
            if reason is None:
                active.append(subscription)
            key = subscription.id
            is_toggled = (key in was_suspended) != (key in self._suspended)
            if is_toggled or subscription is not previous.get(key):
                text = f"not listening: {reason}" if reason else "listening"
                log_step(_LOGGER, subscription, None, text)
        self._on_change(active)
        deadlines = [
            subscription.expiry for subscription in active if subscription.expiry is not None
        ]
        if self.finished:
            deadlines.append(now + _RETRY_SECONDS)
        self._timer.set(min(deadlines, default=None))

    def _has_finished(self, subscription: Subscription, now: float) -> bool:
        has_fired = self.finished.get(subscription.id) == subscription.updated_at
        return subscription.enabled and (has_fired or subscription.has_expired(now))

    async def _async_disable_finished(self) -> None:
        # This may start inside the event that matched, and a checkpoint must hold all of that.
        await asyncio.sleep(0)
        tried: dict[str, str] = {}
        try:
            # The debouncer drops a call that comes while this runs, so look again after a save.
            while self.finished.items() - tried.items():
                tried = dict(self.finished)
                # The message goes to disk first, or a crash would spend it for nothing.
                await self._checkpoint.async_flush()
                await self._store.async_retire(tried)
        except RefusedError as err:
            _LOGGER.debug("A finished subscription could not be disabled yet: %s", err)
        if self.finished and self._stop_following:
            self._read_store(time.time())  # Sets the timer for the next try.
