"""A hub that drops out is told in a few pushes."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.helpers import device_registry as dr, entity_registry as er

KINDS = ("power", "energy", "voltage", "current", "signal")


@pytest.fixture
async def sensors(watch, hass):
    """Twelve plugs, each with a sensor of every kind."""
    hub = MockConfigEntry(domain="hub")
    hub.add_to_hass(hass)
    entity_ids = []
    for number in range(12):
        device = dr.async_get(hass).async_get_or_create(
            config_entry_id=hub.entry_id, identifiers={("hub", str(number))}, name=f"Plug {number}"
        )
        for kind in KINDS:
            entry = er.async_get(hass).async_get_or_create(
                "sensor", "hub", f"{number}_{kind}", device_id=device.id, config_entry=hub
            )
            hass.states.async_set(entry.entity_id, "1")
            entity_ids.append(entry.entity_id)
    return entity_ids


async def test_hub_under_five_subscriptions(watch, phone, sensors):
    await watch.set("binary_sensor.leak", "off")
    await watch.create("binary_sensor.leak", name="Leak", notify=phone.target)
    for index, kind in enumerate(KINDS):
        await watch.create(
            sensors[index::5], name=kind, to_state="unavailable", notify=phone.target
        )

    for entity_id in sensors:
        await watch.set(entity_id, "unavailable")
    await watch.set("binary_sensor.leak", "on")
    assert [item["title"] for item in phone.received] == ["power", "Leak"]
    await watch.wait(90, step=5)

    wave, rest = (item["message"] for item in phone.received[2:])
    assert wave == f"Dropped out from 12:00: {', '.join(f'Plug {n}' for n in range(10))}."
    assert rest == "Dropped out from 12:00: Plug 10, Plug 11."
    assert {entry["delivery"][phone.target] for entry in await watch.inbox()} == {"sent"}
    assert watch.shown == []


async def test_coming_back_is_gathered_too(watch, hass, phone, sensors):
    await watch.create("sensor.*", from_state="unavailable", notify=phone.target)

    for state in ("unavailable", "1"):
        for entity_id in sensors[:10]:
            hass.states.async_set(entity_id, state)
    await watch.wait(20, step=5)

    assert [item["message"] for item in phone.received] == ["Came back from 12:00: Plug 0, Plug 1."]


async def test_next_state_does_not_overtake_a_gathered_drop_out(watch, phone):
    await watch.create("lock.*", to_state=["unavailable", "jammed"], notify=phone.target)

    await watch.set("lock.a", "locked", "unavailable")
    await watch.set("lock.b", "locked", "unavailable", "jammed")

    assert ["jammed" in item["message"] for item in phone.received] == [False, False, True]
