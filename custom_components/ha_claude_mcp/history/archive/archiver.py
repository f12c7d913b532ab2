"""Keeps the archive up to date: at start, every six hours, and before anybody's purge.

One task does all the work, in rounds. Whatever happens meanwhile only asks for another round.
"""

import asyncio
from collections import defaultdict, deque
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
import logging
import math
from pathlib import Path
from typing import Any, NamedTuple

import voluptuous as vol

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import EVENT_CALL_SERVICE
from homeassistant.core import Event, HassJob, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.event import async_track_time_change
from homeassistant.helpers.start import async_at_started
from homeassistant.util import dt as dt_util

from ...common.clock import HOUR, Moment, SteadyClock
from ...common.errors import RefusedError
from ...common.timer import DeadlineTimer
from ...home.access import AdminAccess
from ...home.catalog import Catalog
from ...home.power import measures_power
from ..automations import Ending, async_read_traces
from ..recorder.database import is_recorded, oldest_state_time
from ..recorder.events import RUN_EVENT_TYPES
from ..recorder.executor import (
    HOLD_SECONDS,
    RECORDER_BEHIND,
    async_commit,
    async_read,
    holding,
    ready_recorder,
)
from ..recorder.purges import is_purge_call, purge_in
from ..recorder.runs import Runs
from ..signal import without_secrets
from ..window import Window, tick_after, tick_at_or_before
from . import copier, file, renames, upkeep, writer
from .archive import Archive, Erasure
from .directory import Directory
from .file import ArchiveError, Fault
from .writer import Failure

_LOGGER = logging.getLogger(__name__)

# One of these is just before the recorder's nightly purge, at 04:12.
_HOURS, _MINUTE = (4, 10, 16, 22), 2
_RETRY_SECONDS = 300
_MOST_REFUSALS = 12
_MOST_FAILURES_EACH = 100
_MOST_ERASURES = 1000
# The clock may be put right by so much without the archive copying everything again.
_DRIFT_SECONDS = 5
_WAIT_SECONDS = 5


class _Hold(NamedTuple):
    """The recorder has been asked to wait with a purge."""

    since: float
    # Done once it has written all rows from before that.
    has_begun: asyncio.Future[None]


class Archiver:
    """Belongs on the event loop."""

    def __init__(self, hass: HomeAssistant, entry: ConfigEntry) -> None:
        self._hass = hass
        self._entry = entry
        self._archive = Archive.of(hass)
        self._registry = er.async_get(hass)
        self._access = AdminAccess(hass, None, exposed_only=False)
        self._clock = SteadyClock()
        self._is_running = self._is_due = self._is_verified = False
        self._timer = DeadlineTimer(hass, self._clock, self._ask_for_round)
        self._task: asyncio.Task[None] | None = None
        self._failures: defaultdict[str, deque[Failure]] = defaultdict(
            partial(deque, maxlen=_MOST_FAILURES_EACH)
        )
        self._failures_saved_at = -math.inf
        # How often in a row a recorder that had worked could not be read.
        self._refusals = 0
        self._has_seen_rename = False
        self._hold: _Hold | None = None
        self._holding = ExitStack()
        # Where the last whole copy ended.
        self._copied: Moment | None = None

    async def async_start(self, years: int) -> None:
        """Open the archive for questions, and begin to fill it once Home Assistant has started."""
        hass, on_unload, listen = (
            self._hass,
            self._entry.async_on_unload,
            self._hass.bus.async_listen,
        )
        on_unload(self._async_close)
        await self._archive.async_open(years)
        on_unload(listen(EVENT_CALL_SERVICE, self._on_purge_call, is_purge_call))
        on_unload(listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_rename, _is_rename))
        on_unload(async_track_time_change(hass, self._ask_for_round, _HOURS, _MINUTE, 0))
        on_unload(hass.async_add_shutdown_job(HassJob(self._async_save_last)))
        on_unload(async_at_started(hass, self._begin))

    @callback
    def add_failure(self, failure: Failure) -> None:
        """Take a failed run. The first is written at once, and later ones once an hour."""
        self._keep(failure)
        self._timer.set(max(self._failures_saved_at + HOUR, 0))

    def _keep(self, failure: Failure) -> None:
        source, error = without_secrets([failure.source, failure.error])
        self._failures[failure.entity_id].append(failure._replace(source=source, error=error))

    @callback
    def _begin(self, _hass: HomeAssistant) -> None:
        self._is_running = True
        self._ask_for_round()

    @callback
    def _ask_for_round(self, _cause: object = None) -> None:
        self._is_due = True
        if not self._is_over() and (self._task is None or self._task.done()):
            self._task = self._entry.async_create_background_task(
                self._hass, self._async_run(), "archiver", eager_start=False
            )

    @callback
    def _on_rename(self, _event: Event[Any]) -> None:
        # At once, since a crash can undo a rename in the registry and not in the recorder.
        self._has_seen_rename = True
        self._ask_for_round()

    @callback
    def _on_purge_call(self, call: Event[Any]) -> None:
        """This runs before the recorder is given its task, and before core checks the caller."""
        with suppress(vol.Invalid, RefusedError):
            purge = purge_in(self._hass, call)
            if purge.erasure:
                self._entry.async_create_task(self._hass, self._async_take(purge.erasure, call))
            is_behind = purge.drops_before > (self._copied.wall if self._copied else 0)
            can_copy = not self._is_over() and not (
                self._archive.is_left_alone or self._archive.is_frozen
            )
            if is_behind and can_copy and not self._hold:
                has_begun = self._holding.enter_context(holding(self._hass))
                self._hold = _Hold(call.time_fired_timestamp, has_begun)
                self._ask_for_round()

    async def _async_take(self, erasure: Erasure, call: Event[Any]) -> None:
        if user_id := call.context.user_id:
            user = await self._hass.auth.async_get_user(user_id)
            if not (user and user.is_admin):
                return
        self._archive.erasures = (*self._archive.erasures, erasure)[-_MOST_ERASURES:]
        self._ask_for_round()

    async def _async_run(self) -> None:
        while self._is_due and not self._archive.is_left_alone:
            self._is_due = False
            try:
                await self._async_round()
            except asyncio.CancelledError:
                self._release()
                raise
            except ArchiveError as err:
                self._archive.report(err)
            except RefusedError as err:
                _LOGGER.debug("The archive has to wait for the recorder: %s", err)
                self._refusals += self._is_verified
                if self._refusals >= _MOST_REFUSALS:
                    self._archive.report(ArchiveError(Fault.FAILING, err))
            except Exception as err:
                _LOGGER.exception("Unexpected error while filling the archive")
                self._archive.report(ArchiveError(Fault.FAILING, type(err).__name__))
            else:
                continue
            self._release()
            self._timer.set(self._clock.now().steady + _RETRY_SECONDS)
        self._release()

    def _is_over(self) -> bool:
        return self._hass.is_stopping or not self._is_running

    def _release(self) -> None:
        self._hold = None
        self._holding.close()

    async def _async_round(self) -> None:
        archive = self._archive
        ready_recorder(self._hass)
        if not self._is_verified:
            await self._hass.async_add_executor_job(file.verify, archive.path, self._is_over)
            await self._async_take_traces()
            self._is_verified = True
        erasures, self._has_seen_rename = archive.erasures, False
        now = self._clock.now()
        if any(self._failures.values()):
            self._failures_saved_at = now.steady
        purged_until = oldest_state_time(self._hass) or 0

        def prepare(path: Path) -> Directory:
            return upkeep.prepare(path, self._hass, archive.years, now.wall, purged_until)

        directory = await archive.async_write(prepare)
        archive.is_readable = archive.is_on and not archive.is_left_alone
        if erasures:
            await self._async_erase(erasures)
            directory = await archive.async_write(prepare)
        if not await self._async_copy(directory):
            return
        if directory.takeovers:
            await archive.async_write(
                partial(renames.take_over, registry=self._registry, before_copy=directory)
            )
        # The recorder may still have had rows of an entity that was new to the archive.
        await self._async_erase(erasures)
        archive.erasures = tuple(it for it in archive.erasures if it not in erasures)
        await self._async_save_failures()
        self._refusals = 0
        archive.report(None)

    async def _async_erase(self, erasures: tuple[Erasure, ...]) -> None:
        for it in erasures:
            await self._archive.async_write(
                partial(upkeep.erase, matches=it.matches, before=it.before)
            )

    async def _async_copy(self, directory: Directory) -> bool:
        """Copy all that is new. Returns False if a rename or a purge calls for another round."""
        write, read = self._archive.async_write, partial(async_read, self._hass, with_archive=False)
        hold, now = self._hold, self._clock.now()
        if hold:
            await asyncio.wait([hold.has_begun], timeout=HOLD_SECONDS)
            is_behind = not hold.has_begun.done()
        else:
            is_behind = bool(await async_commit(self._hass))
        if is_behind:
            if self._hold is hold:
                raise RefusedError(RECORDER_BEHIND)
            return False
        home = await self._async_home(now, tick_at_or_before(hold.since if hold else now.wall))
        runs = await read(lambda budget: Runs.of(budget).stops())
        await write(partial(writer.add_runs, runs=runs))
        tasks = await read(partial(copier.plan, home=home, directory=directory))
        while tasks:
            copies, rest = await read(partial(copier.read_step, home=home, tasks=tasks))
            if self._has_seen_rename:
                # The rows may have been looked for under an id that they no longer have.
                return False
            numbers = await write(partial(writer.add_copies, copies=copies))
            tasks = tasks[len(copies) :]
            if rest:
                tasks.insert(0, replace(rest, copy=replace(rest.copy, number=numbers[-1])))
        self._copied = Moment(now.steady + home.end - now.wall, home.end)
        if hold:
            self._release()
        return True

    async def _async_home(self, now: Moment, end: float) -> copier.Home:
        listings = (await Catalog.async_snapshot(self._access)).listings.values()
        # If the clock has lost time since the last copy, it was ahead then.
        was_ahead = self._copied and now.wall < self._copied.wall_at(now.steady) - _DRIFT_SECONDS
        return copier.Home(
            states={it.id: it.state for it in listings if it.state},
            scenes={state.entity_id: state for state in self._hass.states.async_all("scene")},
            powers={it.id for it in listings if measures_power(it.id, it.unit) and not it.supply},
            end=end,
            copied_by=-math.inf if was_ahead else tick_after(now.wall),
        )

    async def _async_take_traces(self) -> None:
        """Take the failures that core still has traces of."""
        ids = self._hass.states.async_entity_ids(list(RUN_EVENT_TYPES))
        with suppress(RefusedError):
            traces = await async_read_traces(self._access, ids, Window(0, math.inf, dt_util.UTC))
            for it in traces.found:
                if it.ending is Ending.ERROR:
                    self._keep(Failure(it.entity_id, it.time, it.context_id, it.source, it.error))

    async def _async_save_failures(self) -> None:
        if not (taken := [it for own in self._failures.values() for it in own]):
            return
        failures = [it for it in taken if is_recorded(self._hass, it.entity_id)]
        await self._archive.async_write(
            partial(writer.add_failures, registry=self._registry, failures=failures)
        )
        for it in taken:
            with suppress(ValueError):
                self._failures[it.entity_id].remove(it)

    async def _async_save_last(self) -> None:
        """Write what only this process knows. All else can be copied at the next start."""
        if self._archive.is_readable:
            with suppress(ArchiveError, RefusedError, TimeoutError):
                async with asyncio.timeout(_WAIT_SECONDS):
                    await self._async_erase(self._archive.erasures)
                    await self._async_save_failures()

    async def _async_close(self) -> None:
        self._is_running = False
        if self._task:
            self._task.cancel()
        self._release()
        await self._async_save_last()
        self._timer.set(None)
        self._archive.close()


@callback
def _is_rename(data: er.EventEntityRegistryUpdatedData) -> bool:
    return "old_entity_id" in data
