"""What a person may want of a subscription, and which of the form's fields each wish needs."""

from dataclasses import dataclass

from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import Subscription

_SELECTING = ("selectors", "attribute")
_HOURS = ("between_start", "between_end", "days")
_QUIET = ("quiet_start", "quiet_end")
_OF_ALERTS = (
    *(*_SELECTING, "only_if", *_HOURS, "mode"),
    *("priority", "repeat_seconds", "notify_resolved", "camera", "description"),
    *(*_QUIET, "once_per", "cooldown_seconds", "once", "expires_at"),
)


@dataclass(frozen=True, slots=True)
class Goal:
    """One entry of the form's first menu."""

    key: str
    # At the top of the form, after the name.
    leading: tuple[str, ...]
    # In the sections below.
    further: tuple[str, ...]
    # One field of each of these must be filled in, or something else than this would be saved.
    needs: tuple[tuple[str, ...], ...] = ()


HAPPENS = Goal(
    "happens",
    ("entities", "to_state", "notify", "message"),
    (*_OF_ALERTS, "from_state", "event_type", "event_data"),
)
LASTS = Goal(
    "lasts",
    ("entities", "to_state", "for_seconds", "repeat_seconds", "notify", "message"),
    (*_OF_ALERTS, "from_state", "event_type"),
    needs=(("for_seconds", "repeat_seconds"),),
)
LIMIT = Goal(
    "limit",
    ("entities", "above", "below", "for_seconds", "notify", "message"),
    (*_OF_ALERTS, "measure", "window", "to_state", "reset_at"),
    needs=(("above", "below"),),
)
CHECK = Goal(
    "check",
    ("at", "days", "entities", "to_state", "above", "below", "notify", "message"),
    (
        *(*_SELECTING, "measure", "window", "for_seconds", "only_if", "mode"),
        *("priority", "camera", "description", "once", "expires_at"),
    ),
    needs=(("at",), ("to_state", "above", "below", "only_if")),
)
REMINDER = Goal(
    "reminder",
    ("message", "at", "days", "repeat_seconds", "notify"),
    ("priority", "expires_at"),
    needs=(("message",), ("at",)),
)
BRIEFING = Goal(
    "briefing",
    ("at", "days", "entities", "notify"),
    ("selectors", "priority", "description", "expires_at"),
    needs=(("at",),),
)
GOALS = {goal.key: goal for goal in (HAPPENS, LASTS, LIMIT, CHECK, REMINDER, BRIEFING)}

_AT_SET_TIMES = {
    TriggerKind.CHECK: CHECK,
    TriggerKind.REMINDER: REMINDER,
    TriggerKind.BRIEFING: BRIEFING,
}


def goal_of(subscription: Subscription) -> Goal:
    """Return the goal whose form suits a stored subscription best."""
    if subscription.kind in _AT_SET_TIMES:
        return _AT_SET_TIMES[subscription.kind]
    if subscription.threshold:
        return LIMIT
    return LASTS if subscription.for_seconds or subscription.repeat_seconds else HAPPENS
