"""The matchers that share a pattern and an attribute, indexed by the values that concern them."""

from bisect import bisect_left, bisect_right
from math import inf, isfinite

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import State

from ..common.validators import to_number
from ..home.conditions import GAP_STATES, state_key
from ..home.selector import Selector
from ..home.states import LOW_STATES, flags_in, states_behind
from ..home.values import value_of
from ..subscriptions.triggers import PRESSED_DOMAINS
from .change import Change
from .state import StateMatcher


class _Bounds:
    """Matchers, sorted by one of their bounds."""

    def __init__(self, bounded: list[tuple[float, StateMatcher]]) -> None:
        bounded.sort(key=lambda item: item[0])
        self.values = [bound for bound, _ in bounded]
        self._matchers = [matcher for _, matcher in bounded]

    def within(self, low: float, high: float) -> list[StateMatcher]:
        """Return the matchers with a bound from `low` to `high`."""
        return self._matchers[bisect_left(self.values, low) : bisect_right(self.values, high)]


# Shared, because a full file can have over 100,000 routes.
_NO_BOUNDS = _Bounds([])


class Route:
    """Finds the matchers that need to see a change. Those with a hold on it are not its concern."""

    def __init__(self, patterns: Selector, attribute: str | None) -> None:
        self.patterns = patterns
        self.attribute = attribute
        self.matchers: dict[StateMatcher, None] = {}
        self.reindex()

    def reindex(self) -> None:
        """Sort the matchers again, after `matchers` has changed."""
        self._on_any: list[StateMatcher] = []
        self._by_state: dict[str | float, list[StateMatcher]] = {}
        above, below = [], []
        for matcher in self.matchers:
            subscription = matcher.subscription
            states = states_behind(subscription.state_keys)
            if states is None or not (states or subscription.threshold):
                self._on_any.append(matcher)
            low = LOW_STATES if subscription.below is not None else ()
            for state in {*(states or subscription.state_keys), *low}:
                self._by_state.setdefault(state, []).append(matcher)
            if subscription.above is not None:
                above.append((subscription.above, matcher))
            if subscription.below is not None:
                below.append((subscription.below, matcher))
        self._above = _Bounds(above) if above else _NO_BOUNDS
        self._below = _Bounds(below) if below else _NO_BOUNDS
        bounds = self._above.values + self._below.values
        self._bounds = [*sorted(bounds), inf] if bounds else []
        has_numbers = not all(isinstance(state, str) for state in self._by_state)
        self._key = state_key if has_numbers else str.casefold
        self._newest = max((matcher.generation for matcher in self.matchers), default=0)

    def concerns(self, old: State, new: State) -> bool:
        """Tell whether any matcher needs a change with no gap. This runs for every one."""
        if self.attribute is None:
            before, after = old.state, new.state
        elif new.entity_id.startswith(PRESSED_DOMAINS):
            return True
        elif old.attributes is new.attributes:
            return False
        else:
            before, after = value_of(old, self.attribute), value_of(new, self.attribute)
            if before in GAP_STATES or after in GAP_STATES:
                return before != after
        if before == after:
            return False
        if self._on_any:
            return True
        by_state, key = self._by_state, self._key
        if by_state and (key(after) in by_state or key(before) in by_state):
            return True
        if by_state and (" " in after or " " in before):
            return bool(self._between(before, after))
        if by_state and new.domain == "event":
            return True
        if not (bounds := self._bounds):
            return False
        try:
            low, high = float(before), float(after)
        except ValueError:
            return True
        if low > high:
            low, high = high, low
        return bounds[bisect_left(bounds, low)] <= high or not isfinite(low + high)

    def matchers_for(self, change: Change) -> list[StateMatcher]:
        """Return the matchers that need to see a change. One may be there twice."""
        before, after = value_of(change.old, self.attribute), value_of(change.new, self.attribute)
        if after not in GAP_STATES and change.entity_id.startswith(PRESSED_DOMAINS):
            return list(self.matchers)
        if after in GAP_STATES:
            return self._naming(after) + self._naming(before if before in GAP_STATES else "")
        if before not in GAP_STATES:
            return self._between(before, after)
        found = self._naming(before)
        sighting = change.before_gap
        remembered = value_of(sighting.reading, self.attribute) if sighting else STATE_UNAVAILABLE
        if remembered not in GAP_STATES:
            found += self._between(remembered, after)
            if sighting and sighting.generation >= self._newest:
                return found
        # For some matchers this is a first value.
        return found + self.meeting(after)

    def _naming(self, value: str) -> list[StateMatcher]:
        keys = (self._key(value), *flags_in(value))
        return [matcher for key in keys for matcher in self._by_state.get(key, ())]

    def meeting(self, value: str) -> list[StateMatcher]:
        """Return the matchers whose condition a value may meet."""
        found = self._on_any + self._naming(value)
        if self._bounds and (number := to_number(value)) is not None:
            found += self._above.within(-inf, number) + self._below.within(number, inf)
        return found

    def _between(self, before: str, after: str) -> list[StateMatcher]:
        if before == after:
            return []
        one, other = to_number(before), to_number(after)
        if one is None or other is None:
            return self.meeting(before) + self.meeting(after)
        low, high = sorted((one, other))
        crossed = self._above.within(low, high) + self._below.within(low, high)
        return self._on_any + self._naming(before) + self._naming(after) + crossed
