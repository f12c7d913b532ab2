"""One file for what has been told and what waits to be sent, so that a crash cannot part them."""

import asyncio
from collections.abc import Callable
from datetime import datetime
import logging
from typing import Protocol

from homeassistant.const import EVENT_HOMEASSISTANT_FINAL_WRITE
from homeassistant.core import CALLBACK_TYPE, Event, HassJob, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.event import async_call_later

from .codec import DAMAGE
from .storage import FileFormat, MigratingStore, StoredData

_LOGGER = logging.getLogger(__name__)

SOON_SECONDS = 1
LATER_SECONDS = 900
# In a storm, this is the least time from one write to the next.
_PAUSE_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 16


class Saver(Protocol):
    """How soon a change has to be on disk."""

    def save_now(self) -> None:
        """Write as soon as the event that is being handled is over."""

    def save_soon(self) -> None:
        """Write within a second."""

    def save_later(self) -> None:
        """Write within a quarter of an hour."""


class Checkpoint:
    """Writes all its parts at once, as early as the most urgent request asks."""

    def __init__(self, hass: HomeAssistant, file_format: FileFormat) -> None:
        self._hass = hass
        self._store = MigratingStore(hass, file_format)
        self._parts: list[Callable[[], StoredData]] = []
        self._lock = asyncio.Lock()
        self._is_changed = False
        self._may_write = False
        self._last_write = -_PAUSE_SECONDS
        self._due: float | None = None
        self._cancel_timer: CALLBACK_TYPE | None = None
        self._stop_listening: CALLBACK_TYPE | None = None
        self._retry_seconds = SOON_SECONDS
        self.stored: StoredData = {}
        # Called when writes begin to fail, and when they work again.
        self.on_write_error: CALLBACK_TYPE = lambda: None

    @property
    def write_error(self) -> str | None:
        """Return why the latest write failed, if it did."""
        return self._store.write_error

    async def async_load(self) -> None:
        """Read what the last run saved. A bad file is logged, so that alerts still go out."""
        try:
            self.stored = await self._store.async_load() or {}
        except (HomeAssistantError, OSError) as err:
            _LOGGER.warning("%s cannot be read, and is left as it is: %s", self._store.key, err)
            return
        except DAMAGE as err:
            self._log_damage(err)
        self._may_write = True
        self._stop_listening = self._hass.bus.async_listen(
            EVENT_HOMEASSISTANT_FINAL_WRITE, self._async_on_final_write
        )

    def restore(self, read: Callable[[StoredData], None]) -> None:
        """Pass what the last run saved, if anything, to `read`. Damage is logged."""
        try:
            if self.stored:
                read(self.stored)
        except DAMAGE as err:
            self._log_damage(err)

    def add_part(self, get_data: Callable[[], StoredData]) -> None:
        """Store the keys that `get_data` returns with every write."""
        self._parts.append(get_data)

    @callback
    def save_now(self) -> None:
        """Write as soon as the event that is being handled is over."""
        self._save_within(max(0, self._last_write + _PAUSE_SECONDS - self._hass.loop.time()))

    @callback
    def save_soon(self) -> None:
        """Write within a second."""
        self._save_within(SOON_SECONDS)

    @callback
    def save_later(self) -> None:
        """Write within a quarter of an hour, to spare SD cards."""
        self._save_within(LATER_SECONDS)

    async def async_flush(self) -> bool:
        """Write every change so far, and tell whether that worked. If not, it is tried again."""
        async with self._lock:
            self._clear_timer()
            if not (self._is_changed and self._may_write):
                return True
            self._is_changed = False
            self._last_write = self._hass.loop.time()
            data: StoredData = {}
            for get_data in self._parts:
                data |= get_data()
            earlier_error = self.write_error
            if is_written := await self._store.async_write(data):
                self._retry_seconds = SOON_SECONDS
            else:
                self._save_within(self._retry_seconds)
                self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)
            if bool(self.write_error) != bool(earlier_error):
                self.on_write_error()
            return is_written

    async def async_close(self) -> None:
        """Write any change now, and stop writing."""
        await self.async_flush()
        self._may_write = False
        self._clear_timer()
        if self._stop_listening:
            self._stop_listening()
            self._stop_listening = None

    def _save_within(self, seconds: float) -> None:
        self._is_changed = True
        due = self._hass.loop.time() + seconds
        if self._may_write and (self._due is None or due < self._due):
            self._clear_timer()
            self._due = due
            job = HassJob(self._async_on_time, cancel_on_shutdown=True)
            self._cancel_timer = async_call_later(self._hass, seconds, job)

    def _clear_timer(self) -> None:
        if self._cancel_timer:
            self._cancel_timer()
        self._due = self._cancel_timer = None

    async def _async_on_time(self, _now: datetime) -> None:
        await self.async_flush()

    async def _async_on_final_write(self, _event: Event) -> None:
        # A write while Home Assistant stops is put off until now, and would hold older data.
        # It must go first: core logs an error if a write cancels it while this event is firing.
        await asyncio.sleep(0)
        self._is_changed = True
        await self.async_flush()

    def _log_damage(self, error: Exception) -> None:
        _LOGGER.warning("%s is damaged, and starts afresh: %r", self._store.key, error)
