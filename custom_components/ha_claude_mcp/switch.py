"""One switch for each subscription."""

import asyncio
from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta
import logging
from typing import Any, override

from homeassistant.components.switch import SwitchEntity
from homeassistant.config_entries import ConfigEntryState
from homeassistant.const import (
    EVENT_CORE_CONFIG_UPDATE,
    EVENT_HOMEASSISTANT_STARTED,
    EntityCategory,
    Platform,
)
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError
from homeassistant.helpers import (
    device_registry as dr,
    entity_registry as er,
    issue_registry as ir,
)
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity_platform import (
    AddConfigEntryEntitiesCallback,
    async_get_current_platform,
)
from homeassistant.helpers.event import async_call_later, async_track_time_interval
from homeassistant.util.event_type import EventType

from .common.errors import RefusedError
from .common.text import in_language
from .const import DOMAIN, TITLE
from .home.access import Access
from .manager import ExpiredError
from .runtime import ClaudeMcpConfigEntry
from .subscriptions.models import Subscription
from .ui.pace import Pace
from .ui.rows import Rows
from .ui.standing import status_attributes
from .watching.watch import health_signal

_LOGGER = logging.getLogger(__name__)

# The store puts changes in order itself.
PARALLEL_UPDATES = 0
# After these, the health or the time zone may differ.
_REFRESH_EVENTS: tuple[EventType[Any] | str, ...] = (
    EVENT_HOMEASSISTANT_STARTED,
    EVENT_CORE_CONFIG_UPDATE,
    ir.EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED,
)
_SETTLE_SECONDS = 5
# For what changes with no such event, as the end of a slow-down does.
_REFRESH_INTERVAL = timedelta(minutes=10)
# Each change of an attribute is a row in the recorder, and a flapping entity makes many.
_WRITES_PER_MINUTE = 10


async def async_setup_entry(
    hass: HomeAssistant,
    entry: ClaudeMcpConfigEntry,
    async_add_entities: AddConfigEntryEntitiesCallback,
) -> None:
    """Keep the rows and their switches the same as the subscriptions."""

    async def async_refresh() -> None:
        rows.schedule()
        await switches.async_refresh()

    @callback
    def refresh_soon(_cause: object) -> None:
        debouncer.async_schedule_call()

    debouncer = Debouncer(
        hass, _LOGGER, cooldown=_SETTLE_SECONDS, immediate=False, function=async_refresh
    )
    switches = SwitchSync(hass, entry, on_status=lambda subscription: rows.follow(subscription))
    rows: Rows = Rows(hass, entry, after_sync=switches.async_sync)
    rows.start()
    entry.async_on_unload(debouncer.async_shutdown)
    for event_type in _REFRESH_EVENTS:
        entry.async_on_unload(hass.bus.async_listen(event_type, refresh_soon))
    entry.async_on_unload(
        async_track_time_interval(hass, refresh_soon, _REFRESH_INTERVAL, cancel_on_shutdown=True)
    )


class SwitchSync:
    """Adds, updates and removes switches, a few at a time."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: ClaudeMcpConfigEntry,
        on_status: Callable[[Subscription], None],
    ) -> None:
        self._entry = entry
        self._on_status = on_status
        self._runtime = entry.runtime_data
        self._store = entry.runtime_data.store
        self._pace = Pace(entry)
        self._registry = er.async_get(hass)
        self._devices = dr.async_get(hass)
        self._platform = async_get_current_platform()
        self._switches: dict[str, SubscriptionSwitch] = {}

    async def async_sync(self) -> None:
        """Make the switches the same as the store. The rows must be there already."""
        known = er.async_entries_for_config_entry(self._registry, self._entry.entry_id)
        # Core removes a switch with its row. If the row comes back, so does what was customised.
        for key in self._switches.keys() - {item.unique_id for item in known}:
            del self._switches[key]
        subscriptions = self._store.subscriptions
        # While the file cannot be read, it is not known what was deleted.
        if not self._store.file_problem:
            # A switch of release 0.1 has no row to go with.
            deleted = [item for item in known if item.unique_id not in subscriptions]
            async for item in self._pace.async_each(deleted):
                self._registry.async_remove(item.entity_id)
        outdated = [item for item in subscriptions.values() if not self._is_shown(item)]
        async for subscription in self._pace.async_each(outdated):
            if switch := self._switches.get(subscription.id):
                switch.show(subscription)
            elif subscription.id in self._entry.subentries:
                await self._async_add(subscription)

    async def async_refresh(self) -> None:
        """Bring every switch's attributes up to date."""
        async for switch in self._pace.async_each(list(self._switches.values())):
            switch.refresh()

    async def _async_add(self, subscription: Subscription) -> None:
        switch = SubscriptionSwitch(self._entry, subscription, self._on_status)
        self._switches[subscription.id] = switch
        # With device_info, each switch would move the device to its own row, and evict the rest.
        device = switch.device_entry = self._devices.async_get_or_create(
            config_entry_id=self._entry.entry_id,
            identifiers={(DOMAIN, self._entry.entry_id)},
            entry_type=dr.DeviceEntryType.SERVICE,
            name=TITLE,
            sw_version=self._runtime.version,
        )
        await self._platform.async_add_entities([switch], config_subentry_id=subscription.id)
        # On 2026.10, a switch outlives a removal as disabled by a service that comes back enabled.
        entity_id = self._registry.async_get_entity_id(Platform.SWITCH, DOMAIN, subscription.id)
        known = self._registry.async_get(entity_id) if entity_id else None
        if known and known.disabled_by is er.RegistryEntryDisabler.DEVICE and not device.disabled:
            self._registry.async_update_entity(known.entity_id, disabled_by=None)

    def _is_shown(self, subscription: Subscription) -> bool:
        switch = self._switches.get(subscription.id)
        return switch is not None and switch.subscription is subscription


class SubscriptionSwitch(SwitchEntity):
    """On while its subscription is enabled."""

    # Also keeps it from being exposed to voice assistants, or switched with its whole area.
    _attr_entity_category = EntityCategory.CONFIG
    _attr_has_entity_name = True
    _attr_should_poll = False
    _attr_translation_key = "subscription"
    _unrecorded_attributes = frozenset({"active", "snoozed_until", "last_match"})

    def __init__(
        self,
        entry: ClaudeMcpConfigEntry,
        subscription: Subscription,
        on_status: Callable[[Subscription], None],
    ) -> None:
        self._entry = entry
        # Called when the attributes have changed, since the row's mark may have too.
        self._on_status = on_status
        self._runtime = entry.runtime_data
        self.subscription = subscription
        self._is_added = False
        self._written_at: deque[float] = deque(maxlen=_WRITES_PER_MINUTE)
        self._cancel_late_write: CALLBACK_TYPE | None = None
        self._attr_unique_id = subscription.id

    @property
    @override
    def name(self) -> str:
        """Return the subscription's name."""
        return self.subscription.name

    @property
    @override
    def is_on(self) -> bool:
        """Tell whether the subscription is enabled."""
        return self.subscription.enabled

    @override
    async def async_added_to_hass(self) -> None:
        """Follow the subscription's messages."""
        self._is_added = True
        self._attr_extra_state_attributes = self._attributes()
        signal = health_signal(self.subscription.id)
        self.async_on_remove(async_dispatcher_connect(self.hass, signal, self._write_changes))

    @override
    async def async_will_remove_from_hass(self) -> None:
        """Write no more states."""
        self._is_added = False
        if self._cancel_late_write:
            self._cancel_late_write()
            self._cancel_late_write = None
        if self._entry.state is ConfigEntryState.UNLOAD_IN_PROGRESS:
            # Core would remove all the switches in one turn of the loop.
            await asyncio.sleep(0)

    @callback
    def show(self, subscription: Subscription) -> None:
        """Show a subscription's latest version."""
        is_renamed = subscription.name != self.subscription.name
        self.subscription = subscription
        if self._is_added:
            self._attr_extra_state_attributes = self._attributes()
            if is_renamed:
                er.async_get(self.hass).async_update_entity(self.entity_id, original_name=self.name)
            self.async_write_ha_state()

    @callback
    def refresh(self) -> None:
        """Show what has changed around the subscription."""
        if self._is_added:
            self._write_changes()

    @override
    async def async_turn_on(self, **kwargs: Any) -> None:
        """Enable the subscription."""
        await self._async_set(enabled=True)

    @override
    async def async_turn_off(self, **kwargs: Any) -> None:
        """Disable the subscription."""
        await self._async_set(enabled=False)

    async def _async_set(self, *, enabled: bool) -> None:
        # An automation has no user, and only administrators can write one.
        if self._context and (user_id := self._context.user_id):
            user = await self.hass.auth.async_get_user(user_id)
            if not Access(self.hass, user, exposed_only=False).is_admin:
                raise ServiceValidationError(
                    translation_domain=DOMAIN, translation_key="admin_only"
                )
        try:
            await self._runtime.manager.async_set_enabled(self.subscription.id, enabled=enabled)
        except ExpiredError as err:
            raise ServiceValidationError(
                translation_domain=DOMAIN, translation_key="expired"
            ) from err
        except RefusedError as err:
            raise HomeAssistantError(
                translation_domain=DOMAIN,
                translation_key="not_saved",
                translation_placeholders={"cause": in_language(self.hass, err)},
            ) from err
        self.show(self._runtime.store.subscriptions.get(self.subscription.id, self.subscription))

    def _attributes(self) -> dict[str, Any]:
        return {
            **status_attributes(self.hass, self._runtime, self.subscription),
            "subscription_id": self.subscription.id,
        }

    @callback
    def _write_changes(self) -> None:
        """Write the attributes if they have changed: now, or after too many writes, soon."""
        if self._cancel_late_write:
            return
        if (attributes := self._attributes()) == self._attr_extra_state_attributes:
            return
        now, times = self.hass.loop.time(), self._written_at
        if len(times) == _WRITES_PER_MINUTE and (wait := times[0] + 60 - now) > 0:
            self._cancel_late_write = async_call_later(self.hass, wait, self._write_late)
            return
        times.append(now)
        self._attr_extra_state_attributes = attributes
        # Our own context, or a subscription on an attribute would feed itself. A toggle that is
        # under way then gets its context back, so that it is still known who made it.
        toggle = self._context, self._context_set
        self.async_set_context(self._runtime.guard.new_context(self.subscription.id))
        self.async_write_ha_state()
        self._context, self._context_set = toggle
        self._on_status(self.subscription)

    @callback
    def _write_late(self, _now: datetime) -> None:
        self._cancel_late_write = None
        self._written_at.popleft()
        self._write_changes()
