"""One file for what has been told and what waits to be sent, so that a crash cannot part them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol

from homeassistant.const import EVENT_HOMEASSISTANT_FINAL_WRITE
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback

from ..const import DOMAIN
from .clock import Moment, SteadyClock
from .storage import FileFormat, GuardedFile, StoredData
from .timer import DeadlineTimer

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
        self._file = GuardedFile(hass, file_format)
        self._clock = SteadyClock()
        self._timer = DeadlineTimer(hass, self._clock, self._on_time)
        self._parts: list[Callable[[], StoredData]] = []
        self._preparations: list[Callable[[], Awaitable[None]]] = []
        self._lock = asyncio.Lock()
        self._is_changed = False
        self._may_write = False
        self._last_write = -_PAUSE_SECONDS
        self._due: float | None = None
        self._stop_listening: CALLBACK_TYPE | None = None
        self._retry_seconds = SOON_SECONDS
        self.stored: StoredData = {}
        # Called when writes begin to fail, and when they work again.
        self.on_write_error: CALLBACK_TYPE = lambda: None

    @property
    def write_error(self) -> str | None:
        """Return why the latest write failed, if it did."""
        return self._file.write_error

    async def async_load(self) -> None:
        """Read what the last run saved. A bad file is logged, so that alerts still go out."""
        await self._file.async_load(self.stored.update)

    def restore(self, read: Callable[[StoredData], None]) -> None:
        """Pass what the last run saved, if anything, to `read`. Damage is logged."""
        if self.stored:
            self._file.restore(read, self.stored)

    @callback
    def start(self) -> None:
        """Allow writes. Call it once every part is added, or a write would lose the others."""
        self._may_write = True
        self._stop_listening = self._hass.bus.async_listen(
            EVENT_HOMEASSISTANT_FINAL_WRITE, self._async_on_final_write
        )
        if self._is_changed:
            self.save_soon()

    def add_part(
        self,
        get_data: Callable[[], StoredData],
        prepare: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """Store the keys that `get_data` returns with every write.

        All parts are collected in one turn of the loop, so a large one should `prepare` for that.
        """
        self._parts.append(get_data)
        if prepare:
            self._preparations.append(prepare)

    @callback
    def save_now(self) -> None:
        """Write as soon as the event that is being handled is over."""
        self._save_within(max(0, self._last_write + _PAUSE_SECONDS - self._clock.now().steady))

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
            if not (self._is_changed and self._may_write):
                return True
            for prepare in self._preparations:
                await prepare()
            self._set_due(None)
            self._is_changed = False
            self._last_write = self._clock.now().steady
            data: StoredData = {}
            for get_data in self._parts:
                data |= get_data()
            earlier_error = self.write_error
            if is_written := await self._file.async_write(data):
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
        self._set_due(None)
        if self._stop_listening:
            self._stop_listening()
            self._stop_listening = None

    def _save_within(self, seconds: float) -> None:
        self._is_changed = True
        due = self._clock.now().steady + seconds
        if self._may_write and (self._due is None or due < self._due):
            self._set_due(due)

    def _set_due(self, due: float | None) -> None:
        self._due = due
        self._timer.set(due)

    def _on_time(self, _now: Moment) -> None:
        self._hass.async_create_task(self.async_flush(), f"{DOMAIN} checkpoint")

    async def _async_on_final_write(self, _event: Event) -> None:
        # A write while Home Assistant stops is put off until now, and would hold older data.
        # It must go first: core logs an error if a write cancels it while this event is firing.
        await asyncio.sleep(0)
        self._is_changed = True
        await self.async_flush()
