"""Alerts stay right when two things go wrong at once, or one watch has a fault."""

import asyncio
from contextlib import suppress
from itertools import count
import json
import time
from types import SimpleNamespace

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.ha_claude_mcp.delivery.inbox import Inbox
from custom_components.ha_claude_mcp.watching import backlog
from custom_components.ha_claude_mcp.watching.renames import Renames
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.config_entries import ConfigEntryDisabler, ConfigEntryState
from homeassistant.helpers import area_registry as ar, entity_registry as er
from tests.maintenance.waiting import finish_background_jobs

DOOR = "binary_sensor.door"
LEAK = "binary_sensor.leak"
WET = {"device_class": "moisture"}


def register(hass, entity_id, **changes):
    domain, name = entity_id.split(".")
    registry = er.async_get(hass)
    registry.async_get_or_create(domain, "test", name, suggested_object_id=name)
    if changes:
        registry.async_update_entity(entity_id, **changes)


def rename(hass, old_id, new_id):
    state = hass.states.get(old_id)
    er.async_get(hass).async_update_entity(old_id, new_entity_id=new_id)
    hass.states.async_remove(old_id)
    hass.states.async_set(new_id, state.state, state.attributes)


def slow_down(monkeypatch):
    """Give the backlog one step in each turn of the loop, as in a large or busy home."""
    ticks = count()
    clock = SimpleNamespace(
        perf_counter=lambda: next(ticks) * 0.006, monotonic=lambda: time.monotonic()
    )
    monkeypatch.setattr(backlog, "time", clock)


def set_clock(monkeypatch):
    """Return what moves the wall clock alone."""
    real, offset = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + offset[0])
    return lambda seconds: offset.__setitem__(0, seconds)


@pytest.mark.parametrize("seconds", [20, 90])
async def test_a_leak_while_the_clock_is_wrong_is_told(watch, monkeypatch, seconds):
    await watch.set(LEAK, "off", **WET)
    await watch.subscribe(LEAK, to_state="on", expires_at="12h")
    await watch.wait(5)
    move = set_clock(monkeypatch)
    move(2 * 86400)
    watch.hass.states.async_set(LEAK, "on", WET)
    for _ in range(seconds // 5):
        watch.freezer.tick(5)
        await spin(watch)
    move(0)
    await watch.wait(300, step=10)
    assert len(watch.messages) == 1


async def spin(watch):
    """Run the timers by the loop's own clock. The plugin's helper goes by the wall's."""
    for _ in range(20):
        watch.freezer.tick(1e-5)
        await asyncio.sleep(0)
    await watch.hass.async_block_till_done()


async def test_reordered_only_if_outlasts_a_rename(hass, watch):
    register(hass, DOOR)
    await watch.set(DOOR, "off")
    await watch.set("person.anna", "not_home")
    await watch.set("input_boolean.guard", "on")
    only_if = ["person.anna=not_home", "input_boolean.guard=on"]
    key = await watch.subscribe(DOOR, to_state="on", only_if=only_if)
    assert (await watch.mcp.manage("update", id=key, only_if=only_if[::-1]))["success"]
    rename(hass, DOOR, "binary_sensor.front")
    await watch.wait(3, step=1)
    await watch.set("person.anna", "home")
    await watch.set("binary_sensor.front", "on")
    assert watch.messages == []


async def test_a_recalled_password_is_not_stored(recorder_mock, hass, watch, tmp_path):
    for state in ("hunter4711", "unavailable"):
        await watch.set("text.keypad", state, mode="password")
        await watch.wait(5)
    await async_wait_recording_done(hass)
    await watch.subscribe("text.keypad")
    await async_wait_recording_done(hass)
    await finish_background_jobs(hass)
    await watch.wait(3, step=1)
    await watch.reload()
    files = (tmp_path / ".storage").glob("ha_claude_mcp.*")
    assert [path.name for path in files if "hunter4711" in path.read_text()] == []


async def test_a_critical_drop_out_of_a_button_is_told_once(watch):
    await watch.set("event.panic", "2026-02-01T00:00:00+00:00")
    await watch.subscribe("event.panic", to_state="unavailable", priority="critical")
    await watch.set("event.panic", "unavailable")
    for _ in range(2):
        await watch.wait(100)
        await watch.reload()
    assert len(watch.messages) == 1


@pytest.mark.parametrize("how", ["reload", "edit"])
async def test_a_drop_out_in_only_if_ends_nothing(watch, how):
    await watch.set("binary_sensor.w1", "on", device_class="window")
    await watch.set("binary_sensor.w2", "off", device_class="window")
    await watch.set("climate.a", "heat")
    await watch.set("climate.b", "off")
    key = await watch.subscribe(
        "climate.a", to_state="heat", mode="while", only_if="class:window=on", notify_resolved=True
    )
    await watch.set("binary_sensor.w1", "unavailable", device_class="window")
    assert watch.stages == ["alert"]
    if how == "reload":
        await watch.reload()
    else:
        await watch.mcp.manage("update", id=key, entity_filter=["climate.a", "climate.b"])
    await watch.wait(5, step=1)
    assert watch.stages == ["alert"]


async def test_a_drop_out_begins_no_situation_of_all_after_a_reload(watch):
    await watch.set("binary_sensor.m1", "on")
    await watch.set("binary_sensor.m2", "off")
    await watch.subscribe("binary_sensor.m*", to_state="off", mode="all")
    await watch.set("binary_sensor.m1", "unavailable")
    await watch.reload()
    await watch.wait(5, step=1)
    assert watch.messages == []


async def test_disabling_a_once_drops_what_a_snooze_holds(watch):
    await watch.set(DOOR, "off")
    key = await watch.subscribe(to_state="on", once=True)
    await watch.mcp.manage("snooze", id=key, for_seconds=100)
    await watch.set(DOOR, "on")
    await watch.wait(3, step=1)
    assert (await watch.mcp.manage("disable", id=key))["success"]
    await watch.wait(200, step=20)
    assert watch.messages == []


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_what_is_held_back_of_an_entity_that_is_then_hidden_is_not_sent(hass, watch):
    await watch.set(LEAK, "off", **WET)
    async_expose_entity(hass, "conversation", LEAK, True)
    key = await watch.subscribe(LEAK, to_state="on", notify_resolved=True)
    await watch.mcp.manage("snooze", id=key, for_seconds=100)
    await watch.set(LEAK, "on", **WET)
    async_expose_entity(hass, "conversation", LEAK, False)
    await watch.wait(200, step=20)
    assert watch.messages == []


async def test_a_rename_during_a_reload_keeps_an_areas_alert(hass, watch):
    area = ar.async_get(hass).async_create("Hall")
    register(hass, DOOR, area_id=area.id)
    await watch.set(DOOR, "off")
    await watch.subscribe("area:hall", to_state="on", notify_resolved=True)
    await watch.set(DOOR, "on")
    await hass.config_entries.async_unload(watch.entry.entry_id)
    rename(hass, DOOR, "binary_sensor.front")
    await watch.reload()
    await watch.set("binary_sensor.front", "off")
    await watch.wait(5, step=1)
    assert watch.stages == ["alert", "resolved"]


async def test_a_crash_undoes_a_rename_and_a_takeover(hass, watch, power):
    register(hass, LEAK)
    register(hass, "binary_sensor.spare")
    await watch.set(LEAK, "off", **WET)
    await watch.set("binary_sensor.spare", "off", **WET)
    await watch.subscribe(LEAK, to_state="on")
    rename(hass, LEAK, "binary_sensor.old")
    await watch.wait(2, step=1)
    rename(hass, "binary_sensor.spare", LEAK)
    await power.crash()
    # Core had not saved its registry.
    rename(hass, LEAK, "binary_sensor.spare")
    rename(hass, "binary_sensor.old", LEAK)
    await power.start()
    await watch.wait(130, step=10)
    await watch.set(LEAK, "on", **WET)
    assert len(watch.messages) == 1


async def test_a_swap_that_no_event_told_of_is_followed(hass, watch, power):
    a, b, spare = "binary_sensor.a", "binary_sensor.b", "binary_sensor.t"
    for entity_id in (a, b):
        register(hass, entity_id)
        await watch.set(entity_id, "off")
        await watch.subscribe(entity_id, name=entity_id, to_state="on")
    await power.stop()
    for old_id, new_id in ((a, spare), (b, a), (spare, b)):
        rename(hass, old_id, new_id)
    await power.start()
    await watch.wait(130, step=10)
    await watch.set(b, "on")
    assert a in [event.data["name"] for event in watch.events]


async def test_many_renames_in_a_busy_home_keep_the_alerts(hass, watch, monkeypatch):
    ids = [f"binary_sensor.d{number}" for number in range(6)]
    for entity_id in ids:
        register(hass, entity_id)
        await watch.set(entity_id, "off")
    for number in range(60):
        await watch.entry.runtime_data.store.async_create(
            {"name": f"Other {number}", "eventType": "other"}
        )
    await watch.subscribe(ids, to_state="on", notify_resolved=True)
    for entity_id in ids:
        await watch.set(entity_id, "on")
    slow_down(monkeypatch)
    applied = Renames.applied

    def take_long(self, subscription, *moves):
        if not moves:
            time.sleep(0.002)
        return applied(self, subscription, *moves)

    monkeypatch.setattr(Renames, "applied", take_long)
    for entity_id in ids:
        rename(hass, entity_id, f"{entity_id}_new")
    await watch.wait(5, step=1)
    active = (await watch.mcp.manage("list", name="Watch"))["subscriptions"][0].get("active", [])
    assert len(active) == len(ids)


async def test_disabling_the_integration_in_a_busy_home_drops_all(hass, watch, monkeypatch):
    await watch.set(DOOR, "on")
    for number in range(30):
        await watch.entry.runtime_data.store.async_create(
            {"name": f"Other {number}", "eventType": "other"}
        )
    await watch.subscribe(to_state="on", at="13:00")
    await watch.wait(3, step=1)
    with monkeypatch.context() as patch:
        slow_down(patch)
        await hass.config_entries.async_set_disabled_by(
            watch.entry.entry_id, ConfigEntryDisabler.USER
        )
    await watch.wait(7200)
    await hass.config_entries.async_set_disabled_by(watch.entry.entry_id, None)
    await watch.wait(5, step=1)
    assert watch.messages == []


def break_watch(watch, key, monkeypatch):
    def fail(*_args, **_kwargs):
        raise RuntimeError("A fault in one watch")

    monkeypatch.setattr(watch.entry.runtime_data.supervisor.watches[key], "decide", fail)


async def test_a_fault_in_one_watch_stops_no_others_timer(watch, monkeypatch):
    await watch.set(DOOR, "off")
    faulty = await watch.subscribe(name="Faulty", to_state="on", for_seconds=10)
    await watch.subscribe(name="Sound", to_state="on", for_seconds=30)
    await watch.set(DOOR, "on")
    await watch.wait(5, step=1)
    break_watch(watch, faulty, monkeypatch)
    await watch.wait(600, step=10)
    assert [event.data["name"] for event in watch.events] == ["Sound"]


async def test_a_fault_in_one_watch_loses_no_others_change(watch, monkeypatch):
    await watch.set(LEAK, "off", **WET)
    faulty = await watch.subscribe(LEAK, name="Faulty")
    await watch.subscribe(LEAK, name="Sound", to_state="on")
    break_watch(watch, faulty, monkeypatch)
    await watch.set(LEAK, "on", **WET)
    await watch.wait(600, step=60)
    assert [event.data["name"] for event in watch.events] == ["Sound"]


@pytest.mark.parametrize(
    "attributes",
    [{"device_class": ["a"]}, {"device_class": {"a": 1}}, {"unit_of_measurement": ["W"]}],
)
async def test_an_odd_entity_harms_no_other(watch, attributes, caplog):
    await watch.set("binary_sensor.odd", "on", **attributes)
    await watch.set("sensor.odd", "3", **attributes)
    await watch.set(LEAK, "on", **WET)
    store = watch.entry.runtime_data.store
    for fields in ({"toState": ["on"]}, {"below": 5, "resetAt": 9}):
        await store.async_create({"name": "All", "eventType": "state_changed", **fields})
    await watch.wait(3, step=1)
    assert watch.entity_ids == [LEAK]
    assert "Unexpected error" not in caplog.text


async def test_enabling_invents_no_silence(watch):
    await watch.set("sensor.freezer", "-18")
    key = await watch.subscribe("sensor.freezer", event_type="entity_silent", for_seconds=3600)
    await watch.mcp.manage("disable", id=key)
    for number in range(4):
        await watch.wait(1800)
        await watch.set("sensor.freezer", number)
    await watch.set("sensor.freezer", "unavailable")
    await watch.mcp.manage("enable", id=key)
    await watch.wait(120, step=30)
    assert watch.messages == []


async def test_an_alert_of_an_entity_that_left_the_filter_while_away_is_closed(hass, watch):
    await watch.set(DOOR, "off", device_class="door")
    await watch.set("binary_sensor.w", "off", device_class="window")
    key = await watch.subscribe(to_state="on", repeat_seconds=60)
    await watch.set(DOOR, "on", None, device_class="door")
    await watch.mcp.manage("update", id=key, entity_filter="class:window")
    await watch.set(DOOR, "off", device_class="door")
    await watch.wait(300, step=30)
    assert watch.stages == ["alert"]


async def test_a_damaged_limiter_does_not_stop_the_set_up(watch, power):
    await watch.set(DOOR, "off")
    key = await watch.subscribe(cooldown_seconds=600)
    await watch.set(DOOR, "on", "off")
    await power.stop()
    path = power.storage / "ha_claude_mcp.pending"
    stored = json.loads(path.read_text())
    del stored["data"]["watches"][key]["policy"]["limits"]["last_sent"]
    path.write_text(json.dumps(stored))
    await watch.hass.config_entries.async_setup(watch.entry.entry_id)
    assert watch.entry.state is ConfigEntryState.LOADED


async def test_a_checks_time_held_is_not_kept_through_a_time_without_for_seconds(watch):
    await watch.set(DOOR, "on")
    key = await watch.subscribe(to_state="on", at="14:00", for_seconds=3600)
    await watch.mcp.manage("update", id=key, clear=["for_seconds"])
    await watch.wait(6900)
    await watch.set(DOOR, "off", "on")
    await watch.mcp.manage("update", id=key, for_seconds=3600)
    await watch.wait(400, step=20)
    assert watch.messages == []


async def test_a_set_up_that_is_cut_off_loses_nothing(hass, watch, power, monkeypatch):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", notify_resolved=True)
    await watch.set(DOOR, "on")
    await hass.config_entries.async_unload(watch.entry.entry_id)
    is_reached = asyncio.Event()

    async def hang(_self):
        is_reached.set()
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        patch.setattr(Inbox, "async_load", hang)
        task = asyncio.ensure_future(hass.config_entries.async_setup(watch.entry.entry_id))
        await is_reached.wait()
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
    stored = json.loads((power.storage / "ha_claude_mcp.pending").read_text())["data"]
    assert {"watches", "letters", "clock"} - stored.keys() == set(), list(stored)
    await watch.reload()
    await watch.set(DOOR, "off")
    await watch.wait(5, step=1)
    assert watch.stages == ["alert", "resolved"]


@pytest.mark.parametrize(
    "arguments", [{"once": True}, {"mode": "while", "for_seconds": 200}], ids=["once", "situation"]
)
async def test_no_all_clear_goes_while_the_door_is_open_again(watch, arguments):
    await watch.set(DOOR, "off")
    key = await watch.subscribe(to_state="on", notify_resolved=True, **arguments)
    await watch.set(DOOR, "on")
    await watch.wait(210, step=10)
    await watch.mcp.manage("snooze", id=key, for_seconds=100)
    await watch.set(DOOR, "off", "on")
    await watch.wait(120, step=10)
    assert watch.stages == ["alert"]


async def test_a_button_that_drops_out_is_not_said_to_be_pressed(watch):
    await watch.set("event.panic", "2026-02-01T00:00:00+00:00")
    await watch.subscribe("event.panic", to_state="unavailable")
    await watch.set("event.panic", "unavailable")
    assert "triggered" not in watch.messages[0]


async def test_an_alert_that_was_resumed_is_closed_when_it_leaves_the_filter(watch):
    await watch.set(DOOR, "off")
    await watch.set("binary_sensor.w", "off")
    await watch.set("input_boolean.guard", "on")
    key = await watch.subscribe(
        to_state="on", only_if="input_boolean.guard=on", notify_resolved=True, repeat_seconds=200
    )
    await watch.set(DOOR, "on")
    await watch.mcp.manage("snooze", id=key, for_seconds=100)
    await watch.set("input_boolean.guard", "off")
    await watch.set(DOOR, "off", "on")
    await watch.mcp.manage("update", id=key, entity_filter="binary_sensor.w")
    await watch.set(DOOR, "off")
    await watch.wait(600, step=50)
    assert "reminder" not in watch.stages


@pytest.mark.parametrize(
    "arguments",
    [
        {"entity_filter": "domain:person", "to_state": "not_home", "mode": "all"},
        {"to_state": "on", "mode": "while", "only_if": "domain:person!=home"},
    ],
    ids=["all", "only_if"],
)
@pytest.mark.parametrize("how", ["stop", "crash", "while off", "edit"])
async def test_a_person_who_drops_out_has_not_left(watch, power, arguments, how):
    await watch.set("person.anna", "home")
    await watch.set("person.ben", "not_home")
    await watch.set(DOOR, "on")
    key = await watch.subscribe(**arguments)
    await watch.wait(120, step=30)
    if how != "while off":
        await watch.set("person.anna", "unavailable")
        await watch.wait(300, step=60)
    if how == "edit":
        await watch.mcp.manage("update", id=key, for_seconds=10)
    else:
        await (power.crash() if how == "crash" else power.stop())
        await watch.set("person.anna", "unavailable")
        await power.start()
    await watch.wait(180, step=30)
    assert watch.messages == []

    await watch.set("person.anna", "not_home")
    await watch.wait(30)
    assert len(watch.messages) == 1


async def test_a_last_report_while_the_clock_is_ahead_delays_no_silence(watch, monkeypatch):
    await watch.set("sensor.freezer", -18)
    await watch.subscribe("sensor.freezer", event_type="entity_silent", for_seconds=600)
    await watch.wait(100)
    move = set_clock(monkeypatch)
    move(2 * 86400)
    watch.hass.states.async_set("sensor.freezer", "-19")
    await spin(watch)
    move(0)
    await watch.wait(1200, step=100)
    assert len(watch.messages) == 1


@pytest.mark.parametrize("options", [{"exposed_only": True}])
@pytest.mark.parametrize(
    ("arguments", "data", "messages"),
    [
        ({"entity_filter": LEAK, "event_type": "knock"}, {"entity_id": LEAK}, 0),
        ({"entity_filter": None, "event_type": "knock"}, {"about": LEAK}, 1),
        ({"entity_filter": None, "event_type": "knock", "only_if": "class:moisture=on"}, {}, 1),
        ({"entity_filter": LEAK, "to_state": "on", "mode": "all"}, {}, 0),
        ({"entity_filter": LEAK, "to_state": "on", "at": "12:05"}, {}, 0),
    ],
    ids=["event", "its data", "only_if", "all", "check"],
)
async def test_a_held_message_names_nothing_that_is_hidden_by_then(
    hass, watch, arguments, data, messages
):
    async_expose_entity(hass, "conversation", LEAK, True)
    await watch.set(LEAK, "off", **WET)
    key = await watch.subscribe(**arguments)
    await watch.mcp.manage("snooze", id=key, for_seconds=900)
    await watch.set(LEAK, "on", **WET)
    await watch.fire("knock", data)
    await watch.wait(400, step=100)

    async_expose_entity(hass, "conversation", LEAK, False)
    await watch.wait(600, step=100)

    assert len(watch.messages) == messages
    assert "leak" not in " ".join(watch.messages)


async def test_a_flood_that_lasts_is_not_left_ever_further_behind(hass, watch, monkeypatch):
    await watch.set("sensor.noisy", 0)
    key = await watch.subscribe("sensor.noisy")
    health = watch.entry.runtime_data.supervisor.watches[key].health
    slow_down(monkeypatch)

    for number in range(1, 601):
        hass.states.async_set("sensor.noisy", str(number))
        if number % 2:
            await asyncio.sleep(0)

    assert health.matches > 500
