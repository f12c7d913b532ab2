"""Traits and selections stay true as the home changes."""

from custom_components.ha_claude_mcp.home.membership import Membership
from custom_components.ha_claude_mcp.home.selector import Selector
from homeassistant.helpers import area_registry as ar, entity_registry as er, floor_registry as fr


async def test_a_selection_follows_the_home(hass):
    membership, selector = Membership(hass), Selector(["class:window", "floor:top"])
    membership.start(lambda: None)
    areas, entities = ar.async_get(hass), er.async_get(hass)
    areas.async_create("Attic")
    fr.async_get(hass).async_create("Top")
    lamp = entities.async_get_or_create("light", "hue", "1").entity_id
    entities.async_update_entity(lamp, area_id="attic")
    hass.states.async_set(lamp, "on")
    assert membership.select(selector) == []

    hass.states.async_set("binary_sensor.a", "on", {"device_class": "window"})
    areas.async_update("attic", floor_id="top")
    assert membership.select(selector) == ["binary_sensor.a", lamp]
    assert set(membership.refresh()) - {None} == {lamp}

    hass.states.async_set("binary_sensor.a", "on", {"device_class": "door"})
    hass.states.async_remove(lamp)
    assert membership.select(selector) == []
    membership.stop()
