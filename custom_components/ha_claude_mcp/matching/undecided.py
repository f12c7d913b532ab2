"""Matches that wait for `only_if` or the hours.

At a start, any match waits for the entities in `only_if` to come up. A danger, a fault or a low
battery waits for as long as it lasts: one that begins at night is told in the morning.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
import math
import time

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, Event, EventStateChangedData, HomeAssistant, callback
from homeassistant.util import dt as dt_util

from ..alerts.match import Match
from ..alerts.redaction import without_secrets
from ..common.codec import encode
from ..common.storage import StoredData
from ..common.timer import DeadlineTimer
from ..home.conditions import GAP_STATES, Condition, Operand
from ..home.values import is_gap
from ..subscriptions.criteria import Criteria, watched_value
from .conditions import next_hours_change, why_blocked
from .only_if import LiveConditions, StateOf
from .state import StateMatcher


class UndecidedMatches:
    """Keeps the latest match for each matcher and entity, until `only_if` can be judged."""

    def __init__(
        self,
        hass: HomeAssistant,
        conditions: LiveConditions,
        *,
        is_starting: Callable[[], bool],
        # With no `StateOf`, `only_if` and the hours have been judged.
        on_decidable: Callable[[StateMatcher, Match, StateOf | None], None],
        on_change: Callable[[], None],
    ) -> None:
        self._hass = hass
        self._conditions = conditions
        self._is_starting = is_starting
        self._on_decidable = on_decidable
        self._on_change = on_change
        self._matches: dict[StateMatcher, dict[str, Match]] = {}
        self._hours_timer = DeadlineTimer(hass, lambda _now: self.review())
        self._next_turn = math.inf
        self._stop_tracking: CALLBACK_TYPE | None = None
        # Which matchers a state change can concern. It may have some that wait no more.
        self._by_entity: dict[str, set[StateMatcher]] = {}
        self._by_operand: dict[Operand, set[StateMatcher]] = {}

    def must_wait(self, matcher: StateMatcher, match: Match) -> bool:
        """Tell whether a new match is to be kept."""
        may_wait = match.began_unseen or self._is_starting()
        if may_wait and self._is_undecided(matcher):
            return True
        entity_id = str(match.entity_id)
        criteria = Criteria.of(matcher.subscription, entity_id, self._hass.states.get(entity_id))
        return criteria.waits_for_gates(str(match.new)) and self._is_blocked(matcher)

    def _is_blocked(self, matcher: StateMatcher) -> bool:
        holds = partial(self._conditions.holds, state_of=self._hass.states.get)
        zone = dt_util.get_default_time_zone()
        return why_blocked(matcher.subscription, time.time(), zone, holds) is not None

    def _is_undecided(self, matcher: StateMatcher) -> bool:
        """Tell whether `only_if` fails, and only for entities that have no value."""
        failing = [
            condition
            for condition in matcher.subscription.conditions
            if not self._conditions.holds(condition, self._hass.states.get)
        ]
        return bool(failing) and all(map(self._lacks_values, failing))

    def add(self, matcher: StateMatcher, match: Match) -> None:
        """Keep a match."""
        is_new = matcher not in self._matches
        self._matches.setdefault(matcher, {})[str(match.entity_id)] = match
        self._on_change()
        self._by_entity.setdefault(str(match.entity_id), set()).add(matcher)
        if is_new:
            self._track(matcher)

    def keep_only(self, matchers: Collection[StateMatcher]) -> None:
        """Drop the matches of all other matchers, and look at the rest again."""
        self._matches = {key: item for key, item in self._matches.items() if key in matchers}
        self.review()

    def rename(self, old_id: str, new_id: str) -> None:
        """Move an entity's matches to its new id."""
        for matches in self._matches.values():
            if match := matches.pop(old_id, None):
                matches[new_id] = replace(match, entity_id=new_id)
        if old_id in self._by_entity:
            self._by_entity[new_id] = self._by_entity.pop(old_id)

    def as_stored(self) -> StoredData:
        """Return the matches by subscription id."""
        return {
            matcher.subscription.id: [
                encode(without_secrets(self._hass, match)) for match in matches.values()
            ]
            for matcher, matches in self._matches.items()
        }

    def stop(self) -> None:
        """Stop waiting. The matches stay, to be saved."""
        self._hours_timer.set(None)
        self._next_turn = math.inf
        self._by_entity, self._by_operand = {}, {}
        if self._stop_tracking:
            self._stop_tracking()
            self._stop_tracking = None

    def _track(self, matcher: StateMatcher) -> None:
        subscription = matcher.subscription
        for operand in subscription.operands:
            if operand.entity_id:
                self._by_entity.setdefault(operand.entity_id, set()).add(matcher)
            else:
                self._by_operand.setdefault(operand, set()).add(matcher)
        for entity_id in self._matches[matcher]:
            self._by_entity.setdefault(entity_id, set()).add(matcher)
        if self._stop_tracking is None:
            self._stop_tracking = self._hass.bus.async_listen(
                EVENT_STATE_CHANGED, self._on_state, self._concerns_a_match
            )
        turn = next_hours_change(subscription, time.time(), dt_util.get_default_time_zone())
        if turn and turn < self._next_turn:
            self._next_turn = turn
            self._hours_timer.set(turn)

    def _lacks_values(self, condition: Condition) -> bool:
        for operand in condition.operands:
            entity_ids = self._conditions.entity_ids(operand)
            gaps = [is_gap(self._hass.states.get(entity_id)) for entity_id in entity_ids]
            # One dead sensor among many must not keep a match waiting beyond the start-up.
            if all(gaps) or (any(gaps) and self._is_starting()):
                return True
        return False

    def _concerned(self, entity_id: str) -> Iterator[set[StateMatcher]]:
        if entity_id in self._by_entity:
            yield self._by_entity[entity_id]
        for operand, matchers in self._by_operand.items():
            if self._conditions.selects(operand, entity_id):
                yield matchers

    @callback
    def _concerns_a_match(self, data: EventStateChangedData) -> bool:
        return any(self._concerned(data["entity_id"]))

    @callback
    def _on_state(self, event: Event[EventStateChangedData]) -> None:
        for matcher in set().union(*self._concerned(event.data["entity_id"])):
            self._review(matcher)
        if not self._matches:
            self.stop()

    def review(self) -> None:
        """Pass on the matches that can be judged now, and drop those that are over."""
        for matcher in list(self._matches):
            self._review(matcher)
        self.stop()
        for matcher in self._matches:
            self._track(matcher)

    def _review(self, matcher: StateMatcher) -> None:
        if (matches := self._matches.get(matcher)) is None:
            return
        is_undecided, is_blocked = self._is_undecided(matcher), self._is_blocked(matcher)
        for entity_id, match in list(matches.items()):
            state = self._hass.states.get(entity_id)
            value = watched_value(matcher.subscription, state)
            criteria = Criteria.of(matcher.subscription, entity_id, state)
            lasts = is_gap(state) or criteria.goes_on(value, was_trouble=match.is_trouble)
            waits_for_gates = criteria.waits_for_gates(str(match.new))
            if lasts and (is_undecided or (is_blocked and waits_for_gates)):
                continue
            del matches[entity_id]
            self._on_change()
            if lasts and waits_for_gates:
                self._pass_on_trouble(matcher, match, value)
            elif lasts:
                self._on_decidable(matcher, match, self._hass.states.get)
        if not matches:
            self._matches.pop(matcher, None)

    def _pass_on_trouble(self, matcher: StateMatcher, match: Match, value: str) -> None:
        """Tell trouble as it is now. If its entity has dropped out, tell what was last known."""
        if value in GAP_STATES:
            self._on_decidable(matcher, replace(match, old=None), None)
        else:
            now = replace(match, time=time.time(), old=None, new=value, cause=None)
            self._on_decidable(matcher, now, self._hass.states.get)
