"""Gives Claude the home's history and a watch on its events, over MCP."""

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType
from homeassistant.loader import async_get_loaded_integration

from .common.options import Options
from .const import DOMAIN
from .http import async_register_views
from .subscriptions.store import EventSubscriptionStore
from .tools.runtime import Runtime

CONFIG_SCHEMA = cv.config_entry_only_config_schema(DOMAIN)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Register what cannot be unregistered."""
    async_register_views(hass)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry[Runtime]) -> bool:
    """Load the subscriptions and start serving."""
    store = EventSubscriptionStore(hass)
    await store.async_init()
    version = str(async_get_loaded_integration(hass, DOMAIN).version)
    entry.runtime_data = Runtime(version, Options.of(entry.options), store)
    store.start_watching()
    entry.async_on_unload(store.stop_watching)
    return True


async def async_unload_entry(hass: HomeAssistant, entry: ConfigEntry[Runtime]) -> bool:
    """Stop serving."""
    return True
