"""What a message calls a device."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.helpers import area_registry as ar, device_registry as dr
from homeassistant.setup import async_setup_component


async def test_child_device_is_in_its_parent_s_area(watch, hass):
    hub = MockConfigEntry(domain="zha")
    hub.add_to_hass(hass)
    devices = dr.async_get(hass)
    parent = devices.async_get_or_create(config_entry_id=hub.entry_id, identifiers={("zha", "1")})
    devices.async_update_device(parent.id, area_id=ar.async_get(hass).async_create("Hall").id)
    child = devices.async_get_or_create_child(
        config_entry_id=hub.entry_id,
        identifiers={("zha", "2")},
        name="Left button",
        parent_device_id=parent.id,
    )
    await watch.subscribe(None, event_type="zha_event")

    hass.bus.async_fire("zha_event", {"device_id": child.id, "command": "on"})
    await watch.settle()

    assert "Left button (Hall)" in watch.messages[0]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", "Eau hat um 12:00 von „Geöffnet“ auf „Wird geschlossen“ gewechselt."),
        ("fr", "Eau changed from Open to Closing at 12:00."),
        ("en-GB", "Eau changed from Open to Closing at 12:00."),
    ],
)
async def test_states_follow_a_change_of_language(watch, hass, language, expected):
    assert await async_setup_component(hass, "valve", {})
    await watch.subscribe("valve.main")

    await hass.config.async_update(language=language)
    await watch.set("valve.main", "open", "closing", friendly_name="Eau")

    assert watch.messages == [expected]


async def test_a_regional_variant_gets_the_states_of_its_base_language(watch, hass):
    hass.config.language = "de-CH"
    assert await async_setup_component(hass, "valve", {})
    await watch.subscribe("valve.main")

    await watch.set("valve.main", "open", "closing", friendly_name="Hahn")

    assert watch.messages == ["Hahn hat um 12:00 von „Geöffnet“ auf „Wird geschlossen“ gewechselt."]
