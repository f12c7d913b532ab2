"""What is high or low against the same hours of earlier days."""

import random

import pytest

from ...past import CELSIUS, DAY, ENERGY, HOUR, NOW, POWER, at, between, iso, notes_of
from .asking import add_device, ask, found, rows_of

pytestmark = pytest.mark.freeze_time(NOW)

WATER = ENERGY | {"unit_of_measurement": "L", "device_class": "water"}
CLASSES = {"W": "power", "°C": "temperature", "kWh": "energy", "L": "volume"}


async def record(past, entity_id, attributes, value_at, *, days=14, **shown):
    """Give statistics up to noon today. `value_at` takes the days back, and the hour of the day."""
    noise, rows, total = random.Random(1), [], 0
    for hour in range(-24 * (days + 1), 0):
        value = value_at((-1 - hour) // 24, (hour + 12) % 24) * noise.uniform(0.97, 1.03)
        total += value
        is_meter = attributes["state_class"] != "measurement"
        rows.append({"sum": total} if is_meter else dict.fromkeys(("mean", "min", "max"), value))
    unit = attributes["unit_of_measurement"]
    await past.hourly(entity_id, at(NOW) - (days + 1) * DAY, rows, unit, CLASSES.get(unit))
    await past.write(entity_id, [(at(NOW) - 20 * DAY, 1), ("11:59", 2)], **attributes | shown)


@pytest.mark.parametrize(("watts", "finding"), [(100, "high"), (62, None), (35, None), (2, "low")])
async def test_a_fridge_that_uses_double_or_stops(past, mcp, watts, finding):
    await record(past, "sensor.fridge", POWER, lambda back, _: 50 if back else watts)

    rows = rows_of(await ask(mcp))

    assert [row["finding"] for row in rows] == [finding] * bool(finding)
    for row in rows:
        assert (row["value"], row["usual"]) == pytest.approx((watts, 50), rel=0.02)
        assert (row["since"], row["unit"]) == (iso(at(NOW) - DAY), "W")


async def test_a_meter_gives_what_it_counted_in_its_present_unit(past, mcp):
    use = {0: 0.2}
    await record(
        past, "sensor.fridge", ENERGY, lambda back, _: use.get(back, 0.1), unit_of_measurement="Wh"
    )

    [row] = rows_of(await ask(mcp))

    assert (row["value"], row["usual"]) == pytest.approx((4800, 2400), rel=0.02)
    assert row["unit"] == "Wh"


async def test_a_plugs_power_and_energy_are_one_row(past, hass, entry, mcp):
    add_device(hass, entry, "Plug", "sensor.power", "sensor.energy")
    await record(past, "sensor.power", POWER, lambda back, _: 50 if back else 100)
    await record(past, "sensor.energy", ENERGY, lambda back, _: 0.05 if back else 0.1)

    [row] = rows_of(await ask(mcp))

    assert "1 more" in row["detail"]


@pytest.mark.parametrize(("hours", "count"), [(range(6, 9), 0), (range(12), 1)])
async def test_use_must_last_longer_than_a_wash(past, mcp, hours, count):
    await record(past, "sensor.plug", POWER, lambda back, h: 900 * (not back and h in hours))

    assert await found(mcp) == [("sensor.plug", "high")] * count


async def test_what_happens_every_week_is_usual(past, mcp):
    await record(past, "sensor.car", POWER, lambda back, _: 5 if back % 7 else 3000)

    assert await found(mcp) == []


@pytest.mark.parametrize(("hours", "count"), [((1, 2, 3, 4), 1), ((3,), 0), ((9, 10, 11), 0)])
async def test_water_that_runs_at_night(past, mcp, hours, count):
    def litres(back, hour):
        return 20 if not back and hour in hours else 60 * (hour in (7, 19))

    await record(past, "sensor.water", WATER, litres)

    rows = rows_of(await ask(mcp))

    assert [(row["finding"], row["since"]) for row in rows] == [("high", iso("01:00"))] * count


@pytest.mark.parametrize(("degrees", "findings"), [(-5, ["high"]), (-16, []), (-28, ["low"])])
async def test_a_freezer_that_leaves_its_range(past, mcp, degrees, findings):
    await record(
        past, "sensor.freezer", CELSIUS, lambda back, h: degrees if not back and h < 8 else -18
    )

    assert [finding for _, finding in await found(mcp)] == findings


async def test_the_weather_is_no_finding(past, mcp):
    await record(past, "sensor.outdoor", CELSIUS, lambda back, _: 15 if back else 2)
    await record(past, "sensor.solar", POWER, lambda back, _: 900 if back else 50)
    await record(past, "sensor.shed", CELSIUS, lambda back, h: h / 2 + (back % 5 if back else -7))

    reply = await ask(mcp)

    assert reply["rows"] == []
    assert "follow the weather: outdoor, solar." in notes_of(reply)


async def test_production_is_no_finding_in_any_language(past, mcp):
    await record(past, "sensor.erzeugung", POWER, lambda back, _: 900 if back else 50)

    reply = await ask(mcp)

    assert reply["rows"] == []
    assert "follow the weather: erzeugung." in notes_of(reply)


async def test_a_meter_that_catches_up_after_an_outage_is_no_finding(past, mcp):
    await past.restart("00:10", "04:55")
    await record(past, "sensor.water", WATER, lambda back, h: 20 * (not back and h < 6))

    reply = await ask(mcp)

    assert reply["rows"] == []
    assert "was off for 17,100 s" in notes_of(reply)


@pytest.mark.parametrize(("catches_up", "findings"), [(True, []), (False, ["low"])])
async def test_a_meter_that_stood_still_is_low_only_if_it_never_catches_up(
    past, mcp, catches_up, findings
):
    def use(back, hour):
        is_silent = back == 1 and (hour >= 14 or hour < 12)
        return 0 if is_silent else 23 if catches_up and (back, hour) == (0, 12) else 1

    await record(past, "sensor.server", ENERGY, use)

    reply = await ask(mcp, **between(at(NOW) - 2 * DAY, at(NOW) - DAY))

    assert [row["finding"] for row in rows_of(reply)] == findings


async def test_a_false_reading_neither_swells_a_finding_nor_hides_it(past, mcp):
    rows, reading, total = [], 5000, 0
    for hour in range(-24 * 15, 0):
        use = 3 if hour >= -24 else 1
        total += use + (reading if hour in (-5, -30, -60) else 0)
        reading += use
        rows.append({"sum": total, "state": reading})
    await past.hourly("sensor.server", at(NOW) - 15 * DAY, rows, "kWh", "energy")
    await past.write("sensor.server", [(at(NOW) - 20 * DAY, 1), ("11:59", reading)], **ENERGY)

    [row] = rows_of(await ask(mcp))

    assert (row["finding"], row["value"], row["usual"]) == ("high", 72, 24)


@pytest.mark.freeze_time("2026-03-29T12:00:00+02:00")
@pytest.mark.parametrize("zone", ["Europe/Berlin"])
async def test_hours_line_up_by_the_clock_after_it_changes(past, mcp):
    end, rows, total = at("12:00"), [], 0
    for moment in range(int(end - 15 * DAY), int(end), HOUR):
        total += 100 * (iso(moment)[11:13] in ("03", "04", "05"))
        rows.append({"sum": total})
    await past.hourly("sensor.sprinkler", end - 15 * DAY, rows, "L", "volume")
    await past.write("sensor.sprinkler", [(end - 20 * DAY, 1), ("11:00", total)], **WATER)

    reply = await ask(mcp)

    assert reply["rows"] == []
    assert "1 of them against their own past" in notes_of(reply)


async def test_too_little_past_is_said(past, mcp):
    await record(past, "sensor.fridge", POWER, lambda back, _: 50 if back else 100, days=4)

    day, hour = await ask(mcp), await ask(mcp, start_time="1h")

    assert day["rows"] == hour["rows"] == []
    assert "for high or low): fridge." in notes_of(day)
    assert "for high or low): fridge." in notes_of(hour)


async def test_each_day_of_a_long_window_is_judged(past, mcp):
    await record(past, "sensor.fridge", POWER, lambda back, _: 100 if back == 9 else 50, days=20)

    reply = await ask(mcp, **between(at(NOW) - 11 * DAY, NOW))

    assert [row["since"] for row in rows_of(reply)] == [iso(at(NOW) - 10 * DAY)]
    assert reply["notes"] == []
    assert await found(mcp) == []
