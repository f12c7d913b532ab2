"""Has the last word on each match, whichever watcher found it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
import logging

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..alerts.redaction import redact_match
from ..home.conditions import Condition
from ..home.values import ValueReader
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason, log_step
from ..subscriptions.store import EventSubscriptionStore
from .active import ActiveSubscriptions
from .conditions import why_blocked
from .only_if import LiveConditions, StateOf
from .watcher import Report

_LOGGER = logging.getLogger(__name__)

_MAX_ALONGSIDE = 100


class Reporter:
    """Passes on what nothing blocks, with nothing in it that is secret or hidden."""

    def __init__(
        self,
        hass: HomeAssistant,
        store: EventSubscriptionStore,
        active: ActiveSubscriptions,
        conditions: LiveConditions,
        guard: LoopGuard,
        *,
        is_visible: Callable[[str], bool],
        on_match: Report,
        on_end: Report,
    ) -> None:
        self._hass = hass
        self._store = store
        self._active = active
        self._conditions = conditions
        self._guard = guard
        self._is_visible = is_visible
        self._on_match = on_match
        self._on_end = on_end

    def report(self, judged: Subscription, match: Match, state_of: StateOf | None) -> None:
        """Pass a match on, unless something blocks it. The store may be ahead of `judged`.

        With no `state_of`, its watcher has judged `only_if` and the hours.
        """
        if (subscription := self._store.subscriptions.get(judged.id)) is None:
            return

        reason = self._active.why_inactive(subscription, match.time)
        if not reason and match.entity_id is not None and not self._is_visible(match.entity_id):
            reason = Reason.NOT_EXPOSED
        if state_of and not reason:
            holds = partial(self._conditions.holds, state_of=state_of)
            reason = why_blocked(judged, match.time, dt_util.get_default_time_zone(), holds)
        if not reason and not self._guard.admits(subscription.id, match):
            reason = Reason.LOOP
        if reason:
            log_no_match(subscription, match.entity_id, reason)
            return
        log_step(_LOGGER, subscription, match.entity_id, "matched")
        if judged.conditions and not (match.alongside or match.notice):
            # Beside a change, a condition on one entity's state would only repeat the request.
            conditions = [
                item
                for item in judged.conditions
                if state_of is None or item.is_numeric or not item.left.entity_id
            ]
            alongside = self._alongside(conditions, state_of or self._hass.states.get)
            match = replace(match, alongside=alongside)
        self._on_match(subscription, redact_match(self._hass, match, self._is_visible))
        if subscription.once and not match.notice:
            self._active.finish(subscription)

    def report_end(self, judged: Subscription, match: Match) -> None:
        """Pass on that what was reported is over."""
        if subscription := self._store.subscriptions.get(judged.id):
            self._on_end(subscription, redact_match(self._hass, match, self._is_visible))

    def _alongside(self, conditions: list[Condition], state_of: StateOf) -> dict[str, str]:
        """Return the entities that make `only_if` true, with the values that do so."""
        values: dict[str, str] = {}
        for condition in conditions:
            reader = ValueReader(condition.left.attribute, temperature_unit=None)
            for entity_id in self._conditions.true_of(condition, state_of)[:_MAX_ALONGSIDE]:
                values.setdefault(entity_id, reader.of_state(state_of(entity_id)).text)
            # A comparison means little without its other side.
            if (other := condition.other) and other.entity_id:
                reader = ValueReader(other.attribute, temperature_unit=None)
                values.setdefault(other.entity_id, reader.of_state(state_of(other.entity_id)).text)
        return values


def log_no_match(subscription: Subscription, entity_id: str | None, reason: Reason) -> None:
    """Say in the debug log why something did not match."""
    log_step(_LOGGER, subscription, entity_id, "no match: %s", reason)
