"""What is known of each watched entity besides its state. All subscriptions share it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from homeassistant.core import State

from ..common.storage import StoredData
from ..home.conditions import GAP_STATES, attribute_as_state
from ..home.redact import contains_a_secret, holds_a_secret
from ..home.values import Reading, SavedReading, is_gap
from .change import Sighting

_MAX_REMOVED = 500


@dataclass(frozen=True, slots=True)
class LastSeen:
    """How an entity was when it went out of sight."""

    sighting: Sighting
    # Only for a gap: when it began, and what came before it.
    since: float = 0
    before_gap: Sighting | None = None

    def as_stored(self, attributes: Iterable[str]) -> StoredData:
        """Return the stored form, with only these attributes."""
        stored = _sighting_as_stored(self.sighting, attributes)
        if self.sighting.reading.state in GAP_STATES:
            stored["since"] = self.since
        if self.before_gap:
            stored["before_gap"] = _sighting_as_stored(self.before_gap, attributes)
        return stored

    @classmethod
    def from_stored(cls, stored: StoredData) -> LastSeen:
        """Read the stored form."""
        before_gap = stored.get("before_gap")
        return cls(
            sighting=_sighting_from_stored(stored),
            since=float(stored.get("since", 0)),
            before_gap=_sighting_from_stored(before_gap) if before_gap else None,
        )


class EntityMemory:
    """The values before drop-outs, and the entities that have not been seen yet."""

    def __init__(self, state_of: Callable[[str], State | None]) -> None:
        self._state_of = state_of
        self.generation = 0
        self.before_gap: dict[str, Sighting] = {}
        # Entities that have yet to come up after a start or a rename, and how they were before.
        self.awaited: dict[str, LastSeen | None] = {}
        self._removed: dict[str, None] = {}

    def entity_ids(self) -> list[str]:
        """Return the entities of which something is remembered."""
        return [*self.awaited, *self.before_gap]

    def last_seen(self, entity_id: str, state: State | None) -> LastSeen | None:
        """Return what there is to remember of an entity in a state."""
        if entity_id in self.awaited:
            return self.awaited[entity_id]
        before_gap = self.before_gap.get(entity_id) if is_gap(state) else None
        if state is not None:
            sighting = Sighting(state, self.generation)
            return LastSeen(sighting, state.last_changed_timestamp, before_gap)
        if before_gap is not None:
            return LastSeen(Sighting(SavedReading("", {}), self.generation), 0, before_gap)
        return None

    def knows_a_value(self, entity_id: str) -> bool:
        """Tell whether an entity that is away can be compared with anything when it returns."""
        if last_seen := self.awaited.get(entity_id):
            return bool(last_seen.before_gap) or not is_gap(last_seen.sighting.reading)
        return entity_id in self.before_gap

    def recall(self, entity_id: str, before_gap: Sighting) -> None:
        """Add the value before a drop-out, unless a later one is known by now."""
        if self.knows_a_value(entity_id):
            return
        if entity_id not in self.awaited:
            self.before_gap[entity_id] = before_gap
        elif last_seen := self.awaited[entity_id]:
            self.awaited[entity_id] = replace(last_seen, before_gap=before_gap)
        else:
            absent = Sighting(SavedReading("", {}), self.generation)
            self.awaited[entity_id] = LastSeen(absent, 0, before_gap)

    def as_stored(self, entity_id: str, attributes: Collection[str]) -> StoredData | None:
        """Return what the next run needs to know of an entity. A secret is never stored."""
        last_seen = self.last_seen(entity_id, self._state_of(entity_id))
        if last_seen is None:
            return None
        reading = (last_seen.before_gap or last_seen.sighting).reading
        if isinstance(reading, State) and holds_a_secret(reading):
            return None
        values = (reading.state, *(reading.attributes.get(name) for name in attributes))
        if any(contains_a_secret(attribute_as_state(value)) for value in values):
            return None
        return last_seen.as_stored(attributes)

    def note_presence(self, entity_id: str, reading: Reading | None) -> str | None:
        """Limit what is kept of removed entities, as some never return. Returns one to forget."""
        self._removed.pop(entity_id, None)
        if reading is None:
            self._removed[entity_id] = None
        if len(self._removed) <= _MAX_REMOVED:
            return None
        oldest = next(iter(self._removed))
        del self._removed[oldest]
        self.before_gap.pop(oldest, None)
        return oldest


def _sighting_as_stored(sighting: Sighting, attributes: Iterable[str]) -> StoredData:
    reading = sighting.reading
    stored: StoredData = {"state": reading.state, "generation": sighting.generation}
    for name in attributes:
        if (value := reading.attributes.get(name)) is not None:
            stored.setdefault("attributes", {})[name] = attribute_as_state(value)
    return stored


def _sighting_from_stored(stored: StoredData) -> Sighting:
    reading = SavedReading(str(stored["state"]), dict(stored.get("attributes", ())))
    return Sighting(reading, int(stored["generation"]), is_from_last_run=True)
