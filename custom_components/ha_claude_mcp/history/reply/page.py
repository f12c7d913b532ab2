"""Fits results into one reply: by buckets and by paging, never by cutting."""

from dataclasses import dataclass

from ...common.errors import RefusedError
from ...common.replies import Reply, size_of
from ...common.text import Text
from ..aggregate.periods import CALENDAR_SECONDS
from ..models import EntityHistory, Target
from ..problems import Problem
from ..reader import HistoryReader
from ..recorder.executor import RECORDER_BEHIND
from .bucket_lengths import length_notes
from .details import add_details, add_fitting_details, shortest_bucket_seconds
from .entries import Entry, details_entry, format_problem, summary_entry
from .notes import selection_notes
from .only_if_notes import only_if_notes
from .position import BEGINNING, Place, Position
from .ranking import Lineup, line_up
from .view_table import MORE, window_head

# For the notes on buckets and paging, which are written after the room is shared out.
_CLOSING_NOTES_ROOM = 480
_ENTRIES_PER_LOOK = 4
_SHORT_SUMMARY_SIZE = 240
# One row or one bucket takes more than this, with the keys around it.
_LEAST_DETAILS_SIZE = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """One reply, the results that it shows, and where the next begins."""

    reply: Reply
    entities: list[EntityHistory]
    next: Position | None
    # This page has only problems, but a later one has more than that.
    entities_follow: bool


def build_page(
    reader: HistoryReader,
    *,
    position: Position,
    room: int,
    notes: list[str],
    limit: int | None = None,
) -> Page:
    """Take results from a reader, from a position on, until so many characters are filled."""
    lineup = line_up(reader, limit)
    items = _items_from(lineup, position)
    notes = [*notes, *lineup.notes]
    if reader.is_recorder_behind:
        notes = [*notes, RECORDER_BEHIND]
    room -= size_of(notes)
    if not position.summarised and _summaries_may_fill(reader, lineup, items, room):
        builder = _PageBuilder(reader, lineup, room, is_brief=True)
        builder.summarise(items)
        if builder.is_full:
            return builder.finish(opening_notes=notes)
        # They left room for rows or buckets after all.
        reader = reader.asking(reader.query)
    builder = _PageBuilder(reader, lineup, room)
    if position.summarised:
        builder.continue_details(items, position)
    else:
        builder.summarise(items)
    return builder.finish(opening_notes=notes)


def _summaries_may_fill(
    reader: HistoryReader, lineup: Lineup, items: list[Target | Problem], room: int
) -> bool:
    """Tell whether period=auto will probably find no room for rows or buckets."""
    count = sum(isinstance(item, Target) for item in items)
    is_crowded = count * (_SHORT_SUMMARY_SIZE + _LEAST_DETAILS_SIZE) > room
    # A ranking has read its entities already.
    return is_crowded and reader.query.period == "auto" and not lineup.is_ranked


def _items_from(lineup: Lineup, position: Position) -> list[Target | Problem]:
    items = lineup.items
    if not position.entity:
        return items
    checksums = list(lineup.marks().values())
    items = items[checksums.index(position.entity) :] if position.entity in checksums else []
    if not items or (position.summarised and isinstance(items[0], Problem)):
        raise RefusedError(Text("cursor.entities_changed"))
    return items


def _empty_reply(reader: HistoryReader, lineup: Lineup) -> Reply:
    window = reader.query.window
    reply = window_head(window) | lineup.head
    notes = list(selection_notes(reader.selection))
    if reader.only_if:
        reply["only_if_seconds"] = round(reader.only_if.seconds)
        notes.append("only_if limits summaries and buckets; rows are not filtered.")
        notes += only_if_notes(reader.only_if, window)
    return reply | {"entities": {}, "problems": {}, "notes": notes}


class _PageBuilder:
    """Fills a page with entities, keeping count of the room that is left."""

    def __init__(
        self, reader: HistoryReader, lineup: Lineup, room: int, *, is_brief: bool = False
    ) -> None:
        # A brief page prepares next to no rows or buckets, so it holds only if it ends up full.
        self._is_brief = is_brief
        if is_brief:
            reader.min_bucket_seconds = CALENDAR_SECONDS["month"]
        self._lineup = lineup
        self._marks = lineup.marks()
        self._reader = reader
        self._query = reader.query
        self._reply = _empty_reply(reader, lineup)
        self._room = room - size_of(self._reply) - _CLOSING_NOTES_ROOM
        self._entries: list[Entry] = []
        self._ids_by_note: dict[str, list[str]] = {}
        self._next: Position | None = None
        self._entities_follow = False

    @property
    def is_full(self) -> bool:
        """Tell whether the summaries leave no entity room for a row or a bucket."""
        return self._room < len(self._entries) * _LEAST_DETAILS_SIZE

    def summarise(self, items: list[Target | Problem]) -> None:
        """Give as many summaries as fit, and then rows or buckets in the room that is left."""
        ids = self._add_summaries(items)
        if self._query.period == "auto":
            notes = add_fitting_details(self._entries, self._query.window, self._room)
            self._reply["notes"] += notes
            return
        for entry in self._entries:
            if rest := self._add_details(entry):
                left = len(ids) - ids.index(entry.id)
                self._next = Position(entity=self._marks[entry.id], place=rest, summarised=left)
                return

    def _add_summaries(self, items: list[Target | Problem]) -> list[str]:
        """Add items until one does not fit. Returns the ids of those that did."""
        ids: list[str] = []
        for index, item in enumerate(items):
            result = self._lineup.histories.get(item.id) or self._reader.read(item)
            part = result if isinstance(result, Problem) else self._summary_entry(result)
            if isinstance(part, Entry):
                part.body.update(self._lineup.places.get(item.id, {}))
            if not self._add(part, forced=index == 0):
                self._next = Position(entity=self._marks[item.id])
                later = map(self._reader.read, items[index:])
                self._entities_follow = not self._entries and any(
                    isinstance(other, EntityHistory) for other in later
                )
                break
            ids.append(item.id)
        return ids

    def _summary_entry(self, history: EntityHistory) -> Entry:
        if self._query.period != "auto":
            return summary_entry(history, self._query)
        if self._is_brief:
            return summary_entry(history, self._query, rows_room=0)
        # Each look goes through all entries, so it is not made for every one.
        if len(self._entries) % _ENTRIES_PER_LOOK == 0:
            self._reader.min_bucket_seconds = shortest_bucket_seconds(self._entries, self._room)
        # Rows are shown only if everyone's fit, or their own fit in an equal share of the room.
        taken = sum(entry.rows.size for entry in self._entries if entry.rows)
        rows_room = max(self._room - taken, self._room // (len(self._entries) + 1))
        return summary_entry(history, self._query, rows_room)

    def continue_details(self, items: list[Target | Problem], position: Position) -> None:
        """Go on with the rows or buckets of entities whose summaries have been given."""
        for index, item in enumerate(items):
            left = position.summarised - index
            if left <= 0:
                self._next = Position(entity=self._marks[item.id])
                return
            start = position.place if index == 0 else BEGINNING
            result = self._reader.read_details(item, start.moment or None)
            if isinstance(result, Problem):
                continue  # It was reported with the summaries.
            entry = details_entry(result, self._query, start)
            rest = self._add_details(entry) if self._add(entry, forced=index == 0) else BEGINNING
            if rest:
                self._next = Position(entity=self._marks[entry.id], place=rest, summarised=left)
                return

    def finish(self, *, opening_notes: list[str]) -> Page:
        """Write the notes, and return the page."""
        reply = self._reply
        reply["notes"] = opening_notes + reply["notes"]
        reply["notes"] += length_notes(reply["entities"].values())
        for note, ids in self._ids_by_note.items():
            is_for_all = len(ids) == len(reply["entities"]) and not reply["problems"]
            reply["notes"].append(note if is_for_all else f"{', '.join(ids)}: {note}")
        if self._next:
            reply["notes"].append(MORE)
        if not reply["problems"]:
            del reply["problems"]
        return Page(
            reply=reply,
            entities=[entry.history for entry in self._entries],
            next=self._next,
            entities_follow=self._entities_follow,
        )

    def _add(self, part: Entry | Problem, *, forced: bool) -> bool:
        """Add an entry or a problem if it fits. A page's first is forced, so that paging ends."""
        if isinstance(part, Problem):
            section, body, notes = "problems", format_problem(part), []
        else:
            section, body, notes = "entities", part.body, part.notes
        size = size_of({part.id: body}) + sum(self._note_size(note, part.id) for note in notes)
        if size > self._room and not forced:
            return False
        self._room -= size
        self._reply[section][part.id] = body
        for note in notes:
            self._ids_by_note.setdefault(note, []).append(part.id)
        if isinstance(part, Entry):
            self._entries.append(part)
        return True

    def _note_size(self, note: str, entity_id: str) -> int:
        """Return what a note adds. Entities that have the same note share its text."""
        text_size = 0 if note in self._ids_by_note else size_of(note) + 1
        return len(f"{entity_id}, ") + text_size

    def _add_details(self, entry: Entry) -> Place | None:
        size, rest = add_details(entry, self._query.window, self._room)
        self._room -= size
        return rest
