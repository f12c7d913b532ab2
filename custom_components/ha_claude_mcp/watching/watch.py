"""One subscription at work: its trigger, its gate and its alerts. Time is an argument.

A watch is paused while its subscription is off. It then has no trigger, and keeps only its health,
its limits and its snooze. The live home and a preview run the same watch.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import tzinfo
import logging
from typing import Any, Protocol

from ..alerts.budget import Allowance
from ..alerts.health import Health
from ..alerts.match import Match, Notice
from ..alerts.message import Audience, CountedMatch, MatchBatch, Message, Stage
from ..alerts.once_per import Period
from ..alerts.policy import AlertPolicy
from ..alerts.redaction import batch_without_hidden, without_hidden
from ..alerts.state import Alert, PolicyState
from ..common.checkpoint import Saver
from ..common.clock import Moment, earliest
from ..common.codec import DAMAGE, decode, encode
from ..common.storage import StoredData
from ..const import DOMAIN
from ..home.conditions import GAP_STATES, state_key
from ..home.traits import HIDDEN
from ..home.values import is_gap
from ..subscriptions.criteria import Criteria, watched_value
from ..subscriptions.kinds import is_press
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason, log_step
from .gate import Gate
from .gauge import Question
from .last_changes import LastChange, LastChanges
from .lookups import with_values
from .observation import START_UP_SECONDS, UNKNOWN_ORIGIN, UNSEEN, Home, Observer, Origin
from .triggers.base import Trigger
from .triggers.kinds import machine_of
from .triggers.measured import Measuring, ReadingOf

_LOGGER = logging.getLogger(__name__)

# A clock that has jumped past `expires_at` may be wrong. It is believed after this long.
_WRONG_CLOCK_SECONDS = 900
_CLOCK_LOOK_SECONDS = 30
# The conditions that say which matches count, and have no part in their words.
_FILTERS = ("entity_filter", "only_if", "event_data", "between", "days")


class Outlet(Protocol):
    """Where a watch's messages go."""

    def send(self, message: Message) -> Audience | None:
        """Deliver a message. Returns whom it goes to, if that is known."""

    def take_back(self, subscription: Subscription, tags: list[str], audience: Audience) -> None:
        """Remove the messages with these tags from where they show."""


@dataclass(slots=True, kw_only=True)
class WatchState:
    """All that is stored of a watch."""

    # The fingerprint of the conditions that `trigger` is about. None while it is paused.
    conditions: str | None = None
    trigger: dict[str, Any] = field(default_factory=dict)
    # The entities' saved values are what it last saw, so a difference is a change that it missed.
    knows_last_values: bool = False
    drop_outs: dict[str, set[str]] = field(default_factory=dict)
    last_changes: dict[str, LastChange] = field(default_factory=dict)
    policy: PolicyState = field(default_factory=PolicyState)
    # For `once`: the `updatedAt` of the version that has fired.
    fired_as: str | None = None
    # The steady time at which it expires.
    expires: float | None = None


class Watch:
    """Gets edits, renames and the time from its supervisor, and observations from the feed."""

    def __init__(
        self,
        subscription: Subscription,
        state: WatchState,
        *,
        home: Home,
        outlet: Outlet,
        saver: Saver,
        allowance: Allowance | None = None,
    ) -> None:
        self.subscription = subscription
        self.home = home
        self.saver = saver
        self._last_changes = LastChanges(state.last_changes, saver)
        self.gate = self._new_gate(state.drop_outs)
        self.trigger: Trigger[Any] | None = None
        self.policy = AlertPolicy(
            subscription, state.policy, owner=self, saver=saver, allowance=allowance
        )
        # Whether a difference from what the last run saved is a change.
        self.trusts_last_run = False
        self._state = state
        self._outlet = outlet
        self._is_suspended = False
        self._was_followed = False
        # From new conditions until it has been shown all its entities.
        self._is_new = False
        self._is_restored = False
        # The latest time that it was told, which has how the two clocks differ.
        self._now = Moment(0, 0)
        self._logged = ""
        self._stored: StoredData | None = None

    @property
    def health(self) -> Health:
        """Return how it has been doing."""
        return self._state.policy.health

    @property
    def observers(self) -> list[Observer]:
        """Return its parts that follow entities. The gate is first, so that it is up to date."""
        return [*self.gate.sides, self.trigger] if self.trigger else []

    def why_inactive(self, wall: float) -> Reason | None:
        """Return why it may not match, or None if it may."""
        if self.subscription.has_expired(wall):
            return Reason.EXPIRED
        if not self.subscription.enabled:
            return Reason.DISABLED
        if self._is_suspended:
            return Reason.SUSPENDED
        return Reason.ALREADY_FIRED if self._has_fired else None

    def is_finished(self, now: Moment) -> bool:
        """Tell whether it has fired once or expired, and is yet to be disabled in the file."""
        if not self.subscription.enabled:
            return False
        is_sure = self.home.start_up_ends is None and now.steady >= (self._state.expires or 0) - 1
        return self._has_fired or (self.subscription.has_expired(now.wall) and is_sure)

    def has_followed(self, subscription: Subscription, *, is_suspended: bool) -> bool:
        """Tell whether `follow` would have nothing to do."""
        is_same = subscription is self.subscription and is_suspended == self._is_suspended
        return is_same and self._was_followed

    def follow(self, subscription: Subscription, now: Moment, *, is_suspended: bool) -> bool:
        """Take the subscription as it is now. Returns whether it must be shown its entities."""
        before, has_expired = self.subscription, subscription.has_expired(now.wall)
        self._now = now
        if is_suspended or not (subscription.enabled or subscription.once or has_expired):
            self.policy.drop_held()
        elif not self._may_keep_held(subscription, now):
            self.policy.send_held(now.steady)
        if not subscription.has_same_conditions(before):
            self._state.policy.period = Period()
        # One that fires once disables itself, and goes on for as long as its alert does.
        lingers = subscription.once and self._state.conditions and self._has_more_to_say
        is_on = not is_suspended and (subscription.enabled or bool(lingers and not has_expired))
        if has_expired and not is_on:
            self.policy.expire()
        elif not is_on or (subscription.enabled and not before.enabled):
            self.pause()
        self.subscription, self._is_suspended, self._was_followed = subscription, is_suspended, True
        self.policy.follow(subscription)
        if not subscription.enabled:
            self._state.fired_as = None
        if subscription.expires_at != before.expires_at:
            self._state.expires = None
        self._follow_expiry(now)
        if not is_on:
            self._drop_trigger()
            return True
        return self._follow_conditions(before)

    def pause(self) -> None:
        """Close the alerts, and forget all that the trigger knows."""
        self.policy.close(self.policy.alerts)
        self._drop_trigger()

    def switch_off(self) -> None:
        """Pause, and drop what is held back. One that has fired once is disabled already."""
        self.policy.drop_held()
        self.pause()

    def rename(self, old_id: str, new_id: str, subscription: Subscription) -> None:
        """Follow an entity to its new id, under which `subscription` has it."""
        self.subscription = subscription
        self.policy.follow(subscription)
        self.policy.rename(old_id, new_id)
        if self.trigger:
            self.gate.rename(old_id, new_id, subscription)
            self.trigger.rename(old_id, new_id)
            self._state.conditions = self.trigger.fingerprint(subscription)

    def settle(self, now: Moment) -> None:
        """Decide, now that it has been shown all its entities."""
        self.decide(now, UNSEEN if self._is_restored else UNKNOWN_ORIGIN)
        self._is_new = self._is_restored = False

    def decide(self, now: Moment, origin: Origin = UNKNOWN_ORIGIN) -> None:
        """Act on what has been observed. Past `expires_at` it waits, as the clock may be wrong."""
        if self.trigger and not self.subscription.has_expired(now.wall):
            self.trigger.end_pauses(now)
            self.trigger.decide(now, origin)

    def advance(self, now: Moment) -> None:
        """Do what is due."""
        self._now = now
        self._follow_expiry(now)
        self.decide(now)
        if self.subscription.has_expired(now.wall):
            self.policy.needs_review = False
            if self.home.is_running:
                self.policy.wind_down(now.steady)
        elif self.home.is_running:
            self.policy.advance(now.steady)
        if self.trigger and not (self.subscription.enabled or self._has_more_to_say):
            self._drop_trigger()  # It had fired once, and its alert is over.

    def next_due(self, now: Moment) -> float | None:
        """Return the steady time at which to call `advance`."""
        is_running, expiry = self.home.is_running, self.subscription.expiry
        if expiry is not None and now.wall >= expiry:
            believed_at = self._state.expires or 0
            follow_up = self.policy.next_due if is_running else None
            next_look = min(believed_at, now.steady + _CLOCK_LOOK_SECONDS)
            return earliest(follow_up, next_look if believed_at > now.steady else None)
        return earliest(
            self.trigger.next_due(now) if self.trigger else None,
            self.policy.next_due if is_running else None,
            now.steady_at(expiry) if expiry and self.trigger else None,
        )

    def questions(self, now: Moment, reading_of: ReadingOf) -> list[Question]:
        """Return the figures that it needs from history at a tick. Each must be answered."""
        if not (isinstance(self.trigger, Measuring) and self.home.is_running):
            return []
        self.trigger.prepare(now, self.policy.next_due)
        return list(self.trigger.questions(now.wall, reading_of))

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Surround a call into it: that outdates its stored form, and a fault stays its own."""
        self._stored = None
        try:
            yield
        except Exception:
            _LOGGER.exception("Unexpected error in watching for %s", self.subscription.label)

    @property
    def needs_encoding(self) -> bool:
        """Tell whether it has changed since `as_stored` was last called."""
        return self._stored is None

    def as_stored(self, now: Moment, *, is_final: bool) -> StoredData:
        """Return the stored form. `is_final` says that nothing will change after it."""
        if self._stored is not None and not (is_final and self.trigger and self.trigger.is_lazy):
            return self._stored
        state = self._state
        self.health.forget_old(now.wall)
        policy = replace(state.policy, limits=self.policy.limiter.lasting(now.steady))
        state = replace(state, policy=policy, fired_as=state.fired_as if self._has_fired else None)
        if trigger := self.trigger:
            state.drop_outs = self.gate.drop_outs
            is_shown = not self._is_new or self.trusts_last_run
            state.knows_last_values = is_shown and (is_final or trigger.keeps_values_saved)
        stored: StoredData = encode(state)
        if trigger and (episodes := trigger.as_stored(is_final=is_final)):
            stored["trigger"] = episodes
        self._stored = stored
        return stored

    # What the trigger calls.

    @property
    def alert_keys(self) -> Collection[str]:
        """Return the keys of its alerts that last."""
        return [key for key, alert in self.policy.alerts.items() if not alert.is_momentary]

    def fire(self, match: Match, now: Moment) -> None:
        """Tell a match, unless something still blocks it."""
        subscription, self._now = self.subscription, now
        if self.trigger and subscription.conditions and not match.notice:
            match = replace(match, alongside=self.gate.alongside(is_all=self.trigger.tells_only_if))
        match = self._with_values(match)
        lasts = self.trigger is not None and self.trigger.lasts(match)
        if reason := self.home.admit(subscription, match) or self.why_inactive(now.wall):
            self._log(match.key, f"no match: {reason}")
            if lasts:
                self.resume(match.key)
            return
        self._log(match.key, "matched")
        self.policy.fire(self.home.redact(match), now.steady, lasts=lasts)
        if subscription.once and not match.notice:
            self.finish()

    def finish(self) -> None:
        """Match no more, and have the subscription disabled."""
        self._state.fired_as = self.subscription.updated_at
        self.saver.save_now()

    def resolve(self, end: Match, now: Moment) -> None:
        """Tell that what matched is over."""
        if self._is_new and not self._is_restored:
            self.resolve_by_edit(end, now)
        elif end.key in self.policy.alerts:
            self.policy.resolve(replace(self.home.redact(end), details={}), now.steady)

    def resolve_by_edit(self, end: Match, now: Moment) -> None:
        """End an alert that does not meet the new conditions. No message may say that it lasts."""
        if self.subscription.notify_resolved:
            # Its value is as it was, so an all-clear that gave it would mislead.
            self.policy.resolve(replace(end, old=None, new=None, details={}), now.steady)
        else:
            self.close(end.key)

    def resume(self, key: str) -> bool:
        """Take back an end that has not been told yet, and tell whether there was one."""
        return self.policy.resume(key)

    def close(self, key: str) -> None:
        """End an alert with no all-clear."""
        self.policy.close([key])
        if key and self._is_hidden(key):
            self.policy.limiter.withdraw(key)

    def alert_of(self, key: str) -> Match | None:
        """Return the match of an alert that lasts."""
        alert = self.policy.alerts.get(key)
        return alert.match if alert and not (alert.end or alert.is_momentary) else None

    # What the policy and delivery call.

    def note_error(self, error: str, wall: float) -> None:
        """Take note that a target or the model has failed."""
        self.health.last_error, self.health.last_error_at = error, wall
        self._stored = None

    def note_outcome(self, *, is_failing: bool) -> bool:
        """Take note of how its latest message went, and tell whether that is news."""
        if is_news := is_failing != self.health.is_failing:
            self.health.is_failing = is_failing
            self._stored = None
            self.saver.save_later()
        return is_news

    def say(self, message: Message, alerts: list[Alert], *, is_late: bool) -> None:
        """Send a message about some alerts. One that is late also tells the present."""
        self.health.messages += 1
        if is_late:
            if (batch := batch_without_hidden(message.batch, self._is_hidden)) is None:
                return
            message = replace(message, batch=batch)
        if message.stage is Stage.RESOLVED:
            items = [replace(it, match=self._end_as_of_now(it.match)) for it in message.batch.items]
            message = replace(message, batch=replace(message.batch, items=items))
        elif is_late:
            message = replace(message, batch=self.with_present(message.batch, message.subscription))
        audience = self._outlet.send(message) or message.audience
        for alert in alerts:
            alert.told |= audience

    def take_back(self, tags: list[str], audience: Audience) -> None:
        """Remove the messages with these tags from where they show."""
        self._outlet.take_back(self.subscription, tags, audience)

    def as_of_now(self, match: Match) -> Match | None:
        """Return a match without what is no longer so, such as a window that has shut."""
        if (visible := without_hidden(match, self._is_hidden)) is None:
            return None
        match, reading_of = visible, self.home.reading
        if match.notice is Notice.OFFLINE:
            listed = {key: value for key, value in match.listed.items() if is_gap(reading_of(key))}
            return replace(match, listed=listed) if listed else None
        witnesses = self.gate.alongside(is_all=True) if match.alongside else {}
        alongside = {
            key: value
            for key, value in match.alongside.items()
            if (reading := reading_of(key)) and value in (reading.state, witnesses.get(key))
        }
        return self._with_values(replace(match, alongside=alongside))

    def reminds_from(self, key: str, interval: int) -> float:
        """Return when a reminder is known to be true. An entity that is not up may be fine."""
        if (ends := self.home.start_up_ends) is None or not is_gap(self.home.reading(key)):
            return 0
        return ends - max(0, START_UP_SECONDS - interval)

    def local_time(self, now: float) -> tuple[float, tzinfo]:
        """Return what the wall clock shows at a steady time, and the home's time zone."""
        return self._now.wall_at(now), self.home.zone

    def with_present(self, batch: MatchBatch, matched_by: Subscription | None = None) -> MatchBatch:
        """Return a batch whose items say whether they are over, and where their value is now."""
        subscription = matched_by or self.subscription
        return replace(batch, items=[self._with_present(it, subscription) for it in batch.items])

    def _with_present(self, item: CountedMatch, matched_by: Subscription) -> CountedMatch:
        match, trigger = item.match, self.trigger
        if match.key and self._is_hidden(match.key):
            return replace(item, current=None, has_ended=False)
        current = self._value_now(match, matched_by)
        if current is not None and state_key(current) == state_key(str(match.new)):
            current = None
        if matched_by is not self.subscription:
            # The present conditions say nothing of what earlier ones matched.
            return replace(item, current=current)
        has_ended = trigger is not None and trigger.lasts(match) and trigger.has_ended(match)
        return replace(item, current=current, has_ended=has_ended)

    def _end_as_of_now(self, end: Match) -> Match:
        """Return an end with its entity's present value, unless the condition is met again."""
        value = self._value_now(end, self.subscription)
        criteria = Criteria.of(self.subscription, self.home, end.key, self.home.reading(end.key))
        is_clear = value is not None and value not in GAP_STATES and not criteria.goes_on(value)
        return replace(end, new=value) if is_clear else end

    def _value_now(self, match: Match, subscription: Subscription) -> str | None:
        if match.new is None or is_press(match.key, match.new):
            return None
        if isinstance(self.trigger, Measuring) and subscription is self.subscription:
            return self.trigger.present_figure(match.key)
        if (reading := self.home.reading(match.key)) is None:
            return None
        value = watched_value(subscription, match.key, reading)
        return self.home.redact(replace(match, new=value)).new

    def _with_values(self, match: Match) -> Match:
        """Return a match with what `message` shows, as it is now."""
        if (template := self.subscription.template) is None or match.notice:
            return match
        match = with_values(template, match, self.home.reading)
        return without_hidden(match, self._is_hidden) or match

    def _is_hidden(self, entity_id: str) -> bool:
        return HIDDEN in self.home.traits(entity_id)

    @property
    def _has_more_to_say(self) -> bool:
        return bool(self.policy.alerts or self.policy.held_back)

    @property
    def _has_fired(self) -> bool:
        return self._state.fired_as == self.subscription.updated_at

    def _may_keep_held(self, subscription: Subscription, now: Moment) -> bool:
        """Tell whether held matches may wait through an edit. In a pause, filters may change."""
        if subscription.has_same_conditions(self.subscription):
            return True
        if not self.policy.is_paused(now.steady):
            return False
        new, old = (it.fingerprint(without=_FILTERS) for it in (subscription, self.subscription))
        return new == old

    def _follow_expiry(self, now: Moment) -> None:
        state, expiry = self._state, self.subscription.expiry
        if expiry is not None and now.wall < expiry:
            state.expires = now.steady_at(expiry)
        elif expiry is not None:
            state.expires = min(state.expires or now.steady, now.steady + _WRONG_CLOCK_SECONDS)
        reason = self.why_inactive(now.wall)
        if (status := f"not listening: {reason}" if reason else "listening") != self._logged:
            self._logged = status
            self._log("", status)

    def _follow_conditions(self, before: Subscription) -> bool:
        subscription, state = self.subscription, self._state
        machine = machine_of(subscription)
        conditions = machine.fingerprint(subscription)
        if self.trigger and conditions == state.conditions:
            is_more_urgent = subscription.is_critical and not before.is_critical
            if is_more_urgent:
                self.trigger.forget_passed_over()
            elif (
                subscription.has_same_conditions(before)
                and subscription.only_if == before.only_if
                and subscription.bound_units == before.bound_units
            ):
                return False
        elif conditions == state.conditions and (restored := self._restored(machine)):
            self.trigger, self._is_restored = restored, True
            self.trusts_last_run = state.knows_last_values
        else:
            earlier, self.trigger = self.trigger, machine(self, machine.state_type())
            self.trusts_last_run = False
            is_comparable = subscription.event_type == before.event_type
            if earlier and is_comparable:
                self.trigger.inherit(earlier)
            self.policy.close(
                alert.key
                for alert in self.policy.active
                if not (is_comparable and (alert.is_momentary or self.trigger.adopt(alert.key)))
            )
        state.conditions, state.trigger = conditions, {}
        self.gate, self._is_new = self._new_gate(self.gate.drop_outs), True
        self.saver.save_soon()
        return True

    def _new_gate(self, drop_outs: dict[str, set[str]]) -> Gate:
        return Gate(self.subscription, self.home, drop_outs, self._last_changes)

    def _restored(self, machine: type[Trigger[Any]]) -> Trigger[Any] | None:
        try:
            return machine(self, decode(machine.state_type, self._state.trigger))
        except DAMAGE as err:
            _LOGGER.warning("What %s knew is damaged: %r", self.subscription.label, err)
            return None

    def _drop_trigger(self) -> None:
        if self._state.conditions is not None:
            self.saver.save_soon()
        self.trigger = None
        self._state.last_changes.clear()
        self.gate = self._new_gate({})
        self._state.conditions, self._state.trigger, self._state.drop_outs = None, {}, {}
        self._state.knows_last_values = self.trusts_last_run = False

    def _log(self, key: str, step: str) -> None:
        log_step(_LOGGER, self.subscription, key, step)


def health_signal(subscription_id: str) -> str:
    """Return the dispatcher signal that is sent when a subscription's messages or alerts change."""
    return f"{DOMAIN}_health_{subscription_id}"
