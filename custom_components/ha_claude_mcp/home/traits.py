"""What a selector can know of an entity: its area, floor, labels, device, class and domain."""

from homeassistant.const import ATTR_DEVICE_CLASS
from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er

from ..const import DOMAIN
from .items import Facet

# Such as `area:kitchen`, with ids as values, and the marks below.
type Traits = frozenset[str]

NO_TRAITS: Traits = frozenset()
# Hidden, diagnostic or configuration. An area, floor or device does not select these by itself.
SECONDARY = "secondary"
# This integration's own, which only an item that names them selects.
OWN = "own"
# Not exposed, where only exposed entities may be watched. Only the watches' home adds it.
HIDDEN = "hidden"


def trait(facet: Facet, value: str) -> str:
    """Return the trait that a term's value asks for."""
    return f"{facet}:{value}"


def own_label(label_id: str) -> str:
    """Return the trait of a label that is on the entity itself, not on its device or area."""
    return f"own label:{label_id}"


def traits_of(hass: HomeAssistant, entity_id: str, state: State | None) -> Traits:
    """Return an entity's traits as they are now. Belongs on the event loop."""
    entry = er.async_get(hass).async_get(entity_id)
    found = {trait(Facet.DOMAIN, entity_id.partition(".")[0])}
    device_class = state.attributes.get(ATTR_DEVICE_CLASS) if state else None
    if entry:
        device_class = device_class or entry.device_class or entry.original_device_class
        found |= _registered_traits(hass, entry)
    if isinstance(device_class, str):
        found.add(trait(Facet.CLASS, device_class.lower()))
    return frozenset(found)


def _registered_traits(hass: HomeAssistant, entry: er.RegistryEntry) -> set[str]:
    found = set(map(own_label, entry.labels))
    labels = set(entry.labels)
    devices = dr.async_get(hass)
    device_id = entry.device_id
    while device_id and (device := devices.async_get(device_id)):
        found.add(trait(Facet.DEVICE, device.id))
        labels |= device.labels
        device_id = device.parent_device_id if isinstance(device, dr.ChildDeviceEntry) else None
    area_id = er.async_get_effective_area_id(hass, entry)
    if area_id and (area := ar.async_get(hass).async_get_area(area_id)):
        found.add(trait(Facet.AREA, area.id))
        labels |= area.labels
        if area.floor_id:
            found.add(trait(Facet.FLOOR, area.floor_id))
    if entry.entity_category or entry.hidden:
        found.add(SECONDARY)
    if entry.platform == DOMAIN:
        found.add(OWN)
    return found | {trait(Facet.LABEL, label) for label in labels}
