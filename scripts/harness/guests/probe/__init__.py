"""An integration for tests and benchmarks: a phone, and what can only be done from inside."""

import asyncio
import gc
from itertools import batched
import json
from pathlib import Path
import time
from typing import Any

from homeassistant.core import HomeAssistant, ServiceCall, SupportsResponse

from .census import census
from .interruptions import begin_backup, end_backup, hold_migration, resume_migration
from .turns import begin_turns, end_turns

_TICK_SECONDS = 0.005


async def async_setup(hass: HomeAssistant, config: dict[str, Any]) -> bool:
    def phone(call: ServiceCall) -> None:
        if Path(hass.config.path("phone.outage")).exists():
            raise OSError("The push service is down")
        with Path(hass.config.path("phone.jsonl")).open("a") as file:
            print(json.dumps({"at": time.time(), **call.data}), file=file)

    def broken_phone(call: ServiceCall) -> None:
        raise OSError("The battery is flat")

    hass.services.async_register("notify", "phone", phone)
    hass.services.async_register("notify", "broken", broken_phone)
    if config["probe"].get("hold_migration"):
        hold_migration(hass)
    interruptions = (begin_backup, end_backup, resume_migration)
    measurements = (time_writes, watch_loop, begin_turns, end_turns, census)
    for service in (write_states, storm, *measurements, *interruptions):
        hass.services.async_register(
            "probe", service.__name__, service, supports_response=SupportsResponse.ONLY
        )
    return True


async def time_writes(call: ServiceCall) -> dict[str, Any]:
    """Return the processor time of one state change, listeners included."""
    entity_ids, count = call.data["entity_ids"], call.data["count"]
    attributes = call.data.get("attributes")
    start = time.thread_time()
    for number in range(count):
        call.hass.states.async_set(entity_ids[number % len(entity_ids)], str(number), attributes)
    return {"seconds": (time.thread_time() - start) / count}


async def write_states(call: ServiceCall) -> dict[str, Any]:
    """Write states as an integration does: one batch in each turn of the loop."""
    for batch in batched(call.data["states"].items(), call.data["batch"], strict=False):
        await asyncio.sleep(0)
        for entity_id, state in batch:
            call.hass.states.async_set(entity_id, state, call.data.get("attributes"))
    return {}


async def storm(call: ServiceCall) -> dict[str, Any]:
    """Change 200 sensors at a steady rate. Half-way through, spring a leak."""
    count, batch = call.data["count"], max(1, call.data["per_second"] // 100)
    start, leak_at = time.monotonic(), None
    for number in range(count):
        call.hass.states.async_set(f"sensor.storm_{number % 200}", f"{start:.0f}.{number}1")
        if number == count // 2:
            leak_at = time.time()
            call.hass.states.async_set("binary_sensor.leak", "on")
        if number % batch == 0:
            await asyncio.sleep(start + number / call.data["per_second"] - time.monotonic())
    call.hass.states.async_set("binary_sensor.leak", "off")
    return {"leak_at": leak_at}


async def watch_loop(call: ServiceCall) -> dict[str, Any]:
    """Return how late a short timer rings. A full garbage collection stops every thread."""
    delays, other_delays, end = [], [], time.monotonic() + call.data["seconds"]
    collections, collecting = 0, False

    def on_collection(phase: str, info: dict[str, int]) -> None:
        nonlocal collections, collecting
        if info["generation"] == 2:
            collecting = phase == "start"
            collections += collecting

    gc.callbacks.append(on_collection)
    try:
        while (before := time.monotonic()) < end:
            begun, was_collecting = collections, collecting
            await asyncio.sleep(_TICK_SECONDS)
            delays.append(time.monotonic() - before - _TICK_SECONDS)
            if collections == begun and not was_collecting:
                other_delays.append(delays[-1])
    finally:
        gc.callbacks.remove(on_collection)
    delays.sort()
    return {
        "worst": delays[-1],
        "worst_between_collections": max(other_delays),
        "p99": delays[len(delays) * 99 // 100],
        "collections": collections,
    }
