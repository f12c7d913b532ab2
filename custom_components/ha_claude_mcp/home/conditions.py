"""Tests on a state that history and subscriptions share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
import re

import voluptuous as vol

from homeassistant.const import STATE_UNAVAILABLE, STATE_UNKNOWN

from ..common.errors import clip, quote
from ..common.text import Text
from ..common.times import seconds_in, span_text
from ..common.validators import Items, to_number
from .items import Facet, Item, Term
from .redact import is_secret
from .selector import Selector
from .things import THERMOSTAT_READINGS, Kind
from .units import is_known_unit

# The recorder stores an empty state when an entity is removed.
GAP_STATES = frozenset({STATE_UNAVAILABLE, STATE_UNKNOWN, ""})

# Their state is a mode, so a bound judges their reading.
THERMOSTATS = "climate."

NOW = "now"
# Compared with `now`, it stands in place of an attribute.
LAST_CHANGED = "last_changed"

MAX_CONDITIONS = 20
MAX_CONDITION_LENGTH = 255

_CONDITION = re.compile(r"([^<>={}]+?)(!=|>=|<=|==?|>|<)\s*(\S.*)")
_WITH_UNIT = re.compile(r"(-?[\d.]+)\s+(\D.*)")
_MINUS = "\N{MINUS SIGN}"
_FROM_NOW = re.compile(rf"now(?:\(\))?\s*(?:([-+{_MINUS}])(.*))?", re.IGNORECASE)
_WITH_OFFSET = re.compile(rf"(.*?\S)\s*([-+{_MINUS}])\s*(\d{{1,9}}(?:\.\d+)?)\s*(\S*)")
_ANY_UNIT = ("", "°", "degrees")
_WITH_ATTRIBUTE = re.compile(r"(.+)\.([A-Za-z_]\w*)")
_DOMAIN = re.compile(r"[\w*]+")
# `pm2.5` has the form of an id, and is a word.
_ID = re.compile(r"(?!\w*\d\.\d+$)\w+\.\w+")
_ID_OR_PATTERN = re.compile(r"!?[\w*]*[.*][\w.*]*")
# As a number, version 2026.10 would equal 2026.1.
_OCTOBER_VERSION = re.compile(r"20\d\d\.10")
# From here on, floats cannot tell long ids apart.
_EXACT_FLOATS = 2**53


@dataclass(frozen=True, slots=True)
class Threshold:
    """Strict bounds. Two that enclose a range mean inside it; otherwise beyond either."""

    above: float | None
    below: float | None

    @classmethod
    def of(cls, above: float | None, below: float | None) -> Threshold | None:
        """Return the threshold, or None when there is no bound."""
        return None if above is None and below is None else cls(above, below)

    @property
    def is_range(self) -> bool:
        """Tell whether the bounds enclose what they ask for."""
        return self.above is not None and self.below is not None and self.above < self.below

    @property
    def bounds(self) -> list[float]:
        """Return those that are set."""
        return [bound for bound in (self.above, self.below) if bound is not None]

    def holds(self, value: float) -> bool:
        """Tell whether a value is beyond the bounds."""
        if self.below is None:
            return self.above is not None and value > self.above
        if self.above is None:
            return value < self.below
        if self.is_range:
            return self.above < value < self.below
        return value > self.above or value < self.below

    def holds_throughout(self, low: float, high: float) -> bool | None:
        """Judge every value from low to high at once; None when they differ."""
        bounds = (bound for bound in self.bounds if low < bound < high)
        verdicts = {self.holds(value) for value in (low, high, *bounds, (low + high) / 2)}
        return verdicts.pop() if len(verdicts) == 1 else None

    def __str__(self) -> str:
        bounds = (("above", self.above), ("below", self.below))
        words = (f"{word} {bound:g}" for word, bound in bounds if bound is not None)
        return (" and " if self.is_range else " or ").join(words)


@dataclass(frozen=True)
class Operand:
    """One side of a condition: an id or a selector's items, and perhaps an attribute."""

    items: tuple[str, ...]
    attribute: str | None = None

    @classmethod
    def parse(cls, text: str) -> Operand:
        """Read `sun.sun`, `climate.hall.hvac_action` or `class:window, !area:garage`."""
        attribute = None
        if (match := _WITH_ATTRIBUTE.fullmatch(text)) and _can_have_attribute(match[1]):
            text, attribute = match[1], match[2]
            if is_secret(attribute):
                raise vol.Invalid(Text("condition.secret_attribute", attribute=quote(attribute)))
        items = filter(None, map(str.strip, text.split(",")))
        return cls(tuple(i.lower() if _ID_OR_PATTERN.fullmatch(i) else i for i in items), attribute)

    @cached_property
    def entity_id(self) -> str | None:
        """Return the id, if this is no more than one."""
        return self.items[0] if len(self.items) == 1 and _ID.fullmatch(self.items[0]) else None

    @cached_property
    def selector(self) -> Selector:
        """Return what selects the entities, once names and words have become ids."""
        return Selector(self.items)

    @cached_property
    def parsed_items(self) -> tuple[Item, ...]:
        """Return the items, parsed. Names lose their case."""
        return tuple(Item.parse(item.lower()) for item in self.items)

    @cached_property
    def thermostat_attribute(self) -> str:
        """Return the reading that a comparison judges of a thermostat."""
        return thermostat_attribute(self.items)

    @property
    def subject(self) -> str:
        """Return the text without the attribute."""
        return ",".join(self.items)

    def __str__(self) -> str:
        return f"{self.subject}.{self.attribute}" if self.attribute else self.subject


@dataclass(frozen=True, slots=True)
class Condition:
    """One item of `only_if`, such as `person.alex=not_home`. `Evaluator` judges it."""

    left: Operand
    operator: str
    # A state, a number or `now`, or the entity to compare with.
    right: str | Operand
    # That of a number or an offset, if it is written out: `sensor.hob>2000 W`.
    unit: str | None = None
    # What is added to the other entity's value, in its unit; or to `now`, in seconds.
    offset: float = 0

    @classmethod
    def parse(cls, text: str) -> Condition:
        """Read a condition. Raises vol.Invalid."""
        match = _CONDITION.fullmatch(text)
        left = Operand.parse(match[1].strip()) if match else None
        if not (match and left and left.items):
            raise vol.Invalid(Text("condition.not_understood", value=quote(text)))
        if all(item.startswith("!") for item in left.items):
            raise vol.Invalid(Text("condition.only_excludes", value=quote(text)))
        operator, right = match[2].replace("==", "="), match[3]
        if operator in ("=", "!=") or to_number(right) is not None:
            return cls(left, operator, right)
        amount = _WITH_UNIT.fullmatch(right)
        if amount and to_number(amount[1]) is not None and is_known_unit(amount[2]):
            return cls(left, operator, amount[1], amount[2])
        if not right[0].isalpha():
            raise vol.Invalid(Text("condition.needs_number", value=quote(text), operator=operator))
        if timed := _FROM_NOW.fullmatch(right):
            if (seconds := seconds_in(timed[2]) if timed[1] else 0) is None:
                raise vol.Invalid(Text("field.not_span", value=quote(timed[2])))
            return cls(left, operator, NOW, offset=seconds if timed[1] == "+" else -seconds)
        shifted = _WITH_OFFSET.fullmatch(right)
        if shifted and (shifted[4] in _ANY_UNIT or is_known_unit(shifted[4])):
            offset = float(shifted[3]) * (1 if shifted[2] == "+" else -1)
            unit = None if shifted[4] in _ANY_UNIT else shifted[4]
            return cls(left, operator, Operand.parse(shifted[1]), unit, offset)
        return cls(left, operator, Operand.parse(right))

    @property
    def is_numeric(self) -> bool:
        """Tell whether this compares numbers."""
        return self.operator[0] in "<>"

    @property
    def is_timed(self) -> bool:
        """Tell whether this compares a date and time with the present one."""
        return self.is_numeric and self.right == NOW

    @property
    def times_last_change(self) -> bool:
        """Tell whether this asks for how long its entities have had their state."""
        return self.is_timed and self.left.attribute == LAST_CHANGED

    @property
    def is_about_none(self) -> bool:
        """Tell whether it says that none of its entities has a state, or has changed lately."""
        return self.operator == "!=" or (self.times_last_change and self.operator[0] == "<")

    @property
    def other(self) -> Operand | None:
        """Return the right side, if it is an entity."""
        return self.right if isinstance(self.right, Operand) else None

    @property
    def operands(self) -> tuple[Operand, ...]:
        """Return the sides that stand for entities."""
        return (self.left, self.other) if self.other else (self.left,)

    @property
    def thermostat_attribute(self) -> str | None:
        """Return what stands for a thermostat's state, if this compares numbers."""
        return self.left.thermostat_attribute if self.is_numeric and not self.is_timed else None

    def attribute_of(self, operand: Operand, entity_id: str) -> str | None:
        """Return the attribute that is read of an entity on one side, if any."""
        is_thermostat = entity_id.startswith(THERMOSTATS)
        return operand.attribute or (self.thermostat_attribute if is_thermostat else None)

    def __str__(self) -> str:
        unit = f" {self.unit}" if self.unit else ""
        size = span_text(round(abs(self.offset))) if self.is_timed else f"{abs(self.offset):.12g}"
        offset = f"{'+' if self.offset > 0 else '-'}{size}" if self.offset else ""
        return f"{self.left}{self.operator}{self.right}{offset}{unit}"


def thermostat_attribute(items: Iterable[str]) -> str:
    """Return the reading that a bound judges of a thermostat that some items select."""
    terms = (term for item in map(Item.parse, items) if not item.excludes for term in item.required)
    kinds = {value for term in terms if term.facet is Facet.KIND for value in term.values}
    is_humidity = Kind.HUMIDITY in kinds and Kind.TEMPERATURE not in kinds
    return THERMOSTAT_READINGS[Kind.HUMIDITY if is_humidity else Kind.TEMPERATURE]


def _can_have_attribute(text: str) -> bool:
    """Tell whether a dot after this text cannot be the one inside an id or a pattern."""
    term = Term.parse(re.split("[,&]", text)[-1].strip().removeprefix("!"))
    return term.facet is not None or not _DOMAIN.fullmatch(term.values[-1])


def attribute_as_state(value: object) -> str:
    """Return an attribute's value as if it were a state. A missing one is unknown."""
    if value is None:
        return STATE_UNKNOWN
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value[:50]))
    return clip(str(value).lower() if isinstance(value, bool) else str(value), 255)


def state_key(state: str) -> str | float:
    """Return what states are compared by: case is ignored, and 5 equals 5.0."""
    number = to_number(state) if state[-1:].isdigit() else None
    if number is None or _OCTOBER_VERSION.fullmatch(state):
        return state.casefold()
    if abs(number) >= _EXACT_FLOATS and state.removeprefix("-").isdecimal():
        return int(state)
    return number


def same_state(one: str, other: str) -> bool:
    """Compare two states."""
    return state_key(one) == state_key(other)


CONDITIONS = Items(
    MAX_CONDITIONS, lambda text: str(Condition.parse(text)), split_inside_items=False
)
