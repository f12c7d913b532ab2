"""Ask `view=unusual` about each judged day of simulated homes, and mark its answers."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from ..client import Client, Json
from .days import HOUR, JUDGED_DAYS, ZONE, Calendar, street_of
from .faults import FITTING, HEATER
from .street import Planted, Truth

# A room stays warm for this long after its heater goes off.
COOLING_SECONDS = 12 * HOUR
# Of each day, these hours are also asked about alone.
SINGLE_HOURS = (3, 7, 13, 19)


def ask_unusual(api: Client, selector: str, start: float, end: float) -> tuple[list[Json], list]:
    """Return the rows of all pages, each by column, and the notes."""
    question = {"entity_id": selector, "view": "unusual"}
    question |= {"start_time": _local(start).isoformat(), "end_time": _local(end).isoformat()}
    rows, notes = [], []
    while True:
        reply = api.call_tool("get_history", **question)
        if not reply["success"]:
            raise RuntimeError(reply)
        rows += [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]
        notes += reply.get("notes", [])
        if not reply.get("next_cursor"):
            return rows, notes
        question["cursor"] = reply["next_cursor"]


def describe(row: Json) -> str:
    return f"{row['entity_id']} {row['finding']}: {row.get('value')}, usual {row.get('usual')}"


def _local(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, ZONE)


@dataclass
class Score:
    """Adds up over homes. `misses` and `false` describe each case in a line."""

    planted: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    misses: list[str] = field(default_factory=list)
    false: list[str] = field(default_factory=list)
    # Only those that no fault touched, since only they can have a false finding.
    entity_days: int = 0
    # Findings that a fault caused, but that do not count as finding it.
    side_effects: int = 0
    # The same for windows of one hour.
    false_in_hours: list[str] = field(default_factory=list)
    entity_hours: int = 0

    def add(self, api: Client, truth: Truth) -> None:
        calendar, found = Calendar(street_of(truth.seed)), set()
        for day in JUDGED_DAYS:
            start, end = calendar.at(day), calendar.at(day + 1)
            touched = {name for item in truth.planted for name in _touched(item, start, end)}
            self.entity_days += len(truth.states) - len(touched)
            rows, _ = ask_unusual(api, f"*.h{truth.seed}_*", start, end)
            for row in rows:
                kinds = {item.fault.kind for item in truth.planted if _fits(item, row, start, end)}
                found |= kinds
                if row["entity_id"] not in touched:
                    self.false.append(f"{calendar.date(day):%a %F} {describe(row)}")
                elif not kinds:
                    self.side_effects += 1
            for hour in (calendar.at(day, hour) for hour in SINGLE_HOURS):
                self.entity_hours += len(truth.states) - len(touched)
                rows, _ = ask_unusual(api, f"*.h{truth.seed}_*", hour, hour + HOUR)
                self.false_in_hours += (
                    f"{_local(hour):%a %F %R} {describe(row)}"
                    for row in rows
                    if row["entity_id"] not in touched
                )
        self.found.update(found)
        for fault, entities, _ in truth.planted:
            self.planted[fault.kind] += 1
            if fault.kind not in found:
                when = f"{_local(fault.spell.start):%a %F %R}"
                self.misses.append(
                    f"{fault.kind} ({fault.size}) from {when}: {', '.join(entities)}"
                )


def _fits(item: Planted, row: Json, start: float, end: float) -> bool:
    is_under_way = item.fault.spell.start < end and item.fault.spell.end > start
    is_right = row["entity_id"] in item.entities and row["finding"] in FITTING[item.fault.kind]
    return is_under_way and is_right


def _touched(item: Planted, start: float, end: float) -> list[str]:
    spell = item.fault.spell
    if spell.start >= end:
        return []
    if spell.end > start:
        return item.entities + item.disturbed
    if item.fault.kind == HEATER and spell.end + COOLING_SECONDS > start:
        return [name for name in item.disturbed if name.endswith(("temperature", "humidity"))]
    return []
