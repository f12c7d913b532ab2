"""Reads the archive for one question. Everything here blocks, so it belongs on a worker."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from functools import cache, cached_property
import math
import sqlite3
from typing import Any

from homeassistant.helpers.json import json_dumps
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ...common.clock import DAY
from ...common.errors import quote
from ...common.text import Text
from ...const import DOMAIN
from ..models import Target
from ..recorder.database import (
    complete_from,
    is_recorded,
    keep_days,
    oldest_state_time,
    unrecorded_among,
)
from ..recorder.executor import Budget
from ..records import Attributes, Batch, RowFilter, Stretch
from ..window import TICK
from .archive import Archive
from .directory import Directory, Entry, read_column, read_json
from .file import as_archive_errors, connect
from .kept import is_kept, keeps_changes
from .writer import Failure

_READER: HassKey[ArchiveReader] = HassKey(f"{DOMAIN}.archive_reader")
# Since 2004, a time has no finer fraction of a second. Whole numbers go through JSON exactly.
_TICKS = 2**22
_MOST_FAILURES = 5000
_UNREADABLE = Text("archive.not_read")


class ArchiveReader:
    """With the archive off or unreadable, it holds nothing."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._archive = archive = Archive.of(budget.hass)
        self.is_open = archive.is_readable and budget.with_archive
        # Asked for, and perhaps not yet made.
        self._erasures = archive.erasures
        self.generation = archive.generation if self.is_open else None

    @classmethod
    def of(cls, budget: Budget) -> ArchiveReader:
        """Return the reader that a job's readers share."""
        return budget.shared.get(_READER) or budget.shared.setdefault(_READER, cls(budget))

    @cached_property
    def _database(self) -> sqlite3.Connection:
        return self._budget.resources.enter_context(closing(connect(self._archive.path)))

    @cached_property
    def directory(self) -> Directory | None:
        """Return what the archive holds."""
        with as_archive_errors():
            return self._archive.directory(self._database) if self.is_open else None

    def _fetch(self, statement: str, *values: object) -> list[Any]:
        with as_archive_errors():
            rows = self._database.execute(statement, values).fetchall()
        self._budget.spend(len(rows))
        return rows

    def entry(self, entity_id: str, attribute: str | None = None) -> Entry | None:
        """Return an entity, if its state, that attribute or its RUNS are kept."""
        entry = self.directory and self.directory.find(entity_id)
        if not (entry and entry.answers(attribute)):
            return None
        if any(it.matches(entity_id) and it.before > entry.since for it in self._erasures):
            return None
        # Whoever excludes an entity from the recorder wants no past of it here either.
        return entry if is_recorded(self._budget.hass, entity_id) else None

    def keeps(self, target: Target, attribute: str | None) -> bool:
        """Tell whether an entity's changes will outlast the recorder's purge."""
        attributes = target.state.attributes if target.state else {}
        is_wanted = keeps_changes(target.id, attributes) and is_kept(target.id, attribute)
        return is_wanted and self._archive.is_on

    def advice(self, targets: Iterable[Target], attribute: str | None, start: float) -> list[str]:
        """Say why the archive is of no help, if a question reaches back to purged changes."""
        hass, archive = self._budget.hass, self._archive
        due = dt_util.utcnow().timestamp() - keep_days(hass) * DAY
        if start >= min(due, oldest_state_time(hass) or due):
            return []
        kept = [
            it.id for it in targets if keeps_changes(it.id, it.state.attributes if it.state else {})
        ]
        recorded = set(kept) - set(unrecorded_among(self._budget, kept))
        if not any(is_kept(entity_id, attribute) for entity_id in recorded):
            text = Text("archive.attribute_not_kept", attribute=quote(attribute))
            return [text] if recorded and archive.is_on else []
        if not archive.is_on:
            return [Text("archive.would_help", days=keep_days(hass))]
        return [_UNREADABLE] if not self.is_open and (archive.error or archive.is_readable) else []

    def rows(self, entry: Entry, wanted: RowFilter) -> Batch:
        """Return some of an entity's rows."""
        values = [entry.number, wanted.start, wanted.end, *filter(None, [wanted.state])]
        [columns] = self._fetch(_select_rows(*wanted.shape), *values, *wanted.not_in, wanted.limit)
        ticks, states, *texts = map(read_column, columns)
        self._budget.spend(len(ticks))
        times = [tick / _TICKS for tick in ticks]
        if not texts:
            return Batch(times, states, [])
        known = {text: {**entry.description, **read_json(text)} for text in set(texts[0])}
        return Batch(times, states, [known[text] for text in texts[0]])

    def attributes_within(self, entry: Entry, first: float, last: float) -> list[Attributes]:
        """Return the different attributes that an entity had in [first, last]."""
        rows = self._fetch(
            "SELECT json FROM texts WHERE text_id IN"
            " (SELECT attributes FROM changes WHERE entity = ? AND time BETWEEN ? AND ?)",
            *(entry.number, first, last),
        )
        return [read_json(text) for (text,) in rows]

    def with_rows(self, entity_ids: Collection[str], start: float, end: float) -> set[str]:
        """Return the entities that have rows in [start, end)."""
        ids = {entry.number: key for key in entity_ids if (entry := self.entry(key))}
        if not ids:
            return set()
        rows = self._fetch(
            "SELECT value FROM json_each(?) WHERE EXISTS"
            " (SELECT 1 FROM changes WHERE entity = value AND time >= ? AND time < ?)",
            *(json_dumps(list(ids)), start, end),
        )
        return {ids[number] for (number,) in rows}

    def cause(self, entity_id: str, moment: float) -> Attributes | None:
        """Return the stored cause of a row, which may be empty. None if there is no such row."""
        if (entry := self.entry(entity_id)) is None:
            return None
        # A time that went through a datetime is rounded to a tick.
        rows = self._fetch(
            "SELECT json FROM changes LEFT JOIN texts ON text_id = cause"
            " WHERE changes.entity = ?1 AND time BETWEEN ?2 - ?3 AND ?2 + ?3"
            " ORDER BY abs(time - ?2), place LIMIT 1",
            *(entry.number, moment, TICK),
        )
        return read_json(rows[0][0]) if rows else None

    def gaps(self, entity_id: str, entry: Entry) -> list[Stretch]:
        """Return the times in which the archive missed an entity's changes."""
        missed = missed_since(self._budget, entity_id, entry.until)
        return [*entry.gaps, missed] if missed else list(entry.gaps)

    def failures(self, entity_ids: Collection[str], start: float, end: float) -> Iterator[Failure]:
        """Yield the latest failures of automations and scripts in [start, end)."""
        ids = {entry.number: key for key in entity_ids if (entry := self.entry(key))}
        if not ids:
            return
        for number, time, context_id, text in self._fetch(
            "SELECT failures.entity, time, context_id, json FROM failures"
            " JOIN texts ON text_id = details"
            " WHERE failures.entity IN (SELECT value FROM json_each(?)) AND time >= ? AND time < ?"
            " ORDER BY time DESC LIMIT ?",
            *(json_dumps(list(ids)), start, end, _MOST_FAILURES),
        ):
            details = read_json(text)
            yield Failure(ids[number], time, context_id, details["source"], details["error"])


def missed_since(budget: Budget, entity_id: str, until: float) -> Stretch | None:
    """Return what the recorder has purged since an entity was last copied, if that changed."""
    live = budget.hass.states.get(entity_id)
    if live and live.last_updated_timestamp < until:
        return None
    if until >= (oldest_state_time(budget.hass) or math.inf) or until >= complete_from(budget):
        return None
    return Stretch(until, complete_from(budget))


@cache
def _select_rows(
    newest_first: bool, only_changes: bool, attributes: bool, has_state: bool, unwanted: int
) -> str:
    """Select each column as one JSON array, since the driver's rows take far longer."""
    order = "DESC" if newest_first else "ASC"
    return (
        f"SELECT json_group_array(CAST(time * {_TICKS} AS INTEGER)), json_group_array(state)"
        + ", json_group_array((SELECT json FROM texts WHERE text_id = attributes))" * attributes
        + " FROM (SELECT time, state"
        + ", attributes" * attributes
        + " FROM changes WHERE entity = ? AND time >= ? AND time < ?"
        + " AND is_change" * only_changes
        + " AND state = ?" * has_state
        + " AND state != ?" * unwanted
        + f" ORDER BY time {order}, place {order} LIMIT ?)"
    )
