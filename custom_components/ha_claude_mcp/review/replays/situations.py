"""Replays a situation (`mode` while and all) or a crossing (`reset_at`)."""

import math

from ...home.values import Reading
from ...matching.conditions import is_in_hours, next_hours_change
from ...matching.situations.decider import Onset, SituationDecider
from ...matching.situations.gate import all_hold
from .base import Replay, Setting
from .past import NewReading, OperandValue


class SituationReplay(Replay):
    """Decides once for each instant, since all entities begin together and so do their gaps."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._decider = SituationDecider(setting.subscription)
        self._readings: dict[str, Reading | None] = {}
        self._next_turn = setting.start
        self._is_undecided = True
        self._changed: set[str] = set()
        # Whether this instant has an entity's first value, which may be far older than the data.
        self._is_opening = True

    def _take_reading(self, event: NewReading) -> None:
        _, entity_id, reading = event
        if entity_id in self._changed:
            self._decide()
        self._is_undecided = True
        self._is_opening |= entity_id not in self._readings
        self._changed.add(entity_id)
        self._decider.see(entity_id, reading, self._readings.get(entity_id))
        self._readings[entity_id] = reading

    def _take_operand(self, event: OperandValue) -> None:
        self._is_undecided = True
        if event.entity_id:
            self._is_opening |= (event.condition, event.entity_id) not in self._left_values
        super()._take_operand(event)

    def _pass_time(self, until: float) -> None:
        if until <= self._now:
            return
        if self._is_undecided:
            self._decide()
        while (due := min(self._decider.next_due or math.inf, self._next_turn)) <= until:
            self._now = max(self._now, due)
            self._decide()

    def _decide(self) -> None:
        subscription, now = self._subscription, self._now
        verdicts = [
            gate.evaluator.holds if self._decider.is_crossing else gate.verdict
            for gate in self._gates.values()
        ]
        allowed = all_hold([*verdicts, is_in_hours(subscription, now, self._zone)])
        onset = Onset(is_unseen=self._is_opening)
        for match, is_end in self._decider.decide(now, allowed=allowed, onset=onset):
            if is_end:
                self._count.end(match)
            else:
                self._report_judged(match)
        if self._next_turn <= now:
            self._next_turn = next_hours_change(subscription, now, self._zone) or math.inf
        self._is_undecided = self._is_opening = False
        self._changed.clear()
