"""Reads from the recorder what the archive lacks, a little at a time.

Each entity goes on from where its last copy ended, so one that is new or was left out catches up
by itself. Everything here only reads, and belongs on a database worker.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import batched
import time

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT
from homeassistant.core import State
from homeassistant.helpers import entity_registry as er

from ...common.clock import HOUR
from ...common.codec import encode
from ...home.power import running_threshold
from ...home.redact import scrub
from ..doers import Activities
from ..models import Kind
from ..recorder.copying import read_slice
from ..recorder.database import (
    IDS_PER_QUERY,
    oldest_state_time,
    read_metadata_ids,
    recorded_ids,
    unrecorded_among,
)
from ..recorder.events import ChangeContext
from ..recorder.executor import Budget
from ..recorder.runs import Runs
from ..recorder.states import SLICE_ROWS, UPDATE_SLICE_ROWS, StatesReader
from ..records import RowFilter
from ..signal import Signal, without_secrets
from ..window import tick_at_or_before
from .directory import Directory
from .kept import description_of, keeps_changes, kept_attributes, kept_of
from .reader import missed_since
from .thinning import thinned
from .writer import Change, Copy

# One step reads about so much, and then lets questions have the worker.
_STEP_ROWS = 4000
_STEP_SECONDS = 0.2
_POWER_SECONDS = 6 * HOUR


@dataclass(frozen=True, slots=True, kw_only=True)
class Home:
    """What a copy needs from the event loop."""

    states: Mapping[str, State]
    scenes: Mapping[str, State]
    # Of the appliances.
    powers: Set[str]
    # The recorder has written all rows from before this.
    end: float
    # Whatever the archive says, its copies cannot have come further than this.
    copied_by: float


@dataclass(frozen=True, slots=True)
class Task:
    """A copy whose rows are still to be read."""

    copy: Copy
    # The recorder's number for the entity. None if it has no rows to give.
    number: int | None


def plan(budget: Budget, home: Home, directory: Directory) -> list[Task]:
    """Return a task for each entity that is kept, also if it no longer exists."""
    ids = {*recorded_ids(budget), *home.states, *(entry.entity_id for entry in directory.entries)}
    ids -= set(unrecorded_among(budget, ids))
    copies = [it for key in sorted(ids) if (it := _planned(budget, home, directory, key))]
    changed = [
        copy.entity_id
        for copy in copies
        if not (live := home.states.get(copy.entity_id))
        or live.last_updated_timestamp >= copy.start
    ]
    numbers = read_metadata_ids(budget, changed)
    return [Task(copy, numbers.get(copy.entity_id)) for copy in copies]


def _planned(budget: Budget, home: Home, directory: Directory, entity_id: str) -> Copy | None:
    """Return what is to be copied of an entity, or None if it is not kept."""
    entry, live = directory.find(entity_id), home.states.get(entity_id)
    if entry and not live:
        attributes = entry.description
    else:
        known = live or StatesReader(budget, entity_id).last_valid_row(home.end)
        attributes = known.attributes if known else {}
        if not (entity_id in home.powers or keeps_changes(entity_id, attributes)):
            return None
    registered = er.async_get(budget.hass).entities.get(entity_id)
    registry_id = registered.id if registered else None
    gap = missed_since(budget, entity_id, entry.until) if entry else None
    if entry is None:
        start = min(oldest_state_time(budget.hass) or home.end, home.end)
    elif gap:
        start = gap.end
    elif registry_id not in (None, entry.registry_id) or entry.until > home.copied_by:
        # The recorder may have given it the rows of another entity, or the clock was ahead.
        first = StatesReader(budget, entity_id).first(entry.since, entry.until)
        start = first.time if first else min(entry.until, home.end)
    else:
        start = entry.until
    return Copy(
        entity_id=entity_id,
        number=entry.number if entry else None,
        registry_id=registry_id,
        description=description_of(attributes),
        since=entry.since if entry else start,
        start=start,
        until=max(start, home.end),
        changes=_unrecorded_state(live, start) if gap or not entry else (),
        gap=gap,
    )


def _unrecorded_state(live: State | None, before: float) -> list[Change]:
    """Return the row of a present state that is so old that the recorder has purged it."""
    if live is None or live.last_updated_timestamp >= before:
        return []
    attributes = kept_of(live.domain, live.attributes)
    moment = live.last_updated_timestamp if attributes else live.last_changed_timestamp
    is_change = moment == live.last_changed_timestamp
    return [Change(moment, scrub(live.state), is_change, attributes)]


def read_step(budget: Budget, home: Home, tasks: Sequence[Task]) -> tuple[list[Copy], Task | None]:
    """Read the first few tasks. Returns their copies, and what is left of the last one."""
    copies: list[Copy] = []
    contexts: dict[tuple[int, int], ChangeContext] = {}
    rows_before, started, rest = budget.rows, time.monotonic(), None
    for task in tasks:
        copy, changes = task.copy, list(task.copy.changes)
        reached, is_full = copy.until if task.number is None else copy.start, False
        while reached < copy.until and not is_full:
            found, reached = _read_from(budget, task, reached)
            for change, context in found:
                if context:
                    contexts[len(copies), len(changes)] = context
                changes.append(change)
            is_late = time.monotonic() - started > _STEP_SECONDS
            is_full = is_late or budget.rows - rows_before > _STEP_ROWS
        copies.append(replace(copy, changes=changes, until=reached))
        if reached < copy.until:
            rest = replace(task, copy=replace(copy, start=reached, changes=(), gap=None))
        if is_full:
            break
    return _with_causes(budget, home, copies, contexts), rest


def _read_from(
    budget: Budget, task: Task, start: float
) -> tuple[list[tuple[Change, ChangeContext | None]], float]:
    """Read an entity's next rows, and return where the rest begin."""
    assert task.number is not None
    entity_id, description, end = task.copy.entity_id, task.copy.description, task.copy.until
    if entity_id.startswith("sensor.") and not keeps_changes(entity_id, description):
        end = min(start // HOUR * HOUR + _POWER_SECONDS, end)
        unit = description[ATTR_UNIT_OF_MEASUREMENT]
        return [(it, None) for it in _read_power(budget, entity_id, unit, start, end)], end
    domain, reader = entity_id.partition(".")[0], StatesReader(budget, entity_id)
    with_attributes = bool(kept_attributes(domain))
    opening = reader.before(tick_at_or_before(start))
    # The oldest row of all tells of the state even if only attributes changed.
    only_changes = opening is not None and not with_attributes
    limit = UPDATE_SLICE_ROWS if with_attributes else SLICE_ROWS if only_changes else 2
    wanted = RowFilter(start, end, limit, only_changes=only_changes, attributes=with_attributes)
    rows, are_changes, contexts, reached = read_slice(budget, task.number, wanted)
    previous = kept_of(domain, opening.attributes) if opening else None
    found = []
    for index, is_change in enumerate(are_changes):
        kept = kept_of(domain, rows.attributes[index]) if with_attributes else {}
        if is_change or kept != previous:
            change = Change(rows.times[index], scrub(rows.states[index]), is_change, kept)
            found.append((change, contexts[index]))
        previous = kept
    return found, reached


def _read_power(
    budget: Budget, entity_id: str, unit: str, start: float, end: float
) -> Iterator[Change]:
    signal, attributes = Signal(Kind.MEASUREMENT, unit=unit), {ATTR_UNIT_OF_MEASUREMENT: unit}
    readings = (
        reading
        for batch in StatesReader(budget, entity_id).convertible(unit, start, end)
        for reading in zip(batch.times, signal.texts(batch), strict=True)
    )
    for moment, state in thinned(readings, running_threshold(unit), Runs.of(budget).starts):
        yield Change(moment, state, attributes=attributes)


def _with_causes(
    budget: Budget,
    home: Home,
    copies: list[Copy],
    contexts: Mapping[tuple[int, int], ChangeContext],
) -> list[Copy]:
    """Give the changes their causes. `contexts` goes by the index of a copy, and of its change."""
    changes = [list(copy.changes) for copy in copies]
    places: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for place, context in contexts.items():
        places[context.id].append(place)
    waiting = list(batched(places, IDS_PER_QUERY, strict=False))
    while waiting:
        ids = waiting.pop()
        activities = Activities(budget, ids, home.scenes)
        if not activities.is_complete and len(ids) > 1:
            # A script that loops must not crowd out the runs of the other contexts.
            waiting += ids[: len(ids) // 2], ids[len(ids) // 2 :]
            continue
        for owner, index in (place for context_id in ids for place in places[context_id]):
            context, change = contexts[owner, index], changes[owner][index]
            doers = activities.doers(
                context.id, context.user_id, copies[owner].entity_id, change.time
            )
            changes[owner][index] = change._replace(cause=without_secrets(encode(doers)))
    return [replace(copy, changes=own) for copy, own in zip(copies, changes, strict=True)]
