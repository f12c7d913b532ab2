"""What a policy keeps: each alert, with what is still owed of it, and all that waits."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from hashlib import sha256
from operator import or_

from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import Record, Subscription
from ..subscriptions.recipients import Recipient
from .health import Health
from .limits import Limits
from .match import Match
from .message import FIRST, FIRST_TOLD, MAX_REMINDERS, Audience, CountedMatch, MatchBatch, gist_of
from .once_per import Period

# The key in the tag of a message about several entities.
SEVERAL = "several"
# A position jumps at the edge of a zone, so an end this short is none.
_WOBBLE_SECONDS = 60
_POSITIONS = ("person.", "device_tracker.", "zone.")
# For so long after an escalation that nobody has answered, the same again goes to its recipients.
_CALLED_SECONDS = 900
_MOST_SHARED_TAGS = 5


@dataclass(slots=True, kw_only=True, eq=False)
class Alert:
    """One occurrence, from its match until there is nothing more to say of it."""

    match: Match
    tag: str
    # A timestamp. The other times are steady.
    began: float
    # It has no end of its own, as a press has none, and is active until someone presses Done.
    is_momentary: bool = False
    # What tells a momentary one from others of its entity or device that say something else.
    variant: str = ""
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
    # The same for messages with something momentary in them, each of which has its own tag.
    shared_tags: tuple[str, ...] = ()
    is_acknowledged: bool = False
    reminders: int = 0
    # From when `after` counts, the target of each step that has been taken, and when the last was.
    escalates_from: float | None = None
    escalated: tuple[str, ...] = ()
    escalated_at: float | None = None
    snoozed_until: float = 0
    # Set while its all-clear waits.
    end: Match | None = None
    ended_at: float = 0
    # A momentary one that is owed nothing more stays so long, as its last message may be retried.
    kept_until: float | None = None

    @property
    def key(self) -> str:
        """Return its key among the alerts. For a lasting alert, that is its entity's id."""
        return key_of(self.match, self.variant)

    @property
    def is_untold(self) -> bool:
        """Tell whether no message has told of it yet. One with its tag is of an earlier alert."""
        return (self.waits_as is not None or self.is_muted) and not self.reminders

    @property
    def is_told_or_waiting(self) -> bool:
        """Tell whether its message has gone, or is held back in the limiter."""
        return self.told_at is not None or self.waits_as is not None

    @property
    def is_unanswered(self) -> bool:
        """Tell whether it is active, and nobody has pressed Done."""
        return self.end is None and self.kept_until is None and not self.is_acknowledged

    def take_over(self, earlier: Alert, now: float) -> None:
        """Carry on what is owed of the alert that this one replaces."""
        if earlier.told_at is not None and not earlier.is_momentary:
            # No all-clear has gone, so one is still owed.
            self.told_at, self.is_gathered = earlier.told_at, earlier.is_gathered
            self.told = earlier.told
        has_called = (
            earlier.escalated_at is not None and now < earlier.escalated_at + _CALLED_SECONDS
        )
        is_open = earlier.is_momentary and has_called and not earlier.is_acknowledged
        if is_open or (earlier.is_unanswered and earlier.escalates_from is not None):
            # A second press of a panic button must not put help off.
            self.escalates_from, self.escalated = earlier.escalates_from, earlier.escalated
            self.told, self.snoozed_until = earlier.told, earlier.snoozed_until
            self.escalated_at, self.shared_tags = earlier.escalated_at, earlier.shared_tags

    def forget_earlier(self) -> None:
        """Drop the escalation that it has taken over, since that alert has been answered."""
        self.escalates_from, self.escalated, self.escalated_at = None, (), None

    def rename(self, old_id: str, new_id: str) -> None:
        """Follow an entity or a target to its new id."""
        self.match = self.match.renamed(old_id, new_id)
        self.end = self.end and self.end.renamed(old_id, new_id)
        self.waits_as = new_id if self.waits_as == old_id else self.waits_as
        self.told = self.told.renamed(old_id, new_id)
        self.escalated = tuple(new_id if item == old_id else item for item in self.escalated)

    def wobble_seconds(self, subscription: Subscription) -> float:
        """Return how long its end must last before it is believed."""
        is_position = any(item.startswith(_POSITIONS) for item in (self.key, *self.match.listed))
        return min(_WOBBLE_SECONDS, subscription.cooldown) if is_position else 0

    def settles_at(self, subscription: Subscription) -> float:
        """Return when its end is believed."""
        return self.ended_at + self.wobble_seconds(subscription)

    def is_reminded(self, subscription: Subscription) -> bool:
        """Tell whether a reminder is still owed."""
        can_be = not self.is_momentary or subscription.kind is TriggerKind.REMINDER
        has_more = bool(subscription.repeat_seconds) and self.reminders < MAX_REMINDERS
        return can_be and has_more and self.is_unanswered

    def steps_left(self, subscription: Subscription) -> list[Recipient]:
        """Return the recipients with `after` that are still to be told, soonest first."""
        taken, left = Counter(self.escalated), []
        for item in sorted(subscription.recipients, key=lambda item: item.after):
            # A target may have several steps, and an edit may have changed their times.
            if item.after and taken[item.target]:
                taken[item.target] -= 1
            elif item.after:
                left.append(item)
        return left if self.is_unanswered else []

    def escalations(self, subscription: Subscription) -> dict[Recipient, float]:
        """Return when each remaining step is due. It is empty until the alert has been told."""
        if (start := self.escalates_from) is None:
            return {}
        steps = self.steps_left(subscription)
        return {step: max(start + step.after, self.snoozed_until) for step in steps}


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


def key_of(match: Match, variant: str) -> str:
    """Return the key of a match's alert."""
    return f"{CountedMatch.of(match).key} {variant}" if variant else match.key


def variant_of(match: Match) -> str:
    """Return a hash of what a momentary match says, so that different news gets its own alert."""
    news = gist_of(match), match.details, match.briefing and match.briefing.end
    return sha256(repr(news).encode()).hexdigest()[:16]


def share_tag(subscription: Subscription, alerts: list[Alert]) -> str:
    """Return the tag of a message about several things, whose buttons apply to some alerts."""
    if not any(alert.is_momentary for alert in alerts):
        for alert in alerts:
            alert.is_gathered = True
        return tag_of(subscription, SEVERAL)
    tag = tag_of(subscription, repr(sorted(alert.key for alert in alerts)))
    for alert in alerts:
        if tag not in alert.shared_tags:
            alert.shared_tags = (*alert.shared_tags, tag)[-_MOST_SHARED_TAGS:]
    return tag


def all_told(alerts: Iterable[Alert]) -> Audience:
    """Return all who have had a message about any of some alerts."""
    return reduce(or_, (alert.told for alert in alerts))


def targets_reached(alerts: Iterable[Alert]) -> tuple[str, ...]:
    """Return the targets of some alerts' first message, and of their escalations so far."""
    return tuple(sorted({FIRST}.union(*(alert.escalated for alert in alerts))))
