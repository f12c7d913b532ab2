"""Finds since when many entities have been in their present states, in one query."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, and_, bindparam, func, or_, select
from sqlalchemy.orm import aliased

from homeassistant.components.recorder.db_schema import States, StatesMeta
from homeassistant.core import State
from homeassistant.helpers.recorder import get_instance, session_scope

from ...home.conditions import GAP_STATES
from ..records import Since
from ..window import tick_after
from .executor import Budget
from .runs import Runs
from .since import StateFinder

_GAPS = sorted(GAP_STATES)


def unconfirmed_since(state: State) -> Since:
    """Return what a state itself tells, which a restart or a drop-out will have reset."""
    return Since(state=state.state, time=state.last_changed_timestamp, may_be_earlier=True)


def read_since(budget: Budget, states: Sequence[State]) -> dict[str, Since]:
    """Return when each state began, leaving out the entities that are not recorded.

    A time may be earlier unless the change itself was seen. Blocks, so it belongs on a worker.
    """
    is_recorded = get_instance(budget.hass).entity_filter
    wanted = {s.entity_id: s for s in states if is_recorded is None or is_recorded(s.entity_id)}
    if not wanted:
        return {}
    before = tick_after(max(state.last_updated_timestamp for state in wanted.values()))
    with session_scope(hass=budget.hass, read_only=True) as session:
        values = {"entity_ids": list(wanted), "before": before}
        rows = session.connection().execute(_statement(), values).all()
    budget.spend(len(rows))
    found = {row.entity_id: _since(budget, wanted[row.entity_id], row) for row in rows}
    return {key: found.get(key) or unconfirmed_since(state) for key, state in wanted.items()}


def _since(budget: Budget, state: State, row: Row[Any]) -> Since:
    if row.state != state.state or row.began is None:
        # The recorder is behind, or the state has changed again.
        return unconfirmed_since(state)
    if row.other_time is None:
        began = min(row.began, state.last_changed_timestamp)
        return Since(state=state.state, time=began, may_be_earlier=True)
    runs = Runs.of(budget)
    if state.state in GAP_STATES and runs.restart_before(row.other_time):
        # The last value may be only an old one that the restart restored.
        since = StateFinder(budget, state.entity_id).since(tick_after(state.last_updated_timestamp))
        if since and since.time < row.began:
            is_open = since.may_be_earlier or runs.restart_before(since.time) is not None
            return Since(state=state.state, time=since.time, may_be_earlier=is_open)
    restart = runs.restart_before(row.began)
    was_seen = row.follows_id == row.other_id and not (restart and row.other_time < restart)
    return Since(state=state.state, time=row.began, may_be_earlier=not was_seen)


@cache
def _statement() -> Select[Any]:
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
        row.state.not_in(_GAPS),
        row.state != last.state,
        newest=True,
    )
    is_first = is_row(
        first,
        row.last_updated_ts > func.coalesce(other.last_updated_ts, 0),
        or_(row.state == last.state, last.state.in_(_GAPS)),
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
