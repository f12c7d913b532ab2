"""`view=timeline`: what happened to the selected entities and who did it, oldest first."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
import math
from operator import attrgetter
from typing import Self, override

from homeassistant.const import STATE_OFF, STATE_UNAVAILABLE
from homeassistant.core import State, valid_entity_id

from ...common.errors import quote
from ...common.internals import FeatureError
from ...common.text import listed
from ...common.validators import to_number
from ...home.access import Access
from ...home.cause import Cause
from ...home.conditions import GAP_STATES, state_key
from ...home.listing import Listing
from ...home.redact import scrub
from ...home.states import is_among
from ..archive.kept import RUNS
from ..archive.reader import ArchiveReader
from ..automations import (
    Traces,
    async_find_related,
    async_read_traces,
    can_be_acted_on,
)
from ..causes import CauseFinder, KnownNames, async_known_names
from ..caveats import when_in
from ..models import Query, Target
from ..problems import Problem, Reason
from ..reader import HistoryReader
from ..recorder.database import events_kept_from, is_attribute_recorded, unrecorded_among
from ..recorder.events import RUN_EVENT_TYPES
from ..recorder.executor import RECORDER_BEHIND
from ..recorder.runs import Runs
from ..recorder.states import StatesReader
from ..recorder.together import read_together
from ..records import Stretch
from ..sources.gaps import unarchived_among
from .base import WINDOW_ARGUMENTS, CellType, Column, Portion, Shortlist, TableView, async_select
from .episode_notes import absence_notes, estimate_notes
from .episode_plan import Plan, with_powers
from .episode_reader import Overview
from .folding import Fold, Folder, is_important, kind_selector
from .happenings import (
    FAILED,
    RAN,
    SKIPPED,
    ChangeFinder,
    Happening,
    Topic,
    needs_attributes,
    run_happenings,
)
from .timeline_details import detail_of, fold_detail
from .timeline_runs import appliance_runs, plan_runs

# Up to this many entities are looked into: what acts on them, and whether they are offline.
FEW_ENTITIES = 10
_LOOP_SECONDS = 10
_READING_DOMAINS = ("air_quality", "geo_location", "image")
_READING_CLASSES = ("date", "timestamp", "uptime")
_NAMED_RELATED = 6
_some = partial(listed, limit=3)


@dataclass(slots=True)
class TimelineRow:
    """A happening or a fold. The rest is filled in only for the rows of a page."""

    item: Happening | Fold
    name: str | None = None
    cause: Cause | None = None
    detail: str = ""

    @property
    def time(self) -> float:
        """Return when it happened, or began."""
        return self.item.time

    @property
    def subject(self) -> str:
        """Return the entity's id, or the selector of what was folded."""
        return self.item.subject if isinstance(self.item, Fold) else self.item.entity_id

    @property
    def state(self) -> str | None:
        """Return what the entity became or did."""
        return None if isinstance(self.item, Fold) else scrub(self.item.state)


class TimelineView(TableView[TimelineRow]):
    """The constructor reads the rows. It blocks, so it belongs on a database worker."""

    name = "timeline"
    arguments = (*WINDOW_ARGUMENTS, "state", "attribute", "only_if")
    columns = (
        Column("time", attrgetter("time"), CellType.TIME, is_kept=True, early=attrgetter("time")),
        Column("entity_id", attrgetter("subject"), is_kept=True, early=attrgetter("subject")),
        Column("name", attrgetter("name"), size=200, is_kept=True),
        Column("state", attrgetter("state"), CellType.READING, size=255, is_kept=True),
        Column("by", lambda row: (row.cause and row.cause.text) or None),
        Column("detail", lambda row: row.detail or None, size=300),
    )
    limit_note = "These are the oldest. For the latest, add sort=-time."

    @classmethod
    @override
    async def async_read(cls, access: Access, query: Query, portion: Portion) -> Self:
        names = await async_known_names(access)
        return await async_select(access, query, lambda reader: cls(reader, access, names, portion))

    def __init__(
        self, reader: HistoryReader, access: Access, names: KnownNames, portion: Portion
    ) -> None:
        super().__init__(reader.query, reader.selection)
        self._reader = reader
        self._access = access
        self._budget = reader.budget
        self._window = reader.query.window
        self._only_if = reader.only_if
        self._causes = CauseFinder(reader.budget, names)
        self._shortlist = Shortlist[TimelineRow](portion)
        self._wanted_states = set(map(state_key, reader.query.states))
        # The states that occurred, to name if none was among those asked for.
        self._other_states: set[str] = set()
        self._row_count = 0
        self._wants_gaps = not self._wanted_states.isdisjoint(GAP_STATES)
        # The appliances that are told as runs.
        self._appliances: dict[str, Overview] = {}
        # The sensors whose readings are no rows, though their outages are.
        self._only_outages: set[str] = set()
        self._readings_left_out = 0
        self._targets, self._runs = self._select()
        targets = self._targets
        self._important = {
            key for key, item in targets.items() if is_important(item.listing or Listing(key, ()))
        }
        # In the window, skipped runs included.
        self._times_triggered: Counter[str] = Counter()

        is_few = len(targets) <= FEW_ENTITIES
        self._acted_on = list(filter(can_be_acted_on, targets)) if is_few else []
        runners = (item for item in targets if item.partition(".")[0] in RUN_EVENT_TYPES)
        self._runners = [] if reader.query.attribute else list(runners)
        # The automations and scripts that may act on the entities. None if that is not known.
        self._related, self._traces, self._trace_note = self._read_automations()
        states = {state.entity_id: state for state in self._related or ()}
        self._runners = sorted({*self._runners, *states})
        self._archive = ArchiveReader.of(self._budget)
        if access.is_admin:
            failures = self._archive.failures(self._runners, self._window.start, self._window.end)
            self._traces.add_archived(failures, access)
        self._collect(self._happenings())
        self.rows = self._shortlist.rows()
        states |= {item.id: item.state for item in targets.values() if item.state}
        self._fill_in(self.rows.values, states)
        # From when the recorder has states and runs.
        self._recorded_from = events_kept_from(self._budget) or math.inf
        self._coverage_notes = list(self._read_coverage(names.unrecorded_domains))

    def _select(self) -> tuple[dict[str, Target], Plan]:
        """Return the entities that may have rows, and which of those are told as runs."""
        usable = list(self._usable_targets())
        readings = [] if self.query.attribute else list(filter(_is_reading, usable))
        runs = plan_runs(self._reader, readings)
        left_out = {
            item.id for item in readings if not (item.is_named and valid_entity_id(item.id))
        }
        left_out -= {subject.target.id for subject in runs.subjects}
        self._readings_left_out += len(left_out)
        left_out.update(item.id for item in runs.beside_power)
        if self._wants_gaps:
            self._only_outages = set(filter(valid_entity_id, left_out))
            left_out -= self._only_outages
        return {item.id: item for item in usable if item.id not in left_out}, runs

    def _usable_targets(self) -> Iterator[Target]:
        for target in with_powers(self._reader.targets, self.query, self._reader.catalog):
            if target.is_secret:
                self.problems.append(Problem(id=target.id, reason=Reason.WITHHELD))
            elif problem := self._problem_of(target):
                self.problems.append(problem)
            elif target.is_named or not _lacks(target.state, self.query.attribute):
                yield target

    def _problem_of(self, target: Target) -> Problem | None:
        if not valid_entity_id(target.id):
            return None
        if target.state is None:
            return self._problem_of_absent(target)
        if not (attribute := self.query.attribute):
            return None
        if target.is_named or not is_attribute_recorded(target.state, attribute):
            entity = self._reader.entity(target)
            if not entity.attribute_signal(attribute):
                return self._reader.no_attribute(entity)
        return None

    def _problem_of_absent(self, target: Target) -> Problem | None:
        """An id with no state is either a removed entity with a past, or a mistake."""
        result = self._reader.read_details(target, None)
        return result if isinstance(result, Problem) else None

    def _read_automations(self) -> tuple[list[State] | None, Traces, str | None]:
        """Return the related automations and the traces, or a note on why they cannot be had."""
        if not (self._acted_on or self._runners):
            return None, Traces(), None
        if not self._access.is_admin:
            why = "Only administrators see skipped and failed runs; here a failed run shows as ran."
            return None, Traces(), why
        # Which traces are wanted is known only here, and they may be read only on the loop.
        future = asyncio.run_coroutine_threadsafe(self._async_read_traces(), self._access.hass.loop)
        try:
            return *future.result(_LOOP_SECONDS), None
        except FeatureError as err:
            return None, Traces(), f"Skipped runs are missing, and a failed run shows as ran. {err}"
        finally:
            future.cancel()

    async def _async_read_traces(self) -> tuple[list[State], Traces]:
        related = await async_find_related(self._access, self._acted_on)
        traced = dict.fromkeys([*self._runners, *(state.entity_id for state in related)])
        return related, await async_read_traces(self._access, traced, self._window)

    def _happenings(self) -> Iterator[Happening]:
        budget, window, runs = self._budget, self._window, Runs.of(self._budget)
        attribute, subjects = self.query.attribute, self._runs.subjects
        yield from appliance_runs(self._reader, self._runs, self._appliances)
        # One whose runs cannot be told shows its readings, if it was asked for.
        unread = [it.target for it in subjects if it.target.id not in self._appliances]
        as_runs = {it.target.id for it in subjects} - {it.id for it in unread if it.is_named}
        self._only_outages |= as_runs
        self._readings_left_out += sum(not target.is_named for target in unread)
        # A script is on while it runs, which its runs already tell.
        ids = [key for key in self._targets if attribute or not key.startswith("script.")]
        for attributes in (False, True):
            some_ids = [
                key for key in ids if bool(attribute or needs_attributes(key)) is attributes
            ]
            readers = read_together(
                budget,
                some_ids,
                window.start,
                window.end,
                attribute=attribute,
                attributes=attributes,
            )
            for reader in readers:
                listing = self._targets[reader.entity_id].listing or Listing(reader.entity_id, ())
                finder = ChangeFinder(reader, window, runs, listing, attribute)
                entries = finder.happenings(trusts_restored=reader.entity_id in self._important)
                if reader.entity_id in self._only_outages:
                    entries = finder.outages()
                yield from (entry for entry in entries if self._counts_at(entry.time))
        for run in run_happenings(budget, self._runners, self._traces.found, window):
            if not self._counts_at(run.time):
                continue
            self._times_triggered[run.entity_id] += 1
            if run.entity_id in self._targets or run.trace:
                yield run

    def _counts_at(self, moment: float) -> bool:
        return not (mask := self._reader.mask) or mask.at(moment)[0]

    def _touches(self, time: Stretch) -> bool:
        """Tell whether some of a stretch lies in `between` and `days`."""
        # Where nothing was recorded, only_if does not hold either, and so cannot tell.
        mask = None if self.query.only_if else self._reader.mask
        return not mask or mask.holds_throughout(*time) is not False

    def _collect(self, entries: Iterator[Happening]) -> None:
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

    def _is_wanted(self, entry: Happening) -> bool:
        if not self._wanted_states:
            return True
        if entry.is_new_state and len(self._other_states) < FEW_ENTITIES:
            self._other_states.add(entry.state)
        target = self._targets.get(entry.entity_id)
        device_class = target.class_meant if target else None
        return entry.is_new_state and any(
            is_among(self._wanted_states, entry.entity_id, device_class, word)
            for word in (entry.state, entry.event_type or entry.state)
        )

    def _add(self, item: Happening | Fold) -> None:
        self._row_count += 1
        row = TimelineRow(item)
        self._shortlist.add((item.time, f"{row.subject} {item.topic} {_tiebreak(item)}"), row)

    def _fill_in(self, page: list[TimelineRow], states: dict[str, State]) -> None:
        """Give the rows their names, causes and details."""
        single = [(row, row.item) for row in page if isinstance(row.item, Happening)]
        changes = [row for row, item in single if item.topic is Topic.CHANGES]
        runs = [(row, item.run) for row, item in single if item.run]
        keys = [(row.subject, row.time) for row in changes]
        causes, particulars = self._causes.of_changes(keys), self._causes.particulars(keys)
        causes += self._causes.of_runs([run for _, run in runs])
        for row, cause in zip([*changes, *(row for row, _ in runs)], causes, strict=True):
            row.cause = cause
        for row in page:
            state = states.get(row.subject)
            row.name = str(state.name) if state else None
            if isinstance(row.item, Fold):
                row.detail = fold_detail(row.item, self._window)
                continue
            origin = row.item.run or row.item.trace
            trigger = self._causes.trigger_of(origin.entity_id, origin.source) if origin else None
            row.detail = detail_of(row.item, trigger, particulars.get((row.subject, row.time)))
            if row.cause == Cause(trigger=trigger):
                row.cause = None

    def _read_coverage(self, unrecorded_domains: set[str]) -> Iterator[str]:
        """Say what the recorder does not hold."""
        budget, window, targets = self._budget, self._window, self._targets
        # Hourly figures tell of runs from before the records, and each such row says so.
        known_from = {key: item.known_from for key, item in self._appliances.items()}
        is_only_runs = known_from and known_from.keys() == targets.keys() and not self._wants_gaps
        kept_from = max(known_from.values()) if is_only_runs else self._recorded_from
        entries = {key: self._archive.entry(key, self._wanted_of(key)) for key in targets}
        if archived := {key: entry.since for key, entry in entries.items() if entry}:
            lacking = [key for key in targets if not (key in archived or key in known_from)]
            if not is_only_runs:
                kept_from = min([*archived.values(), *([kept_from] if lacking else [])])
            yield from self._archive_notes(archived, lacking)
        if kept_from >= window.end:
            since = (
                f" Its records begin at {window.iso(kept_from)}." if kept_from < math.inf else ""
            )
            yield (
                "The recorder holds nothing from this window, so what happened is not known."
                f"{since}"
            )
        elif kept_from > window.start and self._touches(Stretch(window.start, kept_from)):
            begin = window.iso(kept_from)
            yield f"The records begin at {begin}; what happened before is not known."
        if outages := [*filter(self._touches, Runs.of(budget).outages(window.start, window.end))]:
            yield f"Home Assistant was off {when_in(outages, window)}, and saw nothing then."
        if not self._wanted_states or RAN in self._wanted_states:
            appliances = list(self._appliances.values())
            yield from absence_notes(appliances, "runs")
            yield from estimate_notes([it for it in appliances if it.has_near_miss], [], window)
        if excluded := unrecorded_among(budget, targets):
            yield f"The recorder is set to leave out {_some(excluded)}: changes are missing."
        if unseen := [key for key in self._runners if key.partition(".")[0] in unrecorded_domains]:
            yield f"The recorder's settings may leave out runs of {_some(unseen)}."
        few = targets.values() if len(targets) <= FEW_ENTITIES else ()
        told = {row.subject for row in self.rows.values if row.state == STATE_UNAVAILABLE}
        if offline := [it.id for it in few if _is_offline(it.state) and it.id not in told]:
            yield f"Unavailable now: {_some(offline)}."
        wants_number = any(to_number(state) is not None for state in self.query.states)
        may_matter = wants_number or not (self.rows.count or self._wanted_states)
        if (count := self._readings_left_out) and may_matter:
            yield f"Readings of {count:,} sensor(s) are left out. Name one, or use view=summary."

    def _wanted_of(self, entity_id: str) -> str | None:
        return RUNS if entity_id in self._appliances else self.query.attribute

    def _archive_notes(self, archived: Iterable[str], lacking: list[str]) -> Iterator[str]:
        """Say what is missing from the time that only the archive tells of."""
        window, recorded_from = self._window, self._recorded_from
        if window.start >= recorded_from:
            return
        lacks = [_some(lacking)] if lacking else []
        if any(key in self._targets for key in self._runners):
            lacks.append("runs of automations and scripts, other than failed ones")
        if lacks:
            when = f"Before {window.iso(recorded_from)}" if recorded_from < window.end else "Here"
            yield f"{when} only the archive remains, which lacks {' and '.join(lacks)}."
        readers = [StatesReader(self._budget, it, attribute=self._wanted_of(it)) for it in archived]
        few = readers if len(self._targets) <= FEW_ENTITIES else ()
        if late := [it.entity_id for it in few if not it.before(window.end)]:
            yield f"The records of {_some(late)} begin after this window."
        gaps = {it.entity_id: it.unarchived(window.start, window.end) for it in readers}
        if gaps := {key: own for key, own in gaps.items() if any(map(self._touches, own))}:
            yield unarchived_among(gaps, window)

    @override
    def notes(self, page: list[TimelineRow]) -> Iterator[str]:
        if self._reader.is_recorder_behind:
            yield RECORDER_BEHIND
        yield from self._coverage_notes
        yield from self._row_notes(page)
        if self._only_if:
            yield from self._only_if.caveats
        yield from self._automation_notes(page)
        yield from self._causes.notes

    def _row_notes(self, page: list[TimelineRow]) -> Iterator[str]:
        if not self.rows.count and self._other_states:
            states = [scrub(state)[:40] for state in sorted(self._other_states)]
            yield f"Nothing changed into that state. There were changes into {quote(states)}."
        elif not self.rows.count and self._targets:
            in_hours = "these hours" if self.query.has_hours else "this window"
            while_held = " while only_if held" if self.query.only_if else ""
            yield f"No change is recorded in {in_hours}{while_held}."
        if any(isinstance(row.item, Fold) for row in page):
            yield "To unfold a row, ask with its entity_id alone, or a shorter window."

    def _automation_notes(self, page: list[TimelineRow]) -> Iterator[str]:
        # Those that did not run may be why nothing happened, unless one is seen to have acted.
        has_acted = any(row.cause and (row.cause.automation or row.cause.script) for row in page)
        related = [state for state in self._related or () if _is_out_of_use(state) or not has_acted]
        if related:
            related.sort(key=lambda item: item.entity_id in self._times_triggered)
            named = listed(
                map(self._about_related, related), limit=_NAMED_RELATED, style="list_of_clauses"
            )
            yield f"These may act on it: {named}."
        elif self._acted_on and self._related == [] and (not page or _has_unknown_cause(page)):
            yield "No automation or script names what you selected; a template still might."
        if self._wanted_states and self._wanted_states.isdisjoint((RAN, FAILED, SKIPPED)):
            return
        if self._trace_note:
            yield self._trace_note
        start, traced = self._window.start, self._traces.kept_from.items()
        if kept_from := {key: at for key, at in traced if self._touches(Stretch(start, at))}:
            yield (
                f"Skipped and failed runs of {_some(kept_from)} may be missing, or show as ran, "
                f"before {self._window.iso(max(kept_from.values()))}."
            )
        if untraced := self._traces.untraced:
            named = _some(untraced)
            yield f"Skipped and failed runs are not known for {named}: no id, so no traces."

    def _about_related(self, state: State) -> str:
        facts = []
        if state.state == STATE_UNAVAILABLE:
            facts.append("is unavailable now (see Repairs)")
        elif _is_out_of_use(state):
            facts.append("is turned off now")
        last = state.attributes.get("last_triggered")
        when = "in the time that counts" if self._only_if else "in this window"
        if self._window.start < self._recorded_from < self._window.end:
            when += f" since {self._window.iso(self._recorded_from)}"
        if self._recorded_from >= self._window.end:
            facts.append("has no runs kept from then")
        elif times := self._times_triggered[state.entity_id]:
            facts.append(f"was triggered {times:,} time(s) {when}")
        elif isinstance(last, datetime):
            last_ran = self._window.iso(last.timestamp())
            facts.append(f"has no run {when} (last ran {last_ran})")
        else:
            facts.append(f"has no run {when}" if self._only_if else "has never run")
        return f"{state.entity_id} ({quote(str(state.name))}) {' and '.join(facts)}"


def _has_unknown_cause(page: list[TimelineRow]) -> bool:
    """Tell whether something that can be switched changed, and nothing tells why."""
    return any(
        isinstance(row.item, Happening) and row.item.topic is Topic.CHANGES
        for row in page
        if row.cause is None and can_be_acted_on(row.subject)
    )


def _is_out_of_use(state: State) -> bool:
    is_off = state.domain == "automation" and state.state == STATE_OFF
    return is_off or state.state == STATE_UNAVAILABLE


def _lacks(state: State | None, attribute: str | None) -> bool:
    """Tell whether a sensor is not worth reading for an attribute. Others lose theirs when off."""
    return bool(
        attribute and state and state.domain == "sensor" and attribute not in state.attributes
    )


def _is_reading(target: Target) -> bool:
    """Tell whether an entity measures something, so that its changes are no happenings."""
    if not valid_entity_id(target.id):
        return True
    state = target.state
    if state is None or state.domain != "sensor":
        return state is not None and state.domain in _READING_DOMAINS
    attributes = state.attributes
    if attributes.get("device_class") == "enum":
        return False
    return bool(
        attributes.get("unit_of_measurement")
        or attributes.get("state_class")
        or attributes.get("device_class") in _READING_CLASSES
        or to_number(state.state) is not None
    )


def _is_offline(state: State | None) -> bool:
    return state is not None and state.state == STATE_UNAVAILABLE


def _tiebreak(item: Happening | Fold) -> str:
    """Tell apart the rows that one entity has at one moment."""
    if isinstance(item, Fold):
        return ""
    origin = item.trace or item.run
    return str(origin.context_id) if origin else item.state[:40]
