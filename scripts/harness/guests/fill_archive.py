"""Write a long archive with the integration's own writer, by repeating the days of a short one.

Arguments: the config folder with the short archive, the new file, and as JSON `start` and `end`
of those days, how many `days` to write, and the moment `until` which they are copied.
"""

from bisect import bisect_left
from contextlib import closing
from datetime import UTC, datetime
import json
from pathlib import Path
import sqlite3
import sys

folder, path, plan = Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3])
sys.path.insert(0, str(folder))

import homeassistant  # noqa: E402, F401 - sets up import aliases, so it goes first

# isort: split
from custom_components.ha_claude_mcp.history.archive import file, writer  # noqa: E402

DAY = 86400
DAYS_AT_A_TIME = 2
start, end = plan["start"], plan["end"]
period, since = end - start, end - plan["days"] * DAY


def changes_of(database: sqlite3.Connection, number: int) -> list[writer.Change]:
    rows = database.execute(
        "SELECT time, state, is_change, (SELECT json FROM texts WHERE text_id = attributes),"
        " (SELECT json FROM texts WHERE text_id = cause)"
        " FROM changes WHERE entity = ? AND time >= ? AND time < ? ORDER BY time, place",
        (number, start, end),
    )
    return [writer.Change(*row[:3], *(it and json.loads(it) for it in row[3:])) for row in rows]


def shifted(entity_id: str, changes: list[writer.Change], shift: float) -> list[writer.Change]:
    if entity_id.startswith("event."):
        return [it._replace(time=it.time + shift, state=iso(it.time + shift)) for it in changes]
    return [writer.Change(time + shift, *rest) for time, *rest in changes]


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")


with closing(sqlite3.connect(folder / file.ARCHIVE_FILE)) as short:
    entities = [
        (entity_id, json.loads(description), changes, [change.time for change in changes])
        for number, entity_id, description in short.execute(
            "SELECT entity, entity_id, description FROM entities ORDER BY entity"
        )
        if (changes := changes_of(short, number))
    ]

file.migrate(path)
numbers, moment, runs = [None] * len(entities), since, {}
while moment < plan["until"]:
    shift = (moment - start) // period * period
    until = min(moment + DAYS_AT_A_TIME * DAY, end + shift, plan["until"])
    copies = [
        writer.Copy(
            entity_id=entity_id,
            number=number,
            registry_id=None,
            description=description,
            since=since,
            start=moment,
            until=until,
            changes=shifted(
                entity_id,
                changes[bisect_left(times, moment - shift) : bisect_left(times, until - shift)],
                shift,
            ),
        )
        for number, (entity_id, description, changes, times) in zip(numbers, entities, strict=True)
    ]
    numbers, moment = writer.add_copies(path, copies), until
    # The days open with every entity's state, as after a restart. The recorder has the last run.
    if shift:
        runs[start + shift] = end + shift - 0.001
writer.add_runs(path, runs)
