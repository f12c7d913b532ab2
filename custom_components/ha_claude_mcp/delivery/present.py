"""What is still true of a message that has waited, and whether it is still worth sending."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
import time

from homeassistant.core import HomeAssistant

from ..alerts.match import Notice
from ..alerts.message import CountedMatch, MatchBatch, Stage
from ..alerts.policy import goes_stale
from ..alerts.state import Alert
from ..common.clock import DAY, HOUR
from ..watching.watch import Watch
from ..wording.message import plain_message, with_age
from .notification import Notification

_GIVE_UP_SECONDS = HOUR
# For trouble that is over, and for an all-clear, without which a phone shows its alert for good.
_URGENT_GIVE_UP_SECONDS = DAY

# A subscription's id, and an entity's or the tag of something momentary.
type _Key = tuple[str, str]


class Present:
    """Asks the watches."""

    def __init__(self, hass: HomeAssistant, watches: Mapping[str, Watch]) -> None:
        self._hass = hass
        self.watches = watches

    def as_of_now(self, notification: Notification) -> Notification:
        """Return a message that is late as a copy whose text is true now."""
        now = time.time()
        is_late = notification.is_late(now)
        if (rest := self._rest_of(notification)) and rest != notification.batch:
            notification = replace(notification, batch=rest)
            notification.text = plain_message(self._hass, notification)
        if notification.is_test or not (is_late or notification.retrying):
            return notification
        batch = self._updated(notification)
        copy = replace(notification, batch=batch)
        if notification.stage.is_repeat:
            if is_late:
                copy.text = plain_message(self._hass, replace(copy, created_at=now))
            return copy
        if notification.stage is Stage.ALERT and any(item.has_ended for item in batch.items):
            copy.text = plain_message(self._hass, copy)
        if is_late:
            copy.text = with_age(self._hass, str(copy.text), batch.first_match.time)
        return copy

    def active_alerts(self, notification: Notification) -> list[Alert]:
        """Return a message's alerts that still last, without any that have begun anew."""
        batch = notification.batch
        if (watch := self.watches.get(notification.subscription.id)) is None:
            return []
        times = dict.fromkeys(batch.others, notification.created_at)
        times |= {item.match.key: item.match.time for item in batch.items if not item.match.notice}
        alerts = filter(None, map(watch.policy.alerts.get, times))
        active = [it for it in alerts if it.end is None and it.match.time <= times[it.key]]
        if (occurrence := notification.occurrence) and occurrence.is_momentary:
            # With no end, it does not begin anew: the same again only adds to it.
            active += (it for it in watch.policy.tagged(occurrence.tag) if it.is_momentary)
        return active

    def is_alerting(self, subscription_id: str, tag: str) -> bool:
        """Tell whether the messages with a tag are about an alert that is active."""
        watch = self.watches.get(subscription_id)
        return watch is not None and bool(watch.policy.tagged(tag))

    def is_too_old(self, notification: Notification) -> bool:
        """Tell whether a message has been tried for long enough. While its cause lasts, no."""
        is_kept = notification.is_urgent or notification.stage is Stage.RESOLVED
        seconds = _URGENT_GIVE_UP_SECONDS if is_kept else _GIVE_UP_SECONDS
        if notification.seconds_tried < seconds or self.active_alerts(notification):
            return False
        return not (_is_offline_notice(notification) and self._rest_of(notification))

    def outdated(self, waiting: Iterable[Notification]) -> Iterator[Notification]:
        """Yield the messages without which the rest tell the present truth."""
        # One from before a restart can come after one that start-up found.
        messages = sorted(waiting, key=lambda item: item.created_at)
        alerted = {key for it in messages if it.stage is Stage.ALERT for key in _last_word_on(it)}
        told_later: set[_Key] = set()
        reminded_later: set[_Key] = set()
        for message in reversed(messages):
            keys = _last_word_on(message)
            if message.stage.is_repeat:
                if self._is_needless(message, alerted) or keys <= reminded_later:
                    yield message
                else:
                    reminded_later |= keys
            elif self._has_gone_stale(message) or _is_overtaken(message, told_later):
                yield message
            else:
                told_later |= keys

    def _updated(self, notification: Notification) -> MatchBatch:
        watch = self.watches.get(notification.subscription.id)
        return watch.with_present(notification.batch) if watch else notification.batch

    def _unanswered(self, notification: Notification) -> set[str]:
        return {it.match.key for it in self.active_alerts(notification) if not it.is_acknowledged}

    def _is_needless(self, message: Notification, alerted: set[_Key]) -> bool:
        """Tell whether to drop a reminder, which another follows, or an escalation, which none."""
        keys = _about(message)
        if message.stage is Stage.ESCALATION:
            return self._rest_of(message) is None or keys <= alerted
        return len(self._unanswered(message)) < len(keys) or bool(keys & alerted)

    def _rest_of(self, notification: Notification) -> MatchBatch | None:
        """Return a batch without what would now be untrue, or None if nothing is left.

        That is an entity that is back in a notice of offline ones, in an all-clear one that has
        had its next alert, and in an escalation one that is over or has been answered.
        """
        batch, watch = notification.batch, self.watches.get(notification.subscription.id)
        if _is_offline_notice(notification):
            rest = watch.as_of_now(batch.first_match) if watch else None
            return MatchBatch.of(CountedMatch.of(rest)) if rest else None
        keys, untrue = {*(item.match.key for item in batch.items), *batch.others}, set[str]()
        if notification.stage is Stage.ESCALATION:
            untrue = keys - self._unanswered(notification)
        elif watch and notification.stage is Stage.RESOLVED:
            # Whoever has not had the next alert will not get that one's all-clear.
            told = (item for item in watch.policy.active if item.told_at is not None)
            untrue = keys & {item.key for item in told if item.told.covers(notification.audience)}
        return batch.without(untrue) if untrue else batch

    def _has_gone_stale(self, message: Notification) -> bool:
        if message.stage is Stage.RESOLVED or _is_offline_notice(message):
            return self._rest_of(message) is None
        matches = (item.match for item in message.batch.items)
        can_go_stale = all(goes_stale(message.subscription, match) for match in matches)
        return can_go_stale and self._updated(message).has_ended


def _is_offline_notice(message: Notification) -> bool:
    return message.batch.first_match.notice is Notice.OFFLINE


def _about(message: Notification) -> set[_Key]:
    occurrence = message.occurrence
    keys = {occurrence.tag} if occurrence and occurrence.is_momentary else message.batch.keys
    return {(message.subscription.id, key) for key in keys}


def _last_word_on(message: Notification) -> set[_Key]:
    """Return the alerts that a message is about, if only the last word on those counts."""
    is_check = bool(message.subscription.at)
    if not message.occurrence and (is_check or not message.batch.has_trouble):
        return set()
    return _about(message)


def _is_overtaken(message: Notification, told_later: set[_Key]) -> bool:
    """Tell whether later messages have the last word on all its entities."""
    return _about(message) <= told_later and not message.batch.first_match.notice
