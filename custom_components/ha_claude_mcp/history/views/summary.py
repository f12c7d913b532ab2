"""`view=summary`: each entity's figures, and its rows or buckets in the room that is left.

It pages in two dimensions, by entity and within one entity's rows, so it has a pager of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
import math

from ...common.errors import RefusedError
from ...common.replies import MAX_REPLY_CHARACTERS, Reply, count_fitting, size_of
from ...common.text import Text
from ..aggregate.periods import CALENDAR_SECONDS, HABIT_LABELS
from ..caveats import Caveat, SharedNotes, shortened, shown_name
from ..compare.difference import compared_figures
from ..daily.projection import with_projection
from ..daily.relation import relation_of
from ..figures import figures_of, main_paths, written
from ..models import Comparison, EntityHistory, MeasurementSummary, Query, Series, Target
from ..problems import Problem
from ..rank.lineup import Lineup, line_up
from ..reader import HistoryReader
from ..recorder.executor import RECORDER_BEHIND
from .base import (
    MORE,
    STRETCH_ARGUMENTS,
    WINDOW_ARGUMENTS,
    View,
    format_problem,
    selection_notes,
    window_head,
)
from .details import BEGINNING, Place, Table, bucket_table, length_notes, row_table
from .ranked_buckets import rank_buckets

# For the notes on buckets and paging, which are written after the room is shared out.
_CLOSING_NOTES_ROOM = 480
_ENTRIES_PER_LOOK = 4
_MOST_MEMBERS = 12
_SHORT_SUMMARY_SIZE = 240
# One row or one bucket takes more than this, with the keys around it.
_LEAST_DETAILS_SIZE = 50
_NO_ROOM = "Rows and buckets did not fit; period pages through them."

# A bucket's start alone takes this many characters.
_LEAST_BUCKET_SIZE = 30

# An entity's own summary can take a third of a reply, and both must fit on one page.
_MOST_COMPARED_CHARACTERS = 4000


class SummaryView(View):
    """How much, how long and how often."""

    name = "summary"
    arguments = (
        *(*WINDOW_ARGUMENTS, *STRETCH_ARGUMENTS, "attribute", "above", "below", "only_if"),
        *("period", "minimal_response", "significant_changes_only", "chart", "compare"),
        *("group_by", "against"),
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Position:
    """Where a page begins."""

    # The `checksum` of an entity's id, which keeps cursors short. Zero is the first entity.
    entity: int = 0
    place: Place = BEGINNING
    # How many entities, from that one on, have had their summary on an earlier page.
    summarised: int = 0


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
    ranked = rank_buckets(reader, limit)
    lineup = ranked.lineup if ranked else line_up(reader, limit)
    items = _items_from(lineup, position)
    notes = [*notes, *lineup.notes]
    if reader.is_recorder_behind:
        notes = [*notes, RECORDER_BEHIND]
    room -= size_of(notes)
    if not position.summarised and _summaries_may_fill(reader, lineup, room):
        builder = _PageBuilder(reader, lineup, room, is_brief=True)
        builder.summarise(items)
        # The last page of many entities is like the others, though it has room.
        if builder.is_full or position.entity:
            return builder.finish(opening_notes=notes)
        # They left room for rows or buckets after all.
        reader = reader.asking(reader.query)
    builder = _PageBuilder(
        reader, lineup, room, ranked=ranked.from_place(position.place) if ranked else None
    )
    if position.summarised:
        builder.continue_details(items, position)
    else:
        builder.summarise(items)
    return builder.finish(opening_notes=notes)


def _summaries_may_fill(reader: HistoryReader, lineup: Lineup, room: int) -> bool:
    """Tell whether period=auto will probably find no room for rows or buckets."""
    count = sum(isinstance(item, Target) for item in lineup.items)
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
        if reader.query.only_if:
            reply["only_if_seconds"] = round(reader.only_if.seconds)
        notes += reader.only_if.caveats
    return reply | {"entities": {}, "problems": {}, "notes": notes}


class _PageBuilder:
    """Fills a page with entities, keeping count of the room that is left."""

    def __init__(
        self,
        reader: HistoryReader,
        lineup: Lineup,
        room: int,
        *,
        is_brief: bool = False,
        ranked: Table | None = None,
    ) -> None:
        # A brief page prepares no rows or buckets.
        self._is_brief = is_brief
        if is_brief:
            reader.min_bucket_seconds = math.inf
        self._lineup = lineup
        # The buckets of the one entity, if they are ranked.
        self._ranked = ranked
        self._marks = lineup.marks()
        self._reader = reader
        self._query = reader.query
        self._reply = _empty_reply(reader, lineup)
        self._room = room - size_of(self._reply) - _CLOSING_NOTES_ROOM
        self._entries: list[Entry] = []
        self._notes = SharedNotes()
        self._next: Position | None = None
        self._entities_follow = False

    @property
    def is_full(self) -> bool:
        """Tell whether the summaries leave no entity room for a row or a bucket."""
        return self._room < len(self._entries) * _LEAST_DETAILS_SIZE

    def summarise(self, items: list[Target | Problem]) -> None:
        """Give as many summaries as fit, and then rows or buckets in the room that is left."""
        ids = self._add_summaries(items)
        if self._is_brief and self._entries:
            self._reply["notes"].append(_NO_ROOM)
            return
        if self._query.period == "auto":
            notes = _add_fitting_details(self._entries, self._query, self._room)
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
        whole_room = self._room
        unread = (item for item in items if item.id not in self._lineup.histories)
        self._reader.expect(item for item in unread if isinstance(item, Target))
        for index, item in enumerate(items):
            if index:
                # To judge by those so far, this many more fit, and one is read that does not.
                fitting = max(0, self._room) * index // (whole_room - self._room)
                self._reader.ahead.most = fitting + 2
            result = self._lineup.histories.get(item.id) or self._reader.read(item)
            part = result if isinstance(result, Problem) else self._whole_entry(item, result)
            if not self._add(part, forced=index == 0):
                self._next = Position(entity=self._marks[item.id])
                later = map(self._reader.read, items[index:])
                self._entities_follow = not self._entries and any(
                    isinstance(other, EntityHistory) for other in later
                )
                break
            ids.append(item.id)
        return ids

    def _whole_entry(self, item: Target | Problem, history: EntityHistory) -> Entry:
        """Return an entity's summary, with what is worked out only for those that are shown."""
        assert isinstance(item, Target)
        more = dict(self._lineup.places.get(item.id, {}))
        if self._query.future_end:
            history = with_projection(self._reader, item, history)
        if self._query.against:
            more["relation"] = relation_of(self._reader, item, history)
        entry = self._summary_entry(history)
        entry.body.update(more)
        return entry

    def _summary_entry(self, history: EntityHistory) -> Entry:
        if self._query.period != "auto":
            return _first_entry(history, self._query)
        if self._is_brief:
            first_rows = [] if _plainly_varies(history) else list(islice(history.rows or (), 2))
            if len(first_rows) == 1 and first_rows[0].is_initial:
                _note_no_changes(history, self._query)
            return _first_entry(replace(history, rows=None), self._query)
        # Each look goes through all entries, so it is not made for every one.
        if len(self._entries) % _ENTRIES_PER_LOOK == 0:
            self._reader.min_bucket_seconds = _shortest_bucket_seconds(self._entries, self._room)
        # Rows are shown only if everyone's fit, or their own fit in an equal share of the room.
        taken = sum(entry.rows.size for entry in self._entries if entry.rows)
        rows_room = max(self._room - taken, self._room // (len(self._entries) + 1))
        return _first_entry(history, self._query, rows_room)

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
            entry = _details_entry(result, self._query, start)
            rest = self._add_details(entry) if self._add(entry, forced=index == 0) else BEGINNING
            if rest:
                self._next = Position(entity=self._marks[entry.id], place=rest, summarised=left)
                return

    def finish(self, *, opening_notes: list[str]) -> Page:
        """Write the notes, and return the page."""
        reply = self._reply
        reply["notes"] = opening_notes + reply["notes"]
        if not self._ranked:
            reply["notes"] += length_notes(reply["entities"].values())
        reply["notes"] += self._notes.written(among=len(reply["entities"]) + len(reply["problems"]))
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
        self._notes.add(part.id, notes)
        if isinstance(part, Entry):
            self._entries.append(part)
        return True

    def _note_size(self, note: str, entity_id: str) -> int:
        """Return what a note adds. Entities that have the same note share its text."""
        text_size = 0 if note in self._notes.ids_by_note else size_of(note) + 1
        return len(f"{entity_id}, ") + text_size

    def _add_details(self, entry: Entry) -> Place | None:
        size, rest = _fit_details(
            entry, self._ranked or _details_of(entry, self._query), self._room
        )
        self._room -= size
        return rest


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """An entity's part of a reply, before rows or buckets are added to its body."""

    history: EntityHistory
    body: Reply
    notes: list[str]
    rows: Table | None

    @property
    def id(self) -> str:
        """Return the entity's id."""
        return self.history.id


def _first_entry(
    history: EntityHistory, query: Query, rows_room: int = MAX_REPLY_CHARACTERS
) -> Entry:
    """Return an entity's first entry, which has its summary."""
    entry = _details_entry(history, query, BEGINNING, rows_room)
    if history.coverage.start > query.window.start:
        entry.body["covered_from"] = query.window.iso(history.coverage.start)
    if history.members:
        entry.body["members"] = history.members[:_MOST_MEMBERS]
        if len(history.members) > _MOST_MEMBERS:
            entry.body["member_count"] = len(history.members)
    entry.body["summary"] = written(figures_of(history), query.window)
    if history.parts:
        entry.body["parts"] = {part.id: _main_figures(part, query) for part in history.parts}
    if entry.rows and len(entry.rows.rows) == 1 and "initial" in entry.rows.rows[0]:
        _note_no_changes(history, query)
    entry.notes.extend(history.caveats)
    if history.compared:
        entry.body["compared"] = compared = _compared(history, history.compared, query)
        entry.notes.extend([*history.compared.notes, *_make_room(compared)])
    return entry


def _main_figures(history: EntityHistory, query: Query) -> Reply:
    """Return what a member of a group of unlike things shows of its own."""
    wanted = (*main_paths(history), ("energy_kwh",))
    figures = {path: result for path, result in figures_of(history).items() if path in wanted}
    unit = {"unit": shortened(history.unit, 40)} if history.unit else {}
    return unit | written(figures, query.window)


def _plainly_varies(history: EntityHistory) -> bool:
    """Tell whether the summary shows a change, so that the rows need no look for one."""
    summary = history.series.summary if history.series else None
    return isinstance(summary, MeasurementSummary) and summary.min != summary.max


def _note_no_changes(history: EntityHistory, query: Query) -> None:
    of_what = "this attribute" if query.attribute or history.reading else "state"
    history.caveats.add(Caveat.NO_CHANGES, f"No changes of {of_what} in this window.")


def _details_entry(
    history: EntityHistory, query: Query, start: Place, rows_room: int = MAX_REPLY_CHARACTERS
) -> Entry:
    """Return an entry for only rows or buckets, which were read from a place on."""
    body: Reply = {"name": shown_name(history.name)}
    if history.reading:
        body["attribute"] = history.reading
    if history.unit:
        body["unit"] = shortened(history.unit, 40)
    if history.series:
        body["source"] = history.coverage.source
    rows = None if history.rows is None else row_table(history.rows, query.window, start, rows_room)
    notes = []
    if rows and query.only_if:
        notes.append("only_if does not filter the rows under states.")
    if rows and rows.has_dropped_attributes:
        notes.append("The largest attributes were left out of rows that were too long.")
    # The stream of rows holds a slice of the database, so it is not kept.
    kept = history if history.rows is None else replace(history, rows=None)
    return Entry(history=kept, body=body, notes=notes, rows=rows)


def _compared(history: EntityHistory, comparison: Comparison, query: Query) -> Reply:
    """Return what stands under `compared`."""
    window, figures = comparison.window, compared_figures(history)
    body: Reply = {"start_time": window.iso(window.start), "end_time": window.iso(window.end)}
    if comparison.history is None:
        return body | {"summary": None, "difference": None}
    if comparison.basis.is_typical:
        body["count"] = len(comparison.samples)
        body["summary"] = written(figures.earlier, window)
        body["usual_range"] = written(figures.usual_range, window)
    else:
        [sample] = comparison.samples
        if sample.known_from > window.start:
            body["covered_from"] = window.iso(sample.known_from)
        if sample.only_if and query.only_if:
            body["only_if_seconds"] = round(sample.only_if.seconds)
        body["summary"] = written(figures.earlier, window)
    body["difference"] = written(figures.difference, window) or None
    return body if figures.percent is None else body | {"percent": figures.percent}


def _make_room(compared: Reply) -> Iterator[str]:
    """Take the largest parts out of a `compared` that is too long, and say so."""
    for key in ("attributes", "states"):
        parts = [part for part in compared.values() if isinstance(part, dict) and key in part]
        if parts and size_of(compared) > _MOST_COMPARED_CHARACTERS:
            for part in parts:
                del part[key]
            yield f"compared has no room for {key}. Ask about that window by itself."


def _details_of(entry: Entry, query: Query) -> Table | None:
    series = entry.history.series
    return bucket_table(entry.history, query) if series and series.buckets else entry.rows


def _fit_details(entry: Entry, table: Table | None, room: int) -> tuple[int, Place | None]:
    """Add the rows or buckets that fit. Returns their size, and where the rest begin."""
    if table is None:
        return 0, None
    count = count_fitting(table.rows, room - size_of(table.details(0)))
    if table.period in HABIT_LABELS and count < len(table.rows):
        return 0, BEGINNING  # A habit's buckets cannot be split.
    if table.rows and not count:
        return 0, table.places[0]
    details = table.details(count)
    size = size_of(details)
    if size > room and not table.rows:
        return 0, BEGINNING
    entry.body.update(details)
    return size, table.places[count] if count < len(table.rows) else table.rest


def _add_fitting_details(entries: list[Entry], query: Query, room: int) -> list[str]:
    """Add every row if they fit; else the finest buckets that do; else nothing. Returns notes."""
    whole = {
        entry.id: entry.rows.details() for entry in entries if entry.rows and not entry.rows.rest
    }
    sizes = {key: size_of(details) for key, details in whole.items()}
    if len(whole) < len(entries) or sum(sizes.values()) > room:
        share = room / len(entries) if entries else 0
        whole = {key: details for key, details in whole.items() if sizes[key] <= share}
    for entry in entries:
        entry.body.update(whole.get(entry.id, {}))
    room -= sum(sizes[key] for key in whole)
    reduced = [entry for entry in entries if entry.id not in whole]
    return _add_finest_buckets(reduced, query, room) if reduced else []


def _shortest_bucket_seconds(entries: list[Entry], room: int) -> int:
    """Return the length below which buckets cannot fit, whatever entries follow these."""
    reduced = [
        entry.history.series
        for entry in entries
        if entry.history.series and (not entry.rows or entry.rows.rest)
    ]
    for seconds in CALENDAR_SECONDS.values():
        count = sum(len(series.buckets[_finest_period(series, seconds)]) for series in reduced)
        if count * _LEAST_BUCKET_SIZE <= room:
            break
    return seconds


def _finest_period(series: Series, seconds: int) -> str:
    return next(name for name in series.buckets if CALENDAR_SECONDS[name] >= seconds)


def _add_finest_buckets(entries: list[Entry], query: Query, room: int) -> list[str]:
    shortest = _shortest_bucket_seconds(entries, room)
    for seconds in (length for length in CALENDAR_SECONDS.values() if length >= shortest):
        if tables := _buckets_if_they_fit(entries, query, seconds=seconds, room=room):
            for entry, table in zip(entries, tables, strict=True):
                entry.body.update(table.details())
            return []
    return [_NO_ROOM]


def _buckets_if_they_fit(
    entries: list[Entry], query: Query, *, seconds: int, room: int
) -> list[Table]:
    """Return each entry's finest buckets of at least this length, or none at all."""
    tables = []
    for entry in entries:
        series = entry.history.series
        assert series
        table = bucket_table(entry.history, query, _finest_period(series, seconds))
        room -= size_of(table.details())
        if room < 0:
            return []
        tables.append(table)
    return tables
