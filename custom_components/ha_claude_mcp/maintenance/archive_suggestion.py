"""Suggests the archive in Repairs to an install whose set-up did not ask about it."""

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from ..const import CONF_KEEP_YEARS
from .issues import async_clear_issue, async_raise_issue

ARCHIVE_SUGGESTION = "archive_suggested"


@callback
def async_suggest_archive(hass: HomeAssistant, entry: ConfigEntry) -> None:
    """Suggest it until the option has a value."""
    if CONF_KEEP_YEARS in entry.options:
        async_clear_issue(hass, ARCHIVE_SUGGESTION)
    elif "recorder" in hass.config.components:
        async_raise_issue(hass, ARCHIVE_SUGGESTION, severity=ir.IssueSeverity.WARNING)
