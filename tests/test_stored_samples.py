"""The files that release 0.2 (7bdf870) left at a crash open whole, as seen from outside.

That release wrote `samples/release_0_2/` at 12:01 on a Tuesday, with something under way in each
subscription. They are never written again: a later format gets a folder of its own, with the same
home as the first code of that format opened and saved it.

The tests follow each part of the pending file to a message or a reply, except `clock`, `pushes`,
`failing` and `briefings`. Those are only shown to open without a warning.
"""

from collections import defaultdict
import json
import logging
from pathlib import Path
import re

import pytest
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    MockModule,
    MockUser,
    RegistryEntryWithDefaults,
    async_capture_events,
    async_mock_service,
    mock_integration,
)

from homeassistant.config_entries import ConfigEntryState
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import Context, CoreState
from homeassistant.helpers import entity_registry as er
from homeassistant.setup import async_setup_component

DOMAIN = "ha_claude_mcp"
FOLDER = Path(__file__).parent / "samples" / "release_0_2"
SAMPLES = {path.stem: json.loads(path.read_text())["data"] for path in FOLDER.glob("*.json")}
PENDING = SAMPLES["pending"]
IDS = {record["name"]: record["id"] for record in SAMPLES["subscriptions"]["subscriptions"]}

_MATCH = "time event_type entity_id old new details device_id began_unseen cause listed alongside"
# Every key that the release can write, under the key that holds it. `*` is an id.
KEYS = {
    "pending": "matching situations checks_held checks briefing_times briefings inbox clock pushes"
    " letters channels failing model_calls unread alerts buttons silence renames",
    "watching": "subscriptions entities",
    "inbox": "dropped_through events",
    "events": "id subscription_id name entity_id message time event_type from to matches delivery"
    " entity_ids retrying translatable stage test written_by by",
    "matching": "generation saved_at entities holds finished undecided",
    "entities*": "state generation device_class attributes since before_gap",
    "holds*": "generation rows",
    "rows": "person automation script scene trigger",
    "undecided*": _MATCH,
    "situations": "clock members subscriptions",
    "subscriptions*": "key hours_end episodes armed",
    "checks_held*": "condition met_since",
    "checks*": "times days done_until last_run",
    "briefing_times*": "times days done_until last_run",
    "briefings*": "start is_owed is_second_try",
    "clock": "steady system",
    "letters": "record bundle delivery translatable waiting created_at seconds_tried groups earlier"
    " occurrence is_test text written_by inbox_id errors",
    "bundle": "items count others is_slowed",
    "items": "match count since current",
    "match": f"{_MATCH} briefing",
    "occurrence": "stage tag began reminders",
    "briefing": "start end attention unusual events energy blind about",
    "attention": "facts more",
    "facts": "kind entity_id name value usual unit state time until count",
    "energy": "meter_id amount unit usual cost usual_cost currency is_cost_estimated is_partial",
    "blind": "unanswered selects_nothing recorded_from off_seconds is_recorder_behind unrecorded"
    " more_unrecorded lacks_past",
    "channels*": "throttle health recent",
    "throttle": "last_sent told follow_ups digest digest_count recent let_past",
    "health": "matches messages last_match last_error last_error_at translatable",
    "unread*": "title text time tag",
    "alerts*": "conditions alerts snoozed_until only_match reminded_at cleared_at",
    "alerts": "match tag began is_muted waits_as told_at is_gathered is_acknowledged reminders"
    " snoozed_until end",
    "buttons*": "message created_at subscription_id tag user_ids",
    "silence": "heard_until reports told",
    "renames": "waiting owners vacated",
}
# These are there, but only as null, false, 0 or empty.
ONLY_EMPTY = (
    "dropped_through is_owed is_test others is_slowed current more value until is_cost_estimated"
    " is_partial selects_nothing recorded_from off_seconds is_recorder_behind unrecorded"
    " more_unrecorded lacks_past script"
)

_ON = "written gate shed acknowledged paused snoozed undecided once checked sidebar unseen"
STATES = (
    {f"binary_sensor.{name}": "on" for name in _ON.split()}
    | {f"binary_sensor.flood_{number}": "on" for number in range(12)}
    | {f"binary_sensor.{name}": "off" for name in ("flaps", "owned", "new_name")}
    | {f"input_boolean.{name}": "on" for name in ("motion", "hall", "porch", "sofa")}
    | {"sensor.washer": "500", "sensor.freezer": "-18", "person.alice": "home"}
)


def keys_in(value, holder):
    """Yield each key with the key that holds it, and whether its value is more than empty."""
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item, holder)
    elif isinstance(value, dict):
        for key, item in value.items():
            is_id = re.search(rf"\.|^[0-9a-f]{{12}}|^{DOMAIN}_", key)
            if not is_id:
                yield holder, key, bool(item)
            yield from keys_in(item, f"{holder}*" if is_id else key)


def test_the_samples_hold_every_key_that_the_release_can_write():
    files = ("pending", "watching", "inbox")
    found = [item for name in files for item in keys_in(SAMPLES[name], name)]
    wanted = {(holder, key) for holder, keys in KEYS.items() for key in keys.split()}

    assert wanted - {(holder, key) for holder, key, _ in found} == set()
    filled = {key for _, key, is_filled in found if is_filled}
    assert {key for _, key in wanted} - filled == set(ONLY_EMPTY.split())


@pytest.fixture
def options():
    return {"notify": ["notify.up"]}


@pytest.fixture
def opened_at():
    return "2026-02-17T12:02"


@pytest.fixture(params=["release_0_2", "format_1_3", "format_1_4", "format_1_5"])
def folder(request):
    return FOLDER.with_name(request.param)


@pytest.fixture
async def received(hass, frozen, tmp_path, opened_at, folder):
    """The home as it was. Returns the calls that each target gets."""
    frozen.move_to(f"{opened_at}+08:00")
    await hass.config.async_set_time_zone("Asia/Taipei")
    (tmp_path / ".storage").mkdir(exist_ok=True)
    for path in folder.glob("*.json"):
        path.copy(tmp_path / ".storage" / f"{DOMAIN}.{path.stem}")
    for entity_id, state in STATES.items():
        hass.states.async_set(entity_id, state)
    hass.states.async_set("binary_sensor.window", "on", {"device_class": "window"})
    # It was renamed while the integration was not running.
    moved, owner = "binary_sensor.moved", PENDING["renames"]["owners"]["binary_sensor.owned"]
    entity = RegistryEntryWithDefaults(id=owner, entity_id=moved, unique_id="1", platform="test")
    er.async_get(hass).entities[moved] = entity
    hass.states.async_remove("binary_sensor.owned")

    family = {"platform": "group", "name": "family"}
    family["services"] = [{"action": "up"}, {"action": "down"}]
    assert await async_setup_component(hass, "notify", {"notify": [family]})
    mock_integration(hass, MockModule("mobile_app"))
    (phone_id,), (grant, *_) = PENDING["pushes"], PENDING["buttons"].values()
    user = MockUser(id=grant["user_ids"][0]).add_to_hass(hass)
    registration = {"device_name": "Mine", "manufacturer": "Google", "user_id": user.id}
    phone = MockConfigEntry(
        domain="mobile_app", entry_id=phone_id, data=registration, state=ConfigEntryState.LOADED
    )
    phone.add_to_hass(hass)
    hass.set_state(CoreState.starting)
    names = ("up", "down", "mobile_app_mine")
    calls = {name: async_mock_service(hass, "notify", name) for name in names}
    yield calls | {"bus": async_capture_events(hass, f"{DOMAIN}_notification")}
    phone.mock_state(hass, ConfigEntryState.NOT_LOADED)


@pytest.fixture
async def home(received, watch, hass, caplog):
    hass.set_state(CoreState.running)
    await watch.fire(EVENT_HOMEASSISTANT_STARTED)
    await watch.wait(2, step=1)
    yield watch
    records = (*caplog.get_records("setup"), *caplog.get_records("call"))
    ours = [record for record in records if record.name.startswith(f"custom_components.{DOMAIN}")]
    assert [record.message for record in ours if record.levelno >= logging.WARNING] == []


def told(received):
    """Return, by subscription, the stage or else the entity of each new message."""
    messages = defaultdict(list)
    for event in received["bus"]:
        messages[event.data["name"]].append(event.data.get("stage") or event.data["entity_id"])
    return dict(messages)


def texts(calls, title):
    return [call.data["message"] for call in calls if call.data["title"] == title]


async def test_the_inbox_the_counts_and_the_sidebar_are_as_they_were(home):
    stored = {item["id"]: item for item in SAMPLES["inbox"]["events"] + PENDING["inbox"]["events"]}
    page = await home.mcp.manage("events")
    entries = page["events"]
    while page["has_more"]:
        page = await home.mcp.manage("events", cursor=page["next_cursor"])
        entries += page["events"]

    for old, new in zip(stored.values(), entries[: len(stored)], strict=True):
        kept = old.keys() - {"delivery", "retrying", "translatable"}
        assert {key: new[key] for key in kept} == {key: old[key] for key in kept}
    for key, channel in PENDING["channels"].items():
        # The release did not count what a snooze held.
        if matches := channel["health"]["matches"]:
            assert (await home.health(key))["matches"] == matches
    (notice,) = (item for item in home.shown if item["title"] == "Sidebar")
    assert "sidebar changed from off to on at 12:00." in notice["message"]


async def test_messages_that_waited_arrive_only_where_they_had_not(home, received):
    await home.wait(40, step=5)

    assert texts(received["down"], "Written")[-1].startswith("Written by the model.")
    assert texts(received["up"], "Written") == []
    (briefing,) = texts(received["down"], "Briefing")
    assert "14.4 kWh" in briefing
    (caused,) = texts(received["down"], "Caused")
    assert "Welcome" in caused


async def test_time_completes_what_was_under_way_and_nothing_is_told_again(home, received):
    await home.wait(600, step=10)

    messages = told(received)
    assert set(messages.pop("Reminds")) == {"reminder"}
    assert len(messages.pop("Flood")) == 1
    assert sorted(messages.pop("Hold")) == [key for key in sorted(STATES) if "input_b" in key]
    # Whether what a cooldown held is still told after its end is left open.
    assert messages.pop("Flaps")[-1] == "resolved"
    assert messages == {
        "Long situation": ["input_boolean.hall"],
        "Bell": [None],
        "Check": [None],
        "Snoozed": ["alert"],
        "Snoozed once": [None],
    }
    (situation,) = (await home.mcp.manage("events", name="Long situation"))["events"]
    assert situation["time"].startswith("2026-02-17T12:05")
    assert "Welcome" in situation["by"]
    assert "checked" in texts(received["up"], "Check")[0]
    assert sum("Welcome" in text for text in texts(received["up"], "Hold")) == 3
    for name, count in (("Bell", 2), ("Flood", 2)):
        assert (await home.mcp.manage("events", name=name))["events"][-1]["matches"] == count


@pytest.mark.parametrize("opened_at", ["2026-02-17T12:12"])
async def test_a_check_that_fell_due_meanwhile_is_made_up(home, received):
    await home.wait(140, step=20)

    (check,) = texts(received["up"], "Check")
    assert "checked" in check


@pytest.mark.parametrize("opened_at", ["2026-02-18T12:05"])
async def test_the_next_briefing_is_made_up(home, received):
    await home.wait(140, step=20)

    assert told(received)["Briefing"] == [None]


async def test_changes_are_judged_by_what_the_release_knew(home, received):
    await home.set("climate.hall", "heat", hvac_action="idle")
    await home.set("binary_sensor.door", "on", device_class="door")
    await home.set("input_boolean.away", "on")
    await home.set("sensor.washer", 1)
    await home.set("sensor.freezer", -17)
    for name in ("once", "new_name", "moved"):
        await home.set(f"binary_sensor.{name}", "off", "on")
    for name in ("gate", "acknowledged", "paused"):
        await home.set(f"binary_sensor.{name}", "off")
    await home.wait(5, step=1)

    assert told(received) == {
        "Attribute": ["climate.hall"],
        "Class": ["binary_sensor.door"],
        "Undecided": ["binary_sensor.undecided"],
        "Armed": ["sensor.washer"],
        "Renamed": ["binary_sensor.new_name", "binary_sensor.moved"],
    } | {name: ["resolved"] for name in ("Silent", "All", "Acknowledged", "Paused")} | {
        "Reminds": ["reminder", "resolved"]
    }
    assert (await home.mcp.manage("events", name="Attribute"))["events"][-1]["from"] == "cooling"


async def test_the_done_button_of_an_old_reminder_ends_the_reminders(home, received, hass):
    *_, (token, grant) = (
        item for item in PENDING["buttons"].items() if item[1]["subscription_id"] == IDS["Reminds"]
    )
    press, user = {"action": f"{DOMAIN}:done:token={token}"}, Context(user_id=grant["user_ids"][0])
    hass.bus.async_fire("mobile_app_notification_action", press, context=user)
    await home.settle()
    received["bus"].clear()
    await home.wait(150, step=10)

    assert [alert["acknowledged"] for alert in (await home.row(IDS["Reminds"]))["active"]] == [
        True
    ] * 2
    assert "Reminds" not in told(received)
