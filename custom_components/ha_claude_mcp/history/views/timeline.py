"""What happened to the selected entities, in one order."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import State, valid_entity_id

from ...home.access import Access
from ...home.cause import Cause
from ...home.conditions import state_key
from ...home.states import is_among
from ...home.things import class_of
from ..causes import CauseFinder, Prepared
from ..models import Selection, Target
from ..only_if_result import OnlyIfResult
from ..problems import Problem, Reason
from ..reader import HistoryReader
from ..recorder.many_states import read_recordings, unrecorded_among
from ..recorder.run_events import RUN_EVENT_TYPES, events_kept_from
from ..recorder.runs import Runs
from ..records import Stretch
from .portion import Portion, Rows, Shortlist
from .timeline_changes import ChangeFinder, needs_attributes
from .timeline_entries import FAILED, Entry, Fold, Topic, is_important, is_reading, kind_selector
from .timeline_folding import Folder
from .timeline_related import async_find_related, can_be_acted_on
from .timeline_runs import run_entries
from .traces import Traces, async_read_traces

# Up to this many entities are looked into: what acts on them, and whether they are offline.
FEW_ENTITIES = 10
_LOOP_SECONDS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class TimelineRow:
    """An entry or a fold, with its name and cause."""

    item: Entry | Fold
    name: str | None
    cause: Cause | None = None
    # What set a run off.
    trigger: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Related:
    """An automation or script that may act on a selected entity."""

    state: State
    # In the window, skipped runs included.
    times_triggered: int


@dataclass(slots=True, kw_only=True)
class Timeline:
    """One page of rows, and all that they leave out."""

    rows: Rows[TimelineRow]
    selection: Selection
    problems: list[Problem]
    only_if: OnlyIfResult | None
    is_recorder_behind: bool
    # Older states and events have been purged, or were never recorded.
    kept_from: float | None
    outages: list[Stretch]
    readings_left_out: int
    unrecorded: list[str]
    # Automations and scripts whose runs the recorder leaves out.
    unrecorded_runs: list[str]
    offline: list[str]
    # None if they were not looked for.
    related: list[Related] | None
    traces: Traces
    # There may be failed or skipped runs that the caller may not see.
    are_traces_withheld: bool
    # The states that occurred, if none was among those asked for.
    other_states: list[str]
    cause_notes: list[str] = field(default_factory=list)


class TimelineReader:
    """Reads one timeline. Blocks, so it belongs on a database worker."""

    def __init__(
        self, reader: HistoryReader, *, access: Access, prepared: Prepared, portion: Portion
    ) -> None:
        self._reader = reader
        self._access = access
        self._budget = reader.budget
        self._window = reader.query.window
        self._unrecorded_domains = prepared.unrecorded_domains
        self._causes = CauseFinder(reader.budget, prepared)
        self._shortlist: Shortlist[Entry | Fold] = Shortlist(portion)
        self._wanted_states = set(map(state_key, reader.query.states))
        self._other_states: set[str] = set()
        self._row_count = 0
        self._problems: list[Problem] = []
        self._readings_left_out = 0
        self._targets = {target.id: target for target in self._usable_targets()}
        self._important = {
            target.id for target in self._targets.values() if is_important(target.id, target.state)
        }
        self._times_triggered: Counter[str] = Counter()

    def read(self) -> Timeline:
        """Return the page."""
        budget, window, targets = self._budget, self._window, self._targets
        is_few = len(targets) <= FEW_ENTITIES
        acted_on = [item for item in targets if can_be_acted_on(item)] if is_few else []
        runners = [item for item in targets if item.partition(".")[0] in RUN_EVENT_TYPES]
        related: list[State] = []
        traces = Traces()
        if self._access.is_admin and (acted_on or runners):
            related, traces = self._on_loop(self._async_look_into(acted_on, runners))
        states = {state.entity_id: state for state in related}
        runners = sorted({*runners, *states})
        self._collect(self._entries(runners, traces))
        states |= {item.id: item.state for item in targets.values() if item.state}

        rows = self._with_causes(self._shortlist.rows(), states)
        offline = [item for item in targets if is_few and _is_offline(states.get(item))]
        return Timeline(
            rows=rows,
            selection=self._reader.selection,
            problems=self._problems,
            only_if=self._reader.only_if,
            is_recorder_behind=self._reader.is_recorder_behind,
            kept_from=events_kept_from(budget),
            outages=Runs.of(budget).outages(window.start, window.end),
            readings_left_out=self._readings_left_out,
            unrecorded=unrecorded_among(budget, targets),
            unrecorded_runs=[
                item for item in runners if item.partition(".")[0] in self._unrecorded_domains
            ],
            offline=offline,
            related=[
                Related(state=state, times_triggered=self._times_triggered[state.entity_id])
                for state in related
            ]
            if acted_on and self._access.is_admin
            else None,
            traces=traces,
            are_traces_withheld=not self._access.is_admin and bool(runners or acted_on),
            other_states=[] if rows.count else sorted(self._other_states),
            cause_notes=self._causes.notes,
        )

    def _usable_targets(self) -> Iterator[Target]:
        for target in self._reader.selection.items:
            if isinstance(target, Problem):
                continue
            if target.is_secret:
                self._problems.append(Problem(id=target.id, reason=Reason.WITHHELD))
            elif not valid_entity_id(target.id) or (
                is_reading(target.state) and not target.is_named
            ):
                self._readings_left_out += 1
            elif target.state is None and (problem := self._problem_of_absent(target)):
                self._problems.append(problem)
            else:
                yield target

    def _problem_of_absent(self, target: Target) -> Problem | None:
        """An id with no state is either a removed entity with a past, or a mistake."""
        result = self._reader.read_details(target, None)
        return result if isinstance(result, Problem) else None

    def _on_loop[T](self, work: Coroutine[Any, Any, T]) -> T:
        """Which traces are wanted is known only here, and they may be read only on the loop."""
        future = asyncio.run_coroutine_threadsafe(work, self._access.hass.loop)
        try:
            return future.result(_LOOP_SECONDS)
        finally:
            future.cancel()

    async def _async_look_into(
        self, acted_on: list[str], runners: list[str]
    ) -> tuple[list[State], Traces]:
        related = await async_find_related(self._access, acted_on)
        traced = dict.fromkeys([*runners, *(state.entity_id for state in related)])
        return related, await async_read_traces(self._access, traced, self._window)

    def _entries(self, runners: list[str], traces: Traces) -> Iterator[Entry]:
        budget, window, runs = self._budget, self._window, Runs.of(self._budget)
        # A script is on while it runs, which its runs already tell.
        ids = [item for item in self._targets if not item.startswith("script.")]
        for attributes in (False, True):
            some_ids = [item for item in ids if needs_attributes(item) is attributes]
            for recording in read_recordings(budget, some_ids, window, attributes=attributes):
                finder = ChangeFinder(budget, recording, window, runs)
                yield from finder.entries(trusts_restored=recording.entity_id in self._important)
        for entry in run_entries(budget, runners, traces.found, window):
            self._times_triggered[entry.entity_id] += 1
            if entry.entity_id in self._targets or entry.trace:
                yield entry

    def _collect(self, entries: Iterator[Entry]) -> None:
        targets = self._targets
        folder = Folder(
            {
                item.id: kind_selector(item.id, item.state)
                for item in targets.values()
                if not item.is_named
            }
        )
        # Asking about one entity alone is the way to see what was folded.
        folds = len(targets) > 1
        for entry in filter(self._is_wanted, entries):
            is_kept = entry.entity_id in self._important or entry.entity_id not in targets
            if is_kept or entry.state == FAILED or not folds:
                self._add(entry)
            else:
                for item in folder.add(entry):
                    self._add(item)
        for item in folder.finish(other_rows=self._row_count):
            self._add(item)

    def _is_wanted(self, entry: Entry) -> bool:
        if (mask := self._reader.mask) and not mask.at(entry.time)[0]:
            return False
        if not self._wanted_states:
            return True
        if entry.is_new_state and len(self._other_states) < FEW_ENTITIES:
            self._other_states.add(entry.state)
        target = self._targets.get(entry.entity_id)
        device_class = class_of(target.state) if target else None
        is_named = is_among(self._wanted_states, entry.entity_id, device_class, entry.state)
        return entry.is_new_state and is_named

    def _add(self, item: Entry | Fold) -> None:
        self._row_count += 1
        subject = item.subject if isinstance(item, Fold) else item.entity_id
        self._shortlist.add((item.time, f"{subject} {item.topic} {_tiebreak(item)}"), item)

    def _with_causes(self, page: Rows[Entry | Fold], states: dict[str, State]) -> Rows[TimelineRow]:
        entries = [item for _, item in page.items if isinstance(item, Entry)]
        changes = [item for item in entries if item.topic is Topic.CHANGES]
        runs = [(item, item.run) for item in entries if item.run]
        found = self._causes.of_changes([(item.entity_id, item.time) for item in changes])
        found += self._causes.of_runs([run for _, run in runs])
        causes = dict(zip(map(id, [*changes, *(item for item, _ in runs)]), found, strict=True))
        row_of = partial(self._row, states=states)
        items = [(key, row_of(item, causes.get(id(item)))) for key, item in page.items]
        return Rows(items=items, count=page.count, has_more=page.has_more)

    def _row(
        self, item: Entry | Fold, cause: Cause | None, *, states: dict[str, State]
    ) -> TimelineRow:
        state = states.get(item.subject if isinstance(item, Fold) else item.entity_id)
        name = str(state.name) if state else None
        origin = (item.run or item.trace) if isinstance(item, Entry) else None
        trigger = self._causes.trigger_of(origin.entity_id, origin.source) if origin else None
        if cause == Cause(trigger=trigger):
            cause = None
        return TimelineRow(item=item, name=name, cause=cause, trigger=trigger)


def _is_offline(state: State | None) -> bool:
    return state is not None and state.state == STATE_UNAVAILABLE


def _tiebreak(item: Entry | Fold) -> str:
    """Tell apart the rows that one entity has at one moment."""
    if isinstance(item, Fold):
        return ""
    origin = item.trace or item.run
    return str(origin.context_id) if origin else item.state[:40]
