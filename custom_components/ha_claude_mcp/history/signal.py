"""Decides what kind of signal an entity gives, and reads its rows as values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
import math
from typing import Any, NamedTuple, cast

from homeassistant.const import STATE_OFF, STATE_ON, STATE_UNAVAILABLE, STATE_UNKNOWN
from homeassistant.util import dt as dt_util

from ..common.errors import encodable
from ..common.validators import to_number
from ..home.conditions import GAP_STATES, attribute_as_state
from ..home.redact import is_secret, scrub
from ..home.things import MOMENT_DOMAINS
from ..home.units import conversion, names_other_unit, unit_in
from .figures import as_recorded
from .models import Counted, Kind
from .records import Attributes, Batch, Row

# The state of these is only a mode; what people ask about is in the attributes.
KEY_ATTRIBUTES = {
    "climate": (
        "current_temperature",
        "temperature",
        "target_temp_low",
        "target_temp_high",
        "hvac_action",
    ),
    "cover": ("current_position", "current_tilt_position"),
    "fan": ("percentage",),
    "update": ("installed_version",),
    "valve": ("current_position",),
    "humidifier": ("current_humidity", "humidity", "action"),
    "water_heater": ("current_temperature", "temperature"),
    "weather": ("temperature", "humidity"),
}
# What somebody sets, as against what the device measures.
SET_POINTS = {
    "climate": ("temperature", "target_temp_low", "target_temp_high", "preset_mode", "fan_mode"),
    "fan": ("percentage", "preset_mode"),
    "humidifier": ("humidity", "mode"),
    "water_heater": ("temperature", "away_mode"),
}
# An image's time is set by its integration, often at each start, so it marks no occurrence.
_TIME_DOMAINS = ("date", "datetime", "image", "input_datetime", "time")
_TIME_CLASSES = ("date", "timestamp", "uptime")
_WORD_DOMAINS = ("select", "input_select", "text", "input_text")
# Far beyond any real reading, and small enough that sums stay finite.
_LARGEST = 1e100
_NO_READING_YET = object()


class Readings(NamedTuple):
    """The values of a batch of rows, with None for a gap."""

    values: list[Any]
    # The indexes of a meter's first readings after `last_reset` has moved.
    cycle_starts: list[int]
    # Searching numbers for None is slow, so this says whether it is worth it.
    has_gaps: bool = True


_STATE_CLASSES = {
    "measurement": Kind.MEASUREMENT,
    "measurement_angle": Kind.DIRECTION,
    "total": Kind.TOTAL,
    "total_increasing": Kind.TOTAL_INCREASING,
}


def kind_of_state(
    entity_id: str, attributes: Attributes, samples: list[str], statistics_kind: Kind | None
) -> Kind:
    """Judge by what the entity declares, then by its statistics, then by its values."""
    if attributes.get("device_class") == "wind_direction":
        return Kind.DIRECTION
    if kind := _STATE_CLASSES.get(str(attributes.get("state_class"))):
        return kind
    if attributes.get("device_class") == "enum" or entity_id.split(".")[0] in _WORD_DOMAINS:
        return Kind.DISCRETE
    if statistics_kind:
        return statistics_kind
    if unit_in(attributes):
        is_numeric = GAP_STATES.issuperset(samples) or any(_are_numbers(samples))
        return Kind.MEASUREMENT if is_numeric else Kind.DISCRETE
    return Kind.MEASUREMENT if _has_only_numbers(samples) else Kind.DISCRETE


def counted_for(entity_id: str, attributes: Attributes) -> Counted | None:
    """Return what is worth counting for an entity, beside its states."""
    domain = entity_id.partition(".")[0]
    if domain in MOMENT_DOMAINS:
        return Counted.MOMENTS
    if domain in ("automation", "script"):
        return Counted.RUNS
    is_time = domain in _TIME_DOMAINS or attributes.get("device_class") in _TIME_CLASSES
    return Counted.CHANGES if is_time else None


def kind_of_attribute(name: str, samples: list[str]) -> Kind:
    """Judge an attribute by its values."""
    if not _has_only_numbers(samples):
        return Kind.DISCRETE
    return Kind.DIRECTION if name in ("wind_bearing", "wind_direction") else Kind.MEASUREMENT


def _has_only_numbers(samples: list[str]) -> bool:
    return not GAP_STATES.issuperset(samples) and all(_are_numbers(samples))


def _are_numbers(samples: list[str]) -> Iterator[bool]:
    return (to_number(text) is not None for text in samples if text not in GAP_STATES)


@dataclass(slots=True, eq=False)
class Signal:
    """The state of an entity, or one of its attributes. It remembers the rows that it has read."""

    kind: Kind
    attribute: str | None = None
    unit: str | None = None
    # Some row that was read is in another unit.
    has_met_other_unit: bool = False
    # The units of the rows that were left out, since nothing converts them.
    left_out_units: set[str] = field(default_factory=set)
    # `last_reset` marks the meter's cycles.
    has_cycles: bool = False
    unusable_numbers: int = 0
    device_class: str | None = None
    counted: Counted | None = None
    # Makes `on` and `off` of the states that last.
    is_on: Callable[[str], bool] | None = None
    _cycle: object = _NO_READING_YET

    @property
    def needs_attributes(self) -> bool:
        """Tell whether the state column alone is not enough."""
        return self.attribute is not None or self.has_cycles

    @property
    def is_price(self) -> bool:
        """Tell whether this is declared a total, though its unit is one per something."""
        return self.kind.is_meter and "/" in (self.unit or "")

    @property
    def counts_use(self) -> bool:
        """Tell whether it is a meter whose change is an amount, as that of a price is not."""
        return self.kind.is_meter and not self.is_price

    @property
    def can_be_absent(self) -> bool:
        """Tell whether having no value can be ordinary."""
        return self.attribute is not None or self.counted is Counted.MOMENTS

    @property
    def to_kilowatts(self) -> Callable[[float], float | None] | None:
        """Return what converts a value to kW, if the signal is a power."""
        return conversion(self.unit, "kW")

    def converts(self, attributes: Attributes) -> bool:
        """Tell whether a row with these attributes has its value in another unit."""
        is_number = self.attribute is None and self.kind is not Kind.DISCRETE
        return is_number and names_other_unit(attributes, self.unit)

    def text(self, row: Row) -> str:
        """Return a row's value as text, in the signal's unit."""
        if self.attribute is not None:
            if row.state in (STATE_UNAVAILABLE, ""):
                return row.state
            return attribute_as_state(without_secrets(row.attributes.get(self.attribute)))
        if not self.converts(row.attributes):
            return row.state
        self.has_met_other_unit = True
        if (number := to_number(row.state)) is None:
            return row.state
        unit = str(unit_in(row.attributes))
        if (convert := conversion(unit, self.unit, self.device_class)) is None:
            self.left_out_units.add(unit)
            return STATE_UNKNOWN
        converted = convert(number)
        if converted is None:
            return STATE_UNKNOWN
        return f"{converted:.12g}" if self.kind.is_meter else str(as_recorded(converted))

    def is_absent(self, row: Row) -> bool:
        """Tell whether the entity is there with no value: a TV that is off, a new button."""
        if self.counted is Counted.MOMENTS and row.state == STATE_UNKNOWN:
            return True
        if self.attribute is None or row.state in GAP_STATES:
            return False
        return row.attributes.get(self.attribute) is None

    def texts(self, batch: Batch) -> list[str]:
        """Return each row's value as text."""
        if self.attribute is None and (self.kind is Kind.DISCRETE or not batch.attributes):
            return batch.states
        return list(map(self.text, map(Row, batch.states, batch.attributes, strict=True)))

    def value(self, row: Row | None) -> Any:
        """Return a row's value, or None for a gap."""
        return row and self.read(Batch([0], [row.state], [row.attributes])).values[0]

    def read(self, batch: Batch) -> Readings:
        """Return each row's value. Rows must come in order."""
        texts = self.texts(batch)
        if self.kind is Kind.DISCRETE:
            if self.is_on and not self.counted:
                known = {*texts} - GAP_STATES
                labels = {text: STATE_ON if self.is_on(text) else STATE_OFF for text in known}
                texts = [labels.get(text, text) for text in texts]
            if GAP_STATES.isdisjoint(texts):
                return Readings(list(texts), [], has_gaps=False)
            return Readings([None if text in GAP_STATES else text for text in texts], [])
        numbers, has_gaps = self._numbers(texts)
        cycle_starts = self._cycle_starts(numbers, batch) if self.has_cycles else []
        return Readings(numbers, cycle_starts, has_gaps)

    def _numbers(self, texts: list[str]) -> tuple[list[float | None], bool]:
        """Return the texts as numbers, and whether any is a gap."""
        # Home Assistant ignores a negative reading of an increasing meter.
        lowest = 0 if self.kind is Kind.TOTAL_INCREASING else -_LARGEST
        try:
            parsed = list(map(float, texts))
        except ValueError:
            parsed = [math.nan if number is None else number for number in map(to_number, texts)]
        # Nearly always all are usable, which their length as a vector shows far sooner than a loop.
        if math.hypot(*parsed) <= _LARGEST and (lowest < 0 or min(parsed, default=0) >= 0):
            return cast(list[float | None], parsed), False
        numbers = [number if lowest <= number <= _LARGEST else None for number in parsed]
        if gaps := numbers.count(None):
            self.unusable_numbers += gaps - sum(text in GAP_STATES for text in texts)
        return numbers, gaps > 0

    def _cycle_starts(self, numbers: list[float | None], batch: Batch) -> list[int]:
        starts = []
        for index, attributes in enumerate(batch.attributes):
            if numbers[index] is None:
                continue
            cycle = _last_reset(attributes)
            if self._cycle is _NO_READING_YET:
                # Statistics may have counted this cycle's beginning already.
                self._cycle = cycle
            if cycle is not None and cycle != self._cycle:
                self._cycle = cycle
                starts.append(index)
        return starts


def _last_reset(attributes: Attributes) -> datetime | None:
    try:
        return dt_util.parse_datetime(str(attributes.get("last_reset")))
    except ValueError:
        return None


def without_secrets(value: Any) -> Any:
    """Return an attribute's value with no codes or tokens, at any depth."""
    if isinstance(value, str):
        return scrub(encodable(value))
    if isinstance(value, dict):
        return {key: without_secrets(item) for key, item in value.items() if not is_secret(key)}
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return value
