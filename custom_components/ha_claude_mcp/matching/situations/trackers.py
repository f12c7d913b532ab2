"""Keeps a tracker for each subscription on situations, and one gate for each `only_if` item."""

from collections.abc import Callable, Iterable
from functools import partial

from ...common.storage import StoredData
from ...home.conditions import Condition
from ...subscriptions.models import Subscription
from ..feed import Job
from ..watcher import Surroundings
from .decider import Onset
from .gate import Gate
from .index import probes_of_condition, probes_of_gate
from .readings import Reader, Readings
from .stored import memory_key
from .tracked import Moment, TrackedSubscription


class Trackers:
    """A tracker's memory outlasts a change of which entities its subscription names."""

    def __init__(
        self,
        surroundings: Surroundings,
        readings: Readings,
        *,
        make: Callable[[Subscription], TrackedSubscription],
        entity_ids: Callable[[], list[str]],
    ) -> None:
        self._surroundings = surroundings
        self._readings = readings
        self._make = make
        self._entity_ids = entity_ids
        self.by_id: dict[str, TrackedSubscription] = {}
        self.gates: dict[Condition, Gate] = {}
        self._users: dict[Gate, dict[TrackedSubscription, None]] = {}
        # What the last run saved for the subscriptions that have no tracker yet.
        self.saved: StoredData = {}

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return self.saved | {key: tracker.as_stored() for key, tracker in self.by_id.items()}

    def users_of(self, reader: Reader) -> Iterable[TrackedSubscription]:
        """Return the trackers that depend on a reader."""
        if isinstance(reader, Gate):
            return self._users[reader]
        return (reader,) if isinstance(reader, TrackedSubscription) else ()

    def update(self, subscriptions: list[Subscription], now: Moment) -> Job:
        """Make the trackers those of these subscriptions, and judge the new ones."""
        gone = dict(self.by_id)
        changed: list[TrackedSubscription] = []
        for subscription in subscriptions:
            tracker = self.by_id.get(subscription.id)
            # What is trouble depends on the priority too.
            is_as_urgent = tracker and tracker.subscription.priority == subscription.priority
            if tracker and is_as_urgent and tracker.subscription.has_same_conditions(subscription):
                del gone[subscription.id]
            elif tracker and tracker.key == memory_key(subscription):
                changed.append(gone.pop(subscription.id))
            else:
                tracker = self._add(subscription)
                changed.append(tracker)
            tracker.decider.subscription = subscription
            yield
        for key, tracker in gone.items():
            tracker.stop()
            if self.by_id[key] is tracker:
                del self.by_id[key]
        restored, self.saved = set(self.saved), {}
        if gone or changed or restored:
            self._surroundings.checkpoint.save_soon()
        if not (gone or changed):
            return
        yield from self._reindex(changed, list(gone.values()))
        for tracker in changed:
            yield from tracker.decide(now, Onset(is_unseen=tracker.subscription.id in restored))

    def show_all(self, readers: set[Reader]) -> Job:
        """Show readers all their entities, also those that they name or remember and that lack."""
        expected: set[str] = set()
        for reader in readers:
            if isinstance(reader, Gate):
                expected.update(*(item.selector.named_ids for item in reader.condition.operands))
            else:
                expected |= reader.subscription.entities.named_ids
            yield
        yield from self._readings.show_all((*self._entity_ids(), *expected), readers)

    def _add(self, subscription: Subscription) -> TrackedSubscription:
        tracker = self._make(subscription)
        if stored := self.saved.get(subscription.id):
            self._surroundings.checkpoint.restore(partial(_restore, tracker, stored))
        self.by_id[subscription.id] = tracker
        return tracker

    def _reindex(self, changed: list[TrackedSubscription], gone: list[TrackedSubscription]) -> Job:
        added: dict[Reader, list[Subscription]] = {}
        for tracker in (*changed, *gone):
            for gate in tracker.gates:
                self._users[gate].pop(tracker, None)
        for tracker in changed:
            subscription = tracker.subscription
            for condition in subscription.conditions:
                if condition not in self.gates:
                    gate = self.gates[condition] = Gate(condition)
                    added[gate] = probes_of_gate(condition)
                self._users.setdefault(self.gates[condition], {})[tracker] = None
            tracker.gates = [self.gates[condition] for condition in subscription.conditions]
            if tracker.decider.has_condition:
                added[tracker] = probes_of_condition(subscription)
            yield
        unused = [gate for gate, users in self._users.items() if not users]
        for gate in unused:
            del self._users[gate], self.gates[gate.condition]
        yield from self._readings.index.update(added, removed=[*changed, *gone, *unused])
        for tracker in changed:
            yield from self._forget_unselected(tracker)
        if added:
            yield from self.show_all(set(added))

    def _forget_unselected(self, tracker: TrackedSubscription) -> Job:
        selector, traits = tracker.subscription.entities, self._surroundings.membership.traits
        for entity_id in tracker.decider.entity_ids:
            # One that is not up yet may have no class to be selected by.
            is_absent = self._surroundings.hass.states.get(entity_id) is None
            may_return = is_absent and selector.needs_traits
            if selector.matches(entity_id, traits(entity_id)):
                tracker.renamed.discard(entity_id)
            elif not (may_return or entity_id in tracker.renamed):
                tracker.decider.forget(entity_id)
            yield


def _restore(tracker: TrackedSubscription, stored: StoredData, _whole: StoredData) -> None:
    tracker.restore(stored)
