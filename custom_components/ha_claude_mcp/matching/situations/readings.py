"""Shows the home's states to the situations, gates and checks that read them."""

from collections.abc import Callable, Iterable

from homeassistant.core import State

from ...common.storage import StoredData
from ...home.membership import class_in
from ...home.redact import holds_a_secret
from ...home.traits import Traits
from ...home.values import ValueReader, is_gap
from ..checks.held import HeldCheck
from ..feed import Job
from ..watcher import Surroundings
from .gate import Gate
from .index import ReaderIndex
from .tracked import TrackedSubscription

type Reader = TrackedSubscription | Gate | HeldCheck


class Readings:
    """Hides what is not exposed, and the gaps of entities that have not come up yet."""

    def __init__(self, surroundings: Surroundings, state_of: Callable[[str], State | None]) -> None:
        self._surroundings = surroundings
        self._state_of = state_of
        self.index: ReaderIndex[Reader] = ReaderIndex(surroundings.membership.traits)
        # With their classes, the entities that are judged together. A start-up waits for them.
        self._members: dict[str, str | None] = {}

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return dict(self._members)

    def restore(self, stored: StoredData) -> None:
        """Expect the entities of the last run, also those with no state yet."""
        self._members = dict(stored)
        for entity_id, device_class in self._members.items():
            if device_class and self._surroundings.hass.states.get(entity_id) is None:
                self._surroundings.membership.recall_class(entity_id, device_class)

    def show_all(self, entity_ids: Iterable[str], readers: set[Reader]) -> Job:
        """Show some readers the present state of each entity that they select."""
        is_starting = self._surroundings.start_up.is_under_way
        for entity_id in dict.fromkeys((*entity_ids, *self._members)):
            state = self._state_of(entity_id)
            selecting = self.index.readers_of(entity_id)
            if not selecting or (state is None and not is_starting):
                self._members.pop(entity_id, None)
            for reader in selecting:
                if reader in readers:
                    self.show(reader, entity_id, state)
            yield

    def show(
        self, reader: Reader, entity_id: str, state: State | None, old: State | None = None
    ) -> None:
        """Show a reader one entity's state, and the one before if this is a change."""
        if state and not self._surroundings.is_visible(entity_id):
            self.withdraw(reader, entity_id)
            return
        if isinstance(reader, HeldCheck):
            reader.see(entity_id, state)
            return
        if is_gap(state) and is_gap(old) and self._surroundings.start_up.is_under_way:
            state = None
        traits = self.index.router.traits_of(entity_id)
        if isinstance(reader, Gate):
            self._show_gate(reader, entity_id, traits, state)
        else:
            is_telling = old is not None and not is_gap(old) and not holds_a_secret(old)
            reader.decider.see(entity_id, state, old if is_telling else None)
        is_joint = isinstance(reader, Gate) or reader.decider.joint
        if is_joint and state and entity_id not in self._members:
            self._members[entity_id] = class_in(traits)
            self._surroundings.checkpoint.save_soon()

    def withdraw(self, reader: Reader, entity_id: str) -> None:
        """Take an entity away from a reader that may no longer see it."""
        if isinstance(reader, HeldCheck):
            reader.forget(entity_id)
            return
        if isinstance(reader, TrackedSubscription):
            reader.decider.forget(entity_id)
            return
        reader.remove(entity_id)
        if (other := reader.condition.other) and other.entity_id == entity_id:
            reader.set_right(self._reader(other.attribute).of_state(None))

    def _show_gate(self, gate: Gate, entity_id: str, traits: Traits, state: State | None) -> None:
        left, other = gate.condition.left, gate.condition.other
        if other and other.selector.matches(entity_id, traits):
            gate.set_right(self._reader(other.attribute).of_state(state))
        is_secret = state is not None and not left.entity_id and holds_a_secret(state)
        if left.selector.matches(entity_id, traits) and not is_secret:
            gate.set_left(entity_id, self._reader(left.attribute).of_state(state))

    def _reader(self, attribute: str | None) -> ValueReader:
        return ValueReader(attribute, self._surroundings.hass.config.units.temperature_unit)
