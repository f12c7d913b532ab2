"""Tells from a call of one of the recorder's actions what it is about to purge."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from homeassistant.const import ATTR_DOMAIN, ATTR_ENTITY_ID, ATTR_SERVICE, ATTR_SERVICE_DATA
from homeassistant.core import Event, EventOrigin, HomeAssistant, callback
from homeassistant.helpers.entityfilter import generate_filter

from ...common.clock import DAY
from ...common.internals import Feature, core_imports, internals
from ..archive.archive import Erasure
from .database import is_recorded, keep_days

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder import services

_PURGES = ("purge", "purge_entities")


@dataclass(frozen=True, slots=True, kw_only=True)
class Purge:
    """A call of `recorder.purge` or `recorder.purge_entities`."""

    # The recorder will drop all rows from before this, only to save room.
    drops_before: float = 0
    erasure: Erasure | None = None


@callback
def is_purge_call(data: Mapping[str, Any]) -> bool:
    """Filter the event `call_service`."""
    return data.get(ATTR_DOMAIN) == "recorder" and data.get(ATTR_SERVICE) in _PURGES


@internals(Feature.HISTORY)
def purge_in(hass: HomeAssistant, call: Event[Any]) -> Purge:
    """Read a call as the recorder does. Raises `vol.Invalid` for an event that no call fired."""
    now, data = call.time_fired_timestamp, dict(call.data.get(ATTR_SERVICE_DATA) or {})
    if call.origin is not EventOrigin.local:
        return Purge()
    if call.data[ATTR_SERVICE] == "purge":
        data = services.SERVICE_PURGE_SCHEMA(data)
        excluded = Erasure(lambda entity_id: not is_recorded(hass, entity_id), now)
        return Purge(
            drops_before=now - data.get("keep_days", keep_days(hass)) * DAY,
            erasure=excluded if data["apply_filter"] else None,
        )
    data = services.SERVICE_PURGE_ENTITIES_SCHEMA(data)
    matches = generate_filter(data["domains"], data[ATTR_ENTITY_ID], [], [], data["entity_globs"])
    return Purge(erasure=Erasure(matches, now - data["keep_days"] * DAY))
