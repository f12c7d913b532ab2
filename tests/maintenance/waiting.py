"""Waits for the work that hass does not wait for."""

import asyncio
import time

from custom_components.ha_claude_mcp.history.recorder import executor


async def finish_background_jobs(hass):
    """Let background tasks run until none waits for a worker. Some tasks never end."""
    while True:
        await hass.async_block_till_done()
        for _ in range(30):
            await asyncio.sleep(0)
        if jobs := [job for job in hass._background_tasks if not isinstance(job, asyncio.Task)]:
            await asyncio.wait(jobs)
        elif (lanes := hass.data.get(executor._LANES)) and lanes.jobs:
            # hass does not track the recorder's workers, and the loop's clock may be frozen.
            await hass.async_add_executor_job(time.sleep, 0.001)
        else:
            return
