"""Rows of attributes, rings and an appliance's runs, and a timeline of some hours."""

import json

import pytest

from ..cases import each
from ..past import CELSIUS, ENERGY, NOW, POWER, iso, notes_of, utc
from .test_timeline import LAMP, cells, story, timeline
from .unusual.asking import add_device

pytestmark = pytest.mark.freeze_time(NOW)

WASH = [("06:00", 1), ("09:00", 2000), ("09:30", 2), ("09:33", 400), ("10:03", 1)]
TV = "media_player.tv"


async def test_an_attribute_takes_the_place_of_the_state(past, mcp):
    news, film = {"app_name": "News"}, {"app_name": "Film"}
    rows = [("06:00", "off"), ("08:30", "playing", news), ("08:40", "paused", news)]
    await past.write(TV, [*rows, ("09:00", "playing", film), ("10:00", "off")])
    await past.write("sensor.hall", [("06:00", 20), ("09:30", 21)], unit_of_measurement="°C")
    await past.write(LAMP, [("06:00", "off"), ("09:00", "unavailable"), ("10:00", "on")])

    for entity_id in (TV, "*"):
        reply = await timeline(mcp, entity_id, attribute="app_name")
        assert story(reply) == [("08:30", "News"), ("09:00", "Film"), ("10:00", "(none)")]
    assert story(await timeline(mcp, TV, attribute="app_name", state="film")) == [("09:00", "Film")]
    lacking = await mcp.history(TV, view="timeline", attribute="nothing")
    assert "no recorded value" in lacking["error"]


async def test_an_attribute_shows_no_secret(past, mcp):
    picture = {"entity_picture": "/api/camera_proxy/camera.door?token=a1b2c3d4e5f6"}
    await past.write(
        TV,
        [("06:00", "off", {"link": "none"}), ("09:00", "on", {"link": picture["entity_picture"]})],
    )

    reply = await timeline(mcp, TV, attribute="link")

    assert reply["count"] == 1
    assert "a1b2c3" not in json.dumps(reply)


async def test_a_doorbell_rang(past, mcp):
    presses = [
        (clock, utc(clock).isoformat(), {"event_type": "single_press"})
        for clock in ("09:00", "09:30")
    ]
    await past.write("event.a1", [("06:00", "unknown"), *presses], device_class="doorbell")
    stamps = [("06:00", utc("05:00").isoformat()), ("09:00", utc("09:00").isoformat())]
    await past.write("sensor.last_ding", stamps, device_class="timestamp")

    for state in ("rang", "single_press"):
        reply = await timeline(mcp, "event.a1", state=state)
        assert cells(reply, "state", "detail") == [("rang", "single_press")] * 2
    assert story(await timeline(mcp, "event.a1", attribute="event_type"))[1] == (
        "09:30",
        "single_press",
    )
    assert story(await timeline(mcp, "sensor.last_ding")) == [("09:00", iso("09:00"))]


@each("asked", ["sensor.washer_power", "washer", "*", "kind:appliance & washer"])
async def test_a_wash_is_one_row(hass, entry, past, mcp, asked):
    add_device(hass, entry, "Washer", "sensor.washer_power", "sensor.washer_energy")
    await past.write(LAMP, [("06:00", "off")])
    await past.write("sensor.washer_power", WASH, **POWER)
    await past.write("sensor.washer_energy", [("06:00", 50), ("10:03", 51.2)], **ENERGY)
    await past.write("sensor.fridge_power", [("06:00", 0), ("09:00", 80), ("09:20", 0)], **POWER)

    reply = await timeline(mcp, asked)

    assert cells(reply, "time", "state", "detail") == [
        (iso("09:00"), "ran", f"until {iso('10:03')}; 1.2 kWh")
    ]


async def test_a_run_that_the_window_cuts_says_so(past, mcp):
    await past.write("sensor.washer_power", WASH, **POWER)

    reply = await timeline(mcp, "class:power", start_time=iso("09:10"), end_time=iso("09:25"))

    assert cells(reply, "detail") == [
        ("began earlier; still running at the window's end; 0.5 kWh",)
    ]
    assert story(await timeline(mcp, "sensor.washer_power", state="400")) == [("09:33", "400")]


async def test_an_appliance_keeps_its_outages(past, mcp):
    await past.write(
        "sensor.washer_power", [*WASH, ("10:20", "unavailable"), ("10:50", 1)], **POWER
    )

    reply = await timeline(mcp, "sensor.washer_power")
    asked = await timeline(mcp, "sensor.washer_power", state="unavailable")

    assert story(reply) == [("09:00", "ran"), ("10:20", "unavailable"), ("10:50", "1")]
    assert "1,800 s; runs then are unknown" in notes_of(reply)
    assert (story(asked), asked["notes"]) == ([("10:20", "unavailable")], [])


async def test_a_question_about_outages_takes_in_measurements(past, mcp):
    rows = [("06:00", -18), ("08:30", -17), ("09:00", "unavailable"), ("10:00", -5)]
    await past.write("sensor.freezer", rows, **CELSIUS)
    await past.write(LAMP, [("06:00", "off"), ("09:30", "unavailable"), ("10:00", "on")])

    reply = await timeline(mcp, state="unavailable")

    assert cells(reply, "entity_id") == [("sensor.freezer",), (LAMP,)]
    assert "Readings of" not in notes_of(reply)
    assert "Readings of 1 sensor" in notes_of(await timeline(mcp, state="on,-5"))


@pytest.mark.parametrize(
    ("hours", "count"), [("09:40-09:50", 1), ("10:00-11:00", 1), ("10:10-11:00", 0)]
)
async def test_a_run_that_reaches_into_the_hours_is_told(past, mcp, hours, count):
    await past.write("sensor.washer_power", WASH, **POWER)

    reply = await timeline(mcp, "sensor.washer_power", between=hours)

    assert story(reply) == [("09:00", "ran")] * count


async def test_a_named_power_that_never_rests_shows_its_readings(past, mcp):
    await past.write("sensor.server", [("06:00", 100), ("09:00", 900), ("10:00", 100)], **POWER)

    assert story(await timeline(mcp, "sensor.server")) == [("09:00", "900"), ("10:00", "100")]
    assert (await timeline(mcp, "sensor.server", state="ran"))["count"] == 1


async def test_the_night_has_only_its_own_rows_and_notes(past, mcp):
    rows = [("2026-02-16T11:00", "off"), ("2026-02-16T20:00", "on"), ("2026-02-16T22:00", "off")]
    await past.write(LAMP, [*rows, ("03:00", "on"), ("03:02", "off")])
    await past.restart("07:00", "08:00")
    await past.load(LAMP, "08:00", "off")

    night = await mcp.history(LAMP, view="timeline", between="23:00-06:00")
    later = await mcp.history(LAMP, view="timeline", between="06:00-11:00")

    assert story(night) == [("03:00", "on"), ("03:02", "off")]
    assert "was off" not in notes_of(night)
    assert "was off" in notes_of(later)
    assert "No change is recorded in these hours." in later["notes"]
