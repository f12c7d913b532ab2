"""A tumble after the wash is no new run, and a hob that pulses is on. The preview agrees."""

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

PLUG = "sensor.plug"
RECIPE = {"below": 5, "reset_at": 100, "for_seconds": 180}
WASH = [(2000, 900), (60, 1800), (300, 300), (2, 400)]
TUMBLE = [(150, 20), (2, 400)]
PULSES = [(1800, 30), (0, 45)]
PUMP = [(350, 60), (0, 900)]
ON = {"above": 1000, "for_seconds": 1200}
AWAY = "unavailable"


@pytest.fixture(autouse=True)
async def recorder(frozen, recorder_mock):
    pass


async def draw(watch, steps, unit="W", entity_id=PLUG):
    """Go through powers, or things that happen, each with the seconds that follow it."""
    for watts, seconds in steps:
        if callable(watts):
            await watts()
        else:
            value = watts / 1000 if unit == "kW" else watts
            await watch.set(entity_id, value, device_class="power", unit_of_measurement=unit)
        await watch.wait(seconds)


@pytest.fixture(params=["reload", "restart"])
def interrupt(request, watch, power):
    async def restart():
        await power.stop()
        await power.start()

    return restart if request.param == "restart" else watch.reload


async def told(watch, arguments, steps, unit="W", entity_id=PLUG):
    await draw(watch, [(1, 1)], unit, entity_id)
    key = await watch.subscribe(entity_id, **arguments)
    await draw(watch, steps, unit, entity_id)
    await async_wait_recording_done(watch.hass)
    assert (await watch.mcp.manage("preview", id=key))["messages"] == len(watch.events)
    return watch.stages


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        pytest.param(WASH + TUMBLE * 2, 1, id="tumbles"),
        pytest.param([*WASH[:-1], (2, 100), *TUMBLE * 3], 1, id="a tumble before it is told"),
        pytest.param((WASH + TUMBLE) * 2, 2, id="two washes"),
        pytest.param([*WASH, (150, 600), (2, 400)], 2, id="a weak run"),
        pytest.param([*WASH, *[(150, 20), (2, 15)] * 8, (2, 400)], 2, id="a cold wash in bursts"),
        pytest.param([(2000, 40), (0, 400)] * 2, 2, id="a kettle"),
        pytest.param([*WASH, (150, 5), (900, 30), (0, 400)], 2, id="a short run that starts weak"),
        pytest.param(TUMBLE * 3, 3, id="a small pump"),
        pytest.param([(350, 120), (0, 900), *PUMP * 5], 6, id="one longer run of a pump"),
        pytest.param([(350, 3000), (0, 900), *PUMP], 2, id="shorter but no weaker"),
        pytest.param([(2000, 60), (0, 400), *TUMBLE], 2, id="weaker but not much shorter"),
        pytest.param([*WASH, (150, 30), (2, 100), (2000, 900), (2, 400)], 2, id="a weak start"),
        pytest.param([*WASH, (40, 60), (2, 30), (2000, 900), (2, 400)], 2, id="filling first"),
        pytest.param([*WASH, (150, 5), (900, 30), (150, 5), (0, 400)], 2, id="strong in between"),
        pytest.param([(150, 60), (2000, 900), (150, 60), (2, 400), *TUMBLE], 1, id="a soft wash"),
        pytest.param([(2000, 900), (2, 100), (200, 300), (2, 400), *TUMBLE], 1, id="a soak"),
        pytest.param([*WASH, (1, 3 * 3600), *TUMBLE], 2, id="hours later"),
    ],
)
@pytest.mark.parametrize("unit", ["W", "kW"])
async def test_done_is_told_once_for_each_run(watch, steps, count, unit):
    assert await told(watch, RECIPE, steps, unit) == ["alert"] * count


@pytest.mark.parametrize("arguments", [RECIPE | {"mode": "while"}, RECIPE | {"reset_at": None}])
async def test_tumbles_in_the_other_forms(watch, arguments):
    assert await told(watch, arguments, WASH + TUMBLE * 2) == ["alert"]


@pytest.mark.parametrize(
    ("steps", "stages"),
    [
        pytest.param(PULSES * 40 + [(0, 400)], ["alert", "resolved"], id="pulses"),
        pytest.param(PULSES * 15 + [(0, 900)], [], id="switched off in time"),
        pytest.param([(1800, 700), (0, 400), (1800, 700)], [], id="two meals"),
        pytest.param([(1800, 700), (600, 30), (1800, 700)], [], id="a dip is no pause"),
        pytest.param([(1800, 15), (0, 45)] * 22, ["alert"], id="simmering"),
        pytest.param([(1800, 5), (0, 240)] * 6, [], id="blips"),
        pytest.param([(1800, 600), *[(0, 240), (1800, 5)] * 4], [], id="blips after a meal"),
        pytest.param([*PULSES * 10, (AWAY, 10), (0, 5), *PULSES * 7], ["alert"], id="away, off"),
        pytest.param([*PULSES * 10, (AWAY, 10), *PULSES * 7], ["alert"], id="away in a pause"),
        pytest.param([*PULSES * 10, (1800, 9), (AWAY, 9), *PULSES * 7], ["alert"], id="away, on"),
        pytest.param([*PULSES * 17, (AWAY, 400)], ["alert", "resolved"], id="off, then unplugged"),
    ],
)
@pytest.mark.parametrize("more", [{}, {"mode": "while"}, {"reset_at": 700}])
async def test_on_for_20_minutes(watch, steps, stages, more):
    arguments = {"above": 1000, "for_seconds": 1200, "notify_resolved": True} | more
    assert await told(watch, arguments, steps) == stages


async def test_an_interruption_in_a_pause_keeps_the_time(watch, interrupt):
    steps = [*PULSES * 10, (interrupt, 1), *PULSES * 7]

    assert await told(watch, ON | {"above": 100}, steps) == ["alert"]
    assert watch.entity_ids == [PLUG]


async def test_a_sump_pump_is_not_on_for_10_minutes(watch):
    assert await told(watch, {"above": 300, "for_seconds": 600}, [(700, 10), (0, 120)] * 6) == []


@pytest.mark.parametrize(
    ("steps", "stages"),
    [([(2500, 20), (0, 270)] * 6, []), (PULSES * 20, []), ([(2500, 1300)], ["alert"])],
)
async def test_the_grid_makes_no_pauses(watch, steps, stages):
    assert await told(watch, ON, steps, entity_id="sensor.grid_export_power") == stages


async def test_the_sun_makes_no_tumbles(watch):
    assert await told(watch, RECIPE, WASH + TUMBLE, entity_id="sensor.solar_power") == ["alert"] * 2


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        pytest.param(PUMP, PUMP * 5, 6, id="a pump"),
        pytest.param(WASH, TUMBLE * 2, 1, id="before the tumbles"),
        pytest.param([*WASH, (150, 10)], [(2, 400), *TUMBLE], 1, id="in a tumble"),
        pytest.param([*WASH, (150, 10)], [(150, 600), (2, 400)], 2, id="in a weak run"),
        pytest.param(WASH[:2], WASH[2:] + TUMBLE, 1, id="in the wash"),
    ],
)
async def test_the_last_run_outlasts_an_interruption(watch, interrupt, before, after, count):
    assert await told(watch, RECIPE, [*before, (interrupt, 10), *after]) == ["alert"] * count


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        pytest.param([(AWAY, 30), (2, 300), *TUMBLE * 2], 1, id="before the tumbles"),
        pytest.param([(150, 10), (AWAY, 10), (2, 400)], 1, id="in a tumble"),
        pytest.param([(150, 10), (AWAY, 3000), (2, 400)], 2, id="for as long as a wash"),
        pytest.param([(AWAY, 3000), *TUMBLE], 2, id="until what may be the end of a wash"),
    ],
)
async def test_a_drop_out_after_the_wash(watch, steps, count):
    assert await told(watch, RECIPE, WASH + steps) == ["alert"] * count
