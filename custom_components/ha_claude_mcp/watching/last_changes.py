"""`last_changed` in `only_if`. Core's own starts again at each restart and drop-out."""

from dataclasses import dataclass
from datetime import UTC, datetime

from homeassistant.core import State

from ..common.checkpoint import Saver
from ..common.renaming import rename_key
from ..home.conditions import GAP_STATES
from ..home.values import NO_VALUE, Value
from .observation import Observation

# A crash may forget changes that are this share of a condition's span later than the one saved.
_UNSAVED_SHARE = 0.1
_LEAST_UNSAVED_SECONDS = 60


@dataclass(frozen=True, slots=True)
class LastChange:
    """An entity's state, and the timestamp since which it has had it."""

    state: str
    since: float

    @property
    def value(self) -> Value:
        """Return the time as a condition reads it."""
        return Value(datetime.fromtimestamp(self.since, UTC).isoformat())


class LastChanges:
    """Knows when the entities of one watch last had another state."""

    def __init__(self, known: dict[str, LastChange], saver: Saver) -> None:
        self.known = known
        self._saver = saver
        self._saved_since: dict[str, float] = {}
        # The observation that was the latest change, and what it took the place of.
        self._latest: tuple[Observation | None, LastChange | None] = (None, None)

    def take(self, observation: Observation, span: float) -> Value:
        """Take an observation, and return the time of its entity's last change."""
        entity_id, new = observation.entity_id, observation.new
        if new is None or new.state in GAP_STATES:
            return NO_VALUE
        state, last = observation.redacted(new.state), self.known.get(entity_id)
        if last is None or last.state != state:
            since = new.last_changed_timestamp if isinstance(new, State) else observation.now.wall
            self._latest = observation, last
            last = self.known[entity_id] = LastChange(state, since)
            slack = max(_LEAST_UNSAVED_SECONDS, abs(span) * _UNSAVED_SHARE)
            if since > self._saved_since.get(entity_id, 0) + slack:
                self._saved_since[entity_id] = since
                self._saver.save_soon()
            else:
                self._saver.save_later()
        return last.value

    def replaced(self, observation: Observation) -> LastChange | None:
        """Return the change before an observation that has just been taken, if that was one."""
        latest, before = self._latest
        return before if latest is observation else None

    def rename(self, old_id: str, new_id: str) -> None:
        """Follow an entity to its new id."""
        rename_key(self.known, old_id, new_id)
