"""Questions about the busy home."""

from datetime import UTC, datetime
from typing import Any

from ...harness.client import Json
from ...harness.process import HomeAssistant
from .busy_home import BUSY, DOOR, END, FORECAST, POWER, SPIKE_AT, SPIKE_WATTS, START, THERMOSTAT
from .measure import PeakMemory, Result, say

MEMORY_MEGABYTES = 64
# One for each way of reading the database.
HEAVY_QUESTIONS: list[tuple[str, Json]] = [
    (POWER, {}),
    (BUSY, {"above": 900, "period": "5minute"}),
    (THERMOSTAT, {"minimal_response": False, "period": "raw"}),
    (FORECAST, {"attribute": "rain"}),
    ("sensor.room_*", {}),
    (DOOR, {"only_if": [f"{THERMOSTAT}=heat", "sensor.room_0>20.5"], "period": "hour_of_day"}),
]


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def ask(home: HomeAssistant, entity_id: str, start: float = START, **arguments: Any) -> Json:
    """Call get_history, and return the entities of a successful reply."""
    reply = home.api.call_tool(
        "get_history", entity_id=entity_id, start_time=iso(start), end_time=iso(END), **arguments
    )
    if not reply["success"] or "problems" in reply:
        raise RuntimeError(reply)
    return reply["entities"]


def find_spike(home: HomeAssistant, entity_id: str) -> None:
    """Ask about the week, and insist on the right answer."""
    summary = ask(home, entity_id)[entity_id]["summary"]
    found = summary["max"], datetime.fromisoformat(summary["max_at"]).timestamp()
    if found != (SPIKE_WATTS, SPIKE_AT):
        raise RuntimeError(f"{entity_id}: the spike was missed: {summary}")


def memory_growth(home: HomeAssistant, states: int) -> Result:
    """Measure all heavy questions together. Call it first: freed memory would hide growth."""
    memory = PeakMemory(home.process.pid)
    for entity_id, arguments in HEAVY_QUESTIONS:
        ask(home, entity_id, **arguments)
        say(f"{memory.growth_megabytes:.0f} MB more after {entity_id}")
    growth = memory.growth_megabytes
    return Result(
        f"Growth of peak memory over {len(HEAVY_QUESTIONS)} heavy questions, {states:,} states",
        f"{growth:.0f} MB",
        f"at most {MEMORY_MEGABYTES} MB",
        growth <= MEMORY_MEGABYTES,
    )
