"""Runs reads on the recorder's workers without crowding out the rest of the house."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
import logging
import threading
import time
from typing import TYPE_CHECKING, Any, cast

from sqlalchemy.exc import SQLAlchemyError

from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import Event, HomeAssistant
from homeassistant.util.hass_dict import HassDict, HassKey

from ...common.errors import RefusedError
from ...common.internals import Feature, core_imports, internals
from ...common.text import Text
from ...const import DOMAIN
from ..archive.archive import Archive
from ..archive.file import ArchiveError, Fault

if TYPE_CHECKING:
    from homeassistant.components.recorder.core import Recorder

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder.tasks import SynchronizeTask
    from homeassistant.helpers.recorder import DATA_INSTANCE


_LOGGER = logging.getLogger(__name__)

ANSWER_SECONDS = 45.0
COMMIT_SECONDS = 2.0
HOLD_SECONDS = 60
MAX_WAITING = 64
QUICK_ROWS = 20_000
QUICK_SECONDS = 0.5
# While others wait for the quick lane, a job must be this small to keep it.
CROWDED_ROWS = 3000
CROWDED_SECONDS = 0.25
RECORDER_BEHIND = Text("recorder.busy")

# What a large question is taken to need, until some have been timed.
ASSUMED_SECONDS = 7.0
_REMEMBERED_SECONDS = 300
_RECHECK_SECONDS = 0.5
_STOP_SECONDS = 5


class Lane:
    """One worker, and the jobs that wait for it."""

    def __init__(self, *, newest_first: bool) -> None:
        self._newest_first = newest_first
        self._taken_at: float | None = None
        # When each of the latest jobs ended, and how long it took.
        self._timings: deque[tuple[float, float]] = deque(maxlen=5)
        self.waiting: list[asyncio.Future[None]] = []

    @property
    def is_taken(self) -> bool:
        """Tell whether a job has the worker."""
        return self._taken_at is not None

    async def async_acquire(self, check: Callable[[float], None] | None = None) -> None:
        """Wait for the worker. `check` is told when the job would be done, and may raise."""
        if not self.is_taken:
            self._taken_at = time.monotonic()
            return
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.waiting.append(turn)
        try:
            while not turn.done():
                if check:
                    check(self._expected_end(jobs_ahead=self.waiting.index(turn)))
                await asyncio.wait([turn], timeout=_RECHECK_SECONDS)
        except BaseException:
            if turn.done():
                self.release()
            else:
                self.waiting.remove(turn)
            raise

    def release(self, *, is_typical: bool = False) -> None:
        """Pass the worker on. The time of a typical job goes into later estimates."""
        now = time.monotonic()
        if is_typical and self._taken_at is not None:
            self._timings.append((now, now - self._taken_at))
        self._taken_at = now if self.waiting else None
        if self.waiting:
            self.waiting.pop(-1 if self._newest_first else 0).set_result(None)

    def _expected_end(self, *, jobs_ahead: int) -> float:
        now = time.monotonic()
        started = self._taken_at or now
        recent = (seconds for ended, seconds in self._timings if now - ended < _REMEMBERED_SECONDS)
        seconds_each = max(now - started, max(recent, default=ASSUMED_SECONDS))
        # The job that runs, those ahead, and this one.
        return started + (jobs_ahead + 2) * seconds_each


@dataclass(slots=True)
class Lanes:
    """One worker for jobs of any size, and one on which the others show whether they are small."""

    long: Lane = field(default_factory=lambda: Lane(newest_first=False))
    # Newest first, so that a small question is not stuck behind a burst of large ones.
    quick: Lane = field(default_factory=lambda: Lane(newest_first=True))
    jobs: int = 0


class _NotQuickError(Exception):
    """A job has outgrown the quick lane."""


class OutOfTimeError(Exception):
    """The time is up, or nobody is waiting for the answer any more."""


@dataclass(slots=True)
class Budget:
    """What a job may still spend. Readers call `spend` after each slice."""

    hass: HomeAssistant
    deadline: float
    # Set while the job is on the quick lane.
    quick_lane: Lane | None = None
    started: float = 0
    rows: int = 0
    abandoned: bool = False
    # What the job's readers look up once for all its entities.
    shared: HassDict = field(default_factory=HassDict)
    # What they have opened. It is closed when the job ends.
    resources: ExitStack = field(default_factory=ExitStack)
    with_archive: bool = True

    def spend(self, rows: int) -> None:
        """Count rows that were read, and stop the job if it must not go on."""
        self.rows += rows
        now = time.monotonic()
        if self.abandoned or self.hass.is_stopping or now > self.deadline:
            raise OutOfTimeError
        if self.quick_lane:
            is_crowded = bool(self.quick_lane.waiting)
            most_rows = CROWDED_ROWS if is_crowded else QUICK_ROWS
            most_seconds = CROWDED_SECONDS if is_crowded else QUICK_SECONDS
            if self.rows > most_rows or now - self.started > most_seconds:
                raise _NotQuickError


# Kept outside the entry, so that the limit holds across a reload.
_LANES: HassKey[Lanes] = HassKey(f"{DOMAIN}.lanes")


@internals(Feature.HISTORY)
def ready_recorder(hass: HomeAssistant) -> Recorder:
    """Return the recorder, or say why it cannot be read."""
    if (recorder := hass.data.get(DATA_INSTANCE)) is None:
        raise RefusedError(Text("recorder.not_running"))
    if recorder.migration_in_progress:
        raise RefusedError(Text("recorder.upgrading"))
    ready = recorder.async_db_ready
    if hass.is_stopping or not (ready.done() and ready.result() and recorder.is_alive()):
        raise RefusedError(Text("recorder.not_ready"))
    return recorder


async def async_commit(hass: HomeAssistant) -> list[str]:
    """Have the latest changes written. Returns a note if the recorder is too busy for that."""
    written: asyncio.Future[None] = hass.loop.create_future()
    with internals(Feature.HISTORY):
        ready_recorder(hass).queue_task(SynchronizeTask(written))
    try:
        async with asyncio.timeout(COMMIT_SECONDS):
            await written
    except TimeoutError:
        return [RECORDER_BEHIND]
    return []


@contextmanager
def holding(hass: HomeAssistant) -> Iterator[asyncio.Future[None]]:
    """Have the recorder commit, and then wait with its next task, for at most a minute.

    Gives a future that is done once it waits. Events queue up meanwhile, and none is lost.
    """
    released, waits = threading.Event(), hass.loop.create_future()
    with internals(Feature.HISTORY):
        recorder = ready_recorder(hass)
        recorder.queue_task(SynchronizeTask(waits))
        recorder.queue_task(cast("Any", _Wait(released)))
    try:
        yield waits
    finally:
        released.set()


@dataclass(slots=True)
class _Wait:
    """A task for the recorder's thread."""

    released: threading.Event
    commit_before = False

    def run(self, _recorder: object) -> None:
        self.released.wait(HOLD_SECONDS)


async def async_read[T](
    hass: HomeAssistant, job: Callable[[Budget], T], *, with_archive: bool = True
) -> T:
    """Run a job on a database worker. It may be started twice, so it must only read."""
    lanes = hass.data.get(_LANES) or hass.data.setdefault(_LANES, Lanes())
    if lanes.jobs >= MAX_WAITING:
        raise RefusedError(Text("recorder.too_many_waiting", limit=MAX_WAITING))
    deadline = time.monotonic() + ANSWER_SECONDS
    new_budget = partial(Budget, hass, deadline, with_archive=with_archive)
    lanes.jobs += 1
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            if lanes.long.is_taken:
                with suppress(_NotQuickError):
                    await lanes.quick.async_acquire()
                    return await _async_run(lanes.quick, job, new_budget(quick_lane=lanes.quick))
            await lanes.long.async_acquire(partial(_refuse_if_too_late, deadline=deadline))
            return await _async_run(lanes.long, job, new_budget())
    except TimeoutError, OutOfTimeError:
        raise RefusedError(Text("recorder.timed_out", seconds=ANSWER_SECONDS)) from None
    except SQLAlchemyError as err:
        _LOGGER.warning("The recorder's database could not be read: %s", err)
        raise RefusedError(Text("recorder.unreadable", error=type(err).__name__)) from err
    finally:
        lanes.jobs -= 1


def _refuse_if_too_late(expected_end: float, *, deadline: float) -> None:
    # With a margin, as the estimate is rough and a late refusal wastes the whole wait.
    if expected_end > deadline - ANSWER_SECONDS / 5:
        raise RefusedError(Text("recorder.crowded", seconds=ANSWER_SECONDS))


def _run[T](job: Callable[[Budget], T], budget: Budget) -> T:
    with budget.resources:
        try:
            return job(budget)
        except ArchiveError as err:
            if err.fault is not Fault.FAILING:
                budget.hass.loop.call_soon_threadsafe(Archive.of(budget.hass).report, err)
        # What the recorder holds can still be answered.
        budget.with_archive = False
        budget.shared.clear()
        return job(budget)


async def _async_run[T](lane: Lane, job: Callable[[Budget], T], budget: Budget) -> T:
    """Run a job on a lane that has been acquired, and release that when the worker is free."""

    async def hold_stop(_event: Event) -> None:
        # The recorder closes the worker's connection next, whoever still waits for the answer.
        await asyncio.wait([running], timeout=_STOP_SECONDS)

    def finished(future: asyncio.Future[T]) -> None:
        stop_listening()
        # A small job says nothing of how long the large ones take.
        lane.release(is_typical=time.monotonic() - budget.started > QUICK_SECONDS)
        if not future.cancelled():
            future.exception()  # Nobody may be left to collect it.

    try:
        budget.started = time.monotonic()
        with internals(Feature.HISTORY):
            running = ready_recorder(budget.hass).async_add_executor_job(partial(_run, job, budget))
    except BaseException:
        lane.release()
        raise
    stop_listening = budget.hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, hold_stop)
    # A query cannot be interrupted, so the lane stays taken until the worker is really free.
    running.add_done_callback(finished)
    try:
        await asyncio.wait([running])
    finally:
        budget.abandoned = True
    return running.result()
