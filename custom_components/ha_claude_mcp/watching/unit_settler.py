"""Stores the unit of a bound that has none: in an old record, or for entities that came later."""

import asyncio
import logging

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.start import async_at_started

from ..common.errors import RefusedError
from ..const import DOMAIN
from ..home.access import AdminAccess
from ..home.catalog import Catalog
from ..subscriptions.bound_units import units_as_stored
from ..subscriptions.models import Record, Subscription
from ..subscriptions.rewrite import with_changes
from ..subscriptions.store import EventSubscriptionStore

_LOGGER = logging.getLogger(__name__)


class UnitSettler:
    """Waits until Home Assistant has started, so that all entities have their say."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: ConfigEntry,
        store: EventSubscriptionStore,
        *,
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self._entry = entry
        self._store = store
        self._access = AdminAccess(hass, None, exposed_only)
        # By subscription id: the record that was asked about, and for which quantities.
        self._asked: dict[str, tuple[Record, set[str]]] = {}
        self._waiting: set[str] = set()
        self._task: asyncio.Task[None] | None = None
        self._has_started = False
        entry.async_on_unload(async_at_started(hass, self._on_started))

    def ask(self, subscription: Subscription, quantity: str) -> None:
        """Have a subscription's units settled. Each is tried once, as the disk may be full."""
        record, quantities = self._asked.get(subscription.id, (None, set()))
        if record is not subscription.record:
            quantities = set()
            self._asked[subscription.id] = subscription.record, quantities
        if quantity not in quantities:
            quantities.add(quantity)
            self._waiting.add(subscription.id)
            self._start()

    @callback
    def _on_started(self, _hass: HomeAssistant) -> None:
        self._has_started = True
        self._start()

    def _start(self) -> None:
        if self._has_started and self._waiting and (self._task is None or self._task.done()):
            self._task = self._entry.async_create_task(
                self._hass, self._async_settle_all(), f"{DOMAIN} units", eager_start=False
            )

    async def _async_settle_all(self) -> None:
        while self._waiting:
            stored, keys, self._waiting = self._store.subscriptions, self._waiting, set()
            self._asked = {key: asked for key, asked in self._asked.items() if key in stored}
            try:
                await self._async_settle([stored[key] for key in keys if key in stored])
            except RefusedError as err:
                _LOGGER.debug("The units of some bounds could not be saved: %s", err)

    async def _async_settle(self, subscriptions: list[Subscription]) -> None:
        catalog = await Catalog.async_snapshot(self._access)
        records = await self._hass.async_add_executor_job(
            lambda: {item: _settled(item, catalog) for item in subscriptions}
        )
        if any(records.values()):
            # One that has been edited meanwhile is another object, and is left alone.
            await self._store.async_rewrite(records.get)


def _settled(subscription: Subscription, catalog: Catalog) -> Record | None:
    units = units_as_stored(subscription, catalog)
    is_same = units == subscription.bound_units
    return None if is_same else with_changes(subscription, {"bound_units": units})
