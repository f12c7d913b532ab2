"""Measures run on a real recorder, in Taipei, from noon on."""

from datetime import timedelta
import time

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed_exact

from custom_components.ha_claude_mcp.measures import worker
from tests.history.conftest import past, recorder_config, zone
from tests.history.energy.conftest import energy
from tests.history.past import at
from tests.maintenance.waiting import finish_background_jobs

__all__ = ["energy", "past", "recorder_config", "zone"]

METER = "sensor.dryer_energy"
PUMP = "switch.pump"
OIL = "sensor.oil"
LITRES = {"unit_of_measurement": "L", "state_class": "measurement", "friendly_name": "Oil"}
TOMORROW = "2026-02-18T"


@pytest.fixture
def persistent_database():
    """In memory, a read would wait for the one connection that the recorder holds."""
    return True


@pytest.fixture(autouse=True)
async def _recorder_first(frozen, past):
    """The clock must be frozen before the recorder starts, and that before the integration."""


@pytest.fixture
def reads(monkeypatch):
    """The questions that live matching has put to history."""
    asked, read = [], worker.async_read_figures

    async def counting(access, questions, **options):
        figures = await read(access, questions, **options)
        asked.extend(questions[: len(figures)])
        return figures

    monkeypatch.setattr(worker, "async_read_figures", counting)
    return asked


async def finish(hass):
    await finish_background_jobs(hass)
    while any(
        "ha_claude_mcp measures" in task.get_name()
        for task in hass._background_tasks
        if hasattr(task, "get_name")
    ):
        await hass.async_add_executor_job(time.sleep, 0.001)
        await finish_background_jobs(hass)


async def run(watch, seconds=60, step=15):
    """Let time pass, and wait for each read of the recorder."""
    for _ in range(round(seconds / step)):
        watch.freezer.tick(timedelta(seconds=step))
        async_fire_time_changed_exact(watch.hass)
        await finish(watch.hass)
    await watch.settle()


async def jump(watch, moment):
    """Go to a time at once."""
    seconds = at(moment) - time.time()
    await run(watch, seconds, step=seconds)


async def refusal(watch, entity_filter, action="create", **arguments):
    reply = await watch.mcp.manage(
        action, name="Watch", event_type="state_changed", entity_filter=entity_filter, **arguments
    )
    assert not reply["success"], reply
    return reply["error"]


async def preview(watch, entity_filter, **arguments):
    reply = await watch.mcp.manage(
        "preview", event_type="state_changed", entity_filter=entity_filter, **arguments
    )
    assert reply["success"], reply
    return reply
