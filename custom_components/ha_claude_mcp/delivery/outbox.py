"""The messages that wait for one target: when each is tried, and in what order."""

import asyncio
from contextlib import suppress
import logging
from typing import Protocol

from ..common.text import Text
from .calls import CallFailedError, RateLimitedError
from .notification import Notification

_LOGGER = logging.getLogger(__name__)

_UNEXPECTED = Text("delivery.unexpected")
# Every half minute for an hour, and every minute for five more. The last is repeated.
RETRY_SECONDS = (2, 5, 10, 20, *[30] * 120, *[60] * 300, 300)
# Where a target that is at its limit stays. It is not asked, so waiting longer spares nothing.
_LIMITED_RETRY = RETRY_SECONDS.index(30)
# From this retry on, a failure is more than a hiccup.
_REPORTED_RETRY = 2
# The pauses between the pushes of one wave of drop-outs. The last is repeated.
_GATHER_SECONDS = (5, 15)


class Transport(Protocol):
    """Makes an outbox's attempts, and takes out of it what needs no more."""

    def review(self, outbox: Outbox) -> None:
        """Take out what is not to be tried at this target any more."""

    async def async_attempt(self, outbox: Outbox, notifications: list[Notification]) -> None:
        """Send some messages as one. Raises CallFailedError."""

    def report_failure(self, outbox: Outbox) -> None:
        """Make known that the messages in an outbox have not arrived."""


class Outbox:
    """Sends the oldest first, so that "closed" does not overtake "opened"."""

    def __init__(self, target: str, transport: Transport, *, gathers: bool) -> None:
        self.target = target
        self._transport = transport
        # Whether all that waits goes as one push.
        self.gathers = gathers
        # Oldest first, each with the number of the attempt that last tried it.
        self.waiting: dict[Notification, int] = {}
        self.last_error: str | None = None
        self._attempts = 0
        self._retries = 0
        self._wake = asyncio.Event()

    def add(self, notification: Notification) -> None:
        """Take a message."""
        self.waiting[notification] = 0
        if not self.gathers:
            self.hurry()

    def hurry(self) -> None:
        """End the current pause."""
        self._wake.set()

    async def async_run(self) -> None:
        """Send until nothing waits."""
        pushes = 0
        while True:
            self._wake.clear()
            self._transport.review(self)
            if not self.waiting:
                return
            waiting = list(self.waiting)
            if not await self._async_try(waiting if self.gathers else waiting[:1]):
                await self._async_back_off()
                continue
            self._retries = 0
            self.last_error = None
            if self.gathers:
                await self._async_pause(_GATHER_SECONDS, pushes)
                pushes += 1

    async def _async_back_off(self) -> None:
        if self._retries >= _REPORTED_RETRY:
            if not self.gathers:
                # First, so that no alert's message overtakes another of the same alert.
                self._transport.review(self)
                await self._async_try_the_others()
            self._transport.report_failure(self)
        if self.waiting and await self._async_pause(RETRY_SECONDS, self._retries):
            self._retries += 1

    async def _async_try_the_others(self) -> None:
        """Go past the oldest, because the target may refuse only that text."""
        for notification in sorted(list(self.waiting)[1:], key=self.waiting.__getitem__):
            if notification in self.waiting and not await self._async_try([notification]):
                return

    async def _async_try(self, notifications: list[Notification]) -> bool:
        self._attempts += 1
        self.waiting.update(dict.fromkeys(notifications, self._attempts))
        try:
            await self._transport.async_attempt(self, notifications)
        except CallFailedError as err:
            self.last_error = str(err)
            if isinstance(err, RateLimitedError):
                self._retries = _LIMITED_RETRY
            return False
        except Exception:  # An outbox that died would hold back every later message.
            if self.last_error != _UNEXPECTED:
                _LOGGER.exception("Unexpected error in sending to %r", self.target)
            self.last_error = _UNEXPECTED
            return False
        return True

    async def _async_pause(self, pauses: tuple[int, ...], step: int) -> bool:
        """Wait, and return whether the pause ran to its end."""
        with suppress(TimeoutError):
            async with asyncio.timeout(pauses[min(step, len(pauses) - 1)]):
                await self._wake.wait()
                return False
        return True
