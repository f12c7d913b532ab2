"""Where statistics meet states."""

import pytest

from custom_components.ha_claude_mcp.history.sources import recorded

from .past import (
    CELSIUS,
    NOW,
    POWER,
    at,
    between,
    entity_of,
    iso,
    notes_of,
    summary_of,
)

pytestmark = pytest.mark.freeze_time(NOW)


async def test_a_cycle_that_statistics_have_counted_is_not_counted_again(past, mcp):
    await past.hourly(
        "sensor.bill", "06:00", [{"sum": 0, "state": 8}, {"sum": 2, "state": 10}], "€"
    )
    attributes = {"state_class": "total", "unit_of_measurement": "€", "last_reset": iso("00:00")}
    await past.write("sensor.bill", [("09:30", 11)], **attributes)
    assert (await summary_of(mcp, "sensor.bill"))["change"] == 3


async def test_a_new_entitys_first_hour_is_not_stretched_back(past, mcp):
    await past.write("sensor.room", [("08:40", 20), ("08:50", 22)], **CELSIUS)
    await past.compile("08:00", "10:00")
    entity = await entity_of(mcp, "sensor.room")
    assert (entity["source"], entity["covered_from"]) == ("states", iso("08:40"))
    assert "No data" in (await mcp.history("sensor.room", **between("07:00", "08:30")))["error"]


async def test_extremes_in_the_hour_of_the_purge_are_timed_from_states(past, mcp):
    rows = [("07:01", 20), ("08:41", 30), ("08:43", 5), ("08:47", 20)]
    await past.write("sensor.room", rows, **CELSIUS)
    await past.compile("07:00", "10:00")
    await past.purge("08:30")
    entity = await entity_of(mcp, "sensor.room")
    assert entity["source"] == "mixed"
    assert (entity["summary"]["max_at"], entity["summary"]["min_at"]) == (
        iso("08:41"),
        iso("08:43"),
    )


@pytest.mark.parametrize("zone", ["Asia/Kolkata"])
async def test_an_hour_of_statistics_is_shared_out_at_a_half_hour_midnight(past, mcp):
    sums = [{"sum": 2 * hour, "state": 2 * hour} for hour in range(60)]
    await past.hourly("utility:gas", "2026-02-13T12:00Z", sums, "m³")
    reply = await mcp.history(
        "utility:gas", **between("2026-02-14T06:00", "2026-02-16"), period="day"
    )
    assert reply["entities"]["utility:gas"]["buckets"]["rows"] == [
        ["2026-02-14T00:00:00+05:30", 36],
        ["2026-02-15T00:00:00+05:30", 48],
    ]
    assert "parts of an hour" in notes_of(reply)
    assert reply["entities"]["utility:gas"]["buckets"]["partial"] == ["2026-02-14T00:00:00+05:30"]


async def test_a_threshold_from_statistics_is_a_lower_bound(past, mcp):
    ranges = [(1100, 1200), (1050, 1100), (900, 1100), (1100, 1200), (400, 500)]
    hours = [{"mean": (low + high) / 2, "min": low, "max": high} for low, high in ranges]
    await past.hourly("sensor.co2", "06:00", hours, "ppm")
    reply = await mcp.history("sensor.co2", above=1000)
    threshold = reply["entities"]["sensor.co2"]["summary"]["threshold"]
    assert [threshold[key] for key in ("seconds", "count", "longest_seconds")] == [10800, 1, 7200]
    assert "cannot tell for 3,600 s" in notes_of(reply)


async def test_a_false_reset_is_left_out_of_statistics_too(past, mcp):
    hours = [{"sum": 0, "state": 397.1}, {"sum": 413.5, "state": 413.5}, {"sum": 414}]
    await past.hourly("sensor.energy", "06:00", hours, "kWh")
    reply = await mcp.history("sensor.energy")
    summary = reply["entities"]["sensor.energy"]["summary"]
    assert (summary["change"], summary["dashboard_change"]) == (16.9, 414)
    assert "A false reading is left out, first near 2026-02-17T07:00" in notes_of(reply)


async def test_an_outage_shows_when_statistics_stand_in(past, mcp, monkeypatch):
    monkeypatch.setattr(recorded, "MANY_ROWS", 500)
    rows = [(at("08:00") + 1 + 9 * index, 100 + index % 5) for index in range(1200)]
    outage = (at("09:00:01"), "unavailable")
    await past.write("sensor.power", [*rows[:400], outage, *rows[600:]], **POWER)
    await past.compile("08:00", "11:00")
    entity = await entity_of(mcp, "sensor.power", **between("08:00", "11:00"))
    assert entity["source"] == "mixed"
    assert entity["summary"]["unavailable_seconds"] == pytest.approx(1800, abs=600)
    assert entity["summary"]["mean"] == pytest.approx(102, abs=0.1)
