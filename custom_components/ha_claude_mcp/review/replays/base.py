"""What all replays share: a clock in place of timers, and the values in `only_if`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo

from ...alerts.match import Match
from ...home.conditions import Condition
from ...home.traits import Traits
from ...matching.conditions import is_in_hours, next_hours_change, why_blocked
from ...matching.situations.gate import Gate
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import Reason
from .messages import MessageCount
from .past import FiredEvent, NewReading, OperandValue, PastEvent


@dataclass(frozen=True, slots=True, kw_only=True)
class Setting:
    """What a replay is given. It acts as if the subscription had been created at `start`."""

    subscription: Subscription
    traits_of: Callable[[str], Traits]
    zone: tzinfo
    count: MessageCount
    start: float
    end: float
    # When Home Assistant was off.
    outages: list[tuple[float, float]]


class Replay:
    """Walks through a past. A subclass gives its parts to what decides for one kind of trigger."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._subscription = setting.subscription
        self._zone = setting.zone
        self._count = setting.count
        self._gates = {item: Gate(item) for item in self._subscription.conditions}
        self._left_values: dict[tuple[Condition, str], str] = {}
        self._now = setting.start

    def run(self, events: Iterable[PastEvent]) -> None:
        """Take in a past, oldest first."""
        for event in events:
            self._pass_time(event.time)
            self._count.pass_time(event.time)
            self._now = event.time
            match event:
                case OperandValue():
                    self._take_operand(event)
                case NewReading():
                    self._take_reading(event)
                case FiredEvent():
                    self._take_event(event)
        self._pass_time(self._setting.end)
        self._count.close(self._setting.end)

    @property
    def had_a_chance(self) -> bool:
        """Tell whether any past of this span could have matched."""
        subscription, end = self._subscription, self._setting.end
        earliest = self._setting.start + subscription.for_seconds
        if not is_in_hours(subscription, earliest, self._zone):
            earliest = next_hours_change(subscription, earliest, self._zone) or end
        return earliest < end

    def _pass_time(self, until: float) -> None:
        """Do what timers would have done by then."""

    def _take_reading(self, event: NewReading) -> None:
        """Take a watched entity's new reading."""

    def _take_event(self, event: FiredEvent) -> None:
        """Take an event."""

    def _take_operand(self, event: OperandValue) -> None:
        gate = self._gates[event.condition]
        if event.entity_id is None:
            gate.set_right(event.value)
        else:
            gate.set_left(event.entity_id, event.value)
            self._left_values[event.condition, event.entity_id] = event.value.text

    def _holds(self, condition: Condition) -> bool:
        return self._gates[condition].evaluator.holds

    def _report(self, outcome: Match | Reason) -> None:
        """Count a match, if `only_if`, `between` and `days` hold at its time."""
        if isinstance(outcome, Reason):
            return
        if not why_blocked(self._subscription, outcome.time, self._zone, self._holds):
            self._count.add(outcome)

    def _report_judged(self, match: Match) -> None:
        """Count a match, with the entities that make `only_if` true."""
        alongside = {
            entity_id: self._left_values[condition, entity_id]
            for condition, gate in self._gates.items()
            for entity_id in gate.evaluator.true_of
        }
        self._count.add(replace(match, alongside=alongside))
