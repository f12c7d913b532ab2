"""The life of one subscription's alerts. Time is an argument.

A match that lasts begins an alert. The alert waits while a snooze, the quiet hours or a limit holds
its message, and is then told. It is reminded of, and escalates to later recipients, until someone
acknowledges it or it ends. An alert that has ended is kept until its all-clear has gone. One that
is closed gets no all-clear: its messages are taken back instead. A match that does not last begins
an alert only if it is to escalate or be repeated.
"""

from collections.abc import Iterable
from dataclasses import replace
import logging

from ..common.checkpoint import Saver
from ..common.clock import DAY, Moment, earliest
from ..common.hours import next_turn
from ..common.renaming import rename_key
from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import Subscription, as_stored
from ..subscriptions.reasons import log_step
from .budget import Allowance
from .limits import RateLimiter
from .match import Match, Notice
from .message import (
    Audience,
    CountedMatch,
    MatchBatch,
    Message,
    Occurrence,
    Stage,
)
from .once_per import Period
from .owner import Owner
from .sequels import Sequels
from .state import (
    SEVERAL,
    Alert,
    PolicyState,
    all_told,
    key_of,
    share_tag,
    tag_of,
    targets_reached,
    variant_of,
)

_LOGGER = logging.getLogger(__name__)

# Beyond these, a match is still told, but is not followed to its end.
MAX_ALERTS = 2000
_MAX_HELD_NOTICES = 10
_MAX_SET_ASIDE = 10


class AlertPolicy:
    """Turns matches and their ends into messages."""

    def __init__(
        self,
        subscription: Subscription,
        state: PolicyState,
        *,
        owner: Owner,
        saver: Saver,
        allowance: Allowance | None,
    ) -> None:
        self.subscription = subscription
        self.state = state
        self.alerts = state.alerts
        self.limiter = RateLimiter(subscription, state.limits, allowance)
        self.limiter.pause(state.snoozed_until or 0)
        self.sequels = Sequels(
            subscription, state, limiter=self.limiter, owner=owner, on_sent=self._note_change
        )
        self._owner = owner
        self._saver = saver
        self._next_review: float | None = None
        # Reviewing once for many changes is what gathers their all-clears in one message.
        self.needs_review = bool(state.alerts or state.snoozed_until)

    @property
    def active(self) -> list[Alert]:
        """Return the alerts that have not ended."""
        return self.state.active

    @property
    def next_due(self) -> float | None:
        """Return when to call `advance`."""
        release = self.limiter.paused_until if self.state.held or self.state.set_aside else None
        return earliest(self._next_review, self.limiter.next_due, release)

    @property
    def held_back(self) -> int:
        """Return how many matches are waiting for their message."""
        return self.limiter.held_back + sum(batch.count for _, batch in self.state.set_aside)

    def waits_until(self, now: float) -> float | None:
        """Return when a snooze or the quiet hours end, if any message waits for that."""
        waits = self.held_back or self.state.held or self.sequels.is_any_due(now)
        return self.limiter.paused_until if waits and self.limiter.is_paused(now) else None

    def is_paused(self, now: float) -> bool:
        """Tell whether a snooze or the quiet hours hold messages back."""
        self._follow_pause(now)
        return self.limiter.is_paused(now)

    def fire(self, match: Match, now: float, *, lasts: bool) -> None:
        """Take a match."""
        state, subscription = self.state, self.subscription
        self._follow_pause(now)
        # A snooze that ran out while Home Assistant was off is ended only once it has started.
        is_snoozed = state.snoozed_until is not None and now < state.snoozed_until
        may_pass_untold = is_snoozed and lasts and not (subscription.once or match.is_trouble)
        if match.notice and self.limiter.is_paused(now):
            self._hold_notice(match)
        elif match.notice:
            self._offer(match, None, now)
        elif lasts and self._is_wobble(match, now):
            state.health.count(match)
            self._log(match.key, "it was over only for a moment, so the alert goes on")
            self.alerts[match.key].end = None
            self._note_change()
        elif may_pass_untold and (alert := self._begin(match, now, lasts=True)):
            self._log(match.key, "snoozed, so it is told later if it lasts")
            alert.is_muted = True
        elif self._is_news(match, now):
            self._offer(match, self._begin(match, now, lasts=lasts), now)
        elif lasts:
            self._put_in_line(match)
            self.resume(match.key)

    def resolve(self, end: Match, now: float) -> None:
        """Take the end of what matched."""
        if (alert := self.alerts.get(end.key)) and not (alert.end or alert.is_momentary):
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
        tags = list(dict.fromkeys(tag for alert in told for tag in self._tags_of(alert)))
        lasting = {tag for alert in self.active for tag in self._tags_of(alert)} if tags else set()
        tags = [tag for tag in tags if tag not in lasting]
        # What an edit has closed is not followed, so it may be over by the morning.
        self._end_set_aside({it.key for it in closed if goes_stale(self.subscription, it.match)})
        # An edit can both end an alert and unset its reminders.
        was_repeated = any(alert.reminders or alert.escalated for alert in told)
        if tags and (self.subscription.has_alert_life or was_repeated):
            self._owner.take_back(tags, all_told(told))
        if closed:
            self._note_change()

    def expire(self) -> None:
        """End the alerts in silence. An all-clear that waits for the morning still goes."""
        for key, alert in list(self.alerts.items()):
            if not (alert.end and self.subscription.quiet):
                del self.alerts[key]

    def tagged(self, tag: str | None) -> list[Alert]:
        """Return the active alerts that a message was about. With no tag, all."""
        return [alert for alert in self.active if tag is None or tag in self._tags_of(alert)]

    def acknowledge(self, tag: str | None) -> None:
        """End the reminders and the escalation of what is active, or of one message's alerts."""
        for alert in self.tagged(tag):
            if tag and alert.is_untold:
                alert.forget_earlier()
            else:
                alert.is_acknowledged = True
        self._note_change()

    def snooze(self, seconds: float, tag: str | None, now: float) -> None:
        """Mute the subscription, or with a tag only what follows that message. 0 ends a snooze."""
        for alert in self.tagged(tag) if tag else self.alerts.values():
            # An escalation that it has taken over does follow that message.
            if not (tag and alert.is_untold and alert.escalates_from is None):
                alert.snoozed_until = now + seconds if tag else 0
        if tag is None:
            self.state.snoozed_until = now + seconds
            self._follow_pause(now)
            if not seconds:
                self._end_snooze(now)
        self._note_change()

    def follow(self, subscription: Subscription) -> None:
        """Take over a subscription's new form."""
        self.subscription = self.sequels.subscription = subscription
        self.limiter.follow(subscription)
        self.needs_review |= bool(self.alerts or self.held_back or self.state.held)

    def send_held(self, now: float) -> None:
        """Send what is held back as one message, before an edit changes how it would be worded."""
        set_aside = self.state.set_aside
        waits = bool(self._quiet_until(now)) and len(set_aside) < _MAX_SET_ASIDE
        if batch := self.limiter.take_all(only_ringing=waits):
            self._send_matches(batch, now, is_late=True)
        if batch := self.limiter.take_all():
            set_aside.append((self.subscription.record, self._owner.with_present(batch)))
            self._saver.save_soon()

    def drop_held(self) -> None:
        """Drop all that waits for its message."""
        if self.limiter.take_all() or self.state.held or self.state.set_aside:
            self.state.held, self.state.set_aside = [], []
            self._log("", "disabled, so its held-back matches are dropped")
            self._saver.save_soon()

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is known of an entity to its new id."""
        self.limiter.rename(old_id, new_id)
        state = self.state
        state.held = [match.renamed(old_id, new_id) for match in state.held]
        state.set_aside = [(record, it.renamed(old_id, new_id)) for record, it in state.set_aside]
        rename_key(state.cleared_at, old_id, new_id)
        state.period.rename(old_id, new_id)
        for key, alert in list(self.alerts.items()):
            alert.rename(old_id, new_id)
            if alert.key != key:
                self.alerts[alert.key] = self.alerts.pop(key)

    def advance(self, now: float) -> None:
        """Send what is due."""
        self.needs_review = False
        self._follow_pause(now)
        settles_at = self._drop_finished(now)
        if self.state.snoozed_until is not None and now >= self.state.snoozed_until:
            self._end_snooze(now)
        self.send_follow_ups(now)
        self._next_review = earliest(
            settles_at, self.state.snoozed_until, self.sequels.send(now), self._drop_momentary(now)
        )

    def wind_down(self, now: float) -> None:
        """Send the messages that were waiting when the subscription expired, once they are due."""
        self.send_follow_ups(now)
        self._next_review = self.sequels.send_all_clears(now) if self.subscription.quiet else None

    def send_follow_ups(self, now: float) -> None:
        """Send the matches that a pause or the limits have held back for long enough."""
        self._release(now)
        if self.limiter.next_due is not None and self.limiter.next_due <= now:
            for batch in self.limiter.take_due(now):
                self._send_matches(batch, now, is_late=True)

    def _quiet_until(self, now: float) -> float:
        """Return when the quiet hours end, or 0 outside them."""
        if (hours := self.subscription.quiet) is None or self.subscription.is_critical:
            return 0
        wall, zone = self._owner.local_time(now)
        end = next_turn(hours, (), wall, zone) if hours.includes(wall, zone) else None
        return Moment(now, wall).steady_at(end) if end else 0

    def _follow_pause(self, now: float) -> None:
        """Work the pause out anew, since the clock or the time zone may have been set."""
        self.limiter.pause(self.state.snoozed_until or 0, self._quiet_until(now))

    def _hold_notice(self, notice: Match) -> None:
        held = self.state.held
        # A network's sensors drop out one by one, and none may be pushed out by the others.
        for earlier in [it for it in held if it.notice is notice.notice is Notice.OFFLINE]:
            held.remove(earlier)
            notice = replace(earlier, listed=earlier.listed | notice.listed)
        self.state.held = [*held, notice][-_MAX_HELD_NOTICES:]
        self._saver.save_soon()

    def _release(self, now: float) -> None:
        """Send what has waited outside the limiter, if the pause is over."""
        state = self.state
        if self.is_paused(now) or not (state.held or state.set_aside):
            return
        held, set_aside, state.held, state.set_aside = state.held, state.set_aside, [], []
        self._saver.save_soon()
        for record, batch in set_aside:
            targets = as_stored({"notify": list(self.subscription.notify)})
            worded_by = Subscription.from_record(record | targets)
            stale = {
                it.key for it in batch.items if it.has_ended and goes_stale(worded_by, it.match)
            }
            # Those with no line of their own may still last.
            if rest := batch.without(stale) or (batch if batch.others else None):
                self._send_matches(rest, now, is_late=True, worded_by=worded_by)
        for match in held:
            self._offer_late(match, None if match.notice else self.alerts.get(match.key), now)

    def _end_set_aside(self, keys: set[str]) -> None:
        """Note that some alerts are over, in what has waited since before an edit."""
        for _, batch in self.state.set_aside:
            batch.items[:] = [
                replace(item, has_ended=True) if item.key in keys else item for item in batch.items
            ]

    def _is_news(self, match: Match, now: float) -> bool:
        """Tell whether `once_per` lets a match be told. One that it does not is counted."""
        if (unit := self.subscription.once_per) is None:
            return True
        is_first = self.state.period.admits(match, unit, *self._owner.local_time(now))
        if is_first or match.rings or self.subscription.is_critical:
            self._saver.save_soon()
            return True
        self.state.health.count(match)
        self._log(match.key, f"only counted: it is not the first of this {unit}")
        self._saver.save_later()
        return False

    def _put_in_line(self, match: Match) -> None:
        """Keep a match that `once_per` only counts, while the first may yet go untold."""
        in_line = self.state.period.next_in_line
        waiting = (alert.match for alert in self.alerts.values() if alert.waits_as is not None)
        if len(in_line) < MAX_ALERTS and any(goes_stale(self.subscription, it) for it in waiting):
            in_line[match.key] = match
            self._saver.save_soon()

    def _begin_period_anew(self, now: float) -> None:
        """Let the next match be the first, since the first was not told after all."""
        in_line, self.state.period = self.state.period.next_in_line, Period()
        for match in filter(None, map(self._owner.as_of_now, in_line.values())):
            if self._owner.with_present(MatchBatch.of(CountedMatch.of(match))).has_ended:
                continue
            unit = str(self.subscription.once_per)
            if self.state.period.admits(match, unit, *self._owner.local_time(now)):
                alert = self._begin(match, now, lasts=True)
                self._offer(match, alert, now, is_late=True, is_counted=True)
            else:
                self._put_in_line(match)

    def _begin(self, match: Match, now: float, *, lasts: bool) -> Alert | None:
        subscription = self.subscription
        is_repeated = subscription.kind is TriggerKind.REMINDER and subscription.repeat_seconds
        if not (lasts or is_repeated or subscription.escalates):
            return None
        variant = "" if lasts else variant_of(match)
        earlier = self.alerts.get(key := key_of(match, variant))
        if earlier is None and not self._make_room():
            return None
        alert = self.alerts[key] = Alert(
            match=match,
            tag=earlier.tag if earlier else tag_of(subscription, key),
            began=match.time - subscription.for_seconds,
            is_momentary=not lasts,
            variant=variant,
        )
        if earlier:
            alert.take_over(earlier, now)
        self._note_change()
        return alert

    def _make_room(self) -> bool:
        """Tell whether another alert can be followed. One that is owed nothing gives way."""
        if len(self.alerts) < MAX_ALERTS:
            return True
        spare = next((key for key, alert in self.alerts.items() if alert.kept_until), None)
        return spare is not None and bool(self.alerts.pop(spare))

    def _is_wobble(self, match: Match, now: float) -> bool:
        """Tell whether a match only undoes the end of an alert that has been told."""
        alert = self.alerts.get(match.key)
        if alert is None or alert.match.new != match.new or not alert.is_told_or_waiting:
            return False
        if not alert.wobble_seconds(self.subscription):
            return False
        return now - self.subscription.for_seconds < alert.settles_at(self.subscription)

    def _offer(
        self,
        match: Match,
        alert: Alert | None,
        now: float,
        *,
        is_late: bool = False,
        is_counted: bool = False,
    ) -> None:
        item = CountedMatch.of(match)
        if match.notice:
            # It is rare, and in the limiter it would take a match's place.
            self._owner.say(Message(self.subscription, MatchBatch.of(item)), [], is_late=False)
            return
        if alert:
            alert.is_muted, alert.waits_as = False, item.key
        if not is_counted:
            self.state.health.count(match)
        waiting = self.limiter.summary_of(item.key)
        if batch := self.limiter.offer(match, now):
            self._send_matches(batch, now, is_late=is_late)
            return
        self._log(match.key, f"held back for later by {self.limiter.why_held(match, now)}")
        if self.limiter.summary_of(item.key) != waiting:
            self._saver.save_soon()
        else:
            self._saver.save_later()

    def _send_matches(
        self, batch: MatchBatch, now: float, *, is_late: bool, worded_by: Subscription | None = None
    ) -> None:
        told = self._note_told(batch, now)
        occurrence = None
        if self.subscription.has_alert_life:
            if batch.is_digest or len(told) > 1:
                tag = share_tag(self.subscription, told)
            else:
                tag = told[0].tag if told else tag_of(self.subscription, batch.items[0].key)
            occurrence = Occurrence(
                stage=Stage.ALERT,
                tag=tag,
                began=min((alert.began for alert in told), default=batch.first_match.time),
                is_momentary=any(alert.is_momentary for alert in told),
            )
        earlier = [] if batch.is_digest else self.state.health.earlier_times(batch.first_match)
        message = Message(worded_by or self.subscription, batch, occurrence, earlier)
        message.audience = Audience(targets_reached(told))
        self.limiter.note_audience(now, message.audience)
        self._owner.say(message, told, is_late=is_late)

    def _note_told(self, batch: MatchBatch, now: float) -> list[Alert]:
        key = batch.items[0].key
        told = [
            alert
            for alert in self.alerts.values()
            if alert.waits_as is not None and not self.limiter.is_waiting(alert.waits_as)
            if batch.is_digest or alert.waits_as == key
        ]
        for alert in told:
            alert.waits_as, alert.told_at = None, now
        if any(goes_stale(self.subscription, alert.match) for alert in told):
            self.state.period.next_in_line.clear()
        self.needs_review |= bool(told)
        return told

    def _end_snooze(self, now: float) -> None:
        self.state.snoozed_until = None
        self._saver.save_soon()
        self._release(now)
        for alert in [alert for alert in self.active if alert.is_muted]:
            if self._is_news(alert.match, now):
                self._offer_late(alert.match, alert, now)
            elif alert.told_at is None:
                del self.alerts[alert.key]
            else:
                alert.is_muted = False

    def _offer_late(self, match: Match, alert: Alert | None, now: float) -> None:
        if rest := self._owner.as_of_now(match):
            self._offer(rest, alert, now, is_late=True)

    def _drop_finished(self, now: float) -> float | None:
        """Forget what has ended and needs no message. Returns when to look again."""
        unsettled, is_quiet, has_lapsed = [], self._quiet_until(now), False
        for alert in [alert for alert in self.alerts.values() if alert.end]:
            if alert.waits_as is not None and goes_stale(self.subscription, alert.match):
                self.limiter.withdraw(alert.waits_as)
                self._end_set_aside({alert.key})
                alert.waits_as, has_lapsed = None, True
            elif alert.waits_as is not None and now >= alert.settles_at(self.subscription):
                self._end_set_aside({alert.key})
            is_told = alert.is_told_or_waiting
            # The morning's one message says of what came and went in the night that it is over.
            is_of_night = alert.told_at is None and not alert.match.rings and is_quiet
            if is_told and self.subscription.notify_resolved and not is_of_night:
                continue
            if is_told and now < alert.settles_at(self.subscription):
                unsettled.append(alert.settles_at(self.subscription))
            else:
                del self.alerts[alert.key]
        if has_lapsed:
            self._begin_period_anew(now)
        since, cleared_at = now - self.subscription.cooldown, self.state.cleared_at
        self.state.cleared_at = {key: sent for key, sent in cleared_at.items() if sent > since}
        return min(unsettled, default=None)

    def _drop_momentary(self, now: float) -> float | None:
        """Forget the momentary alerts that need no more messages. Returns when to look again."""
        subscription, kept = self.subscription, []
        for alert in [alert for alert in self.alerts.values() if alert.is_momentary]:
            if alert.steps_left(subscription) or alert.is_reminded(subscription):
                continue
            alert.kept_until = alert.kept_until or now + DAY
            if alert.is_acknowledged or now >= alert.kept_until:
                del self.alerts[alert.key]
                self._saver.save_soon()
            else:
                kept.append(alert.kept_until)
        return min(kept, default=None)

    def _tags_of(self, alert: Alert) -> tuple[str, ...]:
        """Return the tag of each message that an alert has been in."""
        gathered = (tag_of(self.subscription, SEVERAL),) if alert.is_gathered else ()
        return (alert.tag, *gathered, *alert.shared_tags)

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
    return subscription.kind is TriggerKind.SITUATION and not (
        match.is_trouble or subscription.once
    )
