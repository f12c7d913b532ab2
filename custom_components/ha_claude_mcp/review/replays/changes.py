"""Replays a subscription to changes of state."""

from dataclasses import replace

from ...alerts.match import Match
from ...home.conditions import GAP_STATES
from ...home.values import Reading
from ...matching.change import Change, Sighting, before_gap_after
from ...matching.conditions import next_hours_change, why_blocked
from ...matching.state import StateMatcher
from ...subscriptions.criteria import Criteria, watched_value
from ...subscriptions.reasons import Reason
from .base import Replay, Setting
from .past import NewReading


class ChangeReplay(Replay):
    """Turns readings into changes for the matcher, and completes its holds."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._matcher = StateMatcher(setting.subscription)
        # Each entity's latest reading, and when its state last changed.
        self._readings: dict[str, tuple[Reading | None, float]] = {}
        self._before_gap: dict[str, Sighting | None] = {}
        # Trouble that waits for `only_if` or the hours.
        self._kept: dict[str, Match] = {}

    def _take_reading(self, event: NewReading) -> None:
        moment, entity_id, reading = event
        old, since = self._readings.get(entity_id, (None, moment))
        change = Change(
            entity_id=entity_id,
            old=old,
            new=reading,
            time=moment,
            tick=moment,
            old_since=since,
            before_gap=self._before_gap.get(entity_id),
        )
        outcome = self._matcher.feed(change)
        if isinstance(outcome, Match) and entity_id not in self._readings:
            outcome = replace(outcome, began_unseen=True)
        self._report_or_keep(outcome, reading)
        self._follow_alert(event)
        attributes = filter(None, [self._subscription.attribute])
        self._before_gap[entity_id] = before_gap_after(change, attributes, generation=0)
        is_same_state = old and reading and old.state == reading.state
        self._readings[entity_id] = reading, since if is_same_state else moment

    def _follow_alert(self, event: NewReading) -> None:
        """End the entity's alert, if it has one, at a value that no longer meets the condition."""
        moment, entity_id, reading = event
        value = watched_value(self._subscription, reading)
        criteria = Criteria.of(self._subscription, entity_id, reading)
        kept = self._kept.get(entity_id)
        if (
            criteria.goes_on(value, was_trouble=kept.is_trouble)
            if kept
            else criteria.still_meets(value)
        ):
            self._count.take_back_end(entity_id, moment)
        elif value not in GAP_STATES:
            self._kept.pop(entity_id, None)
            self._count.end(Match(moment, self._subscription.event_type, entity_id, new=value))

    def _report_or_keep(self, outcome: Match | Reason, reading: Reading | None) -> None:
        if isinstance(outcome, Match) and self._is_blocked(outcome.time):
            criteria = Criteria.of(self._subscription, str(outcome.entity_id), reading)
            if criteria.waits_for_gates(str(outcome.new)):
                self._kept[criteria.entity_id] = outcome
        self._report(outcome)

    def _is_blocked(self, moment: float) -> bool:
        return why_blocked(self._subscription, moment, self._zone, self._holds) is not None

    def _pass_time(self, until: float) -> None:
        while (due := self._matcher.next_due) is not None and due <= until:
            if match := self._matcher.take_due(tick=due, now=max(due, self._now)):
                self._report_or_keep(match, self._readings[str(match.entity_id)][0])
        if not self._kept:
            return
        moment: float | None = max(self._now, *(match.time for match in self._kept.values()))
        if moment and self._is_blocked(moment):
            moment = next_hours_change(self._subscription, moment, self._zone)
        if moment and moment <= until and not self._is_blocked(moment):
            for match in self._kept.values():
                self._report(replace(match, time=moment, old=None))
            self._kept.clear()
