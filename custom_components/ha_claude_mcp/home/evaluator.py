"""Judges an `only_if` condition: the one evaluator for history, live matching and previews."""

import math
import operator

from ..common.times import moment_in
from ..common.validators import to_number
from .bounds import BoundUnits
from .conditions import GAP_STATES, Condition, state_key
from .states import is_among, pattern_met, says_low
from .units import rounded
from .values import NO_VALUE, Value, converter

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Evaluator:
    """Takes values one at a time. A change on the left costs the same however many there are."""

    def __init__(self, condition: Condition, temperature_unit: str | None = None) -> None:
        self.condition = condition
        self._values: dict[str, Value] = {}
        self._bound = NO_VALUE if condition.other else Value(str(condition.right), condition.unit)
        # A bound with no unit is in that of the one entity, or in what several have in common.
        self._units: BoundUnits | None = None
        self._counted: set[tuple[str, str | None]] = set()
        bound, left = to_number(self._bound.text), condition.left
        if bound is not None and not (condition.unit or left.entity_id or left.attribute):
            may_grow = not left.selector.has_only_names
            self._units = BoundUnits([bound], temperature_unit, may_grow=may_grow)
        self._known: set[str] = set()
        # Those in the state that is named, on the right side of the bound, or changed lately.
        self._hits: set[str] = set()
        self._takes_low_batteries = condition.operator[0] == "<" and not condition.other
        # Two units that were met and cannot be compared.
        self.unit_clash: tuple[str, str] | None = None
        # For a condition on a time: the present, and when its passing may next change a verdict.
        self._now = 0.0
        self.next_turn = math.inf

    @property
    def holds(self) -> bool:
        """Tell whether any entity meets it, or for one that is about none, that none fails."""
        if self.condition.is_about_none:
            return bool(self._known) and not self._hits
        return bool(self._hits)

    @property
    def true_of(self) -> list[str]:
        """Return the entities that make the condition hold, sorted. None do if it does not."""
        if not self.holds:
            return []
        return sorted(self._known if self.condition.is_about_none else self._hits)

    def set_left(self, entity_id: str, value: Value) -> None:
        """Take the value of an entity on the left side."""
        self._values[entity_id] = value
        if self._units and (entity_id, value.unit) not in self._counted:
            self._counted.add((entity_id, value.unit))
            if self._units.add(value):
                self.set_right(self._bound)
        _include(self._known, entity_id, is_member=value.text not in GAP_STATES)
        _include(self._hits, entity_id, is_member=self._is_hit(entity_id, value))

    def set_right(self, value: Value) -> None:
        """Take the value of the entity on the right side."""
        self._bound = value
        self._hits = {key for key, left in self._values.items() if self._is_hit(key, left)}

    def set_time(self, now: float) -> None:
        """Take the present time, as a timestamp."""
        if self.condition.is_timed:
            has_turned, self._now = not self._now <= now < self.next_turn, now
            if has_turned:
                self.next_turn = math.inf
                self.set_right(self._bound)

    def unit_for(self, value: Value) -> str | None:
        """Return the unit in which a value that it has taken is judged."""
        return self._units.unit_for(value) if self._units else self._bound.unit or value.unit

    def _is_named(self, entity_id: str, value: Value) -> bool:
        keys = [state_key(self._bound.text)]
        if self.condition.left.attribute:
            return state_key(value.text) in keys or pattern_met(keys, value.text) is not None
        return is_among(keys, entity_id, value.device_class, value.text, value.unit)

    def _is_in_time(self, entity_id: str, value: Value) -> bool:
        if (moment := moment_in(value.text)) is None:
            return False
        condition = self.condition
        turn = moment - condition.offset
        start, end = (turn, math.inf) if condition.operator[0] == "<" else (-math.inf, turn)
        is_start = entity_id.startswith("calendar.") and condition.left.attribute == "start_time"
        if is_start and start == turn < moment:
            # A calendar shows an appointment until it ends, and one that has begun is not ahead.
            end = moment
        self.next_turn = min(
            self.next_turn, *(it for it in (start, end, math.inf) if it > self._now)
        )
        return (start <= self._now < end) != condition.is_about_none

    def _is_hit(self, entity_id: str, value: Value) -> bool:
        if self.condition.is_timed:
            return self._is_in_time(entity_id, value)
        if not self.condition.is_numeric:
            return self._is_named(entity_id, value)
        if self._takes_low_batteries and says_low(value.device_class, value.text):
            return True
        number, bound = to_number(value.text), to_number(self._bound.text)
        if number is None or bound is None:
            return False
        right = self._bound._replace(unit=self.unit_for(value))
        if (convert := converter(right, value)) is None:
            self.unit_clash = str(value.unit), str(right.unit)
            return False
        bound = convert(rounded(bound + self.condition.offset) if self.condition.offset else bound)
        return bound is not None and bool(_COMPARISONS[self.condition.operator](number, bound))


def _include(members: set[str], entity_id: str, *, is_member: bool) -> None:
    if is_member:
        members.add(entity_id)
    else:
        members.discard(entity_id)
