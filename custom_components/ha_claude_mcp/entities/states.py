"""What a state means to a household: the words for it, and whether it is trouble."""

from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
import glob

from homeassistant.const import STATE_HOME, STATE_NOT_HOME, STATE_OFF, STATE_ON

from .conditions import GAP_STATES, state_key

# The state of these is the time of their last use, and unknown until the first.
MOMENT_DOMAINS = (
    *("ai_task", "button", "conversation", "event", "infrared", "input_button", "notify"),
    *("radio_frequency", "scene", "stt", "tag", "tts", "wake_word"),
)
# Binary sensors of these classes report a danger to people or the house, or a fault, when on.
DANGER_CLASSES = ("carbon_monoxide", "gas", "moisture", "safety", "smoke")
FAULT_CLASSES = ("problem", "tamper")
LOW_STATES = (STATE_ON, "low")
_ALARM_STATES = {"alarm_control_panel": "triggered", "lock": "jammed"}
# What the UI shows for a binary sensor that is on, and for one that is off.
_BINARY_WORDS = {
    device_class: {STATE_ON: on.split(), STATE_OFF: off.split()}
    for classes, on, off in (
        ("door window opening garage_door", "open opened", "closed shut"),
        ("lock", "unlocked", "locked"),
        ("moisture", "wet detected", "dry clear"),
        ("motion smoke gas carbon_monoxide sound vibration tamper light", "detected", "clear"),
        ("occupancy", "detected occupied", "clear unoccupied"),
        ("battery", "low", "normal"),
        ("battery_charging", "charging", "not_charging"),
        ("cold", "cold", "normal"),
        ("heat", "hot", "normal"),
        ("connectivity", "connected", "disconnected"),
        ("moving", "moving", "not_moving"),
        ("plug", "plugged_in", "unplugged"),
        ("presence", "home", "away not_home"),
        ("problem", "problem", "ok"),
        ("running", "running", "not_running"),
        ("safety", "unsafe", "safe"),
    )
    for device_class in classes.split()
}
_DOMAIN_WORDS = {
    domain: {state: words.split() for states, words in by_states for state in states.split()}
    for domains, *by_states in (
        ("cover valve", ("open", "on opened"), ("closed", "off shut")),
        ("lock", ("unlocked", "on"), ("open", "on unlocked"), ("locked", "off")),
        ("climate", ("heat cool heat_cool auto dry fan_only", "on")),
        ("media_player", ("idle playing paused buffering", "on"), ("standby", "off")),
        ("water_heater", ("eco electric gas heat_pump high_demand performance", "on")),
    )
    for domain in domains.split()
}
TRACKED_DOMAINS = ("device_tracker", "person")
_AWAY = (STATE_NOT_HOME, "away")

type StateKeys = Collection[str | float]


def words_for(entity_id: str, device_class: object, state: str) -> list[str]:
    """Return the other words for a state, such as `open` for a door that is `on`."""
    domain = entity_id.partition(".")[0]
    if domain == "binary_sensor":
        return _BINARY_WORDS.get(str(device_class), {}).get(state, [])
    if domain in TRACKED_DOMAINS:
        return [] if state in (STATE_HOME, *GAP_STATES) else list(_AWAY)
    return _DOMAIN_WORDS.get(domain, {}).get(state) or flags_in(state)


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
        for by_state in (*_BINARY_WORDS.values(), *_DOMAIN_WORDS.values())
        for state, words in by_state.items()
        if any(word in keys for word in words)
    }


def says_low(device_class: object, state: str) -> bool:
    """Tell whether a battery with no level says that it is low. That is below any bound."""
    return device_class == "battery" and state.casefold() in LOW_STATES


def alarm_state(entity_id: str, device_class: object) -> str | None:
    """Return the state in which an entity reports a danger or a fault, if it has one."""
    domain = entity_id.partition(".")[0]
    if domain == "binary_sensor" and device_class in (*DANGER_CLASSES, *FAULT_CLASSES):
        return STATE_ON
    return _ALARM_STATES.get(domain)


def _patterns(keys: StateKeys) -> Iterator[str]:
    return (key for key in keys if isinstance(key, str) and "*" in key)
