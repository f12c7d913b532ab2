"""The present name of an area, floor, label or device."""

from homeassistant.core import HomeAssistant
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    floor_registry as fr,
    label_registry as lr,
)

from .items import Facet


def group_name(hass: HomeAssistant, facet: Facet, group_id: str) -> str | None:
    """Look one up by its id. None: it does not exist."""
    if facet is Facet.DEVICE:
        device = dr.async_get(hass).async_get(group_id)
        return (device.name_by_user or device.name or group_id) if device else None
    entry: ar.AreaEntry | fr.FloorEntry | lr.LabelEntry | None
    if facet is Facet.AREA:
        entry = ar.async_get(hass).async_get_area(group_id)
    elif facet is Facet.FLOOR:
        entry = fr.async_get(hass).async_get_floor(group_id)
    else:
        entry = lr.async_get(hass).async_get_label(group_id)
    return entry.name if entry else None
