"""view=episodes, asked as Claude would ask."""

import json

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.core import Context
from homeassistant.helpers import device_registry as dr, entity_registry as er

from .cases import each
from .past import CELSIUS, ENERGY, NOW, POWER, at, iso, notes_of, pages_of, summary_of

pytestmark = pytest.mark.freeze_time(NOW)

EARLIER = "2026-02-15T08:00"
DOOR = "binary_sensor.door"
WASHES = [
    *((EARLIER, 1), ("06:00", 600), ("06:30", 1)),
    *(("09:00", 2000), ("09:30", 2), ("09:33", 400), ("10:03", 1)),
]


def rows_of(reply):
    return [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]


def times_of(reply):
    return [(row["start"], row["end"], row["seconds"]) for row in rows_of(reply)]


async def ask(mcp, entity_id, **arguments):
    return await mcp.history(entity_id, view="episodes", **arguments)


@pytest.fixture(params=["device", "no device"])
async def washer(request, hass, past):
    entry = MockConfigEntry(domain="mqtt")
    entry.add_to_hass(hass)
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={("mqtt", "1")}, name="Washing machine"
    )
    volts = {"unit_of_measurement": "V", "device_class": "voltage"}
    meter = [(EARLIER, 50), ("06:30", 50.3), ("09:30", 51.3), ("10:03", 51.5)]
    for domain, part, rows, attributes in (
        ("switch", "plug", [(EARLIER, "on")], {}),
        ("sensor", "power", WASHES, POWER),
        ("sensor", "energy", meter, ENERGY),
        ("sensor", "voltage", [(EARLIER, 230), ("11:00", 0), ("11:01", 231)], volts),
    ):
        if request.param == "device":
            er.async_get(hass).async_get_or_create(
                domain, "mqtt", part, device_id=device.id, suggested_object_id=f"a4c1_{part}"
            )
        name = f"Washing machine {part}"
        await past.write(f"{domain}.a4c1_{part}", rows, friendly_name=name, **attributes)


@each("words", ["washing machine", "washing machine & class:power"])
@each("arguments", [{}, {"above": 5, "merge_gap_seconds": 300}])
async def test_the_last_wash_is_one_small_call(washer, mcp, words, arguments):
    reply = await ask(mcp, words, limit=1, **arguments)

    assert rows_of(reply) == [
        {
            "entity_id": "sensor.a4c1_power",
            "start": iso("09:00"),
            "end": iso("10:03"),
            "seconds": 3780,
            "peak": 2000,
            "first": 2000,
            "last": 400,
            "energy_kwh": 1.2001,
        }
    ]
    assert reply["count"] == 2
    assert reply["names"] == {"sensor.a4c1_power": "Washing machine power"}
    assert reply["units"] == {"sensor.a4c1_power": "W"}
    assert ("Episodes are: power above 5 W." in notes_of(reply)) == (not arguments)
    assert len(json.dumps(reply)) < 1500


@pytest.mark.parametrize(
    ("source", "kwh"), [("sensor.a4c1_power", [1.2001, 0.3]), ("sensor.a4c1_energy", [1.2, 0.3])]
)
async def test_a_state_takes_its_energy_from_the_sensor_selected_with_it(
    washer, past, mcp, source, kwh
):
    runs = [(EARLIER, "off"), ("06:00", "on"), ("06:30", "off"), ("09:00", "on"), ("10:03", "off")]
    await past.write("binary_sensor.running", runs)

    reply = await ask(mcp, f"binary_sensor.running,{source}", state="on")

    assert [row["energy_kwh"] for row in rows_of(reply)] == kwh
    assert reply["energy_from"] == {"binary_sensor.running": source}


async def test_the_suggested_gap_joins_the_parts_of_a_wash(past, mcp):
    await past.write("sensor.washer", WASHES, **POWER)

    parts = await ask(mcp, "sensor.washer", above=5)
    whole = await ask(mcp, "sensor.washer", above=5, merge_gap_seconds=180)

    assert "merge_gap_seconds=180 joins them" in notes_of(parts)
    assert (parts["count"], whole["count"], whole["notes"]) == (3, 2, [])


async def test_a_summary_counts_the_same_washes(past, mcp):
    await past.write("sensor.washer", WASHES, **POWER)
    rule = {"merge_gap_seconds": 180, "min_seconds": 3600}

    summary = await summary_of(mcp, "sensor.washer", above=5, **rule)

    assert summary["threshold"] == {
        "seconds": 5400,
        "count": 1,
        "longest_seconds": 3780,
        "longest_at": iso("09:00"),
        "last_at": iso("09:00"),
    }
    assert (await ask(mcp, "sensor.washer", above=5, **rule))["count"] == 1
    assert "dropped all 3." in notes_of(await ask(mcp, "sensor.washer", above=5, min_seconds=9000))
    assert "were ignored" in notes_of(await mcp.history("sensor.washer", **rule))


async def test_the_edges_of_the_window_are_told_from_an_episode_that_lasts(past, mcp):
    await past.write(DOOR, [(EARLIER, "off"), ("08:00", "on")])

    cut = await ask(mcp, DOOR, start_time=iso("09:00"), end_time=iso("10:00"))
    whole = await ask(mcp, DOOR)

    assert times_of(cut) == [(iso("09:00"), iso("10:00"), 3600)]
    assert "Cut by the window's start" in notes_of(cut)
    assert "Cut by the window's end" in notes_of(cut)
    assert times_of(whole) == [(iso("08:00"), None, 4 * 3600)]
    assert whole["notes"] == []


async def test_a_drop_out_pauses_an_episode_and_is_one_itself(past, mcp):
    rows = [(EARLIER, "off"), ("08:00", "on"), ("08:10", "unavailable"), ("08:20", "on")]
    await past.write(DOOR, [*rows, ("08:30", "unavailable"), ("09:00", "off")])

    reply = await ask(mcp, DOOR, state="ON")
    outages = await ask(mcp, DOOR, state="unavailable,unknown")

    assert times_of(reply) == [(iso("08:00"), iso("08:30"), 1200)]
    for words in ("Spans a drop-out", "Its end was not seen", "had no value for up to 2,400 s"):
        assert words in notes_of(reply)
    assert [seconds for _, _, seconds in times_of(outages)] == [1800, 600]


async def test_an_outage_of_home_assistant_is_no_part_of_an_episode(past, mcp):
    await past.write(DOOR, [(EARLIER, "off"), ("08:00", "on")])
    await past.restart("09:00", "10:00")
    await past.load(DOOR, "10:00", "on")
    await past.write(DOOR, [("10:30", "off")])

    reply = await ask(mcp, DOOR)

    assert times_of(reply) == [(iso("08:00"), iso("10:30"), 5400)]
    assert "Home Assistant was off" in notes_of(reply)
    assert "Spans a drop-out, an outage" in notes_of(reply)


async def test_purged_states_are_not_passed_off_as_a_beginning(past, mcp):
    await past.write("sensor.dryer", [(EARLIER, 900), ("08:00", 800), ("09:00", 0)], **POWER)
    await past.purge("07:00")

    reply = await ask(mcp, "sensor.dryer", above=5)
    before = await ask(mcp, "sensor.dryer", above=5, end_time=iso("06:00"))

    assert times_of(reply) == [(iso("08:00"), iso("09:00"), 3600)]
    assert "Cut where its kept states begin" in notes_of(reply)
    assert f"kept only from {iso('08:00')}" in notes_of(reply)
    assert "No data in this window" in before["error"]


async def test_an_attribute_that_goes_away_ends_its_episode(past, mcp):
    news = {"app_name": "News"}
    rows = [(EARLIER, "off"), ("08:00", "on", news), ("08:30", "off"), ("09:00", "on", news)]
    await past.write("media_player.tv", rows)

    reply = await ask(mcp, "media_player.tv", attribute="app_name", state="news")

    assert times_of(reply) == [(iso("09:00"), None, 10800), (iso("08:00"), iso("08:30"), 1800)]
    assert reply["notes"] == []


async def test_by_names_who_began_it(hass, past, mcp):
    user = await hass.auth.async_create_user("Alex")
    await past.write("lock.front", [(EARLIER, "locked")])
    context = Context(user_id=user.id)
    hass.states.async_set("lock.front", "unlocked", context=context, timestamp=at("08:00"))
    await past.write("lock.front", [("08:05", "locked")])

    assert [row["by"] for row in rows_of(await ask(mcp, "lock.front"))] == ["Alex"]


async def test_only_what_was_asked_for_is_said_to_be_left_out(past, mcp):
    await past.write(DOOR, [(EARLIER, "off"), ("08:00", "on")])
    await past.write("person.anna", [(EARLIER, "home")])

    assert "need state, above or below: person.anna" in notes_of(await ask(mcp, f"{DOOR},anna"))
    assert (await ask(mcp, "*"))["notes"] == []


async def test_no_episodes_says_what_there_was(past, mcp):
    await past.write(DOOR, [(EARLIER, "off"), ("08:00", "on")])
    await past.write("sensor.room", [(EARLIER, 19), ("08:00", 22.5)], **CELSIUS)

    assert "was off/on" in notes_of(await ask(mcp, DOOR, state="wet"))
    assert "from 19 to 22.5 °C" in notes_of(await ask(mcp, "sensor.room", above=30))


@pytest.mark.parametrize(
    ("entity_id", "arguments", "words"),
    [
        ("sensor.room", {}, "above or below for a number. Selected: sensor.room (room, now 19 °C)"),
        ("sensor.room", {"state": "on"}, "Give above or below"),
        ("sensor.room", {"state": "on", "above": 1}, "not both"),
        (DOOR, {"above": 1}, "need numbers"),
        (DOOR, {"attribute": "nothing", "above": 1}, "no recorded value"),
        ("button.bell", {}, "view=timeline"),
        ("text.code", {"state": "1234"}, "Withheld"),
    ],
)
async def test_what_has_no_episodes_is_refused(past, mcp, entity_id, arguments, words):
    await past.write(DOOR, [(EARLIER, "off")])
    await past.write("sensor.room", [(EARLIER, 19)], **CELSIUS)
    await past.write("button.bell", [(EARLIER, "unknown")])
    await past.write("text.code", [(EARLIER, "1234")], mode="password")

    assert words in (await ask(mcp, entity_id, **arguments))["error"]


async def test_a_whole_house_is_paged_newest_first_with_each_pages_names(past, mcp):
    for number in range(70):
        start = at("08:00") + number
        rows = [(EARLIER, "off"), (start, "on"), (start + 100, "off")]
        name = f"{number} {'long ' * 30}"
        await past.write(f"light.l{number}", rows if number < 60 else rows[:1], friendly_name=name)

    pages = await pages_of(mcp, "*", view="episodes")

    assert len(pages) > 1
    ids = [row["entity_id"] for page in pages for row in rows_of(page)]
    assert ids == [f"light.l{number}" for number in reversed(range(60))]
    assert all(row["entity_id"] in page["names"] for page in pages for row in rows_of(page))


async def test_more_episodes_than_cells_are_all_ranked_by_their_energy(past, mcp):
    starts = [at("00:00") + 40 * number for number in range(820)]
    on_and_off = [row for start in starts for row in ((start, "on"), (start + 20, "off"))]
    await past.write("switch.pump", [(starts[0] - 60, "off"), *on_and_off])
    await past.write("sensor.pump", [(starts[0] - 60, 180), (starts[-1], 1800)], **POWER)

    reply = await mcp.history(
        "switch.pump,sensor.pump", view="episodes", state="on", sort="-energy_kwh", limit=1
    )

    [row] = rows_of(reply)
    assert (row["start"], row["energy_kwh"]) == (iso(starts[-1]), 0.01)
