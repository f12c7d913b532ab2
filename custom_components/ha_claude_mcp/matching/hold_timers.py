"""Completes holds on time, and knows which matchers have one on an entity."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
import logging
import time

from homeassistant.core import CALLBACK_TYPE, HassJob, HomeAssistant, callback
from homeassistant.helpers.event import async_call_later

from ..alerts.match import Match
from ..subscriptions.reasons import log_step
from .feed import Job
from .state import StateMatcher

_LOGGER = logging.getLogger(__name__)


class HoldTimers:
    """One timer for each matcher with a hold under way."""

    def __init__(
        self,
        hass: HomeAssistant,
        run: Callable[[Job], None],
        on_complete: Callable[[StateMatcher, Match], None],
    ) -> None:
        self._hass = hass
        self._run = run
        self._on_complete = on_complete
        self._timers: dict[StateMatcher, tuple[float, CALLBACK_TYPE]] = {}
        self.by_entity: dict[str, dict[StateMatcher, None]] = {}

    def follow(self, matcher: StateMatcher, entity_id: str) -> None:
        """Take note that a matcher's hold on an entity may have begun, moved or ended."""
        if matcher.holds.get(entity_id):
            self.by_entity.setdefault(entity_id, {})[matcher] = None
            self._set_timer(matcher)
        elif matchers := self.by_entity.get(entity_id):
            matchers.pop(matcher, None)
            if not matchers:
                del self.by_entity[entity_id]

    def complete(self, matcher: StateMatcher, tick: float) -> Job:
        """Report a matcher's holds that were complete at a tick."""
        while match := matcher.take_due(tick=tick, now=time.time()):
            self._report(matcher, match)
            yield
        self._set_timer(matcher)

    def complete_if_overdue(self, matcher: StateMatcher, entity_id: str, tick: float) -> None:
        """Report a hold that ended before a change, which in a backlog can precede the timer."""
        hold = matcher.holds.get(entity_id)
        if hold and not hold.is_paused and hold.began + matcher.subscription.for_seconds < tick:
            matcher.holds.end(entity_id)
            self._report(matcher, replace(hold.match, time=time.time()))

    def rename(self, old_id: str, new_id: str) -> None:
        """Move an entity's holds to its new id. They wait for its first state there."""
        for matcher in self.by_entity.pop(old_id, ()):
            if hold := matcher.holds.end(old_id):
                hold.match = replace(hold.match, entity_id=new_id)
                hold.is_paused = True
                matcher.holds.put(new_id, hold)
                self.follow(matcher, new_id)

    def end_for_entity(self, entity_id: str) -> None:
        """End every hold on an entity."""
        for matcher in self.by_entity.pop(entity_id, ()):
            matcher.holds.end(entity_id)

    def end_for_matcher(self, matcher: StateMatcher) -> None:
        """End every hold of a matcher."""
        for entity_id in [str(hold.match.entity_id) for hold in matcher.holds]:
            matcher.holds.end(entity_id)
            self.follow(matcher, entity_id)
        if timer := self._timers.pop(matcher, None):
            timer[1]()

    def stop(self) -> None:
        """Cancel the timers. The holds stay, to be saved."""
        for _, cancel in self._timers.values():
            cancel()
        self._timers.clear()

    def _report(self, matcher: StateMatcher, match: Match) -> None:
        entity_id = str(match.entity_id)
        self.follow(matcher, entity_id)
        log_step(_LOGGER, matcher.subscription, entity_id, "the for_seconds hold is complete")
        self._on_complete(matcher, match)

    def _set_timer(self, matcher: StateMatcher) -> None:
        """Make sure of a timer that is early enough. One that is too early sets the next."""
        if (due := matcher.next_due) is None:
            return
        if matcher in self._timers:
            set_for, cancel = self._timers[matcher]
            if set_for <= due:
                return
            cancel()
        job = HassJob(partial(self._on_time, matcher), cancel_on_shutdown=True)
        delay = max(0, due - time.monotonic())
        self._timers[matcher] = due, async_call_later(self._hass, delay, job)

    @callback
    def _on_time(self, matcher: StateMatcher, _now: datetime) -> None:
        due, _ = self._timers.pop(matcher)
        if not self._hass.is_stopping:
            self._run(self.complete(matcher, max(due, time.monotonic())))
