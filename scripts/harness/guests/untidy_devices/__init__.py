"""Registers devices and entities as the integrations that a plan names would have."""

from typing import Any

from homeassistant.config_entries import SOURCE_IMPORT, ConfigEntry
from homeassistant.const import EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er
from homeassistant.util.json import load_json

DOMAIN = "untidy_devices"


async def async_setup(hass: HomeAssistant, _config: dict[str, Any]) -> bool:
    if not hass.config_entries.async_entries(DOMAIN):
        flow = hass.config_entries.flow.async_init(DOMAIN, context={"source": SOURCE_IMPORT})
        hass.async_create_task(flow)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    plan = await hass.async_add_executor_job(load_json, hass.config.path(f"{DOMAIN}.json"))
    install(hass, entry, plan)
    return True


def install(hass: HomeAssistant, entry: ConfigEntry, plan: list[dict[str, Any]]) -> None:
    """Register each entity of a plan, and give it its state."""
    areas, devices, entities = ar.async_get(hass), dr.async_get(hass), er.async_get(hass)
    for item in plan:
        area_id = item["area"] and areas.async_get_or_create(item["area"]).id
        device_id = None
        if item["device"]:
            device_id = devices.async_get_or_create(
                config_entry_id=entry.entry_id,
                identifiers={(DOMAIN, item["device"])},
                name=item["device"],
                model=item["model"],
                entry_type=dr.DeviceEntryType.SERVICE if item["is_service"] else None,
            ).id
            devices.async_update_device(device_id, area_id=area_id)
        entity_id, attributes = item["entity_id"], item["attributes"]
        domain, object_id = entity_id.split(".")
        entities.async_get_or_create(
            domain,
            item["platform"],
            entity_id,
            suggested_object_id=object_id,
            config_entry=entry,
            device_id=device_id,
            has_entity_name=bool(device_id),
            original_name=item["name"],
            original_device_class=item["device_class"],
            unit_of_measurement=attributes.get("unit_of_measurement"),
            translation_key=item["key"],
            entity_category=item["category"] and EntityCategory(item["category"]),
            disabled_by=None if item["state"] else er.RegistryEntryDisabler.INTEGRATION,
            hidden_by=item["hidden_by"] and er.RegistryEntryHider(item["hidden_by"]),
        )
        entities.async_update_entity(
            entity_id, area_id=None if device_id else area_id, device_class=item["shown_as"]
        )
        if item["state"]:
            hass.states.async_set(entity_id, item["state"], attributes)
