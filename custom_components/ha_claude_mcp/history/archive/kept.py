"""What the archive keeps of an entity. It goes by what the entity is, so there is no list."""

from functools import cache

from homeassistant.const import ATTR_DEVICE_CLASS, ATTR_FRIENDLY_NAME, ATTR_UNIT_OF_MEASUREMENT

from ...home.particulars import attributes_of_devices, without_codes
from ...home.redact import is_secret_entity
from ...home.things import MOMENT_DOMAINS, THERMOSTAT_READINGS, TRACKED_DOMAINS
from ..records import Attributes
from ..signal import KEY_ATTRIBUTES, SET_POINTS, without_secrets

# Asked for in place of an attribute by a reader to whom a thinned power is as good as a whole one.
RUNS = "(runs)"

_NUMBER_DOMAINS = ("input_number", "number")
# Free text is not among them, as it may be an address, a message or a code.
_DOMAINS = frozenset(
    (
        *("alarm_control_panel", "automation", "binary_sensor", "calendar", "climate", "counter"),
        *("cover", "fan", "group", "humidifier", "input_boolean", "input_select", "lawn_mower"),
        *("light", "lock", "media_player", "remote", "schedule", "script", "select", "siren"),
        *("sun", "switch", "timer", "update", "vacuum", "valve", "water_heater", "weather", "zone"),
        *(*MOMENT_DOMAINS, *TRACKED_DOMAINS, *_NUMBER_DOMAINS),
    )
)
_MORE_ATTRIBUTES = {
    **dict.fromkeys(_NUMBER_DOMAINS, (ATTR_UNIT_OF_MEASUREMENT,)),
    "climate": tuple(THERMOSTAT_READINGS.values()),
    "event": ("event_type",),
    "weather": ("temperature_unit",),
}


def keeps_changes(entity_id: str, attributes: Attributes) -> bool:
    """Tell whether every change of an entity's state is kept."""
    domain = entity_id.partition(".")[0]
    if domain == "sensor":
        return attributes.get(ATTR_DEVICE_CLASS) == "enum"
    return domain in _DOMAINS and not is_secret_entity(entity_id, attributes)


def is_kept(entity_id: str, attribute: str | None) -> bool:
    """Tell whether an entity's changes are kept with an attribute. None is the state."""
    return attribute is None or attribute in kept_attributes(entity_id.partition(".")[0])


@cache
def kept_attributes(domain: str) -> tuple[str, ...]:
    """Return the few attributes that the views show of a domain's changes."""
    tables = (KEY_ATTRIBUTES, SET_POINTS, _MORE_ATTRIBUTES)
    names = {name for table in tables for name in table.get(domain, ())}
    return tuple(sorted(names | attributes_of_devices(domain)))


def kept_of(domain: str, attributes: Attributes) -> Attributes:
    """Return what is kept of a row's attributes."""
    kept = {key: attributes[key] for key in kept_attributes(domain) if key in attributes}
    return without_codes(without_secrets(kept))


def description_of(attributes: Attributes) -> Attributes:
    """Return what is kept once for an entity, to name it after it is gone."""
    names = (ATTR_FRIENDLY_NAME, ATTR_DEVICE_CLASS, ATTR_UNIT_OF_MEASUREMENT)
    return {key: without_secrets(str(attributes[key])) for key in names if attributes.get(key)}
