"""A bound means the same in every view, whatever unit each entity has."""

import pytest

from custom_components.ha_claude_mcp.home.bounds import threshold_for
from custom_components.ha_claude_mcp.home.conditions import Threshold
from custom_components.ha_claude_mcp.home.values import Value
from tests.watch import notes_of

from .past import CELSIUS, NOW, between

pytestmark = pytest.mark.freeze_time(NOW)

HOB, KETTLE = "sensor.hob_power", "sensor.kettle_power"
CELL, LOCK = "sensor.remote_battery", "sensor.lock_battery"
HALL, OFFICE = "climate.hall", "sensor.office_temperature"
MORNING = between("2026-02-17T08:00+08:00", "2026-02-17T10:00+08:00")


@pytest.fixture
async def home(past):
    async def write(entity_id, device_class, unit, *rows):
        await past.write(entity_id, rows, device_class=device_class, unit_of_measurement=unit)

    await write(HOB, "power", "kW", ("05:00", 0), ("08:30", 3.5), ("09:00", 1.5), ("09:10", 0))
    await write(KETTLE, "power", "W", ("05:00", 0), ("08:10", 2200), ("08:13", 0))
    await write(CELL, "battery", "V", ("05:00", 3.16), ("09:00", 1.9), ("09:30", 3.1))
    await write(LOCK, "battery", "%", ("05:00", 21), ("09:45", 19))
    readings = (("05:00", 18), ("08:00", 22), ("09:00", 24))
    await past.write(HALL, [(at, "heat", {"current_temperature": it}) for at, it in readings])
    fahrenheit = CELSIUS | {"unit_of_measurement": "°F"}
    await past.write(OFFICE, [("05:00", 68), ("09:40", 75)], **fahrenheit)


async def seconds_beyond(mcp, items, **bounds):
    """Return each entity's time beyond the bounds, on which a summary and its episodes agree."""
    summary = await mcp.history(items, period="total", **MORNING, **bounds)
    found = {
        key: item["summary"]["threshold"]["seconds"]
        for key, item in summary["entities"].items()
        if "threshold" in item["summary"]
    }
    episodes = await mcp.history(items, view="episodes", **MORNING, **bounds)
    column = episodes["columns"].index("seconds")
    assert {row[0]: row[column] for row in episodes["rows"]} == found
    return found, notes_of(summary), notes_of(episodes)


@pytest.mark.parametrize(
    ("items", "bounds", "expected", "note"),
    [
        ("class:power", {"above": 2000}, {HOB: 1800, KETTLE: 180}, "above 2000 was taken in W"),
        ("class:power", {"above": 1000, "below": 3000}, {HOB: 600, KETTLE: 180}, "taken in W"),
        ("hob power", {"above": 2000}, {HOB: 1800}, "taken in W"),
        (HOB, {"below": 60}, {HOB: 7200}, None),
        (HOB, {"above": 1}, {HOB: 2400}, None),
        (f"{HOB}|sensor.hob_power", {"below": 60}, {HOB: 7200}, None),
        (f"{HALL},{OFFICE}", {"above": 23}, {HALL: 3600, OFFICE: 1200}, "taken in °C"),
        ("class:battery", {"below": 20}, {LOCK: 900}, f"because of their unit: {CELL}"),
        (CELL, {"below": 2}, {CELL: 1800}, None),
        ("kind:temperature", {"above": 23}, {HALL: 3600, OFFICE: 1200}, "taken in °C"),
    ],
)
async def test_a_bound_has_one_unit(home, mcp, items, bounds, expected, note):
    found, *notes = await seconds_beyond(mcp, items, **bounds)

    assert found == expected
    for text in notes:
        assert note in text if note else "unit" not in text
        assert "unlike" not in text
        assert "Left out" not in text


async def test_a_sensor_that_is_gone_and_a_statistic_have_that_unit_too(home, mcp, past, freezer):
    await past.remove(HOB, "11:00", freezer)
    hours = [{"mean": 3.5, "min": 3.4, "max": 3.6}] * 2
    await past.hourly("ext:pump", "2026-02-17T08:00", hours, "kW", "power")

    reply = await mcp.history(f"{HOB},{KETTLE},ext:pump", above=2000, **MORNING)

    found = {key: it["summary"]["threshold"]["seconds"] for key, it in reply["entities"].items()}
    assert found == {HOB: 1800, KETTLE: 180, "ext:pump": 7200}


async def test_a_thermostat_that_is_away_or_given_by_id_keeps_its_unit(home, mcp, past):
    await past.write(HALL, [("11:00", "unavailable")])

    found, *_ = await seconds_beyond(mcp, "kind:temperature", above=23)
    by_id = await mcp.history(f"{HALL},{OFFICE}", view="episodes", above=23, **MORNING)

    assert found == {HALL: 3600, OFFICE: 1200}
    assert {row[0]: row[by_id["columns"].index("seconds")] for row in by_id["rows"]} == found


async def test_a_thermostat_with_no_reading_does_not_set_the_unit(home, mcp, past):
    await past.write("climate.shed", [("05:00", "heat")], temperature=20)

    found, *notes = await seconds_beyond(mcp, f"climate.shed,{OFFICE}", above=70)

    assert found == {OFFICE: 1200}
    assert "null" not in str(notes)


async def test_a_sensor_that_is_away_has_the_unit_that_it_had(home, mcp, past):
    await past.write(HOB, [("11:00", "unavailable")])

    found, *_ = await seconds_beyond(mcp, f"{HOB},{KETTLE}", above=2000)

    assert found == {HOB: 1800, KETTLE: 180}


async def test_a_ranking_and_a_comparison_use_that_unit(home, mcp):
    arguments = {"above": 2000, "sort": "-threshold", "compare": "2h", "limit": 1}
    reply = await mcp.history("class:power", **arguments, **MORNING)

    assert list(reply["entities"]) == [HOB]
    assert reply["entities"][HOB]["compared"]["difference"]["threshold"]["seconds"] == 1800


async def test_a_chart_draws_the_bound_in_the_entitys_unit(home, mcp):
    async def picture(above):
        blocks = await mcp.content(
            "get_history", entity_id="hob power", above=above, chart=True, **MORNING
        )
        return blocks[1]["data"]

    assert await picture(2000) == await picture(2) != await picture(3)


def test_a_bound_turns_round_in_an_inverse_unit():
    value = Value("5", "km/kWh", "energy_distance")

    assert threshold_for(Threshold(20, None), "kWh/100km", value) == Threshold(None, 5)
