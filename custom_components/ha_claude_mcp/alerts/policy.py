"""The life of one subscription's alerts. Time is an argument.

A match that lasts begins an alert. The alert waits while a snooze or a limit holds its message,
and is then told. It is reminded of until someone acknowledges it or it ends. An alert that has
ended is kept until its all-clear has gone. One that is closed gets no all-clear: its messages are
taken back instead.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
import logging
from typing import Protocol

from ..common.checkpoint import Saver
from ..common.clock import earliest
from ..common.renaming import rename_key
from ..subscriptions.kinds import Kind
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import log_step
from .budget import Allowance
from .health import Health
from .limits import Limits, RateLimiter
from .match import Match
from .message import MAX_REMINDERS, CountedMatch, MatchBatch, Message, Occurrence, Stage, gathered

_LOGGER = logging.getLogger(__name__)

# Beyond these, a match is still told, but is not followed to its end.
MAX_ALERTS = 2000
_MAX_HELD_NOTICES = 10
# A position jumps at the edge of a zone, so an end this short is none.
_WOBBLE_SECONDS = 60
_POSITIONS = ("person.", "device_tracker.", "zone.")


@dataclass(slots=True, kw_only=True, eq=False)
class Alert:
    """One occurrence, from its match until there is nothing more to say of it."""

    match: Match
    tag: str
    # A timestamp. The other times are steady.
    began: float
    # It began during a snooze, and the limiter has not had it.
    is_muted: bool = False
    # Its key in the limiter, while its message is held back there.
    waits_as: str | None = None
    # When it was last in a message.
    told_at: float | None = None
    # It has been in a message about several entities, whose buttons then apply to it.
    is_gathered: bool = False
    is_acknowledged: bool = False
    reminders: int = 0
    snoozed_until: float = 0
    # Set while its all-clear waits.
    end: Match | None = None
    ended_at: float = 0

    @property
    def key(self) -> str:
        """Return its entity, or nothing for a situation of no one entity."""
        return self.match.key


@dataclass(slots=True, kw_only=True)
class PolicyState:
    """What is stored of a policy."""

    alerts: dict[str, Alert] = field(default_factory=dict)
    snoozed_until: float | None = None
    # The matches that wait for the snooze to end, and have no place in the limiter.
    held: list[Match] = field(default_factory=list)
    reminded_at: float = 0
    # By key, when the latest all-clear went.
    cleared_at: dict[str, float] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    health: Health = field(default_factory=Health)


class Voice(Protocol):
    """What a policy speaks through: its watch, which knows how things stand."""

    def say(self, message: Message, *, is_late: bool) -> None:
        """Send a message. One that is late also tells the present."""

    def take_back(self, tags: list[str]) -> None:
        """Remove the messages with these tags from where they show."""

    def as_of_now(self, match: Match) -> Match | None:
        """Return a match without what is no longer so, or None if nothing is left of it."""

    def reminds_from(self, key: str) -> float:
        """Return the time from which a reminder is known to be true."""


class AlertPolicy:
    """Turns matches and their ends into messages."""

    def __init__(
        self,
        subscription: Subscription,
        state: PolicyState,
        *,
        voice: Voice,
        saver: Saver,
        allowance: Allowance | None,
    ) -> None:
        self.subscription = subscription
        self.state = state
        self.alerts = state.alerts
        self.limiter = RateLimiter(subscription, state.limits, allowance)
        self.limiter.pause(state.snoozed_until or 0)
        self._voice = voice
        self._saver = saver
        self._next_review: float | None = None
        # Reviewing once for many changes is what gathers their all-clears in one message.
        self.needs_review = bool(state.alerts or state.snoozed_until)

    @property
    def active(self) -> list[Alert]:
        """Return the alerts that have not ended."""
        return [alert for alert in self.alerts.values() if alert.end is None]

    @property
    def next_due(self) -> float | None:
        """Return when to call `advance`."""
        return earliest(self._next_review, self.limiter.next_due)

    def fire(self, match: Match, now: float, *, lasts: bool) -> None:
        """Take a match."""
        state = self.state
        # A snooze that ran out while Home Assistant was off is ended only once it has started.
        is_snoozed = state.snoozed_until is not None and now < state.snoozed_until
        if match.notice and is_snoozed:
            state.held = [*state.held, match][-_MAX_HELD_NOTICES:]
            self._saver.save_soon()
        elif not lasts:
            self._offer(match, None, now)
        elif self._is_wobble(match, now):
            state.health.count(match)
            self._log(match.key, "it was over only for a moment, so the alert goes on")
            self.alerts[match.key].end = None
            self._note_change()
        else:
            alert = self._begin(match)
            if is_snoozed and alert and not (self.subscription.once or match.is_trouble):
                self._log(match.key, "snoozed, so it is told later if it lasts")
                alert.is_muted = True
            else:
                self._offer(match, alert, now)

    def resolve(self, end: Match, now: float) -> None:
        """Take the end of what matched."""
        if (alert := self.alerts.get(end.key)) and alert.end is None:
            alert.end, alert.ended_at = end, now
            self._log(end.key, "the alert has ended")
            self._note_change()

    def resume(self, key: str) -> bool:
        """Let an alert go on whose all-clear has not gone yet, and tell whether there is one."""
        if (alert := self.alerts.get(key)) is None or alert.end is None:
            return False
        alert.end = None
        self._log(key, "the alert goes on")
        self._note_change()
        return True

    def close(self, keys: Iterable[str]) -> None:
        """End some alerts with no all-clear, and take back the messages that say that they last."""
        closed = [self.alerts.pop(key) for key in list(keys) if key in self.alerts]
        told = [alert for alert in closed if alert.told_at is not None]
        tags = [alert.tag for alert in told]
        if any(alert.is_gathered for alert in told) and not self.tagged(self._gathered_tag):
            tags.append(self._gathered_tag)
        # An edit can both end an alert and unset its reminders.
        if tags and (self.subscription.has_alert_life or any(it.reminders for it in told)):
            self._voice.take_back(tags)
        if closed:
            self._note_change()

    def tagged(self, tag: str | None) -> list[Alert]:
        """Return the active alerts that a message was about. With no tag, all."""
        if tag == self._gathered_tag:
            return [alert for alert in self.active if alert.is_gathered]
        return [alert for alert in self.active if tag in (None, alert.tag)]

    def acknowledge(self, tag: str | None) -> None:
        """End the reminders of what is active, or of one message's alerts."""
        for alert in self.tagged(tag):
            alert.is_acknowledged = True
        self._note_change()

    def snooze(self, seconds: float, tag: str | None, now: float) -> None:
        """Mute the subscription, or with a tag only that message's reminders. 0 ends a snooze."""
        for alert in self.tagged(tag) if tag else self.alerts.values():
            alert.snoozed_until = now + seconds if tag else 0
        if tag is None:
            self.state.snoozed_until = now + seconds
            self.limiter.pause(now + seconds)
            if not seconds:
                self._end_snooze(now)
        self._note_change()

    def follow(self, subscription: Subscription) -> None:
        """Take over a subscription's new form."""
        self.subscription = subscription
        self.limiter.follow(subscription)
        self.needs_review |= bool(self.alerts)

    def send_held(self, now: float) -> None:
        """Send all that the limits hold back, as one message."""
        if batch := self.limiter.take_all():
            self._send_matches(batch, now, is_late=True)

    def drop_held(self) -> None:
        """Drop all that waits for its message."""
        if self.limiter.take_all() or self.state.held:
            self.state.held = []
            self._log("", "disabled, so its held-back matches are dropped")
            self._saver.save_soon()

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is known of an entity to its new id."""
        self.limiter.rename(old_id, new_id)
        state = self.state
        state.held = [match.renamed(old_id, new_id) for match in state.held]
        rename_key(state.cleared_at, old_id, new_id)
        if alert := self.alerts.pop(old_id, None):
            alert.waits_as = alert.waits_as and new_id
            self.alerts[new_id] = alert
        for alert in self.alerts.values():
            alert.match = alert.match.renamed(old_id, new_id)
            alert.end = alert.end and alert.end.renamed(old_id, new_id)

    def advance(self, now: float) -> None:
        """Send what is due."""
        self.needs_review = False
        settles_at = self._drop_finished(now)
        if self.state.snoozed_until is not None and now >= self.state.snoozed_until:
            self._end_snooze(now)
        self.send_follow_ups(now)
        if self.state.snoozed_until is not None:
            self._next_review = earliest(settles_at, self.state.snoozed_until)
        else:
            self._next_review = earliest(
                settles_at,
                self._send_due(self._all_clears_due(), now, self._send_all_clear),
                self._send_due(self._reminders_due(), now, self._send_reminder, gives_way=True),
            )

    def send_follow_ups(self, now: float) -> None:
        """Send the matches that the limits have held back for long enough."""
        if self.limiter.next_due is not None and self.limiter.next_due <= now:
            for batch in self.limiter.take_due(now):
                self._send_matches(batch, now, is_late=True)

    def _begin(self, match: Match) -> Alert | None:
        earlier = self.alerts.get(match.key)
        if earlier is None and len(self.alerts) >= MAX_ALERTS:
            return None
        alert = self.alerts[match.key] = Alert(
            match=match,
            tag=earlier.tag if earlier else self._tag(match.key),
            began=match.time - self.subscription.for_seconds,
        )
        if earlier and earlier.told_at is not None:
            # No all-clear has gone, so one is still owed.
            alert.told_at, alert.is_gathered = earlier.told_at, earlier.is_gathered
        self._note_change()
        return alert

    def _is_wobble(self, match: Match, now: float) -> bool:
        """Tell whether a match only undoes the end of an alert that has been told."""
        alert = self.alerts.get(match.key)
        if alert is None or alert.match.new != match.new or not self._wobble_seconds(match):
            return False
        is_told = alert.told_at is not None or alert.waits_as is not None
        return is_told and now - self.subscription.for_seconds < self._settles_at(alert)

    def _wobble_seconds(self, match: Match) -> float:
        is_position = any(item.startswith(_POSITIONS) for item in (match.key, *match.listed))
        return min(_WOBBLE_SECONDS, self.subscription.cooldown) if is_position else 0

    def _settles_at(self, alert: Alert) -> float:
        return alert.ended_at + self._wobble_seconds(alert.match)

    def _offer(
        self, match: Match, alert: Alert | None, now: float, *, is_late: bool = False
    ) -> None:
        item = CountedMatch.of(match)
        if match.notice:
            # It is rare, and in the limiter it would take a match's place.
            self._say(Message(self.subscription, MatchBatch.of(item)))
            return
        if alert:
            alert.is_muted, alert.waits_as = False, item.key
        self.state.health.count(match)
        entities_waiting = self.limiter.entities_waiting
        if batch := self.limiter.offer(match, now):
            self._send_matches(batch, now, is_late=is_late)
            return
        self._log(match.key, f"held back for later by {self.limiter.why_held(match, now)}")
        if self.limiter.entities_waiting > entities_waiting:
            self._saver.save_soon()
        else:
            self._saver.save_later()

    def _send_matches(self, batch: MatchBatch, now: float, *, is_late: bool) -> None:
        told = self._note_told(batch, now)
        occurrence = None
        if self.subscription.has_alert_life:
            tag = told[0].tag if told else self._tag(batch.items[0].key)
            occurrence = Occurrence(
                stage=Stage.ALERT,
                tag=self._gathered_tag if batch.is_digest else tag,
                began=min((alert.began for alert in told), default=batch.first_match.time),
            )
        earlier = [] if batch.is_digest else self.state.health.earlier_times(batch.first_match)
        self._say(Message(self.subscription, batch, occurrence, earlier), is_late=is_late)

    def _note_told(self, batch: MatchBatch, now: float) -> list[Alert]:
        key = batch.items[0].key
        named = None if batch.is_digest else self.alerts.get(key)
        told = [
            alert
            for alert in ([named] if named else self.alerts.values())
            if alert.waits_as is not None and not self.limiter.is_waiting(alert.waits_as)
            if batch.is_digest or alert.waits_as == key
        ]
        for alert in told:
            alert.waits_as, alert.told_at = None, now
            alert.is_gathered |= batch.is_digest
        self.needs_review |= bool(told)
        return told

    def _end_snooze(self, now: float) -> None:
        state = self.state
        waiting = [
            (match, None if match.notice else self.alerts.get(match.key)) for match in state.held
        ]
        state.snoozed_until, state.held = None, []
        self.limiter.pause(0)
        self._saver.save_soon()
        for match, alert in waiting:
            self._offer_late(match, alert, now)
        for alert in self.active:
            if alert.is_muted:
                self._offer_late(alert.match, alert, now)

    def _offer_late(self, match: Match, alert: Alert | None, now: float) -> None:
        if rest := self._voice.as_of_now(match):
            self._offer(rest, alert, now, is_late=True)

    def _drop_finished(self, now: float) -> float | None:
        """Forget what has ended and needs no message. Returns when to look again."""
        unsettled = []
        for alert in [alert for alert in self.alerts.values() if alert.end]:
            if alert.waits_as is not None and goes_stale(self.subscription, alert.match):
                self.limiter.withdraw(alert.waits_as)
                alert.waits_as = None
            is_told = alert.told_at is not None or alert.waits_as is not None
            if is_told and self.subscription.notify_resolved:
                continue
            if is_told and now < self._settles_at(alert):
                unsettled.append(self._settles_at(alert))
            else:
                del self.alerts[alert.key]
        since, cleared_at = now - self.subscription.cooldown, self.state.cleared_at
        self.state.cleared_at = {key: sent for key, sent in cleared_at.items() if sent > since}
        return min(unsettled, default=None)

    def _all_clears_due(self) -> dict[Alert, float]:
        """Return when each all-clear may go: after its alert, and one in each cooldown."""
        cooldown, cleared_at = self.subscription.cooldown, self.state.cleared_at
        return {
            alert: max(cleared_at.get(key, -cooldown) + cooldown, self._settles_at(alert))
            for key, alert in self.alerts.items()
            if alert.end and alert.waits_as is None and self.subscription.notify_resolved
        }

    def _reminders_due(self) -> dict[Alert, float]:
        """Return when each reminder may go. One message in each interval gathers them."""
        if not (interval := self.subscription.repeat_seconds):
            return {}
        return {
            alert: max(
                max(alert.told_at, self.state.reminded_at) + interval,
                alert.snoozed_until,
                self._voice.reminds_from(alert.key),
            )
            for alert in self.active
            if alert.told_at is not None
            if not alert.is_acknowledged and alert.reminders < MAX_REMINDERS
        }

    def _send_due(
        self,
        due: dict[Alert, float],
        now: float,
        send: Callable[[list[Alert], float], None],
        *,
        gives_way: bool = False,
    ) -> float | None:
        """Send those that are due as one message. Returns when to look again."""
        if not (alerts := [alert for alert, moment in due.items() if moment <= now]):
            return min(due.values(), default=None)
        if later := self.limiter.claim(now, gives_way=gives_way):
            return later
        send(alerts, now)
        self._note_change()
        return None

    def _send_all_clear(self, alerts: list[Alert], now: float) -> None:
        for alert in alerts:
            del self.alerts[alert.key]
            self.state.cleared_at[alert.key] = now
            # An all-clear must not stand while a new alert waits.
            self.limiter.end_cooldown(alert.key)
        tag = alerts[0].tag
        if len(alerts) > 1:
            # It must not replace a message about others that still last.
            tag = self._tag("some") if self.tagged(self._gathered_tag) else self._gathered_tag
        self._send_stage(Stage.RESOLVED, alerts, tag)

    def _send_reminder(self, alerts: list[Alert], now: float) -> None:
        self.state.reminded_at = now
        for alert in alerts:
            alert.reminders += 1
            alert.told_at = now
            alert.is_gathered |= len(alerts) > 1
        tag = self._gathered_tag if len(alerts) > 1 else alerts[0].tag
        self._send_stage(Stage.REMINDER, alerts, tag)

    def _send_stage(self, stage: Stage, alerts: list[Alert], tag: str) -> None:
        for alert in alerts:
            self._log(alert.key, f"a message goes: {stage}")
        occurrence = Occurrence(
            stage=stage,
            tag=tag,
            began=min(alert.began for alert in alerts),
            reminders=min(alert.reminders for alert in alerts),
        )
        matches = (item.end or self._voice.as_of_now(item.match) or item.match for item in alerts)
        batch = gathered(list(map(CountedMatch.of, matches)), len(alerts))
        self._say(Message(self.subscription, batch, occurrence), is_late=True)

    def _say(self, message: Message, *, is_late: bool = False) -> None:
        self.state.health.messages += 1
        self._voice.say(message, is_late=is_late)

    def _tag(self, key: str) -> str:
        """Return a tag that is short enough for iOS, and names no entity to the push service."""
        return sha256(f"{self.subscription.id} {key}".encode()).hexdigest()[:32]

    @property
    def _gathered_tag(self) -> str:
        return self._tag("several")

    def _note_change(self) -> None:
        self.needs_review = True
        if self.subscription.has_alert_life or self.state.snoozed_until is not None:
            self._saver.save_soon()
        else:
            self._saver.save_later()

    def _log(self, key: str, step: str) -> None:
        log_step(_LOGGER, self.subscription, key, step)


def goes_stale(subscription: Subscription, match: Match) -> bool:
    """Tell whether a match is not worth telling once it is over: "run the dishwasher now"."""
    return subscription.kind is Kind.SITUATION and not (match.is_trouble or subscription.once)
