"""The events action, and the inbox behind it."""

import asyncio
import json
from pathlib import Path
from unittest.mock import patch

import pytest

from custom_components.ha_claude_mcp.common.replies import encode_cursor
from custom_components.ha_claude_mcp.delivery.inbox import Inbox
from tests.watch import DOOR, notes_of

SAMPLES = Path(__file__).parents[2] / "delivery" / "samples"


async def waiting(watch, **arguments):
    """Start a call that waits, and return its task once it does."""
    is_waiting, wait = asyncio.Event(), Inbox.async_wait
    with patch.object(Inbox, "async_wait", lambda *given: is_waiting.set() or wait(*given)):
        call = asyncio.create_task(watch.mcp.manage("events", **arguments))
        await is_waiting.wait()
    assert not call.done()
    return call


async def test_events_are_oldest_first_and_a_cursor_resumes(watch):
    subscription_id = await watch.subscribe()
    await watch.set(DOOR, "off", "on", "off")
    first = await watch.mcp.manage("events")
    await watch.set(DOOR, "on")

    second = await watch.mcp.manage("events", cursor=first["next_cursor"])
    third = await watch.mcp.manage("events", cursor=second["next_cursor"])

    assert first["events"][0] | {"id": None} == {
        "id": None,
        "subscription_id": subscription_id,
        "name": "Watch",
        "time": "2026-02-17T12:00:00+08:00",
        "event_type": "state_changed",
        "entity_id": DOOR,
        "from": "off",
        "to": "on",
        "matches": 1,
        "message": "door opened at 12:00.",
        "delivery": {"notify.persistent_notification": "sent"},
    }
    assert [len(page["events"]) for page in (first, second, third)] == [2, 1, 0]
    assert (third["next_cursor"], third["truncated"]) == (second["next_cursor"], False)


async def test_wait_ends_with_the_first_event_of_the_subscription(watch):
    await watch.subscribe(name="Door")
    await watch.subscribe("light.a", name="Lamp")
    call = await waiting(watch, name="Door", wait_seconds="50")

    await watch.set("light.a", "off", "on")
    assert not call.done()
    await watch.set(DOOR, "off", "on")

    assert [entry["name"] for entry in (await call)["events"]] == ["Door"]


async def test_wait_is_at_most_50_s(watch):
    call = await waiting(watch, wait_seconds=600)

    await watch.wait(50)

    assert (await call)["events"] == []
    assert "limit of 50" in notes_of(await call)


async def test_wait_ends_when_the_entry_unloads(watch):
    call = await waiting(watch, wait_seconds=50)

    await watch.reload()

    assert (await call)["events"] == []


async def test_events_of_a_deleted_subscription_can_still_be_read(watch):
    subscription_id = await watch.subscribe()
    await watch.set(DOOR, "off", "on")
    await watch.mcp.manage("delete", id=subscription_id)

    assert len((await watch.mcp.manage("events", id=subscription_id))["events"]) == 1


async def test_newest_1000_are_kept_across_a_reload_and_paged_once_each(watch, hass):
    for _ in range(21):
        await watch.subscribe("sensor.it")
    cursor = (await watch.mcp.manage("events"))["next_cursor"]
    for minute in range(5):
        for number in range(11 if minute == 0 else 10):
            hass.states.async_set("sensor.it", f"{minute}-{number}")
        for _ in range(4):
            await watch.settle()
        await watch.wait(60)
    await watch.reload()

    pages = [await watch.mcp.manage("events", cursor=cursor)]
    while pages[-1]["has_more"]:
        pages.append(await watch.mcp.manage("events", cursor=pages[-1]["next_cursor"]))

    ids = [entry["id"] for page in pages for entry in page["events"]]
    assert (len(watch.events), len(ids), ids) == (1050, 1000, sorted(set(ids)))
    latest = await watch.mcp.manage("events", cursor=pages[0]["notes"][-1].split()[-1])
    assert [entry["id"] for entry in latest["events"]] == ids[-20:]
    assert [page["truncated"] for page in pages] == [True] + [False] * (len(pages) - 1)


@pytest.mark.parametrize("action", ["events", "list"])
@pytest.mark.parametrize("cursor", ["nonsense", encode_cursor(-1), encode_cursor("a", "b", -1)])
async def test_bad_cursor_is_an_error(watch, action, cursor):
    assert "cursor" in (await watch.mcp.manage(action, cursor=cursor))["error"]


async def test_inbox_file_is_written_once_for_25_entries(watch, tmp_path):
    path, sizes = tmp_path / ".storage/ha_claude_mcp.inbox", []
    await watch.subscribe("sensor.it")

    for number in range(53):
        await watch.set("sensor.it", number)
        await watch.wait(10)
        sizes.append(len(json.loads(path.read_text())["data"]["events"]) if path.exists() else 0)

    assert sorted(set(sizes)) == [0, 25, 50]


async def load_with(watch, folder, files):
    await watch.hass.config_entries.async_unload(watch.entry.entry_id)
    for name, content in files.items():
        (folder / f".storage/ha_claude_mcp.{name}").write_text(content)
    await watch.reload()


async def test_version_1_files_open_whole(watch, tmp_path, phone):
    files = {path.stem.split("_")[0]: path.read_text() for path in SAMPLES.glob("*_version_1.json")}
    await watch.subscribe()
    await watch.set(DOOR, "off")
    await load_with(watch, tmp_path, files)

    await watch.wait(120, step=30)

    stored = json.loads(files["inbox"])["data"]["events"]
    assert (await watch.inbox())[1 : len(stored)] == stored[1:]
    assert (await watch.inbox())[0]["delivery"] == {phone.target: "sent"}
    assert [data["message"] for data in phone.received] == [
        "door changed from off to on at 12:00.",
        "door closed at 12:00.",
    ]
    assert (await watch.health("door"))["matches"] == 2


async def test_version_1_2_pending_file_opens_whole(watch, tmp_path, phone):
    pending = (SAMPLES / "pending_version_1_2.json").read_text()
    subscriptions = (SAMPLES / "subscriptions_version_1.json").read_text()
    await watch.subscribe()
    await watch.set(DOOR, "off")
    await load_with(watch, tmp_path, {"pending": pending, "subscriptions": subscriptions})

    await watch.wait(120, step=30)

    [stored] = json.loads(pending)["data"]["inbox"]["events"]
    first, _follow_up = await watch.inbox()
    assert (first["id"], first["delivery"][phone.target]) == (stored["id"], "sent")
    assert [data["message"] for data in phone.received] == [
        "door changed from off to on at 12:00.",
        "door closed at 12:00.",
    ]
    assert "could not be sent" in watch.shown[0]["message"]
    saved = json.loads((tmp_path / ".storage/ha_claude_mcp.pending").read_text())["data"]
    assert len(saved["pushes"][phone.target]) == 2


@pytest.mark.parametrize("name", ["inbox", "pending"])
@pytest.mark.parametrize(
    "content",
    [
        '{"version": 2, "minor_version": 1, "key": "k", "data": {"new": 1}}',
        '{"version": 1, "minor_version": 1, "key": "k", "data": {"events": 5, "letters": [1]}}',
        "{",
    ],
)
async def test_file_that_cannot_be_read_stops_no_alert(watch, tmp_path, name, content):
    await watch.subscribe()
    await load_with(watch, tmp_path, {name: content})

    await watch.set(DOOR, "off", "on")
    assert len(await watch.inbox()) == 1
    await watch.reload()

    is_left_alone = (tmp_path / f".storage/ha_claude_mcp.{name}").read_text() == content
    assert is_left_alone == ('"version": 2' in content)
