"""What is told, and what is not, after a restart, a crash or a rename."""

import asyncio
import json
import time
from unittest.mock import patch

import pytest
from pytest_homeassistant_custom_component.common import MockEntity, MockEntityPlatform

from homeassistant.helpers import entity_registry as er
from tests.watch import DOOR

IT = "sensor.it"
ON = {"to_state": "on"}
OFFLINE = {"to_state": "unavailable"}
HOLD = {"for_seconds": 20}


async def play(watch, power, script, entity_id=IT):
    """Run a script of states, +seconds, and stop, crash, start or reload."""
    for step in script.split():
        if step.startswith("+"):
            await watch.wait(int(step))
        elif step in ("stop", "crash", "start"):
            await getattr(power, step)()
        elif step == "reload":
            await watch.reload()
        else:
            await watch.set(entity_id, None if step == "gone" else step)


@pytest.mark.parametrize(
    ("conditions", "script", "messages"),
    [
        (ON, "off stop on start stop start crash start", 1),
        (ON, "off stop gone start unavailable +200 on", 1),
        (ON, "off on crash unavailable start on", 1),
        (ON, "off on off crash on start", 2),
        (ON, "stop on start", 0),
        ({"above": 10}, "5 6 7 crash 12 start", 1),
        ({"above": 10}, "5 12 13 crash 14 start", 1),
        ({}, "a b crash start", 1),
        (OFFLINE, "on stop unavailable start +60 on +200", 0),
        (OFFLINE, "on stop unavailable start +60 reload +61", 1),
        (OFFLINE, "on unavailable crash start +200", 1),
        ({"from_state": "unavailable"}, "on stop unavailable start +60 on", 0),
        (OFFLINE | HOLD, "on unavailable +20 reload +30 crash start +200 +30", 1),
        (ON | HOLD, "off on +20 crash start +30", 1),
        (ON | HOLD, "off on +10 stop off +30 start +30", 0),
        (ON | HOLD, "off stop on start +20", 1),
    ],
)
async def test_told_once(watch, power, conditions, script, messages):
    await watch.subscribe(IT, **conditions)

    await play(watch, power, script)

    assert len(watch.messages) == messages


@pytest.mark.parametrize("script", ["stop on start", "stop unavailable start +200 on"])
async def test_match_says_that_it_began_unseen(watch, power, script):
    await watch.set(IT, "off")
    await watch.subscribe(IT, **ON)

    await play(watch, power, f"{script} off on")

    assert ["not looking" in message for message in watch.messages] == [True, False]


@pytest.mark.parametrize("break_", ["+2 reload reload", "+2 stop start", "crash start"])
async def test_hold_is_due_twenty_seconds_after_it_began(watch, power, break_):
    await watch.subscribe(IT, **ON | HOLD)

    await play(watch, power, f"off on +10 {break_} +7")
    assert watch.messages == []
    await watch.wait(1)
    assert len(watch.messages) == 1


@pytest.mark.parametrize("step", [-3600, 3600])
async def test_hold_lasts_its_real_length_when_the_clock_steps(watch, power, step):
    await watch.subscribe(IT, **ON | HOLD)
    await play(watch, power, "off on +10")

    clock = time.time
    with patch("custom_components.ha_claude_mcp.common.clock.time") as stepped:
        stepped.time, stepped.monotonic = lambda: clock() + step, time.monotonic
        await play(watch, power, "unavailable on +9")
        assert watch.messages == []
        await watch.wait(1)

    assert len(watch.messages) == 1


@pytest.mark.parametrize(
    ("edit", "messages"),
    [({"name": "New", "description": "New"}, 1), ({"toState": ["on", "wet"]}, 0)],
)
async def test_only_new_conditions_end_the_memory(watch, power, edit, messages):
    await watch.set(IT, "off")
    await watch.subscribe(IT, **ON)
    [record] = watch.entry.runtime_data.store.get_all()

    await play(watch, power, "stop on")
    (power.storage / "ha_claude_mcp.subscriptions").write_text(json.dumps([record | edit]))
    await power.start()

    assert len(watch.messages) == messages


async def test_what_happened_while_disabled_is_not_told_after_a_crash(watch, power):
    await watch.set(IT, "off")
    await watch.subscribe(IT, name="Other", to_state="never")
    made = await watch.subscribe(IT, **ON)
    await watch.mcp.manage("disable", id=made)
    await watch.set(IT, "on")
    await watch.mcp.manage("enable", id=made)

    await play(watch, power, "crash start")

    assert watch.messages == []


async def test_what_only_if_blocked_is_not_told_after_a_crash(watch, power):
    await watch.set("person.me", "home")
    await watch.subscribe(IT, only_if="person.me!=home", **ON)
    await play(watch, power, "off on crash")

    await watch.set("person.me", "not_home")
    await power.start()

    assert watch.messages == []


@pytest.mark.parametrize(("person", "messages"), [("not_home", 1), ("home", 0)])
@pytest.mark.parametrize(("hold", "script"), [(HOLD, "on +5 stop +60"), ({}, "stop on")])
async def test_only_if_is_judged_once_its_entity_is_known(
    watch, power, hold, script, person, messages
):
    await watch.set(IT, "off")
    await watch.subscribe(IT, only_if="person.me!=home", **ON | hold)

    await play(watch, power, f"{script} start +200 crash start")
    await watch.set("person.me", "unknown")
    assert watch.messages == []
    await watch.set("person.me", person, "Work")

    assert len(watch.messages) == messages


async def test_no_change_or_event_is_missed_across_a_reload(watch, hass):
    await watch.set(DOOR, "0")
    made = [await watch.subscribe(), await watch.subscribe(None, event_type="knock")]

    reload = asyncio.create_task(hass.config_entries.async_reload(watch.entry.entry_id))
    count = 0
    while count < 1000 or not reload.done():
        count += 1
        hass.states.async_set(DOOR, str(count))
        hass.bus.async_fire("knock")
        await asyncio.sleep(0)
        if count % 100 == 0:
            # A loop that never rests starves the reload's workers, until the backlog overflows.
            await hass.async_add_executor_job(int)
    await watch.settle()

    assert [(await watch.health(item))["matches"] for item in made] == [count, count]


@pytest.mark.parametrize("conditions", [{}, {"attribute": "event_type", "to_state": "ring"}])
async def test_only_a_later_time_is_a_new_press(watch, power, conditions):
    first, second = "2026-02-17T04:00:00+00:00", "2026-02-17T04:00:01+00:00"
    await watch.set("event.bell", "unknown")
    await watch.subscribe("event.bell", **conditions)

    for state in (first, "unavailable", second):
        await watch.set("event.bell", state, event_type="ring")
    assert len(watch.messages) == 2
    await power.crash()
    await watch.set("event.bell", "unknown")
    await power.start()
    await watch.set("event.bell", first, event_type="ring")

    assert len(watch.messages) == 2


async def test_own_switch_is_selected_only_by_name(watch, hass):
    reply = await watch.create("*doorbell*", name="Doorbell")
    other = await watch.subscribe("light.a", name="Doorbell light")
    await watch.settle()
    switch = er.async_get(hass).async_get_entity_id("switch", "ha_claude_mcp", other)
    await watch.subscribe(switch, name="Named")

    await watch.mcp.manage("disable", id=other)
    await watch.settle()

    assert "doorbell" in switch
    assert [event.data["name"] for event in watch.events] == ["Named"]
    health = await watch.health(reply["subscription"]["id"])
    assert "The filter matches nothing." in health["warnings"]


@pytest.fixture
async def sensor(watch, hass):
    entity = MockEntity(entity_id=IT, unique_id="it")
    entity._attr_state = "off"
    await MockEntityPlatform(hass, domain="sensor").async_add_entities([entity])
    return entity


def report(sensor, state):
    sensor._attr_state = state
    sensor.async_write_ha_state()


@pytest.mark.parametrize("entity_filter", [IT, "sensor.*", "sensor.i*"])
async def test_hold_and_what_was_told_follow_renames(watch, hass, sensor, entity_filter):
    await watch.subscribe(entity_filter, **ON | HOLD)
    report(sensor, "on")
    await watch.wait(10)

    er.async_get(hass).async_update_entity(IT, new_entity_id="sensor.second")
    await watch.settle()
    await watch.wait(10)
    assert watch.entity_ids == ["sensor.second"]
    er.async_get(hass).async_update_entity("sensor.second", new_entity_id="sensor.third")
    await watch.settle()
    await watch.reload()
    await watch.wait(30)

    assert watch.entity_ids == ["sensor.second"]


async def test_change_before_the_store_follows_a_rename_is_told(watch, hass, sensor, power):
    await watch.subscribe(IT, **ON)
    obstacle = power.storage / "ha_claude_mcp.subscriptions.new"
    obstacle.mkdir()

    sensor._attr_state = "on"
    er.async_get(hass).async_update_entity(IT, new_entity_id="sensor.second")
    await watch.settle()
    assert watch.entity_ids == ["sensor.second"]
    obstacle.rmdir()
    await watch.wait(61)
    await watch.reload()

    assert watch.entity_ids == ["sensor.second"]


async def test_readings_that_cross_nothing_write_nothing(watch, power):
    await watch.set(IT, "1")
    await watch.subscribe(IT, above=100)
    await watch.wait(2)
    files = list(power.storage.glob("ha_claude_mcp.*"))
    before = [path.read_bytes() for path in files]

    await play(watch, power, "2 +2 3 +2 unavailable +2 4 +2")

    assert [path.read_bytes() for path in files] == before
