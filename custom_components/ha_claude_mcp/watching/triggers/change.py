"""A change of an entity's value: the default, `mode=change`.

The gate is judged when the change has lasted `for_seconds`. Trouble needs no change, and waits
for the gate. Any match waits at a start, until the entities in `only_if` are up.
"""

from dataclasses import replace
from datetime import UTC

from homeassistant.const import STATE_UNKNOWN
from homeassistant.util import dt as dt_util

from ...alerts.match import Match
from ...common.clock import Moment
from ...common.validators import to_number
from ...home.conditions import GAP_STATES, state_key
from ...home.values import Reading, is_gap
from ...subscriptions.criteria import Criteria
from ...subscriptions.event_data import has_event_data
from ...subscriptions.kinds import PRESSED_DOMAINS, is_press
from ...subscriptions.reasons import Reason
from ..observation import START_UP_SECONDS, UNKNOWN_ORIGIN, Observation, Origin
from .base import Owner, Trigger, TriggerState
from .episode import Episode, Phase

# A busy door would cause a write at each change while its gate is closed, for no message. After so
# many, the saved values are declared unreliable instead, until the gate opens.
_MOST_SAVES_WHILE_CLOSED = 20


class Change(Trigger[TriggerState]):
    """Has one episode for each entity whose match is pending, waits or lasts."""

    state_type = TriggerState
    tells_only_if = False

    def __init__(self, owner: Owner, state: TriggerState) -> None:
        super().__init__(owner, state)
        # The entities whose hold is running. In a gap, it neither ends nor completes.
        self._in_sight: set[str] = set()
        self._saves_while_closed = 0

    @property
    def keeps_values_saved(self) -> bool:
        """Tell whether it saves every change that a crash must not forget."""
        return self._saves_while_closed <= _MOST_SAVES_WHILE_CLOSED

    def lasts(self, match: Match) -> bool:
        """Tell whether a match begins something that has an end."""
        subscription = self.subscription
        is_a_state = match.is_trouble or subscription.names_a_value
        if subscription.from_state and not is_a_state:
            # From one of those states to another, it has not left them.
            is_a_state = not self._criteria(match.key).is_origin(str(match.new))
        return is_a_state and not (match.notice or is_press(match.key, match.new))

    def has_ended(self, match: Match) -> bool:
        """Tell whether a match that lasts is known to be over."""
        criteria = self._criteria(match.key)
        return criteria.value not in GAP_STATES and not criteria.goes_on(criteria.value)

    def _take(self, observation: Observation) -> None:
        """Take an observation."""
        entity_id = observation.entity_id
        if not self._is_news(observation):
            return
        if observation.is_awaited:
            self._in_sight.discard(entity_id)
            return
        criteria = self._criteria(entity_id, observation.new, observation.old)
        ended = self._follow_episode(observation, criteria)
        outcome = self._judge(observation, criteria)
        if isinstance(outcome, Reason) and entity_id not in self._episodes:
            outcome = self._judge_as_it_is(observation, criteria) or outcome
        if isinstance(outcome, Match):
            outcome = self._start(observation, outcome) or outcome
        elif ended and ended.phase is Phase.PENDING:
            outcome = Reason.HOLD_ENDED_EARLY
        if isinstance(outcome, Reason) and not observation.is_snapshot:
            self._log(entity_id, f"no match: {outcome}")
        self._follow_alert(observation, criteria)
        if self._is_turning_point(observation, criteria):
            self._save_turn(observation.now)

    def decide(self, now: Moment, origin: Origin = UNKNOWN_ORIGIN) -> None:
        """Act on all that has been observed, and on the time."""
        if self._saves_while_closed and not self._owner.gate.why_closed(now.wall):
            if not self.keeps_values_saved:
                self._owner.saver.save_soon()
            self._saves_while_closed = 0
        super().decide(now, origin)

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is known of an entity to its new id."""
        super().rename(old_id, new_id)
        self._in_sight.discard(old_id)

    @property
    def _compares_with_past(self) -> bool:
        return True

    @property
    def _follows_gate_times(self) -> bool:
        return bool(self._undecided) or not self.keeps_values_saved

    def _follow_episode(self, observation: Observation, criteria: Criteria) -> Episode | None:
        """Let an entity's episode go on, pause or end. Returns one that has ended."""
        subscription, entity_id = self.subscription, observation.entity_id
        if (episode := self._episodes.get(entity_id)) is None:
            return None
        value = criteria.value
        before = criteria.read(observation.old)
        is_timed = bool(subscription.for_seconds)
        if criteria.still_meets(value) if is_timed else criteria.goes_on(value):
            if entity_id not in self._in_sight:
                if episode.phase is Phase.PENDING and episode.onset is None:
                    onset = self._match(observation, criteria)
                    self._episodes[entity_id] = replace(episode, onset=onset)
                self._carry_on(entity_id, observation.now)
                self._in_sight.add(entity_id)
            return None
        if value in GAP_STATES and not (before in GAP_STATES and subscription.takes(before)):
            self._in_sight.discard(entity_id)
            return None
        return self._end(entity_id)

    def _follow_alert(self, observation: Observation, criteria: Criteria) -> None:
        entity_id = observation.entity_id
        value = criteria.value
        if criteria.goes_on(value):
            # A match that is about to fire begins an alert of its own.
            if self.subscription.for_seconds or entity_id not in self._episodes:
                self._owner.resume(entity_id)
        elif value not in GAP_STATES and (alert := self._owner.alert_of(entity_id)):
            is_unseen = observation.origin.is_unseen
            end = self._match(observation, criteria, old=alert.new, is_unseen=is_unseen)
            self._owner.resolve(replace(end, is_trouble=False, rings=False), observation.now)

    def _judge(self, observation: Observation, criteria: Criteria) -> Match | Reason:
        """Return the match of a change, or why there is none."""
        subscription, origin = self.subscription, observation.origin
        before = criteria.read(observation.old)
        after = criteria.value
        was_pressed, is_unseen = _was_pressed(observation), origin.is_unseen
        if criteria.as_named(before) == criteria.as_named(after) and not was_pressed:
            return Reason.UNCHANGED
        if after in GAP_STATES:
            goes_on = before in GAP_STATES and subscription.takes(before)
            if not before or goes_on or not subscription.takes(after):
                return Reason.DROP_OUT
        elif before in GAP_STATES and not (was_pressed or before in subscription.from_state_keys):
            earlier = self._value_across_gap(observation, criteria)
            if isinstance(earlier, Reason):
                return earlier
            is_unseen |= earlier != before and observation.is_before_gap_saved
            before = earlier
        elif is_unseen and not was_pressed and observation.entity_id.startswith(PRESSED_DOMAINS):
            return Reason.BACK_UNCHANGED
        data = {"old_state": observation.old, "new_state": observation.new}
        if reason := _why_values_fail(criteria, before, after):
            return reason
        if subscription.for_seconds and not criteria.still_meets(after):
            return Reason.NOT_MET
        if not has_event_data(subscription, {"entity_id": observation.entity_id, **data}):
            return Reason.OTHER_EVENT_DATA
        old = observation.redacted(before)
        return self._match(observation, criteria, old=old, is_unseen=is_unseen)

    def _value_across_gap(self, observation: Observation, criteria: Criteria) -> str | Reason:
        """Return the value that an entity which is back counts as coming from."""
        subscription = self.subscription
        earlier = criteria.read(observation.before_gap)
        if observation.entity_id.startswith(PRESSED_DOMAINS):
            return Reason.FIRST_VALUE if earlier in GAP_STATES else Reason.BACK_UNCHANGED
        if earlier not in GAP_STATES:
            after = criteria.value
            is_same = criteria.as_named(earlier) == criteria.as_named(after)
            return Reason.BACK_UNCHANGED if is_same else earlier
        # Some sensors say nothing until they trip. An idle plug's first report is no such news.
        gap = criteria.read(observation.old)
        is_long = observation.now.wall - observation.old_since >= START_UP_SECONDS
        asks_for_a_value = subscription.names_a_value and not subscription.for_seconds
        is_report = gap == STATE_UNKNOWN and is_long and asks_for_a_value
        return gap if is_report and not criteria.is_idle else Reason.FIRST_VALUE

    def _judge_as_it_is(self, observation: Observation, criteria: Criteria) -> Match | None:
        """Return the match of a value that is no change: trouble, or the start of a hold."""
        subscription, entity_id, new = self.subscription, observation.entity_id, observation.new
        if subscription.for_seconds:
            counts = not subscription.needs_origin and criteria.is_met
        else:
            value = criteria.value
            # The time of a press is long over.
            is_state = not (subscription.from_state or is_press(entity_id, value))
            counts = is_state and criteria.is_trouble(value)
        if not (
            counts and has_event_data(subscription, {"entity_id": entity_id, "new_state": new})
        ):
            return None
        is_unseen = observation.origin.is_unseen and observation.old is None
        return self._match(
            observation, criteria, is_unseen=is_unseen and not subscription.for_seconds
        )

    def _start(self, observation: Observation, match: Match) -> Reason | None:
        """Begin the episode of a match. Returns why it is not told at once, if that is known."""
        subscription, entity_id, origin = self.subscription, match.key, observation.origin
        episode = self._episodes.get(entity_id)
        may_go_on = subscription.for_seconds and not subscription.takes_any_change
        if (
            episode
            and may_go_on
            and (episode.phase is Phase.PENDING or not subscription.from_state)
        ):
            return Reason.HOLD_GOES_ON
        if origin.is_own:
            self._pass_over(entity_id, match)
            return Reason.OWN_EVENT
        cause = None if match.began_unseen or match.old is None else origin.find_cause()
        if cause or origin.chain:
            match = replace(match, cause=cause, chain=origin.chain)
        self._begin(entity_id, observation.now.steady, match)
        self._in_sight.add(entity_id)
        self._without_past.discard(entity_id)
        return Reason.HOLD_STARTED if subscription.for_seconds else None

    def _complete(self, key: str, episode: Episode, now: Moment) -> bool:
        subscription, gate = self.subscription, self._owner.gate
        match = episode.onset or Match(now.wall, subscription.event_type, key)
        if match.time > now.wall:  # The clock was wrong then.
            match = replace(match, time=now.wall)
        criteria = self._criteria(key)
        has_waited = episode.phase is Phase.WAITING
        if subscription.for_seconds and not has_waited:
            if key not in self._in_sight:
                return False
            self._log(key, "the for_seconds hold is complete")
            value = self._present_value(key, match.new)
            match = replace(match, time=now.wall, new=value)
            match = replace(
                match, is_trouble=criteria.is_trouble(str(value)), rings=criteria.rings(str(value))
            )
        outlasts_gate = criteria.waits_for_gates(str(match.new))
        reason = gate.why_closed(now.wall if outlasts_gate else match.time)
        is_early = has_waited or match.began_unseen or self._home.start_up_ends is not None
        if reason and (outlasts_gate or (is_early and gate.lacks_values)):
            self._wait(key, episode, match)
            return False
        if reason:
            self._log(key, f"no match: {reason}")
            self._pass_over(key, match)
            return True
        if has_waited and outlasts_gate:
            match = self._as_found(match, now)
        if subscription.for_seconds or self.lasts(match):
            self._set_phase(key, Phase.FIRING)
        else:
            self._end(key)
        self._owner.fire(match, now)
        return True

    def _wait(self, key: str, episode: Episode, match: Match) -> None:
        if episode.phase is not Phase.WAITING:
            self._log(key, f"no match: {Reason.WAITS}")
            # With no secret in it, since it is stored.
            self._episodes[key] = Episode(Phase.WAITING, episode.began, self._home.redact(match))
            self._owner.saver.save_soon()
            self._owner.resume(key)

    def _as_found(self, match: Match, now: Moment) -> Match:
        """Return trouble that has waited as it is now. If its entity is away, as it last was."""
        if match.key not in self._in_sight:
            return replace(match, old=None)
        value = self._present_value(match.key, match.new)
        return replace(match, time=now.wall, old=None, new=value, cause=None)

    def _pass_over(self, key: str, match: Match) -> None:
        """Leave a match untold. One that needs no change is remembered, or it would match again."""
        self._end(key)
        if self.subscription.for_seconds:
            self._set_phase(key, Phase.PASSED_OVER)
        elif match.is_trouble and self.lasts(match):
            self._episodes[key] = Episode(Phase.PASSED_OVER, is_saved=False)
        if self.lasts(match):
            self._owner.resume(key)

    def _end(self, key: str) -> Episode | None:
        self._in_sight.discard(key)
        return super()._end(key)

    def _match(
        self,
        observation: Observation,
        criteria: Criteria,
        *,
        old: str | None = None,
        is_unseen: bool = False,
    ) -> Match:
        value = criteria.value
        return Match(
            time=observation.now.wall,
            event_type=self.subscription.event_type,
            entity_id=observation.entity_id,
            old=old,
            new=observation.redacted(value),
            began_unseen=is_unseen,
            is_trouble=criteria.is_trouble(value),
            rings=criteria.rings(value),
        )

    def _is_turning_point(self, observation: Observation, criteria: Criteria) -> bool:
        """Tell whether forgetting a change in a crash could lose or invent a match."""
        subscription = self.subscription
        if observation.is_snapshot or (subscription.for_seconds and not subscription.needs_origin):
            return False
        before = criteria.read(observation.old)
        after = criteria.value
        if before == after:
            return _was_pressed(observation)
        if GAP_STATES & subscription.state_keys & {before, after}:
            return True
        if after in GAP_STATES:
            return False
        if before in GAP_STATES:
            before = criteria.read(observation.before_gap)
        tests = (criteria.wants, criteria.is_origin)
        if before in GAP_STATES or any(test(before) != test(after) for test in tests):
            return True
        # A sensor's every reading matches "any change", and its next reading will too.
        is_reading = to_number(before) is not None and to_number(after) is not None
        if before == after or (is_reading and not subscription.to_state):
            return False
        return _why_values_fail(criteria, before, after) is None

    def _save_turn(self, now: Moment) -> None:
        if self.keeps_values_saved:
            self._owner.saver.save_soon()
            self._saves_while_closed += self._owner.gate.why_closed(now.wall) is not None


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


def _was_pressed(observation: Observation) -> bool:
    """Tell a new press from the time of an old one, which an entity restores when it comes up."""
    old, new, is_unseen = observation.old, observation.new, observation.origin.is_unseen
    if new is None or not is_press(observation.entity_id, new.state):
        return False
    if old and not is_gap(old):
        return _press_time(new) > _press_time(old) if is_unseen else old.state != new.state
    if (earlier := observation.before_gap) and not is_gap(earlier):
        return _press_time(new) > _press_time(earlier)
    if old is None:
        return False
    if old.state == STATE_UNKNOWN and not is_unseen:
        return True
    return _press_time(new) >= observation.old_since


def _press_time(reading: Reading) -> float:
    try:
        moment = dt_util.parse_datetime(reading.state, raise_on_error=True)
    except ValueError:
        return 0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
