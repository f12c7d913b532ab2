"""What the listener remembers across a reload, and what it must forget."""

import json
from pathlib import Path

import pytest

from tests.watch import DOOR


async def test_change_across_a_drop_out_that_spans_a_reload(watch):
    await watch.subscribe("lock.*")
    for entity_id in ("lock.a", "lock.b"):
        await watch.set(entity_id, "locked", "unavailable")

    await watch.reload()
    await watch.reload()
    await watch.set("lock.a", "unlocked")
    await watch.set("lock.b", "locked")

    assert await watch.changes() == [("locked", "unlocked")]


@pytest.mark.parametrize("while_unloaded", [[], [None], ["unavailable"]])
async def test_hold_from_a_state_goes_on_after_a_reload(watch, hass, while_unloaded):
    await watch.set("sensor.dryer", "idle")
    await watch.subscribe("sensor.*", from_state="running", to_state="idle", for_seconds=300)
    await watch.set("sensor.washer", "running", "idle")
    await watch.wait(100)

    await hass.config_entries.async_unload(watch.entry.entry_id)
    await watch.set("sensor.washer", *while_unloaded)
    await watch.reload()
    await watch.set("sensor.washer", "idle")
    await watch.wait(300)

    assert watch.entity_ids == ["sensor.washer"]


async def test_door_that_is_open_at_creation_has_come_from_closed(watch):
    await watch.set(DOOR, "on")
    await watch.subscribe(from_state="off", to_state="on", for_seconds=60)

    await watch.wait(60)

    assert watch.entity_ids == [DOOR]


async def test_once_that_could_not_be_saved_stays_spent_after_a_reload(watch, tmp_path):
    await watch.subscribe(once=True)
    (tmp_path / ".storage/ha_claude_mcp.subscriptions.new").mkdir()
    await watch.set(DOOR, "off", "on")

    await watch.reload()
    await watch.set(DOOR, "off")

    assert len(watch.messages) == 1


async def test_version_1_file_opens_whole(watch, hass, tmp_path):
    stamps = dict.fromkeys(("createdAt", "updatedAt"), "2026-02-17T04:00:00+00:00")
    common = {"name": "A", "eventType": "state_changed", "entityFilter": "sensor.*"} | stamps
    records = [
        {"id": "washer", "fromState": "running", "toState": "idle", "forSeconds": 60} | common,
        {"id": "spent", "once": True} | common,
    ]
    await hass.config_entries.async_unload(watch.entry.entry_id)
    sample = Path(__file__).parent / "samples" / "watching_version_1.json"
    (tmp_path / ".storage").mkdir(exist_ok=True)
    (tmp_path / ".storage/ha_claude_mcp.watching").write_text(sample.read_text())
    (tmp_path / ".storage/ha_claude_mcp.subscriptions").write_text(json.dumps(records))
    await watch.set("sensor.washer", "idle")

    await watch.reload()
    await watch.set("sensor.dryer", "idle")
    await watch.wait(60)

    assert sorted(watch.entity_ids) == ["sensor.dryer", "sensor.washer"]
    assert (await watch.row("spent"))["enabled"] is False


async def test_entities_that_never_come_back_are_forgotten(watch, hass, tmp_path):
    await watch.subscribe("geo_location.*", above=1, for_seconds=600)
    for number in range(2000):
        hass.states.async_set(f"geo_location.strike_{number}", "5")
        hass.states.async_remove(f"geo_location.strike_{number}")

    await hass.config_entries.async_unload(watch.entry.entry_id)

    watching = json.loads((tmp_path / ".storage/ha_claude_mcp.watching").read_text())
    pending = json.loads((tmp_path / ".storage/ha_claude_mcp.pending").read_text())
    [stored] = pending["data"]["watches"].values()
    assert (len(watching["data"]["entities"]), len(stored["trigger"]["episodes"])) == (500, 500)


async def test_many_that_expire_together_are_disabled_in_one_save(watch):
    for _ in range(5):
        await watch.subscribe(expires_at="1h")
    store, saves = watch.entry.runtime_data.store, []
    store.async_add_listener(lambda: saves.append([item["enabled"] for item in store.get_all()]))

    await watch.wait(3600)

    assert saves == [[False] * 5]


async def start_with(power, records, watching):
    stamps = dict.fromkeys(("createdAt", "updatedAt"), "2026-02-17T04:00:00+00:00")
    common = {"name": "A", "eventType": "state_changed", "entityFilter": "sensor.*"} | stamps
    await power.stop()
    power.storage.mkdir(exist_ok=True)
    (power.storage / "ha_claude_mcp.watching").write_text(watching)
    subscriptions = json.dumps([record | common for record in records])
    (power.storage / "ha_claude_mcp.subscriptions").write_text(subscriptions)
    await power.start()


async def test_version_1_2_file_opens_whole(watch, power):
    for room in ("cellar", "attic", "bath", "new"):
        await watch.set(f"sensor.{room}", "on")
    sample = Path(__file__).parent / "samples" / "watching_version_1_2.json"

    await start_with(power, [{"id": "wet", "toState": "on"}], sample.read_text())

    assert sorted(watch.entity_ids) == ["sensor.bath", "sensor.cellar"]


async def test_upgrade_repeats_no_offline_sensor_and_invents_no_change(watch, power):
    await watch.set("sensor.told", "unavailable")
    await watch.set("sensor.waiting", "unavailable")
    await watch.set("sensor.wet", "on")
    offline = {
        "before_gap": {"sensor.told": "1", "sensor.waiting": "1"},
        "holding": ["sensor.waiting"],
        "updatedAt": "2026-02-17T04:00:00+00:00",
    }
    data = {"matchers": {"offline": offline}, "spent": {}}
    records = [
        {"id": "offline", "toState": "unavailable", "forSeconds": 60},
        {"id": "wet", "toState": "on"},
    ]

    await start_with(power, records, json.dumps({"version": 1, "minor_version": 1, "data": data}))
    await watch.wait(240, step=60)

    assert watch.entity_ids == ["sensor.waiting"]


@pytest.mark.parametrize("data", [{}, [1], {"subscriptions": {"wet": 5}, "entities": {"a.b": 5}}])
async def test_damaged_file_stops_no_alert(watch, power, data):
    await watch.set("sensor.it", "off")
    watching = json.dumps({"version": 1, "minor_version": 2, "data": data})

    await start_with(power, [{"id": "wet", "toState": "on"}], watching)
    await watch.set("sensor.it", "on")

    assert watch.entity_ids == ["sensor.it"]
