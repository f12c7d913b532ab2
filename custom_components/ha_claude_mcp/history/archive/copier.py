"""Reads from the recorder what the archive lacks, a little at a time.

Each entity goes on from where its last copy ended, so one that is new or was left out catches up
by itself. Everything here only reads, and belongs on a database worker.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
import time

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT
from homeassistant.core import State
from homeassistant.helpers import entity_registry as er

from ...common.clock import HOUR
from ...common.codec import encode
from ...common.internals import FeatureError
from ...home.power import running_threshold
from ...home.redact import scrub
from ...home.units import conversion, unit_in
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
from ..records import RowFilter, Stretch
from ..signal import Signal, without_secrets
from ..window import tick_at_or_before
from .directory import Directory, Entry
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
    recorded = set(recorded_ids(budget))
    ids = {*recorded, *home.states, *(entry.entity_id for entry in directory.entries)}
    ids -= set(unrecorded_among(budget, ids))
    # Until one has taken over from the other, each is copied under the id that it had.
    waiting = {entry.entity_id: entry for pair in directory.takeovers for entry in pair}
    copies = []
    for entity_id in sorted(ids):
        entry = waiting.get(entity_id) or directory.find(entity_id)
        if copy := _planned(budget, home, entity_id, entry, has_rows=entity_id in recorded):
            copies.append(
                replace(copy, registry_id=entry.registry_id)
                if entry and entity_id in waiting
                else copy
            )
    changed = [
        copy.entity_id
        for copy in copies
        if copy.entity_id in recorded
        if not (live := home.states.get(copy.entity_id))
        or live.last_updated_timestamp >= copy.start
    ]
    numbers = read_metadata_ids(budget, changed)
    return [Task(copy, numbers.get(copy.entity_id)) for copy in copies]


def _planned(
    budget: Budget, home: Home, entity_id: str, entry: Entry | None, *, has_rows: bool
) -> Copy | None:
    """Return what is to be copied of an entity, or None if it is not kept."""
    reader = partial(StatesReader, budget, entity_id)
    live = home.states.get(entity_id)
    known = live or (reader().last_valid_row(home.end) if has_rows else None)
    attributes = known.attributes if known else entry.description if entry else {}
    was_kept = entry is not None and entry.is_power and not live
    is_power = entity_id in home.powers or (was_kept and conversion(unit_in(attributes), "W"))
    if not (is_power or keeps_changes(entity_id, attributes)):
        return None
    start = entry.until if entry else min(oldest_state_time(budget.hass) or home.end, home.end)
    if entry and entry.until > home.copied_by:
        # The clock has been put back, so there may be new rows among the old ones.
        first = reader().first(entry.since, entry.until)
        start = first.time if first else min(entry.until, home.end)
    registered = er.async_get(budget.hass).entities.get(entity_id)
    return Copy(
        entity_id=entity_id,
        number=entry.number if entry else None,
        registry_id=registered.id if registered else None,
        description=description_of(attributes),
        since=entry.since if entry else start,
        start=start,
        until=max(start, home.end),
    )


def _with_what_is_purged(budget: Budget, home: Home, copy: Copy) -> Copy:
    """Add the gap that a purge has left, even meanwhile, and the present state if that is older."""
    gap, live = missed_since(budget, copy.entity_id, copy.start), home.states.get(copy.entity_id)
    known_from = gap.end if gap else copy.start
    if not (live and live.last_updated_timestamp < known_from and (gap or copy.number is None)):
        return replace(copy, gap=gap)
    attributes = kept_of(live.domain, live.attributes)
    moment = live.last_updated_timestamp if attributes else live.last_changed_timestamp
    if copy.number is not None:
        # What was before is copied already, or erased.
        moment = max(moment, copy.start)
    is_change = moment == live.last_changed_timestamp
    present = Change(moment, without_secrets(live.state), is_change, attributes)
    gap = Stretch(copy.start, moment) if moment > copy.start else None
    return replace(copy, gap=gap, changes=[*copy.changes, present])


def read_step(budget: Budget, home: Home, tasks: Sequence[Task]) -> tuple[list[Copy], Task | None]:
    """Read the first few tasks. Returns their copies, and what is left of the last one."""
    copies: list[Copy] = []
    contexts: dict[tuple[int, int], ChangeContext] = {}
    rows_before, started, rest = budget.rows, time.monotonic(), None
    for task in tasks:
        copy, changes = task.copy, list[Change]()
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
            rest = replace(task, copy=replace(copy, start=reached))
        if is_full:
            break
    # If a release of core stops causes, the changes are still worth keeping.
    with suppress(FeatureError):
        copies = _with_causes(budget, home, copies, contexts)
    return [_with_what_is_purged(budget, home, copy) for copy in copies], rest


def _read_from(
    budget: Budget, task: Task, start: float
) -> tuple[list[tuple[Change, ChangeContext | None]], float]:
    """Read an entity's next rows, and return where the rest begin."""
    assert task.number is not None
    entity_id, description, end = task.copy.entity_id, task.copy.description, task.copy.until
    if not keeps_changes(entity_id, description):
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
