"""The `for_seconds` waits of one subscription, timed by a clock that never steps."""

from collections.abc import Iterator
from dataclasses import dataclass
import heapq

from ..alerts.match import Match


@dataclass(slots=True)
class Hold:
    """A match that waits until its condition has lasted long enough."""

    match: Match
    began: float
    # While its entity is in a gap, a hold neither ends nor completes.
    is_paused: bool = False


class Holds:
    """At most one hold for each entity."""

    def __init__(self) -> None:
        self._by_entity: dict[str, Hold] = {}
        # A heap. Entries of holds that have ended or are paused are skipped when they surface.
        self._oldest_first: list[tuple[float, str]] = []

    def __iter__(self) -> Iterator[Hold]:
        return iter(self._by_entity.values())

    def __len__(self) -> int:
        return len(self._by_entity)

    def get(self, entity_id: str) -> Hold | None:
        """Return an entity's hold."""
        return self._by_entity.get(entity_id)

    def put(self, entity_id: str, hold: Hold) -> None:
        """Set an entity's hold."""
        self._by_entity[entity_id] = hold
        heapq.heappush(self._oldest_first, (hold.began, entity_id))
        if len(self._oldest_first) > 2 * len(self._by_entity) + 16:
            self._oldest_first = sorted((item.began, key) for key, item in self._by_entity.items())

    def end(self, entity_id: str) -> Hold | None:
        """Remove an entity's hold, and return it."""
        return self._by_entity.pop(entity_id, None)

    def resume(self, entity_id: str) -> None:
        """Let a paused hold complete."""
        hold = self._by_entity.get(entity_id)
        if hold and hold.is_paused:
            hold.is_paused = False
            self.put(entity_id, hold)

    def oldest(self) -> Hold | None:
        """Return the hold that began first, of those that are not paused."""
        while self._oldest_first:
            began, entity_id = self._oldest_first[0]
            hold = self._by_entity.get(entity_id)
            if hold and hold.began == began and not hold.is_paused:
                return hold
            heapq.heappop(self._oldest_first)
        return None
