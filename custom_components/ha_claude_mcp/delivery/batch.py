"""The matches that one message is about."""

from dataclasses import dataclass, field, replace

from ..common.storage import StoredData
from ..matching.match import Match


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

    @classmethod
    def of(cls, match: Match) -> CountedMatch:
        """Count a single match."""
        return cls(match, count=1, since=match.time)

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {
            "match": self.match.as_stored(),
            "count": self.count,
            "since": self.since,
            "current": self.current,
        } | ({"has_ended": True} if self.has_ended else {})

    @classmethod
    def from_stored(cls, stored: StoredData) -> CountedMatch:
        """Read the stored form."""
        return cls(
            match=Match.from_stored(stored["match"]),
            count=stored["count"],
            since=stored["since"],
            current=stored.get("current"),
            has_ended=stored.get("has_ended", False),
        )

    @property
    def key(self) -> str:
        """Return the device or entity that the cooldown applies to."""
        return self.match.device_id or self.match.entity_id or ""

    def merged_with(self, earlier: CountedMatch | None) -> CountedMatch:
        """Return this match with an earlier one's count added."""
        if earlier is None:
            return self
        return replace(self, count=self.count + earlier.count, since=earlier.since)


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

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {
            "items": [item.as_stored() for item in self.items],
            "count": self.count,
            "others": list(self.others),
            "is_slowed": self.is_slowed,
        }

    @classmethod
    def from_stored(cls, stored: StoredData) -> MatchBatch:
        """Read the stored form."""
        return cls(
            items=[CountedMatch.from_stored(item) for item in stored["items"]],
            count=stored["count"],
            others=stored["others"],
            is_slowed=stored.get("is_slowed", False),
        )

    def renamed(self, old_id: str, new_id: str) -> MatchBatch:
        """Return this with an entity under its new id."""
        items = [
            replace(item, match=replace(item.match, entity_id=new_id))
            if item.match.entity_id == old_id
            else item
            for item in self.items
        ]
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
