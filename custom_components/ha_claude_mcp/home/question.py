"""What is asked of a selection. A thing has several entities, and this tells which are meant."""

from dataclasses import dataclass

from ..common.validators import to_number
from .conditions import GAP_STATES, Condition, Operand, state_key
from .listing import Listing
from .states import is_among
from .things import fixed_states


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """The default asks for nothing in particular."""

    states: tuple[str, ...] = ()
    attribute: str | None = None
    wants_numbers: bool = False
    # It is about the runs of automations and scripts.
    wants_routines: bool = False
    # It ranks what uses most, so a whole house or area stands for its appliances.
    wants_consumers: bool = False
    # It is about what a meter counts.
    wants_amounts: bool = False
    # It is about how often or how long something ran, which its power tells too.
    wants_runs: bool = False
    # It is the right side of a comparison, for which an area's own sensor stands for the others.
    wants_one: bool = False

    @classmethod
    def of(cls, condition: Condition, operand: Operand) -> Question:
        """Return what a condition asks of one of its sides."""
        states = () if condition.is_numeric else (str(condition.right),)
        return cls(
            states=states,
            attribute=operand.attribute,
            wants_numbers=condition.is_numeric,
            wants_one=operand is condition.other,
        )

    @property
    def wants_a_value(self) -> bool:
        """Tell whether some entities cannot answer it. Any can drop out."""
        return bool(self.attribute or self.wants_numbers or {*self.states} - GAP_STATES)

    def suits(self, listing: Listing) -> bool:
        """Tell whether an entity can have a value that is asked for."""
        if not (state := listing.state) or not self.wants_a_value:
            return True
        if self.attribute:
            return self.attribute in state.attributes
        if self.wants_runs and listing.class_meant == "power":
            return True
        if listing.class_meant == "battery":
            return self.wants_numbers or "low" in self.states or state.domain == "binary_sensor"
        is_number = bool(listing.unit) or to_number(state.state) is not None
        if self.wants_numbers and (is_number or state.domain == "climate"):
            return True
        keys = set(map(state_key, self.states))
        if (possible := fixed_states(state)) is None:
            return bool(keys) and is_number == any(not isinstance(key, str) for key in keys)
        return any(is_among(keys, listing.id, listing.class_meant, value) for value in possible)


ANYTHING = Question()
