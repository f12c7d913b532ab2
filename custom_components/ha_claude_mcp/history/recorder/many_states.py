"""Reads the states of many entities, with few queries of bounded size."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, NamedTuple, cast

from sqlalchemy import func, select

from homeassistant.components.recorder import history, is_entity_recorded
from homeassistant.components.recorder.db_schema import States
from homeassistant.helpers.recorder import get_instance, session_scope

from ...home.conditions import GAP_STATES
from ..records import Attributes, Row
from ..window import TICK, Window, to_datetime
from .executor import Budget
from .since import StateFinder
from .states import SLICE_ROWS, StatesReader

_IDS_PER_QUERY = 250
_SLICE_ROWS_WITH_ATTRIBUTES = 500
_NO_ATTRIBUTES: Attributes = {}

# The time of a row, its state and its attributes.
type TimedRow = tuple[float, str, Attributes]


class Recording(NamedTuple):
    """One entity's rows in a window, oldest first, and the row in force before them."""

    entity_id: str
    opening: Row | None
    rows: Iterable[TimedRow]


def read_recordings(
    budget: Budget, entity_ids: Iterable[str], window: Window, *, attributes: bool
) -> Iterator[Recording]:
    """Yield the entities that have rows in a window. Blocks, so use a worker."""
    most = _SLICE_ROWS_WITH_ATTRIBUTES if attributes else SLICE_ROWS
    for some_ids in batched(entity_ids, _IDS_PER_QUERY, strict=False):
        group: list[str] = []
        group_rows = 0
        for entity_id, rows in _count_rows(budget, list(some_ids), window).items():
            if rows > most:
                yield _read_in_slices(budget, entity_id, window, attributes=attributes)
                continue
            if group_rows + rows > most:
                yield from _read_together(budget, group, window, attributes=attributes)
                group, group_rows = [], 0
            group.append(entity_id)
            group_rows += rows
        if group:
            yield from _read_together(budget, group, window, attributes=attributes)


def last_valid_row(budget: Budget, entity_id: str, *, before: float) -> Row | None:
    """Return the last row before a moment in which the entity had a value."""
    is_valid = States.state.not_in(sorted(GAP_STATES))
    found = StateFinder(budget, entity_id).last(is_valid, before=before)
    return StatesReader(budget, entity_id).at(found.time) if found else None


def has_value_within(budget: Budget, entity_id: str, start: float, end: float) -> bool:
    """Tell whether the entity reported a value in [start, end)."""
    is_valid = States.state.not_in(sorted(GAP_STATES))
    finder = StateFinder(budget, entity_id)
    return finder.last(is_valid, States.last_updated_ts >= start, before=end) is not None


def unrecorded_among(budget: Budget, entity_ids: Iterable[str]) -> list[str]:
    """Return the entities that the recorder is set to leave out."""
    return [item for item in entity_ids if not is_entity_recorded(budget.hass, item)]


def _count_rows(budget: Budget, entity_ids: list[str], window: Window) -> dict[str, int]:
    """The history API takes no limit for several entities, so the index is asked first."""
    time = States.last_updated_ts
    with session_scope(hass=budget.hass, read_only=True) as session:
        manager = get_instance(budget.hass).states_meta_manager
        metadata = manager.get_many(entity_ids, session, from_recorder=False)
        ids = {number: entity_id for entity_id, number in metadata.items() if number is not None}
        found = session.execute(
            select(States.metadata_id, func.count())
            .where(States.metadata_id.in_(ids), time >= window.start, time < window.end)
            .group_by(States.metadata_id)
            .order_by(States.metadata_id)
        ).all()
    budget.spend(len(found))
    return {ids[number]: rows for number, rows in found}


def _read_together(
    budget: Budget, entity_ids: list[str], window: Window, *, attributes: bool
) -> Iterator[Recording]:
    found = history.get_significant_states(
        budget.hass,
        # The recorder leaves out a row at exactly the start.
        to_datetime(window.start - TICK),
        to_datetime(window.end),
        entity_ids,
        significant_changes_only=not attributes,
        no_attributes=not attributes,
        compressed_state_format=True,
    )
    budget.spend(sum(map(len, found.values())))
    for entity_id, states in cast(dict[str, list[dict[str, Any]]], found).items():
        rows = [(row["lu"], row["s"] or "", row.get("a", _NO_ATTRIBUTES)) for row in states]
        earlier = [Row(*row[1:]) for row in rows[:2] if row[0] < window.start]
        yield Recording(entity_id, earlier[-1] if earlier else None, rows[len(earlier) :])


def _read_in_slices(
    budget: Budget, entity_id: str, window: Window, *, attributes: bool
) -> Recording:
    reader = StatesReader(budget, entity_id)
    read = reader.updates if attributes else reader.changes
    rows = (
        (time, batch.states[index], batch.attributes[index] if attributes else _NO_ATTRIBUTES)
        for batch in read(window.start, window.end)
        for index, time in enumerate(batch.times)
    )
    return Recording(entity_id, reader.before(window.start), rows)
