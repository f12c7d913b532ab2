"""Each incident is told once, from where it began to where it ended."""

from random import Random

import pytest

from ...daily.homes import record
from ...past import CELSIUS, DAY, HOUR, NOW, POWER, at, iso, notes_of
from .asking import ask, rows_of
from .test_levels import WATER

pytestmark = pytest.mark.freeze_time(NOW)


def ago(days, clock="00:00"):
    return iso(at(clock) - days * DAY)


async def freezer_warm_on(past, days, hours=range(2, 10)):
    def celsius(back, time):
        return 5 if back in days and time.hour in hours else -18

    await record(past, "sensor.freezer", CELSIUS, 60, celsius)


async def test_separate_incidents_are_rows_with_their_own_hours(past, mcp):
    await freezer_warm_on(past, (1, 25))

    rows = rows_of(await ask(mcp, start_time="30d"))

    assert [(row["since"], row["value"], row["usual"]) for row in rows] == [
        (ago(back, "02:00"), 5, -18) for back in (25, 1)
    ]
    assert f"until {ago(1, '10:00')}" in rows[1]["detail"]
    assert "still" not in rows[1]["detail"]


async def test_two_in_one_day_are_two(past, mcp):
    await freezer_warm_on(past, (1,), (1, 2, 3, 15, 16, 17))

    rows = rows_of(await ask(mcp, start_time="yesterday", end_time="today"))

    assert [row["since"] for row in rows] == [ago(1, "01:00"), ago(1, "15:00")]


async def test_an_old_leak_does_not_hide_that_of_last_night(past, mcp):
    def litres(back, time):
        return {0: 50, 25: 100}.get(back, 0) * (time.hour < 6) + 20 * (time.hour == 10)

    await record(past, "sensor.water", WATER, 60, litres)

    rows = rows_of(await ask(mcp, start_time="30d"))

    assert [(row["since"], row["value"]) for row in rows] == [(ago(25), 600), (ago(0), 300)]


@pytest.mark.freeze_time("2026-02-17T21:00:00+08:00")
@pytest.mark.parametrize("seed", range(3))
async def test_a_leak_lasts_through_the_days_own_use(past, mcp, seed):
    def litres(back, time):
        use = Random(f"{seed} {back} {time.hour}").expovariate(1 / 25) * (6 <= time.hour <= 22)
        return use + 10 * (back <= 2)

    await record(past, "sensor.water", WATER, 60, litres)

    [row] = rows_of(await ask(mcp, start_time="7d"))

    assert row["since"] == ago(2)
    assert "still lasted" in row["detail"]


@pytest.mark.freeze_time("2026-02-17T21:00:00+08:00")
async def test_a_leak_of_one_night_takes_in_no_busy_day(past, mcp):
    def litres(back, time):
        use = Random(f"{back} {time.hour}").uniform(8, 40) * (6 <= time.hour <= 22)
        return use + 12 * ((back, time.hour) == (1, 23) or (back == 0 and time.hour < 6))

    await record(past, "sensor.water", WATER, 60, litres)

    [row] = rows_of(await ask(mcp, start_time="7d"))

    assert (row["since"], row["value"]) == (ago(1, "23:00"), 7 * 12)
    assert "still lasted" not in row["detail"]


@pytest.mark.parametrize(("attributes", "usual", "level"), [(CELSIUS, -18, 5), (POWER, 100, 1000)])
@pytest.mark.parametrize("last_day", [0, 2])
async def test_a_level_is_followed_to_its_end(past, mcp, attributes, usual, level, last_day):
    await record(
        past, "sensor.a1", attributes, 40, lambda back, _: level if last_day <= back <= 6 else usual
    )

    [row] = rows_of(await ask(mcp, start_time="9d"))

    assert (row["since"], row["value"], row["usual"]) == (ago(6), level, usual)
    assert f"until {ago(1) if last_day else iso(NOW)}" in row["detail"]
    assert ("still lasted" in row["detail"]) is (not last_day)


@pytest.mark.parametrize("earlier", [6, 7])
async def test_the_same_fault_a_week_ago_does_not_hide_it(past, mcp, earlier):
    await freezer_warm_on(past, (0, earlier))

    assert [row["since"] for row in rows_of(await ask(mcp))] == [iso("02:00")]


async def smoke(past, *days):
    starts = [at("09:00") - back * DAY for back in days]
    rows = [row for start in starts for row in ((start, "on"), (start + HOUR, "off"))]
    await past.write(
        "binary_sensor.smoke", [(at(NOW) - 13 * DAY, "off"), *rows], device_class="smoke"
    )


async def test_an_alarm_says_how_often_it_went_off_before(past, mcp):
    await smoke(past, 9, 5, 3, 1)

    [row] = rows_of(await ask(mcp, start_time="7d"))

    assert row["since"] == ago(1, "09:00")
    assert "also 2 earlier time(s)" in row["detail"]


@pytest.mark.parametrize(("back", "is_told"), [(7, True), (10, False)])
async def test_only_a_default_window_names_the_alarms_of_the_week_before(past, mcp, back, is_told):
    await smoke(past, back)

    assert (f"smoke at {ago(back, '09:00')}" in notes_of(await ask(mcp))) is is_told
    assert "Alarms in the week" not in notes_of(await ask(mcp, start_time="today"))
