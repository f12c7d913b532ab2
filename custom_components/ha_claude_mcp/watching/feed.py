"""The one feed of observations. It is given changes, live or recorded, and shows them to watches.

A method that returns watches has only shown them something. Its caller then has them decide, so
that all that happens in one instant is seen before any of it is judged.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from ..common.clock import Moment
from ..home.conditions import GAP_STATES
from ..home.evidence import clues_in
from ..home.traits import HIDDEN, Traits
from ..home.values import Reading, is_gap, is_secret_in
from ..subscriptions.kinds import PRESSED_DOMAINS
from .index import Entry, Index, Route
from .memory import Memory
from .observation import UNKNOWN_ORIGIN, Home, Observation, Origin
from .watch import Watch

_MAX_ENTITIES = 50_000

# Watches that have been shown something, with how that came about.
type Watches = dict[Watch, Origin]


class Feed:
    """Knows who observes each entity, and what came before each change."""

    def __init__(self, home: Home, on_seen: Callable[[str], None] = lambda _: None) -> None:
        self.index = Index()
        self.memory = Memory(home)
        self._home = home
        # Is told each entity whose last known value may have changed.
        self._on_seen = on_seen
        # As of the changes that have been taken in, which in a storm is behind the home.
        self._traits: dict[str, Traits] = {}
        # The ids that renames have vacated, until their states are removed, with the new ids.
        self._leaving: dict[str, str] = {}

    def route_of(self, entity_id: str) -> Route:
        """Return all that observe an entity."""
        if (route := self.index.known.get(entity_id)) is None:
            route = self.index.known[entity_id] = self.index.find(entity_id, self.traits(entity_id))
        return route

    def traits(self, entity_id: str) -> Traits:
        """Return the traits that an entity is routed by."""
        if entity_id not in self._traits:
            if len(self._traits) >= _MAX_ENTITIES:
                self._forget_traits(next(iter(self._traits)))
            self._traits[entity_id] = self._home.traits(entity_id)
        return self._traits[entity_id]

    def concerns(self, entity_id: str, old: Reading | None, new: Reading | None) -> bool:
        """Tell whether a change needs a closer look. This runs for every one."""
        route = self.index.known.get(entity_id)
        if route is None or old is None or new is None:
            return True
        if old.attributes is not new.attributes and clues_in(old) != clues_in(new):
            return True
        if old.state in GAP_STATES or new.state in GAP_STATES:
            return route.is_followed
        for sieve in route.sieves:  # noqa: SIM110  A generator would cost more than the test.
            if sieve.passes(entity_id, old, new):
                return True
        return False

    def put(self, watch: Watch) -> None:
        """Follow what a watch observes now. `look` then shows it that."""
        if not self.index:
            # Nothing listened to states, so a change of class may have passed unseen.
            self._traits.clear()
            self.index.known.clear()
        self.index.put(watch, watch.observers)

    def change(
        self,
        entity_id: str,
        old: Reading | None,
        new: Reading | None,
        now: Moment,
        origin: Origin = UNKNOWN_ORIGIN,
    ) -> Watches:
        """Take a change. It may also bring an entity into filters, or out of them."""
        if new_id := self._leaving.pop(entity_id, None):
            if old and not self.memory.is_awaited(new_id):
                self.memory.expect(new_id, old, now)
                self._on_seen(new_id)
            if new is None:
                return {}
        is_regrouped = old is None or (new is not None and clues_in(old) != clues_in(new))
        touched, joined = self._reroute(entity_id) if is_regrouped else ({}, [])
        observation = Observation(entity_id=entity_id, now=now, old=old, new=new, origin=origin)
        touched = dict.fromkeys(touched, origin) | self._take(observation)
        if joined and is_gap(new) and old is not None:
            self._look_up(entity_id)
        return touched

    def regroup(self, entity_id: str, now: Moment) -> Watches:
        """Follow an entity whose area, labels or exposure may have changed."""
        touched, joined = self._reroute(entity_id)
        if joined and self._home.reading(entity_id):
            touched |= self._look(entity_id, joined, now)
        return touched

    def look(
        self, watches: Collection[Watch], entity_ids: Iterable[str], now: Moment
    ) -> Iterator[Watches]:
        """Show some watches all their entities, one at each step, and drop those they have lost.

        An awaited entity that is up is news to other watches too, which are then yielded.
        """
        entity_ids = dict.fromkeys((*entity_ids, *self.memory.entity_ids))
        for watch in watches:
            for observer in watch.observers:
                if interest := observer.interest:
                    entity_ids |= dict.fromkeys(interest.selector.named_ids)
                    entity_ids |= dict.fromkeys(observer.entity_ids)
                    yield from self._forget_unselected(Entry(watch, observer, interest))
            yield {}
        for entity_id in entity_ids:
            route = self.route_of(entity_id)
            touched = {}
            entries = [entry for entry in route.entries if entry.watch in watches]
            if not route.is_followed:
                self.memory.forget(entity_id)
            elif entries or not route.entries:
                touched = self._look(entity_id, entries, now)
            yield {watch: touched[watch] for watch in touched if watch not in watches}

    def look_at(self, entity_id: str, now: Moment) -> Watches:
        """Show an entity as it is to all that observe it."""
        return self._look(entity_id, self.route_of(entity_id).entries, now)

    def recall(self, entity_id: str, before_gap: Reading, now: Moment) -> Watches:
        """Take from the recorder how an entity was before it dropped out."""
        if is_secret_in(entity_id, new := self._home.reading(entity_id), before_gap):
            return {}
        if is_gap(new):
            self.memory.recall(entity_id, before_gap)
            self._on_seen(entity_id)
            return {}
        observation = Observation(
            entity_id=entity_id,
            now=now,
            new=new,
            before_gap=before_gap,
            is_snapshot=True,
            is_recalled=True,
        )
        return _show(observation, self.route_of(entity_id).entries)

    def rename(self, old_id: str, new_id: str, now: Moment, *, is_live: bool) -> None:
        """Await an entity under its new id. The removal of its old state is then no drop-out."""
        self.memory.rename(old_id, new_id)
        self._leaving.pop(new_id, None)
        self._forget_traits(new_id)
        if is_live and old_id in self._traits:
            # One edit can both rename an entity and move it, which `regroup` then finds.
            self._traits[new_id] = self._traits[old_id]
        self._forget_traits(old_id)
        if is_live and self.route_of(new_id).is_followed:
            # If its state is gone already, the event of its removal comes next, and has it.
            self._leaving[old_id] = new_id
            if reading := self._home.reading(old_id):
                self.memory.expect(new_id, reading, now)
        self._on_seen(old_id)
        self._on_seen(new_id)

    def expect_rename(self, old_id: str, new_id: str) -> None:
        """Route an entity whose rename is still to be taken, and which core knows by its new id."""
        traits = self.traits(new_id)
        self._forget_traits(old_id)
        self._traits[old_id] = traits

    def remove(self, entity_id: str) -> Watches:
        """Forget an entity that is gone for good."""
        touched = _withdraw(entity_id, self.route_of(entity_id).entries)
        self.memory.forget(entity_id)
        self._forget_traits(entity_id)
        self._on_seen(entity_id)
        return touched

    def _take(self, change: Observation) -> Watches:
        entity_id, route = change.entity_id, self.route_of(change.entity_id)
        if not route.is_followed:
            self.memory.forget(entity_id)
            return {}
        observation, surplus = self.memory.change(change, route.attributes)
        touched = _show(observation, route.entries)
        self._on_seen(entity_id)
        return touched | self.remove(surplus) if surplus else touched

    def _look(self, entity_id: str, entries: Iterable[Entry], now: Moment) -> Watches:
        reading = self._home.reading(entity_id)
        is_starting = self._home.start_up_ends is not None
        if self.memory.is_awaited(entity_id) or (is_starting and is_gap(reading)):
            found = Observation(entity_id=entity_id, now=now, old=reading, new=reading)
            touched = self._take(found)
        else:
            touched = _show(self.memory.look(entity_id, now), entries)
            self._on_seen(entity_id)
        self._look_up(entity_id)
        return touched

    def _look_up(self, entity_id: str) -> None:
        if entity_id.startswith(PRESSED_DOMAINS) or not self.memory.lacks_a_value(entity_id):
            return
        if any(entry.interest.needs_recall for entry in self.route_of(entity_id).entries):
            self._home.look_up(entity_id)

    def _reroute(self, entity_id: str) -> tuple[Watches, list[Entry]]:
        """Route an entity by its present traits. Returns whom it has left, and whom it joins."""
        before = self.route_of(entity_id)
        self._forget_traits(entity_id)
        after = self.route_of(entity_id)
        if after is before:
            return {}, []
        earlier, later = ({id(it.observer): it for it in r.entries} for r in (before, after))
        touched = _withdraw(entity_id, (it for key, it in earlier.items() if key not in later))
        if not after.is_followed:
            self.memory.forget(entity_id)
            self._on_seen(entity_id)
        joined = [entry for key, entry in later.items() if key not in earlier]
        # A value from before it left, or none from when it joined, would mislead after a crash.
        for watch in (*touched, *(entry.watch for entry in joined)):
            watch.saver.save_soon()
        return touched, joined

    def _forget_unselected(self, entry: Entry) -> Iterator[Watches]:
        selector = entry.interest.selector
        for entity_id in list(entry.observer.entity_ids):
            traits = self.traits(entity_id)
            # One that is not up yet may have no class to be selected by.
            is_absent = self._home.reading(entity_id) is None
            may_return = is_absent and selector.needs_traits and self._home.start_up_ends
            if HIDDEN in traits or not (may_return or selector.matches(entity_id, traits)):
                _withdraw(entity_id, [entry])
            yield {}

    def _forget_traits(self, entity_id: str) -> None:
        self._traits.pop(entity_id, None)
        self.index.known.pop(entity_id, None)


def _show(observation: Observation, entries: Iterable[Entry]) -> Watches:
    is_from_last_run = observation.origin.is_unseen or observation.is_before_gap_saved
    touched: Watches = {}
    for watch, observer, interest in entries:
        shown = observation
        if is_from_last_run and not watch.trusts_last_run:
            shown = _without_last_run(observation, interest.attribute)
        with watch.at_work():
            observer.observe(shown)
        touched[watch] = shown.origin
    return touched


def _without_last_run(observation: Observation, attribute: str | None) -> Observation:
    """Return an observation for a watch that did not see what the last run saved."""
    before_gap = observation.before_gap
    # What was saved for other subscriptions lacks this one's attribute.
    if before_gap and attribute and attribute not in before_gap.attributes:
        before_gap = None
    if not observation.origin.is_unseen:
        return replace(observation, before_gap=before_gap, is_before_gap_saved=False)
    origin = replace(observation.origin, is_unseen=False)
    return replace(observation, old=None, before_gap=before_gap, origin=origin, is_snapshot=True)


def _withdraw(entity_id: str, entries: Iterable[Entry]) -> Watches:
    touched: Watches = {}
    for watch, observer, _ in entries:
        with watch.at_work():
            observer.forget(entity_id)
        touched[watch] = UNKNOWN_ORIGIN
    return touched
