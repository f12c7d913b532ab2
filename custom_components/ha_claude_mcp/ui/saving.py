"""Puts new options into effect, also where the archive has to be shortened for them."""

from typing import Any

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import HomeAssistant, callback

from ..history.archive.archive import Archive
from ..maintenance.archive_suggestion import async_suggest_archive
from ..options import Options


@callback
def async_save_options(hass: HomeAssistant, entry: ConfigEntry, options: dict[str, Any]) -> None:
    """Save the options, and reload if they have changed."""
    # Core's OptionsFlowWithReload refuses an entry that has an update listener.
    if hass.config_entries.async_update_entry(entry, options=options):
        # A disabled entry is not set up again.
        async_suggest_archive(hass, entry)
        hass.config_entries.async_schedule_reload(entry.entry_id)


async def async_shorten_and_save(
    hass: HomeAssistant, entry: ConfigEntry, options: dict[str, Any]
) -> None:
    """Shorten the archive, then save. Raises ArchiveError, or TimeoutError during a backup."""
    archive, years = Archive.of(hass), Options.of(options).keep_years
    if archive.is_frozen:
        raise TimeoutError
    if years:
        # Erasing can take long, so that is done while alerts still go out.
        await archive.async_shorten(years)
    # A running archiver would put its own years back, or make a new file.
    async with entry.setup_lock:
        try:
            if entry.state is ConfigEntryState.LOADED:
                await entry.async_unload(hass)
            await archive.async_shorten(years)
            hass.config_entries.async_update_entry(entry, options=options)
        finally:
            hass.config_entries.async_schedule_reload(entry.entry_id)
