"""Turns what happens on the bus into what the feed and the triggers take."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
import logging
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED, EVENT_STATE_REPORTED
from homeassistant.core import Event, HomeAssistant
from homeassistant.helpers.entity_registry import EVENT_ENTITY_REGISTRY_UPDATED

from ..common.clock import Moment
from ..const import EVENT_NOTIFICATION
from .backlog import Arrival, Backlog
from .causes import LiveCauses
from .feed import Watches
from .last_values import LastValues
from .live_home import LiveHome
from .observation import FiredEvent, Origin
from .renames import Renames
from .triggers.event import entities_of
from .watch import Watch

_LOGGER = logging.getLogger(__name__)

# An automation makes a child context, which the loop guard has to see to follow the chain.
_CHAIN_EVENT = "automation_triggered"


class Listener:
    """Listens only to what some watch needs."""

    def __init__(
        self,
        hass: HomeAssistant,
        *,
        backlog: Backlog,
        home: LiveHome,
        values: LastValues,
        renames: Renames,
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self._backlog = backlog
        self._home = home
        self._values = values
        self._feed = values.feed
        self._renames = renames
        self._causes = LiveCauses(hass, state_of=home.reading, exposed_only=exposed_only)
        self._by_event_type: dict[str, list[Watch]] = {}
        self._has_triggers = False

    def follow(self, watches: Iterable[Watch]) -> None:
        """Listen for these watches, and no others."""
        self._by_event_type, self._has_triggers = {}, False
        for watch in watches:
            self._has_triggers |= watch.trigger is not None
            if watch.trigger and watch.trigger.event_type not in (None, EVENT_NOTIFICATION):
                self._by_event_type.setdefault(watch.subscription.event_type, []).append(watch)
        self._listen()

    def await_report(self, entity_id: str) -> None:
        """Take an entity's next report, even if it brings the same value."""
        is_first = not self._home.reports.awaited
        self._home.reports.awaited.add(entity_id)
        self._values.note_report(entity_id)
        if is_first:
            self._listen()

    def concerns(self, data: Any) -> bool:
        """Tell whether a state change needs a closer look. This runs for every one."""
        entity_id = data["entity_id"]
        if self._feed.concerns(entity_id, data["old_state"], data["new_state"]):
            return True
        if not self._feed.index.known[entity_id].entries:
            return False
        # The debug log has a line for every change of a watched entity.
        return entity_id in self._home.reports.awaited or _LOGGER.isEnabledFor(logging.DEBUG)

    def awaits_report(self, data: Any) -> bool:
        """Tell whether a report ends a silence."""
        return data["entity_id"] in self._home.reports.awaited

    def take(self, arrival: Arrival, now: Moment) -> Watches:
        """Show an event to the watches that it concerns. Returns those."""
        event = arrival.event
        origin = Origin(
            find_cause=partial(self._causes.of, event), chain=arrival.chain, is_own=arrival.is_own
        )
        if event.event_type == EVENT_STATE_CHANGED:
            return self._take_change(event, now, origin)
        if event.event_type == EVENT_STATE_REPORTED:
            entity_id = event.data["entity_id"]
            return self._with_report(entity_id, partial(self._feed.look_at, entity_id, now))
        touched = dict.fromkeys(self._take_event(event, now, origin), origin)
        if event.event_type == EVENT_ENTITY_REGISTRY_UPDATED:
            touched |= self._take_registry_update(event, now)
        return touched

    def _listen(self) -> None:
        event_types = {str(EVENT_ENTITY_REGISTRY_UPDATED), *self._by_event_type}
        if self._has_triggers:
            event_types.add(_CHAIN_EVENT)
        if self._feed.index:
            event_types.add(str(EVENT_STATE_CHANGED))
        else:
            self._home.reports.awaited.clear()
        if self._home.reports.awaited:
            event_types.add(str(EVENT_STATE_REPORTED))
        self._backlog.listen_to(event_types)

    def _take_change(self, event: Event[Any], now: Moment, origin: Origin) -> Watches:
        entity_id, old, new = (event.data[key] for key in ("entity_id", "old_state", "new_state"))
        if not self.concerns(event.data):
            return {}
        self._home.reports.note_change(entity_id, old)
        show = partial(self._feed.change, entity_id, old, new, now, origin)
        return self._with_report(entity_id, show)

    def _with_report(self, entity_id: str, show: Callable[[], Watches]) -> Watches:
        """Show an entity. A silence that goes on asks for its next report again."""
        awaited = self._home.reports.awaited
        if entity_id not in awaited:
            return show()
        awaited.remove(entity_id)
        touched = show()
        self._values.note_report(entity_id)
        if not awaited:
            self._listen()
        return touched

    def _take_event(self, event: Event[Any], now: Moment, origin: Origin) -> Iterator[Watch]:
        event_type = str(event.event_type)
        if not (watches := self._by_event_type.get(event_type)):
            return
        named = entities_of(self._hass, event_type, event.data)
        traits = self._home.membership.traits
        entities = {item: traits(item) for item in named if self._home.may_name(item)}
        fired = FiredEvent(
            now=now,
            data=event.data,
            entities=entities,
            names_hidden_entities=len(entities) < len(named),
            origin=origin,
        )
        for watch in watches:
            if watch.trigger:
                with watch.at_work():
                    watch.trigger.take_event(fired)
                yield watch

    def _take_registry_update(self, event: Event[Any], now: Moment) -> Watches:
        entity_id = event.data["entity_id"]
        if event.data["action"] == "remove":
            return self._feed.remove(entity_id)
        if event.data["action"] == "create":
            self._renames.note_arrival(entity_id)
        elif old_id := event.data.get("old_entity_id"):
            self._renames.note_rename(old_id, entity_id, is_live=True)
            return self._feed.regroup(entity_id, now)
        return {}
