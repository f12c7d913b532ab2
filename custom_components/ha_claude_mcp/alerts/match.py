"""An event that matched a subscription."""

from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from ..common.codec import NOT_STORED
from ..home.cause import Cause
from .briefing import Briefing

# What led to an event: each of our messages on the way, as its subscription and what it told.
type Chain = tuple[tuple[str, ...], ...]


# The event type of a sample that is about nothing.
NO_EVENT = "test"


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
    # The onset of a hazard, which is critical though its subscription has no priority.
    rings: bool = False
    notice: Notice | None = None
    # For a check or a briefing that is made late: when it was due.
    due_at: float | None = None
    # The unit of `new`, if that is a figure that was measured.
    unit: str | None = None
    # What `message` shows, as it was then. By entity id: attributes, and the state under "".
    # Under no id, the event's data by its path. Empty only if there is no `message`.
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    # Only for the loop guard.
    chain: Chain = field(default=(), metadata=NOT_STORED)

    @property
    def key(self) -> str:
        """Return its entity's id, which is its alert's key. It is empty with no single entity."""
        return self.entity_id or ""

    @property
    def subjects(self) -> list[str]:
        """Return whom it is about: its entity, those that it lists, or those of `only_if`."""
        return [self.entity_id] if self.entity_id else list(self.listed or self.alongside)

    def renamed(self, old_id: str, new_id: str) -> Match:
        """Return this with an entity under its new id, in any role."""
        if old_id not in (self.entity_id, *self.listed, *self.alongside, *self.values):
            return self
        new = {old_id: new_id}
        return replace(
            self,
            entity_id=new.get(self.key, self.entity_id),
            listed={new.get(key, key): value for key, value in self.listed.items()},
            alongside={new.get(key, key): value for key, value in self.alongside.items()},
            values={new.get(key, key): value for key, value in self.values.items()},
        )
