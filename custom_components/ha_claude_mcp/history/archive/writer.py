"""Adds to the archive's file. Adding twice changes nothing, and everything here blocks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path
import sqlite3
from typing import NamedTuple

from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.json import json_dumps

from ...common.clock import DAY
from ..records import Attributes, Stretch
from .directory import Directory
from .file import opened, transaction

# One every half minute, all day long. What an entity has beyond these on a day is a gap.
MOST_CHANGES_A_DAY = 3000
# A crash loses less than this of what the recorder had.
_RESTORED_SECONDS = 600
WITHIN = "FROM changes WHERE entity = ? AND time >= ? AND time < ?"


class Change(NamedTuple):
    """A row as the archive keeps it."""

    time: float
    state: str
    # False if only attributes changed.
    is_change: bool = True
    attributes: Attributes | None = None
    # The stored form of its `Doers`.
    cause: Attributes | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Copy:
    """An entity's rows of [start, until). They never replace any that the archive has."""

    entity_id: str
    # None if the archive does not know it yet.
    number: int | None
    registry_id: str | None
    description: Attributes
    # From when the archive follows it.
    since: float
    start: float
    until: float
    changes: Sequence[Change] = ()
    # The recorder had purged this time before it could be copied.
    gap: Stretch | None = None


class Failure(NamedTuple):
    """A run of an automation or script that ended in an error."""

    entity_id: str
    time: float
    context_id: str
    # What triggered it, in core's words.
    source: str | None
    error: str | None


def add_runs(path: Path, runs: Mapping[float, float | None]) -> None:
    """Keep when each of the recorder's runs started and stopped."""
    with opened(path) as database, transaction(database):
        [(copied, last_row)] = database.execute(
            "SELECT max(until), max((SELECT max(time) FROM changes WHERE entity = entities.entity))"
            " FROM entities"
        )
        for stop, following in zip(runs.values(), list(runs)[1:], strict=False):
            if stop and last_row and stop + _RESTORED_SECONDS < last_row and copied < following:
                # The recorder has been put back to an older copy, and knows less than we do.
                database.execute("UPDATE runs SET stop = ? WHERE stop IS NULL", (copied,))
                database.execute("UPDATE entities SET recorded_from = ?", (following,))
        database.executemany(
            "INSERT INTO runs VALUES (?, ?) ON CONFLICT DO UPDATE SET stop = excluded.stop"
            " WHERE stop IS NULL",
            runs.items(),
        )


def add_copies(path: Path, copies: Iterable[Copy]) -> list[int]:
    """Keep rows, together with how far each entity has been copied. Returns their numbers."""
    numbers = []
    with opened(path) as database, transaction(database):
        for copy in copies:
            [(number,)] = database.execute(
                "INSERT INTO entities VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET"
                " registry_id = excluded.registry_id, description = excluded.description,"
                " until = excluded.until RETURNING entity",
                (
                    *(copy.number, copy.entity_id, copy.registry_id),
                    *(json_dumps(copy.description), copy.since, copy.until),
                ),
            )
            if copy.gap:
                add_gap(database, number, copy.gap)
            add_changes(database, number, copy.changes)
            numbers.append(number)
    return numbers


def add_changes(database: sqlite3.Connection, number: int, changes: Sequence[Change]) -> None:
    """Add an entity's rows, oldest first."""
    text_ids: dict[str, int] = {}

    def text_id(value: Attributes | None, time: float) -> int | None:
        if not value:
            return None
        if (text := json_dumps(value)) not in text_ids:
            text_ids[text] = _text_id(database, number, text, time)
        return text_ids[text]

    # Newest first, so that each text is met at its last use.
    rows = [
        (
            *(number, time, place, it.state, it.is_change),
            *(text_id(it.attributes, time), text_id(it.cause, time)),
        )
        for time, same in groupby(reversed(changes), attrgetter("time"))
        for place, it in enumerate(reversed(list(same)))
    ]
    database.executemany("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", rows[::-1])
    for day in {change.time // DAY * DAY for change in changes}:
        _cut_chatter(database, number, Stretch(day, day + DAY))


def _text_id(database: sqlite3.Connection, number: int, text: str, time: float) -> int:
    [(text_id,)] = database.execute(
        "INSERT INTO texts (entity, json, last_used) VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
        " SET last_used = max(last_used, excluded.last_used) RETURNING text_id",
        (number, text, time),
    )
    return int(text_id)


def _cut_chatter(database: sqlite3.Connection, number: int, day: Stretch) -> None:
    surplus = database.execute(
        f"SELECT time {WITHIN} ORDER BY time LIMIT 1 OFFSET ?", (number, *day, MOST_CHANGES_A_DAY)
    ).fetchone()
    if surplus:
        rest = Stretch(surplus[0], day.end)
        database.execute(f"DELETE {WITHIN}", (number, *rest))
        add_gap(database, number, rest)


def add_gap(database: sqlite3.Connection, number: int, gap: Stretch) -> None:
    """Add a time in which an entity's changes are missing."""
    database.execute(
        "INSERT INTO gaps VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
        " SET start = min(start, excluded.start)",
        (number, *gap),
    )


def add_failures(path: Path, registry: er.EntityRegistry, failures: Iterable[Failure]) -> None:
    """Keep the failures of the automations and scripts that the archive follows."""
    with opened(path) as database, transaction(database):
        directory = Directory(database, registry)
        for entity_id, time, context_id, source, error in failures:
            if (entry := directory.find(entity_id)) and time >= entry.since:
                text = json_dumps({"source": source, "error": error})
                database.execute(
                    "INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?)",
                    (entry.number, time, context_id, _text_id(database, entry.number, text, time)),
                )
