"""Set times: a check (`at` with a condition), a reminder (with `message`) and a briefing.

Each time is dealt with once. One that comes while Home Assistant is off or starting is made up.
"""

from dataclasses import dataclass, replace
from math import inf

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import State

from ...alerts.briefing import FIRST_SECONDS, Briefing
from ...alerts.match import Match, Notice
from ...common.clock import DAY, HOUR, Moment, earliest
from ...common.text import Reader
from ...common.times import moment_in
from ...home.conditions import GAP_STATES
from ...subscriptions.kinds import TriggerKind
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import Reason
from ...subscriptions.schedule import Schedule
from ..observation import UNKNOWN_ORIGIN, Interest, Observation, Origin
from .base import Owner, Trigger, TriggerState, listing_sample
from .episode import Episode

# Every schedule has a time in this long, and a weekly briefing fits with a day to spare.
_WEEK_SECONDS = 8 * DAY
# A time that is dealt with later than this was missed: the clock has jumped over it.
_ON_TIME_SECONDS = 120
# A clock that goes back by less than this repeats nothing. By more, it was wrong before.
_MOST_STEP_BACK_SECONDS = DAY
# After this long, that all is well now says nothing of how it was.
_STALE_SECONDS = HOUR
_PATIENCE_SECONDS = HOUR / 2


@dataclass(slots=True, kw_only=True)
class ScheduleState(TriggerState):
    """How far a schedule has got."""

    schedule: Schedule | None = None
    # Every time up to this one is dealt with.
    done_until: float = 0
    last_run: float | None = None


class Scheduled[S: ScheduleState](Trigger[S]):
    """Says when its times have come."""

    has_ends = False

    def __init__(self, owner: Owner, state: S) -> None:
        super().__init__(owner, state)
        # Times before this came while Home Assistant was off or starting. None while it is.
        self._awake_since: float | None = None

    @property
    def _is_starting(self) -> bool:
        """Tell whether what it needs may not be up yet. A bare reminder needs no entity."""
        subscription = self.subscription
        template = subscription.template if subscription.kind is TriggerKind.REMINDER else None
        if template and not (template.entity_ids or subscription.entity_filter):
            return not self._home.is_running
        return self._home.start_up_ends is not None

    def decide(self, now: Moment, origin: Origin = UNKNOWN_ORIGIN) -> None:
        """Deal with all times until now, and act on the latest."""
        super().decide(now, origin)
        state, schedule, zone = self.state, self.subscription.schedule, self._home.zone
        if state.schedule != schedule or state.done_until > now.wall + _MOST_STEP_BACK_SECONDS:
            state.schedule, state.done_until = schedule, now.wall
            if self.subscription.only_time:
                # It is owed if it was asked for in time, even if a crash came straight after.
                asked_at = moment_in(self.subscription.updated_at) or now.wall
                state.done_until = min(now.wall, asked_at)
            self._owner.saver.save_now()
        if self._is_starting:
            self._awake_since = None
            return
        self._awake_since = self._awake_since or now.wall
        oldest = 0 if self.subscription.only_time else now.wall - _WEEK_SECONDS
        due, upcoming = None, max(state.done_until, oldest)
        while (upcoming := schedule.next_after(upcoming, zone)) <= now.wall:
            due = upcoming
        if due is None or now.wall < self._next_time(now):
            return
        # One write holds both this and the message, so a crash neither loses nor repeats it.
        self._owner.saver.save_now()
        state.done_until, earlier, state.last_run = now.wall, state.last_run, due
        if due == earlier:
            return
        if self.subscription.check_hours and not self._owner.gate.is_in_hours(due):
            self._log(None, f"no match: {Reason.OUTSIDE_HOURS}")
        else:
            was_missed = due < max(self._awake_since, now.wall - _ON_TIME_SECONDS)
            self._run(due, now, was_missed=was_missed)

    def next_due(self, now: Moment) -> float | None:
        """Return the steady time at which to call `decide`."""
        if self._is_starting:
            return super().next_due(now)
        upcoming = self._next_time(now)
        return earliest(super().next_due(now), now.steady_at(upcoming) if upcoming < inf else None)

    def first_chance(self, start: float) -> float | None:
        """Return the first of its times."""
        return self.subscription.next_time(start, self._home.zone)

    def _next_time(self, now: Moment) -> float:
        """Return when to deal with the next time. A calendar that is away is waited for a while."""
        gate = self._owner.gate
        due = self.subscription.schedule.next_after(self.state.done_until, self._home.zone)
        is_due = due <= now.wall and self.subscription.tests_times
        is_blind = is_due and not gate.only_if_holds(now.wall) and gate.lacks_values
        return due + _PATIENCE_SECONDS if is_blind else due

    def _run(self, due: float, now: Moment, *, was_missed: bool) -> None:
        raise NotImplementedError


class Check(Scheduled[ScheduleState]):
    """Lists the entities that meet the condition. Its episodes say since when they have.

    A reminder is a check with no condition.
    """

    state_type = ScheduleState

    @classmethod
    def fingerprint(cls, subscription: Subscription) -> str:
        """Return what decides which values count."""
        timing = ("at", "days", "between", "for_seconds", "mode")
        return "check " + subscription.fingerprint(without=("entity_filter", "only_if", *timing))

    @classmethod
    def sample(
        cls, subscription: Subscription, blank: Match, wanted: dict[str, str], _reader: Reader
    ) -> Match:
        """Make up a match for a test message."""
        return listing_sample(subscription, blank, wanted)

    @property
    def interest(self) -> Interest | None:
        """Return what it follows, which only `for_seconds` needs."""
        return super().interest if self.subscription.for_seconds else None

    def _take(self, observation: Observation) -> None:
        """Take an observation. A drop-out neither begins nor ends the time held."""
        subscription, now = self.subscription, observation.now
        entity_id, new = observation.entity_id, observation.new
        if not (criteria := self._criteria(entity_id, new)).is_met:
            if criteria.value not in GAP_STATES:
                self._end(entity_id)
        elif (episode := self._episodes.get(entity_id)) is None or episode.began is None:
            # It may have held from before the subscription. An attribute changes at any update.
            since = now.wall
            if isinstance(new, State):
                is_attribute = subscription.attribute_of(entity_id)
                changed = new.last_updated if is_attribute else new.last_changed
                since = changed.timestamp()
            self._begin(entity_id, now.steady - max(0, now.wall - since))

    def decide(self, now: Moment, origin: Origin = UNKNOWN_ORIGIN) -> None:
        """Make a check that is due. Without `for_seconds` it sees no change, and times nothing."""
        for key in [] if self.subscription.for_seconds else list(self._episodes):
            self._end(key)
        super().decide(now, origin)

    def _complete(self, _key: str, _episode: Episode, _now: Moment) -> bool:
        return True

    def _run(self, due: float, now: Moment, *, was_missed: bool) -> None:
        if not self._owner.gate.only_if_holds(now.wall):
            self._find_nothing(due, now, Reason.ONLY_IF_FALSE)
        elif (listed := self._listed(due, now)) is None:
            self._find_nothing(due, now, Reason.NOT_MET)
        else:
            match = Match(now.wall, self.subscription.event_type, listed=listed)
            self._owner.fire(replace(match, due_at=due) if was_missed else match, now)
        if self.subscription.only_time:
            self._owner.finish()

    def _find_nothing(self, due: float, now: Moment, reason: Reason) -> None:
        """Stay silent, unless the check is too late for the present to stand for its time."""
        if now.wall - due > _STALE_SECONDS:
            event_type = self.subscription.event_type
            self._owner.fire(Match(now.wall, event_type, notice=Notice.MISSED, due_at=due), now)
        else:
            self._log(None, f"no match at the check: {reason}")

    def _listed(self, due: float, now: Moment) -> dict[str, str] | None:
        """Return what a check finds, or None if it stays silent.

        An entity with no value is listed as such, since a dead lock is not a locked one. With
        `mode=all`, one entity whose value fails the condition is enough for silence.
        """
        subscription = self.subscription
        if not subscription.names_a_value and subscription.entities.is_open:
            return {}  # `only_if` is the whole condition.
        # Then `to_state` itself says which entities with no value count, and when.
        asks_about_gaps = not GAP_STATES.isdisjoint(subscription.to_state_keys)
        # A late check asks no less of `for_seconds` than one on time.
        latest_start = now.steady - (now.wall - due) - subscription.for_seconds
        met: dict[str, str] = {}
        without_value: dict[str, str] = {}
        for entity_id in self._home.select(subscription.followed):
            criteria, episode = self._criteria(entity_id), self._episodes.get(entity_id)
            if self._flags.is_needless(criteria):
                continue
            value = criteria.value
            began = episode.began if episode and subscription.for_seconds else None
            is_too_short = began is not None and began > latest_start
            has_held = not subscription.for_seconds or (began is not None and not is_too_short)
            if has_held and criteria.is_met:
                met[entity_id] = value or STATE_UNAVAILABLE
            elif value in GAP_STATES and not asks_about_gaps:
                if subscription.mode == "all" and is_too_short:
                    return None
                without_value[entity_id] = value or STATE_UNAVAILABLE
            elif subscription.mode == "all" and criteria.is_comparable:
                return None
        return met | without_value or ({} if subscription.kind is TriggerKind.REMINDER else None)


@dataclass(slots=True, kw_only=True)
class BriefingState(ScheduleState):
    """What the briefings have covered."""

    # Where the next one begins.
    start: float | None = None
    # Its time has come, and it has not been computed yet.
    is_owed: bool = False
    # The last one could not be read, so its time is covered again.
    is_second_try: bool = False
    # Set if the time of the one that is owed was missed.
    due_at: float | None = None


class DailyBriefing(Scheduled[BriefingState]):
    """Owes a briefing at each of its times. Someone else reads the recorder, and delivers it."""

    state_type = BriefingState

    @classmethod
    def fingerprint(cls, _subscription: Subscription) -> str:
        """Return the same for all, since what was covered stays covered."""
        return "briefing"

    @property
    def interest(self) -> None:
        """Return nothing, since it follows no entity."""

    @property
    def owed_from(self) -> float | None:
        """Return where the briefing that is owed begins, if one is."""
        return self.state.start if self.state.is_owed else None

    def deliver(self, briefing: Briefing, now: Moment) -> None:
        """Take the briefing that was owed."""
        state = self.state
        state.is_owed = False
        # Only once, or a span that is too long to read would grow for ever.
        state.is_second_try = bool(briefing.blind.unanswered) and not state.is_second_try
        if not state.is_second_try:
            state.start = briefing.end
        self._owner.saver.save_now()
        event_type = self.subscription.event_type
        self._owner.fire(Match(now.wall, event_type, briefing=briefing, due_at=state.due_at), now)

    def _run(self, due: float, now: Moment, *, was_missed: bool) -> None:
        state = self.state
        # A start that lies ahead was noted by a wrong clock.
        if state.start is None or state.start >= now.wall:
            state.start, state.is_second_try = due - FIRST_SECONDS, False
        state.start = max(state.start, due - _WEEK_SECONDS)
        state.is_owed, state.due_at = True, due if was_missed else None
