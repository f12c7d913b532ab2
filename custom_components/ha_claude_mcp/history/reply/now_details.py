"""What a state alone does not say, such as the temperature that a thermostat is set to."""

from homeassistant.core import State

from ...home.conditions import GAP_STATES
from ...home.redact import scrub
from .texts import shortened

# Under their own names, so that each works as `attribute`.
_TELLING_ATTRIBUTES = {
    "climate": (
        *("hvac_action", "current_temperature", "temperature"),
        *("target_temp_low", "target_temp_high", "preset_mode"),
    ),
    "cover": ("current_position",),
    "event": ("event_type",),
    "fan": ("percentage", "preset_mode"),
    "humidifier": ("action", "current_humidity", "humidity"),
    "media_player": ("media_title", "media_artist", "app_name"),
    "valve": ("current_position",),
    "water_heater": ("current_temperature", "temperature"),
    "weather": ("temperature", "temperature_unit", "humidity"),
}
_SET_POINTS = {"climate": "temperature", "humidifier": "humidity", "water_heater": "temperature"}


def detail_of(state: State) -> str | None:
    """Return the few attributes that somebody who asks about an entity wants to hear."""
    if state.state in GAP_STATES:
        return None
    parts = []
    for name in _TELLING_ATTRIBUTES.get(state.domain, ()):
        if (value := state.attributes.get(name)) not in (None, ""):
            label = f"{name} (set to)" if _SET_POINTS.get(state.domain) == name else name
            parts.append(f"{label}: {shortened(scrub(str(value)), 60)}")
    return "; ".join(parts) or None
