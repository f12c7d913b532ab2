"""Keys that were the user's own in an older format move under `custom`, and have no effect."""

import json

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.subscriptions.schema import LATER_FIELDS
from tests.repairs import details, issues
from tests.watch import DOOR, notes_of

from .files import SAMPLE, envelope, record

RELEASED = SAMPLE.with_name("version_1_own_keys.json").read_text()
DOOR_ID = "5d0c7a91e3b2"
MOVED = ("priority", "mode", "days", "camera", "at", "day", "Reset_At")


def sample(version):
    return json.loads(SAMPLE.with_name(f"version_{version}.json").read_text())


def as_saved_by(minor_version):
    """Return the released file as a release with that format left it."""
    content = json.loads(RELEASED) | {"minor_version": minor_version}
    door, own_event = content["data"]["subscriptions"]
    if minor_version > 1:
        door["ownKeys"] = {key: door[key] for key in MOVED}
        own_event["forSeconds"] = 0
    return content


@pytest.mark.parametrize("minor_version", [1, 2, 3])
async def test_a_released_file_opens_whole_and_means_the_same(file, open_store, minor_version):
    file.write(as_saved_by(minor_version))
    typed, own_event = json.loads(RELEASED)["data"]["subscriptions"]
    custom = {key: typed.pop(key) for key in MOVED}

    for store in (await open_store(), await open_store()):
        [door] = store.subscriptions.values()
        assert door.record == typed | {"custom": custom}
        assert (door.mode, door.at, door.reset_at) == (None, (), None)
        assert (door.priority, door.days, door.camera) == ("normal", (), None)
        assert file.json == envelope([door.record, own_event | {"forSeconds": 0}])


async def test_it_fires_as_before_and_update_sets_the_field_beside_it(watch, file):
    await watch.set(DOOR, "off")
    file.write(RELEASED)
    [listed] = (await watch.mcp.manage("list"))["subscriptions"]

    await watch.set(DOOR, "on")

    assert watch.entity_ids == [DOOR]
    assert listed["custom"].keys() == set(MOVED)
    updated = (await watch.mcp.manage("update", id=DOOR_ID, days="sunday"))["subscription"]
    assert (updated["days"], updated["custom"]) == (["sunday"], listed["custom"])


@pytest.mark.parametrize("minor_version", [1, 2, 3])
async def test_an_own_event_named_entity_silent_waits_in_repairs(watch, hass, file, minor_version):
    file.write(as_saved_by(minor_version))
    listed = await watch.mcp.manage("list")

    assert "rename it where it is fired" in str(await details(hass, "unreadable_records"))
    assert "rename it where it is fired" in notes_of(listed)

    door, own_event = file.records
    del own_event["forSeconds"]
    file.write(envelope([door, own_event | {"eventType": "my_silence"}]))

    mended = (await watch.mcp.manage("list"))["subscriptions"]
    assert [item["id"] for item in mended] == [DOOR_ID, own_event["id"]]
    assert "unreadable_records" not in issues(hass)


async def test_hand_edits_work_afterwards(file, open_store):
    file.write(RELEASED)
    store = await open_store()
    edited = file.json
    edited["data"]["subscriptions"][0] |= {"priority": "critical", "repeatSeconds": 60}
    file.write(edited)

    await store.async_reload()

    door = store.subscriptions[DOOR_ID]
    assert (door.priority, door.repeat_seconds, door.mode) == ("critical", 60, None)
    assert door.record["custom"]["priority"] == 5


@pytest.mark.parametrize("version", ["1_2", "1_3", "1_4", "1_5", "1_6"])
async def test_a_sample_opens_whole(file, open_store, version):
    file.write(sample(version))
    records = sample(version)["data"]["subscriptions"]
    if version == "1_2":
        del records[1]["priority"]
        records[1]["custom"] = records[1].pop("ownKeys")

    store = await open_store()

    assert store.get_all() == records
    assert file.json == envelope(records)
    for subscription, stored in zip(store.subscriptions.values(), records, strict=True):
        assert subscription.priority == stored.get("priority", "normal")
        assert subscription.created_by == stored.get("createdBy")


async def test_the_present_sample_has_every_later_field_and_is_not_saved_again(file, open_store):
    file.write(sample("1_6"))
    content = file.content

    store = await open_store()

    assert {key for item in store.get_all() for key in item} > LATER_FIELDS
    assert file.content == content


@pytest.mark.parametrize(
    ("minor_version", "before", "after"),
    [
        (2, {"createdBy": "Anna"}, {"custom": {"createdBy": "Anna"}}),
        (2, {"created_by": "0" * 32}, {"custom": {"created_by": "0" * 32}}),
        # Edited since it was marked, so it is a field.
        (3, {"priority": "low", "ownKeys": {"priority": 5}},
         {"priority": "low", "custom": {"priority": 5}}),
        # A field of the first format could never be marked.
        (3, {"once": True, "ownKeys": {"once": True}}, {"once": True, "custom": {"once": True}}),
        (3, {"ownKeys": "mine"}, {"ownKeys": "mine"}),
        (1, {"custom": "mine"}, {"custom": "mine"}),
        (1, {"custom": "mine", "at": 1}, {"custom": {"custom": "mine", "at": 1}}),
        (1, {"custom": {"a": 0}, "at": 1}, {"custom": {"a": 0, "at": 1}}),
        (1, {"custom": {"at": 0}, "at": 1}, {"custom": {"custom": {"at": 0}, "at": 1}}),
        (4, {"custom": {"priority": "low"}}, {"custom": {"priority": "low"}}),
        (4, {"boundUnits": {"power": "W"}}, {"custom": {"boundUnits": {"power": "W"}}}),
        (2, {"message": "mine", "window": "1h"}, {"custom": {"message": "mine", "window": "1h"}}),
        (5, {"quiet_hours": "22-7", "once_per": 1},
         {"custom": {"quiet_hours": "22-7", "once_per": 1}}),
        # These were notify actions with their domain left out.
        (2, {"notify": "Everyone, home"}, {"notify": ["notify.everyone", "notify.home"]}),
        (5, {"notify": ["home", "notify.home_2"]}, {"notify": ["notify.home", "notify.home_2"]}),
    ],
)  # fmt: skip
async def test_nothing_of_ones_own_is_lost(file, open_store, minor_version, before, after):
    file.write(envelope([record("Door", **before)], minor_version=minor_version))
    always = {"id", "name", "eventType", "entityFilter", "description", "enabled"}
    always |= {"createdAt", "updatedAt"}

    for store in (await open_store(), await open_store()):
        [door] = store.subscriptions.values()
        assert {key: door.record[key] for key in door.record.keys() - always} == after
        assert (door.created_by, door.priority) == (None, after.get("priority", "normal"))


@pytest.mark.parametrize("marked", [{}, {"ownKeys": {"priority": 5}}])
async def test_with_no_version_the_value_decides(file, open_store, marked):
    file.write([record("Door", toState=["on"], mode="while", priority=5, **marked)])

    [door] = (await open_store()).subscriptions.values()

    assert (door.mode, door.priority, door.record["custom"]) == ("while", "normal", {"priority": 5})


async def test_with_no_version_a_window_with_no_measure_is_ones_own(file, open_store):
    file.write([record("Door", window="1h")])

    [door] = (await open_store()).subscriptions.values()

    assert (door.window, door.record["custom"]) == (None, {"window": "1h"})


async def test_the_class_keeps_custom_and_refuses_a_value_that_a_field_cannot_take(store):
    made = await store.async_create(record("Made", custom={"priority": 5}, model="Aqara P2"))

    assert (made["custom"], made["model"]) == ({"priority": 5}, "Aqara P2")
    with pytest.raises(RefusedError, match="not one of low"):
        await store.async_update(made["id"], {"priority": 6})


@pytest.mark.parametrize(
    ("keys", "cause"), [({"priority": 5}, "not one of low"), ({"day": "sun"}, "Did you mean days")]
)
async def test_a_slip_in_the_present_format_is_a_bad_record(file, open_store, keys, cause):
    file.write(envelope([record("Door", **keys)]))

    assert cause in (await open_store()).record_problems[0]
