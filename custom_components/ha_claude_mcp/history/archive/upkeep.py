"""Keeps the file within its years, and erases what a person asks to. Everything here blocks."""

from collections.abc import Callable
from pathlib import Path
import sqlite3

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er

from ...common.clock import DAY
from .directory import Directory
from .file import as_archive_errors, migrate, opened, transaction
from .renames import follow_renames

_YEAR_DAYS = 366
# A clock that is years ahead must not empty the archive at a stroke.
_EXPIRY_STEP = 2 * DAY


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


def prepare(
    path: Path, hass: HomeAssistant, years: int, now: float, purged_until: float = 0
) -> Directory:
    """Make the file ready for a copy: follow renames, and let the oldest day go."""
    migrate(path)
    registry = er.async_get(hass)
    with opened(path) as database, transaction(database):
        if years > years_in(database):
            _set_years(database, years)
        directory = Directory(database, registry)
        follow_renames(database, directory)
        cutoff = cutoff_for(years_in(database), now)
        if directory.since is not None and directory.since < cutoff:
            cutoff = min(cutoff, directory.since + _EXPIRY_STEP)
            for entry in directory.entries:
                _erase_before(database, entry.number, cutoff)
            _expire_runs(database, cutoff)
        _drop_empty(database, hass, purged_until)
        return Directory(database, registry)


def _set_years(database: sqlite3.Connection, years: int) -> None:
    database.execute("REPLACE INTO settings VALUES ('keep_years', ?)", (years,))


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
        _set_years(database, years)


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


def _drop_empty(database: sqlite3.Connection, hass: HomeAssistant, purged_until: float) -> None:
    """Forget the removed entities that have nothing left, once the recorder has purged them too."""
    for number, entity_id in database.execute(
        "SELECT entity, entity_id FROM entities WHERE since < ?"
        " AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.entity = entities.entity)"
        " AND NOT EXISTS (SELECT 1 FROM failures WHERE failures.entity = entities.entity)",
        (purged_until,),
    ).fetchall():
        # For one that exists, `since` is what keeps erased rows from coming back.
        if not (hass.states.get(entity_id) or er.async_get(hass).async_is_registered(entity_id)):
            for table in ("texts", "gaps", "entities"):
                database.execute(f"DELETE FROM {table} WHERE entity = ?", (number,))
