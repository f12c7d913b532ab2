"""Trouble is told once however it came about, and an entity that was away is compared."""

import json

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import area_registry as ar, entity_registry as er

from ..maintenance.waiting import finish_background_jobs
from ..watch import DOOR, notes_of

LEAK = "binary_sensor.cellar"
WET = {"device_class": "moisture"}
BATTERY = "sensor.remote_battery"
LEVEL = {"device_class": "battery", "unit_of_measurement": "%"}


@pytest.mark.parametrize(
    ("entity_id", "state", "attributes", "arguments"),
    [
        *(
            (LEAK, "on", {"device_class": name}, {"to_state": "on"})
            for name in (
                "moisture",
                "smoke",
                "gas",
                "carbon_monoxide",
                "safety",
                "tamper",
                "problem",
            )
        ),
        (LEAK, "on", WET, {}),
        (LEAK, "on", WET, {"to_state": "wet"}),
        ("alarm_control_panel.home", "triggered", {}, {"to_state": "triggered"}),
        ("lock.front", "jammed", {}, {"to_state": ["unlocked", "jammed"]}),
        (BATTERY, "11", LEVEL, {"below": 20}),
        (BATTERY, "11", LEVEL, {"below": 20, "reset_at": 30}),
        (BATTERY, "low", {"device_class": "battery"}, {"below": 20}),
        ("binary_sensor.smoke_battery", "on", {"device_class": "battery"}, {"below": 20}),
        ("vacuum.rob", "docked", {"battery_level": 4}, {"below": 20, "attribute": "battery_level"}),
        ("sensor.freezer", "-2", {}, {"above": -10, "priority": "critical"}),
        ("sensor.freezer", "-2", {}, {"above": -10, "reset_at": -15, "priority": "critical"}),
        (DOOR, "on", {}, {"to_state": "on", "priority": "critical"}),
    ],
)
async def test_trouble_at_creation_is_told_once(
    watch, power, entity_id, state, attributes, arguments
):
    await watch.set(entity_id, state, **attributes)

    reply = await watch.create(entity_id, **arguments)
    await watch.settle()
    assert watch.entity_ids == [entity_id]
    assert "that is told once" in notes_of(reply) or not arguments

    await watch.reload()
    await power.crash()
    await power.start()
    await watch.wait(300, step=100)
    assert watch.entity_ids == [entity_id]


@pytest.mark.parametrize(
    ("entity_id", "state", "attributes", "arguments"),
    [
        (LEAK, "on", WET, {"to_state": "on", "from_state": "off"}),
        (LEAK, "off", WET, {"to_state": "off"}),
        (DOOR, "on", {"device_class": "door"}, {"to_state": "on"}),
        ("lock.front", "unlocked", {}, {"to_state": ["unlocked", "jammed"]}),
        (BATTERY, "95", LEVEL, {"above": 80}),
        ("sensor.washer", "1", {"device_class": "power"}, {"below": 5, "reset_at": 100}),
        (DOOR, "off", {}, {"priority": "critical"}),
        *(
            (
                "event.panic",
                "2026-02-01T00:00:00.000+00:00",
                {"event_type": "press"},
                {"to_state": "press", "priority": "critical", **arguments},
            )
            for arguments in ({}, {"attribute": "event_type"})
        ),
    ],
)
async def test_all_else_still_takes_a_change(watch, entity_id, state, attributes, arguments):
    await watch.set(entity_id, state, **attributes)

    await watch.subscribe(entity_id, **arguments)
    await watch.wait(200)

    assert watch.messages == []


@pytest.mark.parametrize("before", [[], ["unavailable"], ["unknown"], ["off", "unavailable"]])
async def test_a_sensor_that_had_no_value_reports_wet(watch, before):
    await watch.set(LEAK, *before, **WET)
    await watch.subscribe("class:moisture", to_state="on")

    await watch.set(LEAK, "on", "unavailable", "on", **WET)

    assert watch.entity_ids == [LEAK]


async def test_it_got_wet_while_the_subscription_was_off(watch):
    await watch.set(LEAK, "off", **WET)
    key = await watch.subscribe(LEAK, to_state="on", notify_resolved=True)
    await watch.mcp.manage("disable", id=key)
    await watch.set(LEAK, "on", **WET)

    await watch.mcp.manage("enable", id=key)
    await watch.settle()
    await watch.set(LEAK, "off", **WET)

    assert [event.data["stage"] for event in watch.events] == ["alert", "resolved"]


async def test_a_battery_that_keeps_falling_is_one_alert(watch):
    await watch.set(BATTERY, 11, **LEVEL)
    await watch.subscribe("class:battery", below=20)

    await watch.set(BATTERY, 10, 9, 5, **LEVEL)

    assert await watch.changes() == [(None, "11")]


@pytest.mark.parametrize("arguments", [{}, {"to_state": "on"}])
async def test_an_edit_tells_only_what_is_new(watch, arguments):
    other = "binary_sensor.bath"
    for entity_id in (LEAK, other):
        await watch.set(entity_id, "on", **WET)
    key = await watch.subscribe(LEAK, **arguments)

    await watch.mcp.manage("update", id=key, entity_filter=[LEAK, other])
    await watch.mcp.manage("update", id=key, name="Leaks", priority="critical")
    await watch.settle()

    assert watch.entity_ids == [LEAK, other]


@pytest.mark.parametrize("arguments", [{}, {"reset_at": -15}])
async def test_an_edit_to_critical_makes_it_trouble(watch, arguments):
    await watch.set("sensor.freezer", -2)
    key = await watch.subscribe("sensor.freezer", above=-10, **arguments)
    await watch.settle()
    assert watch.messages == []

    await watch.mcp.manage("update", id=key, priority="critical")
    await watch.settle()

    assert watch.entity_ids == ["sensor.freezer"]


async def test_a_wet_sensor_is_moved_into_the_area(hass, watch):
    cellar = ar.async_get(hass).async_create("Cellar")
    registry = er.async_get(hass)
    registry.async_get_or_create("binary_sensor", "zha", "1", suggested_object_id="cellar")
    await watch.set(LEAK, "on", **WET)
    await watch.subscribe("area:cellar", to_state="on")

    registry.async_update_entity(LEAK, area_id=cellar.id)
    await watch.settle()

    assert watch.entity_ids == [LEAK]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
@pytest.mark.parametrize(
    "arguments", [{}, {"to_state": "on"}, {"to_state": "on", "for_seconds": 30}]
)
async def test_a_wet_sensor_is_exposed(hass, watch, arguments):
    await watch.set(LEAK, "on", **WET)
    async_expose_entity(hass, "conversation", LEAK, False)
    await watch.subscribe(LEAK, **arguments)
    await watch.wait(60, step=20)
    assert watch.messages == []

    for entity_id in (LEAK, DOOR):
        async_expose_entity(hass, "conversation", entity_id, True)
        await watch.wait(120, step=20)

    assert watch.entity_ids == [LEAK]


@pytest.mark.parametrize("arguments", [{}, {"reset_at": 30}])
async def test_a_battery_that_goes_low_outside_the_hours_is_told_in_them(watch, power, arguments):
    passing = "sensor.phone_battery"
    for entity_id in (BATTERY, passing):
        await watch.set(entity_id, 50, **LEVEL)
    await watch.subscribe("class:battery", below=20, between="14:00-20:00", **arguments)
    await watch.set(BATTERY, 19, 18, **LEVEL)
    await watch.set(passing, 10, 60, **LEVEL)
    await power.crash()
    await power.start()
    await watch.wait(7000, step=1000)
    assert watch.messages == []

    await watch.wait(300, step=100)

    assert [new for _, new in await watch.changes()] == ["18"]


@pytest.mark.parametrize("arguments", [{}, {"reset_at": -15}])
async def test_a_critical_freezer_that_thaws_outside_the_hours_is_told_in_them(watch, arguments):
    await watch.set("sensor.freezer", -20)
    await watch.subscribe(
        "sensor.freezer", above=-10, priority="critical", between="14:00-20:00", **arguments
    )
    await watch.set("sensor.freezer", -2)

    await watch.wait(7500, step=500)

    assert watch.entity_ids == ["sensor.freezer"]


async def test_trouble_that_waits_keeps_its_time_if_its_sensor_dies(watch):
    await watch.set(BATTERY, 50, **LEVEL)
    await watch.subscribe(BATTERY, below=20, between="14:00-20:00")
    await watch.set(BATTERY, 15, "unavailable", **LEVEL)

    await watch.wait(7500, step=500)

    assert [text for text in watch.messages if "12:00" in text] == watch.messages != []


async def test_any_change_of_a_sensor_that_has_dried_by_the_hours_is_not_told(watch):
    await watch.set(LEAK, "off", **WET)
    await watch.subscribe(LEAK, between="14:00-20:00")
    await watch.set(LEAK, "on", "off", **WET)

    await watch.wait(7500, step=500)

    assert watch.messages == []


async def test_a_leak_is_told_when_only_if_comes_to_hold_but_a_critical_door_is_not(watch):
    await watch.set("person.anna", "home")
    await watch.set(LEAK, "off", **WET)
    await watch.set(DOOR, "off")
    await watch.subscribe(
        [LEAK, DOOR], to_state="on", only_if="person.anna!=home", priority="critical"
    )
    await watch.set(LEAK, "on", **WET)
    await watch.set(DOOR, "on")

    await watch.set("person.anna", "not_home", "home", "not_home")

    assert watch.entity_ids == [LEAK]


async def test_what_the_last_release_never_told_is_told_once(watch, power):
    told = "binary_sensor.bath"
    await watch.set(told, "on", **WET)
    await watch.set(LEAK, "off", **WET)
    await watch.subscribe("class:moisture", to_state="on")
    await watch.settle()
    await power.stop()
    await watch.set(LEAK, "on", **WET)
    path = power.storage / "ha_claude_mcp.watching"
    stored = json.loads(path.read_text()) | {"minor_version": 2}
    stored["data"]["entities"][LEAK]["state"] = "on"
    path.write_text(json.dumps(stored))

    for _ in range(2):
        await power.start()
        await watch.wait(200, step=100)
        await power.stop()

    assert watch.entity_ids == [told, LEAK]


@pytest.mark.parametrize("is_enabled_later", [False, True])
@pytest.mark.parametrize(
    ("last", "back", "arguments", "changes"),
    [
        ("off", "on", {"to_state": "on"}, [("off", "on")]),
        ("off", "on", {}, [("off", "on")]),
        ("on", "on", {"to_state": "on"}, []),
        ("on", "on", {"to_state": "on", "for_seconds": 60}, [(None, "on")]),
        ("4", "-1", {"below": 0}, [("4", "-1")]),
        ("-2", "-1", {"below": 0}, []),
        ("4", "-1", {"below": 0, "reset_at": 3}, [(None, "-1")]),
        ("-2", "-1", {"below": 0, "reset_at": 3}, []),
    ],
)
async def test_an_entity_that_was_away_is_compared_with_its_last_recorded_value(
    recorder_mock, hass, watch, last, back, arguments, changes, is_enabled_later
):
    if is_enabled_later:
        await watch.set(DOOR, "-5" if "below" in arguments else "off", "unavailable")
        key = await watch.subscribe(**arguments)
        await watch.mcp.manage("disable", id=key)
    for state in (last, "unavailable"):
        await watch.wait(5)
        await watch.set(DOOR, state)
    await watch.wait(5)
    await (watch.mcp.manage("enable", id=key) if is_enabled_later else watch.subscribe(**arguments))
    await async_wait_recording_done(hass)
    await finish_background_jobs(hass)
    await watch.reload()

    await watch.set(DOOR, back)
    await watch.wait(61)

    assert await watch.changes() == changes


@pytest.mark.parametrize("arguments", [{}, {"reset_at": 800}])
async def test_it_returns_before_the_recorder_has_answered(recorder_mock, hass, watch, arguments):
    for state in ("500", "unavailable"):
        await watch.set("sensor.co2", state)
        await watch.wait(5)
    await async_wait_recording_done(hass)
    assert await recorder_mock.lock_database()
    await watch.subscribe("sensor.co2", above=1000, **arguments)
    await watch.set("sensor.co2", "1500")
    assert watch.messages == []

    recorder_mock.unlock_database()
    await async_wait_recording_done(hass)
    await finish_background_jobs(hass)
    await watch.settle()

    assert await watch.changes() == [("500", "1500")]


async def test_is_anything_wrong_begins_with_the_alarms(recorder_mock, hass, watch):
    await watch.set(BATTERY, 3, **LEVEL)
    await watch.set("binary_sensor.boiler", "on", device_class="problem")
    await watch.set("binary_sensor.hall", "on", device_class="smoke")
    await watch.set(DOOR, "on", device_class="door")
    for state in ("on", "off"):
        await watch.set("binary_sensor.bath", state, **WET)
        await watch.wait(60)
    for state in ("on", "unavailable"):
        await watch.set(LEAK, state, **WET)
        await watch.wait(60)

    reply = await watch.mcp.history("*", view="unusual")

    assert [(row[0], row[2], row[-1].split("; ")[:2]) for row in reply["rows"][:4]] == [
        (LEAK, "alarm", ["moisture", "then unavailable, so it may still last"]),
        ("binary_sensor.hall", "alarm", ["smoke", "still so"]),
        ("binary_sensor.boiler", "alarm", ["problem", "still so"]),
        ("binary_sensor.bath", "alarm", ["moisture", "ended 2026-02-17T12:01:00+08:00"]),
    ]
    assert [row[2] for row in reply["rows"][4:]] == ["low_battery"]
