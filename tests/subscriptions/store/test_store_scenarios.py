"""EventSubscriptionStore, one test for each scenario of its specification."""

import asyncio
from datetime import datetime, timedelta

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.subscriptions.store import EventSubscriptionStore
from homeassistant.util import dt as dt_util

from .files import KEY, envelope, names, record, until, watcher_has_had_its_chance

FIELDS = {
    "name": "Door",
    "eventType": "automation_triggered",
    "entityFilter": ["automation.door_*"],
    "description": "Say which door.",
    "enabled": True,
}


async def test_init_creates_the_data_directory(hass, tmp_path):
    hass.config.config_dir = str(tmp_path / "new")
    store = EventSubscriptionStore(hass)
    await store.async_init()
    assert (tmp_path / "new" / ".storage").is_dir()
    assert store.get_all() == []


async def test_init_loads_existing_subscriptions(file, open_store):
    file.write(envelope([record("One"), record("Two")]))
    assert names((await open_store()).get_all()) == ["One", "Two"]


async def test_data_path_in_an_add_on_environment(monkeypatch, open_store, tmp_path):
    monkeypatch.setenv("SUPERVISOR", "127.0.0.1")
    assert (await open_store()).path == str(tmp_path / ".storage" / KEY)


async def test_data_path_in_a_standalone_environment(store, tmp_path):
    assert store.path == str(tmp_path / ".storage" / KEY)


async def test_create_subscription(store, file):
    first, second = await store.async_create(FIELDS), await store.async_create(FIELDS)
    assert first["id"] != second["id"]
    assert first.items() >= FIELDS.items()
    assert file.json == envelope([first, second])


async def test_get_all_subscriptions(store):
    created = [await store.async_create(record(name)) for name in "BAC"]
    assert store.get_all() == created


async def test_get_one_subscription(store):
    created = await store.async_create(FIELDS)
    assert store.get(created["id"]) == created
    assert store.get("missing") is None


async def test_find_subscription_by_name(store):
    for name in ("Window", "Front DOOR", "Back door", "Straße"):
        await store.async_create(record(name))
    assert store.find_by_name("door")["name"] == "Front DOOR"
    assert store.find_by_name("STRASSE")["name"] == "Straße"
    assert [store.find_by_name(name) for name in ("roof", "", " ")] == [None] * 3


async def test_find_by_name_prefers_an_exact_match(store):
    for name in ("Front door", "Door"):
        await store.async_create(record(name))
    assert names(store.find_all_by_name("door")) == ["Door", "Front door"]


async def test_update_subscription(store, file):
    created = await store.async_create(FIELDS)
    before = dt_util.utcnow()
    updated = await store.async_update(created["id"], {"description": "Shorter."})
    assert updated == created | {"description": "Shorter.", "updatedAt": updated["updatedAt"]}
    assert before <= datetime.fromisoformat(updated["updatedAt"]) <= dt_util.utcnow()
    assert file.records == [updated]


async def test_update_unsets_with_none_and_keeps_id_and_creation_time(store):
    created = await store.async_create(record("Door", toState=["on"]))
    updates = {"to_state": None, "entity_filter": "light.*", "id": "x", "createdAt": "2020-01-01"}
    updated = await store.async_update(created["id"], updates)
    assert "toState" not in updated
    assert updated["entityFilter"] == ["light.*"]
    assert (updated["id"], updated["createdAt"]) == (created["id"], created["createdAt"])


async def test_update_nonexistent_subscription(store, file):
    assert await store.async_update("missing", {"name": "x"}) is None
    assert await store.async_enable("missing") is None
    assert not file.path.exists()


async def test_update_that_is_not_valid_changes_nothing(store, file):
    created = await store.async_create(FIELDS)
    with pytest.raises(RefusedError, match="name is missing"):
        await store.async_update(created["id"], {"name": None})
    assert store.get_all() == file.records == [created]


async def test_delete_subscription(store, file):
    gone, kept = [await store.async_create(record(name)) for name in "AB"]
    assert await store.async_delete(gone["id"]) is True
    assert store.get_all() == file.records == [kept]


async def test_delete_nonexistent_subscription(store, file):
    kept = await store.async_create(FIELDS)
    assert await store.async_delete("missing") is False
    assert file.records == [kept]


async def test_enable_subscription(store, file):
    created = await store.async_create(FIELDS | {"enabled": False})
    assert (await store.async_enable(created["id"]))["enabled"] is True
    assert file.records[0]["enabled"] is True


async def test_disable_subscription(store, file):
    created = await store.async_create(FIELDS)
    assert (await store.async_disable(created["id"]))["enabled"] is False
    assert file.records[0]["enabled"] is False


async def test_subscription_field_definition(store):
    created = await store.async_create(record("Door"))
    assert {key: type(value) for key, value in created.items()} == {
        **dict.fromkeys(("id", "name", "eventType", "description", "createdAt", "updatedAt"), str),
        "entityFilter": type(None),
        "enabled": bool,
    }
    assert datetime.fromisoformat(created["createdAt"]).utcoffset() == timedelta(0)
    assert created["updatedAt"] == created["createdAt"]


async def test_file_change_reloads(file, reloads):
    file.write([record("By hand")])
    await until(lambda: reloads)
    assert reloads == [["By hand"]]


async def test_file_change_reloads_with_500_ms_debounce(hass, store, file):
    times = []
    store.start_watching(lambda: times.append(hass.loop.time()))
    for number in range(8):
        file.write([record(f"Draft {number}")])
        last_edit = hass.loop.time()
        await asyncio.sleep(0.15)
    await until(lambda: times)
    assert times[0] - last_edit >= 0.5
    assert names(store.get_all()) == ["Draft 7"]


async def test_stop_watching(store, file, reloads):
    store.stop_watching()
    file.write([record("Unseen")])
    await watcher_has_had_its_chance()
    assert store.get_all() == []

    store.start_watching()
    await until(store.get_all)
    assert reloads == []
