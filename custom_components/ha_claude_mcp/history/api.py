"""The way into history: a query in, typed results out.

`async_query` returns a whole result, and `async_stream` hands out one entity at a time.
A replay of raw states and events runs its own job with `async_read` and `RecordedEntity`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..home.access import Access
from .causes import async_prepare
from .lookup import MAX_ENTITIES, Snapshot
from .models import EntityHistory, MeterSummary, Query, QueryResult, StatesSummary, Target
from .only_if_values import recorded_values
from .problems import Problem, Reason
from .reader import HistoryReader
from .recorder.entity import RecordedEntity
from .recorder.exclusions import is_attribute_recorded, is_event_type_excluded
from .recorder.executor import Budget, async_commit, async_read
from .recorder.many_states import unrecorded_among
from .recorder.run_events import RUN_EVENT_TYPES, events_kept_from, read_run_events
from .recorder.runs import Runs
from .recorder.since import read_last_values
from .recorder.states import SLICE_ROWS
from .records import Row
from .views.episodes import Episodes, read_episodes
from .views.portion import Portion
from .views.timeline import Timeline, TimelineReader
from .views.traces import Ending, Trace, async_read_traces
from .views.unusual.models import Finding, FindingKind, Limit, Measure, Unusual
from .views.unusual.view import async_complete, read_recorded
from .window import Window, on_tick

__all__ = [
    "MAX_ENTITIES",
    "RUN_EVENT_TYPES",
    "SLICE_ROWS",
    "Budget",
    "Ending",
    "EntityHistory",
    "Finding",
    "FindingKind",
    "HistoryReader",
    "Limit",
    "Measure",
    "MeterSummary",
    "Portion",
    "Problem",
    "Query",
    "QueryResult",
    "Reason",
    "RecordedEntity",
    "Row",
    "Runs",
    "StatesSummary",
    "Target",
    "Timeline",
    "Trace",
    "Unusual",
    "Window",
    "async_commit",
    "async_episodes",
    "async_last_values",
    "async_query",
    "async_read",
    "async_read_traces",
    "async_stream",
    "async_timeline",
    "async_unusual",
    "events_kept_from",
    "is_attribute_recorded",
    "is_event_type_excluded",
    "on_tick",
    "read_run_events",
    "recorded_values",
    "unrecorded_among",
]


async def async_query(access: Access, query: Query) -> QueryResult:
    """Return every entity's summary and buckets. Rows have no bound, so they are left out."""
    if query.period == "raw":
        raise ValueError("Rows can be read only through async_stream")
    return await async_stream(access, query, _collect)


async def async_episodes(access: Access, query: Query, portion: Portion) -> Episodes:
    """Return a portion of the query's episodes, newest first."""
    asked_at = dt_util.utcnow().timestamp()
    causes = await async_prepare(access)
    job = partial(read_episodes, portion=portion, causes=causes, asked_at=asked_at)
    return await async_stream(access, replace(query, with_meters=False), job)


async def async_stream[T](access: Access, query: Query, consume: Callable[[HistoryReader], T]) -> T:
    """Run `consume` on a database worker. It may be started twice, so it must only read."""
    is_behind = bool(await async_commit(access.hass))
    operands = (operand for condition in query.only_if for operand in condition.operands)
    items = query.items + [item for operand in operands for item in operand.items]
    snapshot = await Snapshot.async_take(access, items, is_whole=query.is_any_size)

    def job(budget: Budget) -> T:
        return consume(HistoryReader(budget, query, snapshot, is_recorder_behind=is_behind))

    return await async_read(access.hass, job)


async def async_timeline(access: Access, query: Query, portion: Portion) -> Timeline:
    """Return a portion of all that happened to the query's entities, oldest first."""
    prepared = await async_prepare(access)

    def read(reader: HistoryReader) -> Timeline:
        return TimelineReader(reader, access=access, prepared=prepared, portion=portion).read()

    return await async_stream(access, replace(query, with_meters=False), read)


async def async_unusual(access: Access, query: Query, portion: Portion) -> Unusual:
    """Return a portion of what stands out in the query's window, most important first."""
    job = partial(read_recorded, asked_at=dt_util.utcnow().timestamp())
    query = replace(query, is_any_size=True, with_meters=False, with_health=True)
    recorded = await async_stream(access, query, job)
    return await async_complete(access, recorded, portion)


async def async_last_values(hass: HomeAssistant, before: Mapping[str, float]) -> dict[str, Row]:
    """Return the last recorded value that each entity had before its time, skipping drop-outs."""
    await async_commit(hass)
    return await async_read(hass, partial(read_last_values, before=before))


def _collect(reader: HistoryReader) -> QueryResult:
    entities: list[EntityHistory] = []
    problems: list[Problem] = []
    for result in reader:
        if isinstance(result, Problem):
            problems.append(result)
        else:
            entities.append(replace(result, rows=None))
    return QueryResult(
        entities=entities,
        problems=problems,
        selection=reader.selection,
        only_if=reader.only_if,
        is_recorder_behind=reader.is_recorder_behind,
    )
