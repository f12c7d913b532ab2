"""Reads one entity's recorded states: in slices of bounded size, or one row at a time.

The rows before the recorder's first come from the archive, so the two never overlap.
The history API cannot limit most reads or search backwards, and costs far more for each row.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, repeat
import math
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, func, or_, select

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT

from ...common.internals import Feature, core_imports, internals
from ...home.conditions import GAP_STATES
from ...home.units import names_other_unit
from ..archive.directory import Entry
from ..archive.reader import ArchiveReader
from ..records import FAR_FUTURE, Attributes, Batch, Row, RowFilter, Since, Stretch, merged
from ..window import TICK, on_tick, tick_after, tick_at_or_before
from .database import fetch_columns, oldest_state_time, read_metadata_ids, unrecorded_among
from .executor import Budget
from .runs import RESTART_SECONDS, Runs

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder.db_schema import (
        SHARED_ATTR_OR_LEGACY_ATTRIBUTES,
        StateAttributes,
        States,
    )
    from homeassistant.components.recorder.models.state_attributes import (
        decode_attributes_from_source,
    )


FIRST_SLICE_ROWS = 600
# Larger slices age into the collector's oldest generation, whose collection stops every thread.
SLICE_ROWS = 2000
# A row's attributes can take 16 kB as text, and seven times that once read.
UPDATE_SLICE_ROWS = 150
_SAMPLE_ROWS = 60
GAPS = sorted(GAP_STATES)


class TimedState(NamedTuple):
    """A recorded state, and when its row was written."""

    time: float
    state: str


@dataclass(slots=True, kw_only=True)
class Head:
    """The first rows of an entity's window, which were read together with other entities'."""

    # The recorder's number for the entity.
    number: int
    start: float
    end: float
    rows: Batch
    # Where the rows begin that were not read.
    rest_from: float
    # If so, these are all rows. If not, they are the changes of state.
    has_attributes: bool
    # The row in force before them, if that has been looked for.
    is_opening_known: bool = False
    opening: Row | None = None
    # The recorder's ids of the opening row's attributes, and of each change's.
    opening_attributes_id: int | None = None
    attributes_ids: Sequence[int | None] = ()


class StatesReader:
    """Reads one entity for one query. Blocks, so it belongs on a database worker."""

    def __init__(
        self,
        budget: Budget,
        entity_id: str,
        *,
        attribute: str | None = None,
        slice_rows: int = 0,
        head: Head | None = None,
    ) -> None:
        """With the `attribute` that is wanted, the archive is read only if it keeps that."""
        self._budget = budget
        self.entity_id = entity_id
        self._slice_rows = slice_rows or SLICE_ROWS
        self._archive = ArchiveReader.of(budget)
        self._archived: Entry | None = self._archive.entry(entity_id, attribute)
        # From when an archived entity is read from the recorder. 0 if that is empty.
        oldest = (oldest_state_time(budget.hass) or 0) if self._archived else 0
        self._recorder_from = max(oldest, self._archived.recorded_from if self._archived else 0)
        # The recorder is known to have a row from before this.
        self._recorded_by = math.inf
        if head and head.opening and self._recorder_from == oldest:
            self._recorded_by = head.start
        if head:
            self._metadata_id = head.number
        self._head = head = head if head and not self._reaches_archive(head.start) else None
        # The summary and the rows begin with the same three reads.
        self._before: dict[float, Row | None] = {}
        self._first_slice: tuple[float, float, Batch, float] | None = None
        self._in_one_unit: set[tuple[float, float, str]] = set()
        # By the end of a stretch whose changes have all been read.
        self._last_states: dict[float, str] = {}
        if head:
            if head.is_opening_known:
                self._before[head.start] = head.opening
            if not head.has_attributes:
                self._first_slice = (head.start, head.end, head.rows, head.rest_from)

    @property
    def oldest(self) -> float:
        """Return a moment before which the entity's changes are not kept."""
        return self._archived.since if self._archived else oldest_state_time(self._budget.hass) or 0

    @property
    def is_archived(self) -> bool:
        """Tell whether the archive keeps what is read."""
        return self._archived is not None

    def is_only_archived(self, moment: float) -> bool:
        """Tell whether the recorder has purged a moment, and the archive stands in for it."""
        return self.is_archived and moment < (self._recorder_from or math.inf)

    def first_time(self, first_under_id: float) -> float:
        """Return when its rows begin, or FAR_FUTURE, given when the recorder's under its id do."""
        if first_under_id >= self._recorder_from:
            # That spares a query.
            self.seam = first_under_id
        older = self._archived and self._archive.rows(self._archived, RowFilter(end=self.seam))
        return older.times[0] if older and older.times else self.seam

    def _reaches_archive(self, start: float) -> bool:
        """Tell whether the recorder lacks the row before a moment, which the archive may have."""
        if self._archived is None or start >= self._recorded_by:
            return False
        return start < self._recorder_from or start <= self.seam

    def unarchived(self, start: float, end: float) -> list[Stretch]:
        """Return the parts of [start, end) whose changes were purged, and never archived."""
        if not (self._archived and self._reaches_archive(start)):
            return []
        found = []
        for gap in self._archive.gaps(self.entity_id, self._archived):
            if gap.start < min(end, self.seam):
                # The state is not known again until the next row.
                following = self.first(min(gap.end, self.seam), FAR_FUTURE)
                found.append(Stretch(gap.start, following.time if following else math.inf))
        parts = (gap.within(start, end) for gap in merged(found))
        return [part for part in parts if part.seconds > 0]

    def missed_until(self, start: float, end: float) -> float:
        """Return when the last of those parts ends, or 0 if there is none."""
        return max((gap.end for gap in self.unarchived(start, end)), default=0)

    def before(self, moment: float) -> Row | None:
        """Return the row in force just before a moment."""
        if moment not in self._before:
            batch = self._batch(RowFilter(end=on_tick(moment), newest_first=True, attributes=True))
            self._before[moment] = (
                Row(batch.states[0], batch.attributes[0]) if batch.times else None
            )
        return self._before[moment]

    def at(self, moment: float) -> Row | None:
        """Return the row in force at a moment."""
        return self.before(tick_after(moment))

    def has_other_unit(self, batch: Batch, unit: str | None) -> bool:
        """Tell whether any row of a batch is in another unit.

        The values cannot tell: a kettle rests at 0 in both W and kW, and 2 kW lies among its watts.
        """
        if not (batch.times and unit):
            return False
        if not (attributes := batch.attributes or self._shared_attributes(batch)):
            attributes = self._attributes_with_units(batch.times[0], batch.times[-1], unit)
        return any(names_other_unit(item, unit) for item in attributes)

    def _attributes_with_units(self, first: float, last: float, unit: str) -> list[Attributes]:
        """Return some attributes of [first, last] that may name another unit."""
        if (first, last, unit) in self._in_one_unit:
            return []
        bounds, own = {"first": first, "last": last}, f'"{ATTR_UNIT_OF_MEASUREMENT}":"{unit}"'
        (texts,) = fetch_columns(
            self._budget, _attributes_without(), id=self._metadata_id, own=own, **bounds
        )
        attributes = decode_attributes(texts)
        if self._archived and self._reaches_archive(first):
            attributes += self._archive.attributes_within(self._archived, **bounds)
        if not attributes:
            self._in_one_unit.add((first, last, unit))
        return attributes

    def _shared_attributes(self, batch: Batch) -> list[Attributes]:
        """Return the opening row's attributes, if all of a batch is known to have them."""
        head = self._head
        if head is None or head.rows is not batch or head.opening is None:
            return []
        is_shared = set(head.attributes_ids) == {head.opening_attributes_id}
        return [head.opening.attributes] if is_shared else []

    def assume(self, moment: float, row: Row) -> None:
        """Take a row as the one in force at a moment, where the recorder has purged it."""
        self._before[moment] = row

    def known_from(self, start: float, end: float) -> float | None:
        """Return the first moment of [start, end) at which the state is known."""
        first, _ = self.first_changes(start, end)
        if self.before(start):
            return start
        high = tick_at_or_before(first.times[0]) if first.times else end
        # The oldest row that was kept may have changed only attributes.
        if earlier := self.first(start, high):
            return tick_after(earlier.time)
        return high if first.times else None

    def first_changes(self, start: float, end: float) -> tuple[Batch, float]:
        """Return the first few changes of [start, end), and where the rest begin."""
        if not self._first_slice or self._first_slice[:2] != (start, end):
            rows = min(FIRST_SLICE_ROWS, self._slice_rows)
            self._first_slice = (start, end, *self._slice(start, end, rows))
        return self._first_slice[2:]

    def changes(self, start: float, end: float) -> Iterator[Batch]:
        """Yield the rows of [start, end) in which the state changed, without attributes."""
        first, start = self.first_changes(start, end)
        last_state = None
        for batch in chain([first], self._slices(start, end, self._slice_rows)):
            if batch.times:
                last_state = batch.states[-1]
                yield batch
        if last_state is not None:
            self._last_states[end] = last_state

    def state_before(self, moment: float) -> str | None:
        """Return the state in force just before a moment."""
        if moment in self._last_states:
            return self._last_states[moment]
        row = self.before(moment)
        return row.state if row else None

    def updates(self, start: float, end: float) -> Iterator[Batch]:
        """Yield every row of [start, end), with attributes."""
        if (head := self._head) and head.has_attributes and (head.start, head.end) == (start, end):
            yield head.rows
            start = head.rest_from
        yield from self._slices(start, end, UPDATE_SLICE_ROWS, attributes=True)

    def convertible(
        self, unit: str | None, start: float, end: float, *, attributes: bool = False
    ) -> Iterator[Batch]:
        """Yield the changes, or every row with its attributes if asked or after another unit."""
        opening = self.before(start) if unit and not attributes else None
        if attributes or (opening and names_other_unit(opening.attributes, unit)):
            yield from self.updates(start, end)
            return
        unread_from = start
        for batch in self.changes(start, end):
            if self.has_other_unit(batch, unit):
                # The unit may have changed before the batch, in a row that kept the state.
                yield from self.updates(unread_from, end)
                return
            yield batch
            unread_from = math.nextafter(batch.times[-1], math.inf)

    def rows(self, start: float, end: float, *, attributes: bool) -> Iterator[tuple[float, Row]]:
        """Yield every row with its attributes, or else only the changes, each with its time."""
        for batch in self.updates(start, end) if attributes else self.changes(start, end):
            rows = map(Row, batch.states, batch.attributes or repeat({}), strict=False)
            yield from zip(batch.times, rows, strict=True)

    def around(self, batch: Batch, count: int, *, attributes: bool) -> tuple[Batch, Batch]:
        """Return about so many rows from before a batch, and from after it."""
        count = min(count, UPDATE_SLICE_ROWS) if attributes else count
        end = tick_at_or_before(batch.times[0])
        some = RowFilter(limit=count, only_changes=not attributes, attributes=attributes)
        found = self._batch(some._replace(end=end, newest_first=True))
        earlier = Batch(found.times[::-1], found.states[::-1], found.attributes[::-1])
        return earlier, self._batch(some._replace(start=tick_after(batch.times[-1])))

    def estimate_changes(self, start: float, end: float) -> float:
        """Estimate the number of changes in [start, end) from its first and two more samples."""
        batch, reached = self.first_changes(start, end)
        rates = [len(batch.times) / max(reached - start, TICK)]
        for share in (0.4, 0.8):
            low = on_tick(start + (end - start) * share)
            batch, reached = self._slice(low, end, _SAMPLE_ROWS)
            rates.append(len(batch.times) / max(reached - low, TICK))
        return median(rates) * (end - start)

    def first(self, start: float, end: float) -> TimedState | None:
        """Return the first row of [start, end)."""
        return self._find(RowFilter(start, min(end, FAR_FUTURE)))

    def is_change(self, moment: float) -> bool:
        """Tell whether the row of a moment changed the state, and not only attributes."""
        wanted = RowFilter(tick_at_or_before(moment), tick_after(moment), only_changes=True)
        return self._find(wanted) is not None

    def last(self, before: float = FAR_FUTURE) -> TimedState | None:
        """Return the last row before a moment."""
        return self._find(RowFilter(end=before, newest_first=True))

    def last_valid_row(self, before: float) -> Row | None:
        """Return the last row before a moment in which the entity had a value."""
        found = self._last_valid(before)
        return self.at(found.time) if found else None

    def first_valid(self, start: float) -> TimedState | None:
        """Return the first row from a moment on in which the entity has a value."""
        return self._find(RowFilter(start, not_in=GAPS))

    def has_value_within(self, start: float, end: float) -> bool:
        """Tell whether the entity reported a value in [start, end)."""
        return self._find(RowFilter(start, end, newest_first=True, not_in=GAPS)) is not None

    def since(self, moment: float) -> Since | None:
        """Return the state just before a moment, and when it began.

        A valid state lasts through restarts and drop-outs, and a gap through restarts.
        """
        if (last := self.last(moment)) is None:
            return None
        wanted = RowFilter(end=moment)
        if last.state in GAP_STATES:
            other = self._last_report(moment)
        else:
            other = self._find(wanted._replace(newest_first=True, not_in=[*GAPS, last.state]))
            wanted = wanted._replace(state=last.state)
        start = math.nextafter(other.time, math.inf) if other else 0
        # Where the archive missed some time, it may have been in any state.
        missed_until = self.missed_until(start, moment)
        first = self._find(wanted._replace(start=max(start, missed_until)))
        time = first.time if first else max(last.time, missed_until)
        return Since(state=last.state, time=time, may_be_earlier=not other or bool(missed_until))

    def _last_report(self, before: float) -> TimedState | None:
        """Return the last valid row, other than an old value that a restart briefly restored."""
        report = self._last_valid(before)
        while report and (restart := Runs.of(self._budget).restart_before(report.time)):
            earlier = self._last_valid(restart)
            if not earlier or earlier.state != report.state:
                break
            was_in_gap = self.last(restart) != earlier
            then = self.last(min(before, restart + RESTART_SECONDS))
            if not was_in_gap or then == report:
                break
            report = earlier
        return report

    def _last_valid(self, before: float) -> TimedState | None:
        return self._find(RowFilter(end=before, newest_first=True, not_in=GAPS))

    def latest_changes(self, start: float, end: float, most: int) -> Batch:
        """Return the last so many changes of [start, end), newest first."""
        return self._batch(RowFilter(start, end, most, newest_first=True, only_changes=True))

    def _find(self, wanted: RowFilter) -> TimedState | None:
        batch = self._batch(wanted)
        return TimedState(batch.times[0], batch.states[0]) if batch.times else None

    def _slices(
        self, start: float, end: float, limit: int, *, attributes: bool = False
    ) -> Iterator[Batch]:
        while start < end:
            batch, start = self._slice(start, end, limit, attributes=attributes)
            if batch.times:
                yield batch

    def _slice(
        self, start: float, end: float, limit: int, *, attributes: bool = False
    ) -> tuple[Batch, float]:
        """Read at most about so many rows, and return where the rest begin."""
        batch = self._batch(
            RowFilter(
                start, on_tick(end), limit, only_changes=not attributes, attributes=attributes
            )
        )
        if len(batch.times) < limit:
            return batch, end
        return whole_moments(batch) or self._slice(start, end, limit * 2, attributes=attributes)

    @cached_property
    def _metadata_id(self) -> int | None:
        return read_metadata_ids(self._budget, [self.entity_id]).get(self.entity_id)

    @cached_property
    def seam(self) -> float:
        """Return the time of the entity's first row in the recorder, or FAR_FUTURE."""
        return next(iter(self._recorded(RowFilter()).times), FAR_FUTURE)

    def _batch(self, wanted: RowFilter) -> Batch:
        """Return the recorder's rows, and the archive's from before the first of those."""
        if (entry := self._archived) is None:
            return self._recorded(wanted)
        purged_until = self._recorder_from
        if wanted.start < purged_until and not wanted.newest_first:
            end = min(wanted.end, purged_until)
            older = self._archive.rows(entry, wanted._replace(end=end))
            room = wanted.limit - len(older.times)
            has_more = room and end < wanted.end
            return (
                older + self._batch(wanted._replace(start=end, limit=room)) if has_more else older
            )
        newer = self._recorded(wanted) if wanted.end > purged_until else Batch([], [], [])
        room = wanted.limit - (len(newer.times) if wanted.newest_first else 0)
        if not room or wanted.start >= self._recorded_by:
            return newer
        end = min(newer.times[0], newer.times[-1]) if newer.times else wanted.end
        older = self._archive.rows(entry, wanted._replace(end=end, limit=room))
        return newer + older if wanted.newest_first else (older + newer).part(0, wanted.limit)

    def _recorded(self, wanted: RowFilter) -> Batch:
        if self._metadata_id is None:
            return Batch([], [], [])
        if self._archived:
            wanted = wanted._replace(start=max(wanted.start, self._recorder_from))
        query, values = select_rows(*wanted.shape), wanted._asdict()
        return to_batch(*fetch_columns(self._budget, query, id=self._metadata_id, **values))


def read_last_values(budget: Budget, before: Mapping[str, float]) -> dict[str, Row]:
    """Return the last valid row that each entity had before its time, if it is still recorded."""
    recorded = before.keys() - unrecorded_among(budget, before)
    rows = {key: StatesReader(budget, key).last_valid_row(before[key]) for key in sorted(recorded)}
    return {entity_id: row for entity_id, row in rows.items() if row}


def to_batch(times: list[float], states: list[Any], texts: Sequence[str | None] = ()) -> Batch:
    """Make a batch of a query's columns. A row that marks an entity's removal has no state."""
    if not all(states):
        states = [state or "" for state in states]
    return Batch(times, states, decode_attributes(texts) if texts else [])


def whole_moments(batch: Batch) -> tuple[Batch, float] | None:
    """Cut a full slice before its last moment, of which the limit may have left rows out.

    Returns the slice and where the rest begin, or None if all its rows are of that one moment.
    """
    last = bisect_left(batch.times, batch.times[-1])
    return (batch.part(0, last), batch.times[-1]) if last else None


@internals(Feature.HISTORY)
def decode_attributes(texts: Iterable[str | None]) -> list[Attributes]:
    """Return the attributes of some rows, reading each distinct text once."""
    known: dict[str, dict[str, Any]] = {}
    return [decode_attributes_from_source(text, known) for text in texts]


@internals(Feature.HISTORY)
def rows_in_window(attributes: bool) -> Select[Any]:
    """Select the time and state of each change, or of each row with its attributes as text."""
    return (
        with_attributes(_rows_in_window()) if attributes else _rows_in_window().where(is_change())
    )


@internals(Feature.HISTORY)
def _rows_in_window() -> Select[Any]:
    time = States.last_updated_ts
    return select(time, States.state).where(time >= bindparam("start"), time < bindparam("end"))


@internals(Feature.HISTORY)
def is_change() -> ColumnElement[bool]:
    """Return the test for a row that changed the state, and not only attributes."""
    return or_(States.last_changed_ts.is_(None), States.last_changed_ts == States.last_updated_ts)


@internals(Feature.HISTORY)
def with_attributes(query: Select[Any]) -> Select[Any]:
    """Add the attributes as text to a statement's columns."""
    return query.add_columns(SHARED_ATTR_OR_LEGACY_ATTRIBUTES).outerjoin(
        StateAttributes, States.attributes_id == StateAttributes.attributes_id
    )


@cache
@internals(Feature.HISTORY)
def _attributes_without() -> Select[Any]:
    """Select a few of a stretch's attributes that have a unit, and lack the text `own`."""
    time, text = States.last_updated_ts, StateAttributes.shared_attrs
    rows = select(States.attributes_id).where(
        States.metadata_id == bindparam("id"), time.between(bindparam("first"), bindparam("last"))
    )
    used = rows.distinct().subquery()
    # LIKE would take the unit `%` for a wildcard, and mW for MW.
    lacks_own = func.replace(text, bindparam("own"), "") == text
    return (
        select(text)
        .join_from(used, StateAttributes, used.c.attributes_id == StateAttributes.attributes_id)
        .where(text.contains(ATTR_UNIT_OF_MEASUREMENT), lacks_own)
        .limit(_SAMPLE_ROWS)
    )


@cache
@internals(Feature.HISTORY)
def select_rows(
    newest_first: bool, only_changes: bool, attributes: bool, has_state: bool, unwanted: int
) -> Select[Any]:
    """Select the rows of the entity `id`, for a `RowFilter` of this shape."""
    query = _rows_in_window().where(States.metadata_id == bindparam("id"))
    if only_changes:
        query = query.where(is_change())
    if has_state:
        query = query.where(States.state == bindparam("state"))
    if unwanted:
        query = query.where(States.state.not_in(bindparam("not_in", expanding=True)))
    order = States.last_updated_ts, States.state_id
    query = query.order_by(*(column.desc() if newest_first else column for column in order))
    return (with_attributes(query) if attributes else query).limit(bindparam("limit"))
