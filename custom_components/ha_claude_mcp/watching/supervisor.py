"""Runs one watch for each subscription, and tells it of edits, renames, pauses and the time.

All of it goes through the backlog, as events or as jobs, so everything happens in its order.
"""

import asyncio
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import timedelta
from itertools import batched
import logging
import time
from typing import Protocol

from homeassistant.components.homeassistant.exposed_entities import async_listen_entity_updates
from homeassistant.config_entries import ConfigEntry
from homeassistant.const import EVENT_CORE_CONFIG_UPDATE, EVENT_SERVICE_REGISTERED
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.entity_registry import EVENT_ENTITY_REGISTRY_UPDATED
from homeassistant.helpers.event import async_track_time_interval

from ..alerts.budget import Allowance, PushBudget, SavedPushes
from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..alerts.message import Audience
from ..common.checkpoint import Checkpoint
from ..common.clock import ClockReading, Deadlines, Moment, SteadyClock
from ..common.codec import DAMAGE, decode, encode
from ..common.errors import RefusedError
from ..common.storage import FileFormat, StoredData
from ..common.timer import DeadlineTimer
from ..const import DOMAIN
from ..home.access import ASSIST
from ..home.phones import is_phone_service
from ..home.values import Reading
from ..subscriptions.models import Subscription
from ..subscriptions.store import EventSubscriptionStore
from .backlog import Arrival, Backlog, Consumer, Job
from .feed import Watches
from .last_values import LastValues
from .listener import Listener
from .live_home import LiveHome, ReadLastValues, Recall
from .renames import Move, Renames
from .unit_settler import UnitSettler
from .watch import Outlet, Watch, WatchState, health_signal

_LOGGER = logging.getLogger(__name__)

# Timers do not follow a clock that is set, so it is read this often. Failed saves are retried then.
_TICK = timedelta(seconds=60)
_WATCHES_A_TURN = 100
_CATCH_UP_SECONDS = 5
_RETRY_SECONDS = 60

type Action = Callable[[Watch, Moment], object]


class Delivery(Outlet, Protocol):
    """What the supervisor needs of delivery."""

    def phones_of(self, subscription: Subscription, audience: Audience) -> set[str]:
        """Return a key for each phone of some of a subscription's recipients."""

    def rename(self, old_id: str, new_id: str) -> None:
        """Keep the messages under way with the alerts of a renamed entity."""


class Supervisor:
    """Owns the watches. Make it once the store and the checkpoint are loaded."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: ConfigEntry,
        *,
        store: EventSubscriptionStore,
        checkpoint: Checkpoint,
        guard: LoopGuard,
        watches: dict[str, Watch],
        delivery: Delivery,
        values_format: FileFormat,
        read_last_values: ReadLastValues,
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self._entry = entry
        self._store = store
        self._checkpoint = checkpoint
        self._exposed_only = exposed_only
        self.clock, self._budget = SteadyClock(), PushBudget()
        checkpoint.restore(self._restore)
        # By subscription id. Delivery reads it too, for how things stand when a message is late.
        self.watches = watches
        self._delivery = delivery
        # Called with each watch that has been at work.
        self.on_change: list[Callable[[Watch], None]] = []
        self._backlog = Backlog.take_over(hass, guard)
        self.home = LiveHome(
            hass,
            store=store,
            guard=guard,
            backlog=self._backlog,
            clock=self.clock,
            recall=Recall(hass, read_last_values, self._on_recalled),
            units=UnitSettler(hass, entry, store, exposed_only=exposed_only),
            on_report_awaited=lambda entity_id: self._listener.await_report(entity_id),
            exposed_only=exposed_only,
        )
        self._values = LastValues(
            hass, values_format, checkpoint=checkpoint, clock=self.clock, home=self.home
        )
        self._feed = self._values.feed
        self._renames = Renames(hass, entry, store, checkpoint, self._on_move)
        self._listener: Listener = Listener(
            hass,
            backlog=self._backlog,
            home=self.home,
            values=self._values,
            renames=self._renames,
            exposed_only=exposed_only,
        )
        self._deadlines: Deadlines[Watch] = Deadlines()
        self._timer = DeadlineTimer(hass, self.clock, lambda now: self._run(self._advance(now)))
        self._to_review: dict[Watch, None] = {}
        # Expired or used up, and still enabled in the file: the id, and its `updatedAt`.
        self._finished: dict[str, str] = {}
        self._retiring: asyncio.Task[None] | None = None
        self._clock_offset = 0.0
        self._is_closed = False
        self._cancels: list[CALLBACK_TYPE] = []

    async def async_load(self) -> None:
        """Make the watches, from what the last run saved. They rest until `start`."""
        await self._values.async_load()
        for batch in batched(
            list(self._store.subscriptions.values()), _WATCHES_A_TURN, strict=False
        ):
            for subscription in batch:
                self._restore_watch(subscription)
            await asyncio.sleep(0)
        self._checkpoint.add_part(self._as_stored, self._async_encode_watches)

    @callback
    def start(self) -> None:
        """Start watching."""
        hass, listener = self._hass, self._listener
        consumer = Consumer(
            listener.concerns, listener.awaits_report, self._is_ready_for, self._take
        )
        self.home.membership.start(self._job(self._follow_membership))
        self._backlog.start(consumer, self._begin, self.clock)
        self.home.follow_start_up(self._job(self._look_at_all))
        on_phone = self._job(self._follow_phones)
        self._clock_offset = time.time() - self.clock.now().steady
        self._cancels += (
            self._store.async_add_listener(self._job(self._follow_store)),
            hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, self._job(self._advance_all)),
            hass.bus.async_listen(EVENT_SERVICE_REGISTERED, on_phone, is_phone_service),
            async_track_time_interval(hass, self._job(self._tick), _TICK, cancel_on_shutdown=True),
        )
        if self._exposed_only:
            on_exposure = self._job(self._follow_exposure)
            self._cancels.append(async_listen_entity_updates(hass, ASSIST, on_exposure))

    async def async_save(self) -> None:
        """Save the last known values. Call it before entities go down."""
        await self._values.async_save()

    async def async_close(self, *, is_disabled: bool) -> None:
        """Stop and save. Events are kept a while, in case this is a reload."""
        self._backlog.hand_over()
        self._is_closed = True
        while self._cancels:
            self._cancels.pop()()
        self._timer.set(None)
        self.home.stop()
        if is_disabled:
            # As for a disabled subscription, what happens from here on is not wanted later.
            Backlog.discard(self._hass)
            for watch in self.watches.values():
                with watch.at_work():
                    watch.switch_off()
                self._feed.put(watch)
        await self._values.async_close()
        self._checkpoint.save_later()

    def run(self, subscription_id: str, action: Action) -> None:
        """Have a watch do something in its turn, if it is still there then."""

        def job(now: Moment) -> Job:
            if watch := self.watches.get(subscription_id):
                self._work(watch, action, now)
            yield

        self._run(job(self.clock.now()))

    async def async_catch_up(self) -> None:
        """Return once the watches have followed every edit so far, unless that takes long."""
        done = asyncio.Event()

        def job() -> Job:
            done.set()
            yield

        self._run(job())
        with suppress(TimeoutError):
            async with asyncio.timeout(0 if self._is_closed else _CATCH_UP_SECONDS):
                await done.wait()

    def acknowledge(self, subscription_id: str, tag: str | None = None) -> int:
        """End the reminders of what is active, or of one message's alerts. Returns how many."""
        if (watch := self.watches.get(subscription_id)) is None:
            return 0
        self._work(watch, lambda it, _now: it.policy.acknowledge(tag), self.clock.now())
        self._checkpoint.save_now()
        return len(watch.policy.tagged(tag))

    def snooze(self, subscription_id: str, seconds: float, tag: str | None = None) -> None:
        """Mute a subscription, or with a tag only that message's reminders. 0 ends a snooze."""
        if subscription := self._store.subscriptions.get(subscription_id):
            watch, now = self._watch_of(subscription), self.clock.now()
            self._work(watch, lambda it, _now: it.policy.snooze(seconds, tag, now.steady), now)
            self._checkpoint.save_now()

    def notify(self, subscription: Subscription, notice: Match) -> None:
        """Tell of something that a subscription could not see."""
        self.run(subscription.id, lambda it, now: it.policy.fire(notice, now.steady, lasts=False))

    # Jobs. Each is given the time at which it was asked for.

    def _begin(self, now: Moment) -> Job:
        yield from self._values.restore()
        yield from self._follow_store(now, is_first=True)
        self._values.may_write = True
        self._values.request_save()

    def _follow_store(self, now: Moment, *, is_first: bool = False) -> Job:
        changed: dict[Watch, None] = {}
        in_use: set[str] = set()
        for key in list({**self.watches, **self._store.subscriptions}):
            # As it is at this step: a rename that has been saved meanwhile waits no more.
            if (subscription := self._store.subscriptions.get(key)) is None:
                self._remove(key)
            else:
                in_use |= subscription.mentioned_ids
                if self._follow(watch := self._watch_of(subscription), subscription, now):
                    changed[watch] = None
            yield
        self._listener.follow(self.watches.values())
        self._renames.ids_in_use = in_use
        # After a reload, the backlog has every rename in its place among the changes.
        self._renames.catch_up(only_phones=self._backlog.was_kept or not is_first)
        for event in reversed(self._backlog.waiting_events(EVENT_ENTITY_REGISTRY_UPDATED)):
            if old_id := event.data.get("old_entity_id"):
                self._feed.expect_rename(old_id, event.data["entity_id"])
        if changed:
            yield from self._look(changed, now)
            self._values.request_save()

    def _look(self, watches: Collection[Watch], now: Moment) -> Job:
        if any(watch.trigger for watch in watches) or self._feed.memory.entity_ids:
            for others in self._feed.look(watches, self.home.entity_ids(), now):
                self._decide(others, now)
                yield
        for watch in watches:
            with watch.at_work():
                watch.settle(now)
            self._note_work([watch], now)
            yield

    def _look_at_all(self, now: Moment) -> Job:
        yield from self._look(dict.fromkeys(self.watches.values()), now)
        yield from self._advance_all(now)

    def _follow_membership(self, now: Moment) -> Job:
        for entity_id in self.home.membership.refresh():
            if entity_id and self._feed.index:
                self._decide(self._feed.regroup(entity_id, now), now)
            yield

    def _follow_exposure(self, now: Moment) -> Job:
        for entity_id in (*self.home.entity_ids(), *self._feed.memory.entity_ids):
            self._decide(self._feed.regroup(entity_id, now), now)
            yield

    def _follow_phones(self, _now: Moment) -> Job:
        self._renames.catch_up(only_phones=True)
        yield

    def _advance(self, now: Moment) -> Job:
        while self._catch_up_to(now):
            yield
        self._set_timer()

    def _advance_all(self, now: Moment) -> Job:
        for watch in list(self.watches.values()):
            self._advance_one(watch, now)
            yield

    def _review(self, now: Moment) -> Job:
        watches, self._to_review = self._to_review, {}
        for watch in watches:
            self._advance_one(watch, now)
            yield

    def _tick(self, now: Moment) -> Job:
        before, self._clock_offset = self._clock_offset, now.wall - now.steady
        if abs(self._clock_offset - before) > 1:
            yield from self._advance_all(now)
        self.home.membership.poll()
        self._retire_finished()
        self._set_timer()

    # What the backlog and the parts call.

    def _is_ready_for(self, arrival: Arrival) -> bool:
        return not self._catch_up_to(arrival.moment(self.clock))

    def _take(self, arrival: Arrival) -> None:
        now = arrival.moment(self.clock)
        self._decide(self._listener.take(arrival, now), now)

    def _on_recalled(self, entity_id: str, reading: Reading) -> None:
        def recall(now: Moment) -> Job:
            self._decide(self._feed.recall(entity_id, reading, now), now)
            self._checkpoint.save_soon()
            yield

        self._run(recall(self.clock.now()))

    def _on_move(self, move: Move) -> None:
        if move.is_takeover:
            self._run(self._follow_store(self.clock.now()))
            return
        old_id, new_id, now = move.old_id, move.new_id, self.clock.now()
        for watch in self.watches.values():
            before = watch.subscription
            with watch.at_work():
                watch.rename(old_id, new_id, self._renames.applied(before, move))
            if watch.subscription is not before:
                self._feed.put(watch)
        self._feed.rename(old_id, new_id, now, is_live=move.is_live)
        self.home.reports.rename(old_id, new_id)
        self._values.note_report(new_id)
        self._delivery.rename(old_id, new_id)

    def _follow(self, watch: Watch, subscription: Subscription, now: Moment) -> bool:
        """Give a watch its subscription, and tell whether it must be shown its entities."""
        subscription = self._renames.applied(subscription)
        is_suspended = subscription.id in self._store.suspended
        if watch.has_followed(subscription, is_suspended=is_suspended):
            return False
        with watch.at_work():
            if watch.follow(subscription, now, is_suspended=is_suspended):
                self._feed.put(watch)
                return True
        self._note_work([watch], now)
        return False

    def _catch_up_to(self, now: Moment) -> bool:
        # At shutdown, waiting messages may be saved already, and would be sent twice.
        if self._hass.is_stopping or (watch := self._deadlines.pop_due(now.steady)) is None:
            return False
        self._advance_one(watch, now)
        return True

    def _advance_one(self, watch: Watch, now: Moment) -> None:
        if self.watches.get(watch.subscription.id) is watch and not self._hass.is_stopping:
            self._work(watch, Watch.advance, now)
            async_dispatcher_send(self._hass, health_signal(watch.subscription.id))

    def _work(self, watch: Watch, action: Action, now: Moment) -> None:
        """Have a watch do something. If that fails, it rests, or it could fail without end."""
        trigger = watch.trigger
        self._deadlines.set(watch, now.steady + _RETRY_SECONDS)
        with watch.at_work():
            action(watch, now)
            if watch.trigger is not trigger:
                self._feed.put(watch)
            self._note_work([watch], now)
        self._set_timer()

    def _decide(self, watches: Watches, now: Moment) -> None:
        for watch in watches:
            # First, so that an all-clear starts out together with the matches of the same change.
            self._ask_for_review(watch)
        for watch, origin in watches.items():
            with watch.at_work():
                watch.decide(now, origin)
        if watches:
            self._note_work(watches, now)

    def _note_work(self, watches: Iterable[Watch], now: Moment) -> None:
        """Do what follows from anything that a watch has done."""
        for watch in () if self._is_closed else watches:
            with watch.at_work():
                self._deadlines.set(watch, watch.next_due(now))
                self._ask_for_review(watch)
                if watch.is_finished(now) and watch.subscription.id not in self._finished:
                    self._finished[watch.subscription.id] = watch.subscription.updated_at
                    self._retire_finished()
                for listener in self.on_change:
                    listener(watch)
        self._set_timer()

    def _set_timer(self) -> None:
        is_over = self._is_closed or self._hass.is_stopping
        self._timer.set(None if is_over else self._deadlines.first)

    def _ask_for_review(self, watch: Watch) -> None:
        """Have a watch's alerts looked at once, for all the changes of this turn of the loop."""
        if watch.policy.needs_review and self.home.is_running:
            if not self._to_review:
                self._hass.loop.call_soon(self._job(self._review))
            self._to_review[watch] = None

    def _retire_finished(self) -> None:
        if self._finished and (self._retiring is None or self._retiring.done()):
            self._retiring = self._entry.async_create_task(
                self._hass, self._async_retire(), f"{DOMAIN} retire", eager_start=False
            )

    async def _async_retire(self) -> None:
        """Disable in the file the subscriptions that have finished."""
        while self._finished:
            # The message goes to disk first, or a crash would spend it for nothing.
            await self._checkpoint.async_flush()
            finished = dict(self._finished)
            try:
                await self._store.async_retire(finished)
            except RefusedError as err:
                _LOGGER.debug("A finished subscription could not be disabled yet: %s", err)
                return
            self._finished = dict(self._finished.items() - finished.items())

    def _watch_of(self, subscription: Subscription) -> Watch:
        return self.watches.get(subscription.id) or self._add(subscription, WatchState())

    def _add(self, subscription: Subscription, state: WatchState) -> Watch:
        key = subscription.id
        allowance = Allowance(
            self._budget, key, lambda whom: self._delivery.phones_of(watch.subscription, whom)
        )
        watch = self.watches[key] = Watch(
            self._renames.applied(subscription),
            state,
            home=self.home,
            outlet=self._delivery,
            saver=self._checkpoint,
            allowance=allowance,
        )
        return watch

    def _remove(self, key: str) -> None:
        watch = self.watches.pop(key)
        with watch.at_work():
            watch.pause()
        self._feed.put(watch)
        self._deadlines.set(watch, None)
        self._checkpoint.save_soon()

    def _job(self, job: Callable[[Moment], Job]) -> Callable[..., None]:
        """Return a callback that runs a job."""
        return callback(lambda *_args: self._run(job(self.clock.now())))

    def _run(self, job: Job) -> None:
        if not self._is_closed:
            self._backlog.run(job)

    def _restore(self, stored: StoredData) -> None:
        self.clock = SteadyClock(
            decode(ClockReading, stored["clock"]) if "clock" in stored else None
        )
        self._budget = PushBudget(decode(SavedPushes.__value__, stored.get("pushes", {})))

    def _restore_watch(self, subscription: Subscription) -> None:
        """Make a watch of what the last run saved. Here too, the checkpoint's entries win."""
        try:
            files = (self._values.on_disk, self._checkpoint.stored)
            base, latest = (stored.get("watches", {}).get(subscription.id, {}) for stored in files)
            self._add(subscription, decode(WatchState, base | latest))
        except DAMAGE as err:
            _LOGGER.warning("What %s knew is damaged: %r", subscription.label, err)
            self._add(subscription, WatchState())

    async def _async_encode_watches(self) -> None:
        """Leave `_as_stored` only as many watches to encode as one turn may take."""
        changed = [watch for watch in self.watches.values() if watch.needs_encoding]
        for batch in batched(changed[:-_WATCHES_A_TURN], _WATCHES_A_TURN, strict=False):
            for watch in batch:
                watch.as_stored(self.clock.now(), is_final=False)
            await asyncio.sleep(0)

    def _as_stored(self) -> StoredData:
        now, is_final = self.clock.now(), self._is_closed or self._hass.is_stopping
        watches = {key: it.as_stored(now, is_final=is_final) for key, it in self.watches.items()}
        return {
            "clock": encode(ClockReading(now.steady, time.time())),
            "pushes": encode(self._budget.pushes(now.steady)),
            "watches": {key: stored for key, stored in watches.items() if stored},
        }
