"""What each entity is: the one table of domains, device classes and kinds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from homeassistant.components.binary_sensor import BinarySensorDeviceClass
from homeassistant.components.cover import CoverDeviceClass
from homeassistant.components.event import EventDeviceClass
from homeassistant.components.sensor import SensorDeviceClass
from homeassistant.components.switch import SwitchDeviceClass
from homeassistant.const import ATTR_DEVICE_CLASS, STATE_OFF, STATE_ON, Platform
from homeassistant.core import State


class Kind(StrEnum):
    """What an entity is to a household. `kinds.py` judges that."""

    DOOR = auto()
    WINDOW = auto()
    LOCK = auto()
    LIGHT = auto()
    TEMPERATURE = auto()
    HUMIDITY = auto()
    BATTERY = auto()
    LEAK = auto()
    SMOKE = auto()
    HAZARD = auto()
    MOTION = auto()
    APPLIANCE = auto()


KINDS = frozenset(map(str, Kind))
WAYS_IN = frozenset((Kind.DOOR, Kind.WINDOW, Kind.LOCK))


@dataclass(frozen=True, slots=True, kw_only=True)
class Thing:
    """What the entities of one domain, or of one class in it, have in common."""

    # The kinds that it is, unless there is evidence against that. The most exact comes first.
    kinds: tuple[Kind, ...] = ()
    # Every state that it can have. Empty if there is no end to them.
    states: tuple[str, ...] = ()
    # For a state, the other words that people have for it.
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The states in which it is running, open or in use. The first is the usual one.
    active: tuple[str, ...] = ()
    # The states in which it is stuck, or on the way between two others.
    unsettled: tuple[str, ...] = ()
    # The state in which it reports a danger or a fault.
    alarm: str | None = None
    # Its alarm is a danger to people or the house, and not only a fault.
    is_danger: bool = False
    # Its state is the time of its last use, and unknown until the first.
    is_momentary: bool = False
    # Its state is `home`, `not_home` or the name of a zone.
    is_tracked: bool = False

    @property
    def is_opening(self) -> bool:
        """Tell whether it is a door, a window or a gate."""
        return Kind.DOOR in self.kinds or Kind.WINDOW in self.kinds

    @property
    def is_hazard(self) -> bool:
        """Tell whether it warns of smoke, gas, carbon monoxide or a leak."""
        return Kind.HAZARD in self.kinds


def _words(**by_state: str) -> dict[str, tuple[str, ...]]:
    return {state: tuple(words.split()) for state, words in by_state.items()}


_ANYTHING = Thing()
_SWITCH = Thing(states=(STATE_ON, STATE_OFF), active=(STATE_ON,))
_COVER = Thing(
    states=("open", "closed", "opening", "closing", "stopped"),
    words=_words(open="on opened", closed="off shut"),
    active=("open", "opening", "closing"),
    unsettled=("opening", "closing", "stopped"),
)
_CLIMATE_MODES = ("heat", "cool", "heat_cool", "auto", "dry", "fan_only")
_HEATER_MODES = ("eco", "electric", "gas", "heat_pump", "high_demand", "performance")

_BY_DOMAIN: dict[str, Thing] = {
    **dict.fromkeys(("binary_sensor", "calendar", "fan", "humidifier", "input_boolean"), _SWITCH),
    **dict.fromkeys(("remote", "schedule", "script", "siren", "switch"), _SWITCH),
    "light": replace(_SWITCH, kinds=(Kind.LIGHT,)),
    # For these, `on` is not being in use.
    **dict.fromkeys(("automation", "update"), replace(_SWITCH, active=())),
    **dict.fromkeys(("cover", "valve"), _COVER),
    **dict.fromkeys(("device_tracker", "person"), Thing(is_tracked=True)),
    **dict.fromkeys(
        (
            *("ai_task", "button", "conversation", "event", "infrared", "input_button", "notify"),
            *("radio_frequency", "scene", "stt", "tag", "tts", "wake_word"),
        ),
        Thing(is_momentary=True),
    ),
    "alarm_control_panel": Thing(
        states=(
            *("disarmed", "armed_home", "armed_away", "armed_night", "armed_vacation"),
            *("armed_custom_bypass", "pending", "arming", "disarming", "triggered"),
        ),
        unsettled=("triggered", "pending", "arming", "disarming"),
        alarm="triggered",
        is_danger=True,
    ),
    "climate": Thing(
        kinds=(Kind.TEMPERATURE, Kind.HUMIDITY),
        states=(STATE_OFF, *_CLIMATE_MODES),
        words=dict.fromkeys(_CLIMATE_MODES, (STATE_ON,)),
    ),
    "lawn_mower": Thing(active=("mowing",), unsettled=("error",)),
    "lock": Thing(
        kinds=(Kind.LOCK,),
        states=("locked", "unlocked", "locking", "unlocking", "open", "opening", "jammed"),
        words=_words(unlocked="on", open="on unlocked", locked="off"),
        active=("unlocked", "open", "opening"),
        unsettled=("jammed", "locking", "unlocking", "opening"),
        alarm="jammed",
    ),
    "media_player": Thing(
        states=("off", "on", "idle", "playing", "paused", "standby", "buffering"),
        words=_words(idle="on", playing="on", paused="on", buffering="on", standby="off"),
        active=("playing", "buffering"),
    ),
    "sun": Thing(states=("above_horizon", "below_horizon")),
    "timer": Thing(states=("idle", "active", "paused"), active=("active",)),
    "vacuum": Thing(
        states=("cleaning", "docked", "idle", "paused", "returning", "error"),
        active=("cleaning",),
        unsettled=("error",),
    ),
    "water_heater": Thing(words=dict.fromkeys(_HEATER_MODES, (STATE_ON,))),
}


def _binary(on: str, off: str, *kinds: Kind) -> Thing:
    """Return a binary sensor with the words that the UI shows when it is on and off."""
    return replace(_SWITCH, words=_words(on=on, off=off), kinds=kinds)


def _danger(on: str, off: str, *kinds: Kind) -> Thing:
    return replace(_binary(on, off, *kinds), alarm=STATE_ON, is_danger=True)


def _contact(*kinds: Kind) -> Thing:
    return _binary("open opened", "closed shut", *kinds)


_DETECTOR = _binary("detected", "clear")
_BINARY_SENSORS: dict[str, Thing] = {
    **dict.fromkeys(("door", "garage_door"), _contact(Kind.DOOR)),
    **dict.fromkeys(("carbon_monoxide", "gas"), _danger("detected", "clear", Kind.HAZARD)),
    **dict.fromkeys(("light", "sound", "vibration"), _DETECTOR),
    "battery": _binary("low", "normal", Kind.BATTERY),
    "battery_charging": _binary("charging", "not_charging"),
    "cold": _binary("cold", "normal"),
    "connectivity": _binary("connected", "disconnected"),
    "heat": _binary("hot", "normal"),
    "lock": _binary("unlocked", "locked", Kind.LOCK),
    "moisture": _danger("wet detected", "dry clear", Kind.LEAK, Kind.HAZARD),
    "motion": _binary("detected", "clear", Kind.MOTION),
    "moving": _binary("moving", "not_moving"),
    "occupancy": _binary("detected occupied", "clear unoccupied", Kind.MOTION),
    "opening": _contact(Kind.DOOR, Kind.WINDOW),
    "plug": _binary("plugged_in", "unplugged"),
    "presence": _binary("home detected", "away not_home clear", Kind.MOTION),
    "problem": replace(_binary("problem", "ok"), alarm=STATE_ON),
    "running": _binary("running", "not_running"),
    "safety": _danger("unsafe", "safe"),
    "smoke": _danger("detected", "clear", Kind.SMOKE, Kind.HAZARD),
    "tamper": replace(_DETECTOR, alarm=STATE_ON),
    "window": _contact(Kind.WINDOW),
}
_BY_CLASS: dict[str, dict[str, Thing]] = {
    "binary_sensor": _BINARY_SENSORS,
    "cover": {
        **dict.fromkeys(("door", "garage", "gate"), replace(_COVER, kinds=(Kind.DOOR,))),
        "window": replace(_COVER, kinds=(Kind.WINDOW,)),
    },
    "sensor": {
        **dict.fromkeys(("energy", "power"), Thing(kinds=(Kind.APPLIANCE,))),
        "battery": Thing(kinds=(Kind.BATTERY,)),
        "humidity": Thing(kinds=(Kind.HUMIDITY,)),
        "temperature": Thing(kinds=(Kind.TEMPERATURE,)),
    },
}

_TOTALS = ("total", "total_increasing")

# The attribute in which a thermostat has its reading of a kind.
THERMOSTAT_READINGS = {Kind.TEMPERATURE: "current_temperature", Kind.HUMIDITY: "current_humidity"}

ALL_THINGS = (*_BY_DOMAIN.values(), *_BINARY_SENSORS.values())
MOMENT_DOMAINS = tuple(domain for domain, thing in _BY_DOMAIN.items() if thing.is_momentary)
TRACKED_DOMAINS = tuple(domain for domain, thing in _BY_DOMAIN.items() if thing.is_tracked)
# Diagnostic entities that tell how a device is doing.
HEALTH_CLASSES = ("battery", "problem", "tamper")

# The classes and domains that exist, whether or not a home has any.
CLASSES_BY_DOMAIN = {
    "binary_sensor": frozenset(map(str, BinarySensorDeviceClass)),
    "cover": frozenset(map(str, CoverDeviceClass)),
    "event": frozenset(map(str, EventDeviceClass)),
    "sensor": frozenset(map(str, SensorDeviceClass)),
    "switch": frozenset(map(str, SwitchDeviceClass)),
}
KNOWN_CLASSES = frozenset(name for names in CLASSES_BY_DOMAIN.values() for name in names)
KNOWN_DOMAINS = frozenset(map(str, Platform)) | frozenset(
    ("automation", "counter", "input_boolean", "person", "script", "timer", "zone")
)


def thing_of(entity_id: str, device_class: object = None) -> Thing:
    """Return what an entity is."""
    domain = entity_id.partition(".")[0]
    if domain in _BY_CLASS and (thing := _BY_CLASS[domain].get(str(device_class))):
        return thing
    return _BY_DOMAIN.get(domain, _ANYTHING)


def class_of(state: State | None) -> object:
    """Return the device class that a state shows."""
    return state.attributes.get(ATTR_DEVICE_CLASS) if state else None


def is_total(state: State | None) -> bool:
    """Tell whether a state is declared a running total, as a meter's is."""
    return state is not None and state.attributes.get("state_class") in _TOTALS


def fixed_states(state: State) -> set[str] | None:
    """Return every state that an entity can have, or None if that is open."""
    options = state.attributes.get("options") or state.attributes.get("hvac_modes")
    if isinstance(options, list):
        return {state.state, *map(str, options)}
    states = thing_of(state.entity_id).states
    return {state.state, *states} if states else None
