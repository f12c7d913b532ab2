"""Any measurement is judged, over any window, and only in the hours that are asked about."""

import pytest

from custom_components.ha_claude_mcp.history.views.unusual import gauges, levels
from homeassistant.const import EntityCategory
from homeassistant.helpers import entity_registry as er

from ...cases import each
from ...past import CELSIUS, DAY, ENERGY, HOUR, NOW, POWER, at, between, iso, notes_of
from .asking import ask, found, rows_of
from .test_levels import record

pytestmark = pytest.mark.freeze_time(NOW)

MEASURED = {"state_class": "measurement"}
BAR = {"unit_of_measurement": "bar", "device_class": "pressure"}
SMOKE, DOOR = "binary_sensor.smoke", "binary_sensor.front_door"


async def report(past, entity_id, value_at, *, days=9, **attributes):
    """Record a state each hour, and no statistics. `value_at` takes the hours back."""
    backs = range(24 * days, 0, -1)
    rows = [
        (at(NOW) - back * HOUR, round(value_at(back) * (1 + back % 3 / 100), 3)) for back in backs
    ]
    await past.write(entity_id, rows, **attributes)


@pytest.mark.parametrize(
    ("attributes", "usual", "today", "findings"),
    [
        (BAR, 1.5, 0.6, ["low"]),
        (BAR, 1.5, 1.4, []),
        ({"unit_of_measurement": "μg/m³", "device_class": "pm25"}, 6, 90, ["high"]),
        ({"unit_of_measurement": "NTU"}, 0, 12, ["high"]),
        ({"unit_of_measurement": "V", "device_class": "voltage"}, 230, 180, ["low"]),
    ],
)
async def test_any_measurement_can_leave_its_past(past, mcp, attributes, usual, today, findings):
    await record(
        past,
        "sensor.a1",
        MEASURED | attributes,
        lambda back, h: today if not back and h < 8 else usual,
    )

    rows = rows_of(await ask(mcp))

    assert [row["finding"] for row in rows] == findings
    for row in rows:
        assert row["usual"] == pytest.approx(usual, rel=0.03)
        assert row["unit"] == attributes["unit_of_measurement"]


@pytest.mark.parametrize(
    "attributes",
    [
        {"unit_of_measurement": "EUR/kWh"},
        {"unit_of_measurement": "dBm", "device_class": "signal_strength"},
        {"unit_of_measurement": "km/h", "device_class": "wind_speed"},
        {"unit_of_measurement": "Mbit/s"},
    ],
)
async def test_what_rightly_wanders_is_quiet(past, mcp, attributes):
    await record(past, "sensor.a1", MEASURED | attributes, lambda back, _: 10 if back else 90)

    reply = await ask(mcp)

    assert reply["rows"] == []
    assert "no usual level: a1." in notes_of(reply)


async def test_a_counter_that_starts_again_is_quiet(past, mcp):
    rows = [
        (at(NOW) - back * HOUR, 900 - back if back > 9 else 9 - back) for back in range(216, 0, -1)
    ]
    await past.write("sensor.starts", rows, unit_of_measurement="starts")

    assert await found(mcp) == []


async def test_a_counter_that_rests_is_not_stuck(past, mcp):
    rows = [(at(NOW) - 7 * HOUR - back * 9000, 900 - back) for back in range(90, -1, -1)]
    earlier = [(rows[0][0] - back * 600, 810 - back) for back in range(100, 0, -1)]
    await past.write("sensor.starts", [*earlier, *rows], unit_of_measurement="starts")

    assert await found(mcp) == []


async def test_a_whole_house_hears_nothing_of_its_weather(past, mcp):
    await record(past, "sensor.outdoor", CELSIUS, lambda back, _: 15 if back else 2)
    for number in range(10):
        await past.write(f"person.p{number}", [(at(NOW) - 20 * DAY, "home")])

    assert "weather" not in notes_of(await ask(mcp))
    assert "follow the weather" in notes_of(await ask(mcp, "sensor.outdoor,person.*"))


@pytest.mark.parametrize(
    ("attributes", "usual", "lately", "findings"),
    [
        (BAR, 1.5, 0.5, ["low"]),
        (BAR, 1.5, 1.45, []),
        ({"unit_of_measurement": "°C"}, -18, -4, ["high"]),
        ({"unit_of_measurement": "W"}, 50, 120, ["high"]),
    ],
)
async def test_a_sensor_with_no_statistics(past, mcp, attributes, usual, lately, findings):
    await report(past, "sensor.a1", lambda back: lately if back <= 24 else usual, **attributes)

    rows = rows_of(await ask(mcp))

    assert [row["finding"] for row in rows] == findings
    for row in rows:
        assert (row["value"], row["usual"]) == pytest.approx((lately, usual), rel=0.03)


async def test_a_change_of_unit_is_no_finding(past, mcp):
    rows = [(at(NOW) - back * HOUR, 1500 + back % 3) for back in range(216, 12, -1)]
    await past.write("sensor.boiler", rows, **BAR | {"unit_of_measurement": "mbar"})
    rows = [(at(NOW) - back * HOUR, 1.5 + back % 3 / 100) for back in range(12, 0, -1)]
    await past.write("sensor.boiler", rows, **BAR)

    assert await found(mcp) == []


async def test_what_cannot_be_judged_from_states_is_named(past, mcp, monkeypatch):
    await report(past, "sensor.new", lambda _: 1.5, days=6, **BAR)
    await report(past, "sensor.meter", lambda back: 900 - back, **ENERGY)
    rows = [
        (at(NOW) - back * 1200, 1.5 * (back > 72) + back % 3 / 100) for back in range(650, 0, -1)
    ]
    await past.write("sensor.busy", rows, **BAR)
    monkeypatch.setattr(gauges, "_MOST_ROWS_OF_ONE", 100)

    notes = notes_of(await ask(mcp))

    assert "for high or low): new." in notes
    assert "hourly figures in the window: meter." in notes
    assert "very many changes and no statistics: busy." in notes


async def test_a_diagnostic_sensor_is_judged_if_it_is_asked_for(hass, past, mcp):
    er.async_get(hass).async_get_or_create(
        "sensor",
        "test",
        "1",
        suggested_object_id="boiler",
        entity_category=EntityCategory.DIAGNOSTIC,
    )
    await record(past, "sensor.boiler", MEASURED | BAR, lambda back, _: 1.5 if back else 0.5)

    assert await found(mcp, "sensor.boiler") == [("sensor.boiler", "low")]
    assert await found(mcp) == []


@each("start", ["1h", "2h", "20m"])
async def test_a_short_window_is_judged(past, mcp, start):
    await record(
        past, "sensor.freezer", CELSIUS, lambda back, h: -5 if (back, h) == (0, 11) else -18
    )

    [row] = rows_of(await ask(mcp, start_time=start))

    assert (row["finding"], row["since"]) == ("high", iso("11:00"))
    assert await found(mcp, **between("09:00", "10:30")) == []


@pytest.mark.freeze_time("2026-02-17T12:59:00+08:00")
async def test_the_hour_that_has_no_statistics_yet_comes_from_states(past, mcp):
    await record(past, "sensor.boiler", MEASURED | BAR, lambda *_: 2)
    await record(past, "sensor.server", ENERGY, lambda *_: 1)
    await past.write("sensor.boiler", [("12:14", 0.4)], **MEASURED | BAR)
    await past.write("sensor.server", [("12:30", 2.5), ("12:58", 3)], **ENERGY)

    [row] = rows_of(await ask(mcp, start_time="30m"))

    assert (row["entity_id"], row["finding"], row["since"]) == (
        "sensor.boiler",
        "low",
        iso("11:59"),
    )
    assert row["value"] == pytest.approx(0.8)


async def test_a_window_whose_states_are_purged_is_judged_by_statistics(past, mcp):
    await record(past, "sensor.fridge", POWER, lambda back, _: 100 if back == 25 else 50, days=45)

    purged = await ask(mcp, **between(at(NOW) - 30 * DAY, at(NOW) - 22 * DAY))
    across = await ask(mcp, start_time="30d")

    for reply in (purged, across):
        assert [row["since"] for row in rows_of(reply)] == [iso(at(NOW) - 26 * DAY)]
    assert purged["notes"] == [
        "No states of this window are kept, so only high and low were judged."
    ]
    assert f"Alarms are known only from {iso(at(NOW) - 20 * DAY)}" in notes_of(across)


async def test_a_window_that_is_too_much_says_how_far_it_was_judged(past, mcp, monkeypatch):
    await record(past, "sensor.fridge", POWER, lambda back, _: 100 if back == 10 else 50, days=30)
    monkeypatch.setattr(levels, "_MOST_SECONDS", -1)

    reply = await ask(mcp, start_time="12d")

    assert reply["rows"] == []
    assert f"high and low are judged only from {iso(at(NOW) - 8 * DAY)}" in notes_of(reply)


async def test_only_the_hours_are_judged(past, mcp):
    await record(past, "sensor.freezer", CELSIUS, lambda back, h: -5 if not back and h < 5 else -18)
    await past.write(
        SMOKE,
        [
            (at(NOW) - 9 * DAY, "off"),
            ("02:00", "on"),
            ("02:10", "off"),
            ("07:50", "on"),
            ("08:10", "off"),
        ],
        device_class="smoke",
    )
    visits = [(at("03:00") - 9 * DAY + 12 * HOUR, "off"), ("03:00", "on"), ("03:01", "off")]
    await past.write(DOOR, visits, device_class="door")

    night = rows_of(await ask(mcp, between="23:00-06:00"))
    morning = rows_of(await ask(mcp, between="08:00-11:00"))
    weekend = await ask(mcp, days=["sat", "sun"])

    assert [(row["finding"], row["since"]) for row in night] == [
        *(
            ("alarm", iso("02:00")),
            ("unusual_time", iso("03:00")),
            ("high", iso("00:00")),
        )
    ]
    assert [(row["finding"], row["since"]) for row in morning] == [("alarm", iso("07:50"))]
    assert await found(mcp, between="09:00-11:00") == []
    assert weekend["rows"] == []
    assert "No time of the window" in notes_of(weekend)
    assert "Nothing found" not in notes_of(weekend)


async def test_what_is_offline_is_judged_where_the_hours_end(past, mcp):
    rows = [(at(NOW) - 9 * DAY, "off"), ("01:00", "unavailable"), ("07:00", "off")]
    await past.write("light.lamp", rows)

    assert await found(mcp, between="23:00-06:00") == [("light.lamp", "offline")]
    assert await found(mcp) == []


async def test_an_alarm_that_ended_in_the_window_is_found_and_one_before_is_not(past, mcp):
    rows = [(at(NOW) - 9 * DAY, "off"), ("02:00", "on"), ("08:00", "off")]
    await past.write(SMOKE, rows, device_class="smoke")

    assert await found(mcp, start_time=iso("07:00")) == [(SMOKE, "alarm")]
    assert await found(mcp, start_time=iso("09:00")) == []


@pytest.mark.parametrize(("watts", "findings"), [(120, ["high"]), (55, []), (2, ["low"])])
async def test_use_is_judged_in_a_few_hours_too(past, mcp, watts, findings):
    await record(past, "sensor.fridge", POWER, lambda back, _: 50 if back else watts)

    assert [finding for _, finding in await found(mcp, between="01:00-05:00")] == findings
