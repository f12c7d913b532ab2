"""Questions about the busy home."""

from collections.abc import Iterator
from datetime import UTC, datetime
import time
from typing import Any

from ...harness.client import ENDPOINT, Json
from ...harness.process import HomeAssistant
from .busy_home import BUSY, DOOR, END, FORECAST, POWER, SPIKE_AT, SPIKE_WATTS, START, THERMOSTAT
from .measure import PeakMemory, Result, duration, memory_result, say

# One for each way of reading the database, and a chart of the most rows.
HEAVY_QUESTIONS: list[tuple[str, Json]] = [
    (POWER, {}),
    (BUSY, {"above": 900, "period": "5minute"}),
    (BUSY, {"chart": True}),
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


def ask_for_chart(home: HomeAssistant, entity_id: str, start: float = START) -> None:
    """Ask for summaries with a chart, and insist on the picture."""
    arguments = {"entity_id": entity_id, "start_time": iso(start), "end_time": iso(END)}
    params = {"name": "get_history", "arguments": arguments | {"chart": True}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    reply = home.api.request(ENDPOINT, call, headers={"Accept": "application/json"})
    if b"image/png" not in reply.body:
        raise RuntimeError(reply.body[:500])


def rest_history(home: HomeAssistant, entity_id: str, start: float, end: float = END) -> None:
    """Fetch the rows. Parsing them would count against REST, so it is left out."""
    query = f"filter_entity_id={entity_id}&end_time={iso(end)}&minimal_response"
    reply = home.api.request(f"/api/history/period/{iso(start)}?{query}")
    if not reply.ok or entity_id.encode() not in reply.body[:200]:
        raise RuntimeError(reply.body[:500])


def find_spike(home: HomeAssistant, entity_id: str) -> None:
    """Ask about the week, and insist on the right answer."""
    summary = ask(home, entity_id)[entity_id]["summary"]
    found = summary["max"], datetime.fromisoformat(summary["max_at"]).timestamp()
    if found != (SPIKE_WATTS, SPIKE_AT):
        raise RuntimeError(f"{entity_id}: the spike was missed: {summary}")


def memory_growth(home: HomeAssistant, states: int) -> Iterator[Result]:
    """Ask the heavy questions. Call it first: memory that REST has freed would hide growth."""
    growths, peaks, unanswered = [], [], []
    for entity_id, arguments in HEAVY_QUESTIONS:
        memory, started = PeakMemory(home.process.pid), time.perf_counter()
        try:
            ask(home, entity_id, **arguments)
        except RuntimeError as error:
            if "could not be answered within" not in str(error):
                raise
            unanswered.append(entity_id)
        growths.append(memory.growth_megabytes)
        peaks.append(memory.start_megabytes + growths[-1])
        say(f"{entity_id}: {growths[-1]:.0f} MB, {duration(time.perf_counter() - started)}")
    yield memory_result(
        f"Growth of peak memory, worst of {len(growths)} heavy questions, {states:,} states",
        max(growths),
    )
    together = max(peaks) - (peaks[0] - growths[0])
    yield Result("The same, over all of them in a row", f"{together:.0f} MB")
    if unanswered:
        yield Result("Of those, stopped by the time limit", ", ".join(unanswered))
