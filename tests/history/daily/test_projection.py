"""`summary.projected`, for a window that ends in the future."""

import json
import math

import pytest

from ..energy.dashboard import grid, set_up, source
from ..past import ENERGY, NOW, POWER, notes_of
from .homes import MONEY, noise, record, trend_of

pytestmark = pytest.mark.freeze_time(NOW)

MONTH = {"start_time": "this month", "end_time": "next month"}
YEAR = {"start_time": "this year", "end_time": "2027-01-01"}
wobble = noise(1, 0.1)


def household(back, time):
    """Use 12 kWh on a weekday and twice that at the weekend, most of it in the evening."""
    return (0.25 if time.hour < 18 else 1.25) * (1 + (time.weekday() > 4)) * (1 + wobble(back))


async def projected(mcp, entity_id, **arguments):
    reply = await mcp.history(entity_id, period="total", **arguments)
    assert reply["success"], reply
    assert len(json.dumps(reply)) < 2500
    return reply["entities"][entity_id]["summary"].get("projected"), notes_of(reply)


def assert_holds(found, key, outcome, width):
    low, high = found[f"{key}_range"]
    assert low < found[key] < high
    assert low < outcome < high
    assert high - low < width * outcome


@pytest.mark.parametrize(
    "width",
    [pytest.param(0.3, marks=pytest.mark.freeze_time("2026-02-02T08:00:00+08:00")), 0.1],
)
async def test_this_months_bill_with_a_standing_charge(energy, past, hass, mcp, width):
    await record(past, "utility:grid", ENERGY, 70, household)
    await record(
        past,
        "utility:bill",
        MONEY,
        70,
        lambda back, time: 0.3 * household(back, time) + (time.hour == 0),
    )
    await set_up(hass, [grid("utility:grid", stat_cost="utility:bill")])

    found, _ = await projected(mcp, "energy:home", **MONTH)

    assert_holds(found, "change", 20 * 12 + 8 * 24, width)
    assert_holds(found, "cost", 0.3 * 432 + 28, width)


async def test_today_follows_the_daily_rhythm_and_hours_and_days_count(past, mcp):
    await record(past, "sensor.home", ENERGY, 60, household)

    today, _ = await projected(mcp, "sensor.home", start_time="today", end_time="tomorrow")
    nights, _ = await projected(mcp, "sensor.home", **MONTH, between="23:00-05:00")
    weekends, _ = await projected(mcp, "sensor.home", **MONTH, days="weekends")

    assert_holds(today, "change", 3 * (1 + wobble(0)) + 9, 0.35)
    assert_holds(nights, "change", 2.5 * 36, 0.15)
    assert_holds(weekends, "change", 8 * 24, 0.15)


async def test_a_year_follows_last_years_season(past, mcp):
    def heating(back, _=None):
        return (1.1 + math.cos((back - 30) / 365 * math.tau)) * (1 + wobble(back))

    await record(past, "a:old", ENERGY, 430, heating)
    await record(past, "a:new", ENERGY, 100, heating)

    old, old_notes = await projected(mcp, "a:old", **YEAR)
    _, new_notes = await projected(mcp, "a:new", **YEAR)
    spring, _ = await projected(mcp, "a:old", start_time="today", end_time="2026-05-01")

    assert_holds(old, "change", 1.1 * 24 * 365, 0.6)
    assert_holds(spring, "change", 24 * sum(heating(-ahead) for ahead in range(73)), 0.4)
    assert "season" not in old_notes
    assert "no earlier year shows the season" in new_notes


async def test_days_that_an_import_has_not_reached_are_forecast_too(past, mcp):
    await record(past, "a:late", ENERGY, 60, lambda back, _: 1 if back > 3 else None)

    found, _ = await projected(mcp, "a:late", **MONTH)

    assert found["change"] == 28 * 24


async def test_there_is_no_forecast_with_too_little_to_go_by(past, mcp):
    await record(past, "sensor.home", ENERGY, 40, household)
    await record(past, "sensor.new", ENERGY, 2, household)
    await record(past, "a:dead", ENERGY, 60, lambda back, _: 1 if back > 20 else None)
    await record(past, "sensor.power", POWER, 40, household)

    for entity_id, arguments, note in (
        ("sensor.new", {"start_time": "today", "end_time": "tomorrow"}, "too few whole days"),
        ("sensor.new", MONTH, "beginning is not known"),
        ("sensor.home", {"start_time": "today", "end_time": "2027-01-01"}, "too few whole days"),
        ("sensor.home", {"start_time": "today", "end_time": "2099-01-01"}, "two years"),
        ("sensor.home", MONTH | {"only_if": ["sensor.power>1"]}, "when only_if will hold"),
        ("a:dead", YEAR, "no readings for weeks"),
    ):
        found, notes = await projected(mcp, entity_id, **arguments)
        assert found is None
        assert note in notes
    found, notes = await projected(mcp, "sensor.power", **MONTH)
    assert found is None
    assert "No forecast" not in notes


async def test_hours_that_have_not_begun_yet_are_forecast(past, mcp):
    await record(past, "sensor.home", ENERGY, 30, household)
    evening = {"start_time": "today", "end_time": "tomorrow", "between": "18:00-22:00"}

    found, _ = await projected(mcp, "sensor.home", **evening)

    assert_holds(found, "change", 5, 0.4)


async def test_the_bill_of_a_group_of_unlike_meters(energy, past, hass, mcp):
    for name, unit, price in (("power", "kWh", 0.25), ("gas", "m³", 1)):
        await record(past, f"a:{name}", ENERGY | {"unit_of_measurement": unit}, 40, lambda *_: 1)
        await record(past, f"a:{name}_bill", MONEY, 40, lambda *_, p=price: p)
    gas = source("gas", "a:gas") | {"stat_cost": "a:gas_bill"}
    await set_up(hass, [grid("a:power", stat_cost="a:power_bill"), gas])

    reply = await mcp.history("energy:home, energy:gas", group_by="all", **MONTH)

    found = reply["entities"]["all"]["summary"]["projected"]
    assert (found.get("change"), found["cost"]) == (None, 28 * 24 * 1.25)
    trend = await trend_of(mcp, "energy:home, energy:gas", group_by="all")
    assert (trend["unit"], trend["shape"], trend["now"]) == ("EUR/d", "steady", 30)


async def test_a_source_that_is_behind_the_others_stops_the_forecast(energy, past, hass, mcp):
    await record(past, "a:grid", ENERGY, 40, lambda back, _: 1 if back > 2 else None)
    await record(past, "a:solar", ENERGY, 40, lambda *_: 0.5)
    await set_up(hass, [grid("a:grid"), source("solar", "a:solar")])

    found, notes = await projected(mcp, "energy:home", **MONTH)

    assert found is None
    assert "behind the others" in notes


@pytest.mark.parametrize("days", [2, 3, 5, 7])
@pytest.mark.parametrize("use", [0, 2])
async def test_the_range_holds_a_level_that_is_new(past, mcp, use, days):
    await record(past, "sensor.home", ENERGY, 60, lambda back, _: 1 if back > days else use)

    month, _ = await projected(mcp, "sensor.home", **MONTH)
    today, _ = await projected(mcp, "sensor.home", start_time="today", end_time="tomorrow")

    outcome = 24 * (16 - days + use * (12 + days))
    assert month["change_range"][0] <= outcome <= month["change_range"][1]
    assert today["change_range"][0] <= 24 * use <= today["change_range"][1]
    if days >= 5 and use:
        assert month["change"] == pytest.approx(outcome, rel=0.05)


@pytest.mark.freeze_time("2026-03-03T12:00:00+08:00")
@pytest.mark.parametrize(("first", "last"), [(8, 2), (7, 1), (15, 2)])
async def test_a_holiday_is_not_the_level_of_the_month(past, mcp, first, last):
    def use(back, _):
        return (4 if last <= back <= first else 12) / 24 * (1 + noise(1, 0.1)(back))

    await record(past, "sensor.home", ENERGY, 90, use)

    month, _ = await projected(mcp, "sensor.home", start_time="this month", end_time="next month")

    assert month["change"] > 240
    assert month["change_range"][1] > 365
