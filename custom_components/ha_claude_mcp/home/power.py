"""How an appliance's power tells a run from standby, a pause and an afterthought."""

from .bounds import number_in
from .conditions import Threshold
from .units import conversion
from .values import Value

# An appliance draws less than this on standby, and pauses for less than this in a run.
RUNNING_WATTS = 5
RUNNING_PAUSE_SECONDS = 300
# What people call such a run.
RUNNING_STATES = frozenset(("on", "running"))
# Only real work draws this much. Less may be a display, a fan or a pump.
WORKING_WATTS = 100
# After its run, a washer or a dryer turns its drum now and then, with less and for less than this.
TUMBLE_WATTS = 400
TUMBLE_SECONDS = 90
# It gives that up after this long.
TUMBLING_SECONDS = 3 * 3600


def measures_power(entity_id: str, unit: str | None) -> bool:
    """Tell whether an entity is a sensor of power, and not a setting in such a unit."""
    return entity_id.startswith("sensor.") and conversion(unit, "W") is not None


def running_threshold(unit: str | None) -> Threshold:
    """Return what a power in some unit is beyond while its appliance runs."""
    from_watts = conversion("W", unit)
    assert from_watts
    return Threshold(from_watts(RUNNING_WATTS), None)


def watts_of(value: Value) -> float | None:
    """Return a power in watts, or None for any other value."""
    return number_in("W", value) if conversion(value.unit, "W") else None
