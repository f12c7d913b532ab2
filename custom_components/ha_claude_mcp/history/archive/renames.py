"""Lets the past in the file follow its entity to a new id. Everything here blocks."""

import math
from pathlib import Path
import sqlite3

from homeassistant.helpers import entity_registry as er

from ...common.clock import DAY
from ...home.conditions import GAP_STATES
from ..records import FAR_FUTURE, Stretch
from .directory import Directory, Entry, read_json
from .file import opened, transaction
from .writer import WITHIN, Change, add_changes, add_gap


def follow_renames(database: sqlite3.Connection, directory: Directory) -> None:
    """Write the new ids, except those that a removed entity has. These wait for `take_over`."""
    for entry in directory.entries:
        entity_id = directory.present_id(entry)
        if entity_id != entry.entity_id and directory.find(entity_id) is entry:
            database.execute(
                "UPDATE entities SET entity_id = ? WHERE entity = ?", (entity_id, entry.number)
            )


def take_over(path: Path, registry: er.EntityRegistry, before_copy: Directory) -> None:
    """Give each entity that has taken a removed one's id that one's past around its own.

    The recorder may have left its rows under the old id, so both must have been copied first.
    """
    until = {entry.number: entry.until for entry in before_copy.entries}
    with opened(path) as database, transaction(database):
        for renamed, removed in Directory(database, registry).takeovers:
            own = _span_of(database, renamed, until.get(renamed.number, 0))
            for part in (Stretch(0, own.start), Stretch(own.end, FAR_FUTURE)):
                _move(database, removed, renamed, part)
            database.executemany(
                "UPDATE entities SET entity_id = ?, registry_id = ?, since = ?,"
                " recorded_from = until WHERE entity = ?",
                [
                    (
                        removed.entity_id,
                        renamed.registry_id,
                        min(removed.since, renamed.since),
                        renamed.number,
                    ),
                    (renamed.entity_id, None, _drop_if_still(database, removed), removed.number),
                ],
            )


def _span_of(database: sqlite3.Connection, entry: Entry, until: float) -> Stretch:
    """Return the time that an entity's rows tell of, and drop the mark of its old id's end."""
    [(first, last)] = database.execute(
        "SELECT min(time), max(time) FROM changes WHERE entity = ? AND state != ''", (entry.number,)
    )
    span = Stretch(first, max(math.nextafter(last, math.inf), until)) if first else Stretch(0, 0)
    database.execute(
        f"DELETE {WITHIN}", (entry.number, math.nextafter(last or 0, math.inf), FAR_FUTURE)
    )
    return span


def _move(database: sqlite3.Connection, source: Entry, target: Entry, part: Stretch) -> None:
    """Move the rows of some time, a day at a time."""
    while rows := database.execute(
        "SELECT time, state, is_change, (SELECT json FROM texts WHERE text_id = attributes),"
        f" (SELECT json FROM texts WHERE text_id = cause) {WITHIN}"
        f" AND time < (SELECT min(time) {WITHIN}) + {DAY} ORDER BY time, place",
        (source.number, *part) * 2,
    ).fetchall():
        changes = [
            Change(time, state, is_change, read_json(attributes), read_json(cause))
            for time, state, is_change, attributes, cause in rows
        ]
        add_changes(database, target.number, changes)
        end = math.nextafter(changes[-1].time, math.inf)
        database.execute(f"DELETE {WITHIN}", (source.number, part.start, end))
    for gap in source.gaps:
        if (inside := gap.within(*part)).seconds > 0:
            add_gap(database, target.number, inside)


def _drop_if_still(database: sqlite3.Connection, entry: Entry) -> float:
    """Delete what is left of an entity if it only lay dead. Returns from when it has a past."""
    rows = database.execute("SELECT DISTINCT state FROM changes WHERE entity = ?", (entry.number,))
    if len({state for (state,) in rows} - GAP_STATES) > 1:
        return entry.since
    for table in ("changes", "texts", "failures"):
        database.execute(f"DELETE FROM {table} WHERE entity = ?", (entry.number,))
    return entry.until
