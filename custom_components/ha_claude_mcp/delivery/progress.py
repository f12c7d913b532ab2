"""Passes what happens to a message on to the inbox, its watch, the checkpoint and the log."""

from collections.abc import Mapping
import logging
import time

from homeassistant.core import HomeAssistant
from homeassistant.helpers.dispatcher import async_dispatcher_send

from ..common.checkpoint import Checkpoint
from ..subscriptions.reasons import log_step
from ..watching.watch import Watch, health_signal
from .inbox import Inbox
from .notification import Notification

_LOGGER = logging.getLogger(__name__)


class Progress:
    """Decides how soon each step has to be on disk."""

    def __init__(
        self,
        hass: HomeAssistant,
        inbox: Inbox,
        checkpoint: Checkpoint,
        watches: Mapping[str, Watch],
    ) -> None:
        self._hass = hass
        self._inbox = inbox
        self._checkpoint = checkpoint
        self._watches = watches
        # The targets, and the model, whose failure has been logged.
        self._failing: set[str] = set()

    def record_change(self, notification: Notification) -> None:
        """Record a step that does no harm if a crash makes it happen again."""
        if notification.inbox_id is not None:
            self._inbox.set_delivery(notification.inbox_id, notification)
        notification.changed.set()
        self._checkpoint.save_soon()

    def record_outcome(self, notification: Notification) -> None:
        """Record that a target needs no more attempts."""
        self.record_change(notification)
        # Otherwise the inbox entry is next, and one write covers both.
        if notification.waiting or notification.inbox_id is not None:
            self._checkpoint.save_now()

    def record_error(self, notification: Notification, action: str, error: str) -> None:
        """Record that a target or the model has failed."""
        if action not in self._failing:  # Once, until it has worked again.
            self._failing.add(action)
            _LOGGER.warning("%s", error)
        notification.errors.append(error)
        if watch := self._watches.get(notification.subscription.id):
            watch.note_error(error, time.time())
        if notification.retrying:
            self.record_standing(notification)
        self.record_change(notification)

    def record_standing(self, notification: Notification) -> None:
        """Record whether a subscription's latest message has reached every target."""
        watch = self._watches.get(notification.subscription.id)
        if (
            watch
            and not notification.is_outdated
            and watch.note_outcome(is_failing=notification.has_failed)
        ):
            async_dispatcher_send(self._hass, health_signal(watch.subscription.id))

    def record_working(self, action: str) -> None:
        """Record that a target or the model has worked."""
        if action in self._failing:
            self._failing.remove(action)
            _LOGGER.info("%s works again", action)


def log_sending(logger: logging.Logger, notification: Notification, step: str, target: str) -> None:
    """Write a debug line about a message and one of its targets."""
    entity_id = notification.batch.first_match.entity_id
    log_step(logger, notification.subscription, entity_id, step, target)
