"""What the companion app gets beside the text: how loud, which picture, tag, tap and buttons."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
import hashlib

from homeassistant.core import split_entity_id
from homeassistant.helpers.json import json_bytes

from ..alerts.message import Stage
from ..common.text import Reader
from ..subscriptions.models import PRIORITIES
from .groups import Payload, with_defaults
from .notification import Notification

# A push holds 4 kB in all, and the push service adds keys of its own.
MAX_PAYLOAD_BYTES = 3700
_LAST_LINE_BYTES = 400
_IOS_PUSH: dict[str, Payload] = {
    "low": {"interruption-level": "passive", "sound": "none"},
    "high": {"interruption-level": "time-sensitive"},
    "critical": {
        "interruption-level": "critical",
        "sound": {"name": "default", "critical": 1, "volume": 1.0},
    },
}


@dataclass(frozen=True, slots=True, kw_only=True)
class PushDetails:
    """How a phone is to show a message, whichever system it runs."""

    priority: str
    tag: str
    # Whether the tag ties this to the other messages of an alert.
    is_of_occurrence: bool = False
    opens: str | None = None
    camera: str | None = None
    actions: tuple[Payload, ...] = ()

    @classmethod
    def of(cls, notifications: list[Notification]) -> PushDetails:
        """Return the details, without buttons, of some messages that go as one push."""
        first = notifications[0]
        if len(notifications) > 1:
            return cls(
                priority=max(map(_priority_of, notifications), key=PRIORITIES.index),
                tag=_digest(*map(message_key, notifications)),
            )
        camera = None if first.batch.first_match.notice else first.subscription.camera
        return cls(
            priority=_priority_of(first),
            tag=occurrence_key(first) or message_key(first),
            is_of_occurrence=first.occurrence is not None,
            opens=camera or _only_entity(first),
            camera=camera,
        )

    def as_data(self, *, is_apple: bool, language: str, from_group: Payload) -> Payload:
        """Return the app's `data`. A group's own gives way only to what the subscription asks."""
        asked = self._for_ios() if is_apple else self._for_android(language)
        if self.is_of_occurrence:
            asked["tag"] = self.tag
        if self.camera:
            # The app fetches this with its own login, so the address needs no token.
            asked["image"] = f"/api/{split_entity_id(self.camera)[0]}_proxy/{self.camera}"
        if self.actions:
            asked["actions"] = list(self.actions)
        return with_defaults(with_defaults(asked, from_group), self._usual(is_apple=is_apple))

    def _usual(self, *, is_apple: bool) -> Payload:
        data = {"tag": self.tag}
        if self.opens and is_apple:
            data["url"] = f"/?more-info-entity-id={self.opens}"
        elif self.opens:
            data["clickAction"] = f"entityId:{self.opens}"
        if not is_apple and self.priority != "low":
            # No `ttl: 0`: that would let the push be dropped while the phone is offline.
            data["priority"] = "high"
        return data

    def _for_ios(self) -> Payload:
        data: Payload = {}
        if push := _IOS_PUSH.get(self.priority):
            data["push"] = dict(push)
        if self.camera and self.camera.startswith("camera."):
            # A long press then shows the live stream.
            data["entity_id"] = self.camera
        return data

    def _for_android(self, language: str) -> Payload:
        # A channel keeps its first importance, so each priority needs its own.
        match self.priority:
            case "low":
                return {"channel": Reader(language).say("phone.quiet_channel"), "importance": "low"}
            case "high":
                channel = Reader(language).say("phone.urgent_channel")
                return {"channel": channel, "importance": "high", "priority": "high"}
            case "critical":
                return {"channel": "alarm_stream", "importance": "high", "priority": "high"}
        return {}


def occurrence_key(notification: Notification) -> str | None:
    """Return what an alert shares with its reminders and its all-clear."""
    occurrence = notification.occurrence
    return tag_key(notification.subscription.id, occurrence.tag) if occurrence else None


def tag_key(subscription_id: str, tag: str) -> str:
    """Return what a phone and the sidebar know an alert by."""
    return _digest(subscription_id, tag)


def message_key(notification: Notification) -> str:
    """Return what tells a message from every other, and stays the same when it is sent again."""
    return _digest(
        notification.subscription.id,
        notification.created_at,
        occurrence_key(notification),
        notification.text,
    )


def fit(payload: Payload, escape: Callable[[str], str] = str) -> Payload:
    """Escape a message, and shorten it until the push service takes it. A short last line stays."""
    whole = payload | {"message": escape(payload["message"])}
    if len(json_bytes(whole)) <= MAX_PAYLOAD_BYTES:
        return whole
    body, _, last_line = payload["message"].rpartition("\n")
    ending = f"…\n{last_line}"
    if not body or len(escape(last_line).encode()) > _LAST_LINE_BYTES:
        body, ending = payload["message"], "…"

    def cut_to(length: int) -> Payload:
        return payload | {"message": escape(body[:length] + ending)}

    lengths = range(1, len(body))
    return cut_to(
        bisect_right(lengths, MAX_PAYLOAD_BYTES, key=lambda n: len(json_bytes(cut_to(n))))
    )


def _priority_of(notification: Notification) -> str:
    priority = "critical" if notification.is_critical else notification.subscription.priority
    occurrence = notification.occurrence
    if occurrence and occurrence.stage is Stage.RESOLVED and priority != "low":
        return "normal"
    # Only a danger that may still be there wakes the house.
    if priority == "critical" and (
        notification.batch.first_match.notice or notification.batch.has_ended
    ):
        return "high"
    return priority


def _only_entity(notification: Notification) -> str | None:
    if notification.batch.is_digest:
        return None
    match = notification.batch.first_match
    if match.entity_id is None and len(match.listed) == 1:
        return next(iter(match.listed))
    return match.entity_id


def _digest(*parts: object) -> str:
    """Return a key that names nothing, and fits the 64 bytes that Apple allows a tag."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
