"""What keeps an alert from working shows under Repairs, and loses nothing."""

from contextlib import contextmanager
import json
import resource
import signal

import pytest

from homeassistant.helpers import issue_registry as ir

from ..repairs import choose, details, issues, open_issue
from ..watch import DOOR

LEAK = "binary_sensor.cellar"
WET = {"device_class": "moisture", "friendly_name": "Cellar leak"}


async def hours(watch, count):
    await watch.wait(count * 3600, step=1800)
    await watch.wait(120, step=60)


async def test_the_only_sensor_of_a_frost_alert_is_offline(hass, watch):
    await watch.set("sensor.greenhouse", 8, "unavailable")
    key = await watch.subscribe("sensor.green*", name="Frost", below=3)
    await watch.wait(1800, step=600)
    assert issues(hass) == {}

    await hours(watch, 1)

    assert await details(hass, f"entity_offline_{key}") == "- “greenhouse”"
    assert "sensor.greenhouse" in (await watch.health(key))["warnings"][0]
    await watch.wait(10)
    assert hass.states.get("switch.claude_mcp_frost").attributes["health"] == "needs_repair"
    assert watch.messages == []

    await watch.set("sensor.greenhouse", 8)
    await watch.wait(60)
    assert issues(hass) == {}
    assert "warnings" not in await watch.health(key)


@pytest.mark.parametrize("priority", ["normal", "critical"])
async def test_a_reading_that_stays_unknown_is_a_fault_only_for_trouble(hass, watch, priority):
    await watch.set("sensor.greenhouse", 8, "unknown")
    await watch.subscribe("sensor.greenhouse", below=3, priority=priority)

    await hours(watch, 2)

    assert len(issues(hass)) == len(watch.messages) == (priority == "critical")


async def test_a_dead_leak_sensor_among_others_is_told_once_for_each_absence(hass, watch, power):
    await watch.set("binary_sensor.bath", "off", device_class="moisture")
    await watch.set(LEAK, "off", **WET)
    key = await watch.subscribe("class:moisture", to_state="on", once=True)
    await watch.set(LEAK, "unavailable", **WET)

    await hours(watch, 2)
    await power.crash()
    await watch.set(LEAK, None, "unavailable", **WET)
    await power.start()
    await watch.wait(180, step=60)
    assert list(issues(hass)) == [f"entity_offline_{key}"]
    await hours(watch, 2)
    assert len(watch.messages) == 1
    assert "Cellar leak" in watch.messages[0]

    await watch.set(LEAK, "off", **WET)
    await watch.wait(60)
    await watch.set(LEAK, "unavailable", **WET)
    await hours(watch, 2)
    assert len(watch.messages) == 2

    await watch.set(LEAK, "on", **WET)
    assert (await watch.changes())[-1] == ("off", "on")


@pytest.mark.parametrize(
    ("entity_filter", "arguments"),
    [
        ("class:door", {"to_state": "on"}),
        (DOOR, {"to_state": "unavailable"}),
        ("media_player.tv", {"to_state": "playing"}),
    ],
)
async def test_what_is_offline_and_blinds_nothing_is_no_fault(
    hass, watch, entity_filter, arguments
):
    await watch.set("binary_sensor.back", "off", device_class="door")
    await watch.set(DOOR, "unavailable", device_class="door")
    await watch.set("media_player.tv", "unavailable")
    await watch.subscribe(entity_filter, **arguments)

    await hours(watch, 2)

    assert (issues(hass), watch.messages) == ({}, [])


async def test_an_issue_can_be_ignored(hass, watch):
    key = await watch.subscribe("sensor.gone")
    await watch.wait(120, step=60)

    await choose(hass, await open_issue(hass, f"entity_missing_{key}"), "ignore")
    await watch.wait(120, step=60)

    assert issues(hass)[f"entity_missing_{key}"].dismissed_version


@pytest.fixture
def path(tmp_path):
    return tmp_path / ".storage" / "ha_claude_mcp.subscriptions"


async def listed(watch):
    """Tools look at the file again after half a second, in case an editor is saving it."""
    await watch.wait(2, step=0.25)
    return [row["name"] for row in (await watch.mcp.manage("list"))["subscriptions"]]


async def test_a_file_that_is_moved_away_and_back_loses_nothing(hass, watch, path, power):
    await watch.set(DOOR, "off")
    await watch.subscribe()

    path.rename(path.with_suffix(".away"))
    assert await listed(watch) == ["Watch"]
    await watch.set(DOOR, "on")
    await power.crash()
    await power.start()
    await watch.set(DOOR, "off")
    assert list(issues(hass)) == ["missing_file"]
    assert "Repairs" in (await watch.mcp.manage("delete", name="Watch"))["error"]
    assert not path.exists()

    path.with_suffix(".away").rename(path)
    assert await listed(watch) == ["Watch"]
    assert issues(hass) == {}
    assert len(watch.messages) == 2


@pytest.mark.parametrize(("choice", "names"), [("restore", ["Watch"]), ("clear", [])])
async def test_repairs_restores_or_clears_a_missing_file(hass, watch, path, choice, names):
    await watch.subscribe()
    path.unlink()
    await listed(watch)

    result = await choose(hass, await open_issue(hass, "missing_file"), choice)

    assert result["type"] == "create_entry"
    assert [item["name"] for item in json.loads(path.read_text())["data"]["subscriptions"]] == names
    await watch.reload()
    assert (await listed(watch), issues(hass)) == (names, {})


async def test_an_empty_list_clears(hass, watch, path):
    await watch.subscribe()

    path.write_text("[]")

    assert (await listed(watch), issues(hass)) == ([], {})


async def test_a_bad_record_shows_only_its_name_and_position_to_all(hass, watch, path):
    record = {"name": "Alarm", "eventType": "call_service", "eventData": "code 4711 on lock.front"}
    path.write_text(json.dumps([record]))
    await listed(watch)

    issue = ir.async_get(hass).async_get_issue("ha_claude_mcp", "unreadable_records")

    assert (issue.translation_placeholders, issue.data) == ({"records": 'record 1 ("Alarm")'}, None)
    assert "eventData" in await details(hass, "unreadable_records")


@contextmanager
def full_disk():
    """No file can grow beyond a few bytes."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


async def test_a_save_that_fails_is_tried_again(hass, watch, power):
    other = "binary_sensor.bath"
    await watch.set(LEAK, "off", **WET)
    await watch.set(other, "off", **WET)
    await watch.subscribe("class:moisture", to_state="on")
    await watch.set(other, "on", **WET)
    await watch.wait(2, step=1)

    with full_disk():
        await watch.set(LEAK, "on", **WET)
        await watch.set(other, "off", **WET)
        await watch.wait(3, step=1)
        shown = list(issues(hass))
    await watch.wait(10, step=1)
    assert (shown, issues(hass)) == (["not_saving"], {})

    await power.crash()
    await watch.set(other, "on", **WET)
    await power.start()
    assert watch.entity_ids == [other, LEAK, other]


@pytest.mark.parametrize(("state", "is_listed"), [("unlocked", True), ("locked", False)])
async def test_a_check_that_is_missed_by_65_minutes_says_so(watch, power, state, is_listed):
    await watch.set("lock.front", state, friendly_name="Front lock")
    await watch.subscribe("domain:lock", to_state="unlocked", at="12:30")
    await power.stop()
    await watch.wait(95 * 60)

    await power.start()
    await watch.wait(180, step=30)

    [message] = watch.messages
    assert "12:30" in message
    assert "missed" in message
    assert ("Front lock" in message) is is_listed
