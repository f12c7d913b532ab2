"""The archive keeps what the recorder purges, through crashes, backups and bad disks."""

from contextlib import closing, contextmanager
from datetime import datetime
import shutil
import sqlite3
import tarfile
import time

import pytest

from scripts.harness import sample_story as story, sample_things as things
from scripts.harness.archive import ARCHIVE_FILE, DAY, copied_until, purge, query, wait_for_copy
from scripts.harness.database import DATABASE_FILE, write_database
from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.past import Point, Series
from scripts.harness.process import HomeAssistant, wait_for
from scripts.harness.sample_home import sample_home
from scripts.run_demo import MONTH, NEXT_MONTH, OLD_QUESTIONS
from tests.live.small_disk import fill, small_disk

DAYS = 20
PUMP, FAN, HEATER, SPARE = FEW = [
    f"input_boolean.{name}" for name in ("pump", "fan", "heater", "spare")
]
FEW_SPELLS = 40
# Enough for the first copy to take a few seconds.
MANY, MANY_SPELLS = [f"input_boolean.relay_{number}" for number in range(20)], 2000


def home_with_a_past(folder, entity_ids, spells, release=NEWEST):
    """Return a home whose switches were each on so many times, up to an hour ago."""
    helpers = {entity_id.split(".")[1]: {} for entity_id in entity_ids}
    home = HomeAssistant(folder, release, config={"input_boolean": helpers})
    end = time.time()
    start, step = end - DAYS * DAY, (DAYS * DAY - 3600) / (2 * spells)
    points = [Point(start + at * step, "on" if at % 2 else "off") for at in range(2 * spells + 1)]
    all_series = [Series(entity_id, {"editable": False}, points) for entity_id in entity_ids]
    write_database(home, all_series, purged_before=0, end=end)
    return home


def archive_all(home):
    added = time.time()
    home.api.add_integration()
    wait_for_copy(home, added)


def ask(home, **arguments):
    reply = home.api.call_tool("get_history", **arguments)
    assert reply["success"], reply
    assert "problems" not in reply, reply
    return reply


def times_on(home, entity_id, start_time="30d"):
    reply = ask(home, entity_id=entity_id, start_time=start_time, period="total")
    return reply["entities"][entity_id]["summary"]["states"].get("on", {"count": 0})["count"]


def switch_on_and_off(home, entity_id):
    for turn in ("turn_on", "turn_off"):
        home.api.call_service(f"input_boolean.{turn}", entity_id=entity_id)


def rename(home, entity_id, new_id):
    home.api.ws("config/entity_registry/update", entity_id=entity_id, new_entity_id=new_id)


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def test_the_demos_questions_get_the_storys_answers_after_the_purge(tmp_path):
    told = {}

    def listen(past, now):
        told.update(past=past, calendar=story.Calendar(now, whole_year=True))
        return []

    with sample_home(tmp_path, more=listen, whole_year=True) as home:
        archive_all(home)
        purge(home)
        door, smoke, office, away = (ask(home, **arguments) for _, arguments, _ in OLD_QUESTIONS)
    assert home.log_problems() == []
    points, calendar = told["past"].points, told["calendar"]
    [(oldest,)] = query(tmp_path / DATABASE_FILE, "SELECT min(last_updated_ts) FROM states")
    assert oldest >= calendar.end - 10 * DAY

    def day_of(point):
        return datetime.fromtimestamp(point.time, story.ZONE).date()

    opened = [point for point in points[things.FRONT_DOOR] if point.state == "on"]
    door = door["entities"][things.FRONT_DOOR]
    assert door["source"] == "archive"
    assert door["summary"]["states"]["on"]["count"] == sum(
        MONTH <= day_of(point) < NEXT_MONTH for point in opened
    )

    [(alarm, start, _, seconds)] = smoke["rows"]
    assert (alarm, seconds) == (things.KITCHEN_SMOKE, 95)
    assert moment(start) == calendar.at(*story.TOAST_LONG_AGO)

    anna = points[things.ANNA.person]
    days = {
        day_of(point)
        for point, following in zip(anna, [*anna[1:], None], strict=True)
        if point.state == things.OFFICE
        and (not following or following.time > moment(office["start_time"]))
    }
    assert office["overall"][things.ANNA.person]["days"] == len(days) > 100

    holidays = [(moment(start), moment(end)) for _, start, end, _ in away["rows"]]
    assert sorted(holidays) == calendar.holiday_times()


def test_kill_in_the_middle_of_the_first_copy_loses_and_repeats_nothing(tmp_path):
    home = home_with_a_past(tmp_path / "config", MANY, MANY_SPELLS)
    entries, journal = home.storage / "core.config_entries", home.folder / f"{ARCHIVE_FILE}-journal"
    window = {"start_time": "30d", "period": "total"}

    def answers():
        found = [ask(home, entity_id=key, **window)["entities"][key] for key in MANY]
        return [entity["summary"]["states"]["on"] for entity in found]

    with home:
        home.api.add_integration(keep_years=0)
        before = answers()
    assert [answer["count"] for answer in before] == [MANY_SPELLS] * len(MANY)
    # The form would do, but core saves it a second late, and the kill may come sooner.
    stored = entries.read_text()
    entries.write_text(stored.replace('"keep_years":0', '"keep_years":2'))
    assert entries.read_text() != stored

    with home:
        wait_for(lambda: len(copied_until(home)) >= 2, "the copy to begin")
        deadline = time.monotonic() + 30
        while not journal.exists():
            assert time.monotonic() < deadline, "No write was seen"
        home.kill()
    # On a copy, so that undoing the last write is left to the integration.
    for path in home.folder.glob(f"{ARCHIVE_FILE}*"):
        shutil.copy(path, tmp_path)
    with closing(sqlite3.connect(tmp_path / ARCHIVE_FILE)) as left:
        assert 2 <= len(left.execute("SELECT entity FROM entities").fetchall()) < len(MANY)

    with home:
        purge(home)
        assert answers() == before
    assert home.log_problems() == []


def test_backup_during_a_copy_holds_a_whole_file(tmp_path):
    with home_with_a_past(tmp_path / "config", MANY, MANY_SPELLS) as home:
        added = time.time()
        home.api.add_integration()
        wait_for(lambda: copied_until(home), "the copy to begin")
        home.api.ws("backup/generate", agent_ids=["backup.local"])
        wait_for(lambda: home.api.ws("backup/info")["backups"], "the backup", 120)
        wait_for_copy(home, added)
    assert home.log_problems() == []

    (backup,) = home.folder.glob("backups/*.tar")
    with tarfile.open(backup) as outer:
        inner = next(member for member in outer if "homeassistant.tar" in member.name)
        with tarfile.open(fileobj=outer.extractfile(inner)) as files:
            ours = [member for member in files if ARCHIVE_FILE in member.name]
            files.extractall(tmp_path, ours)
    assert [member.name for member in ours] == [f"data/{ARCHIVE_FILE}"]
    saved, changes = tmp_path / "data" / ARCHIVE_FILE, "SELECT count(*) FROM changes"
    assert query(saved, "PRAGMA integrity_check") == [("ok",)]
    assert [(0,)] < query(saved, changes) < query(home.folder / ARCHIVE_FILE, changes)


def test_purge_of_everything_loses_nothing_on_the_oldest_release(tmp_path):
    with home_with_a_past(tmp_path, FEW, FEW_SPELLS, OLDEST) as home:
        archive_all(home)
        switch_on_and_off(home, PUMP)
        purge(home, keep_days=0)

        assert (times_on(home, PUMP), times_on(home, FAN)) == (FEW_SPELLS + 1, FEW_SPELLS)
    assert home.log_problems() == []


@pytest.fixture(scope="module")
def purged(tmp_path_factory):
    """A stopped home, whose older ten days are only in the archive."""
    with home_with_a_past(tmp_path_factory.mktemp("purged"), FEW, FEW_SPELLS) as home:
        archive_all(home)
        purge(home)
        watch = {"event_type": "state_changed", "entity_filter": PUMP, "to_state": "on"}
        assert manage(home, "create", name="Pump", **watch)["success"]
    shutil.copytree(home.folder, seed := tmp_path_factory.mktemp("seed") / "config")
    return home, seed


@pytest.fixture
def stopped(purged):
    """That home as it was then, which saves each test a start."""
    home, seed = purged
    shutil.rmtree(home.folder)
    shutil.copytree(seed, home.folder)
    return home


def manage(home, action, **arguments):
    return home.api.call_tool("manage_event_subscription", action=action, **arguments)


@contextmanager
def running_and_copied(home):
    started = time.time()
    with home:
        wait_for_copy(home, started)
        yield


def check_alert_and_recent_history(home):
    switch_on_and_off(home, PUMP)
    (alert,) = manage(home, "events", wait_seconds=30)["events"]
    assert (alert["entity_id"], alert["to"]) == (PUMP, "on")
    assert times_on(home, PUMP, "30m") == 1


@pytest.mark.parametrize("is_followed", [False, True], ids=["at once", "once it is followed"])
def test_kill_after_a_rename_leaves_the_past_with_the_entity(stopped, is_followed):
    home, new_id = stopped, "input_boolean.extractor"
    with running_and_copied(home):
        rename(home, FAN, new_id)
        if is_followed:
            wait_for(lambda: new_id in copied_until(home), "the archive to follow")
        home.kill()

    with running_and_copied(home):
        # Core saves a rename late, so the kill has most likely undone it.
        (present,) = (key for key in (FAN, new_id) if home.api.request(f"/api/states/{key}").ok)
        assert times_on(home, present) == FEW_SPELLS
    assert home.log_problems() == []


def test_purge_entities_erases_from_the_archive_too(stopped):
    home = stopped
    kept = "SELECT count(*) FROM changes JOIN entities USING (entity) WHERE entity_id = ?"
    with running_and_copied(home):
        assert times_on(home, HEATER) == FEW_SPELLS
        home.api.call_service("recorder.purge_entities", entity_id=HEATER)
        wait_for(lambda: query(home.folder / ARCHIVE_FILE, kept, HEATER) == [(0,)], "the erasure")

        episodes = {"view": "episodes", "state": "on", "start_time": "30d"}
        assert not home.api.call_tool("get_history", entity_id=HEATER, **episodes).get("rows")
        assert times_on(home, FAN) == FEW_SPELLS
    assert query(home.folder / ARCHIVE_FILE, f"{kept} AND state = 'on'", HEATER) == [(0,)]
    assert home.log_problems() == []


def test_full_disk_is_in_repairs_and_loses_nothing_once_there_is_room(stopped, tmp_path):
    home, path = stopped, stopped.folder / ARCHIVE_FILE
    with small_disk(tmp_path):
        path.symlink_to(shutil.move(path, tmp_path))
        filler = fill(tmp_path)
        with home:
            wait_for(lambda: home.api.issues() == ["archive_failing"], "the issue")
            check_alert_and_recent_history(home)
            assert times_on(home, PUMP) == FEW_SPELLS + 1

            filler.unlink()
            # The next try is minutes away, and a rename brings it forward.
            rename(home, SPARE, "input_boolean.unused")
            wait_for(lambda: not home.api.issues(), "the issue to go")
            purge(home, keep_days=0)
            assert times_on(home, PUMP) == FEW_SPELLS + 1
    (warning,) = home.log_problems()
    assert "disk is full" in warning


def overwrite_a_page(path):
    [(page, size)] = query(
        path,
        "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'changes'",
    )
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def raise_the_version(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")


@pytest.mark.parametrize(
    ("spoil", "issue"),
    [(overwrite_a_page, "archive_damaged"), (raise_the_version, "archive_newer")],
    ids=["damaged", "newer"],
)
def test_file_that_cannot_be_used_is_left_as_it_is(stopped, spoil, issue):
    home, path = stopped, stopped.folder / ARCHIVE_FILE
    spoil(path)
    spoiled = path.read_bytes()

    with home:
        wait_for(lambda: home.api.issues() == [issue], "the issue")
        check_alert_and_recent_history(home)
        home.api.call_service("recorder.purge_entities", entity_id=HEATER)
        purge(home, keep_days=1)
        assert home.api.issues() == [issue]

    assert {file: file.read_bytes() for file in home.folder.glob(f"{ARCHIVE_FILE}*")} == {
        path: spoiled
    }
    (warning,) = home.log_problems()
    assert "cannot be used" in warning
