"""Takes events from the bus in order, without holding the event loop or missing one in a reload.

This is the only part of watching that gives way to the loop.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Iterator
import logging
import time
from typing import Any, NamedTuple

from homeassistant.const import EVENT_STATE_CHANGED, EVENT_STATE_REPORTED
from homeassistant.core import CALLBACK_TYPE, Event, HassJob, HomeAssistant, State, callback
from homeassistant.helpers.event import async_call_later
from homeassistant.util.hass_dict import HassKey

from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Chain
from ..common.clock import Moment, SteadyClock
from ..const import DOMAIN
from ..subscriptions.kinds import AUTOMATION_FAILED
from .failed_runs import FailedRun, send_failed_runs

_LOGGER = logging.getLogger(__name__)

_HANDED_OVER: HassKey[Backlog] = HassKey(f"{DOMAIN}.backlog")
_HAND_OVER_SECONDS = 60
_MAX_LENGTH = 50_000
_SECONDS_A_TURN = 0.01
# A flood that stayed ahead would fill the memory, so each turn that ends behind it adds some time.
_MORE_SECONDS = 0.001
_MOST_SECONDS_A_TURN = 0.03

# Work that yields wherever it may be put off to the loop's next turn.
type Job = Iterator[None]


class Arrival(NamedTuple):
    """An event, and what was known when it was fired."""

    event: Event[Any]
    tick: float
    is_own: bool
    chain: Chain

    def moment(self, clock: SteadyClock) -> Moment:
        """Return when it was fired."""
        return clock.at(self.tick, self.event.time_fired_timestamp)


class Consumer(NamedTuple):
    """What a backlog calls."""

    # Whether the data of a state change, or of a report, is worth an event.
    needs_change: Callable[[Any], bool]
    needs_report: Callable[[Any], bool]
    # Returns False if it had something earlier to do, and must be given the event again.
    is_ready_for: Callable[[Arrival], bool]
    take: Callable[[Arrival], None]


class Backlog:
    """Passes events and jobs on at once, or later when a turn's time is used up."""

    def __init__(self, hass: HomeAssistant, guard: LoopGuard) -> None:
        self._hass = hass
        self._guard = guard
        # None before the start and after a hand-over, while events are only kept.
        self._consumer: Consumer | None = None
        self._unlisten: dict[str, CALLBACK_TYPE] = {}
        self._items: deque[Arrival | Job] = deque()
        # For entities with a change in the backlog: the state that the consumer has got to.
        self._states: dict[str, State | None] = {}
        self._is_working = False
        self._task: asyncio.Task[None] | None = None
        self._seconds_used = 0.0
        self._has_new_events = False
        # In so many turns in a row, events came and the backlog was not emptied.
        self._turns_behind = 0
        self._cancel_lapse: CALLBACK_TYPE = lambda: None
        # It has every event since the last consumer stopped.
        self.was_kept = False

    @classmethod
    def take_over(cls, hass: HomeAssistant, guard: LoopGuard) -> Backlog:
        """Return the backlog that an unload left, or a new one."""
        backlog = hass.data.pop(_HANDED_OVER, None) or cls(hass, guard)
        backlog._cancel_lapse()
        backlog._guard = guard
        return backlog

    @staticmethod
    def discard(hass: HomeAssistant) -> None:
        """Drop the backlog that an unload left. The saved values then tell what has changed."""
        if backlog := hass.data.pop(_HANDED_OVER, None):
            backlog.listen_to(())
            backlog._cancel_lapse()

    @callback
    def start(self, consumer: Consumer, first: Callable[[Moment], Job], clock: SteadyClock) -> None:
        """Start passing on. `first` comes before the events that were kept, also in time."""
        kept = (item.moment(clock) for item in self._items if isinstance(item, Arrival))
        self._items.appendleft(first(next(kept, clock.now())))
        self._consumer = consumer
        self._work()

    @callback
    def hand_over(self) -> None:
        """Stop passing events on, and keep them for a while for the next consumer."""
        lapse = HassJob(callback(lambda _now: self.discard(self._hass)), cancel_on_shutdown=True)
        self._cancel_lapse = async_call_later(self._hass, _HAND_OVER_SECONDS, lapse)
        self._items = deque(item for item in self._items if isinstance(item, Arrival))
        self._consumer, self.was_kept = None, bool(self._unlisten)
        self._hass.data[_HANDED_OVER] = self

    @callback
    def listen_to(self, event_types: Collection[str]) -> None:
        """Keep one bus listener for each of these event types."""
        filters: dict[Any, Callable[[Any], bool]] = {
            EVENT_STATE_CHANGED: self._needs_change,
            EVENT_STATE_REPORTED: self._needs_report,
        }
        for event_type in self._unlisten.keys() - event_types:
            self._unlisten.pop(event_type)()
        for event_type in set(event_types) - self._unlisten.keys():
            self._unlisten[event_type] = self._hass.bus.async_listen(
                event_type, self._on_event, filters.get(event_type)
            )
        send_failed_runs(
            self._hass, "watches", self._on_failure if AUTOMATION_FAILED in event_types else None
        )

    @callback
    def run(self, job: Job) -> None:
        """Do a job after the events so far, and before any later one."""
        self._items.append(job)
        self._work()

    def waiting_events(self, event_type: object) -> list[Event[Any]]:
        """Return the events of a type that are yet to be passed on, oldest first."""
        events = (item.event for item in self._items if isinstance(item, Arrival))
        return [event for event in events if event.event_type == event_type]

    def state_of(self, entity_id: str) -> State | None:
        """Return an entity's state as of the last event that was passed on."""
        if entity_id in self._states:
            return self._states[entity_id]
        return self._hass.states.get(entity_id)

    def entity_ids(self) -> list[str]:
        """Return the entities that `state_of` may know."""
        return list(dict.fromkeys((*self._hass.states.async_entity_ids(), *self._states)))

    @callback
    def _needs_change(self, data: Any) -> bool:
        if self._items or self._consumer is None:
            return True
        return self._consumer.needs_change(data)

    @callback
    def _needs_report(self, data: Any) -> bool:
        # With no consumer, `last_reported` tells the next one.
        return self._consumer is not None and self._consumer.needs_report(data)

    @callback
    def _on_event(self, event: Event[Any]) -> None:
        if event.event_type == EVENT_STATE_CHANGED:
            self._states.setdefault(event.data["entity_id"], event.data["old_state"])
        is_own, chain = self._guard.owns(event), self._guard.chain_of(event.context)
        self._add(Arrival(event, time.monotonic(), is_own, chain))

    def _on_failure(self, run: FailedRun) -> None:
        # It is not fired on the bus, since an automation could loop on that.
        chain = self._guard.chain_of_run(run.context, run.notification_id)
        self._add(Arrival(Event(AUTOMATION_FAILED, run.data), time.monotonic(), False, chain))

    def _add(self, arrival: Arrival) -> None:
        if self._consumer is None and len(self._items) >= _MAX_LENGTH:
            self.discard(self._hass)
            return
        self._items.append(arrival)
        self._has_new_events = True
        if self._task is None or len(self._items) >= _MAX_LENGTH:
            self._work()

    def _work(self) -> None:
        """Work through the backlog for what is left of this turn's time."""
        if self._is_working or (consumer := self._consumer) is None:
            return
        self._is_working = True
        started = time.perf_counter()
        seconds = min(_SECONDS_A_TURN + self._turns_behind * _MORE_SECONDS, _MOST_SECONDS_A_TURN)
        until = started + seconds - self._seconds_used
        # A backlog that is full holds up whoever fills it, rather than lose an event.
        while self._items and (time.perf_counter() < until or len(self._items) >= _MAX_LENGTH):
            self._step(consumer)
        self._is_working = False
        if not self._seconds_used:
            self._hass.loop.call_soon(self._start_turn)
        self._seconds_used += time.perf_counter() - started
        if not self._items:
            self._states.clear()
        elif self._task is None:
            self._task = self._hass.async_create_task(
                self._async_work(), f"{DOMAIN} watching", eager_start=False
            )

    def _step(self, consumer: Consumer) -> None:
        item = self._items[0]
        try:
            if not isinstance(item, Arrival):
                for _ in item:
                    return
            elif not consumer.is_ready_for(item):
                return
            else:
                if item.event.event_type == EVENT_STATE_CHANGED:
                    self._states[item.event.data["entity_id"]] = item.event.data["new_state"]
                consumer.take(item)
        except Exception:
            _LOGGER.exception("Unexpected error while watching")
        self._items.popleft()

    def _start_turn(self) -> None:
        self._turns_behind = self._turns_behind + 1 if self._items and self._has_new_events else 0
        self._seconds_used, self._has_new_events = 0.0, False

    async def _async_work(self) -> None:
        try:
            while self._items and self._consumer:
                self._work()
                await asyncio.sleep(0)
        finally:
            self._task = None
