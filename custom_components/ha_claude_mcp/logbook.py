"""Words the subscriptions' notes in Activity."""

from collections.abc import Callable
from typing import Any

from homeassistant.components.logbook.const import (
    LOGBOOK_ENTRY_ENTITY_ID,
    LOGBOOK_ENTRY_MESSAGE,
    LOGBOOK_ENTRY_NAME,
)
from homeassistant.components.logbook.models import LazyEventPartialState
from homeassistant.const import ATTR_ENTITY_ID, ATTR_NAME
from homeassistant.core import HomeAssistant, callback

from .common.text import Reader
from .const import DOMAIN
from .delivery.activity import EVENT_ACTIVITY

type Describer = Callable[[LazyEventPartialState], dict[str, Any]]


@callback
def async_describe_events(
    hass: HomeAssistant, async_describe_event: Callable[[str, str, Describer], None]
) -> None:
    """Teach the logbook our event."""

    @callback
    def describe(event: LazyEventPartialState) -> dict[str, Any]:
        data, reader = event.data, Reader.of(hass)
        key = f"activity.{data.get('kind')}"
        # A later version may have recorded other kinds.
        key = key if key in reader.catalogue else "activity.alert"
        entry = {
            LOGBOOK_ENTRY_NAME: data.get(ATTR_NAME),
            LOGBOOK_ENTRY_MESSAGE: reader.say(key, count=data.get("count")),
        }
        if switch := data.get(ATTR_ENTITY_ID):
            entry[LOGBOOK_ENTRY_ENTITY_ID] = switch
        return entry

    async_describe_event(DOMAIN, EVENT_ACTIVITY, describe)
