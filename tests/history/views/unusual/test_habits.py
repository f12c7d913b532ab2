"""A door in the night, and what stays on or open for too long."""

import pytest

from ...past import DAY, HOUR, NOW, at, iso, utc
from .asking import add_device, ask, found, rows_of

pytestmark = pytest.mark.freeze_time(NOW)

DOOR = "binary_sensor.door"


def daily(time, seconds, days=9):
    starts = [at(time) - back * DAY for back in range(days, 0, -1)]
    return [row for start in starts for row in ((start, "on"), (start + seconds, "off"))]


@pytest.mark.parametrize(
    ("usual", "today", "days", "count"),
    [
        ("08:00", "03:00", 9, 1),
        ("03:40", "03:00", 9, 0),
        ("08:00", "11:00", 9, 0),
        ("08:00", "03:00", 3, 0),
    ],
)
async def test_a_door_in_the_night(past, mcp, usual, today, days, count):
    rows = [*daily(usual, 20, days), (today, "on"), (at(today) + 30, "off")]
    await past.write(DOOR, rows, device_class="door")

    rows = rows_of(await ask(mcp))

    assert [(row["finding"], row["value"], row["usual"], row["since"]) for row in rows] == [
        ("unusual_time", 1, 0, iso(today))
    ] * count


async def test_a_door_that_comes_back_in_the_night_did_not_open_then(past, mcp):
    rows = [*daily("08:00", 20), ("00:10", "unavailable"), ("03:00", "on"), ("03:01", "off")]
    await past.write(DOOR, rows, device_class="door")

    assert await found(mcp) == []


@pytest.mark.parametrize(("hours", "count"), [(20, 1), (5, 0)])
async def test_a_heater_that_is_left_on(past, mcp, hours, count):
    began = at(NOW) - hours * HOUR
    await past.write("switch.heater", [*daily("06:00", 2 * HOUR), (began, "on")])

    rows = rows_of(await ask(mcp))

    assert [(row["finding"], row["value"], row["usual"], row["since"]) for row in rows] == [
        ("unusually_long", hours * HOUR, 2 * HOUR, iso(began))
    ] * count


async def test_a_busy_door_that_stood_open_and_was_closed(past, mcp):
    rows = sorted(row for hour in range(10, 20) for row in daily(f"{hour}:00", 60))
    await past.write(DOOR, [*rows, ("07:00", "on"), ("09:00", "off")], device_class="door")

    [row] = rows_of(await ask(mcp))

    assert (row["finding"], row["value"], row["usual"]) == ("unusually_long", 2 * HOUR, 60)
    assert f"on until {iso('09:00')}" in row["detail"]


@pytest.mark.parametrize(("hours", "count"), [(15, 1), (2, 0), (9 * 24, 0)])
async def test_a_lock_that_is_never_open_was_left_so(past, mcp, hours, count):
    rows = [(at(NOW) - 10 * DAY, "locked"), (at(NOW) - hours * HOUR, "unlocked")]
    await past.write("lock.back_door", rows)

    assert await found(mcp) == [("lock.back_door", "unusually_long")] * count


async def test_each_odd_night_is_a_row(past, mcp):
    starts = [at("01:10") - 2 * DAY, at("04:00"), at("04:20")]
    visits = [row for start in starts for row in ((start, "on"), (start + 30, "off"))]
    await past.write(DOOR, sorted([*daily("08:00", 20), *visits]), device_class="door")

    rows = rows_of(await ask(mcp, start_time="3d"))

    assert [(row["since"], row["value"]) for row in rows] == [
        (iso(starts[0]), 1),
        (iso("04:00"), 2),
    ]


async def test_time_out_of_sight_does_not_count_as_on(past, mcp):
    await past.restart("01:00", "11:00")
    await past.write("switch.heater", [*daily("06:00", 2 * HOUR), ("00:30", "on")])
    await past.write("switch.router", [(at(NOW) - 9 * DAY, "on")])

    assert await found(mcp) == []


@pytest.mark.parametrize(("added_days_ago", "count"), [(60, 1), (0.5, 0)])
async def test_a_door_that_had_not_opened_since_the_records_begin(
    past, hass, entry, freezer, mcp, added_days_ago, count
):
    freezer.move_to(utc(at(NOW) - added_days_ago * DAY))
    add_device(hass, entry, "Cellar door", DOOR)
    freezer.move_to(NOW)
    await past.restart(at(NOW) - 30 * DAY - 60, at(NOW) - 30 * DAY)
    await past.write("sensor.other", [(at(NOW) - 10 * DAY, "fine")])
    await past.write(DOOR, [("03:00", "on"), ("03:01", "off")], device_class="door")

    assert await found(mcp, DOOR) == [(DOOR, "unusual_time")] * count
