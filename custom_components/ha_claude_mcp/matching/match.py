"""An event that matched a subscription."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from ..common.storage import StoredData
from ..home.cause import Cause
from .briefing import Briefing

# What led to an event: each of our messages on the way, as its subscription and what it told.
type Chain = tuple[tuple[str, ...], ...]


class Notice(StrEnum):
    """A message on what a subscription could not see, and not on its condition."""

    # A check was not made at `due_at`, and its condition does not hold now.
    MISSED = auto()
    # The entities in `listed` have had no value since `time`.
    OFFLINE = auto()


@dataclass(frozen=True, slots=True)
class Match:
    """The facts of one match. It is stored while its message waits."""

    time: float
    event_type: str
    entity_id: str | None = None
    old: str | None = None
    new: str | None = None
    details: dict[str, str] = field(default_factory=dict)
    # Set when an event names a device and no entity, as a remote's does.
    device_id: str | None = None
    # It began while Home Assistant was not looking, so `time` is only when it was found.
    began_unseen: bool = False
    cause: Cause | None = None
    # By entity id, the values that met the condition: in a check, or a situation of all entities.
    listed: dict[str, str] = field(default_factory=dict)
    # The same for the entities that made `only_if` true, such as the windows that are open.
    alongside: dict[str, str] = field(default_factory=dict)
    briefing: Briefing | None = None
    is_trouble: bool = False
    notice: Notice | None = None
    # For a check or a briefing that is made late: when it was due.
    due_at: float | None = None
    # Only for the loop guard, so it is not stored.
    chain: Chain = ()

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {
            "time": self.time,
            "event_type": self.event_type,
            "entity_id": self.entity_id,
            "old": self.old,
            "new": self.new,
            "details": dict(self.details),
            "device_id": self.device_id,
            "began_unseen": self.began_unseen,
            "cause": self.cause.as_stored() if self.cause else None,
            "listed": dict(self.listed),
            "alongside": dict(self.alongside),
            "is_trouble": self.is_trouble,
            "notice": self.notice and self.notice.value,
            "due_at": self.due_at,
        } | ({"briefing": self.briefing.as_stored()} if self.briefing else {})

    @classmethod
    def from_stored(cls, stored: StoredData) -> Match:
        """Read the stored form."""
        return cls(
            time=stored["time"],
            event_type=stored["event_type"],
            entity_id=stored["entity_id"],
            old=stored["old"],
            new=stored["new"],
            details=stored["details"],
            device_id=stored["device_id"],
            began_unseen=stored.get("began_unseen", False),
            cause=Cause.from_stored(stored.get("cause")),
            listed=stored.get("listed", {}),
            alongside=stored.get("alongside", {}),
            briefing=Briefing.from_stored(stored["briefing"]) if "briefing" in stored else None,
            is_trouble=stored.get("is_trouble", False),
            notice=Notice(stored["notice"]) if stored.get("notice") else None,
            due_at=stored.get("due_at"),
        )
