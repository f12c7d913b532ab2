"""Judges an `only_if` condition: the one evaluator for history, live matching and previews."""

import operator

from ..common.validators import to_number
from .conditions import GAP_STATES, Condition, state_key
from .states import is_among, pattern_met, says_low
from .values import NO_VALUE, Value, converter

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Evaluator:
    """Takes values one at a time. A change on the left costs the same however many there are."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        self._values: dict[str, Value] = {}
        self._bound = NO_VALUE if condition.other else Value(str(condition.right))
        self._known: set[str] = set()
        # Those in the state that is named, or on the right side of the bound.
        self._hits: set[str] = set()
        self._takes_low_batteries = condition.operator[0] == "<" and not condition.other
        # Two units that were met and cannot be compared.
        self.unit_clash: tuple[str, str] | None = None

    @property
    def holds(self) -> bool:
        """Tell whether any entity meets it; for `!=`, whether none has the state."""
        if self.condition.operator == "!=":
            return bool(self._known) and not self._hits
        return bool(self._hits)

    @property
    def true_of(self) -> list[str]:
        """Return the entities that make the condition hold, sorted. None do if it does not."""
        if not self.holds:
            return []
        return sorted(self._known if self.condition.operator == "!=" else self._hits)

    def set_left(self, entity_id: str, value: Value) -> None:
        """Take the value of an entity on the left side."""
        self._values[entity_id] = value
        _include(self._known, entity_id, is_member=value.text not in GAP_STATES)
        _include(self._hits, entity_id, is_member=self._is_hit(entity_id, value))

    def set_right(self, value: Value) -> None:
        """Take the value of the entity on the right side."""
        self._bound = value
        self._hits = {key for key, left in self._values.items() if self._is_hit(key, left)}

    def _is_named(self, entity_id: str, value: Value) -> bool:
        keys = [state_key(self._bound.text)]
        if self.condition.left.attribute:
            return state_key(value.text) in keys or pattern_met(keys, value.text) is not None
        return is_among(keys, entity_id, value.device_class, value.text)

    def _is_hit(self, entity_id: str, value: Value) -> bool:
        if not self.condition.is_numeric:
            return self._is_named(entity_id, value)
        if self._takes_low_batteries and says_low(value.device_class, value.text):
            return True
        number, bound = to_number(value.text), to_number(self._bound.text)
        if number is None or bound is None:
            return False
        if (convert := converter(self._bound, value)) is None:
            self.unit_clash = str(value.unit), str(self._bound.unit)
            return False
        bound = convert(bound)
        return bound is not None and bool(_COMPARISONS[self.condition.operator](number, bound))


def _include(members: set[str], entity_id: str, *, is_member: bool) -> None:
    if is_member:
        members.add(entity_id)
    else:
        members.discard(entity_id)
