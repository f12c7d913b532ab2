"""How things are: a situation (`mode` while or all), and a crossing (`reset_at` alone).

A situation holds while its condition and the gate both do, whichever came first. With `reset_at`,
an episode that has fired ends only when the value has passed that. A crossing has the same
hysteresis, but its gate is judged only when it would fire.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...alerts.match import Match
from ...common.clock import Moment
from ...common.renaming import rename_key, rename_member
from ...common.text import Reader
from ...home.values import is_gap
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import Reason
from ..gate import may_be_incomplete
from ..observation import UNKNOWN_ORIGIN, Interest, Observation, Origin
from .base import Owner, Trigger, TriggerState, listing_sample
from .episode import TIMED_PHASES, Episode, Phase
from .levels import JointLevel, Level, level_of

# The key of the one situation that is not about a single entity.
WHOLE = ""


@dataclass(slots=True, kw_only=True)
class SituationState(TriggerState):
    """What is stored of a situation."""

    # With `reset_at`: those that have been seen on the near side of the threshold.
    armed: set[str] = field(default_factory=set)
    # With `mode=all`: those whose drop-out would have completed it.
    dropped: set[str] = field(default_factory=set)
    # When the hours that last held end. What began in them ends then, seen or not.
    hours_end: float | None = None
    # With only a time in `only_if`: the entities whose time had come at the last look.
    overdue: dict[str, str] = field(default_factory=dict)


class Evaluation(NamedTuple):
    """Where an entity was found to stand, with its value and the one before."""

    level: Level
    value: str | None = None
    old: str | None = None


class Situation(Trigger[SituationState]):
    """Has one episode for each entity, or one for all."""

    state_type = SituationState

    def __init__(self, owner: Owner, state: SituationState) -> None:
        super().__init__(owner, state)
        subscription = self.subscription
        self._joint = JointLevel(state.dropped) if subscription.mode == "all" else None
        self._is_whole = self._joint is not None or not subscription.names_a_value
        self.has_reset = subscription.reset_at is not None
        self._met_values: dict[str, str] = {}
        self._in_trouble: set[str] = set()
        # What has been observed since the last decision.
        self._evaluations: dict[str, Evaluation] = {}
        self._whole = Level.UNKNOWN
        self._is_allowed: bool | None = None
        # The adopted alerts that the new bound would not have begun, until they are seen past it.
        self._adopted_unmet: set[str] = set()

    @classmethod
    def sample(
        cls, subscription: Subscription, blank: Match, wanted: dict[str, str], reader: Reader
    ) -> Match:
        """Make up a match for a test message."""
        if subscription.mode == "all" or not subscription.names_a_value:
            return listing_sample(subscription, blank, wanted)
        return super().sample(subscription, blank, wanted, reader)

    @property
    def interest(self) -> Interest | None:
        """Return what it follows. With no condition of its own, it is the gate alone."""
        return super().interest if self.subscription.names_a_value else None

    @property
    def entity_ids(self) -> Collection[str]:
        """Return the entities of which it remembers something."""
        joined = (*self._joint.levels, *self.state.dropped) if self._joint else ()
        return {*super().entity_ids, *self.state.armed, *self._met_values, *joined} - {WHOLE}

    def _take(self, observation: Observation) -> None:
        """Take an observation."""
        entity_id = observation.entity_id
        if not self._is_news(observation):
            return
        criteria = self._criteria(entity_id, observation.new)
        level, value = level_of(criteria), criteria.value
        self._met_values.pop(entity_id, None)
        self._in_trouble.discard(entity_id)
        if level is Level.MET:
            self._met_values[entity_id] = observation.redacted(value)
            if criteria.is_trouble(value):
                self._in_trouble.add(entity_id)
        if self._joint:
            if observation.has_dropped_out_unseen:
                before = self._criteria(entity_id, observation.old, observation.new)
                self._joint.set(entity_id, level_of(before))
            self._joint.set(entity_id, level)
            return
        old = None if is_gap(observation.old) or observation.is_snapshot else observation.old
        if self._arm_by_past(observation):
            old = observation.before_gap
        earlier = observation.redacted(criteria.read(old)) if old else None
        self._evaluations[entity_id] = Evaluation(level, observation.redacted(value), earlier)

    def decide(self, now: Moment, origin: Origin = UNKNOWN_ORIGIN) -> None:
        """Act on all that has been observed, and on the time."""
        if (hours_end := self.state.hours_end) is not None and now.wall >= hours_end:
            self._run_timers(now, until=now.steady - (now.wall - hours_end))
            self._review_all(now, origin, is_allowed=False)
        self._review_all(now, origin, is_allowed=self._verdict(now))
        self._note_hours(now)
        super().decide(now, origin)

    def adopt(self, key: str) -> bool:
        """Carry on an alert from before an edit, and tell whether that was possible."""
        if is_possible := self._is_whole == (key == WHOLE):
            self._episodes[key] = Episode(Phase.FIRING)
            if not self._passed_the_bound(self._owner.alert_of(key)):
                self._adopted_unmet.add(key)
        return is_possible

    def inherit(self, earlier: Trigger[Any]) -> None:
        """Keep the drop-outs, and let a hold that needed arming begin again."""
        if not isinstance(earlier, Situation):
            return
        for key, episode in earlier.state.episodes.items():
            if earlier.has_reset and episode.phase in TIMED_PHASES:
                self._arm(key)
        if self._joint:
            self.state.dropped.update(earlier.state.dropped)

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected."""
        super().forget(entity_id)
        self._met_values.pop(entity_id, None)
        self._evaluations.pop(entity_id, None)
        self._in_trouble.discard(entity_id)
        self.state.armed.discard(entity_id)
        if self._joint:
            self._joint.remove(entity_id)

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is known of an entity to its new id."""
        super().rename(old_id, new_id)
        rename_key(self._met_values, old_id, new_id)
        rename_key(self.state.overdue, old_id, new_id)
        for members in (self._in_trouble, self.state.armed, self._adopted_unmet):
            rename_member(members, old_id, new_id)
        if self._joint:
            self._joint.rename(old_id, new_id)

    @property
    def _follows_gate_times(self) -> bool:
        return True

    def _gate_status(self, _now: Moment) -> object:
        return self._is_allowed, self._whole

    def _verdict(self, now: Moment) -> bool | None:
        gate = self._owner.gate
        verdict = gate.verdict(now.wall)
        if verdict is not True:
            reason = Reason.ONLY_IF_UNKNOWN if verdict is None else gate.why_closed(now.wall)
            self._log(None, f"no match: {reason}")
        if verdict and self._joint and may_be_incomplete(self._home, has_gaps=self._joint.has_gaps):
            return None
        return verdict

    def _note_hours(self, now: Moment) -> None:
        gate = self._owner.gate
        self.state.hours_end = (
            gate.next_turn_of_hours(now.wall) if gate.is_in_hours(now.wall) else None
        )

    def _review_all(self, now: Moment, origin: Origin, *, is_allowed: bool | None) -> None:
        evaluations, self._evaluations = self._evaluations, {}
        has_turned, self._is_allowed = is_allowed != self._is_allowed, is_allowed
        if self._is_whole:
            self._whole = self._joint.level if self._joint else Level.MET
            evaluations = {WHOLE: Evaluation(self._whole)}
            if is_allowed and not self._joint:
                self._follow_overdue()
        elif has_turned:
            unknown = dict.fromkeys(self._episodes, Evaluation(Level.UNKNOWN))
            met = {key: Evaluation(Level.MET, value) for key, value in self._met_values.items()}
            evaluations = unknown | met | evaluations
        if self._joint and is_allowed is False:
            self._joint.overlook_drop_outs()
        for key, evaluation in evaluations.items():
            self._review(key, evaluation, now, origin)

    def _follow_overdue(self) -> None:
        """Begin anew when the time comes for another entity, or for the next appointment."""
        earlier, episode = self.state.overdue, self._episodes.get(WHOLE)
        self.state.overdue = self._owner.gate.overdue(earlier)
        if self.state.overdue != earlier:
            self._owner.saver.save_soon()
        is_news = self.state.overdue.items() - earlier.items()
        if is_news and earlier and episode and episode.phase is Phase.FIRING:
            self._end(WHOLE)

    def _review(self, key: str, evaluation: Evaluation, now: Moment, origin: Origin) -> None:
        """Begin, carry on or end one episode."""
        episode = self._episodes.get(key)
        if episode is None or self._is_rearmed(key, episode):
            if evaluation.level in (Level.NEAR, Level.CLEAR):
                self._arm(key)
            elif evaluation.level is Level.MET and self._may_begin:
                self._start(key, evaluation, now, origin)
            return
        has_fired = episode.phase is Phase.FIRING
        if evaluation.level is Level.MET:
            self._adopted_unmet.discard(key)
        if self._is_ended_by(key, evaluation.level):
            self._end(key)
            self._arm(key)
        elif has_fired and self._is_ended_by_gate:
            self._set_phase(key, Phase.DISARMED)
        else:
            if evaluation.level is Level.MET:
                self._carry_on(key, now)
            return
        if has_fired or self._owner.alert_of(key):
            self._log(key, "the situation has ended")
            self._owner.resolve(replace(self._match(key, evaluation, now, origin), chain=()), now)

    def _is_ended_by(self, key: str, level: Level) -> bool:
        """Tell whether an episode ends at a level. One that has fired must pass `reset_at`."""
        if (episode := self._episodes.get(key)) is None:
            return False
        has_fired = episode.phase is Phase.FIRING and key not in self._adopted_unmet
        needs_reset = self.has_reset and (has_fired or episode.phase is Phase.DISARMED)
        is_over = level is Level.NEAR or self._is_ended_by_gate
        return level is Level.CLEAR or (is_over and not needs_reset)

    @property
    def _may_begin(self) -> bool:
        return bool(self._is_allowed)

    @property
    def _is_ended_by_gate(self) -> bool:
        return self._is_allowed is False

    def _is_rearmed(self, _key: str, _episode: Episode) -> bool:
        return False

    def _passed_the_bound(self, match: Match | None) -> bool:
        threshold = self.subscription.threshold
        values = {match.key: match.new or "", **match.listed} if match else {}
        numbers = (self._criteria(key).number(value) for key, value in values.items())
        return threshold is None or all(threshold.holds(it) for it in numbers if it is not None)

    def _needs_arming(self, key: str) -> bool:
        """Tell whether it must have been on the near side. An idle washer has not finished."""
        members = [key] if key else self._met_values
        return self.has_reset and any(self._criteria(item).is_idle for item in members)

    def _arm(self, key: str) -> None:
        if self.has_reset and key not in self.state.armed:
            self.state.armed.add(key)
            self._owner.saver.save_soon()

    def _arm_by_past(self, observation: Observation) -> bool:
        """Arm an entity that was away at the start, if it was on the near side before that."""
        key, episode = observation.entity_id, self._episodes.get(observation.entity_id)
        if not self.has_reset or key in self.state.armed:
            return False
        before = self._criteria(key, observation.before_gap, observation.new)
        if level_of(before) not in (Level.NEAR, Level.CLEAR):
            return False
        if episode and not (observation.is_recalled and episode.phase is Phase.DISARMED):
            return False
        self._end(key)
        self._arm(key)
        return True

    def _start(self, key: str, evaluation: Evaluation, now: Moment, origin: Origin) -> None:
        is_armed = key in self.state.armed or key in self._in_trouble
        self.state.armed.discard(key)
        self._adopted_unmet.discard(key)
        if not is_armed and self._needs_arming(key):
            self._set_phase(key, Phase.DISARMED)
        elif origin.is_own:
            self._set_phase(key, Phase.PASSED_OVER)
        else:
            self._without_past.discard(key)
            self._begin(key, now.steady, self._match(key, evaluation, now, origin))
            if self.subscription.for_seconds:
                self._log(key, f"no match: {Reason.HOLD_STARTED}")
                self._owner.resume(key)

    def _complete(self, key: str, episode: Episode, now: Moment) -> bool:
        is_met = self._whole is Level.MET if key == WHOLE else key in self._met_values
        if not is_met or self._is_allowed is None:
            return False
        if not self._is_allowed:
            # Only a crossing gets here. Trouble waits for the gate.
            if key not in self._in_trouble:
                self._set_phase(key, Phase.PASSED_OVER)
            return key not in self._in_trouble
        self._set_phase(key, Phase.FIRING)
        members = [key] if key else sorted(self._met_values)
        values = {item: str(self._present_value(item, self._met_values[item])) for item in members}
        match = replace(
            episode.onset or Match(now.wall, self.subscription.event_type, key or None),
            time=now.wall,
            new=values.get(key),
            listed={} if key else values,
            is_trouble=not self._in_trouble.isdisjoint(members),
            rings=any(self._criteria(item).rings(values[item]) for item in members),
        )
        self._owner.fire(match, now)
        return True

    def _match(self, key: str, evaluation: Evaluation, now: Moment, origin: Origin) -> Match:
        return Match(
            time=now.wall,
            event_type=self.subscription.event_type,
            entity_id=key or None,
            old=evaluation.old,
            new=evaluation.value,
            began_unseen=origin.is_unseen,
            cause=origin.find_cause(),
            chain=origin.chain,
        )


class Crossing(Situation):
    """The gate neither begins nor ends its episodes."""

    def _verdict(self, now: Moment) -> bool | None:
        if self._home.start_up_ends is not None:
            return super()._verdict(now)
        if reason := self._owner.gate.why_closed(now.wall):
            self._log(None, f"no match: {reason}")
        return reason is None

    def _note_hours(self, _now: Moment) -> None:
        """Do nothing, since the end of the hours ends no crossing."""

    @property
    def _may_begin(self) -> bool:
        return True

    @property
    def _is_ended_by_gate(self) -> bool:
        return False

    def _is_rearmed(self, key: str, episode: Episode) -> bool:
        return episode.phase is Phase.DISARMED and key in self._in_trouble

    def _needs_arming(self, _key: str) -> bool:
        return True
