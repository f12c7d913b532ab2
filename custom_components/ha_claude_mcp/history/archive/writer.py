"""Every change to the archive's file. Each can be made twice, and each blocks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
import math
from operator import attrgetter
from pathlib import Path
import sqlite3
from typing import NamedTuple

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.json import json_dumps

from ...common.clock import DAY
from ...home.conditions import GAP_STATES
from ..records import FAR_FUTURE, Attributes, Stretch
from .directory import Directory, Entry, read_json
from .file import as_archive_errors, migrate, opened, transaction

# One every half minute, all day long. What an entity has beyond these on a day is a gap.
MOST_CHANGES_A_DAY = 3000
# The setting that says from when a recorder that was restored from a backup is whole again.
RESTORED_AT = "restored_at"
# A crash loses less than this of what the recorder had.
_RESTORED_SECONDS = 600
_YEAR_DAYS = 366
# A clock that is years ahead must not empty the archive at a stroke.
_EXPIRY_STEP = 2 * DAY
_WITHIN = "FROM changes WHERE entity = ? AND time >= ? AND time < ?"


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


def cutoff_for(years: int, now: float) -> float:
    """Return from when changes are kept. It moves once a day."""
    return (now // DAY - years * _YEAR_DAYS) * DAY


def years_in(database: sqlite3.Connection) -> int:
    """Return for how long the file keeps changes. Only a person lowers that."""
    rows = database.execute("SELECT value FROM settings WHERE name = 'keep_years'")
    return next((int(years) for (years,) in rows), 0)


def first_time(database: sqlite3.Connection) -> float | None:
    """Return from when the archive has followed the home, if it has begun."""
    [(first,)] = database.execute("SELECT min(since) FROM entities")
    return None if first is None else float(first)


def prepare(path: Path, hass: HomeAssistant, years: int, now: float) -> Directory:
    """Make the file ready for a copy: follow renames, and let the oldest day go."""
    migrate(path)
    registry = er.async_get(hass)
    with opened(path) as database, transaction(database):
        if years > years_in(database):
            _set(database, "keep_years", years)
        directory = Directory(database, registry)
        _follow_renames(database, directory)
        cutoff = cutoff_for(years_in(database), now)
        if directory.since is not None and directory.since < cutoff:
            cutoff = min(cutoff, directory.since + _EXPIRY_STEP)
            for entry in directory.entries:
                _erase_before(database, entry.number, cutoff)
            _expire_runs(database, cutoff)
        _drop_empty(database, hass, now)
        return Directory(database, registry)


def _set(database: sqlite3.Connection, name: str, value: float) -> None:
    database.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))


def _follow_renames(database: sqlite3.Connection, directory: Directory) -> None:
    for entry in directory.entries:
        if (entity_id := directory.present_id(entry)) == entry.entity_id:
            continue
        if (removed := directory.find(entity_id)) and removed is not entry:
            _hand_over(database, entry, removed)
        else:
            database.execute(
                "UPDATE entities SET entity_id = ? WHERE entity = ?", (entity_id, entry.number)
            )


def _hand_over(database: sqlite3.Connection, renamed: Entry, removed: Entry) -> None:
    """Continue the past of a removed entity with that of the one that has taken its id.

    What the two had at the same time stays under their own ids, so nothing is lost.
    """
    [(last_value,)] = database.execute(
        "SELECT max(time) FROM changes WHERE entity = ?"
        " AND state NOT IN (SELECT value FROM json_each(?))",
        (removed.number, json_dumps(sorted(GAP_STATES))),
    )
    later = math.nextafter(max(last_value or 0, removed.since), math.inf), FAR_FUTURE
    [(first,)] = database.execute(f"SELECT min(time) {_WITHIN}", (renamed.number, *later))
    if first is not None:
        database.execute(f"DELETE {_WITHIN}", (removed.number, first, FAR_FUTURE))
    while rows := database.execute(
        "SELECT time, state, is_change, (SELECT json FROM texts WHERE text_id = attributes),"
        f" (SELECT json FROM texts WHERE text_id = cause) {_WITHIN}"
        f" AND time < (SELECT min(time) {_WITHIN}) + {DAY} ORDER BY time, place",
        (renamed.number, *later) * 2,
    ).fetchall():
        changes = [
            Change(time, state, is_change, read_json(attributes), read_json(cause))
            for time, state, is_change, attributes, cause in rows
        ]
        _add_changes(database, removed.number, changes)
        end = math.nextafter(changes[-1].time, math.inf)
        database.execute(f"DELETE {_WITHIN}", (renamed.number, later[0], end))
    for gap in renamed.gaps:
        if gap.start >= later[0]:
            _add_gap(database, removed.number, gap)
    database.executemany(
        "UPDATE entities SET registry_id = ?, until = ? WHERE entity = ?",
        [
            (renamed.registry_id, renamed.until, removed.number),
            (None, renamed.until, renamed.number),
        ],
    )


def add_runs(path: Path, runs: Mapping[float, float | None]) -> None:
    """Keep when each of Home Assistant's runs started and stopped."""
    with opened(path) as database, transaction(database):
        [(copied, last_row)] = database.execute(
            "SELECT max(until), max((SELECT max(time) FROM changes WHERE entity = entities.entity))"
            " FROM entities"
        )
        stops = dict(runs)
        for (start, stop), (following, _) in pairwise(runs.items()):
            if stop and last_row and stop + _RESTORED_SECONDS < last_row and copied < following:
                # The recorder has been put back to an older copy, and knows less than we do.
                stops[start] = copied
                _set(database, RESTORED_AT, following)
        database.executemany(
            "INSERT INTO runs VALUES (?, ?) ON CONFLICT DO UPDATE SET stop = excluded.stop"
            " WHERE stop IS NULL",
            stops.items(),
        )


def add_copies(path: Path, copies: Iterable[Copy]) -> list[int]:
    """Keep rows, together with how far each entity has been copied. Returns their numbers."""
    numbers = []
    with opened(path) as database, transaction(database):
        for copy in copies:
            [(number,)] = database.execute(
                "INSERT INTO entities VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                " registry_id = excluded.registry_id, description = excluded.description,"
                " until = excluded.until RETURNING entity",
                (
                    *(copy.number, copy.entity_id, copy.registry_id),
                    *(json_dumps(copy.description), copy.since, copy.until),
                ),
            )
            if copy.gap:
                _add_gap(database, number, copy.gap)
            _add_changes(database, number, copy.changes)
            numbers.append(number)
    return numbers


def _add_changes(database: sqlite3.Connection, number: int, changes: Sequence[Change]) -> None:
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
        f"SELECT time {_WITHIN} ORDER BY time LIMIT 1 OFFSET ?", (number, *day, MOST_CHANGES_A_DAY)
    ).fetchone()
    if surplus:
        rest = Stretch(surplus[0], day.end)
        database.execute(f"DELETE {_WITHIN}", (number, *rest))
        _add_gap(database, number, rest)


def _add_gap(database: sqlite3.Connection, number: int, gap: Stretch) -> None:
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


def erase(path: Path, matches: Callable[[str], bool], before: float) -> None:
    """Delete what some entities had before a moment, and see that it is not copied again."""
    with opened(path) as database:
        for number, entity_id in database.execute(
            "SELECT entity, entity_id FROM entities WHERE since < ?", (before,)
        ).fetchall():
            if matches(entity_id):
                # One at a time, so that the journal stays small and readers get their turn.
                with transaction(database):
                    _erase_before(database, number, before)


def shorten(path: Path, years: int, now: float) -> None:
    """Keep only so many years from now on. With none, delete the file."""
    if not path.exists():
        return
    migrate(path)
    if not years:
        with as_archive_errors():
            path.unlink()
        return
    erase(path, lambda _entity_id: True, cutoff_for(years, now))
    with opened(path) as database, transaction(database):
        _expire_runs(database, cutoff_for(years, now))
        _set(database, "keep_years", years)


def _erase_before(database: sqlite3.Connection, number: int, moment: float) -> None:
    for statement in (
        "DELETE FROM changes WHERE entity = :number AND time < :moment",
        "DELETE FROM failures WHERE entity = :number AND time < :moment",
        "DELETE FROM texts WHERE entity = :number AND last_used < :moment",
        "DELETE FROM gaps WHERE entity = :number AND end <= :moment",
        "UPDATE entities SET since = max(since, :moment), until = max(until, :moment)"
        " WHERE entity = :number",
    ):
        database.execute(statement, {"number": number, "moment": moment})


def _expire_runs(database: sqlite3.Connection, cutoff: float) -> None:
    database.execute(
        "DELETE FROM runs WHERE start < (SELECT max(start) FROM runs WHERE start <= ?)", (cutoff,)
    )


def _drop_empty(database: sqlite3.Connection, hass: HomeAssistant, now: float) -> None:
    """Forget the removed entities that have nothing left, once the recorder has purged them too."""
    for number, entity_id in database.execute(
        "SELECT entity, entity_id FROM entities WHERE since < ?"
        " AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.entity = entities.entity)"
        " AND NOT EXISTS (SELECT 1 FROM failures WHERE failures.entity = entities.entity)",
        (now - DAY,),
    ).fetchall():
        # For one that exists, `since` is what keeps erased rows from coming back.
        if not (hass.states.get(entity_id) or er.async_get(hass).async_is_registered(entity_id)):
            for table in ("texts", "gaps", "entities"):
                database.execute(f"DELETE FROM {table} WHERE entity = ?", (number,))
