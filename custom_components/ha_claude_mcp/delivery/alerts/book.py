"""What is remembered of one subscription's alerts. Time is an argument."""

from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
import math

from ...alerts.limits import RateLimiter
from ...alerts.match import Match
from ...alerts.message import MAX_REMINDERS, MatchBatch
from ...common.codec import decode, encode
from ...common.storage import StoredData
from ...home.selector import Selector
from ...home.traits import Traits
from ...subscriptions.models import Subscription
from ...subscriptions.triggers import SituationTrigger

# Beyond these, a match is still told, but is not followed to its end.
MAX_ALERTS = 2000
# A position jumps at the edge of a zone, so an end this short is none.
_WOBBLE_SECONDS = 60
_POSITIONS = ("person.", "device_tracker.", "zone.")


def tag_of(subscription: Subscription, key: str) -> str:
    """Return a tag that is short enough for iOS, and names no entity to the push service."""
    return sha256(f"{subscription.id} {key}".encode()).hexdigest()[:32]


def goes_stale(subscription: Subscription, match: Match) -> bool:
    """Tell whether a match is not worth telling once it is over: "run the dishwasher now"."""
    is_situation = isinstance(subscription.trigger, SituationTrigger)
    return is_situation and not (match.is_trouble or subscription.once)


@dataclass(slots=True, kw_only=True, eq=False)
class Alert:
    """One occurrence, from its match until there is nothing more to say of it."""

    match: Match
    tag: str
    # A timestamp. The other times are on the queue's clock.
    began: float
    # It began during a snooze, and the queue has not had it.
    is_muted: bool = False
    # Its key in the rate limiter, while its message is held back there.
    waits_as: str | None = None
    # When it was last in a message. None until then.
    told_at: float | None = None
    # It has been in a message about several entities, whose buttons then apply to it.
    is_gathered: bool = False
    is_acknowledged: bool = False
    reminders: int = 0
    snoozed_until: float = 0
    # Set while its all-clear waits.
    end: Match | None = None
    # When it last ended.
    ended_at: float = -math.inf

    @property
    def key(self) -> str:
        """Return its entity, or nothing for a situation of no one entity."""
        return self.match.entity_id or ""

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {
            "match": encode(self.match),
            "tag": self.tag,
            "began": self.began,
            "is_muted": self.is_muted,
            "waits_as": self.waits_as,
            "told_at": self.told_at,
            "is_gathered": self.is_gathered,
            "is_acknowledged": self.is_acknowledged,
            "reminders": self.reminders,
            "snoozed_until": self.snoozed_until,
            "end": encode(self.end) if self.end else None,
        } | ({"ended_at": self.ended_at} if math.isfinite(self.ended_at) else {})

    @classmethod
    def from_stored(cls, stored: StoredData) -> Alert:
        """Read the stored form."""
        return cls(
            match=decode(Match, stored["match"]),
            tag=stored["tag"],
            began=stored["began"],
            is_muted=stored["is_muted"],
            waits_as=stored["waits_as"],
            told_at=stored["told_at"],
            is_gathered=stored["is_gathered"],
            is_acknowledged=stored["is_acknowledged"],
            reminders=stored["reminders"],
            snoozed_until=stored["snoozed_until"],
            end=decode(Match, stored["end"]) if stored["end"] else None,
            ended_at=stored.get("ended_at", -math.inf),
        )


@dataclass(slots=True, kw_only=True, eq=False)
class AlertBook:
    """One subscription's alerts and snooze, and when each next message is due."""

    subscription: Subscription
    # The `memory_key` of the conditions that the alerts are of. Following a rename adds one.
    conditions: list[str]
    alerts: dict[str, Alert] = field(default_factory=dict)
    snoozed_until: float | None = None
    # The notices that wait for the snooze to end. Before format 1.3, a `once`'s match did.
    held: list[Match] = field(default_factory=list)
    reminded_at: float = 0
    # By key, when the latest all-clear went.
    cleared_at: dict[str, float] = field(default_factory=dict)

    @property
    def active(self) -> list[Alert]:
        """Return the alerts that have not ended."""
        return [alert for alert in self.alerts.values() if alert.end is None]

    @property
    def has_life(self) -> bool:
        """Tell whether an alert is followed by other messages."""
        return bool(self.subscription.repeat_seconds or self.subscription.notify_resolved)

    @property
    def gathered_tag(self) -> str:
        """Return the tag of a message about several entities."""
        return tag_of(self.subscription, "several")

    def tagged(self, tag: str | None) -> list[Alert]:
        """Return the active alerts that a message was about. With no tag, all."""
        if tag == self.gathered_tag:
            return [alert for alert in self.active if alert.is_gathered]
        return [alert for alert in self.active if tag in (None, alert.tag)]

    def wobble_seconds(self, match: Match) -> float:
        """Return for how long the end of a match may still turn out to be none."""
        entity_ids = (match.entity_id or "", *match.listed)
        is_position = any(item.startswith(_POSITIONS) for item in entity_ids)
        return min(_WOBBLE_SECONDS, self.subscription.cooldown) if is_position else 0

    def resume(self, match: Match, now: float) -> bool:
        """Let an alert go on if a match only undoes its end, and tell whether it does."""
        alert = self.alerts.get(match.entity_id or "")
        if alert is None or alert.match.new != match.new or not self.wobble_seconds(match):
            return False
        if now - self.subscription.for_seconds >= self._settles_at(alert):
            return False
        if alert.told_at is None and alert.waits_as is None:
            return False
        alert.end = None
        return True

    def _settles_at(self, alert: Alert) -> float:
        return alert.ended_at + self.wobble_seconds(alert.match)

    def begin(self, match: Match) -> Alert | None:
        """Start an occurrence. Returns None if there are too many."""
        key = match.entity_id or ""
        earlier = self.alerts.get(key)
        if earlier is None and len(self.alerts) >= MAX_ALERTS:
            return None
        alert = self.alerts[key] = Alert(
            match=match,
            tag=earlier.tag if earlier else tag_of(self.subscription, key),
            began=match.time - self.subscription.for_seconds,
        )
        if earlier and earlier.told_at is not None:
            # No all-clear has gone, so one is still owed.
            alert.told_at = earlier.told_at
            alert.is_gathered = earlier.is_gathered
        return alert

    def note_told(self, batch: MatchBatch, limiter: RateLimiter, now: float) -> list[Alert]:
        """Mark the alerts in a message of matches as told, and return them."""
        key = batch.items[0].key
        named = None if batch.is_digest else self.alerts.get(key)
        told = [
            alert
            for alert in ([named] if named else self.alerts.values())
            if alert.waits_as is not None and not limiter.is_waiting(alert.waits_as)
            if batch.is_digest or alert.waits_as == key
        ]
        for alert in told:
            alert.waits_as = None
            alert.told_at = now
            alert.is_gathered |= batch.is_digest
        return told

    def note_reminded(self, alerts: list[Alert], now: float) -> None:
        """Count one reminder of some alerts."""
        self.reminded_at = now
        for alert in alerts:
            alert.reminders += 1
            alert.told_at = now
            alert.is_gathered |= len(alerts) > 1

    def note_cleared(self, alerts: list[Alert], limiter: RateLimiter, now: float) -> None:
        """Forget the alerts whose all-clear goes."""
        for alert in alerts:
            del self.alerts[alert.key]
            self.cleared_at[alert.key] = now
            # An all-clear must not stand while a new alert waits.
            limiter.end_cooldown(alert.key)

    def drop_finished(self, limiter: RateLimiter, now: float) -> float | None:
        """Forget what has ended and needs no message, and old cooldowns. Returns when to again."""
        unsettled = []
        for key, alert in list(self.alerts.items()):
            if alert.end is None:
                continue
            if alert.waits_as is not None and goes_stale(self.subscription, alert.match):
                limiter.withdraw(alert.waits_as)
                alert.waits_as = None
            is_told = alert.told_at is not None or alert.waits_as is not None
            if is_told and self.subscription.notify_resolved:
                continue
            if is_told and now < self._settles_at(alert):
                unsettled.append(self._settles_at(alert))
            else:
                del self.alerts[key]
        since = now - self.subscription.cooldown
        self.cleared_at = {key: sent for key, sent in self.cleared_at.items() if sent > since}
        return min(unsettled, default=None)

    def drop_left_out(self, selector: Selector, traits_of: Callable[[str], Traits]) -> None:
        """Forget the alerts of the entities that its filter takes, and a new one does not."""
        for key in list(filter(None, self.alerts)):
            traits = traits_of(key)
            # One that neither takes has been renamed, and the filter has yet to follow.
            if self.subscription.entities.matches(key, traits) and not selector.matches(
                key, traits
            ):
                del self.alerts[key]

    def all_clears_due(self) -> dict[Alert, float]:
        """Return when each all-clear may go: after its alert, and one in each cooldown."""
        cooldown = self.subscription.cooldown
        return {
            alert: max(self.cleared_at.get(key, -cooldown) + cooldown, self._settles_at(alert))
            for key, alert in self.alerts.items()
            if alert.end and alert.waits_as is None and self.subscription.notify_resolved
        }

    def reminders_due(self) -> dict[Alert, float]:
        """Return when each reminder may go. One message in each interval gathers them."""
        if not (interval := self.subscription.repeat_seconds):
            return {}
        return {
            alert: max(alert.told_at + interval, self.reminded_at + interval, alert.snoozed_until)
            for alert in self.active
            if alert.told_at is not None
            and not alert.is_acknowledged
            and alert.reminders < MAX_REMINDERS
        }

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {
            "conditions": list(self.conditions),
            "alerts": [alert.as_stored() for alert in self.alerts.values()],
            "snoozed_until": self.snoozed_until,
            "held": [encode(match) for match in self.held],
            "reminded_at": self.reminded_at,
            "cleared_at": dict(self.cleared_at),
        }

    @classmethod
    def from_stored(cls, subscription: Subscription, stored: StoredData) -> AlertBook:
        """Read the stored form."""
        held = stored.get("held", [stored.get("only_match")])
        return cls(
            subscription=subscription,
            conditions=list(stored["conditions"]),
            alerts={alert.key: alert for alert in map(Alert.from_stored, stored["alerts"])},
            snoozed_until=stored["snoozed_until"],
            held=[decode(Match, match) for match in held if match],
            reminded_at=stored["reminded_at"],
            cleared_at=dict(stored["cleared_at"]),
        )
