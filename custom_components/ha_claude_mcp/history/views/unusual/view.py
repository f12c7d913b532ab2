"""`view=unusual`: runs every check on the selected entities, and puts the findings in order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self, override

from homeassistant.core import State
from homeassistant.util import dt as dt_util

from ....common.clock import DAY
from ....common.internals import FeatureError
from ....common.text import listed
from ....common.validators import to_number
from ....home.access import Access
from ....home.conditions import GAP_STATES
from ...aggregate.mask import times_in
from ...archive.reader import ArchiveReader
from ...archive.writer import Failure
from ...automations import Ending, Trace, Traces, async_read_traces
from ...caveats import shortened
from ...figures import significant
from ...models import Query, Target
from ...problems import Problem, Reason
from ...rank.order import Unit
from ...reader import HistoryReader
from ...recorder.database import oldest_state_time, unrecorded_among
from ...recorder.events import RUN_EVENT_TYPES
from ...recorder.executor import RECORDER_BEHIND
from ...recorder.present import Ends, RecentStates, still_since
from ...recorder.runs import Runs
from ...recorder.states import StatesReader
from ...records import seconds_within
from ...window import Window, to_datetime
from ..base import (
    WINDOW_ARGUMENTS,
    CellType,
    Column,
    Key,
    Portion,
    Shortlist,
    TableView,
    async_select,
)
from .habits import find_broken_habits
from .health import find_alarms, find_low_batteries, find_offline
from .levels import find_levels
from .silence import find_silent
from .survey import Finding, FindingKind, Limit, Measure, Subject, Survey

# A window that ends so recently is judged by the present states.
_PRESENT_SECONDS = 60
_PAST_DAYS = 30
# With no start_time, "lately" may well mean so long before the window.
_LATELY_SECONDS = 7 * DAY
_RANKS = {kind: rank for rank, kind in enumerate(FindingKind)}
_MOST_NAMES = 5
# Among more entities than this, nobody expects a price or an unrecorded one to be judged.
_FEW = 10
_BY_NATURE = (Limit.FOLLOWS_WEATHER, Limit.WANDERS, Limit.NOT_RECORDED)
_USE_CLASSES = ("power", "apparent_power", "current", "energy")
_DETAILS = {
    Measure.STATE: "",
    Measure.RUNS: "runs that ended in an error",
    Measure.NO_REPORT: "no report, last value {state}; usual is the longest before",
    Measure.NO_CHANGE: "stuck at {state}; usual is the longest unchanged before",
    Measure.MEAN: "mean until {until}; usual is the median of those hours on {days} earlier days",
    Measure.CHANGE: "used until {until}; usual is the median of those hours on {days} earlier days",
    Measure.TIMES: "times {state} that night; never within an hour of then on {days} earlier days",
    Measure.DURATION: "{state} until {until}; usual is the longest in {days} earlier days",
}
_LIMITS = {
    Limit.TOO_LITTLE_PAST: "Too little past to judge (it takes 5 days, and 7 for high or low)",
    Limit.NOT_RECORDED: "Not recorded, so not compared with their past",
    Limit.PURGED: "Judged only high or low, as their states of this window are not kept",
    Limit.UNARCHIVED: "Findings may be missing, as some of this window was not archived",
    Limit.NO_STATISTICS: "Not judged high or low, for lack of hourly figures in the window",
    Limit.TOO_MANY_ROWS: "Not judged high or low, with very many changes and no statistics",
    Limit.FOLLOWS_WEATHER: "Not judged high or low, as they seem to follow the weather",
    Limit.WANDERS: "Not judged high or low, as they have no usual level",
    Limit.OFTEN_OFFLINE: "Unavailable, but not in rows, because they often are for as long",
    Limit.TRACES_WITHHELD: "Only an administrator can see failed runs, so not checked",
    Limit.TRACES_MISSING: "Failed runs may be missing, as few or no traces are kept",
    Limit.TRACES_UNREADABLE: "Failed runs not checked, as Home Assistant has changed its traces",
}


class _Row(NamedTuple):
    finding: Finding
    window: Window


def _figure(value: float | str | None, row: _Row) -> float | str | None:
    if value is None or isinstance(value, str):
        return value
    return round(value) if row.finding.unit == "s" else significant(value, 4)


class UnusualView(TableView[_Row]):
    """The constructor runs the checks that need the recorder, so it belongs on a worker."""

    name = "unusual"
    arguments = WINDOW_ARGUMENTS
    columns = (
        Column("entity_id", lambda row: row.finding.entity_id),
        Column("name", lambda row: row.finding.name, size=200),
        Column("finding", lambda row: row.finding.kind.value),
        Column("value", lambda row: _figure(row.finding.value, row), CellType.READING),
        Column(
            "usual", lambda row: _figure(row.finding.usual, row), CellType.READING, is_kept=True
        ),
        Column("since", lambda row: row.finding.since, CellType.TIME),
        Column("unit", lambda row: row.finding.unit, size=40),
        Column("detail", lambda row: "; ".join(filter(None, _details(*row))) or None),
    )

    @classmethod
    @override
    async def async_read(cls, access: Access, query: Query, portion: Portion) -> Self:
        read = partial(cls, asked_at=dt_util.utcnow().timestamp())
        view = await async_select(access, replace(query, with_health=True), read)
        failures = await _async_find_failures(access, view._survey, view._subjects, view._archived)
        shortlist = Shortlist[_Row](portion)
        for finding in _one_for_a_device(view._subjects, [*view._found, *failures]):
            shortlist.add(_key(finding), _Row(finding, query.window))
        view.rows = shortlist.rows()
        return view

    def __init__(self, reader: HistoryReader, *, asked_at: float) -> None:
        super().__init__(reader.query, reader.selection)
        self._is_recorder_behind = reader.is_recorder_behind
        self._hours = reader.only_if
        budget, window = reader.budget, reader.query.window
        times = times_in(reader.query, window.start, window.end)
        archive = ArchiveReader.of(budget)
        archived_from = archive.directory.since if archive.directory else None
        recorded_from = oldest_state_time(budget.hass) or asked_at
        self._survey = survey = Survey(
            budget=budget,
            window=replace(window, start=times[0].start, end=times[-1].end) if times else window,
            times=times,
            asked_at=asked_at,
            recorded_from=recorded_from,
            states_from=min(recorded_from, archived_from or asked_at),
            recent=RecentStates(budget),
            outages=Runs.of(budget).outages(window.start - _PAST_DAYS * DAY, window.end),
        )
        subjects, stateless, self.problems = _subjects(reader.targets if times else [], survey)
        self._subjects = [*subjects, *stateless]
        runners = [it.id for it in self._subjects if it.listing.domain in RUN_EVENT_TYPES]
        self._archived = list(archive.failures(runners, survey.window.start, survey.window.end))
        self._found = [
            *find_alarms(survey, subjects),
            *find_offline(survey, subjects),
            *find_low_batteries(survey, subjects),
            *find_broken_habits(survey, subjects),
            *_silent_or_level(
                [*find_silent(survey, subjects)], [*find_levels(survey, self._subjects)]
            ),
        ]

    @property
    def findings(self) -> list[Finding]:
        """Return the portion's findings, most important first."""
        return [row.finding for row in self.rows.values]

    @property
    def checked(self) -> int:
        """Return how many entities were checked at all."""
        return len(self._subjects)

    @property
    def compared(self) -> int:
        """Return how many entities were checked against their own past."""
        return len(self._survey.compared)

    @property
    def limits(self) -> dict[Limit, dict[str, str]]:
        """Return the names of the entities that were not judged in full, by their ids."""
        return {limit: names for limit, names in self._survey.limits.items() if names}

    @override
    def unit_of(self, row: _Row) -> Unit:
        return Unit(row.finding.unit)

    @override
    def notes(self, page: list[_Row]) -> Iterator[str]:
        survey, window = self._survey, self.query.window
        if self.checked and not self.rows.count:
            yield (
                f"Nothing found. Checked {self.checked:,}, and {self.compared:,} of them against "
                "their own past."
            )
        lately = [it for it in survey.earlier_alarms if it[0] >= window.start - _LATELY_SECONDS]
        if lately and not self.query.start_text:
            alarms = (
                f"{shortened(name, 60)} at {window.iso(time)}"
                for time, name in sorted(lately)[::-1]
            )
            yield f"Alarms in the week before this window: {listed(alarms, limit=_MOST_NAMES)}."
        if self._hours:
            yield from self._hours.caveats
        named = {item.id for item in self._subjects if item.is_named or self.checked <= _FEW}
        for limit, reason in _LIMITS.items():
            names = survey.limits[limit]
            if limit in _BY_NATURE:
                names = {key: name for key, name in names.items() if key in named}
            if names:
                shown = (shortened(name, 60) for name in names.values())
                yield f"{reason}: {listed(shown, limit=_MOST_NAMES, total=len(names))}."
        if self.checked:
            yield from _reach_notes(survey)
        if (off := sum(seconds_within(survey.outages, *time) for time in survey.times)) > 1:
            yield f"Home Assistant was off for {off:,.0f} s, which is not judged."
        if self._is_recorder_behind:
            yield RECORDER_BEHIND


def _reach_notes(survey: Survey) -> Iterator[str]:
    """Say for which part of the window some checks could not be made."""
    window = survey.window
    if survey.states_from >= window.end:
        yield "No states of this window are kept, so only high and low were judged."
    elif survey.states_from > window.start:
        habits = f", and habits judged from {window.iso(survey.habits_from)}" * (
            survey.habits_from > survey.states_from
        )
        yield f"Alarms are known only from {window.iso(survey.states_from)}{habits}."
    elif survey.habits_from > window.start:
        yield f"Habits are judged only from {window.iso(survey.habits_from)}."
    if survey.levels_from:
        yield (
            f"high and low are judged only from {window.iso(survey.levels_from)}. Ask about the "
            "time before, or fewer entities."
        )


def _details(finding: Finding, window: Window) -> Iterator[str]:
    until = window.iso(finding.until) if finding.until else "the window's end"
    state = shortened(finding.state or "", 40)
    if finding.measure is Measure.ALARM:
        yield shortened(finding.device_class or "", 40)
        has_no_value = finding.state in GAP_STATES
        lasting = f"then {state}, so it may still last" if has_no_value else "still so"
        yield f"ended {until}" if finding.until else lasting
    else:
        yield _DETAILS[finding.measure].format(state=state, until=until, days=finding.days)
    if finding.may_go_on:
        yield "it still lasted then"
    if finding.earlier_times:
        yield f"also {finding.earlier_times:,} earlier time(s) in the window"
    if finding.error:
        yield f"latest: {shortened(finding.error, 200)}"
    if finding.others:
        yield f"also {len(finding.others):,} more of this device's entities"
    if finding.may_be_earlier:
        yield "may have begun earlier"


async def _async_find_failures(
    access: Access, survey: Survey, subjects: list[Subject], archived: list[Failure]
) -> list[Finding]:
    """Find the automations and scripts that ended in an error. Only traces and the archive tell."""
    runners = {item.id: item for item in subjects if item.listing.domain in RUN_EVENT_TYPES}
    traces, limit = Traces(), Limit.TRACES_WITHHELD
    unknown: Iterable[str] = runners
    if access.is_admin:
        try:
            traces = await async_read_traces(access, runners, survey.window)
            limit, unknown = Limit.TRACES_MISSING, (*traces.kept_from, *traces.untraced)
        except FeatureError:
            limit = Limit.TRACES_UNREADABLE
        traces.add_archived(archived, access)
    for entity_id in unknown:
        survey.limit(limit, runners[entity_id])
    failed: dict[str, list[Trace]] = defaultdict(list)
    for trace in sorted(traces.found, key=lambda trace: trace.time):
        if trace.ending is Ending.ERROR and survey.counts(trace.time):
            failed[trace.entity_id].append(trace)
    return [
        runners[entity_id].finding(
            FindingKind.FAILED,
            Measure.RUNS,
            value=len(runs),
            since=runs[0].time,
            may_be_earlier=entity_id in traces.kept_from,
            error=runs[-1].error,
            weight=len(runs),
        )
        for entity_id, runs in failed.items()
    ]


def _subjects(
    targets: list[Target], survey: Survey
) -> tuple[list[Subject], list[Subject], list[Problem]]:
    """Return the entities as at the window's end, those with no state kept then, and the rest."""
    living: list[Subject] = []
    problems: list[Problem] = []
    for item in targets:
        if item.state and item.listing and not item.is_secret:
            living.append(Subject(item.listing, item.state, None, is_named=item.is_named))
        elif item.is_named:
            reason = Reason.WITHHELD if item.state else Reason.NO_STATE
            problems.append(Problem(id=item.id, reason=reason))
    ids = {subject.id for subject in living}
    ids -= set(unrecorded_among(survey.budget, ids))
    is_present = survey.window.end > survey.asked_at - _PRESENT_SECONDS
    ends = survey.recent.ends(ids, before=None if is_present else survey.window.end)
    subjects, stateless = [], []
    for present in living:
        found = ends.get(present.id)
        subject = _with_past(present, found.first_time, survey) if found else present
        if subject.id not in ids:
            survey.limit(Limit.NOT_RECORDED, subject)
        if survey.recent.is_partly_unarchived(subject.id, survey.window.start, survey.window.end):
            survey.limit(Limit.UNARCHIVED, subject)
        if is_present:
            subjects.append(subject)
        elif found and (then := _state_then(subject.state, found)):
            subjects.append(replace(subject, state=then))
        elif subject.id in ids:
            stateless.append(subject)
            if survey.kept_from(subject) < survey.window.end:
                survey.limit(Limit.TOO_LITTLE_PAST, subject)
            elif survey.states_from < survey.window.end:
                survey.limit(Limit.PURGED, subject)
    return subjects, stateless, problems


def _with_past(subject: Subject, first_row: float, survey: Survey) -> Subject:
    # Most entities have a row from about the time of the purge.
    is_late = first_row > survey.kept_from(subject) + DAY
    since = None
    if is_late:
        since = still_since(survey.budget, StatesReader(survey.budget, subject.id), first_row)
    still_until = first_row if since else None
    return Subject(
        subject.listing, subject.state, since or first_row, still_until, subject.is_named
    )


def _state_then(present: State, ends: Ends) -> State | None:
    if not ends.state or ends.updated is None:
        return None
    # A row learns of its last report only when the next row is written.
    is_current = present.last_updated_timestamp <= ends.updated
    reported = present.last_reported_timestamp if is_current else ends.reported or ends.updated
    return State(
        present.entity_id,
        ends.state,
        present.attributes,
        last_changed=to_datetime(ends.changed or ends.updated),
        last_updated=to_datetime(ends.updated),
        last_reported=to_datetime(reported),
        context=present.context,
        validate_entity_id=False,
    )


def _silent_or_level(silent: list[Finding], levels: list[Finding]) -> list[Finding]:
    """A dead sensor's level means nothing, but a fridge that reports 0 W has stopped."""

    def meets(item: Finding, others: list[Finding]) -> bool:
        return any(it.entity_id == item.entity_id and it.overlaps(item) for it in others)

    low = [item for item in levels if item.kind is FindingKind.LOW]
    silent = [
        item
        for item in silent
        if not (item.measure is Measure.NO_CHANGE and _is_zero(item) and meets(item, low))
    ]
    return [*silent, *(item for item in levels if not meets(item, silent))]


def _is_zero(finding: Finding) -> bool:
    return to_number(finding.state) == 0


def _key(finding: Finding) -> Key:
    """Return a place in the order that holds from page to page, whatever else comes or goes."""
    weight = max(0, 1e12 - finding.weight)
    # Only what has ended can come twice for an entity, with one weight.
    until = 0 if finding.may_go_on else finding.until or 0
    return _RANKS[finding.kind], f"{weight:017.3f}{finding.entity_id} {until:.0f}"


def _one_for_a_device(subjects: list[Subject], findings: list[Finding]) -> list[Finding]:
    """Put findings in order, and keep the first of those that say the same of a device and time."""
    wanted = {finding.entity_id for finding in findings}
    devices = {item.id: item.device.id for item in subjects if item.id in wanted and item.device}
    kept: dict[tuple[str, FindingKind], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=_key):
        is_use = finding.device_class in _USE_CLASSES
        is_shared = is_use or finding.kind in (FindingKind.SILENT, FindingKind.LOW_BATTERY)
        owner = devices.get(finding.entity_id) if is_shared else None
        alike = kept[owner or finding.entity_id, finding.kind]
        for index, first in enumerate(alike):
            if first.entity_id != finding.entity_id and first.overlaps(finding):
                others = dict.fromkeys((*first.others, finding.entity_id))
                alike[index] = replace(first, others=tuple(others))
                break
        else:
            alike.append(finding)
    return [finding for alike in kept.values() for finding in alike]
