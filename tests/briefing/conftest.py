"""A real recorder, on a clock that starts on a Tuesday at 12:00."""

import asyncio
import logging

import pytest

from tests.history.past import DAY, Past, at
from tests.watching.conftest import power

__all__ = ["power"]

LEAK = "binary_sensor.leak"
LONG_AGO = "2026-01-10T00:00"


@pytest.fixture
def recorder_config():
    return {"commit_interval": 30, "exclude": {"entities": ["binary_sensor.excluded"]}}


@pytest.fixture
async def past(frozen, recorder_mock, hass, caplog):
    """A home that has been recorded for weeks. Ask for it before `watch`."""
    for name in ("sqlalchemy.engine", "homeassistant"):
        caplog.set_level(logging.WARNING, name)
    await hass.config.async_set_time_zone("Asia/Taipei")
    past = Past(hass)
    await leak(past, (LONG_AGO, "off"))
    return past


async def leak(past, *rows):
    await past.write(LEAK, rows, device_class="moisture", friendly_name="Sink leak")


async def meter(past, entity_id, *, usual, today, unit="kWh", name=None, days=15):
    """Give a meter even use in each hour: `usual` a day, and `today` in the last 24 hours."""
    start = at("12:00") - days * DAY
    hourly = [0, *[usual / 24] * (24 * days - 24), *[today / 24] * 24]
    sums = [sum(hourly[: hour + 1]) for hour in range(len(hourly))]
    attributes = {"device_class": "energy", "state_class": "total_increasing"}
    attributes |= {"unit_of_measurement": unit, "friendly_name": name or entity_id}
    rows = [{"sum": total, "state": total} for total in sums]
    await past.hourly(entity_id, start - 3600, rows, unit, "energy")
    await past.write(entity_id, [(at("12:00") - 1, sums[-1])], **attributes)


async def settled(watch):
    """Wait for the briefings under way, which read on the recorder's threads."""
    await watch.settle()
    while tasks := [task for task in asyncio.all_tasks() if "mcp briefings" in task.get_name()]:
        await asyncio.wait(tasks)
        await watch.settle()
    await watch.settle()


async def wait(watch, seconds, step=None):
    await watch.wait(seconds, step)
    await settled(watch)


async def subscribe(watch, **arguments):
    defaults = {"name": "Briefing", "event_type": "state_changed", "at": ["13:00"]}
    reply = await watch.mcp.manage("create", **defaults | arguments)
    assert reply["success"], reply
    return reply


async def today(watch, **arguments):
    """Return the lines of today's briefing."""
    defaults = {"event_type": "state_changed", "at": ["07:00"]}
    reply = await watch.mcp.manage("preview", **defaults | arguments)
    assert reply["success"], reply
    return reply["message"].splitlines()
