"""The way into history: a query in, typed results out.

`async_query` returns a whole result, and `async_stream` hands out one entity at a time.
A replay of raw states and events runs its own job with `async_read` and `RecordedEntity`.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from homeassistant.core import HomeAssistant

from ..home.access import Access
from ..home.energy_items import EnergyItems
from .aggregate.mask import hours_mask
from .archive.reader import ArchiveReader
from .automations import Ending, Trace, async_read_traces
from .energy.settings import async_read_settings, energy_items
from .figures import Result, figures_of, significant
from .lookup import MAX_ENTITIES
from .models import (
    EntityHistory,
    Kind,
    MeterSummary,
    MeterValues,
    Query,
    QueryResult,
    Series,
    StatesSummary,
    Target,
)
from .problems import Problem, Reason
from .reader import HistoryReader, async_stream
from .recorder.database import (
    events_kept_from,
    is_attribute_recorded,
    is_event_type_excluded,
    unrecorded_among,
)
from .recorder.events import RUN_EVENT_TYPES, read_run_events
from .recorder.executor import RECORDER_BEHIND, Budget, async_commit, async_read
from .recorder.runs import Runs
from .recorder.states import SLICE_ROWS, read_last_values
from .records import Row
from .sources.entity import RecordedEntity
from .views.base import Portion
from .views.unusual.survey import Finding, FindingKind, Limit, Measure
from .views.unusual.view import UnusualView
from .window import Window, on_tick, tick_after

__all__ = [
    "MAX_ENTITIES",
    "RECORDER_BEHIND",
    "RUN_EVENT_TYPES",
    "SLICE_ROWS",
    "ArchiveReader",
    "Budget",
    "Ending",
    "EntityHistory",
    "Finding",
    "FindingKind",
    "HistoryReader",
    "Kind",
    "Limit",
    "Measure",
    "MeterSummary",
    "MeterValues",
    "Portion",
    "Problem",
    "Query",
    "QueryResult",
    "Reason",
    "RecordedEntity",
    "Result",
    "Row",
    "Runs",
    "Series",
    "StatesSummary",
    "Target",
    "Trace",
    "UnusualView",
    "Window",
    "async_commit",
    "async_energy_items",
    "async_last_values",
    "async_query",
    "async_read",
    "async_read_traces",
    "async_stream",
    "async_unusual",
    "events_kept_from",
    "figures_of",
    "hours_mask",
    "is_attribute_recorded",
    "is_event_type_excluded",
    "on_tick",
    "read_run_events",
    "significant",
    "tick_after",
    "unrecorded_among",
]


async def async_query(access: Access, query: Query) -> QueryResult:
    """Return every entity's summary and buckets. Rows have no bound, so they are left out."""
    if query.period == "raw":
        raise ValueError("Rows can be read only through async_stream")
    return await async_stream(access, query, _collect)


async def async_unusual(access: Access, query: Query, portion: Portion) -> UnusualView:
    """Return a portion of what stands out in the query's window, most important first."""
    return await UnusualView.async_read(access, query, portion)


async def async_last_values(hass: HomeAssistant, before: Mapping[str, float]) -> dict[str, Row]:
    """Return the last recorded value that each entity had before its time, skipping drop-outs."""
    await async_commit(hass)
    return await async_read(hass, partial(read_last_values, before=before), with_archive=False)


async def async_energy_items(access: Access) -> EnergyItems:
    """Return what each `energy:` item stands for, as far as the caller may read it."""
    return energy_items(await async_read_settings(access), with_meters=True)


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
