"""How many entities stand, from a few steps along an index each. `now` and `unusual` need it."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import batched, repeat
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, ScalarSelect, Select, and_, bindparam, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from homeassistant.core import State
from homeassistant.helpers import entity_registry as er

from ...common.internals import Feature, core_imports, internals
from ...home.conditions import GAP_STATES
from ..records import FAR_FUTURE, Since
from ..window import tick_after
from .database import IDS_PER_QUERY, fetch, fetch_named, unrecorded_among
from .executor import Budget
from .runs import RESTART_SECONDS, Runs
from .states import GAPS, StatesReader, rows_in_window

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder.db_schema import States, StatesMeta


# When a state began, the state, and when it was last reported, if that was later.
type Change = tuple[float, str | None, float | None]


def unconfirmed_since(state: State) -> Since:
    """Return what a state itself tells, which a restart or a drop-out will have reset."""
    return Since(state=state.state, time=state.last_changed_timestamp, may_be_earlier=True)


def still_since(budget: Budget, reader: StatesReader, first_row: float) -> float | None:
    """Return since when an entity was recorded and did not change, before its oldest kept row.

    The purge leaves such an entity no row, so only the registry tells it from a new one.
    """
    oldest = reader.oldest
    entry = er.async_get(budget.hass).entities.get(reader.entity_id)
    if not oldest or entry is None:
        return None
    # A start writes a row for all that it records. Enabling an entity modifies its entry.
    has_missed_a_start = any(oldest < start <= first_row for start in Runs.of(budget).starts)
    since = max(oldest, entry.modified_at.timestamp())
    return since if since < first_row - RESTART_SECONDS and not has_missed_a_start else None


def read_since(budget: Budget, states: Sequence[State]) -> dict[str, Since]:
    """Return when each state began, leaving out the entities that are not recorded.

    A time may be earlier unless the change itself was seen. Blocks, so it belongs on a worker.
    """
    wanted = {state.entity_id: state for state in states}
    for entity_id in unrecorded_among(budget, wanted):
        del wanted[entity_id]
    if not wanted:
        return {}
    before = tick_after(max(state.last_updated_timestamp for state in wanted.values()))
    rows = fetch_named(budget, _beginnings(), entity_ids=list(wanted), before=before)
    found = {row.entity_id: row for row in rows}
    return {key: _since(budget, state, found.get(key)) for key, state in wanted.items()}


def _since(budget: Budget, state: State, row: Row[Any] | None) -> Since:
    reader, runs = StatesReader(budget, state.entity_id), Runs.of(budget)
    if reader.is_only_archived((row and row.other_time) or 0):
        return _searched_since(reader, runs, state)
    if row is None or row.state != state.state or row.began is None:
        # The recorder is behind, or the state has changed again.
        return unconfirmed_since(state)
    if row.other_time is None:
        return _since_at_least(state, row.began)
    if state.state in GAP_STATES and runs.restart_before(row.other_time):
        # The last value may be only an old one that the restart restored.
        since = _searched_since(reader, runs, state)
        if since.time < row.began:
            return since
    follows = row.follows_id == row.other_id
    return _since_change(runs, state, row.began, row.other_time, follows=follows)


def _searched_since(reader: StatesReader, runs: Runs, state: State) -> Since:
    """Return when a state began, by the rows themselves. That takes several queries."""
    since = reader.since(tick_after(state.last_updated_timestamp))
    if since is None or since.state != state.state:
        return unconfirmed_since(state)
    if since.may_be_earlier or not (before := reader.last(since.time)):
        return _since_at_least(state, since.time)
    has_restarted = any(before.time < start <= since.time for start in runs.starts)
    follows = before.state not in GAP_STATES and not has_restarted
    return _since_change(runs, state, since.time, before.time, follows=follows)


def _since_at_least(state: State, first_row: float) -> Since:
    """Return when a state began that no other is known to have come before."""
    began = min(first_row, state.last_changed_timestamp)
    return Since(state=state.state, time=began, may_be_earlier=True)


def _since_change(
    runs: Runs, state: State, began: float, other_time: float, *, follows: bool
) -> Since:
    """Return when a state began. `follows` says that nothing came between it and the other."""
    restart = runs.restart_before(began)
    # A start restores the last value of an entity that may have stopped working meanwhile.
    was_off = restart is not None and (other_time < restart or state.state in GAP_STATES)
    return Since(state=state.state, time=began, may_be_earlier=was_off or not follows)


@cache
@internals(Feature.HISTORY)
def _beginnings() -> Select[Any]:
    """Select each entity's last row, its last other value, and the first row of its state since.

    Each is one step along an index, unless a restart or drop-out has to be searched past.
    """
    last, other, first, row = (aliased(States) for _ in range(4))

    def is_row(
        joined: type[States], *tests: ColumnElement[bool], newest: bool
    ) -> ColumnElement[bool]:
        row_id = (
            select(row.state_id)
            .where(row.metadata_id == StatesMeta.metadata_id, *tests)
            .order_by(row.last_updated_ts.desc() if newest else row.last_updated_ts)
            .limit(1)
            .correlate_except(row)
            .scalar_subquery()
        )
        # Without the second test, SQLAlchemy warns of a cartesian product on MySQL.
        return and_(joined.state_id == row_id, joined.metadata_id == StatesMeta.metadata_id)

    is_last = is_row(last, row.last_updated_ts < bindparam("before"), newest=True)
    is_other = is_row(
        other,
        row.last_updated_ts <= func.coalesce(last.last_changed_ts, last.last_updated_ts),
        row.state.not_in(GAPS),
        row.state != last.state,
        newest=True,
    )
    is_first = is_row(
        first,
        row.last_updated_ts > func.coalesce(other.last_updated_ts, 0),
        or_(row.state == last.state, last.state.in_(GAPS)),
        newest=False,
    )
    return (
        select(
            StatesMeta.entity_id,
            last.state,
            other.state_id.label("other_id"),
            other.last_updated_ts.label("other_time"),
            first.old_state_id.label("follows_id"),
            func.coalesce(first.last_changed_ts, first.last_updated_ts).label("began"),
        )
        .select_from(StatesMeta)
        .outerjoin(last, is_last)
        .outerjoin(other, is_other)
        .outerjoin(first, is_first)
        .where(StatesMeta.entity_id.in_(bindparam("entity_ids", expanding=True)))
    )


class Ends(NamedTuple):
    """When an entity's records begin, and its last row before some moment."""

    first_time: float
    state: str | None = None
    changed: float | None = None
    updated: float | None = None
    reported: float | None = None


class RecentStates:
    """Reads states without their attributes. Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._numbers: dict[str, int] = {}
        # For the entities whose older rows are the archive's.
        self._archived: dict[str, StatesReader] = {}

    def ends(self, entity_ids: Iterable[str], *, before: float | None) -> dict[str, Ends]:
        """Return the entities that have rows. With no `before`, their last rows are not read."""
        found = {}
        statement = _first_rows() if before is None else _first_and_last_rows()
        for some in batched(entity_ids, IDS_PER_QUERY, strict=False):
            rows = fetch(self._budget, statement, ids=some, before=before)
            for entity_id, number, *columns in rows:
                if columns[0] is not None:
                    self._numbers[entity_id] = number
                    found[entity_id] = Ends(*columns)
            for entity_id in some:
                recorded = found.get(entity_id)
                if ends := self._with_archive(entity_id, recorded, before):
                    found[entity_id] = ends
        return found

    def _with_archive(self, entity_id: str, ends: Ends | None, before: float | None) -> Ends | None:
        reader = StatesReader(self._budget, entity_id)
        if not reader.is_archived:
            return ends
        first_under_id = ends.first_time if ends else FAR_FUTURE
        if (first := reader.first_time(first_under_id)) == first_under_id == reader.seam:
            return ends
        self._archived[entity_id] = reader
        if first == FAR_FUTURE:
            return None
        if before is None or reader.seam < before:
            return (ends or Ends(first))._replace(first_time=first)
        last = reader.latest_changes(0, before, 1)
        if not last.times:
            return Ends(first)
        return Ends(first, last.states[0], last.times[0], last.times[0])

    def is_partly_unarchived(self, entity_id: str, start: float, end: float) -> bool:
        """Tell whether the archive missed some of [start, end). Call `ends` before this."""
        reader = self._archived.get(entity_id)
        return reader is not None and start < reader.seam and bool(reader.unarchived(start, end))

    def states_at(self, entity_ids: Iterable[str], moment: float) -> dict[str, str | None]:
        """Return the state that each entity had just before a moment. Call `ends` before this."""
        found: dict[str, str | None] = {}
        for some in batched(entity_ids, IDS_PER_QUERY, strict=False):
            numbers = [self._numbers[key] for key in some if key in self._numbers]
            found.update(fetch(self._budget, _last_states(), numbers=numbers, before=moment))
        return found

    def changes(self, entity_id: str, start: float, end: float, *, most: int) -> Sequence[Change]:
        """Return the latest changes in [start, end), oldest first. Call `ends` before this."""
        number, reader = self._numbers.get(entity_id), self._archived.get(entity_id)
        recorded = {"start": max(start, reader.seam) if reader else start, "end": end}
        rows = fetch(self._budget, _latest_changes(), id=number, most=most, **recorded)
        if len(rows) < most and reader and start < reader.seam:
            end = min(end, reader.seam)
            # A spell must not seem to last through time that the archive missed.
            start = max(start, reader.missed_until(start, end))
            older = reader.latest_changes(start, end, most - len(rows))
            rows += zip(older.times, older.states, repeat(None))
        return rows[::-1]


@cache
@internals(Feature.HISTORY)
def _first_rows() -> Select[Any]:
    first = (
        select(func.min(States.last_updated_ts))
        .where(States.metadata_id == StatesMeta.metadata_id)
        .correlate(StatesMeta)
        .scalar_subquery()
    )
    is_wanted = StatesMeta.entity_id.in_(bindparam("ids", expanding=True))
    return select(StatesMeta.entity_id, StatesMeta.metadata_id, first).where(is_wanted)


@internals(Feature.HISTORY)
def _of_last_row(column: InstrumentedAttribute[Any]) -> ScalarSelect[Any]:
    time = States.last_updated_ts
    return (
        select(column)
        .where(States.metadata_id == StatesMeta.metadata_id, time < bindparam("before"))
        .order_by(time.desc())
        .limit(1)
        .correlate(StatesMeta)
        .scalar_subquery()
    )


@cache
@internals(Feature.HISTORY)
def _first_and_last_rows() -> Select[Any]:
    columns = States.state, States.last_changed_ts, States.last_updated_ts, States.last_reported_ts
    return _first_rows().add_columns(*map(_of_last_row, columns))


@cache
@internals(Feature.HISTORY)
def _last_states() -> Select[Any]:
    is_wanted = StatesMeta.metadata_id.in_(bindparam("numbers", expanding=True))
    return select(StatesMeta.entity_id, _of_last_row(States.state)).where(is_wanted)


@cache
@internals(Feature.HISTORY)
def _latest_changes() -> Select[Any]:
    time = States.last_updated_ts
    return (
        rows_in_window(attributes=False)
        .add_columns(States.last_reported_ts)
        .where(States.metadata_id == bindparam("id"))
        .order_by(time.desc())
        .limit(bindparam("most"))
    )
