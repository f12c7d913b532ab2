"""Keeps the archive's file still while Home Assistant makes a backup."""

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError

from .const import DOMAIN
from .history.archive.archive import Archive


async def async_pre_backup(hass: HomeAssistant) -> None:
    """Wait for the write that is under way, and allow no other."""
    try:
        await Archive.of(hass).async_freeze()
    except TimeoutError as err:
        raise HomeAssistantError(translation_domain=DOMAIN, translation_key="archive_busy") from err


async def async_post_backup(hass: HomeAssistant) -> None:
    """Let writes go on."""
    Archive.of(hass).thaw()
