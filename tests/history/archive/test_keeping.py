"""What gets into the archive, what follows a rename, and what is erased."""

from dataclasses import dataclass
import logging

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed

from custom_components.ha_claude_mcp.common.internals import BROKEN
from custom_components.ha_claude_mcp.history.archive import archiver, copier
from custom_components.ha_claude_mcp.history.recorder import events
from homeassistant.components.recorder import get_instance
from homeassistant.components.recorder.db_schema import Events, States
from homeassistant.components.recorder.tasks import RecorderTask
from homeassistant.exceptions import Unauthorized
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.recorder import session_scope

from ..past import CELSIUS, DAY, HOUR, POWER, iso, notes_of

DOOR, BACK = "binary_sensor.door", "binary_sensor.back"
TABLES = ("changes", "texts", "gaps", "failures", "runs")


@dataclass(slots=True)
class PutBack(RecorderTask):
    """What restoring an older copy of the recorder's database does."""

    moment: float

    def run(self, instance):
        with session_scope(session=instance.get_session()) as session:
            session.query(States).update({States.old_state_id: None})
            session.query(States).filter(States.last_updated_ts > self.moment).delete()
            session.query(Events).filter(Events.time_fired_ts > self.moment).delete()
        instance.states_manager.reset()


@pytest.fixture
def recorder_config():
    return {"commit_interval": 30, "exclude": {"entities": ["light.excluded"]}}


@pytest.fixture
async def doors(home):
    for entity_id in (DOOR, BACK):
        home.register(entity_id)
    home.live(DOOR, [(0, "off"), (1, "on"), (1.1, "off")])
    home.live(BACK, [(1.2, "off"), (2, "on")])
    await home.forget(30)


async def opened_at(home, entity_id):
    return [row["time"][:10] for row in await home.rows(entity_id, 0.5, 20, state="on")]


async def test_nothing_private_is_in_the_file(home):
    place = {"latitude": 25.0339, "longitude": 121.5645, "source": "device_tracker.secret_phone"}
    home.live("person.anna", [(0, "home", place), (1, "home", {"latitude": 25.1})])
    home.live("lock.front", [(1, "locked"), (2, "unlocked", {"changed_by": "Keypad 987654"})])
    home.set("media_player.tv", "playing", media_title="Private film", access_token="s3cr3t")
    home.set("calendar.anna", "on", message="Clinic")
    home.set("sensor.address", "Baker Street")
    home.set("input_text.diary", "Dear diary")
    home.set("input_number.alarm_code", "4711.0")
    home.set("select.stream", "http://cam/?token=abcdef")
    home.set("light.excluded", "on")
    home.set("sensor.room", 20, **CELSIUS)
    home.set("sensor.solar_power", 900, **POWER, friendly_name="Solar production")
    await home.forget(30)

    kept = {entity_id for (entity_id,) in home.select("SELECT entity_id FROM entities")}
    content = home.archive.path.read_bytes()

    assert kept == {
        "person.anna",
        "lock.front",
        "media_player.tv",
        "calendar.anna",
        "select.stream",
    }
    assert home.states("person.anna") == ["home"]
    for text in ("25.03", "secret_phone", "987654", "Private", "s3cr3t", "Clinic", "abcdef"):
        assert text.encode() not in content
    assert home.archive.path.stat().st_mode & 0o077 == 0


async def test_it_is_written_in_batches_and_just_before_the_nightly_purge(home, hass):
    before = home.archive.path.read_bytes()
    home.live(DOOR, [(0.01, "off"), (0.1, "on")])
    await home.settle()
    assert home.archive.path.read_bytes() == before

    home.move_to(home.began + 4 * HOUR + 5 * 60)
    async_fire_time_changed(hass)
    await home.settle()

    assert home.states(DOOR) == ["off", "on"]


async def test_copying_again_changes_nothing(home):
    heating = [(day, "heat", {"temperature": day % 3}) for day in range(5)]
    home.live("climate.hall", [*heating, (4, "off"), (4, "heat")])
    home.move_to(home.day(6))
    await home.reload()
    before = [home.select(f"SELECT * FROM {table}") for table in TABLES]

    # A clock that is put back has everything copied again.
    home.move_to(home.day(5))
    await home.reload()

    assert [home.select(f"SELECT * FROM {table}") for table in TABLES] == before
    assert len(before[0]) == 7


async def test_a_clock_that_was_ahead_loses_nothing(home, doors):
    home.move_to(home.day(32))
    await home.reload()
    home.live(DOOR, [(30.1, "on"), (30.2, "off")])
    home.move_to(home.day(30.3))
    await home.reload()

    assert home.states(DOOR) == ["off", "on", "off", "on", "off"]


async def test_a_clock_that_is_behind_destroys_nothing(home, doors):
    home.live(DOOR, [(0.5, "unavailable")])
    await home.reload()
    await home.forget(31)

    assert await opened_at(home, DOOR) == ["2026-01-06"]


async def test_a_restored_recorder_hides_nothing_and_makes_no_outage(home, hass):
    home.live(DOOR, [(0, "off"), (1, "on"), (2, "off"), (4, "on"), (5, "off")])
    home.move_to(home.day(7))
    await home.reload()
    await home.unload()
    get_instance(hass).queue_task(PutBack(home.day(3)))
    await home.restart(home.day(7), home.day(7.001), is_crash=True)
    await home.reload()

    reply = await home.ask(DOOR, 0, 7, period="total")

    assert reply["entities"][DOOR]["summary"]["states"]["on"]["count"] == 2
    assert reply["notes"] == []


async def test_a_restored_recorder_hides_no_alarm(home, hass):
    smoke = "binary_sensor.smoke"
    home.live(smoke, [(0, "off"), (4, "on"), (5, "off")], device_class="smoke")
    home.move_to(home.day(7))
    await home.reload()
    await home.unload()
    get_instance(hass).queue_task(PutBack(home.day(3)))
    await home.restart(home.day(7), home.day(7.001), is_crash=True)
    await home.reload()

    rows = await home.rows(smoke, 3.5, 6, view="unusual")

    assert [(row["finding"], row["since"]) for row in rows] == [("alarm", iso(home.day(4)))]


@pytest.mark.parametrize("options", [{}])
async def test_a_purge_that_overtakes_the_first_copy_leaves_a_gap(home, monkeypatch):
    home.live(DOOR, [(0, "off"), (2, "on"), (3, "off"), (25, "on")])
    home.move_to(home.day(30))
    read = archiver.async_read

    async def purge_and_read(hass, job, **more):
        if getattr(job, "func", None) is copier.read_step:
            await home.past.purge(home.day(20))
        return await read(hass, job, **more)

    monkeypatch.setattr(archiver, "async_read", purge_and_read)
    await home.reload(keep_years=2)

    assert home.select("SELECT start, end FROM gaps") == [(home.began, home.day(25))]
    assert "Not archived" in notes_of(await home.ask(DOOR, 1, 26, period="total"))


async def test_what_has_become_secret_is_not_copied_once_it_is_removed(home, hass):
    home.live("input_number.x", [(0, 1)])
    home.live("sensor.where", [(0, "home")], device_class="enum")
    await home.forget(1)
    home.live("input_number.x", [(2, 4711)], mode="password")
    home.live("sensor.where", [(2, "Baker Street")])
    home.move_to(home.day(2.5))
    hass.states.async_remove("input_number.x")
    hass.states.async_remove("sensor.where")
    await home.forget(3)

    assert (home.states("input_number.x"), home.states("sensor.where")) == (["1"], ["home"])


async def test_a_name_that_no_file_would_take_stops_nothing(home, caplog):
    # The recorder would log the name, which pytest's workers cannot pass on.
    caplog.set_level(logging.ERROR, "homeassistant.components.recorder")
    home.live(BACK, [(0, "on")], friendly_name="x\ud83d")
    home.live(DOOR, [(0, "off"), (1, "on")])
    await home.forget(2)

    assert home.states(DOOR) == ["off", "on"]


async def test_changes_are_kept_if_core_changes_what_causes_need(home, monkeypatch):
    monkeypatch.delattr(events, "bytes_to_uuid_hex_or_none")
    monkeypatch.delattr(events, "EventData")
    home.live(DOOR, [(0, "off"), (1, "on")])
    await home.forget(2)
    BROKEN.clear()

    assert home.states(DOOR) == ["off", "on"]


async def test_a_recorder_that_stays_unreadable_is_reported(home, hass):
    recorder, errors = get_instance(hass), []
    recorder.migration_in_progress = True
    for _ in range(64):
        home.move_to(home.now + 301)
        async_fire_time_changed(hass)
        await home.settle()
        errors.append(home.archive.error)
    recorder.migration_in_progress = False

    # The first round is due at 04:02, and an hour of tries follows.
    assert errors[50] is None
    assert errors[-1].fault == "archive_failing"


async def test_a_purge_by_hand_waits_for_the_copy(home, doors):
    home.live(DOOR, [(30.01, "on"), (30.02, "off")])
    home.move_to(home.day(30.03))

    await home.call("purge", keep_days=0)
    home.live(DOOR, [(30.04, "on")])

    assert home.states(DOOR) == ["off", "on", "off", "on", "off"]
    assert get_instance(home.hass).states_manager.oldest_ts in (None, home.day(30.04))
    assert (await home.entity(DOOR, 0, 30.03))["summary"]["states"]["on"]["count"] == 2


@pytest.mark.parametrize("is_running", [True, False])
async def test_two_entities_swap_their_ids(home, doors, is_running):
    if not is_running:
        await home.unload()
    for old, new in ((DOOR, "binary_sensor.spare"), (BACK, DOOR), ("binary_sensor.spare", BACK)):
        home.rename(old, new)
    await (home.settle() if is_running else home.reload())

    assert await opened_at(home, BACK) == ["2026-01-06"]
    assert await opened_at(home, DOOR) == ["2026-01-07"]


async def test_a_new_entity_with_an_id_that_was_given_up_has_no_past(home, doors):
    # During a backup nothing is written, so the file still has the old id.
    await home.archive.async_freeze()
    home.rename(DOOR, "binary_sensor.bedroom")
    er.async_get(home.hass).async_get_or_create(
        "binary_sensor", "x", "1", suggested_object_id="door"
    )
    home.set(DOOR, "off")

    found = [await opened_at(home, it) for it in (DOOR, "binary_sensor.bedroom")]
    home.archive.thaw()

    assert found == [[], ["2026-01-06"]]


async def replace_door(home, day, *, is_purged):
    """Remove the door's sensor, and give its id to the other, with a change not yet copied."""
    er.async_get(home.hass).async_remove(DOOR)
    home.hass.states.async_remove(DOOR)
    await home.forget(day, None if is_purged else 0)
    home.live(BACK, [(day + 0.01, "on"), (day + 0.02, "off")])
    home.move_to(home.day(day + 0.03))
    home.rename(BACK, DOOR)
    home.move_to(home.day(day + 0.04))
    await home.settle()


@pytest.mark.parametrize("is_purged", [True, False], ids=["core moves its rows", "core does not"])
@pytest.mark.parametrize("dead", ["unavailable", "off"])
async def test_a_replacement_continues_the_past_of_its_id(home, dead, is_purged):
    for entity_id in (DOOR, BACK):
        home.register(entity_id)
    home.live(DOOR, [(0, "off"), (1, "on"), (1.1, "off"), (2, dead)])
    home.live(BACK, [(3, "off"), (4, "on"), (4.1, "off")])
    await home.restart(home.day(8), home.day(8.001))
    await replace_door(home, 30, is_purged=is_purged)
    home.live(DOOR, [(31, "on"), (31.1, "off")])

    for today in (32, 60, 61):
        await home.forget(today, 0 if today == 32 else None)
        assert len(await home.rows(DOOR, 0.5, state="on")) == 4
        summaries = [(await home.entity(DOOR, start))["summary"] for start in (0, 3.5)]
        assert [it["states"]["on"]["count"] for it in summaries] == [4, 3]
        assert summaries[1]["unavailable_seconds"] == 0
    assert home.states(BACK) == []


async def test_since_is_not_taken_from_the_rows_of_a_replaced_sensor(home):
    for entity_id in (DOOR, BACK):
        home.register(entity_id)
    home.live(DOOR, [(0, "off"), (1, "on"), (1.1, "off")])
    home.live(BACK, [(3, "off")])
    await replace_door(home, 30, is_purged=False)

    reply = await home.mcp.history(DOOR, view="now")

    assert reply["rows"][0][reply["columns"].index("since")] == iso(home.day(30.02))


async def test_a_sensor_that_moves_keeps_its_past_and_destroys_none(home, doors):
    home.live(DOOR, [(31, "on"), (31.1, "off")])
    home.live(BACK, [(32, "off")])
    home.live(DOOR, [(32.1, "on")])
    await replace_door(home, 60, is_purged=True)

    assert await opened_at(home, DOOR) == ["2026-01-06", "2026-01-07"]
    assert home.states(BACK)[:3] == ["on", "off", "on"]


@pytest.mark.parametrize(
    "data", [{"entity_id": "Lock.Front"}, {"domains": "lock"}, {"entity_globs": ["*.fr*"]}]
)
async def test_purge_entities_erases_there_too(home, doors, hass_admin_user, data):
    home.live("lock.front", [(31, "locked"), (32, "unlocked", {"changed_by": "A visitor"})])
    await home.forget(50)
    home.live("lock.front", [(51, "jammed")])
    home.move_to(home.day(52))

    await home.call("purge_entities", hass_admin_user, **data)
    await home.reload()

    assert home.states("lock.front") == []
    assert b"A visitor" not in home.archive.path.read_bytes()
    assert await home.rows("lock.front", 0, 50) == []
    assert len(home.states(DOOR)) == 3
    home.hass.states.async_remove("lock.front")
    await home.forget(53)
    await home.call("purge_entities", **data)
    await home.forget(70)
    await home.reload()
    assert b"lock.front" not in home.archive.path.read_bytes()


async def test_purge_entities_keeps_the_days_that_it_is_told_to(home, doors):
    await home.call("purge_entities", entity_id=[DOOR, BACK], keep_days=29)

    assert (home.states(DOOR), home.states(BACK)) == (["on", "off"], ["off", "on"])


async def test_what_is_erased_is_unknown_and_does_not_come_back(home, doors):
    home.live(DOOR, [(31, "on"), (32, "off"), (34, "on")])
    await home.forget(36)

    await home.call("purge_entities", entity_id=DOOR, keep_days=3)
    assert "The records begin at 2026-02-07" in notes_of(await home.ask(DOOR, 30, view="timeline"))
    assert (await home.entity(DOOR, 30))["covered_from"] >= "2026-02-07"
    await home.call("purge_entities", entity_id=DOOR)
    for today in (38, 50, 52):
        await home.forget(today)

    assert home.states(DOOR) == []


async def test_what_is_erased_during_a_backup_is_gone_from_answers_at_once(home, hass, doors):
    await home.archive.async_freeze()
    await hass.services.async_call("recorder", "purge_entities", {"entity_id": DOOR}, True)

    found = await opened_at(home, DOOR)
    home.archive.thaw()
    await home.settle()

    assert (found, home.states(DOOR)) == ([], [])


async def test_a_call_that_core_refuses_erases_nothing(home, doors, hass, hass_read_only_user):
    with pytest.raises(Unauthorized):
        await home.call("purge_entities", hass_read_only_user, entity_id=DOOR)
    forged = {"domain": "recorder", "service": "purge_entities", "service_data": {"domains": []}}
    hass.bus.async_fire("call_service", forged)
    await home.settle()

    assert len(home.states(DOOR)) == 3


async def test_what_the_recorder_comes_to_exclude_is_hidden_until_it_is_purged(home, doors):
    get_instance(home.hass).entity_filter = lambda entity_id: entity_id != DOOR
    await home.reload()

    assert "Not recorded" in (await home.ask(DOOR, 0, 20))["error"]
    assert len(home.states(DOOR)) == 3

    await home.call("purge", apply_filter=True)

    assert (home.states(DOOR), home.states(BACK)) == ([], ["off", "on"])


async def test_the_oldest_days_go_and_a_wrong_clock_takes_only_two(home, doors):
    home.live(DOOR, [(31, "on"), (31.1, "off")])
    await home.forget(2 * 366 - 1)
    assert len(home.states(DOOR)) == 5

    await home.forget(40 * 366)

    assert home.states(DOOR)[-2:] == ["on", "off"]
    assert home.select("SELECT min(since) FROM entities")[0][0] <= home.began + 6 * DAY
    assert len(home.states(DOOR)) == 2


async def test_only_a_person_lowers_the_years(home, doors):
    home.live(DOOR, [(400, "on")])
    await home.reload(keep_years=1)
    await home.forget(410)
    assert len(home.states(DOOR)) == 4
    extent = await home.archive.async_extent()
    assert (extent.first, extent.loses_at(1), extent.loses_at(2)) == (home.began, True, False)

    await home.archive.async_shorten(1)

    assert home.states(DOOR) == ["on"]
    assert "The records begin at 2026-02" in notes_of(await home.ask(DOOR, view="timeline"))
