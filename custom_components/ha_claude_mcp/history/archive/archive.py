"""The archive of one Home Assistant: whether it can be used, and the one way to write to it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
import logging
from pathlib import Path
import sqlite3

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ...common.clock import HOUR
from ...const import DOMAIN
from . import file, upkeep
from .directory import Directory
from .file import ARCHIVE_FILE, ArchiveError, Fault

_LOGGER = logging.getLogger(__name__)

# Kept outside the entry, as a backup or a write may outlast a reload.
_ARCHIVE: HassKey[Archive] = HassKey(f"{DOMAIN}.archive")
_WAIT_SECONDS = 120
# A backup that never says that it is over must not stop the archive for good.
_LONGEST_BACKUP_SECONDS = 12 * HOUR


@dataclass(frozen=True, slots=True)
class Erasure:
    """Somebody wants what these entities had before a moment to be gone."""

    matches: Callable[[str], bool]
    before: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Extent:
    """What the file holds."""

    size: int
    # When its oldest change was. None while it is empty.
    first: float | None
    # For how long it has been told to keep changes.
    years: int

    def loses_at(self, years: int) -> bool:
        """Tell whether keeping only so many years would delete something now."""
        if self.first is None or years >= self.years:
            return False
        return not years or self.first < upkeep.cutoff_for(years, dt_util.utcnow().timestamp())


class Archive:
    """Belongs on the event loop, except where a method says otherwise."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self.path = Path(hass.config.path(ARCHIVE_FILE))
        # The option's value. 0 while it is off.
        self.years = 0
        self.is_readable = False
        # What went wrong last, until a write succeeds.
        self.error: ArchiveError | None = None
        self.on_error: CALLBACK_TYPE = lambda: None
        # Counts the writes, so that readers can tell whether what they remember still holds.
        self.generation = 0
        # Those that are still to be made. Until then, readers pass over their entities.
        self.erasures: tuple[Erasure, ...] = ()
        self._directory: tuple[int, Directory] | None = None
        self._lock = asyncio.Lock()
        self._thaw: asyncio.TimerHandle | None = None

    @classmethod
    def of(cls, hass: HomeAssistant) -> Archive:
        """Return the one archive. Works on any thread."""
        return hass.data.get(_ARCHIVE) or hass.data.setdefault(_ARCHIVE, cls(hass))

    @property
    def is_on(self) -> bool:
        """Tell whether changes are being kept."""
        return self.years > 0

    @property
    def is_left_alone(self) -> bool:
        """Tell whether the file is damaged or from a newer version."""
        return self.error is not None and self.error.fault is not Fault.FAILING

    @property
    def is_frozen(self) -> bool:
        """Tell whether a backup is under way."""
        return self._thaw is not None

    async def async_open(self, years: int) -> None:
        """Turn it on. A file in the present format can be read from now."""
        self.years, self.error = years, None
        self.generation += 1
        try:
            self.is_readable = await self._hass.async_add_executor_job(file.is_current, self.path)
        except ArchiveError as err:
            self.report(err)

    @callback
    def close(self) -> None:
        """Turn it off."""
        self.years, self.is_readable = 0, False
        self.error = self._directory = None

    @callback
    def report(self, error: ArchiveError | None) -> None:
        """Take how a write ended, or that a read has failed."""
        if not self.is_on or self.is_left_alone or str(error) == str(self.error):
            return
        if error:
            _LOGGER.warning("The archive %s cannot be used: %s", self.path, error)
        self.error = error
        self.is_readable &= not self.is_left_alone
        self.on_error()

    def directory(self, database: sqlite3.Connection) -> Directory:
        """Return the directory as it stands. Blocks, so it belongs on a worker."""
        generation, known = self.generation, self._directory
        if known is None or known[0] != generation:
            known = self._directory = generation, Directory(database, er.async_get(self._hass))
        return known[1]

    async def async_write[T](self, write: Callable[[Path], T]) -> T:
        """Run a write on a worker, once no backup and no other write is under way."""
        await self._lock.acquire()
        if not self.is_on or self.is_left_alone:
            self._lock.release()
            raise ArchiveError(Fault.FAILING, "It is no longer in use")
        return await self._async_write_locked(write)

    async def _async_write_locked[T](self, write: Callable[[Path], T]) -> T:
        def finished(future: asyncio.Future[T]) -> None:
            self.generation += 1
            self._lock.release()
            if not future.cancelled():
                future.exception()  # Nobody may be left to collect it.

        # A write cannot be interrupted, so the lock is held until the worker is really done.
        running = self._hass.loop.run_in_executor(None, write, self.path)
        running.add_done_callback(finished)
        await asyncio.wait([running])
        return running.result()

    async def async_extent(self) -> Extent | None:
        """Return what the file holds, or None if there is none. May raise ArchiveError."""
        self._refuse_if_left_alone()
        return await self._hass.async_add_executor_job(self._extent)

    def _refuse_if_left_alone(self) -> None:
        if self.error and self.is_left_alone:
            raise self.error

    def _extent(self) -> Extent | None:
        if not self.path.exists():
            return None
        with file.opened(self.path) as database:
            if not file.version_of(database):
                return None
            first, years = upkeep.first_time(database), upkeep.years_in(database)
            return Extent(size=self.path.stat().st_size, first=first, years=years)

    async def async_shorten(self, years: int) -> None:
        """Delete what is older than so many years, and with 0 the file. A person has to ask.

        Raises ArchiveError, also for a file that is left alone, or TimeoutError during a backup.
        """
        self._refuse_if_left_alone()
        # Nobody has looked for damage in an archive that is off.
        await self._hass.async_add_executor_job(
            file.verify, self.path, lambda: self._hass.is_stopping
        )
        async with asyncio.timeout(1 if self.is_frozen else _WAIT_SECONDS):
            await self._lock.acquire()
        now = dt_util.utcnow().timestamp()

        def shorten(path: Path) -> None:
            upkeep.shorten(path, years, now)
            # Before the next write, which would put the old years back or make a new file.
            self.years = min(self.years, years)
            self.is_readable &= self.is_on

        await self._async_write_locked(shorten)

    async def async_freeze(self) -> None:
        """Keep the file still for a backup. Raises TimeoutError if a write will not end."""
        if self._thaw is None:
            async with asyncio.timeout(_WAIT_SECONDS):
                await self._lock.acquire()
            self._thaw = self._hass.loop.call_later(_LONGEST_BACKUP_SECONDS, self.thaw)

    @callback
    def thaw(self) -> None:
        """Let writes go on."""
        if self._thaw:
            self._thaw.cancel()
            self._thaw = None
            self._lock.release()
