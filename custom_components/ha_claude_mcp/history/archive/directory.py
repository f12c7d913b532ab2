"""Which entities the archive holds, and under which ids. It is small, so it stays in memory."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
import sqlite3
from typing import Any

from homeassistant.helpers import entity_registry as er
from homeassistant.util.json import json_loads_array, json_loads_object

from ..records import Attributes, Stretch
from .file import ArchiveError, Fault
from .kept import RUNS, is_kept, keeps_changes


@dataclass(frozen=True)
class Entry:
    """An entity in the archive."""

    number: int
    # When it was last copied. The registry's id stays the same through a rename.
    entity_id: str
    registry_id: str | None
    description: Attributes
    # The archive has followed it over [since, until), except in the gaps.
    since: float
    until: float
    # What the recorder has under its id from before this is another entity's, or incomplete.
    recorded_from: float
    gaps: Sequence[Stretch]

    @cached_property
    def is_power(self) -> bool:
        """Tell whether its rows are the thinned readings of a power."""
        return not keeps_changes(self.entity_id, self.description)

    def answers(self, attribute: str | None) -> bool:
        """Tell whether it holds the entity's state, an attribute, or its RUNS."""
        return attribute == RUNS if self.is_power else is_kept(self.entity_id, attribute)


def read_json(text: str | None) -> Attributes:
    """Read a text of the file."""
    return _parsed(json_loads_object, text) if text else {}


def read_column(text: str) -> list[Any]:
    """Read the values that a statement has gathered."""
    return _parsed(json_loads_array, text)


def _parsed[T](parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except (TypeError, ValueError) as err:
        raise ArchiveError(Fault.DAMAGED, "A text in it cannot be read") from err


class Directory:
    """The entries and Home Assistant's runs, as of one write. Blocks while it is made."""

    def __init__(self, database: sqlite3.Connection, registry: er.EntityRegistry) -> None:
        self._registry = registry
        gaps: defaultdict[int, list[Stretch]] = defaultdict(list)
        for number, start, end in database.execute("SELECT entity, start, end FROM gaps"):
            gaps[number].append(Stretch(start, end))
        rows = database.execute(
            "SELECT entity, entity_id, registry_id, description, since, until, recorded_from"
            " FROM entities"
        )
        self.entries = [
            Entry(
                number,
                entity_id,
                registry_id,
                read_json(text),
                since,
                until,
                recorded,
                gaps[number],
            )
            for number, entity_id, registry_id, text, since, until, recorded in rows
        ]
        self._by_id = {entry.entity_id: entry for entry in self.entries}
        self._by_registry_id = {it.registry_id: it for it in self.entries if it.registry_id}
        self.since = min((entry.since for entry in self.entries), default=None)
        # When each run stopped, if that is known, by its start.
        self.runs: dict[float, float | None] = dict(
            database.execute("SELECT start, stop FROM runs ORDER BY start")
        )

    def find(self, entity_id: str) -> Entry | None:
        """Return the past that goes with an id now, whatever was renamed since the last write."""
        if (entry := self._by_id.get(entity_id)) and self.present_id(entry) == entity_id:
            return entry
        registered = self._registry.entities.get(entity_id)
        return self._by_registry_id.get(registered.id) if registered else None

    @property
    def takeovers(self) -> list[tuple[Entry, Entry]]:
        """Return each entity that has been given the id of a removed one, with that one."""
        pairs = ((entry, self.find(self.present_id(entry))) for entry in self.entries)
        return [(entry, other) for entry, other in pairs if other and other is not entry]

    def present_id(self, entry: Entry) -> str:
        """Return the id that an entry's entity has now."""
        registered = self._registry.entities.get_entry(entry.registry_id or "")
        return registered.entity_id if registered else entry.entity_id
