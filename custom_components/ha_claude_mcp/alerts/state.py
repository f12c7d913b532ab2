"""What a policy keeps: each alert, with what is still owed of it, and all that waits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256

from ..subscriptions.kinds import Kind
from ..subscriptions.models import Record, Subscription
from .health import Health
from .limits import Limits
from .match import Match
from .message import FIRST_TOLD, MAX_REMINDERS, Audience, MatchBatch
from .once_per import Period

# The key in the tag of a message about several entities.
SEVERAL = "several"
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
    # It has no end of its own, as a press has none, and is active until someone presses Done.
    is_momentary: bool = False
    # It began during a snooze, and the limiter has not had it.
    is_muted: bool = False
    # Its key in the limiter, while its message is held back there.
    waits_as: str | None = None
    # When it was last in a message, other than an escalation.
    told_at: float | None = None
    # All who have had a message, and so are owed its all-clear.
    told: Audience = FIRST_TOLD
    # It has been in a message about several entities, whose buttons then apply to it.
    is_gathered: bool = False
    is_acknowledged: bool = False
    reminders: int = 0
    # From when `after` counts, and the delays whose recipients have been told.
    escalates_from: float | None = None
    escalated: tuple[int, ...] = ()
    snoozed_until: float = 0
    # Set while its all-clear waits.
    end: Match | None = None
    ended_at: float = 0
    # A momentary one that is owed nothing more stays so long, as its last message may be retried.
    kept_until: float | None = None

    @property
    def key(self) -> str:
        """Return its entity, or nothing for a situation of no one entity."""
        return self.match.key

    @property
    def is_unanswered(self) -> bool:
        """Tell whether it is active, and nobody has pressed Done."""
        return self.end is None and self.kept_until is None and not self.is_acknowledged

    def take_over(self, earlier: Alert) -> None:
        """Carry on what is owed of the alert that this one replaces."""
        if earlier.told_at is not None and not earlier.is_momentary:
            # No all-clear has gone, so one is still owed.
            self.told_at, self.is_gathered = earlier.told_at, earlier.is_gathered
            self.told = earlier.told
        if earlier.is_unanswered and earlier.escalates_from is not None:
            # A second press of a panic button must not put help off.
            self.escalates_from, self.escalated = earlier.escalates_from, earlier.escalated
            self.told, self.snoozed_until = earlier.told, earlier.snoozed_until

    def wobble_seconds(self, subscription: Subscription) -> float:
        """Return how long its end must last to be one."""
        is_position = any(item.startswith(_POSITIONS) for item in (self.key, *self.match.listed))
        return min(_WOBBLE_SECONDS, subscription.cooldown) if is_position else 0

    def settles_at(self, subscription: Subscription) -> float:
        """Return when its end is believed."""
        return self.ended_at + self.wobble_seconds(subscription)

    def is_reminded(self, subscription: Subscription) -> bool:
        """Tell whether a reminder is still owed."""
        can_be = not self.is_momentary or subscription.kind is Kind.REMINDER
        has_more = bool(subscription.repeat_seconds) and self.reminders < MAX_REMINDERS
        return can_be and has_more and self.is_unanswered

    def delays_left(self, subscription: Subscription) -> list[int]:
        """Return each `after` whose recipients are still to be told, shortest first."""
        delays = {item.after for item in subscription.recipients} - {0, *self.escalated}
        return sorted(delays) if self.is_unanswered else []

    def escalations(self, subscription: Subscription) -> dict[int, float]:
        """Return when each of those is due. None is before the alert itself has been told."""
        if (start := self.escalates_from) is None:
            return {}
        delays = self.delays_left(subscription)
        return {delay: max(start + delay, self.snoozed_until) for delay in delays}


@dataclass(slots=True, kw_only=True)
class PolicyState:
    """What is stored of a policy."""

    alerts: dict[str, Alert] = field(default_factory=dict)
    snoozed_until: float | None = None
    # The matches that wait for a pause to end, and have no place in the limiter.
    held: list[Match] = field(default_factory=list)
    # Those that waited for the morning at an edit, with the record by which they are worded.
    set_aside: list[tuple[Record, MatchBatch]] = field(default_factory=list)
    reminded_at: float = 0
    # By key, when the latest all-clear went.
    cleared_at: dict[str, float] = field(default_factory=dict)
    period: Period = field(default_factory=Period)
    limits: Limits = field(default_factory=Limits)
    health: Health = field(default_factory=Health)

    @property
    def active(self) -> list[Alert]:
        """Return the alerts that have not ended."""
        return [alert for alert in self.alerts.values() if alert.end is None]


def tag_of(subscription: Subscription, key: str) -> str:
    """Return a tag that is short enough for iOS, and names no entity to the push service."""
    return sha256(f"{subscription.id} {key}".encode()).hexdigest()[:32]


def delays_reached(alerts: Iterable[Alert]) -> tuple[int, ...]:
    """Return the `after` of all who have been told of some alerts since those began."""
    return tuple(sorted({0}.union(*(alert.escalated for alert in alerts))))
