"""A state change as a matcher sees it, and the values that entities had before a drop-out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from homeassistant.core import Event

from ..home.conditions import GAP_STATES
from ..home.values import Reading, SavedReading, is_gap, value_of

# The generation of a reading that is known only from the recorder.
UNSEEN = -1


class Sighting(NamedTuple):
    """A reading, and who saw it."""

    reading: Reading
    # Each new set of matchers starts a generation. Those of a later one did not see the reading.
    generation: int
    is_from_last_run: bool = False


@dataclass(slots=True, kw_only=True)
class Change:
    """One state change. A gap is a time in which an entity is unavailable, unknown or removed."""

    entity_id: str
    old: Reading | None
    new: Reading | None
    time: float
    # The same moment on a clock that never steps. Holds are timed by it.
    tick: float
    old_since: float
    before_gap: Sighting | None = None
    is_own: bool = False
    # Found by comparing with what the last run saved.
    is_unseen: bool = False
    # Set when the change was seen as it happened.
    event: Event[Any] | None = None


def before_gap_after(change: Change, attributes: Iterable[str], generation: int) -> Sighting | None:
    """Return the `before_gap` of an entity's next change, given the attributes that are watched."""
    old, earlier = change.old, change.before_gap
    if not is_gap(change.new):
        return None
    if old is None:
        return earlier
    if old.state not in GAP_STATES:
        return Sighting(old, generation, change.is_unseen)
    # An entity whose state is unknown can still have attributes.
    if any(value_of(old, attribute) not in GAP_STATES for attribute in attributes):
        state = earlier.reading.state if earlier else old.state
        return Sighting(SavedReading(state, old.attributes), generation, change.is_unseen)
    return earlier
