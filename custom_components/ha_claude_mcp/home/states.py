"""Matches states against the words that people have for them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
import glob

from homeassistant.const import STATE_HOME, STATE_NOT_HOME, STATE_ON

from .conditions import GAP_STATES, state_key
from .things import ALL_THINGS, thing_of

LOW_STATES = (STATE_ON, "low")
_AWAY = (STATE_NOT_HOME, "away")

type StateKeys = Collection[str | float]


def words_for(entity_id: str, device_class: object, state: str) -> Sequence[str]:
    """Return the other words for a state, such as `open` for a door that is `on`."""
    thing = thing_of(entity_id, device_class)
    if thing.is_tracked:
        return () if state in (STATE_HOME, *GAP_STATES) else _AWAY
    return thing.words.get(state) or flags_in(state)


def all_words(entity_id: str, device_class: object, states: Iterable[str]) -> set[str]:
    """Return some states together with the other words for them."""
    return {
        word for state in states for word in (state, *words_for(entity_id, device_class, state))
    }


def flags_in(state: str) -> list[str]:
    """Return the parts of a state that is a row of flags, as a UPS's `OB DISCHRG` is."""
    flags = state.casefold().split() if " " in state and state.isupper() else []
    return [] if {"no", "not"}.intersection(flags) else flags


def word_meant(keys: StateKeys, entity_id: str, device_class: object, state: str) -> str | None:
    """Return which of some words or `*` patterns is another way to say a state."""
    words = words_for(entity_id, device_class, state)
    return next((word for word in words if word in keys), None) or pattern_met(keys, state)


def is_among(keys: StateKeys, entity_id: str, device_class: object, state: str) -> bool:
    """Tell whether some words name a state, as it is or in another way."""
    return state_key(state) in keys or word_meant(keys, entity_id, device_class, state) is not None


def pattern_met(keys: StateKeys, value: str) -> str | None:
    """Return a `*` pattern among some keys that takes a value. None takes a drop-out."""
    for pattern in () if value in GAP_STATES else _patterns(keys):
        if fnmatchcase(value.casefold(), "*".join(map(glob.escape, pattern.split("*")))):
            return pattern
    return None


def states_behind(keys: StateKeys) -> set[str | float] | None:
    """Return every state that some words can stand for, or None if there is no end to those."""
    if any(_patterns(keys)) or any(word in keys for word in _AWAY):
        return None
    return {*keys} | {
        state
        for thing in ALL_THINGS
        for state, words in thing.words.items()
        if any(word in keys for word in words)
    }


def says_low(device_class: object, state: str) -> bool:
    """Tell whether a battery with no level says that it is low. That is below any bound."""
    return device_class == "battery" and state.casefold() in LOW_STATES


def _patterns(keys: StateKeys) -> Iterator[str]:
    return (key for key in keys if isinstance(key, str) and "*" in key)
