"""Judges `only_if` by the states of the home."""

from collections.abc import Callable

from homeassistant.core import HomeAssistant, State

from ..home.conditions import Condition, Operand
from ..home.evaluator import Evaluator
from ..home.membership import Membership
from ..home.redact import holds_a_secret
from ..home.values import ValueReader

type StateOf = Callable[[str], State | None]


class LiveConditions:
    """A selector stands for the entities that it takes at that moment. Hidden ones meet nothing."""

    def __init__(
        self, hass: HomeAssistant, membership: Membership, is_visible: Callable[[str], bool]
    ) -> None:
        self._hass = hass
        self._membership = membership
        self._is_visible = is_visible

    def holds(self, condition: Condition, state_of: StateOf) -> bool:
        """Tell whether a condition is met."""
        return self._evaluate(condition, state_of).holds

    def true_of(self, condition: Condition, state_of: StateOf) -> list[str]:
        """Return the entities that make a condition true, such as the windows that are open."""
        return self._evaluate(condition, state_of).true_of

    def entity_ids(self, operand: Operand) -> list[str]:
        """Return the entities that one side stands for now."""
        if operand.entity_id:
            return [operand.entity_id]
        return list(filter(self._is_visible, self._membership.select(operand.selector)))

    def selects(self, operand: Operand, entity_id: str) -> bool:
        """Tell whether one side stands for an entity, also for one that has just appeared."""
        return operand.selector.matches(entity_id, self._membership.traits(entity_id))

    def _evaluate(self, condition: Condition, state_of: StateOf) -> Evaluator:
        evaluator = Evaluator(condition)
        temperature_unit = self._hass.config.units.temperature_unit
        if other := condition.other:
            reader = ValueReader(other.attribute, temperature_unit)
            for state in self._states(other, state_of):
                evaluator.set_right(reader.of_state(state))
        reader = ValueReader(condition.left.attribute, temperature_unit)
        for state in self._states(condition.left, state_of):
            evaluator.set_left(state.entity_id, reader.of_state(state))
        return evaluator

    def _states(self, operand: Operand, state_of: StateOf) -> list[State]:
        states = filter(None, map(state_of, self.entity_ids(operand)))
        if operand.entity_id:
            return [state for state in states if self._is_visible(state.entity_id)]
        return [state for state in states if not holds_a_secret(state)]
