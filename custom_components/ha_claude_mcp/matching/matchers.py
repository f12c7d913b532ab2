"""Keeps one matcher for each subscription on states, through edits, renames and restarts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..home.traits import Traits
from ..subscriptions.models import Subscription
from .feed import Job
from .hold_timers import HoldTimers
from .memory import EntityMemory
from .restore import SavedMemory
from .routing import Router
from .state import StateMatcher
from .stored import fingerprint
from .tracker import StateTracker

# Given a subscription, an old id, a new one and its traits, it returns the fields to change.
type ChangesForRename = Callable[[Subscription, str, str, Traits], Mapping[str, Any]]

_MAX_RENAMED_IDS = 1000


class Matchers:
    """A matcher, and so its memory, lasts as long as its subscription's conditions."""

    def __init__(
        self,
        *,
        router: Router,
        memory: EntityMemory,
        holds: HoldTimers,
        saved: SavedMemory,
        tracker: StateTracker,
        entity_ids: Callable[[], list[str]],
    ) -> None:
        self._router = router
        self._memory = memory
        self._holds = holds
        self._saved = saved
        self._tracker = tracker
        self._entity_ids = entity_ids
        self.by_id: dict[str, StateMatcher] = {}
        self._fingerprints: dict[StateMatcher, str] = {}
        # A matcher follows a rename before the store does. These are the versions it has left.
        self._outdated: dict[StateMatcher, list[Subscription]] = {}
        self._vacated_ids: dict[str, None] = {}

    def restore(self, subscriptions: list[Subscription]) -> Job:
        """Bring back the matchers of the last run, and await all their entities."""
        for restored in self._saved.restore(subscriptions):
            if restored:
                subscription, saved = restored
                matcher = self._add(subscription, saved.generation)
                for hold in saved.holds:
                    entity_id = str(hold.match.entity_id)
                    matcher.holds.put(entity_id, hold)
                    self._holds.follow(matcher, entity_id)
                    yield
            yield
        yield from self._router.update(added=self.by_id.values(), removed=())
        for entity_id in (*self._entity_ids(), *self._holds.by_entity):
            self._memory.awaited.setdefault(entity_id, None)

    def publish(self) -> None:
        """Let the present matchers be saved."""
        self._saved.set_matchers(dict(self._fingerprints))

    def update(self, subscriptions: list[Subscription]) -> Job:
        """Make the matchers those of these subscriptions."""
        gone = dict(self.by_id)
        new: dict[StateMatcher, None] = {}
        rerouted = []
        now_critical = set()
        for subscription in subscriptions:
            matcher = self.by_id.get(subscription.id)
            if matcher and subscription.priority == "critical" != matcher.subscription.priority:
                now_critical.add(matcher)
            if matcher and self._carries_on(matcher, subscription):
                del gone[subscription.id]
            elif matcher and self._only_adds_vacated_ids(matcher.subscription, subscription):
                del gone[subscription.id]
                self._set_subscription(matcher, subscription)
                rerouted.append(matcher)
            else:
                new[self._add(subscription, self._memory.generation + 1)] = None
            yield
        yield from self.look_again(now_critical - set(gone.values()))
        if not (gone or new or rerouted):
            self._saved.request_save(only_first=True)
            return
        self._memory.generation += bool(new)
        for matcher in gone.values():
            self._remove(matcher)
            yield
        yield from self._router.update(added=[*new, *rerouted], removed=[*gone.values(), *rerouted])
        yield from self._tracker.forget_unwatched()
        if new:
            named = (item for matcher in new for item in matcher.subscription.entities.named_ids)
            entity_ids = dict.fromkeys((*self._entity_ids(), *named))
            yield from self._tracker.find_first_values(new, list(entity_ids))
        self.publish()
        self._saved.request_save()

    def look_again(self, matchers: Iterable[StateMatcher]) -> Job:
        """Have some matchers look for trouble."""
        if chosen := set(matchers):
            entity_ids = dict.fromkeys((*self._entity_ids(), *self._memory.awaited))
            yield from self._tracker.look_again(chosen, list(entity_ids))

    def rename(
        self, old_id: str, new_id: str, traits: Traits, changes_for_rename: ChangesForRename
    ) -> Job:
        """Make the matchers follow a rename, as the store soon will."""
        self._vacated_ids[old_id] = None
        if len(self._vacated_ids) > _MAX_RENAMED_IDS:
            del self._vacated_ids[next(iter(self._vacated_ids))]
        changed = []
        for matcher in self.by_id.values():
            subscription = matcher.subscription
            if changes := changes_for_rename(subscription, old_id, new_id, traits):
                fields: dict[str, Any] = {
                    name: tuple(value) if isinstance(value, list) else value
                    for name, value in changes.items()
                }
                self._outdated.setdefault(matcher, []).append(subscription)
                self._set_subscription(matcher, replace(subscription, **fields))
                changed.append(matcher)
            yield
        if changed:
            yield from self._router.update(added=changed, removed=changed)
            self.publish()
            self._saved.request_save()

    def _carries_on(self, matcher: StateMatcher, subscription: Subscription) -> bool:
        """Tell whether the conditions are the matcher's, or will be when the store catches up."""
        if matcher.subscription is subscription:
            return True
        if matcher.subscription.has_same_conditions(subscription):
            matcher.subscription = subscription
            self._outdated.pop(matcher, None)
            return True
        return any(map(subscription.has_same_conditions, self._outdated.get(matcher, ())))

    def _only_adds_vacated_ids(self, old: Subscription, new: Subscription) -> bool:
        """Tell whether the filter only gained what took over the id of a renamed entity."""
        gained = (self._vacated_ids.keys() & new.entity_filter) - set(old.entity_filter)
        if not gained or old.entities.is_open:
            return False
        return new.has_same_conditions(replace(old, entity_filter=(*old.entity_filter, *gained)))

    def _add(self, subscription: Subscription, generation: int) -> StateMatcher:
        matcher = self.by_id[subscription.id] = StateMatcher(subscription, generation)
        self._set_subscription(matcher, subscription)
        return matcher

    def _set_subscription(self, matcher: StateMatcher, subscription: Subscription) -> None:
        matcher.subscription = subscription
        self._fingerprints[matcher] = fingerprint(subscription)

    def _remove(self, matcher: StateMatcher) -> None:
        if self.by_id[matcher.subscription.id] is matcher:
            del self.by_id[matcher.subscription.id]
        del self._fingerprints[matcher]
        self._outdated.pop(matcher, None)
        self._holds.end_for_matcher(matcher)
