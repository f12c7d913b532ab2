"""What all triggers share: their episodes, and the one timer for `for_seconds`."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
import logging
from typing import Any, ClassVar, Protocol

from ...alerts.match import NO_EVENT, Match
from ...common.checkpoint import Saver
from ...common.clock import Deadlines, Moment, earliest
from ...common.codec import encode
from ...common.renaming import rename_member
from ...common.storage import StoredData
from ...common.text import Reader
from ...home.conditions import GAP_STATES
from ...home.stand_ins import AMPLE_PERCENT
from ...home.states import levels_behind, states_behind
from ...home.values import Reading, is_gap
from ...subscriptions.criteria import Criteria
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import log_step
from ..gate import Gate
from ..observation import UNKNOWN_ORIGIN, FiredEvent, Home, Interest, Observation, Origin
from .batteries import FLAG_DELAY_SECONDS, BatteryFlags, Step
from .episode import TIMED_PHASES, Episode, Phase
from .pulses import Usage, pulses_for

_LOGGER = logging.getLogger(__name__)

# So that a home that drops out does not hold the event loop. The rest are due at once again.
_MOST_AT_ONCE = 100
# Most holds end early, and to save each would wear out an SD card. So the start of one is saved
# only when this share of it is over, unless that is hardly later. A crash before then restarts it.
_UNSAVED_SHARE = 0.1
_LEAST_UNSAVED_SECONDS = 10


@dataclass(slots=True, kw_only=True)
class TriggerState:
    """What is stored of a trigger. A kind adds its own fields."""

    episodes: dict[str, Episode] = field(default_factory=dict)
    usages: dict[str, Usage] = field(default_factory=dict)


class Owner(Protocol):
    """The watch that a trigger belongs to."""

    subscription: Subscription
    gate: Gate
    home: Home
    saver: Saver

    @property
    def alert_keys(self) -> Collection[str]:
        """Return the keys of its alerts."""

    def fire(self, match: Match, now: Moment) -> None:
        """Tell a match."""

    def note_error(self, error: str, wall: float) -> None:
        """Put something that has failed in `health`."""

    def finish(self) -> None:
        """Match no more."""

    def resolve(self, end: Match, now: Moment) -> None:
        """Tell that what matched is over."""

    def resolve_by_edit(self, end: Match, now: Moment) -> None:
        """End an alert that does not meet the new conditions."""

    def resume(self, key: str) -> bool:
        """Take back an end that has not been told yet, and tell whether there was one."""

    def close(self, key: str) -> None:
        """End an alert with no all-clear."""

    def alert_of(self, key: str) -> Match | None:
        """Return the match of an alert that is active."""


class Trigger[S: TriggerState]:
    """Decides when a subscription matches, and when that is over. Time is an argument."""

    state_type: type[S]
    # Whether `only_if` is part of what it tells, and not only a filter.
    tells_only_if: ClassVar[bool] = True
    has_ends: ClassVar[bool] = True

    def __init__(self, owner: Owner, state: S) -> None:
        self._owner = owner
        self._home = owner.home
        self.state = state
        self._episodes = state.episodes
        self._deadlines: Deadlines[str] = Deadlines()
        # The episodes that are due and could not be decided, and how the gate stood then.
        self._undecided: dict[str, None] = {}
        self._last_gate_status: object = None
        # The entities that are away, with no value known from before.
        self._without_past: set[str] = set()
        self._flags = BatteryFlags(self._home, state.episodes)
        self._pulses = pulses_for(owner.subscription, state.usages)
        for key, episode in self._episodes.items():
            if episode.phase is Phase.WAITING:
                self._undecided[key] = None

    @classmethod
    def fingerprint(cls, subscription: Subscription) -> str:
        """Return what must stay the same for its state to keep its meaning."""
        return subscription.fingerprint(without=("entity_filter", "only_if"))

    @classmethod
    def sample(
        cls, subscription: Subscription, blank: Match, wanted: dict[str, str], _reader: Reader
    ) -> Match:
        """Make up a match for a test message, from a few entities with a value that is wanted."""
        if not wanted:
            return replace(blank, event_type=NO_EVENT)
        old, entity_id = next(iter(subscription.from_state), None), next(iter(wanted))
        return replace(blank, entity_id=entity_id, old=old, new=wanted[entity_id])

    @property
    def subscription(self) -> Subscription:
        """Return the subscription."""
        return self._owner.subscription

    @property
    def interest(self) -> Interest | None:
        """Return what it follows: the changes that can turn the subscription's own condition."""
        subscription = self.subscription
        interest = Interest(
            subscription.followed_items,
            subscription.followed,
            subscription.attribute or None,
            thermostat_attribute=subscription.thermostat_attribute,
            needs_recall=self._compares_with_past,
        )
        if subscription.takes_any_change:
            return interest
        keys = subscription.state_keys
        bounds = subscription.bounds + levels_behind(keys)
        bounds += self._pulses.levels if self._pulses else ()
        bounds += [] if subscription.followed is subscription.entities else [AMPLE_PERCENT]
        return interest._replace(states=states_behind(keys), bounds=bounds)

    @property
    def event_type(self) -> str | None:
        """Return the type of the events that it takes."""
        return None

    @property
    def entity_ids(self) -> Collection[str]:
        """Return the entities of which it remembers something."""
        appliances = self._pulses.entity_ids if self._pulses else ()
        return {*self._episodes, *self._without_past, *self._owner.alert_keys, *appliances} - {""}

    @property
    def keeps_values_saved(self) -> bool:
        """Tell whether it saves every change that a crash must not forget."""
        return True

    @property
    def is_lazy(self) -> bool:
        """Tell whether some of its state is saved only at shutdown."""
        is_saved = (episode.is_saved for episode in self._episodes.values())
        return not (self.keeps_values_saved and all(is_saved))

    def observe(self, observation: Observation) -> None:
        """Take an observation, unless it may be only a pause in an appliance's run."""
        key = observation.entity_id
        self._release_flags(key)
        if self._flags.is_withdrawn(self.subscription, key):
            self.forget(key)
        observation = self._flags.with_last_warning(self.subscription, observation)
        if self._pulses is None:
            self._take(observation)
            return
        was_held = self._pulses.holds(key)
        taken = self._pulses.sift(
            observation,
            self._criteria(key, observation.new, observation.old),
            self._home.traits(key),
            self._episodes.get(key),
        )
        for item in taken:
            if item is observation:
                self._take(item)
            else:
                self._take_late(item)
        if was_held and taken:
            self._reconsider(key)

    def end_pauses(self, now: Moment) -> None:
        """Take the observations that have turned out to be more than a pause."""
        for observation in self._pulses.take_due(now) if self._pulses else ():
            self._take_late(observation)

    def take_event(self, event: FiredEvent) -> None:
        """Take an event."""

    def decide(self, now: Moment, origin: Origin = UNKNOWN_ORIGIN) -> None:
        """Act on all that has been observed, and on the time."""
        if self._undecided and self._last_gate_status != (status := self._gate_status(now)):
            self._last_gate_status = status
            for key in list(self._undecided):
                self._reconsider(key)
        self._run_timers(now, until=now.steady)

    def next_due(self, now: Moment) -> float | None:
        """Return the steady time at which to call `decide`."""
        turn = self._owner.gate.next_change(now.wall) if self._follows_gate_times else None
        pause_ends = self._pulses.next_due if self._pulses else None
        return earliest(self._deadlines.first, pause_ends, turn and now.steady_at(turn))

    def first_chance(self, start: float) -> float | None:
        """Return the first time at which a watch that begins at a time can match."""
        gate, moment = self._owner.gate, start + self.subscription.for_seconds
        return moment if gate.is_in_hours(moment) else gate.next_turn_of_hours(moment)

    def lasts(self, match: Match) -> bool:
        """Tell whether a match begins something that has an end."""
        return self.has_ends and not match.notice

    def has_ended(self, match: Match) -> bool:
        """Tell whether a match that lasts is known to be over."""
        episode = self._episodes.get(match.key)
        return episode is None or episode.phase is not Phase.FIRING

    def adopt(self, key: str) -> bool:
        """Carry on an alert from before an edit, and tell whether that was possible."""
        is_possible = self.has_ends and bool(key)
        if is_possible:
            self._episodes[key] = Episode(Phase.FIRING)
        return is_possible

    def inherit(self, earlier: Trigger[Any]) -> None:
        """Keep what the trigger from before an edit knew, and the present values cannot tell."""

    def forget_passed_over(self) -> None:
        """Forget what was passed over, because more now counts as trouble."""
        for key, episode in list(self._episodes.items()):
            if episode.phase is Phase.PASSED_OVER and not self.subscription.for_seconds:
                self._end(key)

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected."""
        self._without_past.discard(entity_id)
        if self._pulses:
            self._pulses.forget(entity_id)
        self._end(entity_id)
        self._owner.close(entity_id)

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is known of an entity to its new id."""
        rename_member(self._without_past, old_id, new_id)
        self._release_flags(old_id)
        if self._pulses:
            self._pulses.rename(old_id, new_id)
        if episode := self._episodes.pop(old_id, None):
            self._reconsider(old_id)
            onset = episode.onset and episode.onset.renamed(old_id, new_id)
            self._episodes[new_id] = replace(episode, onset=onset)
            self._reconsider(new_id)

    def as_stored(self, *, is_final: bool) -> StoredData:
        """Return the stored form. Only the last one of a run has the start of every hold."""
        stored: StoredData = encode(replace(self.state, episodes={}))
        episodes = {
            key: episode.stored | {"began": episode.began} if is_final else episode.stored
            for key, episode in self._episodes_to_store().items()
        }
        return stored | {"episodes": episodes} if episodes else stored

    def _take(self, observation: Observation) -> None:
        """Take an observation."""

    def _take_late(self, observation: Observation) -> None:
        """Take one that was held back, and decide it before the next one hides it."""
        self._take(observation)
        self.decide(observation.now)

    def _criteria(self, entity_id: str, *readings: Reading | None) -> Criteria:
        """Return the criteria for an entity, from some readings or else from its present one."""
        readings = readings or (self._home.reading(entity_id),)
        criteria = Criteria.of(self.subscription, self._home, entity_id, *readings)
        if quantity := criteria.unsettled_quantity:
            self._home.settle_unit(self.subscription, quantity)
        return criteria

    def _episodes_to_store(self) -> dict[str, Episode]:
        return self._episodes

    def _complete(self, key: str, episode: Episode, now: Moment) -> bool:
        """Decide an episode that has lasted long enough, and tell whether that was possible."""
        raise NotImplementedError

    @property
    def _compares_with_past(self) -> bool:
        return self.subscription.reset_at is not None

    @property
    def _follows_gate_times(self) -> bool:
        return bool(self._undecided)

    def _gate_status(self, now: Moment) -> object:
        """Return what `_complete` depends on. When that changes, the undecided are judged again."""
        return self._owner.gate.why_closed(now.wall), self._owner.gate.lacks_values

    def _begin(self, key: str, began: float, onset: Match | None = None) -> None:
        """Start a hold."""
        self._end(key)
        seconds = self.subscription.for_seconds
        is_saved = 0 < seconds * _UNSAVED_SHARE < _LEAST_UNSAVED_SECONDS
        self._episodes[key] = Episode(Phase.PENDING, began, onset, is_saved)
        self._reconsider(key)
        if is_saved:
            self._owner.saver.save_soon()

    def _carry_on(self, key: str, now: Moment) -> None:
        """Take note that the condition of an episode is seen to hold, after a time out of sight."""
        episode = self._episodes[key]
        if episode.began is None and episode.phase is Phase.PENDING:
            self._begin(key, now.steady, episode.onset)
        else:
            self._reconsider(key)

    def _set_phase(self, key: str, phase: Phase, began: float | None = None) -> None:
        """Put an episode in a phase in which no timer runs."""
        self._episodes[key] = Episode(phase, began)
        self._reconsider(key)
        self._owner.saver.save_soon()

    def _end(self, key: str) -> Episode | None:
        episode = self._episodes.pop(key, None)
        self._reconsider(key)
        if episode and episode.is_saved:
            self._owner.saver.save_soon()
        return episode

    def _reconsider(self, key: str) -> None:
        """Set the timer by an episode as it is now. An undecided one is judged again."""
        self._undecided.pop(key, None)
        self._flags.reset(key)
        self._release_flags(key)
        episode, deadline = self._episodes.get(key), None
        if episode and episode.began is not None and episode.phase in TIMED_PHASES:
            share = 1 if episode.is_saved else _UNSAVED_SHARE
            deadline = episode.began + share * self.subscription.for_seconds
        self._deadlines.set(key, deadline)

    def _run_timers(self, now: Moment, *, until: float) -> None:
        for _ in range(_MOST_AT_ONCE):
            if (key := self._deadlines.pop_due(until)) is None:
                return
            episode = self._episodes[key]
            if not episode.is_saved and self.subscription.for_seconds:
                self._episodes[key] = replace(episode, is_saved=True)
                self._owner.saver.save_soon()
                self._reconsider(key)
            else:
                self._decide_due(key, episode, now)

    def _decide_due(self, key: str, episode: Episode, now: Moment) -> None:
        match self._flags.next_step(self.subscription, key):
            case Step.DELAY:
                self._deadlines.set(key, now.steady + FLAG_DELAY_SECONDS)
                self._owner.saver.save_soon()
            case Step.PASS_OVER:
                self._set_phase(key, Phase.PASSED_OVER)
            case Step.COMPLETE:
                is_pausing = self._pulses and self._pulses.holds(key)
                if is_pausing or not self._complete(key, episode, now):
                    self._undecided[key] = None
                    self._last_gate_status = self._gate_status(now)

    def _release_flags(self, leader: str) -> None:
        for key in self._flags.release(leader):
            self._reconsider(key)

    def _is_news(self, observation: Observation) -> bool:
        """Tell whether to take an observation. The recorder's late answer may be overtaken."""
        entity_id = observation.entity_id
        had_no_past = entity_id in self._without_past
        if observation.before_gap:
            self._without_past.discard(entity_id)
        elif is_gap(observation.new) and observation.old is None:
            self._without_past.add(entity_id)
        return had_no_past or not observation.is_recalled

    def _present_value(self, entity_id: str, seen: str | None) -> str | None:
        """Return a value that meets the condition as it is now. Most changes are not observed."""
        criteria = self._criteria(entity_id)
        return criteria.value if criteria.value not in GAP_STATES and criteria.is_met else seen

    def _log(self, key: str | None, step: str) -> None:
        log_step(_LOGGER, self.subscription, key, step)


def listing_sample(subscription: Subscription, blank: Match, wanted: dict[str, str]) -> Match:
    """Make up a match that lists some entities."""
    return replace(blank, listed=wanted if subscription.names_a_value else {})
