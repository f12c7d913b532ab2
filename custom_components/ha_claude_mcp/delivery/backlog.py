"""Which of the messages that wait for a failing target are still worth sending."""

from collections.abc import Iterable, Iterator

from ..alerts.match import Notice
from ..alerts.message import Stage
from ..alerts.policy import goes_stale
from .current import Present
from .notification import Notification

GIVE_UP_SECONDS = 3600
# For trouble that is over, and for an all-clear, without which a phone shows its alert for good.
_URGENT_GIVE_UP_SECONDS = 86400


def is_too_old(notification: Notification, present: Present) -> bool:
    """Tell whether a message has been tried for long enough. While its alert lasts, none has."""
    is_kept = notification.is_urgent or notification.stage is Stage.RESOLVED
    seconds = _URGENT_GIVE_UP_SECONDS if is_kept else GIVE_UP_SECONDS
    if notification.seconds_tried < seconds or present.active_alerts(notification):
        return False
    return present.still_offline(notification) is None


def outdated(waiting: Iterable[Notification], present: Present) -> Iterator[Notification]:
    """Yield the messages without which the rest tell the present truth."""
    # One from before a restart can come after one that start-up found.
    messages = sorted(waiting, key=lambda item: item.created_at)
    # By subscription id and entity.
    alerted = {key for item in messages if item.stage is Stage.ALERT for key in _keys(item)}
    told_later: set[tuple[str, str]] = set()
    reminded_later: set[tuple[str, str]] = set()
    for message in reversed(messages):
        keys = _keys(message)
        if message.stage is Stage.REMINDER:
            due = [item for item in present.active_alerts(message) if not item.is_acknowledged]
            if len(due) < len(keys) or keys & alerted or keys <= reminded_later:
                yield message
            else:
                reminded_later |= keys
        elif _has_gone_stale(message, present) or _is_overtaken(message, told_later):
            yield message
        else:
            told_later |= keys


def _keys(message: Notification) -> set[tuple[str, str]]:
    """Return the alerts that a message is about, if only the last word on those counts."""
    is_check = bool(message.subscription.at)
    if not message.occurrence and (is_check or not message.batch.has_trouble):
        return set()
    return _about(message)


def _about(message: Notification) -> set[tuple[str, str]]:
    return {(message.subscription.id, key) for key in message.batch.keys}


def _is_overtaken(message: Notification, told_later: set[tuple[str, str]]) -> bool:
    """Tell whether later messages have the last word on all its entities."""
    return _about(message) <= told_later and not message.batch.first_match.notice


def _has_gone_stale(message: Notification, present: Present) -> bool:
    subscription, batch = message.subscription, message.batch
    if message.stage is Stage.RESOLVED:
        return present.still_clear(message) is None
    if batch.first_match.notice is Notice.OFFLINE:
        return present.still_offline(message) is None
    can_go_stale = all(goes_stale(subscription, item.match) for item in batch.items)
    return can_go_stale and present.updated(subscription, batch).has_ended
