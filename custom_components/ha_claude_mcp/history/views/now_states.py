"""Which states a filter's words stand for, and which other states it must not hide."""

from collections.abc import Sequence

from homeassistant.core import State

from ...home.conditions import GAP_STATES, state_key
from ...home.states import all_words, word_meant
from ...home.things import class_of, fixed_states

# Trouble, or on the way between two states: worth a word whatever was asked for.
_UNSETTLED = {
    "alarm_control_panel": {"triggered", "pending", "arming", "disarming"},
    "cover": {"opening", "closing", "stopped"},
    "lawn_mower": {"error"},
    "lock": {"jammed", "locking", "unlocking", "opening"},
    "vacuum": {"error"},
    "valve": {"opening", "closing", "stopped"},
}


class WantedStates:
    """The words of `state`."""

    def __init__(self, words: Sequence[str]) -> None:
        self._keys = set(map(state_key, words))
        self._wants_only_gaps = self._keys <= GAP_STATES

    def has(self, value: str) -> bool:
        """Tell whether a value is one of the words."""
        return state_key(value) in self._keys

    def means(self, state: State) -> bool:
        """Tell whether a word is another way to say this state, as `open` is for `on`."""
        return word_meant(self._keys, state.entity_id, class_of(state), state.state) is not None

    def nearly_means(self, state: State) -> bool:
        """Tell whether someone who asked for these words would want to hear of this state."""
        is_undone = (state.domain, state.state) == ("lock", "unlocked") and "open" in self._keys
        return is_undone or state.state in _UNSETTLED.get(state.domain, ())

    def can_match(self, state: State) -> bool | None:
        """Tell whether an entity can ever be in a wanted state; None if its states are open."""
        if self._wants_only_gaps:
            return True
        if (possible := fixed_states(state)) is None:
            return None
        return any(map(self.has, all_words(state.entity_id, class_of(state), possible)))
