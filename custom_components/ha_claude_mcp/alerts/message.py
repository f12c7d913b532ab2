"""What a watch says: the matches of one message, and its place in an alert's life."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
import time

from ..common.replies import count_fitting
from ..common.validators import to_number
from ..subscriptions.models import Subscription
from .match import Match

# For one occurrence.
MAX_REMINDERS = 20
DIGEST_LINES = 10
_OTHERS_CHARACTERS = 4000
_MOST_UNLIKE = 20


@dataclass(frozen=True, slots=True)
class CountedMatch:
    """The latest match of one entity, and how many it stands for."""

    match: Match
    count: int
    since: float
    # The entity's value when a held-back match is sent, if that is another by then.
    current: str | None = None
    # What matched is over by then.
    has_ended: bool = False
    # The earlier matches that `message` words otherwise, such as other items of a list.
    unlike: tuple[Match, ...] = ()

    @classmethod
    def of(cls, match: Match) -> CountedMatch:
        """Count a single match."""
        return cls(match, count=1, since=match.time)

    @property
    def key(self) -> str:
        """Return the device or entity that the cooldown applies to."""
        return self.match.device_id or self.match.entity_id or ""

    def renamed(self, old_id: str, new_id: str) -> CountedMatch:
        """Return this with an entity under its new id."""
        unlike = tuple(match.renamed(old_id, new_id) for match in self.unlike)
        return replace(self, match=self.match.renamed(old_id, new_id), unlike=unlike)

    @property
    def matches(self) -> tuple[Match, ...]:
        """Return all that it keeps, oldest first."""
        return (*self.unlike, self.match)

    def merged_with(self, earlier: CountedMatch | None) -> CountedMatch:
        """Return this match with an earlier one's count added."""
        if earlier is None:
            return self
        kept = {_gist(match): match for match in (*earlier.matches, *self.unlike) if match.values}
        kept.pop(_gist(self.match), None)
        unlike = tuple(kept.values())[:_MOST_UNLIKE]
        return replace(self, count=self.count + earlier.count, since=earlier.since, unlike=unlike)


def _gist(match: Match) -> str:
    """Return what makes one match of an entity other news than the next."""
    # A reading only updates the one before, but a caller's name is news.
    state = match.new if to_number(match.new) is None else None
    return repr((state, match.values.get(""), match.values.get(match.key), match.cause))


@dataclass(frozen=True, slots=True)
class MatchBatch:
    """The matches that one message is about. `count` includes those that have no item."""

    items: list[CountedMatch]
    count: int
    # The entities of a digest that get no line of their own.
    others: list[str] = field(default_factory=list)
    # Whether it was held back to spare a phone's daily pushes.
    is_slowed: bool = False

    @classmethod
    def of(cls, item: CountedMatch) -> MatchBatch:
        """Return the batch of one entity."""
        return cls([item], item.count)

    def renamed(self, old_id: str, new_id: str) -> MatchBatch:
        """Return this with an entity under its new id."""
        items = [item.renamed(old_id, new_id) for item in self.items]
        others = [new_id if item == old_id else item for item in self.others]
        return replace(self, items=items, others=others)

    @property
    def is_digest(self) -> bool:
        """Tell whether this is about more than one entity."""
        return self.count > self.items[0].count

    @property
    def has_trouble(self) -> bool:
        """Tell whether any of this is trouble."""
        return any(item.match.is_trouble for item in self.items)

    @property
    def has_ended(self) -> bool:
        """Tell whether all of this is known to be over."""
        return not self.others and all(item.has_ended for item in self.items)

    @property
    def keys(self) -> set[str]:
        """Return the entities or devices that this is about."""
        return {*(item.key for item in self.items), *self.others}

    @property
    def first_match(self) -> Match:
        """Return the match that the message starts with."""
        return self.items[0].match


def gathered(items: list[CountedMatch], count: int) -> MatchBatch:
    """Return one message's batch, in which the first items have a line each."""
    others = [item.match.entity_id for item in items[DIGEST_LINES:] if item.match.entity_id]
    del others[count_fitting(others, _OTHERS_CHARACTERS) :]
    return MatchBatch(items[:DIGEST_LINES], count, others)


class Stage(StrEnum):
    """Which message of an alert's life this is."""

    ALERT = "alert"
    REMINDER = "reminder"
    # The first that those hear whom `notify` names with `after`.
    ESCALATION = "escalation"
    RESOLVED = "resolved"

    @property
    def is_repeat(self) -> bool:
        """Tell whether it says again what has been told, because nobody has pressed Done."""
        return self in (Stage.REMINDER, Stage.ESCALATION)


@dataclass(frozen=True, slots=True, kw_only=True)
class Occurrence:
    """One message's place in an alert's life."""

    stage: Stage
    # A later message with the same tag replaces this one on a phone.
    tag: str
    began: float
    # How many reminders have gone, counting this one.
    reminders: int = 0


@dataclass(frozen=True, slots=True)
class Audience:
    """Whom of a subscription's recipients a message is for."""

    # Those whose `after` is one of these.
    delays: tuple[int, ...] = (0,)
    # The ids of the users for whom `home` stands, wherever they are by now.
    at_home: tuple[str, ...] = ()

    def covers(self, other: Audience) -> bool:
        """Tell whether it has all who are in another."""
        return self | other == self

    def __or__(self, other: Audience) -> Audience:
        return Audience(
            tuple(sorted({*self.delays, *other.delays})),
            tuple(sorted({*self.at_home, *other.at_home})),
        )


FIRST_TOLD = Audience()


def _now() -> float:
    return time.time()


@dataclass(slots=True, eq=False)
class Message:
    """What a watch says, with its subscription as it was at the time."""

    subscription: Subscription
    batch: MatchBatch
    # None if the subscription has no reminders, no escalation and no all-clear.
    occurrence: Occurrence | None = None
    # When the same thing matched in the hours before.
    earlier: list[float] = field(default_factory=list)
    created_at: float = field(default_factory=_now)
    audience: Audience = FIRST_TOLD

    @property
    def is_critical(self) -> bool:
        """Tell whether its subscription is, or it tells of a hazard that rings by default."""
        rings = any(item.match.rings and not item.has_ended for item in self.batch.items)
        return self.subscription.is_critical or (rings and self.subscription.rings_for_hazards)

    @property
    def stage(self) -> Stage:
        """Return which message of an alert's life this is."""
        return self.occurrence.stage if self.occurrence else Stage.ALERT
