"""The file: its formats, and what happens when something is wrong with it.

`samples/archive/` has a file of each format, as its first release wrote it. None is written again.
"""

from contextlib import closing
from pathlib import Path
import shutil
import sqlite3

import pytest

from custom_components.ha_claude_mcp import backup
from custom_components.ha_claude_mcp.history.archive import file
from custom_components.ha_claude_mcp.history.archive.file import Fault

from ..past import iso, notes_of

DOOR = "binary_sensor.door"
SAMPLES = Path(__file__).parents[2] / "samples" / "archive"


@pytest.fixture
async def door(home):
    home.live(DOOR, [(step / 100, ("off", "on")[step % 2]) for step in range(400)])
    home.live(DOOR, [(25, "off"), (26, "on")])
    await home.forget(30)


async def openings(home, *window):
    return (await home.entity(DOOR, *window))["summary"]["states"]["on"]["count"]


def run(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


def overwrite_rows(path):
    with closing(sqlite3.connect(path)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'changes'")
    with path.open("r+b") as stream:
        stream.seek((page - 1) * 4096)
        stream.write(b"\xff" * 4096)


def of_another_program(path):
    path.unlink()
    run(path, "CREATE TABLE notes (text)")


MISHAPS = {
    "text": (lambda path: path.write_text("Not a database\n" * 99), Fault.DAMAGED),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:20_000]), Fault.DAMAGED),
    "a page": (overwrite_rows, Fault.DAMAGED),
    "foreign": (of_another_program, Fault.DAMAGED),
    "newer": (lambda path: run(path, "PRAGMA user_version = 99"), Fault.NEWER),
}


@pytest.mark.parametrize(("mishap", "fault"), MISHAPS.values(), ids=MISHAPS)
async def test_a_bad_file_is_left_alone_and_recent_history_goes_on(home, door, mishap, fault):
    await home.unload()
    mishap(home.archive.path)
    content = home.archive.path.read_bytes()

    await home.reload()
    await home.call("purge_entities", entity_id="light.other")
    reply = await home.ask(DOOR, period="total")

    assert home.archive.error.fault is fault
    assert reply["entities"][DOOR]["summary"]["states"]["on"]["count"] == 1
    assert "The archive cannot be read" in notes_of(reply)
    assert home.archive.path.read_bytes() == content


async def test_damage_that_a_question_meets_does_not_fail_it(home, door):
    overwrite_rows(home.archive.path)

    reply = await home.ask(DOOR, period="total")
    await home.settle()

    assert reply["entities"][DOOR]["covered_from"] == iso(home.day(25))
    assert "The archive cannot be read" in notes_of(reply)
    assert home.archive.error.fault is Fault.DAMAGED


async def test_a_file_that_is_deleted_begins_again(home, door):
    home.archive.path.unlink()
    assert await openings(home) == 1
    home.move_to(home.day(30.01))

    await home.call("purge", keep_days=0)

    assert home.states(DOOR) == ["off", "on"]


async def test_nothing_is_written_during_a_backup(home, hass, door):
    await backup.async_pre_backup(hass)
    content = home.archive.path.read_bytes()
    home.live(DOOR, [(30.1, "off"), (30.2, "on")])
    await hass.config_entries.async_reload(home.entry.entry_id)

    assert await openings(home) == 202
    assert home.archive.path.read_bytes() == content
    assert [path.name for path in home.archive.path.parent.glob("ha_claude_mcp*")] == [
        home.archive.path.name
    ]

    await backup.async_post_backup(hass)
    await home.settle()
    assert home.states(DOOR)[-3:] == ["off", "on", "off"]


async def test_a_later_format_is_reached_by_its_step_wholly_or_not_at_all(home, door, monkeypatch):
    steps, step = file.MIGRATIONS, "CREATE TABLE notes (text);"
    monkeypatch.setattr(
        file,
        "MIGRATIONS",
        (*steps, f"{step} DELETE FROM changes; SELECT abs(-9223372036854775808);"),
    )
    await home.reload()
    assert home.select("PRAGMA user_version") == [(len(steps),)]

    monkeypatch.setattr(file, "MIGRATIONS", (*steps, step))
    await home.reload()

    assert home.select("PRAGMA user_version") == [(len(steps) + 1,)]
    assert await openings(home) == 201


def test_each_format_has_a_sample():
    names = {f"format_{number + 1}.db" for number in range(len(file.MIGRATIONS))}

    assert {path.name for path in SAMPLES.iterdir()} == names


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.db")), ids=lambda path: path.stem)
async def test_a_sample_opens_whole(home, hass, sample):
    await home.unload()
    shutil.copy(sample, home.archive.path)
    home.move_to(home.day(100))
    await home.restart(home.day(99), home.day(100))
    await home.past.purge(home.day(100))
    home.set("sensor.washer_power", 0, unit_of_measurement="W", device_class="power")
    home.set("automation.pump", "on", friendly_name="Pump")
    await home.reload()

    ids = (
        "input_boolean.hall,climate.hall,lock.front,event.bell,automation.pump,sensor.washer_power"
    )
    reply = await home.ask(ids, 0.5, 20, view="timeline")

    assert [(row[1], *row[3:]) for row in reply["rows"]] == [
        ("input_boolean.hall", "on", 'automation "Welcome", set off by input_boolean.motion', None),
        ("climate.hall", "heat", None, "temperature set from 18 to 21.5"),
        ("lock.front", "unlocked", "Cleaner", None),
        ("event.bell", "rang", None, None),
        ("sensor.washer_power", "ran", None, f"until {iso(home.day(5.0625))}; 0.774 kWh"),
        ("automation.pump", "failed", None, "trigger: event 'go'; error: No water"),
    ]
    assert f"Home Assistant was off from {iso(home.day(8))}" in notes_of(reply)
    assert f"lock.front: Not archived from {iso(home.day(10))}" in notes_of(reply)
