"""Matches states against the words that people have for them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
import glob
import re

from homeassistant.const import PERCENTAGE, STATE_HOME, STATE_NOT_HOME, STATE_ON

from ..common.validators import to_number
from .conditions import GAP_STATES, state_key
from .things import ALL_THINGS, thing_of

# A battery is low from this level down, or if its state has one of these words.
LOW_PERCENT = 15
_LOW_WORDS = frozenset(
    ("low", "verylow", "critical", "empty", "depleted", "dead", "flat", "replace", "replacement")
)
_NEGATIONS = frozenset(("no", "not"))
_AWAY = (STATE_NOT_HOME, "away")

type StateKeys = Collection[str | float]


def words_for(
    entity_id: str, device_class: object, state: str, unit: str | None = None
) -> Sequence[str]:
    """Return the other words for a state, such as `open` for a door that is `on`."""
    thing = thing_of(entity_id, device_class)
    if thing.is_tracked:
        return () if state in (STATE_HOME, *GAP_STATES) else _AWAY
    if is_low(device_class, state, unit):
        return ("low",)
    return thing.words.get(state) or flags_in(state)


def all_words(entity_id: str, device_class: object, states: Iterable[str]) -> set[str]:
    """Return some states together with the other words for them."""
    return {
        word for state in states for word in (state, *words_for(entity_id, device_class, state))
    }


def flags_in(state: str) -> list[str]:
    """Return the parts of a state that is a row of flags, as a UPS's `OB DISCHRG` is."""
    flags = state.casefold().split() if " " in state and state.isupper() else []
    return [] if _NEGATIONS.intersection(flags) else flags


def word_meant(
    keys: StateKeys, entity_id: str, device_class: object, state: str, unit: str | None = None
) -> str | None:
    """Return which of some words or `*` patterns is another way to say a state."""
    words = words_for(entity_id, device_class, state, unit)
    return next((word for word in words if word in keys), None) or pattern_met(keys, state)


def is_among(
    keys: StateKeys, entity_id: str, device_class: object, state: str, unit: str | None = None
) -> bool:
    """Tell whether some words name a state, as it is or in another way."""
    return state_key(state) in keys or bool(word_meant(keys, entity_id, device_class, state, unit))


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
    if device_class != "battery":
        return False
    words = set(re.findall("[a-z]+", state.casefold()))
    return state == STATE_ON or (bool(words & _LOW_WORDS) and words.isdisjoint(_NEGATIONS))


def is_low(device_class: object, state: str, unit: str | None) -> bool:
    """Tell whether a battery says that it is low, or has a low level."""
    if device_class != "battery" or (level := to_number(state)) is None:
        return says_low(device_class, state)
    return unit == PERCENTAGE and level <= LOW_PERCENT


def levels_behind(keys: StateKeys) -> list[float]:
    """Return the numbers at which one of some words can begin or cease to hold."""
    return [LOW_PERCENT] if "low" in keys else []


def _patterns(keys: StateKeys) -> Iterator[str]:
    return (key for key in keys if isinstance(key, str) and "*" in key)
