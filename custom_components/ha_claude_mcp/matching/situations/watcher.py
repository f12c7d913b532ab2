"""Watches the bus for situations and crossings."""

from collections.abc import Collection, Iterable
from functools import partial
import time
from typing import Any

from homeassistant.components.homeassistant.exposed_entities import async_listen_entity_updates
from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, Event, State, callback
from homeassistant.helpers.entity_registry import EVENT_ENTITY_REGISTRY_UPDATED
from homeassistant.helpers.start import async_at_started

from ...common.clock import SteadyClock
from ...common.storage import StoredData
from ...home.access import ASSIST
from ...home.membership import may_regroup
from ...home.values import Reading, is_gap
from ...subscriptions.models import Subscription
from ...subscriptions.triggers import CrossingTrigger, SituationTrigger
from ..cause import LiveCauses
from ..checks.held import HeldCheck
from ..feed import Arrival, Consumer, EventFeed, Job
from ..last_values import LastValues, ReadLastValues
from ..startup import StartUp
from ..watcher import Surroundings
from .decider import Onset
from .gate import Gate
from .readings import Reader, Readings
from .tracked import Moment, TrackedSubscription
from .trackers import Trackers

_KEY = "situations"
_EVENT_TYPES = (str(EVENT_STATE_CHANGED), str(EVENT_ENTITY_REGISTRY_UPDATED))


class SituationWatcher:
    """Judges by present states, so that it needs no record of what happened while it was away."""

    def __init__(self, surroundings: Surroundings, read_last_values: ReadLastValues) -> None:
        hass = surroundings.hass
        self._surroundings = surroundings
        self._clock = SteadyClock()
        self._readings = Readings(surroundings, self._state_of)
        self._index = self._readings.index
        consumer = Consumer(self._index.concerns, surroundings.guard.owns, self._take)
        self._feed = EventFeed(hass, consumer)
        self._last_values = LastValues(hass, read_last_values, self._on_last_value)
        self._trackers = Trackers(
            surroundings,
            self._readings,
            make=partial(
                TrackedSubscription,
                surroundings=surroundings,
                clock=self._clock,
                run=self._run,
                look_up=self._last_values.ask,
            ),
            entity_ids=self._feed.entity_ids,
        )
        self._causes = LiveCauses(
            hass,
            surroundings.guard,
            state_of=self._state_of,
            exposed_only=surroundings.exposed_only,
        )
        self._start_up = StartUp(hass, self._look_again)
        self._checks: set[HeldCheck] = set()
        self._has_situations = False
        self._cancels: list[CALLBACK_TYPE] = []
        self._is_started = False
        self._is_stopped = False
        self._will_look_again = False
        surroundings.checkpoint.add_part(self._as_stored)

    def start(self) -> None:
        """Restore what the last run saved."""
        hass = self._surroundings.hass
        self._surroundings.checkpoint.restore(self._restore)
        self._is_started = True
        self._surroundings.on_regrouped.append(self._on_regrouped)
        self._start_up.start()
        self._cancels.append(async_at_started(hass, self._look_again))
        if self._surroundings.exposed_only:
            self._cancels.append(async_listen_entity_updates(hass, ASSIST, self._look_again))

    def set_subscriptions(self, subscriptions: list[Subscription]) -> None:
        """Watch those that are about a situation or a crossing."""
        kinds = (SituationTrigger, CrossingTrigger)
        own = [item for item in subscriptions if isinstance(item.trigger, kinds)]
        self._has_situations = bool(own)
        self._listen_if_needed()
        self._run(self._trackers.update(own, Moment.ago(self._clock)))

    def follow(self, checks: Collection[HeldCheck]) -> None:
        """Show these checks their entities too. A listener of their own would double the cost."""
        before, self._checks = self._checks, set(checks)
        self._listen_if_needed()
        self._run(self._reindex_checks(added=self._checks - before, removed=before - self._checks))

    def stop(self, *, is_disabled: bool) -> None:
        """Stop. The memory stays, to be saved, unless the integration is disabled."""
        self._is_stopped = True
        self._feed.listen_to(())
        self._start_up.stop()
        self._last_values.stop()
        while self._cancels:
            self._cancels.pop()()
        for tracker in self._trackers.by_id.values():
            tracker.stop()
        if is_disabled and self._trackers.by_id:
            self._trackers.by_id, self._trackers.saved = {}, {}
            self._surroundings.checkpoint.save_soon()

    def _listen_if_needed(self) -> None:
        is_needed = (self._has_situations or self._checks) and not self._is_stopped
        self._feed.listen_to(_EVENT_TYPES if is_needed else ())

    def _reindex_checks(self, *, added: set[HeldCheck], removed: set[HeldCheck]) -> Job:
        yield from self._index.update({check: [check.subscription] for check in added}, removed)
        if added:
            yield from self._trackers.show_all({*added})

    def _restore(self, stored: StoredData) -> None:
        if part := stored.get(_KEY):
            self._clock.restore(part["clock"])
            self._trackers.saved = dict(part["subscriptions"])
            self._readings.restore(part["members"])

    def _as_stored(self) -> StoredData:
        if not self._is_started:
            stored = self._surroundings.checkpoint.stored
            return {_KEY: stored[_KEY]} if _KEY in stored else {}
        if not (subscriptions := self._trackers.as_stored()):
            return {}
        clock, members = self._clock.as_stored(), self._readings.as_stored()
        return {_KEY: {"clock": clock, "members": members, "subscriptions": subscriptions}}

    def _run(self, job: Job) -> None:
        self._feed.run(self._until_stopped(job))

    def _until_stopped(self, job: Job) -> Job:
        # Entities go down with Home Assistant, and the next run judges what it finds.
        while not (self._is_stopped or self._surroundings.hass.is_stopping):
            if next(job, self) is self:
                return
            yield

    def _state_of(self, entity_id: str) -> State | None:
        return self._feed.state_of(entity_id)

    def _take(self, arrival: Arrival) -> Job:
        now = Moment.ago(self._clock, time.monotonic() - arrival.tick)
        if arrival.event.event_type == EVENT_STATE_CHANGED:
            return self._until_stopped(self._take_change(arrival, now))
        return self._until_stopped(self._take_registry_update(arrival.event, now))

    def _take_change(self, arrival: Arrival, now: Moment) -> Job:
        data = arrival.event.data
        entity_id, old, new = data["entity_id"], data["old_state"], data["new_state"]
        left = self._regroup(entity_id) if may_regroup(data) else []
        if old and new and not may_regroup(data):
            readers = self._index.readers_of_change(old, new)
        else:
            readers = self._index.readers_of(entity_id)
        if readers or left:
            onset = Onset(
                cause=self._causes.of(arrival.event),
                is_own=arrival.is_own,
                chain=self._surroundings.guard.chain_of(arrival.event.context),
                is_unseen=is_gap(old) and self._start_up.is_under_way,
            )
            yield from self._show(entity_id, old, readers, left=left, now=now, onset=onset)

    def _take_registry_update(self, event: Event[Any], now: Moment) -> Job:
        entity_id = event.data["entity_id"]
        if old_id := event.data.get("old_entity_id"):
            for check in self._checks:
                check.rename(old_id, entity_id)
            for tracker in self._trackers.by_id.values():
                tracker.rename(old_id, entity_id)
                yield
        elif event.data["action"] == "remove":
            left = list(self._index.readers_of(entity_id))
            yield from self._show(entity_id, None, (), left=left, now=now, onset=Onset())

    def _on_last_value(self, entity_id: str, reading: Reading, _matched: object) -> None:
        self._run(self._recall(entity_id, reading, Moment.ago(self._clock)))

    def _recall(self, entity_id: str, reading: Reading, now: Moment) -> Job:
        for reader in list(self._index.readers_of(entity_id)):
            if isinstance(reader, TrackedSubscription):
                yield from reader.recall(entity_id, reading, now)

    def _on_regrouped(self, entity_id: str) -> None:
        if self._trackers.by_id or self._checks:
            self._run(self._follow_regroup(entity_id, Moment.ago(self._clock)))

    def _follow_regroup(self, entity_id: str, now: Moment) -> Job:
        left = self._regroup(entity_id)
        readers = self._index.readers_of(entity_id) if self._state_of(entity_id) else {}
        yield from self._show(entity_id, None, readers, left=left, now=now, onset=Onset())

    def _regroup(self, entity_id: str) -> list[Reader]:
        """Route an entity by its present traits, and return the readers that it has left."""
        before = self._index.readers_of(entity_id)
        self._index.router.set_traits(entity_id, self._surroundings.membership.traits(entity_id))
        after = self._index.readers_of(entity_id)
        return [reader for reader in before if reader not in after]

    def _show(
        self,
        entity_id: str,
        old: State | None,
        readers: Iterable[Reader],
        *,
        left: list[Reader],
        now: Moment,
        onset: Onset,
    ) -> Job:
        """Show an entity to all its readers, and only then decide, so that they agree."""
        state, has_left = self._state_of(entity_id), set(left)
        touched: dict[TrackedSubscription, None] = {}
        for reader in (*left, *readers):
            standing = _standing(reader)
            if isinstance(reader, TrackedSubscription):
                yield from reader.tell_overdue(now)
            if reader in has_left:
                self._readings.withdraw(reader, entity_id)
            else:
                self._readings.show(reader, entity_id, state, old)
            if standing is None or standing != _standing(reader):
                touched |= dict.fromkeys(self._trackers.users_of(reader))
            yield
        for tracker in touched:
            yield from tracker.tell_overdue(now)
            yield from tracker.decide(now, onset)

    @callback
    def _look_again(self, *_args: object) -> None:
        if (self._trackers.by_id or self._checks) and not self._will_look_again:
            self._will_look_again = True
            self._run(self._judge_all(Moment.ago(self._clock)))

    def _judge_all(self, now: Moment) -> Job:
        """Read every entity again, when the start-up moves on or what is exposed has changed."""
        self._will_look_again = False
        trackers = list(self._trackers.by_id.values())
        yield from self._trackers.show_all(
            {*trackers, *self._trackers.gates.values(), *self._checks}
        )
        for tracker in trackers:
            yield from tracker.decide(now, Onset())


def _standing(reader: Reader) -> tuple[object, ...] | None:
    """Return all that trackers ask of a gate, which many may share."""
    if isinstance(reader, Gate):
        return reader.verdict, reader.has_gaps, reader.evaluator.holds
    return None
