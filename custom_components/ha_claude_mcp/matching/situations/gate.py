"""One item of `only_if` as part of a situation, where a drop-out decides nothing."""

from collections.abc import Iterable

from ...home.conditions import GAP_STATES, Condition
from ...home.evaluator import Evaluator
from ...home.values import NO_VALUE, Value

_RIGHT = ""


class Gate:
    """Takes values one at a time, and is true, false or not known."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        self.evaluator = Evaluator(condition)
        self._known: set[str] = set()
        self._gaps: set[str] = {_RIGHT} if condition.other else set()
        # Those whose drop-out turned the condition. It is unknown until a real value turns it.
        self._dropped: set[str] = set()

    @property
    def verdict(self) -> bool | None:
        """Return whether the condition holds, or None if a drop-out hides that."""
        if self._dropped or not self._known or _RIGHT in self._gaps:
            return None
        return self.evaluator.holds

    @property
    def has_gaps(self) -> bool:
        """Tell whether any entity has no value."""
        return bool(self._gaps)

    def set_left(self, entity_id: str, value: Value) -> None:
        """Take the value of an entity on the left side."""
        held = self.evaluator.holds
        self.evaluator.set_left(entity_id, value)
        has_turned = self.evaluator.holds != held
        is_named = bool(value.text) and value.text == str(self.condition.right).casefold()
        if value.text in GAP_STATES and not is_named:
            self._known.discard(entity_id)
            self._gaps.add(entity_id)
            if has_turned:
                self._dropped.add(entity_id)
            return
        self._known.add(entity_id)
        self._gaps.discard(entity_id)
        self._dropped.discard(entity_id)
        if has_turned:
            self._dropped.clear()

    def set_right(self, value: Value) -> None:
        """Take the value of the entity on the right side."""
        self.evaluator.set_right(value)
        if value.text in GAP_STATES:
            self._gaps.add(_RIGHT)
        else:
            self._gaps.discard(_RIGHT)

    def remove(self, entity_id: str) -> None:
        """Leave out an entity that the left side no longer selects."""
        self.evaluator.set_left(entity_id, NO_VALUE)
        for members in (self._known, self._gaps, self._dropped):
            members.discard(entity_id)


def all_hold(verdicts: Iterable[bool | None]) -> bool | None:
    """Return False if any is false, else None if any is not known, else True."""
    found = set(verdicts)
    if False in found:
        return False
    return None if None in found else True
