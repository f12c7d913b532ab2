"""A Repairs issue for as long as the message writer can reach the web."""

from homeassistant.config_entries import SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import async_track_entity_registry_updated_event

from ..delivery.writer import has_web_access
from ..options import Options
from .issues import async_clear_issue, async_raise_issue

_ISSUE = "writer_has_web_access"


@callback
def async_report_web_access(hass: HomeAssistant, entry: ConfigEntry) -> None:
    """Keep the issue true while the entry is loaded."""
    writer = Options.of(entry.options).ai_task_entity

    @callback
    def update(*_change: object) -> None:
        if not has_web_access(hass, writer):
            async_clear_issue(hass, _ISSUE)
            return
        async_raise_issue(hass, _ISSUE, private=[str(writer)], severity=ir.IssueSeverity.WARNING)

    # It is not deleted at unload, which would bring an ignored issue back at each reload.
    update()
    if writer:
        entry.async_on_unload(async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, update))
        entry.async_on_unload(async_track_entity_registry_updated_event(hass, writer, update))


@callback
def async_clear_web_access(hass: HomeAssistant) -> None:
    """Delete the issue."""
    async_clear_issue(hass, _ISSUE)
