"""One subscription's situations in the live home: its gates, its hours and its timers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
import logging
import time
from typing import NamedTuple

from homeassistant.core import CoreState
from homeassistant.util import dt as dt_util

from ...alerts.match import Match
from ...common.clock import SteadyClock
from ...common.storage import StoredData
from ...common.timer import DeadlineTimer
from ...home.conditions import GAP_STATES
from ...home.values import Reading
from ...subscriptions.criteria import is_met_by, watched_value
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import Reason, log_step
from ..conditions import is_in_hours, next_hours_change
from ..feed import Job
from ..watcher import Surroundings
from .decider import Onset, Outcome, SituationDecider
from .gate import Gate, all_hold
from .stored import decider_as_stored, memory_key, restore_decider

_LOGGER = logging.getLogger(__name__)

# The system's clock or the time zone may be set meanwhile.
_RECHECK_HOURS_SECONDS = 900


class Moment(NamedTuple):
    """One time on both clocks: `for_seconds` goes by the steady one, hours by the system's."""

    steady: float
    system: float

    @classmethod
    def ago(cls, clock: SteadyClock, seconds: float = 0) -> Moment:
        """Return now, or so many seconds before."""
        return cls(clock.now() - seconds, time.time() - seconds)


class TrackedSubscription:
    """Runs a decider, and passes on what it finds."""

    def __init__(
        self,
        subscription: Subscription,
        surroundings: Surroundings,
        clock: SteadyClock,
        run: Callable[[Job], None],
        look_up: Callable[[str], None],
    ) -> None:
        self.decider = SituationDecider(subscription)
        self.key = memory_key(subscription)
        self.gates: list[Gate] = []
        self.is_stopped = False
        # The new ids of its entities that were renamed, until the subscription has followed.
        self.renamed: set[str] = set()
        self._surroundings = surroundings
        self._clock = clock
        self._run = run
        self._look_up = look_up
        # The entities whose last value the recorder has been asked for.
        self._asked: set[str] = set()
        self._hold_timer = DeadlineTimer(surroundings.hass, self._on_hold_timer, clock)
        self._hours_timer = DeadlineTimer(surroundings.hass, self._on_hours_timer)
        # When the hours that last held end. What began in them ends then, seen or not.
        self._hours_end: float | None = None
        self._saved_revision = 0
        self._stored: tuple[int, StoredData] | None = None

    @property
    def subscription(self) -> Subscription:
        """Return the subscription as it was last given."""
        return self.decider.subscription

    def restore(self, stored: StoredData) -> None:
        """Carry on from the last run, unless the conditions have changed."""
        if stored["key"] == self.key:
            hours_end = stored["hours_end"]
            self._hours_end = None if hours_end is None else float(hours_end)
            restore_decider(self.decider, stored)

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        if self._stored is None or self._stored[0] != self.decider.revision:
            self._stored = self.decider.revision, decider_as_stored(self.decider)
        return {"key": self.key, "hours_end": self._hours_end, **self._stored[1]}

    def rename(self, old_id: str, new_id: str) -> None:
        """Follow an entity to its new id."""
        if self.decider.rename(old_id, new_id):
            self.renamed.add(new_id)
            self._request_save()

    def stop(self) -> None:
        """Cancel the timers."""
        self.is_stopped = True
        self._hold_timer.set(None)
        self._hours_timer.set(None)

    def tell_overdue(self, now: Moment) -> Job:
        """Tell what was due before a change, which in a backlog can precede the timer."""
        due = self.decider.next_due
        if due is None or due >= now.steady:
            return
        until = now.steady
        if self._hours_end is not None:
            until -= max(0, now.system - self._hours_end)
        for outcome in self.decider.take_due(until):
            self._pass_on(outcome)
            yield

    def decide(self, now: Moment, onset: Onset) -> Job:
        """Act on all that the decider and the gates have been given."""
        has_hours_ended = self._hours_end is not None and now.system >= self._hours_end
        verdicts: list[bool | None] = []
        if has_hours_ended and not self.decider.is_crossing:
            verdicts.append(False)
        verdicts.append(self._is_allowed(now))
        revision = self.decider.revision
        for allowed in verdicts:
            for outcome in self.decider.decide(now.steady, allowed=allowed, onset=onset):
                self._pass_on(outcome)
                yield
        while self.decider.strangers:
            self._asked.add(entity_id := self.decider.strangers.pop())
            self._look_up(entity_id)
        self._hold_timer.set(self.decider.next_due)
        if self.decider.revision != revision and self.decider.next_due is not None:
            log_step(_LOGGER, self.subscription, None, "no match: %s", Reason.HOLD_STARTED)
        self._request_save()
        yield

    def recall(self, entity_id: str, reading: Reading, now: Moment) -> Job:
        """Take from the recorder how an entity was before it dropped out."""
        if entity_id in self._asked:
            self._asked.discard(entity_id)
            self.decider.recall(entity_id, reading)
            yield from self.decide(now, Onset())

    def _is_allowed(self, now: Moment) -> bool | None:
        if not self._follow_hours(now.system):
            return self._barred(Reason.OUTSIDE_HOURS)
        verdict = all_hold(map(self._verdict_of, self.gates))
        if verdict is False:
            return self._barred(Reason.ONLY_IF_FALSE)
        if verdict is None:
            log_step(_LOGGER, self.subscription, None, "no match: %s", Reason.ONLY_IF_UNKNOWN)
        joint = self.decider.joint
        return None if joint and self._may_be_incomplete(has_gaps=joint.has_gaps) else verdict

    def _barred(self, reason: Reason) -> bool:
        log_step(_LOGGER, self.subscription, None, "no match: %s", reason)
        return False

    def _verdict_of(self, gate: Gate) -> bool | None:
        # One entity in the named state settles it, whatever the others turn out to be.
        is_settled = gate.evaluator.holds != (gate.condition.operator == "!=")
        if not is_settled and self._may_be_incomplete(has_gaps=gate.has_gaps):
            return None
        if self.decider.is_crossing and not self._surroundings.start_up.is_under_way:
            return gate.evaluator.holds
        return gate.verdict

    def _may_be_incomplete(self, *, has_gaps: bool) -> bool:
        if self._surroundings.hass.state is not CoreState.running:
            return True
        return has_gaps and self._surroundings.start_up.is_under_way

    def _follow_hours(self, now: float) -> bool:
        """Tell whether `between` and `days` hold, and wake when that changes."""
        subscription, zone = self.subscription, dt_util.get_default_time_zone()
        if not (subscription.hours or subscription.days):
            return True
        is_awake = is_in_hours(subscription, now, zone)
        turn = next_hours_change(subscription, now, zone)
        self._hours_end = turn if is_awake else None
        self._hours_timer.set(turn and min(turn, now + _RECHECK_HOURS_SECONDS))
        return is_awake

    def _pass_on(self, outcome: Outcome) -> None:
        match = replace(outcome.match, time=time.time())
        self._request_save()
        if outcome.is_end:
            log_step(_LOGGER, self.subscription, match.entity_id, "the situation has ended")
            self._surroundings.report_end(self.subscription, match)
        else:
            self._surroundings.report_judged(self.subscription, self._with_present_values(match))

    def _with_present_values(self, match: Match) -> Match:
        """The decider is not shown a change that crosses no bound."""
        present = partial(_present_value, self._surroundings, self.subscription)
        if match.entity_id and match.new is not None:
            return replace(match, new=present(match.entity_id, match.new))
        return replace(match, listed={key: present(key, old) for key, old in match.listed.items()})

    def _request_save(self) -> None:
        if self._saved_revision != self.decider.revision:
            self._saved_revision = self.decider.revision
            self._surroundings.checkpoint.save_soon()

    def _on_hold_timer(self, steady: float) -> None:
        self._run(self._wake(Moment(steady, time.time())))

    def _on_hours_timer(self, system: float) -> None:
        self._run(self._wake(Moment(self._clock.now(), system)))

    def _wake(self, now: Moment) -> Job:
        if not self.is_stopped:
            yield from self.tell_overdue(now)
            yield from self.decide(now, Onset())


def _present_value(
    surroundings: Surroundings, subscription: Subscription, entity_id: str, seen: str
) -> str:
    state = surroundings.hass.states.get(entity_id)
    value = watched_value(subscription, state)
    return value if value not in GAP_STATES and is_met_by(subscription, entity_id, state) else seen
