"""Suspends a subscription while its switch, the service or the integration is disabled."""

from homeassistant.const import Platform
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import device_registry as dr, entity_registry as er

from ..const import DOMAIN
from ..runtime import ClaudeMcpConfigEntry
from ..subscriptions.suspended import Suspended

# The option "Enable newly added entities" disables a switch too. Nobody asked for silence then.
_BY_USER = er.RegistryEntryDisabler.USER


@callback
def async_follow_disabled(hass: HomeAssistant, entry: ClaudeMcpConfigEntry) -> None:
    """Keep `store.suspended` current. Call it before anything can be sent."""
    store = entry.runtime_data.store
    entities, devices = er.async_get(hass), dr.async_get(hass)

    def is_service_disabled() -> bool:
        own = dr.async_entries_for_config_entry(devices, entry.entry_id)
        return any(device.disabled_by is dr.DeviceEntryDisabler.USER for device in own)

    @callback
    def on_entity(event: Event[er.EventEntityRegistryUpdatedData]) -> None:
        # One that is removed stays suspended: core brings it back as disabled as it was.
        switch = entities.async_get(event.data["entity_id"])
        if switch is None or switch.platform != DOMAIN:
            return
        before = store.suspended
        if (switch.disabled_by is _BY_USER) != (switch.unique_id in before.ids):
            store.suspend(Suspended(ids=before.ids ^ {switch.unique_id}, is_all=before.is_all))

    @callback
    def on_device(_event: Event[dr.EventDeviceRegistryUpdatedData]) -> None:
        store.suspend(Suspended(ids=store.suspended.ids, is_all=is_service_disabled()))

    @callback
    def on_unload() -> None:
        # Otherwise what waits would be saved, and sent when the integration is enabled again.
        if entry.disabled_by:
            store.suspend(Suspended(is_all=True))

    switches: list[er.RegistryEntry | er.DeletedRegistryEntry] = [
        *er.async_entries_for_config_entry(entities, entry.entry_id),
        *(
            item
            for item in entities.deleted_entities.values()
            if (item.domain, item.platform) == (Platform.SWITCH, DOMAIN)
        ),
    ]
    disabled = frozenset(item.unique_id for item in switches if item.disabled_by is _BY_USER)
    store.suspend(Suspended(ids=disabled, is_all=is_service_disabled()))
    entry.async_on_unload(on_unload)
    entry.async_on_unload(hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, on_entity))
    entry.async_on_unload(hass.bus.async_listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, on_device))
