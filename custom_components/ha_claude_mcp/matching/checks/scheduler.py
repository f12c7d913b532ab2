"""Says when a subscription's local times have come. It knows nothing of what is done then."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
import time

from homeassistant.const import EVENT_CORE_CONFIG_UPDATE
from homeassistant.core import CALLBACK_TYPE, Event, callback
from homeassistant.util import dt as dt_util

from ...common.storage import StoredData
from ...common.timer import DeadlineTimer
from ...subscriptions.schedule import Schedule
from ..watcher import Surroundings

# Every schedule has a time in this long.
_WEEK_SECONDS = 8 * 86400
# Timers do not follow a clock that steps, so it is read at least this often.
_LOOK_SECONDS = 60
_START_UP_LOOK_SECONDS = 5
# A clock that goes back by less than this repeats nothing. By more, it was wrong before.
_WRONG_CLOCK_SECONDS = 86400
_RUNS_A_TURN = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Due:
    """One of a subscription's times, which has come."""

    subscription_id: str
    time: float
    # Home Assistant was off or still starting at that time, or the clock jumped over it.
    was_missed: bool


@dataclass(slots=True, kw_only=True)
class _Progress:
    """How far one schedule has got."""

    schedule: Schedule
    # Every time up to this one is dealt with.
    done_until: float
    last_run: float | None = None
    # Worked out when it is needed.
    upcoming: float | None = None

    def next_time(self, now: float, zone: tzinfo) -> float:
        """Return the first time that is not dealt with."""
        if self.done_until > now + _WRONG_CLOCK_SECONDS:
            self.done_until, self.upcoming = now, None
        if self.upcoming is None:
            self.upcoming = self.schedule.next_after(self.done_until, zone)
        return self.upcoming

    def take(self, now: float, zone: tzinfo) -> float | None:
        """Deal with all times until now, and return the latest."""
        latest = None
        upcoming = self.schedule.next_after(max(self.done_until, now - _WEEK_SECONDS), zone)
        while upcoming <= now:
            latest, upcoming = upcoming, self.schedule.next_after(upcoming, zone)
        self.done_until, self.upcoming = now, upcoming
        if latest is None or latest == self.last_run:
            return None
        self.last_run = latest
        return latest


class Scheduler:
    """Calls `on_due` once for each time. Its progress is kept in the checkpoint, under `key`."""

    def __init__(self, surroundings: Surroundings, key: str, on_due: Callable[[Due], None]) -> None:
        self._hass = surroundings.hass
        self._checkpoint = surroundings.checkpoint
        self._start_up = surroundings.start_up
        self._key = key
        self._on_due = on_due
        self._progress: dict[str, _Progress] = {}
        self._timer = DeadlineTimer(self._hass, self._look)
        self._is_started = False
        # Times before this came while Home Assistant was off or starting.
        self._waited_until = 0.0
        self._stop_listening: CALLBACK_TYPE | None = None
        self._checkpoint.add_part(self._as_part)

    def start(self) -> None:
        """Restore how far the last run got."""
        self._is_started = True
        self._waited_until = time.time()
        self._checkpoint.restore(self._restore)
        self._stop_listening = self._hass.bus.async_listen(
            EVENT_CORE_CONFIG_UPDATE, self._on_config_update
        )

    def set_schedules(self, schedules: Mapping[str, Schedule]) -> None:
        """Take the schedules by subscription id. A new or changed one begins now."""
        now = time.time()
        before, self._progress = self._progress, {}
        for subscription_id, schedule in schedules.items():
            progress = before.get(subscription_id)
            if progress is None or progress.schedule != schedule:
                progress = _Progress(schedule=schedule, done_until=now)
            self._progress[subscription_id] = progress
        if self._progress != before:
            self._checkpoint.save_now()
        self._timer.set(now if schedules else None)

    def stop(self, *, is_disabled: bool) -> None:
        """Stop. Times that pass while the integration is disabled are not made up."""
        if is_disabled:
            self.set_schedules({})
        self._timer.set(None)
        if self._stop_listening:
            self._stop_listening()
            self._stop_listening = None

    @callback
    def _on_config_update(self, _event: Event) -> None:
        for progress in self._progress.values():
            progress.upcoming = None
        self._timer.set(time.time() if self._progress else None)

    @callback
    def _look(self, _deadline: float) -> None:
        # Not the timer's time, which is too late if the clock has been set back.
        now = time.time()
        if self._start_up.is_under_way:
            self._waited_until = now + _START_UP_LOOK_SECONDS
            self._timer.set(self._waited_until)
            return
        zone = dt_util.get_default_time_zone()
        times = {key: progress.next_time(now, zone) for key, progress in self._progress.items()}
        ready = [key for key, moment in times.items() if moment <= now]
        self._timer.set(min([now + _LOOK_SECONDS, *times.values()]))
        for subscription_id in ready[:_RUNS_A_TURN]:
            self._run(subscription_id, now, zone)

    def _run(self, subscription_id: str, now: float, zone: tzinfo) -> None:
        moment = self._progress[subscription_id].take(now, zone)
        # One write holds both this and the message, so a crash neither loses nor repeats it.
        self._checkpoint.save_now()
        if moment is not None:
            was_missed = moment < max(self._waited_until, now - 2 * _LOOK_SECONDS)
            self._on_due(Due(subscription_id=subscription_id, time=moment, was_missed=was_missed))

    def _restore(self, stored: StoredData) -> None:
        for subscription_id, saved in stored.get(self._key, {}).items():
            self._progress[subscription_id] = _Progress(
                schedule=Schedule(tuple(saved["times"]), tuple(saved["days"])),
                done_until=float(saved["done_until"]),
                last_run=saved["last_run"],
            )

    def _as_part(self) -> StoredData:
        part = {
            subscription_id: {
                "times": progress.schedule.times,
                "days": progress.schedule.days,
                "done_until": progress.done_until,
                "last_run": progress.last_run,
            }
            for subscription_id, progress in self._progress.items()
        }
        if not self._is_started:
            part = self._checkpoint.stored.get(self._key, {})
        return {self._key: part} if part else {}
