"""Listens on the bus for the active subscriptions, and reports their matches."""

from collections.abc import Callable
from functools import partial

from homeassistant.components.homeassistant.exposed_entities import async_listen_entity_updates
from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, State, callback
from homeassistant.helpers.entity_registry import EVENT_ENTITY_REGISTRY_UPDATED

from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..common.checkpoint import Checkpoint
from ..common.codec import decode
from ..common.storage import StoredData
from ..const import EVENT_NOTIFICATION
from ..home.access import ASSIST, is_exposed
from ..home.membership import Membership, may_regroup
from ..home.values import Reading
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason
from ..subscriptions.store import EventSubscriptionStore
from ..subscriptions.triggers import ChangeTrigger, EventTrigger
from .active import ActiveSubscriptions
from .bus_events import BusEvents
from .cause import LiveCauses
from .checks.watcher import CheckWatcher
from .failures import FailureWatcher
from .feed import Arrival, Consumer, EventFeed, Job
from .hold_timers import HoldTimers
from .last_values import LastValues, ReadLastValues
from .lingering import Lingering
from .matchers import ChangesForRename, Matchers
from .memory import EntityMemory
from .only_if import LiveConditions, StateOf
from .reporter import Reporter, log_no_match
from .restore import SavedMemory
from .routing import Router
from .silence import SilenceWatcher
from .situations.watcher import SituationWatcher
from .startup import StartUp
from .state import StateMatcher
from .tracker import StateTracker
from .undecided import UndecidedMatches
from .watcher import Surroundings, Watcher

# An automation makes a child context, which the loop guard has to see to follow the chain.
_CHAIN_EVENT = "automation_triggered"


class EventListener:
    """Joins the parts of matching."""

    _feed: EventFeed

    def __init__(
        self,
        hass: HomeAssistant,
        store: EventSubscriptionStore,
        guard: LoopGuard,
        checkpoint: Checkpoint,
        *,
        on_match: Callable[[Subscription, Match], None],
        on_end: Callable[[Subscription, Match], None],
        awaits_an_end: Callable[[str], bool],
        is_alerting: Callable[[str, str], bool],
        changes_for_rename: ChangesForRename,
        # These read history, which matching may not import.
        read_last_values: ReadLastValues,
        briefing_watcher: Callable[[Surroundings], Watcher],
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self._store = store
        self._guard = guard
        self._checkpoint = checkpoint
        self._changes_for_rename = changes_for_rename
        self._exposed_only = exposed_only
        self._causes = LiveCauses(hass, guard, state_of=self._state_of, exposed_only=exposed_only)
        self._is_started = False
        self._will_look_for_trouble = False
        self._is_alerting = is_alerting
        self._last_values = LastValues(hass, read_last_values, self._on_last_value)
        self._stop_following_exposure: CALLBACK_TYPE | None = None
        self._lingering = Lingering(store, awaits_an_end)
        self._membership = Membership(hass)
        self._by_event_type: dict[str, list[Subscription]] = {}
        self._active = ActiveSubscriptions(hass, store, checkpoint, self._set_active)
        self._start_up = StartUp(hass, self._on_started_up)
        self._holds = HoldTimers(hass, self._run, self._on_hold_complete)
        self._conditions = LiveConditions(hass, self._membership, self._is_visible)
        self._reporter = Reporter(
            hass,
            store,
            self._active,
            self._conditions,
            guard,
            is_visible=self._is_visible,
            on_match=on_match,
            on_end=on_end,
        )
        self._events = BusEvents(
            hass,
            self._membership,
            self._causes,
            is_visible=self._is_visible,
            report=partial(self._reporter.report, state_of=self._state_of),
        )
        self._regroup_listeners: list[Callable[[str], None]] = []
        self._undecided = UndecidedMatches(
            hass,
            self._conditions,
            is_starting=lambda: self._start_up.is_under_way,
            on_decidable=self._on_decidable,
            on_change=checkpoint.save_soon,
        )
        self._router = router = Router(self._membership.traits)
        memory = EntityMemory(self._state_of)
        self._saved = SavedMemory(
            hass,
            checkpoint,
            memory=memory,
            router=router,
            membership=self._membership,
            entity_ids=self._entity_ids,
            get_more=self._as_stored,
        )
        self._tracker = StateTracker(
            router=router,
            memory=memory,
            holds=self._holds,
            saved=self._saved,
            start_up=self._start_up,
            causes=self._causes,
            state_of=self._state_of,
            last_values=self._last_values,
            on_match=self._on_state_match,
        )
        self._matchers = Matchers(
            router=router,
            memory=memory,
            holds=self._holds,
            saved=self._saved,
            tracker=self._tracker,
            entity_ids=self._entity_ids,
        )
        surroundings = Surroundings(
            hass=hass,
            checkpoint=checkpoint,
            membership=self._membership,
            conditions=self._conditions,
            start_up=self._start_up,
            guard=guard,
            is_visible=self._is_visible,
            report=partial(self._reporter.report, state_of=hass.states.get),
            report_judged=partial(self._reporter.report, state_of=None),
            report_end=self._reporter.report_end,
            exposed_only=exposed_only,
            on_regrouped=self._regroup_listeners,
        )
        situations = SituationWatcher(surroundings, read_last_values)
        self._watchers: list[Watcher] = [
            situations,
            CheckWatcher(surroundings, situations.follow),
            FailureWatcher(surroundings),
            SilenceWatcher(surroundings),
            briefing_watcher(surroundings),
        ]

    async def async_start(self) -> None:
        """Restore what the last run saved, and start listening."""
        self._active.finished = await self._saved.async_load()
        consumer = Consumer(self._tracker.concerns, self._guard.owns, self._take)
        self._feed = EventFeed.take_over(self._hass, consumer, first=self._restore())
        self._is_started = True
        self._membership.start(self._on_regrouped)
        self._start_up.start()
        for watcher in self._watchers:
            watcher.start()
        self._active.start()
        if self._exposed_only:
            self._stop_following_exposure = async_listen_entity_updates(
                self._hass, ASSIST, self._on_exposure
            )

    async def async_save(self) -> None:
        """Save the last known values. Call it before entities go down."""
        await self._saved.async_save()

    async def async_close(self, *, is_disabled: bool) -> None:
        """Stop matching and save the memory. Events are kept a while, in case this is a reload."""
        if self._is_started:
            self._feed.hand_over()
        if is_disabled:
            # As for a disabled subscription, what happens from here on is not wanted later.
            EventFeed.discard(self._hass)
            self._saved.set_matchers({})
        for watcher in self._watchers:
            watcher.stop(is_disabled=is_disabled)
        self._membership.stop()
        self._active.stop()
        self._start_up.stop()
        self._holds.stop()
        self._undecided.stop()
        self._last_values.stop()
        if self._stop_following_exposure:
            self._stop_following_exposure()
        await self._saved.async_close()

    def _restore(self) -> Job:
        yield from self._matchers.restore(self._by_event_type.get(str(EVENT_STATE_CHANGED), []))
        self._checkpoint.restore(self._restore_undecided)
        self._matchers.publish()
        self._undecided.keep_only(set(self._matchers.by_id.values()))
        if self._saved.may_hide_trouble:
            yield from self._look_for_trouble()
        yield from self._tracker.catch_up()

    def _look_for_trouble(self) -> Job:
        self._will_look_for_trouble = False
        yield from self._matchers.look_again(self._matchers.by_id.values())

    @callback
    def _on_exposure(self) -> None:
        if not self._will_look_for_trouble:
            self._will_look_for_trouble = True
            self._run(self._look_for_trouble())

    def _on_last_value(self, entity_id: str, reading: Reading, matched: set[StateMatcher]) -> None:
        self._run(self._tracker.take_last_value(entity_id, reading, matched))

    def _restore_undecided(self, _stored: StoredData) -> None:
        for subscription_id, matches in self._saved.last_part.get("undecided", {}).items():
            if matcher := self._matchers.by_id.get(subscription_id):
                for stored in matches:
                    self._undecided.add(matcher, decode(Match, stored))

    def _as_stored(self) -> StoredData:
        return {"finished": dict(self._active.finished), "undecided": self._undecided.as_stored()}

    @callback
    def _set_active(self, subscriptions: list[Subscription]) -> None:
        self._by_event_type = {_CHAIN_EVENT: []} if subscriptions else {}
        for subscription in subscriptions:
            is_on_the_bus = isinstance(subscription.trigger, ChangeTrigger | EventTrigger)
            if is_on_the_bus and subscription.event_type != EVENT_NOTIFICATION:
                self._by_event_type.setdefault(subscription.event_type, []).append(subscription)
        if on_states := self._by_event_type.get(str(EVENT_STATE_CHANGED), []):
            self._by_event_type.setdefault(str(EVENT_ENTITY_REGISTRY_UPDATED), [])
        self._feed.listen_to(self._by_event_type)
        for watched in self._lingering.lists_to_watch(subscriptions):
            for watcher in self._watchers:
                watcher.set_subscriptions(watched)
        self._run(self._update_matchers(on_states))

    def _update_matchers(self, subscriptions: list[Subscription]) -> Job:
        yield from self._matchers.update(subscriptions)
        self._undecided.keep_only(set(self._matchers.by_id.values()))

    def _take(self, arrival: Arrival) -> Job | None:
        event = arrival.event
        if event.event_type == EVENT_STATE_CHANGED:
            if may_regroup(event.data):
                # An entity that comes up is judged by its change, so no hold starts here.
                entity_id = event.data["entity_id"]
                state = event.data["old_state"] and event.data["new_state"]
                self._regroup(entity_id, state, is_changing=True)
            self._tracker.take(arrival)
            return None
        self._events.match(arrival, self._by_event_type.get(str(event.event_type), []))
        if event.event_type == EVENT_ENTITY_REGISTRY_UPDATED and "old_entity_id" in event.data:
            return self._rename(event.data["old_entity_id"], event.data["entity_id"])
        return None

    def _rename(self, old_id: str, new_id: str) -> Job:
        old_traits = self._router.traits_of(old_id)
        self._tracker.rename(old_id, new_id)
        self._undecided.rename(old_id, new_id)
        traits = self._membership.traits(new_id)
        yield from self._matchers.rename(old_id, new_id, traits, self._changes_for_rename)
        # One edit can both rename an entity and move it.
        self._router.set_traits(new_id, old_traits)
        self._regroup(new_id, self._state_of(new_id))

    @callback
    def _on_regrouped(self) -> None:
        self._run(self._follow_membership())

    def _follow_membership(self) -> Job:
        for entity_id in self._membership.refresh():
            if entity_id:
                self._regroup(entity_id, self._state_of(entity_id))
                for listener in self._regroup_listeners:
                    listener(entity_id)
            yield

    def _regroup(self, entity_id: str, state: State | None, *, is_changing: bool = False) -> None:
        traits = self._membership.traits(entity_id)
        self._tracker.regroup(entity_id, traits, state, is_changing=is_changing)

    def _on_started_up(self) -> None:
        self._undecided.review()
        self._run(self._tracker.catch_up())

    def _on_hold_complete(self, matcher: StateMatcher, match: Match) -> None:
        self._checkpoint.save_soon()
        self._on_state_match(matcher, match)

    def _on_state_match(self, matcher: StateMatcher, match: Match) -> None:
        if self._is_told(matcher, match):
            log_no_match(matcher.subscription, match.entity_id, Reason.ALREADY_TOLD)
        elif self._undecided.must_wait(matcher, match):
            log_no_match(matcher.subscription, match.entity_id, Reason.WAITS)
            self._undecided.add(matcher, match)
        else:
            self._reporter.report(matcher.subscription, match, self._state_of)

    def _on_decidable(self, matcher: StateMatcher, match: Match, state_of: StateOf | None) -> None:
        if not self._is_told(matcher, match):
            self._reporter.report(matcher.subscription, match, state_of)

    def _is_told(self, matcher: StateMatcher, match: Match) -> bool:
        """Tell whether a match is no change, and only finds again what has an active alert."""
        return match.old is None and self._is_alerting(
            matcher.subscription.id, str(match.entity_id)
        )

    def _is_visible(self, entity_id: str) -> bool:
        return not self._exposed_only or is_exposed(self._hass, entity_id)

    def _run(self, job: Job) -> None:
        self._feed.run(job)

    def _state_of(self, entity_id: str) -> State | None:
        return self._feed.state_of(entity_id)

    def _entity_ids(self) -> list[str]:
        return self._feed.entity_ids()
