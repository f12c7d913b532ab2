"""Matches that wait for `only_if` or the hours.

At a start, any match waits for the entities in `only_if` to come up. A danger, a fault or a low
battery waits for as long as it lasts: one that begins at night is told in the morning.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
import time

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, Event, EventStateChangedData, HomeAssistant, callback
from homeassistant.util import dt as dt_util

from ..common.storage import StoredData
from ..common.timer import DeadlineTimer
from ..entities.conditions import GAP_STATES, Condition
from .change import is_gap
from .conditions import next_hours_change, why_blocked
from .criteria import Criteria, watched_value
from .event import without_secrets
from .match import Match
from .only_if import LiveConditions
from .state import StateMatcher


class UndecidedMatches:
    """Keeps the latest match for each matcher and entity, until `only_if` can be judged."""

    def __init__(
        self,
        hass: HomeAssistant,
        conditions: LiveConditions,
        *,
        is_starting: Callable[[], bool],
        on_decidable: Callable[[StateMatcher, Match], None],
        on_change: Callable[[], None],
    ) -> None:
        self._hass = hass
        self._conditions = conditions
        self._is_starting = is_starting
        self._on_decidable = on_decidable
        self._on_change = on_change
        self._matches: dict[StateMatcher, dict[str, Match]] = {}
        self._hours_timer = DeadlineTimer(hass, lambda _now: self.review())
        self._stop_tracking: CALLBACK_TYPE | None = None

    def must_wait(self, matcher: StateMatcher, match: Match) -> bool:
        """Tell whether a new match is to be kept."""
        may_wait = match.began_unseen or self._is_starting()
        if may_wait and self._is_undecided(matcher):
            return True
        return self._is_harmful(matcher, match) and self._is_blocked(matcher)

    def _is_harmful(self, matcher: StateMatcher, match: Match) -> bool:
        entity_id = str(match.entity_id)
        criteria = Criteria.of(matcher.subscription, entity_id, self._hass.states.get(entity_id))
        return not matcher.subscription.from_state and criteria.is_harmful(str(match.new))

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
        if is_new:
            self._track()

    def keep_only(self, matchers: Collection[StateMatcher]) -> None:
        """Drop the matches of all other matchers, and look at the rest again."""
        self._matches = {key: item for key, item in self._matches.items() if key in matchers}
        self.review()

    def rename(self, old_id: str, new_id: str) -> None:
        """Move an entity's matches to its new id."""
        for matches in self._matches.values():
            if match := matches.pop(old_id, None):
                matches[new_id] = replace(match, entity_id=new_id)

    def as_stored(self) -> StoredData:
        """Return the matches by subscription id."""
        return {
            matcher.subscription.id: [
                without_secrets(self._hass, match).as_stored() for match in matches.values()
            ]
            for matcher, matches in self._matches.items()
        }

    def stop(self) -> None:
        """Stop waiting. The matches stay, to be saved."""
        self._hours_timer.set(None)
        if self._stop_tracking:
            self._stop_tracking()
            self._stop_tracking = None

    def _track(self) -> None:
        self.stop()
        if self._matches:
            self._stop_tracking = self._hass.bus.async_listen(
                EVENT_STATE_CHANGED, self.review, self._concerns_a_match
            )
        now, zone = time.time(), dt_util.get_default_time_zone()
        turns = (next_hours_change(item.subscription, now, zone) for item in self._matches)
        self._hours_timer.set(min(filter(None, turns), default=None))

    def _lacks_values(self, condition: Condition) -> bool:
        for operand in condition.operands:
            entity_ids = self._conditions.entity_ids(operand)
            gaps = [is_gap(self._hass.states.get(entity_id)) for entity_id in entity_ids]
            # One dead sensor among many must not keep a match waiting beyond the start-up.
            if all(gaps) or (any(gaps) and self._is_starting()):
                return True
        return False

    @callback
    def _concerns_a_match(self, data: EventStateChangedData) -> bool:
        entity_id = data["entity_id"]
        return any(
            entity_id in matches or self._conditions.concerns(matcher.subscription, entity_id)
            for matcher, matches in self._matches.items()
        )

    @callback
    def review(self, _event: Event[EventStateChangedData] | None = None) -> None:
        """Pass on the matches that can be judged now, and drop those that are over."""
        for matcher, matches in list(self._matches.items()):
            is_undecided, is_blocked = self._is_undecided(matcher), self._is_blocked(matcher)
            for entity_id, match in list(matches.items()):
                state = self._hass.states.get(entity_id)
                value = watched_value(matcher.subscription, state)
                criteria = Criteria.of(matcher.subscription, entity_id, state)
                lasts = is_gap(state) or criteria.still_meets(value)
                if lasts and (is_undecided or (is_blocked and self._is_harmful(matcher, match))):
                    continue
                del matches[entity_id]
                self._on_change()
                if lasts:
                    self._on_decidable(matcher, self._as_of_now(matcher, match, value))
            if not matches:
                self._matches.pop(matcher, None)
        self._track()

    def _as_of_now(self, matcher: StateMatcher, match: Match, value: str) -> Match:
        """Return trouble that has waited as it is now, since its time was outside the hours."""
        if not self._is_harmful(matcher, match):
            return match
        new = match.new if value in GAP_STATES else value
        return replace(match, time=time.time(), old=None, new=new, cause=None)
