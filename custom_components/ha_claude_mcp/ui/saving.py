"""Puts new options into effect."""

from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback

from ..maintenance.archive_suggestion import async_suggest_archive


@callback
def async_save_options(hass: HomeAssistant, entry: ConfigEntry, options: dict[str, Any]) -> None:
    """Save the options, and reload if they have changed."""
    # Core's OptionsFlowWithReload refuses an entry that has an update listener.
    if hass.config_entries.async_update_entry(entry, options=options):
        # A disabled entry is not set up again.
        async_suggest_archive(hass, entry)
        hass.config_entries.async_schedule_reload(entry.entry_id)
