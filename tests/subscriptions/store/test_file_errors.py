"""A file that cannot be read or written."""

import asyncio
from contextlib import contextmanager
from datetime import timedelta
import json
import os
import resource
import threading

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed

from custom_components.ha_claude_mcp.common.errors import RefusedError
from homeassistant.core import CoreState
from homeassistant.util import dt as dt_util

from .files import envelope, names, record, until

UNREADABLE = {
    "trailing comma": ('[\n{"name": "A",\n"eventType": "x",}\n]', "line 3, column 17: "),
    "empty": ("", "line 1: the file is empty"),
    "half a write": ('{"version": 1,\n"data": {"subscr', "line 2, column 10: Unterminated"),
    "comment": ("[\n// mine\n]", "line 2, column 1: "),
    "curly quotes": ("[\n{“name”: 1}]", "line 2, column 2: "),
    "zeros": (bytes(4096), "line 1, column 1: "),
    "Windows-1252": ('[\n{"name": "Büro"}]'.encode("cp1252"), "line 2: the text is not UTF-8"),
    "repeated key": (
        '[{"entityFilter": ["light.a"],\n"entityFilter": null}]',
        'the key "entityFilter" appears twice',
    ),
    "no list": ({"subscription": []}, 'no "subscriptions" list'),
    "null": ("null", 'no "subscriptions" list'),
    "two lists": (envelope([], subscriptions=[]), 'two "subscriptions" lists'),
    "newer version": (envelope([], version=2), "format version is 2.6"),
    "newer minor version": (envelope([], minor_version=7), "format version is 1.7"),
    "newer layout": ({"version": 2, "rules": {}}, "update the integration"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
async def test_unreadable_file_keeps_the_last_good_set_and_is_left_alone(
    store, file, open_store, kind
):
    content, cause = UNREADABLE[kind]
    good = await store.async_create(record("Good"))
    file.write(content)
    typed = file.content

    for current in (store, await open_store()):
        for change in (current.async_create(record("New")), current.async_delete(good["id"])):
            with pytest.raises(RefusedError, match="Nothing was changed") as refusal:
                await change
            assert cause in str(refusal.value)
        assert cause in current.file_problem
        assert current.get_all() == [good]
    assert file.content == typed


async def test_watcher_reports_a_broken_file_and_its_mending(store, file, reloads):
    problems = []
    store.async_add_listener(lambda: problems.append(store.file_problem))
    file.write("")
    await until(lambda: problems)
    file.write([record("Mended")])
    await until(lambda: reloads)
    assert problems == ["line 1: the file is empty", None]
    assert reloads == [["Mended"]]


async def test_hand_edit_becomes_the_last_good_set(store, file, open_store):
    file.write([record("By hand")])
    await store.async_reload()
    file.write("[")
    assert (await open_store()).get_all() == store.get_all() != []


async def test_broken_last_good_copy_is_replaced(store, file, open_store):
    good = await store.async_create(record("Good"))
    file.path.with_name(f"{file.path.name}.last_good").write_text("{")
    assert (await open_store()).get_all() == [good]
    file.write("{")
    assert (await open_store()).get_all() == [good]


@pytest.mark.parametrize("with_id", [True, False])
async def test_record_that_goes_bad_stays_in_its_last_good_form(store, file, open_store, with_id):
    good = await store.async_create(record("Door", entityFilter=["light.a"]))
    file.write([(good if with_id else record("Door")) | {"entityFilter": {}}])
    await store.async_reload()
    assert store.get_all() == (await open_store()).get_all() == [good]

    with pytest.raises(RefusedError, match=r'record 1 \("Door"\): entityFilter'):
        await store.async_disable(good["id"])
    assert await store.async_delete(good["id"])
    assert file.records == store.record_problems == []


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
async def test_something_else_in_the_files_place(store, file, make):
    make(file.path)
    with pytest.raises(RefusedError, match="not a regular file"):
        await store.async_create(record("A"))


async def test_link_to_itself_is_reported_once(store, file):
    told = []
    store.async_add_listener(lambda: told.append(store.file_problem))
    file.path.symlink_to(file.path)
    await store.async_reload()
    await store.async_reload()
    assert told == ["Too many levels of symbolic links"]


@pytest.mark.parametrize("leaves_mount_point", [False, True])
async def test_link_to_a_share_that_is_not_mounted(
    store, file, open_store, tmp_path, leaves_mount_point
):
    share, unmounted = tmp_path / "share", tmp_path / "unmounted"
    share.mkdir()
    (share / "subscriptions").write_text("[]")
    file.path.symlink_to(share / "subscriptions")
    good = await store.async_create(record("Good"))
    share.rename(unmounted)
    if leaves_mount_point:
        share.mkdir()

    # The second start shows that the first kept the last good copy.
    for current in (store, await open_store(), booted := await open_store()):
        with pytest.raises(RefusedError, match=r"link to .*share/subscriptions, which is missing"):
            await current.async_create(record("New"))
        assert current.get_all() == [good]
    assert list(tmp_path.glob("share/*")) == []

    booted.start_watching()
    (unmounted / "subscriptions").write_text(json.dumps([good, record("Added meanwhile")]))
    unmounted.replace(share)
    await until(lambda: booted.file_problem is None and len(booted.get_all()) == 2)
    assert names(booted.get_all()) == ["Good", "Added meanwhile"]


async def test_deleting_a_broken_link_clears_the_problem(store, file, tmp_path):
    file.path.symlink_to(tmp_path / "nowhere" / "subscriptions")
    await store.async_reload()
    assert "is missing" in store.file_problem
    file.path.unlink()
    await store.async_create(record("A"))
    assert names(file.records) == ["A"]


@contextmanager
def system_limit(kind, value):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


async def test_passing_read_error_heals_without_an_edit(store, file):
    file.write([record("A")])
    with system_limit(resource.RLIMIT_NOFILE, 3):
        await store.async_reload()
    assert store.file_problem == "Too many open files"
    store.start_watching()
    await until(store.get_all)
    assert store.file_problem is None


async def test_write_that_fails_is_an_error(store, file):
    good = await store.async_create(record("Good"))
    # What an earlier crash left behind must not pass for this save.
    file.path.with_name(f"{file.path.name}.new").write_bytes(file.content)
    with (
        system_limit(resource.RLIMIT_FSIZE, 1024 * 1024),
        pytest.raises(RefusedError, match="could not be written"),
    ):
        await store.async_create(record("Large", note="x" * 2 * 1024 * 1024))
    assert store.get_all() == file.records == [good]
    await store.async_create(record("Later"))
    assert names(file.records) == ["Good", "Later"]


async def test_hand_edit_applies_even_if_its_ids_cannot_be_saved(file, open_store):
    file.write([record("By hand")])
    for suffix in (".new", ".last_good.new"):
        file.path.with_name(file.path.name + suffix).mkdir()
    [first], [second] = (await open_store()).get_all(), (await open_store()).get_all()
    assert first["id"] == second["id"]
    assert file.json == [record("By hand")]


async def test_change_is_refused_while_home_assistant_stops(hass, store, file):
    hass.set_state(CoreState.stopping)
    with pytest.raises(RefusedError, match="Home Assistant is stopping"):
        await store.async_create(record("A"))
    hass.set_state(CoreState.running)
    assert store.get_all() == []
    assert not file.path.exists()


async def test_disk_that_hangs_gives_an_error_and_no_false_success(hass, store, file):
    writing, disk_is_back = threading.Event(), threading.Event()
    with file.during_saves(lambda: (writing.set(), disk_is_back.wait(60))):
        calls = [asyncio.create_task(store.async_create(record(name))) for name in "AB"]
        await until(writing.is_set)
        async_fire_time_changed(hass, dt_util.utcnow() + timedelta(seconds=30))
        under_way, waiting = await asyncio.gather(*calls, return_exceptions=True)
        disk_is_back.set()
    assert "may still be saved" in str(under_way)
    assert "Nothing was changed" in str(waiting)
    await store.async_reload()
    assert names(store.get_all()) == names(file.records) == ["A"]
