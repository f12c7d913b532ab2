"""The same answers as Home Assistant's own calculations."""

from random import Random

import pytest

from homeassistant.components.recorder import statistics
from homeassistant.setup import async_setup_component

from .past import CELSIUS, ENERGY, HOUR, NOW, at, between, entity_of, summary_of, utc

pytestmark = pytest.mark.freeze_time(NOW)


def walk(random, start, end, value):
    time, rows = at(start) + 1, []
    while time < at(end):
        rows.append((time, value(len(rows))))
        time += random.uniform(1, 400)
    return rows


@pytest.fixture
def compiled(hass, recorder_mock):
    async def read(entity_id, column):
        rows = await recorder_mock.async_add_executor_job(
            statistics.statistics_during_period,
            *(hass, utc("08:00"), utc("11:00"), {entity_id}, "hour", None, {column}),
        )
        return [row[column] for row in rows[entity_id]]

    return read


async def hourly_column(mcp, entity_id, column):
    entity = await entity_of(mcp, entity_id, **between("08:00", "11:00"), period="hour")
    assert entity["source"] == "states"
    index = entity["buckets"]["columns"].index(column)
    return [row[index] for row in entity["buckets"]["rows"]]


@pytest.fixture
async def windows(hass, past):
    """Random windows over an air conditioner's morning, each with its history_stats sensors."""
    random = Random(1)
    rows = walk(random, "00:00", "11:00", lambda _: random.choice(["cool", "off", "dry"]))
    await past.write("climate.ac", rows)
    windows = [sorted(random.sample(range(int(at("00:10")), int(at(NOW))), 2)) for _ in range(8)]
    sensors = [
        {
            "platform": "history_stats",
            "name": f"{kind} {index}",
            "entity_id": "climate.ac",
            "state": "cool",
            "type": kind,
            "start": f"{{{{ {start} }}}}",
            "end": f"{{{{ {end} }}}}",
        }
        for index, (start, end) in enumerate(windows)
        for kind in ("time", "count")
    ]
    assert await async_setup_component(hass, "sensor", {"sensor": sensors})
    await hass.async_block_till_done()
    return windows


# The sensors read side by side, which a database in memory does not survive.
@pytest.mark.parametrize("persistent_database", [True])
async def test_time_and_count_agree_with_history_stats(hass, windows, mcp):
    for index, window in enumerate(windows):
        entity = await entity_of(mcp, "climate.ac", **between(*window))
        ours = entity["summary"]["states"]["cool"]
        hours = float(hass.states.get(f"sensor.time_{index}").state)
        assert ours["seconds"] / HOUR == pytest.approx(hours, abs=0.006)
        # history_stats also counts a run that began before the window.
        began_before = entity["states"][0]["state"] == "cool"
        assert ours["count"] + began_before == int(hass.states.get(f"sensor.count_{index}").state)


async def test_a_measurement_agrees_with_compiled_statistics(past, mcp, compiled):
    random = Random(2)
    rows = walk(random, "07:00", "11:00", lambda _: round(random.uniform(-5, 30), 1))
    await past.write("sensor.room", rows, **CELSIUS)
    await past.compile("08:00", "11:00")
    for column in ("mean", "min", "max"):
        theirs = await compiled("sensor.room", column)
        assert await hourly_column(mcp, "sensor.room", column) == pytest.approx(theirs, 1e-5)


async def test_a_direction_agrees_with_compiled_statistics(past, mcp, compiled):
    random = Random(3)
    rows = walk(random, "07:00", "11:00", lambda _: random.randint(-70, 40) % 360)
    attributes = {"state_class": "measurement_angle", "unit_of_measurement": "°"}
    await past.write("sensor.wind", rows, **attributes)
    await past.compile("08:00", "11:00")
    theirs = await compiled("sensor.wind", "mean")
    assert await hourly_column(mcp, "sensor.wind", "mean") == pytest.approx(theirs, abs=0.001)

    exact = (await summary_of(mcp, "sensor.wind", **between("08:00", "11:00")))["mean"]
    await past.purge("11:30")
    reply = await mcp.history("sensor.wind", **between("08:00", "11:00"))
    assert reply["entities"]["sensor.wind"]["summary"]["mean"] == pytest.approx(exact, abs=1)


@pytest.mark.parametrize("state_class", ["total", "total_increasing"])
async def test_a_meter_with_cycles_agrees_with_compiled_statistics(
    past, mcp, compiled, state_class
):
    random = Random(4)
    rows = [
        (time, index % 17 * 2 + 1, {"last_reset": utc(at("00:00") + index // 17).isoformat()})
        for time, index in walk(random, "07:00", "11:00", lambda index: index)
    ]
    await past.write("sensor.energy", rows, **ENERGY | {"state_class": state_class})
    await past.compile("07:00", "11:00")
    theirs = await compiled("sensor.energy", "change")
    assert await hourly_column(mcp, "sensor.energy", "change") == pytest.approx(theirs)

    await past.purge("09:20")
    joined = await entity_of(mcp, "sensor.energy", **between("08:00", "11:00"))
    assert (joined["source"], joined["summary"]["change"]) == ("mixed", pytest.approx(sum(theirs)))
