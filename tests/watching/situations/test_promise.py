"""Situations and crossings from the state to the message: told once, and cleared once."""

import pytest

from homeassistant.helpers import entity_registry as er
from tests.watching.conftest import Power

CO2, RENAMED, ALEX = "sensor.co2", "sensor.bedroom_co2", "person.alex"
ALERT, REMINDER, RESOLVED = "alert", "reminder", "resolved"
LIFE = {"above": 1200, "repeat_seconds": 600, "notify_resolved": True}
KINDS = {
    "while": {"mode": "while", "only_if": [f"{ALEX}=home"]},
    "all": {"mode": "all"},
    "crossing": {"reset_at": 900},
}
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
each_stop = pytest.mark.parametrize("stop", [Power.stop, Power.crash])


def stages(watch):
    return [event.data.get("stage") for event in watch.events]


async def watching(watch, **arguments):
    er.async_get(watch.hass).async_get_or_create("sensor", "test", "1", suggested_object_id="co2")
    await watch.set(ALEX, "home")
    await watch.set(CO2, 800)
    return await watch.subscribe(CO2, **LIFE | arguments)


async def rename(watch, old_id, new_id):
    value = watch.hass.states.get(old_id).state
    er.async_get(watch.hass).async_update_entity(old_id, new_entity_id=new_id)
    await watch.set(old_id, None)
    await watch.set(new_id, value)


async def assert_cleared(watch, subscription_id, expected):
    await watch.wait(1200, step=600)
    assert stages(watch) == expected
    assert "active" not in await watch.row(subscription_id)


@each_kind
@each_stop
async def test_what_begins_and_ends_while_off_is_told_and_cleared_once(watch, power, kind, stop):
    subscription_id = await watching(watch, **kind)
    for value, expected in [(1300, [ALERT]), (1400, [ALERT]), (800, [ALERT, RESOLVED])]:
        await stop(power)
        await watch.set(CO2, "unavailable")
        await power.start()
        await watch.set(CO2, value)
        assert stages(watch) == expected
    await stop(power)
    await power.start()

    await assert_cleared(watch, subscription_id, [ALERT, RESOLVED])


@each_kind
async def test_it_reminds_and_clears_after_a_rename_and_a_crash(watch, power, kind):
    subscription_id = await watching(watch, **kind)
    await watch.set(CO2, 1300)
    await rename(watch, CO2, RENAMED)
    await power.crash()
    await power.start()
    await watch.wait(600)
    assert stages(watch) == [ALERT, REMINDER]

    await watch.set(RENAMED, 800)
    await assert_cleared(watch, subscription_id, [ALERT, REMINDER, RESOLVED])


@each_kind
async def test_for_seconds_runs_on_through_a_rename_and_a_crash(watch, power, kind):
    await watching(watch, for_seconds=300, **kind)
    await watch.set(CO2, 1300)
    await watch.wait(100)
    await rename(watch, CO2, RENAMED)
    await power.crash()
    await power.start()
    await watch.wait(190)
    assert stages(watch) == []

    await watch.wait(10)
    assert stages(watch) == [ALERT]


@each_kind
async def test_a_value_that_comes_with_the_new_id_is_told(watch, kind):
    await watching(watch, **kind)
    er.async_get(watch.hass).async_update_entity(CO2, new_entity_id=RENAMED)
    watch.hass.states.async_remove(CO2)
    await watch.set(RENAMED, 1300)

    assert stages(watch) == [ALERT]


async def test_only_if_ends_the_alert_after_its_entity_is_renamed(watch):
    registry = er.async_get(watch.hass)
    registry.async_get_or_create("person", "person", "1", suggested_object_id="alex")
    subscription_id = await watching(watch, **KINDS["while"])
    await watch.set(CO2, 1300)
    await rename(watch, ALEX, "person.alexandra")
    await watch.wait(600)
    assert stages(watch) == [ALERT, REMINDER]

    await watch.set("person.alexandra", "not_home")
    await assert_cleared(watch, subscription_id, [ALERT, REMINDER, RESOLVED])


async def test_a_crossing_reminds_until_the_reset(watch, power):
    subscription_id = await watching(watch, **KINDS["crossing"])
    await watch.set(CO2, 1300, 1000)
    await power.crash()
    await power.start()
    await watch.wait(600)
    assert stages(watch) == [ALERT, REMINDER]

    await watch.set(CO2, 900)
    await assert_cleared(watch, subscription_id, [ALERT, REMINDER, RESOLVED])


@pytest.mark.parametrize("event_type", ["state_changed", "doorbell"])
async def test_the_message_says_which_window_is_open(watch, event_type):
    for name, state in [("Kitchen", "on"), ("Study", "off")]:
        entity_id = f"binary_sensor.{name.lower()}"
        await watch.set(entity_id, state, device_class="window", friendly_name=f"{name} window")
    await watch.set(ALEX, "home")
    entity_filter = ALEX if event_type == "state_changed" else None
    await watch.subscribe(entity_filter, event_type=event_type, only_if=["class:window=on"])
    await watch.set(ALEX, "not_home")
    await watch.fire("doorbell")

    (message,) = watch.messages
    assert "Kitchen window" in message
    assert "Study" not in message
