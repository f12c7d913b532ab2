"""Puts a state or a change into a sentence: a door opened, and someone is at School.

The catalogues have phrases for the usual states, under the English word for each. Any other state
goes by its label.
"""

from homeassistant.const import STATE_HOME, STATE_NOT_HOME, STATE_OFF, STATE_ON, STATE_UNAVAILABLE

from ..common.text import CLAUDE, Reader, Text
from ..common.validators import to_number
from ..home.conditions import GAP_STATES
from ..home.states import says_low
from .markup import one_line
from .names import ACTION_ATTRIBUTES, EntityKind

_ACTIONS = ("heating", "cooling", "idle", STATE_OFF)
_SWITCHED_DOMAINS = ("fan", "humidifier", "input_boolean", "light", "siren", "switch")
_OPPOSITES = ({STATE_ON, STATE_OFF}, {"open", "closed"}, {"locked", "unlocked"})
_ON_THE_WAY = ("opening", "closing", "locking", "unlocking")


def being(kind: EntityKind, value: str, attribute: str | None = None) -> str:
    """Return what follows "is" for a state, or for an attribute's value."""
    words = kind.value_words(value, attribute)
    if to_number(value) is not None:
        return Text("being.number", amount=words)
    is_state = not attribute and value not in GAP_STATES
    if is_state and kind.thing.is_tracked:
        is_zone = value not in (STATE_HOME, STATE_NOT_HOME)
        return Text("being.in_zone", zone=one_line(value)) if is_zone else Text(f"being.{value}")
    if is_state and kind.domain == "climate" and value != STATE_OFF:
        return Text("being.in_mode", mode=words)
    if (key := f"being.{_word(kind, value, attribute)}") in CLAUDE.catalogue:
        return Text(key)
    if is_state and (sensed := _sensed(kind)) and value in (STATE_ON, STATE_OFF):
        if value == STATE_ON:
            return Text("being.detecting", what=sensed)
        # An empty room has no motion either, so one phrase serves a list of both kinds of sensor.
        is_empty = kind.device_class == "occupancy"
        return Text("being.clear_of", what=Text("sensed.motion") if is_empty else sensed)
    # A value with no label may be a name, which keeps its capital.
    is_label = kind.value_label(value, attribute) is not None
    return Text("being.other", label=Reader.of(kind.hass).in_sentence(words) if is_label else words)


def happened(kind: EntityKind, old: str, new: str, who: str | None, time: str) -> str | None:
    """Return the sentence for a change of state, if there is one that leaves out neither state."""
    if new == STATE_UNAVAILABLE:
        return Text("happened.dropped_out", who=who, time=time, old=being(kind, old))
    if old == STATE_UNAVAILABLE:
        return Text("happened.came_back", who=who, time=time, new=being(kind, new))
    if old in GAP_STATES or new in GAP_STATES:
        return None
    if kind.thing.is_tracked:
        left, reached = (
            {STATE_HOME: "home", STATE_NOT_HOME: "away"}.get(state, "zone") for state in (old, new)
        )
        zones = {"old": one_line(old), "new": one_line(new)}
        return Text(f"happened.{left}_to_{reached}", who=who, time=time, **zones)
    if {old, new} not in _OPPOSITES and old not in _ON_THE_WAY:
        return None
    if sensed := _sensed(kind):
        key = "happened.detected" if new == STATE_ON else "happened.cleared"
        return Text(key, who=who, time=time, what=sensed)
    word = _word(kind, new)
    if word in (STATE_ON, STATE_OFF) and kind.domain not in _SWITCHED_DOMAINS:
        return None
    key = f"happened.{word}"
    return Text(key, who=who, time=time) if key in CLAUDE.catalogue else None


def _word(kind: EntityKind, value: str, attribute: str | None = None) -> str | None:
    """Return the word of a state that is Home Assistant's own, such as `open` for a door's `on`."""
    if value in GAP_STATES:
        return value
    if attribute:
        return value if attribute in ACTION_ATTRIBUTES and value in _ACTIONS else None
    if kind.domain == "update":
        return "outdated" if value == STATE_ON else "up_to_date"
    if says_low(kind.device_class, value) and value.casefold() in (STATE_ON, "low"):
        return "low"
    if kind.domain == "binary_sensor" and value in kind.thing.words:
        return kind.thing.words[value][0]
    return value if value in (*kind.thing.states, *kind.thing.unsettled) else None


def _sensed(kind: EntityKind) -> str | None:
    """Return what a detector detects."""
    key = f"sensed.{kind.device_class}"
    return Text(key) if kind.domain == "binary_sensor" and key in CLAUDE.catalogue else None
