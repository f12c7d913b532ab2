"""Watches for checks: at set times, it lists the entities of which a condition is true."""

from dataclasses import replace
import logging
import time

from homeassistant.util import dt as dt_util

from ...alerts.match import Match, Notice
from ...home.values import value_of
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import Reason, log_step
from ...subscriptions.schedule import Schedule
from ...subscriptions.triggers import CheckTrigger
from ..conditions import is_in_hours
from ..watcher import Surroundings
from .held import Follow, HeldTimes
from .scheduler import Due, Scheduler

_LOGGER = logging.getLogger(__name__)

# After this long, that all is well now says nothing of how it was.
_STALE_SECONDS = 3600


class CheckWatcher:
    """Makes each check when the scheduler says that its time has come."""

    def __init__(self, surroundings: Surroundings, follow: Follow) -> None:
        self._surroundings = surroundings
        self._state_of = surroundings.hass.states.get
        self._subscriptions: dict[str, Subscription] = {}
        self._held = HeldTimes(surroundings, follow)
        self._scheduler = Scheduler(surroundings, "checks", self._on_due)

    def start(self) -> None:
        """Restore what the last run saved."""
        self._held.start()
        self._scheduler.start()

    def set_subscriptions(self, subscriptions: list[Subscription]) -> None:
        """Take the checks among the active subscriptions."""
        checks = [item for item in subscriptions if isinstance(item.trigger, CheckTrigger)]
        self._subscriptions = {item.id: item for item in checks}
        self._held.set_subscriptions(item for item in checks if item.for_seconds)
        self._scheduler.set_schedules({item.id: schedule_of(item) for item in checks})

    def stop(self, *, is_disabled: bool) -> None:
        """Stop."""
        if is_disabled:
            self._held.set_subscriptions([])
        self._scheduler.stop(is_disabled=is_disabled)

    def _on_due(self, due: Due) -> None:
        subscription = self._subscriptions[due.subscription_id]
        outcome = self._check(subscription, due)
        is_stale = time.time() - due.time > _STALE_SECONDS
        if is_stale and isinstance(outcome, str) and outcome != Reason.OUTSIDE_HOURS:
            event_type = subscription.event_type
            outcome = Match(time.time(), event_type, notice=Notice.MISSED, due_at=due.time)
        if isinstance(outcome, Match):
            self._surroundings.report_judged(subscription, outcome)
        else:
            log_step(_LOGGER, subscription, None, "no match at the check: %s", outcome)

    def _check(self, subscription: Subscription, due: Due) -> Match | str:
        """Return a check's match, or why there is none."""
        zone = dt_util.get_default_time_zone()
        if subscription.hours and not is_in_hours(subscription, due.time, zone):
            return Reason.OUTSIDE_HOURS
        conditions = self._surroundings.conditions
        if not all(conditions.holds(item, self._state_of) for item in subscription.conditions):
            return Reason.ONLY_IF_FALSE
        readings = {item: self._state_of(item) for item in self._selected(subscription)}
        # A late check asks no less of `for_seconds` than one on time.
        match = self._held.judge(subscription, readings).check(readings, due.time)
        if match is None:
            return "the condition is not met"
        return replace(
            match,
            time=time.time(),
            due_at=due.time if due.was_missed else None,
            alongside=self._alongside(subscription),
        )

    def _selected(self, subscription: Subscription) -> list[str]:
        """Return the selected entities, with those that are named but gone."""
        membership, selector = self._surroundings.membership, subscription.entities
        named = selector.select(selector.named_ids, membership.traits)
        return sorted(filter(self._surroundings.is_visible, {*membership.select(selector), *named}))

    def _alongside(self, subscription: Subscription) -> dict[str, str]:
        return {
            item: value_of(self._state_of(item), condition.left.attribute)
            for condition in subscription.conditions
            for item in self._surroundings.conditions.true_of(condition, self._state_of)
        }


def schedule_of(subscription: Subscription) -> Schedule:
    """Return when to look. With `between`, the day on which its range began is what counts."""
    return Schedule(subscription.at, () if subscription.hours else subscription.days)
