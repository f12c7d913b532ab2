"""Takes each state change to its matchers, and finds the changes that happened out of sight."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import chain
import logging
import time

from homeassistant.const import ATTR_DEVICE_CLASS
from homeassistant.core import EventStateChangedData, State

from ..alerts.match import Match
from ..home.conditions import GAP_STATES
from ..home.redact import holds_a_secret
from ..home.traits import Traits
from ..home.values import Reading, is_gap, value_of
from ..subscriptions.reasons import Reason, log_step
from ..subscriptions.triggers import PRESSED_DOMAINS
from .cause import LiveCauses
from .change import UNSEEN, Change, Sighting, before_gap_after
from .feed import Arrival, Job
from .hold_timers import HoldTimers
from .last_values import LastValues
from .memory import EntityMemory
from .restore import SavedMemory
from .routing import Router
from .startup import StartUp
from .state import StateMatcher

_LOGGER = logging.getLogger(__name__)


class StateTracker:
    """Follows the watched entities through changes, drop-outs, restarts and renames."""

    def __init__(
        self,
        *,
        router: Router,
        memory: EntityMemory,
        holds: HoldTimers,
        saved: SavedMemory,
        start_up: StartUp,
        causes: LiveCauses,
        state_of: Callable[[str], State | None],
        last_values: LastValues,
        on_match: Callable[[StateMatcher, Match], None],
    ) -> None:
        self._last_values = last_values
        self._router = router
        self._memory = memory
        self._holds = holds
        self._saved = saved
        self._start_up = start_up
        self._causes = causes
        self._state_of = state_of
        self._on_match = on_match
        # Renamed entities whose old id is about to be removed, and who inherits its last state.
        self._leaving: dict[str, str | None] = {}
        # The matchers that an entity is shown to as a first value, once its change is judged.
        self._joining: dict[str, set[StateMatcher]] = {}

    def concerns(self, data: EventStateChangedData) -> bool:
        """Tell whether a state change needs a closer look. This runs for every one."""
        entity_id, old, new = data["entity_id"], data["old_state"], data["new_state"]
        if old is None or new is None:
            return True
        before, after = old.attributes, new.attributes
        if before is not after and before.get(ATTR_DEVICE_CLASS) != after.get(ATTR_DEVICE_CLASS):
            return True
        routes = self._router.by_entity.get(entity_id)
        if routes is None:
            routes = self._router.routes_of(entity_id)
        if not routes:
            return False
        if old.state in GAP_STATES or new.state in GAP_STATES:
            return True
        for route in routes:
            if route.concerns(old, new):
                return True
        return entity_id in self._holds.by_entity or _LOGGER.isEnabledFor(logging.DEBUG)

    def take(self, arrival: Arrival) -> None:
        """Take in a state change."""
        data: EventStateChangedData = arrival.event.data
        entity_id, old, new = data["entity_id"], data["old_state"], data["new_state"]
        memory = self._memory
        if entity_id in self._leaving:
            if new_id := self._leaving.pop(entity_id):
                self._await(new_id, old)
                self._saved.note_change(new_id, is_urgent=True)
            if new is None:
                return
        if not self._router.routes_of(entity_id):
            memory.before_gap.pop(entity_id, None)
            self._holds.end_for_entity(entity_id)
            return
        now = arrival.event.time_fired_timestamp
        change = Change(
            entity_id=entity_id,
            old=old,
            new=new,
            time=now,
            tick=arrival.tick,
            old_since=old.last_changed_timestamp if old else now,
            before_gap=memory.before_gap.get(entity_id),
            is_own=arrival.is_own,
            event=arrival.event,
        )
        if is_gap(new) and self._start_up.is_under_way:
            # Entities come up and go down with Home Assistant itself: that is no drop-out.
            self._await(entity_id, old)
        elif entity_id in memory.awaited:
            self._catch_up(change)
        else:
            self._judge(change, memory.generation)
            self._show_to_joined(change)

    def catch_up(self) -> Job:
        """Compare the awaited entities with how they were, except those that are not up yet."""
        for entity_id in list(self._memory.awaited):
            state = self._state_of(entity_id)
            if not self._router.routes_of(entity_id):
                del self._memory.awaited[entity_id]
                self._joining.pop(entity_id, None)
                self._holds.end_for_entity(entity_id)
            elif not (is_gap(state) and self._start_up.is_under_way):
                self._catch_up(_found(entity_id, state))
            yield

    def find_first_values(self, matchers: Collection[StateMatcher], entity_ids: list[str]) -> Job:
        """Show new matchers their entities as they are: a hold may start, and trouble is told."""
        for entity_id in entity_ids:
            routes = self._router.routes_of(entity_id)
            state = self._state_of(entity_id)
            if is_gap(state) and routes and self._start_up.is_under_way:
                self._await(entity_id, state)
            elif not is_gap(state) and entity_id in self._memory.awaited:
                # It came up while no subscription watched it.
                self._catch_up(_found(entity_id, state))
            if entity_id not in self._memory.awaited:
                found = _found(entity_id, state)
                self._show_first_value(filter(matchers.__contains__, self._meeting(found)), found)
            if routes:
                self._look_up_if_away(entity_id, state)
            yield

    def look_again(self, matchers: set[StateMatcher], entity_ids: list[str]) -> Job:
        """Show their entities to matchers that may have passed trouble over."""
        for entity_id in entity_ids:
            if entity_id in self._memory.awaited:
                routes = self._router.routes_of(entity_id)
                routed = matchers.intersection(item for route in routes for item in route.matchers)
                # A hold starts for any first value, and would be told a second time.
                at_once = (item for item in routed if not item.subscription.for_seconds)
                self._joining.setdefault(entity_id, set()).update(at_once)
            else:
                found = _found(entity_id, self._state_of(entity_id))
                meeting = matchers.intersection(self._meeting(found))
                self._show_first_value([m for m in meeting if m.finds_trouble(found)], found)
            yield

    def forget_unwatched(self) -> Job:
        """Drop the values before the drop-outs that nothing follows, as they would grow old."""
        for entity_id in list(self._memory.before_gap):
            if not self._router.routes_of(entity_id):
                del self._memory.before_gap[entity_id]
            yield

    def take_last_value(self, entity_id: str, reading: Reading, matched: set[StateMatcher]) -> Job:
        """Take from the recorder how an entity was before it dropped out."""
        memory, state = self._memory, self._state_of(entity_id)
        if not self._router.routes_of(entity_id) or (state and holds_a_secret(state)):
            return
        sighting = Sighting(reading, generation=UNSEEN)
        if is_gap(state):
            memory.recall(entity_id, sighting)
            self._saved.note_change(entity_id, is_urgent=True)
            return
        # It was back before the answer came.
        change = replace(_found(entity_id, state), before_gap=sighting)
        for matcher in self._matchers_for(change):
            if matcher not in matched and not matcher.holds.get(entity_id):
                self._feed(matcher, change)
            yield

    def regroup(
        self, entity_id: str, traits: Traits, state: State | None, *, is_changing: bool
    ) -> None:
        """Follow an entity into and out of filters. To those it joins, `state` is a first value.

        With `is_changing`, the change to that state is taken next, and is judged first.
        """
        router, memory = self._router, self._memory
        if entity_id not in router.by_entity or traits == router.traits_of(entity_id):
            return
        was_watched = bool(router.routes_of(entity_id))
        before = router.matchers_by_traits(entity_id)
        is_watched = bool(router.set_traits(entity_id, traits))
        after = router.matchers_by_traits(entity_id)
        if before == after and was_watched == is_watched:
            return
        for matcher in before - after:
            matcher.holds.end(entity_id)
            self._holds.follow(matcher, entity_id)
        if not is_watched:
            memory.awaited.pop(entity_id, None)
            memory.before_gap.pop(entity_id, None)
            self._joining.pop(entity_id, None)
            self._saved.forget(entity_id)
            return
        if is_gap(state) and self._start_up.is_under_way:
            self._await(entity_id, state)
        if entity_id in memory.awaited or (state and is_changing):
            self._joining.setdefault(entity_id, set()).update(after - before)
        elif state:
            self._show_first_value(after - before, _found(entity_id, state))
        if state:
            self._look_up_if_away(entity_id, state)
        self._saved.note_change(entity_id, is_urgent=True)

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is remembered of an entity to its new id."""
        if not self._router.routes_of(old_id):
            return
        memory = self._memory
        self._holds.rename(old_id, new_id)
        self._leaving[old_id] = None
        if old_id in memory.before_gap:
            memory.before_gap[new_id] = memory.before_gap.pop(old_id)
        if old_id in memory.awaited:
            memory.awaited[new_id] = memory.awaited.pop(old_id)
        elif state := self._state_of(old_id):
            self._await(new_id, state)
        else:
            # The state is gone already. The event of its removal, which comes next, has it.
            self._leaving[old_id] = new_id
        self._saved.note_change(old_id, is_urgent=True)
        self._saved.note_change(new_id, is_urgent=True)

    def _look_up_if_away(self, entity_id: str, state: State | None) -> None:
        is_away = is_gap(state) and not entity_id.startswith(PRESSED_DOMAINS)
        if is_away and not self._memory.knows_a_value(entity_id):
            self._last_values.ask(entity_id)

    def _meeting(self, found: Change) -> list[StateMatcher]:
        """Return the matchers that select an entity, and whose condition its value may meet."""
        routes = self._router.routes_of(found.entity_id)
        meeting = (route.meeting(value_of(found.new, route.attribute)) for route in routes)
        candidates = dict.fromkeys(chain.from_iterable(meeting))
        return [item for item in candidates if self._router.selects(item, found.entity_id)]

    def _show_first_value(self, matchers: Iterable[StateMatcher], found: Change) -> None:
        for matcher in matchers:
            if isinstance(outcome := matcher.take_first_value(found), Match):
                self._on_match(matcher, outcome)
            self._holds.follow(matcher, found.entity_id)

    def _await(self, entity_id: str, state: State | None) -> None:
        """Keep an entity as it was, until it has a value or the start-up is over."""
        self._memory.awaited[entity_id] = self._memory.last_seen(entity_id, state)
        self._memory.before_gap.pop(entity_id, None)
        for matcher in self._holds.by_entity.get(entity_id, ()):
            if hold := matcher.holds.get(entity_id):
                hold.is_paused = True

    def _catch_up(self, found: Change) -> None:
        """Judge an awaited entity against how it was last seen."""
        last_seen = self._memory.awaited.pop(found.entity_id)
        first_value = replace(found, old=None, before_gap=None)
        if last_seen is None:
            self._judge(first_value, self._memory.generation)
        else:
            sighting = last_seen.sighting
            change = replace(
                found,
                old=sighting.reading if sighting.reading.state else None,
                old_since=last_seen.since,
                before_gap=last_seen.before_gap,
                is_unseen=sighting.is_from_last_run,
            )
            self._judge(change, sighting.generation)
            if sighting.generation < self._memory.generation:
                newer = replace(first_value, before_gap=last_seen.before_gap)
                self._judge_for_newer(newer, sighting.generation)
        for matcher in list(self._holds.by_entity.get(found.entity_id, ())):
            if self._router.selects(matcher, found.entity_id):
                matcher.review_hold(found.entity_id, found.new)
            else:
                matcher.holds.end(found.entity_id)
            self._holds.follow(matcher, found.entity_id)
        self._show_to_joined(found)

    def _show_to_joined(self, found: Change) -> None:
        if joined := self._joining.pop(found.entity_id, None):
            self._show_first_value(joined.intersection(self._meeting(found)), found)

    def _judge(self, change: Change, generation: int) -> None:
        """Feed a change to the matchers that saw its old reading: those up to a generation."""
        entity_id, memory = change.entity_id, self._memory
        matchers = [item for item in self._matchers_for(change) if item.generation <= generation]
        for matcher in matchers:
            self._feed(matcher, change)
        memory.before_gap.pop(entity_id, None)
        if sighting := before_gap_after(change, self._router.attributes_of(entity_id), generation):
            memory.before_gap[entity_id] = sighting
        if forgotten := memory.note_presence(entity_id, change.new):
            self._holds.end_for_entity(forgotten)
        is_urgent = self._is_first_value(change) or any(
            matcher.is_turning_point(change) for matcher in matchers
        )
        if matchers or is_urgent:
            self._saved.note_change(entity_id, is_urgent=is_urgent)

    def _is_first_value(self, change: Change) -> bool:
        """Tell whether some matcher may not have seen the entity before."""
        if change.before_gap and change.before_gap.generation == self._memory.generation:
            return False
        return change.old is None or (is_gap(change.old) and not is_gap(change.new))

    def _judge_for_newer(self, first_value: Change, generation: int) -> None:
        for matcher in self._matchers_for(first_value):
            if matcher.generation > generation:
                self._feed(matcher, first_value)
        self._saved.note_change(first_value.entity_id, is_urgent=True)

    def _matchers_for(self, change: Change) -> list[StateMatcher]:
        found = list(self._holds.by_entity.get(change.entity_id, ()))
        # The debug log has a line from every matcher.
        takes_all = _LOGGER.isEnabledFor(logging.DEBUG)
        for route in self._router.routes_of(change.entity_id):
            found += route.matchers if takes_all else route.matchers_for(change)
        selects = self._router.selects
        return [item for item in dict.fromkeys(found) if selects(item, change.entity_id)]

    def _feed(self, matcher: StateMatcher, change: Change) -> None:
        entity_id = change.entity_id
        self._holds.complete_if_overdue(matcher, entity_id, change.tick)
        outcome = matcher.feed(change)
        if isinstance(outcome, Match):
            self._last_values.note_match(entity_id, matcher)
            self._on_match(matcher, self._with_cause(outcome, change))
        else:
            if outcome is Reason.HOLD_STARTED and (hold := matcher.holds.get(entity_id)):
                hold.match = self._with_cause(hold.match, change)
            log_step(_LOGGER, matcher.subscription, entity_id, "no match: %s", outcome)
            self._holds.follow(matcher, entity_id)

    def _with_cause(self, match: Match, change: Change) -> Match:
        if change.event is None or match.began_unseen:
            return match
        return self._causes.explain(match, change.event)


def _found(entity_id: str, state: State | None) -> Change:
    now = time.time()
    return Change(
        entity_id=entity_id, old=None, new=state, time=now, tick=time.monotonic(), old_since=now
    )
