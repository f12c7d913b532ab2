"""Reads the runs of automations and scripts, and what else happened in a change's context.

Only the logbook has a call for events, and it skips much. Everything here blocks.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from sqlalchemy import Row, and_, func, or_, select

from homeassistant.core import HomeAssistant
from homeassistant.util.json import json_loads_object
from homeassistant.util.ulid import bytes_to_ulid_or_none, ulid_to_bytes_or_none

from ...common.internals import Feature, core_imports, internals
from ..window import TICK
from .database import (
    events_kept_from,
    fetch,
    fetch_named,
    is_any_excluded,
    is_event_type_excluded,
    read_metadata_ids,
)
from .executor import Budget

with core_imports(Feature.CAUSES):
    from homeassistant.components.recorder.db_schema import (
        EventData,
        Events,
        EventTypes,
        States,
        StatesMeta,
    )
    from homeassistant.components.recorder.models import bytes_to_uuid_hex_or_none


# By domain.
RUN_EVENT_TYPES = {"automation": "automation_triggered", "script": "script_started"}
SLICE_ROWS = 1000
# Bounds the rows that one query passes over to find those of a quiet entity.
_SLICE_SECONDS = 7 * 86400
# With more entities than this, the database hands over the runs of all.
_MOST_FILTERS = 20

# An entity, and the time of one of its rows.
type ChangeKey = tuple[str, float]

# SQLite limits how deep an expression may be.
_CHANGES_PER_QUERY = 100
# A script that loops for days does so in one context.
MOST_ROWS = 5000


@dataclass(frozen=True, slots=True, kw_only=True)
class RunEvent:
    """The start of a run. What the run did has the same context."""

    time: float
    entity_id: str
    name: str | None
    # What triggered an automation, in core's words.
    source: str | None
    context_id: str | None
    parent_id: str | None
    user_id: str | None

    @property
    def is_automation(self) -> bool:
        """Tell whether it is an automation's run, and not a script's."""
        return self.entity_id.startswith("automation.")


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangeContext:
    """The context of a recorded row."""

    id: str
    user_id: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ContextRow:
    """A row of a script or a scene."""

    time: float
    entity_id: str
    state: str | None
    context_id: str | None


def unrecorded_run_domains(hass: HomeAssistant) -> set[str]:
    """Return which of automations and scripts have runs that the recorder leaves out."""
    return {
        domain
        for domain, event_type in RUN_EVENT_TYPES.items()
        if is_event_type_excluded(hass, event_type) or is_any_excluded(hass, domain)
    }


def read_run_events(
    budget: Budget, entity_ids: Collection[str], *, start: float, end: float
) -> Iterator[RunEvent]:
    """Yield these entities' runs in [start, end), oldest first. Blocks, so use a worker."""
    wanted = {item for item in entity_ids if item.partition(".")[0] in RUN_EVENT_TYPES}
    start = max(start, events_kept_from(budget) or end)
    # Of the rows at the very start, those up to this id have been read.
    after_id = -1
    while wanted and start < end:
        stop = min(end, start + _SLICE_SECONDS)
        rows = _read_slice(budget, wanted, start=start, after_id=after_id, end=stop)
        yield from (run for run in map(_to_run_event, rows) if run.entity_id in wanted)
        is_full = len(rows) == SLICE_ROWS
        start, after_id = (rows[-1].time_fired_ts, rows[-1].event_id) if is_full else (stop, -1)


@internals(Feature.CAUSES)
def _read_slice(
    budget: Budget, entity_ids: set[str], *, start: float, after_id: int, end: float
) -> Sequence[Row[Any]]:
    time = Events.time_fired_ts
    event_types = {RUN_EVENT_TYPES[item.partition(".")[0]] for item in entity_ids}
    type_ids = select(EventTypes.event_type_id).where(EventTypes.event_type.in_(event_types))
    query = (
        select(
            time,
            Events.event_id,
            Events.context_id_bin,
            Events.context_parent_id_bin,
            Events.context_user_id_bin,
            EventData.shared_data,
        )
        .join(EventData, Events.data_id == EventData.data_id)
        .where(time >= start, time < end, or_(time > start, Events.event_id > after_id))
        .order_by(time, Events.event_id)
        .limit(SLICE_ROWS)
    )
    if len(entity_ids) <= _MOST_FILTERS:
        # A search of the text works alike in every database, and is quicker than parsing it.
        data = EventData.shared_data
        query = query.where(
            or_(*(data.contains(f'"{item}"', autoescape=True) for item in entity_ids))
        )
    # With the ids known, the database uses its index of type and time.
    ids = [type_id for (type_id,) in fetch(budget, type_ids)]
    return fetch_named(budget, query.where(Events.event_type_id.in_(ids)))


@internals(Feature.CAUSES)
def _to_run_event(row: Row[Any]) -> RunEvent:
    """Read a row of the events table, joined with its data."""
    data = json_loads_object(row.shared_data)
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    return RunEvent(
        time=row.time_fired_ts,
        entity_id=texts.get("entity_id", ""),
        name=texts.get("name"),
        source=texts.get("source"),
        context_id=bytes_to_ulid_or_none(row.context_id_bin),
        parent_id=bytes_to_ulid_or_none(row.context_parent_id_bin),
        user_id=bytes_to_uuid_hex_or_none(row.context_user_id_bin),
    )


@internals(Feature.CAUSES)
def read_contexts(budget: Budget, changes: Collection[ChangeKey]) -> dict[ChangeKey, ChangeContext]:
    """Return the contexts of the rows that are found."""
    metadata_ids = read_metadata_ids(budget, {entity_id for entity_id, _ in changes})
    known = sorted({change for change in changes if change[0] in metadata_ids})
    found = {}
    for batch in batched(known, _CHANGES_PER_QUERY, strict=False):
        rows = _rows_at(budget, [(metadata_ids[entity_id], time) for entity_id, time in batch])
        for entity_id, time in batch:
            own = [row for row in rows if row.metadata_id == metadata_ids[entity_id]]
            row = min(own, key=lambda row: abs(row.last_updated_ts - time), default=None)
            if row is None or abs(row.last_updated_ts - time) > TICK:
                continue
            if context := context_of(row):
                found[entity_id, time] = context
    return found


@internals(Feature.CAUSES)
def context_of(row: Row[Any]) -> ChangeContext | None:
    """Return the context of a row of the states table."""
    if not (context_id := bytes_to_ulid_or_none(row.context_id_bin)):
        return None
    return ChangeContext(id=context_id, user_id=bytes_to_uuid_hex_or_none(row.context_user_id_bin))


@internals(Feature.CAUSES)
def read_runs_in(budget: Budget, context_ids: Collection[str]) -> list[RunEvent]:
    """Return the first MOST_ROWS runs of automations and scripts in some contexts."""
    if not context_ids:
        return []
    # The type is joined and filtered by a function, so that the index of contexts is used.
    query = (
        select(
            Events.time_fired_ts,
            Events.context_id_bin,
            Events.context_parent_id_bin,
            Events.context_user_id_bin,
            EventData.shared_data,
        )
        .join(EventData, Events.data_id == EventData.data_id)
        .join(EventTypes, Events.event_type_id == EventTypes.event_type_id)
        .where(Events.context_id_bin.in_(_as_bytes(context_ids)))
        .where(func.lower(EventTypes.event_type).in_(RUN_EVENT_TYPES.values()))
        .order_by(Events.time_fired_ts, Events.event_id)
        .limit(MOST_ROWS)
    )
    return list(map(_to_run_event, fetch_named(budget, query)))


@internals(Feature.CAUSES)
def read_steps_in(budget: Budget, context_ids: Collection[str]) -> list[ContextRow]:
    """Return the first MOST_ROWS rows of scripts and scenes in some contexts."""
    if not context_ids:
        return []
    entity_id = StatesMeta.entity_id
    query = (
        select(States.last_updated_ts, entity_id, States.state, States.context_id_bin)
        .join(StatesMeta, States.metadata_id == StatesMeta.metadata_id)
        .where(States.context_id_bin.in_(_as_bytes(context_ids)))
        .where(func.substr(entity_id, 1, 6).in_(("script", "scene.")))
        .order_by(States.last_updated_ts, States.state_id)
        .limit(MOST_ROWS)
    )
    return [
        ContextRow(
            time=row.last_updated_ts,
            entity_id=row.entity_id,
            state=row.state,
            context_id=bytes_to_ulid_or_none(row.context_id_bin),
        )
        for row in fetch_named(budget, query)
    ]


@internals(Feature.CAUSES)
def read_users_of(budget: Budget, context_ids: Collection[str]) -> dict[str | None, str | None]:
    """Return the users of the contexts that have one, from their events."""
    if not context_ids:
        return {}
    query = (
        select(Events.context_id_bin, Events.context_user_id_bin)
        .where(Events.context_id_bin.in_(_as_bytes(context_ids)))
        .where(Events.context_user_id_bin.is_not(None))
        .distinct()
    )
    return {
        bytes_to_ulid_or_none(context_id): bytes_to_uuid_hex_or_none(user_id)
        for context_id, user_id in fetch_named(budget, query)
    }


def _rows_at(budget: Budget, moments: list[tuple[int, float]]) -> Sequence[Row[Any]]:
    time = States.last_updated_ts
    # A time that went through a datetime is rounded to a tick.
    places = (
        and_(States.metadata_id == metadata_id, time.between(moment - TICK, moment + TICK))
        for metadata_id, moment in moments
    )
    query = select(States.metadata_id, time, States.context_id_bin, States.context_user_id_bin)
    return fetch_named(budget, query.where(or_(*places)).order_by(States.state_id).limit(MOST_ROWS))


def _as_bytes(context_ids: Collection[str]) -> list[bytes | None]:
    return list(map(ulid_to_bytes_or_none, context_ids))
