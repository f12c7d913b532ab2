"""What gets into the archive, what follows a rename, and what is erased."""

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed

from homeassistant.components.recorder import get_instance
from homeassistant.exceptions import Unauthorized
from homeassistant.helpers import entity_registry as er

from ..past import CELSIUS, DAY, HOUR, POWER, notes_of

DOOR, BACK = "binary_sensor.door", "binary_sensor.back"
TABLES = ("changes", "texts", "gaps", "failures", "runs")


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


async def test_a_replacement_takes_over_the_past_of_its_id(home, hass, doors):
    er.async_get(hass).async_remove(DOOR)
    hass.states.async_remove(DOOR)
    home.rename(BACK, DOOR)
    await home.settle()
    home.live(DOOR, [(31, "off"), (32, "on")])
    await home.forget(60)

    assert await opened_at(home, DOOR) == ["2026-01-06"]
    assert await opened_at(home, BACK) == ["2026-01-07"]
    assert home.states(DOOR)[-2:] == ["off", "on"]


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
    await home.forget(55)
    assert b"lock.front" not in home.archive.path.read_bytes()


async def test_purge_entities_keeps_the_days_that_it_is_told_to(home, doors):
    await home.call("purge_entities", entity_id=[DOOR, BACK], keep_days=29)

    assert (home.states(DOOR), home.states(BACK)) == (["on", "off"], ["off", "on"])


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
