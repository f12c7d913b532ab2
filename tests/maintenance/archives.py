"""Archive files as an earlier run would have left them, and what is in them now."""

import asyncio
from contextlib import closing
from pathlib import Path
import sqlite3

from custom_components.ha_claude_mcp.history.archive import upkeep, writer
from homeassistant.util import dt as dt_util

FILE = "ha_claude_mcp_archive.db"
DOOR = "binary_sensor.private_door"
YEAR = 366 * 86400


def path_in(hass):
    return Path(hass.config.path(FILE))


def leave_file(hass, years, ages):
    """Write a file in which a door changed so many years ago. Each state is its age."""
    now = dt_util.utcnow().timestamp()
    changes = [writer.Change(now - age * YEAR, str(age)) for age in ages]
    upkeep.prepare(path_in(hass), hass, years, now)
    first = changes[0].time
    door = {"entity_id": DOOR, "number": None, "registry_id": None, "description": {}}
    copy = writer.Copy(**door, since=first, start=first, until=now, changes=changes)
    writer.add_copies(path_in(hass), [copy])


def sql(hass, statement):
    with closing(sqlite3.connect(path_in(hass), autocommit=True)) as database:
        return [row[0] for row in database.execute(statement)]


def held(hass):
    """Return the file's years and the ages of the door's changes, or None if there is no file."""
    if not path_in(hass).exists():
        return None
    [years] = sql(hass, "SELECT value FROM settings WHERE name = 'keep_years'")
    door = f"SELECT state FROM changes JOIN entities USING (entity) WHERE entity_id = '{DOOR}'"
    return years, [float(age) for age in sql(hass, f"{door} ORDER BY time")]


def spoil(hass, how):
    """Make the file unusable. `inside` is damage that only a look at every page finds."""
    path = path_in(hass)
    if how == "newer":
        sql(hass, "PRAGMA user_version = 99")
    elif how == "inside":
        [page] = sql(hass, "SELECT rootpage FROM sqlite_schema WHERE name = 'gaps'")
        [size] = sql(hass, "PRAGMA page_size")
        with path.open("r+b") as file:
            file.seek((page - 1) * size)
            file.write(b"\xff" * size)
    else:
        path.write_bytes(b"not a database" * 100)
    return path.read_bytes()


async def settle(hass):
    """Wait for a reload, and until the archiver has finished its round or given up."""
    await hass.async_block_till_done()
    for _ in range(2000):
        tasks = [task for task in asyncio.all_tasks() if task.get_name() == "archiver"]
        if all(map(_waits_for_a_round, tasks)):
            return
        await asyncio.sleep(0.005)
    raise AssertionError("The archiver does not come to rest")


def _waits_for_a_round(task):
    awaited = task.get_coro().cr_await
    is_event = getattr(awaited, "__qualname__", None) == "Event.wait"
    return is_event and not awaited.cr_frame.f_locals["self"].is_set()


async def restart_with(hass, entry, options):
    """Load the entry with options that no form has seen, as a restored backup does."""
    hass.config_entries.async_update_entry(entry, options=options)
    assert await hass.config_entries.async_reload(entry.entry_id)
    await settle(hass)
