"""Repairs issues for as long as the message writer is gone, or can reach the web."""

from homeassistant.config_entries import SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntry
from homeassistant.core import CoreState, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er, issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import (
    async_track_entity_registry_updated_event,
    async_track_state_change_event,
)
from homeassistant.helpers.start import async_at_started

from ..common.text import EntityId
from ..delivery.writer import has_web_access
from ..options import Options
from .issues import async_clear_issue, async_raise_issue

WRITER_MISSING = "writer_missing"
WEB_ACCESS = "writer_has_web_access"


@callback
def async_report_writer(hass: HomeAssistant, entry: ConfigEntry) -> None:
    """Keep the issues true while the entry is loaded."""
    writer = Options.of(entry.options).ai_task_entity or ""

    @callback
    def update(*_change: object) -> None:
        is_missing = bool(writer) and _is_missing(hass, writer)
        holds = {
            WRITER_MISSING: is_missing,
            WEB_ACCESS: not is_missing and has_web_access(hass, writer),
        }
        for key in holds:
            if holds[key]:
                severity = ir.IssueSeverity.WARNING
                async_raise_issue(hass, key, private=[EntityId(writer)], severity=severity)
            else:
                async_clear_issue(hass, key)

    update()
    if writer:
        entry.async_on_unload(async_at_started(hass, update))
        entry.async_on_unload(async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, update))
        entry.async_on_unload(async_track_entity_registry_updated_event(hass, writer, update))
        entry.async_on_unload(async_track_state_change_event(hass, writer, update))


def _is_missing(hass: HomeAssistant, writer: str) -> bool:
    """Tell whether it is disabled or deleted. One that is unavailable has yet to load."""
    if registered := er.async_get(hass).async_get(writer):
        return registered.disabled
    return hass.state is CoreState.running and hass.states.get(writer) is None
