"""What the entities of all platforms share."""

from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import STATE_UNAVAILABLE, EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers.device_registry import DeviceInfo
from homeassistant.helpers.entity_platform import AddEntitiesCallback, async_get_current_platform
from homeassistant.helpers.restore_state import RestoreEntity

DOMAIN = "sample_devices"
LOADED = f"{DOMAIN}_loaded"


class SampleEntity(RestoreEntity):
    """Shows the last value that it was given, also after a restart."""

    _attr_has_entity_name = True
    _attr_should_poll = False
    value = STATE_UNAVAILABLE

    def __init__(self, entity_id: str, config: dict[str, Any]) -> None:
        self.entity_id = self._attr_unique_id = entity_id
        self.attributes = config["attributes"]
        self._attr_name = config["name"]
        self._attr_device_class = self.attributes.get("device_class")
        is_battery = self._attr_device_class == "battery"
        self._attr_entity_category = EntityCategory.DIAGNOSTIC if is_battery else None
        self._attr_device_info = DeviceInfo(
            identifiers={(DOMAIN, config["device"])},
            name=config["device"],
            manufacturer=config["manufacturer"],
        )

    @classmethod
    def of(cls, entity_id: str, config: dict[str, Any]) -> SampleEntity:
        return cls(entity_id, config)

    @classmethod
    async def async_setup_entry(
        cls, hass: HomeAssistant, _entry: ConfigEntry, add_entities: AddEntitiesCallback
    ) -> None:
        prefix = f"{async_get_current_platform().domain}."
        configs = hass.data[DOMAIN].items()
        add_entities(cls.of(key, config) for key, config in configs if key.startswith(prefix))

    @property
    def available(self) -> bool:
        return self.value != STATE_UNAVAILABLE

    async def async_added_to_hass(self) -> None:
        self.hass.data[LOADED][self.entity_id] = self
        if last := await self.async_get_last_state():
            self.value = last.state

    def report(self, value: str) -> None:
        self.value = value
        self.async_write_ha_state()


class OnOffEntity(SampleEntity):
    @property
    def is_on(self) -> bool:
        return self.value == "on"

    async def async_turn_on(self, **_options: Any) -> None:
        self.report("on")

    async def async_turn_off(self, **_options: Any) -> None:
        self.report("off")
