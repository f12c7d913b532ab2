"""Matches that wait for an entity in `only_if`, which Home Assistant does not know yet."""

from collections.abc import Callable, Collection
from dataclasses import replace

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, Event, EventStateChangedData, HomeAssistant, callback

from ..common.storage import StoredData
from ..entities.conditions import Condition
from .change import is_gap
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
        self._stop_tracking: CALLBACK_TYPE | None = None

    def is_undecided(self, matcher: StateMatcher) -> bool:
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
        if self._stop_tracking:
            self._stop_tracking()
            self._stop_tracking = None

    def _track(self) -> None:
        self.stop()
        if self._matches:
            self._stop_tracking = self._hass.bus.async_listen(
                EVENT_STATE_CHANGED, self.review, self._concerns_a_match
            )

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
        subscriptions = (matcher.subscription for matcher in self._matches)
        return any(self._conditions.concerns(item, data["entity_id"]) for item in subscriptions)

    @callback
    def review(self, _event: Event[EventStateChangedData] | None = None) -> None:
        """Pass on the matches that can be judged now."""
        for matcher in [item for item in self._matches if not self.is_undecided(item)]:
            self._on_change()
            for entity_id, match in self._matches.pop(matcher).items():
                state = self._hass.states.get(entity_id)
                value = watched_value(matcher.subscription, state)
                criteria = Criteria.of(matcher.subscription, entity_id, state)
                if is_gap(state) or criteria.still_meets(value):
                    self._on_decidable(matcher, match)
        self._track()
