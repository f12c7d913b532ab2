"""Keys that were the user's own in format 1.1 stay so, until they are edited."""

import json

import pytest

from custom_components.ha_claude_mcp.subscriptions.own_keys import ADDED_IN_1_2
from custom_components.ha_claude_mcp.subscriptions.triggers import ChangeTrigger, EventTrigger
from tests.watch import DOOR, notes_of

from .files import SAMPLE, envelope, record

RELEASED = SAMPLE.with_name("version_1_own_keys.json").read_text()
DOOR_ID = "5d0c7a91e3b2"


async def test_a_released_file_opens_whole_and_means_the_same(file, open_store):
    file.write(RELEASED)
    typed = file.records

    for store in (await open_store(), await open_store()):
        door, own_event = store.subscriptions.values()
        assert store.record_problems == []
        assert typed[0].items() <= door.record.items()
        assert door.trigger == ChangeTrigger()
        assert (door.priority, door.days, door.camera) == ("normal", (), None)
        assert own_event.trigger == EventTrigger("entity_silent")
    assert file.json["minor_version"] == 3


async def test_it_fires_as_before_and_list_says_what_has_no_effect(watch, file):
    await watch.set(DOOR, "off")
    file.write(RELEASED)
    listed = await watch.mcp.manage("list")

    await watch.set(DOOR, "on")

    assert watch.entity_ids == [DOOR]
    assert "no effect: at, camera, days, mode, priority" in notes_of(listed)
    reply = await watch.mcp.manage("update", id=DOOR_ID, days="sunday")
    assert "no effect: at, camera, mode, priority" in notes_of(reply)
    assert watch.entry.runtime_data.manager.get(DOOR_ID).days == ("sunday",)


async def test_hand_edits_work_afterwards(file, open_store):
    file.write(RELEASED)
    store = await open_store()
    edited = file.json
    edited["data"]["subscriptions"][0] |= {"priority": "critical", "repeatSeconds": 60}
    file.write(edited)

    await store.async_reload()

    door = store.subscriptions[DOOR_ID]
    assert (door.priority, door.repeat_seconds, door.mode) == ("critical", 60, None)
    assert door.record["ownKeys"]["priority"] == 5


async def test_version_1_2_sample_opens_whole(file, open_store):
    content = SAMPLE.with_name("version_1_2.json").read_text()
    file.write(content)

    store = await open_store()

    assert store.get_all() == json.loads(content)["data"]["subscriptions"]
    assert {key for item in store.get_all() for key in item} > ADDED_IN_1_2
    assert file.json == json.loads(content) | {"minor_version": 3}
    assert [item.priority for item in store.subscriptions.values()] == ["high", "normal"]


async def test_version_1_3_sample_opens_whole(file, open_store):
    content = SAMPLE.with_name("version_1_3.json").read_text()
    file.write(content)

    [subscription] = (await open_store()).subscriptions.values()

    assert [subscription.record] == json.loads(content)["data"]["subscriptions"]
    assert subscription.created_by == "5c1f0d6c2b7e4a39a8e3f4b1d2c6e7a0"
    assert file.content == content.encode()


@pytest.mark.parametrize("own", [{"createdBy": "Anna"}, {"created_by": "0" * 32}])
async def test_an_own_key_that_looks_like_the_creator_stays_ones_own(file, open_store, own):
    file.write(envelope([record("Door", **own)], minor_version=2))

    for store in (await open_store(), await open_store()):
        [subscription] = store.subscriptions.values()
        assert subscription.created_by is None
        assert own.items() <= subscription.record.items()


async def test_with_no_version_the_value_decides(file, open_store):
    file.write([record("Door", toState=["on"], mode="while", priority=5)])
    store = await open_store()
    made = await store.async_create(record("Made", priority=5, model="Aqara P2"))
    updated = await store.async_update(made["id"], {"priority": 6})

    door, other = store.subscriptions.values()
    assert (door.mode, door.priority, door.record["priority"]) == ("while", "normal", 5)
    assert (made["priority"], updated["priority"], other.priority) == (5, 6, "normal")


@pytest.mark.parametrize(
    ("keys", "cause"), [({"priority": 5}, "not one of low"), ({"day": "sun"}, "Did you mean days")]
)
async def test_a_slip_in_the_present_format_is_a_bad_record(file, open_store, keys, cause):
    file.write(envelope([record("Door", **keys)]))

    assert cause in (await open_store()).record_problems[0]
