"""Evaluates `only_if`, `between` and `days`. The verdict is true, false or not known."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo
import math

from ..common.clock import earliest
from ..common.hours import is_awake, next_turn
from ..common.renaming import rename_member
from ..common.validators import to_number
from ..home.conditions import GAP_STATES, Condition, Operand, state_key
from ..home.evaluator import Evaluator
from ..home.states import levels_behind, states_behind
from ..home.traits import NO_TRAITS
from ..home.values import NO_VALUE, Value, ValueReader
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason
from .last_changes import LastChanges
from .observation import Home, Interest, Observation

_MAX_ALONGSIDE = 100


class DropOuts:
    """The entities whose drop-out turned a verdict. It is unknown until a real change turns it."""

    def __init__(self, entity_ids: set[str]) -> None:
        self.entity_ids = entity_ids

    def note(self, entity_id: str, *, had_value: bool, has_value: bool, has_turned: bool) -> None:
        """Take note of an entity's new value, or of its having none."""
        if has_value:
            self.entity_ids.discard(entity_id)
        if had_value and has_turned and has_value:
            self.entity_ids.clear()
        elif had_value and has_turned:
            self.entity_ids.add(entity_id)

    def rename(self, old_id: str, new_id: str) -> None:
        """Follow an entity to its new id."""
        rename_member(self.entity_ids, old_id, new_id)


class ConditionState:
    """One item of `only_if`, with the values of its entities. A drop-out decides nothing."""

    def __init__(self, condition: Condition, dropped: set[str], temperature_unit: str) -> None:
        self.condition = condition
        self.evaluator = Evaluator(condition, temperature_unit)
        self.left: dict[str, Value] = {}
        self.right = NO_VALUE
        self._gaps: set[str] = set()
        # The values that count from the next instant on, each with the time at which it came.
        self.upcoming: dict[str, tuple[float, Value]] = {}
        self.drop_outs = DropOuts(dropped)

    @property
    def has_gaps(self) -> bool:
        """Tell whether any entity has no value."""
        return bool(self._gaps) or self.lacks_a_side

    @property
    def lacks_a_side(self) -> bool:
        """Tell whether one side has no value at all."""
        lacks_right = self.condition.other is not None and self.right.text in GAP_STATES
        return lacks_right or len(self._gaps) == len(self.left)

    @property
    def is_settled(self) -> bool:
        """Tell whether an entity in the named state decides it, whatever the others may be."""
        return self.evaluator.holds != self.condition.is_about_none

    @property
    def verdict(self) -> bool | None:
        """Return whether the condition holds, or None if a drop-out hides that."""
        is_hidden = self.lacks_a_side or (self.drop_outs.entity_ids and not self.is_settled)
        return None if is_hidden else self.evaluator.holds

    def set_left(self, entity_id: str, value: Value) -> None:
        """Take the value of an entity on the left side."""
        held, had_value = self.evaluator.holds, self._has_value(entity_id)
        self.left[entity_id] = value
        self.evaluator.set_left(entity_id, value)
        is_named = bool(value.text) and value.text == str(self.condition.right).casefold()
        if has_value := is_named or value.text not in GAP_STATES:
            self._gaps.discard(entity_id)
        else:
            self._gaps.add(entity_id)
        has_turned = self.evaluator.holds != held
        self.drop_outs.note(
            entity_id, had_value=had_value, has_value=has_value, has_turned=has_turned
        )

    def set_time(self, wall: float) -> None:
        """Take the present time."""
        self.evaluator.set_time(wall)
        for entity_id in [key for key, (came, _) in self.upcoming.items() if came != wall]:
            self.set_left(entity_id, self.upcoming.pop(entity_id)[1])

    def set_right(self, value: Value) -> None:
        """Take the value of the entity on the right side."""
        self.right = value
        self.evaluator.set_right(value)

    def remove(self, entity_id: str) -> None:
        """Leave out an entity of the left side."""
        self.evaluator.set_left(entity_id, NO_VALUE)
        self.left.pop(entity_id, None)
        self.upcoming.pop(entity_id, None)
        self._gaps.discard(entity_id)
        self.drop_outs.entity_ids.discard(entity_id)

    def rename(self, old_id: str, new_id: str, condition: Condition) -> None:
        """Follow an entity to its new id, under which `condition` has it."""
        self.condition = condition
        self.drop_outs.rename(old_id, new_id)
        if (value := self.left.get(old_id)) is not None:
            value = self.upcoming.get(old_id, (0, value))[1]
            self.remove(old_id)
            self.set_left(new_id, value)

    def _has_value(self, entity_id: str) -> bool:
        return entity_id in self.left and entity_id not in self._gaps


@dataclass(frozen=True, slots=True, eq=False)
class Side:
    """Observes the entities on one side of a condition."""

    state: ConditionState
    is_left: bool
    home: Home
    last_changes: LastChanges
    is_for_changes: bool

    @property
    def operand(self) -> Operand:
        """Return what it stands for."""
        return self.state.condition.operands[not self.is_left]

    @property
    def interest(self) -> Interest:
        """Return what it follows."""
        condition, operand = self.state.condition, self.operand
        attribute = None if condition.times_last_change else operand.attribute
        interest = Interest(operand.items, operand.selector, attribute)
        if not operand.attribute:
            interest = interest._replace(thermostat_attribute=condition.thermostat_attribute)
        if condition.other or condition.is_timed or operand.attribute:
            return interest
        if (bound := to_number(str(condition.right))) is not None and condition.is_numeric:
            return interest._replace(states=(), bounds=[bound])
        keys = [state_key(str(condition.right))]
        return interest._replace(states=states_behind(keys), bounds=levels_behind(keys))

    @property
    def entity_ids(self) -> Collection[str]:
        """Return the entities of which it has a value."""
        if self.is_left:
            return {*self.state.left, *self.state.drop_outs.entity_ids}
        return self.operand.selector.named_ids

    def observe(self, observation: Observation) -> None:
        """Take an observation."""
        entity_id, condition = observation.entity_id, self.state.condition
        attribute = condition.attribute_of(self.operand, entity_id)
        reader = ValueReader(attribute, self.home.temperature_unit)
        traits = self.home.traits(entity_id)
        value = reader.of_reading(entity_id, observation.new, traits)
        self.state.set_time(observation.now.wall)
        if condition.times_last_change:
            self._take_last_change(observation)
        elif not self.is_left:
            self.state.set_right(value)
        elif self.operand.entity_id or not observation.is_secret:
            if observation.has_dropped_out_unseen:
                self.state.set_left(
                    entity_id, reader.of_reading(entity_id, observation.old, traits)
                )
            self.state.set_left(entity_id, value)

    def _take_last_change(self, observation: Observation) -> None:
        """A change is judged by the one before it: "home again, after more than an hour"."""
        state, entity_id = self.state, observation.entity_id
        value = self.last_changes.take(observation, state.condition.offset)
        before = self.last_changes.replaced(observation)
        state.upcoming.pop(entity_id, None)
        if self.is_for_changes and before:
            state.upcoming[entity_id], value = (observation.now.wall, value), before.value
        state.set_left(entity_id, value)

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected."""
        if self.is_left:
            self.state.remove(entity_id)
            if self.state.condition.times_last_change:
                self.last_changes.known.pop(entity_id, None)
        else:
            self.state.set_right(NO_VALUE)


class Gate:
    """All that must hold beside a subscription's own condition."""

    def __init__(
        self,
        subscription: Subscription,
        home: Home,
        drop_outs: dict[str, set[str]],
        last_changes: LastChanges,
    ) -> None:
        self._hours, self._days = subscription.hours, subscription.days
        self._home = home
        self._last_changes = last_changes
        # What no condition has followed meanwhile would be out of date.
        timed = [it.left.selector for it in subscription.conditions if it.times_last_change]
        for entity_id in list(last_changes.known):
            if not any(it.needs_traits or it.matches(entity_id, NO_TRAITS) for it in timed):
                del last_changes.known[entity_id]
        self._states = [
            ConditionState(it, drop_outs.get(str(it), set()), home.temperature_unit)
            for it in subscription.conditions
        ]
        self.sides = [
            Side(state, index == 0, home, last_changes, subscription.kind.is_change)
            for state in self._states
            for index in range(len(state.condition.operands))
        ]
        # The stretch of time in which the hours are as they were last found, and in which zone.
        self._stretch: tuple[float, float, tzinfo | None] = (0, 0, None)
        self._is_in_hours = True

    @property
    def drop_outs(self) -> dict[str, set[str]]:
        """Return each condition's drop-outs, for the gate that follows an edit or a restart."""
        return {
            str(state.condition): state.drop_outs.entity_ids
            for state in self._states
            if state.drop_outs.entity_ids
        }

    def is_in_hours(self, wall: float) -> bool:
        """Tell whether `between` and `days` hold at a time."""
        start, end, zone = self._stretch
        if (self._hours or self._days) and not (start <= wall < end and zone is self._home.zone):
            zone = self._home.zone
            self._stretch = wall, next_turn(self._hours, self._days, wall, zone) or math.inf, zone
            self._is_in_hours = is_awake(self._hours, self._days, wall, zone)
        return self._is_in_hours

    def next_turn_of_hours(self, wall: float) -> float | None:
        """Return when the hours next begin or end."""
        self.is_in_hours(wall)
        return self._stretch[1] if 0 < self._stretch[1] < math.inf else None

    def next_change(self, wall: float) -> float | None:
        """Return when the passing of time may next turn the hours, or a condition on a time."""
        self._set_time(wall)
        turns = (wall if it.upcoming else it.evaluator.next_turn for it in self._states)
        turn = min(turns, default=math.inf)
        return earliest(self.next_turn_of_hours(wall), turn if turn < math.inf else None)

    def only_if_holds(self, wall: float) -> bool:
        """Tell whether `only_if` holds. What is not known does not."""
        self._set_time(wall)
        return all(state.evaluator.holds for state in self._states)

    def why_closed(self, wall: float) -> Reason | None:
        """Return why a match at a time may not pass, or None if it may."""
        if not self.is_in_hours(wall):
            return Reason.OUTSIDE_HOURS
        return None if self.only_if_holds(wall) else Reason.ONLY_IF_FALSE

    @property
    def lacks_values(self) -> bool:
        """Tell whether `only_if` fails, and only for entities that have no value."""
        is_starting = self._home.start_up_ends is not None
        failing = [state for state in self._states if not state.evaluator.holds]
        # One dead sensor among many must not keep a match waiting beyond the start-up.
        lacking = (state.has_gaps if is_starting else state.lacks_a_side for state in failing)
        return bool(failing) and all(lacking)

    def verdict(self, wall: float) -> bool | None:
        """Return whether all holds, or None if a drop-out or the start-up hides that."""
        self._set_time(wall)
        verdicts = {self.is_in_hours(wall), *map(self._verdict_of, self._states)}
        if False in verdicts:
            return False
        return None if None in verdicts else True

    def alongside(self, *, is_all: bool) -> dict[str, str]:
        """Return the entities that make `only_if` true, with the values that do so."""
        values: dict[str, str] = {}
        # Of an entity in several conditions, a number says more than the state that was asked for.
        for state in sorted(self._states, key=lambda item: not item.condition.is_numeric):
            condition = state.condition
            # Beside a change, a condition on one entity's state would only repeat the request.
            if condition.is_timed:
                values |= {key: state.left[key].text for key, _ in self._witnesses(state)}
            elif is_all or condition.is_numeric or not condition.left.entity_id:
                for entity_id, attribute in self._witnesses(state):
                    reader = ValueReader(attribute, temperature_unit=None)
                    value = reader.of_reading(entity_id, self._home.reading(entity_id))
                    values.setdefault(entity_id, value.text)
        return values

    def overdue(self, earlier: Mapping[str, str]) -> dict[str, str]:
        """Return the entities whose time has come, each calendar with its appointment's start.

        One that has dropped out stays as it was earlier.
        """
        found: dict[str, str] = {}
        for state in self._states:
            condition = state.condition
            if condition.is_timed and condition.operator[0] == "<" and not condition.is_about_none:
                gaps = (key for key in earlier if state.left.get(key, NO_VALUE).text in GAP_STATES)
                found = {key: earlier[key] for key in gaps} | found
                for key in state.evaluator.true_of:
                    # Another time, such as that of an arrival, is only a better estimate.
                    is_calendar = key.startswith("calendar.")
                    found[key] = state.left[key].text if is_calendar else ""
        return found

    def rename(self, old_id: str, new_id: str, subscription: Subscription) -> None:
        """Follow an entity to its new id, under which `subscription` has it."""
        for state, condition in zip(self._states, subscription.conditions, strict=True):
            state.rename(old_id, new_id, condition)
        self._last_changes.rename(old_id, new_id)

    def _set_time(self, wall: float) -> None:
        for state in self._states:
            state.set_time(wall)

    def _witnesses(self, state: ConditionState) -> Iterator[tuple[str, str | None]]:
        condition = state.condition
        for entity_id in state.evaluator.true_of[:_MAX_ALONGSIDE]:
            yield entity_id, condition.attribute_of(condition.left, entity_id)
        # A comparison means little without its other side.
        if (other := condition.other) and other.entity_id:
            yield other.entity_id, condition.attribute_of(other, other.entity_id)

    def _verdict_of(self, state: ConditionState) -> bool | None:
        is_open = not state.is_settled and may_be_incomplete(self._home, has_gaps=state.has_gaps)
        return None if is_open else state.verdict


def may_be_incomplete(home: Home, *, has_gaps: bool) -> bool:
    """Tell whether the start-up may still bring entities or values that are missing."""
    return not home.is_running or (has_gaps and home.start_up_ends is not None)
