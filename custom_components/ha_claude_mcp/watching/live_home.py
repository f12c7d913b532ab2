"""The home as a watch sees it live: as of the event at hand, and without what is hidden."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime, tzinfo
import logging
import math
import time

from homeassistant.core import CALLBACK_TYPE, CoreState, HassJob, HomeAssistant, State, callback
from homeassistant.helpers.event import async_call_later
from homeassistant.helpers.start import async_at_started
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..alerts.redaction import redact_match
from ..common.clock import SteadyClock
from ..common.errors import RefusedError
from ..const import DOMAIN
from ..home.access import is_exposed, is_hidden
from ..home.membership import Membership
from ..home.selector import Selector
from ..home.traits import HIDDEN, Traits, as_seen
from ..home.values import Reading
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason
from ..subscriptions.store import EventSubscriptionStore
from .backlog import Backlog
from .observation import START_UP_SECONDS
from .reports import Report, Reports
from .unit_settler import UnitSettler

_LOGGER = logging.getLogger(__name__)

# On the monotonic clock. It is kept outside the entry, so that a reload does not end the start-up.
_START_UP_ENDS: HassKey[float] = HassKey(f"{DOMAIN}.start_up_ends")
_ENTITIES_A_READ = 200
# The recorder may be starting, or busy with a backup.
_RETRY_SECONDS = (5, 60, 600)

# Gives each entity's last value before a time, if one is recorded. Raises RefusedError.
type ReadLastValues = Callable[[Mapping[str, float]], Awaitable[Mapping[str, Reading]]]


class Recall:
    """Asks the recorder in the background, so that no alert waits for the database."""

    def __init__(
        self, hass: HomeAssistant, read: ReadLastValues, on_found: Callable[[str, Reading], None]
    ) -> None:
        self._hass = hass
        self._read = read
        self._on_found = on_found
        # By entity id, when it was asked about.
        self._asked: dict[str, float] = {}
        self._task: asyncio.Task[None] | None = None

    def ask(self, entity_id: str) -> None:
        """Have an entity that is away looked up."""
        if "recorder" not in self._hass.config.components and self._hass.is_running:
            return
        self._asked[entity_id] = time.time()
        if self._task is None or self._task.done():
            self._task = self._hass.async_create_background_task(
                self._async_read_all(), f"{DOMAIN} last values", eager_start=False
            )

    def stop(self) -> None:
        """Stop reading."""
        if self._task:
            self._task.cancel()

    async def _async_read_all(self) -> None:
        pauses = iter(_RETRY_SECONDS)
        while self._asked:
            batch = dict(list(self._asked.items())[:_ENTITIES_A_READ])
            try:
                found = await self._read(batch)
            except RefusedError as err:
                if (pause := next(pauses, None)) is None:
                    _LOGGER.debug("The last values of entities that are away are unknown: %s", err)
                    self._asked.clear()
                    return
                await asyncio.sleep(pause)
                continue
            # One that has been asked about again may have had a value since.
            for entity_id, _ in batch.items() & self._asked.items():
                del self._asked[entity_id]
                if entity_id in found:
                    self._on_found(entity_id, found[entity_id])


class LiveHome:
    """Implements `Home`."""

    def __init__(
        self,
        hass: HomeAssistant,
        *,
        store: EventSubscriptionStore,
        guard: LoopGuard,
        backlog: Backlog,
        clock: SteadyClock,
        recall: Recall,
        units: UnitSettler,
        on_report_awaited: Callable[[str], None],
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self._store = store
        self._guard = guard
        self._backlog = backlog
        self._clock = clock
        self._recall = recall
        self._units = units
        self._on_report_awaited = on_report_awaited
        self._exposed_only = exposed_only
        self.membership = Membership(hass)
        self.reports = Reports(hass)
        self._cancels: list[CALLBACK_TYPE] = []
        if hass.state is not CoreState.running:
            hass.data[_START_UP_ENDS] = math.inf
        if _START_UP_ENDS in hass.data:
            self.reports.unheard_since = time.time()

    @callback
    def follow_start_up(self, on_progress: CALLBACK_TYPE) -> None:
        """Call back when Home Assistant has started, and again when its entities have had time."""
        hass = self._hass

        @callback
        def on_started(_hass: HomeAssistant) -> None:
            ends = min(hass.data[_START_UP_ENDS], time.monotonic() + START_UP_SECONDS)
            hass.data[_START_UP_ENDS] = ends
            job = HassJob(on_end, cancel_on_shutdown=True)
            self._cancels.append(async_call_later(hass, max(0, ends - time.monotonic()), job))
            on_progress()

        @callback
        def on_end(_now: datetime) -> None:
            hass.data.pop(_START_UP_ENDS, None)
            self.reports.resume()
            on_progress()

        if _START_UP_ENDS in hass.data:
            self._cancels.append(async_at_started(hass, on_started))

    @callback
    def stop(self) -> None:
        """Stop following the home."""
        self.membership.stop()
        self._recall.stop()
        while self._cancels:
            self._cancels.pop()()

    @property
    def zone(self) -> tzinfo:
        """Return the time zone."""
        return dt_util.get_default_time_zone()

    @property
    def temperature_unit(self) -> str:
        """Return the unit of the thermostats."""
        return self._hass.config.units.temperature_unit

    @property
    def is_running(self) -> bool:
        """Tell whether Home Assistant has started, and is not stopping."""
        return self._hass.state is CoreState.running

    @property
    def start_up_ends(self) -> float | None:
        """Return until when entities are coming up. They also go down with Home Assistant."""
        ends = self._hass.data.get(_START_UP_ENDS) if self.is_running else math.inf
        return None if ends is None else self._clock.at(ends, 0).steady

    def entity_ids(self) -> list[str]:
        """Return the entities that may have a reading."""
        return self._backlog.entity_ids()

    def reading(self, entity_id: str) -> State | None:
        """Return an entity's state."""
        return self._backlog.state_of(entity_id)

    def traits(self, entity_id: str) -> Traits:
        """Return what an entity is selected by, and whether it is hidden."""
        traits = self.membership.traits(entity_id)
        if not self._exposed_only:
            return traits
        if is_hidden(self._hass, entity_id):
            return traits | {HIDDEN}
        return as_seen(traits, lambda other: not is_hidden(self._hass, other))

    def select(self, selector: Selector) -> list[str]:
        """Return the entities that a selector takes, with those that are named but gone."""
        named = selector.select(selector.named_ids, self.membership.traits)
        selected = {*self.membership.select(selector), *named}
        if self._exposed_only and selector.needs_traits:
            # One of these may have to stand for an entity that is not exposed.
            selected.update(selector.select(self.membership.understudies(), self.traits))
        return sorted(filter(self.may_name, selected))

    def last_report(self, entity_id: str, *, is_awaited: bool = False) -> Report | None:
        """Return an entity's last report. The next one that `is_awaited` is an observation."""
        report = self.reports.read(entity_id)
        if is_awaited:
            self._on_report_awaited(entity_id)
        return report

    def look_up(self, entity_id: str) -> None:
        """Ask the recorder how an entity was before it dropped out."""
        self._recall.ask(entity_id)

    def settle_unit(self, subscription: Subscription, quantity: str) -> None:
        """Have the unit stored in which a subscription's bounds judge a quantity."""
        self._units.ask(subscription, quantity)

    def admit(self, subscription: Subscription, match: Match) -> Reason | None:
        """Return why a match may not be told after all. The store may be ahead of the watch."""
        stored = self._store.subscriptions.get(subscription.id)
        if stored is None or not stored.enabled:
            return Reason.DISABLED
        if stored.id in self._store.suspended:
            return Reason.SUSPENDED
        if match.entity_id and HIDDEN in self.traits(match.entity_id):
            return Reason.NOT_EXPOSED
        return None if self._guard.admits(subscription.id, match) else Reason.LOOP

    def redact(self, match: Match) -> Match:
        """Return a match with no secret and no hidden entity in it."""
        return redact_match(self._hass, match, self.may_name)

    def may_name(self, entity_id: str) -> bool:
        """Tell whether an entity is known to be exposed, if only those may be named."""
        return not self._exposed_only or is_exposed(self._hass, entity_id)
