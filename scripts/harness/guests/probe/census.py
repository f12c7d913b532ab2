"""Counts what a reload could leave behind."""

import asyncio
from collections import Counter
import gc
import re
import threading
from typing import Any

from homeassistant.core import ServiceCall
from homeassistant.helpers.storage import Store

_DOMAIN = "ha_claude_mcp"
# These run for minutes after a change or a start. One left behind shows among the objects.
_PASSING = re.compile(r"\b(Checkpoint|LiveHome)\b")


async def census(call: ServiceCall) -> dict[str, Any]:
    """Count all listeners and our timers, threads and objects, and name our tasks."""
    hass = call.hass
    gc.collect()
    signals = hass.data.get("dispatcher", {})
    tasks = [
        task.get_name()
        for task in asyncio.all_tasks()
        if _DOMAIN in f"{task.get_name()} {task.get_coro()!r}"
    ]
    # A handle's own text shortens its arguments, which is where Home Assistant puts the job.
    timers = (
        f"{timer._callback!r} {timer._args!r}"
        for timer in hass.loop._scheduled
        # A store's delayed write comes and goes for a minute after any change.
        if not timer.cancelled() and not isinstance(getattr(timer._callback, "__self__", 0), Store)
    )
    return {
        "listeners": hass.bus.async_listeners(),
        "signals": sum(map(len, signals.values())),
        "tasks": sorted(tasks),
        "timers": sum(_DOMAIN in timer and not _PASSING.search(timer) for timer in timers),
        "threads": sum(_DOMAIN in thread.name for thread in threading.enumerate()),
        "objects": {
            kind.__qualname__: count
            for kind, count in Counter(map(type, gc.get_objects())).items()
            if _DOMAIN in str(kind.__module__)
        },
    }
