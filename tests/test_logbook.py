"""Messages are noted in Activity, without their text."""

from datetime import timedelta

import pytest
from pytest_homeassistant_custom_component.common import async_capture_events
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.ha_claude_mcp.const import DOMAIN, EVENT_NOTIFICATION
from custom_components.ha_claude_mcp.delivery import activity
from homeassistant.components.logbook.helpers import async_determine_event_types
from homeassistant.components.logbook.processor import EventProcessor
from homeassistant.components.recorder import get_instance
from homeassistant.helpers import entity_registry as er
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util
from tests.watch import DOOR


@pytest.fixture
def notes(hass):
    return async_capture_events(hass, activity.EVENT_ACTIVITY)


@pytest.fixture
async def logbook(recorder_mock, hass, enable_custom_integrations):
    """Reads the names and words of our entries, of some entities or of the whole home."""
    hass.config.components.add("frontend")
    assert await async_setup_component(hass, "logbook", {})

    async def read(*entity_ids):
        await async_wait_recording_done(hass)
        ids = list(entity_ids) or None
        processor = EventProcessor(hass, async_determine_event_types(hass, ids, None), ids)
        now, day = dt_util.utcnow(), timedelta(days=1)
        entries = await get_instance(hass).async_add_executor_job(
            processor.get_events, now - day, now + day
        )
        return [(item["name"], item["message"]) for item in entries if item.get("domain") == DOMAIN]

    return read


async def switch_of(watch, subscription_id):
    await watch.wait(1)
    return er.async_get(watch.hass).async_get_entity_id("switch", DOMAIN, subscription_id)


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", ["matched", "sent a reminder", "is all clear"]),
        ("zh-Hant", ["符合條件", "已發出提醒", "狀況已解除"]),
    ],
)
async def test_an_alert_s_life_is_on_its_switch_and_in_the_home(logbook, watch, language, words):
    door = await watch.subscribe(
        name="Door", to_state="on", repeat_seconds=90, notify_resolved=True
    )
    other = await watch.subscribe("light.hall", name="Other")
    switches = [await switch_of(watch, item) for item in (door, other)]

    await watch.set(DOOR, "off", "on")
    await watch.wait(90)
    await watch.set(DOOR, "off")
    await watch.wait(60, step=10)
    watch.hass.config.language = language

    assert await logbook(switches[0]) == await logbook() == [("Door", word) for word in words]
    assert await logbook(switches[1]) == []


async def test_kind_from_a_later_version_reads_as_a_match(logbook, watch):
    await watch.fire(activity.EVENT_ACTIVITY, {"name": "Door", "kind": "new"})

    assert await logbook() == [("Door", "matched")]


async def test_the_timeline_has_no_row_for_a_note(logbook, watch):
    await watch.subscribe()
    await watch.set(DOOR, "off", "on")
    await watch.wait(5)

    assert await logbook() == [("Watch", "matched")]
    reply = await watch.mcp.history("*", view="timeline", start_time="1h")
    rows = [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]
    assert {(row["entity_id"], row.get("by")) for row in rows} == {(DOOR, None)}


async def test_a_note_holds_nothing_of_the_message(watch, notes):
    subscription_id = await watch.subscribe(description="Private wishes")
    switch = await switch_of(watch, subscription_id)

    await watch.set(DOOR, "off", "on")

    assert [note.data for note in notes] == [
        {"name": "Watch", "kind": "alert", "entity_id": switch}
    ]
    assert watch.events[0].data.keys() == {"subscription_id", "name", "entity_id", "message"}


async def test_tests_and_briefings_are_not_called_matches(watch, notes):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(at="12:01")

    await watch.mcp.manage("test", id=subscription_id)
    await watch.wait(120, step=20)

    assert [note.data["kind"] for note in notes] == ["test", "briefing"]


async def test_an_event_fired_by_hand_is_not_noted(watch, notes):
    await watch.fire(EVENT_NOTIFICATION, {"subscription_id": await watch.subscribe(), "name": "A"})

    assert notes == []


async def test_notes_match_nothing(watch, hass, notes):
    automation = {
        "triggers": {"trigger": "event", "event_type": activity.EVENT_ACTIVITY},
        "actions": {"event": "echo"},
    }
    assert await async_setup_component(hass, "automation", {"automation": automation})
    echoes = async_capture_events(hass, "echo")
    await watch.subscribe([], event_type=activity.EVENT_ACTIVITY)
    await watch.subscribe(name="Door")

    await watch.set(DOOR, "off", "on", "off", "on", "off")
    await watch.reload()
    await watch.wait(120, step=30)

    assert [event.data["name"] for event in watch.events] == ["Door"] * 4
    assert [note.data["kind"] for note in notes] == ["alert", "alert", "alert", "more"]
    assert len(echoes) == 4


async def test_a_storm_is_counted(logbook, watch, monkeypatch):
    monkeypatch.setattr(activity, "NOTED_SUBSCRIPTIONS", 2)
    for name in "ABC":
        await watch.subscribe(f"light.{name.lower()}", name=name)

    await watch.set("light.a", *range(9))
    await watch.set("light.b", *range(2))
    await watch.set("light.c", *range(3))
    await watch.wait(61)
    await watch.wait(1)
    await watch.set("light.c", "on")

    assert sorted(await logbook()) == [
        ("A", "had more messages in the last minute: 5"),
        *[("A", "matched")] * 3,
        ("B", "matched"),
        ("C", "matched"),
        ("Claude MCP", "had messages of other subscriptions in the last minute: 2"),
    ]
