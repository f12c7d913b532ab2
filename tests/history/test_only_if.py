"""Conditions that limit the time that counts."""

import pytest

from custom_components.ha_claude_mcp.history.aggregate import mask

from .past import (
    CELSIUS,
    ENERGY,
    HOUR,
    NOW,
    at,
    between,
    iso,
    notes_of,
    summary_of,
)

pytestmark = pytest.mark.freeze_time(NOW)


async def test_only_if_says_what_it_could_not_judge(past, mcp, monkeypatch):
    await past.write("switch.pump", [("2026-02-01", "on")])
    await past.write("binary_sensor.window", [("08:00", "on"), ("09:00", "off"), ("10:00", "on")])
    await past.write("sensor.excluded", [("08:00", 1)])

    reply = await mcp.history("switch.pump", only_if="binary_sensor.window=wet")
    assert reply["only_if_seconds"] == 0
    assert 'never held in the time that is known. Its states: ["off", "on"]' in notes_of(reply)
    assert f"known only from {iso('08:00')}" in notes_of(reply)
    many = [f"binary_sensor.window={number}" for number in range(5)]
    assert "2 more of the conditions" in notes_of(await mcp.history("switch.pump", only_if=many))

    reply = await mcp.history("switch.pump", only_if="binary_sensor.windw=on")
    assert reply["suggestions"] == ["binary_sensor.window"]
    for conditions, cause in (
        (["sensor.excluded=1"], "no recorded state"),
        ([f"switch.pump={number}{'好' * 200}" for number in range(4)], "limit is 2,000 bytes"),
    ):
        assert cause in (await mcp.history("switch.pump", only_if=conditions))["error"]
    monkeypatch.setattr(mask, "MAX_EDGES", 2)
    reply = await mcp.history("switch.pump", only_if="binary_sensor.window=on")
    assert "changes too often" in reply["error"]


async def test_an_offset_counts_and_a_time_is_refused(past, mcp):
    await past.write("switch.pump", [("2026-02-01", "on")])
    await past.write("sensor.room", [("07:00", 21), ("08:00", 19), ("09:00", 18.5), ("09:30", 20)])
    await past.write("sensor.wanted", [("07:00", 21)])

    reply = await mcp.history("switch.pump", only_if="sensor.room<sensor.wanted-2")
    timed = await mcp.history("switch.pump", only_if="sensor.room.last_changed<now-5m")

    assert reply["only_if_seconds"] == 1800
    assert "only a subscription" in timed["error"]


async def test_each_stretch_counts_that_was_under_way_when_the_condition_began(past, mcp):
    await past.write("switch.heating", [("07:00", "on")])
    await past.write("sensor.room", [("07:00", 25)], **CELSIUS)
    window = [("07:00", "off"), ("08:00", "on"), ("08:10", "off"), ("09:00", "on")]
    await past.write("binary_sensor.window", window)
    arguments = between("07:30", "10:00") | {"only_if": "binary_sensor.window=on"}

    on = (await summary_of(mcp, "switch.heating", **arguments))["states"]["on"]
    assert (on["seconds"], on["count"], on["last_at"]) == (4200, 2, iso("09:00"))
    assert (await summary_of(mcp, "sensor.room", above=20, **arguments))["threshold"]["count"] == 2


async def test_hourly_statistics_judge_a_condition_where_states_are_gone(past, mcp):
    start = at("2025-12-01")
    means = [(2, 3, 4), (3, 4, 7), None, (8, 9, 10), (0, 1, 2)]
    hours = [row and dict(zip(("min", "mean", "max"), row, strict=True)) for row in means]
    await past.write("sensor.outside", [("08:00", 12)], **CELSIUS)
    await past.hourly("sensor.outside", start, hours, "°C", "temperature")
    await past.write("sensor.heat", [("08:00", 31)], **ENERGY)
    sums = [{"sum": total, "state": total} for total in (0, 1, 3, 7, 15, 31)]
    await past.hourly("sensor.heat", start - HOUR, sums, "kWh", "energy")

    for window in ({"start_time": "90d"}, between(start, start + 5 * HOUR)):
        reply = await mcp.history("sensor.heat", only_if="sensor.outside<5", **window)
        assert reply["only_if_seconds"] == 3 * HOUR
        assert reply["entities"]["sensor.heat"]["summary"]["change"] == 1 + 2 + 16
        assert "an hour counts if its mean meets it. In 3,600 s" in notes_of(reply)
        assert "never held" not in notes_of(reply)


async def test_imported_statistics_judge_a_sensor_that_is_unknown(past, mcp):
    means = [{"mean": mean, "min": mean, "max": mean} for mean in (1, 2, 8, 9)]
    await past.hourly("sensor.imported", "01:00", means, "°C", "temperature")
    await past.write("sensor.imported", [("00:00", "unknown")], unit_of_measurement="°C")
    await past.write("switch.heating", [("00:00", "on")])

    reply = await mcp.history("switch.heating", only_if=["sensor.imported<5"], start_time="today")

    assert reply["entities"]["switch.heating"]["summary"]["states"]["on"]["seconds"] == 7200
    assert "never held" not in " ".join(reply["notes"])
