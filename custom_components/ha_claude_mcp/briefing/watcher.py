"""Has each briefing computed when its time has come, one after another."""

import asyncio
from dataclasses import asdict, dataclass
import logging
import time

from homeassistant.core import callback
from homeassistant.util import dt as dt_util

from ..alerts.briefing import Briefing
from ..alerts.match import Match
from ..common.storage import StoredData
from ..common.timer import DeadlineTimer
from ..const import DOMAIN
from ..home.access import AdminAccess
from ..matching.checks.scheduler import Due, Scheduler
from ..matching.checks.watcher import schedule_of
from ..matching.conditions import is_in_hours
from ..matching.watcher import Surroundings
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason, log_step
from ..subscriptions.triggers import BriefingTrigger
from .compose import FIRST_SECONDS, async_compose

_LOGGER = logging.getLogger(__name__)

_KEY = "briefings"
# A weekly briefing fits, with a day to spare.
_LONGEST_SECONDS = 8 * 86400
_START_UP_LOOK_SECONDS = 5


@dataclass(slots=True, kw_only=True)
class _Progress:
    """What one subscription has covered. The field names are the stored keys."""

    # Where the next briefing begins.
    start: float
    # Its time has come, and its message is not yet in the queue.
    is_owed: bool = False
    # The last one could not be read, so its time is covered again.
    is_second_try: bool = False
    # Set if the time of the one that is owed was missed.
    due_at: float | None = None


class BriefingWatcher:
    """One write of the checkpoint turns a time into a debt, and another that into a message."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._hass = surroundings.hass
        self._checkpoint = surroundings.checkpoint
        self._access = AdminAccess(self._hass, None, surroundings.exposed_only)
        self._subscriptions: dict[str, Subscription] = {}
        self._progress: dict[str, _Progress] = {}
        self._scheduler = Scheduler(surroundings, "briefing_times", self._on_due)
        self._timer = DeadlineTimer(self._hass, self._work)
        self._task: asyncio.Task[None] | None = None
        self._is_started = False
        self._checkpoint.add_part(self._as_part)

    def start(self) -> None:
        """Restore what the last run covered, and what it still owed."""
        self._is_started = True
        self._checkpoint.restore(self._restore)
        self._scheduler.start()

    def set_subscriptions(self, subscriptions: list[Subscription]) -> None:
        """Take the briefings among the active subscriptions."""
        briefings = [item for item in subscriptions if isinstance(item.trigger, BriefingTrigger)]
        self._subscriptions = {item.id: item for item in briefings}
        for subscription_id in self._progress.keys() - self._subscriptions.keys():
            del self._progress[subscription_id]
            self._checkpoint.save_now()
        self._scheduler.set_schedules({item.id: schedule_of(item) for item in briefings})
        self._timer.set(time.time() if self._owed() else None)

    def stop(self, *, is_disabled: bool) -> None:
        """Stop. What is owed stays in the checkpoint."""
        if is_disabled:
            self.set_subscriptions([])
        self._scheduler.stop(is_disabled=is_disabled)
        self._timer.set(None)
        if self._task:
            self._task.cancel()

    def _on_due(self, due: Due) -> None:
        subscription = self._subscriptions[due.subscription_id]
        zone = dt_util.get_default_time_zone()
        if subscription.hours and not is_in_hours(subscription, due.time, zone):
            log_step(_LOGGER, subscription, None, "no briefing: %s", Reason.OUTSIDE_HOURS)
            return
        progress = self._progress.get(subscription.id)
        # A start that lies ahead was noted by a wrong clock.
        if progress is None or progress.start >= time.time():
            progress = self._progress[subscription.id] = _Progress(start=due.time - FIRST_SECONDS)
        progress.start = max(progress.start, due.time - _LONGEST_SECONDS)
        progress.is_owed = True
        progress.due_at = due.time if due.was_missed else None
        self._timer.set(time.time())

    def _owed(self) -> list[Subscription]:
        return [self._subscriptions[key] for key, item in self._progress.items() if item.is_owed]

    @callback
    def _work(self, _deadline: float) -> None:
        if self._task is None or self._task.done():
            self._task = self._hass.async_create_background_task(
                self._async_work(), f"{DOMAIN} briefings", eager_start=False
            )

    async def _async_work(self) -> None:
        start_up = self._surroundings.start_up
        while owed := self._owed():
            if start_up.is_under_way:
                self._timer.set(time.time() + _START_UP_LOOK_SECONDS)
                return
            question = self._question(owed[0])
            briefing = await async_compose(self._access, owed[0], self._progress[owed[0].id].start)
            # A shutdown ends reads and takes entities down, which is no news. The next run tells.
            if not start_up.is_under_way:
                for subscription in self._owed():
                    if self._question(subscription) == question:
                        self._report(subscription, briefing)

    def _question(self, subscription: Subscription) -> tuple[frozenset[str], float]:
        """Return what decides the facts, so that equal briefings share one reading."""
        return frozenset(subscription.entity_filter), self._progress[subscription.id].start

    def _report(self, subscription: Subscription, briefing: Briefing) -> None:
        progress = self._progress[subscription.id]
        progress.is_owed = False
        # Only once, or a span that is too long to read would grow for ever.
        progress.is_second_try = bool(briefing.blind.unanswered) and not progress.is_second_try
        if not progress.is_second_try:
            progress.start = briefing.end
        self._checkpoint.save_now()
        match = Match(
            time.time(), subscription.event_type, briefing=briefing, due_at=progress.due_at
        )
        self._surroundings.report_judged(subscription, match)

    def _restore(self, stored: StoredData) -> None:
        for subscription_id, saved in stored.get(_KEY, {}).items():
            self._progress[subscription_id] = _Progress(
                start=float(saved["start"]),
                is_owed=saved["is_owed"],
                is_second_try=saved["is_second_try"],
                due_at=saved.get("due_at"),
            )

    def _as_part(self) -> StoredData:
        part = {key: asdict(progress) for key, progress in self._progress.items()}
        if not self._is_started:
            part = self._checkpoint.stored.get(_KEY, {})
        return {_KEY: part} if part else {}
