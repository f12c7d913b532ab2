"""Watches for `automation_failed`: an automation or script ended in an error."""

from collections import deque
from dataclasses import replace
import logging
import re
import time

from homeassistant.core import split_entity_id
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.limited_size_dict import LimitedSizeDict

from ..alerts.match import Chain, Match
from ..const import DOMAIN
from ..home.redact import scrub_error
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason, log_step
from ..subscriptions.triggers import AUTOMATION_FAILED
from .event import match_event
from .failures_source import FailedRun, can_observe_runs, send_failed_runs
from .watcher import Surroundings

_LOGGER = logging.getLogger(__name__)

FAILURE_KEYS = ("entity_id", "name", "domain", "error")
_DURING_RELOAD: HassKey[deque[FailedRun]] = HassKey(f"{DOMAIN}.failed_during_reload")
_SIDEBAR_ID = re.compile(rf"{DOMAIN}_(.+)_\d+")
_RELOAD_SECONDS = 60
_MAX_RUNS = 200
_MAX_ERROR_LENGTH = 1000


class FailureWatcher:
    """Matches failed runs. No event is fired, since an automation could loop on that."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._hass = surroundings.hass
        self._subscriptions: list[Subscription] = []
        # By run id: the subscriptions that its error has matched.
        self._matched: LimitedSizeDict[str, set[str]] = LimitedSizeDict(size_limit=_MAX_RUNS)

    def start(self) -> None:
        """Do nothing: runs are observed only once a subscription asks for that."""

    def set_subscriptions(self, subscriptions: list[Subscription]) -> None:
        """Observe runs while any subscription wants their failures."""
        self._subscriptions = [
            item for item in subscriptions if item.event_type == AUTOMATION_FAILED
        ]
        if self._subscriptions and not can_observe_runs():
            _LOGGER.error("automation_failed does not work on this release of Home Assistant")
        send_failed_runs(self._hass, self._take if self._subscriptions else None)
        for run in self._hass.data.pop(_DURING_RELOAD, ()):
            if time.time() - run.time <= _RELOAD_SECONDS:
                self._take(run)

    def stop(self, *, is_disabled: bool) -> None:
        """Stop matching. Failures are kept a while, in case this is a reload."""
        if is_disabled or not self._subscriptions:
            send_failed_runs(self._hass, None)
        else:
            waiting = self._hass.data[_DURING_RELOAD] = deque(maxlen=_MAX_RUNS)
            send_failed_runs(self._hass, waiting.append)

    def _take(self, run: FailedRun) -> None:
        matched = {item for key in run.inherited_from for item in self._matched.get(key, ())}
        self._matched[run.run_id] = matched
        state = self._hass.states.get(run.entity_id)
        data = {
            "entity_id": run.entity_id,
            "name": state.name if state else run.entity_id,
            "domain": split_entity_id(run.entity_id)[0],
            "error": scrub_error(run.error[:_MAX_ERROR_LENGTH]),
        }
        entities = {run.entity_id: self._around.membership.traits(run.entity_id)}
        ignored = None if self._around.is_visible(run.entity_id) else Reason.NOT_EXPOSED
        for subscription in self._subscriptions:
            outcome = ignored or match_event(subscription, data, entities, run.time)
            if subscription.id in matched:
                outcome = Reason.SAME_FAILURE
            if isinstance(outcome, Match):
                matched.add(subscription.id)
                self._around.report(subscription, replace(outcome, chain=self._chain_of(run)))
            else:
                log_step(_LOGGER, subscription, run.entity_id, "no match: %s", outcome)

    def _chain_of(self, run: FailedRun) -> Chain:
        guard = self._around.guard
        if ours := _SIDEBAR_ID.fullmatch(run.notification_id or ""):
            return guard.chain_after(ours[1])
        return guard.chain_of(run.context)
