"""Time in which nothing was recorded, and last values that are not current."""

from random import Random
from zoneinfo import ZoneInfo

import pytest

from .oracle import STEP, Oracle, buckets_of, minutes
from .past import (
    CELSIUS,
    DAY,
    ENERGY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    entity_of,
    iso,
    notes_of,
    pages_of,
    states_of,
    summary_of,
)
from .test_properties import ATTRIBUTES, KINDS, random_rows

pytestmark = pytest.mark.freeze_time(NOW)

SEVEN, EIGHT, SIX_PM = (f"2026-02-16T{hour:02}:00:00+08:00" for hour in (7, 8, 18))
YESTERDAY = between(SEVEN, "2026-02-16T19:00:00+08:00")


def days_ago(days):
    return at(NOW) - days * DAY


@pytest.mark.parametrize("stop", [EIGHT, None], ids=["clean", "power cut"])
async def test_nothing_is_used_while_home_assistant_is_off(past, mcp, stop):
    await past.write("sensor.heater", [(SEVEN, 2000), (at(SIX_PM) + 40, 0)], **POWER)
    await past.write("light.hall", [(EIGHT, "on")])
    await past.restart(stop, SIX_PM)

    reply = await mcp.history("sensor.heater", **YESTERDAY, above=1000)
    summary = reply["entities"]["sensor.heater"]["summary"]
    assert (summary["energy_kwh"], summary["threshold"]["seconds"]) == (2, HOUR)
    assert (summary["no_data_seconds"], summary["unavailable_seconds"]) == (10 * HOUR + 40, 0)
    assert f"was off from {EIGHT} to {SIX_PM}" in notes_of(reply)
    later = between(at(EIGHT) + HOUR, NOW)
    assert states_of(await entity_of(mcp, "sensor.heater", **later, period="raw")) == ["0"]


async def test_statistics_tell_how_long_a_quiet_house_ran_before_a_power_cut(past, mcp, freezer):
    await past.write("sensor.heater", [(SEVEN, 2000)], **POWER)

    freezer.move_to(EIGHT)
    await past.compile(at(EIGHT) - 300, EIGHT)
    freezer.move_to(NOW)
    await past.restart(None, SIX_PM)
    await past.write("sensor.heater", [(SIX_PM, 0)], **POWER)
    await past.compile(EIGHT, at(EIGHT) + 900)
    assert (await summary_of(mcp, "sensor.heater", **YESTERDAY))["energy_kwh"] == 2


async def test_an_ordinary_restart_is_no_outage(past, mcp):
    await past.write("switch.pump", [(SEVEN, "on")])
    await past.restart(EIGHT, at(EIGHT) + 600)
    await past.load("switch.pump", at(EIGHT) + 630, "on")
    summary = await summary_of(mcp, "switch.pump", **YESTERDAY)
    assert "no_data_seconds" not in summary
    assert (summary["states"]["on"]["seconds"], summary["states"]["on"]["count"]) == (12 * HOUR, 1)


async def test_a_meter_counts_on_through_an_outage(past, mcp):
    await past.write("sensor.meter", [(SEVEN, 100), (SIX_PM, 107)], **ENERGY)
    assert "no_data_seconds" not in await summary_of(mcp, "sensor.meter", **YESTERDAY)
    await past.restart(EIGHT, SIX_PM)
    summary = await summary_of(mcp, "sensor.meter", **YESTERDAY)
    assert (summary["change"], summary["no_data_seconds"]) == (7, 10 * HOUR)


async def test_no_condition_holds_in_an_outage(past, mcp):
    await past.write("switch.pump", [(SEVEN, "on")])
    await past.restart(EIGHT, SIX_PM)
    await past.load("switch.pump", SIX_PM, "on")
    reply = await mcp.history("switch.pump", **YESTERDAY, only_if=["switch.pump=on"])
    assert reply["only_if_seconds"] == 2 * HOUR
    assert f"only_if: switch.pump was not recorded from {EIGHT} to {SIX_PM}" in notes_of(reply)


async def test_hourly_statistics_do_not_fill_a_known_outage(past, mcp):
    hours = [{"mean": 2000, "min": 2000, "max": 2000}] * 12
    await past.hourly("sensor.heater", SEVEN, hours, "W", "power")
    await past.write("sensor.heater", [(NOW, 0)], **POWER)
    await past.restart(EIGHT, SIX_PM)
    reply = await mcp.history("sensor.heater", **YESTERDAY)
    assert reply["entities"]["sensor.heater"]["summary"]["energy_kwh"] == 4
    assert "only hourly statistics remain" in notes_of(reply)


@pytest.mark.parametrize("is_included_again", [False, True])
async def test_an_excluded_sensor_has_no_data(past, mcp, recorder_mock, is_included_again):
    await past.write("sensor.room", [(days_ago(6), 20), (days_ago(5), 22)], **CELSIUS)
    await past.restart(days_ago(4) - 60, days_ago(4))
    if is_included_again:
        await past.restart(days_ago(1) - 60, days_ago(1))
        await past.write("sensor.room", [(days_ago(1), 21)], **CELSIUS)
    else:
        recorder_mock.entity_filter = lambda entity_id: entity_id != "sensor.room"

    reply = await mcp.history("sensor.room", start_time="6d")
    summary = reply["entities"]["sensor.room"]["summary"]
    assert summary["mean"] == 21
    assert summary["no_data_seconds"] == (3 if is_included_again else 4) * DAY
    assert f"Not recorded (excluded or not loaded) from {iso(days_ago(4))}" in notes_of(reply)


async def test_a_tv_that_is_off_has_no_title_and_no_outage(past, mcp):
    news = {"media_title": "News"}
    rows = [("05:00", "off"), ("07:00", "playing", news), ("08:00", "off")]
    rows += [("09:00", "playing", news), ("10:00", "off"), ("11:00", "unavailable")]
    await past.write("media_player.tv", rows)
    reply = await mcp.history("media_player.tv", **between("06:00", NOW), attribute="media_title")
    summary = reply["entities"]["media_player.tv"]["summary"]
    totals = summary["states"]["News"]
    assert (totals["seconds"], totals["count"], totals["longest_seconds"]) == (2 * HOUR, 2, HOUR)
    assert summary["unavailable_seconds"] == HOUR
    assert "no value for 10,800 s" in notes_of(reply)


@pytest.mark.parametrize("restored", ["unknown", 20])
async def test_unavailable_since_sees_through_a_restart(past, mcp, restored):
    rows = [(days_ago(5), 20), (days_ago(3), "unavailable")]
    rows += [(days_ago(2) + 5, restored), (days_ago(2) + 65, "unavailable")]
    await past.write("sensor.cellar", rows, **CELSIUS)
    await past.restart(days_ago(2) - 60, days_ago(2))
    for start in ("1h", "7d"):
        summary = await summary_of(mcp, "sensor.cellar", start_time=start)
        assert summary["unavailable_since"] == iso(days_ago(3))
    before = await summary_of(mcp, "sensor.cellar", **between(days_ago(5), days_ago(4)))
    assert "unavailable_since" not in before


async def test_a_value_that_stands_still_is_noted_only_where_that_is_odd(past, mcp):
    rows = [(days_ago(7), 19), (days_ago(6), 20), ("08:00", "unavailable"), ("08:01", 20)]
    await past.write("sensor.cellar", rows, **CELSIUS)
    await past.write("sensor.battery", rows, device_class="battery", unit_of_measurement="%")
    await past.write("sensor.room", [*rows, ("09:00", 21)], **CELSIUS)
    await past.write("sensor.plug", [(days_ago(6), 0)], **POWER)
    assert f"not changed since {iso(days_ago(6))};" in notes_of(await mcp.history("sensor.cellar"))
    assert "stuck" not in str(await mcp.history(["sensor.battery", "sensor.room", "sensor.plug"]))


async def test_a_restart_is_no_event_when_the_row_before_is_purged(past, mcp):
    await past.write("binary_sensor.leak", [(days_ago(30), "off")])
    await past.purge(days_ago(10))
    await past.restart("07:59", "08:00")
    rows = [("08:00:05", "unavailable"), ("08:00:30", "off"), ("09:00", "on")]
    await past.write("binary_sensor.leak", rows)
    states = (await summary_of(mcp, "binary_sensor.leak"))["states"]
    assert (states["off"]["count"], states["off"]["last_at"], states["on"]["count"]) == (0, None, 1)


@pytest.mark.parametrize("entity_id", KINDS)
async def test_random_outages_agree_with_the_oracle(past, mcp, zone, entity_id):
    random, kind, first = Random(entity_id), KINDS[entity_id], int(days_ago(3))
    rows, outages, start = [], [], first
    for _ in range(4):
        stop = start + STEP * random.randint(30, 400)
        # The first row of each run is the one that its start writes.
        run = random_rows(random, kind, start, stop)
        await past.load(entity_id, *run[0], **ATTRIBUTES[kind])
        await past.write(entity_id, run[1:], **ATTRIBUTES[kind])
        rows += run
        start = stop + STEP * random.randint(11, 300)
        outages.append((stop, start))
        await past.restart(stop, start)

    oracle = Oracle(kind, ZoneInfo(zone), None if kind == "discrete" else lambda value: value > 4)
    bounds = {} if kind == "discrete" else {"above": 4}
    for period in ("hour", "day", "hour_of_day") * 3:
        low, high = sorted(random.sample(range(first, start, STEP), 2))
        window = minutes(rows, low, high, outages=outages)
        pages = await pages_of(mcp, entity_id, **between(low, high), **bounds, period=period)
        assert pages[0]["entities"][entity_id]["summary"] == oracle.summary(window)
        assert buckets_of(pages, entity_id) == oracle.buckets(window, period)
