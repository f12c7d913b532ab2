"""Hand edits, alone and at the same time as our own changes."""

import asyncio
import os

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError

from .files import envelope, names, record, until, watcher_has_had_its_chance


async def test_edit_then_create_within_500_ms_then_restart(store, file, reloads, open_store):
    file.write([record("By hand")])
    await store.async_create(record("By tool"))
    assert names((await open_store()).get_all()) == ["By hand", "By tool"]
    assert reloads == [["By hand"]]


async def test_replacing_by_rename_twice_then_recreating_reloads_once_each(file, reloads):
    file.write([record("A")], by_rename=True)
    await until(lambda: len(reloads) == 1)
    file.write([record("B")], by_rename=True)
    await until(lambda: len(reloads) == 2)
    file.path.unlink()
    file.write([record("C")])
    await until(lambda: len(reloads) == 3)
    await watcher_has_had_its_chance()
    assert reloads == [["A"], ["B"], ["C"]]


async def test_our_own_saves_reload_nothing(store, reloads):
    changes = []
    remove = store.async_add_listener(lambda: changes.append(len(store.get_all())))
    created = await store.async_create(record("A"))
    await store.async_disable(created["id"])
    await watcher_has_had_its_chance()
    remove()
    await store.async_delete(created["id"])
    assert (reloads, changes) == ([], [1, 1])


async def test_edit_that_keeps_size_and_modification_time_is_seen(store, file, reloads):
    await store.async_create(record("AAA"))
    await asyncio.sleep(0.05)  # Past the tick of the file system's clock.
    before = file.path.stat()
    file.write(file.content.replace(b"AAA", b"BBB"))
    os.utime(file.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    await until(lambda: reloads)
    assert reloads == [["BBB"]]


async def test_deleting_the_file_while_stopped_clears_nothing(store, file, open_store):
    kept = await store.async_create(record("A"))
    file.path.unlink()
    assert (await open_store()).get_all() == [kept]


@pytest.mark.parametrize("by_rename", [False, True])
async def test_edit_in_the_middle_of_a_save_survives(store, file, by_rename):
    first = await store.async_create(record("First"))
    edits = [envelope([first, record("By hand")])]
    with file.during_saves(lambda: edits and file.write(edits.pop(), by_rename=by_rename)):
        await store.async_create(record("By tool"))
    assert names(file.records) == names(store.get_all()) == ["First", "By hand", "By tool"]


async def test_change_is_refused_when_the_file_never_holds_still(store, file):
    await store.async_create(record("First"))
    with (
        file.during_saves(lambda: file.write(file.content + b" ")),
        pytest.raises(RefusedError, match="keeps editing"),
    ):
        await store.async_create(record("By tool"))
    assert names(file.records) == names(store.get_all()) == ["First"]


@pytest.mark.parametrize("meanwhile", [None, "", '{"version": 1, "da'], ids=repr)
async def test_call_waits_for_an_editor_that_is_half_way_through_saving(
    hass, store, file, meanwhile
):
    first = await store.async_create(record("First"))
    seen = []
    store.async_add_listener(lambda: seen.append((store.file_problem, store.get(first["id"]))))
    if meanwhile is None:
        file.path.unlink()
    else:
        file.write(meanwhile)
    hass.loop.call_later(0.2, file.write, envelope([first, record("By hand")]))

    await store.async_create(record("By tool"))

    assert names(file.records) == ["First", "By hand", "By tool"]
    assert seen == [(None, first)] * 2


async def test_changes_at_the_same_time_all_survive(store, file, open_store):
    old = [await store.async_create(record(f"Old {number}")) for number in range(10)]
    file.append(record("By hand"))
    # A second store is what a reload of the integration makes.
    other = await open_store()
    await asyncio.gather(
        *(store.async_create(record(f"New {number}")) for number in range(10)),
        *(other.async_disable(item["id"]) for item in old[:5]),
        *(store.async_update(item["id"], {"description": "Changed"}) for item in old[:5]),
        *(other.async_delete(item["id"]) for item in old[5:]),
    )
    assert [(item["name"], item["enabled"], item["description"]) for item in file.records] == [
        *((f"Old {number}", False, "Changed") for number in range(5)),
        ("By hand", True, ""),
        *((f"New {number}", True, "") for number in range(10)),
    ]


async def test_cancelled_caller_leaves_memory_and_disk_alike(hass, store, file):
    with file.during_saves(lambda: hass.loop.call_soon_threadsafe(caller.cancel)):
        caller = asyncio.create_task(store.async_create(record("A")))
        with pytest.raises(asyncio.CancelledError):
            await caller
    await store.async_create(record("B"))
    assert names(store.get_all()) == names(file.records) == ["A", "B"]


async def test_failing_listener_stops_neither_a_save_nor_the_watcher(store, file, reloads, caplog):
    store.async_add_listener(lambda: 1 / 0)
    await store.async_create(record("A"))
    file.append(record("B"))
    await until(lambda: reloads)
    assert reloads == [["A", "B"]]
    assert "ZeroDivisionError" in caplog.text


async def test_link_to_a_file_elsewhere_stays_a_link(store, file, tmp_path):
    target = tmp_path / "subscriptions.json"
    target.write_text("[]")
    file.path.symlink_to(target)
    await store.async_create(record("A"))
    assert file.path.is_symlink()
    assert '"A"' in target.read_text()
