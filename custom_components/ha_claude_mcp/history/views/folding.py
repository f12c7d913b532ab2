"""Folds a timeline's chatter, and then as much more as it takes to fit a page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from homeassistant.core import State

from ...home.listing import Listing
from ...home.words import read_name
from .happenings import Happening, Topic

# So many entries of one entity, none further than this from the last, are chatter.
BURST_ENTRIES = 10
BURST_PAUSE_SECONDS = 600
# About what a reply holds, and the least that is left to entries that may fold.
PAGE_ROWS = 90
_LEAST_ROWS = 30
# Bounds the memory. Far more than a page, so what folds early would fold anyway.
_MOST_HELD_ROWS = 4000
_IMPORTANT_DOMAINS = ("alarm_control_panel", "lock", "person", "siren", "valve")
# Beside openings and dangers.
_IMPORTANT_CLASSES = ("doorbell", "lock", "tamper")
_IMPORTANT_WORDS = frozenset({"door", "doorbell", "garage", "leak", "lock", "smoke", "window"})


@dataclass(frozen=True, slots=True, kw_only=True)
class Fold:
    """Many entries as one row."""

    time: float
    # An entity's id, or the selector of a kind of entity.
    subject: str
    topic: Topic
    count: int
    until: float
    last_state: str
    # None if the subject is one entity.
    entities: int | None = None


def is_important(listing: Listing) -> bool:
    """Tell whether an entity guards the house, so that none of its changes may be folded."""
    thing = listing.thing
    if listing.domain not in ("binary_sensor", "cover", "event"):
        return listing.domain in _IMPORTANT_DOMAINS
    if listing.class_meant:
        return thing.is_opening or thing.is_danger or listing.device_class in _IMPORTANT_CLASSES
    return not _IMPORTANT_WORDS.isdisjoint(read_name(listing.name).meanings)


def kind_selector(entity_id: str, state: State | None) -> str:
    """Return the selector of the entities that are like this one."""
    domain = f"domain:{entity_id.partition('.')[0]}"
    device_class = state.attributes.get("device_class") if state else None
    return f"{domain} & class:{str(device_class)[:40]}" if device_class else domain


@dataclass(slots=True)
class _Track:
    """One entity's entries of one topic."""

    whole: Fold
    count: int = 0
    # None once they are all one row.
    rows: list[Happening | Fold] | None = field(default_factory=list)
    # The first entries of the latest burst, how many it has, and its last.
    burst: list[Happening] = field(default_factory=list)
    burst_count: int = 0
    last: Happening | None = None

    def add(self, entry: Happening) -> None:
        if self.last and entry.time - self.last.time > BURST_PAUSE_SECONDS:
            self.end_burst()
        self.count += 1
        self.last = entry
        if self.rows is not None:
            self.burst_count += 1
            if self.burst_count < BURST_ENTRIES:
                self.burst.append(entry)

    def end_burst(self) -> None:
        if self.rows is not None and self.burst_count >= BURST_ENTRIES:
            self.rows.append(self._fold(self.burst[0].time, self.burst_count))
        elif self.rows is not None:
            self.rows += self.burst
        self.burst, self.burst_count = [], 0

    def fold_all(self) -> None:
        self.rows = None
        self.end_burst()

    @property
    def size(self) -> int:
        return 1 if self.rows is None else len(self.rows) + len(self.burst)

    def as_one(self) -> Fold:
        return self._fold(self.whole.time, self.count)

    def _fold(self, start: float, count: int) -> Fold:
        assert self.last
        until, state = self.last.time, self.last.state
        return replace(self.whole, time=start, count=count, until=until, last_state=state)


class Folder:
    """Takes each entity's entries in order, and gives rows in none."""

    def __init__(self, kinds: Mapping[str, str]) -> None:
        """`kinds` has a selector for each entity that may be folded further than its bursts."""
        self._kinds = kinds
        self._tracks: dict[tuple[str, Topic], _Track] = {}
        self._added = 0

    def add(self, entry: Happening) -> Iterator[Happening | Fold]:
        """Take an entry, and yield the rows that can no longer change."""
        key = (entry.entity_id, entry.topic)
        if (track := self._tracks.get(key)) is None:
            track = self._tracks[key] = _Track(_fold_of(entry))
        track.add(entry)
        if track.rows and entry.entity_id not in self._kinds:
            yield from track.rows
            track.rows.clear()
        self._added += 1
        if self._added % _MOST_HELD_ROWS == 0:
            _fold_largest(self._loose_tracks(), room=_MOST_HELD_ROWS)

    def finish(self, *, other_rows: int) -> Iterator[Happening | Fold]:
        """Yield the remaining rows, folded to leave room for the page's other rows."""
        for track in self._tracks.values():
            track.end_burst()
            if track.whole.subject not in self._kinds:
                other_rows += track.size
                yield from track.rows or ()
        room = max(_LEAST_ROWS, PAGE_ROWS - other_rows)
        kinds: dict[tuple[str, Topic], list[_Track]] = defaultdict(list)
        for track in self._loose_tracks():
            kinds[self._kinds[track.whole.subject], track.whole.topic].append(track)
        # Only when a row for each entity is too much do whole kinds fold, the largest first.
        needed = sum(map(len, kinds.values()))
        tracks: list[_Track] = []
        for (selector, _), alike in sorted(kinds.items(), key=lambda item: -len(item[1])):
            if needed > room and len(alike) > 1:
                yield _fold_kind(selector, alike)
                needed -= len(alike)
                room -= 1
            else:
                tracks += alike
        _fold_largest(tracks, room=room)
        for track in tracks:
            yield from [track.as_one()] if track.rows is None else track.rows

    def _loose_tracks(self) -> list[_Track]:
        return [track for track in self._tracks.values() if track.whole.subject in self._kinds]


def _fold_of(entry: Happening) -> Fold:
    return Fold(
        time=entry.time,
        subject=entry.entity_id,
        topic=entry.topic,
        count=1,
        until=entry.time,
        last_state=entry.state,
    )


def _fold_largest(tracks: list[_Track], *, room: int) -> None:
    excess = sum(track.size for track in tracks) - room
    for track in sorted(tracks, key=lambda track: -track.size):
        if excess <= 0 or track.size <= 1:
            return
        excess -= track.size - 1
        track.fold_all()


def _fold_kind(selector: str, tracks: list[_Track]) -> Fold:
    folds = [track.as_one() for track in tracks]
    return replace(
        max(folds, key=lambda fold: fold.until),
        time=min(fold.time for fold in folds),
        subject=selector,
        count=sum(fold.count for fold in folds),
        entities=len(folds),
    )
