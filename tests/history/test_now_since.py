"""Since when the `now` view says that a state has held."""

from random import Random

import pytest

from .past import DAY, NOW, at, iso, notes_of

pytestmark = pytest.mark.freeze_time(NOW)

DOOR = "binary_sensor.door"


async def since_of(mcp, entity_id):
    """Return, by id, each time and whether it may be earlier."""
    reply = await mcp.history(entity_id, view="now")
    rows = [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]
    return {row["entity_id"]: (row["since"], bool(row.get("may_be_earlier"))) for row in rows}


async def test_since_sees_through_restarts_drop_outs_and_attributes(past, mcp):
    await past.write(DOOR, [("05:00", "off"), ("06:00", "on"), ("06:30", "unavailable")])
    await past.write(DOOR, [("06:31", "on")])
    await past.restart("07:59", "08:00")
    await past.load(DOOR, "08:00:20", "on")
    await past.write(DOOR, [("09:00", "on", {"signal": 3})])
    assert await since_of(mcp, DOOR) == {DOOR: (iso("06:00"), False)}


async def test_a_change_during_a_restart_may_be_earlier(past, mcp):
    await past.write(DOOR, [("05:00", "on"), ("06:00", "off")])
    await past.restart("07:00", "08:00")
    await past.load(DOOR, "08:00:20", "on")
    assert await since_of(mcp, DOOR) == {DOOR: (iso("08:00:20"), True)}
    assert (await mcp.history(DOOR, view="now"))["notes"] == []
    await past.write(DOOR, [("08:01", "off")])
    assert await since_of(mcp, DOOR) == {DOOR: (iso("08:01"), False)}


async def test_a_restart_after_the_purge_is_not_taken_for_a_change(past, mcp):
    await past.write(DOOR, [(at(NOW) - 31 * DAY, "on"), (at(NOW) - 30 * DAY, "off")])
    await past.purge(at(NOW) - 10 * DAY)
    assert await since_of(mcp, DOOR) == {DOOR: (iso(at(NOW) - 30 * DAY), True)}
    await past.restart("07:59", "08:00")
    await past.load(DOOR, "08:00:20", "off")
    assert await since_of(mcp, DOOR) == {DOOR: (iso("08:00:20"), True)}


@pytest.mark.parametrize("restored", ["unknown", 20])
async def test_when_a_sensor_stopped_working(past, mcp, restored):
    rows = [("01:00", 20), ("03:00", "unavailable")]
    await past.write("sensor.cellar", [*rows, ("08:00:05", restored), ("08:01", "unavailable")])
    await past.restart("07:59", "08:00")
    assert await since_of(mcp, "sensor.cellar") == {"sensor.cellar": (iso("03:00"), False)}


async def test_a_sensor_that_was_only_restored_may_have_stopped_earlier(past, mcp):
    await past.write("sensor.cellar", [("01:00", 20)])
    await past.restart("07:00", "08:00")
    await past.load("sensor.cellar", "08:00:05", 20)
    await past.write("sensor.cellar", [("08:01", "unavailable")])
    expected = {"sensor.cellar": (iso("08:01"), True)}
    assert await since_of(mcp, "sensor.cellar") == expected
    await past.restart("08:59", "09:00")
    await past.write("sensor.cellar", [("09:00:05", 20), ("09:01", "unavailable")])
    assert await since_of(mcp, "sensor.cellar") == expected


async def test_an_excluded_entity_may_have_changed_earlier(past, mcp):
    await past.write("sensor.excluded", [("05:00", 1), ("06:00", 2)])
    assert await since_of(mcp, "sensor.excluded") == {"sensor.excluded": (iso("06:00"), True)}
    assert (await mcp.history("sensor.excluded", view="now"))["notes"] == []


async def test_it_answers_without_a_recorder(hass, mcp):
    hass.states.async_set(DOOR, "on")
    assert await since_of(mcp, "class:door,binary_sensor.*") == {DOOR: (iso(NOW), True)}
    assert "recorder could not be read" in notes_of(await mcp.history(DOOR, view="now"))


async def test_random_pasts_agree_with_a_walk_through_the_rows(past, mcp):
    random, expected = Random(12), {}
    for number in range(30):
        states = []
        for _ in range(random.randint(1, 8)):
            states.append(random.choice([s for s in ("a", "b", "unknown") if [s] != states[-1:]]))
        times = [at("01:00") + 60 * index for index in range(len(states))]
        await past.write(f"sensor.s{number}", list(zip(times, states, strict=True)))
        others = [i for i, state in enumerate(states) if state not in ("unknown", states[-1])]
        after = others[-1] + 1 if others else 0
        began = states.index(states[-1], after)
        expected[f"sensor.s{number}"] = (iso(times[began]), not others or began != after)
    assert await since_of(mcp, "sensor.*") == expected
