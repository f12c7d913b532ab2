"""Reads the first rows of many entities in one query, which costs far less than one for each."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import batched
from typing import Any

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import aliased

from ...common.internals import Feature, core_imports, internals
from ..archive.reader import ArchiveReader
from ..records import Row
from ..window import on_tick
from . import states
from .database import IDS_PER_QUERY, fetch, fetch_columns, oldest_state_time, read_metadata_ids
from .executor import Budget
from .states import (
    Head,
    StatesReader,
    decode_attributes,
    rows_in_window,
    to_batch,
    whole_moments,
    with_attributes,
)
from .statistics import Metadata, MetadataById, read_metadata

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder.db_schema import States, StatesMeta

ROWS_PER_QUERY = 6000
# With no other window's rows to hold, a query may be so many times larger.
_ALONE = 3
_ROWS_WITH_ATTRIBUTES = 500
ENTITIES_AHEAD = 64
_METADATA_AHEAD = 64
# A typical day is made of at most 14 earlier ones.
_MOST_WINDOWS = 16


def read_together(
    budget: Budget,
    entity_ids: Iterable[str],
    start: float,
    end: float,
    *,
    attribute: str | None = None,
    attributes: bool = False,
    with_openings: bool = True,
) -> Iterator[StatesReader]:
    """Yield a reader for each entity that has rows in [start, end), with its first rows read."""
    limit = _ROWS_WITH_ATTRIBUTES if attributes else ROWS_PER_QUERY
    reader_of = partial(StatesReader, budget, attribute=attribute)
    is_purged = end <= (oldest_state_time(budget.hass) or 0)
    for some_ids in batched(entity_ids, IDS_PER_QUERY, strict=False):
        archived = ArchiveReader.of(budget).with_rows(some_ids, start, end)
        numbers = {} if is_purged else read_metadata_ids(budget, some_ids)
        pending = {number: key for key, number in numbers.items()}
        while pending:
            heads = _read_heads(budget, pending, start, end, limit=limit, attributes=attributes)
            found = [head for head in heads if head.rows.times or head.rest_from < end]
            if with_openings:
                _add_openings(budget, found, start, attributes=attributes)
            for head in found:
                archived.discard(pending[head.number])
                yield reader_of(pending[head.number], head=head)
            for head in heads:
                del pending[head.number]
        yield from (reader_of(entity_id) for entity_id in some_ids if entity_id in archived)


@dataclass(slots=True)
class _Progress:
    """How far the entities have been asked for in one window, and the heads that wait."""

    place: int | None
    heads: dict[str, Head] = field(default_factory=dict)


class ReadAhead:
    """Reads the entities that will probably be asked for next. Blocks, so use a worker."""

    def __init__(
        self, budget: Budget, entity_ids: Sequence[str], all_metadata: MetadataById | None = None
    ) -> None:
        self._budget = budget
        self._all_metadata = all_metadata
        self._metadata: dict[str, Metadata | None] = {}
        self._windows: dict[tuple[float, float], _Progress] = {}
        self.expect(entity_ids, is_certain=False)

    def expect(self, entity_ids: Sequence[str], *, is_certain: bool = True) -> None:
        """Learn in which order entities will be asked for. If in doubt, the first is read alone."""
        self._first_place = -1 if is_certain else None
        self._entity_ids = entity_ids
        self._places = {entity_id: index for index, entity_id in enumerate(entity_ids)}
        self._windows.clear()
        # A caller that will stop after so many more can say so.
        self.most = ENTITIES_AHEAD

    def head(self, entity_id: str, start: float, end: float) -> Head | None:
        """Return an entity's first rows in [start, end), or None if it is better read alone."""
        if (place := self._places.get(entity_id)) is None:
            return None
        if (start, end) not in self._windows and len(self._windows) >= _MOST_WINDOWS:
            del self._windows[next(iter(self._windows))]
        progress = self._windows.setdefault((start, end), _Progress(self._first_place))
        # A caller that picks entities here and there would use none of those that follow.
        is_in_turn, progress.place = progress.place == place - 1, place
        if is_in_turn and entity_id not in progress.heads:
            group = self._entity_ids[place : place + min(self.most, ENTITIES_AHEAD)]
            progress.heads = self._filled(progress.heads, group, start, end)
        return progress.heads.pop(entity_id, None)

    def _filled(
        self, held: dict[str, Head], group: Sequence[str], start: float, end: float
    ) -> dict[str, Head]:
        """Return the heads of a group: those that are held, and as many more as one query gives."""
        kept = {key: held[key] for key in group if key in held}
        missing = [key for key in group if key not in held]
        limit = ROWS_PER_QUERY * (_ALONE if len(self._windows) == 1 else 1)
        if len(missing) < 2 or sum(len(head.rows.times) for head in kept.values()) > limit:
            return kept
        ids = {number: key for key, number in read_metadata_ids(self._budget, missing).items()}
        heads = _read_heads(self._budget, ids, start, end, limit=limit)
        _add_openings(self._budget, heads, start, attributes=True)
        return kept | {ids[head.number]: head for head in heads}

    def metadata(self, entity_id: str) -> Metadata | None:
        """Return the description of an entity's statistics, if there are any."""
        if self._all_metadata is not None:
            return self._all_metadata.get(entity_id)
        if entity_id not in self._metadata:
            place = self._places.get(entity_id, 0)
            ids = {entity_id, *self._entity_ids[place : place + _METADATA_AHEAD]}
            self._metadata = dict.fromkeys(ids) | read_metadata(self._budget, ids)
        return self._metadata[entity_id]


def _read_heads(
    budget: Budget,
    numbers: Collection[int],
    start: float,
    end: float,
    *,
    limit: int,
    attributes: bool = False,
) -> list[Head]:
    """Return the heads that one query gives. Unless there are no entities, that is at least one."""
    wanted = sorted(numbers)
    statement = _rows_of_many(attributes)
    *columns, attributes_ids, owners = fetch_columns(
        budget, statement, ids=wanted, start=start, end=on_tick(end), limit=limit
    )
    cut_number = owners[-1] if len(owners) == limit else None
    heads = []
    for number in wanted:
        own = slice(bisect_left(owners, number), bisect_right(owners, number))
        batch, rest_from = to_batch(*(column[own] for column in columns)), end
        if number == cut_number:
            # An entity is judged by its first rows, so they must be as many as if it were alone.
            if len(batch.times) < min(limit, states.FIRST_SLICE_ROWS):
                break
            batch, rest_from = whole_moments(batch) or (batch.part(0, 0), start)
        heads.append(
            Head(
                number=number,
                start=start,
                end=end,
                rows=batch,
                rest_from=rest_from,
                has_attributes=attributes,
                attributes_ids=attributes_ids[own],
            )
        )
        if number == cut_number:
            break
    return heads


def _add_openings(budget: Budget, heads: list[Head], start: float, *, attributes: bool) -> None:
    """Give each head the row that was in force before it."""
    if not (by_number := {head.number: head for head in heads}):
        return
    rows = fetch(budget, _last_rows_of_many(attributes), ids=list(by_number), end=on_tick(start))
    for head in heads:
        head.is_opening_known = True
    for number, attributes_id, state, *text in rows:
        head = by_number[number]
        head.opening = Row(state or "", decode_attributes(text)[0] if text else {})
        head.opening_attributes_id = attributes_id if text else None


@cache
@internals(Feature.HISTORY)
def _rows_of_many(attributes: bool) -> Select[Any]:
    # The order is that of the index, so the database sorts nothing and stops at the limit.
    return (
        rows_in_window(attributes)
        .add_columns(States.attributes_id, States.metadata_id)
        .where(States.metadata_id.in_(bindparam("ids", expanding=True)))
        .order_by(States.metadata_id, States.last_updated_ts, States.state_id)
        .limit(bindparam("limit"))
    )


@cache
@internals(Feature.HISTORY)
def _last_rows_of_many(attributes: bool) -> Select[Any]:
    row = aliased(States)
    last_id = (
        select(row.state_id)
        .where(row.metadata_id == StatesMeta.metadata_id, row.last_updated_ts < bindparam("end"))
        .order_by(row.last_updated_ts.desc(), row.state_id.desc())
        .limit(1)
        .correlate(StatesMeta)
        .scalar_subquery()
    )

    found = (
        select(last_id.label("state_id"))
        .select_from(StatesMeta)
        .where(StatesMeta.metadata_id.in_(bindparam("ids", expanding=True)))
        .subquery()
    )
    query = select(States.metadata_id, States.attributes_id, States.state).join_from(
        found, States, States.state_id == found.c.state_id
    )
    return with_attributes(query) if attributes else query
