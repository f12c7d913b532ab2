"""Applies `state`, `above` and `below` to present values, and keeps track of what they hide."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from homeassistant.const import PERCENTAGE, STATE_UNKNOWN
from homeassistant.core import State

from ...common.validators import to_number
from ...home.conditions import GAP_STATES, Threshold
from ...home.listing import Listing
from ...home.states import says_low
from ...home.things import MOMENT_DOMAINS
from ...home.units import conversion, unit_in
from ..models import Query
from .now_states import WantedStates

# Unknown until first used, which is no fault.
_MOMENTARY_DOMAINS = (*MOMENT_DOMAINS, "image")


@dataclass(slots=True)
class Reading:
    """An entity's present state, or the attribute that was asked for."""

    listing: Listing
    state: State
    # None for an attribute that has no value at the moment.
    value: str | None
    is_attribute: bool = False

    @property
    def unit(self) -> str | None:
        """Return the value's unit. That of an attribute is not known."""
        return None if self.is_attribute else unit_in(self.state.attributes)

    @property
    def device_class(self) -> str | None:
        """Return the entity's device class."""
        return self.listing.device_class


class Doubt(Enum):
    """Why an entity that was left out may still be one that the caller is looking for."""

    NOTABLE_STATE = auto()
    NO_VALUE = auto()
    NEVER_IN_STATE = auto()
    NO_NUMBER = auto()
    OTHER_UNIT = auto()
    NO_ATTRIBUTE = auto()


@dataclass(slots=True)
class Filtered:
    """What passes a query's filters, and what else is to be said."""

    kept: list[Reading] = field(default_factory=list)
    doubts: defaultdict[Doubt, list[Reading]] = field(default_factory=lambda: defaultdict(list))
    # The units that the bounds were taken to be in.
    bound_units: set[str] = field(default_factory=set)
    has_converted: bool = False
    # Those that plainly do not pass.
    rejected_count: int = 0
    # If nothing passed: the values of entities whose states are an open set.
    other_values: Counter[str] = field(default_factory=Counter)


def apply_filters(readings: list[Reading], query: Query, *, temperature_unit: str) -> Filtered:
    """Keep the readings that are in one of the query's states or beyond its bounds."""
    if not query.states and not query.threshold:
        return Filtered(kept=readings)
    units = _bound_units(readings, temperature_unit) if query.threshold else {}
    return _Filter(query, units).run(readings)


def _bound_units(readings: list[Reading], temperature_unit: str) -> dict[str, str]:
    """Return the unit in which each device class is compared: the usual one among them."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for reading in readings:
        if reading.unit and (device_class := reading.device_class):
            counts[device_class][reading.unit] += 1
    preferred = {"battery": PERCENTAGE, "temperature": temperature_unit, "power": "W"}
    return {
        device_class: (
            preferred[device_class]
            if preferred.get(device_class) in units or device_class == "battery"
            else max(sorted(units), key=units.__getitem__)
        )
        for device_class, units in counts.items()
    }


class _Filter:
    def __init__(self, query: Query, units_by_class: dict[str, str]) -> None:
        self._wanted = WantedStates(query.states) if query.states else None
        self._threshold = query.threshold
        self._reads_state = not query.attribute
        self._units_by_class = units_by_class
        self._result = Filtered()

    def run(self, readings: list[Reading]) -> Filtered:
        for reading in readings:
            verdict = False if reading.value is None else self._judge(reading, reading.value)
            if isinstance(verdict, Doubt):
                self._result.doubts[verdict].append(reading)
            elif verdict:
                self._result.kept.append(reading)
            else:
                self._result.rejected_count += 1
        return self._result

    def _judge(self, reading: Reading, value: str) -> bool | Doubt:
        wanted, state = self._wanted, reading.state
        if wanted and wanted.has(value):
            return True
        if value in GAP_STATES:
            is_unused = value == STATE_UNKNOWN and state.domain in _MOMENTARY_DOMAINS
            return False if is_unused else Doubt.NO_VALUE
        by_state = self._judge_state(wanted, reading, value) if wanted else None
        if by_state is True or not self._threshold:
            return by_state or False
        by_bounds = self._judge_bounds(self._threshold, reading, value)
        return by_state if by_bounds is Doubt.NO_NUMBER and by_state is not None else by_bounds

    def _judge_state(self, wanted: WantedStates, reading: Reading, value: str) -> bool | Doubt:
        if self._reads_state:
            if wanted.means(reading.state):
                return True
            if wanted.nearly_means(reading.state):
                return Doubt.NOTABLE_STATE
            if (can_match := wanted.can_match(reading.state)) is not None:
                return False if can_match else Doubt.NEVER_IN_STATE
        self._result.other_values[value] += 1
        return False

    def _judge_bounds(self, threshold: Threshold, reading: Reading, value: str) -> bool | Doubt:
        device_class = reading.device_class
        is_low = says_low(device_class, value)
        is_low_flag = device_class == "battery" and reading.state.domain == "binary_sensor"
        if (is_low or is_low_flag) and self._reads_state and threshold.below is not None:
            return is_low
        if (number := to_number(value)) is None:
            return Doubt.NO_NUMBER
        if reading.unit:
            unit = self._units_by_class.get(device_class or "", reading.unit)
            if unit != reading.unit:
                convert = conversion(reading.unit, unit, device_class)
                if not convert or (number := convert(number)) is None:
                    return Doubt.OTHER_UNIT
                self._result.has_converted = True
            self._result.bound_units.add(unit)
        return threshold.holds(number)
