"""What a watch says: the matches of one message, and its place in an alert's life."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
import time

from ..common.replies import count_fitting
from ..common.validators import to_number
from ..subscriptions.kinds import is_press
from ..subscriptions.models import Subscription
from .match import Match

# For one occurrence.
MAX_REMINDERS = 20
DIGEST_LINES = 10
_OTHERS_CHARACTERS = 4000
_MOST_UNLIKE = 20
# In an audience: whoever gets an alert's first message.
FIRST = "first"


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
    # The earlier matches that are worded otherwise: by `message`, or as they list other entities.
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
        before = (*earlier.matches, *self.unlike)
        kept = {gist_of(match): match for match in before if match.values or match.listed}
        kept.pop(gist_of(self.match), None)
        unlike = tuple(kept.values())[:_MOST_UNLIKE]
        return replace(self, count=self.count + earlier.count, since=earlier.since, unlike=unlike)


def gist_of(match: Match) -> str:
    """Return a text that is equal for two matches of an entity if they say the same."""
    # A reading or a press only updates the one before, but a caller's name is news.
    is_update = to_number(match.new) is not None or is_press(match.key, match.new)
    state = match.details.get("event_type") if is_update else match.new
    shown = match.values.get(""), match.values.get(match.key)
    return repr((state, shown, match.cause, sorted(match.listed)))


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

    def without(self, keys: set[str]) -> MatchBatch | None:
        """Return this without some entities, or None if no line is left."""
        items = [item for item in self.items if item.match.key not in keys]
        others = [item for item in self.others if item not in keys]
        gone = sum(item.count for item in self.items if item.match.key in keys)
        count = self.count - gone - (len(self.others) - len(others))
        return replace(self, items=items, count=count, others=others) if items else None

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
    # The first message to a recipient that `notify` names with `after`.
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
    # It tells of something with no end, so only a message with the same tag takes its place.
    is_momentary: bool = False


@dataclass(frozen=True, slots=True)
class Audience:
    """Which of a subscription's recipients a message is for."""

    # FIRST, and targets in `notify` whatever their `after`.
    targets: tuple[str, ...] = (FIRST,)
    # The ids of the users for whom `home` stands, wherever they are by now.
    at_home: tuple[str, ...] = ()

    def covers(self, other: Audience) -> bool:
        """Tell whether it has all who are in another."""
        return self | other == self

    def renamed(self, old_id: str, new_id: str) -> Audience:
        """Return this with a target under its new id."""
        targets = sorted(new_id if item == old_id else item for item in self.targets)
        return replace(self, targets=tuple(targets))

    def __or__(self, other: Audience) -> Audience:
        return Audience(
            tuple(sorted({*self.targets, *other.targets})),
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
