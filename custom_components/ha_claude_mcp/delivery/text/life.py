"""The facts of a reminder and of an all-clear."""

from ...alerts.message import MAX_REMINDERS, Stage
from ..notification import Notification


def seconds_lasted(notification: Notification) -> float:
    """Return for how long an alert's cause has lasted, or did last."""
    if (occurrence := notification.occurrence) is None:
        return 0
    is_over = occurrence.stage is Stage.RESOLVED
    until = notification.batch.first_match.time if is_over else notification.created_at
    return until - occurrence.began


def is_last_reminder(notification: Notification) -> bool:
    """Tell whether no reminder follows this one."""
    occurrence = notification.occurrence
    if occurrence is None or occurrence.stage is not Stage.REMINDER:
        return False
    return occurrence.reminders >= MAX_REMINDERS
