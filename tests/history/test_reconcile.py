"""A meter's change is what the Energy dashboard shows."""

from random import Random

import pytest

from custom_components.ha_claude_mcp.history.aggregate import bucketer
from custom_components.ha_claude_mcp.history.sources import recorded
from homeassistant.components.recorder import statistics

from .past import (
    ENERGY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    details_of,
    notes_of,
    pages_of,
    summary_of,
    utc,
)

pytestmark = pytest.mark.freeze_time(NOW)

METER = "sensor.energy"
JUMP = [("08:01", 100), ("08:21", 101), ("09:12", 601), ("10:21", 602)]


@pytest.fixture
def adjust(past, recorder_mock):
    async def adjust_sum(moment, amount):
        recorder_mock.async_adjust_statistics(METER, utc(moment), amount, "kWh")
        await past.settle()

    return adjust_sum


async def change_of(mcp, start, end, **arguments):
    return (await summary_of(mcp, METER, **between(start, end), **arguments))["change"]


async def test_an_adjusted_sum_counts(past, mcp, adjust):
    await past.write("switch.heater", [("08:00", "on"), ("09:13", "off")])
    await past.write(METER, [*JUMP, ("11:30", 604)], **ENERGY)
    await past.compile("08:00", "11:00")
    assert "would give" not in notes_of(await mcp.history(METER))
    await adjust("09:10", -499)

    reply = await mcp.history(METER, **between("08:00", "11:00"), above=600, period="raw")
    entity = reply["entities"][METER]
    assert (entity["source"], entity["summary"]["change"]) == ("mixed", 3)
    assert entity["summary"]["threshold"]["seconds"] == at("11:00") - at("09:12")
    assert len(entity["states"]) == 4
    assert "states would give 502" in notes_of(reply)
    # An edge inside the hour, time that is not compiled yet, and a condition that cuts the period.
    assert await change_of(mcp, "09:07", "09:22") == 1
    assert await change_of(mcp, "08:00", "12:00") == 5
    assert await change_of(mcp, "08:00", "12:00", only_if="switch.heater=on") == 2
    assert await change_of(mcp, "08:00", "12:00", only_if="switch.heater=off") == 3

    await past.purge("11:10")
    reply = await mcp.history(METER, **between("08:00", "11:00"))
    assert reply["entities"][METER]["summary"]["change"] == 3
    assert "false reading" not in notes_of(reply)


async def test_a_window_between_a_jump_and_its_correction_has_neither_wrong(past, mcp, adjust):
    await past.write(METER, JUMP, **ENERGY)
    await past.compile("08:00", "11:00")
    await adjust("09:00", -499)

    assert await change_of(mcp, "09:03", "11:00") == 2
    assert await change_of(mcp, "09:00:36", "09:30") == 1
    assert await change_of(mcp, "08:00", "09:08") == 1


async def test_a_false_reset_that_was_corrected_is_not_noted(past, mcp, adjust):
    await past.write(METER, [("08:01", 400), ("08:21", 0), ("08:22", 401)], **ENERGY)
    await past.compile("08:00", "09:00")
    assert "false reading" in notes_of(await mcp.history(METER))
    await adjust("08:20", -400)
    reply = await mcp.history(METER)
    assert reply["entities"][METER]["summary"]["change"] == 1
    assert "false reading" not in notes_of(reply)


async def test_a_hole_in_statistics_is_not_counted_twice(past, mcp):
    rows = [("07:01", 10), ("08:30", 11), ("09:30", 13), ("10:30", 17)]
    await past.write(METER, rows, **ENERGY)
    await past.compile("08:00", "09:00")
    await past.compile("10:00", "11:00")
    pages = await pages_of(mcp, METER, **between("08:00", "11:00"), period="hour")
    assert [row[1] for row in details_of(pages, METER)] == [1, 2, 4]


@pytest.mark.parametrize("zone", ["Asia/Kolkata"])
@pytest.mark.parametrize("period", ["5minute", "hour"])
async def test_pages_share_out_an_imported_hour_once(past, mcp, monkeypatch, period):
    start = at("2026-02-16T00:00Z")
    rows = [(start - 1 + 420 * index, index) for index in range(60)]
    await past.write(METER, rows, **ENERGY)
    sums = [{"sum": 2 * hour, "state": 2 * hour} for hour in range(7)]
    await past.hourly(METER, start - HOUR, sums, "kWh", "energy")
    arguments = between(start, start + 6 * HOUR) | {"period": period}
    whole = details_of(await pages_of(mcp, METER, **arguments), METER)
    assert sum(row[1] for row in whole) == pytest.approx(12, abs=0.01)
    assert min(row[1] for row in whole) >= 0

    monkeypatch.setattr(bucketer, "MAX_CELLS", 5)
    pages = await pages_of(mcp, METER, **arguments)
    assert len(pages) > 1
    assert [row[:2] for row in details_of(pages, METER)] == [row[:2] for row in whole]


@pytest.mark.parametrize("attributes", [{}, ENERGY, ENERGY | {"state_class": "measurement"}])
async def test_an_unknown_meter_has_its_imported_statistics(past, mcp, attributes):
    await past.write(METER, [("05:00", "unknown")], **attributes)
    uses = [{"sum": 50, "state": 0.4}, {"sum": 50.6, "state": 0.6}, {"sum": 51.1, "state": 0.5}]
    await past.hourly(METER, "06:00", [*uses, {"sum": 52, "state": 0.9}], "kWh", "energy")
    reply = await mcp.history(METER, **between("07:00", "12:00"))
    assert reply["entities"][METER]["summary"]["change"] == 2
    assert "reset" not in notes_of(reply)


async def test_an_unknown_measurement_has_its_imported_statistics(past, mcp):
    await past.write("sensor.room", [("05:00", "unknown")])
    hours = [{"mean": mean, "min": mean - 1, "max": mean + 1} for mean in (20, 22)]
    await past.hourly("sensor.room", "06:00", hours, "°C", "temperature")
    summary = await summary_of(mcp, "sensor.room")
    assert [summary[key] for key in ("mean", "min", "max")] == [21, 19, 23]


@pytest.mark.parametrize(("readings", "is_noted"), [((8, 0, 2, 6), True), ((8, 7, 2, 6), False)])
async def test_an_undeclared_reset_is_noted(past, mcp, readings, is_noted):
    rows = zip(("07:01", "08:01", "09:01", "10:01"), readings, strict=True)
    await past.write(METER, rows, **ENERGY | {"state_class": "total"})
    await past.compile("07:00", "11:00")
    for purged_before in ("06:00", "11:30"):
        await past.purge(purged_before)
        reply = await mcp.history(METER, **between("07:00", "11:00"))
        assert reply["entities"][METER]["summary"]["change"] == -2
        assert ("undeclared reset" in notes_of(reply)) == is_noted
        assert ("about 6" in notes_of(reply)) == is_noted


@pytest.mark.parametrize(("seed", "state_class"), [(1, "total_increasing"), (2, "total")])
async def test_change_equals_cores_statistics_for_whole_hours(
    hass, recorder_mock, past, mcp, adjust, monkeypatch, seed, state_class
):
    random = Random(seed)
    first, hours = int(at("05:00")), 6
    moment, reading, cycle, rows = first - 100, 100, first - HOUR, []
    while moment < first + hours * HOUR:
        if random.random() < 0.08:
            reading, cycle = 0, moment
        reading = round(reading + random.choices([0.25, 1.5, 500], [10, 10, 1])[0], 2)
        state = "unavailable" if rows and random.random() < 0.1 else reading
        more = {"last_reset": utc(cycle).isoformat()} if state_class == "total" else {}
        rows.append((moment, state, more))
        moment += random.uniform(5, 500)
    await past.write(METER, rows, **ENERGY | {"state_class": state_class})
    await past.compile(first - 300, first + hours * HOUR)

    async def check():
        low, high = sorted(random.sample(range(hours + 1), 2))
        for start, end in (
            (first, first + hours * HOUR),
            (first + low * HOUR, first + high * HOUR),
        ):
            found = await recorder_mock.async_add_executor_job(
                statistics.statistics_during_period,
                *(hass, utc(start), utc(end), {METER}, "hour", None, {"change"}),
            )
            theirs = [row["change"] for row in found[METER]]
            pages = await pages_of(mcp, METER, **between(start, end), period="hour")
            assert [row[1] for row in details_of(pages, METER)] == pytest.approx(theirs, abs=0.01)
            change = pages[0]["entities"][METER]["summary"]["change"]
            assert change == pytest.approx(sum(theirs), abs=0.01)

    await check()
    for _ in range(3):
        await adjust(first + 300 * random.randrange(12 * hours), random.randint(-500, 50))
    await check()
    imported = [{"sum": random.randint(0, 900), "state": random.randint(0, 9)} for _ in range(2)]
    await past.hourly(METER, first + HOUR * random.randrange(4), imported, "kWh", "energy")
    await check()
    monkeypatch.setattr(recorded, "MANY_ROWS", 1)
    monkeypatch.setattr("custom_components.ha_claude_mcp.history.recorder.states.SLICE_ROWS", 5)
    await check()
    await past.purge(first + random.randrange(HOUR, 3 * HOUR))
    await check()


@pytest.mark.parametrize("zone", ["Asia/Kolkata"])
async def test_an_unknown_meter_shares_out_the_hours_at_the_edges(past, mcp):
    await past.write(METER, [("2026-02-14", "unknown")], **ENERGY)
    sums = [{"sum": 2 * hour} for hour in range(30)]
    await past.hourly(METER, "2026-02-14T16:00Z", sums, "kWh", "energy")
    assert await change_of(mcp, "2026-02-15", "2026-02-16") == 48


async def test_an_hour_is_not_shared_out_to_the_time_after_a_sensor_failed(past, mcp):
    await past.write("sensor.power", [("07:01", 100), ("08:10", "unavailable")], **POWER)
    await past.compile("08:00", "09:00")
    summary = await summary_of(mcp, "sensor.power", **between("08:30", "10:00"))
    assert (summary["mean"], summary["unavailable_seconds"]) == (None, 5400)


@pytest.mark.parametrize("attributes", [POWER, ENERGY])
async def test_five_minute_statistics_do_not_stand_in_for_an_outage(
    past, mcp, monkeypatch, attributes
):
    rows = [(at("08:00") - 1 + 100 * index, 1000 + index) for index in range(108)]
    await past.write(METER, rows[:30], **attributes)
    await past.restart("08:52", "10:08")
    await past.write(METER, rows[77:], **attributes)
    await past.compile("08:00", "11:00")
    exact = await summary_of(mcp, METER, **between("08:00", "11:00"))
    assert exact["no_data_seconds"] == pytest.approx(76 * 60, abs=30)

    monkeypatch.setattr(recorded, "MANY_ROWS", 1)
    monkeypatch.setattr("custom_components.ha_claude_mcp.history.recorder.states.SLICE_ROWS", 5)
    reply = await mcp.history(METER, **between("08:00", "11:00"))
    assert reply["entities"][METER]["source"] == "mixed"
    assert reply["entities"][METER]["summary"] == exact
    assert exact.get("change", 107) == 107
