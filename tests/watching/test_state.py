"""Which state changes match."""

import pytest

from homeassistant.core import CoreState
from tests.watch import DOOR

GONE = None


@pytest.mark.parametrize(
    ("conditions", "states", "changes"),
    [
        ({}, ["a", "b", "a"], ["a>b", "b>a"]),
        # Start-up and drop-outs.
        ({}, ["unknown", "locked", "unavailable", "locked"], []),
        ({}, ["locked", "unavailable", "unlocked"], ["locked>unlocked"]),
        ({}, ["locked", "unavailable", "unknown", GONE, "unknown", "locked"], []),
        ({}, ["locked", GONE, "unlocked"], ["locked>unlocked"]),
        ({"to_state": "on"}, ["on", "unavailable", "on"], []),
        ({"to_state": "on"}, ["off", "unknown", "on"], ["off>on"]),
        ({"from_state": "on"}, ["on", "unavailable", "off"], ["on>off"]),
        # A gap that is asked for.
        ({"to_state": "unavailable"}, ["on", "unavailable", "on"], ["on>unavailable"]),
        ({"to_state": "unavailable"}, ["unavailable", "on", GONE, "unavailable"], []),
        ({"to_state": "unavailable,unknown"}, ["a", "unknown", "unavailable"], ["a>unknown"]),
        ({"from_state": "unavailable"}, ["on", "unavailable", "on"], ["unavailable>on"]),
        # States.
        ({"to_state": "b,C"}, ["a", "b", "c", "d"], ["a>b", "b>c"]),
        ({"from_state": "a", "to_state": "c"}, ["a", "b", "c", "a", "c"], ["a>c"]),
        ({"to_state": "5"}, ["4.0", "5.0"], ["4.0>5.0"]),
        ({"to_state": "2026.1"}, ["a", "2026.10", "2026.1"], ["2026.10>2026.1"]),
        ({"to_state": "1234567890123456789"}, ["a", "1234567890123456788"], []),
        # Thresholds.
        ({"above": 10}, [9, 10, 11, 12, 10, 13], ["10>11", "10>13"]),
        ({"below": 0}, [1, -1, -2, 0, -1], ["1>-1", "0>-1"]),
        ({"above": 10, "below": 20}, [5, 25, 15, 16, 20], ["25>15"]),
        ({"above": 30, "below": 10}, [20, 31, 20, 9], ["20>31", "20>9"]),
        ({"above": 10}, [11, "unavailable", 12], []),
        ({"above": 10}, [9, "unavailable", 12], ["9>12"]),
        ({"above": 10}, [9, "nan", "text", 12], ["text>12"]),
        ({"event_data": {"new_state": {"state": "b"}}}, ["a", "b", "c"], ["a>b"]),
    ],
)
async def test_states_that_match(watch, conditions, states, changes):
    await watch.subscribe("sensor.it", **conditions)

    await watch.set("sensor.it", *states)

    assert [f"{old}>{new}" for old, new in await watch.changes()] == changes


async def test_filter_includes_and_excludes(watch):
    await watch.subscribe(["light.*", "*.*_door", "switch.a", "!light.hall*"])
    entity_ids = ["light.a", "light.hall_2", "cover.big_door", "switch.a", "switch.ab"]

    for entity_id in entity_ids:
        await watch.set(entity_id, "off", "on")

    assert watch.entity_ids == ["light.a", "cover.big_door", "switch.a"]


async def test_attribute_only_update_matches_only_who_asks_for_that_attribute(watch):
    await watch.set("light.a", "off")
    await watch.subscribe("light.a", name="State")
    await watch.subscribe("light.a", name="Bright", attribute="brightness", above=200)

    await watch.set("light.a", "on", brightness=255)
    await watch.set("light.a", "on", brightness=50)
    await watch.set("light.a", "on", brightness=50, colour="red")
    await watch.set("light.a", "on", brightness=201)
    await watch.set("light.a", "unavailable")
    await watch.set("light.a", "on", brightness=202)

    assert [(entry["name"], entry["from"], entry["to"]) for entry in await watch.inbox()] == [
        ("State", "off", "on"),
        ("Bright", "none", "255"),
        ("Bright", "50", "201"),
    ]


async def test_every_press_matches_from_the_first(watch):
    await watch.set("event.bell", "unknown")
    await watch.subscribe("event.bell", name="Any")
    await watch.subscribe("event.bell", name="Long", attribute="event_type", to_state="long")

    await watch.set("event.bell", "2026-02-17T04:00:00", "2026-02-17T04:00:01", event_type="long")
    await watch.set("event.bell", "unavailable", "2026-02-17T04:00:01", event_type="long")

    assert sorted(event.data["name"] for event in watch.events) == ["Any", "Any", "Long", "Long"]
    assert "bell reported “long” at 12:00." in watch.messages


async def test_entities_that_come_and_go_with_home_assistant_are_no_drop_out(watch, hass):
    await watch.subscribe(from_state="unavailable")
    await watch.subscribe(to_state="unavailable")
    await watch.subscribe(to_state="on", name="Real")

    hass.set_state(CoreState.starting)
    await watch.set(DOOR, "unavailable", "off", "on")
    hass.set_state(CoreState.stopping)
    await watch.set(DOOR, "unavailable")
    hass.set_state(CoreState.running)

    assert [event.data["name"] for event in watch.events] == ["Real"]


async def test_only_if_needs_every_condition(watch):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", only_if=["person.alex!=home", "sensor.lux<10"])

    for person, lux in [("home", 5), ("Work", 50), ("unavailable", 5), ("Work", None), ("Work", 5)]:
        assert watch.messages == []
        await watch.set("person.alex", person)
        await watch.set("sensor.lux", lux)
        await watch.set(DOOR, "on", "off")

    assert len(watch.messages) == 1


async def test_between_is_local_and_crosses_midnight(watch):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", between="22:00-06:00")

    for hours in (9.99, 0.01, 7.99, 0.01):
        await watch.wait(round(hours * 3600))
        await watch.set(DOOR, "on", "off")

    assert [entry["time"][11:16] for entry in await watch.inbox()] == ["22:00", "05:59"]


async def test_once_fires_once_even_in_a_burst_and_can_be_armed_again(watch, hass):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(once=True, cooldown_seconds=600)

    for state in ("on", "off", "on"):
        hass.states.async_set(DOOR, state)
    await watch.settle()

    assert await watch.changes() == [("off", "on")]
    assert (await watch.row(subscription_id))["enabled"] is False
    await watch.mcp.manage("enable", id=subscription_id)
    await watch.set(DOOR, "off", "on")
    assert await watch.changes() == [("off", "on"), ("on", "off")]


async def test_once_stays_silent_while_the_file_cannot_be_saved(watch, tmp_path):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(once=True)
    obstacle = tmp_path / ".storage/ha_claude_mcp.subscriptions.new"
    obstacle.mkdir()

    await watch.set(DOOR, "on", "off")
    assert (await watch.row(subscription_id))["enabled"] is True
    obstacle.rmdir()
    await watch.wait(61)

    assert len(watch.messages) == 1
    assert (await watch.row(subscription_id))["enabled"] is False


async def test_expiry_disables_and_still_sends_the_follow_up(watch):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(expires_at="30s", cooldown_seconds=60)
    await watch.set(DOOR, "on", "off")

    await watch.wait(30)
    await watch.set(DOOR, "on")
    await watch.wait(30)

    assert await watch.changes() == [("off", "on"), ("on", "off")]
    assert (await watch.row(subscription_id))["enabled"] is False
    assert "expired at" in (await watch.mcp.manage("enable", id=subscription_id))["error"]


async def test_expiry_that_passed_while_unloaded_applies_at_load(watch, hass):
    subscription_id = await watch.subscribe(expires_at="1h")
    await hass.config_entries.async_unload(watch.entry.entry_id)
    await watch.wait(7200)

    await watch.reload()

    assert (await watch.row(subscription_id))["enabled"] is False


@pytest.mark.parametrize(
    ("conditions", "gap", "seconds", "matches"),
    [
        ({"to_state": "on"}, "unknown", 3600, 1),
        ({"to_state": "on"}, "unknown", 60, 0),
        ({"to_state": "on"}, "unavailable", 3600, 0),
        ({}, "unknown", 3600, 0),
    ],
)
async def test_sensor_that_says_nothing_until_it_is_wet(watch, conditions, gap, seconds, matches):
    await watch.set("binary_sensor.probe", gap)
    await watch.subscribe("binary_sensor.probe", **conditions)

    await watch.wait(seconds)
    await watch.set("binary_sensor.probe", "on")

    assert len(watch.messages) == matches
