"""Units, and changes of unit."""

import pytest

from tests.history.past import (
    CELSIUS,
    ENERGY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    details_of,
    notes_of,
    pages_of,
    states_of,
    summary_of,
)

pytestmark = pytest.mark.freeze_time(NOW)

FAHRENHEIT = {"unit_of_measurement": "°F"}


@pytest.mark.parametrize(("unit", "value"), [("W", 1500), ("kW", 1.5)])
async def test_power_gives_kilowatt_hours_in_any_unit(past, mcp, unit, value):
    await past.write("sensor.power", [("10:00", value)], **POWER | {"unit_of_measurement": unit})
    assert (await summary_of(mcp, "sensor.power"))["energy_kwh"] == 3


async def test_states_and_statistics_come_in_the_display_unit(past, mcp):
    await past.hourly(
        "sensor.room", "06:00", [{"mean": 10, "min": 0, "max": 20}] * 2, "°C", "temperature"
    )
    await past.write("sensor.room", [("08:00", 20), ("10:00", 77, FAHRENHEIT)], **CELSIUS)
    reply = await mcp.history("sensor.room", period="raw")
    entity = reply["entities"]["sensor.room"]
    assert (entity["unit"], entity["source"], states_of(entity)) == ("°F", "mixed", ["68", "77"])
    assert entity["states"][0]["attributes"]["unit_of_measurement"] == "°F"
    assert [entity["summary"][key] for key in ("mean", "min", "max")] == [65, 32, 77]
    assert "converted" in notes_of(reply)
    assert "and no rows" in notes_of(reply)


async def test_a_unit_that_changed_and_changed_back_is_converted_on_every_page(past, mcp):
    rows = [(at("08:00") + index, 20 + index % 2) for index in range(500)]
    await past.write("sensor.room", [*rows, ("10:00", 77, FAHRENHEIT), ("11:00", 20)], **CELSIUS)
    pages = await pages_of(mcp, "sensor.room", period="raw")
    assert pages[0]["entities"]["sensor.room"]["summary"]["max"] == 25
    assert len(pages) == 2
    assert [row["state"] for row in details_of(pages, "sensor.room")[-3:]] == ["21", "25", "20"]


@pytest.mark.parametrize("earlier_rows", [0, 3000])
@pytest.mark.parametrize("items", ["sensor.oven", "sensor.hob,sensor.oven"])
async def test_another_unit_is_found_among_ordinary_values(past, mcp, earlier_rows, items):
    kilowatts = {"unit_of_measurement": "kW"}
    rows = [(at("06:00") + index, index % 2 * 1e-6) for index in range(earlier_rows)]
    rows += [("07:00", 0), ("08:00", 2500), ("08:30", 0)]
    rows += [("09:00", 2.5, kilowatts), ("09:30", 0, kilowatts), ("11:00", 0)]
    await past.write("sensor.oven", rows, **POWER)
    await past.write("sensor.hob", [("05:00", 0)], **POWER)

    summary = (await mcp.history(items, above=2000))["entities"]["sensor.oven"]["summary"]
    episodes = await mcp.history(items, view="episodes", above=2000)
    meanwhile = await mcp.history("sensor.hob", only_if="sensor.oven>2000")

    assert (summary["energy_kwh"], summary["threshold"]["seconds"]) == (2.5, HOUR)
    assert len(episodes["rows"]) == 2
    assert meanwhile["only_if_seconds"] == HOUR


@pytest.mark.parametrize("start", ["06:00", "07:30"])
async def test_a_unit_that_is_corrected_counts_from_then_though_the_number_stays(past, mcp, start):
    watts = {"unit_of_measurement": "W"}
    rows = [("07:00", 2, watts), ("08:00", 2), ("10:00", 0)]
    await past.write("sensor.oven", rows, **POWER | {"unit_of_measurement": "kW"})
    await past.write("sensor.hob", [("05:00", 0)], **POWER)
    window = between(start, "12:00")

    summary = await summary_of(mcp, "sensor.oven", above=1, **window)
    meanwhile = await mcp.history("sensor.hob", only_if="sensor.oven>1", **window)

    assert summary["threshold"]["seconds"] == meanwhile["only_if_seconds"] == 2 * HOUR


async def test_a_meter_that_changes_its_unit_neither_jumps_nor_resets(past, mcp):
    watt_hours = {"unit_of_measurement": "Wh"}
    rows = [("08:00", 1234.567), ("09:00", 1235568, watt_hours), ("10:00", 1236.569)]
    await past.write("sensor.energy", rows, **ENERGY)
    assert (await summary_of(mcp, "sensor.energy"))["change"] == 2.002


@pytest.mark.parametrize(("old", "new", "scale"), [("Wh", "kWh", 1000), ("kWh", "Wh", 0.001)])
@pytest.mark.parametrize("start", ["07:15", "08:00"])
async def test_a_meter_that_changes_its_unit_in_a_gap_goes_on(past, mcp, old, new, scale, start):
    earlier = {"unit_of_measurement": old}
    rows = [("06:00", 1233 * scale, earlier), ("07:00", 1234 * scale, earlier)]
    rows += [("07:30", "unavailable"), ("09:00", 1235), ("10:00", 1236)]
    await past.write("sensor.energy", rows, **ENERGY | {"unit_of_measurement": new})
    assert (await summary_of(mcp, "sensor.energy", **between(start, "12:00")))["change"] == 2


async def test_a_false_reading_is_found_just_after_a_change_of_unit(past, mcp):
    watt_hours = {"unit_of_measurement": "Wh"}
    rows = [(at("05:00") + step * 600, 1232000 + step * 200, watt_hours) for step in range(10)]
    rows += [("07:00", 1234), ("08:30", 0), ("09:30", 1235), ("10:00", 1236)]
    await past.write("sensor.energy", rows, **ENERGY)
    assert (await summary_of(mcp, "sensor.energy", **between("08:00", "12:00")))["change"] == 2


@pytest.mark.parametrize(
    ("old", "new", "hours"),
    [
        (None, "%", 5),
        ("w", "W", 5),
        ("C", "°C", 5),
        ("mW", "MW", 2),
        ("ct/kWh", "EUR/kWh", 2),
        ("lx", "°C", 2),
    ],
)
async def test_an_earlier_unit_counts_or_is_said_not_to(past, mcp, old, new, hours):
    earlier = {"unit_of_measurement": old}
    rows = [("06:00", 50, earlier), ("08:00", 60, earlier), ("10:00", 70)]
    await past.write("sensor.level", rows, state_class="measurement", unit_of_measurement=new)
    await past.write("sensor.hob", [("05:00", 0)], **POWER)
    window = between("07:00", "12:00")

    own = await mcp.history("sensor.level", above=40, below=80, **window)
    meanwhile = await mcp.history("sensor.hob", only_if="sensor.level>40,sensor.level<80", **window)

    assert own["entities"]["sensor.level"]["summary"]["threshold"]["seconds"] == hours * HOUR
    assert meanwhile["only_if_seconds"] == hours * HOUR
    for reply in (own, meanwhile):
        assert ("cannot be converted" in notes_of(reply)) == (old in ("ct/kWh", "lx"))


async def test_a_difference_of_temperature_is_converted_as_one(past, mcp):
    rows = [("10:00", 10), ("11:00", 18, FAHRENHEIT)]
    await past.write("sensor.lift", rows, **CELSIUS | {"device_class": "temperature_delta"})
    assert (await summary_of(mcp, "sensor.lift"))["mean"] == 18


async def test_what_cannot_be_converted_is_left_out(past, mcp):
    await past.hourly("sensor.room", "06:00", [{"mean": 500}] * 2, "lx")
    unitless = {"unit_of_measurement": None}
    lux = {"unit_of_measurement": "lx"}
    rows = [("08:00", 500, lux), ("09:00", "unknown", lux), ("10:00", 22, unitless), ("11:00", 20)]
    await past.write("sensor.room", rows, **CELSIUS)
    reply = await mcp.history("sensor.room")
    summary = reply["entities"]["sensor.room"]["summary"]
    assert (summary["mean"], summary["unavailable_seconds"]) == (21, 2 * HOUR)
    assert "cannot be converted" in notes_of(reply)
