"""A message that is being sent, with all that is needed to resume after a restart."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
import time

from ..alerts.message import Audience, MatchBatch, Message, Occurrence, Stage
from ..common.codec import decode, encode
from ..common.storage import StoredData
from ..common.text import Joined, Text, pack_values, unpack_values
from ..subscriptions.models import Subscription
from ..subscriptions.schema import KNOWN_KEYS
from ..wording.message import LATE_SECONDS

SENT = "sent"
SENDING = "sending"
FAILED = "failed: "
# The target took the message, but would not tell of a failure.
HANDED_OVER = "handed over"
# Stands for the phones of all people, before a reader from whom any person is hidden.
_PEOPLE = "people"

# Each target of a message, with the person for whom it was looked up, if any.
type Route = dict[str, str | None]


@dataclass(slots=True, eq=False, kw_only=True)
class Notification(Message):
    """A message, and how far it has got."""

    # For each target: SENDING, SENT, HANDED_OVER, or FAILED and the cause.
    delivery: dict[str, str]
    # The targets that are still being tried, which some that have failed are.
    waiting: list[str]
    # On the monotonic clock, and moved on by the time that Home Assistant was off.
    tried_since: float
    # The members of each notify group, which take its place in `delivery`.
    groups: dict[str, list[str]] = field(default_factory=dict)
    # The targets that were looked up for a person, and for whom. They can tell who was at home.
    personal: dict[str, str] = field(default_factory=dict)
    is_test: bool = False
    # It was given up because it is no longer true, or another message says it. Not stored.
    is_outdated: bool = False
    text: str | None = None
    written_by: str | None = None
    # Why the writer, whose turn it was, gave no text.
    writer_error: str | None = None
    inbox_id: int | None = None
    errors: list[str] = field(default_factory=list)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @classmethod
    def of(cls, message: Message, route: Route) -> Notification:
        """Return a message that is yet to be written."""
        notification = cls(
            message.subscription,
            message.batch,
            message.occurrence,
            message.earlier,
            message.created_at,
            message.audience,
            delivery={},
            waiting=[],
            tried_since=time.monotonic(),
        )
        notification.add_targets(route)
        return notification

    @property
    def has_failed(self) -> bool:
        """Tell whether any target has not been reached."""
        return any(outcome.startswith(FAILED) for outcome in self.delivery.values())

    @property
    def seconds_tried(self) -> float:
        """Return for how long this has been under way while Home Assistant ran."""
        return time.monotonic() - self.tried_since

    @property
    def time(self) -> float:
        """Return when what it says was so. A reminder is about its own time."""
        return self.created_at if self.stage.is_repeat else self.batch.first_match.time

    @property
    def is_urgent(self) -> bool:
        """Tell whether this is of trouble, or of a critical subscription."""
        return self.is_critical or self.batch.has_trouble

    @property
    def awaits_done(self) -> bool:
        """Tell whether reminders or an escalation follow this, unless somebody says Done."""
        is_followed_up = self.subscription.repeat_seconds or self.subscription.escalates
        return bool(self.occurrence and is_followed_up) and self.stage is not Stage.RESOLVED

    @property
    def outcomes(self) -> dict[str, str]:
        """Return each target's outcome. A group has that of its worst member."""
        outcomes = dict(self.delivery)
        for group, members in self.groups.items():
            of_members = (self.delivery.get(member, SENDING) for member in members)
            outcomes[group] = min(of_members, key=_success, default=HANDED_OVER)
        return outcomes

    @property
    def retrying(self) -> list[str]:
        """Return the targets that have failed, and are still being tried."""
        return [target for target in self.waiting if self.delivery[target] != SENDING]

    def is_late(self, now: float) -> bool:
        """Tell whether this has waited so long that its text may mislead."""
        return now - self.created_at >= LATE_SECONDS

    def is_answered(self) -> bool:
        """Tell whether every target has an outcome, if only a failure so far."""
        return SENDING not in self.delivery.values()

    def is_finished(self) -> bool:
        """Tell whether no target is tried any more."""
        return not self.waiting

    def replace_group(self, group: str, members: list[str]) -> list[str]:
        """Put a group's members in its place. Returns those that were not targets already."""
        self.remove_target(group)
        self.groups[group] = members
        return self.add_targets(dict.fromkeys(members))

    def remove_target(self, target: str) -> None:
        """Forget a target that others stand in for."""
        del self.delivery[target]
        self.waiting.remove(target)

    def add_targets(self, route: Route) -> list[str]:
        """Add the targets that this does not have yet, and return them."""
        added = [target for target in route if target not in self.delivery]
        self.delivery |= dict.fromkeys(added, SENDING)
        self.waiting += added
        self.personal |= {target: person for target in added if (person := route[target])}
        return added

    async def async_wait_until(self, is_met: Callable[[], bool], seconds: float | None) -> None:
        """Wait for a change that meets a condition, or until the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not is_met():
                    self.changed.clear()
                    await self.changed.wait()

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {
            "record": _needed_to_send(self.subscription),
            "bundle": encode(self.batch),
            "delivery": dict(self.delivery),
            "translatable": pack_values(self.delivery),
            "waiting": list(self.waiting),
            "created_at": self.created_at,
            "seconds_tried": self.seconds_tried,
            "groups": dict(self.groups),
            "personal": dict(self.personal),
            "audience": encode(self.audience),
            "earlier": list(self.earlier),
            "occurrence": encode(self.occurrence) if self.occurrence else None,
            "is_test": self.is_test,
            "text": self.text,
            "written_by": self.written_by,
            "writer_error": self.writer_error,
            "inbox_id": self.inbox_id,
            "errors": list(self.errors),
        }

    @classmethod
    def from_stored(cls, stored: StoredData) -> Notification:
        """Read the stored form."""
        batch = decode(MatchBatch, stored["bundle"])
        delivery = stored["delivery"] | unpack_values(stored.get("translatable", {}))
        occurrence = stored.get("occurrence")
        sending = [target for target in delivery if delivery[target] == SENDING]
        return cls(
            subscription=Subscription.from_record(stored["record"]),
            batch=batch,
            delivery=delivery,
            waiting=list(stored.get("waiting", sending)),
            created_at=stored.get("created_at", batch.first_match.time),
            tried_since=time.monotonic() - stored.get("seconds_tried", 0),
            groups=stored.get("groups", {}),
            personal=dict(stored.get("personal", {})),
            audience=decode(Audience, stored.get("audience", {})),
            earlier=stored["earlier"],
            occurrence=decode(Occurrence, occurrence) if occurrence else None,
            is_test=stored["is_test"],
            text=stored["text"],
            written_by=stored["written_by"],
            writer_error=stored.get("writer_error"),
            inbox_id=stored["inbox_id"],
            errors=stored["errors"],
        )


def failure_cause(outcome: str) -> str:
    """Return what follows FAILED in an outcome, still translatable."""
    return outcome.parts[-1] if isinstance(outcome, Joined) else outcome.removeprefix(FAILED)


def without_people(outcomes: dict[str, str], personal: Collection[str]) -> dict[str, str]:
    """Return outcomes in which people's phones have one together, with no cause of a failure."""
    shown = {target: outcome for target, outcome in outcomes.items() if target not in personal}
    if theirs := [outcomes[target] for target in personal if target in outcomes]:
        worst = min(theirs, key=_success)
        shown[_PEOPLE] = FAILED + Text("delivery.withheld") if worst.startswith(FAILED) else worst
    return shown


def _success(outcome: str) -> int:
    return {SENDING: 1, HANDED_OVER: 2, SENT: 3}.get(outcome, 0)


def _needed_to_send(subscription: Subscription) -> StoredData:
    """Return a subscription's stored form without its filter and unknown keys, which can be big."""
    keys = KNOWN_KEYS - {"entityFilter"}
    return {key: value for key, value in subscription.record.items() if key in keys}
