"""One alert: what matched, whom that has been told, and what is still owed."""

from dataclasses import dataclass

from ..subscriptions.kinds import Kind
from ..subscriptions.models import Subscription
from .match import Match
from .message import FIRST_TOLD, MAX_REMINDERS, Audience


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
