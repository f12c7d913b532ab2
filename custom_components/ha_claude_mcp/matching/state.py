"""Decides which state changes match. Live listening and the preview both use it."""

from dataclasses import replace
from datetime import UTC

from homeassistant.const import STATE_UNKNOWN
from homeassistant.util import dt as dt_util

from ..alerts.match import Match
from ..common.validators import to_number
from ..home.conditions import GAP_STATES, state_key
from ..home.values import NO_ATTRIBUTE, Reading, is_gap
from ..subscriptions.criteria import Criteria, is_met_by, watched_value
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason
from ..subscriptions.triggers import PRESSED_DOMAINS
from .change import Change, Sighting
from .conditions import has_event_data
from .holds import Hold, Holds

# How long an entity may take to come up.
START_UP_SECONDS = 120


def counts_first_report(subscription: Subscription, value: str, seconds: float) -> bool:
    """Tell whether leaving a long `unknown` can match. A leak sensor may say nothing until wet."""
    if subscription.for_seconds:
        return False
    asks_for_a_state = bool(subscription.to_state or subscription.threshold)
    return asks_for_a_state and value == STATE_UNKNOWN and seconds >= START_UP_SECONDS


class StateMatcher:
    """Matches one subscription, and tracks its holds. Time is always an argument."""

    def __init__(self, subscription: Subscription, generation: int = 0) -> None:
        self.subscription = subscription
        self.generation = generation
        self.holds = Holds()

    def feed(self, change: Change) -> Match | Reason:
        """Take in a state change. Return its match, or why there is none, or none yet."""
        subscription, criteria = self.subscription, self._criteria(change)
        before = watched_value(subscription, change.old)
        after = watched_value(subscription, change.new)
        pressed = _was_pressed(change)
        is_unseen = change.is_unseen
        if criteria.as_named(before) == criteria.as_named(after) and not pressed:
            self.review_hold(change.entity_id, change.new)
            return Reason.UNCHANGED
        if after in GAP_STATES:
            if outcome := self._enter_gap(change, before, after):
                return outcome
        elif before in GAP_STATES:
            origin = self._leave_gap(change, before, after, pressed=pressed)
            if isinstance(origin, Match | Reason):
                return origin
            if change.before_gap and origin != before:
                is_unseen = is_unseen or change.before_gap.is_from_last_run
            before = origin
        elif is_unseen and not pressed and change.entity_id.startswith(PRESSED_DOMAINS):
            return Reason.BACK_UNCHANGED
        data = {"entity_id": change.entity_id, "old_state": change.old, "new_state": change.new}
        if reason := _why_values_fail(criteria, before, after):
            outcome = reason
        elif change.is_own:
            outcome = Reason.OWN_EVENT
        elif not has_event_data(subscription, data):
            outcome = Reason.OTHER_EVENT_DATA
        else:
            outcome = replace(self._match(change), old=before, began_unseen=is_unseen)
        if subscription.for_seconds:
            return self._update_hold(change, before, after, outcome)
        return outcome

    def take_first_value(self, change: Change) -> Match | Reason:
        """Take in a value that is no change. It may start a hold, and trouble is a match."""
        subscription, entity_id = self.subscription, change.entity_id
        data = {"entity_id": entity_id, "new_state": change.new}
        is_met = is_met_by(subscription, entity_id, change.new)
        if not (is_met and has_event_data(subscription, data)):
            return Reason.FIRST_VALUE
        if not subscription.for_seconds:
            return self._match(change) if self.finds_trouble(change) else Reason.FIRST_VALUE
        if subscription.needs_origin or self.holds.get(entity_id):
            return Reason.FIRST_VALUE
        self.holds.put(entity_id, Hold(self._match(change), began=change.tick))
        return Reason.HOLD_STARTED

    def finds_trouble(self, found: Change) -> bool:
        """Tell whether a value is to be told with no change. That of a press is long over."""
        is_press = found.entity_id.startswith(PRESSED_DOMAINS) and not is_gap(found.new)
        is_trouble = self._criteria(found).is_trouble(watched_value(self.subscription, found.new))
        return is_trouble and not (self.subscription.from_state or is_press)

    def review_hold(self, entity_id: str, reading: Reading | None) -> None:
        """End, pause or resume a hold, by its entity's present reading."""
        if (hold := self.holds.get(entity_id)) is None:
            return
        criteria = Criteria.of(self.subscription, entity_id, reading)
        value = watched_value(self.subscription, reading)
        if criteria.still_meets(value):
            hold.match = replace(hold.match, new=value, is_trouble=criteria.is_trouble(value))
            self.holds.resume(entity_id)
        elif value in GAP_STATES and hold.match.new not in GAP_STATES:
            hold.is_paused = True
        else:
            self.holds.end(entity_id)

    def is_turning_point(self, change: Change) -> bool:
        """Tell whether forgetting a change in a crash could lose or invent a match."""
        subscription, criteria = self.subscription, self._criteria(change)
        before = watched_value(subscription, change.old)
        after = watched_value(subscription, change.new)
        if before == after:
            return _was_pressed(change)
        if before in GAP_STATES or after in GAP_STATES:
            if GAP_STATES & subscription.state_keys & {before, after}:
                return True
            if after in GAP_STATES:
                return False
            remembered = self._value_before_gap(change)
            if remembered is None or not self._saw(change.before_gap):
                return True
            before = remembered
        if any(test(before) != test(after) for test in (criteria.wants, criteria.is_origin)):
            return True
        # A sensor's every reading matches "any change", and its next reading will too.
        is_reading = to_number(before) is not None and to_number(after) is not None
        if before == after or (is_reading and not subscription.to_state):
            return False
        return _why_values_fail(criteria, before, after) is None

    @property
    def next_due(self) -> float | None:
        """Return the tick at which the next hold is complete."""
        hold = self.holds.oldest()
        return None if hold is None else hold.began + self.subscription.for_seconds

    def take_due(self, *, tick: float, now: float) -> Match | None:
        """Return the match of one hold that is complete."""
        hold = self.holds.oldest()
        if hold is None or hold.began + self.subscription.for_seconds > tick:
            return None
        self.holds.end(str(hold.match.entity_id))
        return replace(hold.match, time=now)

    def _criteria(self, change: Change) -> Criteria:
        return Criteria.of(self.subscription, change.entity_id, change.new, change.old)

    def _match(self, change: Change) -> Match:
        value = watched_value(self.subscription, change.new)
        return Match(
            time=change.time,
            event_type=self.subscription.event_type,
            entity_id=change.entity_id,
            new=value,
            is_trouble=self._criteria(change).is_trouble(value),
        )

    def _saw(self, sighting: Sighting | None) -> bool:
        return sighting is not None and sighting.generation >= self.generation

    def _value_before_gap(self, change: Change) -> str | None:
        if (sighting := change.before_gap) is None:
            return None
        value = watched_value(self.subscription, sighting.reading)
        # What was saved for other subscriptions lacks this one's attribute.
        is_unsaved = value == NO_ATTRIBUTE and sighting.is_from_last_run and not self._saw(sighting)
        return None if value in GAP_STATES or is_unsaved else value

    def _enter_gap(self, change: Change, before: str, after: str) -> Match | Reason | None:
        """Return what a gap leads to, or None if it is a change to judge."""
        subscription = self.subscription
        goes_on = before in GAP_STATES and subscription.wants(before)
        if before and subscription.wants(after) and not goes_on:
            return None
        self.review_hold(change.entity_id, change.new)
        outcome = Reason.FIRST_VALUE if before else self.take_first_value(change)
        return Reason.DROP_OUT if outcome is Reason.FIRST_VALUE else outcome

    def _leave_gap(
        self, change: Change, gap: str, after: str, *, pressed: bool
    ) -> str | Match | Reason:
        """Return the value that the change counts as coming from, or else what it leads to."""
        subscription, criteria = self.subscription, self._criteria(change)
        remembered = self._value_before_gap(change)
        self.review_hold(change.entity_id, change.new)
        if pressed or gap in subscription.from_state_keys:
            return gap
        if change.entity_id.startswith(PRESSED_DOMAINS):
            return Reason.BACK_UNCHANGED if remembered else Reason.FIRST_VALUE
        if remembered is None:
            is_report = counts_first_report(subscription, gap, change.time - change.old_since)
            return gap if is_report else self.take_first_value(change)
        is_same = criteria.as_named(remembered) == criteria.as_named(after)
        if self._saw(change.before_gap):
            return Reason.BACK_UNCHANGED if is_same else remembered
        # It left before this subscription began, so nothing has been told of how it was.
        if is_same or _why_values_fail(criteria, remembered, after):
            return self.take_first_value(change)
        return remembered

    def _update_hold(
        self, change: Change, before: str, after: str, outcome: Match | Reason
    ) -> Reason:
        """Continue, start or end an entity's hold."""
        entity_id = change.entity_id
        if self._hold_goes_on(change, before, after):
            self.review_hold(entity_id, change.new)
            return Reason.HOLD_GOES_ON
        ended = self.holds.end(entity_id)
        if isinstance(outcome, Match):
            self.holds.put(entity_id, Hold(outcome, began=change.tick))
            return Reason.HOLD_STARTED
        return Reason.HOLD_ENDED_EARLY if ended else outcome

    def _hold_goes_on(self, change: Change, before: str, after: str) -> bool:
        subscription, criteria = self.subscription, self._criteria(change)
        if subscription.from_state and not self.holds.get(change.entity_id):
            return False
        if subscription.names_a_value:
            return criteria.wants(before) and criteria.wants(after)
        return bool(subscription.from_state) and not criteria.is_origin(after)


def _why_values_fail(criteria: Criteria, before: str, after: str) -> Reason | None:
    """Check a change against `to_state`, `from_state`, `above` and `below`."""
    subscription = criteria.subscription
    if not criteria.wants(after):
        is_named = state_key(criteria.as_named(after)) in subscription.to_state_keys
        if subscription.to_state and not is_named:
            return Reason.NOT_TO_STATE
        return Reason.THRESHOLD_NOT_MET
    if subscription.from_state and not criteria.is_origin(before):
        return Reason.NOT_FROM_STATE
    if subscription.threshold and criteria.wants(before):
        return Reason.THRESHOLD_ALREADY_MET
    return None


def _was_pressed(change: Change) -> bool:
    """Tell a new press from the time of an old one, which an entity restores when it comes up."""
    old, new = change.old, change.new
    if not change.entity_id.startswith(PRESSED_DOMAINS) or new is None or new.state in GAP_STATES:
        return False
    if old and old.state not in GAP_STATES:
        if not change.is_unseen:
            return old.state != new.state
        return _press_time(new) > _press_time(old)
    if change.before_gap and change.before_gap.reading.state not in GAP_STATES:
        return _press_time(new) > _press_time(change.before_gap.reading)
    if old is None:
        return False
    if old.state == STATE_UNKNOWN and not change.is_unseen:
        return True
    return _press_time(new) >= change.old_since


def _press_time(reading: Reading) -> float:
    try:
        moment = dt_util.parse_datetime(reading.state, raise_on_error=True)
    except ValueError:
        return 0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
