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


@pytest.fixture(autouse=True)
async def recorder(frozen, recorder_mock):
    pass


async def draw(watch, steps, unit="W"):
    for watts, seconds in steps:
        value = watts / 1000 if unit == "kW" else watts
        await watch.set(PLUG, value, device_class="power", unit_of_measurement=unit)
        await watch.wait(seconds)


async def told(watch, arguments, steps, unit="W"):
    await draw(watch, [(1, 1)], unit)
    key = await watch.subscribe(PLUG, **arguments)
    await draw(watch, steps, unit)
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
    ],
)
@pytest.mark.parametrize("more", [{}, {"mode": "while"}, {"reset_at": 700}])
async def test_on_for_20_minutes(watch, steps, stages, more):
    arguments = {"above": 1000, "for_seconds": 1200, "notify_resolved": True} | more
    assert await told(watch, arguments, steps) == stages


async def test_a_reload_in_a_pause_keeps_the_time(watch):
    await draw(watch, [(0, 1)])
    await watch.subscribe(PLUG, above=100, for_seconds=1200)
    await draw(watch, PULSES * 10)
    await watch.reload()
    await draw(watch, PULSES * 7)

    assert watch.entity_ids == [PLUG]
