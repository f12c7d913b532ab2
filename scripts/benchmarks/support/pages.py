"""Every page of a day's summaries of the plain home, and REST's read of the same day."""

from typing import Any

from ...harness.process import HomeAssistant
from .busy_home import DAY
from .questions import iso

SELECTOR = "sensor.room_*, binary_sensor.room_*"


def all_pages(
    home: HomeAssistant, entity_ids: list[str], start: float, **arguments: Any
) -> list[Any]:
    """Follow the cursor to the end, and insist on a summary of each entity."""
    arguments |= {"entity_id": SELECTOR, "start_time": iso(start), "end_time": iso(start + DAY)}
    entries = {}
    while True:
        reply = home.api.call_tool("get_history", **arguments)
        entries |= {key: entry for key, entry in reply["entities"].items() if entry["summary"]}
        if "next_cursor" not in reply:
            break
        arguments["cursor"] = reply["next_cursor"]
    if sorted(entries) != sorted(entity_ids):
        raise RuntimeError(f"{len(entries)} summaries: {reply}")
    return list(entries.values())


def rest_day(home: HomeAssistant, entity_ids: list[str], start: float) -> None:
    """Fetch the rows. Parsing them would count against REST, so it is left out."""
    query = f"filter_entity_id={','.join(entity_ids)}&end_time={iso(start + DAY)}&minimal_response"
    reply = home.api.request(f"/api/history/period/{iso(start)}?{query}")
    if not reply.ok or entity_ids[-1].encode() not in reply.body:
        raise RuntimeError(reply.body[:500])
