"""Finds the automations and scripts that may act on some entities."""

import asyncio
from collections.abc import Iterable

from homeassistant.components import automation, script
from homeassistant.core import HomeAssistant, State

from ...home.access import Access
from ...home.items import Facet
from ...home.traits import traits_of

# Nothing acts on these; an automation that uses one only listens to it.
_PASSIVE_DOMAINS = (
    *("automation", "binary_sensor", "calendar", "device_tracker", "event", "image", "person"),
    *("sensor", "sun", "weather", "zone"),
)
_USERS_BY_FACET = {
    Facet.AREA: (automation.automations_with_area, script.scripts_with_area),
    Facet.DEVICE: (automation.automations_with_device, script.scripts_with_device),
    Facet.FLOOR: (automation.automations_with_floor, script.scripts_with_floor),
    Facet.LABEL: (automation.automations_with_label, script.scripts_with_label),
}


def can_be_acted_on(entity_id: str) -> bool:
    """Tell whether an action can change an entity."""
    return entity_id.partition(".")[0] not in _PASSIVE_DOMAINS


async def async_find_related(access: Access, entity_ids: Iterable[str]) -> list[State]:
    """Return the automations and scripts that use the entities, and those that call them."""
    hass = access.hass
    found: set[str] = set()
    for entity_id in entity_ids:
        for item in (entity_id, *_holders_of(hass, entity_id)):
            found.update(_users_of(hass, item))
            await asyncio.sleep(0)
        for trait in traits_of(hass, entity_id, hass.states.get(entity_id)):
            facet, _, value = trait.partition(":")
            for find in _USERS_BY_FACET.get(facet, ()):  # type: ignore[call-overload]
                found.update(find(hass, value))
                await asyncio.sleep(0)
    for script_id in [item for item in found if item.startswith("script.")]:
        found.update(_users_of(hass, script_id))
        await asyncio.sleep(0)
    states = (hass.states.get(item) for item in sorted(found) if access.may_read(item))
    return [state for state in states if state]


def _holders_of(hass: HomeAssistant, entity_id: str) -> list[str]:
    """Return the scenes and groups that list an entity."""
    domains = {"scene", "group", entity_id.partition(".")[0]}
    return [
        state.entity_id
        for state in hass.states.async_all(domains)
        if isinstance(members := state.attributes.get("entity_id"), list | tuple)
        and entity_id in members
    ]


def _users_of(hass: HomeAssistant, entity_id: str) -> list[str]:
    users = automation.automations_with_entity(hass, entity_id)
    users += script.scripts_with_entity(hass, entity_id)
    if entity_id.startswith("script."):
        # Core does not count `action: script.name` as a use of the script.
        users += _callers_of(hass, entity_id)
    return users


def _callers_of(hass: HomeAssistant, script_id: str) -> list[str]:
    component = hass.data.get(automation.DATA_COMPONENT)
    entities = component.entities if component else ()
    return [item.entity_id for item in entities if repr(script_id) in repr(item.raw_config)]
