"""Watches for `entity_silent`: an entity has not reported for `for_seconds`."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from functools import partial
import logging
import time

from homeassistant.util import dt as dt_util

from ..alerts.match import Match
from ..common.storage import StoredData
from ..common.timer import DeadlineTimer
from ..const import DOMAIN
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason, log_step
from ..subscriptions.triggers import ENTITY_SILENT, SilenceTrigger
from .conditions import has_event_data, why_blocked
from .silence_memory import SilenceMemory
from .situations.stored import memory_key
from .startup import StartUp
from .watcher import Surroundings

_LOGGER = logging.getLogger(__name__)

# The longest wait before new entities, `only_if` and the hours are looked at again.
_SWEEP_SECONDS = 60
_SECONDS_A_TURN = 0.005
# A sweep is followed by a rest of this many times its work, and of a second at least.
_REST_FACTOR = 50
# Shared among the subscriptions. One that has used its share waits for a silence to end.
_MAX_SILENCES = 50_000


class SilenceWatcher:
    """Looks at its entities when the first of them could be overdue, and not at each report."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._hass = hass = surroundings.hass
        self._checkpoint = surroundings.checkpoint
        self._subscriptions: dict[str, Subscription] = {}
        self._memory = SilenceMemory(hass, on_end=self._on_end, on_rename=self._on_rename)
        self._start_up = StartUp(hass, self._on_started_up)
        self._timer = DeadlineTimer(hass, lambda _now: self._sweep_now())
        self._task: asyncio.Task[None] | None = None
        self._next_sweep = 0.0
        self._keep_all_until = 0.0

    def start(self) -> None:
        """Restore the last reports, and the silences that have been told."""
        self._checkpoint.restore(self._restore)
        self._checkpoint.add_part(self._as_stored)
        self._start_up.start()
        if self._start_up.is_under_way:
            self._memory.deaf_since = self._memory.deaf_since or time.time()
        else:
            # After a reload, `last_reported` still tells what happened meanwhile.
            self._memory.deaf_since = None

    def set_subscriptions(self, subscriptions: list[Subscription]) -> None:
        """Take the active subscriptions. A silence that is already long enough is told now."""
        wanted = {
            item.id: item for item in subscriptions if isinstance(item.trigger, SilenceTrigger)
        }
        if wanted and wanted == self._subscriptions:
            return
        # One whose conditions were edited starts afresh, as its alerts do.
        kept = {
            key
            for key, item in wanted.items()
            if memory_key(item) == memory_key(self._subscriptions.get(key, item))
        }
        self._subscriptions = wanted
        told = self._memory.told
        for entity_id in list(told):
            told[entity_id] &= kept
            if not told[entity_id]:
                del told[entity_id]
        if self._memory.reports or wanted:
            self._checkpoint.save_soon()
        if wanted:
            self._memory.listen()
            self._sweep_now()
        else:
            self._rest()
            self._memory.clear()

    def stop(self, *, is_disabled: bool) -> None:
        """Stop, and have the last reports saved."""
        self._rest()
        self._start_up.stop()
        if self._memory.reports:
            self._checkpoint.save_later()
        if is_disabled:
            self._memory.clear()

    def _rest(self) -> None:
        self._cancel_sweep()
        self._memory.stop()

    def _restore(self, stored: StoredData) -> None:
        if "silence" in stored:
            self._memory.restore(stored["silence"])

    def _as_stored(self) -> StoredData:
        return {"silence": self._memory.as_stored()} if self._memory.reports else {}

    def _on_started_up(self) -> None:
        self._memory.resume()
        if self._subscriptions:
            self._sweep_now()

    def _on_rename(self) -> None:
        # A subscription that names the old id follows a little later.
        self._keep_all_until = time.time() + _SWEEP_SECONDS
        self._checkpoint.save_soon()

    def _cancel_sweep(self) -> None:
        self._timer.set(None)
        if self._task:
            self._task.cancel()
            self._task = None

    def _sweep_now(self) -> None:
        self._cancel_sweep()
        self._task = self._hass.async_create_background_task(
            self._async_sweep(), f"{DOMAIN} silences", eager_start=False
        )

    async def _async_sweep(self) -> None:
        self._next_sweep = time.time() + _SWEEP_SECONDS
        worked = 0.0
        turn_began = time.perf_counter()
        try:
            for _ in self._sweep():
                if (seconds := time.perf_counter() - turn_began) > _SECONDS_A_TURN:
                    worked += seconds
                    await asyncio.sleep(0)
                    turn_began = time.perf_counter()
        except Exception:
            _LOGGER.exception("Unexpected error while looking for silent entities")
        self._memory.listen()
        # After a crash, only the time up to the last save counts as silence.
        self._checkpoint.save_later()
        self._timer.set(max(self._next_sweep, time.time() + max(1, worked * _REST_FACTOR)))

    def _sweep(self) -> Iterator[None]:
        by_filter: dict[tuple[str, ...], list[Subscription]] = {}
        for subscription in self._subscriptions.values():
            by_filter.setdefault(subscription.entity_filter, []).append(subscription)
        counts: Counter[str] = Counter()
        for subscription_ids in list(self._memory.told.values()):
            counts.update(subscription_ids)
            yield
        watched: set[str] = set()
        for subscriptions in by_filter.values():
            selector = subscriptions[0].entities
            # One that is named and has vanished is silent too.
            vanished = selector.named_ids & self._memory.reports.keys()
            quietest = []
            for entity_id in {*self._around.membership.select(selector), *vanished}:
                if report := self._memory.read(entity_id):
                    quietest.append((report.silent_from, entity_id))
                    watched.add(entity_id)
                yield
            quietest.sort()
            for subscription in subscriptions:
                if self._memory.deaf_since is None:
                    yield from self._tell_overdue(subscription, quietest, counts[subscription.id])
                yield
        if self._memory.deaf_since is None and time.time() >= self._keep_all_until:
            for entity_id in self._memory.reports.keys() - watched:
                del self._memory.reports[entity_id]
                self._memory.told.pop(entity_id, None)

    def _tell_overdue(
        self, subscription: Subscription, quietest: list[tuple[float, str]], told: int
    ) -> Iterator[None]:
        now = time.time()
        self._next_sweep = min(self._next_sweep, now + subscription.for_seconds)
        room = _MAX_SILENCES // len(self._subscriptions) - told
        holds = partial(self._around.conditions.holds, state_of=self._hass.states.get)
        blocked = why_blocked(subscription, now, dt_util.get_default_time_zone(), holds)
        for silent_from, entity_id in quietest:
            if (due := silent_from + subscription.for_seconds) > now:
                self._next_sweep = min(self._next_sweep, due)
                return
            yield
            if subscription.id in self._memory.told.get(entity_id, ()):
                continue
            if reason := blocked or (Reason.TOO_MANY_SILENCES if room <= 0 else None):
                log_step(_LOGGER, subscription, entity_id, "no match: %s", reason)
                return
            room -= self._tell(subscription, entity_id)

    def _tell(self, subscription: Subscription, entity_id: str) -> bool:
        now = time.time()
        # It may have reported while the sweep gave way.
        report = self._memory.read(entity_id)
        if report is None or report.silent_from + subscription.for_seconds > now:
            return False
        if not self._around.is_visible(entity_id):
            log_step(_LOGGER, subscription, entity_id, "no match: %s", Reason.NOT_EXPOSED)
            return False
        if not has_event_data(subscription, {"entity_id": entity_id}):
            log_step(_LOGGER, subscription, entity_id, "no match: %s", Reason.OTHER_EVENT_DATA)
            return False
        self._memory.told.setdefault(entity_id, set()).add(subscription.id)
        self._memory.listen()
        self._checkpoint.save_soon()
        last_report = dt_util.as_local(dt_util.utc_from_timestamp(report.at))
        details = {"last_report": last_report.isoformat(timespec="seconds")}
        match = Match(time=now, event_type=ENTITY_SILENT, entity_id=entity_id, details=details)
        self._around.report_judged(subscription, match)
        return True

    def _on_end(self, subscription_id: str, entity_id: str) -> None:
        self._checkpoint.save_soon()
        if subscription := self._subscriptions.get(subscription_id):
            log_step(_LOGGER, subscription, entity_id, "the silence ended")
            match = Match(time=time.time(), event_type=ENTITY_SILENT, entity_id=entity_id)
            self._around.report_end(subscription, match)
